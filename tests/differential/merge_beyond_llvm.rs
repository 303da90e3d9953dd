//! Merges that LLVM declines and irlens proves safe. Each has a near miss, which differs in one property.

use irlens_tests::cli::{run_apply, run_check};
use irlens_tests::llvm::{assert_valid, compile_and_run, run_passes};

const PRINT: &str = r#"
@format = constant [4 x i8] c"%d \00"
declare i32 @printf(ptr, ...)
define void @print(i32 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}
"#;

/// Asserts that only `--beyond-llvm` merges the two lines with `marker`, and not after the `near_miss` substitution.
#[track_caller]
fn assert_merged_beyond_llvm(transform: &str, ir: &str, marker: &str, near_miss: [&str; 2]) -> String {
    let count_copies = |ir: &str| ir.lines().filter(|line| line.starts_with("  ") && line.contains(marker)).count();
    assert_eq!(
        count_copies(&run_passes(&format!("simplifycfg<{transform}-insts>"), ir)),
        2,
        "LLVM merges the instructions"
    );
    assert_eq!(count_copies(&run_apply(transform, &[], ir)), 2);
    assert!(ir.contains(near_miss[0]));
    let near_miss_ir = ir.replacen(near_miss[0], near_miss[1], 1);
    assert_eq!(count_copies(&run_apply(transform, &["--beyond-llvm"], &near_miss_ir)), 2, "the near miss is merged");
    let after = run_apply(transform, &["--beyond-llvm"], ir);
    assert_valid(&after);
    assert_eq!(count_copies(&after), 1, "{after}");
    after
}

#[track_caller]
fn assert_merged_with_output(
    transform: &str,
    ir: &str,
    marker: &str,
    near_miss: [&str; 2],
    expected_output: &str,
) -> String {
    let ir = format!("{ir}{PRINT}");
    let after = assert_merged_beyond_llvm(transform, &ir, marker, near_miss);
    assert_eq!([compile_and_run(&ir), compile_and_run(&after)], [expected_output; 2]);
    after
}

/// Builds a coroutine with `successors`. For each of them it is started, resumed on another thread and destroyed.
fn build_branching_coroutine(successors: &str) -> String {
    format!(
        "
@mark = thread_local global i32 0
@queued = global ptr null

define ptr @job(i1 %c) presplitcoroutine {{
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br i1 %c, label %left, label %right
{successors}
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}}

define void @enqueue(ptr %handle, i32 %tag) {{
  store ptr %handle, ptr @queued
  call void @print(i32 %tag)
  ret void
}}

define void @report(i32 %tag) {{
  %mine = call ptr @llvm.threadlocal.address.p0(ptr @mark)
  %mark = load i32, ptr %mine
  %both = add i32 %mark, %tag
  call void @print(i32 %both)
  ret void
}}

define ptr @worker(ptr %handle) {{
  %mine = call ptr @llvm.threadlocal.address.p0(ptr @mark)
  store i32 100, ptr %mine
  call void @llvm.coro.resume(ptr %handle)
  ret ptr null
}}

define void @drive(i1 %c) {{
  %slot = alloca i64
  %handle = call ptr @job(i1 %c)
  call i32 @pthread_create(ptr %slot, ptr null, ptr @worker, ptr %handle)
  %thread = load i64, ptr %slot
  call i32 @pthread_join(i64 %thread, ptr null)
  %dropped = call ptr @job(i1 %c)
  call void @llvm.coro.destroy(ptr %dropped)
  ret void
}}

define i32 @main() {{
  call void @drive(i1 true)
  call void @drive(i1 false)
  ret i32 0
}}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
"
    )
}

fn build_suspending_successors(between: [&str; 2], after: [&str; 2]) -> String {
    let format_successor = |(index, name): (usize, &str)| {
        format!(
            "{name}:
  %save.{name} = call token @llvm.coro.save(ptr %handle)
  {}
  %state.{name} = call i8 @llvm.coro.suspend(token %save.{name}, i1 false)
  {}
  switch i8 %state.{name}, label %leave [ i8 0, label %resume.{name} i8 1, label %cleanup ]
resume.{name}:
  call void @report(i32 {index})
  br label %cleanup
",
            between[index], after[index]
        )
    };
    build_branching_coroutine(&["left", "right"].into_iter().enumerate().map(format_successor).collect::<String>())
}

#[track_caller]
fn assert_suspends_merge(ir: &str, near_miss: [&str; 2], expected_output: &str) {
    let after = assert_merged_with_output("hoist-common", ir, "@llvm.coro.save", near_miss, expected_output);
    assert_eq!(after.matches("call i8 @llvm.coro.suspend").count(), 1);
    let hazards: Vec<_> = run_check(&[], &after).into_iter().filter(|finding| finding["kind"] == "hazard").collect();
    assert!(hazards.is_empty(), "{hazards:?}\n{after}");
}

#[test]
fn saves_merge_with_identical_suspends() {
    let ir = build_suspending_successors(["call void @enqueue(ptr %handle, i32 7)"; 2], [""; 2]);
    assert_suspends_merge(&ir, ["%save.left, i1 false", "%save.left, i1 true"], "7 100 7 7 101 7 ");
}

