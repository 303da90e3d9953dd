//! The metadata that a hoisted or sunk instruction keeps, and what differs between LLVM versions.

use irlens_tests::cli::{run_apply, run_irlens};
use irlens_tests::llvm::{assert_valid, run_opt_22, run_opt_23};

const MODULE_ITEMS: &str = "\
@global = global ptr null
declare void @check(i32) nosync nounwind inaccessiblememonly
!0 = !{i64 4}
!1 = !{}
!2 = !{}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}
";

/// Builds a function whose two successors start with `body`, in which `$N` becomes 1 or 2, and then differ.
fn format_successors(body: &str) -> String {
    let [left, right] = ["1", "2"].map(|number| body.replace("$N", number));
    format!(
        "define void @f(i1 %c, ptr %p) {{\nentry:\n  br i1 %c, label %left, label %right\n\
         left:\n  {left}\n  ret void\nright:\n  {right}\n  unreachable\n}}\n{MODULE_ITEMS}"
    )
}

#[track_caller]
fn get_hoisted_text(flags: &[&str], ir: &str) -> String {
    let after = run_apply("hoist-common", flags, ir);
    assert_valid(&after);
    after.split_once("entry:").unwrap().1.split_once("br i1 %c").unwrap().0.trim().to_owned()
}

#[test]
fn speculated_metadata_does_not_justify_the_next_load() {
    let ir = format_successors(
        "call void @check(i32 $N)\n  %base.$N = load ptr, ptr @global, !dereferenceable !0, !align !0\n  \
         %field.$N = getelementptr i8, ptr %base.$N, i64 2\n  %value.$N = load i8, ptr %field.$N",
    );
    assert_eq!(
        get_hoisted_text(&["--beyond-llvm", "--llvm-version", "22"], &ir),
        "%base.1 = load ptr, ptr @global, !align !0\n  %field.1 = getelementptr i8, ptr %base.1, i64 2"
    );
}

#[test]
fn speculation_keeps_poison_and_required_metadata_only() {
    let load = "%value.1 = load ptr, ptr @global";
    let ir = format_successors(
        "call void @check(i32 $N)\n  \
         %value.$N = load ptr, ptr @global, !nonnull !1, !noundef !1, !alias.scope !3, !nosanitize !1",
    );
    for (version, expected) in [("22", ", !nonnull !1, !nosanitize !1"), ("16", ", !nosanitize !1")] {
        assert_eq!(get_hoisted_text(&["--beyond-llvm", "--llvm-version", version], &ir), format!("{load}{expected}"));
    }
}

#[test]
fn an_unknown_kind_with_equal_nodes_is_kept() {
    let ir = format_successors("store i32 0, ptr %p, !vendor.kind !$N");
    assert_eq!(get_hoisted_text(&[], &ir), "store i32 0, ptr %p, !vendor.kind !1");
}

#[test]
fn callee_types_are_merged_by_union() {
    let types = "!11 = !{!21}\n!12 = !{!22}\n!21 = !{i64 0, !\"_ZTSFvE.generalized\"}\n\
                 !22 = !{i64 0, !\"_ZTSFviE.generalized\"}\n";
    let after = run_apply(
        "hoist-common",
        &["--llvm-version", "22"],
        &(format_successors("call void %p(), !callee_type !1$N") + types),
    );
    assert_valid(&after);
    assert!(after.contains("!callee_type !23\n  br") && after.ends_with("!23 = !{!21, !22}\n"), "{after}");
}

#[test]
fn sinking_into_the_next_iteration_drops_scopes() {
    let ir = format!(
        "define void @f(ptr %p) {{\nentry:\n  store i32 0, ptr %p, !noalias !3\n  br label %head\nhead:\n  \
         call void @llvm.experimental.noalias.scope.decl(metadata !3)\n  %go = load i1, ptr @global, !alias.scope !3\n  \
         br i1 %go, label %latch, label %done\nlatch:\n  store i32 1, ptr %p, !noalias !3\n  br label %head\n\
         done:\n  ret void\n}}\n{MODULE_ITEMS}"
    );
    let after = run_apply("sink-common", &[], &ir);
    assert_valid(&after);
    assert!(after.contains("  store i32 %.sink, ptr %p\n"), "{after}");
}

