//! Verifies phis against the predecessors of their block.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, Finding, Function, InstId, Opcode, Span, Value, format_count};
use smallvec::SmallVec;

use super::constants::may_be_equal;
use super::phi_entries::{IncomingDiff, create_incoming_edits, diff_incoming_blocks, iter_incoming};
use super::suspect_edges::{SuspectEdges, get_edge_span};
use super::{CheckResult, MAX_EDGE_ERROR_COUNT, record_failure, rules};

const MAX_FIXED_ENTRY_COUNT: usize = 1 << 16;

pub fn verify_phis(analyses: &FunctionAnalyses, suspects: &mut SuspectEdges, findings: &mut Vec<Finding>) {
    let function = analyses.function;
    verify_entry_has_no_predecessors(analyses, suspects, findings);
    let mut error_count = 0;
    for &block in &function.layout {
        let phi_count = function.iter_phis(block).count();
        record_failure(verify_phis_grouped_at_top(function, &function[block].insts[phi_count..]), findings);
        if phi_count == 0 || analyses.cfg().get_predecessors(block).iter().any(|&from| suspects.is_incomplete(from)) {
            continue;
        }
        let mut edges = SmallVec::<BlockId, 8>::from(analyses.cfg().get_predecessors(block));
        edges.sort_unstable();
        let mut last_invalid_phi = None;
        for phi in function.iter_phis(block) {
            // A changed edge invalidates all phis of the block, so only the first is reported, and its fix covers all.
            let get_blocks = |phi| iter_incoming(function, phi).map(|pair| pair.0);
            if error_count == MAX_EDGE_ERROR_COUNT
                || last_invalid_phi.is_some_and(|invalid_phi| get_blocks(invalid_phi).eq(get_blocks(phi)))
                || function.has_errors && has_unknown_entry(function, phi, suspects)
            {
                continue;
            }
            let Err((from, finding)) = verify_phi_entries(function, phi, &edges) else { continue };
            (last_invalid_phi, error_count) = (Some(phi), error_count + 1);
            // A redirected edge is missing in one block and unexpected in another.
            findings.extend(suspects.reject_edge_from(from).then_some(*finding));
        }
    }
}

fn verify_entry_has_no_predecessors(
    analyses: &FunctionAnalyses,
    suspects: &mut SuspectEdges,
    findings: &mut Vec<Finding>,
) {
    let function = analyses.function;
    let Some(entry) = function.entry() else { return };
    for &from in analyses
        .cfg()
        .get_predecessors(entry)
        .iter()
        .filter(|&&from| !suspects.is_ambiguous(from) && suspects.reject_edge_from(from))
    {
        let message =
            format!("the entry block `{}` must not have predecessors", function.format_value(Value::Block(entry)));
        findings.push(Finding::new(&rules::CONTROL_FLOW, get_edge_span(function, from, entry), message));
    }
}

/// Whether a parse error may explain a mismatch between the entries of `phi` and the predecessors.
fn has_unknown_entry(function: &Function, phi: InstId, suspects: &SuspectEdges) -> bool {
    let Some(phi) = function.as_phi(phi) else { return false };
    (0..phi.incoming_count()).any(|index| phi.get_incoming_block(index).is_none_or(|from| suspects.is_incomplete(from)))
}

fn verify_phis_grouped_at_top(function: &Function, rest: &[InstId]) -> CheckResult {
    // An instruction that failed to parse may be a phi.
    let phi_count =
        rest.iter().take_while(|&&inst| matches!(function[inst].opcode, Opcode::Invalid | Opcode::Phi)).count();
    let rest = &rest[phi_count..];
    let Some(&misplaced_phi) = rest.iter().find(|&&inst| function[inst].opcode == Opcode::Phi) else { return Ok(()) };
    let finding = Finding::new(
        &rules::PHI,
        function[misplaced_phi].opcode_span,
        "phis must be grouped at the top of their block",
    );
    Err(finding.with_related(function[rest[0]].span, "this non-phi instruction precedes it").into())
}

