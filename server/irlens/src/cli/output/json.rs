//! One line of JSON per finding.

use irlens_check::{CheckedFile, Diagnostic, SourceLocation, get_rule_kind_name, get_severity_name, get_verdict_name};
use serde::Serialize;

use super::{Region, RegionIndex, collect_related_locations};

#[derive(Serialize)]
struct JsonFinding<'a> {
    file: &'a str,
    #[serde(flatten)]
    region: Region,
    severity: &'static str,
    code: &'static str,
    kind: &'static str,
    message: String,
    related: Vec<JsonRelatedLocation<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<JsonSource<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transform: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<String>,
}

#[derive(Serialize)]
struct JsonRelatedLocation<'a> {
    #[serde(flatten)]
    region: Region,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<JsonSource<'a>>,
}

#[derive(Serialize)]
pub struct JsonSource<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    directory: &'a str,
}

impl<'a> JsonSource<'a> {
    pub fn new(location: &'a SourceLocation) -> Self {
        JsonSource {
            file: &location.file,
            line: location.line,
            column: location.column,
            directory: &location.directory,
        }
    }
}

pub fn render_diagnostics(name: &str, file: &CheckedFile) -> String {
    let regions = RegionIndex::new(file);
    let line =
        |diagnostic: &Diagnostic| {
            let finding = &diagnostic.finding;
            let origin = file.get_source_origin(&diagnostic.range());
            let related = collect_related_locations(file, diagnostic).map(|(range, message, source)| {
                JsonRelatedLocation { region: regions.get_region(range), message, source: source.map(JsonSource::new) }
            });
            let line = JsonFinding {
                file: name,
                region: regions.get_region(diagnostic.range()),
                severity: get_severity_name(diagnostic.severity),
                code: finding.rule.id,
                kind: get_rule_kind_name(finding.rule.kind),
                message: diagnostic.render_message(file),
                related: related.collect(),
                source: origin.map(|origin| JsonSource::new(&origin.location)),
                variable: origin.and_then(|origin| origin.variable.as_deref()),
                function: finding.function.as_deref(),
                transform: finding.transform,
                verdict: finding.verdict.map(get_verdict_name),
                explanation: diagnostic.render_explanation(file),
            };
            serde_json::to_string(&line).expect("strings and numbers are JSON") + "\n"
        };
    file.diagnostics.iter().map(line).collect()
}
