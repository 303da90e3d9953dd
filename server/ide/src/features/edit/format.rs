//! Formats IR as LLVM prints it. Only whitespace between tokens changes, so semantics and comments are preserved.

use std::ops::Range;

use irlens_ir::parse::rules;
use irlens_ir::{Function, ItemKind, Keyword, Module, ModuleContext, Opcode, Span, parse};
use irlens_rewrite::{PREDECESSORS_COLUMN, is_predecessor_comment};
use irlens_syntax::{KeywordCategory, Lexer, Token, TokenKind};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use irlens_check::strip_byte_order_mark;
use irlens_db::{ItemView, Snapshot, TextEdit};

/// LLVM's indentation for the continuation lines of an `invoke` or a `landingpad`.
const CONTINUATION_INDENT: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Spacing {
    Empty,
    Space,
    /// A new line with this indentation; one blank line before it is kept.
    Newline(usize),
    /// A new line with a blank one before it.
    BlankLine,
}

/// Returns the formatting edits that overlap `range`. Items with a syntax error are skipped.
pub fn format_range(snapshot: &Snapshot, range: Range<usize>) -> Vec<TextEdit> {
    let last_line = snapshot.text().get_line_range(snapshot.text().get_line_index(usize::MAX)).start;
    let line_end = detect_line_ending(snapshot.text().get_slice(last_line.saturating_sub(2)..last_line).as_bytes());
    let compute_item_edits = |item: &ItemView| -> Vec<TextEdit> {
        if item.range().end < range.start || range.end < item.start {
            return Vec::new();
        }
        let within =
            Span { start: item.to_item_offset(range.start), end: item.to_item_offset(range.end.min(item.range().end)) };
        let edits = match item.function().filter(|function| !function.has_errors) {
            Some(function) => compute_whitespace_edits(item.text, Some(&function), within, line_end),
            None => format_item(item.kind, item.text, item.scope(), line_end),
        };
        let overlaps_range = |edit: &TextEdit| range.start <= edit.range.end && edit.range.start <= range.end;
        edits.iter().flatten().map(|edit| item.to_file_edit(edit)).filter(overlaps_range).collect()
    };
    let edits = match range.len() > snapshot.text().len() / 2 {
        true => snapshot.par_flat_map(compute_item_edits),
        false => snapshot
            .iter_items_in(range.start.saturating_sub(1)..range.end + 1)
            .flat_map(|item| compute_item_edits(&item))
            .collect(),
    };
    super::merge_nearby_edits(snapshot.text(), edits)
}

/// Returns the formatted text, and the start offsets of the items that were skipped because of a syntax error.
pub fn format_module(module: &Module) -> (Vec<u8>, Vec<usize>) {
    let line_end = detect_line_ending(module.text());
    let formatted = (0..module.item_count()).into_par_iter().map(|index| {
        let item = module.get_item(index);
        let edits = format_item(item.kind, item.text, module, line_end);
        (
            irlens_rewrite::apply_edits(item.text, edits.as_deref().unwrap_or_default()),
            edits.is_none().then_some(item.start),
        )
    });
    let (texts, skipped_starts): (Vec<_>, Vec<_>) = formatted.unzip();
    (texts.concat(), skipped_starts.into_iter().flatten().collect())
}

/// Returns the last line ending in `text`. With mixed line endings, formatting may remove the first one, so using
/// that would not be idempotent.
fn detect_line_ending(text: &[u8]) -> &'static [u8] {
    match &text[..memchr::memrchr2(b'\r', b'\n', text).map_or(0, |index| index + 1)] {
        [.., b'\r', b'\n'] => b"\r\n",
        [.., b'\r'] => b"\r",
        _ => b"\n",
    }
}

fn format_item(
    kind: ItemKind,
    text: &[u8],
    context: &dyn ModuleContext,
    line_end: &[u8],
) -> Option<Vec<irlens_ir::TextEdit>> {
    let mut findings = Vec::new();
    let function = parse::parse_item(kind, text, context, &mut findings).into_function();
    if findings.iter().any(|finding| *finding.rule == rules::SYNTAX) {
        return None;
    }
    if matches!(kind, ItemKind::Preamble | ItemKind::Banner) {
        // This item ends with the next item's indentation if the splitter cannot recognize that item by its first line.
        let last_line = &text[memchr::memrchr2(b'\r', b'\n', text).map_or(0, |index| index + 1)..];
        let blanks = Some(strip_byte_order_mark(last_line)).filter(|line| line.trim_ascii().is_empty());
        let indentation =
            blanks.filter(|line| !line.is_empty()).map(|line| Span::new(text.len() - line.len(), text.len()));
        return Some(Vec::from_iter(indentation.map(|span| irlens_ir::TextEdit { span, text: Vec::new() })));
    }
    compute_whitespace_edits(text, function.as_ref(), Span::new(0, text.len()), line_end)
}

