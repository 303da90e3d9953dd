; Calls that are `nomerge` are not sunk and merged.
; Try: irlens check --all examples/sink-common-nomerge.ll

define void @check(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  call void @report(i32 1)
  br label %join

right:
  call void @report(i32 2)
  br label %join

join:
  ret void
}

declare void @report(i32) nomerge
