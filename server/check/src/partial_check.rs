//! The first diagnostics after a keystroke in a very long function: the errors of the statements that differ from the
//! last checked version, and that version's findings elsewhere. The full check follows when typing pauses.

use std::sync::Arc;

use bstr::ByteSlice;
use irlens_ir::parse::{self, ExternalDefinition};
use irlens_ir::{Finding, Inst, ItemKind, ModuleContext, Opcode, Span};

use super::ItemCheckResult;
use super::suppression::parse_suppressions;
use crate::Body;

/// From this many bytes on, a function takes over ten milliseconds to check.
pub const MIN_PARTIAL_CHECK_BYTES: usize = 512 << 10;
/// The limit on the text that is parsed again.
const MAX_CHANGE_BYTES: usize = 32 << 10;

/// A long function as it was last checked.
pub struct LastCheckedFunction {
    pub body: Arc<Body>,
    pub findings: Vec<Arc<Finding>>,
}

/// A range of the last checked text, and the range that replaces it.
#[derive(Clone, Copy)]
struct ChangedRange {
    old: Span,
    new: Span,
}

impl ChangedRange {
    /// Maps an offset of the old text to the new one. An offset inside the range maps to its start.
    fn map_offset(self, offset: u32) -> u32 {
        offset.checked_sub(self.old.end).map_or(offset.min(self.old.start), |distance| self.new.end + distance)
    }
}

impl LastCheckedFunction {
    /// `None` unless the texts differ only a little, and only between the braces.
    fn find_changed_range(&self, text: &[u8]) -> Option<ChangedRange> {
        const COMPARISON_BLOCK_BYTES: usize = 1024;
        fn count_equal<T: PartialEq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
            old.zip(new).take_while(|(old, new)| old == new).count()
        }
        let old = &self.body.text[..];
        if old == text {
            let empty = Span::empty_at(self.body.body_span.start + 1);
            return Some(ChangedRange { old: empty, new: empty });
        }
        let prefix_len = COMPARISON_BLOCK_BYTES
            * count_equal(
                old.as_chunks::<COMPARISON_BLOCK_BYTES>().0.iter(),
                text.as_chunks::<COMPARISON_BLOCK_BYTES>().0.iter(),
            );
        let prefix_len = prefix_len + count_equal(old[prefix_len..].iter(), text[prefix_len..].iter());
        let suffix_len = COMPARISON_BLOCK_BYTES
            * count_equal(
                old[prefix_len..].rchunks_exact(COMPARISON_BLOCK_BYTES),
                text[prefix_len..].rchunks_exact(COMPARISON_BLOCK_BYTES),
            );
        let [old_rest, new_rest] = [old, text].map(|bytes| bytes[prefix_len..bytes.len() - suffix_len].iter().rev());
        let suffix_len = suffix_len + count_equal(old_rest, new_rest);
        let [old, new] = [old, text].map(|bytes| Span::new(prefix_len, bytes.len() - suffix_len));
        let is_inside = self.body.body_span.start < old.start && old.end < self.body.body_span.end;
        (is_inside && old.range().len().max(new.range().len()) <= MAX_CHANGE_BYTES).then_some(ChangedRange { old, new })
    }

    /// From the start of an unchanged instruction before the difference to the end of one after it, since a statement
    /// ends only where the next one starts.
    fn extend_to_statements(&self, difference: ChangedRange) -> Option<ChangedRange> {
        let (insts, braces) = (self.body.insts.values().as_slice(), self.body.body_span);
        let is_parsed = |inst: &&Inst| inst.opcode != Opcode::Invalid;
        let previous =
            insts[..insts.partition_point(|inst| inst.span.end < difference.old.start)].iter().rfind(is_parsed);
        let next = insts[insts.partition_point(|inst| inst.span.start <= difference.old.end)..].iter().find(is_parsed);
        let start = previous.map_or(braces.start + 1, |inst| inst.span.start);
        let end = next.map_or(braces.end - 1, |inst| inst.span.end);
        let (old, new) = (Span { start, end }, Span { start, end: difference.map_offset(end) });
        (new.range().len() <= 2 * MAX_CHANGE_BYTES).then_some(ChangedRange { old, new })
    }

    /// The offset of the line of `cursor` in the last checked text, if `text` differs from it only in that line.
    pub fn map_cursor_if_single_line_change(&self, text: &[u8], cursor: u32) -> Option<u32> {
        if self.body.text == text {
            return Some(cursor);
        }
        let ChangedRange { old, new } = self.find_changed_range(text)?;
        let up_to_cursor = Span { start: new.start.min(cursor), end: new.end.max(cursor) };
        let is_one_line = |code: &[u8]| code.trim_ascii().find_byteset("\r\n").is_none();
        (is_one_line(self.body.get_source_text(old)) && is_one_line(up_to_cursor.get_text(text)))
            .then_some(up_to_cursor.start)
    }

    /// Adds no error to a valid function. `None` if only a full check can decide.
    pub fn check_changed_statements(&self, text: &[u8], context: &dyn ModuleContext) -> Option<ItemCheckResult> {
        let difference = self.find_changed_range(text)?;
        let ChangedRange { old, new } = self.extend_to_statements(difference)?;
        // A quote or a block comment can extend past any statement.
        let is_closed = |code: &[u8]| {
            code.lines().all(|line| line.find_iter("\"").count() % 2 == 0)
                && !code.contains_str("/*")
                && !code.contains_str("*/")
        };
        (is_closed(self.body.get_source_text(old)) && is_closed(new.get_text(text))).then_some(())?;

        // An error elsewhere may come from these statements, and may hide a definition.
        let is_inside = |span: Span| old.start <= span.start && span.start < old.end;
        let has_all_definitions = self.findings.iter().all(|finding| !finding.is_error() || is_inside(finding.span));
        let find_external_definition = |name: &str| {
            let get_location =
                |value| Some((value, self.body.get_local_name(value)?.span)).filter(|(_, span)| !is_inside(*span));
            match self.body.find_local(name).and_then(get_location) {
                _ if !has_all_definitions => ExternalDefinition::Unknown,
                Some((value, span)) => {
                    let location =
                        Span { start: difference.map_offset(span.start), end: difference.map_offset(span.end) };
                    ExternalDefinition::Defined(self.body.get_type(value).clone(), location)
                }
                None => ExternalDefinition::Undefined,
            }
        };
        let errors = parse::check_statements(text, new, &self.body, context, find_external_definition)?;
        let errors = errors.into_iter().map(|error| Finding { function: Some(self.body.name().clone()), ..error });
        let is_retained = |finding: &&Arc<Finding>| !finding.is_error() || !is_inside(finding.span);
        let retained = self
            .findings
            .iter()
            .filter(is_retained)
            .map(|finding| finding.map_offsets(|offset| difference.map_offset(offset)));
        Some(ItemCheckResult {
            findings: retained.chain(errors).map(Arc::new).collect(),
            suppressions: parse_suppressions(ItemKind::Function, text),
            numbered_global: super::item::get_numbered_global(&self.body.global),
        })
    }
}
