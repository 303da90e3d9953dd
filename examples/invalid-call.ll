; A call's arguments do not match its function type.
; Try: irlens check examples/invalid-call.ll

declare i32 @printf(ptr, ...)

define void @f(ptr %format) {
  call i32 (ptr, ...) @printf(i32 1)
  ret void
}
