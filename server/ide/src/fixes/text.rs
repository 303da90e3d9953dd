//! Helpers for text edits that match the surrounding indentation and line endings.

use irlens_ir::{Function, Name, Span, TextEdit};
use irlens_rewrite::detect_line_ending;
use irlens_syntax::TokenKind;
use rustc_hash::FxHashSet;

/// Generates local names that are unique in a function.
pub(super) struct UniqueNameGenerator {
    used_names: FxHashSet<Name>,
    last_suffix: usize,
}

impl UniqueNameGenerator {
    pub(super) fn new(function: &Function) -> UniqueNameGenerator {
        UniqueNameGenerator {
            used_names: function.locals().map(|(_, name)| name.text.clone()).collect(),
            last_suffix: 0,
        }
    }

    /// Returns a unique name that starts with `stem`, including the `%` sigil.
    pub(super) fn generate_name(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while !self.used_names.insert(name.as_str().into()) {
            self.last_suffix += 1;
            name = format!("{stem}{}", self.last_suffix);
        }
        format!("%{name}")
    }
}

pub(super) fn create_replacement(span: Span, text: impl Into<Vec<u8>>) -> TextEdit {
    TextEdit { span, text: text.into() }
}

/// Returns a line ending followed by the indentation of the line that contains `offset`.
pub(super) fn format_indented_newline(text: &[u8], offset: u32) -> Vec<u8> {
    let before = Span { start: 0, end: offset }.get_text(text);
    let line = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
    let indentation = &line[..line.len() - line.trim_ascii_start().len()];
    [detect_line_ending(text), if indentation.is_empty() { b"  " } else { indentation }].concat()
}

/// Returns the insertion point after the comment that follows `offset`, or at `offset` if no comment follows.
pub(super) fn find_trailing_comment_end(text: &[u8], offset: u32) -> Span {
    let rest = Span::new(offset as usize, text.len()).get_text(text);
    let line = rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())].trim_ascii_end();
    Span::empty_at(offset + if line.trim_ascii_start().starts_with(b";") { line.len() as u32 } else { 0 })
}

/// Returns 1 for an opening bracket, -1 for a closing bracket, and 0 otherwise.
pub(super) fn get_nesting_delta(kind: TokenKind) -> i32 {
    use TokenKind::*;
    i32::from(matches!(kind, OpenParen | OpenBracket | OpenBrace | OpenAngle))
        - i32::from(matches!(kind, CloseParen | CloseBracket | CloseBrace | CloseAngle))
}
