//! Coroutines that a naive split miscompiles: each is split correctly, or is blocked with a reason.

use irlens_tests::cli::{run_apply, run_check};
use irlens_tests::coroutine::{append_driver, build_coroutine};
use irlens_tests::llvm::{assert_valid, compile_and_run, run_opt_23};

use super::split_coroutine::run_split_coroutine;

#[track_caller]
fn assert_blocked(ir: &str, rule: &str, reason: &str) {
    assert_valid(ir);
    let findings = run_check(&["--all"], ir);
    let blocker = findings.iter().find(|finding| finding["code"] == rule);
    let message = blocker.unwrap_or_else(|| panic!("no `{rule}` in {findings:?}"))["message"].as_str().unwrap();
    assert!(message.contains(reason), "{message}");
    assert_eq!(run_apply("split-coroutine", &["--beyond-llvm"], ir), ir);
}

/// Expands `START name` and `END name` to lifetime markers.
fn expand_markers(body: &str) -> String {
    let expand = |line: &str| match line.trim().split_once(' ') {
        Some(("START", name)) => format!("call void @llvm.lifetime.start.p0(ptr %{name})\n"),
        Some(("END", name)) => format!("call void @llvm.lifetime.end.p0(ptr %{name})\n"),
        _ => format!("{line}\n"),
    };
    body.lines().map(expand).collect()
}

/// Runs the split coroutine, which is resumed once from a deeper stack frame than that of the ramp.
#[track_caller]
fn split_and_execute(parameters: &str, arguments: &str, body: &str) -> String {
    let module = append_driver(&build_coroutine(parameters, &expand_markers(body)), arguments, 1)
        .replace("  call void @llvm.coro.resume(ptr %handle)", "  call void @resume_on_deeper_stack(ptr %handle)");
    let support = "@five = global i32 5
define ptr @advance(ptr %start) {\n  %end = getelementptr i8, ptr %start, i64 3\n  ret ptr %end\n}
define void @resume_on_deeper_stack(ptr %handle) {
  %padding = alloca [1024 x i8]
  call void @llvm.memset.p0.i64(ptr %padding, i8 -1, i64 1024, i1 true)
  call void @llvm.coro.resume(ptr %handle)
  ret void\n}\n";
    compile_and_run(&run_split_coroutine(&[], &(module + support)))
}

#[test]
fn a_value_computed_from_a_stack_address_is_spilled() {
    let start = "%text = alloca [8 x i8]\nBEGIN\nSTART text\n%end = call ptr @advance(ptr %text)";
    let difference =
        "%high = ptrtoint ptr %end to i32\n%low = ptrtoint ptr %text to i32\n%result = sub i32 %high, %low";
    let comparison = "%third = getelementptr i8, ptr %text, i64 3\n%is_equal = icmp eq ptr %third, %end
        %result = select i1 %is_equal, i32 3, i32 0";
    for computation in [difference, comparison] {
        for body in [
            format!("{start}\n{computation}\nEND text\nSUSPEND a"),
            format!("{start}\nEND text\nSUSPEND a\n{computation}"),
        ] {
            assert_eq!(split_and_execute("", "", &format!("{body}\ncall void @print(i32 %result)")), "3 ", "{body}");
        }
    }
}

#[test]
fn an_address_that_is_carried_into_the_next_lifetime_stays_valid() {
    for (save, restore) in [
        ("store ptr %cell, ptr %holder", "%pointer = load ptr, ptr %holder"),
        ("store ptr %cell, ptr %holder\n%bits = load i64, ptr %holder", "%pointer = inttoptr i64 %bits to ptr"),
        ("%pair = insertvalue { ptr } poison, ptr %cell, 0", "%pointer = extractvalue { ptr } %pair, 0"),
    ] {
        let body = format!(
            "%cell = alloca i32\n%holder = alloca ptr\nBEGIN\nSTART cell\n{save}\nEND cell\nSUSPEND a
             START cell\n{restore}\nstore i32 1, ptr %cell\nstore i32 2, ptr %pointer
             %value = load i32, ptr %cell\nEND cell\ncall void @print(i32 %value)"
        );
        assert_eq!(split_and_execute("", "", &body), "2 ", "{save}");
    }
}

#[test]
fn a_byval_argument_has_one_copy_once_it_is_written_or_captured() {
    let print = "%value = load i32, ptr %box\ncall void @print(i32 %value)";
    for (body, expected) in [
        (format!("BEGIN\nstore i32 6, ptr %box\nSUSPEND a\n{print}"), "6 "),
        (format!("store i32 6, ptr %box\nBEGIN\nSUSPEND a\n{print}"), "6 "),
        (format!("BEGIN\n%own = freeze ptr %box\nSUSPEND a\nstore i32 7, ptr %own\n{print}"), "7 "),
        (
            format!(
                "BEGIN\nstore ptr %box, ptr @shared\nSUSPEND a\n%own = load ptr, ptr @shared\nstore i32 8, ptr %own\n{print}"
            ),
            "8 ",
        ),
        (
            format!(
                "BEGIN\nbr label %loop\nloop:\n{print}\n%sum = add i32 %value, 10\nstore i32 %sum, ptr %box\nSUSPEND a\nbr label %loop\nunused:"
            ),
            "5 15 ",
        ),
    ] {
        assert_eq!(split_and_execute("ptr byval(i32) %box", "ptr byval(i32) @five", &body), expected, "{body}");
    }
}

