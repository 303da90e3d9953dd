//! The parser's state: the token cursor and error reporting.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use irlens_syntax::{
    Feature, Keyword, Lexer, LlvmVersion, ModuleVersion, Name, Span, Symbol, Token, TokenKind, canonicalize_name,
    is_numbered,
};
use rustc_hash::FxHashMap;

use super::features::check_feature;
use super::{literals, rules};
use crate::{Finding, ModuleContext, Operand, Rule, Type, format_excerpt};

/// The nesting limit of types, constants and metadata. Compiler output stays below a tenth of it.
pub const MAX_NESTING_DEPTH: u32 = 256;

/// The maximum number of related locations that the repetitions of one error add to its finding.
const MAX_RELATED_LOCATIONS: usize = 8;

/// The error has been reported.
#[derive(Debug)]
pub(super) struct ErrorReported;

pub(super) type ParseResult<T> = Result<T, ErrorReported>;

pub(super) struct Parser<'a> {
    pub text: &'a [u8],
    /// `text` if it is a whole item and valid UTF-8, else empty. It saves validating each name.
    pub utf8: &'a str,
    pub context: &'a dyn ModuleContext,
    lexer: Lexer<'a>,
    pub token: Token,
    pub previous: Span,
    pub findings: Vec<Finding>,
    /// False for an interface, which must not depend on another global.
    pub resolves_globals: bool,
    /// False if the findings are discarded, or if names may be undefined.
    pub checks_names: bool,
    pub depth: u32,
    pub has_typed_pointers: bool,
    /// The comma before an attachment was consumed during lookahead for another operand.
    pub has_consumed_comma: bool,
    /// Collects the local values inside metadata; `None` where they are not allowed.
    pub wrapped_operands: Option<Vec<Operand>>,
    pub named_types: FxHashMap<&'a [u8], Type>,
    /// The remaining number of type alias expansions, which could otherwise grow exponentially.
    pub alias_budget: u32,
    finding_index_by_message: FxHashMap<String, usize>,
    has_reported_legacy_ir: bool,
    /// Cached on first use.
    version: Option<ModuleVersion>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a [u8], context: &'a dyn ModuleContext) -> Parser<'a> {
        let mut lexer = Lexer::new(text);
        Parser {
            text,
            utf8: "",
            context,
            token: lexer.next_token(),
            lexer,
            previous: Span::default(),
            findings: Vec::new(),
            resolves_globals: true,
            checks_names: true,
            depth: 0,
            has_typed_pointers: false,
            has_consumed_comma: false,
            wrapped_operands: None,
            named_types: FxHashMap::default(),
            alias_budget: u32::MAX,
            finding_index_by_message: FxHashMap::default(),
            has_reported_legacy_ir: false,
            version: None,
        }
    }

    pub fn for_interface(text: &'a [u8], context: &'a dyn ModuleContext) -> Parser<'a> {
        Parser { resolves_globals: false, ..Parser::new(text, context).without_name_checks() }
    }

    pub fn without_name_checks(self) -> Parser<'a> {
        Parser { checks_names: false, ..self }
    }

    #[inline(always)]
    pub fn consume_token(&mut self) -> Token {
        let token = self.token;
        self.advance_lexer();
        token
    }

    /// Separate from [`Parser::consume_token`], so that the callers that discard the token do not copy it.
    fn advance_lexer(&mut self) {
        self.previous = self.token.span;
        self.token = self.lexer.next_token();
    }

    /// Checks for cancellation once in 1024 iterations of a long loop.
    pub fn poll_cancellation(&self, iteration: usize) {
        if iteration % 1024 == 1023 {
            self.context.unwind_if_cancelled();
        }
    }

    pub fn seek_to(&mut self, offset: usize) {
        self.lexer.seek_to(offset);
        self.token = self.lexer.next_token();
    }

    /// The kind of the token after the current one.
    pub fn peek_kind(&self) -> TokenKind {
        self.lexer.clone().next_token().kind
    }

    pub fn get_source_text(&self, span: Span) -> &'a [u8] {
        span.get_text(self.text)
    }

    /// The span from `start` to the last consumed token.
    pub fn get_span_from(&self, start: Span) -> Span {
        start.extend_to(self.previous)
    }

    pub fn is_at(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    pub fn keyword(&self) -> Option<Keyword> {
        if let TokenKind::Keyword(keyword) = self.token.kind { Some(keyword) } else { None }
    }

    pub fn eat_token(&mut self, kind: TokenKind) -> bool {
        let found = self.is_at(kind);
        if found {
            self.consume_token();
        }
        found
    }

    pub fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.eat_token(TokenKind::Keyword(keyword))
    }

    pub fn eat_any_keyword(&mut self, keywords: &[Keyword]) -> Option<Keyword> {
        let keyword = self.keyword().filter(|keyword| keywords.contains(keyword))?;
        self.consume_token();
        Some(keyword)
    }

    pub fn expect_token(&mut self, kind: TokenKind) -> ParseResult<Token> {
        if self.is_at(kind) { Ok(self.consume_token()) } else { Err(self.report_expected(&describe_token_kind(kind))) }
    }

    pub fn expect_keyword(&mut self, keyword: Keyword) -> ParseResult<Token> {
        self.expect_token(TokenKind::Keyword(keyword))
    }

    pub fn expect_comma(&mut self) -> ParseResult<Token> {
        self.expect_token(TokenKind::Comma)
    }

    /// Parses comma-separated elements, and then `close`.
    pub fn parse_list(
        &mut self,
        close: TokenKind,
        mut parse_element: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        if self.eat_token(close) {
            return Ok(());
        }
        loop {
            parse_element(self)?;
            if self.eat_token(close) {
                return Ok(());
            }
            if !self.eat_token(TokenKind::Comma) {
                return Err(self.report_expected(&format!("`,` or {}", describe_token_kind(close))));
            }
        }
    }

    pub fn collect_list<T>(
        &mut self,
        close: TokenKind,
        mut parse_element: impl FnMut(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        let mut elements = Vec::new();
        self.parse_list(close, |parser| parse_element(parser).map(|element| elements.push(element)))?;
        Ok(elements)
    }

    pub fn parse_parenthesized<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.expect_token(TokenKind::OpenParen)?;
        let value = parse_inner(self)?;
        self.expect_token(TokenKind::CloseParen)?;
        Ok(value)
    }

    pub fn parse_nested<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        let depth = self.depth;
        let result = self.increment_depth().and_then(|()| parse_inner(self));
        self.depth = depth;
        result
    }

    /// Increments the nesting depth until the enclosing [`Parser::parse_nested`] returns.
    pub fn increment_depth(&mut self) -> ParseResult<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING_DEPTH {
            let message = format!("the nesting depth exceeds irlens's limit of {MAX_NESTING_DEPTH}");
            return Err(self.report_syntax_error(self.token.span, message));
        }
        Ok(())
    }

    pub fn parse_string(&mut self) -> ParseResult<Box<[u8]>> {
        let token = self.expect_token(TokenKind::String)?;
        Ok(literals::unescape_string_token(self.get_source_text(token.span)).into())
    }

    /// An integer that must fit `T`.
    pub fn parse_number<T: TryFrom<i128>>(&mut self) -> ParseResult<T> {
        let span = self.expect_token(TokenKind::Integer)?.span;
        let token = self.get_source_text(span);
        // Where a number is unsigned, LLVM rejects `-0` too.
        let has_valid_sign = |_: &T| !matches!(token, [b'-' | b's', ..]) || T::try_from(-1).is_ok();
        let value =
            literals::parse_integer(token).to_exact().and_then(|value| T::try_from(value).ok()).filter(has_valid_sign);
        value.ok_or_else(|| {
            self.report_syntax_error(
                span,
                format!("`{}` is out of range here", format_excerpt(self.get_source_text(span))),
            )
        })
    }

    /// Parses the number after `align`.
    pub fn parse_alignment(&mut self) -> ParseResult<u64> {
        let align: u64 = self.parse_number()?;
        if !align.is_power_of_two() || align > 1 << 32 {
            self.report_syntax_error(
                self.previous,
                format!("an alignment must be a power of two up to 2^32, not {align}"),
            );
        }
        Ok(align)
    }

    /// The canonical name in a token that has a sigil, or in a label.
    pub fn get_name(&self, token: Token) -> Cow<'a, str> {
        let Span { start, end } = token.span;
        let bare =
            if token.kind == TokenKind::Label { Span { start, end: end - 1 } } else { Span { start: start + 1, end } };
        match self.utf8.get(bare.range()) {
            Some(name) if !name.starts_with(|first: char| first == '"' || first.is_ascii_digit()) => {
                Cow::Borrowed(name)
            }
            Some(name) if is_numbered(name) && !name.starts_with('0') => Cow::Borrowed(name),
            _ => canonicalize_name(self.get_source_text(bare)),
        }
    }

    /// Like [`Parser::get_name`], for a definition, where a NUL byte is an error.
    pub fn get_defined_name(&mut self, token: Token) -> Name {
        let name = self.get_name(token);
        if name.starts_with('"') && name.contains("\\00") {
            self.report_syntax_error(token.span, "a name cannot contain a NUL byte");
        }
        name.into()
    }

    /// The number in a token such as `!7` or `#7`.
    pub fn parse_sigil_number(&mut self, kind: TokenKind) -> ParseResult<u32> {
        let span = self.expect_token(kind)?.span;
        let number = literals::parse_integer(&self.get_source_text(span)[1..])
            .to_exact()
            .and_then(|value| value.try_into().ok());
        number.ok_or_else(|| self.report_syntax_error(span, "this number does not fit in 32 bits"))
    }

    pub fn report_finding(&mut self, rule: &'static Rule, span: Span, message: impl Into<String>) {
        self.findings.push(Finding::new(rule, span, message));
    }

    /// Reports `finding` once. Later findings with the same message become its related locations.
    pub fn report_once(&mut self, finding: Finding) {
        match self.finding_index_by_message.entry(finding.message.clone()) {
            Entry::Vacant(first) => {
                first.insert(self.findings.len());
                self.findings.push(finding);
            }
            Entry::Occupied(first) => {
                let related = &mut self.findings[*first.get()].related;
                if related.len() < MAX_RELATED_LOCATIONS {
                    related.push(crate::RelatedLocation { item: None, span: finding.span, message: "and here".into() });
                }
            }
        }
    }

    pub fn report_syntax_error(&mut self, span: Span, message: impl Into<String>) -> ErrorReported {
        self.report_finding(&rules::SYNTAX, span, message);
        ErrorReported
    }

    #[cold]
    pub fn report_expected(&mut self, expected: &str) -> ErrorReported {
        let (found, last) = (self.token, self.get_source_text(self.previous));
        let gap = self.get_source_text(Span { start: self.previous.end, end: found.span.start });
        let line_ended = !self.previous.is_empty() && (found.kind == TokenKind::End || gap.contains(&b'\n'));
        let is_multiline_string = |text: &[u8]| text.contains(&b'\n') && text.ends_with(b"\"");
        let first_line = |span: Span, text: &[u8]| {
            let length = memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len());
            Span { start: span.start, end: span.start + length as u32 }
        };
        let text = self.get_source_text(found.span);
        let (span, message) = match found.kind {
            _ if is_multiline_string(last) => {
                (first_line(self.previous, last), "this string has no closing `\"`".into())
            }
            _ if line_ended => (self.previous, format!("expected {expected} after `{}`", format_excerpt(last))),
            TokenKind::UnclosedComment => (found.span, "this comment has no closing `*/`".into()),
            kind if kind == TokenKind::UnclosedString || is_multiline_string(text) => {
                (first_line(found.span, text), "this string has no closing `\"`".into())
            }
            TokenKind::Unknown if text.starts_with(b"\x1b") => (
                found.span,
                format!("expected {expected}, found an ANSI escape sequence; save the output without colours"),
            ),
            TokenKind::Unknown if !text.is_ascii() => {
                let rest = &self.text[found.span.start as usize..];
                let length = rest.iter().take_while(|byte| !byte.is_ascii()).count();
                let span = Span { start: found.span.start, end: found.span.start + length as u32 };
                (span, format!("expected {expected}, found text that is not ASCII; put such a name in quotes"))
            }
            _ => (found.span, format!("expected {expected}, found `{}`", format_excerpt(text))),
        };
        self.report_syntax_error(span, message)
    }

    /// Like [`Parser::report_expected`], but at the current token, which starts a construct unrelated to the previous
    /// line.
    pub fn report_expected_at_token(&mut self, expected: &str) -> ErrorReported {
        if !self.is_at(TokenKind::End) && !self.get_source_text(self.previous).contains(&b'\n') {
            self.previous = Span::default();
        }
        self.report_expected(expected)
    }

    /// Reports a module-level name unless it is defined.
    pub fn check_defined(&mut self, symbol: Symbol, span: Span) {
        if self.checks_names && !self.context.is_defined(&symbol) && !self.context.is_partial() {
            self.report_once(Finding::new(&rules::UNDEFINED_NAME, span, format!("`{symbol}` is not defined")));
        }
    }

    /// Reports a use of `feature` at `span`, unless the module's version accepts it.
    #[inline]
    pub fn check_feature(&mut self, feature: Feature, span: Span) {
        let version = self.get_version();
        if !feature.is_accepted_by(if version.is_exact { version.version } else { LlvmVersion::LATEST }) {
            self.report_feature(version, feature, span);
        }
    }

    #[inline]
    pub fn get_version(&mut self) -> ModuleVersion {
        *self.version.get_or_insert_with(|| self.context.version())
    }

    #[cold]
    fn report_feature(&mut self, version: ModuleVersion, feature: Feature, span: Span) {
        match check_feature(version, feature, span) {
            Some(error) if error.is_error() => self.report_once(error),
            Some(info) if !std::mem::replace(&mut self.has_reported_legacy_ir, true) => self.findings.push(info),
            _ => {}
        }
    }

    /// Like [`Parser::check_feature`], for a `keyword` that may be version-dependent.
    #[inline]
    pub fn check_keyword(&mut self, keyword: Keyword, span: Span) {
        if let Some(feature) = Feature::from_keyword(keyword) {
            self.check_feature(feature, span);
        }
    }

    /// Combines [`Parser::eat_keyword`] and [`Parser::check_keyword`].
    pub fn eat_versioned_keyword(&mut self, keyword: Keyword) -> bool {
        let is_present = self.eat_keyword(keyword);
        if is_present {
            self.check_keyword(keyword, self.previous);
        }
        is_present
    }
}

