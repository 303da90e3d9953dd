; test: verifier
; module-rejected-by: 22

declare ptr @llvm.returnaddress.p0(i32)

define void @new(ptr %p, i32 %i, float %f) {
  %slot = call elementtype(i32) ptr @llvm.structured.alloca.p0()
  ; invalid: invalid-intrinsic: elementtype(i32) =>
  call void @llvm.lifetime.start.p0(ptr %slot)
  %field = call ptr (ptr, ...) @llvm.structured.gep.p0(ptr elementtype([2 x { i8, i32 }]) %p, i32 %i, i32 1)
  ; invalid: invalid-intrinsic: elementtype([2 x { i8, i32 }]) =>
  ; invalid: invalid-intrinsic: i32 1 => i32 2
  ; invalid: invalid-intrinsic: i32 1 => i32 %i
  ; invalid: invalid-intrinsic: i32 1 => i32 1, i32 0
  ; invalid: invalid-intrinsic: i32 %i => ptr %p
  %encoded = call i8 @llvm.convert.to.arbitrary.fp.i8.f32(float %f, metadata !"Float8E5M2", metadata !"round.upward", i1 false)
  ; invalid: invalid-intrinsic: Float8E5M2 => Float4E2M1FN
  ; invalid: invalid-intrinsic: Float8E5M2 => Float8
  ; invalid: invalid-intrinsic: upward => dynamic
  %decoded = call float @llvm.convert.from.arbitrary.fp.f32.i8(i8 %encoded, metadata !"Float8E5M2")
  ; invalid: invalid-intrinsic: float @llvm.convert.from.arbitrary.fp.f32 => <2 x float> @llvm.convert.from.arbitrary.fp.v2f32
  call void @llvm.write_volatile_register.i32(metadata !{!"sp"}, i32 %i)
  ; invalid: invalid-intrinsic: !"sp" => i32 0
  %signed = call i64 @llvm.ptrauth.auth.with.pc.and.resign(i64 0, i32 1, i64 0, i64 0, i32 2, i64 0)
  ; invalid: invalid-intrinsic: i32 1 => i32 2
  %loaded = call <4 x i32> @llvm.amdgcn.av.load.b128.p0(ptr %p, metadata !{!"agent"})
  ; invalid: invalid-intrinsic: !{!"agent"} => !"agent"
  %half = call i16 @llvm.convert.to.fp16.f32(float %f)
  call void @llvm.coro.dead(ptr %p)
  ret void
}
