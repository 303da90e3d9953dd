//! Applies the steps of `hoist-invariant`.

use irlens_analysis::{FunctionAnalyses, Loop, Use};
use irlens_ir::{BlockId, InstId, Opcode, Value};
use irlens_rewrite::{InsertPosition, Rewriter, SsaUpdater, derive_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::legality::{LicmPlan, LicmStep, find_exit_edge_to_split};
use crate::utils::licm::LoopBody;

/// Applies the `plans` of disjoint loops.
pub fn apply_plans(rewriter: &mut Rewriter, analyses: &FunctionAnalyses, plans: &[(Loop, LicmPlan)]) {
    let mut partitioned = Vec::new();
    // All edges are split first, so that the SSA updates compute the dominator tree only once.
    for (loop_id, plan) in plans {
        let body = LoopBody::new(analyses, *loop_id);
        let hoist_count = plan.steps.partition_point(|(_, step)| matches!(step, LicmStep::Hoist { .. }));
        let (hoist_steps, sink_steps) = plan.steps.split_at(hoist_count);
        split_exits(rewriter, &body, sink_steps);
        partitioned.push((body, hoist_steps, sink_steps));
    }
    for (body, hoist_steps, sink_steps) in partitioned {
        sink_insts(rewriter, &body, sink_steps);
        hoist_insts(rewriter, &body, hoist_steps);
    }
}

fn hoist_insts(rewriter: &mut Rewriter, body: &LoopBody, steps: &[(InstId, LicmStep)]) {
    let Some(preheader) = body.find_preheader(rewriter) else { return };
    rewriter.move_insts(&steps.iter().map(|&(inst, _)| inst).collect::<Vec<_>>(), InsertPosition::End(preheader));
    for &(inst, step) in steps {
        match step {
            LicmStep::Hoist { is_speculative: true, .. } => rewriter.drop_ub_implying_attrs_and_metadata(inst),
            LicmStep::Hoist { leaves_alias_scopes: true, .. } => rewriter.drop_per_iteration_metadata(inst),
            _ => {}
        }
    }
}

/// If an exit phi receives a sunk value on only some of its edges, those edges need a block for the clone.
fn split_exits(rewriter: &mut Rewriter, body: &LoopBody, steps: &[(InstId, LicmStep)]) {
    let uses = steps.iter().flat_map(|&(inst, _)| rewriter.iter_uses(Value::Inst(inst)));
    let mut edges: Vec<_> = uses.filter_map(|value_use| find_exit_edge_to_split(rewriter, body, value_use)).collect();
    edges.sort_unstable();
    edges.dedup();
    for (from, exit) in edges {
        // Splitting a landing pad has already redirected its other edges through a new block.
        let is_landing_pad = |&to: &BlockId| {
            rewriter.get_first_non_phi(to).is_some_and(|pad| rewriter[pad].opcode == Opcode::LandingPad)
        };
        let target = rewriter
            .iter_successors(from)
            .find(|&to| to == exit)
            .or_else(|| rewriter.iter_successors(from).find(is_landing_pad));
        if let Some(target) = target {
            rewriter.split_predecessors(target, &[from], ".split.loop.exit");
        }
    }
}

/// Erases the instructions of `steps`, with a clone in each exit block that needs one. An instruction stays if an edge
/// could not be split, or if one of its users stays.
fn sink_insts(rewriter: &mut Rewriter, body: &LoopBody, steps: &[(InstId, LicmStep)]) {
    let (mut sunk_insts, mut is_sunk, mut exits) = (Vec::new(), FxHashSet::default(), None);
    let mut clones = Vec::new();
    for &(inst, _) in steps {
        let uses: Vec<_> =
            rewriter.iter_uses(Value::Inst(inst)).filter(|value_use| !is_sunk.contains(&value_use.user)).collect();
        if uses.iter().any(|&value_use| {
            body.contains_block(rewriter[value_use.user].block)
                || find_exit_edge_to_split(rewriter, body, value_use).is_some()
        }) {
            continue;
        }
        if !uses.is_empty() {
            let exits = exits.get_or_insert_with(|| collect_exits_with_dominators(rewriter, body));
            let Some(new_clones) = clone_into_exit_blocks(rewriter, body, inst, exits, &uses) else { continue };
            clones.extend(new_clones.into_iter().map(|clone| (rewriter[clone].block, clone)));
        }
        is_sunk.insert(inst);
        sunk_insts.push(inst);
    }
    rewriter.erase_insts(&sunk_insts);
    // One move for each exit block, with operands before their users.
    clones.reverse();
    clones.sort_by_key(|clone| clone.0);
    for group in clones.chunk_by(|lhs, rhs| lhs.0 == rhs.0) {
        rewriter.move_insts(&group.iter().map(|clone| clone.1).collect::<Vec<_>>(), InsertPosition::Start(group[0].0));
    }
}

/// Each exit block, with the nearest block of the loop that dominates it.
fn collect_exits_with_dominators(rewriter: &Rewriter, body: &LoopBody) -> Vec<(BlockId, BlockId)> {
    let mut exits = FxHashMap::default();
    for &from in body.blocks() {
        for exit in rewriter.iter_successors(from).filter(|&to| !body.contains_block(to)) {
            exits
                .entry(exit)
                .and_modify(|dominator| {
                    *dominator = body.analyses.dominator_tree().find_nearest_common_dominator(*dominator, from)
                })
                .or_insert(from);
        }
    }
    let mut exits: Vec<_> = exits.into_iter().collect();
    exits.sort_unstable();
    exits
}

/// Returns the clones, which are still at the ends of their exit blocks.
fn clone_into_exit_blocks(
    rewriter: &mut Rewriter,
    body: &LoopBody,
    inst: InstId,
    exits: &[(BlockId, BlockId)],
    uses: &[Use],
) -> Option<Vec<InstId>> {
    let (dominators, defining_block) = (body.analyses.dominator_tree(), rewriter[inst].block);
    let exits: Vec<_> = exits
        .iter()
        .filter(|&&(_, dominator)| dominators.dominates(defining_block, dominator))
        .map(|&(exit, _)| exit)
        .collect();
    if exits.iter().any(|&exit| {
        rewriter.get_terminator(exit).is_some_and(|terminator| rewriter[terminator].opcode == Opcode::CatchSwitch)
    }) {
        return None;
    }
    let name = derive_name(rewriter, Value::Inst(inst), ".le");
    let mut updater = SsaUpdater::new(rewriter[inst].ty.clone(), &name);
    let clones: FxHashMap<_, _> =
        exits.iter().map(|&exit| (exit, rewriter.clone_to(inst, InsertPosition::End(exit)))).collect();
    clones.iter().for_each(|(&exit, &clone)| updater.add_available_value(exit, Value::Inst(clone)));
    let mut lcssa_phis = Vec::new();
    for &value_use in uses {
        let block = rewriter[value_use.user].block;
        let value = match (value_use.get_incoming_block(rewriter), clones.get(&block)) {
            (Some(from), Some(&clone)) if body.contains_block(from) => {
                lcssa_phis.push((value_use.user, clone));
                continue;
            }
            // A single exit block dominates every use.
            _ if exits.len() == 1 => clones.values().copied().map(Value::Inst).next().unwrap_or(Value::Missing),
            (Some(from), _) => updater.get_value_at_block_end(rewriter, from),
            (None, _) => updater.get_value_at_block_end(rewriter, block),
        };
        rewriter.set_operand(value_use.user, value_use.index, value);
    }
    for (phi, clone) in lcssa_phis {
        if !rewriter.is_erased(phi) {
            rewriter.replace_and_erase(phi, Value::Inst(clone));
        }
    }
    let (live_clones, unused): (Vec<_>, Vec<_>) = exits
        .iter()
        .map(|exit| clones[exit])
        .partition(|&clone| rewriter.iter_uses(Value::Inst(clone)).next().is_some());
    // A single clone is equivalent to moving the instruction, and keeps its name.
    live_clones
        .iter()
        .filter(|_| live_clones.len() > 1)
        .for_each(|&clone| rewriter.set_name(Value::Inst(clone), &name));
    if let ([clone], [_]) = (&live_clones[..], &exits[..]) {
        let mut records = rewriter.get_debug_uses(Value::Inst(inst));
        records.retain(|record| !body.contains_block(rewriter[record.user].block));
        records.into_iter().for_each(|record| rewriter.set_operand(record.user, record.index, Value::Inst(*clone)));
    }
    unused.into_iter().for_each(|clone| rewriter.erase_inst(clone));
    Some(live_clones)
}
