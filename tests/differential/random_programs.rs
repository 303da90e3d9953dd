//! After each transform, generated programs pass LLVM's verifier and print the same output.
//!
//! `IRLENS_SEED` chooses other programs.

use irlens_tests::generators::get_seed;
use irlens_tests::generators::programs::generate_program;
use irlens_tests::in_process::run_transforms_with;
use irlens_tests::llvm::{assert_valid, compile_and_run, run_passes};
use irlens_transforms::TRANSFORMS;

const FUNCTION_COUNT: u64 = 16;

#[track_caller]
fn assert_same_behaviour(pipeline: &str, after: &str, expected: &str) {
    assert_valid(after);
    let printed = compile_and_run(after);
    // Each function prints three lines.
    let differing =
        printed.lines().zip(expected.lines()).position(|(actual, before)| actual != before).map(|line| line / 3);
    assert!(printed == expected, "with seed {}, `{pipeline}` changes the output of function {differing:?}", get_seed());
}

#[test]
fn each_transform_preserves_behaviour() {
    let in_memory = generate_program(get_seed(), FUNCTION_COUNT);
    let expected = compile_and_run(&in_memory);
    let in_ssa_form = run_passes("mem2reg,simplifycfg", &in_memory);
    for id in TRANSFORMS.iter().map(|transform| transform.info().id) {
        let before = if matches!(id, "promote-alloca" | "relocate-after-begin") { &in_memory } else { &in_ssa_form };
        let after = run_transforms_with(id, false, before);
        assert!(after != *before, "`{id}` changes nothing with seed {}", get_seed());
        assert_same_behaviour(id, &after, &expected);
    }
}

#[test]
fn any_order_of_transforms_preserves_behaviour() {
    let named = generate_program(get_seed() + 1000, FUNCTION_COUNT);
    let expected = compile_and_run(&named);
    let mut rng = fastrand::Rng::with_seed(get_seed());
    let numbered = run_passes("strip-nondebug,function(simplifycfg)", &named);
    let with_debug_info = run_passes("debugify", &run_passes("mem2reg", &named));
    for (before, beyond_llvm) in [(&named, false), (&named, true), (&numbered, true), (&with_debug_info, false)] {
        let mut ids: Vec<_> =
            TRANSFORMS.iter().map(|transform| transform.info().id).filter(|&id| id != "split-coroutine").collect();
        rng.shuffle(&mut ids);
        let pipeline = ids.join(",");
        assert_same_behaviour(&pipeline, &run_transforms_with(&pipeline, beyond_llvm, before), &expected);
    }
}

/// Returns, for each function, the number of loops and the number of loops whose latch exits.
fn count_rotated_loops(ir: &str) -> Vec<(usize, usize)> {
    let printed = irlens_tests::llvm::run_opt_22(&["-passes=loop-simplify,print<loops>", "-disable-output"], ir).stderr;
    let shape = |function: &str| (function.matches("Loop at").count(), function.matches("<latch><exiting>").count());
    printed.split("Loop info for function").map(shape).collect()
}

#[test]
fn the_loops_that_llvm_rotates_are_rotated() {
    let before = run_passes("mem2reg,loop-simplify", &generate_program(get_seed() + 2000, FUNCTION_COUNT));
    let expected = count_rotated_loops(&run_passes("loop(loop-rotate)", &before));
    assert_ne!(expected, count_rotated_loops(&before));
    assert_eq!(count_rotated_loops(&run_transforms_with("rotate-loop", false, &before)), expected);
}

#[test]
fn llvm_does_not_change_simplified_loops() {
    let simplified = run_transforms_with(
        "simplify-loop",
        false,
        &run_passes("mem2reg", &generate_program(get_seed() + 3000, FUNCTION_COUNT)),
    );
    let verified = run_passes("verify", &simplified);
    let size = |ir: &str| (ir.matches("; preds").count(), ir.matches(" = phi ").count());
    assert_eq!(size(&run_passes("lcssa", &verified)), size(&verified));
    assert_eq!(size(&run_passes("loop-simplify", &verified)).0, size(&verified).0);
}