/// Returns the edits that overlap `within`, and possibly some adjacent ones.
fn compute_whitespace_edits(
    text: &[u8],
    function: Option<&Function>,
    within: Span,
    line_end: &[u8],
) -> Option<Vec<irlens_ir::TextEdit>> {
    // Only the body's brace is open between two instructions, so formatting can start and end there.
    let starts = || function.into_iter().flat_map(|function| function.insts.values()).map(|inst| inst.span.start);
    let first = starts().take_while(|&start| start < within.start).last();
    let window =
        Span { start: first.unwrap_or(0), end: starts().find(|&start| start > within.end).unwrap_or(u32::MAX) };
    let spacing_by_offset = function.map(|function| compute_instruction_spacing(function, window)).unwrap_or_default();
    let mut state = SpacingState {
        text,
        spacing_by_offset,
        open_brackets: Vec::from_iter(first.map(|_| BracketStyle::FunctionBody)),
    };
    let mut edits = Vec::new();
    let mut replace = |span: Span, new: Vec<u8>| {
        if span.get_text(text) != new {
            edits.push(irlens_ir::TextEdit { span, text: new });
        }
    };
    let mut tokens = Lexer::new(text);
    if let Some(first) = first {
        tokens.seek_to(first as usize);
    }
    let mut previous = tokens.next()?;
    if first.is_none() {
        let indentation =
            text[..previous.span.start as usize].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        replace(Span { start: previous.span.start - indentation as u32, end: previous.span.start }, Vec::new());
    }
    let mut tokens = tokens.peekable();
    while let Some(token) = tokens.next_if(|token| token.span.start <= window.end) {
        let span = Span { start: previous.span.end, end: token.span.start };
        match (state.compute_spacing(previous, token, tokens.peek().map(|next| next.kind)), span.get_text(text)) {
            (None, _) | (Some(Spacing::Empty), b"") | (Some(Spacing::Space), b" ") => {}
            (Some(spacing), _) => rewrite_whitespace(text, span, spacing, previous, line_end, &mut replace),
        }
        previous = token;
    }
    if tokens.peek().is_none() {
        rewrite_whitespace(
            text,
            Span::new(previous.span.end as usize, text.len()),
            Spacing::Newline(0),
            previous,
            line_end,
            &mut replace,
        );
    }
    Some(edits)
}

/// Sets the whitespace in `span` to `spacing`. If it contains comments, only the whitespace around them changes.
fn rewrite_whitespace(
    text: &[u8],
    span: Span,
    spacing: Spacing,
    previous: Token,
    line_end: &[u8],
    replace: &mut impl FnMut(Span, Vec<u8>),
) {
    let old = span.get_text(text);
    let count_newlines =
        |whitespace: &[u8]| whitespace.iter().filter(|&&byte| byte == line_end[line_end.len() - 1]).count();
    let render_spacing = |spacing, whitespace: &[u8]| match spacing {
        Spacing::Empty => Vec::new(),
        Spacing::Space => b" ".to_vec(),
        Spacing::Newline(indent) => {
            [line_end.repeat(count_newlines(whitespace).clamp(1, 2)), b" ".repeat(indent)].concat()
        }
        Spacing::BlankLine => line_end.repeat(2),
    };
    let comments = old.trim_ascii();
    if comments.is_empty() {
        return replace(span, render_spacing(spacing, old));
    }
    let leading_length = old.len() - old.trim_ascii_start().len();
    let first_line = comments.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or_default();
    if previous.kind == TokenKind::Label
        && count_newlines(&old[..leading_length]) == 0
        && is_predecessor_comment(first_line)
    {
        let padding = PREDECESSORS_COLUMN.saturating_sub(previous.span.range().len()).max(1);
        replace(Span { end: span.start + leading_length as u32, ..span }, b" ".repeat(padding));
    }
    // Trailing whitespace in a comment may be part of a FileCheck pattern.
    let tail = &old[leading_length + comments.len()..];
    let tail = &tail[memchr::memchr2(b'\r', b'\n', tail).unwrap_or(tail.len())..];
    let spacing = match spacing {
        Spacing::BlankLine if count_newlines(&old[..leading_length + comments.len()]) > 0 => Spacing::Newline(0),
        Spacing::Empty | Spacing::Space if tail.is_empty() => return,
        Spacing::Empty | Spacing::Space => Spacing::Newline(CONTINUATION_INDENT),
        other => other,
    };
    replace(Span { start: span.end - tail.len() as u32, ..span }, render_spacing(spacing, tail));
}

