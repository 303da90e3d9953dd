//! Values that must not pass through a phi, or be computed on another thread.

use irlens_tests::cli::run_irlens;
use irlens_tests::in_process::run_transforms;
use irlens_tests::llvm::assert_valid;

const HANDLE: &str = r#"target("dx.RawBuffer", i32, 1, 0)"#;

/// Builds a loop whose header exits, with extra code in its header, its body and its exit block.
fn build_loop(head: &str, body: &str, exit: &str) -> String {
    format!(
        "declare i1 @more()\ndeclare void @use(ptr)\n\
         define void @f(i32 %n) {{\nentry:\n  br label %head\nhead:\n  {head}\n  %go = call i1 @more()\n  \
         br i1 %go, label %body, label %done\nbody:\n  call void @use(ptr null)\n  {body}\n  br label %head\n\
         done:\n  {exit}\n  ret void\n}}\n"
    )
}

fn format_handle_binding(name: &str) -> String {
    format!("{name} = call {HANDLE} @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 0, i32 %n, ptr null)")
}

fn format_counter_update(name: &str) -> String {
    format!("call i32 @llvm.dx.resource.updatecounter({HANDLE} {name}, i8 1)")
}

#[test]
fn a_directx_handle_gets_no_phi_from_a_loop() {
    for ir in [
        build_loop(&format_handle_binding("%handle"), "", &format_counter_update("%handle")),
        build_loop(&format_handle_binding("%handle"), &format_counter_update("%handle"), ""),
    ] {
        assert_valid(&ir);
        assert_eq!(run_transforms("simplify-loop,rotate-loop", &ir), ir);
    }
}

#[test]
fn an_alloca_that_merges_directx_handles_is_not_promoted() {
    let store = |name| format!("{}\n  store {HANDLE} {name}, ptr %slot", format_handle_binding(name));
    let ir =
        build_loop(&format!("%handle = load {HANDLE}, ptr %slot"), &store("%next"), &format_counter_update("%handle"))
            .replace("entry:\n", &format!("entry:\n  %slot = alloca {HANDLE}\n  {}\n", store("%first")));
    assert_valid(&ir);
    let output = run_irlens(&["apply", "promote-alloca", "-"], &ir);
    assert!(output.stderr.contains("would have to pass through a phi"), "{}", output.stderr);
    assert_eq!(output.stdout, ir);
}

#[test]
fn lifetime_markers_and_swifterror_accesses_use_their_alloca_directly() {
    let start = "%slot = alloca i32\n  call void @llvm.lifetime.start.p0(ptr %slot)";
    let marked = build_loop(start, "call void @use(ptr %slot)", "call void @llvm.lifetime.end.p0(ptr %slot)");
    for ir in [&marked, &build_loop("%slot = alloca swifterror ptr", "", "store ptr null, ptr %slot")] {
        assert_eq!(&run_transforms("simplify-loop", ir), ir);
    }
    let rotated = run_transforms("rotate-loop", &marked);
    assert_valid(&rotated);
    assert_eq!(rotated.matches(" = alloca").count(), 2, "{rotated}");
    assert!(!rotated.contains("@llvm.lifetime"), "{rotated}");
}

#[test]
fn merging_exit_tests_moves_no_thread_local_address_across_a_suspend() {
    let ir = "@own = thread_local global [2 x i32] zeroinitializer
define void @f(ptr %memory, ptr %other) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %head
head:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  %resumed = icmp eq i8 %state, 0
  br i1 %resumed, label %test, label %done
test:
  %second = getelementptr i32, ptr @own, i64 1
  %same = icmp eq ptr %second, %other
  br i1 %same, label %done, label %head
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}
";
    assert_eq!(run_transforms("simplify-loop", ir), ir);
    assert!(run_transforms("simplify-loop", &ir.replace("thread_local ", "")).contains("%or.cond"));
}

#[test]
fn a_header_with_a_swifterror_alloca_is_not_duplicated() {
    let ir = build_loop("%slot = alloca swifterror ptr", "store ptr null, ptr %slot", "");
    assert_valid(&ir);
    assert_eq!(run_transforms("rotate-loop", &ir), ir);
    assert_ne!(run_transforms("rotate-loop", &ir.replace("swifterror ", "")), ir.replace("swifterror ", ""));
}

/// LLVM 14 and earlier have such constants. This one divides by zero if `@weak` is not linked in.
const TRAP: &str = "sdiv (i64 1, i64 ptrtoint (i32* @weak to i64))";

#[test]
fn a_constant_that_may_trap_is_not_selected() {
    let ir = format!(
        "@weak = extern_weak global i32\ndefine i64 @f(i1 %c, i32* %p) {{\nentry:\n  br i1 %c, label %a, label %b\n\
         a:\n  store i32 1, i32* %p\n  br label %join\nb:\n  store i32 1, i32* %p\n  br label %join\n\
         join:\n  %r = phi i64 [ {TRAP}, %a ], [ 0, %b ]\n  ret i64 %r\n}}\n"
    );
    for transform in ["hoist-common", "sink-common"] {
        let result = run_transforms(transform, &ir);
        assert!(result.matches("store").count() == 1 && result.contains(&format!("[ {TRAP}, %a ]")), "{result}");
        assert!(run_transforms(transform, &ir.replace(TRAP, "7")).contains("select"));
    }
}

#[test]
fn a_constant_that_may_trap_is_not_hoisted() {
    let ir = format!(
        "@weak = extern_weak global i32\ndefine void @f(i64 %n, i64* %p, i1 %c) {{\nentry:\n  br label %loop\n\
         loop:\n  br i1 %c, label %body, label %done\n\
         body:\n  %sum = add i64 %n, {TRAP}\n  store volatile i64 %sum, i64* %p\n  br label %loop\ndone:\n  ret void\n}}\n"
    );
    assert_eq!(run_transforms("hoist-invariant", &ir), ir);
    let non_trapping = ir.replace(TRAP, "sdiv (i64 ptrtoint (i32* @weak to i64), i64 4)");
    assert_ne!(run_transforms("hoist-invariant", &non_trapping), non_trapping);
}

#[test]
fn a_constant_that_may_trap_does_not_replace_poison() {
    let ir = format!(
        "@weak = extern_weak global i32\ndefine i64 @f(i1 %c) {{\nentry:\n  %slot = alloca i64\n  store i64 poison, i64* %slot\n  \
         br i1 %c, label %then, label %join\nthen:\n  store i64 {TRAP}, i64* %slot\n  br label %join\n\
         join:\n  %r = load i64, i64* %slot\n  ret i64 %r\n}}\n"
    );
    assert!(run_transforms("promote-alloca", &ir).contains(&format!("[ {TRAP}, %then ]")));
    assert!(run_transforms("promote-alloca", &ir.replace(TRAP, "7")).contains("ret i64 7"));
}

#[test]
fn a_phi_of_a_thread_local_address_is_not_folded_across_a_suspend() {
    let head = "%first = phi ptr [ @own, %entry ], [ %first, %body ]\n  call void @use(ptr %first)";
    let ir = build_loop(head, "call i8 @llvm.coro.suspend(token none, i1 false)", "")
        .replace("%n) {", "%n) presplitcoroutine {")
        + "@own = thread_local global i32 0\n";
    assert_eq!(run_transforms("simplify-loop", &ir), ir);
    assert!(run_transforms("simplify-loop", &ir.replace("thread_local ", "")).contains("@use(ptr @own)"));
}
