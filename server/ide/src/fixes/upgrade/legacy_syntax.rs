//! Upgrades purely syntactic changes: typed pointers and a few keywords.

use irlens_ir::{Feature, FloatKind, Keyword, Span, TextEdit};
use irlens_syntax::{Lexer, Token, TokenKind};

use crate::fixes::text::{create_replacement, get_nesting_delta};

pub(super) fn upgrade_syntax(text: &[u8]) -> Vec<TextEdit> {
    let tokens: Vec<Token> = Lexer::new(text).collect();
    let mut edits = Vec::new();
    // Iterate backward, so that a pointer type is found at its last `*` and replaced as a whole.
    let mut rest = &tokens[..];
    while let [before @ .., token] = rest {
        let after = &tokens[rest.len()..];
        rest = before;
        match (token.kind, after) {
            (TokenKind::Star, _) => {
                let address_space = get_trailing_address_space(before);
                let Some(start) = find_type_start(&before[..before.len() - address_space.len()]) else { continue };
                let address_space = address_space
                    .first()
                    .map_or(&b""[..], |first| first.span.extend_to(before[before.len() - 1].span).get_text(text));
                edits.push(create_replacement(
                    tokens[start].span.extend_to(token.span),
                    [b"ptr ", address_space].concat().trim_ascii_end(),
                ));
                rest = &tokens[..start];
            }
            (TokenKind::Keyword(Keyword::X86Mmx), _) => edits.push(create_replacement(token.span, "<1 x i64>")),
            (TokenKind::Keyword(Keyword::WebkitJscc), _) => edits.push(create_replacement(token.span, "cc 12")),
            (TokenKind::Float, _) => {
                let literal = FloatKind::Double.parse_literal(token.span.get_text(text)).ok();
                let out_of_range = literal.filter(|literal| literal.feature == Some(Feature::OUT_OF_RANGE_FLOATS));
                edits.extend(
                    out_of_range.map(|literal| create_replacement(token.span, format!("0x{:016X}", literal.bits))),
                );
            }
            // The legacy `inrange` only restricts accesses to the member, so removing it is safe.
            (TokenKind::Keyword(Keyword::Inrange), [next, ..]) if next.kind != TokenKind::OpenParen => {
                edits.push(create_replacement(Span { start: token.span.start, end: next.span.start }, ""));
            }
            (TokenKind::String, [equals, value, ..])
                if equals.kind == TokenKind::Equals && token.span.get_text(text) == b"\"coroutine.presplit\"" =>
            {
                edits.push(create_replacement(token.span.extend_to(value.span), "presplitcoroutine"));
            }
            _ => {}
        }
    }
    edits
}

/// Returns the `addrspace(N)` at the end of `tokens`, or an empty slice.
fn get_trailing_address_space(tokens: &[Token]) -> &[Token] {
    let last_four = &tokens[tokens.len().saturating_sub(4)..];
    if last_four.len() == 4 && last_four[0].kind == TokenKind::Keyword(Keyword::Addrspace) { last_four } else { &[] }
}

/// Returns the start index of the type at the end of `tokens`.
fn find_type_start(mut tokens: &[Token]) -> Option<usize> {
    loop {
        let last = tokens.last()?.kind;
        let start = find_group_start(tokens)?;
        tokens = &tokens[..start];
        match (last, tokens.last().map(|token| token.kind)) {
            (TokenKind::CloseParen, Some(TokenKind::Keyword(Keyword::Target))) => return Some(start - 1),
            (TokenKind::CloseParen, Some(TokenKind::Keyword(Keyword::Addrspace))) => tokens = &tokens[..start - 1],
            (TokenKind::CloseParen | TokenKind::Star, _) => {}
            _ => return Some(start),
        }
    }
}

/// Returns the index of the last token, or of its opening bracket if it is a closing bracket.
pub(super) fn find_group_start(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().rposition(|token| {
        depth -= get_nesting_delta(token.kind);
        depth <= 0
    })
}
