//! Resolves the tokens of an item to the names that they reference.

use std::cell::OnceCell;
use std::sync::Arc;

use irlens_ir::{Function, ItemKind, Keyword, ModuleContext, Name, Span, Symbol, Value, parse};
use irlens_syntax::{Lexer, Token, TokenKind};
use memchr::memmem;
use rustc_hash::FxHashSet;

use crate::fixes::use_list_orders::find_directive_local;
use irlens_check::Body;
use irlens_db::{ItemView, ModuleView, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum NameTarget {
    /// An argument, block or result of a function.
    Local {
        function: Name,
        name: Name,
    },
    Symbol(Symbol),
}

#[derive(Clone, Debug)]
pub(super) struct NameRef {
    pub target: NameTarget,
    /// May also be a label including its colon, or a bare `comdat`, which references the comdat with its global's name.
    pub token: Token,
}

/// The name references in one item.
pub(super) struct NameRefs<'a> {
    pub kind: ItemKind,
    pub text: &'a [u8],
    pub context: &'a dyn ModuleContext,
    /// The global that the item defines.
    owner: Name,
    /// The document and start offset of the item, if it has them, so that the cached parse can be reused.
    document_location: Option<(&'a Snapshot, usize)>,
    function: OnceCell<Option<Arc<Body>>>,
    local_starts: OnceCell<FxHashSet<u32>>,
}

impl<'a> NameRefs<'a> {
    pub fn new(kind: ItemKind, text: &'a [u8], context: &'a dyn ModuleContext) -> Self {
        let has_owner = matches!(kind, ItemKind::Function | ItemKind::Declaration | ItemKind::Global);
        let owner = has_owner.then(|| Lexer::new(text).find(|token| token.kind == TokenKind::Global)).flatten();
        let owner = owner.map(|token| get_token_name(token, text)).unwrap_or_default();
        NameRefs {
            kind,
            text,
            context,
            owner,
            document_location: None,
            function: OnceCell::new(),
            local_starts: OnceCell::new(),
        }
    }

    pub fn from_item(item: &'a ItemView) -> Self {
        NameRefs {
            document_location: Some((item.module.snapshot, item.start)),
            ..NameRefs::new(item.kind, item.text, item.scope())
        }
    }

    /// The function body, parsed lazily.
    pub fn function(&self) -> Option<&Body> {
        let parse_body = || match self.document_location {
            _ if self.kind != ItemKind::Function => None,
            Some((snapshot, start)) => snapshot.find_item_at(start)?.function(),
            None => parse::parse_item(self.kind, self.text, self.context, &mut Vec::new())
                .into_function()
                .map(Body::new)
                .map(Arc::new),
        };
        self.function.get_or_init(parse_body).as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = NameRef> + '_ {
        self.iter_in_span(Span::new(0, self.text.len()))
    }

    /// Returns the tokens that reference `target` and overlap `span`.
    pub fn find_references_to(&self, target: &NameTarget, span: Span) -> Vec<Token> {
        // Classifying a token is much more expensive than comparing its name.
        let may_match = |token: Token| match (target, token.kind) {
            (
                NameTarget::Local { name, .. } | NameTarget::Symbol(Symbol::Type(name)),
                TokenKind::Local | TokenKind::Label,
            ) => token.get_name(self.text) == name.as_str(),
            (NameTarget::Local { .. }, _) | (_, TokenKind::Local | TokenKind::Label) => false,
            _ => true,
        };
        let name_refs = self
            .iter_token_windows(span)
            .filter(|window| may_match(window[4]))
            .filter_map(|window| self.classify_token(window));
        name_refs.filter(|name_ref| name_ref.target == *target).map(|name_ref| name_ref.token).collect()
    }

    /// Iterates over the references that overlap `span`.
    pub fn iter_in_span(&self, span: Span) -> impl Iterator<Item = NameRef> + '_ {
        self.iter_token_windows(span).filter_map(|window| self.classify_token(window))
    }

    /// Yields each token that overlaps `span` at index 4 of a window: four tokens precede it, and one follows.
    fn iter_token_windows(&self, span: Span) -> impl Iterator<Item = [Token; 6]> + '_ {
        const LOOKBEHIND_BYTES: u32 = 4096;
        let mut lexer = Lexer::new_near(self.text, span.start.saturating_sub(LOOKBEHIND_BYTES) as usize);
        let end = Token { kind: TokenKind::End, span: Span::default() };
        let mut window = [end, end, end, end, end, lexer.next_token()];
        let windows = std::iter::from_fn(move || {
            window = [window[1], window[2], window[3], window[4], window[5], lexer.next_token()];
            (window[4].kind != TokenKind::End && window[4].span.start <= span.end).then_some(window)
        });
        windows.filter(move |window| window[4].span.end >= span.start)
    }

    /// If `offset` is between two adjacent references, returns the one that starts there.
    pub fn find_at(&self, offset: u32) -> Option<NameRef> {
        self.iter_in_span(Span::empty_at(offset)).last()
    }

    fn classify_token(&self, [fourth, third, second, before, token, after]: [Token; 6]) -> Option<NameRef> {
        use TokenKind::{Comma, Global, OpenParen};
        let name = || get_token_name(token, self.text);
        let create_local_target = |name| NameTarget::Local { function: self.owner.clone(), name };
        let is_block_operand = matches!(
            [fourth.kind, third.kind, second.kind, before.kind],
            [TokenKind::Keyword(Keyword::Blockaddress), OpenParen, Global, Comma]
                | [_, TokenKind::Keyword(Keyword::UselistorderBb), Global, Comma]
        );
        let target = match token.kind {
            TokenKind::Local if is_block_operand => {
                NameTarget::Local { function: get_token_name(second, self.text), name: name() }
            }
            TokenKind::Local if self.is_local(token) => create_local_target(name()),
            TokenKind::Label if self.kind == ItemKind::Function && !matches!(before.kind, OpenParen | Comma) => {
                create_local_target(name())
            }
            // LLVM allows whitespace in `! 7`.
            TokenKind::Integer if before.kind == TokenKind::Bang => {
                let number = str::from_utf8(token.span.get_text(self.text)).ok()?.parse().ok()?;
                let token = Token { kind: TokenKind::MetadataNumber, span: before.span.extend_to(token.span) };
                return Some(NameRef { target: NameTarget::Symbol(Symbol::Metadata(number)), token });
            }
            TokenKind::MetadataName if self.kind != ItemKind::NamedMetadata || before.kind != TokenKind::End => {
                return None;
            }
            TokenKind::Keyword(Keyword::Comdat) if self.kind != ItemKind::Comdat && after.kind != OpenParen => {
                NameTarget::Symbol(Symbol::Comdat(self.owner.clone()))
            }
            _ => NameTarget::Symbol(Symbol::from_token(token, self.text)?),
        };
        Some(NameRef { target, token })
    }

    /// Values and types share the sigil, and may share a name.
    fn is_local(&self, token: Token) -> bool {
        if !matches!(self.kind, ItemKind::Function | ItemKind::Declaration) {
            return false;
        }
        if !self.context.is_defined(&Symbol::Type(get_token_name(token, self.text))) {
            return true;
        }
        if self.kind == ItemKind::Declaration {
            return self.is_parameter_name(token);
        }
        if self.function().is_some_and(|body| !body.has_errors && body.find_local(&token.get_name(self.text)).is_none())
        {
            return false;
        }
        self.local_starts
            .get_or_init(|| self.function().map(|body| collect_local_starts(body)).unwrap_or_default())
            .contains(&token.span.start)
    }

    fn is_parameter_name(&self, token: Token) -> bool {
        let global = self.context.get_global(&self.owner);
        let spans = global
            .as_ref()
            .and_then(|global| global.signature())
            .map_or(&[][..], |signature| &signature.parameter_spans);
        spans.iter().any(|span| span.end == token.span.end && span.start < token.span.start)
    }
}

