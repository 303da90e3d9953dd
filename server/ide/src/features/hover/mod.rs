//! Hovers for the name, type, number or keyword at the cursor.

mod data_layout;
mod locals;
mod numbers;
mod symbols;
mod types;

use std::ops::Range;

use irlens_ir::{FloatKind, ItemKind, Keyword, Opcode, Span, Symbol};
use irlens_syntax::{KeywordCategory, Lexer, Token, TokenKind};

use super::language_reference;
use super::name_references::{NameRefs, NameTarget};
use irlens_db::Snapshot;
pub(super) use symbols::describe_intrinsic;

/// Returns the range of the token at `offset`, and its description in Markdown.
pub fn compute_token_hover(snapshot: &Snapshot, offset: usize) -> Option<(Range<usize>, String)> {
    let item = snapshot.find_item_at(offset)?;
    let (name_refs, cursor) = (NameRefs::from_item(&item), item.to_item_offset(offset));
    let (span, parts) =
        match name_refs.find_at(cursor).filter(|name_ref| name_ref.token.kind != TokenKind::Keyword(Keyword::Comdat)) {
            Some(name_ref) => match &name_ref.target {
                NameTarget::Symbol(symbol) => (name_ref.token.span, symbols::describe_symbol(item.scope(), symbol)),
                NameTarget::Local { function, name } if item.symbol == Some(Symbol::Global(function.clone())) => {
                    (name_ref.token.span, locals::describe_local(name_refs.function()?, item.scope(), name))
                }
                NameTarget::Local { function, name } => (
                    name_ref.token.span,
                    locals::describe_local(
                        &*item.module.find_definition(&Symbol::Global(function.clone()))?.function()?,
                        item.scope(),
                        name,
                    ),
                ),
            },
            None => describe_non_name_token(&name_refs, cursor)?,
        };
    (!parts.is_empty()).then(|| (item.to_file_range(span), parts.join("\n\n")))
}

fn describe_non_name_token(name_refs: &NameRefs, cursor: u32) -> Option<(Span, Vec<String>)> {
    let (text, context) = (name_refs.text, name_refs.context);
    let mut tokens = Lexer::new_near(text, cursor as usize).skip_while(|token| token.span.end <= cursor);
    let token = tokens.next().filter(|token| token.span.start <= cursor)?;
    let token_text = String::from_utf8_lossy(token.span.get_text(text));
    let parts = match token.kind {
        TokenKind::String if name_refs.kind == ItemKind::DataLayout => {
            vec![data_layout::render_data_layout(token_text.trim_matches('"'))]
        }
        TokenKind::Float => {
            numbers::describe_float(&token_text, find_float_kind(name_refs, token)).into_iter().collect()
        }
        TokenKind::Integer => numbers::describe_integer(&token_text).into_iter().collect(),
        TokenKind::MetadataName | TokenKind::DebugRecord => {
            let node = tokens.next().filter(|next| next.kind == TokenKind::MetadataNumber);
            let node = node
                .and_then(|next| Symbol::from_token(next, text))
                .map(|symbol| symbols::describe_symbol(context, &symbol));
            node.into_iter().flatten().chain(language_reference::get_attachment_docs(&token_text)).collect()
        }
        TokenKind::Keyword(Keyword::Getelementptr) => {
            let function = name_refs.function();
            let inst = function.and_then(|function| function.find_inst_at(cursor)).zip(function);
            let inst = inst.filter(|(inst, function)| function[*inst].opcode == Opcode::GetElementPtr);
            let gep_description = inst.and_then(|(inst, function)| types::describe_gep_target(function, context, inst));
            gep_description.into_iter().chain(language_reference::get_keyword_docs(Keyword::Getelementptr)).collect()
        }
        TokenKind::Keyword(keyword) if keyword.category() != KeywordCategory::Type => {
            language_reference::get_keyword_docs(keyword).into_iter().collect()
        }
        _ => return describe_type_at(name_refs, token),
    };
    Some((token.span, parts))
}

/// Infers the type of `literal` from the last floating-point type before it on its line.
fn find_float_kind(name_refs: &NameRefs, literal: Token) -> Option<FloatKind> {
    let tokens =
        Lexer::new_near(name_refs.text, literal.span.start as usize).take_while(|token| token.span < literal.span);
    let kinds = tokens
        .filter_map(|token| FloatKind::ALL.into_iter().find(|kind| token.kind == TokenKind::Keyword(kind.keyword())));
    kinds.last()
}

/// Describes the type that starts at the token `first`.
fn describe_type_at(name_refs: &NameRefs, first: Token) -> Option<(Span, Vec<String>)> {
    let mut lexer = Lexer::new(name_refs.text);
    lexer.seek_to(first.span.start as usize);
    let tokens: Vec<Token> = lexer.take(super::statement::MAX_TYPE_TOKENS).collect();
    let (ty, span) = super::statement::parse_leading_type(&tokens, name_refs.text, name_refs.context)?;
    let documentation =
        if let TokenKind::Keyword(keyword) = first.kind { language_reference::get_keyword_docs(keyword) } else { None };
    let documentation = documentation.or_else(|| ty.is_byte().then(|| language_reference::describe_byte_type(&ty)));
    let summary = documentation.unwrap_or_else(|| super::markdown::format_ir_block(span.get_text(name_refs.text)));
    Some((span, std::iter::once(summary).chain(types::describe_type_layout(&ty, name_refs.context)).collect()))
}
