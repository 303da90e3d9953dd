; The text does not follow the grammar of LLVM IR.
; Try: irlens check examples/syntax.ll

define i32 @twice(i32 %x) {
  %sum = add i32 %x %x
  ret i32 %sum
}
