//! `; test: near-miss`: each paragraph is a module in which an instruction must stay in its loop.
//!
//! After the `unless` substitutions it must leave the loop, which shows that nothing else blocks the transform.

use std::ops::Range;

use super::{TestFile, is_comment_line, parse_substitution};
use crate::cli::run_apply;
use crate::in_process::{iter_insts_in_loops, map_functions};
use crate::llvm::assert_valid;

const DECLARATIONS: &str = "
declare void @use(i32) nounwind willreturn memory(inaccessiblemem: readwrite)
declare i1 @more() nounwind willreturn memory(inaccessiblemem: readwrite)
";

pub fn check_cases(file: &TestFile, transform: &str) {
    let mut start = 0;
    for paragraph in file.lines.split(|line| line.is_empty()) {
        if !paragraph.iter().all(|line| is_comment_line(line)) {
            check_case(file, transform, start..start + paragraph.len());
        }
        start += paragraph.len() + 1;
    }
}

fn check_case(file: &TestFile, transform: &str, lines: Range<usize>) {
    let get_values = |key: &'static str| {
        let directives = file.iter_matching(|directive| {
            directive.key == key && directive.versions.is_empty() && lines.contains(&directive.line_index)
        });
        directives.map(|directive| directive.value).collect::<Vec<_>>()
    };
    let flags: Vec<_> = get_values("flags").into_iter().flat_map(str::split_whitespace).collect();
    let ir = file.lines[lines.clone()].join("\n") + DECLARATIONS;
    let substitutions =
        get_values("unless").into_iter().map(|value| parse_substitution(value).expect("expected `OLD => NEW`"));
    let variant = substitutions.fold(ir.clone(), |variant, (old, new)| variant.replace(old, new));
    let [text] = get_values("stays-in-loop")[..] else {
        return file.report_failure(lines.start, "expected one `stays-in-loop` directive");
    };
    for (subject, ir, expected) in [("stays in the loop", &ir, true), ("stays despite `unless`", &variant, false)] {
        let output = run_apply(transform, &flags, ir);
        assert_valid(&output);
        file.expect_equal(lines.start, subject, is_in_loop(text, &output), expected);
    }
}

fn is_in_loop(text: &str, ir: &str) -> bool {
    let results = map_functions(ir, |analyses| {
        let function = analyses.function;
        iter_insts_in_loops(analyses)
            .any(|inst| String::from_utf8_lossy(function.get_source_text(function[inst].span)).contains(text))
    });
    results.iter().any(|&(_, is_in_loop)| is_in_loop)
}
