//! The functions that a split creates have debug info of their own.

use irlens_tests::coroutine::build_coroutine;
use irlens_tests::llvm::{compile_to_ir, run_opt_22, run_opt_23, run_passes};

use super::split_coroutine::run_split_coroutine;

/// LLVM drops invalid debug info with a warning instead of failing.
#[track_caller]
fn assert_debug_info_is_valid(ir: &str) {
    for output in [run_opt_22(&["-passes=verify"], ir), run_opt_23(&[], ir)] {
        assert_eq!(output.stderr, "");
        assert!(output.into_stdout().contains("!DISubprogram("));
    }
}

#[test]
fn each_resumed_function_of_a_cpp_coroutine_has_a_subprogram() {
    let raw = compile_to_ir(&["-x", "c++", "-std=c++20", "-g"], include_str!("fixtures/tasks.cpp"));
    let optimized = run_passes("function(declare-to-assign,sroa),cgscc(inline),function(sroa,simplifycfg)", &raw);
    for ir in [raw, optimized] {
        let result = run_split_coroutine(&[], &ir);
        assert_debug_info_is_valid(&result);
        let headers: Vec<_> =
            result.lines().filter(|line| line.starts_with("define") && line.contains("%handle)")).collect();
        assert!(headers.len() >= 3);
        for header in headers {
            let name = header.split(['@', '(']).nth(1).unwrap().trim_matches('"');
            let number = header.split_once("!dbg ").unwrap().1.trim_end_matches(" {");
            let subprogram = result.lines().find(|line| line.starts_with(&format!("{number} = "))).unwrap();
            assert!(subprogram.contains(&format!("linkageName: \"{name}\"")), "{subprogram}");
        }
    }
}

#[test]
fn variables_in_the_frame_are_described_relative_to_the_handle() {
    let metadata = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "task.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "task", file: !1, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!5})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "total", scope: !3, type: !4)
!6 = !DILocalVariable(name: "count", scope: !3, type: !4)
!7 = !DILocation(line: 2, scope: !3)
"#;
    let records = [
        "#dbg_declare(ptr %total, !5, !DIExpression(), !7)",
        "#dbg_value(i32 %count, !6, !DIExpression(), !7)",
        "#dbg_value(i32 %unused, !6, !DIExpression(), !7)",
    ];
    let calls = [
        "call void @llvm.dbg.declare(metadata ptr %total, metadata !5, metadata !DIExpression()), !dbg !7",
        "call void @llvm.dbg.value(metadata i32 %count, metadata !6, metadata !DIExpression()), !dbg !7",
        "call void @llvm.dbg.value(metadata i32 %unused, metadata !6, metadata !DIExpression()), !dbg !7",
    ];
    for [declare, spilled, unavailable] in [records, calls] {
        let body = format!(
            "%total = alloca i32\n{declare}\nBEGIN\ncall void @keep(ptr %total)\nSUSPEND a
             {spilled}\ncall void @print(i32 %count), !dbg !7\n{unavailable}"
        );
        let ir =
            build_coroutine("i32 %count, i32 %unused", &body).replace("presplitcoroutine", "presplitcoroutine !dbg !3");
        let result = run_split_coroutine(&[], &(ir + metadata));
        assert_debug_info_is_valid(&result);
        let (ramp, resumed) = result.split_once("void @task.resume(").unwrap();
        assert!(!ramp.contains("poison"), "{ramp}");
        for expected in [
            "!DIExpression(DW_OP_deref, DW_OP_plus_uconst, 16)",
            "!DIExpression(DW_OP_plus_uconst, 20, DW_OP_deref)",
            "i32 poison",
        ] {
            assert!(resumed.contains(expected), "no `{expected}` in {resumed}");
        }
    }
}
