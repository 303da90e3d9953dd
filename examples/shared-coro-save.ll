; Two suspends use the same `llvm.coro.save`.
; Try: irlens check examples/shared-coro-save.ll

define ptr @task(i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %handle)
  %small = icmp ult i32 %n, 10
  br i1 %small, label %first, label %second

first:
  %other = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %other, label %done [i8 0, label %destroyed
                                 i8 1, label %destroyed]

second:
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %done [i8 0, label %resumed
                                 i8 1, label %destroyed]

resumed:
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
