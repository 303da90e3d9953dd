//! Extends the span of removed text to its separator or to whole lines.

use irlens_ir::Span;
use irlens_syntax::{Lexer, TokenKind};

/// The spans that remove `span` with the whitespace and comma before it. A comment between them is kept, with its line
/// ending. `from` must be the start of a token before `span`.
pub fn extend_to_separator(text: &[u8], from: u32, span: Span) -> impl Iterator<Item = Span> + use<> {
    let before = &text[..span.start as usize];
    let whitespace_len = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let padded_span = Span { start: span.start - whitespace_len as u32, ..span };
    let comma = match before[..padded_span.start as usize] {
        [.., b','] => Some(Span { start: padded_span.start - 1, end: padded_span.start }),
        [.., b'\n' | b'\r' | b'/'] => {
            let mut tokens = Lexer::new(before);
            tokens.seek_to(from as usize);
            tokens.last().filter(|last| last.kind == TokenKind::Comma).map(|comma| comma.span)
        }
        _ => None,
    };
    match comma {
        Some(comma) if comma.end as usize == before.trim_ascii_end().len() => [None, Some(comma.extend_to(span))],
        comma => [comma, Some(padded_span)],
    }
    .into_iter()
    .flatten()
}

/// `span` with its indentation and line ending, if its lines contain nothing else.
pub fn extend_to_whole_lines(text: &[u8], span: Span) -> Span {
    let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r');
    let start = span.start as usize - text[..span.start as usize].iter().rev().take_while(is_blank).count();
    let end = span.end as usize + text[span.end as usize..].iter().take_while(is_blank).count();
    match (text[..start].last(), text.get(end)) {
        (None | Some(b'\n'), None | Some(b'\n')) => Span::new(start, text.len().min(end + 1)),
        _ => span,
    }
}
