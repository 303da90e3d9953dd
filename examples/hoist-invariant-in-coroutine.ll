; No call is moved out of a loop in a coroutine that is not yet split.
; Try: irlens check examples/hoist-invariant-in-coroutine.ll

define void @fill(ptr %out, i32 %count) presplitcoroutine {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %value = call i32 @gettid()
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %resumed ]

resumed:
  %element = getelementptr i32, ptr %out, i32 %index
  store i32 %value, ptr %element
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}

declare i32 @gettid() nounwind willreturn memory(none)

declare i8 @llvm.coro.suspend(token, i1)
