//! The lexer. Strings and comments are scanned with memchr, which is faster than a pattern and needs no stack.

use std::borrow::Cow;

use logos::Logos;
use memchr::{memchr, memchr2, memchr3, memmem, memrchr};

use crate::{Keyword, Span, canonicalize_name};

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// `%x`, `%1`, `%"x y"`: a value, a block or a type.
    Local,
    /// `@x`
    Global,
    /// `$x`
    Comdat,
    /// `!dbg`, `!DILocation`
    MetadataName,
    /// `!1`
    MetadataNumber,
    /// `#1`
    AttributeGroup,
    /// `#dbg_value`
    DebugRecord,
    /// `^1`
    Summary,
    /// `x:`, `1:`, `"x y":`: a block's label or a field's name.
    Label,
    String,
    Integer,
    Float,
    /// `i32`, or the byte type `b32`.
    IntegerType,
    Keyword(Keyword),
    /// An identifier that is not a keyword, such as `DW_TAG_member`.
    Word,
    Equals,
    Comma,
    Star,
    Bang,
    Bar,
    Colon,
    Ellipsis,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    OpenAngle,
    CloseAngle,
    /// Only from [`Lexer::with_comments`].
    Comment,
    /// From the quote to the end of its line.
    UnclosedString,
    /// From `/*` to the end of its line.
    UnclosedComment,
    Unknown,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

impl Token {
    /// The canonical name in a token that has a sigil, or in a label.
    #[inline]
    pub fn get_name(self, text: &[u8]) -> Cow<'_, str> {
        match (self.kind, self.span.get_text(text)) {
            (TokenKind::Label, [name @ .., _]) | (_, [_, name @ ..]) => canonicalize_name(name),
            (_, []) => Cow::Borrowed(""),
        }
    }
}

#[derive(Logos, Clone, Copy)]
#[logos(utf8 = false, extras = LexerState, skip(br"[ \t\r\n\x00]+"))]
enum Pattern {
    #[regex(br"%([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+)", |_| TokenKind::Local)]
    #[regex(br"@([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+)", |_| TokenKind::Global)]
    #[regex(br"\$[-a-zA-Z$._][-a-zA-Z$._0-9]*", |_| TokenKind::Comdat)]
    #[token(b"%\"", |lexer| lex_quoted(lexer, TokenKind::Local))]
    #[token(b"@\"", |lexer| lex_quoted(lexer, TokenKind::Global))]
    #[token(b"$\"", |lexer| lex_quoted(lexer, TokenKind::Comdat))]
    #[token(b"\"", |lexer| lex_quoted(lexer, TokenKind::String))]
    #[regex(br"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*", |_| TokenKind::MetadataName)]
    #[regex(br"![0-9]+", |_| TokenKind::MetadataNumber)]
    #[regex(br"#[0-9]+", |_| TokenKind::AttributeGroup)]
    #[regex(br"#dbg_[a-z_]+", |_| TokenKind::DebugRecord)]
    #[regex(br"\^[0-9]+", |_| TokenKind::Summary)]
    #[regex(br"[-a-zA-Z$._0-9]+:", |_| TokenKind::Label)]
    #[regex(br"-?[0-9]+|[us]0x[0-9a-fA-F]+", |_| TokenKind::Integer, priority = 5)]
    #[regex(br"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?|0x[KLMHR]?[0-9a-fA-F]+", |_| TokenKind::Float)]
    #[regex(br"f0x[0-9a-fA-F]+", |_| TokenKind::Float, priority = 5)]
    #[regex(br"[-+]?0x[0-9a-fA-F]+\.[0-9a-fA-F]*[pP][-+]?[0-9]+", |_| TokenKind::Float)]
    #[regex(br"[-+](inf|qnan|s?nan\(0x[0-9a-fA-F]+\))", |_| TokenKind::Float)]
    #[regex(br"[ib][0-9]+", |_| TokenKind::IntegerType, priority = 5)]
    #[regex(br"[a-zA-Z_][a-zA-Z0-9_]*", lex_word, priority = 1)]
    #[token(b"=", |_| TokenKind::Equals)]
    #[token(b",", |_| TokenKind::Comma)]
    #[token(b"*", |_| TokenKind::Star)]
    #[token(b"!", |_| TokenKind::Bang)]
    #[token(b"|", |_| TokenKind::Bar)]
    #[token(b":", |_| TokenKind::Colon)]
    #[token(b"...", |_| TokenKind::Ellipsis)]
    #[token(b"(", |_| TokenKind::OpenParen)]
    #[token(b")", |_| TokenKind::CloseParen)]
    #[token(b"[", |_| TokenKind::OpenBracket)]
    #[token(b"]", |_| TokenKind::CloseBracket)]
    #[token(b"{", |_| TokenKind::OpenBrace)]
    #[token(b"}", |_| TokenKind::CloseBrace)]
    #[token(b"<", |_| TokenKind::OpenAngle)]
    #[token(b">", |_| TokenKind::CloseAngle)]
    #[token(b";", |lexer| lex_rest_of_line(lexer, TokenKind::Comment))]
    #[token(b"/*", lex_block_comment)]
    Token(TokenKind),
}

