; A `convergent` call is not moved out of a loop.
; Try: irlens check --all examples/hoist-invariant-convergent.ll

define void @fill(ptr %out, i32 %count) convergent {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %value = call i32 @ballot(i32 %count)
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

declare i32 @ballot(i32) convergent nounwind willreturn memory(none)
