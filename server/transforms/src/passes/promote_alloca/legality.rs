//! Classifies the uses of an alloca, and decides whether it can be promoted.

use irlens_analysis::coroutine::Intrinsic;
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{Flags, Function, InstId, Opcode, Rule, Type, Verdict};

use super::rules;
use crate::plan::{Blocker, Plan};
use crate::utils::instructions::is_pointer_operand;

/// The operand index of the promise, the second argument of `llvm.coro.id`.
const PROMISE_OPERAND_INDEX: usize = 2;

pub type PromoteAllocaPlan = Plan<PromoteAllocaStep, PromoteAllocaBlocker, PromoteAllocaSkipReason>;

/// Promotes one alloca to SSA values.
pub struct PromoteAllocaStep {
    pub alloca: InstId,
    /// The type of the loads and stores.
    pub value_type: Type,
    /// The loads and stores.
    pub accesses: Vec<InstId>,
    /// Lifetime markers and `llvm.fake.use` calls, and the casts that only they use. They are erased with the alloca.
    pub markers: Vec<InstId>,
    /// The calls of `llvm.assume` whose operand bundles use the alloca.
    pub assumptions: Vec<InstId>,
}

pub enum PromoteAllocaSkipReason {
    OutsideEntryBlock(InstId),
}

/// A plan has at most one blocker of each kind.
pub struct PromoteAllocaBlocker {
    pub kind: PromoteAllocaBlockerKind,
    /// The first instruction that causes it.
    pub cause: InstId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PromoteAllocaBlockerKind {
    Promise,
    Escape,
    Volatile,
    TypeMismatch,
    PartialAccess,
    ReturnsTwice,
}

impl Blocker for PromoteAllocaBlocker {
    fn rule(&self) -> &'static Rule {
        use PromoteAllocaBlockerKind::*;
        match self.kind {
            Promise => &rules::PROMISE,
            Escape => &rules::ESCAPES,
            ReturnsTwice => &rules::RETURNS_TWICE,
            Volatile | TypeMismatch | PartialAccess => &rules::ACCESS,
        }
    }

    fn verdict(&self) -> Verdict {
        Verdict::Required
    }
}

pub fn iter_entry_allocas(function: &Function) -> impl Iterator<Item = InstId> {
    let insts = function.entry().into_iter().flat_map(|entry| function[entry].insts.iter().copied());
    insts.filter(|&inst| function[inst].opcode == Opcode::Alloca)
}

/// `iter_uses` yields the live uses of an instruction. `input_analyses` describe the function before any promotion, and
/// may be `None` if it has no `returns_twice` call.
pub fn plan_promotion<I: Iterator<Item = Use>>(
    analyses: &FunctionAnalyses,
    input_analyses: Option<&FunctionAnalyses>,
    alloca: InstId,
    iter_uses: impl Fn(InstId) -> I,
) -> PromoteAllocaPlan {
    let function = analyses.function;
    if function.entry() != Some(function[alloca].block) {
        return Plan::skipped(PromoteAllocaSkipReason::OutsideEntryBlock(alloca));
    }
    let Some(allocated_type) = function.as_alloca(alloca).map(|alloca| alloca.allocated_type()) else {
        return Plan::default();
    };
    let value_type = find_value_type(analyses, allocated_type, iter_uses(alloca));
    let step =
        PromoteAllocaStep { alloca, value_type, accesses: Vec::new(), markers: Vec::new(), assumptions: Vec::new() };
    let mut classifier = UseClassifier { analyses, step, blockers: Vec::new() };
    for alloca_use in iter_uses(alloca) {
        let user = alloca_use.user;
        if is_address_preserving(function, user) {
            classifier.step.markers.push(user);
            iter_uses(user).for_each(|cast_use| classifier.add_non_access_use(cast_use, Some(user)));
        } else if is_pointer_operand(function, user, alloca_use.index) {
            classifier.add_access(user);
        } else {
            classifier.add_non_access_use(alloca_use, None);
        }
    }
    let UseClassifier { step, mut blockers, .. } = classifier;
    // The coroutine rule leads the finding.
    blockers.sort_by_key(|blocker| blocker.kind != PromoteAllocaBlockerKind::Promise);
    if blockers.is_empty()
        && let Some(call) = input_analyses.and_then(|analyses| find_live_returns_twice_call(analyses, &step.accesses))
    {
        blockers.push(PromoteAllocaBlocker { kind: PromoteAllocaBlockerKind::ReturnsTwice, cause: call });
    }
    if blockers.is_empty() {
        Plan { steps: vec![(alloca, step)], ..Plan::default() }
    } else {
        Plan { blocked: vec![(alloca, blockers)], ..Plan::default() }
    }
}