#[derive(Clone, Copy, Default)]
struct LexerState {
    /// The remaining text has no `*/`. This avoids a quadratic search in a sequence of unterminated comments.
    has_no_comment_terminator: bool,
}

type Scanner<'a> = logos::Lexer<'a, Pattern>;

fn lex_word(lexer: &mut Scanner) -> TokenKind {
    Keyword::from_bytes(lexer.slice()).map_or(TokenKind::Word, TokenKind::Keyword)
}

/// The length of the type in a word such as `i1true`, which LLVM lexes as two tokens.
#[inline]
fn find_integer_type_prefix(word: &[u8]) -> Option<usize> {
    let rest = word.strip_prefix(b"i").or_else(|| word.strip_prefix(b"b"))?;
    let digits = rest.iter().position(|byte| !byte.is_ascii_digit()).filter(|&digits| digits > 0)?;
    Keyword::from_bytes(&rest[digits..]).map(|_| 1 + digits)
}

fn lex_rest_of_line(lexer: &mut Scanner, kind: TokenKind) -> TokenKind {
    lexer.bump(memchr2(b'\n', b'\r', lexer.remainder()).unwrap_or(lexer.remainder().len()));
    kind
}

fn lex_quoted(lexer: &mut Scanner, kind: TokenKind) -> TokenKind {
    let Some(length) = memchr(b'"', lexer.remainder()) else {
        return lex_rest_of_line(lexer, TokenKind::UnclosedString);
    };
    lexer.bump(length + 1);
    if kind == TokenKind::String && lexer.remainder().starts_with(b":") {
        lexer.bump(1);
        return TokenKind::Label;
    }
    kind
}

fn lex_block_comment(lexer: &mut Scanner) -> TokenKind {
    if !lexer.extras.has_no_comment_terminator
        && let Some(length) = memmem::find(lexer.remainder(), b"*/")
    {
        lexer.bump(length + 2);
        return TokenKind::Comment;
    }
    lexer.extras.has_no_comment_terminator = true;
    lex_rest_of_line(lexer, TokenKind::UnclosedComment)
}

