//! `call`, `invoke` and `callbr`.

use std::sync::Arc;

use irlens_syntax::{Feature, Keyword, Name, Span, Symbol, TokenKind};

use super::attributes::AttributePosition;
use super::globals::create_signature;
use super::parser::{ParseResult, Parser};
use crate::intrinsics::is_legacy_name;
use crate::{
    AttributeList, Call, CallingConvention, Constant, ConstantKind, Flags, Function, FunctionType, Global, GlobalKind,
    GlobalRef, InlineAsm, Inst, InstData, Intrinsic, Opcode, Operand, OperandBundle, Type, Value,
};

impl Parser<'_> {
    pub fn parse_call(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        let first = function.operand_pool.len();
        let convention = self.parse_calling_convention()?;
        let mut attributes =
            AttributeList { result: self.parse_attributes(AttributePosition::Value)?, ..AttributeList::default() };
        let space = self.parse_address_space()?.unwrap_or_else(|| self.context.data_layout().program_address_space);
        let start = self.token.span;
        let written_type = self.parse_type_or_void()?;
        let type_span = self.get_span_from(start);
        let undeclared = self.parse_callee(function, Type::new_pointer(space))?;

        let open = self.expect_token(TokenKind::OpenParen)?.span;
        let forwards_varargs = self.parse_parameter_list(|parser| {
            let (ty, type_span) = parser.parse_spanned_type()?;
            parser.parse_parameter_attributes(&mut attributes, function.operand_pool.len() - first - 1)?;
            parser.parse_argument(function, ty, type_span)
        })?;
        let arguments_span = self.get_span_from(open);
        if forwards_varargs != (inst.flags.contains(Flags::MUSTTAIL) && function.signature().ty.variadic) {
            self.report_syntax_error(
                arguments_span,
                "the argument list must end in `...` if and only if a variadic function makes a `musttail` call",
            );
        }
        let arguments = &function.operand_pool[first + 1..];
        let argument_count = arguments.len() as u32;
        let ty = match written_type {
            Type::Function(ty) => ty,
            result => {
                self.check_result_type(&result, type_span);
                let parameters = arguments.iter().map(|argument| &argument.ty);
                // Type equality ignores pointee types, so the declared type can be shared only with opaque pointers.
                let is_same = |ty: &&Arc<FunctionType>| {
                    !self.has_typed_pointers
                        && !ty.variadic
                        && ty.result == result
                        && ty.parameters.iter().eq(parameters.clone())
                };
                let callee = function.get_constant(function.operand_pool[first].value).and_then(Constant::as_global);
                match callee.and_then(|callee| callee.signature()).map(|callee| &callee.ty).filter(is_same) {
                    Some(declared) => declared.clone(),
                    None => {
                        Arc::new(FunctionType { result, parameters: parameters.cloned().collect(), variadic: false })
                    }
                }
            }
        };
        let implicit_declaration = undeclared.map(|name| self.declare_intrinsic(function, first, name, ty.clone()));
        attributes.function = self.parse_attributes(AttributePosition::Function)?;
        let bundles = self.parse_operand_bundles(function, first)?;
        self.parse_call_destinations(function, inst.opcode)?;

        let callee = implicit_declaration
            .or_else(|| function.get_constant(function.operand_pool[first].value)?.as_global().cloned());
        inst.ty = ty.result.clone();
        let call = Call {
            ty,
            type_span,
            convention,
            attributes,
            callee,
            argument_count,
            arguments_span,
            forwards_varargs,
            bundles,
        };
        inst.data = InstData::Call(Arc::new(call));
        Ok(())
    }

    /// Returns the name of an undeclared intrinsic, whose operand is set once the function type is known.
    fn parse_callee(&mut self, function: &mut Function, ty: Type) -> ParseResult<Option<Name>> {
        let start = self.token.span;
        let type_span = Span::empty_at(start.start);
        let (value, undeclared) = if self.eat_keyword(Keyword::Asm) {
            let kind = ConstantKind::InlineAsm(Arc::new(self.parse_inline_asm()?));
            (function.intern_constant(Constant { ty: ty.clone(), kind }, self.get_span_from(start)), None)
        } else if let Some(name) = self.peek_undeclared_intrinsic() {
            self.check_feature(Feature::UNDECLARED_INTRINSICS, start);
            self.consume_token();
            (Value::Missing, Some(name))
        } else {
            return self.parse_operand(function, ty, type_span).map(|()| None);
        };
        function.operand_pool.push(Operand { value, ty, span: self.get_span_from(start), type_span });
        Ok(undeclared)
    }

    fn peek_undeclared_intrinsic(&self) -> Option<Name> {
        if !matches!(
            self.get_source_text(self.token.span),
            [b'@', b'l', b'l', b'v', b'm', b'.', ..] | [b'@', b'"', b'l', ..]
        ) {
            return None;
        }
        let name = Name::from(self.get_name(self.token));
        let is_known = || {
            let version = self.context.version();
            Intrinsic::from_name(&name).is_some()
                || is_legacy_name(&name)
                || version.is_exact && version.declares_unknown_intrinsics() && name.starts_with("llvm.")
        };
        (!self.context.is_defined(&Symbol::Global(name.clone())) && is_known()).then_some(name)
    }

    /// Returns a declaration for this call only, since an unmangled name may denote several overloads.
    fn declare_intrinsic(
        &mut self,
        function: &mut Function,
        callee: usize,
        name: Name,
        ty: Arc<FunctionType>,
    ) -> Arc<Global> {
        let signature =
            create_signature(&name, ty.clone(), CallingConvention::default(), AttributeList::default(), self.context);
        let global = Arc::new(Global::new(name.clone(), GlobalKind::Function(Box::new(signature)), Type::Function(ty)));
        let Operand { ty, span, .. } = function.operand_pool[callee].clone();
        let kind = ConstantKind::Global(GlobalRef { name, global: Some(global.clone()) });
        function.operand_pool[callee].value = function.intern_constant(Constant { ty, kind }, span);
        global
    }

    fn parse_inline_asm(&mut self) -> ParseResult<InlineAsm> {
        Ok(InlineAsm {
            side_effect: self.eat_keyword(Keyword::Sideeffect),
            align_stack: self.eat_keyword(Keyword::Alignstack),
            intel_dialect: self.eat_keyword(Keyword::Inteldialect),
            may_unwind: self.eat_keyword(Keyword::Unwind),
            text: self.parse_string()?,
            constraints: self.expect_comma().and_then(|_| self.parse_string())?,
        })
    }

    fn parse_operand_bundles(
        &mut self,
        function: &mut Function,
        first_operand: usize,
    ) -> ParseResult<Vec<OperandBundle>> {
        if !self.eat_token(TokenKind::OpenBracket) {
            return Ok(Vec::new());
        }
        if self.is_at(TokenKind::CloseBracket) {
            return Err(self.report_expected("an operand bundle"));
        }
        self.collect_list(TokenKind::CloseBracket, |parser| {
            let (start, first) = (parser.token.span, function.operand_pool.len() - first_operand);
            let tag = parser.parse_string()?;
            parser.expect_token(TokenKind::OpenParen)?;
            parser.parse_list(TokenKind::CloseParen, |parser| parser.parse_typed_argument(function))?;
            Ok(OperandBundle {
                tag,
                operands: first..function.operand_pool.len() - first_operand,
                span: parser.get_span_from(start),
            })
        })
    }

    fn parse_call_destinations(&mut self, function: &mut Function, opcode: Opcode) -> ParseResult<()> {
        if opcode == Opcode::Call {
            return Ok(());
        }
        self.expect_keyword(Keyword::To)?;
        self.parse_destination(function)?;
        if opcode == Opcode::CallBr {
            return self.parse_destinations(function);
        }
        self.expect_keyword(Keyword::Unwind)?;
        self.parse_destination(function)
    }
}
