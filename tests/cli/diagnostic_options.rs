//! Suppression comments, severities and output formats.

use irlens_ir::{RuleKind, Severity};
use irlens_tests::cli::{run_check, run_irlens};
use irlens_tests::fixture::{DRAIN, find_line_number};
use serde_json::{Value, json};

const RULE: &str = "rotate-in-coroutine";

/// Returns the names of the functions in which [`RULE`] is reported.
fn get_reported_functions(flags: &[&str], ir: &str) -> Vec<String> {
    let findings = run_check(flags, ir).into_iter().filter(|finding| finding["code"] == RULE);
    findings.map(|finding| finding["function"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_allow_comment_applies_to_a_line_a_function_or_the_file() {
    let (variable, function) = DRAIN.split_once("\n\n").unwrap();
    let copy = function[..function.find("declare").unwrap()].replace("@drain", "@copy");
    let allow = format!("; irlens: allow(syntax, {RULE})");
    let substitute = |old: &str, new: &str| {
        format!("{variable}\n{}{copy}", function.replacen(old, &new.replace("ALLOW", &allow), 1))
    };
    let cases: [(String, &[&str]); 11] = [
        (substitute("(ptr @pending)", "(ptr @pending) ALLOW"), &["copy"]),
        (substitute("  %address =", "  ALLOW\n  ; because\n  %address ="), &["copy"]),
        (substitute("define", "ALLOW\ndefine"), &["copy"]),
        (substitute("presplitcoroutine {", "presplitcoroutine { ALLOW"), &["copy"]),
        (format!("{allow}\n{function}{copy}{variable}"), &["copy"]),
        (format!("{allow}\n\n{function}{copy}{variable}"), &[]),
        (format!("\u{feff}{allow}\r\n{DRAIN}{copy}"), &[]),
        (substitute("  %left =", "  ALLOW\n  %left ="), &["drain", "copy"]),
        (substitute("(ptr @pending)", "(ptr @pending) ; irlens: allow(syntax)"), &["drain", "copy"]),
        (substitute("presplitcoroutine {", "presplitcoroutine \"ALLOW\" {"), &["drain", "copy"]),
        (format!("{DRAIN}{copy}{allow}"), &["drain", "copy"]),
    ];
    for (ir, functions) in cases {
        assert_eq!(get_reported_functions(&[], &ir), functions, "{ir}");
    }
}

#[test]
fn severities_and_denials_decide_the_exit_status() {
    let get_status = |flags: &[&str]| run_irlens(&[&["check", "-"], flags].concat(), DRAIN).status.unwrap();
    assert_eq!(get_status(&[]), 0);
    assert_eq!(get_status(&["--deny", "warnings"]), 1);
    assert_eq!(get_status(&["--deny", RULE]), 1);
    assert_eq!(get_status(&["--deny", "older-ir"]), 0);
    assert_eq!(get_status(&["--severity", &format!("{RULE}=error")]), 1);
    assert!(get_reported_functions(&["--severity", &format!("{RULE}=off")], DRAIN).is_empty());
    assert_eq!(get_reported_functions(&["--severity", &format!("{RULE}=hint")], DRAIN), ["drain"]);
}

#[test]
fn a_hint_is_shown_on_request_only() {
    let rule = irlens_check::get_all_rules()
        .iter()
        .find(|rule| rule.kind == RuleKind::Blocked && rule.severity == Severity::Hint)
        .unwrap();
    let get_severity = |flags: &[&str]| {
        run_check(flags, rule.failing)
            .into_iter()
            .find(|finding| finding["code"] == rule.id)
            .map(|finding| finding["severity"].clone())
    };
    assert_eq!(get_severity(&[]), None);
    assert_eq!(get_severity(&["--all"]), Some(json!("hint")));
    assert_eq!(get_severity(&["--deny", rule.id]), Some(json!("hint")));
    assert_eq!(get_severity(&["--severity", &format!("{}=warning", rule.id)]), Some(json!("warning")));
}

#[test]
fn legacy_syntax_is_reported_once() {
    let findings = run_check(
        &[],
        ["a", "b"].map(|name| format!("@{name} = global i64 mul (i64 ptrtoint (ptr @a to i64), i64 2)\n")).concat(),
    );
    assert_eq!(
        json!(findings.iter().map(|finding| [&finding["code"], &finding["line"]]).collect::<Vec<_>>()),
        json!([["older-ir", 1]])
    );
}

#[test]
fn sarif_describes_each_result_and_its_rule() {
    let log: Value = run_irlens(&["check", "--format", "sarif", "-"], DRAIN).into_stdout().parse().unwrap();
    let output = &log["runs"][0];
    let result = output["results"].as_array().unwrap().iter().find(|finding| finding["ruleId"] == RULE).unwrap();
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        json!([log["version"], result["level"], location["artifactLocation"]["uri"]]),
        json!(["2.1.0", "warning", "%3Cstdin%3E"])
    );
    assert_eq!(location["region"]["startLine"], find_line_number(DRAIN, "%address ="));
    assert!(result["relatedLocations"][0]["message"]["text"].is_string());
    assert!(output["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|rule| rule["id"] == RULE));

    let empty_log: Value = run_irlens(&["check", "--format", "sarif", "-"], "").into_stdout().parse().unwrap();
    assert_eq!(empty_log["runs"][0]["results"], json!([]));
}
