; A cast opcode is invalid for its source and destination types.
; Try: irlens check examples/invalid-cast.ll

define i64 @widen(i32 %x) {
  %wide = trunc i32 %x to i64
  ret i64 %wide
}
