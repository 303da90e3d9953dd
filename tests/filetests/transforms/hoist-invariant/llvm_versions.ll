; test: licm hoist-invariant

declare void @opaque()
declare ptr @get()
declare void @use(i32) nounwind willreturn memory(inaccessiblemem: readwrite)
declare i1 @more() nounwind willreturn memory(inaccessiblemem: readwrite)

; remaining: 0 0 2
; remaining[23]: 1 0 2
; findings[23]: hoist-invariant-conditional required
define void @argument_may_be_freed(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @opaque()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
define void @nothing_precedes_the_loop(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
define void @callee_is_nofree(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @opaque() nofree
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
define void @function_is_nofree(ptr align 4 dereferenceable(4) %p, i1 %c) nofree {
entry:
  call void @opaque()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
define void @argument_is_noalias_readonly(ptr noalias readonly align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @opaque()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; remaining[23]: 1 0 2
; findings[23]: hoist-invariant-conditional required
define void @argument_is_only_nofree(ptr nofree align 4 dereferenceable(4) %p, i1 %c) {
entry:
  call void @opaque()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
define void @argument_is_byval(ptr byval(i32) align 4 %p, i1 %c) {
entry:
  call void @opaque()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; remaining[23]: 1 0 2
; findings[23]: hoist-invariant-conditional required
define void @another_thread_may_free(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  fence acquire
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; remaining[23]: 1 0 2
; findings[23]: hoist-invariant-conditional required
define void @one_branch_may_free(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  br i1 %c, label %release, label %start
release:
  call void @opaque()
  br label %start
start:
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
define void @result_is_not_freed(i1 %c) {
entry:
  %p = call align 4 dereferenceable(4) ptr @get()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; remaining[23]: 1 0 2
; findings[23]: hoist-invariant-conditional required
define void @result_may_be_freed_in_a_nofree_function(i1 %c) nofree {
entry:
  %p = call align 4 dereferenceable(4) ptr @get()
  call void @opaque()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; remaining[23]: 1 0 2
; findings[23]: hoist-invariant-conditional required
define void @loaded_pointer_may_be_freed(ptr %q, i1 %c) {
entry:
  %p = load ptr, ptr %q, !dereferenceable !{i64 4}, !align !{i64 4}
  call void @opaque()
  br label %loop
loop:
  %taken = call i1 @more()
  br i1 %taken, label %then, label %latch
then:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br label %latch
latch:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 1
; remaining[23]: 2 0 1
; findings: hoist-invariant-volatile required
; findings[23]: hoist-invariant-volatile required, hoist-invariant-after-may-unwind required
define void @volatile_load_may_trap(ptr noalias %p, ptr %q, i1 %c) {
entry:
  br label %loop
loop:
  load volatile i32, ptr %q
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
; remaining[23]: 1 0 1
; findings[23]: hoist-invariant-after-may-unwind required
define void @volatile_atomicrmw_may_trap(ptr noalias %p, ptr %q, i1 %c) {
entry:
  br label %loop
loop:
  atomicrmw volatile add ptr %q, i32 1 monotonic
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; remaining[23]: 1 0 2
; findings[23]: hoist-invariant-after-may-unwind required
define void @volatile_memset_may_trap(ptr noalias %p, ptr %q, i1 %c) {
entry:
  br label %loop
loop:
  call void @llvm.memset.p0.i64(ptr %q, i8 0, i64 4, i1 true)
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 2
; remaining[22]: 1 0 2
; findings[22]: hoist-invariant-aliasing required
define void @volatile_store_captures_only_the_address(i1 %c) {
entry:
  %p = alloca i32
  store volatile i32 1, ptr %p
  br label %loop
loop:
  call void @opaque() nounwind willreturn
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
; remaining[22]: 1 0 1
; findings[22]: hoist-invariant-aliasing required
define void @fence_does_not_affect_an_uncaptured_alloca(i1 %c) {
entry:
  %p = alloca i32
  store i32 1, ptr %p
  br label %loop
loop:
  fence seq_cst
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 1
; findings: hoist-invariant-aliasing required
define void @fence_affects_a_captured_alloca(ptr %q, i1 %c) {
entry:
  %p = alloca i32
  store ptr %p, ptr %q
  br label %loop
loop:
  fence seq_cst
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 1 1
; remaining[22]: 1 1 1
; findings: hoist-invariant-volatile required
; findings[22]: hoist-invariant-volatile required, hoist-invariant-aliasing required
define void @monotonic_store_orders_only_its_location(ptr noalias %p, ptr %q, i1 %c) {
entry:
  br label %loop
loop:
  store atomic i32 1, ptr %q monotonic, align 4
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 1 0 0
; remaining[22]: 1 1 0
; findings[22]: hoist-invariant-aliasing required
define void @store_passes_an_unrelated_read(ptr noalias %p, ptr %q, i1 %c) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %q, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  store i32 1, ptr %p
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 1 1 0
; findings: hoist-invariant-aliasing required
define void @store_stays_after_an_aliasing_read(ptr %p, ptr %q, i1 %c) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %q, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  store i32 1, ptr %p
  br i1 %c, label %loop, label %done
done:
  ret void
}

; remaining: 0 0 1
define ptr addrspace(1) @relocation_sinks(ptr addrspace(1) %object, i1 %c) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %statepoint = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @opaque, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
  %relocated = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint, i32 0, i32 0)
  br i1 %c, label %loop, label %done
done:
  ret ptr addrspace(1) %relocated
}