/// The allocated type, or the common type of all accesses if the selected LLVM version promotes with that.
fn find_value_type(analyses: &FunctionAnalyses, allocated_type: &Type, uses: impl Iterator<Item = Use>) -> Type {
    let mut access_types = uses
        .filter(|alloca_use| is_pointer_operand(analyses.function, alloca_use.user, alloca_use.index))
        .filter_map(|alloca_use| analyses.get_accessed_type(alloca_use.user));
    let common_type = access_types.next().filter(|&first| {
        first != allocated_type
            && analyses.context.version().has_access_typed_mem2reg()
            && access_types.all(|ty| ty == first)
    });
    common_type.unwrap_or(allocated_type).clone()
}

/// Whether `inst` is a pointer cast, or a `getelementptr` whose indices are all zero.
fn is_address_preserving(function: &Function, inst: InstId) -> bool {
    matches!(function[inst].opcode, Opcode::BitCast | Opcode::AddrSpaceCast)
        || function.as_gep(inst).is_some_and(|gep| gep.has_all_zero_indices())
}

/// A call after whose second return one of `accesses` may load a value that was stored after the first return.
fn find_live_returns_twice_call(analyses: &FunctionAnalyses, accesses: &[InstId]) -> Option<InstId> {
    analyses.returns_twice_calls().first()?;
    let accesses = accesses.iter().copied().filter(|&access| analyses.may_follow_returns_twice(access));
    let (stores, loads): (Vec<_>, Vec<_>) =
        accesses.partition(|&access| analyses.function[access].opcode == Opcode::Store);
    stores.first()?;
    analyses.find_reaching_source(analyses.returns_twice_calls(), &stores, &loads)
}

struct UseClassifier<'a> {
    analyses: &'a FunctionAnalyses<'a>,
    step: PromoteAllocaStep,
    blockers: Vec<PromoteAllocaBlocker>,
}

impl UseClassifier<'_> {
    fn add_access(&mut self, access: InstId) {
        if self.analyses.function[access].flags.contains(Flags::VOLATILE) {
            self.add_blocker(PromoteAllocaBlockerKind::Volatile, access);
        } else if self.analyses.get_accessed_type(access) != Some(&self.step.value_type) {
            self.add_blocker(PromoteAllocaBlockerKind::TypeMismatch, access);
        } else {
            self.step.accesses.push(access);
        }
    }

    /// Classifies a use that is not a direct load or store. If `cast` is given, this is a use of that cast of the
    /// alloca.
    fn add_non_access_use(&mut self, Use { user, index }: Use, cast: Option<InstId>) {
        let function = self.analyses.function;
        match (function[user].intrinsic_name(), cast) {
            (Some("llvm.lifetime.start" | "llvm.lifetime.end"), _) | (Some("llvm.fake.use"), None) => {
                self.step.markers.push(user);
            }
            (Some("llvm.assume"), _) => self.step.assumptions.push(user),
            _ if self.analyses.get_coro_intrinsic(user) == Some(Intrinsic::Id) && index == PROMISE_OPERAND_INDEX => {
                self.add_blocker(PromoteAllocaBlockerKind::Promise, user);
            }
            _ if matches!(function[user].opcode, Opcode::GetElementPtr | Opcode::BitCast)
                || is_pointer_operand(function, user, index) =>
            {
                self.add_blocker(PromoteAllocaBlockerKind::PartialAccess, cast.unwrap_or(user));
            }
            _ => self.add_blocker(PromoteAllocaBlockerKind::Escape, user),
        }
    }

    fn add_blocker(&mut self, kind: PromoteAllocaBlockerKind, cause: InstId) {
        if self.blockers.iter().all(|blocker| blocker.kind != kind) {
            self.blockers.push(PromoteAllocaBlocker { kind, cause });
        }
    }
}
