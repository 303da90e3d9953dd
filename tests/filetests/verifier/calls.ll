; test: verifier

declare i32 @print(ptr, ...)
; invalid: invalid-attribute: ...) => ...) "warn-stack-size"="+1"
; valid: ...) => ...) "frame-pointer"="some" "frame-pointer"="all"
; invalid: invalid-attribute: ...) => ...) "frame-pointer"="all" "frame-pointer"="some"
; invalid: invalid-attribute: ptr => ptr sret(i8)
; invalid: invalid-attribute: ptr => ptr returned
; invalid: invalid-attribute: ptr => ptr immarg
; invalid: invalid-attribute: ptr => ptr readonly writeonly
; invalid: invalid-attribute: ptr => ptr initializes((4, 8), (0, 2))
; invalid: invalid-attribute: ...) => ...) optnone
; invalid: invalid-attribute: ...) => ...) allocsize(0)
; invalid: invalid-attribute: ...) => ...) "frame-pointer"="some"
; invalid: invalid-attribute: ...) => ...) #0 alwaysinline
; valid: ...) => ...) #0 optnone argmemonly
; invalid: invalid-global: i32 => fastcc i32
; invalid: invalid-token: ptr => token
attributes #0 = { noinline }
; invalid: invalid-attribute: noinline => nonnull

define i32 @calls(ptr %p, i32 %i) {
  %a = call i32 (ptr, ...) @print(ptr %p, i32 %i)
  ; invalid: invalid-call: ptr %p, i32 %i =>
  ; invalid: invalid-call: ptr %p, =>
  ; valid: i32 (ptr, ...) => i8
  ; invalid: invalid-attribute: i32 %i => i32 nonnull %i
  ; invalid: invalid-attribute: %i) => %i) speculatable
  ; invalid: invalid-call: call => call amdgpu_cs_chain
  call void %p() [ "kcfi"(i32 1), "own"(), "own"() ]
  ; invalid[22,23]: llvm-version: "own"() => "kcfi"(i32 1)
  ; invalid[22,23]: llvm-version: "kcfi"(i32 1) => "kcfi"(i64 1)
  ; invalid[22,23]: llvm-version: "own"() => "ptrauth"(i64 1)
  ; invalid: invalid-bundle: "own"(), "own"() => "deopt"(), "deopt"()
  ; invalid: invalid-bundle: "own"() => "funclet"(token none)
  %b = call i32 asm "", "=r,=*m,0,~{memory}"(ptr elementtype(i8) %p, i32 %i)
  ; invalid: invalid-inline-asm: elementtype(i8) =>
  ; invalid: invalid-inline-asm: ,0, => ,
  ; invalid: invalid-inline-asm: ,0, => ,7,
  ; invalid: invalid-inline-asm: 0,~{memory} => ~{memory},0
  ; invalid: invalid-inline-asm: call i32 => call { i32, i32 }
  %c = musttail call i32 %p(ptr %p, i32 %i)
  ; invalid: invalid-musttail: call => call fastcc
  ; invalid: invalid-musttail: , i32 %i =>
  ; invalid: invalid-musttail: i32 %i => i32 inreg %i
  ret i32 %c
  ; invalid: invalid-musttail: %c => %i
  ; invalid: invalid-musttail: ret => fence seq_cst\nret
}

define void @swift(ptr swifterror %error) {
  store ptr null, ptr %error
  ; invalid: invalid-attribute: null, ptr %error => %error, ptr null
  call void @swift(ptr swifterror %error)
  ; invalid: invalid-attribute: %error => null
  callbr void asm "", "!i"() to label %on [label %off]
  ; invalid: invalid-inline-asm: !i =>
on:
  ret void
off:
  ret void
}

define void @converge() convergent {
  %t = call token @llvm.experimental.convergence.entry()
  call void @converge() [ "convergencectrl"(token %t) ]
  ; invalid: invalid-token: [ "convergencectrl"(token %t) ] =>
  ; invalid: invalid-token: %t => none
  ret void
}
