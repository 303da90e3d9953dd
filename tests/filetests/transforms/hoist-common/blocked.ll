; test: findings hoist-common
; test: transform hoist-common
; unchanged:

@one = thread_local global i32 0
@two = thread_local global i32 0
@jump = global ptr blockaddress(@address_taken, %left)

declare void @log(i32)
declare void @take(ptr)
declare void @barrier() convergent
declare i32 @next(i1)

define void @suspend_before_thread_local(i1 %c) presplitcoroutine {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call ptr @llvm.threadlocal.address.p0(ptr @one)
  %s = call i8 @llvm.coro.suspend(token none, i1 false) ; finding: hoist-common-thread-local-past-suspend required
  store i32 1, ptr %a
  br label %join
right:
  %b = call ptr @llvm.threadlocal.address.p0(ptr @two)
  %t = call i8 @llvm.coro.suspend(token none, i1 false)
  store i32 2, ptr %b
  br label %join
join:
  ret void
}

define void @address_without_a_call(i1 %c) presplitcoroutine {
entry:
  br i1 %c, label %left, label %right
left:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  %a = ptrtoint ptr @one to i32 ; finding: hoist-common-thread-local-past-suspend required
  call void @log(i32 %a)
  ret void
right:
  %t = call i8 @llvm.coro.suspend(token none, i1 true)
  %b = ptrtoint ptr @one to i32
  ret void
}

define void @saves_of_identical_suspends(i1 %c, ptr %h) presplitcoroutine {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call token @llvm.coro.save(ptr %h) ; finding: hoist-common-coro-save conservative
  call void @log(i32 1)
  %s = call i8 @llvm.coro.suspend(token %a, i1 false)
  br label %join
right:
  %b = call token @llvm.coro.save(ptr %h)
  call void @log(i32 2)
  %t = call i8 @llvm.coro.suspend(token %b, i1 false)
  br label %join
join:
  ret void
}

define void @successors_differ_after_publishing(i1 %c, ptr %h) presplitcoroutine {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call token @llvm.coro.save(ptr %h) ; finding: hoist-common-coro-save required
  call void @log(i32 1)
  %s = call i8 @llvm.coro.suspend(token %a, i1 false)
  call void @log(i32 3)
  br label %join
right:
  %b = call token @llvm.coro.save(ptr %h)
  call void @log(i32 2)
  %t = call i8 @llvm.coro.suspend(token %b, i1 false)
  br label %join
join:
  ret void
}

define void @nomerge_at_the_call(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @log(i32 0) nomerge ; finding: hoist-common-nomerge required
  br label %join
right:
  call void @log(i32 0) nomerge
  br label %join
join:
  ret void
}

define void @divergent(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @barrier() ; finding: hoist-common-convergent required
  br label %join
right:
  call void @barrier()
  br label %join
join:
  ret void
}

define amdgpu_kernel void @uniform(i32 %size) {
entry:
  %c = icmp ult i32 %size, 64
  br i1 %c, label %left, label %right
left:
  call void @barrier() ; finding: hoist-common-convergent conservative
  br label %join
right:
  call void @barrier()
  br label %join
join:
  ret void
}

define void @distinct_memory(i1 %c, ptr noalias %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  %a = load i32, ptr %q ; finding: hoist-common-past-side-effect conservative
  br label %join
right:
  store i32 2, ptr %p
  %b = load i32, ptr %q
  br label %join
join:
  ret void
}

define void @volatile_order(i1 %c, ptr noalias %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %x = load volatile i8, ptr %p
  %a = load volatile i32, ptr %q ; finding: hoist-common-past-may-unwind required
  br label %join
right:
  %y = load volatile i16, ptr %p
  %b = load volatile i32, ptr %q
  br label %join
join:
  ret void
}

define void @abi_attributes_differ(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @take(ptr byval(i32) align 4 %p)
  br label %join
right:
  call void @take(ptr byval(i32) align 8 %p)
  br label %join
join:
  ret void
}

define void @address_taken(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @log(i32 0)
  br label %join
right:
  call void @log(i32 0)
  br label %join
join:
  ret void
}

define i32 @musttail_after_a_difference(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %unused = xor i1 %c, true
  %a = musttail call i32 @next(i1 %c) ; finding: hoist-common-musttail required
  ret i32 %a
right:
  %idle = and i1 %c, true
  %b = musttail call i32 @next(i1 %c)
  ret i32 %b
}
