//! The `; preds = ...` comments after labels.

use irlens_analysis::Cfg;
use irlens_ir::{BlockId, Function, Name, Span};
use irlens_rewrite::{PREDECESSORS_COLUMN, format_predecessor_comment, is_predecessor_comment};
use irlens_syntax::{Lexer, Token, TokenKind};
use rustc_hash::FxHashMap;

use super::super::name_references::get_token_name;
use irlens_db::{ItemView, TextEdit};

/// Returns the rest of the line after the label of `block`, if it is blank or a predecessor comment.
fn find_comment_span(function: &Function, block: BlockId) -> Option<Span> {
    let label = Some(function[block].name.span).filter(|span| !span.is_empty())?;
    let rest = &function.text[label.end as usize..];
    let rest = &rest[..memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len())];
    (rest.trim_ascii().is_empty() || is_predecessor_comment(rest))
        .then(|| Span { start: label.end, end: label.end + rest.len() as u32 })
}

fn parse_predecessor_names(comment: &[u8]) -> Vec<Name> {
    let list = &comment[memchr::memchr(b'=', comment).unwrap_or(comment.len())..];
    Lexer::new(list)
        .filter(|token| token.kind == TokenKind::Local)
        .map(|token: Token| get_token_name(token, list))
        .collect()
}

fn create_comment_edit(item: &ItemView, span: Span, names: &[Name], label_width: usize) -> TextEdit {
    let names: Vec<&str> = names.iter().map(Name::as_str).collect();
    TextEdit {
        range: item.to_file_range(span),
        text: format_predecessor_comment(&names, PREDECESSORS_COLUMN.saturating_sub(label_width)),
    }
}

/// Adds missing predecessor comments, and corrects outdated ones.
pub(super) fn refresh_comments<'a>(
    item: &'a ItemView,
    function: &'a Function,
    cfg: &'a Cfg,
) -> impl Iterator<Item = TextEdit> + 'a {
    function.layout.iter().skip(1).filter_map(move |&block| {
        let span = find_comment_span(function, block)?;
        let names: Vec<Name> =
            cfg.get_predecessors(block).iter().rev().map(|&from| function[from].name.text.clone()).collect();
        let [mut old, mut new] = [parse_predecessor_names(function.get_source_text(span)), names.clone()];
        old.sort_unstable();
        new.sort_unstable();
        let is_current = old == new && is_predecessor_comment(function.get_source_text(span));
        (!is_current).then(|| create_comment_edit(item, span, &names, function[block].name.span.range().len()))
    })
}

/// Applies `renames` to the predecessor comments, and keeps the comments aligned.
pub(super) fn rename_blocks_in_comments(
    item: &ItemView,
    function: &Function,
    renames: &FxHashMap<Name, Name>,
) -> Vec<TextEdit> {
    let edits = function.layout.iter().filter_map(|&block| {
        let span = find_comment_span(function, block)
            .filter(|&span| is_predecessor_comment(function.get_source_text(span)))?;
        let (old, label) = (parse_predecessor_names(function.get_source_text(span)), &function[block].name.text);
        let names: Vec<Name> = old.iter().map(|name| renames.get(name).unwrap_or(name).clone()).collect();
        (names != old || renames.contains_key(label))
            .then(|| create_comment_edit(item, span, &names, renames.get(label).unwrap_or(label).len() + 1))
    });
    edits.collect()
}
