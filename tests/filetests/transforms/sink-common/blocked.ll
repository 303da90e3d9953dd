; test: findings sink-common
; test: transform sink-common
; unchanged:

@one = thread_local global i32 0
@two = thread_local global i32 0

declare void @pair(i32, i32)
declare void @log(i32)
declare void @other(i32)
declare void @throws(ptr swifterror)

define void @two_phis(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @pair(i32 1, i32 2)
  br label %join
right:
  call void @pair(i32 3, i32 4)
  br label %join
join:
  ret void
}

define void @different_callees(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @log(i32 1)
  br label %join
right:
  call void @other(i32 1)
  br label %join
join:
  ret void
}

define void @constant_divisors(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = udiv i32 %x, 3
  br label %join
right:
  %b = udiv i32 %x, 5
  br label %join
join:
  ret void
}

define void @results_have_no_common_phi(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = add i32 %x, 3
  br label %join
right:
  %b = add i32 %x, 3
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ 0, %right ]
  ret void
}

define void @struct_fields(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = getelementptr [2 x { i32, i32 }], ptr %p, i64 0, i64 1, i32 0 ; finding: sink-common-immarg required
  br label %join
right:
  %b = getelementptr [2 x { i32, i32 }], ptr %p, i64 0, i64 1, i32 1
  br label %join
join:
  ret void
}

define void @swifterror_allocas(i1 %c) {
entry:
  %one = alloca swifterror ptr
  %two = alloca swifterror ptr
  br i1 %c, label %left, label %right
left:
  call void @throws(ptr swifterror %one) ; finding: sink-common-immarg required
  br label %join
right:
  call void @throws(ptr swifterror %two)
  br label %join
join:
  ret void
}

define void @bundle_constants(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @log(i32 0) [ "deopt"(i32 1) ] ; finding: sink-common-immarg required
  br label %join
right:
  call void @log(i32 0) [ "deopt"(i32 2) ]
  br label %join
join:
  ret void
}

define void @assembly_with_registers(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void asm sideeffect "", "r,~{memory}"(i32 1) ; finding: sink-common-inline-asm conservative
  br label %join
right:
  call void asm sideeffect "", "r,~{memory}"(i32 2)
  br label %join
join:
  ret void
}

define void @assembly_with_immediates(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void asm sideeffect "", "i"(i32 1) ; finding: sink-common-inline-asm required
  br label %join
right:
  call void asm sideeffect "", "i"(i32 2)
  br label %join
join:
  ret void
}

define void @tokens_with_their_users(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8)
  call void @llvm.coro.alloca.free(token %a) ; finding: sink-common-token-operand conservative
  br label %join
right:
  %b = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8)
  call void @llvm.coro.alloca.free(token %b)
  br label %join
join:
  ret void
}

define void @tokens_before_a_difference(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8)
  call void @log(i32 0)
  call void @llvm.coro.alloca.free(token %a) ; finding: sink-common-token-operand required
  br label %join
right:
  %b = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8)
  call void @other(i32 0)
  call void @llvm.coro.alloca.free(token %b)
  br label %join
join:
  ret void
}
