; A loop is not unswitched if it defines a token that is used in another block.
; Try: irlens check --all examples/unswitch-token-crosses-block.ll

define void @batch(i1 %verbose) {
entry:
  br label %head

head:
  %turn = phi i32 [ 0, %entry ], [ %next, %tail ]
  %scratch = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)
  br i1 %verbose, label %trace, label %tail

trace:
  call void @log(i32 %turn)
  br label %tail

tail:
  call void @llvm.coro.alloca.free(token %scratch)
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %head, label %leave

leave:
  ret void
}

declare void @log(i32)
