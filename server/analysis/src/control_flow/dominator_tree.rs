//! The dominator tree, by Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems").

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use irlens_ir::BlockId;
use rustc_hash::FxHashSet;

use super::cfg::INVALID_INDEX;
use super::{Cfg, CompactLists};

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Option<BlockId>,
    /// The subtree is `preorder[preorder_start..][..subtree_size]`. An unreachable block has size 0.
    preorder_start: u32,
    subtree_size: u32,
    level: u32,
}

const UNREACHABLE: Node = Node { parent: None, preorder_start: INVALID_INDEX, subtree_size: 0, level: 0 };

/// As in LLVM, every block dominates an unreachable one, and an unreachable block dominates no reachable one.
#[derive(Clone, Debug)]
pub struct DominatorTree {
    nodes: Vec<Node>,
    preorder: Vec<BlockId>,
    children: OnceLock<CompactLists<BlockId>>,
    frontiers: OnceLock<CompactLists<BlockId>>,
}

impl DominatorTree {
    pub fn new(cfg: &Cfg) -> Self {
        let mut nodes = vec![UNREACHABLE; cfg.block_count()];
        let tree = &cfg.spanning_tree;
        let parents = compute_immediate_dominators(cfg);
        for (number, &(block, _)) in tree.iter().enumerate().rev() {
            nodes[block.index()].subtree_size += 1;
            if number > 0 {
                let parent = tree[parents[number] as usize].0;
                nodes[block.index()].parent = Some(parent);
                nodes[parent.index()].subtree_size += nodes[block.index()].subtree_size;
            }
        }
        let mut preorder = cfg.reverse_post_order().to_vec();
        let mut next_child = vec![0; nodes.len()];
        for &block in cfg.reverse_post_order() {
            let mut node = Node { preorder_start: 0, ..nodes[block.index()] };
            if let Some(parent) = node.parent {
                node.preorder_start = next_child[parent.index()];
                node.level = nodes[parent.index()].level + 1;
                next_child[parent.index()] += node.subtree_size;
            }
            next_child[block.index()] = node.preorder_start + 1;
            preorder[node.preorder_start as usize] = block;
            nodes[block.index()] = node;
        }
        Self { nodes, preorder, children: OnceLock::new(), frontiers: OnceLock::new() }
    }

    #[inline]
    fn get_node(&self, block: BlockId) -> &Node {
        self.nodes.get(block.index()).unwrap_or(&UNREACHABLE)
    }

    /// Whether every path from the entry to `block` passes through `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let (dominator, block) = (self.get_node(dominator), self.get_node(block));
        block.subtree_size == 0 || block.preorder_start.wrapping_sub(dominator.preorder_start) < dominator.subtree_size
    }

    pub fn strictly_dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// Whether every path from the entry to `block` takes the edge `from -> to`. A duplicated edge dominates nothing.
    pub fn edge_dominates(&self, cfg: &Cfg, from: BlockId, to: BlockId, block: BlockId) -> bool {
        let mut entering_blocks =
            cfg.get_predecessors(to).iter().filter(|&&predecessor| !self.dominates(to, predecessor));
        !cfg.is_reachable(block)
            || self.dominates(to, block) && entering_blocks.next() == Some(&from) && entering_blocks.next().is_none()
    }

    /// `None` for the entry and for unreachable blocks.
    pub fn get_immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.get_node(block).parent
    }

    /// The blocks that `block` immediately dominates, in reverse post-order.
    pub fn get_children(&self, block: BlockId) -> &[BlockId] {
        let children = self.children.get_or_init(|| {
            let with_parent = |&child: &BlockId| Some((self.get_immediate_dominator(child)?.as_u32(), child));
            CompactLists::from_pairs(
                self.nodes.len(),
                &self.preorder.iter().filter_map(with_parent).collect::<Vec<_>>(),
            )
        });
        children.get(block.index())
    }

    /// The reachable blocks in preorder, so that each subtree is contiguous.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// The index of a reachable block in [`Self::preorder`].
    pub fn get_preorder_index(&self, block: BlockId) -> Option<u32> {
        Some(self.get_node(block).preorder_start).filter(|&start| start != INVALID_INDEX)
    }

    /// The reachable blocks that `block` dominates, starting with `block`.
    pub fn get_descendants(&self, block: BlockId) -> &[BlockId] {
        let node = self.get_node(block);
        self.preorder
            .get(node.preorder_start as usize..node.preorder_start as usize + node.subtree_size as usize)
            .unwrap_or_default()
    }

    /// The distance from the entry in the tree.
    pub fn get_level(&self, block: BlockId) -> u32 {
        self.get_node(block).level
    }

    pub fn find_nearest_common_dominator(&self, lhs: BlockId, rhs: BlockId) -> BlockId {
        let (shallow, deep) = if self.get_level(lhs) <= self.get_level(rhs) { (lhs, rhs) } else { (rhs, lhs) };
        let mut ancestors = std::iter::successors(Some(shallow), |&block| self.get_immediate_dominator(block));
        ancestors.find(|&block| self.dominates(block, deep)).unwrap_or(deep)
    }

    pub fn get_dominance_frontier(&self, cfg: &Cfg, block: BlockId) -> &[BlockId] {
        self.frontiers.get_or_init(|| self.compute_dominance_frontiers(cfg)).get(block.index())
    }

    fn compute_dominance_frontiers(&self, cfg: &Cfg) -> CompactLists<BlockId> {
        let mut pairs = Vec::new();
        let mut last_added = vec![None; self.nodes.len()];
        for &merge_block in cfg.reverse_post_order() {
            for &predecessor in cfg.get_predecessors(merge_block).iter().filter(|&&block| cfg.is_reachable(block)) {
                for block in std::iter::successors(Some(predecessor), |&block| self.get_immediate_dominator(block)) {
                    if Some(block) == self.get_immediate_dominator(merge_block)
                        || last_added[block.index()].replace(merge_block) == Some(merge_block)
                    {
                        break;
                    }
                    pairs.push((block.as_u32(), merge_block));
                }
            }
        }
        CompactLists::from_pairs(self.nodes.len(), &pairs)
    }

    /// The blocks that need a phi for a variable defined in `definitions`, in reverse post-order, pruned by
    /// `is_live_in`. The cost is linear in the visited frontiers, not in the size of the function.
    pub fn compute_iterated_dominance_frontier(
        &self,
        cfg: &Cfg,
        definitions: impl IntoIterator<Item = BlockId>,
        mut is_live_in: impl FnMut(BlockId) -> bool,
    ) -> Vec<BlockId> {
        let mut worklist: Vec<BlockId> = definitions.into_iter().collect();
        let mut visited = FxHashSet::default();
        let mut phi_blocks = Vec::new();
        while let Some(block) = worklist.pop() {
            for &frontier_block in self.get_dominance_frontier(cfg, block) {
                if visited.insert(frontier_block) && is_live_in(frontier_block) {
                    phi_blocks.push(frontier_block);
                    worklist.push(frontier_block);
                }
            }
        }
        phi_blocks.sort_unstable_by_key(|&frontier_block| cfg.get_rpo_index(frontier_block));
        phi_blocks
    }
}

