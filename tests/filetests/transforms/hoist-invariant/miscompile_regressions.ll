; test: near-miss hoist-invariant

; An out-of-bounds `inbounds` GEP is poison, even if the next GEP returns into the object.
; stays-in-loop: %it =
; unless: i64 100 => i64 4
; unless: i64 -96 => i64 0
define void @f(ptr align 4 dereferenceable(8) %p, i1 %c) {
entry:
  %far = getelementptr inbounds i8, ptr %p, i64 100
  %back = getelementptr inbounds i8, ptr %far, i64 -96
  br label %loop
loop:
  br i1 %c, label %then, label %done
then:
  %it = load i32, ptr %back
  call void @use(i32 %it)
  br label %loop
done:
  ret void
}

; A GEP index with a zero stride may still be poison.
; stays-in-loop: %it =
; unless: i64 %index => i64 0
define void @f(ptr align 4 dereferenceable(8) %p, i1 %c, i64 %n) {
entry:
  %index = add nsw i64 %n, 1
  %same = getelementptr {}, ptr %p, i64 %index
  br label %loop
loop:
  br i1 %c, label %then, label %done
then:
  %it = load i32, ptr %same
  call void @use(i32 %it)
  br label %loop
done:
  ret void
}

; An `!invariant.group` load that the first iteration skips reads the value that this iteration stored.
; stays-in-loop: %it =
; unless: i1 %later, label %then, label %latch => label %then
define void @f(ptr align 4 dereferenceable(4) %p, i1 %c) {
entry:
  br label %loop
loop:
  %later = phi i1 [ false, %entry ], [ true, %latch ]
  br i1 %later, label %then, label %latch
then:
  %it = load i32, ptr %p, !invariant.group !{}
  call void @use(i32 %it)
  br label %latch
latch:
  store i32 5, ptr %p
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A `cmpxchg` that fails may acquire.
; stays-in-loop: %it =
; unless: monotonic acquire => monotonic monotonic
@lock = global i32 0
@data = global i32 0
define void @f() {
entry:
  br label %loop
loop:
  %tried = cmpxchg ptr @lock, i32 0, i32 1 monotonic acquire
  %it = load i32, ptr @data
  call void @use(i32 %it)
  br label %loop
}

; A volatile load may change the value that a device returns.
; stays-in-loop: %it =
; unless: load volatile => load
declare i32 @status() nounwind willreturn memory(inaccessiblemem: read)
define i32 @f(ptr %port) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %port, %entry ], [ %next, %loop ]
  %next = load volatile ptr, ptr %at
  %it = call i32 @status()
  %seen = inttoptr i32 %it to ptr
  %more = icmp ne ptr %next, %seen
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; A callee that writes memory may contain an atomic access, on which a `mustprogress` loop may spin forever.
; stays-in-loop: %it =
; unless: argmem: readwrite => argmem: read
declare i1 @try_lock(ptr) nounwind willreturn memory(argmem: readwrite)
define void @f(ptr %p, i32 %n) mustprogress {
entry:
  br label %loop
loop:
  br label %wait
wait:
  %got = call i1 @try_lock(ptr %p)
  br i1 %got, label %divide, label %wait
divide:
  %it = udiv i32 1, %n
  store volatile i32 %it, ptr %p
  br label %loop
}

; Two source loops may share a header while only one of them is `mustprogress`.
; stays-in-loop: %it =
; unless: label %wait, label %divide => label %wait, label %divide, !llvm.loop !0
define void @f(ptr %p, i32 %n, i1 %c, i1 %d) {
entry:
  br label %loop
loop:
  br label %wait
wait:
  br i1 %c, label %wait, label %again, !llvm.loop !0
again:
  br i1 %d, label %wait, label %divide
divide:
  %it = udiv i32 1, %n
  store volatile i32 %it, ptr %p
  br label %loop
}
!0 = distinct !{!0, !{!"llvm.loop.mustprogress"}}

; A call whose signature differs from the callee's is undefined behaviour, even if the callee is speculatable.
; stays-in-loop: %it =
; unless: call fastcc => call
declare i32 @pure(i32) speculatable nounwind willreturn memory(none)
define void @f(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %then, label %done
then:
  %it = call fastcc i32 @pure(i32 %n)
  call void @use(i32 %it)
  br label %loop
done:
  ret void
}

