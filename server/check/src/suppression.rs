//! `; irlens: allow(rule-id, ...)` comments.

use std::sync::LazyLock;

use bstr::ByteSlice;
use irlens_ir::{ItemKind, Span};
use memchr::memmem::Finder;

use crate::sections::{find_line_range, strip_byte_order_mark};

static DIRECTIVE_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new("irlens:"));

#[derive(Debug, PartialEq, Eq)]
pub struct Suppression {
    pub rule_ids: Vec<String>,
    pub scope: SuppressionScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuppressionScope {
    /// The findings that start on this line, or whose item does. The line may be the next item's first.
    Line(Span),
    /// Directly above the first item: that item if it is a function, and otherwise the file.
    FirstItem(u32),
    File,
}

pub(super) fn parse_suppressions(kind: ItemKind, text: &[u8]) -> Vec<Suppression> {
    let mut suppressions = Vec::new();
    let (mut offset, mut next_code) = (0, 0..0);
    while let Some(found) = DIRECTIVE_FINDER.find(&text[offset..]) {
        let line = find_line_range(text, offset + found);
        offset = line.end;
        let Some((code, rule_ids)) = parse_allow_comment(strip_byte_order_mark(&text[line.clone()])) else { continue };
        let scope = if !code.trim_ascii().is_empty() {
            SuppressionScope::Line(Span::new(line.start, line.end))
        } else {
            // A run of comments shares the line below it, which is searched for once.
            next_code = if next_code.start < line.end { line.clone() } else { next_code };
            while next_code.start <= line.start || text[next_code.clone()].trim_ascii_start().starts_with(b";") {
                let end =
                    if next_code.end == text.len() { text.len() } else { find_line_range(text, next_code.end).end };
                next_code = next_code.end..end;
            }
            match kind {
                ItemKind::Preamble if next_code.is_empty() => SuppressionScope::FirstItem(text.len() as u32),
                ItemKind::Preamble => SuppressionScope::File,
                _ => SuppressionScope::Line(Span::new(next_code.start, next_code.end.max(next_code.start + 1))),
            }
        };
        suppressions.push(Suppression { rule_ids, scope });
    }
    suppressions
}

/// The code before the comment, and the rules that it names.
fn parse_allow_comment(line: &[u8]) -> Option<(&[u8], Vec<String>)> {
    let mut in_string = false;
    let start = line.iter().position(|&byte| {
        in_string ^= byte == b'"';
        byte == b';' && !in_string
    })?;
    let (code, comment) = line.split_at(start);
    let list = comment.split_once_str("irlens:")?.1.trim_ascii_start().strip_prefix(b"allow(")?.split_once_str(")")?.0;
    Some((code, list.split_str(",").map(|id| id.trim_ascii().to_str_lossy().into_owned()).collect()))
}
