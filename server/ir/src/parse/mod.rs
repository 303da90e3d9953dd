//! The error-tolerant parser. It parses one item at a time, directly into the IR.
//!
//! It reports only the errors that it must detect to build the IR: syntax, names, numbering, and a written type that
//! does not match its value. The verifier reports all others.

mod attributes;
mod body;
mod calls;
mod constants;
mod control_flow;
mod definitions;
mod features;
mod global_uses;
mod globals;
mod header_recovery;
mod instructions;
mod items;
mod literals;
mod locals;
mod memory_instructions;
mod metadata;
mod operands;
mod parser;
pub mod rules;
mod statements;
mod types;

use std::sync::{Arc, LazyLock};

use irlens_syntax::{ItemKind, Lexer, Name, Span, Symbol, TokenKind, canonicalize_name};
use memchr::memmem::Finder;

use crate::{
    Attributes, BlockId, DataLayout, Finding, Function, Global, InstId, Item, MetadataNode, ModuleContext, StructType,
    Target, Type, Value,
};
pub use features::check_feature;
pub use header_recovery::recover_function_body;
pub use parser::MAX_NESTING_DEPTH;
use parser::Parser;
pub use rules::RULES;
pub use statements::{ExternalDefinition, check_statements};

/// Parses an item of the given `kind`, and appends its findings to `findings`.
pub fn parse_item(kind: ItemKind, text: &[u8], context: &dyn ModuleContext, findings: &mut Vec<Finding>) -> Item {
    let mut parser = Parser::new(text, context);
    parser.utf8 = std::str::from_utf8(text).unwrap_or_default();
    let item = parser.parse_item(kind);
    findings.append(&mut parser.findings);
    item
}

/// The global that an item defines, from the item's interface.
pub fn parse_global(text: &[u8], context: &dyn ModuleContext) -> Option<Arc<Global>> {
    let mut parser = Parser::for_interface(text, context);
    let global = match parser.token.kind {
        TokenKind::Global => parser.parse_global_value().ok()?.0,
        _ => parser.parse_function_header().ok()?.0,
    };
    Some(Arc::new(global))
}

pub fn parse_struct_body(text: &[u8], context: &dyn ModuleContext) -> Option<Arc<StructType>> {
    match Parser::for_interface(text, context).parse_type_definition() {
        Ok(Item::Type { body: Some(body), .. }) => match body.value {
            Type::Struct(body) => Some(body),
            _ => None,
        },
        _ => None,
    }
}

pub fn parse_attribute_group(text: &[u8], context: &dyn ModuleContext) -> Option<Arc<Attributes>> {
    match Parser::for_interface(text, context).parse_attribute_group() {
        Ok(Item::Attributes { attributes, .. }) => Some(Arc::new(attributes)),
        _ => None,
    }
}

/// The node that an item such as `!0 = !{}` defines.
pub fn parse_metadata_node(text: &[u8], context: &dyn ModuleContext) -> Option<MetadataNode> {
    match Parser::new(text, context).without_name_checks().parse_numbered_metadata() {
        Ok(Item::Metadata { node, .. }) => Some(node),
        _ => None,
    }
}

/// The kind of the node that the item `text` defines, which is empty for a tuple.
pub fn parse_metadata_kind(text: &[u8]) -> Option<&str> {
    // Debug info verification calls this for every reference, so LLVM's printed form bypasses the lexer.
    let digits = text.iter().skip(1).take_while(|byte| byte.is_ascii_digit()).count();
    if let Some(node) = text.get(1 + digits..).and_then(|rest| rest.strip_prefix(b" = "))
        && let Some(node) = node.strip_prefix(b"distinct ").unwrap_or(node).strip_prefix(b"!")
        && let Some(length) = node.iter().position(|byte| !byte.is_ascii_alphabetic())
        && matches!(node[length], b'(' | b'{')
    {
        return std::str::from_utf8(&node[..length]).ok();
    }
    let mut tokens = Lexer::new(text).skip(2).take(2);
    let head = tokens.find(|token| matches!(token.kind, TokenKind::MetadataName | TokenKind::Bang))?;
    std::str::from_utf8(&head.span.get_text(text)[1..]).ok()
}

