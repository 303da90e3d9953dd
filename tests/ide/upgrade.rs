//! The upgrade of legacy IR syntax.

use irlens_tests::fixture::extract_cursor;
use irlens_tests::in_process::get_findings;
use irlens_tests::llvm::{assert_valid, compile_and_run, get_verifier_error};

use super::quick_fixes::get_quick_fixes;

#[track_caller]
fn upgrade_fixture(fixture: &str) -> String {
    let (old, offset) = extract_cursor(fixture);
    assert!(get_verifier_error(&old).is_some());
    assert!(matches!(get_findings(&old)[..], [(_, "older-ir", _)]), "{:?}", get_findings(&old));
    let (_, new) =
        get_quick_fixes(&old, offset).into_iter().find(|fix| fix.0 == "Upgrade this module to LLVM 23").unwrap();
    assert_valid(&new);
    new
}

#[test]
fn an_llvm_14_coroutine_is_upgraded() {
    let new = upgrade_fixture(
        r#"%frame = type { void (%frame*)*, i8 addrspace(3)**, x86_mmx }

; The comments stay.
define i1 @f(i8* %handle, i32* %from) "coroutine.presplit"="0" {
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %handle, i8* null, i64 1, i1 false)
  call void @llvm.memcpy.p0i8.p0i32.i64(i8* %handle, i32* %from, i64 4, i1 false)
  %1 = call i1 @llvm.coro.end(i8* %handle, i1 false)
  add i8 1, 1
  %resumed = tail call zeroext i1 $0@llvm.coro.end(i8* null, i1 true)
  %3 = add i8 %2, 1
  ret i1 %resumed
}

declare i1 @llvm.coro.end(i8*, i1)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.memcpy.p0i8.p0i32.i64(i8*, i32*, i64, i1)
"#,
    );
    insta::assert_snapshot!(new);
}

#[test]
fn constant_expressions_become_equivalent_instructions() {
    let new = upgrade_fixture(
        r#"@format = constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(i8*, ...)

define i32 @main() {
entry:
  switch i8 0, label %end [ i8 1, label %end ]
end:
  %or = phi i32 [ $0or (i32 8, i32 zext (i1 icmp ne (i32 ()* @main, i32 ()* null) to i32)), %entry ], [ or (i32 8, i32 zext (i1 icmp ne (i32 ()* @main, i32 ()* null) to i32)), %entry ]
  call i32 (i8*, ...) @printf(i8* getelementptr inbounds ([7 x i8], [7 x i8]* @format, i32 0, i32 and (i32 1, i32 2)), i32 %or, i32 add nsw (i32 1, i32 select (i1 true, i32 sdiv exact (i32 6, i32 2), i32 0)))
  ret i32 0
}
"#,
    );
    assert_eq!(compile_and_run(&new), "9 4\n");
}

#[test]
fn asm_goto_gets_label_constraints() {
    let new = upgrade_fixture(
        "define void @f(i32 %x) {\n  callbr void $0asm \"\", \"r,i,~{flags}\"(i32 %x, i8* blockaddress(@f, %b)) to label %a [label %b]\n\
         a:\n  ret void\nb:\n  ret void\n}\n",
    );
    assert!(new.contains("asm \"\", \"r,!i,~{flags}\"(i32 %x) to"), "{new}");
}

#[test]
fn a_global_without_an_equivalent_is_named_in_the_error() {
    let error =
        irlens_ide::upgrade_module(b"@g = global i64 mul (i64 ptrtoint (i64* @g to i64), i64 3)\n").unwrap_err();
    assert!(error.starts_with("`@g` cannot be upgraded automatically"), "{error}");
}

#[test]
fn uselistorder_is_removed_with_the_casts_of_its_global() {
    let new = upgrade_fixture(
        "@g = global i32 0
define i8* @f() {
  %a = add i64 $0mul (i64 ptrtoint (i32* @g to i64), i64 3), 1
  store i8 0, i8* bitcast (i32* @g to i8*)
  ret i8* bitcast (i32* @g to i8*)
}
uselistorder i32* @g, { 1, 0 }
",
    );
    assert!(!new.contains("uselistorder"), "{new}");
}
