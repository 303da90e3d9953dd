; An operand bundle is duplicated or has invalid operands.
; Try: irlens check examples/invalid-bundle.ll

define void @f(ptr %g) {
  call void %g() [ "cfguardtarget"(ptr %g, ptr %g) ]
  ret void
}
