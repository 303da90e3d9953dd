//! Whether a dominating condition proves that a value is not zero.

use irlens_ir::{BlockId, ConstantKind, InstId, Keyword, Value};

use crate::{FunctionAnalyses, Use};

/// The maximum number of uses that are scanned for a comparison, and of its uses for a branch or an assumption.
const MAX_SCANNED_USES: usize = 20;

impl FunctionAnalyses<'_> {
    /// Whether a comparison that dominates `block` proves that the pointer or integer `value` is not zero.
    pub fn is_known_non_zero(&self, value: Value, block: BlockId) -> bool {
        self.uses().get_value_uses(value).iter().take(MAX_SCANNED_USES).any(|&used| {
            self.get_outcome_excluding_zero(used)
                .is_some_and(|outcome| self.is_dominated_by_outcome(used.user, outcome, block))
        })
    }

    /// The result of the `icmp` that implies that the operand `used` is not zero.
    fn get_outcome_excluding_zero(&self, used: Use) -> Option<bool> {
        use Keyword::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let compare = self.function.as_icmp(used.user)?;
        let is_lhs = used.index == 0;
        let other = self.function.get_constant(if is_lhs { compare.rhs() } else { compare.lhs() });
        let is_zero = other.is_some_and(|other| matches!(other.kind, ConstantKind::Null | ConstantKind::Integer(0)));
        match (compare.predicate(), is_lhs) {
            (Ugt, true) | (Ult, false) => Some(true),
            (Ule, true) | (Uge, false) => Some(false),
            (Ne | Sgt | Slt, _) if is_zero => Some(true),
            (Eq | Sge | Sle, _) if is_zero => Some(false),
            _ => None,
        }
    }

    /// Whether `block` is reached only if `condition` has the value `outcome`.
    fn is_dominated_by_outcome(&self, condition: InstId, outcome: bool, block: BlockId) -> bool {
        self.uses().get_inst_uses(condition).iter().take(MAX_SCANNED_USES).any(|used| {
            let user = &self.function[used.user];
            if let Some(branch) = self.function.as_cond_br(used.user) {
                let taken = branch.get_taken_successor(outcome);
                return taken
                    .is_some_and(|taken| self.dominator_tree().edge_dominates(self.cfg(), user.block, taken, block));
            }
            // Operand 1 of a call is its first argument.
            let is_assumed =
                used.index == 1 && matches!(user.intrinsic_name(), Some("llvm.assume" | "llvm.experimental.guard"));
            is_assumed && outcome && self.dominator_tree().strictly_dominates(user.block, block)
        })
    }
}
