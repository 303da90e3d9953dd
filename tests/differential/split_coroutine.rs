//! A coroutine that irlens splits prints the same output as one that LLVM splits.

use irlens_tests::cli::{run_apply, run_check, run_irlens};
use irlens_tests::coroutine::{append_driver, build_coroutine};
use irlens_tests::filetest::assert_hazards_match_directives;
use irlens_tests::generators::coroutines;
use irlens_tests::llvm::{assert_valid, compile_and_run, compile_to_ir, run_opt_22, run_passes};

use super::coroutine_frames::assert_frames_match_llvm;

#[track_caller]
pub fn run_split_coroutine(flags: &[&str], ir: &str) -> String {
    let result = run_apply("split-coroutine", &[&["--llvm-version", "22"], flags].concat(), ir);
    assert!(!result.contains("call i8 @llvm.coro.suspend"), "{result}");
    assert_valid(&result);
    result
}

fn get_verdicts(ir: &str) -> Vec<String> {
    let findings = run_check(&["--all", "--llvm-version", "22"], ir)
        .into_iter()
        .filter(|finding| finding["transform"] == "split-coroutine");
    findings
        .map(|finding| format!("{} {}", finding["code"].as_str().unwrap(), finding["verdict"].as_str().unwrap()))
        .collect()
}

#[test]
fn random_coroutines_keep_their_output() {
    for ir in coroutines::generate_both_forms(4, 12) {
        assert_eq!(compile_and_run(&run_split_coroutine(&[], &ir)), compile_and_run(&ir));
    }
}

#[test]
fn cpp_tasks_match_llvm_in_frames_and_output_and_have_no_hazards() {
    let source = include_str!("fixtures/tasks.cpp");
    let raw = compile_to_ir(&["-x", "c++", "-std=c++20", "-g"], source);
    let inlined = run_passes("function(sroa),cgscc(inline),function(sroa,simplifycfg)", &raw);
    let expected = compile_and_run(&raw);
    assert!(expected.contains("escaped") && expected.contains("caught 3"), "{expected}");
    assert_frames_match_llvm(&raw);
    assert_frames_match_llvm(&inlined);
    assert_hazards_match_directives(&inlined);
    for ir in [raw.replace("mustprogress presplit", "noinline optnone presplit"), inlined] {
        let result = run_apply("relocate-after-begin,split-coroutine", &[], &ir);
        assert!(!result.contains("call i8 @llvm.coro.suspend") && result.contains("musttail call"));
        assert_eq!(compile_and_run(&result), expected);
    }
}

#[test]
fn a_caller_can_still_elide_the_allocation() {
    let ir = build_coroutine("i32 %n", "BEGIN\nSUSPEND a\ncall void @print(i32 %n)\nSUSPEND b").replace(
        "  %memory = call ptr @malloc(i64 %size)",
        "  %needed = call i1 @llvm.coro.alloc(token %id)\n  br i1 %needed, label %allocate, label %start\nallocate:
  %heap = call ptr @malloc(i64 %size)\n  br label %start\nstart:\n  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]",
    );
    let ir = append_driver(&ir, "i32 7", 1)
        .replace("  ret i32 0", "  call void @llvm.coro.destroy(ptr %handle)\n  ret i32 0");
    let optimized = run_passes("default<O2>", &run_split_coroutine(&[], &ir));
    assert!(!optimized.split_once("@main()").unwrap().1.contains("call dereferenceable_or_null"), "{optimized}");
    assert_eq!(compile_and_run(&optimized), "7 ");
}

#[test]
fn typed_pointers_stay_typed() {
    let result = run_apply(
        "split-coroutine",
        &["--llvm-version", "14"],
        include_str!("../support/fixtures/typed_pointer_coroutine.ll"),
    );
    assert_valid(&result);
    assert!(!result.contains(" ptr") && !result.contains("coroutine.presplit"));
    insta::assert_snapshot!(result);
}

