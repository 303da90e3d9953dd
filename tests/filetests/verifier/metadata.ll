; test: verifier

define void @f(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !0, !tbaa !1, !alias.scope !5
  ; invalid: invalid-metadata: !range => !nonnull
  ; invalid: invalid-metadata: i32 => i8
  ; valid: !tbaa !1 => !tbaa !3
  br i1 %c, label %on, label %on, !prof !8
  ; invalid: invalid-metadata: !prof => !tbaa
on:
  ret void
}

!llvm.module.flags = !{!9, !10}
; invalid: invalid-metadata: !9, => !9, !9,
; invalid: invalid-metadata: !9, =>
!llvm.ident = !{!4}
; invalid: invalid-metadata: !4 => !0

!0 = !{i32 0, i32 2, i32 5, i32 -7}
; invalid: invalid-metadata: i32 5 => i32 2
; invalid: invalid-metadata: i32 -7 => i32 1
; invalid: invalid-metadata: , i32 -7 =>
!1 = !{!2, !3, i64 4}
; invalid: invalid-tbaa: i64 4 => i64 6
; invalid: invalid-tbaa: !3 => !2
; invalid: invalid-tbaa: i64 4 => i64 4, i64 2
!2 = !{!"pair", !3, i64 0, !3, i64 4}
; invalid: invalid-tbaa: i64 0 => i64 8
; invalid: invalid-tbaa: !3, i64 0, !3, i64 4 => !2, i64 0
!3 = !{!"int", !4, i64 0}
!4 = !{!"root"}
!5 = !{!6}
!6 = distinct !{!6, !7}
; invalid: invalid-metadata: , !7 =>
!7 = distinct !{!7, !"domain"}
!8 = !{!"branch_weights", i32 1, i32 9}
; invalid: invalid-metadata: , i32 9 =>
; valid: i32 1 => !"expected", i32 1
!9 = !{i32 1, !"level", i32 2}
; invalid: invalid-metadata: i32 1 => i32 9
!10 = !{i32 3, !"check", !{!"level", i32 2}}
