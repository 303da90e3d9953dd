//! The instructions that are rematerialized after a suspend instead of being spilled.

use irlens_ir::{InstId, Opcode, Value};
use rustc_hash::FxHashSet;

use super::{AllocaInfo, Intrinsic};
use crate::FunctionAnalyses;

/// The names omit the prefix `llvm.`.
const REMATERIALIZED_INTRINSICS: &[&str] = &[
    "bitreverse",
    "ceil",
    "copysign",
    "cos",
    "ctlz",
    "ctpop",
    "cttz",
    "exp2",
    "fabs",
    "floor",
    "fptosi.sat",
    "fptoui.sat",
    "is.fpclass",
    "ldexp",
    "log2",
    "maximum",
    "maxnum",
    "minimum",
    "minnum",
    "nearbyint",
    "rint",
    "round",
    "roundeven",
    "sadd.sat",
    "sin",
    "smax",
    "smin",
    "sqrt",
    "ssub.sat",
    "trunc",
    "uadd.sat",
    "umax",
    "umin",
    "usub.sat",
];

impl FunctionAnalyses<'_> {
    /// Whether `coro-split` rematerializes `inst` after a suspend instead of spilling its result.
    pub fn is_rematerialized(&self, inst: InstId) -> bool {
        let data = &self.function[inst];
        match (data.opcode, self.get_coro_intrinsic(inst)) {
            (Opcode::Phi, _) => self.function.get_operands(inst).len() == 2,
            (_, Some(Intrinsic::Noop | Intrinsic::Frame | Intrinsic::AllocaGet)) => true,
            _ if self.is_optnone() => false,
            (Opcode::GetElementPtr | Opcode::Select, _) | (_, Some(Intrinsic::Promise)) => true,
            (Opcode::FNeg, _) => self.context.version().has_intrinsic_rematerialization(),
            (Opcode::Call, _) => {
                let name = data.intrinsic_name().and_then(|name| name.strip_prefix("llvm."));
                name.is_some_and(|name| REMATERIALIZED_INTRINSICS.contains(&name))
                    && data.call().is_some_and(|call| call.bundles.is_empty())
                    && self.context.version().has_intrinsic_rematerialization()
            }
            (opcode, _) => opcode.is_cast() || opcode.is_binary() || opcode.is_compare(),
        }
    }
}

/// The non-pointer results that would be rematerialized from the address of an alloca that stays on the stack.
///
/// That address differs in each activation, so they must be spilled. A pointer is still rematerialized, since it has
/// to address the current activation's alloca.
pub(super) fn find_stack_address_dependents(
    analyses: &FunctionAnalyses,
    alloca_infos: &[AllocaInfo],
) -> FxHashSet<InstId> {
    let stack_allocas = alloca_infos.iter().filter(|alloca_info| alloca_info.frame_reason.is_none());
    let mut worklist: Vec<_> = stack_allocas.map(|alloca_info| alloca_info.alloca).collect();
    let mut dependents = FxHashSet::default();
    while let Some(inst) = worklist.pop() {
        let users = analyses.uses().get_inst_uses(inst).iter().map(|used| used.user);
        worklist.extend(users.filter(|&user| analyses.is_rematerialized(user) && dependents.insert(user)));
    }
    dependents.retain(|&inst| !analyses.function.get_type(Value::Inst(inst)).scalar_type().is_pointer());
    dependents
}