; If denormals are flushed to zero, the first exit test may leave the loop.
; stays-in-loop: %it =
; unless: "denormal-fp-math"="preserve-sign" => nounwind
define void @f(i32 %n) "denormal-fp-math"="preserve-sign" {
entry:
  br label %loop
loop:
  %x = phi float [ 0x36A0000000000000, %entry ], [ 1.0, %then ]
  %more = fcmp ogt float %x, 0.0
  br i1 %more, label %then, label %done
then:
  %it = udiv i32 1, %n
  call void @use(i32 %it)
  br label %loop
done:
  ret void
}

; A placement `operator new` is user-defined, and no allocation function.
; stays-in-loop: %it =
; unless: _ZnwmR5Arena => _ZnwmRKSt9nothrow_t
declare noalias ptr @_ZnwmR5Arena(i64, ptr)
define void @f(ptr %arena) {
entry:
  br label %loop
loop:
  %it = call ptr @_ZnwmR5Arena(i64 4, ptr %arena)
  br label %loop
}

; A divisor that is an expression may have a zero lane.
; stays-in-loop: %it =
; unless: bitcast (i64 1 to <2 x i32>) => splat (i32 3)
define void @f(ptr %p, i32 %n, i128 %start) {
entry:
  br label %loop
loop:
  %i = phi i128 [ %start, %entry ], [ 0, %divide ]
  %go = load volatile i1, ptr %p
  br i1 %go, label %divide, label %done
divide:
  %it = udiv <2 x i32> splat (i32 7), bitcast (i64 1 to <2 x i32>)
  store volatile <2 x i32> %it, ptr %p
  br label %loop
done:
  ret void
}

; An unsigned `i128` may exceed the signed maximum.
; stays-in-loop: %it =
; unless: ugt i128 %i, 170141183460469231731687303715884105727 => ult i128 %i, 0
define void @f(ptr %p, i32 %n, i128 %start) {
entry:
  br label %loop
loop:
  %i = phi i128 [ %start, %entry ], [ 0, %divide ]
  %stop = icmp ugt i128 %i, 170141183460469231731687303715884105727
  br i1 %stop, label %done, label %divide
divide:
  %it = udiv i32 1, %n
  store volatile i32 %it, ptr %p
  br label %loop
done:
  ret void
}

; A `mustprogress` loop may spin on an atomic load forever.
; stays-in-loop: %it =
; unless: atomic i8, ptr %p monotonic => i8, ptr %p
define void @f(ptr %p, i32 %n, i128 %start) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i128 [ %start, %entry ], [ 0, %divide ]
  br label %wait
wait:
  %flag = load atomic i8, ptr %p monotonic, align 1
  %set = trunc i8 %flag to i1
  br i1 %set, label %divide, label %wait
divide:
  %it = udiv i32 1, %n
  store volatile i32 %it, ptr %p
  br label %loop
done:
  ret void
}

; A `mustprogress` loop may spin on a volatile load forever.
; stays-in-loop: %it =
; unless: load volatile => load
define void @f(ptr %p, i32 %n, i128 %start) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i128 [ %start, %entry ], [ 0, %divide ]
  br label %wait
wait:
  %flag = load volatile i8, ptr %p
  %set = trunc i8 %flag to i1
  br i1 %set, label %divide, label %wait
divide:
  %it = udiv i32 1, %n
  store volatile i32 %it, ptr %p
  br label %loop
done:
  ret void
}

; The memory that a coroutine returns may change while it is suspended.
; stays-in-loop: %it =
; unless: ret ptr %box => ret ptr %handle
declare noalias ptr @allocate()
define ptr @f(ptr %memory) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %box = call ptr @allocate()
  br label %loop
loop:
  %it = load i32, ptr %box
  call void @use(i32 %it)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %loop ]
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %box
}

