; An alloca is promoted only if it is loaded and stored as a whole, with one type.
; Try: irlens check --all examples/promote-alloca-access.ll

define i32 @count(i32 %start, ptr %storage) {
entry:
  %total = alloca i32
  store i8 0, ptr %total
  store i32 %start, ptr %total
  %result = load i32, ptr %total
  ret i32 %result
}
