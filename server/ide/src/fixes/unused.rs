//! The quick fix that removes an unused value.

use irlens_db::ItemView;
use irlens_ir::{Finding, Value, is_numbered};
use irlens_rewrite::extend_to_whole_lines;
use irlens_syntax::{Lexer, TokenKind};

use super::FixCandidate;
use super::text::create_replacement;

/// Removes the unused instruction that `finding` reports.
pub(super) fn propose_removal(item: &ItemView, finding: &Finding) -> Option<FixCandidate> {
    let function = item.function()?;
    let inst = function.find_inst_at(finding.span.start)?;
    let (name, text) = (&function[inst].name.text, function.get_source_text(function[inst].span));
    // The finding may report an unreachable block instead.
    let is_value = function[inst].span == finding.span && !function[inst].opcode.is_terminator();
    let mut globals = Lexer::new(text).filter(|token| token.kind == TokenKind::Global);
    // Debug info may reference the value, `uselistorder` may count its operands, and implicit numbers may depend on it.
    let is_needed = function.operand_pool.iter().any(|operand| operand.value == Value::Inst(inst))
        || !function.use_list_orders.is_empty()
        || globals.any(|global| item.scope().has_use_list_order(&global.get_name(text).into()))
        || is_numbered(name);
    let edit = create_replacement(extend_to_whole_lines(item.text, finding.span), "");
    (is_value && !is_needed).then(|| FixCandidate::new(format!("Remove %{name}"), vec![edit]))
}
