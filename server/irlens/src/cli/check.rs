//! `irlens check`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use irlens_check::{CheckedFile, INTERNAL_ERROR, Settings, check_file, parse_severity};
use irlens_ir::Severity;
use serde_json::Value;

use super::output::{json, sarif, text};
use super::{ExitStatus, explain, input, write_stderr, write_stdout, write_styled_stdout};

/// Counting hints is a second and slower check, so it is limited to a few small files.
const MAX_HINT_COUNT_FILES: usize = 8;
const MAX_HINT_COUNT_BYTES: usize = 256 << 10;
const MAX_HINT_COUNT_BYTES_WITH_FINDINGS: usize = 4 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, directories to search for `.ll` files, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also report hints: every other blocked transform, and the passes that are only explained
    #[arg(long)]
    all: bool,
    /// Exit with 1 on `warnings`, or on any finding of a rule
    #[arg(long, value_name = "warnings|RULE", value_delimiter = ',', value_parser = parse_deny_target)]
    deny: Vec<DenyTarget>,
    /// Give a rule another severity: off, hint, info, warning or error
    #[arg(long, value_name = "RULE=SEVERITY", value_delimiter = ',', value_parser = parse_rule_severity)]
    severity: Vec<(&'static str, Option<Severity>)>,
    #[command(flatten)]
    version: input::VersionArgument,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Source excerpts
    Text,
    /// One object per line
    Json,
    /// SARIF 2.1.0
    Sarif,
}

#[derive(Clone, Copy, PartialEq)]
enum DenyTarget {
    Warnings,
    Rule(&'static str),
}

fn parse_deny_target(word: &str) -> Result<DenyTarget> {
    Ok(if word == "warnings" { DenyTarget::Warnings } else { DenyTarget::Rule(explain::parse_rule_id(word)?.id) })
}

fn parse_rule_severity(pair: &str) -> Result<(&'static str, Option<Severity>)> {
    let (rule, severity) = pair.split_once('=').ok_or_else(|| anyhow::anyhow!("expected RULE=SEVERITY"))?;
    Ok((explain::parse_rule_id(rule)?.id, parse_severity(severity).map_err(anyhow::Error::msg)?))
}

/// What one file adds to the output.
struct FileResult {
    status: ExitStatus,
    output: String,
    sarif_results: Vec<Value>,
    /// By severity.
    severity_counts: [usize; 4],
    /// How many hints `--all` would add, if they were counted.
    hidden_hint_count: Option<usize>,
}

pub fn run_check(arguments: &Arguments) -> Result<ExitStatus> {
    let mut settings = Settings {
        show_hints: arguments.all,
        llvm_version: arguments.version.llvm_version,
        severities: arguments.severity.iter().copied().collect(),
    };
    // A denied hint must be looked for and shown.
    for rule in irlens_check::get_all_rules().iter().filter(|rule| rule.severity == Severity::Hint) {
        if arguments.deny.contains(&DenyTarget::Rule(rule.id)) {
            settings.severities.entry(rule.id).or_insert(Some(Severity::Hint));
        }
    }
    let (mut sarif_results, mut counts) = (Vec::new(), [0; 4]);
    let mut hidden_hint_count = Some(0);
    let report = |outcome: FileResult| {
        if arguments.format == Format::Text {
            write_styled_stdout(&outcome.output)
        } else {
            write_stdout(&outcome.output)
        }?;
        sarif_results.extend(outcome.sarif_results);
        counts = std::array::from_fn(|index| counts[index] + outcome.severity_counts[index]);
        hidden_hint_count = hidden_hint_count.zip(outcome.hidden_hint_count).map(|(total, count)| total + count);
        Ok(outcome.status)
    };
    let status = input::for_each_file(&arguments.paths, |path| check_path(path, arguments, &settings), report)?;
    match arguments.format {
        Format::Text => format_summary(counts, hidden_hint_count).into_iter().for_each(write_stderr),
        Format::Json => {}
        Format::Sarif => {
            write_stdout(format!("{:#}\n", sarif::create_log(sarif_results, status < ExitStatus::UsageOrIoError)))?
        }
    }
    Ok(status)
}

fn check_path(path: &Path, arguments: &Arguments, settings: &Settings) -> Result<FileResult> {
    let input = input::read_input(path)?;
    let file = check_file(&input.text, settings, settings.check_level());
    let mut outcome = FileResult {
        status: ExitStatus::Success,
        output: String::new(),
        sarif_results: Vec::new(),
        severity_counts: [0; 4],
        hidden_hint_count: count_hidden_hints(&file, arguments, settings),
    };
    for diagnostic in &file.diagnostics {
        let is_denied = |denied: &DenyTarget| match denied {
            DenyTarget::Warnings => diagnostic.severity == Severity::Warning,
            DenyTarget::Rule(id) => diagnostic.finding.rule.id == *id,
        };
        if diagnostic.finding.rule == &INTERNAL_ERROR {
            outcome.status = ExitStatus::InternalError;
        } else if diagnostic.severity == Severity::Error || arguments.deny.iter().any(is_denied) {
            outcome.status = outcome.status.max(ExitStatus::Findings);
        }
        outcome.severity_counts[diagnostic.severity as usize] += 1;
    }
    match arguments.format {
        Format::Text => outcome.output = text::render_diagnostics(&input.name, &file),
        Format::Json => outcome.output = json::render_diagnostics(&input.name, &file),
        Format::Sarif => outcome.sarif_results = sarif::create_results(&input.name, &file),
    }
    Ok(outcome)
}

fn count_hidden_hints(file: &CheckedFile, arguments: &Arguments, settings: &Settings) -> Option<usize> {
    let max_bytes = if file.diagnostics.is_empty() { MAX_HINT_COUNT_BYTES } else { MAX_HINT_COUNT_BYTES_WITH_FINDINGS };
    let is_small = file.text.len() <= max_bytes
        && arguments.paths.len() <= MAX_HINT_COUNT_FILES
        && !arguments.paths.iter().any(|path| path.is_dir());
    (arguments.format == Format::Text && !arguments.all && is_small).then(|| {
        let settings = Settings { show_hints: true, ..settings.clone() };
        let all_count = check_file(file.text, &settings, settings.check_level()).diagnostics.len();
        all_count.saturating_sub(file.diagnostics.len())
    })
}

fn format_summary(counts: [usize; 4], hidden_hint_count: Option<usize>) -> Option<String> {
    let named = counts.into_iter().zip(["error", "warning", "info", "hint"]).filter(|&(count, _)| count > 0);
    let parts: Vec<_> = named.map(|(count, name)| irlens_ir::format_count(count, name)).collect();
    let hints = hidden_hint_count.filter(|&count| count > 0);
    let hints = hints.map(|count| format!("`--all` would add {}", irlens_ir::format_count(count, "hint")));
    if parts.is_empty() {
        return hints.map(|hints| format!("No findings; {hints}."));
    }
    let hints = hints.map(|hints| format!("; {hints}")).unwrap_or_default();
    Some(format!("{}{hints}. `irlens explain RULE` says more about a rule.", parts.join(", ")))
}
