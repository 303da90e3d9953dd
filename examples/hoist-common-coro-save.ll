; Two `llvm.coro.save` calls are not merged, because each belongs to its own suspend.
; Try: irlens check examples/hoist-common-coro-save.ll

define void @pause(i1 %fast, ptr %handle) presplitcoroutine {
entry:
  br i1 %fast, label %left, label %right

left:
  %save.left = call token @llvm.coro.save(ptr %handle)
  %paused = call i8 @llvm.coro.suspend(token %save.left, i1 false)
  br label %join

right:
  %save.right = call token @llvm.coro.save(ptr %handle)
  %finished = call i8 @llvm.coro.suspend(token %save.right, i1 true)
  br label %join

join:
  ret void
}

declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
