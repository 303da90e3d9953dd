//! Applies the [`RelocateStep`]s.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Value};
use irlens_rewrite::{InsertPosition, Rewriter};

use super::legality::RelocateStep;

/// `analyses` are those of a snapshot of the function, from which `steps` were planned.
pub fn apply_steps(rewriter: &mut Rewriter, analyses: &FunctionAnalyses, steps: &[(InstId, RelocateStep)]) {
    let Some(&(_, RelocateStep { begin })) = steps.first() else { return };
    let mut moved: Vec<_> = steps.iter().map(|&(inst, _)| inst).collect();
    // A debug record that dominates `begin` moves with its value. One on a side path loses its location.
    for used in moved.iter().flat_map(|&inst| rewriter.get_debug_uses(Value::Inst(inst))).collect::<Vec<_>>() {
        if analyses.inst_dominates(used.user, begin) {
            moved.push(used.user);
        } else if !analyses.inst_dominates(begin, used.user) {
            let poison = rewriter.intern_poison(rewriter.get_all_operands(used.user)[used.index].ty.clone());
            rewriter.set_operand(used.user, used.index, poison);
        }
    }
    moved.sort_by_key(|&inst| analyses.get_rpo_position(inst));
    moved.dedup();
    rewriter.move_insts(&moved, InsertPosition::After(begin));
}
