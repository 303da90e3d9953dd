; Atomic accesses are promoted only if all are `unordered`.
; Try: irlens check --all examples/promote-scalar-atomic.ll

define void @report(ptr %progress, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  store atomic i32 %index, ptr %progress release, align 4
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
