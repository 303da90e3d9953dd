//! Tokenizes the incomplete statement before the cursor, for completion and signature help.

use irlens_ir::{Keyword, ModuleContext, Opcode, Span, Type, parse};
use irlens_syntax::{Lexer, Token, TokenKind};

/// The maximum number of tokens that are parsed as one type.
pub(super) const MAX_TYPE_TOKENS: usize = 200;

pub(super) struct PartialStatement<'a> {
    pub text: &'a [u8],
    /// The tokens before the word at the cursor.
    pub tokens: Vec<Token>,
    /// The word at the cursor, including its sigil and its part after the cursor. It may be empty.
    pub word_span: Span,
}

impl<'a> PartialStatement<'a> {
    /// Returns `None` if `cursor` is inside a comment or a string.
    pub fn from_cursor(text: &'a [u8], cursor: u32) -> Option<PartialStatement<'a>> {
        let word_span = find_word_at(text, cursor as usize)?;
        let before = &text[..word_span.start as usize];
        let line_start = |end: usize| memchr::memrchr(b'\n', &before[..end]).map_or(0, |index| index + 1);
        let lex = |from: usize| {
            let mut lexer = Lexer::new(before).with_comments();
            lexer.seek_to(from);
            lexer
        };
        let mut start = line_start(before.len());
        let is_unterminated = |last: Token| match last.kind {
            TokenKind::Comment => last.span.get_text(text).starts_with(b";"),
            kind => matches!(kind, TokenKind::UnclosedString | TokenKind::UnclosedComment),
        };
        if lex(start).last().is_some_and(is_unterminated) {
            return None;
        }
        // A `switch`, an `invoke` or a long call may span several lines, so search backward for its first line.
        let mut candidate_start = start;
        for _ in 0..64 {
            let tokens: Vec<Token> = lex(candidate_start).filter(|token| token.kind != TokenKind::Comment).collect();
            let has_open_bracket =
                find_open_brackets(&tokens).iter().any(|&index| tokens[index].kind != TokenKind::OpenBrace);
            if has_open_bracket
                && (candidate_start == start || !starts_instruction(&lex(start).take(2).collect::<Vec<_>>()))
            {
                start = candidate_start;
                break;
            }
            if candidate_start == 0 || starts_instruction(&tokens) {
                break;
            }
            candidate_start = line_start(candidate_start - 1);
        }
        let mut tokens: Vec<Token> = lex(start).filter(|token| token.kind != TokenKind::Comment).collect();
        if tokens.first().is_some_and(|first| first.kind == TokenKind::Label) {
            tokens.remove(0);
        }
        Some(PartialStatement { text, tokens, word_span })
    }

    /// The opcode and its index among the tokens.
    pub fn opcode(&self) -> Option<(Opcode, usize)> {
        self.tokens
            .iter()
            .take(4)
            .enumerate()
            .find_map(|(index, token)| Some((Opcode::from_keyword(as_keyword(token)?)?, index)))
    }

    /// The indices of the brackets that are open at the cursor, outermost first.
    pub fn open_bracket_indices(&self) -> Vec<usize> {
        find_open_brackets(&self.tokens)
    }

    /// Splits the tokens from index `from` at top-level commas. The last part is the one at the cursor.
    pub fn split_at_commas(&self, from: usize) -> Vec<&[Token]> {
        let mut depth = 0;
        let is_separator = move |token: &Token| {
            depth += get_nesting_delta(token.kind);
            depth == 0 && token.kind == TokenKind::Comma
        };
        self.tokens[from..].split(is_separator).collect()
    }

    pub fn last_keyword(&self) -> Option<Keyword> {
        as_keyword(self.tokens.last()?)
    }
}

pub(super) fn as_keyword(token: &Token) -> Option<Keyword> {
    if let TokenKind::Keyword(keyword) = token.kind { Some(keyword) } else { None }
}

fn starts_instruction(tokens: &[Token]) -> bool {
    match tokens {
        [_, Token { kind: TokenKind::Equals, .. }, ..] | [Token { kind: TokenKind::Label, .. }, ..] => true,
        _ => tokens
            .first()
            .and_then(as_keyword)
            .is_some_and(|first| Opcode::from_keyword(first).is_some() || first == Keyword::Tail),
    }
}

fn get_nesting_delta(kind: TokenKind) -> i32 {
    use TokenKind::*;
    match kind {
        OpenParen | OpenBracket | OpenBrace | OpenAngle => 1,
        CloseParen | CloseBracket | CloseBrace | CloseAngle => -1,
        _ => 0,
    }
}

fn find_open_brackets(tokens: &[Token]) -> Vec<usize> {
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match get_nesting_delta(token.kind) {
            1 => open.push(index),
            -1 => drop(open.pop()),
            _ => {}
        }
    }
    open
}

fn find_word_at(text: &[u8], cursor: usize) -> Option<Span> {
    let is_word_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
    let (before, after) = text.split_at_checked(cursor)?;
    let start = cursor - before.iter().rev().take_while(is_word_byte).count();
    let has_sigil = before[..start].last().is_some_and(|byte| b"%@!#".contains(byte));
    Some(Span::new(start - usize::from(has_sigil), cursor + after.iter().take_while(is_word_byte).count()))
}

/// Parses the longest prefix of `tokens` that is a type.
pub(super) fn parse_leading_type(tokens: &[Token], text: &[u8], context: &dyn ModuleContext) -> Option<(Type, Span)> {
    let first = tokens.first()?.span;
    let mut depth = 0;
    let mut candidate_spans = Vec::new();
    for (index, token) in tokens.iter().take(MAX_TYPE_TOKENS).enumerate() {
        let continues_type =
            matches!(token.kind, TokenKind::Star | TokenKind::OpenParen | TokenKind::Keyword(Keyword::Addrspace));
        if index > 0 && depth <= 0 && !continues_type {
            break;
        }
        depth += get_nesting_delta(token.kind);
        candidate_spans.extend((depth == 0).then(|| first.extend_to(token.span)));
    }
    candidate_spans
        .into_iter()
        .rev()
        .find_map(|span| Some((parse::parse_type(span.get_text(text), context).filter(|ty| !ty.has_unknown())?, span)))
}
