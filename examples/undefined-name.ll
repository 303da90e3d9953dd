; A value, block, global, type, comdat or metadata node is used, but not defined.
; Try: irlens check examples/undefined-name.ll

define void @greet() {
  call void @wave()
  ret void
}
