//! Removes errors that are consequences of another error, which the parser could not know when it reported them.

use irlens_ir::parse::rules::{SYNTAX, TYPE_MISMATCH, UNDEFINED_NAME};
use irlens_ir::{Finding, Function, InstId, Opcode, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules;

pub fn remove_cascading_errors(function: &Function, findings: &mut Vec<Finding>) {
    let locate = |finding: &Finding| function.find_inst_at(finding.span.start).filter(|_| finding.is_error());
    let mut insts: Vec<Option<InstId>> = findings.iter().map(locate).collect();
    let mut is_cascading = find_uses_of_mistyped_definitions(function, findings, &insts);
    insts.iter_mut().zip(&is_cascading).filter(|(_, is_cascading)| **is_cascading).for_each(|(inst, _)| *inst = None);

    // The primary error of an instruction is a syntax error, or else a type mismatch with a definition.
    let rank =
        |finding: &Finding| (*finding.rule != SYNTAX, *finding.rule != TYPE_MISMATCH, finding.related.is_empty());
    let located = || insts.iter().enumerate().filter_map(|(index, inst)| Some((index, (*inst)?)));
    let mut primary_errors = FxHashMap::<InstId, usize>::default();
    for (index, inst) in located().filter(|&(index, _)| *findings[index].rule != UNDEFINED_NAME) {
        let best = primary_errors.entry(inst).or_insert(index);
        *best = if rank(&findings[index]) < rank(&findings[*best]) { index } else { *best };
    }
    for (index, inst) in located() {
        is_cascading[index] = primary_errors.get(&inst).is_some_and(|&best| {
            best != index && (*findings[best].rule == SYNTAX || *findings[index].rule == TYPE_MISMATCH)
        });
    }
    let mut removal_flags = is_cascading.into_iter();
    findings.retain(|_| removal_flags.next() != Some(true));
}

/// Marks each mismatch between a use and a definition whose result type has an error of its own. `insts` holds the
/// instruction of each finding.
///
/// In a cycle through a phi, every definition has such an error. The one with the fewest type matches is reported.
fn find_uses_of_mistyped_definitions(function: &Function, findings: &[Finding], insts: &[Option<InstId>]) -> Vec<bool> {
    let (mut definition_errors, mut mismatched_uses) = (FxHashMap::<_, Vec<usize>>::default(), FxHashMap::default());
    for (index, (finding, inst)) in findings.iter().zip(insts).enumerate() {
        let Some(inst) = *inst else { continue };
        if may_affect_result_type(function, inst, finding) {
            definition_errors.entry(inst).or_default().push(index);
        }
        let related =
            finding.related.first().filter(|related| related.item.is_none() && *finding.rule == TYPE_MISMATCH);
        if let Some(definition) = related.and_then(|related| function.find_inst_at(related.span.start)) {
            mismatched_uses.entry(definition).or_insert_with(Vec::new).push(index);
        }
    }
    let mut suspects: Vec<InstId> =
        definition_errors.keys().copied().filter(|inst| mismatched_uses.contains_key(inst)).collect();
    let match_counts = if suspects.len() > 1 { count_type_matches(function) } else { FxHashMap::default() };
    suspects
        .sort_unstable_by_key(|inst| (match_counts.get(inst).copied(), function[*inst].opcode == Opcode::Phi, *inst));

    let (mut is_cascading, mut reported) = (vec![false; findings.len()], FxHashSet::default());
    for suspect in suspects {
        if definition_errors[&suspect].iter().any(|&index| !is_cascading[index]) {
            reported.insert(Some(suspect));
            mismatched_uses[&suspect].iter().for_each(|&index| is_cascading[index] = !reported.contains(&insts[index]));
        }
    }
    is_cascading
}

fn may_affect_result_type(function: &Function, inst: InstId, finding: &Finding) -> bool {
    use rules::{CONTROL_FLOW, DOMINANCE, PHI};
    if *finding.rule != TYPE_MISMATCH {
        let is_structural = [&PHI, &DOMINANCE, &CONTROL_FLOW, &UNDEFINED_NAME].contains(&finding.rule);
        return !is_structural;
    }
    let (opcode, ty) = (function[inst].opcode, &function[inst].ty);
    // The result type of these instructions is explicit, not derived from the operand types.
    let has_explicit_type =
        opcode.is_cast() || function[inst].call().is_some() || matches!(opcode, Opcode::Load | Opcode::Alloca);
    !has_explicit_type && (!opcode.is_compare() || ty.as_vector().is_some())
}

/// For each instruction, the number of its uses and local operands that confirm its type.
fn count_type_matches(function: &Function) -> FxHashMap<InstId, usize> {
    let mut counts = FxHashMap::default();
    let has_matching_type = |operand: &&Operand| {
        matches!(operand.value, Value::Inst(_) | Value::Arg(_)) && *function.get_type(operand.value) == operand.ty
    };
    for user in function.all_insts() {
        for operand in function.get_operands(user).iter().filter(has_matching_type) {
            let confirmed =
                operand.value.as_inst().into_iter().chain((function[user].ty == operand.ty).then_some(user));
            confirmed.for_each(|inst| *counts.entry(inst).or_default() += 1);
        }
    }
    counts
}
