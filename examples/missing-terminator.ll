; A block does not end with a terminator.
; Try: irlens check examples/missing-terminator.ll

define void @steps() {
first:
  fence seq_cst
second:
  ret void
}
