//! `; test: transform`: assertions on the output of `irlens apply`.

use std::collections::HashSet;
use std::path::Path;

use super::{TestFile, is_comment_line, parse_directives};
use crate::cli::run_irlens;
use crate::llvm::{assert_valid, count_non_control_instructions, run_passes};

pub fn check_output(file: &TestFile, transforms: &str, directory: &Path) {
    let output = apply_without_warnings(transforms, "", file.text);
    assert_valid(&output);
    for directive in file.iter_directives("unchanged") {
        let output = apply_without_warnings(transforms, directive.value, file.text);
        file.record_assertion(directive.line_index, (output != file.text).then(|| format!("changed to:\n{output}")));
    }
    for directive in file.iter_directives("same-instruction-count") {
        let llvm_output = run_passes(directive.value, file.text);
        let [actual, expected] = [&output, &llvm_output].map(|ir| count_non_control_instructions(ir));
        file.expect_equal(directive.line_index, "instruction count", actual, expected);
    }
    for directive in file.iter_directives("same-size") {
        let normalization = file.get_value("normalize").unwrap_or("verify");
        let llvm_output = run_passes(directive.value, file.text);
        let [actual, expected] = [&output, &llvm_output].map(|ir| compute_size(&run_passes(normalization, ir)));
        file.expect_equal(directive.line_index, "block and instruction counts", actual, expected);
    }
    check_metadata(file, &output);
    for directive in file.iter_directives("snapshot") {
        insta::with_settings!({
            snapshot_path => directory.join("snapshots"),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(directive.value, remove_directive_lines(&output));
        });
        file.record_assertion(directive.line_index, None);
    }
}

/// A warning means that legality allowed a rewrite which then failed, and so must not count as "unchanged".
fn apply_without_warnings(transforms: &str, flags: &str, ir: &str) -> String {
    let arguments: Vec<_> = ["apply", transforms, "-"].into_iter().chain(flags.split_whitespace()).collect();
    let output = run_irlens(&arguments, ir);
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    output.into_stdout()
}

/// Counts the blocks that have predecessors and the non-phi instructions of a module that LLVM has printed.
fn compute_size(ir: &str) -> (usize, usize) {
    let is_instruction = |line: &&str| line.starts_with("  ") && !line.starts_with("   ") && !line.contains(" = phi ");
    (ir.matches("; preds").count(), ir.lines().filter(is_instruction).count())
}

/// A transform moves a trailing comment with its instruction, so the directives are read from `output`.
fn check_metadata(file: &TestFile, output: &str) {
    let input_count = file.iter_directives("metadata").count();
    let lines: Vec<_> = output.lines().collect();
    let directives: Vec<_> = parse_directives(output).into_iter().filter(|parsed| parsed.key == "metadata").collect();
    if directives.len() < input_count {
        file.report_failure(0, format!("the output lacks a `metadata` directive:\n{output}"));
    }
    for directive in directives {
        let line = lines[directive.line_index];
        let actual = if line.contains(", !") { "kept" } else { "dropped" };
        file.expect_equal(directive.line_index, &format!("in the output, `{}`", line.trim()), actual, directive.value);
    }
}

fn remove_directive_lines(ir: &str) -> String {
    let line_indexes: HashSet<_> = parse_directives(ir).iter().map(|directive| directive.line_index).collect();
    let lines = ir.lines().enumerate().filter(|(index, line)| !(line_indexes.contains(index) && is_comment_line(line)));
    lines.map(|(_, line)| line).skip_while(|line| line.is_empty()).collect::<Vec<_>>().join("\n")
}
