; Instructions that take different tokens are not sunk and merged.
; Try: irlens check examples/sink-common-token-operand.ll

define void @release(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  %one = call token @llvm.coro.alloca.alloc.i32(i32 16, i32 8)
  call void @llvm.coro.alloca.free(token %one)
  br label %join

right:
  %other = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)
  call void @llvm.coro.alloca.free(token %other)
  br label %join

join:
  ret void
}

declare token @llvm.coro.alloca.alloc.i32(i32, i32)
declare void @llvm.coro.alloca.free(token)
