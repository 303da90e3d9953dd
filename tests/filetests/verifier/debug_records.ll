; test: verifier

define void @f(i32 %x, float %y, ptr swiftasync %context) !dbg !3 {
  %slot = alloca i32, !DIAssignID !10
  #dbg_assign(i32 %x, !6, !DIExpression(), !10, ptr %slot, !DIExpression(), !8)
  ; valid: ptr %slot => !{}
  ; invalid: invalid-debug-info: ptr %slot => !DIArgList(ptr %slot)
  #dbg_declare(ptr %slot, !6, !DIExpression(), !8)
  ; valid: ptr %slot => i32 %x
  ; invalid[22,23]: invalid-debug-info: ptr %slot => float %y
  ; valid: declare(ptr %slot => declare_value(float %y
  #dbg_value(i32 %x, !6, !DIExpression(), !8)
  ; valid: i32 %x => !{}
  ; invalid: invalid-debug-info: i32 %x => !{i32 0}
  ; invalid: invalid-debug-info: i32 %x => !"x"
  ; valid: i32 %x => !DIArgList(i32 %x, i32 1)
  ; invalid: invalid-metadata: i32 %x => !DIArgList(!{})
  ; invalid: invalid-debug-info: !6 => !7
  ; valid: !6, !DIExpression(), !8 => !7, !DIExpression(), !9
  ; valid: () => (DW_OP_LLVM_fragment, 16, 16)
  ; invalid: invalid-debug-info: () => (DW_OP_LLVM_fragment, 24, 16)
  ; invalid: invalid-debug-info: () => (DW_OP_LLVM_fragment, 0, 32)
  ; valid: !6, !DIExpression() => !11, !DIExpression(DW_OP_LLVM_fragment, 0, 32)
  ; invalid: invalid-debug-info: () => (DW_OP_LLVM_entry_value, 1)
  ; valid: i32 %x, !6, !DIExpression() => ptr %context, !6, !DIExpression(DW_OP_LLVM_entry_value, 1)
  ; valid: i32 %x, !6, !DIExpression() => i32 poison, !6, !DIExpression(DW_OP_LLVM_entry_value, 1)
  %sum = add i32 %x, 1
  ; invalid: invalid-debug-info: 1 => 1, !DIAssignID !10
  ; valid: 1 => 1, !heapallocsite !8
  ; invalid: invalid-metadata: 1 => 1, !custom !{!8}
  call void @replaceable()
  br label %exit, !llvm.loop !12
exit:
  ret void
}

define weak void @replaceable() !dbg !15 {
; invalid: invalid-debug-info: weak => weak_odr
; valid: weak void @replaceable() => weak_odr void @replaceable(i8 %unexpected)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", type: !4, spFlags: DISPFlagDefinition, unit: !0, keyInstructions: true)
; valid: , keyInstructions: true =>
!4 = !DISubroutineType(types: !{null})
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "size: 8", baseType: !13)
!6 = !DILocalVariable(name: "x", arg: 1, scope: !3, type: !5)
!7 = !DILocalVariable(name: "other", arg: 1, scope: !3, type: !5)
!8 = !DILocation(line: 2, scope: !3, atomGroup: 1, atomRank: 1)
!9 = !DILocation(line: 2, scope: !3, inlinedAt: !8)
!10 = distinct !DIAssignID()
!11 = !DILocalVariable(name: "this", scope: !3, type: !5, flags: DIFlagArtificial)
!12 = distinct !{!12, !8}
; invalid: invalid-debug-info: !8 => !14
!13 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!14 = !DILocation(line: 6, scope: !15)
!15 = distinct !DISubprogram(name: "g", type: !4, spFlags: DISPFlagDefinition, unit: !0)
!16 = !{}
; invalid[22,23]: llvm-version: !{} => !DIArgList()
; valid: !{} => !{!DIArgList(i32 0)}
