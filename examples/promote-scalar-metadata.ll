; A location is not promoted if the metadata of its accesses can be neither kept nor dropped.
; Try: irlens check --all examples/promote-scalar-metadata.ll

define void @total(ptr %sum, i32 %count) {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %sum
  %new = add i32 %old, %index
  store i32 %new, ptr %sum
  store i32 0, ptr %sum, !nosanitize !{}
  br label %latch

latch:
  %next = add i32 %index, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
