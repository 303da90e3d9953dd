; test: findings rotate-loop,hoist-invariant,promote-scalar

@mine = thread_local global i32 0

declare i1 @more() nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @keep(ptr)

; SROA removes the counter.
define void @counter() presplitcoroutine {
entry:
  %counter = alloca i32
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %wait, label %exit
wait:
  store i32 1, ptr %counter ; finding: promote-scalar-suspend conservative hint, hoist-invariant-conditional required hint
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
exit:
  br label %done
done:
  ret void
}

; SROA splits the pair, although its address is stored in another alloca.
define void @field(ptr %source) presplitcoroutine {
entry:
  %pair = alloca { i32, i32 }
  %reference = alloca ptr
  %second = getelementptr i8, ptr %pair, i64 4
  store ptr %pair, ptr %reference
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %wait, label %exit
wait:
  store i32 1, ptr %second ; finding: promote-scalar-suspend required hint, hoist-invariant-aliasing required hint
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
exit:
  %loaded = load ptr, ptr %reference
  call void @llvm.memcpy.p0.p0.i64(ptr %source, ptr %loaded, i64 8, i1 false)
  br label %done
done:
  ret void
}

; The address escapes after the loop, so the alloca stays in memory.
define void @escaped() presplitcoroutine {
entry:
  %total = alloca i32
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %wait, label %exit
wait:
  store i32 1, ptr %total ; finding: promote-scalar-suspend required warning, hoist-invariant-aliasing required hint
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
exit:
  call void @keep(ptr %total)
  br label %done
done:
  ret void
}

; SROA cannot split an array at a variable index.
define void @indexed(i64 %index) presplitcoroutine {
entry:
  %array = alloca [8 x i32]
  %element = getelementptr i32, ptr %array, i64 %index
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %wait, label %exit
wait:
  store i32 1, ptr %array ; finding: promote-scalar-suspend conservative warning, hoist-invariant-conditional required hint
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
exit:
  %value = load i32, ptr %element
  br label %done
done:
  ret void
}

; LICM hoists the arithmetic that rotation copies.
define void @arithmetic(i32 %n) presplitcoroutine {
entry:
  br label %head
head:
  %twice = shl i32 %n, 1 ; finding: rotate-in-coroutine conservative hint
  call void @use(i32 %twice)
  %go = call i1 @more()
  br i1 %go, label %wait, label %exit
wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
exit:
  br label %done
done:
  ret void
}

; One instruction blocks two transforms.
define void @two_transforms() presplitcoroutine {
entry:
  br label %head
head:
  %address = call ptr @llvm.threadlocal.address.p0(ptr @mine) ; finding: rotate-in-coroutine required warning, hoist-invariant-in-coroutine required hint
  call void @keep(ptr %address)
  %go = call i1 @more()
  br i1 %go, label %wait, label %exit
wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [ i8 0, label %latch ]
latch:
  br label %head
exit:
  br label %done
done:
  ret void
}

declare void @use(i32)
