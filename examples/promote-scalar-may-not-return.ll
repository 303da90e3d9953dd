; A store is not sunk out of a loop with a call that lacks `willreturn`, if the memory is visible afterwards.
; Try: irlens check examples/promote-scalar-may-not-return.ll

define void @total(ptr noalias %sum, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %sum
  %new = add i32 %old, %index
  store i32 %new, ptr %sum
  call void @poll()
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}

declare void @poll() nounwind