#[test]
fn a_cycle_heart_is_not_merged_into_its_predecessor() {
    let ir = format!(
        "define void @f(i1 %c, ptr %p) convergent {{\nentry:\n  \
         %outer = call token @llvm.experimental.convergence.entry()\n  br i1 %c, label %left, label %right\n\
         left:\n  store i32 0, ptr %p\n  br label %join\nright:\n  store i32 0, ptr %p\n  br label %join\njoin:\n  \
         %heart = call token @llvm.experimental.convergence.loop() [ \"convergencectrl\"(token %outer) ]\n  \
         ret void\n}}\n{MODULE_ITEMS}"
    );
    for transform in ["hoist-common", "sink-common"] {
        let after = run_irlens(&["apply", transform, "-"], &ir).into_stdout();
        assert_valid(&after);
        assert_eq!(after.matches("store").count(), 1, "{after}");
    }
}

/// Asserts that `opcode` is hoisted out of `body` under LLVM 22 and 23 as `expected` says, by irlens and by LLVM.
#[track_caller]
fn assert_hoisted_by_version(body: &str, opcode: &str, expected: [bool; 2]) {
    let ir = format_successors(body).replace("  unreachable", "  call void @check(i32 0)\n  ret void");
    let arguments = ["-passes=simplifycfg<hoist-common-insts>"];
    let is_hoisted = |after: String| after.matches(opcode).count() == 1;
    assert_eq!(
        [run_opt_22(&arguments, &ir), run_opt_23(&arguments, &ir)].map(|output| is_hoisted(output.into_stdout())),
        expected
    );
    assert_eq!(
        ["22", "23"].map(|version| is_hoisted(run_apply("hoist-common", &["--llvm-version", version], &ir))),
        expected
    );
}

#[test]
fn an_access_passes_a_pseudo_probe_from_llvm_23() {
    let body = "call void @llvm.pseudoprobe(i64 7, i64 $N, i32 0, i64 -1)\n  store volatile i32 0, ptr %p";
    assert_hoisted_by_version(body, "store", [false, true]);
}

#[test]
fn a_division_does_not_pass_a_volatile_load_that_may_trap() {
    let body = "%device.$N = load volatile <$N x i8>, ptr %p\n  \
                %quotient.$N = udiv i32 7, ptrtoint (ptr @global to i32)\n  call void @check(i32 %quotient.$N)";
    assert_hoisted_by_version(body, "udiv", [true, false]);
}

#[test]
fn hoisting_stops_at_the_first_difference_before_llvm_16() {
    let ir = format_successors("call void @check(i32 $N)\n  %address.$N = ptrtoint ptr %p to i64");
    assert_eq!(get_hoisted_text(&["--llvm-version", "15"], &ir), "");
    assert_eq!(get_hoisted_text(&["--llvm-version", "16"], &ir), "%address.1 = ptrtoint ptr %p to i64");
}

#[test]
fn an_elementwise_atomic_is_not_merged_with_a_plain_one() {
    let operands = "fadd ptr %p, <2 x float> zeroinitializer monotonic";
    let ir = format_successors(&format!("%old.$N = atomicrmw KIND.$N {operands}"));
    let ir = ir.replace("KIND.1", "elementwise").replace("KIND.2", "");
    run_opt_23(&["-passes=verify"], &ir).into_stdout();
    assert_eq!(run_apply("hoist-common", &[], &ir), ir);
}

#[test]
fn merged_flags_are_in_the_order_that_llvm_parses() {
    let ir = format_successors("%float.$N = uitofp FLAGS.$N nneg i32 7 to float");
    let after = run_apply("hoist-common", &[], &ir.replace("FLAGS.1", "nnan ninf").replace("FLAGS.2", "nnan"));
    run_opt_23(&["-passes=verify"], &after).into_stdout();
    assert_eq!(after.matches("uitofp").count(), 1, "{after}");
}
