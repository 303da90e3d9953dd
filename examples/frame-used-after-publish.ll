; The frame is accessed after the handle was published.
; Try: irlens check examples/frame-used-after-publish.ll

declare void @enqueue(ptr)
declare i32 @ticket()
declare void @show(i32)

define ptr @task(i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @enqueue(ptr %handle)
  %number = call i32 @ticket()
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %done [i8 0, label %resumed
                                 i8 1, label %destroyed]

resumed:
  call void @show(i32 %number)
  br label %destroyed

destroyed:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %done

done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)
