; An instruction that may fault is hoisted only if it is guaranteed to execute in the first iteration.
; Try: irlens check --all examples/hoist-invariant-conditional.ll

define void @fill(ptr noalias %out, ptr %source, i1 %present, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %present, label %copy, label %latch

copy:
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
