; A use of an intrinsic does not match its definition.
; Try: irlens check examples/invalid-intrinsic.ll

declare i32 @llvm.ctlz.i32(i32, i1)

define i32 @f(i32 %x, i1 %c) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)
  ret i32 %n
}
