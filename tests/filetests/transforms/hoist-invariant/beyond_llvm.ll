; Each case that only `--beyond-llvm` transforms is followed by a similar one that stays blocked.
; test: licm hoist-invariant
; link: runtime
; execute: --beyond-llvm

; remaining: 1 0 2
; findings: hoist-invariant-in-coroutine conservative
; remaining-beyond-llvm: 0 0 1
define ptr @thread_local_without_a_suspend(ptr %p, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %address = call ptr @llvm.threadlocal.address.p0(ptr @per_thread)
  %value = load i32, ptr %address
  call void @print(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; remaining: 1 0 3
; findings: hoist-invariant-in-coroutine required
define ptr @thread_local_across_a_suspend(ptr %p, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %address = call ptr @llvm.threadlocal.address.p0(ptr @per_thread)
  %value = load i32, ptr %address
  call void @print(i32 %value)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %suspended [ i8 0, label %latch i8 1, label %done ]
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; remaining: 0 0 3
; findings: hoist-invariant-in-coroutine conservative
; remaining-beyond-llvm: 0 0 2
define ptr @arithmetic_across_a_suspend(ptr %p, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %value = call i32 @llvm.smax.i32(i32 %n, i32 4)
  call void @print(i32 %value)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %suspended [ i8 0, label %latch i8 1, label %done ]
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; remaining: 0 0 3
; findings: hoist-invariant-in-coroutine required
define ptr @pure_call_that_depends_on_the_thread(ptr %p, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %address = call ptr @per_thread_address()
  call void @print_pointee(ptr %address)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %suspended [ i8 0, label %latch i8 1, label %done ]
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; remaining: 0 0 2
; findings: hoist-invariant-in-coroutine required
define ptr @offset_of_a_thread_local(ptr %p, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %address = getelementptr i8, ptr @per_thread, i32 0
  call void @print_pointee(ptr %address)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %suspended [ i8 0, label %latch i8 1, label %done ]
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; remaining: 0 0 2
; findings: hoist-invariant-call-may-unwind conservative
; remaining-beyond-llvm: 0 0 1
define void @call_that_throws_before_any_side_effect(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = call i32 @throw_at_five(i32 %n)
  call void @print(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 2
; findings: hoist-invariant-call-may-unwind required
define void @call_that_throws_after_a_store(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  %value = call i32 @throw_at_five(i32 %n)
  call void @print(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; findings: hoist-invariant-convergent conservative
; remaining-beyond-llvm: 0 0 1
define void @convergent_call_with_uniform_exits(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = call i32 @together(i32 %n)
  call void @print(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; findings: hoist-invariant-convergent required
define void @convergent_call_with_divergent_exits(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = call i32 @together(i32 %n)
  call void @print(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  call void @drive(ptr @thread_local_without_a_suspend)
  call void @drive(ptr @thread_local_across_a_suspend)
  call void @drive(ptr @arithmetic_across_a_suspend)
  call void @drive(ptr @pure_call_that_depends_on_the_thread)
  call void @drive(ptr @offset_of_a_thread_local)
  call void @run(ptr @call_that_throws_before_any_side_effect)
  call void @run(ptr @call_that_throws_after_a_store)
  call void @run(ptr @convergent_call_with_uniform_exits)
  call void @run(ptr @convergent_call_with_divergent_exits)
  ret i32 0
}
