; test: verifier

declare ptr @objc_retainAutoreleasedReturnValue(ptr)
declare ptr @otherAutoreleasedReturnValue(ptr)

define void @conventions(ptr %p) {
  call void %p()
  ; invalid[22,23]: llvm-version: void => amdgpu_ps void
  ; invalid[22,23]: llvm-version: void => amdgpu_kernel void
  ; invalid[22,23]: llvm-version: void => spir_kernel void
  ; invalid: invalid-call: void => amdgpu_cs_chain void
  ; invalid[22,23]: llvm-version: () => (<2147483649 x i16> poison)
  ; invalid: invalid-intrinsic: %p() => @llvm.x86.tilestored64.internal(i16 0, i16 0, ptr %p, i64 0, x86_amx undef)
  ret void
}

define void @bundles(ptr %p) {
  %object = call ptr %p() [ "clang.arc.attachedcall"(ptr @objc_retainAutoreleasedReturnValue) ]
  ; invalid: invalid-bundle: objc_retain => other
  ; invalid: invalid-bundle: ptr @objc_retainAutoreleasedReturnValue =>
  ret void
}

define void @constraints(i32 %i) {
  %tied = call i32 asm "", "=&r,0,r"(i32 %i, i32 %i)
  ; invalid: invalid-inline-asm: 0,r => 0,0
  ; invalid: invalid-inline-asm: & => &&
  ; invalid: invalid-inline-asm: 0,r => 0,%%r
  ; valid: =&r,0,r => =r|r,0|r,r|0
  ; invalid: invalid-inline-asm: =&r,0,r => =r|r,0|r,0|r
  ; invalid: invalid-inline-asm: 0,r => 0|r,r
  ret void
}

define ptr @tail_calls(ptr %p) {
  %result = musttail call ptr %p(ptr %p)
  ret ptr %result
  ; invalid[23]: llvm-version: %cast = bitcast ptr %result to ptr\nret ptr %cast
}
