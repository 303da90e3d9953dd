//! Function summaries, their invalidation, and the thread-dependent values that they reveal.

use std::sync::Arc;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::summary::FunctionSummary;
use irlens_check::{Settings, check_file};
use irlens_db::Document;
use irlens_ir::Module;
use irlens_tests::coroutine::build_coroutine;
use irlens_tests::filetest::assert_hazards_match_directives;
use irlens_tests::fixture::find_offset;

/// Wrappers in the style of a front end, in which every value passes through an alloca.
const WRAPPERS: &str = r#"
define linkonce_odr void @construct(ptr %this, i64 %id) {
  %this.addr = alloca ptr
  store ptr %this, ptr %this.addr
  %object = load ptr, ptr %this.addr
  store i64 %id, ptr %object
  ret void
}
define linkonce_odr i64 @get_id() {
  %result = alloca i64
  %self = call i64 @pthread_self()
  call void @construct(ptr %result, i64 %self)
  %id = load i64, ptr %result
  ret i64 %id
}
define i64 @get_pinned_id() noinline {
  call void asm sideeffect "", ""()
  %id = call i64 @get_id()
  ret i64 %id
}
define i1 @is_current(ptr %id) {
  %old = load i64, ptr %id
  %new = call i64 @get_id()
  %same = icmp eq i64 %old, %new
  ret i1 %same
}
define ptr @get_counter() {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @count)
  ret ptr %address
}
define weak ptr @get_replaceable_counter() {
  %address = call ptr @get_counter()
  ret ptr %address
}
define void @bind_errno(ptr %pair) {
  %address = call ptr @__errno_location()
  %second = getelementptr i8, ptr %pair, i64 8
  store ptr @shared, ptr %pair
  store ptr %address, ptr %second
  ret void
}
define void @clear_second(ptr %pair) {
  %second = getelementptr i8, ptr %pair, i64 8
  %address = load ptr, ptr %second
  store i32 0, ptr %address
  ret void
}
define i32 @read_counter() {
  %address = call ptr @get_counter()
  %value = load i32, ptr %address
  ret i32 %value
}
define i32 @read_counter_as_const() memory(none) {
  %value = call i32 @read_counter()
  ret i32 %value
}
"#;

fn build_module(body: &str) -> String {
    let allocas = "%slot = alloca [2 x ptr]\n%copy = alloca [2 x ptr]";
    build_coroutine("i1 %flag", &format!("{allocas}\nBEGIN\n{body}")) + WRAPPERS
}

/// The summary of `@callee`, which has two pointer parameters and returns an `i1`.
fn compute_summary(body: &str, other_items: &str) -> Arc<FunctionSummary> {
    let text = format!(
        "define void @caller() {{\n  call i1 @callee(ptr null, ptr null)\n  ret void\n}}
define i1 @callee(ptr %first, ptr %second) personality ptr @unknown {{\n{body}\n}}
declare void @unknown(ptr)\ndeclare void @free(ptr)\n{other_items}"
    );
    let module = Module::new(text.as_bytes());
    let (_, caller) = module.functions().next().unwrap();
    let call = caller.all_insts().next().unwrap();
    FunctionAnalyses::new(&caller, &module).get_callee_summary(call).expect("`@callee` has a summary")
}

#[test]
fn constant_result_is_propagated_through_calls_and_allocas() {
    let body =
        "%slot = alloca i8\n%ready = call i1 @is_ready()\n%byte = zext i1 %ready to i8\nstore i8 %byte, ptr %slot
        OTHER\n%loaded = load i8, ptr %slot\n%result = trunc i8 %loaded to i1\nret i1 %result";
    let is_ready = "define i1 @is_ready() {\n  ret i1 true\n}";
    for (other, expected) in [("", Some(-1)), ("store i8 0, ptr %slot", None), ("call void @unknown(ptr %slot)", None)]
    {
        assert_eq!(compute_summary(&body.replace("OTHER", other), is_ready).returned_constant(), expected, "{other}");
    }
}

#[test]
fn unwinding_is_inferred_from_reachable_instructions() {
    let body = "invoke void @inner() to label %normal unwind label %pad\nnormal:\nret i1 false
        pad:\n%exception = landingpad { ptr, i32 } cleanup\nresume { ptr, i32 } %exception";
    for (inner, expected) in [
        ("define void @inner() {\n  ret void\n}", true),
        ("define weak void @inner() {\n  ret void\n}", false),
        ("define void @inner() {\n  call void @unknown(ptr null)\n  ret void\n}", false),
    ] {
        assert_eq!(compute_summary(body, inner).cannot_unwind, expected, "{inner}");
    }
}

