; Convergent calls are not sunk and merged.
; Try: irlens check --all examples/sink-common-convergent.ll

define void @exchange(i1 %fast) convergent {
entry:
  br i1 %fast, label %left, label %right

left:
  call void @shuffle(i32 1)
  br label %join

right:
  call void @shuffle(i32 2)
  br label %join

join:
  ret void
}

declare void @shuffle(i32) convergent