/// The tokens of an item, without comments. As an iterator it stops before [`TokenKind::End`].
#[derive(Clone)]
pub struct Lexer<'a> {
    scanner: Scanner<'a>,
    keeps_comments: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Lexer<'a> {
        let mut scanner = Pattern::lexer(text);
        if text.starts_with(BYTE_ORDER_MARK) {
            scanner.bump(BYTE_ORDER_MARK.len());
        }
        Lexer { scanner, keeps_comments: false }
    }

    /// Starts at the last line before `offset` that does not begin inside a string or comment, without lexing the
    /// preceding text in full. From there on, the tokens equal those of [`Lexer::new`].
    pub fn new_near(text: &'a [u8], offset: usize) -> Lexer<'a> {
        let (mut lexer, prefix) = (Lexer::new(text).with_comments(), &text[..offset.min(text.len())]);
        let (mut line_start, mut position) = (0, 0);
        while let Some(rest) = prefix.get(position..).filter(|rest| !rest.is_empty()) {
            let plain_length = memchr3(b'"', b';', b'/', rest).unwrap_or(rest.len());
            line_start = memrchr(b'\n', &rest[..plain_length]).map_or(line_start, |line_end| position + line_end + 1);
            lexer.seek_to(position + plain_length);
            position = lexer.next_token().span.end as usize;
        }
        lexer = Lexer::new(text);
        if line_start > 0 {
            lexer.seek_to(line_start);
        }
        lexer
    }

    pub fn with_comments(self) -> Lexer<'a> {
        Lexer { keeps_comments: true, ..self }
    }

    /// Continues at `offset`, which may be before or after the last token.
    pub fn seek_to(&mut self, offset: usize) {
        let text = self.scanner.source();
        let is_forward = offset >= self.scanner.span().start;
        self.scanner =
            Pattern::lexer_with_extras(text, if is_forward { self.scanner.extras } else { LexerState::default() });
        self.scanner.bump(offset.min(text.len()));
    }

    #[inline]
    pub fn next_token(&mut self) -> Token {
        loop {
            let kind = match self.scanner.next() {
                Some(Ok(Pattern::Token(TokenKind::Comment))) if !self.keeps_comments => continue,
                Some(Ok(Pattern::Token(kind))) => kind,
                Some(Err(())) => TokenKind::Unknown,
                None => {
                    return Token { kind: TokenKind::End, span: Span::empty_at(self.scanner.source().len() as u32) };
                }
            };
            let range = self.scanner.span();
            if kind == TokenKind::Word
                && let Some(length) = find_integer_type_prefix(self.scanner.slice())
            {
                self.seek_to(range.start + length);
                return Token { kind: TokenKind::IntegerType, span: Span::new(range.start, range.start + length) };
            }
            return Token { kind, span: Span::new(range.start, range.end) };
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        Some(self.next_token()).filter(|token| token.kind != TokenKind::End)
    }
}

#[cfg(test)]
mod tests {
    use super::TokenKind::*;
    use super::*;

    fn lex_kinds(text: &[u8]) -> Vec<TokenKind> {
        Lexer::new(text).map(|token| token.kind).collect()
    }

    #[test]
    fn trailing_colon_lexes_as_label() {
        assert_eq!(lex_kinds(b"a.b: 12: \"x y\": add: -1: $x:"), [Label; 6]);
    }

    #[test]
    fn numeric_literals_lex_as_integer_or_float() {
        assert_eq!(lex_kinds(b"-1 u0xFF 1.e3 0xK4000 i1 i1y"), [Integer, Integer, Float, Float, IntegerType, Word]);
        assert_eq!(lex_kinds(b"-inf +qnan -snan(0x1) f0x3C00 -0x1.8p-3 0x1.p0"), [Float; 6]);
        assert_eq!(lex_kinds(b"b8 b8: -inf: f0xg"), [IntegerType, Label, Label, Word]);
        assert_eq!(lex_kinds(b"i1true"), [IntegerType, Keyword(crate::Keyword::True)]);
    }

    #[test]
    fn comments_and_strings_accept_any_bytes() {
        assert_eq!(lex_kinds(b"\xEF\xBB\xBF; \xff\r\n/* \" */ \"\xff;\n\" %\"\xfe\""), [String, Local]);
    }

    #[test]
    fn unterminated_token_ends_at_end_of_line() {
        assert_eq!(lex_kinds(b"\"a\n, /* b\n,"), [UnclosedString, Comma, UnclosedComment, Comma]);
    }

    #[test]
    fn starting_near_an_offset_gives_the_same_tokens() {
        let text = b"\xEF\xBB\xBFa ; \"\nb %\"c\n; d\": /* \"\ne\n*/ f / g\r\n\"h\":\ni /* j\nk \"l\nm";
        let all_tokens: Vec<Token> = Lexer::new(text).collect();
        for offset in 0..text.len() + 2 {
            let suffix_tokens: Vec<Token> = Lexer::new_near(text, offset).collect();
            assert!(all_tokens.ends_with(&suffix_tokens), "{offset}");
            assert!(
                all_tokens[..all_tokens.len() - suffix_tokens.len()]
                    .iter()
                    .all(|token| (token.span.end as usize) < offset),
                "{offset}"
            );
        }
        assert_eq!(Lexer::new_near(text, text.len()).count(), 1);
    }

    #[test]
    fn every_keyword_lexes_as_itself() {
        for &keyword in crate::Keyword::ALL {
            assert_eq!(lex_kinds(keyword.as_str().as_bytes()), [Keyword(keyword)]);
        }
    }
}
