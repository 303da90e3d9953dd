; A `musttail` call does not meet the requirements of a guaranteed tail call.
; Try: irlens check examples/invalid-musttail.ll

declare i32 @g(i32)

define i32 @f(i32 %x) {
  %y = musttail call i32 @g(i32 %x)
  ret i32 %x
}
