//! Signature help: the callee's signature while the arguments of a call are being typed.

use std::ops::Range;

use irlens_check::demangle_name;
use irlens_ir::{Intrinsic, ModuleContext, Name, Symbol};
use irlens_syntax::TokenKind;

use super::super::language_reference;
use super::super::markdown::{format_inline_code, truncate_to_single_line};
use super::super::name_references::get_token_name;
use super::super::statement::PartialStatement;
use irlens_db::Snapshot;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    pub label: String,
    /// Byte ranges in `label`.
    pub parameters: Vec<Range<usize>>,
    pub active_parameter: usize,
    /// Markdown.
    pub documentation: Option<String>,
}

pub fn compute_signature_help(snapshot: &Snapshot, offset: usize) -> Option<SignatureHelp> {
    let item = snapshot.find_item_at(offset)?;
    let statement = PartialStatement::from_cursor(item.text, item.to_item_offset(offset))?;
    statement.opcode().filter(|(opcode, _)| opcode.is_call())?;
    let tokens = &statement.tokens;
    let open = statement
        .open_bracket_indices()
        .into_iter()
        .find(|&open| open > 0 && tokens[open - 1].kind == TokenKind::Global)?;
    let name = get_token_name(tokens[open - 1], item.text);
    let label = format_declared_signature(item.scope(), &name).or_else(|| format_intrinsic_signature(&name))?;
    let parameters = find_parameter_ranges(&label);
    let is_variadic = parameters.last().is_some_and(|last| &label[last.clone()] == "...");
    let argument_index = statement.split_at_commas(open + 1).len() - 1;
    let documentation = Intrinsic::from_name(&name)
        .and_then(|intrinsic| language_reference::get_coroutine_intrinsic_docs(intrinsic.name()));
    let active_parameter = if is_variadic { argument_index.min(parameters.len() - 1) } else { argument_index };
    Some(SignatureHelp {
        label,
        parameters,
        active_parameter,
        documentation: documentation.or_else(|| demangle_name(&name).map(format_inline_code)),
    })
}

/// Formats a signature such as `i32 @f(ptr noalias %p, ...)`.
fn format_declared_signature(context: &dyn ModuleContext, name: &Name) -> Option<String> {
    let (global, text) = (context.get_global(name)?, context.get_interface(&Symbol::Global(name.clone()))?);
    let signature = global.signature()?;
    let declared_parameters = signature
        .parameter_spans
        .iter()
        .map(|span| truncate_to_single_line(&String::from_utf8_lossy(span.get_text(text)), usize::MAX));
    let parameters: Vec<_> = declared_parameters.chain(signature.ty.variadic.then(|| "...".to_owned())).collect();
    Some(format!("{} @{name}({})", signature.ty.result, parameters.join(", ")))
}

fn format_intrinsic_signature(name: &Name) -> Option<String> {
    Some(Intrinsic::from_name(name)?.format_signature().replacen(" (", &format!(" @{name}("), 1))
}

fn find_parameter_ranges(label: &str) -> Vec<Range<usize>> {
    let mut tokens: Vec<_> = irlens_syntax::Lexer::new(label.as_bytes())
        .skip_while(|token| token.kind != TokenKind::Global)
        .skip(2)
        .collect();
    let where_index =
        tokens.iter().position(|token| token.span.get_text(label.as_bytes()) == b"where").unwrap_or(tokens.len());
    tokens.truncate(where_index.saturating_sub(1));
    let list = PartialStatement { text: label.as_bytes(), tokens, word_span: irlens_ir::Span::default() };
    list.split_at_commas(0)
        .into_iter()
        .filter_map(|part| Some(part.first()?.span.extend_to(part.last()?.span).range()))
        .collect()
}
