; The alloca that is a coroutine's promise is not promoted.
; Try: irlens check --all examples/promote-alloca-promise.ll

define i32 @count(i32 %start, ptr %storage) presplitcoroutine {
entry:
  %total = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr %total, ptr null, ptr null)
  %self = call ptr @llvm.coro.begin(token %id, ptr %storage)
  store i32 %start, ptr %total
  %result = load i32, ptr %total
  ret i32 %result
}