/// Returns the opcode-specific spacing, keyed by the start offset of the following token.
fn compute_instruction_spacing(function: &Function, window: Span) -> FxHashMap<u32, Spacing> {
    let mut spacings = FxHashMap::default();
    let tokens = |span: Span| {
        let mut lexer = Lexer::new(&function.text);
        lexer.seek_to(span.start as usize);
        lexer.take_while(move |token| token.span.end <= span.end)
    };
    let is_in_window = |span: Span| (window.start..=window.end).contains(&span.start);
    for (inst, data) in function.insts.iter().filter(|(_, data)| is_in_window(data.span)) {
        let operands = function.get_operands(inst);
        let find_keyword_starts = |keywords: &[Keyword], from: u32| {
            let is_match = |token: &Token| matches!(token.kind, TokenKind::Keyword(word) if keywords.contains(&word));
            tokens(Span { start: from, ..data.span }).filter(is_match).map(|token| token.span.start).collect::<Vec<_>>()
        };
        let iter_token_starts_after =
            |span: Span| tokens(Span { start: span.end, ..data.span }).map(|token| token.span.start);
        spacings.extend(data.call().map(|call| (call.arguments_span.start, Spacing::Empty)));
        match data.opcode {
            Opcode::Invoke | Opcode::CallBr => {
                let last = data
                    .call()
                    .map_or(0, |call| call.bundles.last().map_or(call.arguments_span, |bundle| bundle.span).end);
                spacings.extend(
                    find_keyword_starts(&[Keyword::To], last)
                        .first()
                        .map(|&start| (start, Spacing::Newline(CONTINUATION_INDENT))),
                );
            }
            Opcode::LandingPad => {
                let clauses =
                    find_keyword_starts(&[Keyword::Cleanup, Keyword::Catch, Keyword::Filter], data.span.start);
                spacings.extend(clauses.into_iter().map(|start| (start, Spacing::Newline(CONTINUATION_INDENT))));
            }
            Opcode::Switch => {
                spacings
                    .extend(operands.iter().skip(2).step_by(2).map(|case| (case.type_span.start, Spacing::Newline(4))));
                let close = operands
                    .last()
                    .and_then(|last| iter_token_starts_after(last.span).nth(usize::from(operands.len() == 2)));
                spacings.extend(close.map(|start| (start, Spacing::Newline(2))));
            }
            Opcode::Phi => {
                let inner = operands
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .flat_map(|pair| [Some(pair[0].span.start), iter_token_starts_after(pair[1].span).next()]);
                spacings.extend(inner.flatten().map(|start| (start, Spacing::Space)));
            }
            _ => {}
        }
        spacings.insert(data.span.start, Spacing::Newline(if data.opcode == Opcode::DebugRecord { 4 } else { 2 }));
    }
    for (index, label) in function
        .blocks
        .values()
        .map(|block| block.name.span)
        .enumerate()
        .filter(|&(_, span)| !span.is_empty() && is_in_window(span))
    {
        spacings.insert(label.start, if index == 0 { Spacing::Newline(0) } else { Spacing::BlankLine });
    }
    spacings.extend(function.use_list_orders.iter().map(|directive| (directive.start, Spacing::Newline(2))));
    spacings.insert(function.body_span.end - 1, Spacing::Newline(0));
    spacings
}

struct SpacingState<'a> {
    text: &'a [u8],
    spacing_by_offset: FxHashMap<u32, Spacing>,
    open_brackets: Vec<BracketStyle>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BracketStyle {
    /// `(a, b)`
    Unpadded,
    /// `{ a, b }`
    Padded,
    /// `allocsize(0,1)`
    NoSpaceAfterComma,
    /// The function's own braces.
    FunctionBody,
}

