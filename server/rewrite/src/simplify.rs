//! Runs instruction simplification on the rewriter's function, and interns the resulting constants.

use irlens_analysis::DominatorTree;
use irlens_analysis::value::{self, SimplifiedValue, SimplifyQuery};
use irlens_ir::{BlockId, Function, InstId, Value};

use crate::Rewriter;

impl Rewriter<'_> {
    /// A constant or an existing value that can replace `inst`.
    pub fn simplify_instruction(&mut self, inst: InstId) -> Option<Value> {
        Some(match value::simplify_instruction(self, inst)? {
            SimplifiedValue::Existing(value) => value,
            SimplifiedValue::Integer(integer) => self.intern_constant_int(self[inst].ty.clone(), integer),
        })
    }

    /// See [`value::simplify_phi`].
    pub fn simplify_phi(&self, phi: InstId) -> Option<Value> {
        value::simplify_phi(self, phi)
    }
}

impl SimplifyQuery for Rewriter<'_> {
    fn function(&self) -> &Function {
        self
    }

    fn dominator_tree(&self) -> &DominatorTree {
        Rewriter::dominator_tree(self)
    }

    fn get_single_predecessor(&self, block: BlockId) -> Option<BlockId> {
        let mut predecessors = self.iter_predecessors(block);
        predecessors.next().filter(|_| predecessors.next().is_none())
    }

    fn can_replace_phi(&self, value: Value, phi: InstId) -> bool {
        Rewriter::can_replace_phi(self, value, phi)
    }
}
