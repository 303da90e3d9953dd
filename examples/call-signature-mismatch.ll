; A call passes an integer for a floating-point value, or the reverse.
; Try: irlens check examples/call-signature-mismatch.ll

define double @halve(double %x) {
  %half = fmul double %x, 0.5
  ret double %half
}

define double @f() {
  %y = call double @halve(i32 7)
  ret double %y
}
