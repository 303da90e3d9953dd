//! Applies the steps of a `sink-common` plan.

use irlens_ir::{BlockId, InstId, Opcode, Value};
use irlens_rewrite::{InsertPosition, Rewriter, derive_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::legality::{SinkStep, SinkStepKind};
use crate::utils::simplify_cfg::{
    InstGroup, Worklist, collect_incoming_values, erase_blocks, is_unused_block, iter_differing_operands,
    iter_operand_values, merge_group,
};

/// Sinks into `block` from its predecessors.
pub fn apply_steps(worklist: &mut Worklist, block: BlockId, steps: Vec<(InstId, SinkStep)>) {
    let Some(kind) = steps.first().map(|(_, step)| step.kind) else { return };
    let groups: Vec<InstGroup> = steps.into_iter().map(|(_, step)| step.group).collect();
    match kind {
        SinkStepKind::MergeInvokes => merge_invokes(worklist, block, &groups),
        SinkStepKind::Sink { needs_split, changes_iteration } => {
            let rewriter = &mut *worklist.rewriter;
            let predecessors: Vec<BlockId> = groups[0].iter().map(|&inst| rewriter[inst].block).collect();
            let destination =
                if needs_split { split_predecessors(rewriter, block, &predecessors) } else { Some(block) };
            let Some(destination) = destination else { return };
            sink_groups(rewriter, destination, &predecessors, &groups, changes_iteration);
            worklist.schedule_cleanup(&predecessors);
            worklist.enqueue_with_neighbors(destination);
        }
    }
}

/// Moves `groups`, which are in program order, from `predecessors` to the start of `destination`.
fn sink_groups(
    rewriter: &mut Rewriter,
    destination: BlockId,
    predecessors: &[BlockId],
    groups: &[InstGroup],
    changes_iteration: bool,
) {
    // A phi of a group's results is redundant once the group is merged.
    let mut redundant_phis: Vec<(InstId, InstId)> = Vec::new();
    for group in groups.iter().rev() {
        let users = rewriter.iter_uses(Value::Inst(group[0])).map(|inst_use| inst_use.user);
        redundant_phis.extend(users.filter(|&user| rewriter[user].opcode == Opcode::Phi).map(|phi| (phi, group[0])));
    }
    merge_operands(rewriter, destination, predecessors, groups);
    groups.iter().rev().for_each(|group| merge_group(rewriter, group));
    if changes_iteration {
        groups.iter().rev().for_each(|group| rewriter.drop_per_iteration_metadata(group[0]));
    }
    redundant_phis.iter().for_each(|&(phi, merged)| rewriter.replace_all_uses(Value::Inst(phi), Value::Inst(merged)));
    let duplicates = groups.iter().rev().flat_map(|group| group[1..].iter().copied());
    rewriter.erase_insts(&duplicates.chain(redundant_phis.iter().map(|&(phi, _)| phi)).collect::<Vec<_>>());
    rewriter.move_insts(&groups.iter().map(|group| group[0]).collect::<Vec<_>>(), InsertPosition::Start(destination));
}

/// Inserts a new block between `predecessors` and `block`. If they are latches, the new block becomes the latch.
fn split_predecessors(rewriter: &mut Rewriter, block: BlockId, predecessors: &[BlockId]) -> Option<BlockId> {
    let branches: Vec<InstId> =
        predecessors.iter().filter_map(|&predecessor| rewriter.get_terminator(predecessor)).collect();
    let new_block = rewriter.split_predecessors(block, predecessors, ".sink.split")?;
    // Loop metadata such as `llvm.loop.mustprogress` holds for the loop only if all latches have it.
    let get_loop_id = |&branch: &InstId| rewriter.get_metadata(branch, "llvm.loop");
    if branches.iter().all(|branch| get_loop_id(branch) == get_loop_id(&branches[0])) {
        rewriter.copy_attachments(branches[0], rewriter.get_terminator(new_block)?, |name| name == "llvm.loop");
    }
    branches.iter().for_each(|&branch| rewriter.drop_attachments(branch, |name| name == "llvm.loop"));
    Some(new_block)
}

/// Replaces each differing operand of the first instruction of each group with a phi in `block`, or with the merged
/// instruction if the operands are themselves one of `groups`.
fn merge_operands(rewriter: &mut Rewriter, block: BlockId, predecessors: &[BlockId], groups: &[InstGroup]) {
    let reusable_phis = collect_incoming_values(rewriter, block, predecessors)
        .into_iter()
        .filter(|&(phi, _)| rewriter[phi].flags.is_empty());
    let mut merged_values: FxHashMap<Vec<Value>, InstId> = reusable_phis.map(|(phi, values)| (values, phi)).collect();
    merged_values.extend(groups.iter().map(|group| (group.iter().map(|&inst| Value::Inst(inst)).collect(), group[0])));
    for group in groups {
        for index in iter_differing_operands(rewriter, group).collect::<Vec<_>>() {
            let values: Vec<Value> = iter_operand_values(rewriter, group, index).collect();
            let merged = *merged_values.entry(values).or_insert_with_key(|values| {
                let named_value = values.iter().copied().find(|&value| rewriter.get_local_name(value).is_some());
                let name = named_value.map_or(".sink".to_owned(), |value| derive_name(rewriter, value, ".sink"));
                let incoming: Vec<_> = values.iter().copied().zip(predecessors.iter().copied()).collect();
                rewriter.create_phi(block, &name, rewriter.get_operands(group[0])[index].ty.clone(), &incoming)
            });
            rewriter.set_operand(group[0], index, Value::Inst(merged));
        }
    }
}

/// Moves the first `invoke` of each group into a new block, to which the blocks of the whole group then branch.
fn merge_invokes(worklist: &mut Worklist, landing_pad: BlockId, groups: &[InstGroup]) {
    // The new incoming block for each old one, or `None` if its phi entries are removed.
    let mut new_incoming_blocks: FxHashMap<BlockId, Option<BlockId>> = FxHashMap::default();
    let mut destinations = FxHashSet::from_iter([landing_pad]);
    for group in groups {
        let rewriter = &mut *worklist.rewriter;
        let blocks: Vec<BlockId> = group.iter().map(|&invoke| rewriter[invoke].block).collect();
        destinations.extend(group.iter().filter_map(|&invoke| rewriter.as_invoke(invoke)?.normal_dest()));
        let name = derive_name(rewriter, Value::Block(blocks[0]), ".invoke");
        let invoke_block = rewriter.create_block_after(&name, blocks[0]);
        merge_operands(rewriter, invoke_block, &blocks, std::slice::from_ref(group));
        for &invoke in group {
            let branch = rewriter.builder(InsertPosition::After(invoke)).create_br(invoke_block);
            rewriter.copy_attachments(invoke, branch, |name| name == "dbg");
        }
        merge_group(rewriter, group);
        rewriter.erase_insts(&group[1..]);
        rewriter.move_to(group[0], InsertPosition::End(invoke_block));
        new_incoming_blocks.extend(blocks.iter().map(|&block| (block, (block == blocks[0]).then_some(invoke_block))));
        worklist.schedule_cleanup(&blocks);
        worklist.enqueue_with_neighbors(invoke_block);
    }
    let rewriter = &mut *worklist.rewriter;
    let remap_entry = |(value, block): (Value, BlockId)| {
        Some((value, new_incoming_blocks.get(&block).copied().unwrap_or(Some(block))?))
    };
    for &destination in &destinations {
        for phi in rewriter.iter_phis(destination).collect::<Vec<_>>() {
            let incoming: Vec<_> = rewriter.iter_incoming(phi).filter_map(remap_entry).collect();
            rewriter.set_incoming(phi, &incoming);
        }
    }
    let dead_blocks: Vec<BlockId> =
        destinations.into_iter().filter(|&block| is_unused_block(rewriter, block)).collect();
    erase_blocks(rewriter, &dead_blocks);
}
