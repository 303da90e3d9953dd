; Lifetime markers of different allocas are not sunk and merged.
; Try: irlens check --all examples/sink-common-lifetime.ll

define void @scopes(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  %small = alloca i32
  call void @llvm.lifetime.end.p0(ptr %small)
  br label %join

right:
  %large = alloca i64
  call void @llvm.lifetime.end.p0(ptr %large)
  br label %join

join:
  ret void
}

declare void @llvm.lifetime.end.p0(ptr)
