//! `; test: hazards` and `; test: findings`: a line has exactly the findings that its directive lists.

use std::collections::BTreeSet;

use super::TestFile;
use crate::cli::run_check;
use crate::in_process::collect_hazards;
use crate::llvm::assert_valid;

pub fn check_hazards(file: &TestFile) {
    let get_line_index = |offset: usize| file.text[..offset].matches('\n').count();
    let actual = collect_hazards(file.text).into_iter().map(|(function_start, finding)| {
        (get_line_index(function_start + finding.span.start as usize), finding.rule.id.to_owned())
    });
    compare_by_line(file, "hazard", &actual.collect::<Vec<_>>());
}

/// Asserts that `ir` has exactly the hazards of its `; hazard:` directives. Unlike a filetest, it may have none.
#[track_caller]
pub fn assert_hazards_match_directives(ir: &str) {
    let file = TestFile::new(ir);
    check_hazards(&file);
    let failures = file.failures.take();
    assert!(failures.is_empty(), "{}\n{ir}", failures.join("\n"));
}

pub fn check_transform_findings(file: &TestFile, transforms: &str) {
    assert_valid(file.text);
    let mut expected = file.iter_directives("finding").flat_map(|directive| directive.value.split(", "));
    let has_severities = expected.any(|finding| finding.split(' ').count() == 3);
    let fields: &[&str] = if has_severities { &["code", "verdict", "severity"] } else { &["code", "verdict"] };
    let findings = run_check(&["--all"], file.text);
    let selected = findings.iter().filter(|finding| transforms.split(',').any(|id| finding["transform"] == id));
    let actual = selected.map(|finding| {
        let values: Vec<_> = fields.iter().map(|&field| finding[field].as_str().unwrap()).collect();
        (finding["line"].as_u64().unwrap() as usize - 1, values.join(" "))
    });
    compare_by_line(file, "finding", &actual.collect::<Vec<_>>());
}

/// Compares the line indexes and descriptions in `actual` with the comma-separated values of the `key` directives.
fn compare_by_line(file: &TestFile, key: &str, actual: &[(usize, String)]) {
    let expected: Vec<_> = file
        .iter_directives(key)
        .flat_map(|directive| directive.value.split(", ").map(|value| (directive.line_index, value.to_owned())))
        .collect();
    for line_index in actual.iter().chain(&expected).map(|&(line_index, _)| line_index).collect::<BTreeSet<_>>() {
        let [actual, expected] = [actual, &expected].map(|findings| {
            let mut values: Vec<_> =
                findings.iter().filter(|(index, _)| *index == line_index).map(|(_, value)| value).collect();
            values.sort();
            values
        });
        file.expect_equal(line_index, key, actual, expected);
    }
}
