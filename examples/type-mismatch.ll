; A value does not have the type that is written before it, or a type is malformed.
; Try: irlens check examples/type-mismatch.ll

define i64 @widen(i32 %x) {
  ret i64 %x
}
