//! Applies the steps of a `hoist-common` plan.

use irlens_ir::{BlockId, InstId, Opcode, Value};
use irlens_rewrite::{InsertPosition, Rewriter, derive_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::legality::{HoistStep, HoistStepKind};
use crate::utils::simplify_cfg::{
    CfgView, InstGroup, Worklist, create_select, erase_dead_branch, is_unused_block, merge_group,
};

/// Hoists into `block` from its successors.
pub fn apply_steps(worklist: &mut Worklist, block: BlockId, steps: Vec<(InstId, HoistStep)>) {
    let (Some((_, first_step)), Some(branch)) = (steps.first(), worklist.rewriter.get_terminator(block)) else {
        return;
    };
    let successors: Vec<BlockId> = first_step.group.iter().map(|&inst| worklist.rewriter[inst].block).collect();
    let (mut groups, mut speculated_insts) = (Vec::new(), Vec::new());
    let (mut terminators, mut suspend_merge) = (None, None);
    for (inst, step) in steps {
        groups.extend(step.leading_records);
        match step.kind {
            HoistStepKind::Hoist { is_speculated } => {
                groups.push(step.group);
                speculated_insts.extend(is_speculated.then_some(inst));
            }
            HoistStepKind::ReplaceBranch => terminators = Some(step.group),
            HoistStepKind::MergeSuspends { groups_after } => suspend_merge = Some((step.group, groups_after)),
        }
        groups.extend(step.trailing_records);
    }

    hoist_groups(worklist.rewriter, branch, &groups);
    speculated_insts.into_iter().for_each(|inst| worklist.rewriter.drop_ub_implying_attrs_and_metadata(inst));
    if let Some(terminators) = terminators {
        replace_branch(worklist, branch, &terminators);
        worklist.schedule_cleanup(&[block]);
    } else {
        if let Some((suspends, groups_after)) = suspend_merge {
            let new_blocks = merge_suspends(worklist, branch, &successors, suspends, groups_after.as_deref());
            worklist.schedule_cleanup(&new_blocks);
            worklist.enqueue_with_neighbors(new_blocks[0]);
        }
        worklist.schedule_cleanup(&successors);
    }
    worklist.enqueue_with_neighbors(block);
}

fn hoist_groups(rewriter: &mut Rewriter, branch: InstId, groups: &[InstGroup]) {
    groups.iter().for_each(|group| merge_group(rewriter, group));
    rewriter.erase_insts(&groups.iter().flat_map(|group| group[1..].iter().copied()).collect::<Vec<_>>());
    rewriter.move_insts(&groups.iter().map(|group| group[0]).collect::<Vec<_>>(), InsertPosition::Before(branch));
}

/// Replaces `branch` with the first of `terminators`, and schedules their now empty blocks for erasure.
fn replace_branch(worklist: &mut Worklist, branch: InstId, terminators: &[InstId]) {
    merge_group(worklist.rewriter, terminators);
    let successors: Vec<BlockId> = terminators.iter().map(|&inst| worklist.rewriter[inst].block).collect();
    let phi_values = worklist.collect_outgoing_values(worklist.rewriter, &successors);
    let rewriter = &mut *worklist.rewriter;
    let block = rewriter[branch].block;
    let is_first_true_successor =
        rewriter.as_cond_br(branch).is_some_and(|branch| branch.true_successor() == Some(successors[0]));
    let (mut selects, mut merged_values) = (FxHashMap::default(), FxHashMap::default());
    for (phi, values) in phi_values {
        // The values can differ only for the two successors of a `br`.
        let pair = if is_first_true_successor { [values[0], values[1]] } else { [values[1], values[0]] };
        merged_values.insert(phi, *selects.entry(pair).or_insert_with(|| create_select(rewriter, branch, pair, phi)));
    }
    for block_use in rewriter.get_uses(Value::Block(successors[0])) {
        if rewriter[block_use.user].opcode == Opcode::Phi {
            rewriter.set_operand(block_use.user, block_use.index - 1, merged_values[&block_use.user]);
            rewriter.set_operand(block_use.user, block_use.index, Value::Block(block));
        }
    }
    let successor_set: FxHashSet<BlockId> = successors.iter().copied().collect();
    let mut unreachable_cases: Vec<BlockId> =
        rewriter.iter_successors(block).filter(|successor| !successor_set.contains(successor)).collect();
    unreachable_cases.sort_unstable();
    unreachable_cases.dedup();
    rewriter.erase_insts(&terminators[1..]);
    rewriter.move_to(terminators[0], InsertPosition::After(branch));
    erase_dead_branch(rewriter, branch);
    unreachable_cases.retain(|&case| is_unused_block(rewriter, case));
    worklist.schedule_erasure(&[unreachable_cases, successors].concat());
}

/// Splits `successors` at their `suspends`, inserts a merge block that ends in a clone of `branch`, and hoists into
/// that block. Returns the new blocks, the merge block first.
fn merge_suspends(
    worklist: &mut Worklist,
    branch: InstId,
    successors: &[BlockId],
    suspends: InstGroup,
    groups_after: Option<&[InstGroup]>,
) -> Vec<BlockId> {
    let rewriter = &mut *worklist.rewriter;
    let branch_block = Value::Block(rewriter[branch].block);
    let merge_block =
        rewriter.create_block_after(&derive_name(rewriter, branch_block, ".suspend"), successors[successors.len() - 1]);
    let mut resume_blocks = FxHashMap::default();
    for (&successor, &suspend) in successors.iter().zip(&suspends) {
        let resume_block = rewriter.split_block(suspend, &derive_name(rewriter, Value::Block(successor), ".resumed"));
        rewriter.replace_successor(successor, resume_block, merge_block);
        resume_blocks.insert(successor, resume_block);
    }
    let cloned_branch = clone_branch(rewriter, branch, merge_block, &resume_blocks);
    hoist_groups(rewriter, cloned_branch, &[suspends]);
    let Some((terminators, groups)) = groups_after.and_then(<[_]>::split_last) else {
        return [merge_block].into_iter().chain(resume_blocks.into_values()).collect();
    };
    hoist_groups(rewriter, cloned_branch, groups);
    // On the resume and destroy paths the frame is live, so the original condition can be tested again.
    for index in 0..rewriter.get_operands(terminators[0]).len() {
        let get_target =
            |(&successor, &inst): (&BlockId, &InstId)| Some((successor, rewriter.get_operand(inst, index).as_block()?));
        let targets: FxHashMap<BlockId, BlockId> = successors.iter().zip(terminators).filter_map(get_target).collect();
        if targets.values().any(|target| *target != targets[&successors[0]]) {
            let dispatch = rewriter.create_block_after(&derive_name(rewriter, branch_block, ".dispatch"), merge_block);
            clone_branch(rewriter, branch, dispatch, &targets);
            terminators.iter().for_each(|&inst| rewriter.set_operand(inst, index, Value::Block(dispatch)));
        }
    }
    replace_branch(worklist, cloned_branch, terminators);
    vec![merge_block]
}

/// Terminates `block` with a clone of `branch` whose successors are mapped through `targets`.
fn clone_branch(
    rewriter: &mut Rewriter,
    branch: InstId,
    block: BlockId,
    targets: &FxHashMap<BlockId, BlockId>,
) -> InstId {
    let clone = rewriter.clone_to(branch, InsertPosition::End(block));
    for index in 0..rewriter.get_operands(clone).len() {
        if let Some(&target) =
            rewriter.get_operand(clone, index).as_block().and_then(|successor| targets.get(&successor))
        {
            rewriter.set_operand(clone, index, Value::Block(target));
        }
    }
    clone
}
