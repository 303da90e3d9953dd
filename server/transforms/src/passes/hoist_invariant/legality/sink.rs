//! Which instructions are dead, and which are only used after the loop and so can be sunk to its exit blocks.

use irlens_analysis::Use;
use irlens_ir::{BlockId, Function, InstId, Keyword, Opcode, Operand};
use irlens_rewrite::{Rewriter, is_token_like};
use rustc_hash::FxHashSet;

use super::{LicmPlanner, LicmStep, is_movable};
use crate::utils::licm::LoopBody;
use crate::utils::loop_simplify::LoopForm;

/// Each exit may get its own copy of a whole use chain, so without a limit the result could grow quadratically.
const MAX_SINK_EXIT_EDGES: usize = 32;

impl LicmPlanner<'_, '_, '_> {
    /// Visits the instructions in reverse order, so that users are removed before their operands are considered.
    pub(super) fn plan_sinking(&mut self) -> Vec<(InstId, LicmStep)> {
        let (body, analyses, function) = (self.body, self.body.analyses, self.body.analyses.function);
        let (mut steps, mut deleted, mut may_sink) = (Vec::new(), FxHashSet::default(), None);
        for inst in body.iter_insts_outside_subloops().rev() {
            let uses = analyses.uses().get_inst_uses(inst);
            if uses.iter().any(|value_use| {
                body.contains_block(function[value_use.user].block) && !self.removed.contains(&value_use.user)
            }) {
                continue;
            }
            if uses.iter().all(|value_use| deleted.contains(&value_use.user)) {
                if analyses.would_be_trivially_dead(inst) {
                    deleted.insert(inst);
                    steps.push((inst, LicmStep::Delete));
                    self.mark_removed(inst);
                }
            } else if self.can_sink(inst)
                && *may_sink.get_or_insert_with(|| can_sink_into_exits(body))
                && uses.iter().all(|&value_use| can_rewrite_use_in_exit(body, value_use))
            {
                steps.push((inst, LicmStep::Sink));
                self.mark_removed(inst);
            }
        }
        steps
    }

    fn can_sink(&self, inst: InstId) -> bool {
        let (body, analyses, function) = (self.body, self.body.analyses, self.body.analyses.function);
        let effects = analyses.get_effects(inst);
        // A token cannot pass through the phis that a second exit would need.
        let uses_token =
            |operand: &Operand| is_token_like(&operand.ty) && function.get_constant(operand.value).is_none();
        let has_token = is_token_like(&function[inst].ty)
            || (function.get_operands(inst).iter().any(uses_token) && !is_statepoint_projection(function, inst));
        let is_unsinkable_call = analyses.get_call_site(inst).is_some_and(|call| {
            call.has_function_attribute(Keyword::Convergent)
                || call.has_function_attribute(Keyword::Noduplicate)
                || analyses.is_presplit()
                || self.has_funclets()
        });
        // Like LLVM, this uses no alias analysis: every write of the loop must precede `inst` in the same block.
        let reads_final_value = || {
            (function[inst].opcode == Opcode::Load && analyses.loads_constant_memory(inst))
                || (!body.has_too_many_accesses()
                    && self.writers.iter().all(|writer| analyses.comes_before(writer.inst, inst)))
        };
        let is_unsinkable = has_token || is_unsinkable_call || self.depends_on_thread(inst);
        is_movable(body, inst)
            && !effects.has_side_effects()
            && !is_unsinkable
            && (!effects.may_read || reads_final_value())
    }

    /// A call that moved into another funclet would need a different `funclet` bundle.
    fn has_funclets(&self) -> bool {
        let function = self.body.analyses.function;
        let is_funclet = |block| {
            function
                .get_first_non_phi(block)
                .is_some_and(|pad| function[pad].opcode.is_eh_pad() && function[pad].opcode != Opcode::LandingPad)
        };
        *self.has_funclets.get_or_init(|| {
            function.signature().personality.is_some()
                && self.body.blocks().iter().any(|&block| function.iter_successors(block).any(is_funclet))
        })
    }
}

/// Whether `inst` only projects a result of its statepoint, and so is valid wherever the statepoint dominates.
fn is_statepoint_projection(function: &Function, inst: InstId) -> bool {
    matches!(function[inst].intrinsic_name(), Some("llvm.experimental.gc.relocate" | "llvm.experimental.gc.result"))
}

fn can_sink_into_exits(body: &LoopBody) -> bool {
    body.exit_edges().nth(MAX_SINK_EXIT_EDGES).is_none()
        && LoopForm::new(body.analyses, body.loop_id).can_have_dedicated_exits()
}

/// Whether `value_use` can be rewritten to a clone in an exit block.
fn can_rewrite_use_in_exit(body: &LoopBody, value_use: Use) -> bool {
    let function = body.analyses.function;
    find_exit_edge_to_split(function, body, value_use)
        .is_none_or(|(from, exit)| Rewriter::can_split_edge(function, from, exit))
}

/// The exit edge on which a phi has `value_use`, if the phi has different values on other edges.
pub fn find_exit_edge_to_split(function: &Function, body: &LoopBody, value_use: Use) -> Option<(BlockId, BlockId)> {
    let (phi, exit) = (value_use.user, function[value_use.user].block);
    let from = value_use
        .get_incoming_block(function)
        .filter(|&from| body.contains_block(from) && !body.contains_block(exit))?;
    let first_value = function.as_phi(phi)?.get_incoming_value(0);
    function.iter_incoming(phi).any(|(value, _)| value != first_value).then_some((from, exit))
}
