//! Quick fixes for numbering, duplicate names, missing terminators and undefined blocks.

use irlens_ir::{BlockId, Finding, Function, Span, Type, Value, is_numbered};
use irlens_rewrite::{detect_line_ending, extend_to_whole_lines};
use irlens_syntax::{Lexer, escape_name, unescape_name};

use super::FixCandidate;
use super::text::{create_replacement, find_trailing_comment_end, format_indented_newline};
use irlens_db::ItemView;

pub(super) fn propose_renumbering(item: &ItemView) -> Vec<FixCandidate> {
    let edits = item.function().map(|function| irlens_transforms::renumber_values(&function, item.scope()));
    Vec::from_iter(edits.map(|edits| FixCandidate::new("Renumber values", edits)))
}

pub(super) fn propose_duplicate_rename(item: &ItemView, finding: &Finding) -> Vec<FixCandidate> {
    let Some(function) = item.function() else { return Vec::new() };
    let Some(inst) = function.find_inst_at(finding.span.start).filter(|&inst| function[inst].name.span == finding.span)
    else {
        return Vec::new();
    };
    let stem = unescape_name(&function[inst].name.text);
    let mut names = (1..).map(|count| escape_name(&[&stem[..], format!(".{count}").as_bytes()].concat()).into_owned());
    let name = format!("%{}", names.find(|name| function.find_local(name).is_none()).unwrap_or_default());
    let uses = function.operand_pool.iter().filter(|operand| operand.value == Value::Inst(inst));
    let mut spans: Vec<_> = uses.map(|operand| operand.span).chain([finding.span]).collect();
    spans.sort_unstable();
    let edits = spans.into_iter().map(|span| create_replacement(span, &*name)).collect();
    vec![FixCandidate::new(format!("Rename this definition and its later uses to {name}"), edits)]
}

pub(super) fn propose_terminators(item: &ItemView, finding: &Finding) -> Vec<FixCandidate> {
    let Some(function) = item.function() else { return Vec::new() };
    let Some(block) = function.find_block_at(finding.span.start) else { return Vec::new() };
    // Tokens after the `}` are the rest of the body, and may contain the terminator.
    if Lexer::new(Span::new(function.body_span.end as usize, item.text.len()).get_text(item.text)).next().is_some() {
        return Vec::new();
    }
    let position = function.layout.iter().position(|&layout_block| layout_block == block).unwrap_or(0);
    if function[block].name.span.is_empty() && position > 0 {
        return Vec::from_iter(propose_terminator_move(&function, function.layout[position - 1], block));
    }
    let result = &function.signature().ty.result;
    let returned_inst = function[block].insts.iter().rfind(|&&inst| function[inst].ty == *result);
    let return_text = match (result, returned_inst) {
        (Type::Void, _) => "ret void".to_owned(),
        (_, Some(&inst)) => format!("ret {result} {}", function.format_value(Value::Inst(inst))),
        (_, None) => format!("ret {result} poison"),
    };
    let branch = format_branch(&function, block, function.layout.get(position + 1).copied());
    let candidates = branch.into_iter().chain([return_text, "unreachable".to_owned()]).map(|terminator| {
        let text = [&format_indented_newline(item.text, finding.span.start), terminator.as_bytes()].concat();
        FixCandidate::new(
            format!("End the block with `{terminator}`"),
            vec![create_replacement(find_trailing_comment_end(item.text, finding.span.end), text)],
        )
    });
    candidates.collect()
}

/// Formats a branch to the blocks whose phis have `block` as an incoming block, or else to `next`.
fn format_branch(function: &Function, block: BlockId, next: Option<BlockId>) -> Option<String> {
    let has_incoming_edge = |&successor: &BlockId| {
        function.iter_phis(successor).take(1).flat_map(|phi| function.iter_incoming(phi)).any(|edge| edge.1 == block)
    };
    let mut targets: Vec<_> = function.layout.iter().copied().filter(has_incoming_edge).collect();
    let condition = function[block].insts.last().filter(|&&last| function[last].ty == Type::I1);
    if targets.is_empty() || condition.is_some() {
        targets.extend(next.filter(|next| !targets.contains(next) && function.iter_phis(*next).next().is_none()));
    }
    let format_block = |block| function.format_value(Value::Block(block));
    match (&targets[..], condition) {
        (&[true_successor, false_successor], Some(&condition)) => Some(format!(
            "br i1 {}, label {}, label {}",
            function.format_value(Value::Inst(condition)),
            format_block(true_successor),
            format_block(false_successor)
        )),
        _ => Some(format!("br label {}", format_block(*targets.first()?))),
    }
}

/// Moves the terminator of `previous` after the instructions that follow it, which were parsed as `implicit_block`.
fn propose_terminator_move(function: &Function, previous: BlockId, implicit_block: BlockId) -> Option<FixCandidate> {
    let span = function[function.get_terminator(previous)?].span;
    let moved = [&format_indented_newline(&function.text, span.start), function.get_source_text(span)].concat();
    let edits = vec![
        create_replacement(extend_to_whole_lines(&function.text, span), ""),
        create_replacement(find_trailing_comment_end(&function.text, function[implicit_block].span.end), moved),
    ];
    Some(FixCandidate::new("Move the terminator after these instructions", edits))
}

pub(super) fn propose_missing_block(item: &ItemView, finding: &Finding) -> Vec<FixCandidate> {
    let (Some(function), Some(name_text)) = (item.function(), finding.span.get_text(item.text).strip_prefix(b"%"))
    else {
        return Vec::new();
    };
    let name = irlens_syntax::canonicalize_name(name_text);
    let is_target = |inst: irlens_ir::InstId| {
        function[inst].opcode.is_terminator()
            && function
                .get_operands(inst)
                .iter()
                .any(|operand| operand.span == finding.span && operand.ty == Type::Label)
    };
    if is_numbered(&name) || !function.find_inst_at(finding.span.start).is_some_and(is_target) {
        return Vec::new();
    }
    let line_end = detect_line_ending(item.text);
    let text = [
        line_end,
        name.as_bytes(),
        b":",
        &format_indented_newline(item.text, finding.span.start),
        b"unreachable",
        line_end,
    ]
    .concat();
    vec![FixCandidate::new(
        format!("Add the block %{name}"),
        vec![create_replacement(Span::empty_at(function.body_span.end.saturating_sub(1)), text)],
    )]
}
