; A coroutine is not inlined before it is split.
; Try: irlens check --all examples/inline-presplit-callee.ll

define void @start(ptr %memory) {
  call void @job(ptr %memory)
  ret void
}

define void @job(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %state = call i8 @llvm.coro.suspend(token none, i1 true)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}