/// Parses the `target datalayout` and `target triple` items. An invalid layout is ignored.
pub fn parse_target(layout: Option<&[u8]>, triple: Option<&[u8]>) -> Target {
    let string = |text: &[u8]| {
        let token = Lexer::new(text).find(|token| token.kind == TokenKind::String)?;
        Some(literals::unescape_string_token(token.span.get_text(text)).into_owned())
    };
    let triple = triple.and_then(string).unwrap_or_default();
    let layout = layout.and_then(string).filter(|layout| !layout.is_empty());
    let layout = layout.and_then(|layout| DataLayout::parse_layout_string(&layout).ok());
    let layout = layout.unwrap_or_else(|| DataLayout::for_triple(&triple));
    Target { data_layout: layout, triple: String::from_utf8_lossy(&triple).into_owned() }
}

/// The function and block of each `blockaddress` and `uselistorder_bb` in `text`, including those in comments.
pub fn find_block_addresses(text: &[u8]) -> impl Iterator<Item = (Name, Name)> + '_ {
    static WORDS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["blockaddress", "uselistorder_bb"].map(Finder::new));
    let offsets = WORDS.iter().flat_map(|word| word.find_iter(text));
    offsets.filter_map(|start| {
        let rest = &text[start..];
        let mut tokens = Lexer::new(rest).take(5);
        let mut name =
            |kind| Some(canonicalize_name(&tokens.find(|token| token.kind == kind)?.span.get_text(rest)[1..]).into());
        Some((name(TokenKind::Global)?, name(TokenKind::Local)?))
    })
}

/// The globals that the `uselistorder` directives in `text` name.
pub fn find_use_list_ordered_globals(text: &[u8]) -> impl Iterator<Item = Name> + '_ {
    static WORD: LazyLock<Finder> = LazyLock::new(|| Finder::new("uselistorder"));
    WORD.find_iter(text).flat_map(|start| {
        let line = &text[start..][..memchr::memchr(b'\n', &text[start..]).unwrap_or(text.len() - start)];
        let globals = Lexer::new(line).filter(|token| token.kind == TokenKind::Global);
        globals.map(|token| canonicalize_name(&token.span.get_text(line)[1..]).into())
    })
}

/// The error for a redefinition of `symbol`, unless LLVM merges the two definitions.
pub fn check_redefinition(symbol: &Symbol, name: Span, first_name: Span) -> Option<Finding> {
    let is_unique = match symbol {
        Symbol::Global(name) => !name.is_empty(),
        Symbol::Type(_) | Symbol::Comdat(_) | Symbol::Metadata(_) => true,
        _ => false,
    };
    is_unique.then(|| {
        Finding::new(&rules::DUPLICATE_NAME, name, format!("`{symbol}` is defined twice")).with_related_in(
            symbol.clone(),
            first_name,
            "first defined here",
        )
    })
}

/// Appends `text` to the function's text and parses it as one instruction. Its parent is `block`, which does not list
/// it.
///
/// `resolve` returns the value of each local name. The result keeps its name from `text`, if any.
pub fn parse_instruction(
    function: &mut Function,
    block: BlockId,
    text: &[u8],
    context: &dyn ModuleContext,
    resolve: &mut dyn FnMut(&str) -> Option<Value>,
) -> Result<InstId, Box<Finding>> {
    let mut source = std::mem::take(&mut function.text);
    source.push(b'\n');
    let start = source.len();
    source.extend_from_slice(text);
    let mut parser = Parser::new(&source, context).without_name_checks();
    parser.seek_to(start);
    let result = parser.parse_detached_instruction(function, block, resolve);
    let error = parser.findings.into_iter().find(Finding::is_error);
    function.text = source;
    match error {
        Some(error) => Err(Box::new(error)),
        None => Ok(result.expect("a parse failure reports an error")),
    }
}

/// Parses all of `text` as a type.
pub fn parse_type(text: &[u8], context: &dyn ModuleContext) -> Option<Type> {
    let mut parser = Parser::for_interface(text, context);
    parser.parse_type_or_void().ok().filter(|_| parser.is_at(TokenKind::End))
}
