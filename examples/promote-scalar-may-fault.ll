; A location is not promoted unless it can be loaded before the loop.
; Try: irlens check --all examples/promote-scalar-may-fault.ll

define void @total(ptr %sum, i1 %enabled, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %enabled, label %add, label %latch

add:
  %old = load i32, ptr %sum
  %new = add i32 %old, %index
  store i32 %new, ptr %sum
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
