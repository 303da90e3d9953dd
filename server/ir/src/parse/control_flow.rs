//! Terminators, phis and exception-handling instructions.

use irlens_syntax::{Keyword, TokenKind};

use super::parser::{ParseResult, Parser};
use crate::{Flags, Function, Inst, Opcode, Type, Value};

impl Parser<'_> {
    pub fn parse_terminator(&mut self, function: &mut Function, opcode: Opcode) -> ParseResult<()> {
        match opcode {
            Opcode::Unreachable => Ok(()),
            Opcode::Ret => {
                let start = self.token.span;
                let ty = self.parse_type_or_void()?;
                if ty == Type::Void { Ok(()) } else { self.parse_operand(function, ty, self.get_span_from(start)) }
            }
            Opcode::Br if self.keyword() == Some(Keyword::Label) || self.is_at_label_alias() => {
                self.parse_destination(function)
            }
            Opcode::Br => {
                self.parse_typed_operand(function)?;
                (0..2).try_for_each(|_| self.expect_comma().and_then(|_| self.parse_destination(function)))
            }
            Opcode::Switch => {
                self.parse_switch_case(function)?;
                self.expect_token(TokenKind::OpenBracket)?;
                while self.is_at_type() && !(self.is_at(TokenKind::Local) && self.peek_kind() == TokenKind::Equals) {
                    self.parse_switch_case(function)?;
                }
                self.expect_token(TokenKind::CloseBracket).map(drop)
            }
            Opcode::IndirectBr => {
                self.parse_typed_operand(function)?;
                self.expect_comma()?;
                self.parse_destinations(function)
            }
            _ => self.parse_typed_operand(function),
        }
    }

    fn parse_switch_case(&mut self, function: &mut Function) -> ParseResult<()> {
        self.parse_typed_operand(function)?;
        self.expect_comma()?;
        self.parse_destination(function)
    }

    pub fn parse_phi(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        let (ty, type_span) = self.parse_spanned_type()?;
        // A phi in a block without predecessors has no operands.
        let mut has_more = self.is_at(TokenKind::OpenBracket);
        while has_more {
            self.expect_token(TokenKind::OpenBracket)?;
            self.parse_operand(function, ty.clone(), type_span)?;
            self.expect_comma()?;
            self.parse_untyped_operand(function, Type::Label)?;
            self.expect_token(TokenKind::CloseBracket)?;
            has_more = self.eat_operand_comma();
        }
        inst.ty = ty;
        Ok(())
    }

    pub fn parse_eh_instruction(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        if inst.opcode == Opcode::LandingPad {
            inst.ty = self.parse_type()?;
            self.eat_flag(inst, Keyword::Cleanup, Flags::CLEANUP);
            while let Some(clause) = self.eat_any_keyword(&[Keyword::Catch, Keyword::Filter]) {
                let start = self.previous;
                self.parse_typed_operand(function)?;
                let operand = &function.operand_pool[function.operand_pool.len() - 1];
                if matches!(operand.ty, Type::Array(_)) != (clause == Keyword::Filter)
                    || operand.value == Value::Missing
                {
                    self.report_syntax_error(
                        self.get_span_from(start),
                        "a `filter` clause requires a constant array, and a `catch` clause a constant that is not an array",
                    );
                }
            }
            return Ok(());
        }
        let is_pad = inst.opcode.is_eh_pad();
        self.expect_keyword(if is_pad { Keyword::Within } else { Keyword::From })?;
        self.parse_untyped_operand(function, Type::Token)?;
        if is_pad {
            inst.ty = Type::Token;
        }
        match inst.opcode {
            Opcode::CatchRet => return self.expect_keyword(Keyword::To).and_then(|_| self.parse_destination(function)),
            Opcode::CatchSwitch => self.parse_destinations(function)?,
            Opcode::CleanupRet => {}
            _ => {
                self.expect_token(TokenKind::OpenBracket)?;
                return self.parse_list(TokenKind::CloseBracket, |parser| parser.parse_typed_argument(function));
            }
        }
        self.expect_keyword(Keyword::Unwind)?;
        self.eat_flag(inst, Keyword::To, Flags::UNWIND_TO_CALLER);
        if inst.flags.is_empty() {
            self.parse_destination(function)
        } else {
            self.expect_keyword(Keyword::Caller).map(drop)
        }
    }
}
