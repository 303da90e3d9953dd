; test: verifier

target triple = "x86_64-unknown-linux-gnu"

@other = global i8 0
@declared = external global i8
; invalid[22,23]: llvm-version: i8 => i8, !implicit.ref !{ptr @other}
; valid: i8 => i8, !absolute_symbol !{i64 -1, i64 -1}
; invalid[22,23]: llvm-version: i8 => i8, !absolute_symbol !{i64 0, i64 0}
; invalid[22,23]: llvm-version: i8 => i8, !absolute_symbol !{i32 0, i32 8}
; invalid[22,23]: llvm-version: i8 => i8, !absolute_symbol !{i64 0}
; invalid[22,23]: llvm-version: i8 => i8, !absolute_symbol !{i64 0, i64 8, i64 4, i64 9}
@defined = global i8 0
; valid: 0 => 0, !implicit.ref !{ptr @other}
; invalid[22,23]: llvm-version: 0 => 0, !implicit.ref !{ptr @defined}
; valid: 0 => 0, !associated !{ptr @other}
; invalid[22,23]: llvm-version: 0 => 0, !associated !{i32 0}
; invalid[22,23]: llvm-version: 0 => 0, !associated !{null}
; valid: 0 => 0, !elf_section_properties !{i32 1, i32 8}
; invalid[23]: llvm-version: 0 => 0, !elf_section_properties !{i32 1}

define void @f() {
; valid: () => () !kcfi_type !{i32 1}
; invalid[22,23]: llvm-version: () => () !kcfi_type !{i64 1}
; invalid[22,23]: llvm-version: () => () !kcfi_type !{i32 1} !kcfi_type !{i32 2}
; valid: () => () !prof !{!"function_entry_count", i64 1}
; invalid: invalid-metadata: () => () !prof !{!"function_entry_count"}
; valid: () => () !prof !{!"unknown", !"pass"}
; invalid: invalid-metadata: () => () !prof !{!"unknown", i32 1}
; valid: () => () !reqd_work_group_size !{i32 1, i32 2, i32 3}
; invalid[23]: llvm-version: () => () !reqd_work_group_size !{i32 1, i32 2}
; invalid[23]: llvm-version: () => () !reqd_work_group_size !{i64 4294967296, i64 4294967296, i64 1}
  ret void
}

!llvm.errno.tbaa = !{!1}
; invalid[22,23]: llvm-version: !1 =>
; invalid[22,23]: llvm-version: !1 => !2
; invalid: invalid-metadata: !1} => !1}\n!llvm.commandline = !{!2}
!llvm.module.flags = !{!0, !3}

!0 = !{i32 1, !"first", i32 0}
; valid: i32 1 => i32 8
; valid: i32 1, !"first", i32 0 => i32 5, !"CG Profile", !{!{ptr @f, null, i64 1}}
; invalid: invalid-metadata: i32 1, !"first", i32 0 => i32 5, !"CG Profile", !{!{ptr @other, null, i64 1}}
; invalid: invalid-metadata: i32 1, !"first", i32 0 => i32 5, !"CG Profile", !{!{ptr @f, ptr @f}}
; invalid: invalid-metadata: i32 1, !"first", i32 0 => i32 5, !"CG Profile", !{!{ptr @f, ptr @f, !"many"}}
; invalid: invalid-metadata: i32 1, !"first", i32 0 => i32 6, !"Linker Options", !{}
; valid: i32 1, !"first", i32 0} => i32 6, !"Linker Options", !{}}\n!llvm.linker.options = !{}
; invalid: invalid-metadata: i32 1, !"first", i32 0 => i32 7, !"wchar_size", !"four"
; invalid[22,23]: llvm-version: first => aarch64-elf-pauthabi-platform
; invalid[23]: llvm-version: first", i32 0 => aarch64-elf-pauthabi-platform", !"name"
; valid: first => ptrauth-init-fini
; invalid[23]: llvm-version: first", i32 0 => ptrauth-init-fini", i32 2
; invalid[23]: llvm-version: first", i32 0 => ptrauth-init-fini-address-discrimination", i32 1
; invalid[23]: llvm-version: first => amdgpu.buffer.oob.mode
; valid: i32 1, !"first", i32 0 => i32 7, !"amdgpu.buffer.oob.mode", i32 2
; invalid[23]: llvm-version: i32 1, !"first", i32 0 => i32 7, !"amdgpu.tbuffer.oob.mode", i32 3
!1 = !{!2, !2, i64 0}
!2 = !{!"int", !{!"root"}, i64 0}
!3 = !{i32 1, !"second", i32 0}
