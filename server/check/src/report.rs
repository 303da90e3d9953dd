//! Combines the findings of all items, and applies the settings and `allow` comments.

use std::ops::Range;
use std::sync::Arc;

use irlens_ir::{Finding, Severity, Span};
use rustc_hash::FxHashMap;

use super::suppression::SuppressionScope;
use super::{CheckLevel, ItemCheckResult, pass_attribution};
use crate::Section;
use crate::diagnostic::{Diagnostic, to_file_range};

/// Reported once per module, however many items have it.
const OLDER_IR_RULE_ID: &str = "older-ir";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub show_hints: bool,
    pub llvm_version: irlens_ir::VersionSetting,
    /// By rule id; `None` disables a rule. A rule that is given a severity is shown, even as a hint.
    pub severities: FxHashMap<&'static str, Option<Severity>>,
}

impl Settings {
    pub fn check_level(&self) -> CheckLevel {
        // Any blocked transform's finding may have been lowered to a hint.
        let is_raised = |(id, severity): (&&str, &Option<Severity>)| {
            severity.is_some() && super::find_rule(id).is_some_and(|rule| rule.kind == irlens_ir::RuleKind::Blocked)
        };
        if self.show_hints || self.severities.iter().any(is_raised) {
            CheckLevel::Hints
        } else {
            CheckLevel::Transforms
        }
    }

    pub(crate) fn get_effective_severity(&self, finding: &Finding) -> Option<Severity> {
        let by_default = (self.show_hints || finding.severity != Severity::Hint).then_some(finding.severity);
        self.severities.get(finding.rule.id).copied().unwrap_or(by_default)
    }
}

/// An item with a non-empty result.
pub struct ItemFindings<'a> {
    pub section_index: usize,
    pub start: usize,
    pub result: &'a ItemCheckResult,
}

/// The diagnostics of a file, sorted by offset. `items` must be in the order of the file.
pub fn collect_diagnostics(
    items: &[ItemFindings],
    sections: &[Section],
    settings: &Settings,
    starts_function: impl Fn(usize) -> bool,
) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for items in items.chunk_by(|previous, next| previous.section_index == next.section_index) {
        let suppressed = SuppressedRanges::new(items, &starts_function);
        let numbered = items
            .iter()
            .filter_map(|item| item.result.numbered_global.as_ref().map(|(name, span)| (item, name, *span)));
        let misnumbered = irlens_verify::find_misnumbered_globals(numbered)
            .into_iter()
            .map(|(item, finding)| (item, Arc::new(finding)));
        let own = items.iter().flat_map(|item| item.result.findings.iter().map(move |finding| (item, finding.clone())));
        let mut has_reported_legacy_ir = false;
        for (item, finding) in own.chain(misnumbered) {
            if finding.rule.id == OLDER_IR_RULE_ID && std::mem::replace(&mut has_reported_legacy_ir, true) {
                continue;
            }
            if let Some(severity) =
                settings.get_effective_severity(&finding).filter(|_| !suppressed.is_suppressed(item.start, &finding))
            {
                diagnostics.push(Diagnostic { severity, ..Diagnostic::new(finding, item.section_index, item.start) });
            }
        }
    }
    diagnostics.sort_by_key(|diagnostic| (diagnostic.range().start, diagnostic.severity));
    pass_attribution::retain_first_occurrences(&mut diagnostics, sections);
    diagnostics
}

/// By rule id, the sorted ranges of one section in which it is suppressed.
struct SuppressedRanges<'a>(FxHashMap<&'a str, Vec<Range<usize>>>);

impl<'a> SuppressedRanges<'a> {
    fn new(items: &[ItemFindings<'a>], starts_function: impl Fn(usize) -> bool) -> Self {
        const WHOLE_FILE: Range<usize> = 0..usize::MAX;
        let mut by_rule = FxHashMap::<&str, Vec<Range<usize>>>::default();
        for (start, suppression) in
            items.iter().flat_map(|item| item.result.suppressions.iter().map(|suppression| (item.start, suppression)))
        {
            let range = match suppression.scope {
                SuppressionScope::Line(span) => to_file_range(start, span),
                SuppressionScope::FirstItem(offset) if starts_function(start + offset as usize) => {
                    to_file_range(start, Span { start: offset, end: offset + 1 })
                }
                SuppressionScope::FirstItem(_) | SuppressionScope::File => WHOLE_FILE,
            };
            for rule in &suppression.rule_ids {
                let ranges = by_rule.entry(rule).or_default();
                if ranges.last() != Some(&WHOLE_FILE) {
                    ranges.push(range.clone());
                }
            }
        }
        SuppressedRanges(by_rule)
    }

    fn is_suppressed(&self, item_start: usize, finding: &Finding) -> bool {
        let Some(ranges) = self.0.get(finding.rule.id) else { return false };
        let is_allowed = |offset| {
            ranges[..ranges.partition_point(|range| range.start <= offset)]
                .last()
                .is_some_and(|range| offset < range.end)
        };
        is_allowed(item_start) || is_allowed(item_start + finding.span.start as usize)
    }
}
