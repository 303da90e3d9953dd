//! Applies rotation steps to loops in simplified form.

mod branch_weights;
mod per_iteration_metadata;

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, CondBrInst, InstId, Opcode, Value};
use irlens_rewrite::{InsertPosition, Rewriter, derive_name};
use rustc_hash::FxHashMap;

use super::legality::{LatchFold, Rotation, RotationPlan, RotationStep};
use crate::utils::lcssa::form_lcssa;
use branch_weights::update_branch_weights;
use per_iteration_metadata::update_per_iteration_metadata;

/// Maps each value of the header to its value on entry to the loop.
type EntryValues = FxHashMap<Value, Value>;

/// Applies the `plans` of disjoint loops.
pub fn apply_plans(rewriter: &mut Rewriter, analyses: &FunctionAnalyses, plans: &[(Loop, RotationPlan)]) {
    // With the header's values in LCSSA form, rotation changes nothing after the exit blocks.
    let (mut rotations, mut lcssa_phis) = (Vec::new(), Vec::new());
    for &(loop_id, ref plan) in plans {
        for &(_, step) in &plan.steps {
            let RotationStep::Rotate(rotation) = step else { continue };
            let (hoisted, mut cloned) = (collect_hoisted_insts(plan), rewriter[rotation.header].insts.to_vec());
            cloned.retain(|inst| hoisted.binary_search(inst).is_err());
            lcssa_phis.extend(form_lcssa(rewriter, analyses, loop_id, &cloned));
            rotations.push((loop_id, rotation));
        }
    }
    update_per_iteration_metadata(rewriter, analyses, &rotations);
    for &(loop_id, ref plan) in plans {
        for &(_, step) in &plan.steps {
            match step {
                RotationStep::FoldLatch(fold) => fold_latch(rewriter, fold),
                RotationStep::Rotate(rotation) => {
                    rotate_loop(rewriter, analyses, loop_id, &rotation, &collect_hoisted_insts(plan));
                }
                // `rotate_loop` hoists while it clones the header, which preserves the order of the instructions.
                RotationStep::Hoist => {}
            }
        }
    }
    rewriter.remove_trivial_phis(&lcssa_phis);
}

/// The result is sorted by `InstId`.
fn collect_hoisted_insts(plan: &RotationPlan) -> Vec<InstId> {
    plan.steps.iter().filter(|(_, step)| matches!(step, RotationStep::Hoist)).map(|&(inst, _)| inst).collect()
}

fn fold_latch(rewriter: &mut Rewriter, LatchFold { latch, jump, exiting }: LatchFold) {
    let header = rewriter.as_uncond_br(jump).and_then(|jump| jump.successor());
    let (Some(branch), Some(header)) = (rewriter.get_terminator(exiting), header) else {
        return;
    };
    let speculated: Vec<_> = rewriter[latch].insts.iter().copied().filter(|&inst| inst != jump).collect();
    rewriter.move_insts(&speculated, InsertPosition::End(exiting));
    speculated.iter().for_each(|&inst| rewriter.drop_ub_implying_attrs_and_metadata(inst));
    move_loop_id(rewriter, jump, branch);
    rewriter.replace_successor(exiting, latch, header);
    rewriter.replace_phi_uses_with(latch, exiting);
    rewriter.erase_block(latch);
}

