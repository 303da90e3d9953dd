; test: verifier

target triple = "x86_64-pc-windows-macho"
$hidden = comdat any
@hidden = private global i8 0, comdat
@flag = global i1true
@nothing = common global ptr inttoptr (i64 0 to ptr)
; valid: ptr inttoptr (i64 0 to ptr) => i64 ptrtoint (ptr null to i64)
; invalid: invalid-global: i64 0 => i64 1
@local = thread_local global i8 0

define void @folded(i32 %i, ptr %p) {
  %sum = add nuw nsw i32 %i, 1
  ; invalid: syntax: nsw => nuw
  %again = getelementptr inbounds inbounds i8, ptr %p
  %field = getelementptr { i8, i8 }, ptr %p, i32 0, i32 sub (i32 3, i32 2)
  ; valid: sub (i32 3, i32 2) => trunc (i64 4294967297 to i32)
  ; valid: sub => xor
  ; invalid: invalid-index: sub => add
  %own = call ptr @llvm.threadlocal.address(ptr getelementptr (i8, ptr @local, i32 0))
  ; invalid[22,23]: invalid-intrinsic: i32 0 => i32 1
  store i32 trunc (i64 1 to i32), ptr %p
  ; invalid: invalid-cast: i64 => i8
  switch i32 %i, label %end [ i32 add (i32 1, i32 1), label %end i32 3, label %end ]
  ; invalid: invalid-control-flow: i32 3 => i32 2
end:
  ret void
}

define void @spellings(i1 %c) {
entry:
  br i1 %c, label %both, label %both
both:
  %zero = phi float [ 0.0, %entry ], [ zeroinitializer, %entry ]
  ; invalid: invalid-phi: 0.0 => -0.0
  %one = phi half [ 1.0, %entry ], [ 0xH3C00, %entry ]
  %ones = phi <2 x i8> [ <i8 1, i8 1>, %entry ], [ splat (i8 1), %entry ]
  ; invalid: invalid-phi: (i8 1) => (i8 2)
  %self = phi ptr [ @flag, %entry ], [ bitcast (ptr @flag to ptr), %entry ]
  ; invalid: invalid-phi: @flag => @local
  ret void
}

define void @undeclared(ptr %p, <4 x i32> %v) {
  %wide = call i32 @llvm.ctpop(i32 1)
  %narrow = call i8 @llvm.ctpop(i8 1)
  ; invalid: invalid-intrinsic: i8 1 => i32 1
  %renamed = call <4 x i32> @llvm.experimental.vector.reverse.v4i32(<4 x i32> %v)
  ; invalid: undefined-name: reverse => reversed
  %removed = call <4 x i32> @llvm.x86.sse41.pmaxsd(<4 x i32> %v, <4 x i32> %v)
  call void @llvm.nvvm.barrier0()
  %largest = call i32 @llvm.vector.reduce.smax(<4 x i32> %v)
  ; invalid[23]: invalid-intrinsic: smax => fmaximum
  ; invalid: invalid-intrinsic: smax => fmax
  %lanes = call <4 x i32> @llvm.fptosi.sat(float 1.0)
  store atomic <vscale x 2 x i32> zeroinitializer, ptr %p seq_cst, align 16
  ret void
}

define void @nodes(ptr %p) {
  %replaced = load i32, ptr %p, !range !{i32 0, i32 0}, !range !{i32 0, i32 1}
  ; invalid: invalid-metadata: i32 1 => i32 0
  %member = load i32, ptr %p, !tbaa !0
  ret void
}

!0 = !{!1, !2, i64 0}
!1 = !{!"struct", !3, i64 0}
!2 = !{!"int", !4, i64 0}
!3 = !{!"int", !5, i64 0}
!4 = !{!"root"}
!5 = !{!"root"}
; invalid: invalid-tbaa: root => other
