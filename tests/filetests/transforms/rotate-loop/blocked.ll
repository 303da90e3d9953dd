; test: findings rotate-loop,simplify-loop,promote-alloca

@mine = thread_local global i32 0

declare i1 @more()
declare void @use(i32)
declare void @keep(ptr)
declare void @barrier() convergent
declare i32 @__CxxFrameHandler3(...)

; One finding for the loop, on the instruction that must not be hoisted.
define void @arithmetic_and_address(ptr %memory, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %head
head:
  %twice = shl i32 %n, 1
  %address = call ptr @llvm.threadlocal.address.p0(ptr @mine) ; finding: rotate-in-coroutine required warning
  store i32 %twice, ptr %address
  %go = call i1 @more()
  br i1 %go, label %wait, label %done
wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The header size also blocks the rotation, so the token is only a hint.
define void @token_and_size(ptr %memory) presplitcoroutine minsize {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %head
head:
  %save = call token @llvm.coro.save(ptr %handle) ; finding: rotate-loop-token-crosses-block required hint
  %go = call i1 @more()
  br i1 %go, label %wait, label %done
wait:
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @barrier_with_uniform_trip_count() convergent {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @barrier() ; finding: rotate-loop-convergent conservative hint
  %go = icmp ult i32 %i, 4
  br i1 %go, label %body, label %done
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; Ephemeral values, which only feed `llvm.assume`, have no cost.
define void @assumed(i32 %n) {
entry:
  br label %head
head:
  %a = udiv i32 %n, 3
  %b = udiv i32 %a, 3
  %c = udiv i32 %b, 3
  %d = udiv i32 %c, 3
  %small = icmp ult i32 %d, 9
  call void @llvm.assume(i1 %small)
  %go = call i1 @more()
  br i1 %go, label %body, label %done
body:
  call void @use(i32 %n)
  br label %head
done:
  ret void
}

; The loop runs in a cleanup, all of whose unwind edges must agree.
define void @exits_a_funclet() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @use(i32 0) to label %done unwind label %inner
inner:
  %running = cleanuppad within none []
  br label %again
again:
  %go = invoke i1 @more() [ "funclet"(token %running) ] to label %test unwind label %outer
test:
  br i1 %go, label %again, label %cleaned
cleaned:
  cleanupret from %running unwind label %outer
outer:
  %last = cleanuppad within none [] ; finding: simplify-loop-funclet-exit required hint
  cleanupret from %last unwind to caller
done:
  ret void
}

define void @allocas(ptr %memory) presplitcoroutine {
entry:
  %promise = alloca i32 ; finding: promote-alloca-promise required hint
  %device = alloca i32 ; finding: promote-alloca-access required hint
  %pair = alloca [2 x i32] ; finding: promote-alloca-access required hint
  %compared = alloca i32 ; finding: promote-alloca-escapes required hint
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @keep(ptr %promise)
  store volatile i32 0, ptr %device
  %second = getelementptr i32, ptr %pair, i32 1
  store i32 0, ptr %second
  %same = icmp eq ptr %compared, %memory
  ret void
}