; Distinct alias scopes differ, regardless of their names.
; stays-in-loop: %it =
; unless: distinct !{ => !{
define void @f(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %it = load i32, ptr %p, !alias.scope !{!1}
  store i32 %it, ptr %q, !noalias !{!2}
  br label %loop
}
!0 = !{!"domain"}
!1 = distinct !{!"scope", !0}
!2 = distinct !{!"scope", !0}

; A volatile `memset` executes in each iteration, regardless of its call-site memory effects.
; stays-in-loop: @llvm.memset
; unless: i1 true => i1 false
define void @f(ptr %p, i1 %c) {
entry:
  br label %loop
loop:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true) memory(argmem: write)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; With "no-builtins", `malloc` is an ordinary call.
; stays-in-loop: %it =
; unless: "no-builtins" { => {
declare noalias ptr @malloc(i64)
define void @f(i1 %c) "no-builtins" {
entry:
  br label %loop
loop:
  %it = call ptr @malloc(i64 4)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; "no-builtin-NAME" disables one library function.
; flags: --beyond-llvm
; stays-in-loop: %it =
; unless: builtin-malloc => builtin-calloc
declare noalias ptr @malloc(i64)
define void @f(i1 %c) "no-builtin-malloc" {
entry:
  br label %loop
loop:
  %it = call ptr @malloc(i64 4)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; "no-builtins" also overrides `builtin` at the call site.
; stays-in-loop: %it =
; unless: "no-builtins" { => {
declare noalias ptr @_Znwm(i64) nobuiltin
define void @f(i1 %c) "no-builtins" {
entry:
  br label %loop
loop:
  %it = call ptr @_Znwm(i64 4) builtin
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A `nobuiltin` call is an ordinary call.
; stays-in-loop: %it =
; unless: ) nobuiltin => )
declare noalias ptr @malloc(i64)
define void @f(i1 %c) {
entry:
  br label %loop
loop:
  %it = call ptr @malloc(i64 4) nobuiltin
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A local definition is not the library function.
; stays-in-loop: %it =
; unless: define internal => declare
; unless: (i64) { ret ptr null } => (i64)
define internal noalias ptr @malloc(i64) { ret ptr null }
define void @f(i1 %c) {
entry:
  br label %loop
loop:
  %it = call ptr @malloc(i64 4)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A function with another prototype is not the library function.
; stays-in-loop: %it =
; unless: , ptr null) => )
; unless: , ptr) => )
declare noalias ptr @malloc(i64, ptr)
define void @f(i1 %c) {
entry:
  br label %loop
loop:
  %it = call ptr @malloc(i64 4, ptr null)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A `returns_twice` call is never hoisted, whatever its memory effects.
; stays-in-loop: %it =
; unless: ) returns_twice => )
declare i32 @checkpoint() returns_twice nounwind willreturn memory(none)
define void @f(i1 %c) {
entry:
  br label %loop
loop:
  %it = call i32 @checkpoint()
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; The caller may free a `dereferenceable` argument while the coroutine is suspended.
; flags: --llvm-version 22
; stays-in-loop: %it =
; unless: call i8 @llvm.coro.suspend(token none, i1 false) => add i8 0, 0
define void @f(ptr align 4 dereferenceable(4) %p, i1 %c) presplitcoroutine {
entry:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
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

; `llvm.sideeffect` lets a `mustprogress` loop be infinite.
; stays-in-loop: %it =
; unless: llvm.sideeffect => llvm.donothing
define void @f(ptr noalias %p, i1 %c) mustprogress {
entry:
  br label %loop
loop:
  br label %inner
inner:
  call void @llvm.sideeffect()
  br i1 %c, label %inner, label %latch
latch:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; A volatile access in a finite inner loop lets a `mustprogress` loop be infinite.
; flags: --llvm-version 22
; stays-in-loop: %it =
; unless: load volatile => load
define void @f(ptr noalias %p, ptr %q, i1 %c) mustprogress {
entry:
  br label %loop
loop:
  br label %spin
spin:
  br i1 %c, label %inner, label %latch
inner:
  %index = phi i32 [ 0, %spin ], [ %next, %poll ]
  %is_last = icmp eq i32 %index, 4
  br i1 %is_last, label %spin, label %poll
poll:
  load volatile i32, ptr %q
  %next = add i32 %index, 1
  br label %inner
latch:
  %it = load i32, ptr %p
  call void @use(i32 %it)
  br i1 %c, label %loop, label %done
done:
  ret void
}
