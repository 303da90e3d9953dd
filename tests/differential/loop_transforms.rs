//! Branch weights and debug values after the loop transforms, and the examples in the manual.

use irlens_tests::cli::get_repository_root;
use irlens_tests::in_process::run_transforms;
use irlens_tests::llvm::{compile_to_ir, run_opt_22, run_opt_23, run_passes};

#[test]
fn branch_weights_are_distributed_as_in_llvm() {
    let function = |(index, (start, weights)): (usize, (&str, [u32; 2]))| {
        format!(
            "define void @f{index}(i32 %n) {{\nentry:\n  br label %head\nhead:\n  %i = phi i32 [ {start}, %entry ], [ %next, %body ]\n  \
             %go = icmp ult i32 %i, 9\n  br i1 %go, label %body, label %done, !prof !{index}\nbody:\n  %next = mul i32 %i, 3\n  \
             br label %head\ndone:\n  ret void\n}}\n!{index} = !{{!\"branch_weights\", i32 {}, i32 {}}}\n",
            weights[0], weights[1]
        )
    };
    let weights = [[1000, 1], [90, 70], [300, 200], [2, 5], [0, 4], [4, 0], [0, 0], [4_000_000_000, 3]];
    let ir: String =
        ["%n", "1"].into_iter().flat_map(|start| weights.map(|pair| (start, pair))).enumerate().map(function).collect();
    let printed_weights = |ir: &str| {
        ir.lines()
            .filter(|line| line.contains("!prof") || line.contains("branch_weights"))
            .map(|line| line.split_once(" !").unwrap().1.to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        printed_weights(&run_passes("verify", &run_transforms("rotate-loop", &ir))),
        printed_weights(&run_passes("loop(loop-rotate)", &ir))
    );
}

#[test]
fn a_deoptimizing_latch_is_rotated_as_the_selected_version_does() {
    let ir = include_str!("fixtures/deoptimizing_latch.ll");
    let arguments = ["-passes=loop(loop-rotate)"];
    for (version, expected) in [("22", run_opt_22(&arguments, ir)), ("23", run_opt_23(&arguments, ir))] {
        let actual = irlens_tests::cli::run_apply("rotate-loop", &["--llvm-version", version], ir);
        assert_eq!(actual.matches("icmp").count(), expected.into_stdout().matches("icmp").count(), "LLVM {version}");
    }
    assert_eq!(irlens_tests::cli::run_apply("rotate-loop", &["--llvm-version", "21"], ir).matches("icmp").count(), 3);
}

#[test]
fn variables_keep_their_debug_values() {
    let source = "int sum(int n) { int total = 0; for (int i = 0; i < n; i++) total += i; return total; }";
    let records = compile_to_ir(&["-x", "c", "-g"], source);
    let count_debug_values = |ir: &str| run_passes("verify", ir).matches("#dbg_value(").count();
    let promoted = run_transforms("promote-alloca", &records);
    assert!(!promoted.contains("#dbg_declare"));
    assert_eq!(count_debug_values(&promoted), count_debug_values(&run_passes("mem2reg", &records)));

    let calls = run_transforms("promote-alloca", include_str!("fixtures/debug_intrinsics.ll"));
    assert_eq!(calls.matches("call void @llvm.dbg.value(metadata i32 %").count(), 2, "{calls}");
    assert_eq!(calls.matches("declare void @llvm.dbg.value").count(), 1);
    assert_eq!(count_debug_values(&calls), 2);
}

#[test]
fn the_examples_in_the_manual_are_current() {
    for id in [
        "rotate-loop",
        "simplify-loop",
        "promote-alloca",
        "promote-scalar",
        "hoist-invariant",
        "hoist-common",
        "sink-common",
    ] {
        let page = std::fs::read_to_string(get_repository_root().join(format!("docs/transforms/{id}.md"))).unwrap();
        let examples: Vec<_> = page.split("```llvm\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
        assert_eq!(run_transforms(id, examples[0]), examples[1], "in {id}.md");
    }
}
