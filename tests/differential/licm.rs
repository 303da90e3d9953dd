//! `hoist-invariant` and `promote-scalar` on generated loops, and the text of their output.

use irlens_tests::cli::run_apply;
use irlens_tests::filetest::assert_filetest_passes;
use irlens_tests::generators::build_loop_runtime;
use irlens_tests::llvm::compile_and_run;

/// Runs `case` as a `licm` filetest, without executing it.
#[track_caller]
fn assert_directives_hold(transform: &str, case: &str) {
    assert_filetest_passes(&format!("; test: licm {transform}\n; link: runtime\n\n{case}"));
}

#[track_caller]
fn assert_safe_beyond_llvm(transform: &str, case: &str) {
    assert_directives_hold(transform, &format!("; execute: --beyond-llvm\n\n{case}"));
}

#[test]
fn a_file_with_typed_pointers_gets_typed_accesses() {
    let ir = "define void @f(i1 %again) {\nentry:\n  %slot = alloca i32\n  br label %loop\nloop:\n  \
        %old = load i32, i32* %slot\n  %new = add i32 %old, 1\n  store i32 %new, i32* %slot\n  \
        br i1 %again, label %loop, label %done\ndone:\n  ret void\n}\n";
    let result = run_apply("promote-scalar", &[], ir);
    assert!(result.contains("%slot.promoted = load i32, i32* %slot, align 4"), "{result}");
    assert!(result.contains("done:\n  store i32 %new, i32* %slot, align 4"), "{result}");
}

/// Builds a program with one loop, which prints the value of an alloca in each iteration.
fn build_printing_loop(directives: &str, before: &str, body: &str) -> String {
    format!(
        "{directives}\ndefine void @case(ptr %p, i32 %n) {{\nentry:\n  %slot = alloca i32\n  store i32 1, ptr %slot\n{before}  br label %loop\n\
         loop:\n  %i = phi i32 [ 0, %entry ], [ %next, %latch ]\n  %old = load i32, ptr %slot\n  call void @print(i32 %old)\n\
         {body}  br label %latch\nlatch:\n  %next = add i32 %i, 1\n  %more = icmp slt i32 %next, %n\n  \
         br i1 %more, label %loop, label %done\ndone:\n  ret void\n}}\n\
         define i32 @main() {{\n  call void @run(ptr @case)\n  ret i32 0\n}}\n"
    )
}

#[test]
fn the_use_limit_blocks_llvm_but_only_a_capture_blocks_irlens() {
    let uses = "  store i32 2, ptr %slot\n".repeat(100);
    let escape = format!("{uses}  store ptr %slot, ptr @watched\n");
    let (call, store) = ("  call void @print_memory()\n", "  store i32 %i, ptr %slot\n  call void @print_memory()\n");
    for (transform, body, remaining, rule) in
        [("promote-scalar", store, "1 1 2", "aliasing-write"), ("hoist-invariant", call, "1 0 2", "aliasing")]
    {
        let directives = format!(
            "; remaining: {remaining}\n; remaining-beyond-llvm: 0 0 2\n; findings: {transform}-limit conservative"
        );
        assert_safe_beyond_llvm(transform, &build_printing_loop(&directives, &uses, body));
        let directives = format!("; remaining: {remaining}\n; findings: {transform}-{rule} required");
        assert_directives_hold(transform, &build_printing_loop(&directives, &escape, body));
    }
}

#[test]
fn stores_before_a_branch_count_twice_against_llvms_limit_only() {
    let body = |last: &str| {
        let stores = "  store i32 %i, ptr %p\n".repeat(60);
        format!(
            "{stores}  %odd = trunc i32 %i to i1\n  br i1 %odd, label %then, label %latch\nthen:\n  store i32 %i, ptr {last}\n"
        )
    };
    let directives =
        "; remaining: 1 61 1\n; remaining-beyond-llvm: 0 61 1\n; findings: hoist-invariant-limit conservative";
    assert_safe_beyond_llvm("hoist-invariant", &build_printing_loop(directives, "", &body("%p")));
    let directives = "; remaining: 1 61 1\n; findings: hoist-invariant-aliasing required";
    assert_directives_hold("hoist-invariant", &build_printing_loop(directives, "", &body("%slot")));
}

#[test]
fn a_catchswitch_handler_observes_each_store() {
    let funclets = "%dispatch = catchswitch within none [label %handler] unwind to caller\nhandler:\n  \
        %caught = catchpad within %dispatch [ptr null, i32 64, ptr null]\n  catchret from %caught to label %report\n";
    let body = format!(
        "  %new = add i32 %old, %i\n  store i32 %new, ptr %slot\n  invoke void @check_not_five(i32 %i) to label %passed unwind label %failed\n\
         failed:\n  {funclets}report:\n  call void @print_pointee(ptr %slot)\n  ret void\npassed:\n"
    );
    let directives =
        "; remaining: 1 1 2\n; remaining-beyond-llvm: 0 1 2\n; findings: promote-scalar-catchswitch-exit conservative";
    let case = build_printing_loop(directives, "", &body).replace("%n) {", "%n) personality ptr @__CxxFrameHandler3 {")
        + "declare i32 @__CxxFrameHandler3(...)\n";
    assert_directives_hold("promote-scalar", &case);
    // Funclets run only on Windows, so both programs get an equivalent landing pad.
    let execute_with_landing_pad = |program: &str| {
        let program =
            program.replace(funclets, "%thrown = landingpad { ptr, i32 } catch ptr null\n  br label %report\n");
        compile_and_run(
            &program.replace("personality ptr @__CxxFrameHandler3", "personality ptr @__gxx_personality_v0"),
        )
    };
    let program = case + &build_loop_runtime();
    assert_eq!(
        execute_with_landing_pad(&run_apply("promote-scalar", &["--beyond-llvm"], &program)),
        execute_with_landing_pad(&program)
    );
}

#[test]
fn promotion_uses_the_pointer_that_is_guaranteed_to_be_valid() {
    let ir = "define void @f(ptr %p, i1 %is_shared, i1 %more) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  br i1 %is_shared, label %then, label %latch
then:
  %shared = addrspacecast ptr %p to ptr addrspace(3)
  store i32 %new, ptr addrspace(3) %shared
  br label %latch
latch:
  br i1 %more, label %loop, label %done
done:
  ret void
}
";
    let result = run_apply("promote-scalar", &[], ir);
    assert!(result.contains("entry:\n  %p.promoted = load i32, ptr %p, align 4\n  br"), "{result}");
}
