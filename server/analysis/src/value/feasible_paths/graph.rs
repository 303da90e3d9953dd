//! The graph of feasible paths.

use std::cell::Cell;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use irlens_ir::{BlockId, InstId};
use smallvec::SmallVec;

use crate::FunctionAnalyses;

/// The function that executes a part of a coroutine after the split. A function that is no coroutine has only a ramp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Activation {
    Ramp,
    Resume,
    Destroy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PathNodeId(u32);
entity_impl!(PathNodeId);

/// Consecutive instructions of a block, in one state. A node ends at a terminator, at a suspend, or at the
/// `llvm.coro.end` at which its activation returns.
#[derive(Debug)]
pub struct PathNode {
    pub block: BlockId,
    /// Indices into the instructions of `block`.
    pub indices: Range<usize>,
    pub activation: Activation,
    /// The suspend at which `activation` starts, on a shortest path from the entry to this node.
    pub activation_start: Option<InstId>,
    /// The last `invoke` of `activation` that unwinds on that path.
    pub unwinding_invoke: Option<InstId>,
    /// Whether the node starts `activation`. The other successor of a suspend is the path on which it suspends.
    pub is_resumption: bool,
    pub successors: SmallVec<PathNodeId, 2>,
}

pub struct FeasiblePaths<'a, 'f> {
    pub(super) analyses: &'a FunctionAnalyses<'f>,
    /// In breadth-first order from the entry.
    pub(super) nodes: PrimaryMap<PathNodeId, PathNode>,
    /// For each block, its nodes in the order of their first instruction, and then of their activation.
    pub(super) block_nodes: SecondaryMap<BlockId, SmallVec<PathNodeId, 4>>,
    /// The number of edges that all searches together have followed.
    pub(super) searched_edge_count: Cell<usize>,
}

impl FeasiblePaths<'_, '_> {
    pub fn get_node(&self, node: PathNodeId) -> &PathNode {
        &self.nodes[node]
    }

    /// The nodes that execute `inst`: those of the ramp first, and those of the destroy function last.
    pub fn get_inst_nodes(&self, inst: InstId) -> impl Iterator<Item = PathNodeId> {
        let index = self.analyses.instruction_order().get_index(inst);
        let nodes = &self.block_nodes[self.analyses.function[inst].block];
        let get_start = |&node: &PathNodeId| self.nodes[node].indices.start;
        let nodes = &nodes[..nodes.partition_point(|node| get_start(node) <= index)];
        let start = nodes.last().map_or(0, get_start);
        let nodes = &nodes[nodes.partition_point(|node| get_start(node) < start)..];
        nodes.iter().copied().filter(move |&node| self.nodes[node].indices.contains(&index))
    }

    pub fn may_execute(&self, inst: InstId) -> bool {
        self.get_inst_nodes(inst).next().is_some()
    }
}
