; A store that may not execute is not sunk, if the memory may be shared or read-only.
; Try: irlens check --all examples/promote-scalar-conditional-store.ll

define void @highest(ptr %peak, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %best = load i32, ptr %peak
  %higher = icmp sgt i32 %index, %best
  br i1 %higher, label %update, label %latch

update:
  store i32 %index, ptr %peak
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
