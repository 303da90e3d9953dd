; A value that depends on the thread is not hoisted above a suspend.
; Try: irlens check examples/hoist-common-thread-local-past-suspend.ll

define void @count(i1 %fast) presplitcoroutine {
entry:
  br i1 %fast, label %left, label %right

left:
  %paused = call i8 @llvm.coro.suspend(token none, i1 false)
  %here = call ptr @llvm.threadlocal.address.p0(ptr @turns)
  store i32 1, ptr %here
  br label %join

right:
  %finished = call i8 @llvm.coro.suspend(token none, i1 true)
  %there = call ptr @llvm.threadlocal.address.p0(ptr @turns)
  store i32 2, ptr %there
  br label %join

join:
  ret void
}

@turns = thread_local global i32 0
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.threadlocal.address.p0(ptr)
