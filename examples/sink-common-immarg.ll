; Instructions that differ in an operand which cannot be a phi are not sunk and merged.
; Try: irlens check --all examples/sink-common-immarg.ll

define void @warm(i1 %fast, ptr %near, ptr %far) {
entry:
  br i1 %fast, label %left, label %right

left:
  call void @llvm.prefetch.p0(ptr %near, i32 0, i32 2, i32 1)
  br label %join

right:
  call void @llvm.prefetch.p0(ptr %far, i32 0, i32 0, i32 1)
  br label %join

join:
  ret void
}

declare void @llvm.prefetch.p0(ptr, i32 immarg, i32 immarg, i32 immarg)
