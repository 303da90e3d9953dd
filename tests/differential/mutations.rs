//! After a random mutation of a valid module, irlens rejects it exactly if LLVM does.

use irlens_syntax::{Lexer, Token, TokenKind};
use irlens_tests::in_process::{get_findings, is_rejected};
use irlens_tests::llvm::run_llvm_as;

const MODULES: &[&str] = &[
    include_str!("../filetests/verifier/operations.ll"),
    include_str!("../filetests/verifier/control_flow.ll"),
    include_str!("../filetests/verifier/calls.ll"),
    include_str!("../filetests/verifier/exceptions.ll"),
    include_str!("../filetests/verifier/metadata.ll"),
];

/// Deletes a random token, or replaces it with another of the same kind.
pub fn mutate_token(module: &str, rng: &mut fastrand::Rng) -> String {
    let tokens: Vec<Token> = Lexer::new(module.as_bytes()).collect();
    let token = rng.choice(&tokens).unwrap();
    let is_same_kind = |other: &&Token| match (token.kind, other.kind) {
        (TokenKind::Keyword(lhs), TokenKind::Keyword(rhs)) => lhs.category() == rhs.category(),
        (lhs, rhs) => lhs == rhs,
    };
    let candidates: Vec<_> = tokens.iter().filter(is_same_kind).collect();
    let new = if rng.u8(..8) == 0 { "" } else { &module[rng.choice(candidates).unwrap().span.range()] };
    format!("{}{new}{}", &module[..token.span.start as usize], &module[token.span.end as usize..])
}

#[test]
fn mutated_modules_are_rejected_exactly_if_llvm_rejects_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    for module in MODULES.iter().cycle().take(100) {
        let mutated = mutate_token(module, &mut rng);
        let llvm = run_llvm_as(&mutated);
        assert_eq!(
            is_rejected(&mutated),
            !llvm.succeeded(),
            "{:?}\n{}\n{mutated}",
            get_findings(&mutated),
            llvm.stderr
        );
    }
}

#[test]
fn repeated_mutations_cause_no_internal_error() {
    let others = [
        include_str!("../filetests/verifier/intrinsics.ll"),
        include_str!("../filetests/verifier/globals.ll"),
        include_str!("../filetests/verifier/debug_info.ll"),
    ];
    let mut rng = fastrand::Rng::with_seed(2);
    for module in MODULES.iter().chain(&others).cycle().take(600) {
        let mutated = (0..3).fold(module.to_string(), |text, _| mutate_token(&text, &mut rng));
        assert!(get_findings(&mutated).iter().all(|&(_, rule, _)| rule != "internal-error"), "{mutated}");
    }
}