#[test]
fn windows_funclets_stay_valid() {
    let source = "namespace std {
          template <class R, class...> struct coroutine_traits { using promise_type = typename R::promise_type; };
          template <class = void> struct coroutine_handle {
            coroutine_handle() = default;
            template <class P> coroutine_handle(coroutine_handle<P>) noexcept {}
            static coroutine_handle from_address(void *) noexcept;
          };
        }
        struct Wait { bool await_ready() noexcept; void await_suspend(std::coroutine_handle<>) noexcept; void await_resume() noexcept; };
        struct Job { struct promise_type {
          Job get_return_object(); Wait initial_suspend(); Wait final_suspend() noexcept; void return_void(); void unhandled_exception();
        }; };
        struct Guard { ~Guard(); };
        void work(int);
        Job job(int n) { Guard guard; try { co_await Wait{}; work(n); } catch (int) { work(0); } co_await Wait{}; }";
    let ir = compile_to_ir(&["-x", "c++", "-std=c++20", "--target=x86_64-pc-windows-msvc"], source);
    assert!(run_split_coroutine(&[], &ir).contains("cleanupret from"));
}

#[test]
fn byval_arguments_early_stores_and_simplified_suspends_are_preserved() {
    let body = "%pair = alloca [2 x i32]
        %second = getelementptr i32, ptr %pair, i32 1
        %other = alloca i32
        %either = select i1 false, ptr %other, ptr %second
        store i32 4, ptr %second
        BEGIN
        %save = call token @llvm.coro.save(ptr %handle)
        call void @llvm.coro.resume(ptr %handle)
        SUSPEND a %save
        SUSPEND b
        %four = load i32, ptr %either
        call void @print(i32 %four)
        %five = load i32, ptr %box
        call void @print(i32 %five)";
    let ir = append_driver(&build_coroutine("ptr byval(i32) %box", body), "ptr byval(i32) @five", 1)
        + "@five = global i32 5\n";
    assert_eq!(compile_and_run(&run_split_coroutine(&[], &ir)), "4 5 ");
}

#[test]
fn beyond_llvm_splits_coroutines_on_which_llvm_aborts() {
    let late =
        "BEGIN\n%first = load i32, ptr %cell\nSUSPEND a\n%value = load i32, ptr %cell\ncall void @print(i32 %value)";
    for (rule, early) in [
        ("split-unknown-alias", "%row = alloca [8 x i32]\n%cell = getelementptr i32, ptr %row, i32 %n"),
        ("split-array-copy", "%row = alloca i32, i32 8\n%cell = getelementptr i32, ptr %row, i32 6"),
    ] {
        let ir =
            append_driver(&build_coroutine("i32 %n", &format!("{early}\nstore i32 42, ptr %cell\n{late}")), "i32 3", 1);
        let flags = ["-passes=cgscc(coro-split)", "-disable-output", "-disable-symbolication"];
        assert!(!run_opt_22(&flags, &ir).succeeded());
        assert_eq!(get_verdicts(&ir), [format!("{rule} conservative")]);
        assert_eq!(run_apply("split-coroutine", &["--llvm-version", "22"], &ir), ir);
        for ir in [ir.replace("presplitcoroutine", "noinline optnone presplitcoroutine"), ir] {
            assert_eq!(compile_and_run(&run_split_coroutine(&["--beyond-llvm"], &ir)), "42 ");
        }
    }
}

#[test]
fn near_misses_stay_blocked_beyond_llvm() {
    let late = "store i32 42, ptr %cell\nBEGIN\nSUSPEND a\n%value = load i32, ptr %cell";
    for (verdict, early) in [
        (
            "split-unknown-alias required",
            "%one = alloca i32\nbr i1 %flag, label %other, label %on\nother:\nbr label %on\non:\n%cell = phi ptr [ %one, %entry ], [ @shared, %other ]",
        ),
        ("split-dynamic-alloca required", "%cell = alloca i32, i32 %n"),
    ] {
        let ir = build_coroutine("i32 %n, i1 %flag", &format!("{early}\n{late}"));
        assert_eq!(get_verdicts(&ir), [verdict]);
        assert_eq!(run_apply("split-coroutine", &["--beyond-llvm"], &ir), ir);
    }
    assert_eq!(get_verdicts(include_str!("../support/fixtures/other_abis.ll")), ["split-other-abi required"; 2]);
}

#[track_caller]
fn assert_not_split(ir: &str, reason: &str) {
    assert_valid(ir);
    let output = run_irlens(&["apply", "split-coroutine", "-"], ir);
    assert!(output.stderr.contains(reason), "{}", output.stderr);
    assert!(output.stdout == ir);
}

