; Instructions are not hoisted and merged if their metadata can be neither preserved nor dropped.
; Try: irlens check --all examples/hoist-common-metadata.ll

define void @publish(i1 %fast, ptr %flag) {
entry:
  br i1 %fast, label %left, label %right

left:
  store i32 1, ptr %flag, !pcsections !0
  br label %join

right:
  store i32 1, ptr %flag
  br label %join

join:
  ret void
}

!0 = !{!"atomics"}
