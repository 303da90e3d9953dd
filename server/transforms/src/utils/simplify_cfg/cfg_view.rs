//! CFG and use-list queries that work both on analyses and on a function that is being rewritten.

use std::borrow::Cow;
use std::collections::BTreeMap;

use irlens_analysis::{Cfg, FunctionAnalyses, Use};
use irlens_ir::{BlockId, Function, InstId, Value};

/// Each rewrite can enable another, so a pass plans every block against the current function. This trait lets it call
/// the same legality code as diagnostics do, without recomputing the CFG and the use lists after each rewrite.
pub trait CfgView {
    /// One entry for each edge.
    fn get_predecessors(&self, block: BlockId) -> Cow<'_, [BlockId]>;

    /// The block that all edges into `block` come from.
    fn get_unique_predecessor(&self, block: BlockId) -> Option<BlockId>;

    fn get_inst_uses(&self, inst: InstId) -> Cow<'_, [Use]>;

    /// The uses of `block` by terminators and phis.
    fn get_block_uses(&self, block: BlockId) -> Cow<'_, [Use]>;

    fn is_reachable(&self, block: BlockId) -> bool;

    fn is_any_address_taken(&self, blocks: &[BlockId]) -> bool;

    /// Whether `predecessors` may include both an entry edge and a back edge of a cycle at `block`.
    fn may_mix_entries_and_latches(&self, predecessors: &[BlockId], block: BlockId) -> bool;

    /// Each phi in the successors of `blocks`, with its incoming value from each of them. Other entries are not
    /// visited.
    fn collect_outgoing_values(&self, function: &Function, blocks: &[BlockId]) -> BTreeMap<InstId, Vec<Value>> {
        let mut phi_values = BTreeMap::new();
        for (index, &block) in blocks.iter().enumerate() {
            for block_use in self.get_block_uses(block).iter() {
                if let Some(phi) = function.as_phi(block_use.user) {
                    let values = phi_values.entry(phi.id()).or_insert_with(|| vec![Value::Missing; blocks.len()]);
                    values[index] = phi.get_incoming_value_for_operand(block_use.index);
                }
            }
        }
        phi_values
    }
}

impl CfgView for FunctionAnalyses<'_> {
    fn get_predecessors(&self, block: BlockId) -> Cow<'_, [BlockId]> {
        self.cfg().get_predecessors(block).into()
    }

    fn get_unique_predecessor(&self, block: BlockId) -> Option<BlockId> {
        self.cfg().get_unique_predecessor(block)
    }

    fn get_inst_uses(&self, inst: InstId) -> Cow<'_, [Use]> {
        self.uses().get_inst_uses(inst).into()
    }

    fn get_block_uses(&self, block: BlockId) -> Cow<'_, [Use]> {
        self.uses().get_value_uses(Value::Block(block)).into()
    }

    fn is_reachable(&self, block: BlockId) -> bool {
        self.cfg().is_reachable(block)
    }

    fn is_any_address_taken(&self, blocks: &[BlockId]) -> bool {
        let address_taken_blocks = self.context.get_address_taken_blocks(self.function.name());
        blocks.iter().any(|&block| address_taken_blocks.contains(&self.function[block].name.text))
    }

    fn may_mix_entries_and_latches(&self, predecessors: &[BlockId], block: BlockId) -> bool {
        may_mix_forward_and_back_edges(self.cfg(), predecessors, block)
    }
}

/// Whether the edges from `predecessors` to `block` are neither all forward edges nor all back edges of `cfg`. A block
/// that was created after `cfg` was computed gets the conservative answer.
pub(super) fn may_mix_forward_and_back_edges(cfg: &Cfg, predecessors: &[BlockId], block: BlockId) -> bool {
    let get_index =
        |block: BlockId| cfg.get_rpo_index(Some(block).filter(|block| (block.as_u32() as usize) < cfg.block_count())?);
    let is_back_edge = |&predecessor: &BlockId| Some(get_index(predecessor)? >= get_index(block)?);
    let are_all = |expected| predecessors.iter().all(|predecessor| is_back_edge(predecessor) == Some(expected));
    !are_all(false) && !are_all(true)
}
