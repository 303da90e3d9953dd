//! Source locations, variables and demangled names in the output, and demangled names as `--function`.

use irlens_tests::cli::{run_check, run_irlens};
use irlens_tests::lsp::Client;
use serde_json::{Value, json};

/// The load of `%value` is in a system header, inlined into `peek`, which is inlined into `serve`.
const COROUTINE: &str = r#"@counter = thread_local global i32 0

define ptr @_ZN4shop5serveEi(i32 %n) presplitcoroutine !dbg !4 {
entry:
  %slot = alloca ptr
    #dbg_declare(ptr %slot, !7, !DIExpression(), !8)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %address = call ptr @llvm.threadlocal.address.p0(ptr @counter), !dbg !8
  store ptr %address, ptr %slot, !dbg !8
  %state = call i8 @llvm.coro.suspend(token none, i1 false), !dbg !9
  switch i8 %state, label %exit [i8 0, label %resume]
resume:
  %pointer = load ptr, ptr %slot, !dbg !10
  %value = load i32, ptr %pointer, !dbg !12
  call void @print(i32 %value), !dbg !10
  br label %exit
exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @_ZN4bank5serveEv() {
  %flag = alloca i32
  store volatile i32 1, ptr %flag
  ret void
}

declare void @print(i32)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "shop.cpp", directory: "/project")
!3 = !DIFile(filename: "/usr/include/c++/15/atomic", directory: "")
!4 = distinct !DISubprogram(name: "serve", file: !2, line: 20, type: !13, spFlags: DISPFlagDefinition, unit: !1)
!5 = distinct !DISubprogram(name: "peek", file: !2, line: 10, type: !13, spFlags: DISPFlagDefinition, unit: !1)
!6 = distinct !DISubprogram(name: "load", file: !3, line: 90, type: !13, spFlags: DISPFlagDefinition, unit: !1)
!7 = !DILocalVariable(name: "total", scope: !4, file: !2, line: 21)
!8 = !DILocation(line: 21, column: 8, scope: !4)
!9 = !DILocation(line: 22, column: 3, scope: !4)
!10 = !DILocation(line: 23, column: 5, scope: !4)
!11 = !DILocation(line: 11, column: 7, scope: !5, inlinedAt: !10)
!12 = !DILocation(line: 91, column: 2, scope: !6, inlinedAt: !11)
!13 = !DISubroutineType(types: !{null})
"#;

fn get_stdout(arguments: &[&str]) -> String {
    run_irlens(arguments, COROUTINE).stdout
}

#[track_caller]
fn assert_contains_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text}");
    }
}

#[test]
fn json_source_is_the_innermost_location_outside_system_headers() {
    let findings = run_check(&[], COROUTINE);
    let finding = findings.iter().find(|finding| finding["code"] == "thread-local-across-suspend").unwrap();
    assert_eq!(finding["source"], json!({"file": "shop.cpp", "line": 11, "column": 7, "directory": "/project"}));
    assert_eq!((&finding["variable"], &finding["function"]), (&json!("total"), &json!("_ZN4shop5serveEi")));
    let lines = Vec::from_iter(finding["related"].as_array().unwrap().iter().map(|related| &related["source"]["line"]));
    assert_eq!(lines[lines.len() - 3..], [91, 11, 23]);
}

#[test]
fn text_and_sarif_name_the_source() {
    let parts =
        ["function: shop::serve(int)", "source: /project/shop.cpp:11:7, variable `total`", "inlined into `serve`"];
    assert_contains_all(&get_stdout(&["check", "-"]), &parts);
    let log: Value = serde_json::from_str(&get_stdout(&["check", "--format", "sarif", "-"])).unwrap();
    let related = log["runs"][0]["results"][0]["relatedLocations"].to_string();
    assert_contains_all(&related, &["file:///project/shop.cpp", r#""startLine":11"#]);
}

#[test]
fn frame_fields_and_suspends_name_the_source() {
    assert_contains_all(
        &get_stdout(&["frame", "-"]),
        &["shop::serve(int)\n", "total at shop.cpp:21", "at shop.cpp:22"],
    );
    assert_contains_all(&get_stdout(&["frame", "--format", "json", "-"]), &[r#""file":"shop.cpp","line":21"#]);
}

#[test]
fn hover_names_the_source_in_code_spans() {
    let (mut client, text) = (Client::start(), COROUTINE.replace("shop.cpp", "a`[b](c).cpp"));
    client.open_document(&text);
    let hover = client.get_hover(text.find("load i32").unwrap());
    assert_contains_all(&hover, &["Source: `` a`[b](c).cpp:11 ``, variable `total`", "inlined into `peek`"]);
}

#[test]
fn every_command_accepts_a_demangled_function_name() {
    for command in [&["frame"][..], &["cfg"], &["extract"], &["apply", "promote-alloca"]] {
        let run_with_name = |name| run_irlens(&[command, &["-", "--function", name]].concat(), COROUTINE);
        let expected = run_with_name("_ZN4shop5serveEi").stdout;
        for name in ["shop::serve", "serve(int)"] {
            let output = run_with_name(name);
            assert_eq!((output.status, &output.stdout), (Some(0), &expected), "{command:?} {name}");
        }
    }
}

#[test]
fn ambiguous_function_name_lists_the_candidates() {
    let output = run_irlens(&["cfg", "-", "--function", "serve"], COROUTINE);
    assert_eq!(output.status, Some(2));
    assert_contains_all(&output.stderr, &["@_ZN4bank5serveEv: bank::serve()", "shop::serve(int)"]);
    // Only one of them is a coroutine.
    assert_eq!(run_irlens(&["frame", "-", "--function", "serve"], COROUTINE).status, Some(0));
}

#[test]
fn summary_counts_the_hints_that_all_would_add() {
    let hint_count = run_check(&["--all"], COROUTINE).len() - run_check(&[], COROUTINE).len();
    assert_contains_all(
        &run_irlens(&["check", "-"], COROUTINE).stderr,
        &[&format!("`--all` would add {hint_count} hint")],
    );
    assert!(!run_irlens(&["check", "--all", "-"], COROUTINE).stderr.contains("would add"));
}
