; Numbered values are out of order.
; Try: irlens check examples/numbering.ll

define i32 @bump(i32 %0) {
  %1 = add i32 %0, 1
  ret i32 %1
}
