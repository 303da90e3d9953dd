; A memory access or side effect is not hoisted above another one that is not hoisted.
; Try: irlens check --all examples/hoist-common-past-side-effect.ll

define void @update(i1 %fast, ptr %flag, ptr %count) {
entry:
  br i1 %fast, label %left, label %right

left:
  store i32 1, ptr %flag
  store i32 0, ptr %count
  br label %join

right:
  store i32 2, ptr %flag
  store i32 0, ptr %count
  br label %join

join:
  ret void
}
