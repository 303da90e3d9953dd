//! `; test: verifier`: the file is a valid module, and each directive describes a variant with one line changed.

use irlens_ir::Severity;

use super::{OPT_VERSIONS, TestFile, parse_substitution};
use crate::in_process::{get_findings, get_rule_ids_under};
use crate::llvm::run_verifier;

/// The rule that a variant violates, if any, and the versions that have the rule, if not all do.
#[derive(Default)]
struct Expectation<'a> {
    rule: Option<&'a str>,
    versions: &'a [u8],
}

pub fn check_variants(file: &TestFile) {
    let excluded_version = file.get_value("module-rejected-by").map(|version| version.parse::<u8>().unwrap());
    file.record_assertion(0, find_mismatch(file.text, &Expectation::default(), excluded_version));
    if let Some(version) = excluded_version {
        let is_reported = get_rule_ids_under(file.text, &version.to_string()).contains(&"llvm-version");
        file.expect_equal(0, "irlens reports `llvm-version`", is_reported, true);
        file.expect_equal(0, "LLVM accepts the module", run_verifier(file.text, version).succeeded(), false);
    }
    for directive in file.iter_directives("valid").chain(file.iter_matching(|directive| directive.key == "invalid")) {
        let (rule, edit) = match directive.key {
            "valid" => (None, directive.value),
            _ => {
                let (rule, edit) = directive.value.split_once(':').expect("expected `invalid: RULE: EDIT`");
                (Some(rule), edit)
            }
        };
        let expected = Expectation { rule, versions: &directive.versions };
        let mismatch = match build_variant(file, directive.line_index, edit) {
            Some(variant) => find_mismatch(&variant, &expected, excluded_version),
            None => Some("the preceding line does not contain the text to replace".to_owned()),
        };
        file.record_assertion(directive.line_index, mismatch);
    }
}

/// Applies `edit` to the last line before `line_index` that is not a comment.
fn build_variant(file: &TestFile, line_index: usize, edit: &str) -> Option<String> {
    let target_index = file.find_comments_start(line_index).checked_sub(1)?;
    let mut lines = file.lines.clone();
    let replacement = match parse_substitution(edit) {
        Some((old, _)) if !lines[target_index].contains(old) => return None,
        Some((old, new)) => lines[target_index].replacen(old, new, 1),
        None => edit.to_owned(),
    };
    let replacement = replacement.replace("\\n", "\n");
    lines[target_index] = &replacement;
    Some(lines.join("\n"))
}

/// Describes the first result, of LLVM or of irlens, that differs from `expected`.
fn find_mismatch(module: &str, expected: &Expectation, excluded_version: Option<u8>) -> Option<String> {
    let auto_findings = get_findings(module);
    let windows_module = format!("\u{feff}{}", module.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    if get_findings(&windows_module) != auto_findings {
        return Some("a byte order mark, CRLF and tabs change the findings".to_owned());
    }
    let is_incidental = |rule: &&str| excluded_version == Some(23) && *rule == "older-ir";
    let actual: Vec<_> = auto_findings.iter().map(|&(_, rule, _)| rule).filter(|rule| !is_incidental(rule)).collect();
    let is_as_expected = match expected.rule {
        Some("llvm-version") => actual == Vec::from_iter(expected.versions.contains(&23).then_some("older-ir")),
        rule if expected.versions.is_empty() => actual == Vec::from_iter(rule),
        _ => auto_findings.iter().all(|&(_, _, severity)| severity != Severity::Error),
    };
    if !is_as_expected {
        return Some(format!("under auto irlens reports {actual:?}"));
    }
    OPT_VERSIONS.into_iter().filter(|&version| Some(version) != excluded_version).find_map(|version| {
        let rule = expected.rule.filter(|_| expected.versions.is_empty() || expected.versions.contains(&version));
        let llvm = run_verifier(module, version);
        let llvm_agrees = match rule {
            None => llvm.succeeded() && llvm.stderr.is_empty(),
            Some("invalid-debug-info") => llvm.succeeded() && llvm.stderr.contains("invalid debug info"),
            Some(_) => !llvm.succeeded(),
        };
        let actual = get_rule_ids_under(module, &version.to_string());
        // A variant that is invalid in all versions may also use a feature that this version lacks.
        let is_version_error = |rule: &&str| *rule == "llvm-version" && expected.versions.is_empty();
        let irlens_agrees = actual == Vec::from_iter(rule) || (rule.is_some() && actual.iter().any(is_version_error));
        let message = llvm.stderr.lines().next().unwrap_or("nothing");
        (!llvm_agrees || !irlens_agrees)
            .then(|| format!("under {version} irlens reports {actual:?}; LLVM reports {message}"))
    })
}
