; An instruction that may trap is not hoisted above a call that may unwind or not return.
; Try: irlens check --all examples/hoist-common-past-may-unwind.ll

define void @divide(i1 %fast, i32 %total, i32 %parts) {
entry:
  br i1 %fast, label %left, label %right

left:
  call void @check(i32 1)
  %share = udiv i32 %total, %parts
  br label %join

right:
  call void @check(i32 2)
  %same = udiv i32 %total, %parts
  br label %join

join:
  ret void
}

declare void @check(i32)