#[test]
fn captures_are_distinguished_from_publication_and_deallocation() {
    let helpers = "define void @forward(ptr %holder) {\n  %held = load ptr, ptr %holder\n  call void @unknown(ptr %held)\n  ret void\n}
define void @release(ptr %memory) {\n  call void @free(ptr %memory)\n  ret void\n}";
    for (body, expected) in [
        ("store ptr %second, ptr %slot", [false, false, false]),
        ("store ptr %second, ptr %first", [true, false, false]),
        ("store atomic ptr %second, ptr %first release, align 8", [true, true, false]),
        ("store ptr %second, ptr %slot\ncall void @forward(ptr %slot)", [true, true, false]),
        ("call void @release(ptr %second)", [false, false, true]),
    ] {
        let summary = compute_summary(&format!("%slot = alloca ptr\n{body}\nret i1 false"), helpers);
        let actual = [summary.may_capture_argument(1), summary.may_publish_argument(1), summary.must_free_argument(1)];
        assert_eq!(actual, expected, "{body}");
    }
}

#[test]
fn thread_local_address_is_tracked_through_callees() {
    for body in [
        "%address = call ptr @get_counter()
         SUSPEND a
         store i32 0, ptr %address ; hazard: thread-local-across-suspend",
        "%address = call ptr @get_replaceable_counter()
         SUSPEND a
         store i32 0, ptr %address",
        "call void @bind_errno(ptr %slot)
         call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %slot, i64 16, i1 false)
         SUSPEND a
         %unrelated = load ptr, ptr %copy
         store i32 0, ptr %unrelated
         call void @clear_second(ptr %copy) ; hazard: thread-local-across-suspend",
        "call void @bind_errno(ptr %slot)
         SUSPEND a
         call void @bind_errno(ptr %slot)
         call void @clear_second(ptr %slot)",
        "%value = call i32 @read_counter()
         SUSPEND a
         call void @print(i32 %value)",
    ] {
        assert_hazards_match_directives(&build_module(body));
    }
}

#[test]
fn thread_id_is_reported_only_if_its_call_can_be_sunk() {
    let compare = "%same = call i1 @is_current(ptr %slot)";
    let save = "%first = call i64 @get_id()\nstore i64 %first, ptr %slot";
    for body in [
        format!("{save}\nSUSPEND a\n{compare} ; hazard: thread-local-across-suspend"),
        format!("{save}\n%early = call i1 @is_current(ptr %slot)\nSUSPEND a\n{compare}"),
        format!("{save}\nSUSPEND a\n{compare}\ncall void @keep(ptr %slot)"),
        format!("{save}\nbr i1 %flag, label %wait, label %a\nwait:\nSUSPEND a\n{compare}"),
        format!("{}\nSUSPEND a\n{compare}", save.replace("@get_id", "@get_pinned_id")),
        "%value = call i32 @read_counter_as_const()
         SUSPEND a
         call void @print(i32 %value) ; hazard: thread-local-across-suspend"
            .to_owned(),
    ] {
        assert_hazards_match_directives(&build_module(&body));
    }
}

#[test]
fn callee_edit_rechecks_the_coroutine_only_if_the_summary_changes() {
    let text = build_module("%value = call i32 @read_counter_as_const()\nSUSPEND a\ncall void @print(i32 %value)");
    let old = "%address = call ptr @llvm.threadlocal.address.p0(ptr @count)";
    let start = find_offset(&text, old);
    for (new, expected) in [
        (format!("%unused = add i32 1, 2\n  {old}"), (1, 1)),
        ("%address = getelementptr i8, ptr @shared, i64 0".to_owned(), (2, 0)),
    ] {
        let mut document = Document::new(text.clone(), Settings::default());
        document.snapshot().compute_diagnostics();
        let initial_count = document.statistics().check_count;
        document.apply_edit(start..start + old.len(), &new);
        let diagnostics = document.snapshot().compute_diagnostics();
        let hazards =
            diagnostics.iter().filter(|diagnostic| diagnostic.finding.rule.id == "thread-local-across-suspend");
        assert_eq!((document.statistics().check_count - initial_count, hazards.count()), expected, "{new}");
    }
}

#[test]
fn recursive_call_graph_gives_the_same_findings_with_and_without_the_database() {
    const FUNCTION_COUNT: usize = 200;
    let create_function = |index: usize| {
        let calls = (1..=8).map(|step| format!("  call ptr @level{}()\n", (index + step) % FUNCTION_COUNT));
        let calls = String::from_iter(calls);
        format!("define ptr @level{index}() {{\n{calls}  %address = call ptr @get_counter()\n  ret ptr %address\n}}\n")
    };
    let text = build_module("%address = call ptr @level0()\nSUSPEND a\nstore i32 0, ptr %address")
        + &String::from_iter((0..FUNCTION_COUNT).map(create_function));
    let settings = Settings::default();
    let expected = check_file(text.as_bytes(), &settings, settings.check_level()).diagnostics;
    assert!(expected.iter().any(|diagnostic| diagnostic.finding.rule.id == "thread-local-across-suspend"));
    assert_eq!(Document::new(text, settings).snapshot().compute_diagnostics(), expected);
}
