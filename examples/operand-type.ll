; An operand has a type that is invalid for its instruction.
; Try: irlens check examples/operand-type.ll

define float @twice(float %x) {
  %sum = add float %x, %x
  ret float %sum
}
