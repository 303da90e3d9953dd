; Convergent calls are not hoisted and merged.
; Try: irlens check --all examples/hoist-common-convergent.ll

define void @exchange(i1 %fast) convergent {
entry:
  br i1 %fast, label %left, label %right

left:
  call void @barrier()
  br label %join

right:
  call void @barrier()
  br label %join

join:
  ret void
}

declare void @barrier() convergent
