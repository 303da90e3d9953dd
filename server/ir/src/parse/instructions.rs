//! An instruction's opcode, flags, result type and attachments, and the operands that have a regular syntax.

use irlens_syntax::{Feature, Keyword, Span, TokenKind};

use super::parser::{ParseResult, Parser};
use crate::{DebugRecordKind, Flags, Function, Inst, InstData, Opcode, Type};

impl Parser<'_> {
    /// Parses from the opcode to the last attachment.
    pub fn parse_instruction(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        let first_operand = function.operand_pool.len() as u32;
        let first_attachment = function.attachment_pool.len() as u32;
        inst.operands = first_operand..first_operand;
        inst.ty = Type::Void;
        if self.is_at(TokenKind::DebugRecord) && inst.name.text.is_empty() {
            self.parse_debug_record(function, inst)?;
        } else {
            self.parse_opcode(inst)?;
            self.parse_operands(function, inst)?;
            while std::mem::take(&mut self.has_consumed_comma) || self.eat_token(TokenKind::Comma) {
                if !self.is_at(TokenKind::MetadataName) {
                    return Err(self.report_expected("an attachment such as `!dbg !0`"));
                }
                function.attachment_pool.push(self.parse_attachment()?);
            }
        }
        if let Some(wrapped) = &mut self.wrapped_operands {
            inst.wrapped_count = wrapped.len() as u32;
            function.operand_pool.append(wrapped);
        }
        inst.operands.end = function.operand_pool.len() as u32;
        inst.attachments = first_attachment..function.attachment_pool.len() as u32;
        Ok(())
    }

    fn parse_opcode(&mut self, inst: &mut Inst) -> ParseResult<()> {
        inst.flags = match self.eat_any_keyword(&[Keyword::Tail, Keyword::Musttail, Keyword::Notail]) {
            None => Flags::empty(),
            Some(_) if self.keyword() != Some(Keyword::Call) => return Err(self.report_expected("`call`")),
            Some(Keyword::Tail) => Flags::TAIL,
            Some(Keyword::Musttail) => Flags::MUSTTAIL,
            Some(_) => Flags::NOTAIL,
        };
        inst.opcode = match self.keyword().and_then(Opcode::from_keyword) {
            Some(opcode) => opcode,
            None if inst.name.span.is_empty() => return Err(self.report_expected_at_token("an instruction")),
            None => return Err(self.report_expected("an instruction")),
        };
        inst.opcode_span = self.consume_token().span;
        if inst.opcode == Opcode::PtrToAddr {
            self.check_keyword(Keyword::Ptrtoaddr, inst.opcode_span);
        }
        let allowed = inst.opcode.allowed_flags();
        inst.flags |= self.parse_flags(inst.opcode, allowed, allowed.intersects(Flags::FAST | Flags::INBOUNDS));
        Ok(())
    }

    pub fn parse_flags(&mut self, opcode: Opcode, mut allowed: Flags, may_repeat: bool) -> Flags {
        let mut flags = Flags::empty();
        while let Some(keyword) = self.keyword()
            && let Some(flag) = Flags::from_keyword(keyword).filter(|&flag| allowed.contains(flag))
        {
            let span = self.consume_token().span;
            let feature = match (opcode, keyword) {
                (Opcode::Trunc, _) => Some(Feature::TRUNC_WRAP_FLAGS),
                (Opcode::GetElementPtr, Keyword::Nuw | Keyword::Nusw) => Some(Feature::GEP_WRAP_FLAGS),
                (Opcode::UiToFp, Keyword::Nneg) => Some(Feature::UITOFP_NNEG),
                (Opcode::UiToFp | Opcode::SiToFp, _) => Some(Feature::FAST_INTEGER_TO_FLOAT),
                (Opcode::FpTrunc | Opcode::FpExt, _) => Some(Feature::FAST_FLOAT_CASTS),
                _ => Feature::from_keyword(keyword),
            };
            if let Some(feature) = feature {
                self.check_feature(feature, span);
            }
            flags |= flag;
            allowed.set(flag, may_repeat);
            // The fast-math flags of `uitofp` precede its `nneg`.
            if flag == Flags::NNEG {
                break;
            }
        }
        flags
    }

    pub fn eat_flag(&mut self, inst: &mut Inst, keyword: Keyword, flag: Flags) {
        inst.flags.set(flag, self.eat_keyword(keyword));
    }

    fn parse_operands(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        use Opcode::*;
        match inst.opcode {
            Call | Invoke | CallBr => return self.parse_call(function, inst),
            Load | Store | Fence | CmpXchg | AtomicRmw => return self.parse_memory_access(function, inst),
            Alloca => return self.parse_alloca(function, inst),
            Phi => return self.parse_phi(function, inst),
            LandingPad | CatchPad | CleanupPad | CatchSwitch | CatchRet | CleanupRet => {
                return self.parse_eh_instruction(function, inst);
            }
            opcode if opcode.is_terminator() => return self.parse_terminator(function, opcode),
            opcode if opcode.is_cast() || opcode == VaArg => {
                self.parse_typed_operand(function)?;
                self.expect_token(if opcode == VaArg { TokenKind::Comma } else { TokenKind::Keyword(Keyword::To) })?;
                inst.ty = self.parse_type()?;
                return Ok(());
            }
            opcode if opcode.is_binary() || opcode.is_compare() => {
                if opcode.is_compare() {
                    inst.data = InstData::Predicate(self.parse_predicate(opcode)?);
                }
                let (ty, type_span) = self.parse_spanned_type()?;
                self.parse_operand(function, ty.clone(), type_span)?;
                self.expect_comma()?;
                self.parse_operand(function, ty, type_span)?;
            }
            GetElementPtr => {
                inst.data = InstData::Gep(self.parse_type()?);
                self.expect_comma()?;
                self.parse_typed_operand(function)?;
                while self.eat_operand_comma() {
                    self.parse_typed_operand(function)?;
                }
            }
            ExtractValue | InsertValue => {
                self.parse_typed_operands(function, if inst.opcode == InsertValue { 2 } else { 1 })?;
                inst.data = InstData::Indices(self.parse_indices()?.into());
            }
            Select | InsertElement | ShuffleVector => self.parse_typed_operands(function, 3)?,
            ExtractElement => self.parse_typed_operands(function, 2)?,
            _ => self.parse_typed_operand(function)?,
        }
        let operands = function.operand_pool[inst.operands.start as usize..].iter();
        let operands = operands.map(|operand| (&operand.ty, function.get_constant_int(operand.value)));
        inst.ty = match &inst.data {
            InstData::Gep(source) => self.compute_result_type(inst.opcode, operands, Some(source), &[]),
            InstData::Indices(indices) => self.compute_result_type(inst.opcode, operands, None, indices),
            _ => self.compute_result_type(inst.opcode, operands, None, &[]),
        };
        Ok(())
    }

    /// Infers an implicit result type. `operands` yields each operand's type and, for an integer constant, its value.
    pub fn compute_result_type<'t>(
        &self,
        opcode: Opcode,
        operands: impl Iterator<Item = (&'t Type, Option<i128>)> + Clone,
        source: Option<&Type>,
        indices: &[u32],
    ) -> Type {
        let ty = |index: usize| operands.clone().nth(index).map_or(&Type::Unknown, |operand| operand.0);
        let result = match opcode {
            Opcode::ICmp | Opcode::FCmp => (*ty(0) != Type::Unknown).then(|| ty(0).with_scalar(Type::I1)),
            Opcode::Select => (ty(1) == ty(2)).then(|| ty(1).clone()),
            Opcode::ExtractElement => ty(0).as_vector().map(|vector| vector.element.clone()),
            Opcode::ShuffleVector => {
                ty(0).as_vector().zip(ty(2).as_vector()).map(|(input, _)| ty(2).with_scalar(input.element.clone()))
            }
            Opcode::ExtractValue => indices
                .iter()
                .try_fold(ty(0).clone(), |outer, &index| self.context.get_type_at_index(&outer, index.into())),
            Opcode::GetElementPtr => ty(0).address_space().map(|space| {
                let step = |outer: Type, (_, index): (&Type, Option<i128>)| match &outer {
                    Type::Array(array) => Some(array.element.clone()),
                    Type::Vector(vector) => Some(vector.element.clone()),
                    _ => self.context.get_type_at_index(&outer, index?.try_into().ok()?),
                };
                let pointee = ty(0)
                    .pointee()
                    .and(source)
                    .and_then(|source| operands.clone().skip(2).try_fold(source.clone(), step));
                let pointer = pointee.map_or(Type::new_pointer(space), |pointee| pointee.into_typed_pointer(space));
                match operands.clone().find(|operand| operand.0.as_vector().is_some()) {
                    Some((vector, _)) => vector.with_scalar(pointer),
                    None => pointer,
                }
            }),
            _ => Some(ty(0).clone()),
        };
        result.unwrap_or_default()
    }

    pub fn parse_predicate(&mut self, opcode: Opcode) -> ParseResult<Keyword> {
        use Keyword::*;
        let (predicates, example): (&[Keyword], _) = match opcode {
            Opcode::ICmp => (&[Eq, Ne, Slt, Sgt, Sle, Sge, Ult, Ugt, Ule, Uge], "a predicate such as `eq` or `slt`"),
            _ => (
                &[Oeq, One, Olt, Ogt, Ole, Oge, Ord, Uno, Ueq, Une, Ult, Ugt, Ule, Uge, True, False],
                "a predicate such as `oeq` or `olt`",
            ),
        };
        self.eat_any_keyword(predicates).ok_or_else(|| self.report_expected(example))
    }

    fn parse_debug_record(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        let (kind, count) = match self.get_source_text(self.token.span) {
            b"#dbg_value" => (DebugRecordKind::Value, 4),
            b"#dbg_declare" => (DebugRecordKind::Declare, 4),
            b"#dbg_declare_value" => (DebugRecordKind::DeclareValue, 4),
            b"#dbg_assign" => (DebugRecordKind::Assign, 7),
            b"#dbg_label" => (DebugRecordKind::Label, 2),
            _ => {
                return Err(
                    self.report_expected_at_token("`#dbg_value`, `#dbg_declare`, `#dbg_assign` or `#dbg_label`")
                );
            }
        };
        let feature =
            if kind == DebugRecordKind::DeclareValue { Feature::DECLARE_VALUE_RECORD } else { Feature::DEBUG_RECORDS };
        self.check_feature(feature, self.token.span);
        (inst.opcode, inst.opcode_span, inst.data) =
            (Opcode::DebugRecord, self.consume_token().span, InstData::Record(kind));
        self.parse_parenthesized(|parser| {
            (0..count).try_for_each(|index| {
                if index > 0 {
                    parser.expect_comma()?;
                }
                parser.parse_metadata_operand(function, Span::empty_at(parser.token.span.start))
            })
        })
    }
}
