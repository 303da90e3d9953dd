; The selected version of LLVM does not accept a construct that another version accepts.
; Try: irlens check --llvm-version 22 examples/llvm-version.ll

define b8 @identity(b8 %x) {
  ret b8 %x
}
