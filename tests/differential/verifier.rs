//! Verifier cases that are generated, or that a filetest cannot express.

use irlens_tests::filetest::assert_filetest_passes;
use irlens_tests::in_process::{get_findings, get_rule_ids_under};
use irlens_tests::llvm::{run_llvm_as, run_verifier};

/// Runs `module` as a `verifier` filetest.
#[track_caller]
fn assert_variants_hold(module: &str) {
    assert_filetest_passes(&format!("; test: verifier\n{module}"));
}

#[test]
fn a_debug_intrinsic_is_verified_like_a_debug_record() {
    let records =
        include_str!("../filetests/verifier/debug_info.ll").lines().filter(|line| !line.trim_start().starts_with(';'));
    let call = "call void @llvm.dbg.value(metadata i32 %x, metadata !6, metadata !DIExpression()), !dbg !8\n\
                ; invalid: invalid-debug-info: !8 => !11\n\
                ; invalid: invalid-debug-info: !6 => !5";
    let lines: Vec<_> = records.map(|line| if line.contains("#dbg_value") { call } else { line }).collect();
    assert_variants_hold(&lines.join("\n"));
}

#[test]
fn a_location_of_another_kind_is_stripped_by_22_and_rejected_by_23() {
    let module = include_str!("../filetests/verifier/debug_info.ll").replace("ret void, !dbg !10", "ret void, !dbg !9");
    assert!(run_verifier(&module, 22).stderr.contains("invalid debug info"));
    assert!(!run_verifier(&module, 23).succeeded());
    let expected = [["invalid-debug-info"], ["invalid-debug-info"], ["llvm-version"]];
    assert_eq!(["auto", "22", "23"].map(|setting| get_rule_ids_under(&module, setting)), expected);
}

#[test]
fn a_later_debug_info_rule_applies_under_auto_only_if_the_producer_has_it() {
    let module = include_str!("../filetests/verifier/debug_nodes.ll")
        .replace("!15 = !DIBasicType()", "!15 = !DIBasicType(line: 1)");
    let get_rules_for =
        |producer| get_rule_ids_under(&format!("{module}!llvm.ident = !{{!99}}\n!99 = !{{!\"{producer}\"}}\n"), "auto");
    assert_eq!(get_rules_for("clang version 23.1.0"), ["invalid-debug-info"]);
    assert_eq!(get_rules_for("clang version 22.1.0"), [""; 0]);
    assert_eq!(get_rules_for("another compiler"), [""; 0]);
}

#[test]
fn debug_info_that_llvm_cannot_drop_is_an_error() {
    let module = "!kept = !{!0}\n!0 = !{!1}\n!1 = !DISubrange(count: 1, upperBound: 1)\n";
    let rules: Vec<_> = get_findings(module).into_iter().map(|(line, rule, _)| (line, rule)).collect();
    assert_eq!(rules, [(0, "invalid-metadata"), (2, "invalid-debug-info")]);
    assert!(!run_llvm_as(module).succeeded());
    assert!(run_llvm_as(module.replace("!kept = !{!0}", "")).succeeded());
}

#[test]
fn a_long_node_is_verified_like_a_short_one() {
    let format_list =
        |format_element: &dyn Fn(usize) -> String| (0..100).map(format_element).collect::<Vec<_>>().join(", ");
    let (members, bounds) =
        (format_list(&|n| format!("!2, i64 {}", 4 * n)), format_list(&|n| format!("i32 {}, i32 {}", 4 * n, 4 * n + 1)));
    let strings = format_list(&|n| format!("\"key{n}\"")).replace(',', "");
    let (scopes, types) = (format_list(&|_| "!1234".into()), format_list(&|_| "!9876".into()));
    let module = format!(
        "define void @f(ptr %p) #0 {{\n  %v = load i32, ptr %p, !tbaa !0, !range !4, !noalias !5\n  ret void\n}}\n\
         attributes #0 = {{ {strings} \"frame-pointer\"=\"all\" }}\n; invalid: invalid-attribute: \"all\" => \"some\"\n\
         !0 = !{{!1, !2, i64 200}}\n; invalid: invalid-tbaa: 200 => 202\n\
         !1 = !{{!\"struct\", {members}}}\n; invalid: invalid-tbaa: i64 396 => i64 0\n; invalid: invalid-tbaa: i64 396 => i32 396\n\
         !2 = !{{!\"int\", !3, i64 0}}\n!3 = !{{!\"root\"}}\n\
         !4 = !{{{bounds}}}\n; invalid: invalid-metadata: i32 397 => i64 397\n; invalid: invalid-metadata: i32 396 => i32 393\n\
         !5 = !{{{scopes}}}\n; invalid: invalid-metadata: }} => , i32 0}}\n\
         !1234 = distinct !{{!1234, !3}}\n!9876 = !DIBasicType(name: \"int\")\n!6 = !{{{types}}}\n!7 = !DISubroutineType(types: !6)\n"
    );
    assert_variants_hold(&module);
    let with_a_tuple = module.replace("!9876}", "!3}");
    assert_eq!(Vec::from_iter(get_findings(&with_a_tuple).iter().map(|finding| finding.1)), ["invalid-debug-info"]);
}

#[test]
fn logical_pointers_exclude_alloca_in_llvm_23() {
    let module = "define void @f() {\n  %slot = alloca i8\n  ret void\n}\n\
                  !llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"require-logical-pointer\", i32 1}\n";
    assert_eq!(get_rule_ids_under(module, "23"), ["llvm-version"]);
    assert!(!run_verifier(module, 23).succeeded());
    assert_variants_hold(&format!("; module-rejected-by: 23\n{module}"));
    assert_variants_hold(&module.replace("i32 1}", "i32 0}"));
}

#[test]
fn a_long_chain_of_types_is_not_a_cycle() {
    let chain: String = (2..400).map(|n| format!("!{n} = !{{!\"t{n}\", !{}, i64 0}}\n", n + 1)).collect();
    let function =
        "define void @f(ptr %p) {\n  store i8 0, ptr %p, !tbaa !0\n  store i8 0, ptr %p, !tbaa !1\n  ret void\n}";
    let tags = "!0 = !{!2, !2, i64 0}\n!1 = !{!2, !399, i64 0}";
    assert_variants_hold(&format!("{function}\n{tags}\n{chain}!400 = !{{!\"root\"}}\n"));
    let cycle = format!("{function}\n{tags}\n{}!400 = !{{!\"root\"}}\n", chain.replace("!9, i64", "!2, i64"));
    assert_eq!(Vec::from_iter(get_findings(&cycle).iter().map(|finding| finding.1)), ["invalid-tbaa"; 2]);
}
