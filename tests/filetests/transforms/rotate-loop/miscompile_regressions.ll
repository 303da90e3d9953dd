; test: near-miss rotate-loop

; The address of a thread-local field may change across a suspend.
; flags: --beyond-llvm
; stays-in-loop: getelementptr i32
; unless: thread_local global => global
@own = thread_local global [2 x i32] zeroinitializer
define void @f() presplitcoroutine {
entry:
  br label %loop
loop:
  %second = getelementptr i32, ptr @own, i64 1
  %more = call i1 @more()
  br i1 %more, label %body, label %done
body:
  store i32 0, ptr %second
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  call void @use(i32 0)
  br label %loop
done:
  ret void
}

; The result of an intrinsic that describes the current function may change across a suspend.
; flags: --beyond-llvm
; stays-in-loop: call i1 @llvm.
; unless: llvm.coro.is_in_ramp() => llvm.umax.i1(i1 %c, i1 %d)
define void @f(ptr %p, i1 %c, i1 %d) presplitcoroutine {
entry:
  br label %loop
loop:
  %first = call i1 @llvm.coro.is_in_ramp()
  %more = call i1 @more()
  br i1 %more, label %body, label %done
body:
  store i1 %first, ptr %p
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  call void @use(i32 0)
  br label %loop
done:
  ret void
}
