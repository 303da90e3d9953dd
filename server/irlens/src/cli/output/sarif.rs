//! SARIF 2.1.0, which code review tools show beside the lines.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};

use irlens_check::{
    CheckedFile, Diagnostic, INTERNAL_ERROR, SourceLocation, demangle_quoted_names, get_rule_kind_name,
    get_verdict_name, render_rule_page,
};
use irlens_ir::Severity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::Uri;

use super::{Region, RegionIndex, collect_related_locations};

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn create_results(name: &str, file: &CheckedFile) -> Vec<Value> {
    let (uri, regions) = (path_to_uri(name), RegionIndex::new(file));
    let create_location = |range| {
        let Region { line, column, end_line, end_column } = regions.get_region(range);
        let region = json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
        json!({"artifactLocation": {"uri": uri}, "region": region})
    };
    let result = |diagnostic: &Diagnostic| {
        let finding = &diagnostic.finding;
        let origin = file.get_source_origin(&diagnostic.range());
        let variable = origin.and_then(|origin| origin.variable.as_deref());
        let mut related = Vec::new();
        let mut add_related = |location: Value, text: &str| {
            related.push(json!({"id": related.len(), "physicalLocation": location, "message": create_message(text)}));
        };
        if let Some(origin) = origin {
            let text = format!("source{}", origin.format_variable_suffix());
            add_related(create_source_location(&origin.location), &text);
        }
        for (range, text, source) in collect_related_locations(file, diagnostic) {
            add_related(create_location(range), &text);
            source.into_iter().for_each(|source| add_related(create_source_location(source), &text));
        }
        let properties = [
            ("kind", Some(get_rule_kind_name(finding.rule.kind))),
            ("function", finding.function.as_deref()),
            ("variable", variable),
            ("transform", finding.transform),
            ("verdict", finding.verdict.map(get_verdict_name)),
        ];
        json!({
            "ruleId": finding.rule.id,
            "level": get_sarif_level(diagnostic.severity),
            "message": create_message(&diagnostic.render_message(file)),
            "locations": [{"physicalLocation": create_location(diagnostic.range())}],
            "relatedLocations": related,
            "properties": properties.into_iter().filter_map(|(key, value)| Some((key, value?))).collect::<Value>(),
        })
    };
    file.diagnostics.iter().map(result).collect()
}

fn create_source_location(source: &SourceLocation) -> Value {
    let region = json!({"startLine": source.line, "startColumn": source.column.max(1)});
    json!({"artifactLocation": {"uri": path_to_uri(&source.to_path())}, "region": region})
}

/// The whole output, which describes the rules that `results` name.
pub fn create_log(results: Vec<Value>, is_complete: bool) -> Value {
    let ids: BTreeSet<_> = results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
    let rules = ids.into_iter().map(|id| irlens_check::find_rule(id).unwrap_or(&INTERNAL_ERROR)).map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.explanation, "markdown": render_rule_page(rule)},
            "defaultConfiguration": {"level": get_sarif_level(rule.severity)},
        })
    });
    let driver = json!({"name": "irlens", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{"executionSuccessful": is_complete}],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

/// In SARIF `[text](target)` is a link and `{0}` a placeholder, and text from the file may contain either.
fn create_message(text: &str) -> Value {
    json!({"text": demangle_quoted_names(text).replace("](", "\\](").replace('{', "{{").replace('}', "}}")})
}

fn get_sarif_level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "note",
    }
}

fn path_to_uri(name: &str) -> String {
    match Path::new(name).is_absolute().then(|| Uri::from_file_path(name)).flatten() {
        Some(uri) => uri.as_str().to_owned(),
        None => {
            utf8_percent_encode(name.replace(MAIN_SEPARATOR, "/").trim_start_matches("./"), ESCAPED_IN_PATH).to_string()
        }
    }
}
