//! The side effects of an instruction. Every check and transform uses this model.

use irlens_ir::{AtomicOrdering, ConstantKind, Flags, InstId, Keyword, ModRef, Opcode, Type};

use super::CallSite;
use crate::FunctionAnalyses;

/// As in LLVM, a volatile or ordered access both reads and writes, because it must not be reordered with another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub may_read: bool,
    pub may_write: bool,
    /// An exception may propagate to the caller. One that an `invoke` delivers to its unwind destination does not
    /// count.
    pub may_unwind: bool,
    pub may_not_return: bool,
}

impl Effects {
    pub fn may_access_memory(self) -> bool {
        self.may_read || self.may_write
    }

    pub fn has_side_effects(self) -> bool {
        self.may_write || !self.is_guaranteed_to_transfer_execution()
    }

    /// Whether control is guaranteed to reach the next instruction, or a successor of the block.
    pub fn is_guaranteed_to_transfer_execution(self) -> bool {
        !self.may_unwind && !self.may_not_return
    }
}

impl FunctionAnalyses<'_> {
    pub fn get_effects(&self, inst: InstId) -> Effects {
        let mut effects = self.compute_opcode_effects(inst);
        if effects.may_write && !effects.may_not_return && self.is_volatile(inst) {
            effects.may_not_return =
                self.function[inst].opcode == Opcode::Store || self.context.version().has_trapping_volatile_loads();
        }
        effects
    }

    pub fn is_volatile(&self, inst: InstId) -> bool {
        self.function[inst].flags.contains(Flags::VOLATILE)
            || self.get_call_site(inst).is_some_and(CallSite::is_volatile)
    }

    fn compute_opcode_effects(&self, inst: InstId) -> Effects {
        let data = &self.function[inst];
        let read_write = Effects { may_read: true, may_write: true, ..Effects::default() };
        match data.opcode {
            Opcode::Load => Effects { may_write: !self.is_unordered(inst), ..read_write },
            Opcode::Store => Effects { may_read: !self.is_unordered(inst), ..read_write },
            Opcode::Fence
            | Opcode::CmpXchg
            | Opcode::AtomicRmw
            | Opcode::VaArg
            | Opcode::CatchPad
            | Opcode::CatchRet => read_write,
            Opcode::Resume => Effects { may_unwind: true, ..Effects::default() },
            Opcode::CleanupRet | Opcode::CatchSwitch => {
                Effects { may_unwind: data.flags.contains(Flags::UNWIND_TO_CALLER), ..Effects::default() }
            }
            Opcode::Invalid => Effects { may_unwind: true, may_not_return: true, ..read_write },
            _ => self.get_call_site(inst).map_or_else(Effects::default, |call| {
                let access = call.mod_ref();
                let may_unwind = match data.opcode {
                    Opcode::Call => !call.has_function_attribute(Keyword::Nounwind),
                    Opcode::Invoke => self.may_unwind_past_pad(inst),
                    _ => false,
                };
                let (may_read, may_write) = (access.contains(ModRef::READ), access.contains(ModRef::WRITE));
                Effects {
                    may_read,
                    may_write,
                    may_unwind,
                    may_not_return: !call.has_function_attribute(Keyword::Willreturn),
                }
            }),
        }
    }

    /// Whether an access is neither volatile nor ordered with respect to other threads.
    pub fn is_unordered(&self, inst: InstId) -> bool {
        !self.function[inst].flags.contains(Flags::VOLATILE)
            && self.get_atomic_ordering(inst) <= AtomicOrdering::Unordered
    }

    /// For a `cmpxchg`, the stronger of the success and failure orderings.
    pub fn get_atomic_ordering(&self, inst: InstId) -> AtomicOrdering {
        self.function[inst]
            .access()
            .map_or(AtomicOrdering::NotAtomic, |access| access.ordering.max(access.failure_ordering))
    }

    /// An exception skips a landing pad that is not a cleanup and has no matching clause.
    fn may_unwind_past_pad(&self, invoke: InstId) -> bool {
        let function = self.function;
        let destination = function.as_invoke(invoke).and_then(|invoke| invoke.unwind_dest());
        let Some(pad) = destination.and_then(|block| function.get_first_non_phi(block)) else { return true };
        let catches_all = |clause: &irlens_ir::Operand| match &clause.ty {
            Type::Array(filter) => filter.length == 0,
            _ => function.get_constant(clause.value).is_some_and(|constant| constant.kind == ConstantKind::Null),
        };
        function.as_landing_pad(pad).is_some_and(|pad| !pad.is_cleanup() && !pad.clauses().iter().any(catches_all))
    }

    /// Whether `inst` can be erased once its result is unused.
    pub fn would_be_trivially_dead(&self, inst: InstId) -> bool {
        let data = &self.function[inst];
        if data.opcode.is_terminator() || data.opcode.is_eh_pad() || data.is_debug() {
            return false;
        }
        if !self.get_effects(inst).has_side_effects() {
            return true;
        }
        let Some(call) = self.get_call_site(inst) else { return false };
        let is_condition_true = || self.function.get_constant_int(call.get_argument(0)) == Some(-1);
        match call.intrinsic_name() {
            Some("llvm.assume") => is_condition_true() && data.call().is_some_and(|call| call.bundles.is_empty()),
            Some("llvm.experimental.guard") => is_condition_true(),
            Some(
                "llvm.stacksave"
                | "llvm.launder.invariant.group"
                | "llvm.allow.runtime.check"
                | "llvm.allow.ubsan.check",
            ) => true,
            Some(_) => false,
            None => call.is_allocation(),
        }
    }
}
