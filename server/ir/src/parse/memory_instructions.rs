//! The instructions that allocate or access memory.

use std::sync::Arc;

use irlens_syntax::{Keyword, KeywordCategory};

use super::parser::{ParseResult, Parser};
use crate::{Access, AtomicOrdering, Flags, Function, Inst, InstData, Opcode, Type};

impl Parser<'_> {
    pub fn parse_alloca(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        self.eat_flag(inst, Keyword::Inalloca, Flags::INALLOCA);
        self.eat_flag(inst, Keyword::Swifterror, Flags::SWIFTERROR);
        let allocated = self.parse_type()?;
        let mut has_more = self.eat_operand_comma();
        if has_more && !matches!(self.keyword(), Some(Keyword::Align | Keyword::Addrspace)) {
            self.parse_typed_operand(function)?;
            has_more = self.eat_operand_comma();
        }
        let mut align = None;
        if has_more && self.eat_keyword(Keyword::Align) {
            align = Some(self.parse_alignment()?);
            has_more = self.eat_operand_comma();
        }
        let mut space = 0;
        while has_more {
            space = self.parse_address_space()?.ok_or_else(|| self.report_expected("`align` or `addrspace`"))?;
            has_more = align.is_some() && self.eat_operand_comma();
        }
        inst.ty = Type::new_pointer(space);
        inst.data = InstData::Alloca { allocated, align };
        Ok(())
    }

    pub fn parse_memory_access(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        let opcode = inst.opcode;
        let mut access = Access::default();
        let is_atomic = !matches!(opcode, Opcode::Load | Opcode::Store) || self.eat_keyword(Keyword::Atomic);
        if opcode == Opcode::CmpXchg {
            self.eat_flag(inst, Keyword::Weak, Flags::WEAK);
        }
        if opcode != Opcode::Fence {
            self.eat_flag(inst, Keyword::Volatile, Flags::VOLATILE);
        }
        let last_type =
            |function: &Function| function.operand_pool.last().map(|last| last.ty.clone()).unwrap_or_default();
        match opcode {
            Opcode::Load => {
                inst.ty = self.parse_type()?;
                self.expect_comma()?;
                self.parse_typed_operand(function)?;
            }
            Opcode::Store => self.parse_typed_operands(function, 2)?,
            Opcode::CmpXchg => {
                self.parse_typed_operands(function, 3)?;
                inst.ty = Type::new_struct(vec![last_type(function), Type::I1]);
            }
            Opcode::AtomicRmw => {
                inst.flags.set(Flags::ELEMENTWISE, self.eat_versioned_keyword(Keyword::Elementwise));
                access.operation = Some(self.parse_atomic_operation()?);
                self.parse_typed_operands(function, 2)?;
                inst.ty = last_type(function);
            }
            _ => {}
        }
        if is_atomic {
            if self.eat_keyword(Keyword::Syncscope) {
                access.sync_scope = Some(Arc::new(self.parse_parenthesized(Self::parse_string)?.into()));
            }
            access.ordering = self.parse_ordering()?;
        }
        if opcode == Opcode::CmpXchg {
            access.failure_ordering = self.parse_ordering()?;
        }
        while opcode != Opcode::Fence && self.eat_operand_comma() {
            self.expect_keyword(Keyword::Align)?;
            access.align = Some(self.parse_alignment()?);
        }
        inst.data = InstData::Access(access);
        Ok(())
    }

    fn parse_atomic_operation(&mut self) -> ParseResult<Keyword> {
        use Keyword::*;
        match self.keyword() {
            Some(word)
                if word.category() == KeywordCategory::AtomicOperation
                    || matches!(word, Add | Sub | And | Or | Xor | Fadd | Fsub) =>
            {
                self.check_keyword(word, self.token.span);
                self.consume_token();
                Ok(word)
            }
            _ => Err(self.report_expected("an operation such as `add` or `xchg`")),
        }
    }

    fn parse_ordering(&mut self) -> ParseResult<AtomicOrdering> {
        let ordering = match self.keyword() {
            Some(Keyword::Unordered) => AtomicOrdering::Unordered,
            Some(Keyword::Monotonic) => AtomicOrdering::Monotonic,
            Some(Keyword::Acquire) => AtomicOrdering::Acquire,
            Some(Keyword::Release) => AtomicOrdering::Release,
            Some(Keyword::AcqRel) => AtomicOrdering::AcqRel,
            Some(Keyword::SeqCst) => AtomicOrdering::SeqCst,
            _ => return Err(self.report_expected("an ordering such as `seq_cst`")),
        };
        self.consume_token();
        Ok(ordering)
    }
}
