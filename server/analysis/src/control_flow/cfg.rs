//! The control-flow graph.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use cranelift_entity::EntityRef;
use irlens_ir::{BlockId, Function};
use rustc_hash::FxHashMap;

use super::CompactLists;

/// The sentinel for a missing entry in an index table.
pub(crate) const INVALID_INDEX: u32 = u32::MAX;

/// The edges between a function's blocks. A block without a terminator has no successors.
#[derive(Clone, Debug)]
pub struct Cfg {
    successors: CompactLists<BlockId>,
    predecessors: CompactLists<BlockId>,
    reverse_post_order: Vec<BlockId>,
    rpo_index: Vec<u32>,
    /// The depth-first spanning tree: blocks in preorder, each with its parent's index.
    pub(super) spanning_tree: Vec<(BlockId, u32)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut edges = Vec::with_capacity(2 * function.layout.len().saturating_sub(1));
        for &block in &function.layout {
            edges.extend(function.iter_successors(block).map(|successor| (block.as_u32(), successor)));
        }
        Self::from_edges(function.blocks.len(), function.entry(), edges)
    }

    pub(crate) fn from_edges(block_count: usize, entry: Option<BlockId>, mut edges: Vec<(u32, BlockId)>) -> Self {
        let successors = CompactLists::from_pairs(block_count, &edges);
        for edge in &mut edges {
            *edge = (edge.1.as_u32(), BlockId::from_u32(edge.0));
        }
        let mut cfg = Self {
            successors,
            predecessors: CompactLists::from_pairs(block_count, &edges),
            reverse_post_order: Vec::with_capacity(block_count),
            rpo_index: vec![INVALID_INDEX; block_count],
            spanning_tree: Vec::with_capacity(block_count),
        };
        if let Some(entry) = entry {
            cfg.run_depth_first_search(entry);
        }
        cfg
    }

    fn run_depth_first_search(&mut self, entry: BlockId) {
        self.rpo_index[entry.index()] = 0;
        self.spanning_tree.push((entry, 0));
        let mut stack = vec![(entry, 0, self.successors.get(entry.index()).iter())];
        while let Some((block, number, successors)) = stack.last_mut() {
            if let Some(&next) = successors.find(|next| self.rpo_index[next.index()] == INVALID_INDEX) {
                let next_number = self.spanning_tree.len() as u32;
                self.rpo_index[next.index()] = 0;
                self.spanning_tree.push((next, *number));
                stack.push((next, next_number, self.successors.get(next.index()).iter()));
            } else {
                self.reverse_post_order.push(*block);
                stack.pop();
            }
        }
        self.reverse_post_order.reverse();
        for (index, block) in self.reverse_post_order.iter().enumerate() {
            self.rpo_index[block.index()] = index as u32;
        }
    }

    /// One more than the largest block index, which is the size of a table that is indexed by block.
    pub fn block_count(&self) -> usize {
        self.rpo_index.len()
    }

    /// One entry per edge, in the order of the terminator's operands.
    #[inline]
    pub fn get_successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(block.index())
    }

    /// One entry per edge, in layout order, so duplicates are adjacent. Unreachable predecessors are included.
    #[inline]
    pub fn get_predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.get(block.index())
    }

    /// The predecessor of `block`, if all its incoming edges have the same source.
    pub fn get_unique_predecessor(&self, block: BlockId) -> Option<BlockId> {
        get_unique_block(self.get_predecessors(block).iter().copied())
    }

    /// The reachable blocks, each after its dominators.
    pub fn reverse_post_order(&self) -> &[BlockId] {
        &self.reverse_post_order
    }

    /// The index of a reachable block in [`Self::reverse_post_order`].
    #[inline]
    pub fn get_rpo_index(&self, block: BlockId) -> Option<u32> {
        self.rpo_index.get(block.index()).copied().filter(|&index| index != INVALID_INDEX)
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.get_rpo_index(block).is_some()
    }

    /// Whether the reachable blocks contain a cycle, reducible or not.
    pub fn has_cycle(&self) -> bool {
        self.reverse_post_order.iter().any(|&block| {
            self.get_successors(block).iter().any(|next| self.rpo_index[next.index()] <= self.rpo_index[block.index()])
        })
    }

    /// The blocks of a shortest path with at least one edge from `from` to a block that satisfies `is_goal`, including
    /// both ends. The interior blocks satisfy `may_pass`. The cost is linear in the number of visited blocks.
    pub fn find_shortest_path(
        &self,
        from: BlockId,
        is_goal: impl FnMut(BlockId) -> bool,
        mut may_pass: impl FnMut(BlockId) -> bool,
    ) -> Option<Vec<BlockId>> {
        self.find_shortest_path_by(from, is_goal, |block| {
            if block == from || may_pass(block) { self.get_successors(block) } else { &[] }
        })
    }

    /// Like [`Self::find_shortest_path`], in the subgraph whose edges `get_successors` returns.
    pub fn find_shortest_path_by<'a>(
        &self,
        from: BlockId,
        mut is_goal: impl FnMut(BlockId) -> bool,
        mut get_successors: impl FnMut(BlockId) -> &'a [BlockId],
    ) -> Option<Vec<BlockId>> {
        let mut parents = FxHashMap::default();
        let mut queue = VecDeque::from([from]);
        while let Some(block) = queue.pop_front() {
            for &next in get_successors(block) {
                let Entry::Vacant(entry) = parents.entry(next) else { continue };
                entry.insert(block);
                if is_goal(next) {
                    let get_parent = |node: &BlockId| (*node != from).then(|| parents[node]);
                    let mut path: Vec<_> =
                        [next].into_iter().chain(std::iter::successors(Some(block), get_parent)).collect();
                    path.reverse();
                    return Some(path);
                }
                if next != from {
                    queue.push_back(next);
                }
            }
        }
        None
    }
}

/// The first of `blocks`, if all of them are equal.
pub(crate) fn get_unique_block(mut blocks: impl Iterator<Item = BlockId>) -> Option<BlockId> {
    let first = blocks.next()?;
    blocks.all(|block| block == first).then_some(first)
}
