; test: verifier

$group = comdat any
@0 = global i8 0
; invalid: invalid-global: @0 => @9
@5 = global i8 0
@"" = global i8 0
@unnamed = global ptr @6
@count = common global i32 0
; invalid: invalid-global: i32 0 => i32 1
; invalid: invalid-global: global => constant
; invalid: invalid-global: i32 0 => i32 0, comdat($group)
; invalid: invalid-global: common => appending
; invalid: invalid-global: common => internal hidden
; invalid: invalid-global: common => dllimport
; invalid: invalid-type: i32 0 => <vscale x 1 x i8> zeroinitializer
@elsewhere = external global i8, !absolute_symbol !0
; invalid: invalid-global: !absolute_symbol !0 => comdat($group)
@second = alias i8, ptr @5
; invalid: invalid-global: @5 => @elsewhere
; invalid: invalid-global: @5 => @second
; valid: ptr @5 => getelementptr (i8, ptr @5, i64 1)
; invalid: invalid-global: alias i8, ptr @5 => available_externally alias i8, getelementptr (i8, ptr @copy, i64 1)
; valid: alias i8, ptr @5 => available_externally alias i8, ptr @copy
@copy = available_externally global i8 0
; invalid[22,23]: llvm-version: i8 0 => ptr @llvm.used
; invalid[22,23]: llvm-version: available_externally => hidden dllexport
@base = dso_local alias i8, ptr @5
; invalid: invalid-global: dso_local =>
@derived = alias i8, ptr @base
@resolver = alias ptr (), ptr @resolve
@indirect = ifunc void (), ptr @resolver
; invalid: invalid-global: @resolver => @derived
; invalid[22,23]: llvm-version: ptr @resolver => getelementptr (i8, ptr @resolve, i64 1)
@chosen = ifunc void (), ptr @resolve
; invalid: invalid-global: @resolve => @count
@llvm.used = appending global [1 x ptr] [ptr @count]
; invalid: invalid-global: [1 x ptr] [ptr @count] => [0 x ptr] []
; invalid: invalid-global: @count => null
; invalid: invalid-global: @count => @chosen
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @resolve, ptr null }]
; invalid[23]: llvm-version: ptr @resolve => ptr ptrauth (ptr @resolve, i32 0)
; invalid: invalid-global: @llvm.global_ctors = external global [1 x i8]
; invalid: invalid-global: @llvm.global_ctors = appending global [1 x i8] zeroinitializer

declare void @outside()
; invalid: invalid-global: declare => declare internal

define ptr @resolve() {
  ret ptr null
}

define void @body() {
; invalid: invalid-intrinsic: @body => @llvm.body
; invalid: invalid-global: define => define extern_weak
  ret void
}

!llvm.module.flags = !{!1}
!1 = !{i32 1, !"SemanticInterposition", i32 1}
!0 = !{i64 0, i64 8, i64 16, i64 32}