#[test]
fn a_stale_or_misaligned_address_blocks_the_split() {
    for (body, reason) in [
        ("BEGIN\nstore ptr %box, ptr @shared\nSUSPEND a", "has no field in the frame"),
        ("call void @keep(ptr %box)\nBEGIN\nSUSPEND a\ncall void @peek(ptr %box)", "at its original address"),
        ("%cell = alloca i32\ncall void @keep(ptr %cell)\nBEGIN\nSUSPEND a", "escapes before the frame exists"),
        ("%cell = alloca i32\n%bits = ptrtoint ptr %cell to i64\nBEGIN\nSUSPEND a", "escapes before the frame exists"),
        (
            "%cell = alloca i32\ncall void @print(i32 0) [ \"registry\"(ptr %cell) ]\nBEGIN\nSUSPEND a",
            "escapes before the frame exists",
        ),
        (
            "%cell = alloca i32\nbr label %head\nhead:\n%again = call i1 @offer(ptr null)
             br i1 %again, label %start, label %latch\nlatch:\ncall void @keep(ptr %cell)\nbr label %head
             start:\nBEGIN\nSUSPEND a",
            "escapes before the frame exists",
        ),
        ("%line = alloca i8, align 64\nBEGIN\ncall void @keep(ptr %line)\nSUSPEND a", "aligned to 64"),
        (
            "%cell = alloca i32\nBEGIN\nstore i32 1, ptr %cell\nSUSPEND a
             call void @llvm.coro.end(ptr %handle, i1 true, token none)\n%value = load i32, ptr %cell",
            "would be lost at a suspend",
        ),
    ] {
        assert_blocked(&build_coroutine("ptr byval(i32) %box", body), "split-broken-coroutine", reason);
    }
}

#[test]
fn an_unsupported_construct_blocks_the_split() {
    let cases = [
        (
            "",
            "BEGIN\n%value = callbr i32 asm \"\", \"=r,!i\"() to label %destroy [label %next]
              next:\nSUSPEND a\ncall void @print(i32 %value)",
            "`callbr`",
        ),
        (
            "",
            "BEGIN\nbr label %loop\nloop:\n%node = alloca i32\ncall void @keep(ptr %node)\nSUSPEND a
              br label %loop\nunused:",
            "each iteration",
        ),
        (
            "i32 %n, ...",
            "%list = alloca [3 x ptr]\nBEGIN\nSUSPEND a\ncall void @llvm.va_start.p0(ptr %list)",
            "stack frame",
        ),
        (
            "",
            "BEGIN\n%base = call ptr @llvm.frameaddress.p0(i32 0)\nSUSPEND a\ncall void @keep(ptr %base)",
            "stack frame",
        ),
        ("", "%cell = alloca i32\ncall void (...) @llvm.localescape(ptr %cell)\nBEGIN\nSUSPEND a", "stack frame"),
        ("", "BEGIN\nSUSPEND a\n%caller = call ptr @llvm.returnaddress(i32 0)", "caller"),
        ("", "BEGIN\nSUSPEND a\n%result = musttail call ptr @task()\nret ptr %result\nunused:", "caller"),
        ("", "BEGIN\n%first = call i32 @next() returns_twice\nSUSPEND a", "return twice"),
        (
            "",
            "BEGIN\n%top = call ptr @llvm.stacksave.p0()\nSUSPEND a\ncall void @llvm.stackrestore.p0(ptr %top)",
            "stack pointer",
        ),
        (
            "",
            "%cell = alloca i32, addrspace(5)\nBEGIN\nstore i32 1, ptr addrspace(5) %cell\nSUSPEND a
              %value = load i32, ptr addrspace(5) %cell",
            "address space",
        ),
        (
            "",
            "%error = alloca swifterror ptr\nBEGIN\nstore ptr null, ptr %error\nSUSPEND a\n%value = load ptr, ptr %error",
            "on the stack",
        ),
        ("ptr swifterror %error", "BEGIN\nSUSPEND a\nstore ptr null, ptr %error", "`swifterror`"),
        ("ptr inalloca(i32) %arguments", "BEGIN\nSUSPEND a\ncall void @peek(ptr %arguments)", "caller's stack"),
        ("", "BEGIN\n%block.token = call token @llvm.coro.alloca.alloc.i32(i32 4, i32 4)\nSUSPEND a", "switch ABI"),
        (
            "",
            "BEGIN\n%outer = call token @llvm.coro.save(ptr %handle)\nSUSPEND a\nSUSPEND b %outer",
            "separated from its save",
        ),
    ];
    for (parameters, body, reason) in cases {
        assert_blocked(&build_coroutine(parameters, body), "split-unsupported-construct", reason);
    }
    let harvard =
        build_coroutine("", "BEGIN\nSUSPEND a").replace(") presplitcoroutine", ") addrspace(1) presplitcoroutine");
    assert_blocked(&harvard, "split-unsupported-construct", "address space 0");
}

