//! Loop transformations that LLVM declines, that `--beyond-llvm` performs, and that preserve the program's output.

use irlens_tests::in_process::{run_transforms, run_transforms_with};
use irlens_tests::llvm::{assert_valid, compile_and_run, run_passes};

/// A coroutine that prints `%value` in each of three iterations, and is resumed on a new thread each time.
fn build_looping_coroutine(before: &str, header: &str, body: &str) -> String {
    format!(
        r#"
@id = thread_local global i32 0
@threads = global i32 0
@format = constant [4 x i8] c"%d\0A\00"
@storage = global [64 x i64] zeroinitializer

define ptr @task(i32 %n) presplitcoroutine {{
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @storage)
  {before}
  br label %head
head:
  %i = phi i32 [ 0, %start ], [ %next, %latch ]
  {header}
  %go = icmp ult i32 %i, %n
  br i1 %go, label %body, label %leave
body:
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  {body}
latch:
  %next = add i32 %i, 1
  call void @llvm.sideeffect()
  br label %head
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}}

define ptr @step(ptr %handle) {{
  %count = atomicrmw add ptr @threads, i32 1 seq_cst
  store i32 %count, ptr @id
  call void @llvm.coro.resume(ptr %handle)
  ret ptr null
}}

define void @step_elsewhere(ptr %handle) {{
  %thread = alloca i64
  call i32 @pthread_create(ptr %thread, ptr null, ptr @step, ptr %handle)
  %running = load i64, ptr %thread
  call i32 @pthread_join(i64 %running, ptr null)
  ret void
}}

define i32 @main() {{
  store i32 40, ptr @id
  %handle = call ptr @task(i32 3)
  call void @step_elsewhere(ptr %handle)
  call void @step_elsewhere(ptr %handle)
  ret i32 0
}}

declare i32 @printf(ptr, ...)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

define void @barrier() convergent {{
  ret void
}}
"#
    )
}

fn format_suspend(state: &str, resumed: &str) -> String {
    format!(
        "%{state} = call i8 @llvm.coro.suspend(token none, i1 false)\n  switch i8 %{state}, label %leave [ i8 0, label %{resumed} ]"
    )
}

fn build_suspending_loop(header: &str) -> String {
    build_looping_coroutine("br label %start\nstart:", header, &format_suspend("state", "latch"))
}

const READ_ID: &str = "%address = call ptr @llvm.threadlocal.address.p0(ptr @id)\n  %value = load i32, ptr %address";

/// Asserts the number of copies of `instruction` after `opt`, by default and with `--beyond-llvm`, and the output.
#[track_caller]
fn assert_copies(ir: &str, instruction: &str, [in_llvm, beyond_llvm]: [usize; 2], expected_output: &str) {
    let beyond = run_transforms_with("rotate-loop", true, ir);
    let copies = [&run_passes("loop(loop-rotate)", ir), &run_transforms("rotate-loop", ir), &beyond]
        .map(|ir| ir.matches(instruction).count());
    assert_eq!(copies, [in_llvm, in_llvm, beyond_llvm], "{beyond}");
    assert_eq!([compile_and_run(ir), compile_and_run(&beyond)], [expected_output; 2]);
}

#[test]
fn arithmetic_is_hoisted_in_a_coroutine() {
    assert_copies(&build_suspending_loop("%value = mul i32 %n, 7"), "mul i32 %n, 7", [2, 1], "21\n21\n21\n");
}

#[test]
fn an_address_is_hoisted_if_the_loop_does_not_suspend() {
    let before = format!("{}\nonce:\n  {}\nstart:", format_suspend("first", "once"), format_suspend("second", "start"));
    assert_copies(
        &build_looping_coroutine(&before, READ_ID, "br label %latch"),
        "call ptr @llvm.threadlocal",
        [2, 1],
        "1\n1\n1\n",
    );
}

#[test]
fn an_address_is_not_hoisted_across_a_suspend() {
    assert_copies(&build_suspending_loop(READ_ID), "call ptr @llvm.threadlocal", [2, 2], "40\n0\n1\n");
}

#[test]
fn a_value_derived_from_a_thread_local_address_is_not_hoisted() {
    let header = "%address = call ptr @llvm.threadlocal.address.p0(ptr @id)\n  \
                  %same = call ptr @llvm.ptrmask.p0.i64(ptr %address, i64 -4)\n  %value = load i32, ptr %same";
    assert_copies(&build_suspending_loop(header), "call ptr @llvm.ptrmask", [2, 2], "40\n0\n1\n");
}

#[test]
fn a_suspend_blocks_hoisting_without_presplitcoroutine() {
    let ir = build_suspending_loop(READ_ID).replace("presplitcoroutine", "");
    assert_eq!(run_transforms("rotate-loop", &ir).matches("call ptr @llvm.threadlocal").count(), 2);
}

#[test]
fn a_large_header_is_copied() {
    let header = "%a = sdiv i32 %i, %n\n  %b = sdiv i32 %a, %n\n  %c = sdiv i32 %b, %n\n  %d = sdiv i32 %c, %n\n  \
                  %value = add i32 %d, %i";
    assert_copies(&build_suspending_loop(header), "br i1", [1, 2], "0\n1\n2\n");
}

#[test]
fn a_convergent_call_is_copied_if_all_threads_exit_together() {
    let divergent = build_suspending_loop("%value = add i32 %i, 1\n  call void @barrier()");
    assert_copies(&divergent, "call void @barrier", [1, 1], "1\n2\n3\n");
    let before = format!("{}\nonce:\n  {}\nstart:", format_suspend("first", "once"), format_suspend("second", "start"));
    let uniform = build_looping_coroutine(&before, "%value = add i32 %i, 1\n  call void @barrier()", "br label %latch");
    assert_eq!(run_transforms_with("rotate-loop", true, &uniform), uniform);
    assert_copies(&uniform.replace("ult i32 %i, %n", "ult i32 %i, 3"), "call void @barrier", [1, 2], "1\n2\n3\n");
}

/// Funclets run only on Windows, so the result is verified but not executed.
#[test]
fn a_loop_gets_a_dedicated_cleanuppad() {
    let rule = irlens_transforms::iter_rules().find(|rule| rule.id == "simplify-loop-funclet-exit").unwrap();
    let count_cleanup_pads = |ir: &str| ir.matches("= cleanuppad").count();
    let beyond = run_transforms_with("simplify-loop", true, rule.failing);
    assert_valid(&beyond);
    assert_eq!(
        [&run_passes("loop-simplify", rule.failing), &run_transforms("simplify-loop", rule.failing), &beyond]
            .map(|ir| count_cleanup_pads(ir)),
        [1, 1, 2]
    );

    let leaving_a_funclet = include_str!("../filetests/transforms/rotate-loop/blocked.ll");
    assert_eq!(
        count_cleanup_pads(&run_transforms_with("simplify-loop", true, leaving_a_funclet)),
        count_cleanup_pads(leaving_a_funclet)
    );
}
