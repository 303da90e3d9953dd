//! Top-level items.

use std::sync::Arc;

use irlens_syntax::{Feature, ItemKind, Keyword, Lexer, Span, Symbol, TokenKind, canonicalize_name};

use super::attributes::AttributePosition;
use super::locals::LocalSymbolTable;
use super::parser::{ParseResult, Parser};
use crate::{ConstantKind, DataLayout, Item, Spanned, is_numbered};

impl Parser<'_> {
    pub fn parse_item(&mut self, kind: ItemKind) -> Item {
        self.check_block_comments();
        let Ok(item) = self.parse_item_of_kind(kind) else { return Item::Invalid };
        let is_incomplete = matches!(&item, Item::Function(function) if function.is_incomplete);
        if !is_incomplete {
            _ = self.parse_item_end();
        }
        item
    }

    /// The lexer skips comments, so they are searched only for a version that rejects them.
    fn check_block_comments(&mut self) {
        if self.get_version().accepts_feature(Feature::BLOCK_COMMENTS)
            || memchr::memmem::find(self.text, b"/*").is_none()
        {
            return;
        }
        for token in Lexer::new(self.text).with_comments() {
            if token.kind == TokenKind::Comment && self.get_source_text(token.span).starts_with(b"/*") {
                self.check_feature(Feature::BLOCK_COMMENTS, token.span);
            }
        }
    }

    fn parse_item_of_kind(&mut self, kind: ItemKind) -> ParseResult<Item> {
        match kind {
            ItemKind::Preamble => Ok(Item::Other),
            ItemKind::Banner => {
                self.seek_to(memchr::memchr(b'\n', self.text).unwrap_or(self.text.len()));
                Ok(Item::Other)
            }
            ItemKind::Function => self.parse_function().map(|function| Item::Function(Box::new(function))),
            ItemKind::Declaration => {
                let (global, args) = self.parse_function_header()?;
                LocalSymbolTable::default().define_arguments(self, args);
                Ok(Item::Global { global: Arc::new(global), value: None })
            }
            ItemKind::Global => {
                self.parse_global_value().map(|(global, value)| Item::Global { global: Arc::new(global), value })
            }
            ItemKind::Type => self.parse_type_definition(),
            ItemKind::Comdat => self.parse_comdat(),
            ItemKind::Attributes => self.parse_attribute_group(),
            ItemKind::Metadata => self.parse_numbered_metadata(),
            ItemKind::NamedMetadata => self.parse_named_metadata(),
            ItemKind::Summary => self.parse_summary_entry(),
            ItemKind::DataLayout | ItemKind::Triple | ItemKind::Directive => self.parse_directive(kind),
        }
    }

    fn parse_item_end(&mut self) -> ParseResult<()> {
        loop {
            match self.token.kind {
                TokenKind::End => return Ok(()),
                TokenKind::Keyword(Keyword::Uselistorder) => {
                    self.consume_token();
                    let constant = self.parse_typed_constant()?;
                    self.parse_constant_use_list_order(&constant.value)?;
                    continue;
                }
                TokenKind::Keyword(Keyword::UselistorderBb) => {
                    self.check_keyword(Keyword::UselistorderBb, self.token.span);
                    self.consume_token();
                    if let ConstantKind::BlockAddress { block, .. } = self.parse_block_address()?
                        && is_numbered(&block)
                    {
                        self.report_syntax_error(
                            self.previous,
                            "`uselistorder_bb` takes a named block, not a numbered one",
                        );
                    }
                }
                _ => return Err(self.report_expected_at_token("a definition or a declaration")),
            }
            self.parse_use_list_order()?;
        }
    }

    /// Parses `, { 1, 0 }`, and returns the number of indices.
    pub fn parse_use_list_order(&mut self) -> ParseResult<usize> {
        self.expect_comma()?;
        let start = self.expect_token(TokenKind::OpenBrace)?.span;
        let mut order: Vec<usize> = self.collect_list(TokenKind::CloseBrace, Self::parse_number)?;
        let is_identity = order.is_sorted();
        order.sort_unstable();
        if is_identity || !order.iter().copied().eq(0..order.len()) {
            self.report_syntax_error(
                self.get_span_from(start),
                "the `uselistorder` indices must be a permutation of 0 to N - 1 other than the identity",
            );
        }
        Ok(order.len())
    }

    /// A name with its sigil, and `=`.
    fn parse_defined_name(&mut self, kind: TokenKind) -> ParseResult<Spanned<crate::Name>> {
        let token = self.expect_token(kind)?;
        self.expect_token(TokenKind::Equals)?;
        Ok(Spanned { value: self.get_defined_name(token), span: token.span })
    }

    pub fn parse_type_definition(&mut self) -> ParseResult<Item> {
        let name = self.parse_defined_name(TokenKind::Local)?;
        self.expect_keyword(Keyword::Type)?;
        if self.eat_keyword(Keyword::Opaque) {
            return Ok(Item::Type { name, body: None });
        }
        let start = self.token.span;
        // A struct body or a vector ends the definition: no `*` or parameter list may follow.
        let is_closed = matches!(self.token.kind, TokenKind::OpenBrace | TokenKind::OpenAngle);
        let value = if is_closed { self.parse_nested(Self::parse_base_type)? } else { self.parse_type()? };
        Ok(Item::Type { name, body: Some(Spanned { value, span: self.get_span_from(start) }) })
    }

    fn parse_comdat(&mut self) -> ParseResult<Item> {
        use Keyword::*;
        let name = self.parse_defined_name(TokenKind::Comdat)?;
        self.expect_keyword(Comdat)?;
        let selection = self.eat_any_keyword(&[Any, Exactmatch, Largest, Nodeduplicate, Samesize]);
        let selection = selection.ok_or_else(|| self.report_expected("a selection kind such as `any`"))?;
        Ok(Item::Comdat { name, selection })
    }

    pub fn parse_attribute_group(&mut self) -> ParseResult<Item> {
        self.consume_token();
        let number = Spanned { span: self.token.span, value: self.parse_sigil_number(TokenKind::AttributeGroup)? };
        self.expect_token(TokenKind::Equals)?;
        let open = self.expect_token(TokenKind::OpenBrace)?.span;
        let attributes = self.parse_attributes(AttributePosition::Group)?;
        if !self.eat_token(TokenKind::CloseBrace) {
            return Err(self.report_expected("an attribute or `}`"));
        }
        if attributes.is_empty() {
            self.report_syntax_error(self.get_span_from(open), "an attribute group cannot be empty");
        }
        Ok(Item::Attributes { number, attributes })
    }

    /// A summary entry does not affect the IR, so only its syntax and names are checked.
    fn parse_summary_entry(&mut self) -> ParseResult<Item> {
        self.consume_token();
        self.expect_token(TokenKind::Equals)?;
        const KINDS: [&[u8]; 6] = [b"gv", b"module", b"typeid", b"typeidCompatibleVTable", b"flags", b"blockcount"];
        let kind = self.get_source_text(self.token.span);
        if !KINDS.contains(&kind.strip_suffix(b":").unwrap_or(kind)) {
            return Err(self.report_expected("a kind of summary such as `gv:`"));
        }
        self.check_summary_global();
        self.parse_summary_field().map(|()| Item::Other)
    }

    /// Checks that the global of an entry that starts with `gv: (name: "..."` is defined.
    fn check_summary_global(&mut self) {
        let mut lexer = Lexer::new(self.text);
        lexer.seek_to(self.token.span.start as usize);
        let mut tokens = lexer.filter(|token| token.kind != TokenKind::Colon);
        let has_prefix = ["gv", "(", "name"].into_iter().all(|expected| {
            let text = tokens.next().map_or(&[][..], |token| self.get_source_text(token.span));
            text.strip_suffix(b":").unwrap_or(text) == expected.as_bytes()
        });
        if let Some(name) = tokens.next().filter(|token| has_prefix && token.kind == TokenKind::String) {
            self.check_defined(Symbol::Global(canonicalize_name(self.get_source_text(name.span)).into()), name.span);
        }
    }

    fn parse_summary_field(&mut self) -> ParseResult<()> {
        use TokenKind::*;
        match self.token.kind {
            OpenParen | OpenBracket => {
                let close = if self.consume_token().kind == OpenParen { CloseParen } else { CloseBracket };
                self.parse_nested(|parser| parser.parse_list(close, Self::parse_summary_field))
            }
            Label | Word | Keyword(_) => {
                if self.get_source_text(self.token.span).starts_with(b"noRenameOnPromotion") {
                    self.check_feature(Feature::SUMMARY_NO_RENAME_FLAG, self.token.span);
                }
                // A field and its value, a flag and its operand (`readonly ^1`), or a single word.
                let has_value = self.consume_token().kind == Label || self.eat_token(Colon) || self.is_at(Summary);
                if has_value { self.parse_nested(Self::parse_summary_field) } else { Ok(()) }
            }
            Integer | String | Summary => {
                let token = self.consume_token();
                if let Some(entry) = Symbol::from_token(token, self.text) {
                    self.check_defined(entry, token.span);
                }
                Ok(())
            }
            _ => Err(self.report_expected("a field of a summary")),
        }
    }

    /// `target ... = "..."`, `source_filename = "..."` or `module asm "..."`.
    fn parse_directive(&mut self, kind: ItemKind) -> ParseResult<Item> {
        let first = self.consume_token().kind;
        if first != TokenKind::Keyword(Keyword::SourceFilename) {
            self.consume_token();
        }
        if first == TokenKind::Keyword(Keyword::Module) {
            return self.parse_module_asm().map(|()| Item::Other);
        }
        self.expect_token(TokenKind::Equals)?;
        let (span, text): (Span, _) = (self.token.span, self.parse_string()?);
        if kind == ItemKind::DataLayout {
            match DataLayout::parse_layout_string(&text) {
                Ok(layout) => layout.features.into_iter().for_each(|feature| self.check_feature(feature, span)),
                Err(_) if self.context.get_interface(&Symbol::DataLayout).is_some_and(|last| last != self.text) => {
                    self.check_feature(Feature::REPLACED_DATA_LAYOUT, span);
                }
                Err(message) => _ = self.report_syntax_error(span, message),
            }
        }
        Ok(Item::Other)
    }

    /// `[(property: "...", ...)] "..."...`
    fn parse_module_asm(&mut self) -> ParseResult<()> {
        if self.eat_token(TokenKind::OpenParen) {
            self.check_feature(Feature::MODULE_ASM_PROPERTIES, self.previous);
            loop {
                if !self.is_at(TokenKind::Label)
                    || !matches!(&*self.get_name(self.token), "target_features" | "target_cpu")
                {
                    return Err(self.report_expected("`target_features:` or `target_cpu:`"));
                }
                self.consume_token();
                self.expect_token(TokenKind::String)?;
                if !self.eat_token(TokenKind::Comma) {
                    break;
                }
            }
            self.expect_token(TokenKind::CloseParen)?;
        }
        self.expect_token(TokenKind::String)?;
        while self.eat_token(TokenKind::String) {
            self.check_feature(Feature::MODULE_ASM_STRINGS, self.previous);
        }
        Ok(())
    }
}
