; A `byval` argument is written after it was copied to the frame.
; Try: irlens check examples/byval-write-lost.ll

declare void @show(ptr)

define ptr @task(ptr byval(i32) %box) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 1, ptr %box
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [i8 0, label %resumed
                                 i8 1, label %destroyed]

resumed:
  call void @show(ptr %box)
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
