; test: verifier

@local = thread_local global i8 0
@shared = global i8 0
declare i32 @llvm.smax.i32(i32, i32)
declare void @llvm.own(i8 immarg range(i8 1, 3))
declare i32 @llvm.smin.never.called(i32, i32)
; invalid[23]: invalid-intrinsic: i32, i32 => ptr

define void @calls(i32 %i, i1 %c, ptr %p, <4 x float> %v) strictfp {
  %slot = alloca i8
  %a = call i32 @llvm.smax.i32(i32 %i, i32 1)
  ; invalid: invalid-intrinsic: i32 1 => i8 1
  %b = call i32 @llvm.ctlz.i32(i32 %i, i1 true)
  ; invalid: invalid-intrinsic: true => %c
  ; invalid: invalid-intrinsic: i32 %i => i8 1
  call void @llvm.own(i8 2)
  ; invalid: invalid-intrinsic: 2 => 3
  store ptr @calls, ptr %p
  ; invalid: invalid-intrinsic: @calls => @llvm.own
  call void @llvm.lifetime.start.p0(ptr %slot)
  ; invalid: invalid-intrinsic: %slot => %p
  ; valid: ptr %slot => i64 1, ptr %p
  %t = call ptr @llvm.threadlocal.address.p0(ptr @local)
  ; invalid[22,23]: invalid-intrinsic: @local => @shared
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  ; invalid: invalid-bundle: , i64 8 =>
  ; invalid: invalid-bundle: align => aligned
  %half = call <2 x float> @llvm.vector.extract.v2f32.v4f32(<4 x float> %v, i64 2)
  ; invalid: invalid-intrinsic: i64 2 => i64 1
  ; invalid: invalid-intrinsic: i64 2 => i64 4
  %whole = call float @llvm.experimental.constrained.trunc.f32(float 1.5, metadata !"fpexcept.strict")
  ; invalid: invalid-intrinsic: strict => lax
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)
  ; invalid: invalid-intrinsic: i32 3 => i32 4
  call void @llvm.coro.end(ptr %p, i1 false, token none)
  ; invalid[22,23]: invalid-intrinsic: call void => %e = call i1
  ; valid: , token none =>
  ret void
}

define void @collected(ptr addrspace(1) %o, ptr %f) gc "statepoint-example" {
; invalid: invalid-intrinsic: gc "statepoint-example" =>
  %s = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) %f, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %o) ]
  ; invalid: invalid-intrinsic: void () => void (i8)
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %s, i32 0, i32 0)
  ; invalid: invalid-intrinsic: i32 0) => i32 1)
  ret void
}