#[test]
fn an_indirectbr_after_a_suspend_blocks_the_split() {
    let body = "BEGIN
        br label %dispatch
        dispatch:
        %flag = load i1, ptr @shared
        %target = select i1 %flag, ptr blockaddress(@task, %wait), ptr blockaddress(@task, %stop)
        indirectbr ptr %target, [label %wait, label %stop]
        wait:
        SUSPEND a
        br label %dispatch
        stop:";
    assert_not_split(&build_coroutine("", body), "and also runs after a suspend");
}

#[test]
fn rematerialization_is_bounded() {
    let chain = |length: usize, suspends: usize| {
        let additions: String = (0..length).map(|step| format!("%v{} = add i32 %v{step}, 1\n", step + 1)).collect();
        let uses: String =
            (0..suspends).map(|index| format!("SUSPEND s{index}\ncall void @print(i32 %v{length})\n")).collect();
        build_coroutine("i32 %v0", &format!("BEGIN\n{additions}{uses}"))
    };
    assert_eq!(compile_and_run(&run_split_coroutine(&[], &append_driver(&chain(5, 2), "i32 1", 2))), "6 6 ");
    assert_not_split(&chain(600, 100), "too much arithmetic");
}

#[test]
fn a_thread_local_address_is_not_rematerialized() {
    let body = "BEGIN\n%own = getelementptr i32, ptr @count, i32 %n\nSUSPEND a\ncall void @keep(ptr %own)";
    assert_not_split(&build_coroutine("i32 %n", body), "possibly on another thread");
}

#[test]
fn a_thread_local_address_is_spilled_after_its_alloca_or_phi_is_removed() {
    let slot = "%slot = alloca ptr\nBEGIN\nstore ptr @count, ptr %slot\nSUSPEND a\n%own = load ptr, ptr %slot";
    let phi = "BEGIN\nbr i1 %c, label %left, label %right
        left:\ncall void @print(i32 1)\nbr label %join
        right:\ncall void @print(i32 1)\nbr label %join
        join:\n%own = phi ptr [ @count, %left ], [ @count, %right ]\nSUSPEND a";
    for (transform, body) in [("promote-alloca", slot), ("hoist-common", phi), ("sink-common", phi)] {
        let result =
            run_apply(transform, &[], &build_coroutine("i1 %c", &format!("{body}\ncall void @keep(ptr %own)")));
        assert!(result.find("freeze ptr @count").unwrap() < result.find("%a.state =").unwrap(), "{result}");
        assert!(run_split_coroutine(&[], &result).contains("@keep(ptr %on.this.thread.reload"), "{result}");
    }
}

#[test]
fn rotation_computes_a_thread_local_address_before_the_suspend_in_its_header() {
    let body = "BEGIN\nbr label %head
        head:\n%own = phi ptr [ @count, %entry ], [ null, %body ]
        %state = call i8 @llvm.coro.suspend(token none, i1 false)
        %resumed = icmp eq i8 %state, 0\nbr i1 %resumed, label %body, label %left
        body:\ncall void @keep(ptr %own)\nbr label %head\nleft:";
    let result = run_apply("rotate-loop", &[], &build_coroutine("", body));
    assert_valid(&result);
    assert!(result.find("freeze ptr @count").unwrap() < result.find("@llvm.coro.suspend").unwrap(), "{result}");
}

#[test]
fn resume_functions_drop_attributes_that_hold_only_for_the_ramp() {
    for attributes in ["presplitcoroutine willreturn allocsize(0) cold", "#9"] {
        let ir = build_coroutine("i64 %n", "BEGIN\nSUSPEND a").replace("presplitcoroutine", attributes)
            + "attributes #9 = { presplitcoroutine willreturn allocsize(0) cold }\n";
        let printed = irlens_tests::llvm::run_passes("verify", &run_apply("split-coroutine", &[], &ir));
        let get_definition = |name: &str| {
            printed.split("\n\n").find(|function| function.contains("\ndefine") && function.contains(name)).unwrap()
        };
        assert!(
            get_definition("ptr @task(").starts_with("; Function Attrs: cold willreturn allocsize(0)\n"),
            "{printed}"
        );
        assert!(get_definition("void @task.resume(").starts_with("; Function Attrs: cold\n"), "{printed}");
    }
}

/// Returns the text of the resume, destroy or cleanup function `name`.
fn get_clone_text<'a>(module: &'a str, name: &str) -> &'a str {
    module.split("\n}\n").find(|function| function.contains(&format!("void @{name}(ptr nonnull"))).unwrap()
}