fn rotate_loop(
    rewriter: &mut Rewriter,
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    rotation: &Rotation,
    hoisted: &[InstId],
) {
    let &Rotation { header, branch, new_header, exit } = rotation;
    let loops = analyses.loop_info();
    let (latches, entering): (Vec<_>, Vec<_>) =
        rewriter.get_predecessors(header).into_iter().partition(|&from| loops.contains(loop_id, from));
    let (&[latch], &[preheader]) = (&latches[..], &entering[..]) else { return };
    let (Some(entry_branch), Some(latch_branch)) = (rewriter.get_terminator(preheader), rewriter.get_terminator(latch))
    else {
        return;
    };
    if rewriter.iter_predecessors(new_header).nth(1).is_some() {
        return;
    }
    rewriter.fold_single_entry_phis(new_header);
    drop_header_lifetime_markers(rewriter, header);

    let entry_values = clone_header_into_preheader(rewriter, rotation, hoisted, preheader);
    let map_to_entry = |value: Value| entry_values.get(&value).copied().unwrap_or(value);
    let exit_test = rewriter.as_cond_br(branch).expect("the exit test is a conditional branch");
    let condition = map_to_entry(exit_test.condition());
    let always_enters = rewriter
        .get_constant_int(condition)
        .is_some_and(|constant| exit_test.get_taken_successor(constant != 0) == Some(new_header));
    let guard = if always_enters {
        // An `indirectbr` would still jump to the old header, regardless of its destination list.
        if rewriter[entry_branch].opcode == Opcode::IndirectBr {
            rewriter.erase_inst(entry_branch);
            rewriter.append_branch(preheader, header);
        }
        rewriter.replace_successor(preheader, header, new_header);
        None
    } else {
        rewriter.erase_inst(entry_branch);
        let guard = rewriter.clone_to(branch, InsertPosition::End(preheader));
        rewriter.set_operand(guard, CondBrInst::CONDITION_INDEX, condition);
        for phi in rewriter.iter_phis(exit).collect::<Vec<_>>() {
            if let Some(value) = rewriter.get_incoming_value_for_block(phi, header) {
                rewriter.add_incoming(phi, map_to_entry(value), preheader);
            }
        }
        Some(guard)
    };
    update_branch_weights(rewriter, branch, guard, exit);
    move_loop_id(rewriter, latch_branch, branch);

    rewriter.iter_phis(header).collect::<Vec<_>>().into_iter().for_each(|phi| rewriter.remove_incoming(phi, preheader));
    let phis = rewrite_uses_of_cloned_insts(rewriter, rotation, preheader, &entry_values, |block| {
        loops.contains(loop_id, block)
    });
    rewriter.fold_single_entry_phis(header);
    rewriter.remove_trivial_phis(&phis);

    rewriter.merge_into_predecessor(header);
    if guard.is_some() {
        restore_simplified_form(rewriter, analyses, loop_id, preheader, new_header, exit);
    }
}

/// An existing `!llvm.loop` on `new_latch` belongs to an outer loop, whose header it exits to.
fn move_loop_id(rewriter: &mut Rewriter, old_latch: InstId, new_latch: InstId) {
    rewriter.drop_attachments(new_latch, |name| name == "llvm.loop");
    rewriter.move_attachment(old_latch, new_latch, "llvm.loop");
}

/// A lifetime marker must refer to its alloca directly, but other blocks will use a header's alloca through a phi.
fn drop_header_lifetime_markers(rewriter: &mut Rewriter, header: BlockId) {
    let mut invalid_markers = Vec::new();
    for &alloca in rewriter[header].insts.iter().filter(|&&inst| rewriter[inst].opcode == Opcode::Alloca) {
        let analyses = rewriter.analyses();
        let users = rewriter.iter_uses(Value::Inst(alloca)).map(|value_use| value_use.user);
        let markers: Vec<_> = users.filter(|&user| analyses.is_lifetime_marker(user)).collect();
        if markers.iter().any(|&marker| rewriter[marker].block != header) {
            invalid_markers.extend(markers);
        }
    }
    rewriter.erase_insts(&invalid_markers);
}

/// Clones the header without its branch into `preheader`. Clones that simplify to an existing value are erased.
fn clone_header_into_preheader(
    rewriter: &mut Rewriter,
    rotation: &Rotation,
    hoisted: &[InstId],
    preheader: BlockId,
) -> EntryValues {
    let mut entry_values = EntryValues::default();
    for inst in rewriter[rotation.header].insts.clone() {
        if rewriter[inst].opcode == Opcode::Phi {
            let value = rewriter.get_incoming_value_for_block(inst, preheader);
            entry_values.extend(value.map(|value| {
                (Value::Inst(inst), rewriter.materialize_if_thread_dependent(InsertPosition::End(preheader), value))
            }));
        } else if hoisted.binary_search(&inst).is_ok() {
            rewriter.move_to(inst, InsertPosition::End(preheader));
        } else if inst != rotation.branch {
            let copy = rewriter.clone_to(inst, InsertPosition::End(preheader));
            remap_operands(rewriter, copy, &entry_values);
            let folded = rewriter.simplify_instruction(copy).inspect(|_| rewriter.erase_inst(copy));
            let value = folded.map_or(Value::Inst(copy), |value| {
                rewriter.materialize_if_thread_dependent(InsertPosition::End(preheader), value)
            });
            entry_values.insert(Value::Inst(inst), value);
        }
    }
    entry_values
}