fn describe_token_kind(kind: TokenKind) -> Cow<'static, str> {
    Cow::Borrowed(match kind {
        TokenKind::Keyword(keyword) => return Cow::Owned(format!("`{keyword}`")),
        TokenKind::Local => "a name that starts with `%`",
        TokenKind::Global => "a name that starts with `@`",
        TokenKind::Comdat => "a name that starts with `$`",
        TokenKind::MetadataName => "a name that starts with `!`",
        TokenKind::MetadataNumber => "a metadata number such as `!0`",
        TokenKind::AttributeGroup => "a group number such as `#0`",
        TokenKind::Label => "a name and `:`",
        TokenKind::String => "a string",
        TokenKind::Integer => "an integer",
        TokenKind::Equals => "`=`",
        TokenKind::Comma => "`,`",
        TokenKind::Star => "`*`",
        TokenKind::Bang => "`!`",
        TokenKind::Colon => "`:`",
        TokenKind::OpenParen => "`(`",
        TokenKind::CloseParen => "`)`",
        TokenKind::OpenBracket => "`[`",
        TokenKind::CloseBracket => "`]`",
        TokenKind::OpenBrace => "`{`",
        TokenKind::CloseBrace => "`}`",
        TokenKind::OpenAngle => "`<`",
        TokenKind::CloseAngle => "`>`",
        _ => "another token",
    })
}