#[test]
fn a_shared_cleanup_does_not_keep_the_body_in_the_destroy_function() {
    let body = "BEGIN
        %state = call i8 @llvm.coro.suspend(token none, i1 false)
        switch i8 %state, label %done [i8 0, label %ready i8 1, label %dropped]
        ready:\nbr label %cleanup
        dropped:\nbr label %cleanup
        cleanup:\n%way = phi i32 [ 0, %ready ], [ 2, %dropped ]\ncall void @print(i32 1)\nbr label %outer
        outer:\n%again = phi i32 [ %way, %cleanup ]\nswitch i32 %again, label %destroy [i32 0, label %on]
        on:\ncall void @print(i32 2)";
    let result = run_split_coroutine(&[], &build_coroutine("", body));
    assert!(get_clone_text(&result, "task.resume").contains("@print(i32 2)"));
    for (name, freed) in [("task.destroy", "@free(ptr %handle)"), ("task.cleanup", "@free(ptr null)")] {
        let function = get_clone_text(&result, name);
        assert!(
            function.contains("@print(i32 1)") && !function.contains("@print(i32 2)") && function.contains(freed),
            "{function}"
        );
    }
}

#[test]
fn conditions_evaluated_in_the_ramp_keep_their_value() {
    let phi = "BEGIN\nbr label %head
        head:\n%is_first = phi i1 [ true, %entry ], [ false, %latch ]\nSUSPEND a";
    let in_ramp = "BEGIN\nbr label %head\nhead:\n%is_first = call i1 @llvm.coro.is_in_ramp()\nSUSPEND a";
    let rest = "br i1 %is_first, label %first, label %latch
        first:\ncall void @print(i32 %n)\nbr label %latch
        latch:\ncall void @print(i32 0)\nbr label %head\nunused:";
    for start in [phi, in_ramp] {
        let ir = append_driver(&build_coroutine("i32 %n", &format!("{start}\n{rest}")), "i32 7", 2);
        assert_eq!([compile_and_run(&run_split_coroutine(&[], &ir)), compile_and_run(&ir)], ["7 0 0 "; 2]);
    }
}

#[test]
fn an_alloca_that_llvm_wrongly_leaves_on_the_stack_is_in_the_frame() {
    let [start, end] = ["start", "end"].map(|marker| format!("call void @llvm.lifetime.{marker}.p0(ptr %slot)"));
    let store = "store i32 42, ptr %slot";
    for (attributes, before, after) in [
        ("", format!("{start}\n{end}\n{start}\n{store}"), "%cell = getelementptr i8, ptr %slot, i32 0".to_owned()),
        ("", format!("{store}\n%cell = freeze ptr %slot"), String::new()),
        (
            "",
            format!("{store}\n%old = atomicrmw xchg ptr @shared, ptr %slot monotonic"),
            "%cell = load ptr, ptr @shared".into(),
        ),
        (
            "",
            format!(
                "{store}\n%pair = insertvalue {{ ptr }} poison, ptr %slot, 0\n%cell = extractvalue {{ ptr }} %pair, 0"
            ),
            String::new(),
        ),
        (
            "noinline optnone ",
            format!("{start}\n%cell = getelementptr i8, ptr %slot, i32 0\n{end}"),
            format!("{start}\n{store}"),
        ),
    ] {
        let last = if before.contains(&start) { &end } else { "" };
        let body = format!(
            "%slot = alloca i32\nBEGIN\n{before}\nSUSPEND a\n{after}\ncall void @print(i32 0)
             %value = load i32, ptr %cell\ncall void @print(i32 %value)\n{last}"
        );
        let ir =
            append_driver(&build_coroutine("", &body), "", 1).replace("presplit", &format!("{attributes}presplit"));
        let result = run_split_coroutine(&[], &ir);
        assert!(!result.contains("alloca"), "{result}");
        assert_eq!(compile_and_run(&result), "0 42 ");
    }
}

