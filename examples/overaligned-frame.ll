; The frame needs more alignment than its allocator guarantees.
; Try: irlens check examples/overaligned-frame.ll

declare void @fill(ptr)

define ptr @task(i32 %n) presplitcoroutine {
entry:
  %line = alloca [64 x i8], align 64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @fill(ptr %line)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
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
