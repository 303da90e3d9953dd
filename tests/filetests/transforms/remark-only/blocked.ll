; test: findings early-cse,gvn,inline,jump-threading,unswitch,unroll,coro-elide

@job.resumers = private constant [3 x ptr] [ptr @job.part, ptr @job.part, ptr @job.part]

declare fastcc void @job.part(ptr align 8 dereferenceable(32))
declare ptr @job()
declare i64 @pthread_self() nounwind willreturn memory(none)
declare i32 @hash(i32) nounwind willreturn memory(none)
declare i64 @strlen(ptr) nounwind willreturn memory(argmem: read)
declare void @keep(ptr)
declare void @peek(ptr captures(none))
declare void @elsewhere() presplitcoroutine
declare i32 @personality(...)

define void @repeated_calls(i1 %c, i32 %x) presplitcoroutine {
entry:
  %before = call i64 @pthread_self()
  %largest = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  %after = call i64 @pthread_self() ; finding: early-cse-in-coroutine required, gvn-in-coroutine required
  %again = call i32 @llvm.smax.i32(i32 %x, i32 0) ; finding: early-cse-in-coroutine conservative, gvn-in-coroutine conservative
  br i1 %c, label %left, label %right
left:
  %here = call i32 @hash(i32 %x)
  %other = call i32 @hash(i32 1)
  ret void
right:
  %not.dominated = call i32 @hash(i32 %x)
  %near = call i32 @hash(i32 %x) ; finding: early-cse-in-coroutine conservative, gvn-in-coroutine conservative
  ret void
}

define void @repeated_reads(ptr %text) presplitcoroutine {
  %first = call i64 @strlen(ptr %text)
  store i8 0, ptr %text
  %changed = call i64 @strlen(ptr %text)
  %same = call i64 @strlen(ptr %text) ; finding: early-cse-in-coroutine conservative, gvn-in-coroutine conservative
  ret void
}

define void @calls_coroutines() {
  call void @elsewhere()
  call void @repeated_calls(i1 true, i32 0) ; finding: inline-presplit-callee required
  call void @repeated_calls(i1 false, i32 0)
  ret void
}

define void @token_used_in_single_predecessor_successor(i1 %c, i32 %x) {
entry:
  br i1 %c, label %decide, label %detour
detour:
  br label %decide
decide:
  %kind = phi i32 [ 0, %entry ], [ %x, %detour ]
  %token = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8) ; finding: jump-threading-token-crosses-block conservative
  %zero = icmp eq i32 %kind, 0
  br i1 %zero, label %release, label %done
release:
  call void @llvm.coro.alloca.free(token %token)
  br label %done
done:
  ret void
}

define void @token_leaves_the_loop(i1 %c, ptr %flag) {
entry:
  br label %head
head:
  %token = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8) ; finding: unroll-token-crosses-block required, unswitch-token-crosses-block required
  br i1 %c, label %extra, label %tail
extra:
  call void @keep(ptr %flag)
  br label %tail
tail:
  %more = load i1, ptr %flag
  br i1 %more, label %head, label %done
done:
  call void @llvm.coro.alloca.free(token %token)
  ret void
}

define void @token_stays_in_a_loop_without_an_invariant_branch(ptr %flag) {
entry:
  br label %head
head:
  %token = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8) ; finding: unroll-token-crosses-block conservative
  br label %tail
tail:
  call void @llvm.coro.alloca.free(token %token)
  %more = load i1, ptr %flag
  br i1 %more, label %head, label %done
done:
  ret void
}

define void @frames(i1 %c, ptr %memory) personality ptr @personality {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr @job, ptr @job.resumers)
  %on.heap = call i1 @llvm.coro.alloc(token %id)
  %kept = call ptr @llvm.coro.begin(token %id, ptr %memory) ; finding: coro-elide-missing-destroy required
  call void @keep(ptr %kept)
  %id.2 = call token @llvm.coro.id(i32 0, ptr null, ptr @job, ptr @job.resumers)
  %on.heap.2 = call i1 @llvm.coro.alloc(token %id.2)
  %peeked = call ptr @llvm.coro.begin(token %id.2, ptr %memory) ; finding: coro-elide-handle-escapes conservative
  %id.3 = call token @llvm.coro.id(i32 0, ptr null, ptr @job, ptr @job.resumers)
  %on.heap.3 = call i1 @llvm.coro.alloc(token %id.3)
  %unused = call ptr @llvm.coro.begin(token %id.3, ptr %memory)
  invoke void @peek(ptr %peeked) to label %finish unwind label %pad
finish:
  call void @llvm.coro.destroy(ptr %peeked)
  call void @llvm.coro.destroy(ptr %unused)
  br i1 %c, label %also, label %done
also:
  call void @llvm.coro.destroy(ptr %kept)
  br label %done
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
