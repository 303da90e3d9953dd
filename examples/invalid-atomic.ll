; An atomic instruction has an invalid ordering or operand type.
; Try: irlens check examples/invalid-atomic.ll

define i32 @f(ptr %p) {
  %x = load atomic i32, ptr %p release, align 4
  ret i32 %x
}
