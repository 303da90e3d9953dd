//! The examples of every rule, and the pages and files that are generated from them.

use std::collections::BTreeMap;
use std::fs;

use irlens_check::{
    CheckLevel, Diagnostic, Settings, check_file, get_all_rules, get_rule_kind_name, get_severity_name,
    render_rule_page,
};
use irlens_ir::{Rule, RuleKind, Severity};
use irlens_tests::{cli, llvm};

/// Only this rule needs a selected version to be reported.
fn get_version_flag(rule: &Rule) -> Option<&'static str> {
    (rule.id == "llvm-version").then_some("22")
}

fn check_example(rule: &Rule, ir: &str) -> Vec<Diagnostic> {
    let llvm_version = get_version_flag(rule).unwrap_or("auto").parse().unwrap();
    check_file(ir.as_bytes(), &Settings { show_hints: true, llvm_version, ..Settings::default() }, CheckLevel::Hints)
        .diagnostics
}

#[test]
fn each_rule_reports_only_its_failing_example() {
    let mut failures = Vec::new();
    for rule in get_all_rules() {
        let is_error = rule.severity == Severity::Error;
        let reports = |ir| check_example(rule, ir).iter().any(|diagnostic| diagnostic.finding.rule == *rule);
        let has_error = |ir| check_example(rule, ir).iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        let conditions = [
            (reports(rule.failing), "the failing example is not reported"),
            (!reports(rule.passing), "the passing example is reported"),
            (!has_error(rule.passing), "the passing example has an error"),
            (has_error(rule.failing) == is_error, "the failing example has an error of another rule"),
            (llvm::get_verifier_error(rule.passing).is_none(), "LLVM rejects the passing example"),
            (!is_error || llvm::get_verifier_error(rule.failing).is_some(), "LLVM accepts the failing example"),
            (
                rule.kind != RuleKind::Blocked || llvm::get_verifier_error(rule.failing).is_none(),
                "LLVM rejects the failing example",
            ),
        ];
        failures.extend(
            conditions.iter().filter(|(holds, _)| !holds).map(|(_, message)| format!("{}: {message}", rule.id)),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_two_rules_share_an_id() {
    assert_eq!(get_all_rules().windows(2).find(|pair| pair[0].id == pair[1].id).map(|pair| pair[0].id), None);
}

fn render_index_page() -> String {
    let mut page =
        "# Rules\n\nEach page is what `irlens explain RULE` prints, and each has its example in `examples/`.\n"
            .to_owned();
    for (kind, title) in
        [(RuleKind::Blocked, "Blocked transforms"), (RuleKind::Hazard, "Hazards"), (RuleKind::Invalid, "Validity")]
    {
        page += &format!(
            "\n## {title} (`{}`)\n\n| Rule | Severity | Summary |\n| --- | --- | --- |\n",
            get_rule_kind_name(kind)
        );
        for rule in get_all_rules().iter().filter(|rule| rule.kind == kind) {
            let (id, severity, summary) = (rule.id, get_severity_name(rule.severity), rule.summary.replace('|', "\\|"));
            page += &format!("| [{id}]({id}.md) | {severity} | {summary} |\n");
        }
    }
    page
}

fn render_example_file(rule: &Rule) -> String {
    let flag = match get_version_flag(rule) {
        Some(version) => format!("--llvm-version {version} "),
        None if rule.severity == Severity::Hint => "--all ".to_owned(),
        None => String::new(),
    };
    format!("; {}\n; Try: irlens check {flag}examples/{}.ll\n\n{}\n", rule.summary, rule.id, rule.failing.trim())
}

/// Asserts that `directory` contains exactly the files in `expected`. With `IRLENS_UPDATE` it writes them instead.
fn assert_generated(directory: &str, expected: BTreeMap<String, String>) {
    let directory = cli::get_repository_root().join(directory);
    let files = fs::read_dir(&directory).into_iter().flatten().map(Result::unwrap);
    let actual: BTreeMap<_, _> =
        files.map(|file| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())).collect();
    let stale: Vec<_> =
        expected.keys().chain(actual.keys()).filter(|name| expected.get(*name) != actual.get(*name)).collect();
    if std::env::var_os("IRLENS_UPDATE").is_none() {
        return assert!(
            stale.is_empty(),
            "stale in {}: {stale:?}; run the tests with IRLENS_UPDATE=1",
            directory.display()
        );
    }
    fs::create_dir_all(&directory).unwrap();
    for name in stale {
        expected
            .get(name)
            .map_or_else(|| fs::remove_file(directory.join(name)), |text| fs::write(directory.join(name), text))
            .unwrap();
    }
}

#[test]
fn the_generated_pages_are_current() {
    let pages = get_all_rules().iter().map(|rule| (format!("{}.md", rule.id), render_rule_page(rule)));
    assert_generated("docs/rules", pages.chain([("README.md".to_owned(), render_index_page())]).collect());
}

#[test]
fn the_generated_examples_are_current() {
    assert_generated(
        "examples",
        get_all_rules().iter().map(|rule| (format!("{}.ll", rule.id), render_example_file(rule))).collect(),
    );
}
