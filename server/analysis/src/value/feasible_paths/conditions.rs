//! The variables that decide branches, and the blocks in which each of them is live.

use irlens_ir::{BlockId, Flags, InstId, Opcode, StoreInst, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::FunctionAnalyses;

/// Bounds the liveness computation, in passes over the function. A variable beyond it is known only within a block.
const MAX_LIVENESS_PASSES: usize = 64;

/// A variable is an integer SSA value, or an alloca, which stands for the integer that it holds.
#[derive(Default)]
pub(super) struct ConditionVariables {
    variables: FxHashSet<Value>,
    live_in: FxHashSet<(BlockId, Value)>,
    /// For each edge, the phis that are variables, with their incoming values.
    edge_phis: FxHashMap<(BlockId, BlockId), Vec<(InstId, Value)>>,
}

impl ConditionVariables {
    /// Computes the backward slice of the branch conditions.
    pub fn new(analyses: &FunctionAnalyses) -> ConditionVariables {
        let function = analyses.function;
        let get_condition =
            |&block: &BlockId| Some((function.get_branch_condition(function.get_terminator(block)?)?, block));
        let mut worklist: Vec<_> = analyses.cfg().reverse_post_order().iter().filter_map(get_condition).collect();
        let mut result = ConditionVariables::default();
        let (mut exposed_uses, mut definitions) = (Vec::new(), FxHashSet::default());
        let mut visited_allocas = FxHashSet::default();
        while let Some((value, use_block)) = worklist.pop() {
            if !matches!(value, Value::Inst(_) | Value::Arg(_))
                || !matches!(function.get_type(value), Type::Integer(1..=128))
            {
                continue;
            }
            if value.as_inst().is_none_or(|inst| function[inst].block != use_block) {
                exposed_uses.push((use_block, value));
            }
            let (true, Some(inst)) = (result.variables.insert(value), value.as_inst()) else { continue };
            let block = function[inst].block;
            definitions.insert((block, value));
            if function[inst].opcode == Opcode::Phi {
                for (incoming, predecessor) in function.iter_incoming(inst) {
                    result.edge_phis.entry((predecessor, block)).or_default().push((inst, incoming));
                    worklist.push((incoming, predecessor));
                }
            } else if is_foldable(function[inst].opcode) {
                worklist.extend(function.get_operands(inst).iter().map(|operand| (operand.value, block)));
            } else if let Some(address) = function.as_load(inst).map(|load| load.pointer_operand())
                && visited_allocas.insert(address)
                && analyses.is_scalar_variable(address)
            {
                result.variables.insert(address);
                // The uses are in layout order, so a load is exposed if no store to it was seen in its block.
                for user in analyses.uses().get_value_uses(address).iter().map(|used| used.user) {
                    let block = function[user].block;
                    if let Some(store) = function.as_store(user) {
                        definitions.insert((block, address));
                        worklist.push((store.value_operand(), block));
                    } else if function[user].opcode == Opcode::Load && !definitions.contains(&(block, address)) {
                        exposed_uses.push((block, address));
                    }
                }
            }
        }
        let mut remaining_steps = MAX_LIVENESS_PASSES * function.insts.len();
        while let Some((block, variable)) = exposed_uses.pop() {
            if result.live_in.insert((block, variable)) {
                let predecessors = analyses.cfg().get_predecessors(block);
                remaining_steps = remaining_steps.saturating_sub(predecessors.len());
                if remaining_steps > 0 {
                    let live_out = predecessors.iter().map(|&predecessor| (predecessor, variable));
                    exposed_uses.extend(live_out.filter(|point| !definitions.contains(point)));
                }
            }
        }
        result
    }

    pub fn contains(&self, value: Value) -> bool {
        self.variables.contains(&value)
    }

    pub fn is_live_in(&self, block: BlockId, variable: Value) -> bool {
        self.live_in.contains(&(block, variable))
    }

    pub fn get_edge_phis(&self, from: BlockId, to: BlockId) -> &[(InstId, Value)] {
        self.edge_phis.get(&(from, to)).map_or(&[], Vec::as_slice)
    }
}

/// Arithmetic is excluded, since a loop counter would have a state for each iteration.
pub(super) fn is_foldable(opcode: Opcode) -> bool {
    use Opcode::{And, Freeze, ICmp, Or, SExt, Select, Trunc, Xor, ZExt};
    matches!(opcode, And | Or | Xor | ICmp | Select | Freeze | Trunc | ZExt | SExt)
}

impl FunctionAnalyses<'_> {
    /// Whether `address` is an alloca whose only accesses are non-volatile loads and stores of its allocated type.
    pub fn is_scalar_variable(&self, address: Value) -> bool {
        let function = self.function;
        let Some(alloca) = address.as_inst().and_then(|inst| function.as_alloca(inst)) else { return false };
        self.uses().get_value_uses(address).iter().all(|used| {
            let user = &function[used.user];
            let accessed_type = match function.as_store(used.user) {
                Some(store) if used.index == StoreInst::POINTER_OPERAND_INDEX => {
                    function.get_type(store.value_operand())
                }
                None if user.opcode == Opcode::Load => &user.ty,
                _ => return self.is_lifetime_marker(used.user),
            };
            accessed_type == alloca.allocated_type() && !user.flags.contains(Flags::VOLATILE)
        })
    }
}
