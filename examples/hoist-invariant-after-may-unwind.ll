; An instruction that may fault is not hoisted past a call that may unwind or not return.
; Try: irlens check examples/hoist-invariant-after-may-unwind.ll

define void @fill(ptr %out, i32 %parts, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @require_positive(i32 %parts)
  %value = udiv i32 %count, %parts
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

declare void @require_positive(i32)
