//! `irlens frame` against the frames that LLVM builds.

use irlens_tests::cli::run_irlens;
use irlens_tests::coroutine::build_coroutine;
use irlens_tests::generators::coroutines;
use irlens_tests::llvm::{run_opt_22, run_opt_23};
use serde_json::{Value, json};

fn get_frames(flags: &[&str], ir: &str) -> Vec<Value> {
    let printed = run_irlens(&[&["frame", "--format", "json", "-"], flags].concat(), ir).into_stdout();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_frames_match_llvm(ir: &str) {
    let sharing_modes = [("coro-split<reuse-storage>", &["--reuse"][..]), ("coro-split", &["--no-reuse"])];
    for ((pass, flags), version) in sharing_modes.into_iter().flat_map(|mode| [(mode, "22"), (mode, "23")]) {
        let passes = format!("-passes=coro-early,cgscc({pass})");
        let arguments = [&passes, "-pass-remarks=coro-split", "-disable-output"];
        let remarks = if version == "22" { run_opt_22(&arguments, ir) } else { run_opt_23(&arguments, ir) }.stderr;
        let flags = &[flags, &["--llvm-version", version]].concat();
        let mut expected: Vec<_> = remarks.lines().filter_map(|line| Some(line.split_once("Split ")?.1)).collect();
        let describe = |frame: &Value| {
            format!(
                "'{}' (frame_size={}, align={})",
                frame["function"].as_str().unwrap(),
                frame["size"],
                frame["align"]
            )
        };
        let mut actual: Vec<_> = get_frames(flags, ir).iter().map(describe).collect();
        expected.sort_unstable();
        actual.sort_unstable();
        assert!(!actual.is_empty());
        assert_eq!(actual, expected, "{pass} of LLVM {version}");
    }
}

#[test]
fn random_frames_match_llvm() {
    coroutines::generate_both_forms(2, 40).iter().for_each(|ir| assert_frames_match_llvm(ir));
}

#[test]
fn other_abis_match_llvm_and_report_their_storage() {
    let ir = include_str!("../support/fixtures/other_abis.ll");
    assert_frames_match_llvm(ir);
    let storage: Vec<_> = get_frames(&[], ir).iter().map(|frame| frame["storage"].clone()).collect();
    assert_eq!(
        storage,
        [json!({"kind": "allocated", "size": 8}), json!({"kind": "context", "offset": 32, "size": 112})]
    );
}

#[test]
fn a_suspend_after_resuming_its_own_handle_is_simplified() {
    let body = "BEGIN
        %save = call token @llvm.coro.save(ptr %handle)
        call void @llvm.coro.resume(ptr %handle)
        SUSPEND again %save
        call void @print(i32 %n)";
    let ir = build_coroutine("i32 %n", body);
    assert_frames_match_llvm(&ir);
    assert_eq!(get_frames(&[], &ir)[0]["suspends"], json!([]));
}

#[test]
fn frames_follow_the_llvm_version() {
    let ramp_only = "BEGIN\nSUSPEND a\n%in_ramp = call i1 @llvm.coro.is_in_ramp()
        br i1 %in_ramp, label %ramp, label %destroy\nramp:\ncall void @keep(ptr %pointer)";
    let rematerialized = "BEGIN\n%bits = call i64 @llvm.ctpop.i64(i64 %wide)\n%negated = fneg double %real\nSUSPEND a
        call i32 (ptr, ...) @printf(ptr null, i64 %wide, i64 %bits, double %real, double %negated)";
    for (body, expected) in [(ramp_only, [32, 24]), (rematerialized, [56, 40])] {
        let ir = build_coroutine("ptr %pointer, i64 %wide, double %real", body);
        assert_frames_match_llvm(&ir);
        assert_eq!(
            ["22", "23"].map(|version| get_frames(&["--llvm-version", version], &ir)[0]["size"].clone()),
            expected
        );
    }
}

const SHARING: &str = "%first = alloca [3 x i32]
    %second = alloca i16
    BEGIN
    %narrow = trunc i64 %wide to i32
    call void @llvm.lifetime.start.p0(ptr %first)
    call void @keep(ptr %first)
    %a.state = call i8 @llvm.coro.suspend(token none, i1 false)
    call void @llvm.lifetime.end.p0(ptr %first)
    switch i8 %a.state, label %done [i8 0, label %a i8 1, label %destroy]
    a:
    call void @print(i32 %narrow)
    call void @llvm.lifetime.start.p0(ptr %second)
    call void @keep(ptr %second)
    SUSPEND b
    call void @llvm.lifetime.end.p0(ptr %second)";

#[test]
fn the_table_shows_shared_fields_padding_and_suspends() {
    let ir = build_coroutine("i64 %wide", SHARING);
    insta::assert_snapshot!(run_irlens(&["frame", "-"], &ir).into_stdout());
    let sizes = get_frames(&["--largest-first", "--no-reuse"], &ir)[0]["fields"].clone();
    let sizes: Vec<_> = sizes.as_array().unwrap().iter().map(|field| field["size"].as_u64().unwrap()).collect();
    assert_eq!(sizes, [12, 8, 8, 8, 2, 1, 1]);
}

#[test]
fn an_optnone_coroutine_has_the_frame_of_the_o0_pipeline() {
    let ir = build_coroutine("i64 %wide", SHARING).replace("presplitcoroutine", "noinline optnone presplitcoroutine");
    let frame = &get_frames(&[], &ir)[0];
    let remarks = run_opt_22(&["-passes=default<O0>", "-pass-remarks=coro-split", "-disable-output"], &ir).stderr;
    assert!(remarks.contains(&format!("frame_size={},", frame["size"])), "{frame}\n{remarks}");
    assert_eq!(frame["accuracy"], "exact");
    let has_shared_field = |frame: &Value| {
        frame["fields"].as_array().unwrap().iter().any(|field| field["values"].as_array().unwrap().len() > 1)
    };
    assert!(!has_shared_field(frame));
    assert!(has_shared_field(&get_frames(&["--reuse"], &ir)[0]));

    let with_inlined_call = ir.replace("@keep(ptr %second)", "@keep(ptr %second) alwaysinline");
    assert_eq!(get_frames(&[], &with_inlined_call)[0]["accuracy"], "before-always-inline");
}

#[test]
fn the_frame_of_unoptimized_ir_is_marked_as_preliminary() {
    let body = "%n.addr = alloca i32\nBEGIN\nstore i32 %n, ptr %n.addr\nSUSPEND a\n%value = load i32, ptr %n.addr";
    let text = run_irlens(&["frame", "-"], build_coroutine("i32 %n", body)).into_stdout();
    assert!(text.contains("optimization will change the size"), "{text}");
    assert_eq!(get_frames(&[], &build_coroutine("i64 %wide", SHARING))[0]["accuracy"], "unknown");
}

#[test]
fn a_custom_abi_has_no_layout_and_is_not_split() {
    let ir = "define ptr @f(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin.custom.abi(token %id, ptr %memory, i32 0)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
";
    for (flags, expected_success) in [(&[][..], true), (&["--function", "f"], false)] {
        let output = run_irlens(&[&["frame", "-"], flags].concat(), ir);
        assert_eq!((output.succeeded(), output.stdout.as_str()), (expected_success, ""));
        assert!(output.stderr.contains("a plugin of `coro-split` determines its frame"), "{}", output.stderr);
    }
    assert_eq!(run_irlens(&["apply", "split-coroutine", "-"], ir).stdout, ir);
}

#[test]
fn an_unknown_function_and_invalid_ir_are_errors() {
    let ir = build_coroutine("i64 %wide", SHARING);
    let unknown = run_irlens(&["frame", "--function", "print", "-"], &ir);
    assert!(!unknown.succeeded() && unknown.stderr.contains("has no coroutine `@print`"), "{}", unknown.stderr);
    let invalid = run_irlens(&["frame", "-"], ir.replace("i32 %narrow)", "i32 %missing)"));
    assert!(!invalid.succeeded() && invalid.stdout.is_empty() && invalid.stderr.contains("invalid"));
}
