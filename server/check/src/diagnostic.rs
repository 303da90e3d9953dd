//! A finding with its location in a file.

use std::ops::Range;
use std::sync::Arc;

use irlens_ir::{Finding, Severity, Span, Symbol, resolve_lines};

/// Maps a finding's item-relative locations to locations in the file.
pub trait SourceMap {
    /// Counted from zero.
    fn get_line_index(&self, offset: usize) -> usize;

    /// Where the item starts that defines `symbol` in the section with this index.
    fn get_item_start(&self, section: usize, symbol: &Symbol) -> Option<usize>;
}

impl dyn SourceMap + '_ {
    /// `text`, of a finding in the item at `item_start`, with its line numbers filled in.
    pub fn resolve_line_numbers(&self, text: &str, item_start: usize) -> String {
        resolve_lines(text, |offset| self.get_line_index(item_start + offset as usize) + 1)
    }
}

/// A finding in its file. Its text is rendered on demand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub finding: Arc<Finding>,
    /// After the user's settings.
    pub severity: Severity,
    pub item_start: usize,
    /// An index into the file's sections.
    pub section_index: usize,
    /// In a pass log, which pass the finding first appears after.
    pub pass_attribution: Option<String>,
    /// A copy of the finding's span, so that sorting many diagnostics causes no cache misses.
    pub(crate) span: Span,
}

impl Diagnostic {
    pub fn new(finding: Arc<Finding>, section: usize, item_start: usize) -> Diagnostic {
        Diagnostic {
            severity: finding.severity,
            span: finding.span,
            finding,
            item_start,
            section_index: section,
            pass_attribution: None,
        }
    }

    pub fn range(&self) -> Range<usize> {
        to_file_range(self.item_start, self.span)
    }

    pub fn render_message(&self, source_map: &dyn SourceMap) -> String {
        let message = source_map.resolve_line_numbers(&self.finding.message, self.item_start);
        match &self.pass_attribution {
            Some(attribution) => format!("{message} ({attribution})"),
            None => message,
        }
    }

    /// Markdown, if there is more to say than the message.
    pub fn render_explanation(&self, source_map: &dyn SourceMap) -> Option<String> {
        Some(source_map.resolve_line_numbers(self.finding.explanation.as_ref()?, self.item_start))
    }

    pub fn resolve_related_locations(&self, source_map: &dyn SourceMap) -> Vec<(Range<usize>, String)> {
        let related = self.finding.related.iter().filter_map(|related| {
            let start = related
                .item
                .as_ref()
                .map_or(Some(self.item_start), |symbol| source_map.get_item_start(self.section_index, symbol))?;
            Some((
                to_file_range(start, related.span),
                source_map.resolve_line_numbers(&related.message, self.item_start),
            ))
        });
        related.collect()
    }
}

pub fn to_file_range(item_start: usize, span: Span) -> Range<usize> {
    item_start + span.start as usize..item_start + span.end.max(span.start) as usize
}

/// The diagnostics of the item at `item_start`. `diagnostics` are in the order of the file.
pub fn get_item_diagnostics(diagnostics: &[Diagnostic], item_start: usize) -> &[Diagnostic] {
    let count_before = |offset| diagnostics.partition_point(|diagnostic| diagnostic.item_start < offset);
    &diagnostics[count_before(item_start)..count_before(item_start + 1)]
}
