//! The context that every per-instruction check receives.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Function, Inst, InstId, ModuleContext, Operand, Span, Value};

use super::features::FeatureChecker;

/// An instruction with the function, module and analyses that its checks query.
pub struct InstContext<'a, 'f> {
    pub analyses: &'a FunctionAnalyses<'f>,
    pub function: &'a Function,
    pub module: &'a dyn ModuleContext,
    pub features: &'a FeatureChecker,
    pub id: InstId,
    pub inst: &'a Inst,
    pub operands: &'a [Operand],
    /// The instructions after it in its block.
    pub following_insts: &'a [InstId],
}

impl InstContext<'_, '_> {
    /// The span at which an error about the whole instruction is reported.
    pub fn opcode_span(&self) -> Span {
        self.inst.opcode_span
    }

    /// The instructions after it in its block, without debug records and debug intrinsics.
    pub fn iter_next_non_debug_insts(&self) -> impl Iterator<Item = InstId> {
        self.following_insts.iter().copied().filter(|&inst| !self.function[inst].is_debug())
    }

    pub fn get_defining_inst(&self, value: Value) -> Option<&Inst> {
        Some(&self.function[value.as_inst()?])
    }
}

/// The span of `operand`, extended to its type if the type directly precedes it.
pub fn get_typed_operand_span(operand: &Operand) -> Span {
    let is_adjacent = !operand.type_span.is_empty() && operand.type_span.end + 1 == operand.span.start;
    if is_adjacent { operand.type_span.extend_to(operand.span) } else { operand.span }
}
