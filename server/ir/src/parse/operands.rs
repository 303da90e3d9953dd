//! The syntax of instruction operands.

use std::sync::Arc;

use irlens_syntax::{Keyword, Span, TokenKind};

use super::parser::{ParseResult, Parser};
use crate::{Constant, ConstantKind, Function, Operand, Type};

impl Parser<'_> {
    /// Parses a value of type `ty`, and appends it to the operand pool.
    pub fn parse_operand(&mut self, function: &mut Function, ty: Type, type_span: Span) -> ParseResult<()> {
        let start = self.token.span;
        let operand = if self.is_at(TokenKind::Local) {
            self.parse_local_operand(ty, type_span)?
        } else if ty == Type::Label {
            return Err(self.report_expected("a block such as `%exit`"));
        } else {
            let constant = self.parse_constant(ty.clone())?;
            Operand {
                value: function.intern_constant(constant, self.get_span_from(start)),
                ty,
                span: self.get_span_from(start),
                type_span,
            }
        };
        function.operand_pool.push(operand);
        Ok(())
    }

    pub fn parse_metadata_operand(&mut self, function: &mut Function, type_span: Span) -> ParseResult<()> {
        let start = self.token.span;
        let constant = Constant { ty: Type::Metadata, kind: ConstantKind::Metadata(Arc::new(self.parse_metadata()?)) };
        let span = self.get_span_from(start);
        let value = function.intern_constant(constant, span);
        function.operand_pool.push(Operand { value, ty: Type::Metadata, span, type_span });
        Ok(())
    }

    /// Parses an operand of a call, bundle or EH pad, which may be metadata.
    pub fn parse_argument(&mut self, function: &mut Function, ty: Type, type_span: Span) -> ParseResult<()> {
        match ty {
            Type::Metadata => self.parse_metadata_operand(function, type_span),
            _ => self.parse_operand(function, ty, type_span),
        }
    }

    pub fn parse_typed_argument(&mut self, function: &mut Function) -> ParseResult<()> {
        let (ty, type_span) = self.parse_spanned_type()?;
        self.parse_argument(function, ty, type_span)
    }

    pub fn parse_typed_operand(&mut self, function: &mut Function) -> ParseResult<()> {
        let (ty, type_span) = self.parse_spanned_type()?;
        self.parse_operand(function, ty, type_span)
    }

    pub fn parse_typed_operands(&mut self, function: &mut Function, count: usize) -> ParseResult<()> {
        self.parse_typed_operand(function)?;
        (1..count).try_for_each(|_| self.expect_comma().and_then(|_| self.parse_typed_operand(function)))
    }

    /// An operand whose type the opcode implies.
    pub fn parse_untyped_operand(&mut self, function: &mut Function, ty: Type) -> ParseResult<()> {
        self.parse_operand(function, ty, Span::empty_at(self.token.span.start))
    }

    /// `label %block`
    pub fn parse_destination(&mut self, function: &mut Function) -> ParseResult<()> {
        let type_span =
            if self.is_at_label_alias() { self.consume_token() } else { self.expect_keyword(Keyword::Label)? }.span;
        self.parse_operand(function, Type::Label, type_span)
    }

    /// Whether the token is a type alias of `label`.
    pub fn is_at_label_alias(&self) -> bool {
        self.is_at(TokenKind::Local)
            && super::parse_type(self.get_source_text(self.token.span), self.context) == Some(Type::Label)
    }

    /// `[label %a, label %b]`
    pub fn parse_destinations(&mut self, function: &mut Function) -> ParseResult<()> {
        self.expect_token(TokenKind::OpenBracket)?;
        self.parse_list(TokenKind::CloseBracket, |parser| parser.parse_destination(function))
    }

    /// Consumes a comma, and returns whether something other than an attachment follows it.
    pub fn eat_operand_comma(&mut self) -> bool {
        if self.has_consumed_comma || !self.eat_token(TokenKind::Comma) {
            return false;
        }
        self.has_consumed_comma = self.is_at(TokenKind::MetadataName);
        !self.has_consumed_comma
    }

    /// `, 0, 1`
    pub fn parse_indices(&mut self) -> ParseResult<Vec<u32>> {
        self.expect_comma()?;
        let mut indices = vec![self.parse_number()?];
        while self.eat_operand_comma() {
            indices.push(self.parse_number()?);
        }
        Ok(indices)
    }
}
