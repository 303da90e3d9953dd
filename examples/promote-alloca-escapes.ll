; An alloca whose address escapes is not promoted.
; Try: irlens check --all examples/promote-alloca-escapes.ll

define i32 @count(i32 %start, ptr %storage) {
entry:
  %total = alloca i32
  call void @watch(ptr %total)
  store i32 %start, ptr %total
  %result = load i32, ptr %total
  ret i32 %result
}

declare void @watch(ptr)
