//! Removes the empty blocks and redundant branches that hoisting and sinking leave. Other blocks are not modified.

use std::collections::{BTreeMap, BTreeSet};

use irlens_analysis::memory::may_trap;
use irlens_ir::{BlockId, Function, InstId, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::collect_incoming_values;
use crate::utils::instructions::is_debug_declare;
use irlens_rewrite::{InsertPosition, Rewriter, derive_name};

/// Up to this number of blocks, erasing them individually is cheaper than one pass over the layout.
const MAX_INDIVIDUALLY_ERASED_BLOCKS: usize = 8;

/// Whether `block` ends in an unconditional branch.
pub fn has_unconditional_branch(function: &Function, block: BlockId) -> bool {
    function.get_terminator(block).is_some_and(|terminator| function.as_uncond_br(terminator).is_some())
}

/// Stops at the second distinct predecessor, because a block may have thousands.
pub(super) fn get_unique_predecessor(rewriter: &Rewriter, block: BlockId) -> Option<BlockId> {
    let mut predecessors = rewriter.iter_predecessors(block);
    let first = predecessors.next()?;
    predecessors.all(|predecessor| predecessor == first).then_some(first)
}

/// The number of phi entries that may still be rebuilt in order to remove blocks. Without this limit, merge blocks that
/// are nested thousands deep would be folded one level at a time, in quadratic time.
pub struct PhiRewriteBudget(usize);

impl PhiRewriteBudget {
    pub fn new(function: &Function) -> PhiRewriteBudget {
        PhiRewriteBudget(100_000 + 8 * function.operand_pool.len())
    }

    fn try_consume(&mut self, entry_count: usize, block_count: usize) -> bool {
        const FREE_ENTRIES_PER_BLOCK: usize = 64;
        let remaining = self.0.checked_sub(entry_count.saturating_sub(FREE_ENTRIES_PER_BLOCK * block_count));
        remaining.map(|remaining| self.0 = remaining).is_some()
    }
}

/// Removes the empty blocks among `candidates`, and folds the branches that this makes redundant. Returns the blocks
/// that changed.
pub fn remove_empty_blocks(
    rewriter: &mut Rewriter,
    mut candidates: Vec<BlockId>,
    budget: &mut PhiRewriteBudget,
) -> Vec<BlockId> {
    let mut changed = Vec::new();
    while !candidates.is_empty() {
        candidates.sort_unstable();
        candidates.dedup();
        let mut by_target: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
        for block in candidates.drain(..) {
            if let Some(target) = get_unconditional_successor(rewriter, block) {
                by_target.entry(target).or_default().push(block);
            }
        }
        let mut targets = BTreeSet::new();
        for (target, blocks) in by_target {
            let (blocks, stale): (Vec<_>, Vec<_>) =
                blocks.into_iter().partition(|&block| get_unconditional_successor(rewriter, block) == Some(target));
            // The target of these blocks was removed earlier in this round.
            candidates.extend(stale);
            if blocks.is_empty() {
                continue;
            }
            let predecessors = bypass_empty_blocks(rewriter, &blocks, target, budget);
            candidates.extend(fold_branches(rewriter, &predecessors, target));
            targets.insert(target);
            changed.extend((!predecessors.is_empty()).then_some(target));
            changed.extend(predecessors);
        }
        changed.extend(merge_block_chains(rewriter, &targets));
    }
    // A `switch` is a predecessor once for each of its cases.
    let mut seen = FxHashSet::default();
    changed.retain(|&block| seen.insert(block));
    changed
}

/// Merges each of `blocks` into its unique predecessor, if that ends in an unconditional branch. Returns the blocks
/// that were merged into.
fn merge_block_chains(rewriter: &mut Rewriter, blocks: &BTreeSet<BlockId>) -> Vec<BlockId> {
    let get_edge = |&block: &BlockId| {
        let predecessor = get_unique_predecessor(rewriter, block)?;
        has_unconditional_branch(rewriter, predecessor).then_some((predecessor, block))
    };
    let next_blocks: BTreeMap<BlockId, BlockId> = blocks.iter().filter_map(get_edge).collect();
    let successors: FxHashSet<BlockId> = next_blocks.values().copied().collect();
    // Start at the head of each chain, so that no instruction moves twice.
    let chain_heads = next_blocks.keys().copied().filter(|block| !successors.contains(block));
    let mut merged_blocks = Vec::new();
    for chain_head in chain_heads {
        for &block in std::iter::successors(next_blocks.get(&chain_head), |block| next_blocks.get(block)) {
            merged_blocks.extend(rewriter.merge_into_predecessor(block));
        }
    }
    merged_blocks
}

/// Erases `blocks`, which must have no predecessors. It avoids quadratic time both for many small calls and for one
/// large call.
pub fn erase_blocks(rewriter: &mut Rewriter, blocks: &[BlockId]) {
    let chunk_size = if blocks.len() > MAX_INDIVIDUALLY_ERASED_BLOCKS { blocks.len() } else { 1 };
    blocks.chunks(chunk_size).for_each(|chunk| rewriter.erase_blocks(chunk));
}

/// Whether no instruction and no `blockaddress` refers to `block`.
pub fn is_unused_block(rewriter: &Rewriter, block: BlockId) -> bool {
    rewriter.iter_uses(Value::Block(block)).next().is_none() && !rewriter.is_address_taken(block)
}

fn get_unconditional_successor(function: &Function, block: BlockId) -> Option<BlockId> {
    function
        .iter_successors(block)
        .next()
        .filter(|&target| target != block && has_unconditional_branch(function, block))
}

/// Whether `block` contains only debug values, its branch, and phis that are used only by the phis of `target`.
fn is_empty_block(rewriter: &Rewriter, block: BlockId, target: BlockId) -> bool {
    let is_removable = |&inst: &InstId| match rewriter[inst].opcode {
        Opcode::Phi => rewriter.iter_uses(Value::Inst(inst)).all(|value_use| {
            rewriter[value_use.user].block == target && value_use.get_incoming_block(rewriter) == Some(block)
        }),
        Opcode::Br => rewriter.get_metadata(inst, "llvm.loop").is_none(),
        _ => rewriter[inst].is_debug() && !is_debug_declare(rewriter, inst),
    };
    rewriter[block].insts.iter().all(is_removable)
        && rewriter.entry() != Some(block)
        && !rewriter.is_address_taken(block)
}

/// Redirects the edges into the empty blocks among `blocks` to `target`. Returns the predecessors that changed.
fn bypass_empty_blocks(
    rewriter: &mut Rewriter,
    blocks: &[BlockId],
    target: BlockId,
    budget: &mut PhiRewriteBudget,
) -> Vec<BlockId> {
    let blocks: Vec<BlockId> =
        blocks.iter().copied().filter(|&block| is_empty_block(rewriter, block, target)).collect();
    let phis: Vec<InstId> = rewriter.iter_phis(target).take_while(|_| !blocks.is_empty()).collect();
    let old_entries = phis.first().and_then(|&phi| rewriter.as_phi(phi)).map_or(0, |phi| phi.incoming_count());
    let new_entries: usize = blocks.iter().map(|&block| rewriter.iter_predecessors(block).count()).sum();
    if !budget.try_consume((old_entries + new_entries) * phis.len().max(1), blocks.len()) {
        return Vec::new();
    }
    let mut values: FxHashMap<BlockId, Vec<Value>> = FxHashMap::default();
    for (index, &phi) in phis.iter().enumerate() {
        for (value, incoming_block) in rewriter.iter_incoming(phi) {
            values.entry(incoming_block).or_insert_with(|| vec![Value::Missing; phis.len()])[index] = value;
        }
    }
    let mut edges_by_block: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
    let mut predecessors = Vec::new();
    for &block in &blocks {
        let edges = rewriter.get_predecessors(block);
        let Some(forwarded) = compute_forwarded_values(rewriter, block, &edges, &phis, &values) else { continue };
        for value_use in rewriter.get_uses(Value::Block(block)) {
            if rewriter[value_use.user].opcode.is_terminator() {
                rewriter.set_operand(value_use.user, value_use.index, Value::Block(target));
            }
        }
        predecessors.extend(forwarded.iter().map(|&(predecessor, _)| predecessor));
        values.extend(forwarded);
        edges_by_block.insert(block, edges);
    }
    for (index, &phi) in phis.iter().enumerate().filter(|_| !edges_by_block.is_empty()) {
        let old_blocks: Vec<BlockId> = rewriter.iter_incoming(phi).map(|(_, incoming_block)| incoming_block).collect();
        let new_blocks = old_blocks.iter().flat_map(|incoming_block| {
            edges_by_block.get(incoming_block).map_or(std::slice::from_ref(incoming_block), Vec::as_slice)
        });
        let incoming: Vec<_> = new_blocks
            .filter_map(|&incoming_block| Some((values.get(&incoming_block)?[index], incoming_block)))
            .collect();
        rewriter.set_incoming(phi, &incoming);
    }
    let bypassed_blocks: Vec<BlockId> = blocks.into_iter().filter(|block| edges_by_block.contains_key(block)).collect();
    erase_blocks(rewriter, &bypassed_blocks);
    predecessors.sort_unstable();
    predecessors.dedup();
    predecessors
}

/// The incoming values of the target's `phis` from each predecessor of the empty `block`, once that is bypassed, or
/// `None` if it cannot be bypassed. If both successors of a `br` would then be the target, this inserts selects.
fn compute_forwarded_values(
    rewriter: &mut Rewriter,
    block: BlockId,
    edges: &[BlockId],
    phis: &[InstId],
    values: &FxHashMap<BlockId, Vec<Value>>,
) -> Option<Vec<(BlockId, Vec<Value>)>> {
    let mut predecessors = edges.to_vec();
    predecessors.dedup();
    let branches: Vec<InstId> =
        predecessors.iter().map(|&predecessor| rewriter.get_terminator(predecessor)).collect::<Option<_>>()?;
    // A latch that exits to the header of another loop would apply its `!llvm.loop` to that loop too.
    let can_redirect = |&branch: &InstId| {
        matches!(rewriter[branch].opcode, Opcode::Br | Opcode::Switch | Opcode::Invoke)
            && rewriter.get_metadata(branch, "llvm.loop").is_none()
    };
    if !branches.iter().all(can_redirect) {
        return None;
    }
    let block_phi_values: FxHashMap<InstId, Vec<Value>> =
        collect_incoming_values(rewriter, block, &predecessors).into_iter().collect();
    let target_values = values.get(&block).map_or(&[][..], Vec::as_slice);
    let forward_values = |(index, &predecessor): (usize, &BlockId)| {
        let translate = |&value: &Value| {
            value
                .as_inst()
                .and_then(|phi| block_phi_values.get(&phi))
                .map_or(value, |incoming_values| incoming_values[index])
        };
        (predecessor, target_values.iter().map(translate).collect::<Vec<_>>())
    };
    let mut forwarded: Vec<_> = predecessors.iter().enumerate().map(forward_values).collect();
    // A constant that may trap must not be evaluated on a path that did not evaluate it before.
    if forwarded.iter().flat_map(|(_, forwarded_values)| forwarded_values).any(|&value| may_trap(rewriter, value)) {
        return None;
    }
    if forwarded
        .iter()
        .all(|(predecessor, forwarded_values)| values.get(predecessor).is_none_or(|direct| direct == forwarded_values))
    {
        return Some(forwarded);
    }
    let ([(predecessor, forwarded_values)], &[branch]) = (&mut forwarded[..], &branches[..]) else { return None };
    if rewriter[branch].opcode != Opcode::Br || values.get(predecessor)?.iter().any(|&value| may_trap(rewriter, value))
    {
        return None;
    }
    let is_true_successor = rewriter.as_cond_br(branch).is_some_and(|branch| branch.true_successor() == Some(block));
    for ((value, &direct), &phi) in forwarded_values.iter_mut().zip(values.get(predecessor)?).zip(phis) {
        let pair = if is_true_successor { [*value, direct] } else { [direct, *value] };
        *value = create_select(rewriter, branch, pair, phi);
    }
    Some(forwarded)
}

/// Inserts a select on the condition of `branch` before it, named after `phi`. Equal values need no select.
pub fn create_select(rewriter: &mut Rewriter, branch: InstId, [if_true, if_false]: [Value; 2], phi: InstId) -> Value {
    if if_true == if_false {
        return if_true;
    }
    let name = derive_name(rewriter, Value::Inst(phi), ".select");
    let (ty, condition) = (rewriter[phi].ty.clone(), rewriter.get_branch_condition(branch).unwrap_or(Value::Missing));
    let select =
        rewriter.builder(InsertPosition::Before(branch)).create_select(&ty, condition, if_true, if_false, &name);
    rewriter.copy_attachments(branch, select, |name| matches!(name, "prof" | "unpredictable" | "dbg"));
    Value::Inst(select)
}

/// Makes each branch of `predecessors` unconditional if all its successors are `target`. Returns the blocks that
/// changed.
fn fold_branches(rewriter: &mut Rewriter, predecessors: &[BlockId], target: BlockId) -> Vec<BlockId> {
    let get_foldable_branch = |&block: &BlockId| {
        let branch = rewriter.get_terminator(block)?;
        let is_conditional = rewriter.get_branch_condition(branch).is_some();
        (is_conditional && rewriter.iter_successors(block).all(|successor| successor == target))
            .then_some((block, branch))
    };
    let folded: BTreeMap<BlockId, InstId> = predecessors.iter().filter_map(get_foldable_branch).collect();
    for phi in rewriter.iter_phis(target).take_while(|_| !folded.is_empty()).collect::<Vec<_>>() {
        let mut seen = FxHashSet::default();
        rewriter.retain_incoming(phi, |_, incoming_block| {
            !folded.contains_key(&incoming_block) || seen.insert(incoming_block)
        });
    }
    for &branch in folded.values() {
        let new_branch = rewriter.builder(InsertPosition::After(branch)).create_br(target);
        rewriter.copy_attachments(branch, new_branch, |name| name == "dbg");
        erase_dead_branch(rewriter, branch);
    }
    folded.into_keys().collect()
}

/// Erases `branch`, which another terminator has replaced, and the instructions that become trivially dead.
pub fn erase_dead_branch(rewriter: &mut Rewriter, branch: InstId) {
    let mut dead = vec![branch];
    while let Some(inst) = dead.pop() {
        let operands: Vec<InstId> =
            rewriter.get_operands(inst).iter().filter_map(|operand| operand.value.as_inst()).collect();
        rewriter.erase_inst(inst);
        let analyses = rewriter.extended_analyses();
        let is_dead = |&operand: &InstId| {
            !rewriter.is_erased(operand)
                && rewriter.iter_uses(Value::Inst(operand)).next().is_none()
                && analyses.would_be_trivially_dead(operand)
        };
        dead.extend(operands.into_iter().filter(is_dead));
    }
}
