; test: licm promote-scalar

@total = global i32 0
@table = global [8 x i32] zeroinitializer

; remaining: 0 0 0
define void @reduction(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @two_fields(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %q = getelementptr i32, ptr %p, i64 1
  %old.q = load i32, ptr %q
  %new.q = add i32 %old.q, %i
  store i32 %new.q, ptr %q
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @must_alias_pointers(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr [8 x i32], ptr @table, i64 0, i64 1
  %old = load i32, ptr %q
  %new = add i32 %old, %i
  store i32 %new, ptr %q
  %old.again = load i32, ptr getelementptr (i8, ptr @table, i64 4)
  %new.again = add i32 %old.again, %i
  store i32 %new.again, ptr getelementptr (i8, ptr @table, i64 4)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @only_stores(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @promoted_pointer_makes_another_address_invariant(ptr noalias %p, ptr noalias %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store ptr @total, ptr %p
  %target = load ptr, ptr %p
  store i32 %i, ptr %target
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @inner_loop(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %loop ], [ %j.next, %inner ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %j.next = add i32 %j, 1
  %again = icmp ult i32 %j.next, %n
  br i1 %again, label %inner, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define i32 @second_exit_before_the_store(i32 %n) {
entry:
  %p = alloca i32
  store i32 0, ptr %p
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %stop = icmp eq i32 %i, 7
  br i1 %stop, label %done, label %latch
latch:
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %sum = load i32, ptr %p
  ret i32 %sum
}

; remaining: 0 1 0
define void @no_alias_by_tbaa(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p, !tbaa !3
  %new = add i32 %old, %i
  store i32 %new, ptr %p, !tbaa !3
  %at = getelementptr float, ptr %q, i32 %i
  store float 0.0, ptr %at, !tbaa !4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind required
define void @call_that_may_unwind(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @may_unwind()
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define void @dead_on_unwind_argument(ptr noalias dead_on_unwind %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @may_unwind()
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind required
define void @sret_argument(ptr noalias sret(i32) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @may_unwind()
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind required
define void @guard_intrinsic(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %fits = icmp ult i32 %i, 100
  call void (i1, ...) @llvm.experimental.guard(i1 %fits) [ "deopt"() ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 1
; findings: promote-scalar-may-unwind required
define void @check_before_the_first_access(ptr noalias dead_on_unwind %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @may_unwind()
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define void @uncaptured_allocation(i32 %n) {
entry:
  %p = call ptr @malloc(i64 4)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @may_unwind() memory(none)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store ptr %p, ptr @table
  ret void
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind required
define void @captured_allocation(i32 %n) {
entry:
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr @table
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @may_unwind() memory(none)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define void @invoke_gets_a_store_in_its_landing_pad(ptr noalias %p, i32 %n) personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  invoke void @may_unwind() to label %latch unwind label %failed
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
failed:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
}

; remaining: 0 1 1
; findings: promote-scalar-may-unwind required
define void @invoke_whose_landing_pad_may_be_skipped(ptr noalias %p, i32 %n) personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  invoke void @may_unwind() to label %latch unwind label %failed
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
failed:
  %thrown = landingpad { ptr, i32 } catch ptr @total
  ret void
}

; remaining: 0 0 0
define void @conditional_store_to_a_writable_argument(ptr noalias writable align 4 dereferenceable(4) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %old = load i32, ptr %p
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

; remaining: 1 1 0
; findings: promote-scalar-may-fault required
define void @conditional_access_that_may_fault(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %old = load i32, ptr %p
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

; remaining: 1 1 0
; findings: promote-scalar-may-fault required
define void @conditional_access_that_may_be_misaligned(ptr noalias writable dereferenceable(4) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %then, label %latch
then:
  %old = load i32, ptr %p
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

; remaining: 1 1 1
; findings: promote-scalar-aliasing-read required
define void @read_that_may_alias(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %at = getelementptr i32, ptr %q, i32 %i
  %other = load i32, ptr %at
  call void @use(i32 %other)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 2 0
; findings: promote-scalar-aliasing-write required
define void @write_that_may_alias(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %at = getelementptr i32, ptr %q, i32 %i
  store i32 0, ptr %at
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 0
; findings: promote-scalar-aliasing-write required
define void @fence_in_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr @total
  %new = add i32 %old, %i
  store i32 %new, ptr @total
  fence release
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @unordered_atomics(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load atomic i32, ptr %p unordered, align 4
  %new = add i32 %old, %i
  store atomic i32 %new, ptr %p unordered, align 4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 0
; findings: promote-scalar-atomic required
define void @atomic_and_plain(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store atomic i32 %new, ptr %p unordered, align 4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 0
; findings: promote-scalar-volatile required
define void @volatile_load(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load volatile i32, ptr %p
  store i32 %i, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 0
; findings: promote-scalar-mixed-types required
define void @two_types(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i8, ptr %p
  %new = zext i8 %old to i32
  store i32 %new, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 2 1
; findings: promote-scalar-aliasing-write required
; unlike-llvm: LLVM applies the alias scope across iterations
define void @scopes_that_hold_for_one_iteration(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  %old = load i32, ptr %p, !alias.scope !7
  %new = add i32 %old, %i
  store i32 %new, ptr %p, !alias.scope !7
  %at = getelementptr i32, ptr %q, i32 %i
  store i32 0, ptr %at, !noalias !7
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 1
; findings: promote-scalar-catchswitch-exit conservative
; remaining-beyond-llvm: 0 1 1
define void @catchswitch_exit(ptr noalias %p, i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  invoke void @may_unwind() to label %latch unwind label %failed
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
failed:
  %dispatch = catchswitch within none [label %handler] unwind to caller
handler:
  %caught = catchpad within %dispatch [ptr null, i32 64, ptr null]
  catchret from %caught to label %done
}

; remaining: 0 1 1
; findings: promote-scalar-catchswitch-exit required
define void @catchswitch_exit_and_no_load(ptr noalias %p, i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 %i, ptr %p
  invoke void @may_unwind() to label %latch unwind label %failed
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
failed:
  %dispatch = catchswitch within none [label %handler] unwind to caller
handler:
  %caught = catchpad within %dispatch [ptr null, i32 64, ptr null]
  catchret from %caught to label %done
}

; remaining: 1 0 0
define void @relaxed_load_of_another_global(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr @total
  %new = add i32 %old, %i
  store i32 %new, ptr @total
  %flag = load atomic i32, ptr @table monotonic, align 4
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 0
define void @known_non_zero_bound(ptr %p, i32 %limit, i32 %n) {
entry:
  %is_some = icmp ugt i32 %limit, %n
  br i1 %is_some, label %enter, label %done
enter:
  br label %loop
loop:
  %i = phi i32 [ 0, %enter ], [ %next, %latch ]
  %fits = icmp ult i32 %i, %limit
  br i1 %fits, label %body, label %early
early:
  ret void
body:
  %old = load i32, ptr %p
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

; remaining: 1 2 0
; findings: promote-scalar-aliasing-write required
define void @load_without_the_type_of_its_store(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p, !tbaa !3
  %at = getelementptr float, ptr %q, i32 %i
  store float 0.0, ptr %at, !tbaa !4
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare void @may_unwind() willreturn
declare void @use(i32) nounwind willreturn memory(inaccessiblemem: readwrite)
declare noalias ptr @malloc(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)

!0 = !{!"C"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}

; The outer promotion makes the inner counter start at a constant, which only a second run may use.
; remaining: 0 1 0
; findings: promote-scalar-conditional-store conservative, promote-scalar-conditional-store conservative
; remaining-beyond-llvm: 0 0 0
define void @inner_loop_is_analyzed_once(i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 0, ptr @total
  br label %inner
inner:
  %count = load i32, ptr @total
  %fits = icmp ult i32 %count, 4
  br i1 %fits, label %body, label %latch
body:
  %same = load i32, ptr @table
  store i32 %same, ptr @table
  %counted = add i32 %count, 1
  store i32 %counted, ptr @total
  br label %inner
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %outer, label %done
done:
  ret void
}
