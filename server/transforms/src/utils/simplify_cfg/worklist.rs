//! Visits blocks until a fixed point is reached, as `simplifycfg` does.

use std::borrow::Cow;
use std::collections::VecDeque;

use irlens_analysis::{Cfg, FunctionAnalyses, Use};
use irlens_ir::{BlockId, InstId, Value};
use rustc_hash::FxHashSet;

use super::cfg_cleanup::{PhiRewriteBudget, erase_blocks, get_unique_predecessor, remove_empty_blocks};
use super::cfg_view::{CfgView, may_mix_forward_and_back_edges};
use crate::plan::{Selection, Site};
use irlens_rewrite::Rewriter;

pub struct Worklist<'r, 'a> {
    pub rewriter: &'r mut Rewriter<'a>,
    /// The CFG before the first rewrite.
    initial_cfg: Cfg,
    has_cycle: bool,
    unreachable_blocks: FxHashSet<BlockId>,
    /// First in, first out, so that a large `switch` is planned once for all the changes in its cases.
    queue: VecDeque<BlockId>,
    queued: FxHashSet<BlockId>,
    cleanup_candidates: Vec<BlockId>,
    dead_blocks: Vec<BlockId>,
    revisits_blocks: bool,
}

impl<'r, 'a> Worklist<'r, 'a> {
    /// Calls `visit` for the selected block, or for all blocks and again for those that a rewrite affects.
    pub fn visit_blocks(
        rewriter: &'r mut Rewriter<'a>,
        selection: Selection,
        mut visit: impl FnMut(&mut Self, BlockId),
    ) {
        let cfg = rewriter.cfg().clone();
        let unreachable_blocks = rewriter.layout.iter().copied().filter(|&block| !cfg.is_reachable(block)).collect();
        let queue: VecDeque<_> =
            rewriter.layout.iter().copied().filter(|&block| selection.includes_site(Site::Block(block))).collect();
        let mut budget = PhiRewriteBudget::new(rewriter);
        let mut worklist = Worklist {
            rewriter,
            has_cycle: cfg.has_cycle(),
            initial_cfg: cfg,
            unreachable_blocks,
            queued: queue.iter().copied().collect(),
            queue,
            cleanup_candidates: Vec::new(),
            dead_blocks: Vec::new(),
            revisits_blocks: selection == Selection::All,
        };
        while !worklist.queue.is_empty() {
            while let Some(block) = worklist.queue.pop_front() {
                worklist.queued.remove(&block);
                if !worklist.rewriter.is_block_erased(block) && !worklist.unreachable_blocks.contains(&block) {
                    visit(&mut worklist, block);
                }
            }
            erase_blocks(worklist.rewriter, &std::mem::take(&mut worklist.dead_blocks));
            for block in
                remove_empty_blocks(worklist.rewriter, std::mem::take(&mut worklist.cleanup_candidates), &mut budget)
            {
                worklist.enqueue_with_neighbors(block);
            }
        }
    }

    /// For queries about single instructions of the current function. Use [`CfgView`] for edges and uses.
    pub fn analyses(&self) -> FunctionAnalyses<'_> {
        self.rewriter.extended_analyses()
    }

    /// Records blocks that lost instructions or edges, and may now be empty.
    pub fn schedule_cleanup(&mut self, blocks: &[BlockId]) {
        self.cleanup_candidates.extend(blocks);
    }

    /// Records blocks without edges. They are erased in one batch, so that a phi with many entries is scanned only
    /// once.
    pub fn schedule_erasure(&mut self, blocks: &[BlockId]) {
        self.dead_blocks.extend(blocks);
    }

    /// Enqueues a changed block, its unique predecessor and its last successor.
    pub fn enqueue_with_neighbors(&mut self, block: BlockId) {
        if !self.revisits_blocks || self.rewriter.is_block_erased(block) {
            return;
        }
        let predecessor = get_unique_predecessor(self.rewriter, block);
        let successor = self.rewriter.iter_successors(block).next_back();
        for neighbor in [Some(block), predecessor, successor].into_iter().flatten() {
            if self.queued.insert(neighbor) {
                self.queue.push_back(neighbor);
            }
        }
    }
}

impl CfgView for Worklist<'_, '_> {
    fn get_predecessors(&self, block: BlockId) -> Cow<'_, [BlockId]> {
        self.rewriter.get_predecessors(block).into()
    }

    fn get_unique_predecessor(&self, block: BlockId) -> Option<BlockId> {
        get_unique_predecessor(self.rewriter, block)
    }

    fn get_inst_uses(&self, inst: InstId) -> Cow<'_, [Use]> {
        self.rewriter.get_uses(Value::Inst(inst)).into()
    }

    fn get_block_uses(&self, block: BlockId) -> Cow<'_, [Use]> {
        self.rewriter.get_uses(Value::Block(block)).into()
    }

    fn is_reachable(&self, block: BlockId) -> bool {
        !self.unreachable_blocks.contains(&block)
    }

    fn is_any_address_taken(&self, blocks: &[BlockId]) -> bool {
        blocks.iter().any(|&block| self.rewriter.is_address_taken(block))
    }

    fn may_mix_entries_and_latches(&self, predecessors: &[BlockId], block: BlockId) -> bool {
        self.has_cycle && may_mix_forward_and_back_edges(&self.initial_cfg, predecessors, block)
    }
}

/// Replaces all uses of the instructions of `group` with its first instruction. The caller erases the others.
pub fn merge_group(rewriter: &mut Rewriter, group: &[InstId]) {
    for &other in &group[1..] {
        if !rewriter[other].is_debug() {
            rewriter.combine_for_cse(group[0], other);
        }
        rewriter.replace_all_uses(Value::Inst(other), Value::Inst(group[0]));
    }
}
