; A location is not promoted if another instruction in the loop may write it.
; Try: irlens check --all examples/promote-scalar-aliasing-write.ll

define void @total(ptr %sum, ptr %table, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %sum
  %new = add i32 %old, %index
  store i32 %new, ptr %sum
  %element = getelementptr i32, ptr %table, i32 %index
  store i32 0, ptr %element
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
