; In a coroutine that is not split yet, `early-cse` does not reuse the result of a call.
; Try: irlens check --all examples/early-cse-in-coroutine.ll

define i1 @same_thread() presplitcoroutine {
entry:
  %first = call i64 @pthread_self()
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  %second = call i64 @pthread_self()
  %same = icmp eq i64 %first, %second
  ret i1 %same
}

declare i64 @pthread_self() nounwind willreturn memory(none)
declare i8 @llvm.coro.suspend(token, i1)
