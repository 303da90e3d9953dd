//! `; test: parser` and `; test: constants`.

use std::process::Command;

use super::{ALL_VERSIONS, TestFile, is_comment_line};
use crate::in_process::{is_valid, parse_constant};
use crate::llvm::{get_verifier_error, run_opt_23};
use crate::run_command;

/// Checks which LLVM versions accept the module with each fragment in place of `$CASE`.
pub fn check_versions(file: &TestFile) {
    let template_lines = file.lines.iter().filter(|line| !line.is_empty() && !is_comment_line(line));
    let template: String = template_lines.map(|line| format!("{line}\n")).collect();
    assert!(template.contains("$CASE"), "the module has no `$CASE`");
    for directive in file.iter_matching(|directive| directive.key == "accept").chain(file.iter_directives("reject")) {
        let (ir, line_index) = (template.replace("$CASE", directive.value), directive.line_index);
        let is_accepted = directive.key == "accept";
        for version in ALL_VERSIONS {
            let expected = is_accepted && (directive.versions.is_empty() || directive.versions.contains(&version));
            let actual = is_valid(&ir, &version.to_string());
            file.expect_equal(line_index, &format!("valid for irlens under {version}"), actual, expected);
            if let Some(actual) = is_accepted_by_llvm(&ir, version) {
                file.expect_equal(line_index, &format!("valid for LLVM {version}"), actual, expected);
            }
        }
        file.expect_equal(line_index, "valid for irlens under auto", is_valid(&ir, "auto"), is_accepted);
    }
}

/// Returns `None` for a version that the tests do not install.
fn is_accepted_by_llvm(ir: &str, version: u8) -> Option<bool> {
    match version {
        // LLVM 14 accepts `ptr` only with a flag.
        14 => Some(
            ["-opaque-pointers=false", "-opaque-pointers"]
                .into_iter()
                .any(|flag| run_command(Command::new("llvm-as-14").args(["-disable-output", flag]), ir).succeeded()),
        ),
        22 => Some(get_verifier_error(ir).is_none()),
        23 => Some(run_opt_23(&[], ir).succeeded()),
        _ => None,
    }
}

/// Checks that two constants are equal exactly if they are the same value in LLVM 23.
pub fn check_constants(file: &TestFile) {
    for directive in file.iter_directives("compare") {
        let (ty, values) = directive.value.split_once(": ").expect("expected `compare: TYPE: LHS == RHS`");
        let (expected, line_index) = (values.contains(" == "), directive.line_index);
        let (lhs, rhs) = values.split_once(if expected { " == " } else { " != " }).expect("expected `==` or `!=`");
        file.expect_equal(line_index, "equal", parse_constant(ty, lhs) == parse_constant(ty, rhs), expected);
        // A phi with two entries for one block is valid only if they are the same value.
        let ir = format!(
            "@base = global i8 0\ndefine void @f(i1 %c) {{\nentry:\n  br i1 %c, label %join, label %join\n\
             join:\n  %merged = phi {ty} [ {lhs}, %entry ], [ {rhs}, %entry ]\n  ret void\n}}\n"
        );
        file.expect_equal(line_index, "equal for the verifier", is_valid(&ir, "23"), expected);
        file.expect_equal(line_index, "equal for LLVM", run_opt_23(&[], &ir).succeeded(), expected);
    }
}
