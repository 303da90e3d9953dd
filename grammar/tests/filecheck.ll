; SYNTAX TEST "source.llvm"

; RUN: opt -S %s | FileCheck %{flags}
; ^^^^ keyword.control.directive.llvm
;      ^^^^^^ comment.line.semicolon.llvm
;             ^^ variable.other.substitution.llvm
;                            ^^^^^^^^ variable.other.substitution.llvm
; CHECK-NEXT: [[SUM:%[0-9]+]] = add i32 {{[0-9]{2}}}, 1
; ^^^^^^^^^^^ keyword.control.directive.llvm
;             ^^^^^^^^^^^^^^^ variable.other.substitution.llvm
;                               ^^^^^^^ comment.line.semicolon.llvm
;                                       ^^^^^^^^^^^^ string.regexp.llvm
; X86-64-LABEL: [[#LINE+1]] [[2 x i8]]
; ^^^^^^^^^^^^^ keyword.control.directive.llvm
;               ^^^^^^^^^^^ variable.other.substitution.llvm
;                           ^^^^^^^^^^ comment.line.semicolon.llvm
; NOTE: not a directive
; ^^^^^ comment.line.semicolon.llvm
; Prose: nor is {{this}}
; ^^^^^^ comment.line.semicolon.llvm
;               ^^^^^^^^ comment.line.semicolon.llvm
