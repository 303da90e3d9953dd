//! The infeasible edges that `coro-split` removes before it analyzes a coroutine. Clang emits many, since it invokes
//! functions that are only later inferred to be `nounwind`.

use irlens_ir::BlockId;

use crate::{Cfg, FunctionAnalyses, Use};

impl<'a> FunctionAnalyses<'a> {
    /// The analyses of the CFG without those edges. Frame layouts and hazards match LLVM's only on this CFG.
    pub fn without_infeasible_edges(&self) -> FunctionAnalyses<'a> {
        self.with_pruned_cfg(|| {
            let (function, mut edges, mut is_pruned) = (self.function, Vec::new(), false);
            for &block in &function.layout {
                let single_successor = self.find_single_feasible_successor(block);
                is_pruned |= single_successor.is_some();
                match single_successor {
                    Some(successor) => edges.push((block.as_u32(), successor)),
                    None => edges.extend(function.iter_successors(block).map(|successor| (block.as_u32(), successor))),
                }
            }
            is_pruned.then(|| Cfg::from_edges(function.blocks.len(), function.entry(), edges))
        })
    }

    /// Whether the use is reachable. For a phi, its incoming edge must be.
    pub(super) fn is_reachable_use(&self, used: Use) -> bool {
        let from = used.get_block(self.function);
        let is_pruned = |successor: &BlockId| {
            used.get_incoming_block(self.function).is_some() && *successor != self.function[used.user].block
        };
        self.cfg().is_reachable(from) && !matches!(self.cfg().get_successors(from), [only] if is_pruned(only))
    }
}
