; The file is IR of LLVM 14 to 22 that LLVM 23 rejects.
; Try: irlens check examples/older-ir.ll

@slot = global i32 0

define i64 @scaled() {
  ret i64 mul (i64 ptrtoint (ptr @slot to i64), i64 2)
}
