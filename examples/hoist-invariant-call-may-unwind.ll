; A call that may unwind is not hoisted.
; Try: irlens check examples/hoist-invariant-call-may-unwind.ll

define void @fill(ptr %out, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %value = call i32 @scale(i32 %count)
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

declare i32 @scale(i32) willreturn memory(none)
