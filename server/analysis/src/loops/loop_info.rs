//! The forest of natural loops. An irreducible cycle is not a loop, as in LLVM.

use std::ops::Range;

use cranelift_entity::{EntityRef, entity_impl};
use irlens_ir::BlockId;
use rustc_hash::FxHashSet;

use crate::control_flow::{Cfg, CompactLists, DominatorTree, INVALID_INDEX, get_unique_block};

/// Identifies a loop in one [`LoopInfo`]. A loop has a lower number than its subloops.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
struct LoopData {
    header: BlockId,
    parent: Option<Loop>,
    depth: u32,
    /// The loop's range in [`LoopInfo::blocks`].
    blocks: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct LoopInfo {
    loops: Vec<LoopData>,
    /// Indexed by loop. The last list holds the top-level loops.
    subloops: CompactLists<Loop>,
    /// The blocks that are in any loop, ordered so that each loop is a contiguous range.
    blocks: Vec<BlockId>,
    /// Indexed by block: its innermost loop, and its index in `blocks`.
    innermost_loops: Vec<Option<Loop>>,
    block_indices: Vec<u32>,
}

impl LoopInfo {
    /// The result for an acyclic CFG, which needs no dominator tree.
    pub(crate) fn without_loops() -> Self {
        let subloops = CompactLists::from_pairs(0, &[]);
        Self { loops: Vec::new(), subloops, blocks: Vec::new(), innermost_loops: Vec::new(), block_indices: Vec::new() }
    }

    pub fn new(cfg: &Cfg, dominator_tree: &DominatorTree) -> Self {
        let iter_latches = |header: BlockId| {
            let is_latch = move |&block: &BlockId| cfg.is_reachable(block) && dominator_tree.dominates(header, block);
            cfg.get_predecessors(header).iter().copied().filter(is_latch)
        };
        let headers = cfg.reverse_post_order().iter().filter(|&&block| iter_latches(block).next().is_some());
        let mut loops: Vec<_> =
            headers.map(|&header| LoopData { header, parent: None, depth: 1, blocks: 0..0 }).collect();

        // Innermost loops first: walk backwards from the latches, treating each loop already found as one node.
        let mut innermost_loops = vec![None; cfg.block_count()];
        let mut outermost: Vec<usize> = (0..loops.len()).collect();
        let mut sizes = vec![1; loops.len()];
        let mut worklist = Vec::new();
        for current in (0..loops.len()).rev() {
            innermost_loops[loops[current].header.index()] = Some(Loop::new(current));
            worklist.extend(iter_latches(loops[current].header));
            while let Some(mut block) = worklist.pop() {
                if let Some(inner) = innermost_loops[block.index()] {
                    let inner = find_root(&mut outermost, inner.index());
                    if inner == current {
                        continue;
                    }
                    outermost[inner] = current;
                    loops[inner].parent = Some(Loop::new(current));
                    sizes[current] += sizes[inner];
                    block = loops[inner].header;
                } else {
                    innermost_loops[block.index()] = Some(Loop::new(current));
                    sizes[current] += 1;
                }
                worklist
                    .extend(cfg.get_predecessors(block).iter().filter(|&&predecessor| cfg.is_reachable(predecessor)));
            }
        }

        let loop_count = loops.len();
        let parent_index = |data: &LoopData| data.parent.map_or(loop_count, Loop::index);
        let mut next_index = vec![0; loop_count + 1];
        let mut blocks = cfg.reverse_post_order().to_vec();
        let mut block_indices = vec![INVALID_INDEX; cfg.block_count()];
        for &block in cfg.reverse_post_order() {
            let Some(loop_index) = innermost_loops[block.index()].map(Loop::index) else { continue };
            if loops[loop_index].header == block {
                let parent = parent_index(&loops[loop_index]);
                next_index[loop_index] = next_index[parent];
                next_index[parent] += sizes[loop_index];
                loops[loop_index].blocks = next_index[loop_index]..next_index[parent];
                loops[loop_index].depth = loops.get(parent).map_or(1, |outer| outer.depth + 1);
            }
            block_indices[block.index()] = next_index[loop_index];
            blocks[next_index[loop_index] as usize] = block;
            next_index[loop_index] += 1;
        }
        blocks.truncate(next_index[loop_count] as usize);
        let nesting: Vec<_> =
            (0..loop_count).map(|index| (parent_index(&loops[index]) as u32, Loop::new(index))).collect();
        Self {
            subloops: CompactLists::from_pairs(loop_count + 1, &nesting),
            loops,
            blocks,
            innermost_loops,
            block_indices,
        }
    }

