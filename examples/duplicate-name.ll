; A name is defined twice.
; Try: irlens check examples/duplicate-name.ll

define i32 @bump(i32 %x) {
  %x = add i32 1, 1
  ret i32 %x
}
