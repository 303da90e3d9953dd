; test: transform sink-common
; same-instruction-count: simplifycfg<sink-common-insts>
; snapshot: sunk

declare void @log(i32)
declare void @other()
declare void @fail(i32, ptr)
declare i1 @test()
declare i32 @personality(...)

define i32 @one_phi_for_a_chain(i1 %c, i32 %x, i32 %y, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @other()
  %a = mul nsw i32 %x, 3
  %a.more = add i32 %a, %x
  store i32 %a.more, ptr %p
  br label %join
right:
  %b = mul i32 %y, 3
  %b.more = add i32 %b, %y
  store i32 %b.more, ptr %p
  br label %join
join:
  %result = phi i32 [ %a.more, %left ], [ %b.more, %right ]
  ret i32 %result
}

define void @whole_diamond(i1 %c) {
entry:
  br i1 %c, label %right, label %left
left:
  call void @log(i32 1)
  br label %join
right:
  call void @log(i32 2)
  br label %join
join:
  ret void
}

define void @latches_get_a_common_block() {
entry:
  %start = call i1 @test()
  br i1 %start, label %head, label %done
head:
  %which = call i1 @test()
  br i1 %which, label %left, label %middle
middle:
  %stop = call i1 @test()
  br i1 %stop, label %done, label %right
left:
  call void @other()
  call void @log(i32 1)
  br label %head, !llvm.loop !0
right:
  call void @log(i32 2)
  br label %head, !llvm.loop !0
done:
  ret void
}

define void @invokes_that_do_not_return(ptr %p) personality ptr @personality {
entry:
  %first = call i1 @test()
  br i1 %first, label %early, label %again
early:
  invoke void @fail(i32 1, ptr null) to label %never unwind label %pad
never:
  unreachable
again:
  %second = call i1 @test()
  br i1 %second, label %late, label %done
late:
  invoke void @fail(i32 2, ptr %p) to label %nor unwind label %pad
nor:
  unreachable
pad:
  %exception = landingpad { ptr, i32 } cleanup
  call void @other()
  resume { ptr, i32 } %exception
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
