; A coroutine that stores its argument before `llvm.coro.begin`, and prints it when resumed.

define ptr @task(i32 %n) presplitcoroutine {
entry:
  %n.addr = alloca i32
  store i32 %n, ptr %n.addr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %suspend [
    i8 0, label %resume
    i8 1, label %cleanup
  ]

resume:
  %value = load i32, ptr %n.addr
  call void @print(i32 %value)
  br label %cleanup

cleanup:
  %allocation = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocation)
  br label %suspend

suspend:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare noalias ptr @malloc(i64) nounwind willreturn
declare void @free(ptr)
declare void @print(i32)