/// `edges` is the sorted list of predecessors. An error includes the predecessor that it concerns.
fn verify_phi_entries(function: &Function, phi: InstId, edges: &[BlockId]) -> Result<(), (BlockId, Box<Finding>)> {
    let mut entries: SmallVec<_, 8> =
        iter_incoming(function, phi).map(|(from, value, _)| (from, value.value, value.span)).collect();
    entries.sort_unstable_by_key(|&(from, _, span)| (from, span));
    if !entries.iter().map(|entry| entry.0).eq(edges.iter().copied()) {
        return Err(create_mismatch_error(function, phi, edges));
    }
    let is_known = |value| value != Value::Missing;
    let is_conflicting = |pair: &&[(BlockId, Value, Span)]| {
        let (lhs, rhs) = (pair[0].1, pair[1].1);
        let constants = || function.get_constant(lhs).zip(function.get_constant(rhs));
        pair[0].0 == pair[1].0
            && lhs != rhs
            && is_known(lhs)
            && is_known(rhs)
            && !constants().is_some_and(|(lhs, rhs)| may_be_equal(lhs, rhs))
    };
    if let Some(&[(from, _, first), (_, _, second)]) = entries.windows(2).find(is_conflicting) {
        let message = format!(
            "the phi has multiple entries for `{}` with different incoming values",
            function.format_value(Value::Block(from))
        );
        return Err((
            from,
            Finding::new(&rules::PHI, second, message).with_related(first, "the other incoming value").into(),
        ));
    }
    Ok(())
}

fn create_mismatch_error(function: &Function, phi: InstId, edges: &[BlockId]) -> (BlockId, Box<Finding>) {
    let block = function[phi].block;
    let name = |block| function.format_value(Value::Block(block));
    let IncomingDiff { missing_blocks, extra_entry_indices } = diff_incoming_blocks(function, phi, edges);
    let extra = extra_entry_indices.first().and_then(|&index| iter_incoming(function, phi).nth(index));
    let from = extra.map(|pair| pair.0).or(missing_blocks.first().copied()).unwrap_or(block);
    let edge_count = edges.iter().filter(|&&predecessor| predecessor == from).count();
    let entry_count = iter_incoming(function, phi).filter(|pair| pair.0 == from).count();
    let message = match (edge_count, entry_count) {
        (0, _) => format!("the incoming block `{}` is not a predecessor of `{}`", name(from), name(block)),
        (_, 0) => {
            format!(
                "the phi `{}` has no entry for the predecessor `{}`",
                function.format_value(Value::Inst(phi)),
                name(from)
            )
        }
        _ => format!(
            "the predecessor `{}` has {} to this block, but the phi has {} for it",
            name(from),
            format_count(edge_count, "edge"),
            format_count(entry_count, "incoming value")
        ),
    };
    let mut finding = Finding::new(&rules::PHI, extra.map_or(function[phi].opcode_span, |pair| pair.2.span), message);
    for &from in missing_blocks.iter().take(5) {
        finding = finding.with_related(get_edge_span(function, from, block), "this edge has no incoming value");
    }
    let title = match (missing_blocks.first(), extra) {
        (Some(&to), Some(_)) => format!("Change the incoming block to {}", name(to)),
        (Some(_), None) => format!("Add an incoming value for {}", name(from)),
        (None, _) => format!("Drop the incoming value from {}", name(from)),
    };
    let is_small = function.iter_phis(block).count() * edges.len() <= MAX_FIXED_ENTRY_COUNT;
    let phi_edits =
        function.iter_phis(block).map(|phi| is_small.then(|| create_incoming_edits(function, phi, edges))?);
    match phi_edits.collect::<Option<Vec<_>>>() {
        Some(edits) => (from, finding.with_fix(title, edits.concat()).into()),
        None => (from, finding.into()),
    }
}
