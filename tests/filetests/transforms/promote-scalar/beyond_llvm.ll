; Each case that only `--beyond-llvm` transforms is followed by a similar one that stays blocked.
; test: licm promote-scalar
; link: runtime
; execute: --beyond-llvm

; remaining: 1 1 1
; findings: promote-scalar-suspend conservative
; remaining-beyond-llvm: 0 0 1
define ptr @uncaptured_alloca_across_a_suspend(ptr %p, i32 %n) presplitcoroutine {
entry:
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  store i32 1, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %slot
  %new = add i32 %old, %i
  store i32 %new, ptr %slot
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %suspended [ i8 0, label %latch i8 1, label %done ]
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %sum = load i32, ptr %slot
  call void @print(i32 %sum)
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; remaining: 1 1 1
; findings: promote-scalar-suspend required
define ptr @memory_that_the_resumer_changes(ptr %p, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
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

; remaining: 1 1 1
; findings: promote-scalar-suspend required
define ptr @alloca_read_on_the_suspend_edge(ptr %p, i32 %n) presplitcoroutine {
entry:
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  store i32 1, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %slot
  %new = add i32 %old, %i
  store i32 %new, ptr %slot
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
  %sum = load i32, ptr %slot
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

; remaining: 0 1 0
; findings: promote-scalar-conditional-store conservative
; remaining-beyond-llvm: 0 0 0
define void @conditional_store_guarded_by_a_flag(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %higher = icmp sgt i32 %i, %old
  br i1 %higher, label %then, label %latch
then:
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 0
; findings: promote-scalar-may-fault conservative
; remaining-beyond-llvm: 0 0 0
define void @conditional_store_without_a_load(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind required
define void @conditional_store_visible_to_a_handler(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  call void @check_not_five(i32 %i)
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-not-return conservative
; remaining-beyond-llvm: 0 0 1
define void @callee_that_may_only_loop_forever(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @spin(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-not-return required
define void @callee_that_may_longjmp(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @may_exit(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind conservative
; remaining-beyond-llvm: 0 0 1
define void @allocation_whose_copies_do_not_escape(ptr %p, i32 %n) {
entry:
  %copy = alloca ptr
  %cell = call ptr @malloc(i64 4)
  store i32 1, ptr %cell
  store ptr %cell, ptr %copy
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %cell
  %new = add i32 %old, %i
  store i32 %new, ptr %cell
  call void @check_not_five(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %again = load ptr, ptr %copy
  %sum = load i32, ptr %again
  call void @print(i32 %sum)
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind required
define void @allocation_whose_copy_escapes(ptr %p, i32 %n) {
entry:
  %copy = alloca ptr
  %cell = call ptr @malloc(i64 4)
  store i32 1, ptr %cell
  store ptr %cell, ptr %copy
  %again = load ptr, ptr %copy
  store ptr %again, ptr @watched
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %cell
  %new = add i32 %old, %i
  store i32 %new, ptr %cell
  call void @check_not_five(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 0
; findings: promote-scalar-atomic conservative
; remaining-beyond-llvm: 0 0 0
define void @relaxed_atomics_in_a_finite_loop(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load atomic i32, ptr %p monotonic, align 4
  %new = add i32 %old, %i
  store atomic i32 %new, ptr %p monotonic, align 4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 1
; findings: promote-scalar-atomic required
define void @relaxed_atomics_with_a_call(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load atomic i32, ptr %p monotonic, align 4
  %new = add i32 %old, %i
  store atomic i32 %new, ptr %p monotonic, align 4
  call void @print(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 1
; findings: promote-scalar-aliasing-read conservative
; remaining-beyond-llvm: 0 0 1
define void @two_addresses_of_a_thread_local(ptr %p, i32 %n) {
entry:
  %first = call ptr @llvm.threadlocal.address.p0(ptr @per_thread)
  %second = call ptr @llvm.threadlocal.address.p0(ptr @per_thread)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %first
  %new = add i32 %old, %i
  store i32 %new, ptr %second
  call void @print(i32 %new)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 4
define ptr @two_addresses_in_a_coroutine(ptr %p, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %frame)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %first = call ptr @llvm.threadlocal.address.p0(ptr @per_thread)
  %second = call ptr @llvm.threadlocal.address.p0(ptr @per_thread)
  %old = load i32, ptr %first
  %new = add i32 %old, %i
  store i32 %new, ptr %second
  call void @print(i32 %new)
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

define i32 @main() {
  call void @run(ptr @two_addresses_of_a_thread_local)
  call void @drive(ptr @two_addresses_in_a_coroutine)
  call void @drive(ptr @uncaptured_alloca_across_a_suspend)
  call void @drive(ptr @memory_that_the_resumer_changes)
  call void @drive(ptr @alloca_read_on_the_suspend_edge)
  call void @run(ptr @conditional_store_guarded_by_a_flag)
  call void @conditional_store_guarded_by_a_flag(ptr @read_only, i32 9)
  call void @run(ptr @conditional_store_without_a_load)
  call void @conditional_store_without_a_load(ptr null, i32 1)
  call void @run(ptr @conditional_store_visible_to_a_handler)
  call void @run(ptr @callee_that_may_only_loop_forever)
  call void @run(ptr @callee_that_may_longjmp)
  call void @run(ptr @allocation_whose_copies_do_not_escape)
  call void @run(ptr @allocation_whose_copy_escapes)
  call void @run(ptr @relaxed_atomics_in_a_finite_loop)
  call void @run(ptr @relaxed_atomics_with_a_call)
  ret i32 0
}
