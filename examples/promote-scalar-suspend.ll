; Nothing is promoted in a loop that suspends.
; Try: irlens check examples/promote-scalar-suspend.ll

define void @count(ptr %sum, i32 %count) presplitcoroutine {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 %index, ptr %sum
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %resumed ]

resumed:
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}

declare i8 @llvm.coro.suspend(token, i1)
