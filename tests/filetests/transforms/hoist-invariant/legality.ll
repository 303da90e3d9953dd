; test: licm hoist-invariant

@fixed = constant i32 7
@total = global i32 0

; remaining: 0 0 1
define void @dependent_instructions(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %pointer = load ptr, ptr %p
  %field = getelementptr i32, ptr %pointer, i64 1
  %loaded = load i32, ptr %field
  %value = call i32 @pure(i32 %loaded)
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 1
; findings: hoist-invariant-aliasing required
define void @overwritten_load(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = load i32, ptr %p
  store i32 %i, ptr %q
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
define void @invariant_load(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = load i32, ptr %p, !invariant.load !{}
  store i32 %i, ptr %q
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
define void @load_after_invariant_start(ptr %p, ptr %q, i32 %n) {
entry:
  %start = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = load i32, ptr %p
  store i32 %i, ptr %q
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
define void @constant_load_after_a_call(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @anything()
  %value = load i32, ptr @fixed
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 1
; findings: hoist-invariant-volatile required
define void @volatile_load(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = load volatile i32, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
define void @call_that_reads_its_argument(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = call i32 @repeated_reads(ptr %p)
  store i32 %i, ptr @total
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 2
; findings: hoist-invariant-after-may-unwind required
define void @load_after_a_check(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @anything()
  %value = load i32, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 1
; findings: hoist-invariant-conditional required
define void @conditional_load(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %value = load i32, ptr %p
  call void @use(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
; lacks: !noundef
define void @conditional_load_that_cannot_fault(ptr align 4 dereferenceable(4) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %value = load i32, ptr %p, !noundef !{}
  call void @use(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 1
; findings: hoist-invariant-conditional required
; lacks: !dereferenceable
define void @control_dependent_metadata(ptr align 8 dereferenceable(8) %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %p = load ptr, ptr %q, !dereferenceable !{i64 4}, !align !{i64 4}
  %value = load i32, ptr %p
  call void @use(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define void @pointer_tested_for_null(ptr align 4 dereferenceable_or_null(4) %p, i32 %n) {
entry:
  %exists = icmp ne ptr %p, null
  call void @llvm.assume(i1 %exists)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %value = load i32, ptr %p
  call void @use(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
; findings: hoist-invariant-conditional required
define void @conditional_division(i32 %d, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %value = udiv i32 %n, %d
  call void @use(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define void @exit_not_taken_in_first_iteration(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i32 %i, 100
  br i1 %fits, label %latch, label %early
latch:
  %value = load i32, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
early:
  ret void
}

; remaining: 1 0 1
; findings: hoist-invariant-conditional required
define void @exit_may_be_taken_in_first_iteration(ptr %p, i32 %limit, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i32 %i, %limit
  br i1 %fits, label %latch, label %early
latch:
  %value = load i32, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
early:
  ret void
}

; remaining: 1 0 1
; findings: hoist-invariant-conditional required
; unlike-llvm: LLVM ignores the infinite loop
define void @load_after_a_possibly_infinite_loop(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %spin
spin:
  %j = phi i32 [ %i, %loop ], [ %j.next, %spin ]
  %j.next = mul i32 %j, 3
  %again = icmp ne i32 %j.next, %n
  br i1 %again, label %spin, label %latch
latch:
  %value = load i32, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define void @load_after_a_finite_loop(ptr %p, i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %spin
spin:
  %j = phi i32 [ %i, %loop ], [ %j.next, %spin ]
  %j.next = mul i32 %j, 3
  %again = icmp ne i32 %j.next, %n
  br i1 %again, label %spin, label %latch
latch:
  %value = load i32, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @store_of_the_same_value(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %n, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 1
; findings: hoist-invariant-aliasing required
define void @store_that_a_read_precedes(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = load i32, ptr %p
  store i32 %n, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define void @guard_and_dominated_load(ptr %p, i1 %valid, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void (i1, ...) @llvm.experimental.guard(i1 %valid) [ "deopt"() ]
  %value = load i32, ptr %p
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 3
; findings: hoist-invariant-call-may-unwind required
; unlike-llvm: LLVM hoists a call that may not return above the output
define void @non_returning_call_after_output(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %value = call i32 @may_hang(i32 %n)
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define i32 @result_used_only_after_the_loop(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %value = load i32, ptr %at
  %result = call i32 @pure(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %result
}

; remaining: 1 1 0
define i32 @load_that_a_later_store_may_change(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %value = load i32, ptr %at
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %value
}

; remaining: 0 0 0
define i32 @result_used_in_two_exits(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i32 %i
  %value = load i32, ptr %at
  %stop = icmp eq i32 %i, 7
  br i1 %stop, label %early, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  br label %join
early:
  br label %join
join:
  ret i32 %value
}

; remaining: 0 0 0
define i32 @result_incoming_on_one_edge(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %stop = icmp eq i32 %i, 7
  br i1 %stop, label %done, label %latch
latch:
  %at = getelementptr i32, ptr %p, i32 %i
  %value = load i32, ptr %at
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ 0, %loop ], [ %value, %latch ]
  ret i32 %result
}

; remaining: 0 0 0
define void @dead_instructions(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %value = load i32, ptr %at
  %unused = call i32 @pure(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 1
; findings: hoist-invariant-conditional required
define void @allocation_that_may_have_been_freed(i32 %n) {
entry:
  %p = call nonnull align 4 ptr @allocate(i64 4)
  call void @release(ptr %p)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %value = load i32, ptr %p
  call void @use(i32 %value)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare noalias ptr @allocate(i64) allocsize(0)
declare void @release(ptr)
declare void @anything()
declare void @use(i32) nounwind willreturn memory(inaccessiblemem: readwrite)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @may_hang(i32) nounwind memory(none)
declare i32 @repeated_reads(ptr) nounwind willreturn memory(argmem: read)

; remaining: 1 0 2
; unlike-llvm: the call may be what makes the memory dereferenceable
; findings: hoist-invariant-aliasing required
define void @invariant_load_after_a_call_that_may_map_its_memory(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @map_memory(ptr %p)
  %value = load i32, ptr %p, !invariant.load !{}
  call void @use(i32 %value)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare void @map_memory(ptr) nounwind willreturn
