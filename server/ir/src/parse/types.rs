//! Types.

use std::sync::Arc;

use irlens_syntax::{Feature, Keyword, KeywordCategory, Name, Span, Symbol, TokenKind};

use super::parser::{ParseResult, Parser};
use super::{literals, rules};
use crate::{FloatKind, FunctionType, StructType, TargetType, Type};

const MAX_INTEGER_BITS: i128 = 1 << 23;

/// The maximum number of alias expansions for one use of a type alias.
const MAX_ALIAS_EXPANSIONS: u32 = 200;

impl Parser<'_> {
    pub fn is_at_type(&self) -> bool {
        use TokenKind::{IntegerType, Local, OpenAngle, OpenBrace, OpenBracket};
        let is_type = |keyword: Keyword| keyword.category() == KeywordCategory::Type || keyword == Keyword::Target;
        matches!(self.token.kind, IntegerType | Local | OpenAngle | OpenBrace | OpenBracket)
            || self.keyword().is_some_and(is_type)
    }

    pub fn parse_type(&mut self) -> ParseResult<Type> {
        match self.parse_type_or_void()? {
            Type::Void => Err(self.report_syntax_error(self.previous, "only the result of a function can be `void`")),
            ty => Ok(ty),
        }
    }

    pub fn parse_spanned_type(&mut self) -> ParseResult<(Type, Span)> {
        let start = self.token.span;
        Ok((self.parse_type()?, self.get_span_from(start)))
    }

    pub fn parse_type_or_void(&mut self) -> ParseResult<Type> {
        self.parse_nested(|parser| {
            let start = parser.token.span;
            let mut ty = parser.parse_base_type()?;
            loop {
                ty = match parser.token.kind {
                    TokenKind::Star | TokenKind::Keyword(Keyword::Addrspace) => parser.parse_typed_pointer(ty)?,
                    TokenKind::OpenParen => parser.parse_function_type(ty, parser.get_span_from(start))?,
                    _ => return Ok(ty),
                };
                parser.increment_depth()?;
            }
        })
    }

    pub fn parse_base_type(&mut self) -> ParseResult<Type> {
        let ty = match self.token.kind {
            TokenKind::IntegerType => {
                match literals::parse_integer(&self.get_source_text(self.token.span)[1..]).to_exact() {
                    Some(bits @ 1..=MAX_INTEGER_BITS) if self.text[self.token.span.start as usize] == b'b' => {
                        self.check_feature(Feature::BYTE_TYPE, self.token.span);
                        Type::Byte(bits as u32)
                    }
                    Some(bits @ 1..=MAX_INTEGER_BITS) => Type::Integer(bits as u32),
                    _ => {
                        return Err(self.report_syntax_error(
                            self.token.span,
                            format!("an integer or byte type has 1 to {MAX_INTEGER_BITS} bits"),
                        ));
                    }
                }
            }
            TokenKind::Keyword(Keyword::Ptr) => {
                self.consume_token();
                return Ok(Type::new_pointer(self.parse_address_space()?.unwrap_or(0)));
            }
            TokenKind::Keyword(Keyword::Void) => Type::Void,
            TokenKind::Keyword(Keyword::Label) => Type::Label,
            TokenKind::Keyword(Keyword::Metadata) => Type::Metadata,
            TokenKind::Keyword(Keyword::Token) => Type::Token,
            TokenKind::Keyword(Keyword::X86Amx) => Type::X86Amx,
            TokenKind::Keyword(Keyword::Half) => Type::Float(FloatKind::Half),
            TokenKind::Keyword(Keyword::Bfloat) => Type::Float(FloatKind::Bfloat),
            TokenKind::Keyword(Keyword::Float) => Type::Float(FloatKind::Float),
            TokenKind::Keyword(Keyword::Double) => Type::Float(FloatKind::Double),
            TokenKind::Keyword(Keyword::X86Fp80) => Type::Float(FloatKind::X86Fp80),
            TokenKind::Keyword(Keyword::Fp128) => Type::Float(FloatKind::Fp128),
            TokenKind::Keyword(Keyword::PpcFp128) => Type::Float(FloatKind::PpcFp128),
            TokenKind::Keyword(Keyword::X86Mmx) => {
                self.check_keyword(Keyword::X86Mmx, self.token.span);
                Type::new_vector(1, false, Type::I64)
            }
            TokenKind::Keyword(Keyword::Target) => return self.parse_target_type(),
            TokenKind::Local => return self.parse_named_type(),
            TokenKind::OpenBrace => return self.parse_struct_type(false),
            TokenKind::OpenBracket => return self.parse_array_type(),
            TokenKind::OpenAngle => {
                self.consume_token();
                let ty = if self.is_at(TokenKind::OpenBrace) {
                    self.parse_struct_type(true)?
                } else {
                    self.parse_vector_type()?
                };
                self.expect_token(TokenKind::CloseAngle)?;
                return Ok(ty);
            }
            _ => return Err(self.report_expected("a type")),
        };
        self.consume_token();
        Ok(ty)
    }

    /// Parses an optional `addrspace(N)`.
    pub fn parse_address_space(&mut self) -> ParseResult<Option<u32>> {
        if !self.eat_keyword(Keyword::Addrspace) {
            return Ok(None);
        }
        let space = self.parse_parenthesized(|parser| {
            if !parser.is_at(TokenKind::String) {
                let space: u32 = parser.parse_number()?;
                if space >= 1 << 24 {
                    parser.check_feature(Feature::OVERSIZED_ADDRESS_SPACE, parser.previous);
                }
                return Ok(space);
            }
            let name = parser.parse_string()?;
            parser.check_feature(Feature::SYMBOLIC_ADDRESS_SPACES, parser.previous);
            parser.context.data_layout().get_named_address_space(&name).ok_or_else(|| {
                parser.report_syntax_error(parser.previous, "the data layout does not define this address space name")
            })
        })?;
        Ok(Some(space))
    }

    fn parse_typed_pointer(&mut self, pointee: Type) -> ParseResult<Type> {
        let space = self.parse_address_space()?.unwrap_or(0);
        let star = self.expect_token(TokenKind::Star)?.span;
        let is_opaque_pointer = pointee.is_pointer() && pointee.pointee().is_none();
        if is_opaque_pointer
            || matches!(pointee, Type::Void | Type::Label | Type::Metadata | Type::Token | Type::X86Amx)
        {
            return Err(self.report_syntax_error(star, format!("a pointer to `{pointee}` is invalid; use `ptr`")));
        }
        self.has_typed_pointers = true;
        Ok(pointee.into_typed_pointer(space))
    }

    fn parse_function_type(&mut self, result: Type, result_span: Span) -> ParseResult<Type> {
        self.check_result_type(&result, result_span);
        self.consume_token();
        let mut function = FunctionType { result, parameters: Vec::new(), variadic: false };
        function.variadic = self.parse_parameter_list(|parser| {
            function.parameters.push(parser.parse_parameter_type()?);
            Ok(())
        })?;
        Ok(Type::Function(Arc::new(function)))
    }

    /// Parses through the closing `)`, and returns whether the list ends in `...`.
    pub fn parse_parameter_list(
        &mut self,
        mut parameter: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<bool> {
        let mut variadic = false;
        self.parse_list(TokenKind::CloseParen, |parser| {
            variadic = parser.eat_token(TokenKind::Ellipsis);
            match variadic {
                true if parser.is_at(TokenKind::CloseParen) => Ok(()),
                true => Err(parser.report_expected("`)`")),
                false => parameter(parser),
            }
        })?;
        Ok(variadic)
    }

    pub fn parse_parameter_type(&mut self) -> ParseResult<Type> {
        self.parse_element_type("a parameter", Type::is_first_class)
    }

    pub fn check_result_type(&mut self, result: &Type, span: Span) {
        if matches!(result, Type::Function(_) | Type::Label | Type::Metadata) {
            self.report_finding(&rules::TYPE_MISMATCH, span, format!("a function cannot return `{result}`"));
        }
    }

    fn parse_element_type(&mut self, role: &str, is_valid: fn(&Type) -> bool) -> ParseResult<Type> {
        let (ty, span) = self.parse_spanned_type()?;
        if ty == Type::Unknown || is_valid(&ty) {
            return Ok(ty);
        }
        self.report_finding(&rules::TYPE_MISMATCH, span, format!("{role} cannot have the type `{ty}`"));
        Ok(Type::Unknown)
    }

    fn parse_struct_type(&mut self, packed: bool) -> ParseResult<Type> {
        self.consume_token();
        let fields = self.collect_list(TokenKind::CloseBrace, |parser| {
            parser.parse_element_type("a field", is_valid_element_type)
        })?;
        Ok(Type::Struct(Arc::new(StructType { packed, fields })))
    }

    fn parse_array_type(&mut self) -> ParseResult<Type> {
        self.consume_token();
        let length = self.parse_number()?;
        self.expect_keyword(Keyword::X)?;
        let element =
            self.parse_element_type("an array's element", |ty| is_valid_element_type(ty) && *ty != Type::X86Amx)?;
        self.expect_token(TokenKind::CloseBracket)?;
        Ok(Type::new_array(length, element))
    }

    fn parse_vector_type(&mut self) -> ParseResult<Type> {
        let scalable = self.eat_keyword(Keyword::Vscale);
        if scalable {
            self.expect_keyword(Keyword::X)?;
        }
        let length = self.parse_number()?;
        if length == 0 {
            return Err(self.report_syntax_error(self.previous, "a vector must have at least one element"));
        }
        self.expect_keyword(Keyword::X)?;
        let element = self.parse_element_type("a vector's element", |ty| match ty {
            Type::Target(target) => *target.name == *b"llvm.test.vectorelement",
            _ => ty.is_integer() || ty.is_byte() || ty.is_float() || ty.is_pointer(),
        })?;
        Ok(Type::new_vector(length, scalable, element))
    }

    fn parse_target_type(&mut self) -> ParseResult<Type> {
        self.check_feature(Feature::TARGET_TYPES, self.token.span);
        self.consume_token();
        self.parse_parenthesized(|parser| {
            let mut target = TargetType { name: parser.parse_string()?, types: Vec::new(), integers: Vec::new() };
            while parser.eat_token(TokenKind::Comma) {
                if parser.is_at(TokenKind::Integer) || !target.integers.is_empty() {
                    target.integers.push(parser.parse_number()?);
                } else {
                    target.types.push(parser.parse_type_or_void()?);
                }
            }
            parser.check_target_parameters(&target);
            Ok(Type::Target(Arc::new(target)))
        })
    }

    fn check_target_parameters(&mut self, target: &TargetType) {
        let counts = (target.types.len(), target.integers.len());
        let (is_valid, feature) = match &*target.name {
            b"aarch64.svcount" => (counts == (0, 0), Feature::TARGET_TYPE_PARAMETER_COUNT),
            b"riscv.vector.tuple" => (counts == (1, 1), Feature::TARGET_TYPE_PARAMETER_COUNT),
            b"amdgcn.named.barrier" => (counts == (0, 1), Feature::TARGET_TYPE_PARAMETER_COUNT),
            b"amdgpu.stridemark" => (counts <= (0, 1), Feature::STRIDE_MARK_PARAMETERS),
            _ => return,
        };
        if !is_valid {
            self.check_feature(feature, self.previous);
        }
    }

    fn parse_named_type(&mut self) -> ParseResult<Type> {
        let token = self.consume_token();
        let name_text = self.get_source_text(token.span);
        if let Some(cached) = self.named_types.get(name_text).filter(|_| self.alias_budget == u32::MAX) {
            return Ok(cached.clone());
        }
        let name = Name::from(self.get_name(token));
        let symbol = Symbol::Type(name.clone());
        let Some(definition) = self.context.get_interface(&symbol) else {
            // A missing operand type (`add %x, 1`) is more likely than an undefined type.
            if self.wrapped_operands.is_some()
                && self.is_at(TokenKind::Comma)
                && !self.context.is_partial()
                && self.may_define_local(name_text)
            {
                return Err(self.report_syntax_error(token.span, format!("expected a type before `%{name}`")));
            }
            self.check_defined(symbol, token.span);
            return Ok(Type::Unknown);
        };
        let mut definition = Parser::for_interface(definition, self.context);
        (0..3).for_each(|_| _ = definition.consume_token());
        let ty = if definition.is_at_struct_body() {
            Type::Named(Arc::new(name))
        } else {
            self.expand_alias(definition, token.span)?
        };
        self.named_types.insert(name_text, ty.clone());
        Ok(ty)
    }

    /// Whether the preceding text appears to define a local value named `name_text`.
    fn may_define_local(&self, name_text: &[u8]) -> bool {
        let end = self.previous.start as usize;
        let preceding_text = &self.text[end.saturating_sub(1 << 14)..end];
        let get_text_after = |offset: usize| preceding_text[offset + name_text.len()..].trim_ascii_start();
        memchr::memmem::rfind_iter(preceding_text, name_text)
            .any(|offset| matches!(get_text_after(offset), [b'=' | b',' | b')', ..]))
    }

    pub fn is_at_struct_body(&self) -> bool {
        match self.token.kind {
            TokenKind::OpenBrace | TokenKind::Keyword(Keyword::Opaque) => true,
            kind => kind == TokenKind::OpenAngle && self.peek_kind() == TokenKind::OpenBrace,
        }
    }

    fn expand_alias(&mut self, mut definition: Parser, use_span: Span) -> ParseResult<Type> {
        let is_outermost = self.alias_budget == u32::MAX;
        definition.depth = self.depth;
        definition.alias_budget = self.alias_budget.min(MAX_ALIAS_EXPANSIONS).saturating_sub(1);
        let ty = if definition.alias_budget == 0 { None } else { definition.parse_type().ok() };
        self.has_typed_pointers |= definition.has_typed_pointers;
        if !is_outermost {
            self.alias_budget = definition.alias_budget;
        }
        match ty {
            Some(ty) => Ok(ty),
            None => Err(self.report_syntax_error(
                use_span,
                "this type alias is invalid, recursive, or exceeds the expansion limit",
            )),
        }
    }
}

fn is_valid_element_type(ty: &Type) -> bool {
    ty.is_first_class() && !matches!(ty, Type::Label | Type::Metadata | Type::Token)
}
