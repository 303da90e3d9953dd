//! `uselistorder` directives. Each must match the use count of its value, and none affects semantics.

use irlens_ir::{Keyword, ModuleContext, Name, Span};
use irlens_rewrite::extend_to_whole_lines;
use irlens_syntax::{Lexer, Token, TokenKind};

use super::text::get_nesting_delta;

/// Returns the lines of the directives in `text` that also count uses in other items. A change elsewhere in the module
/// can invalidate them.
pub(crate) fn find_module_dependent_directives(text: &[u8], context: &dyn ModuleContext) -> Vec<Span> {
    if memchr::memmem::find(text, b"uselistorder").is_none() {
        return Vec::new();
    }
    let owner = Lexer::new(text).find(|token| token.kind == TokenKind::Global);
    let address_taken =
        owner.map(|owner| context.get_address_taken_blocks(&owner.get_name(text).into())).unwrap_or_default();
    let is_module_dependent = |&directive: &Span| {
        find_directive_local(text, directive)
            .is_none_or(|local| address_taken.contains(&Name::from(local.get_name(text))))
    };
    iter_directives(text).filter(is_module_dependent).map(|directive| extend_to_whole_lines(text, directive)).collect()
}

/// Returns the argument, block or instruction result that a function-local `directive` applies to.
pub(crate) fn find_directive_local(text: &[u8], directive: Span) -> Option<Token> {
    let mut tokens = Lexer::new(&text[..directive.end as usize]);
    tokens.seek_to(directive.start as usize);
    (tokens.next()?.kind == TokenKind::Keyword(Keyword::Uselistorder)).then_some(())?;
    skip_typed_value(&mut tokens).filter(|last| last.kind == TokenKind::Local)
}

fn iter_directives(text: &[u8]) -> impl Iterator<Item = Span> + '_ {
    let mut tokens = Lexer::new(text);
    std::iter::from_fn(move || {
        let first = tokens
            .find(|token| matches!(token.kind, TokenKind::Keyword(Keyword::Uselistorder | Keyword::UselistorderBb)))?;
        skip_typed_value(&mut tokens);
        Some(first.span.extend_to(tokens.find(|token| token.kind == TokenKind::CloseBrace)?.span))
    })
}

/// Consumes a typed value and the following comma, and returns the value's last token.
fn skip_typed_value(tokens: &mut Lexer) -> Option<Token> {
    let mut depth = 0;
    let value = tokens.take_while(|token| {
        depth += get_nesting_delta(token.kind);
        depth > 0 || token.kind != TokenKind::Comma
    });
    value.last()
}
