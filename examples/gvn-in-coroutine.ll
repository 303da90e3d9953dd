; In a coroutine that is not split yet, `gvn` gives each call a value number of its own.
; Try: irlens check --all examples/gvn-in-coroutine.ll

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
