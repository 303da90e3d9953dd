; test: transform hoist-common
; same-instruction-count: simplifycfg<hoist-common-insts>
; snapshot: hoisted

declare void @log(i32)
declare void @take(ptr)
declare i32 @next(i1)
declare i32 @personality(...)

define i32 @commuted_operands_and_intersected_flags(i1 %c, i32 %x, i32 %y, ptr %p) {
entry:
  br i1 %c, label %left, label %right
right:
  %sum = add nuw nsw i32 %x, %y ; this comment moves with its instruction
  %less = icmp slt i32 %sum, %y
  %old = load i32, ptr %p, align 4, !range !0
  call void @take(ptr nonnull noundef %p)
  %wide = zext i1 %less to i32
  ret i32 %wide
left:
  %also = add nsw i32 %y, %x
  %more = icmp sgt i32 %y, %also
  %same = load i32, ptr %p, align 4
  call void @take(ptr noundef %p)
  ret i32 %same
}

define void @switch_with_shared_and_unreachable_cases(i32 %x) {
  switch i32 %x, label %4 [
    i32 1, label %1
    i32 5, label %1
    i32 9, label %2
    i32 20, label %3
  ]
1:
  call void @log(i32 0)
  call void @log(i32 1)
  br label %5
2:
  call void @log(i32 0)
  br label %5
3:
  call void @log(i32 0)
  call void @log(i32 3)
  br label %5
4:
  unreachable
5:
  ret void
}

define i32 @past_a_difference(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %up = add i32 %x, 1
  store i32 %x, ptr %p
  call void @log(i32 %up)
  ret i32 0
right:
  %down = sub i32 %x, 1
  store i32 %x, ptr %p
  ret i32 %down
}

define void @speculated_call_loses_noundef(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @log(i32 1)
  %a = call noundef i32 @llvm.ctpop.i32(i32 %x)
  call void @log(i32 %a)
  ret void
right:
  call void @log(i32 2)
  %b = call noundef i32 @llvm.ctpop.i32(i32 %x)
  call void @log(i32 %b)
  ret void
}

define i32 @invoke_with_differing_phi(i1 %c) personality ptr @personality {
entry:
  br i1 %c, label %right, label %left
left:
  %a = invoke i32 @next(i1 true) to label %done unwind label %pad
right:
  %b = invoke i32 @next(i1 true) to label %done unwind label %pad
done:
  ret i32 0
pad:
  %code = phi i32 [ 1, %left ], [ 2, %right ]
  %exception = landingpad { ptr, i32 } cleanup
  ret i32 %code
}

define i32 @musttail_with_its_return(i1 %c) {
entry:
  %not = xor i1 %c, true
  br i1 %not, label %left, label %right
left:
  %a = musttail call i32 @next(i1 %c)
  ret i32 %a
right:
  %b = musttail call i32 @next(i1 %c)
  ret i32 %b
}

define void @nested_branches(i1 %c, i1 %d) {
entry:
  br i1 %c, label %first, label %other
first:
  call void @log(i32 0)
  call void @log(i32 1)
  br label %join
other:
  br i1 %d, label %second, label %third
second:
  call void @log(i32 0)
  call void @log(i32 2)
  br label %join
third:
  call void @log(i32 0)
  br label %join
join:
  ret void
}

!0 = !{i32 0, i32 10}
