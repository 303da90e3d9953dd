; test: near-miss promote-scalar

; TBAA tags on a store that never executes guarantee nothing, so a store in the exit could overwrite the other.
; stays-in-loop: store i32 1
; unless: ptr %slot, i64 %i => ptr %other, i64 %i
define float @f(i1 %c, i64 %n, ptr %p) {
entry:
  %slot = alloca [4 x float]
  %other = load ptr, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  store i32 1, ptr %slot, !tbaa !{!1, !1, i64 0}
  br label %latch
latch:
  %at = getelementptr float, ptr %slot, i64 %i
  store float 2.0, ptr %at, !tbaa !{!2, !2, i64 0}
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  store ptr %slot, ptr %p
  %first = load float, ptr %slot
  ret float %first
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}

; Loading an `i1` and storing it back loses the other bits of its byte.
; stays-in-loop: store i1 true
; unless: i8 => i1
define i8 @f(i1 %c, i1 %more, i8 %start) {
entry:
  %slot = alloca i8
  store i8 %start, ptr %slot
  br label %loop
loop:
  br i1 %c, label %then, label %latch
then:
  store i1 true, ptr %slot
  br label %latch
latch:
  br i1 %more, label %loop, label %done
done:
  %last = load i8, ptr %slot
  ret i8 %last
}

; A `longjmp` returns into the function, which then reads its own allocation.
; stays-in-loop: store i32 %new
; unless: returns_twice => nounwind
declare i1 @setjmp(ptr) returns_twice
declare i1 @may_jump(ptr) nounwind
declare noalias ptr @malloc(i64)
define i32 @f(ptr %buffer) {
entry:
  %count = call ptr @malloc(i64 4)
  store i32 0, ptr %count
  %jumped = call i1 @setjmp(ptr %buffer)
  br i1 %jumped, label %done, label %loop
loop:
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  %more = call i1 @may_jump(ptr %buffer)
  br i1 %more, label %loop, label %done
done:
  %last = load i32, ptr %count
  ret i32 %last
}

; The awaiter runs arbitrary code, even in a loop that contains neither the save nor the suspend.
; stays-in-loop: load i32
; unless: call i1 @llvm.coro.await.suspend.bool(ptr null, ptr %handle, ptr @wrapper) => icmp eq i32 %new, 9
declare i1 @wrapper(ptr, ptr)
define void @f(ptr %p, ptr %handle) presplitcoroutine {
entry:
  br label %loop
loop:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  %waits = call i1 @llvm.coro.await.suspend.bool(ptr null, ptr %handle, ptr @wrapper)
  br i1 %waits, label %done, label %loop
done:
  ret void
}

; A suspend is a suspend point regardless of its call-site attributes.
; stays-in-loop: load i32
; unless: call i8 @llvm.coro.suspend(token none, i1 false) willreturn => trunc i32 %new to i8
define void @f(ptr %p) presplitcoroutine {
entry:
  br label %loop
loop:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  %state = call i8 @llvm.coro.suspend(token none, i1 false) willreturn
  switch i8 %state, label %done [ i8 0, label %loop ]
done:
  ret void
}

; Of two stores through different pointers, only the one that executes needs a valid pointer.
; flags: --beyond-llvm
; stays-in-loop: store i32 1
; unless: getelementptr inbounds => getelementptr
define void @f(ptr %p, i64 %n, i8 %c) {
entry:
  br label %loop
loop:
  switch i8 %c, label %done [ i8 0, label %one  i8 1, label %other ]
one:
  %within = getelementptr inbounds i8, ptr %p, i64 %n
  store i32 1, ptr %within
  br label %latch
other:
  %anywhere = getelementptr i8, ptr %p, i64 %n
  store i32 2, ptr %anywhere
  br label %latch
latch:
  %more = call i1 @more()
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A thread-local address from before a suspend is not that of the resuming thread's variable.
; stays-in-loop: load i32
; unless: thread_local global => global
@own = thread_local global i32 0
define void @f(i1 %c) presplitcoroutine {
entry:
  %first = getelementptr i32, ptr @own, i64 0
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %loop ]
loop:
  %old = load i32, ptr %first
  %new = add i32 %old, 1
  store i32 %new, ptr @own
  br i1 %c, label %loop, label %done
done:
  ret void
}

