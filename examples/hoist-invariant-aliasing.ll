; An access is not hoisted if another access in the loop may alias it.
; Try: irlens check --all examples/hoist-invariant-aliasing.ll

define void @fill(ptr %out, ptr %source, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %value = load i32, ptr %source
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
