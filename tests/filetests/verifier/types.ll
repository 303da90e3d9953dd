; test: verifier

target datalayout = "p1:16:16"
%opaque = type opaque
%node = type { i32, ptr }
; invalid[22,23]: llvm-version: ptr => [1 x %node]
@nested = external global { target("spirv.Event") }
; invalid[22,23]: llvm-version: spirv.Event => unknown

@small = external addrspace(1) global [65535 x i8]
; invalid[23]: llvm-version: 65535 => 65536
@event = global target("spirv.Event") zeroinitializer
; invalid[22,23]: llvm-version: Event => Image
; invalid: invalid-type: spirv.Event => dx.Texture
; invalid[22]: llvm-version: spirv.Event => wasm.externref
; invalid[22,23]: llvm-version: target("spirv.Event") zeroinitializer => %opaque undef

declare void @take(target("aarch64.svcount"))
; invalid[22,23]: llvm-version: ") => ", 1)
; invalid[22,23]: llvm-version: aarch64.svcount => amdgcn.named.barrier
; invalid[22,23]: llvm-version: aarch64.svcount" => riscv.vector.tuple", 2
; invalid[22,23]: llvm-version: aarch64.svcount => dx.Texture
; invalid[23]: llvm-version: aarch64.svcount => amdgpu.stridemark
; invalid[22,23]: llvm-version: target("aarch64.svcount") => %opaque
declare %opaque @give()

define void @instructions(ptr %p) {
  %slot = alloca target("spirv.Event")
  ; invalid[22,23]: invalid-type: Event" => Padding", 4
  ; invalid[22,23]: invalid-type: Event" => Literal", 4
  ; invalid[22,23]: llvm-version: %value = call %opaque @give()
  %lane = getelementptr <8 x i8>, ptr %p, i32 0, i32 1
  ; invalid[23]: llvm-version: i8 => i1
  %vector = load atomic <2 x i32>, ptr %p monotonic, align 8
  %old = atomicrmw add ptr %p, i32 1 monotonic
  ; invalid[22]: llvm-version: i32 1 => <2 x i32> %vector
  ; invalid[22]: llvm-version: add ptr %p, i32 1 => elementwise xchg ptr %p, <2 x i32> %vector
  ; invalid: invalid-atomic: add ptr %p, i32 1 => xchg ptr %p, <2 x i32> %vector
  ; invalid: invalid-atomic: add => elementwise add
  ; invalid: invalid-atomic: add ptr %p, i32 1 monotonic => elementwise add ptr %p, <2 x i32> %vector seq_cst
  ret void
}
