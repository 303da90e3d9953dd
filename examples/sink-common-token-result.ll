; Instructions that return a token are not sunk and merged.
; Try: irlens check examples/sink-common-token-result.ll

define void @reserve(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  %one = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)
  br label %join

right:
  %other = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)
  br label %join

join:
  ret void
}

declare token @llvm.coro.alloca.alloc.i32(i32, i32)
