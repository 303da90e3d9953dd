; A metadata node has operands that are invalid for its kind or its use.
; Try: irlens check examples/invalid-metadata.ll

define i32 @f(ptr %p) {
  %x = load i32, ptr %p, !range !0
  ret i32 %x
}

!0 = !{i8 0, i8 2}
