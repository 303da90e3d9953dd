; test: transform rotate-loop

define i8 @scopes(ptr %p, ptr %q) {
entry:
  br label %head
head:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %outer = load i8, ptr %q, !alias.scope !3 ; metadata: kept
  %go = load i1, ptr %p, !alias.scope !0 ; metadata: dropped
  br i1 %go, label %body, label %second
body:
  store i1 0, ptr %q, !noalias !0 ; metadata: kept
  br label %head
second:
  %more = load i1, ptr %q, !noalias !0 ; metadata: dropped
  br i1 %more, label %second.body, label %done
second.body:
  store i1 1, ptr %p
  br label %second
done:
  %last = load i8, ptr %p, !alias.scope !0 ; metadata: dropped
  ret i8 %last
}

; The header's store and the body's load will be in different iterations.
define void @parallel(ptr %values, i64 %count) {
entry:
  br label %head
head:
  %index = phi i64 [ 0, %entry ], [ %next, %body ]
  %address = getelementptr i64, ptr %values, i64 %index
  store i64 %index, ptr %address, !llvm.access.group !5 ; metadata: dropped
  %go = icmp ult i64 %index, %count
  br i1 %go, label %body, label %done
body:
  %value = load i64, ptr %address, !llvm.access.group !5 ; metadata: kept
  %next = add i64 %index, 1
  br label %head, !llvm.loop !6
done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{!4}
!4 = distinct !{!4, !2}
!5 = distinct !{}
!6 = distinct !{!6, !7}
!7 = !{!"llvm.loop.parallel_accesses", !5}
