; A convergent call is not hoisted above another convergent call that is not hoisted.
; Try: irlens check --all examples/hoist-common-past-convergent.ll

define void @exchange(i1 %fast) convergent {
entry:
  br i1 %fast, label %left, label %right

left:
  %low = call i32 @shuffle(i32 1)
  %sum = call i32 @shuffle(i32 0)
  br label %join

right:
  %high = call i32 @shuffle(i32 2)
  %total = call i32 @shuffle(i32 0)
  br label %join

join:
  ret void
}

declare i32 @shuffle(i32) convergent nounwind willreturn memory(none)