impl SpacingState<'_> {
    /// Returns `None` if the whitespace is preserved. Must be called for every token, in order.
    fn compute_spacing(&mut self, previous: Token, token: Token, next: Option<TokenKind>) -> Option<Spacing> {
        use TokenKind::*;
        let inner = self.open_brackets.last().copied();
        let padding = if inner == Some(BracketStyle::Padded) { Spacing::Space } else { Spacing::Empty };
        let word = super::super::statement::as_keyword(&previous);
        match token.kind {
            OpenParen | OpenBracket | OpenBrace | OpenAngle => {
                self.open_brackets.push(self.classify_bracket(previous, token, next))
            }
            CloseParen | CloseBracket | CloseBrace | CloseAngle => drop(self.open_brackets.pop()),
            _ => {}
        }
        if let Some(&spacing) = self.spacing_by_offset.get(&token.span.start) {
            return Some(spacing);
        }
        let is_tight = match (previous.kind, token.kind) {
            (_, Colon) => return None,
            (_, Keyword(self::Keyword::Uselistorder | self::Keyword::UselistorderBb)) => {
                return Some(Spacing::Newline(0));
            }
            // Without the space, `! -0` would lex as a name.
            (Bang, Integer) => false,
            (OpenBrace, CloseBrace) | (OpenAngle, OpenBrace) | (_, Comma | Star) | (Bang, _) => true,
            (OpenParen | OpenBracket | OpenBrace | OpenAngle, _)
            | (_, CloseParen | CloseBracket | CloseBrace | CloseAngle) => {
                return Some(padding);
            }
            (Comma, _) => inner == Some(BracketStyle::NoSpaceAfterComma),
            (Global | MetadataName | DebugRecord | String, OpenParen) => true,
            (Keyword(keyword), OpenParen) => takes_arguments(keyword),
            (_, String) if word == Some(self::Keyword::C) => true,
            // `"key"="value"`, and `align=4` in an attribute group.
            (String, Equals) => true,
            (Keyword(keyword), Equals) => keyword.category() == KeywordCategory::Attribute,
            (Equals, _) => self.is_attribute_value(previous, inner),
            _ => false,
        };
        Some(if is_tight { Spacing::Empty } else { Spacing::Space })
    }

    /// Whether the `=` belongs to an attribute, and not to a definition.
    fn is_attribute_value(&self, equals: Token, inner: Option<BracketStyle>) -> bool {
        let before = self.text[..equals.span.start as usize].trim_ascii_end();
        let opening_quote = before.strip_suffix(b"\"").and_then(|rest| memchr::memrchr(b'"', rest));
        match opening_quote {
            Some(quote) => !matches!(before[..quote].last(), Some(b'%' | b'@' | b'$')),
            None => inner == Some(BracketStyle::Padded),
        }
    }

    fn classify_bracket(&self, previous: Token, token: Token, next: Option<TokenKind>) -> BracketStyle {
        let starts_line =
            |start: u32| matches!(self.spacing_by_offset.get(&start), Some(Spacing::Newline(_) | Spacing::BlankLine));
        let mut following = Lexer::new(self.text);
        following.seek_to(token.span.end as usize);
        match (previous.kind, token.kind) {
            (TokenKind::Keyword(Keyword::Allocsize | Keyword::VscaleRange), _) => BracketStyle::NoSpaceAfterComma,
            (_, TokenKind::OpenBrace) if starts_line(following.next_token().span.start) => BracketStyle::FunctionBody,
            (TokenKind::Bang | TokenKind::Label, _) => BracketStyle::Unpadded,
            (_, TokenKind::OpenBrace) => BracketStyle::Padded,
            (_, TokenKind::OpenBracket) if next == Some(TokenKind::String) => BracketStyle::Padded,
            _ => BracketStyle::Unpadded,
        }
    }
}

/// Whether a `(` after `keyword` starts its arguments, rather than a parameter list or an operand list.
fn takes_arguments(keyword: Keyword) -> bool {
    use KeywordCategory::{Attribute, CallingConvention, Modifier};
    matches!(keyword.category(), Attribute | CallingConvention | Modifier)
        || matches!(
            keyword,
            Keyword::Target | Keyword::Comdat | Keyword::Blockaddress | Keyword::Inrange | Keyword::Syncscope
        )
}