; The promise is visible after the coroutine unwinds.
; stays-in-loop: store i32 %next
; unless: i32 0, ptr %slot => i32 0, ptr null
declare void @step() memory(inaccessiblemem: readwrite)
define void @f(ptr %memory, i1 %c) presplitcoroutine {
entry:
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr %slot, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %loop
loop:
  %value = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %value, 1
  store i32 %next, ptr %slot
  call void @step()
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A field of the promise is visible after the coroutine unwinds.
; flags: --beyond-llvm
; stays-in-loop: store i32 %next
; unless: i32 0, ptr %promise => i32 0, ptr null
declare void @step() memory(inaccessiblemem: readwrite)
define void @f(ptr %memory, i1 %c) presplitcoroutine {
entry:
  %promise = alloca [2 x i32]
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %slot = getelementptr i8, ptr %promise, i64 4
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %loop
loop:
  %value = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %value, 1
  store i32 %next, ptr %slot
  call void @step()
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A captured alloca is in the frame, which outlives the exception.
; flags: --beyond-llvm
; stays-in-loop: store i32 %next
; unless: store ptr %slot => store ptr null
declare void @step() memory(inaccessiblemem: readwrite)
define void @f(ptr %memory, ptr %out, i1 %c) presplitcoroutine {
entry:
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store ptr %slot, ptr %out
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %loop
loop:
  %value = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %value, 1
  store i32 %next, ptr %slot
  call void @step()
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A captured `byval` argument is in the frame, which outlives the exception.
; stays-in-loop: store i32 %next
; unless: store ptr %slot => store ptr null
declare void @step() memory(inaccessiblemem: readwrite)
define void @f(ptr %memory, ptr %out, ptr byval(i32) %slot, i1 %c) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store ptr %slot, ptr %out
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %loop
loop:
  %value = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %value, 1
  store i32 %next, ptr %slot
  call void @step()
  br i1 %c, label %loop, label %done
done:
  ret void
}

; `dead_on_unwind` says nothing about an exception that leaves a resumed coroutine.
; stays-in-loop: store i32 %next
; unless: call i8 @llvm.coro.suspend(token none, i1 false) => add i8 0, 0
declare void @step() memory(inaccessiblemem: readwrite)
define void @f(ptr dead_on_unwind %slot, i1 %c) presplitcoroutine {
entry:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %loop
loop:
  %value = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %value, 1
  store i32 %next, ptr %slot
  call void @step()
  br i1 %c, label %loop, label %done
done:
  ret void
}

; An alloca is visible after a `longjmp` into its function.
; flags: --beyond-llvm
; stays-in-loop: store i32 %next
; unless: ) returns_twice => )
declare void @step() memory(inaccessiblemem: readwrite)
declare i32 @setjmp(ptr) returns_twice
define void @f(ptr %buffer, i1 %c) {
entry:
  %slot = alloca i32
  %status = call i32 @setjmp(ptr %buffer)
  br label %loop
loop:
  %value = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %value, 1
  store i32 %next, ptr %slot
  call void @step()
  br i1 %c, label %loop, label %done
done:
  ret void
}

; An exit must not store to an alloca whose lifetime has ended.
; stays-in-loop: store i32 1
; unless: lifetime.end => lifetime.start
define void @f(i1 %c) {
entry:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  store i32 1, ptr %slot
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; In LLVM 23, promotion loads nothing that may have been freed.
; stays-in-loop: %it = load
; unless: @release() => @release() nofree
declare void @release()
define void @f(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @release()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  %sum = add i32 %it, 1
  store i32 %sum, ptr %p
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; In LLVM 23, a store is not sunk past a volatile load, which may trap.
; stays-in-loop: store i32 1
; unless: load volatile => load
define void @f(ptr noalias %p, ptr %q, i1 %c) {
entry:
  br label %loop
loop:
  store i32 1, ptr %p
  load volatile i32, ptr %q
  br i1 %c, label %loop, label %done
done:
  ret void
}
