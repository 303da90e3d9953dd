//! Constants and constant expressions, each checked against the type that is written before it.

use std::sync::Arc;

use irlens_syntax::{Feature, ItemKind, Keyword, Lexer, Name, Span, Symbol, TokenKind, is_numbered};

use super::parser::{ParseResult, Parser};
use super::{literals, rules};
use crate::{
    Constant, ConstantExpr, ConstantKind, Finding, Flags, GlobalRef, ModuleContext, Opcode, Spanned, Type,
    format_excerpt,
};

impl Parser<'_> {
    pub fn parse_typed_constant(&mut self) -> ParseResult<Spanned<Constant>> {
        let start = self.token.span;
        let ty = self.parse_type()?;
        Ok(Spanned { value: self.parse_constant(ty)?, span: self.get_span_from(start) })
    }

    pub fn parse_constant(&mut self, ty: Type) -> ParseResult<Constant> {
        let start = self.token.span;
        let kind = match self.token.kind {
            TokenKind::Integer => self.parse_integer_constant(&ty),
            TokenKind::Float => self.parse_float_constant(&ty),
            TokenKind::Global => Ok(ConstantKind::Global(self.parse_global_ref(&ty)?)),
            TokenKind::Local => return Err(self.report_syntax_error(start, "a constant cannot use a local value")),
            TokenKind::OpenBracket | TokenKind::OpenBrace | TokenKind::OpenAngle => {
                self.parse_nested(|parser| parser.parse_aggregate(&ty))?
            }
            TokenKind::Keyword(keyword) => self.parse_nested(|parser| parser.parse_keyword_constant(keyword, &ty))?,
            _ => return Err(self.report_expected("a value")),
        };
        let kind = kind.unwrap_or_else(|TypeMismatch(reason)| {
            if !ty.has_unknown() {
                let (span, colon) = (self.get_span_from(start), if reason.is_empty() { "" } else { ": " });
                let message = format!(
                    "`{}` is not a value of type `{ty}`{colon}{reason}",
                    format_excerpt(self.get_source_text(span))
                );
                self.report_finding(&rules::TYPE_MISMATCH, span, message);
            }
            ConstantKind::Invalid
        });
        Ok(Constant { ty, kind })
    }

    fn parse_integer_constant(&mut self, ty: &Type) -> ConstantResult {
        let span = self.consume_token().span;
        match ty {
            Type::Integer(bits) | Type::Byte(bits) => {
                Ok(literals::parse_integer_constant(self.get_source_text(span), *bits))
            }
            Type::Float(_) => fail_type_check("a floating-point literal requires a decimal point"),
            Type::Pointer(..) if literals::parse_integer(self.get_source_text(span)).wrapped == 0 => {
                fail_type_check("the null pointer is `null`")
            }
            _ => fail_type_check(""),
        }
    }

    fn parse_float_constant(&mut self, ty: &Type) -> ConstantResult {
        let span = self.consume_token().span;
        match ty {
            Type::Float(kind) => {
                kind.parse_literal(self.get_source_text(span)).map_or_else(fail_type_check, |literal| {
                    if let Some(feature) = literal.feature {
                        self.check_feature(feature, span);
                    }
                    Ok(ConstantKind::Float(literal.bits))
                })
            }
            Type::Integer(_) if self.get_source_text(span).starts_with(b"0x") => {
                fail_type_check("a hexadecimal integer starts with `u0x`")
            }
            _ => fail_type_check(""),
        }
    }

    fn parse_keyword_constant(&mut self, keyword: Keyword, ty: &Type) -> ParseResult<ConstantResult> {
        let is_data = ty.is_first_class() && !matches!(ty, Type::Label | Type::Metadata);
        let (kind, is_valid) = match keyword {
            Keyword::True => (ConstantKind::Integer(-1), *ty == Type::I1),
            Keyword::False => (ConstantKind::Integer(0), *ty == Type::I1),
            Keyword::Null => (ConstantKind::Null, ty.is_pointer()),
            Keyword::None => (ConstantKind::None, *ty == Type::Token),
            Keyword::Undef => (ConstantKind::Undef, is_data),
            Keyword::Poison => (ConstantKind::Poison, is_data),
            Keyword::Zeroinitializer => (ConstantKind::get_null_value(ty), is_data),
            _ => return self.parse_compound_constant(keyword, ty),
        };
        self.consume_token();
        Ok(if is_valid { Ok(kind) } else { fail_type_check("") })
    }

    fn parse_compound_constant(&mut self, keyword: Keyword, ty: &Type) -> ParseResult<ConstantResult> {
        if matches!(keyword, Keyword::Splat | Keyword::Ptrauth) {
            self.check_keyword(keyword, self.token.span);
        }
        let (kind, actual) = match keyword {
            Keyword::C => {
                self.consume_token();
                let bytes = self.parse_string()?;
                let has_byte_elements = matches!(ty, Type::Array(array) if array.element.is_byte());
                let actual =
                    Type::new_array(bytes.len() as u64, if has_byte_elements { Type::Byte(8) } else { Type::I8 });
                (ConstantKind::from_bytes(&bytes), actual)
            }
            Keyword::Splat => {
                self.consume_token();
                let element = self.parse_parenthesized(Self::parse_typed_constant)?.value;
                if ty.as_vector().is_none() {
                    return Ok(fail_type_check("`splat` requires a vector type"));
                }
                let actual = ty.with_scalar(element.ty.clone());
                (ConstantKind::from_splat(element), actual)
            }
            Keyword::Blockaddress => {
                self.consume_token();
                let kind = self.parse_parenthesized(Self::parse_block_address)?;
                let function = match &kind {
                    ConstantKind::BlockAddress { function, .. } if self.resolves_globals => {
                        self.context.get_global(function)
                    }
                    _ => None,
                };
                let address_space = function.map(|function| function.address_space).or(ty.address_space());
                (kind, Type::new_pointer(address_space.unwrap_or(0)))
            }
            Keyword::DsoLocalEquivalent | Keyword::NoCfi => {
                self.consume_token();
                let global_ref = self.parse_global_ref(ty)?;
                let wrap =
                    if keyword == Keyword::NoCfi { ConstantKind::NoCfi } else { ConstantKind::DsoLocalEquivalent };
                return Ok(Ok(wrap(global_ref)));
            }
            Keyword::Ptrauth => {
                self.consume_token();
                self.expect_token(TokenKind::OpenParen)?;
                let operands =
                    self.collect_list(TokenKind::CloseParen, |parser| Ok(parser.parse_typed_constant()?.value))?;
                match operands.len() {
                    2..=4 => {}
                    5 => self.check_feature(Feature::PTRAUTH_DEACTIVATION_SYMBOL, self.previous),
                    _ => return Ok(fail_type_check("`ptrauth` takes 2 to 5 operands")),
                }
                let actual = operands.first().map_or(ty, |pointer| &pointer.ty).clone();
                (ConstantKind::PtrAuth(operands.into()), actual)
            }
            _ => {
                let expression = self.parse_constant_expr()?;
                (expression.kind, expression.ty)
            }
        };
        Ok(if actual.conflicts_with(ty) { Err(TypeMismatch(format!("it has the type `{actual}`"))) } else { Ok(kind) })
    }

    /// Parses `@name`, which is used as a value of type `ty`.
    pub fn parse_global_ref(&mut self, ty: &Type) -> ParseResult<GlobalRef> {
        let token = self.expect_token(TokenKind::Global)?;
        let name = Name::from(self.get_name(token));
        let global = if self.resolves_globals { self.context.get_global(&name) } else { None };
        match &global {
            // A global named `@""` gets the next number, which cannot be determined from a single item.
            None if is_numbered(&name) && self.context.is_defined(&Symbol::Global(Name::default())) => {}
            None => self.check_defined(Symbol::Global(name.clone()), token.span),
            Some(global) if ty.conflicts_with(&Type::new_pointer(global.address_space)) => {
                let actual = Type::new_pointer(global.address_space);
                let message = format!("`@{name}` has the type `{actual}`, but is used as `{ty}`");
                let finding = Finding::new(&rules::TYPE_MISMATCH, token.span, message);
                self.report_once(finding.with_related_in(
                    Symbol::Global(name.clone()),
                    global.name_span,
                    "defined here",
                ));
            }
            Some(_) => {}
        }
        Ok(GlobalRef { name, global })
    }

    /// `@function, %block`
    pub fn parse_block_address(&mut self) -> ParseResult<ConstantKind> {
        let function_token = self.expect_token(TokenKind::Global)?;
        self.expect_comma()?;
        let block_token = self.expect_token(TokenKind::Local)?;
        let (function, block) = (Name::from(self.get_name(function_token)), Name::from(self.get_name(block_token)));
        if self.checks_names {
            self.check_block_address(&function, function_token.span, &block, block_token.span);
        }
        Ok(ConstantKind::BlockAddress { function, block })
    }

    fn check_block_address(&mut self, function: &Name, function_span: Span, block: &Name, block_span: Span) {
        let symbol = Symbol::Global(function.clone());
        let body = match self.context.get_item_text(&symbol) {
            Some((ItemKind::Function, body)) => body,
            Some(_) => {
                return self.report_finding(&rules::UNDEFINED_NAME, function_span, format!("`{symbol}` has no blocks"));
            }
            None => return self.check_defined(symbol, function_span),
        };
        let labels = self.context.get_or_compute(symbol.clone(), |context, function| {
            let body = context.get_item_text(function).map_or(&[][..], |(_, body)| body);
            let labels = Lexer::new(body).filter(|token| token.kind == TokenKind::Label);
            labels.map(|label| label.get_name(body).into()).collect::<rustc_hash::FxHashSet<Name>>()
        });
        let mut header_and_body = Lexer::new(body).skip_while(|token| token.kind != TokenKind::OpenBrace).skip(1);
        let entry = header_and_body
            .next()
            .filter(|token| token.kind == TokenKind::Label)
            .map(|token| token.span.get_text(body));
        // Metadata is not a use of the address.
        let is_use = !self.text.trim_ascii_start().starts_with(b"!");
        if is_use
            && entry.is_some_and(|label| irlens_syntax::canonicalize_name(&label[..label.len() - 1]) == block.as_str())
        {
            return self.report_finding(
                &rules::TYPE_MISMATCH,
                block_span,
                "`blockaddress` cannot refer to an entry block, which must have no predecessors",
            );
        }
        // A numbered block need not have a label.
        if !labels.contains(block) && !is_numbered(block) {
            self.report_finding(&rules::UNDEFINED_NAME, block_span, format!("`{symbol}` has no block `%{block}`"));
        }
    }

    fn parse_aggregate(&mut self, ty: &Type) -> ParseResult<ConstantResult> {
        let open = self.consume_token().kind;
        let packed = open == TokenKind::OpenAngle && self.eat_token(TokenKind::OpenBrace);
        let close = match open {
            TokenKind::OpenBracket => TokenKind::CloseBracket,
            TokenKind::OpenAngle if !packed => TokenKind::CloseAngle,
            _ => TokenKind::CloseBrace,
        };
        let body = self.context.get_struct_type(ty);
        let (length, element) = match (close, ty, &body) {
            (TokenKind::CloseBracket, Type::Array(array), _) => (Some(array.length), Some(&array.element)),
            (TokenKind::CloseAngle, Type::Vector(vector), _) if !vector.scalable => {
                (Some(vector.length.into()), Some(&vector.element))
            }
            (TokenKind::CloseBrace, _, Some(body)) if body.packed == packed => (Some(body.fields.len() as u64), None),
            _ => (None, None),
        };
        let mut elements = Vec::new();
        self.parse_list(close, |parser| {
            let Spanned { value, span } = parser.parse_typed_constant()?;
            let expected = element.or_else(|| length.and(body.as_ref())?.fields.get(elements.len()));
            if let Some(expected) = expected.filter(|expected| expected.conflicts_with(&value.ty)) {
                let message = format!("this element of `{ty}` must have the type `{expected}`, not `{}`", value.ty);
                parser.report_once(Finding::new(&rules::TYPE_MISMATCH, span, message));
            }
            elements.push(value);
            Ok(())
        })?;
        if packed {
            self.expect_token(TokenKind::CloseAngle)?;
        }
        Ok(match length {
            Some(length) if length == elements.len() as u64 => Ok(ConstantKind::from_elements(ty, elements)),
            Some(length) => {
                Err(TypeMismatch(format!("the type has {length} elements, but the constant has {}", elements.len())))
            }
            None => fail_type_check(""),
        })
    }

    /// Parses a constant expression, whose type follows from its operands.
    pub fn parse_constant_expr(&mut self) -> ParseResult<Constant> {
        use Opcode::*;
        let has_expression = |opcode: &Opcode| {
            let scalar_opcodes = [FNeg, ICmp, FCmp, Select, ExtractValue, InsertValue];
            let vector_opcodes = [GetElementPtr, ExtractElement, InsertElement, ShuffleVector];
            opcode.is_binary() || opcode.is_cast() || scalar_opcodes.contains(opcode) || vector_opcodes.contains(opcode)
        };
        let Some(opcode) = self.keyword().and_then(Opcode::from_keyword).filter(has_expression) else {
            return Err(self.report_expected("a value"));
        };
        if let Some(feature) =
            self.keyword().and_then(|word| Feature::from_removed_expression(word).or(Feature::from_keyword(word)))
        {
            self.check_feature(feature, self.token.span);
        }
        self.consume_token();
        let flags = self.parse_flags(
            opcode,
            if opcode.is_cast() {
                Flags::empty()
            } else {
                opcode.allowed_flags() - Flags::FAST - Flags::DISJOINT - Flags::SAMESIGN
            },
            true,
        );
        let predicate = if opcode.is_compare() { Some(self.parse_predicate(opcode)?) } else { None };
        let mut expression = ConstantExpr {
            opcode,
            flags,
            operands: Vec::new(),
            source_type: None,
            in_range: None,
            predicate,
            indices: Vec::new(),
        };
        if opcode == GetElementPtr && self.eat_keyword(Keyword::Inrange) {
            self.check_feature(Feature::INRANGE_OFFSETS, self.previous);
            let bounds = |parser: &mut Self| {
                Ok((parser.parse_number()?, parser.expect_comma().and_then(|_| parser.parse_number())?))
            };
            let keyword_span = self.previous;
            let (start, end) = *expression.in_range.insert(self.parse_parenthesized(bounds)?);
            if start >= end {
                self.report_syntax_error(
                    self.get_span_from(keyword_span),
                    "the end of `inrange` must be greater than its start",
                );
            }
        }
        let target = self.parse_parenthesized(|parser| parser.parse_constant_expr_operands(&mut expression))?;
        let operands = expression.operands.iter().map(|operand| (&operand.ty, operand.as_integer()));
        let ty = target.unwrap_or_else(|| {
            self.compute_result_type(opcode, operands, expression.source_type.as_ref(), &expression.indices)
        });
        let constant = Constant { ty, kind: ConstantKind::ConstantExpr(Arc::new(expression)) };
        Ok(Constant { kind: constant.fold_expression(self.context).unwrap_or(constant.kind), ty: constant.ty })
    }

    /// Returns the type that a cast converts to.
    fn parse_constant_expr_operands(&mut self, expression: &mut ConstantExpr) -> ParseResult<Option<Type>> {
        let opcode = expression.opcode;
        let count = match opcode {
            Opcode::Select | Opcode::InsertElement | Opcode::ShuffleVector => 3,
            _ if opcode.is_cast() || matches!(opcode, Opcode::FNeg | Opcode::ExtractValue | Opcode::GetElementPtr) => 1,
            _ => 2,
        };
        if opcode == Opcode::GetElementPtr {
            let (source, span) = self.parse_spanned_type()?;
            if is_scalable_without_structs(&source, self.context) {
                self.check_feature(Feature::SCALABLE_CONSTANT_GEP, span);
            }
            expression.source_type = Some(source);
            self.expect_comma()?;
        }
        for index in 0..count {
            if index > 0 {
                self.expect_comma()?;
            }
            expression.operands.push(self.parse_typed_constant()?.value);
        }
        match opcode {
            Opcode::GetElementPtr => {
                while self.eat_token(TokenKind::Comma) {
                    if self.eat_keyword(Keyword::Inrange) {
                        self.check_feature(Feature::INRANGE_INDEX, self.previous);
                    }
                    expression.operands.push(self.parse_typed_constant()?.value);
                }
            }
            Opcode::ExtractValue | Opcode::InsertValue => expression.indices = self.parse_indices()?,
            _ if opcode.is_cast() => return self.expect_keyword(Keyword::To).and_then(|_| self.parse_type()).map(Some),
            _ => {}
        }
        Ok(None)
    }
}

/// Laying out a struct is slow, and the verifier rejects a scalable one as a source type in any version.
fn is_scalable_without_structs(ty: &Type, context: &dyn ModuleContext) -> bool {
    match ty {
        Type::Array(array) => is_scalable_without_structs(&array.element, context),
        Type::Vector(_) | Type::Target(_) => {
            context.data_layout().get_type_layout(ty, context).is_some_and(|layout| layout.scalable)
        }
        _ => false,
    }
}

/// A syntactically valid constant that does not match its written type, with an optional reason.
struct TypeMismatch(String);

type ConstantResult = Result<ConstantKind, TypeMismatch>;

fn fail_type_check(reason: &str) -> ConstantResult {
    Err(TypeMismatch(reason.to_owned()))
}
