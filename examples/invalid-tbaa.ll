; A `!tbaa` access tag does not describe a field of its base type.
; Try: irlens check examples/invalid-tbaa.ll

define i32 @f(ptr %p) {
  %x = load i32, ptr %p, !tbaa !0
  ret i32 %x
}

!0 = !{!1, !1, i64 4}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