fn collect_local_starts(function: &Function) -> FxHashSet<u32> {
    let definitions = function.locals().map(|(_, name)| name.span).filter(|span| !span.is_empty());
    let uses = function.operand_pool.iter().filter(|operand| !matches!(operand.value, Value::Const(_)));
    let directive_tokens =
        function.use_list_orders.iter().filter_map(|&directive| find_directive_local(&function.text, directive));
    definitions
        .chain(uses.map(|operand| operand.span))
        .chain(directive_tokens.map(|token| token.span))
        .map(|span| span.start)
        .collect()
}

/// Returns the span of the name of `value`, or of its definition if the name is implicit.
pub(super) fn get_definition_span(function: &Function, value: Value) -> Span {
    match (function.get_local_name(value), value) {
        (Some(name), _) if !name.span.is_empty() => strip_label_colon(name.span, &function.text),
        (_, Value::Arg(arg)) => function[arg].span,
        (_, Value::Inst(inst)) => function[inst].opcode_span,
        (_, Value::Block(block)) => Span::empty_at(function[block].span.start),
        _ => Span::default(),
    }
}

pub(super) fn strip_label_colon(span: Span, text: &[u8]) -> Span {
    Span { end: span.end - u32::from(span.get_text(text).ends_with(b":")), ..span }
}

pub(super) fn get_token_name(token: Token, text: &[u8]) -> Name {
    token.get_name(text).into()
}

/// Calls `visit_item` for each item of `module` that references `target`, with the referencing tokens.
pub(super) fn search_references<T: Send>(
    module: &ModuleView,
    target: &NameTarget,
    visit_item: impl Fn(&ItemView, Vec<Token>) -> Vec<T> + Sync,
) -> Vec<T> {
    let symbol = match target {
        NameTarget::Symbol(symbol) => symbol.clone(),
        NameTarget::Local { function, .. } => Symbol::Global(function.clone()),
    };
    let search_item = |item: &ItemView| {
        let tokens = NameRefs::from_item(item).find_references_to(target, Span::new(0, item.text.len()));
        if tokens.is_empty() { Vec::new() } else { visit_item(item, tokens) }
    };
    if let NameTarget::Local { function, name } = target
        && !module.scope().get_address_taken_blocks(function).contains(name)
    {
        return module.find_definition(&symbol).map(|item| search_item(&item)).unwrap_or_default();
    }
    // A name may be unquoted, quoted, or a number with leading zeros.
    let symbol_text = symbol.to_string();
    let sigil = &symbol_text[..1];
    let alternative_start = if symbol_text[1..].starts_with(|first: char| first.is_ascii_digit()) { "0" } else { "\"" };
    let mut needles = vec![symbol_text.clone(), format!("{sigil}{alternative_start}")];
    if matches!(symbol, Symbol::Comdat(_)) {
        // A bare `comdat` takes the name of its global.
        needles.extend([format!("@{}", &symbol_text[1..]), format!("@{alternative_start}")]);
    }
    if matches!(symbol, Symbol::Metadata(_)) {
        needles.extend(" \t\r\n;/".chars().map(|space| format!("!{space}")));
    }
    let finders: Vec<_> = needles.iter().map(memmem::Finder::new).collect();
    module.par_flat_map(|item| {
        if finders.iter().any(|finder| finder.find(item.text).is_some()) { search_item(item) } else { Vec::new() }
    })
}
