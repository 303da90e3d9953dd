; test: verifier

declare amdgpu_gfx_whole_wave i32 @wave(i1, i32 inreg)
declare i32 @ordinary(i1, i32 inreg)

define void @immediates(ptr %p, <4 x i32> %v, i32 %i) {
  call void @llvm.aarch64.range.prefetch(ptr %p, i32 1, i32 1, i64 0)
  ; invalid: invalid-intrinsic: i32 1, i64 => i32 2, i64
  call void @llvm.nvvm.setmaxnreg.inc.sync.aligned.u32(i32 32)
  ; invalid: invalid-intrinsic: i32 32 => i32 33
  ; invalid: invalid-intrinsic: i32 32 => i32 16
  call void @llvm.nvvm.fence.proxy.tensormap_generic.acquire.cta(ptr %p, i32 128)
  ; invalid: invalid-intrinsic: 128 => 64
  %loaded = call i64 @llvm.aarch64.ldxr.p0(ptr elementtype(i64) %p)
  ; invalid: invalid-intrinsic: elementtype(i64) =>
  %crc = call i32 @llvm.aarch64.crc32w(i32 %i, i32 %i)
  ; invalid: invalid-intrinsic: %i, i32 %i => %i, i8 0
  %dot = call <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32> %v, <16 x i8> poison, <16 x i8> poison)
  ; valid: <16 x i8> poison, <16 x i8> poison => <4 x i32> %v, <4 x i32> %v
  %sum = call <4 x i32> @llvm.x86.sse2.psll.d(<4 x i32> %v, <4 x i32> %v)
  ; invalid: invalid-intrinsic: , <4 x i32> %v =>
  ret void
}

define amdgpu_cs_chain void @chains(i32 inreg %scalar, i32 %vector) {
; invalid: invalid-intrinsic: amdgpu_cs_chain => amdgpu_cs
  %inactive = call i32 @llvm.amdgcn.set.inactive.chain.arg.i32(i32 0, i32 %vector)
  ; invalid: invalid-intrinsic: %vector => %scalar
  ; invalid: invalid-intrinsic: %vector => 1
  ret void
}

define amdgpu_cs void @jumps(i32 inreg %scalar, i32 %vector) {
; valid: amdgpu_cs => amdgpu_vs
; invalid: invalid-intrinsic: amdgpu_cs => amdgpu_ps
  call void @llvm.amdgcn.init.exec.from.input(i32 %scalar, i32 0)
  ; invalid[22,23]: invalid-intrinsic: %scalar => %vector
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i32.i32.i32(ptr null, i32 -1, i32 inreg %scalar, i32 %vector, i32 0)
  ; invalid: invalid-intrinsic: inreg =>
  ; invalid: invalid-intrinsic: %vector => inreg %vector
  ; invalid[23]: invalid-intrinsic: i32 0 => i32 2
  unreachable
  ; invalid[22,23]: invalid-intrinsic: ret void
}

define void @operands(ptr addrspace(1) %global, ptr addrspace(3) %lds, <8 x i32> %v) {
  %wave = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave.i32.p0(ptr @wave, i32 inreg 0)
  ; invalid: invalid-intrinsic: @wave => @ordinary
  ; invalid: invalid-intrinsic: @wave => null
  ; invalid: invalid-intrinsic: inreg =>
  ; invalid: invalid-intrinsic: i32 inreg => i8 inreg
  ; invalid: invalid-intrinsic: , i32 inreg 0 =>
  call void @llvm.amdgcn.s.prefetch.data.p1(ptr addrspace(1) %global, i32 0)
  ; invalid: invalid-intrinsic: p1(ptr addrspace(1) %global => p3(ptr addrspace(3) %lds
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %global, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
  ; invalid[23]: invalid-intrinsic: i32 4 => i32 8
  %atomic = call i32 @llvm.amdgcn.cooperative.atomic.load.32x4B.p1(ptr addrspace(1) %global, i32 0, metadata !{!"agent"})
  ; invalid: invalid-intrinsic: p1(ptr addrspace(1) %global => p3(ptr addrspace(3) %lds
  ; invalid: invalid-intrinsic: !"agent" =>
  %mfma = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v8i32.v4i32(<8 x i32> %v, <4 x i32> poison, <4 x float> poison, i32 0, i32 4, i32 0, i32 0, i32 0, i32 0)
  ; invalid: invalid-intrinsic: i32 4 => i32 5
  ; invalid: invalid-intrinsic: i32 4 => i32 3
  %wmma = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4.v8f32.v8i32.v8i32(i32 4, <8 x i32> %v, i32 4, <8 x i32> %v, i16 0, <8 x float> poison)
  ; invalid: invalid-intrinsic: i32 4 => i32 2
  %scaled = call <8 x float> @llvm.amdgcn.wmma.scale.f32.16x16x128.f8f6f4.v8f32.v8i32.v8i32(i32 4, <8 x i32> %v, i32 4, <8 x i32> %v, i16 0, <8 x float> poison, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i1 false, i1 false)
  ; invalid: invalid-intrinsic: i32 4 => i32 2
  ret void
}

define void @kills(i1 %c) {
  callbr void @llvm.amdgcn.kill(i1 %c) to label %alive [label %killed]
  ; invalid: invalid-intrinsic: [label %killed] => []
  ; invalid: invalid-intrinsic: to label => [ "tag"() ] to label
alive:
  ret void
killed:
  unreachable
  ; invalid: invalid-intrinsic: ret void
}