#[test]
fn a_spill_is_not_reloaded_from_a_freed_frame() {
    let release = "%dead = call ptr @llvm.coro.free(token %id, ptr %handle)
        call void @llvm.memset.p0.i64(ptr %dead, i8 0, i64 24, i1 true)\ncall void @free(ptr %dead)\nbr label %report
        report:\ncall void @print(i32 %count)\nbr label %done\nunused:";
    let straight = "BEGIN\n%count = call i32 @llvm.fshl.i32(i32 %n, i32 0, i32 0)\nSUSPEND a";
    let looping = "BEGIN\nbr label %head\nhead:\n%count = phi i32 [ %n, %entry ], [ %next, %a ]
        %is_last = icmp eq i32 %count, 9\nbr i1 %is_last, label %exit, label %wait
        wait:\nSUSPEND a\n%next = add i32 %count, 1\n%stops = icmp eq i32 %count, 4
        br i1 %stops, label %exit, label %head\nexit:";
    for (start, argument, expected) in [(straight, "i32 4", "4 "), (looping, "i32 4", "4 "), (looping, "i32 8", "9 ")] {
        assert_eq!(split_and_execute("i32 %n", argument, &format!("{start}\n{release}")), expected);
    }
}

#[test]
fn a_dynamic_alloca_between_two_suspends_is_supported() {
    let body = "%saved = alloca ptr\nBEGIN\nSUSPEND a\n%top = call ptr @llvm.stacksave.p0()\nstore ptr %top, ptr %saved
        %row = alloca i32, i32 %n\nstore i32 %n, ptr %row\n%value = load i32, ptr %row\ncall void @print(i32 %value)
        %old = load ptr, ptr %saved\ncall void @llvm.stackrestore.p0(ptr %old)";
    assert_eq!(split_and_execute("i32 %n", "i32 4", body), "4 ");
}

#[test]
fn the_alloca_of_a_catchpad_stays_on_the_stack() {
    let create_module = |tail: &str| {
        let body = format!(
            "%exception = alloca i32\nBEGIN\nstore i32 0, ptr %exception\nSUSPEND a\ninvoke void @print(i32 0) to label %destroy unwind label %dispatch
             dispatch:\n%handlers = catchswitch within none [label %catch] unwind to caller
             catch:\n%pad = catchpad within %handlers [ptr @shared, i32 0, ptr %exception]
             call void @keep(ptr %exception) [ \"funclet\"(token %pad) ]\ncatchret from %pad to label %caught\ncaught:\n{tail}"
        );
        build_coroutine("", &body).replace("presplitcoroutine", "presplitcoroutine personality ptr @__CxxFrameHandler3")
            + "declare i32 @__CxxFrameHandler3(...)\n"
    };
    let result = run_split_coroutine(&[], &create_module(""));
    assert!(result.split_once("void @task.resume(").unwrap().1.contains("%exception = alloca"), "{result}");
    run_opt_23(&[], &result).into_stdout();
    let used_later = create_module("SUSPEND b\ncall void @peek(ptr %exception)");
    assert_blocked(&used_later, "split-unsupported-construct", "`catchpad`");
}

#[test]
fn llvm_23_resumes_with_the_c_calling_convention() {
    let ir = append_driver(&build_coroutine("i32 %n", "BEGIN\nSUSPEND a\ncall void @print(i32 %n)"), "i32 7", 1)
        .replace("  call void @free(", "  call void @llvm.coro.dead(ptr %handle)\n  call void @free(");
    let result = run_apply("split-coroutine", &["--llvm-version", "23"], &ir);
    assert!(result.contains("define internal void @task.resume("), "{result}");
    let optimized = run_opt_23(&["-passes=default<O2>"], &result).into_stdout();
    let main = optimized.split_once("@main()").unwrap().1;
    assert!(main.contains("i32 7") && !main.contains("unreachable"), "{optimized}");
}

#[test]
fn llvm_23_copies_an_array_alloca() {
    let body = "%row = alloca i32, i32 8\n%cell = getelementptr i32, ptr %row, i32 6\nstore i32 9, ptr %cell
        BEGIN\nSUSPEND a\n%value = load i32, ptr %cell\ncall void @print(i32 %value)";
    let ir = append_driver(&build_coroutine("", body), "", 1);
    run_opt_23(&["-passes=coro-early,cgscc(coro-split)"], &ir).into_stdout();
    let result = run_apply("split-coroutine", &["--llvm-version", "23"], &ir);
    assert!(result.contains("@task.resume"));
    assert_eq!(compile_and_run(&result), "9 ");
}
