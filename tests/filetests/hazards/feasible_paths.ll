; test: hazards

; The phi is false on the suspending edge.
define void @phi_excludes_access() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @use(ptr %handle)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %join [i8 0, label %join.resumed i8 1, label %cleanup]

join.resumed:
  br label %join

join:
  %finished = phi i1 [ false, %entry ], [ true, %join.resumed ]
  br i1 %finished, label %finish, label %exit

finish:
  store i32 0, ptr %local
  br label %cleanup

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The phi is true on the suspending edge.
define void @phi_allows_access() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @use(ptr %handle)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %join [i8 0, label %join.resumed i8 1, label %cleanup]

join.resumed:
  br label %join

join:
  %finished = phi i1 [ true, %entry ], [ true, %join.resumed ]
  br i1 %finished, label %finish, label %exit

finish:
  store i32 0, ptr %local ; hazard: frame-used-after-publish
  br label %cleanup

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The alloca holds 0 on the suspending edge.
define void @alloca_excludes_access() presplitcoroutine {
entry:
  %local = alloca i32
  %destination = alloca i32, !coro.outside.frame !{}
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 0, ptr %destination
  call void @use(ptr %local)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @use(ptr %handle)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %join [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  store i32 2, ptr %destination
  br label %join

join:
  %selector = load i32, ptr %destination
  %is_resumed = icmp ugt i32 %selector, 1
  br i1 %is_resumed, label %finish, label %exit

finish:
  store i32 0, ptr %local
  br label %cleanup

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; A callee may write an alloca that escapes.
define void @escaped_alloca_allows_access() presplitcoroutine {
entry:
  %local = alloca i32
  %destination = alloca i32, !coro.outside.frame !{}
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 0, ptr %destination
  call void @use(ptr %destination)
  call void @use(ptr %local)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @use(ptr %handle)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %join [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  store i32 2, ptr %destination
  br label %join

join:
  %selector = load i32, ptr %destination
  %is_resumed = icmp ugt i32 %selector, 1
  br i1 %is_resumed, label %finish, label %exit

finish:
  store i32 0, ptr %local ; hazard: frame-used-after-publish
  br label %cleanup

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; Only the resume and destroy functions free the frame.
define void @ramp_never_frees() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %cleanup i8 1, label %cleanup]

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %access, label %exit

access:
  store i32 0, ptr %local
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The access follows the deallocation in those functions.
define void @resume_function_frees() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %cleanup i8 1, label %cleanup]

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %exit, label %access

access:
  store i32 0, ptr %local ; hazard: frame-used-after-free
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The resume edge of a final suspend is infeasible.
define void @final_suspend_is_not_resumed() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %state = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  call void @free(ptr %handle)
  store i32 0, ptr %local
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; That of any other suspend is feasible.
define void @ordinary_suspend_is_resumed() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  call void @free(ptr %handle)
  store i32 0, ptr %local ; hazard: frame-used-after-free
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; Both branches test one condition, so no path frees and then accesses.
define void @correlated_branches() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  %is_freed = call i1 @decide()
  br i1 %is_freed, label %release, label %join

release:
  call void @free(ptr %handle)
  br label %join

join:
  br i1 %is_freed, label %exit, label %access

access:
  store i32 0, ptr %local
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; Here the same path does both.
define void @correlated_branches_reach_access() presplitcoroutine {
entry:
  %local = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %local)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  %is_freed = call i1 @decide()
  br i1 %is_freed, label %release, label %join

release:
  call void @free(ptr %handle)
  br label %join

join:
  br i1 %is_freed, label %access, label %exit

access:
  store i32 0, ptr %local ; hazard: frame-used-after-free
  br label %exit

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The stack pointer is restored only on the path that does not suspend.
define void @stack_restored_without_suspend(i1 %waits) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %top = call ptr @llvm.stacksave.p0()
  br i1 %waits, label %wait, label %join

wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %join i8 1, label %cleanup]

join:
  %is_same_stack = phi i1 [ true, %entry ], [ false, %wait ]
  br i1 %is_same_stack, label %restore, label %cleanup

restore:
  call void @llvm.stackrestore.p0(ptr %top)
  br label %cleanup

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; Five tested conditions give 32 states at the suspend. Merging them keeps its result.
define void @merged_states(ptr %memory, i1 %flag0, i1 %flag1, i1 %flag2, i1 %flag3, i1 %flag4) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %test0

test0:
  br i1 %flag0, label %taken0, label %test1

taken0:
  br label %test1

test1:
  br i1 %flag1, label %taken1, label %test2

taken1:
  br label %test2

test2:
  br i1 %flag2, label %taken2, label %test3

taken2:
  br label %test3

test3:
  br i1 %flag3, label %taken3, label %test4

taken3:
  br label %test4

test4:
  br i1 %flag4, label %taken4, label %test5

taken4:
  br label %test5

test5:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @use(ptr %handle)
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %exit [i8 0, label %test0 i8 1, label %exit]

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(ptr)
declare i1 @decide()
