//! The use counts of globals, which a `uselistorder` directive must match.
//!
//! Uses are counted from tokens. Constants are uniqued, so a reference inside one leaves the count unknown.

use irlens_syntax::{Keyword, Lexer, Name, Span, Symbol, TokenKind, is_numbered};
use rustc_hash::FxHashMap;

use super::body::is_statement_start;
use super::parser::{ParseResult, Parser};
use crate::{Constant, ConstantKind, ModuleContext};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reference {
    Definition,
    Use,
    /// The operand of a `uselistorder`.
    Directive,
    /// Any number of uses.
    Unknown,
}

#[derive(Default)]
struct GlobalUses {
    count: usize,
    has_directive: bool,
    is_unknown: bool,
}

impl GlobalUses {
    fn add_reference(&mut self, reference: Reference) {
        // LLVM counts only the uses that precede a directive.
        self.is_unknown |= reference == Reference::Unknown || self.has_directive && reference != Reference::Directive;
        self.has_directive |= reference == Reference::Directive;
        self.count += usize::from(reference == Reference::Use);
    }
}

impl Parser<'_> {
    /// Parses the indices of a `uselistorder` whose operand, `constant`, has just been parsed.
    pub fn parse_constant_use_list_order(&mut self, constant: &Constant) -> ParseResult<()> {
        let (span, finding_count) = (self.previous, self.findings.len());
        let index_count = self.parse_use_list_order()?;
        if let ConstantKind::Global(reference) = &constant.kind
            && reference.global.is_some()
            && self.findings.len() == finding_count
            && self.checks_names
            && !self.context.is_partial()
            // The result covers the whole module, so the symbol is only a cache key.
            && let Some(&count) = self.context.get_or_compute(Symbol::Triple, count_global_uses).get(&reference.name)
            && count != index_count
        {
            self.report_use_count_mismatch(span, index_count, count);
        }
        Ok(())
    }

    pub fn report_use_count_mismatch(&mut self, span: Span, index_count: usize, use_count: usize) {
        self.report_syntax_error(
            span,
            format!("`uselistorder` has {index_count} indices, but the use count of the value is {use_count}"),
        );
    }
}

/// The use count of each global that has a directive, where the count is certain.
fn count_global_uses(context: &dyn ModuleContext, _: &Symbol) -> FxHashMap<Name, usize> {
    let mut globals = FxHashMap::<Name, GlobalUses>::default();
    context.visit_item_texts(&mut |text| {
        context.unwind_if_cancelled();
        if memchr::memchr(b'@', text).is_some() {
            visit_references(text, |name, reference| globals.entry(name).or_default().add_reference(reference));
        }
    });
    // A global named `@""` gets a number, and the parser may erase calls to intrinsics.
    let has_unnamed_global = globals.contains_key("");
    let is_countable = |name: &str| !(name.starts_with("llvm.") || has_unnamed_global && is_numbered(name));
    let known = globals.into_iter().filter(|(name, uses)| uses.has_directive && !uses.is_unknown && is_countable(name));
    known.map(|(name, uses)| (name, uses.count)).collect()
}

fn visit_references(item: &[u8], mut visit: impl FnMut(Name, Reference)) {
    use TokenKind::{CloseAngle, CloseBrace, CloseBracket, CloseParen, OpenAngle, OpenBrace, OpenBracket, OpenParen};
    let mut lexer = Lexer::new(item);
    let first = lexer.clone().next_token().kind;
    let mut expects_definition =
        matches!(first, TokenKind::Global | TokenKind::Keyword(Keyword::Define | Keyword::Declare));
    // `is_in_arguments`: the outermost bracket encloses the arguments of a call, and none so far is metadata.
    let (mut depth, mut is_in_arguments, mut previous) = (0usize, false, TokenKind::End);
    let mut next_reference = Reference::Use;
    while let Some(token) = lexer.next() {
        let opens_body = || {
            let mut following = lexer.clone();
            is_statement_start(following.next_token().kind, following.next_token().kind)
        };
        match token.kind {
            OpenBrace if depth == 0 && opens_body() => {}
            OpenParen | OpenBracket | OpenBrace | OpenAngle => {
                if depth == 0 {
                    is_in_arguments =
                        token.kind == OpenParen && matches!(previous, TokenKind::Global | TokenKind::Local);
                }
                depth += 1;
            }
            CloseParen | CloseBracket | CloseBrace | CloseAngle => depth = depth.saturating_sub(1),
            TokenKind::Keyword(Keyword::Metadata) => is_in_arguments = false,
            TokenKind::Keyword(Keyword::Uselistorder) => next_reference = Reference::Directive,
            TokenKind::Keyword(Keyword::UselistorderBb | Keyword::DsoLocalEquivalent | Keyword::NoCfi) => {
                next_reference = Reference::Unknown;
            }
            TokenKind::Global => {
                let reference = std::mem::replace(&mut next_reference, Reference::Use);
                let reference = match depth {
                    _ if std::mem::take(&mut expects_definition) => Reference::Definition,
                    0 => reference,
                    1 if is_in_arguments => reference,
                    _ => Reference::Unknown,
                };
                visit(token.get_name(item).into(), reference);
            }
            TokenKind::Comma if depth == 0 => next_reference = Reference::Use,
            _ => {}
        }
        previous = token.kind;
    }
}