/// The immediate dominator of each vertex of the spanning tree. Vertices are identified by their preorder numbers.
fn compute_immediate_dominators(cfg: &Cfg) -> Vec<u32> {
    let tree = &cfg.spanning_tree;
    let mut dominator: Vec<u32> = tree.iter().map(|&(_, parent)| parent).collect();
    if tree.len() <= 2 {
        return dominator;
    }
    let mut number = vec![INVALID_INDEX; cfg.block_count()];
    for (vertex, &(block, _)) in tree.iter().enumerate() {
        number[block.index()] = vertex as u32;
    }
    let mut semi: Vec<u32> = (0..tree.len() as u32).collect();
    // `min_semi[v]` is the minimum semidominator on the tree path from `v` up to `ancestor[v]`, exclusive.
    let mut min_semi = semi.clone();
    let mut ancestor = dominator.clone();
    let mut path = Vec::new();
    for vertex in (1..tree.len()).rev() {
        for predecessor in cfg.get_predecessors(tree[vertex].0) {
            let start = number[predecessor.index()];
            if start == INVALID_INDEX {
                continue;
            }
            let mut top = start as usize;
            while ancestor[top] as usize > vertex {
                path.push(top);
                top = ancestor[top] as usize;
            }
            while let Some(descendant) = path.pop() {
                min_semi[descendant] = min_semi[descendant].min(min_semi[top]);
                ancestor[descendant] = ancestor[top];
                top = descendant;
            }
            semi[vertex] = semi[vertex].min(min_semi[start as usize]);
        }
        min_semi[vertex] = semi[vertex];
    }
    // The dominator is the nearest dominator-tree ancestor of the parent that is not below the semidominator.
    // Skew-binary jump pointers keep that search logarithmic where a long chain has many side exits.
    let (mut jump, mut depth) = (ancestor, min_semi);
    depth[0] = 0;
    for vertex in 1..tree.len() {
        let mut candidate = dominator[vertex] as usize;
        while candidate as u32 > semi[vertex] {
            candidate = if jump[candidate] > semi[vertex] { jump[candidate] } else { dominator[candidate] } as usize;
        }
        let (first_jump, second_jump) = (jump[candidate] as usize, jump[jump[candidate] as usize] as usize);
        dominator[vertex] = candidate as u32;
        depth[vertex] = depth[candidate] + 1;
        jump[vertex] = if depth[candidate] - depth[first_jump] == depth[first_jump] - depth[second_jump] {
            second_jump
        } else {
            candidate
        } as u32;
    }
    dominator
}
