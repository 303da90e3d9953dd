; Calls whose operand bundles differ are not hoisted and merged.
; Try: irlens check --all examples/hoist-common-operand-bundles.ll

define void @poll(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  call void @safepoint() [ "deopt"(i32 1) ]
  br label %join

right:
  call void @safepoint() [ "deopt"(i32 2) ]
  br label %join

join:
  ret void
}

declare void @safepoint()
