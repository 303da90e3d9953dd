//! Metadata nodes, operands and attachments.

use irlens_syntax::{Keyword, Name, Symbol, TokenKind};

use super::literals;
use super::parser::{ParseResult, Parser};
use crate::{Attachment, Field, Item, Metadata, MetadataNode, Spanned, Type};

impl Parser<'_> {
    /// `!0 = distinct !{...}`
    pub fn parse_numbered_metadata(&mut self) -> ParseResult<Item> {
        let number = Spanned { span: self.token.span, value: self.parse_sigil_number(TokenKind::MetadataNumber)? };
        self.expect_token(TokenKind::Equals)?;
        let distinct = self.eat_keyword(Keyword::Distinct);
        Ok(Item::Metadata { number, node: MetadataNode { distinct, ..self.parse_node()? } })
    }

    /// `!name = !{!0, !1}`
    pub fn parse_named_metadata(&mut self) -> ParseResult<Item> {
        let token = self.expect_token(TokenKind::MetadataName)?;
        let name = Spanned { value: self.get_name(token).into(), span: token.span };
        self.expect_token(TokenKind::Equals)?;
        self.expect_token(TokenKind::Bang)?;
        let node = self.parse_tuple(|parser| match parser.get_source_text(parser.token.span) {
            b"!DIExpression" => parser.parse_node_or_reference(),
            _ => parser.parse_node_reference(),
        })?;
        Ok(Item::NamedMetadata { name, node })
    }

    /// `!dbg !0`
    pub fn parse_attachment(&mut self) -> ParseResult<Attachment> {
        let token = self.expect_token(TokenKind::MetadataName)?;
        let wrapped = self.wrapped_operands.take();
        let value = self.parse_node_or_reference();
        self.wrapped_operands = wrapped;
        Ok(Attachment { name: self.get_name(token).into(), value: value?, span: self.get_span_from(token.span) })
    }

    /// Any metadata but `null`.
    pub fn parse_metadata(&mut self) -> ParseResult<Metadata> {
        match self.token.kind {
            TokenKind::Bang if self.peek_kind() == TokenKind::String => {
                self.consume_token();
                Ok(Metadata::String(self.parse_string()?))
            }
            TokenKind::Bang | TokenKind::MetadataName | TokenKind::MetadataNumber => self.parse_node_or_reference(),
            _ if self.is_at_type() => self.parse_value_as_metadata(),
            _ => Err(self.report_expected("metadata")),
        }
    }

    fn parse_value_as_metadata(&mut self) -> ParseResult<Metadata> {
        let (ty, type_span) = self.parse_spanned_type()?;
        if ty == Type::Metadata {
            return Err(
                self.report_syntax_error(type_span, "an operand of a metadata node cannot have the type `metadata`")
            );
        }
        if !self.is_at(TokenKind::Local) || self.wrapped_operands.is_none() {
            return Ok(Metadata::Constant(Box::new(self.parse_constant(ty)?)));
        }
        let operand = self.parse_local_operand(ty, type_span)?;
        let wrapped = self.wrapped_operands.get_or_insert_default();
        wrapped.push(operand);
        Ok(Metadata::Local(wrapped.len() as u32 - 1))
    }

    fn parse_node_or_reference(&mut self) -> ParseResult<Metadata> {
        match self.token.kind {
            TokenKind::MetadataNumber => self.parse_node_reference(),
            TokenKind::Bang if self.peek_kind() == TokenKind::Integer => self.parse_node_reference(),
            _ => Ok(Metadata::Node(Box::new(self.parse_nested(Self::parse_node)?))),
        }
    }

    fn parse_node_reference(&mut self) -> ParseResult<Metadata> {
        let start = self.token.span;
        let number = if self.eat_token(TokenKind::Bang) {
            self.parse_number()?
        } else {
            self.parse_sigil_number(TokenKind::MetadataNumber)?
        };
        self.check_defined(Symbol::Metadata(number), self.get_span_from(start));
        Ok(Metadata::Reference(number))
    }

    fn parse_node(&mut self) -> ParseResult<MetadataNode> {
        let head = self.token;
        if !matches!(head.kind, TokenKind::Bang | TokenKind::MetadataName) {
            return Err(self.report_expected("a metadata node"));
        }
        self.consume_token();
        let kind = Name::from(self.get_name(head));
        // Only a `DIArgList` may contain function-local values.
        let wrapped = if kind == "DIArgList" { None } else { self.wrapped_operands.take() };
        let node = if kind.is_empty() {
            self.parse_tuple(Self::parse_metadata_or_null)
        } else {
            self.parse_specialized_node(kind)
        };
        if wrapped.is_some() {
            self.wrapped_operands = wrapped;
        }
        node
    }

    fn parse_metadata_or_null(&mut self) -> ParseResult<Metadata> {
        if self.eat_keyword(Keyword::Null) { Ok(Metadata::Null) } else { self.parse_metadata() }
    }

    fn parse_tuple(&mut self, parse_operand: impl Fn(&mut Self) -> ParseResult<Metadata>) -> ParseResult<MetadataNode> {
        self.expect_token(TokenKind::OpenBrace)?;
        let fields = self.collect_list(TokenKind::CloseBrace, |parser| {
            let start = parser.token.span;
            Ok(Field { name: Name::default(), value: parse_operand(parser)?, span: parser.get_span_from(start) })
        })?;
        Ok(MetadataNode { distinct: false, kind: Name::default(), fields })
    }

    fn parse_specialized_node(&mut self, kind: Name) -> ParseResult<MetadataNode> {
        let is_positional = kind == "DIExpression" || kind == "DIArgList";
        self.expect_token(TokenKind::OpenParen)?;
        let mut fields = Vec::with_capacity(if is_positional { 0 } else { 10 });
        self.parse_list(TokenKind::CloseParen, |parser| {
            let start = parser.token;
            let name = match is_positional {
                true => Name::default(),
                false => parser.expect_token(TokenKind::Label).map(|label| parser.get_name(label).into())?,
            };
            let value = parser.parse_field_value(&name)?;
            fields.push(Field { name, value, span: parser.get_span_from(start.span) });
            Ok(())
        })?;
        Ok(MetadataNode { distinct: false, kind, fields })
    }

    fn parse_field_value(&mut self, name: &str) -> ParseResult<Metadata> {
        match self.token.kind {
            TokenKind::String => Ok(Metadata::Text(self.parse_string()?)),
            TokenKind::OpenBrace if name == "operands" => Ok(Metadata::Node(Box::new(
                self.parse_nested(|parser| parser.parse_tuple(Self::parse_metadata_or_null))?,
            ))),
            TokenKind::Integer | TokenKind::Word | TokenKind::Keyword(Keyword::True | Keyword::False) => {
                let first = self.parse_metadata_flag()?;
                if !self.is_at(TokenKind::Bar) {
                    return Ok(first);
                }
                let mut flags = vec![first];
                while self.eat_token(TokenKind::Bar) {
                    flags.push(self.parse_metadata_flag()?);
                }
                Ok(Metadata::Flags(flags))
            }
            _ => self.parse_metadata_or_null(),
        }
    }

    fn parse_metadata_flag(&mut self) -> ParseResult<Metadata> {
        let text = self.get_source_text(self.token.span);
        let flag = match self.token.kind {
            TokenKind::Integer => {
                let limit = if text.starts_with(b"-") { i128::MIN } else { i128::MAX };
                Metadata::Integer(literals::parse_integer(text).to_exact().unwrap_or(limit))
            }
            TokenKind::Word | TokenKind::Keyword(Keyword::True | Keyword::False) => {
                Metadata::Word(irlens_syntax::canonicalize_name(text).into())
            }
            _ => return Err(self.report_expected("a flag")),
        };
        self.consume_token();
        Ok(flag)
    }
}
