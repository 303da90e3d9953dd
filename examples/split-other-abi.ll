; irlens splits only coroutines of the switch ABI.
; Try: irlens check --all examples/split-other-abi.ll

declare ptr @next(ptr, i1)
declare ptr @allocate(i32)
declare void @release(ptr)

define ptr @steps(ptr %buffer) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @next, ptr @allocate, ptr @release)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %stop = call i1 (...) @llvm.coro.suspend.retcon.i1()
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}