#[test]
fn a_dangling_pointer_to_copied_memory_blocks_the_split() {
    let byval = "BEGIN\n%own = freeze ptr %box\nSUSPEND a\ncall void @peek(ptr %own)";
    let joined = "%slot = alloca i32\nstore i32 0, ptr %slot\nbr i1 %fails, label %out, label %on
        out:\n%code = load i32, ptr %slot\ncall void @print(i32 %code)\nret ptr null
        on:\nBEGIN\ncall void @keep(ptr %slot)\n%late = call i1 @offer(ptr null)\nbr i1 %late, label %NEXT, label %wait
        wait:\nSUSPEND a";
    let build_with = |body: &str| build_coroutine("ptr byval(i32) %box, i1 %fails", body);
    let stored = "%slot = alloca i32\n%holder = alloca ptr\nstore ptr %slot, ptr %holder\nBEGIN\nSUSPEND a
        %own = load ptr, ptr %holder\ncall void @peek(ptr %own)";
    assert_hazards_match_directives(&build_with(
        &stored.replace("\nBEGIN", " ; hazard: escape-before-coro-begin\nBEGIN"),
    ));
    for ir in [build_with(byval), build_with(stored), build_with(&joined.replace("NEXT", "out"))] {
        assert_valid(&ir);
        assert_eq!(get_verdicts(&ir), ["split-broken-coroutine required"]);
        assert_eq!(run_apply("split-coroutine", &["--beyond-llvm"], &ir), ir);
    }
    run_split_coroutine(&[], &build_with(&joined.replace("NEXT", "wait")));
}

#[test]
fn a_dead_alloca_is_not_copied_over_a_live_one() {
    let lifetime = |name: &str, between: &str| {
        format!(
            "call void @llvm.lifetime.start.p0(ptr %{name})\nstore i32 1, ptr %{name}\n{between}\ncall void @llvm.lifetime.end.p0(ptr %{name})"
        )
    };
    let suspend = "call i8 @llvm.coro.suspend(token none, i1 false)";
    let parts = [lifetime("dead", ""), lifetime("live", &format!("BEGIN\n{suspend}")), lifetime("dead", suspend)];
    let body = format!("%live = alloca i32\n%dead = alloca i32\n{}", parts.join("\n"));
    assert_not_split(&build_coroutine("", &body), "shares its field");
}

#[test]
fn a_live_alloca_shares_no_field() {
    let marker = |kind: &str, pointer: &str| format!("call void @llvm.lifetime.{kind}.p0(ptr %{pointer})");
    let body = [
        "%first = alloca i32\n%second = alloca i32\nBEGIN",
        &marker("start", "first"),
        "store i32 1, ptr %first
         %state = call i8 @llvm.coro.suspend(token none, i1 false)
         switch i8 %state, label %on [i8 -1, label %done i8 1, label %done]\non:",
        &marker("start", "second"),
        "store i32 2, ptr %second\n%value = load i32, ptr %first\ncall void @print(i32 %value)",
        &marker("end", "first"),
        "SUSPEND b",
        &marker("end", "second"),
    ];
    assert_eq!(
        compile_and_run(&run_split_coroutine(&[], &append_driver(&build_coroutine("", &body.join("\n")), "", 1))),
        "1 "
    );
}

#[test]
fn the_ramp_drops_attributes_of_a_pointer_that_the_frame_may_capture() {
    let body = "BEGIN\n%own = freeze ptr %out\nSUSPEND a\ncall void @peek(ptr %own)";
    let result = run_split_coroutine(&[], &build_coroutine("ptr noalias captures(none) %out", body));
    assert!(result.contains("define ptr @task(ptr %out)"), "{result}");
}

#[test]
fn a_lifetime_marker_on_a_select_applies_to_its_allocas() {
    let body = "%slot = alloca i32\n%other = alloca i32\nBEGIN
        call void @llvm.lifetime.start.p0(ptr %slot)\ncall void @llvm.lifetime.end.p0(ptr %slot)
        %either = select i1 %flag, ptr %slot, ptr %other\ncall void @llvm.lifetime.start.p0(ptr %either)
        store i32 1, ptr %either\nSUSPEND a\n%value = load i32, ptr %either";
    let legacy_ir = build_coroutine("i1 %flag", body)
        .replace(".p0(ptr", ".p0(i64 4, ptr")
        .replace("call void @llvm.coro.end", "%end = call i1 @llvm.coro.end")
        + "declare void @llvm.lifetime.start.p0(i64, ptr)\ndeclare void @llvm.lifetime.end.p0(i64, ptr)\n";
    let result = run_apply("split-coroutine", &["--llvm-version", "21"], &legacy_ir);
    assert!(result.contains("@task.resume") && !result.contains("alloca"));
}
