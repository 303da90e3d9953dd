//! Puts loops into LLVM's loop-simplify form: a preheader, a single backedge and dedicated exits.

mod form;
mod loop_metadata;

use irlens_analysis::{FunctionAnalyses, Loop, LoopInfo};
use irlens_ir::{BlockId, Function, Keyword, Value};
use irlens_rewrite::{InsertPosition, Rewriter, derive_name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::Options;
pub use form::{LoopForm, UnsplittableEdge, can_insert_cleanup_exit, find_preheader};
use form::{is_legal_preheader, unwinds_within_funclet};
pub use loop_metadata::PARALLEL_ACCESSES;
use loop_metadata::has_conflicting_loop_metadata;

/// With this many backedges or more, LLVM merges them without trying to separate a nested loop.
const MAX_BACKEDGES_TO_SEPARATE: usize = 8;

/// Simplifies the loops with these `headers`. Returns the headers of the outer loops that were separated from them.
pub fn simplify_loops(rewriter: &mut Rewriter, mut headers: FxHashSet<BlockId>, options: Options) -> Vec<BlockId> {
    let mut outer_headers = Vec::new();
    while !headers.is_empty() {
        let snapshot = rewriter.snapshot();
        let analyses = snapshot.analyses();
        let loops = analyses.loop_info();
        let mut simplifier =
            LoopSimplifier { rewriter, analyses: &analyses, loops, new_block_loops: FxHashMap::default(), options };
        let mut separated = FxHashSet::default();
        for loop_id in loops.iter().rev().filter(|&loop_id| headers.contains(&loops.get_header(loop_id))) {
            if let Some(outer) = simplifier.simplify_one_loop(loop_id) {
                separated.extend([outer, loops.get_header(loop_id)]);
                outer_headers.push(outer);
            }
        }
        headers = separated;
    }
    outer_headers
}

pub fn can_insert_unique_backedge_block(function: &Function, header: BlockId, backedges: &[BlockId]) -> bool {
    let is_pad = function.get_first_non_phi(header).is_some_and(|first| function[first].opcode.is_eh_pad());
    backedges.len() > 1 && !is_pad && backedges.iter().all(|&from| Rewriter::can_split_edge(function, from, header))
}

/// One iteration over the loops, subloops first. Edges are read from the current IR, and `loops` predates the
/// iteration.
struct LoopSimplifier<'p, 'a> {
    rewriter: &'p mut Rewriter<'a>,
    analyses: &'p FunctionAnalyses<'p>,
    loops: &'p LoopInfo,
    /// The innermost loop of each block that this iteration has inserted.
    new_block_loops: FxHashMap<BlockId, Option<Loop>>,
    options: Options,
}

impl LoopSimplifier<'_, '_> {
    fn contains_block(&self, outer: Loop, block: BlockId) -> bool {
        match self.new_block_loops.get(&block) {
            Some(parent_loop) => parent_loop.is_some_and(|parent_loop| self.loops.contains_loop(outer, parent_loop)),
            None => self.loops.contains(outer, block),
        }
    }

    /// The header's predecessors: those inside the loop, and those outside it.
    fn partition_header_predecessors(&self, loop_id: Loop) -> (Vec<BlockId>, Vec<BlockId>) {
        self.rewriter
            .get_predecessors(self.loops.get_header(loop_id))
            .into_iter()
            .partition(|&from| self.contains_block(loop_id, from))
    }

    /// Returns the header of an outer loop if one was separated. Both loops then need another iteration.
    fn simplify_one_loop(&mut self, loop_id: Loop) -> Option<BlockId> {
        // If the header was a landing pad and a subloop's exit, a copy of the landing pad is the header by now.
        if self.partition_header_predecessors(loop_id).1.is_empty() {
            return None;
        }
        self.remove_unreachable_entries(loop_id);
        let has_preheader = self.insert_preheader(loop_id);
        self.form_dedicated_exit_blocks(loop_id);
        let header = self.loops.get_header(loop_id);
        let phis: Vec<_> = self.rewriter.iter_phis(header).collect();
        self.rewriter.remove_trivial_phis(&phis);
        let (backedges, _) = self.partition_header_predecessors(loop_id);
        if !has_preheader || !can_insert_unique_backedge_block(self.rewriter, header, &backedges) {
            return None;
        }
        let outer = self.separate_nested_loop(loop_id, &backedges);
        if outer.is_none() {
            self.insert_unique_backedge_block(loop_id, &backedges);
        }
        outer
    }

    /// Only unreachable blocks can branch to a block of the loop other than its header.
    fn remove_unreachable_entries(&mut self, loop_id: Loop) {
        let cfg = self.analyses.cfg();
        if cfg.reverse_post_order().len() == self.analyses.function.layout.len() {
            return;
        }
        let inner = &self.loops.get_blocks(loop_id)[1..];
        let entries =
            inner.iter().flat_map(|&block| cfg.get_predecessors(block)).filter(|&&from| !cfg.is_reachable(from));
        let mut dead: Vec<_> =
            entries.copied().filter(|&from| self.rewriter.iter_successors(from).next().is_some()).collect();
        dead.sort_unstable();
        dead.dedup();
        self.rewriter.change_to_unreachable(&dead);
    }

    fn insert_preheader(&mut self, loop_id: Loop) -> bool {
        let (_, entering) = self.partition_header_predecessors(loop_id);
        if matches!(entering[..], [predecessor] if is_legal_preheader(self.rewriter, predecessor)) {
            return true;
        }
        self.split_block_predecessors(
            self.loops.get_header(loop_id),
            &entering,
            ".preheader",
            self.loops.get_parent_loop(loop_id),
            Some(loop_id),
        )
        .is_some()
    }

    /// Splits the predecessors of `block`. The new block belongs to `parent_loop`. If `block` is a landing pad, the
    /// block that is created for its other predecessors belongs to `remainder_loop`.
    fn split_block_predecessors(
        &mut self,
        block: BlockId,
        predecessors: &[BlockId],
        suffix: &str,
        parent_loop: Option<Loop>,
        remainder_loop: Option<Loop>,
    ) -> Option<BlockId> {
        let old_block_count = self.rewriter.blocks.len();
        let new_block = self.rewriter.split_predecessors(block, predecessors, suffix)?;
        for added in (old_block_count..self.rewriter.blocks.len()).map(|index| BlockId::from_u32(index as u32)) {
            self.new_block_loops.insert(added, if added == new_block { parent_loop } else { remainder_loop });
        }
        Some(new_block)
    }

    fn form_dedicated_exit_blocks(&mut self, loop_id: Loop) {
        // An inserted block belongs to every loop that contains its successor, so it is never an exiting block.
        let edges = self
            .loops
            .get_blocks(loop_id)
            .iter()
            .flat_map(|&from| self.rewriter.iter_successors(from).map(move |to| (from, to)));
        let mut edges: Vec<_> = edges.filter(|&(_, to)| !self.contains_block(loop_id, to)).collect();
        edges.sort_by_key(|edge| edge.1);
        for edges in edges.chunk_by(|lhs, rhs| lhs.1 == rhs.1) {
            let exit = edges[0].1;
            if self.rewriter.iter_predecessors(exit).nth(edges.len()).is_none() {
                continue;
            }
            let exiting_blocks: Vec<_> = edges.iter().map(|edge| edge.0).collect();
            let mut ancestors =
                std::iter::successors(self.loops.get_parent_loop(loop_id), |&inner| self.loops.get_parent_loop(inner));
            let parent_loop = ancestors.find(|&outer| self.contains_block(outer, exit));
            let exit_loop = self.new_block_loops.get(&exit).copied().unwrap_or(self.loops.get_loop_for(exit));
            if self.split_block_predecessors(exit, &exiting_blocks, ".loopexit", parent_loop, exit_loop).is_none()
                && self.options.beyond_llvm
            {
                self.insert_cleanup_exit(exit, &exiting_blocks, parent_loop);
            }
        }
    }

    /// Inserts an empty cleanup between the loop and a funclet pad.
    fn insert_cleanup_exit(&mut self, exit: BlockId, exiting_blocks: &[BlockId], parent_loop: Option<Loop>) {
        let rewriter = &mut *self.rewriter;
        let is_possible = exiting_blocks.iter().all(|&from| unwinds_within_funclet(rewriter, from, exit));
        let Some(pad) = rewriter.get_first_non_phi(exit).filter(|_| is_possible) else { return };
        let name = derive_name(rewriter, Value::Block(exit), ".loopexit");
        let new_block = rewriter.create_block_before(&name, exit);
        let jump = rewriter.redirect_predecessors_through(new_block, exiting_blocks, exit, ".ph");
        rewriter.erase_inst(jump);
        let Some(parent) = rewriter.get_parent_pad(pad) else { return };
        let name = derive_name(rewriter, Value::Inst(pad), ".loopexit");
        let mut builder = rewriter.builder(InsertPosition::End(new_block));
        let cleanup = builder.create_cleanup_pad(parent, &name);
        builder.create_cleanup_ret(Value::Inst(cleanup), Some(exit));
        self.new_block_loops.insert(new_block, parent_loop);
    }

    /// The backedges on which a header phi receives itself form a nested loop.
    fn separate_nested_loop(&mut self, loop_id: Loop, backedges: &[BlockId]) -> Option<BlockId> {
        let (header, rewriter) = (self.loops.get_header(loop_id), &*self.rewriter);
        if backedges.len() >= MAX_BACKEDGES_TO_SEPARATE {
            return None;
        }
        let phi = rewriter
            .iter_phis(header)
            .find(|&phi| rewriter.iter_incoming(phi).any(|entry| entry.0 == Value::Inst(phi)))?;
        let mut insts = self.loops.get_blocks(loop_id).iter().flat_map(|&block| &self.analyses.function[block].insts);
        // The set of threads that execute a convergent call together depends on the loops that contain it.
        if insts.any(|&inst| {
            self.analyses.get_call_site(inst).is_some_and(|call| call.has_function_attribute(Keyword::Convergent))
        }) {
            return None;
        }
        let outer: Vec<_> =
            rewriter.iter_incoming(phi).filter(|entry| entry.0 != Value::Inst(phi)).map(|entry| entry.1).collect();
        if !outer.iter().any(|from| backedges.contains(from)) || !backedges.iter().any(|from| !outer.contains(from)) {
            return None;
        }
        self.split_block_predecessors(header, &outer, ".outer", Some(loop_id), Some(loop_id))
    }

    fn insert_unique_backedge_block(&mut self, loop_id: Loop, backedges: &[BlockId]) {
        let (header, rewriter) = (self.loops.get_header(loop_id), &mut *self.rewriter);
        let Some(&last) = backedges.last() else { return };
        let has_conflict = has_conflicting_loop_metadata(&rewriter.analyses(), backedges);
        let name = derive_name(rewriter, Value::Block(header), ".backedge");
        let latch = rewriter.create_block_after(&name, last);
        let jump = rewriter.redirect_predecessors_through(latch, backedges, header, ".be");
        for &from in backedges.iter().rev() {
            if let Some(branch) = rewriter.get_terminator(from) {
                rewriter.move_attachment(branch, jump, "llvm.loop");
            }
        }
        if has_conflict {
            rewriter.drop_attachments(jump, |name| name == "llvm.loop");
        }
        self.new_block_loops.insert(latch, Some(loop_id));
    }
}
