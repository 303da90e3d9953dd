; The constraints of inline assembly do not match its call.
; Try: irlens check examples/invalid-inline-asm.ll

define i32 @f(i32 %x) {
  %y = call i32 asm "", "=r"(i32 %x)
  ret i32 %y
}
