//! Finds the terminators that have a single feasible successor.
//!
//! This is Wegman and Zadeck's sparse conditional constant propagation, restricted to phis. Clang needs it: a resumed
//! and a destroyed coroutine run the same cleanup blocks, which then branch on phis of constants.

use cranelift_entity::SecondaryMap;
use irlens_ir::{BlockId, InstId, Keyword, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FunctionAnalyses, Use};

/// The personalities that also catch hardware faults, which `nounwind` does not rule out.
const ASYNC_EH_PERSONALITIES: [&str; 3] = ["__C_specific_handler", "_except_handler3", "_except_handler4"];

impl FunctionAnalyses<'_> {
    /// The only feasible successor of a block that branches on a constant or invokes a `nounwind` function.
    pub fn find_single_feasible_successor(&self, block: BlockId) -> Option<BlockId> {
        self.get_constant_successor(block, |condition| self.function.get_constant_int(condition))
    }

    /// The reachable blocks that have a single feasible successor, each with that successor, in source order.
    ///
    /// Constants are propagated through `tracked_phis`, whose uses must all see the phi's most recent value.
    pub fn find_constant_branches(&self, tracked_phis: &FxHashSet<InstId>) -> Vec<(BlockId, BlockId)> {
        let mut solver = SccpSolver {
            analyses: self,
            tracked_phis,
            feasible: SecondaryMap::with_capacity(self.function.blocks.len()),
            phi_values: FxHashMap::default(),
            incoming_worklist: Vec::new(),
            block_worklist: Vec::from_iter(self.function.entry()),
        };
        while let Some(block) = solver.block_worklist.pop() {
            solver.visit_terminator(block);
            while let Some(incoming) = solver.incoming_worklist.pop() {
                solver.visit_incoming_value(incoming);
            }
        }
        let get_branch = |&block: &BlockId| match solver.feasible[block] {
            FeasibleSuccessors::Only(successor) => Some((block, successor)),
            _ => None,
        };
        self.function.layout.iter().filter_map(get_branch).collect()
    }

    /// The successor that `switch` takes if its condition is `value`.
    pub fn get_switch_successor(&self, switch: InstId, value: i128) -> Option<BlockId> {
        let switch = self.function.as_switch(switch)?;
        let case = switch.cases().find(|&(case_value, _)| self.function.get_constant_int(case_value) == Some(value));
        case.map(|(_, successor)| successor).or_else(|| switch.default_dest())
    }

    pub(super) fn get_constant_successor(
        &self,
        block: BlockId,
        get_constant: impl Fn(Value) -> Option<i128>,
    ) -> Option<BlockId> {
        let function = self.function;
        let terminator = function.get_terminator(block)?;
        if let Some(branch) = function.as_cond_br(terminator) {
            return branch.get_taken_successor(get_constant(branch.condition())? != 0);
        }
        if let Some(switch) = function.as_switch(terminator) {
            return self.get_switch_successor(terminator, get_constant(switch.condition())?);
        }
        let invoke = function.as_invoke(terminator)?;
        self.get_call_site(terminator)?.has_function_attribute(Keyword::Nounwind).then_some(())?;
        invoke.normal_dest().filter(|_| !self.has_async_eh_personality())
    }

    pub(super) fn has_async_eh_personality(&self) -> bool {
        let personality = self.function.signature().personality.as_ref();
        let handler = personality.and_then(|personality| personality.value.strip_bitcasts().as_global());
        handler.is_some_and(|handler| ASYNC_EH_PERSONALITIES.contains(&handler.name.as_str()))
    }
}

/// The outgoing edges of a block that are known to be feasible.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum FeasibleSuccessors {
    #[default]
    None,
    Only(BlockId),
    All,
}

impl FeasibleSuccessors {
    fn contains_block(self, successor: BlockId) -> bool {
        self == Self::All || self == Self::Only(successor)
    }
}

struct SccpSolver<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    tracked_phis: &'a FxHashSet<InstId>,
    feasible: SecondaryMap<BlockId, FeasibleSuccessors>,
    /// The lattice value of each tracked phi that has been visited. `None` is overdefined.
    phi_values: FxHashMap<InstId, Option<i128>>,
    /// The phi operands to revisit.
    incoming_worklist: Vec<Use>,
    block_worklist: Vec<BlockId>,
}

impl SccpSolver<'_, '_> {
    fn get_constant(&self, value: Value) -> Option<i128> {
        self.analyses.function.get_constant_int(value).or_else(|| *self.phi_values.get(&value.as_inst()?)?)
    }

    fn visit_terminator(&mut self, block: BlockId) {
        let (analyses, old_state) = (self.analyses, self.feasible[block]);
        if old_state == FeasibleSuccessors::All {
            return;
        }
        let new_state = analyses
            .get_constant_successor(block, |condition| self.get_constant(condition))
            .map(FeasibleSuccessors::Only)
            .filter(|&state| old_state == FeasibleSuccessors::None || old_state == state)
            .unwrap_or(FeasibleSuccessors::All);
        if new_state == old_state {
            return;
        }
        self.feasible[block] = new_state;
        let successors = analyses.function.iter_successors(block).filter(|&next| new_state.contains_block(next));
        self.block_worklist.extend(successors.filter(|&next| self.feasible[next] == FeasibleSuccessors::None));
        // Without tracked phis, the use lists are never computed.
        if !self.tracked_phis.is_empty() {
            let uses = analyses.uses().get_value_uses(Value::Block(block)).iter();
            self.incoming_worklist.extend(uses.filter(|used| analyses.function[used.user].opcode == Opcode::Phi));
        }
    }

    /// Merges an incoming value into the lattice value of its phi, if the edge is feasible.
    fn visit_incoming_value(&mut self, incoming: Use) {
        let function = self.analyses.function;
        let Some(phi) = function.as_phi(incoming.user).filter(|phi| self.tracked_phis.contains(&phi.id())) else {
            return;
        };
        let predecessor = phi.get_incoming_block_for_operand(incoming.index);
        if !predecessor.is_some_and(|predecessor| self.feasible[predecessor].contains_block(phi.inst().block)) {
            return;
        }
        let incoming_value = self.get_constant(phi.get_incoming_value_for_operand(incoming.index));
        let merged = incoming_value.filter(|_| self.phi_values.get(&phi.id()).is_none_or(|&old| old == incoming_value));
        if self.phi_values.insert(phi.id(), merged) == Some(merged) {
            return;
        }
        for &used in self.analyses.uses().get_inst_uses(phi.id()) {
            let user = &function[used.user];
            if user.opcode == Opcode::Phi {
                self.incoming_worklist.push(used);
            } else if self.feasible[user.block] != FeasibleSuccessors::None {
                self.block_worklist.push(user.block);
            }
        }
    }
}