    pub fn len(&self) -> usize {
        self.loops.len()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// All loops, in reverse post-order of their headers: outer before inner.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + Clone + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    /// The depth of the deepest loop; 0 if there is none.
    pub fn max_depth(&self) -> u32 {
        self.loops.iter().map(|data| data.depth).max().unwrap_or(0)
    }

    pub fn top_level_loops(&self) -> &[Loop] {
        self.subloops.get(self.loops.len())
    }

    pub fn get_subloops(&self, outer: Loop) -> &[Loop] {
        self.subloops.get(outer.index())
    }

    pub fn get_parent_loop(&self, inner: Loop) -> Option<Loop> {
        self.loops[inner.index()].parent
    }

    /// 1 for a top-level loop.
    pub fn get_loop_depth(&self, loop_id: Loop) -> u32 {
        self.loops[loop_id.index()].depth
    }

    pub fn get_header(&self, loop_id: Loop) -> BlockId {
        self.loops[loop_id.index()].header
    }

    #[inline]
    pub fn get_loop_for(&self, block: BlockId) -> Option<Loop> {
        *self.innermost_loops.get(block.index())?
    }

    pub fn get_loop_with_header(&self, block: BlockId) -> Option<Loop> {
        self.get_loop_for(block).filter(|&loop_id| self.get_header(loop_id) == block)
    }

    /// The blocks of the loop and its subloops: the header first, and each block after its dominators.
    pub fn get_blocks(&self, loop_id: Loop) -> &[BlockId] {
        let range = &self.loops[loop_id.index()].blocks;
        &self.blocks[range.start as usize..range.end as usize]
    }

    #[inline]
    pub fn contains(&self, outer: Loop, block: BlockId) -> bool {
        self.block_indices.get(block.index()).is_some_and(|index| self.loops[outer.index()].blocks.contains(index))
    }

    /// Whether `inner` is `outer` or is nested in it.
    pub fn contains_loop(&self, outer: Loop, inner: Loop) -> bool {
        self.contains(outer, self.get_header(inner))
    }

    /// The distinct blocks of the loop that branch to its header.
    pub fn get_latches(&self, cfg: &Cfg, loop_id: Loop) -> Vec<BlockId> {
        collect_unique_blocks(self.iter_header_predecessors(cfg, loop_id, true))
    }

    /// The latch, if there is only one.
    pub fn get_latch(&self, cfg: &Cfg, loop_id: Loop) -> Option<BlockId> {
        get_unique_block(self.iter_header_predecessors(cfg, loop_id, true))
    }

    /// The distinct blocks outside the loop that branch to its header, including unreachable ones.
    pub fn get_entering_blocks(&self, cfg: &Cfg, loop_id: Loop) -> Vec<BlockId> {
        collect_unique_blocks(self.iter_header_predecessors(cfg, loop_id, false))
    }

    /// The unique entering block, if it has a single successor. Any kind of terminator is accepted.
    pub fn get_preheader(&self, cfg: &Cfg, loop_id: Loop) -> Option<BlockId> {
        get_unique_block(self.iter_header_predecessors(cfg, loop_id, false))
            .filter(|&block| cfg.get_successors(block).len() == 1)
    }

    fn iter_header_predecessors<'a>(
        &'a self,
        cfg: &'a Cfg,
        loop_id: Loop,
        is_inside: bool,
    ) -> impl Iterator<Item = BlockId> + 'a {
        cfg.get_predecessors(self.get_header(loop_id))
            .iter()
            .copied()
            .filter(move |&block| self.contains(loop_id, block) == is_inside)
    }

    /// Each edge that leaves the loop, as `(exiting block, exit)`.
    pub fn iter_exit_edges<'a>(&'a self, cfg: &'a Cfg, loop_id: Loop) -> impl Iterator<Item = (BlockId, BlockId)> + 'a {
        let edges = self
            .get_blocks(loop_id)
            .iter()
            .flat_map(|&from| cfg.get_successors(from).iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(loop_id, to))
    }

    /// The distinct blocks outside the loop that it branches to.
    pub fn get_unique_exit_blocks(&self, cfg: &Cfg, loop_id: Loop) -> Vec<BlockId> {
        let mut visited = FxHashSet::default();
        self.iter_exit_edges(cfg, loop_id).map(|(_, exit)| exit).filter(|&exit| visited.insert(exit)).collect()
    }

    /// The distinct blocks of the loop that branch out of it.
    pub fn get_exiting_blocks(&self, cfg: &Cfg, loop_id: Loop) -> Vec<BlockId> {
        collect_unique_blocks(self.iter_exit_edges(cfg, loop_id).map(|(from, _)| from))
    }

    pub fn is_exiting(&self, cfg: &Cfg, loop_id: Loop, block: BlockId) -> bool {
        self.contains(loop_id, block) && cfg.get_successors(block).iter().any(|&next| !self.contains(loop_id, next))
    }
}

/// Removes duplicates, which must be adjacent.
fn collect_unique_blocks(blocks: impl Iterator<Item = BlockId>) -> Vec<BlockId> {
    let mut blocks: Vec<_> = blocks.collect();
    blocks.dedup();
    blocks
}

/// Union-find with path halving.
fn find_root(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    node
}
