//! Attributes and calling conventions. The verifier checks in which positions each attribute is valid.

use irlens_syntax::{Feature, Keyword, KeywordCategory, TokenKind};

use super::literals;
use super::parser::{ParseResult, Parser};
use crate::{
    Attribute, AttributeList, AttributeValue, Attributes, CallingConvention, Captures, Constant, DenormalMode,
    GroupRef, Intrinsic, MemoryEffects, ModRef, ModuleContext, Span, StringAttribute, Type,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AttributePosition {
    /// A parameter or a result.
    Value,
    /// A function, call or variable, which may name groups.
    Function,
    /// Inside `attributes #0 = { ... }`, where an alignment is written `align=4`.
    Group,
}

impl Parser<'_> {
    #[inline]
    pub fn parse_attributes(&mut self, position: AttributePosition) -> ParseResult<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            let start = self.token.span;
            match self.token.kind {
                TokenKind::Keyword(kind) if kind.category() == KeywordCategory::Attribute => {
                    self.consume_token();
                    self.check_keyword(kind, start);
                    let value = self.parse_attribute_value(kind, position)?;
                    attributes.add_attribute(Attribute { kind, value, span: self.get_span_from(start) });
                }
                TokenKind::String => {
                    let key = self.parse_string()?;
                    let value = if self.eat_token(TokenKind::Equals) { self.parse_string()? } else { Box::default() };
                    attributes.add_string_attribute(StringAttribute { key, value, span: self.get_span_from(start) });
                }
                TokenKind::AttributeGroup if position == AttributePosition::Function => {
                    let number = self.parse_sigil_number(TokenKind::AttributeGroup)?;
                    attributes.add_group(GroupRef {
                        number,
                        span: start,
                        attributes: self.context.get_attribute_group(number),
                    });
                }
                _ => return Ok(attributes),
            }
        }
    }

    fn parse_attribute_value(&mut self, kind: Keyword, position: AttributePosition) -> ParseResult<AttributeValue> {
        use Keyword::*;
        Ok(match kind {
            Align | Alignstack if position == AttributePosition::Group => {
                self.expect_token(TokenKind::Equals)?;
                AttributeValue::Integer(self.parse_alignment()?)
            }
            Align if !self.is_at(TokenKind::OpenParen) => AttributeValue::Integer(self.parse_alignment()?),
            Align | Alignstack => AttributeValue::Integer(self.parse_parenthesized(Self::parse_alignment)?),
            Dereferenceable | DereferenceableOrNull => {
                AttributeValue::Integer(self.parse_parenthesized(Self::parse_byte_count)?)
            }
            DeadOnReturn if self.is_at(TokenKind::OpenParen) => {
                self.check_feature(Feature::DEAD_ON_RETURN_SIZE, self.previous);
                AttributeValue::Integer(self.parse_parenthesized(Self::parse_byte_count)?)
            }
            DenormalFpenv => self.parse_parenthesized(Self::parse_denormal_modes)?,
            Byval | Byref | Sret | Inalloca | Preallocated | Elementtype => {
                if !self.is_at(TokenKind::OpenParen) {
                    let message = format!("`{kind}` needs a type in parentheses, as in `{kind}(i32)`");
                    return Err(self.report_syntax_error(self.previous, message));
                }
                AttributeValue::Type(self.parse_parenthesized(Self::parse_type)?)
            }
            Allocsize | VscaleRange => self.parse_parenthesized(|parser| {
                let first = parser.parse_number()?;
                let second =
                    if parser.eat_token(TokenKind::Comma) { Some(parser.parse_number()?) } else { Option::None };
                Ok(AttributeValue::Pair(first, second))
            })?,
            Allockind => AttributeValue::Text(self.parse_parenthesized(Self::parse_string)?),
            Uwtable if self.is_at(TokenKind::OpenParen) => self.parse_parenthesized(|parser| {
                let table = parser
                    .eat_any_keyword(&[Sync, Async])
                    .ok_or_else(|| parser.report_expected("`sync` or `async`"))?;
                parser.check_feature(Feature::UNWIND_TABLE_KINDS, parser.previous);
                Ok(AttributeValue::Text(table.as_str().as_bytes().into()))
            })?,
            Memory => AttributeValue::Memory(self.parse_memory_effects()?),
            Captures => self.parse_captures()?,
            Nofpclass => AttributeValue::Integer(self.parse_parenthesized(Self::parse_float_classes)?),
            Range => self.parse_parenthesized(Self::parse_range)?,
            Initializes => {
                self.expect_token(TokenKind::OpenParen)?;
                if self.is_at(TokenKind::CloseParen) {
                    return Err(self.report_expected("a range of offsets such as `(0, 4)`"));
                }
                let bounds = |parser: &mut Self| {
                    Ok((parser.parse_number()?, parser.expect_comma().and_then(|_| parser.parse_number())?))
                };
                let ranges = self.collect_list(TokenKind::CloseParen, |parser| parser.parse_parenthesized(bounds))?;
                AttributeValue::Ranges(ranges.into())
            }
            _ => AttributeValue::None,
        })
    }

    fn parse_byte_count(&mut self) -> ParseResult<u64> {
        match self.parse_number()? {
            0 => Err(self.report_syntax_error(self.previous, "the number of bytes cannot be 0")),
            bytes => Ok(bytes),
        }
    }

    /// Consumes a keyword and a colon, with or without whitespace between them.
    fn eat_tag(&mut self) -> Option<Keyword> {
        let tag = match self.token.kind {
            TokenKind::Label => Keyword::from_bytes(self.get_name(self.token).as_bytes())?,
            TokenKind::Keyword(tag) if self.peek_kind() == TokenKind::Colon => {
                self.consume_token();
                tag
            }
            _ => return None,
        };
        self.consume_token();
        Some(tag)
    }

    /// `[MODE][,] [float: MODE]`
    fn parse_denormal_modes(&mut self) -> ParseResult<AttributeValue> {
        let is_at_float = |parser: &Self| parser.is_at(TokenKind::Label) || parser.keyword() == Some(Keyword::Float);
        let has_default = !is_at_float(self);
        let ieee = DenormalMode { output: Keyword::Ieee, input: Keyword::Ieee };
        let default = if has_default { self.parse_denormal_mode()? } else { ieee };
        if has_default && !(self.eat_token(TokenKind::Comma) && is_at_float(self)) {
            return Ok(AttributeValue::DenormalModes { default, float: default });
        }
        let span = self.token.span;
        if self.eat_tag() != Some(Keyword::Float) {
            return Err(self.report_syntax_error(span, "expected `float:`, the only type with its own denormal mode"));
        }
        Ok(AttributeValue::DenormalModes { default, float: self.parse_denormal_mode()? })
    }

    /// `OUTPUT[|INPUT]`
    fn parse_denormal_mode(&mut self) -> ParseResult<DenormalMode> {
        let parse_kind = |parser: &mut Self| {
            let kinds = [Keyword::Ieee, Keyword::Preservesign, Keyword::Positivezero, Keyword::Dynamic];
            parser
                .eat_any_keyword(&kinds)
                .ok_or_else(|| parser.report_expected("`ieee`, `preservesign`, `positivezero` or `dynamic`"))
        };
        let output = parse_kind(self)?;
        Ok(DenormalMode { output, input: if self.eat_token(TokenKind::Bar) { parse_kind(self)? } else { output } })
    }

    fn parse_memory_effects(&mut self) -> ParseResult<MemoryEffects> {
        let mut effects = MemoryEffects::from_mod_ref(ModRef::empty());
        let mut inaccessible = [ModRef::empty(); 3];
        let (mut has_location, mut has_target_location) = (false, false);
        self.expect_token(TokenKind::OpenParen)?;
        loop {
            let (start, location) = (self.token.span, self.eat_tag());
            let access = match self.eat_any_keyword(&[Keyword::None, Keyword::Read, Keyword::Write, Keyword::Readwrite])
            {
                Some(Keyword::None) => ModRef::empty(),
                Some(Keyword::Read) => ModRef::READ,
                Some(Keyword::Write) => ModRef::WRITE,
                Some(_) => ModRef::all(),
                None => return Err(self.report_expected("`none`, `read`, `write` or `readwrite`")),
            };
            match location {
                Some(Keyword::Argmem) => effects.argument = access,
                Some(Keyword::Errnomem) => effects.errno = access,
                Some(Keyword::Inaccessiblemem) => inaccessible[0] = access,
                Some(Keyword::TargetMem0) => inaccessible[1] = access,
                Some(Keyword::TargetMem1) => inaccessible[2] = access,
                Some(Keyword::TargetMem) if has_target_location => {
                    return Err(
                        self.report_syntax_error(start, "`target_mem` must precede `target_mem0` and `target_mem1`")
                    );
                }
                Some(Keyword::TargetMem) => inaccessible[1..].fill(access),
                Some(other) => {
                    return Err(self.report_syntax_error(start, format!("`{other}` is not a memory location")));
                }
                None if has_location => {
                    return Err(
                        self.report_syntax_error(start, "the default access kind must precede the memory locations")
                    );
                }
                None => (effects, inaccessible) = (MemoryEffects::from_mod_ref(access), [access; 3]),
            }
            if let Some(location) = location {
                self.check_keyword(location, start);
                has_location = true;
                has_target_location |= matches!(location, Keyword::TargetMem0 | Keyword::TargetMem1);
            }
            if !self.eat_token(TokenKind::Comma) {
                self.expect_token(TokenKind::CloseParen)?;
                return Ok(MemoryEffects { inaccessible: inaccessible.into_iter().collect(), ..effects });
            }
        }
    }

    fn parse_captures(&mut self) -> ParseResult<AttributeValue> {
        // The default components, then those of the return value; `None` until one is parsed.
        let mut sets: [Option<Captures>; 2] = [None; 2];
        let mut current = 0;
        self.expect_token(TokenKind::OpenParen)?;
        loop {
            let start = self.token.span;
            match self.eat_tag() {
                Some(Keyword::Ret) if current == 0 => current = 1,
                Some(_) => {
                    return Err(
                        self.report_syntax_error(start, "`captures` accepts only the location `ret:`, at most once")
                    );
                }
                None => {}
            }
            let component = match self.keyword() {
                Some(Keyword::None) => Captures::empty(),
                Some(Keyword::AddressIsNull) => Captures::ADDRESS_IS_NULL,
                Some(Keyword::Address) => Captures::ADDRESS,
                Some(Keyword::ReadProvenance) => Captures::READ_PROVENANCE,
                Some(Keyword::Provenance) => Captures::PROVENANCE,
                _ => {
                    return Err(
                        self.report_expected("`none`, `address`, `address_is_null`, `provenance` or `read_provenance`")
                    );
                }
            };
            let span = self.consume_token().span;
            if sets[current].is_some_and(|previous| previous.is_empty() || component.is_empty()) {
                return Err(self.report_syntax_error(span, "`none` cannot be combined with another component"));
            }
            sets[current] = Some(sets[current].unwrap_or_default() | component);
            if !self.eat_token(TokenKind::Comma) {
                self.expect_token(TokenKind::CloseParen)?;
                let other = sets[0].unwrap_or_default();
                return Ok(AttributeValue::Captures { other, returned: sets[1].unwrap_or(other) });
            }
        }
    }

    fn parse_float_classes(&mut self) -> ParseResult<u64> {
        use Keyword::*;
        const CLASSES: [(Keyword, u64); 16] = [
            (Snan, 1),
            (Qnan, 2),
            (Nan, 3),
            (Ninf, 4),
            (Nnorm, 8),
            (Nsub, 16),
            (Nzero, 32),
            (Pzero, 64),
            (Zero, 96),
            (Psub, 128),
            (Sub, 144),
            (Pnorm, 256),
            (Norm, 264),
            (Pinf, 512),
            (Inf, 516),
            (All, 1023),
        ];
        if self.is_at(TokenKind::Integer) {
            return match self.parse_number()? {
                mask @ 1..=1023 => Ok(mask),
                _ => Err(self.report_syntax_error(self.previous, "a `nofpclass` mask must be from 1 to 1023")),
            };
        }
        let mut mask = 0;
        while let Some((_, bits)) = CLASSES.iter().find(|(class, _)| self.keyword() == Some(*class)) {
            self.consume_token();
            mask |= bits;
        }
        if mask == 0 { Err(self.report_expected("a floating-point class such as `nan`")) } else { Ok(mask) }
    }

    fn parse_range(&mut self) -> ParseResult<AttributeValue> {
        let (ty, type_span) = self.parse_spanned_type()?;
        let Type::Integer(bits) = ty else {
            return Err(self.report_syntax_error(type_span, format!("`range` requires an integer type, not `{ty}`")));
        };
        let parse_bound = |parser: &mut Self| {
            let span = parser.expect_token(TokenKind::Integer)?.span;
            let token = parser.get_source_text(span);
            let value = literals::parse_big_integer(token);
            let is_negative = value.sign() == num_bigint::Sign::Minus;
            if (if is_negative { (!value).bits() + 1 } else { value.bits() }) > u64::from(bits) {
                return Err(parser.report_syntax_error(span, format!("this bound does not fit in `{ty}`")));
            }
            Ok(Constant { ty: ty.clone(), kind: literals::parse_integer_constant(token, bits) })
        };
        let lower = parse_bound(self)?;
        self.expect_comma()?;
        let upper = parse_bound(self)?;
        if lower == upper && !lower.kind.is_zero() {
            return Err(self.report_syntax_error(
                self.get_span_from(type_span),
                "equal bounds must be 0, which denotes the empty range",
            ));
        }
        if lower == upper {
            self.check_feature(Feature::EMPTY_RANGE, self.get_span_from(type_span));
        }
        Ok(match lower.as_integer().zip(upper.as_integer()) {
            Some((lower, upper)) => AttributeValue::Range(Box::new((ty, lower, upper))),
            None => AttributeValue::WideRange(Box::new((lower, upper))),
        })
    }

    pub fn parse_calling_convention(&mut self) -> ParseResult<CallingConvention> {
        let start = self.token.span;
        match (self.token.kind, self.get_source_text(start)) {
            (TokenKind::Keyword(Keyword::Cc), _) => {
                self.consume_token();
                Ok(CallingConvention(self.parse_number()?))
            }
            (TokenKind::Word, [b'c', b'c', digits @ ..]) if digits.iter().all(u8::is_ascii_digit) => {
                self.consume_token();
                let number = literals::parse_integer(digits).to_exact().and_then(|number| number.try_into().ok());
                number
                    .map(CallingConvention)
                    .ok_or_else(|| self.report_syntax_error(start, "this number does not fit in 32 bits"))
            }
            (TokenKind::Keyword(keyword), _) if keyword.category() == KeywordCategory::CallingConvention => {
                self.consume_token();
                self.check_keyword(keyword, start);
                // One convention for each vector length, numbered from 112.
                if keyword == Keyword::RiscvVlsCc {
                    return match self.parse_parenthesized(Self::parse_number::<u32>)? {
                        bits @ 32..=65536 if bits.is_power_of_two() => Ok(CallingConvention(112 + bits.ilog2() - 5)),
                        _ => Err(self.report_syntax_error(
                            self.get_span_from(start),
                            "the vector length must be a power of two from 32 to 65536",
                        )),
                    };
                }
                Ok(CallingConvention::from_keyword(keyword).unwrap_or_default())
            }
            _ => Ok(CallingConvention::default()),
        }
    }
}

/// The attributes that LLVM assigns to `intrinsic`, regardless of its declaration.
pub(super) fn get_intrinsic_attributes(
    intrinsic: Intrinsic,
    parameter_count: usize,
    context: &dyn ModuleContext,
) -> AttributeList {
    let parse_set = |text: &str| {
        let mut attributes = Attributes::default();
        let parsed = Parser::for_interface(text.as_bytes(), context)
            .parse_attributes(AttributePosition::Value)
            .unwrap_or_default();
        parsed
            .inline_attributes()
            .iter()
            .for_each(|attribute| attributes.add_attribute(Attribute { span: Span::default(), ..attribute.clone() }));
        attributes
    };
    let mut list = AttributeList {
        function: parse_set(intrinsic.function_attributes()),
        result: parse_set(intrinsic.return_attributes()),
        parameters: Vec::new(),
    };
    for index in (0..parameter_count).filter(|&index| !intrinsic.get_parameter_attributes(index).is_empty()) {
        *list.get_param_attrs_mut(index) = parse_set(intrinsic.get_parameter_attributes(index));
    }
    list
}
