//! Fuzzes the parser, verifier, hazards, transforms and formatter: no panic, no hang, and valid IR stays valid.

use fastrand::Rng;
use irlens_check::{CheckLevel, CheckedFile, Settings, check_file, split_sections};
use irlens_ide::features::format_module;
use irlens_ir::{Module, Severity};
use irlens_syntax::Lexer;
use irlens_transforms::{ApplyFilter, Options, RewriteError, TRANSFORMS, apply_transforms};

/// Returns whether `text` is a single valid module.
pub fn fuzz_module(text: &[u8]) -> bool {
    crate::use_single_thread();
    let mut rng = crate::create_rng_for(text);
    let level = if rng.u8(..4) == 0 { CheckLevel::Hints } else { CheckLevel::Transforms };
    let checked = check_file(text, &Settings::default(), level);
    if find_first_error(&checked).is_some() || split_sections(text).iter().any(|section| section.title().is_some()) {
        return false;
    }
    if rng.u8(..8) == 0 {
        check_formatter(text)
    } else {
        check_transforms(text, &mut rng)
    }
    true
}

fn find_first_error<'a>(checked: &'a CheckedFile) -> Option<&'a str> {
    checked
        .diagnostics
        .iter()
        .find(|diagnostic| diagnostic.severity == Severity::Error)
        .map(|diagnostic| &*diagnostic.finding.message)
}

fn check_formatter(text: &[u8]) {
    fn iter_tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        Lexer::new(text).map(|token| token.span.get_text(text))
    }
    let formatted = format_module(&Module::new(text)).0;
    assert!(iter_tokens(&formatted).eq(iter_tokens(text)), "formatting changed the tokens");
    assert!(format_module(&Module::new(&formatted)).0 == formatted, "formatting twice differs from once");
}

fn check_transforms(text: &[u8], rng: &mut Rng) {
    let transforms: Vec<_> = (0..3).filter_map(|_| rng.choice(TRANSFORMS).copied()).collect();
    let beyond_llvm = rng.bool();
    let applied = apply_transforms(text, &transforms, &ApplyFilter::default(), Options { beyond_llvm });
    let names: Vec<_> = transforms.iter().map(|transform| transform.info().id).collect();
    let invalid_result = applied.errors.iter().find(|(_, _, error)| matches!(error, RewriteError::InvalidResult(_)));
    assert!(invalid_result.is_none(), "{names:?}, beyond LLVM: {beyond_llvm}: {invalid_result:?}");
    if applied.text != text {
        let checked = check_file(&applied.text, &Settings::default(), CheckLevel::Validity);
        assert_eq!(find_first_error(&checked), None, "{names:?}, beyond LLVM: {beyond_llvm}");
    }
}
