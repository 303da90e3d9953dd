; Calls that are `nomerge` are not hoisted and merged.
; Try: irlens check --all examples/hoist-common-nomerge.ll

define void @check(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  call void @report()
  br label %join

right:
  call void @report()
  br label %join

join:
  ret void
}

declare void @report() nomerge