#[test]
fn saves_merge_around_code_that_differs() {
    let ir = build_suspending_successors(
        ["call void @enqueue(ptr %handle, i32 7)", "call void @enqueue(ptr %handle, i32 8)"],
        [""; 2],
    );
    let differs_on_suspend_edge = ["switch i8 %state.left", "call void @print(i32 9)\n  switch i8 %state.left"];
    assert_suspends_merge(&ir, differs_on_suspend_edge, "7 100 7 8 101 8 ");
}

#[test]
fn saves_merge_before_code_that_differs_if_the_handle_is_not_published() {
    let ir = build_suspending_successors([""; 2], ["call void @print(i32 7)", "call void @print(i32 8)"]);
    let publishes = ["%state.left =", "call void @enqueue(ptr %handle, i32 9)\n  %state.left ="];
    assert_suspends_merge(&ir, publishes, "7 7 100 7 7 8 8 101 8 8 ");
}

fn build_diamond(parameters: &str, left: &str, right: &str, arguments: &str) -> String {
    format!(
        "
@one = global i32 1
@two = global i32 2

define void @f(i1 %c{parameters}) {{
entry:
  br i1 %c, label %left, label %right
left:
  {left}
  br label %join
right:
  {right}
  br label %join
join:
  ret void
}}

define i32 @main() {{
  call void @f(i1 true{arguments})
  call void @f(i1 false{arguments})
  ret i32 0
}}
"
    )
}

#[test]
fn a_load_is_hoisted_past_non_aliasing_stores() {
    let left = "store i32 5, ptr %out\n  %a = load i32, ptr @two\n  call void @print(i32 %a)";
    let right =
        "store i32 6, ptr %out\n  %b = load i32, ptr @two\n  %more = add i32 %b, 1\n  call void @print(i32 %more)";
    let ir = build_diamond(", ptr noalias %out", left, right, ", ptr @one");
    assert_merged_with_output("hoist-common", &ir, "load i32, ptr @two", ["ptr noalias", "ptr"], "2 3 ");
}

#[test]
fn inline_assembly_with_register_operands_sinks() {
    let format_successor = |name: &str, value: u32| {
        format!("%{name} = call i32 asm \"\", \"=r,0\"(i32 {value})\n  call void @print(i32 %{name})")
    };
    let ir = build_diamond("", &format_successor("a", 4), &format_successor("b", 5), "");
    assert_merged_with_output("sink-common", &ir, " asm ", ["\"=r,0\"", "\"=r,i\""], "4 5 ");
}

#[test]
fn tokens_sink_with_all_their_users() {
    let format_successor = |name: &str, tag: u32| {
        format!(
            "{name}:
  call void @enqueue(ptr %handle, i32 {tag})
  %token.{name} = call token @llvm.coro.alloca.alloc.i32(i32 4, i32 4)
  %cell.{name} = call ptr @llvm.coro.alloca.get(token %token.{name})
  store i32 {tag}, ptr %cell.{name}
  %read.{name} = load i32, ptr %cell.{name}
  call void @print(i32 %read.{name})
  call void @llvm.coro.alloca.free(token %token.{name})
  br label %wait
"
        )
    };
    let wait = "wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %leave [ i8 0, label %resume i8 1, label %cleanup ]
resume:
  call void @report(i32 0)
  br label %cleanup";
    let ir =
        build_branching_coroutine(&format!("{}{}{wait}", format_successor("left", 1), format_successor("right", 2)));
    let unsinkable_use = ["call void @print(i32 %read.left)", "call void @report(i32 %read.left)"];
    assert_merged_with_output(
        "sink-common",
        &ir,
        "@llvm.coro.alloca.alloc",
        unsinkable_use,
        "1 1 100 1 1 2 2 100 2 2 ",
    );
}

/// The tests have no GPU, so the kernel's body runs as an ordinary function on one thread.
#[test]
fn convergent_calls_merge_under_a_uniform_branch() {
    let format_successor = |tag: u32| {
        format!(
            "call void @print(i32 0) convergent\n  store volatile i{} 0, ptr @one\n  call void @show(i32 {tag}) convergent",
            8 * tag
        )
    };
    let show = "define void @show(i32 %value) {\n  call void @print(i32 %value)\n  ret void\n}\n";
    let ir = build_diamond("", &format_successor(1), &format_successor(2), "")
        .replace("define void @f", "define ptx_kernel void @f")
        + show
        + PRINT;
    let ir = ir.replace("call void @f(", "call void @launch(") + "declare void @launch(i1)\n";
    let convert_to_host =
        |ir: &str| ir.replace("ptx_kernel void @f", "void @launch").replace("declare void @launch(i1)", "");
    for (transform, marker) in [("hoist-common", "@print(i32 0)"), ("sink-common", "@show(")] {
        let after = assert_merged_beyond_llvm(transform, &ir, marker, ["ptx_kernel", "ptx_device"]);
        assert_eq!(compile_and_run(&convert_to_host(&after)), "0 1 0 2 ");
    }
}

#[test]
fn a_suspend_does_not_sink_past_a_phi_of_thread_locals() {
    let format_successor = |name: &str, variable: &str| {
        format!("%{name} = call i8 @llvm.coro.suspend(token none, i1 false)\n  store i32 0, ptr {variable}")
    };
    let ir = build_diamond("", &format_successor("a", "@one"), &format_successor("b", "@two"), "");
    let suspends = |ir: &str| run_apply("sink-common", &[], ir).matches("@llvm.coro.suspend").count();
    assert_eq!([suspends(&ir), suspends(&ir.replace("= global", "= thread_local global"))], [1, 2]);
}
