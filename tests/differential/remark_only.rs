//! The remark-only passes, against LLVM's.

use irlens_tests::llvm::run_passes;
use irlens_transforms::REMARK_ONLY_PASSES;

/// irlens does not run these passes, so only LLVM can confirm their rules.
#[test]
fn llvm_transforms_exactly_the_passing_examples() {
    let passes = [
        ("early-cse", "early-cse", "call i64 @pthread_self"),
        ("gvn", "gvn", "call i64 @pthread_self"),
        ("inline", "cgscc(inline)", "call void @job"),
        ("jump-threading", "jump-threading", "call token"),
        ("unswitch", "simple-loop-unswitch<nontrivial>", "call token"),
        ("unroll", "loop-unroll-full", "call token"),
        ("coro-elide", "coro-elide", "call i1 @llvm.coro.alloc"),
    ];
    assert_eq!(REMARK_ONLY_PASSES.len(), passes.len());
    for (remark_pass, (id, pass, marker)) in REMARK_ONLY_PASSES.iter().zip(passes) {
        assert_eq!(remark_pass.info().id, id);
        let is_transformed = |ir: &str| run_passes(pass, ir).matches(marker).count() != ir.matches(marker).count();
        for rule in remark_pass.info().rules {
            assert_eq!([is_transformed(rule.failing), is_transformed(rule.passing)], [false, true], "{}", rule.id);
        }
    }
}
