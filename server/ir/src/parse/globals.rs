//! Variables, aliases, ifuncs and the headers of functions.

use std::sync::Arc;

use irlens_syntax::{Feature, Keyword, KeywordCategory, Symbol, TokenKind};

use super::attributes::{self, AttributePosition};
use super::parser::{ParseResult, Parser};
use crate::{
    Arg, AttributeList, Attributes, CallingConvention, Constant, FunctionType, Global, GlobalKind, Intrinsic,
    LocalName, ModuleContext, Name, Signature, Span, Spanned, Type,
};

impl Parser<'_> {
    /// `@g = ...`, with its initializer, aliasee or resolver.
    pub fn parse_global_value(&mut self) -> ParseResult<(Global, Option<Spanned<Constant>>)> {
        let mut global = Global::new(Name::default(), GlobalKind::Alias, Type::Unknown);
        self.parse_global_name(&mut global)?;
        self.expect_token(TokenKind::Equals)?;
        let is_external = matches!(self.keyword(), Some(Keyword::External | Keyword::ExternWeak));
        self.parse_linkage(&mut global);
        global.thread_local = self.eat_keyword(Keyword::ThreadLocal);
        if global.thread_local && self.is_at(TokenKind::OpenParen) {
            let models = [Keyword::Localdynamic, Keyword::Initialexec, Keyword::Localexec];
            self.parse_parenthesized(|parser| {
                parser
                    .eat_any_keyword(&models)
                    .ok_or_else(|| parser.report_expected("`localdynamic`, `initialexec` or `localexec`"))
            })?;
        }
        global.unnamed_addr = self.parse_unnamed_addr();
        let value = match self.eat_any_keyword(&[Keyword::Alias, Keyword::Ifunc]) {
            Some(keyword) => Some(self.parse_alias_or_ifunc(&mut global, keyword)?),
            None => self.parse_global_variable(&mut global, is_external)?,
        };
        global.is_definition = value.is_some();
        Ok((global, value))
    }

    fn parse_global_name(&mut self, global: &mut Global) -> ParseResult<()> {
        let token = self.expect_token(TokenKind::Global)?;
        (global.name, global.name_span) = (self.get_defined_name(token), token.span);
        if self.checks_names
            && !self.get_version().accepts_feature(Feature::GLOBAL_NUMBER_GAPS)
            && !self.context.is_partial()
            && let Ok(number @ 1..) = global.name.parse::<u32>()
        {
            // A global named `@""` gets the next number.
            let predecessors = [Name::from((number - 1).to_string()), Name::default()];
            if !predecessors.into_iter().any(|name| self.context.is_defined(&Symbol::Global(name))) {
                self.check_feature(Feature::GLOBAL_NUMBER_GAPS, token.span);
            }
        }
        Ok(())
    }

    fn parse_linkage(&mut self, global: &mut Global) {
        if let Some(linkage) = self.keyword().filter(|keyword| keyword.category() == KeywordCategory::Linkage) {
            self.consume_token();
            global.linkage = linkage;
        }
        global.preemption = self.eat_any_keyword(&[Keyword::DsoLocal, Keyword::DsoPreemptable]);
        global.visibility = self.eat_any_keyword(&[Keyword::Default, Keyword::Hidden, Keyword::Protected]);
        global.dll_storage = self.eat_any_keyword(&[Keyword::Dllimport, Keyword::Dllexport]);
    }

    fn parse_unnamed_addr(&mut self) -> Option<Keyword> {
        self.eat_any_keyword(&[Keyword::UnnamedAddr, Keyword::LocalUnnamedAddr])
    }

    fn parse_global_variable(
        &mut self,
        global: &mut Global,
        is_external: bool,
    ) -> ParseResult<Option<Spanned<Constant>>> {
        global.address_space = self.parse_address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_keyword(Keyword::ExternallyInitialized);
        let Some(keyword) = self.eat_any_keyword(&[Keyword::Global, Keyword::Constant]) else {
            return Err(self.report_expected("`global`, `constant`, `alias` or `ifunc`"));
        };
        (global.value_type, global.type_span) = self.parse_spanned_type()?;
        let start = self.token.span;
        let value = match is_external {
            true => None,
            false => Some(Spanned {
                value: self.parse_constant(global.value_type.clone())?,
                span: self.get_span_from(start),
            }),
        };
        while self.eat_token(TokenKind::Comma) {
            self.parse_variable_property(global)?;
        }
        let attributes = self.parse_attributes(AttributePosition::Function)?;
        global.kind =
            GlobalKind::Variable { is_constant: keyword == Keyword::Constant, externally_initialized, attributes };
        Ok(value)
    }

    fn parse_variable_property(&mut self, global: &mut Global) -> ParseResult<()> {
        use Keyword::*;
        if self.is_at(TokenKind::MetadataName) {
            global.attachments.push(self.parse_attachment()?);
        } else if self.eat_versioned_keyword(CodeModel) {
            if !matches!(&*self.parse_string()?, b"tiny" | b"small" | b"kernel" | b"medium" | b"large") {
                self.report_syntax_error(
                    self.previous,
                    "the code models are `tiny`, `small`, `kernel`, `medium` and `large`",
                );
            }
        } else if self
            .eat_any_keyword(&[NoSanitizeAddress, NoSanitizeHwaddress, SanitizeAddressDyninit, SanitizeMemtag])
            .is_some()
        {
            self.check_feature(Feature::GLOBAL_SANITIZER_PROPERTIES, self.previous);
        } else if !self.parse_global_property(global, &[Section, Partition, Comdat, Align])? {
            return Err(self.report_expected("`section`, `align`, `comdat` or another property of a variable"));
        }
        Ok(())
    }

    /// Parses one of the `allowed` properties (`section`, `partition`, `comdat`, `align`). Returns whether one is
    /// present.
    fn parse_global_property(&mut self, global: &mut Global, allowed: &[Keyword]) -> ParseResult<bool> {
        match self.eat_any_keyword(allowed) {
            None => return Ok(false),
            Some(Keyword::Section) => global.section = Some(self.parse_string()?),
            Some(Keyword::Align) => global.align = Some(self.parse_alignment()?),
            Some(Keyword::Comdat) => {
                let (name, span) = match self.is_at(TokenKind::OpenParen) {
                    true => self
                        .parse_parenthesized(|parser| parser.expect_token(TokenKind::Comdat))
                        .map(|token| (self.get_name(token).into(), token.span))?,
                    false => (global.name.clone(), self.previous),
                };
                self.check_defined(Symbol::Comdat(name.clone()), span);
                global.comdat = Some(name);
            }
            Some(_) => drop(self.parse_string()?),
        }
        Ok(true)
    }

    fn parse_alias_or_ifunc(&mut self, global: &mut Global, keyword: Keyword) -> ParseResult<Spanned<Constant>> {
        global.kind = if keyword == Keyword::Alias { GlobalKind::Alias } else { GlobalKind::IFunc };
        (global.value_type, global.type_span) = self.parse_spanned_type()?;
        self.expect_comma()?;
        let start = self.token.span;
        let target = match self.keyword() {
            Some(Keyword::Bitcast | Keyword::Getelementptr | Keyword::Addrspacecast | Keyword::Inttoptr) => {
                Spanned { value: self.parse_constant_expr()?, span: self.get_span_from(start) }
            }
            _ => self.parse_typed_constant()?,
        };
        global.address_space = target.value.ty.address_space().unwrap_or(0);
        while self.eat_token(TokenKind::Comma) {
            if keyword == Keyword::Ifunc && self.is_at(TokenKind::MetadataName) {
                self.check_feature(Feature::IFUNC_ATTACHMENTS, self.token.span);
                global.attachments.push(self.parse_attachment()?);
            } else if !self.parse_global_property(global, &[Keyword::Partition])? {
                return Err(self.report_expected("`partition`"));
            }
        }
        Ok(target)
    }

    /// Parses a declaration, or a definition up to its `{`. Unnamed arguments are not numbered yet.
    pub fn parse_function_header(&mut self) -> ParseResult<(Global, Vec<Arg>)> {
        let mut global = Global::new(Name::default(), GlobalKind::Alias, Type::Unknown);
        global.is_definition = self.consume_token().kind == TokenKind::Keyword(Keyword::Define);
        while !global.is_definition && self.is_at(TokenKind::MetadataName) {
            global.attachments.push(self.parse_attachment()?);
        }
        self.parse_linkage(&mut global);
        let convention = self.parse_calling_convention()?;
        let mut attributes =
            AttributeList { result: self.parse_attributes(AttributePosition::Value)?, ..AttributeList::default() };
        let start = self.token.span;
        let result = self.parse_type_or_void()?;
        global.type_span = self.get_span_from(start);
        self.check_result_type(&result, global.type_span);
        self.parse_global_name(&mut global)?;
        let (args, variadic) = self.parse_argument_list(&mut attributes)?;
        global.unnamed_addr = self.parse_unnamed_addr();
        global.address_space =
            self.parse_address_space()?.unwrap_or_else(|| self.context.data_layout().program_address_space);
        attributes.function = self.parse_attributes(AttributePosition::Function)?;
        global.align = attributes.function.get_integer(Keyword::Align);
        if global.align.is_some() {
            attributes.function.retain_attributes(|attribute| attribute.kind != Keyword::Align);
        }
        let ty =
            Arc::new(FunctionType { result, parameters: args.iter().map(|arg| arg.ty.clone()).collect(), variadic });
        let mut signature = create_signature(&global.name, ty, convention, attributes, self.context);
        signature.parameter_spans = args.iter().map(|arg| arg.span).collect();
        let properties_result = self.parse_header_properties(&mut global, &mut signature);
        // An interface ends at the first `{`, which may be that of its prefix data.
        if self.resolves_globals {
            properties_result?;
        }
        global.value_type = Type::Function(signature.ty.clone());
        global.kind = GlobalKind::Function(Box::new(signature));
        Ok((global, args))
    }

    pub fn parse_argument_list(&mut self, list: &mut AttributeList) -> ParseResult<(Vec<Arg>, bool)> {
        let mut args = Vec::new();
        self.expect_token(TokenKind::OpenParen)?;
        let variadic = self.parse_parameter_list(|parser| {
            let start = parser.token.span;
            let ty = parser.parse_parameter_type()?;
            parser.parse_parameter_attributes(list, args.len())?;
            let name = match parser.is_at(TokenKind::Local) {
                true => parser.parse_local_definition(),
                false => LocalName { text: Name::default(), span: Span::empty_at(parser.previous.end) },
            };
            args.push(Arg { name, ty, span: parser.get_span_from(start) });
            Ok(())
        })?;
        Ok((args, variadic))
    }

    pub fn parse_parameter_attributes(&mut self, list: &mut AttributeList, index: usize) -> ParseResult<()> {
        let attributes: Attributes = self.parse_attributes(AttributePosition::Value)?;
        if !attributes.is_empty() {
            *list.get_param_attrs_mut(index) = attributes;
        }
        Ok(())
    }

    fn parse_header_properties(&mut self, global: &mut Global, signature: &mut Signature) -> ParseResult<()> {
        for property in [Keyword::Section, Keyword::Partition, Keyword::Comdat, Keyword::Align] {
            self.parse_global_property(global, &[property])?;
        }
        if self.eat_versioned_keyword(Keyword::Prefalign) {
            self.parse_parenthesized(Self::parse_alignment)?;
        }
        if self.eat_keyword(Keyword::Gc) {
            signature.gc = Some(self.parse_string()?);
        }
        for (keyword, field) in [
            (Keyword::Prefix, &mut signature.prefix),
            (Keyword::Prologue, &mut signature.prologue),
            (Keyword::Personality, &mut signature.personality),
        ] {
            if self.eat_keyword(keyword) {
                *field = Some(self.parse_typed_constant()?);
            }
        }
        while global.is_definition && self.is_at(TokenKind::MetadataName) {
            global.attachments.push(self.parse_attachment()?);
        }
        Ok(())
    }
}

pub(super) fn create_signature(
    name: &str,
    ty: Arc<FunctionType>,
    convention: CallingConvention,
    written_attributes: AttributeList,
    context: &dyn ModuleContext,
) -> Signature {
    let intrinsic =
        if name.starts_with("llvm.") { Intrinsic::resolve_declaration(name, &ty, context.version()) } else { None };
    Signature {
        attributes: intrinsic.map_or(written_attributes, |intrinsic| {
            attributes::get_intrinsic_attributes(intrinsic, ty.parameters.len(), context)
        }),
        ty,
        convention,
        intrinsic,
        parameter_spans: Vec::new(),
        gc: None,
        prefix: None,
        prologue: None,
        personality: None,
    }
}
