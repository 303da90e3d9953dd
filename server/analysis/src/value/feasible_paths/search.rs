//! Feasible paths between two instructions.

use std::collections::VecDeque;

use irlens_ir::{BlockId, InstId, Value};
use rustc_hash::FxHashSet;

use super::graph::{Activation, FeasiblePaths, PathNodeId};

/// Bounds the work of all searches on one graph, in passes over it.
const MAX_SEARCH_PASSES: usize = 256;

struct SearchLimitReached;

impl FeasiblePaths<'_, '_> {
    /// A suspend at which the coroutine is resumed, or else destroyed, on a feasible path from `definition` to `user`.
    /// `candidate` is a suspend on some CFG path between them, and is the result once the search limit is reached.
    pub fn find_crossed_suspend(&self, definition: Value, user: InstId, candidate: InstId) -> Option<InstId> {
        let Ok(path) = self.find_node_path(definition.as_inst(), user, true) else { return Some(candidate) };
        let resumptions = path?.into_iter().skip(1).map(|node| &self.nodes[node]).filter(|node| node.is_resumption);
        let suspends: Vec<_> = resumptions.filter_map(|node| node.activation_start).collect();
        suspends.contains(&candidate).then_some(candidate).or(suspends.last().copied())
    }

    /// The blocks of a shortest feasible path from `from` to `to`. It takes a destroy edge only if every path does.
    pub fn find_block_path(&self, from: InstId, to: InstId) -> Option<Vec<BlockId>> {
        let path = self.find_node_path(Some(from), to, false).ok()??;
        let nodes = path.into_iter().map(|node| &self.nodes[node]).enumerate();
        Some(
            nodes
                .filter(|(position, node)| *position == 0 || node.indices.start == 0)
                .map(|(_, node)| node.block)
                .collect(),
        )
    }

    /// A path from `from`, or from the entry if that is `None`, to `to`, which does not execute `from` again.
    fn find_node_path(
        &self,
        from: Option<InstId>,
        to: InstId,
        requires_resumption: bool,
    ) -> Result<Option<Vec<PathNodeId>>, SearchLimitReached> {
        match self.search_breadth_first(from, to, requires_resumption, false)? {
            None => self.search_breadth_first(from, to, requires_resumption, true),
            path => Ok(path),
        }
    }

    fn search_breadth_first(
        &self,
        from: Option<InstId>,
        to: InstId,
        requires_resumption: bool,
        allows_destroy: bool,
    ) -> Result<Option<Vec<PathNodeId>>, SearchLimitReached> {
        let analyses = self.analyses;
        let contains = |node: PathNodeId, inst: InstId| {
            let node = &self.nodes[node];
            node.block == analyses.function[inst].block
                && node.indices.contains(&analyses.instruction_order().get_index(inst))
        };
        let starts: Vec<_> = match from {
            Some(from) => self.get_inst_nodes(from).collect(),
            None => self.nodes.keys().take(1).collect(),
        };
        // A visit is a node, whether the path still needs a resumption, and the index of the preceding visit.
        let mut visits: Vec<_> = starts.into_iter().map(|node| (node, requires_resumption, None)).collect();
        let mut queue: VecDeque<_> = (0..visits.len()).collect();
        let mut visited = FxHashSet::default();
        while let Some(index) = queue.pop_front() {
            let (node, is_pending, parent) = visits[index];
            let barrier = from.filter(|&from| contains(node, from));
            let is_start = parent.is_none();
            if !is_pending
                && contains(node, to)
                && barrier.is_none_or(|from| analyses.comes_before(from, to) == is_start)
            {
                let indices = std::iter::successors(Some(index), |&index| visits[index].2);
                let mut path: Vec<_> = indices.map(|index| visits[index].0).collect();
                path.reverse();
                return Ok(Some(path));
            } else if barrier.is_some() && !is_start {
                continue;
            }
            let successors = &self.nodes[node].successors;
            self.searched_edge_count.update(|count| count + successors.len());
            if self.searched_edge_count.get() > MAX_SEARCH_PASSES * self.nodes.len() {
                return Err(SearchLimitReached);
            }
            for &next in successors {
                let is_pending = is_pending && !self.nodes[next].is_resumption;
                if (allows_destroy || self.nodes[next].activation != Activation::Destroy)
                    && visited.insert((next, is_pending))
                {
                    queue.push_back(visits.len());
                    visits.push((next, is_pending, Some(index)));
                }
            }
        }
        Ok(None)
    }
}
