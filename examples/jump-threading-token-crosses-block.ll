; A block is not cloned for a predecessor if it defines a token that another block uses.
; Try: irlens check --all examples/jump-threading-token-crosses-block.ll

define void @route(i1 %hit, i1 %retry) {
entry:
  br i1 %hit, label %decide, label %miss

miss:
  br label %decide

decide:
  %again = phi i1 [ false, %entry ], [ %retry, %miss ]
  %scratch = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)
  br i1 %again, label %reload, label %leave

reload:
  call void @refill()
  br label %leave

leave:
  call void @llvm.coro.alloca.free(token %scratch)
  ret void
}

declare void @refill()
