; test: hazards

; The wrapper passes the handle to unknown code.
define void @wrapper_publishes() presplitcoroutine {
entry:
  %local = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %ready = call i1 @is_ready()
  br i1 %ready, label %cleanup, label %wait

wait:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %local, ptr %handle, ptr @enqueue)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %suspended [i8 0, label %cleanup i8 1, label %cleanup]

suspended:
  store ptr null, ptr %local ; hazard: frame-used-after-publish
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The coroutine never suspends.
define void @always_ready() presplitcoroutine {
entry:
  %local = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %ready = call i1 @get_true()
  br i1 %ready, label %cleanup, label %wait

wait:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %local, ptr %handle, ptr @enqueue)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %suspended [i8 0, label %cleanup i8 1, label %cleanup]

suspended:
  store ptr null, ptr %local
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; Nothing can resume the coroutine before it returns.
define void @wrapper_ignores_handle() presplitcoroutine {
entry:
  %local = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %ready = call i1 @is_ready()
  br i1 %ready, label %cleanup, label %wait

wait:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %local, ptr %handle, ptr @ignore_handle)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %suspended [i8 0, label %cleanup i8 1, label %cleanup]

suspended:
  store ptr null, ptr %local
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The awaited coroutine runs at once, and may resume its continuation.
define void @transfer_to_awaited() presplitcoroutine {
entry:
  %local = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %ready = call i1 @is_ready()
  br i1 %ready, label %cleanup, label %wait

wait:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.handle(ptr %local, ptr %handle, ptr @start_awaited)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %suspended [i8 0, label %cleanup i8 1, label %cleanup]

suspended:
  store ptr null, ptr %local ; hazard: frame-used-after-publish
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The continuation is stored, but no coroutine runs.
define void @transfer_to_noop() presplitcoroutine {
entry:
  %local = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %ready = call i1 @is_ready()
  br i1 %ready, label %cleanup, label %wait

wait:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.handle(ptr %local, ptr %handle, ptr @return_noop)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %suspended [i8 0, label %cleanup i8 1, label %cleanup]

suspended:
  store ptr null, ptr %local
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define i1 @get_true() {
  ret i1 true
}

define void @enqueue(ptr %awaiter, ptr %handle) {
  call void @use(ptr %handle)
  ret void
}

; The wrapper frees a shared state only if it is not in a frame.
define void @wrapper_frees_conditionally() presplitcoroutine {
entry:
  %local = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %local, ptr %handle, ptr @free_if_on_heap)
  %state = call i8 @llvm.coro.suspend(token %save, i1 true)
  switch i8 %state, label %exit [i8 0, label %cleanup i8 1, label %cleanup]

cleanup:
  call void @use(ptr %local)
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The wrapper frees the frame on every path.
define void @wrapper_frees() presplitcoroutine {
entry:
  %local = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %local, ptr %handle, ptr @free_handle)
  %state = call i8 @llvm.coro.suspend(token %save, i1 true)
  switch i8 %state, label %exit [i8 0, label %cleanup i8 1, label %cleanup]

cleanup:
  call void @use(ptr %local) ; hazard: frame-used-after-free
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @free_handle(ptr %awaiter, ptr %handle) {
  call void @free(ptr %handle)
  ret void
}

define void @free_if_on_heap(ptr %awaiter, ptr %handle) {
  %is_on_heap = load i1, ptr %awaiter
  br i1 %is_on_heap, label %on_heap, label %exit

on_heap:
  call void @free_handle(ptr %awaiter, ptr %handle)
  br label %exit

exit:
  ret void
}

define void @ignore_handle(ptr %awaiter, ptr %handle) {
  ret void
}

define ptr @start_awaited(ptr %awaiter, ptr %handle) {
  %awaited = load ptr, ptr %awaiter
  %continuation = getelementptr i8, ptr %awaited, i64 16
  store ptr %handle, ptr %continuation
  ret ptr %awaited
}

define ptr @return_noop(ptr %awaiter, ptr %handle) {
  call void @llvm.memset.p0.i64(ptr %awaiter, i8 0, i64 8, i1 false)
  store ptr %handle, ptr %awaiter
  br i1 false, label %lazy, label %eager

lazy:
  %awaited = load ptr, ptr %awaiter
  ret ptr %awaited

eager:
  %noop = call ptr @llvm.coro.noop()
  ret ptr %noop
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(ptr)
declare i1 @is_ready()
