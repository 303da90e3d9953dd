; test: verifier

define void @f(i32 %x) !dbg !3 {
  #dbg_value(i32 %x, !6, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !8)
  ; invalid: invalid-debug-info: DW_OP_stack_value => DW_OP_stack_value, DW_OP_deref
  ; invalid: invalid-metadata: DW_OP_stack_value => DW_OP_guess
  ; invalid: invalid-debug-info: !8 => !11
  ; invalid: invalid-metadata: !8) => !8)\ncall void @llvm.dbg.value(metadata i32 0, metadata !6, metadata !DIExpression()), !dbg !8
  call void @g(), !dbg !8
  ; invalid: invalid-debug-info: , !dbg !8 =>
  ; invalid: invalid-debug-info: !8 => !10
  ; valid: !8 => !11
  ret void
}

define void @g() !dbg !9 {
  ret void, !dbg !10
}

!llvm.dbg.cu = !{!0}
; invalid: invalid-debug-info: !0 =>
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
; invalid: invalid-metadata: distinct =>
; invalid: invalid-metadata: C11 => C13
; invalid: invalid-metadata: FullDebug => 4
!1 = !DIFile(filename: "a.c", directory: "")
; invalid: invalid-metadata: , directory: "" =>
; invalid: invalid-metadata: directory => folder
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
; invalid: invalid-debug-info: , unit: !0 =>
; invalid: invalid-debug-info: type: !4 => type: !5
; invalid: invalid-metadata: line: 1 => line: 1, line: 2
!4 = !DISubroutineType(cc: DW_CC_normal, types: !{null, !5})
; invalid: invalid-debug-info: !5 => !1
; invalid[22,23]: llvm-version: DW_CC_normal => DW_CC_LLVM_OpenCLKernel
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
; invalid: invalid-debug-info: name: => tag: DW_TAG_member, name:
!6 = !DILocalVariable(name: "scope: !9", scope: !7, type: !5)
!7 = distinct !DILexicalBlock(scope: !3, file: !1, line: 2)
!8 = !DILocation(line: 2, scope: !7)
; invalid: invalid-metadata: line: 2 => line: -2
; invalid: invalid-metadata: !7 => null
!9 = distinct !DISubprogram(name: "g", file: !1, line: 5, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!10 = !DILocation(line: 6, scope: !9)
!11 = !DILocation(line: 6, scope: !9, inlinedAt: !8)