fn remap_operands(rewriter: &mut Rewriter, inst: InstId, values: &EntryValues) {
    for index in 0..rewriter.get_all_operands(inst).len() {
        if let Some(&value) = values.get(&rewriter.get_all_operands(inst)[index].value) {
            rewriter.set_operand(inst, index, value);
        }
    }
}

/// Rewrites the uses of each header value to a phi of its clone and its value from the previous iteration. Returns the
/// new phis.
fn rewrite_uses_of_cloned_insts(
    rewriter: &mut Rewriter,
    &Rotation { header, new_header, .. }: &Rotation,
    preheader: BlockId,
    entry_values: &EntryValues,
    is_in_loop: impl Fn(BlockId) -> bool,
) -> Vec<InstId> {
    let (mut header_phis, mut phis) = (EntryValues::default(), Vec::new());
    let insts = rewriter[header].insts.clone();
    for &inst in &insts {
        let (value, ty) = (Value::Inst(inst), rewriter[inst].ty.clone());
        let Some(&on_entry) = entry_values.get(&value) else { continue };
        let uses: Vec<_> =
            rewriter.iter_uses(value).filter(|value_use| value_use.get_block(rewriter) != header).collect();
        let debug_uses: Vec<_> = rewriter
            .get_debug_uses(value)
            .into_iter()
            .filter(|value_use| rewriter[value_use.user].block != header)
            .collect();
        if !uses.is_empty() {
            let name = derive_name(rewriter, value, "");
            let phi = rewriter.create_phi(new_header, &name, ty.clone(), &[(on_entry, preheader), (value, header)]);
            uses.into_iter()
                .for_each(|value_use| rewriter.set_operand(value_use.user, value_use.index, Value::Inst(phi)));
            header_phis.insert(value, Value::Inst(phi));
            phis.push(phi);
        }
        // Debug info must not cause a phi.
        for value_use in debug_uses {
            let location = header_phis.get(&value).copied().filter(|_| is_in_loop(rewriter[value_use.user].block));
            let location = location.unwrap_or_else(|| rewriter.intern_poison(ty.clone()));
            rewriter.set_operand(value_use.user, value_use.index, location);
        }
    }
    let describes_phi_value = |&inst: &InstId| {
        let has_phi = |operand: &irlens_ir::Operand| header_phis.contains_key(&operand.value);
        rewriter[inst].is_debug() && matches!(rewriter.get_wrapped_operands(inst), [operand] if has_phi(operand))
    };
    for record in insts.into_iter().rev().filter(describes_phi_value).collect::<Vec<_>>() {
        let copy = rewriter.clone_to(record, InsertPosition::Start(new_header));
        remap_operands(rewriter, copy, &header_phis);
    }
    phis
}

/// The guard has two successors, so the loop needs a new preheader and new exit blocks.
fn restore_simplified_form(
    rewriter: &mut Rewriter,
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    guard: BlockId,
    new_header: BlockId,
    exit: BlockId,
) {
    rewriter.split_predecessors(new_header, &[guard], ".lr.ph");
    let mut exiting_blocks = rewriter.get_predecessors(exit);
    exiting_blocks.retain(|&from| from != guard);
    exiting_blocks.dedup();
    for from in exiting_blocks {
        let Some(new_exit) = rewriter.split_edge(from, exit) else { continue };
        // Preserves LCSSA form for the values that the old exit block received through a phi.
        for block_use in rewriter.get_uses(Value::Block(new_exit)) {
            let Some(phi) = rewriter.as_phi(block_use.user) else { continue };
            let is_original_phi = analyses.function.insts.is_valid(block_use.user);
            let value = phi.get_incoming_value_for_operand(block_use.index);
            if is_original_phi
                && value.as_inst().is_some_and(|inst| analyses.loop_info().contains(loop_id, rewriter[inst].block))
            {
                let incoming: Vec<_> = rewriter.iter_predecessors(new_exit).map(|from| (value, from)).collect();
                let lcssa_phi = rewriter.create_phi(new_exit, "split", rewriter[block_use.user].ty.clone(), &incoming);
                // A phi's incoming value is the operand before its incoming block.
                rewriter.set_operand(block_use.user, block_use.index - 1, Value::Inst(lcssa_phi));
            }
        }
    }
}
