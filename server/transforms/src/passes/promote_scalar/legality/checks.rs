//! The legality checks for promoting one candidate.

use std::cell::OnceCell;
use std::rc::Rc;

use irlens_analysis::loops::ExecutionGuarantee;
use irlens_analysis::memory::{AliasResult, UnwindVisibility};
use irlens_analysis::{MetadataBlocker, MetadataConflict};
use irlens_ir::{AtomicOrdering, BlockId, Flags, InstId, ModRef, Opcode};
use rustc_hash::FxHashSet;

use super::atomics::may_delay_relaxed_stores;
use super::candidates::{PromotionCandidate, has_invariant_address};
use super::store_speculation::{StoreSpeculationHazard, find_store_speculation_hazard};
use super::suspends::{LoopSuspends, SuspendHazard};
use crate::utils::licm::{LoopBody, may_throw};

#[derive(Clone, Copy, Debug)]
pub enum PromotionBlockerKind {
    /// Without a hazard, the promotion is safe.
    Suspend(InstId, Option<SuspendHazard>),
    /// The memory is visible after this instruction unwinds. With the capture, if the object is a local allocation.
    Unwind(InstId, Option<InstId>),
    NoReturn(InstId),
    /// The address is known to be dereferenceable only after `guard`, which may unwind or not return.
    GuardedBy {
        guard: InstId,
        may_throw: bool,
    },
    MayFault,
    /// The loop may execute no store, and an exit block must not store the initial value back.
    Conditional(StoreSpeculationHazard),
    Read(InstId),
    Write(InstId),
    Volatile(InstId),
    Atomic(InstId),
    MixedTypes(InstId),
    Metadata(MetadataBlocker),
    CatchSwitch(InstId),
    AccessLimit,
    /// LLVM's capture tracking reaches its limit on uses, and so assumes that this call writes the object.
    UseLimit(InstId),
    /// This access uses a second `llvm.threadlocal.address` of the variable, which LLVM treats as another location.
    DuplicateThreadLocalAddress(InstId),
}

/// Which accesses are promoted. Each check can only lower the level, so no later check can make an unsafe store safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PromotionLevel {
    Nothing,
    Loads,
    LoadsAndStores,
}

/// A blocker, with the highest promotion level that it allows.
#[derive(Clone, Copy, Debug)]
pub(super) struct PromotionConstraint {
    pub kind: PromotionBlockerKind,
    /// The level that LLVM allows.
    pub llvm_level: PromotionLevel,
    /// The level that is proved safe in this instance.
    pub proved_level: PromotionLevel,
}

pub(super) struct PromotionDecision {
    pub constraints: Vec<PromotionConstraint>,
    pub has_loads: bool,
    /// The access whose pointer the new accesses use. That of an access that may not execute could be poison.
    pub pointer_source: InstId,
    /// The alignment with which the location can be loaded in the preheader.
    pub entry_alignment: Option<u64>,
    /// Some access is guaranteed to execute, so its metadata holds on entry to the loop.
    pub is_always_accessed: bool,
    /// Some store is guaranteed to execute.
    pub is_always_stored: bool,
    /// The exit blocks that get no store.
    pub suspend_exits: Rc<FxHashSet<BlockId>>,
}

impl PromotionDecision {
    pub fn get_level(&self, beyond_llvm: bool) -> PromotionLevel {
        let allowed = self
            .constraints
            .iter()
            .map(|constraint| if beyond_llvm { constraint.proved_level } else { constraint.llvm_level })
            .min();
        match allowed.unwrap_or(PromotionLevel::LoadsAndStores) {
            PromotionLevel::Loads if !self.has_loads => PromotionLevel::Nothing,
            level => level,
        }
    }

    /// Whether the exit stores must be guarded by a flag that records whether a store in the loop has executed.
    pub fn needs_flag(&self) -> bool {
        self.constraints.iter().any(|constraint| matches!(constraint.kind, PromotionBlockerKind::Conditional(_)))
    }

    fn has_suspend(&self) -> bool {
        self.constraints.iter().any(|constraint| matches!(constraint.kind, PromotionBlockerKind::Suspend(..)))
    }

    fn add_blocker(&mut self, kind: PromotionBlockerKind, llvm_level: PromotionLevel, is_safe: bool) {
        self.constraints.push(PromotionConstraint {
            kind,
            llvm_level,
            proved_level: if is_safe { PromotionLevel::LoadsAndStores } else { llvm_level },
        });
    }
}

/// The properties of a loop that the checks of all its candidates share.
pub(super) struct PromotionLegality<'b, 'a, 'f> {
    body: &'b LoopBody<'a, 'f>,
    pub suspends: LoopSuspends,
    first_implicit_control_flow: Option<InstId>,
    exit_edges: OnceCell<Vec<(BlockId, BlockId)>>,
}

impl<'b, 'a, 'f> PromotionLegality<'b, 'a, 'f> {
    pub fn new(body: &'b LoopBody<'a, 'f>) -> Self {
        PromotionLegality {
            body,
            suspends: LoopSuspends::new(body),
            first_implicit_control_flow: body.must_execute.iter_implicit_control_flow().next(),
            exit_edges: OnceCell::new(),
        }
    }

    fn exit_edges(&self) -> &[(BlockId, BlockId)] {
        self.exit_edges.get_or_init(|| self.body.exit_edges().collect())
    }

    /// Unless `is_exhaustive`, returns `None` at an aliasing access, which would make the finding a hint.
    pub fn check_candidate(
        &self,
        candidate: &PromotionCandidate<'_, 'f>,
        is_exhaustive: bool,
    ) -> Option<PromotionDecision> {
        let function = self.body.analyses.function;
        let has_loads = candidate.insts().any(|inst| function[inst].opcode == Opcode::Load);
        let mut decision = PromotionDecision {
            constraints: Vec::new(),
            has_loads,
            pointer_source: candidate.store,
            entry_alignment: None,
            is_always_accessed: false,
            is_always_stored: false,
            suspend_exits: self.suspends.exits.clone(),
        };
        self.check_aliasing_accesses(candidate, &mut decision, is_exhaustive);
        if !is_exhaustive && !decision.constraints.is_empty() {
            return None;
        }
        if let Some(call) = self
            .body
            .find_clobber_due_to_use_limit(candidate.location)
            .filter(|_| self.suspends.first.is_none() && decision.constraints.is_empty())
        {
            decision.add_blocker(PromotionBlockerKind::UseLimit(call), PromotionLevel::Nothing, true);
        }
        let guard = self.check_preheader_load(candidate, &mut decision);
        self.check_candidate_accesses(candidate, &mut decision);
        let accesses: Vec<_> = candidate.insts().collect();
        if let Some(blocker) = self.body.analyses.find_metadata_blocker(&accesses, || Some(MetadataConflict::Promoted))
        {
            decision.add_blocker(PromotionBlockerKind::Metadata(blocker), PromotionLevel::Nothing, false);
        }
        self.check_suspends(candidate, guard, &mut decision);
        self.check_unwinding(candidate, &mut decision);
        self.check_exit_stores(candidate, &mut decision);
        Some(decision)
    }

    fn check_aliasing_accesses(
        &self,
        candidate: &PromotionCandidate<'_, 'f>,
        decision: &mut PromotionDecision,
        is_exhaustive: bool,
    ) {
        let (body, analyses) = (self.body, self.body.analyses);
        let mut candidate_insts = candidate.insts().peekable();
        let mut read = None;
        for access in body.accesses() {
            if candidate_insts.next_if_eq(&access.inst).is_some() || body.is_suspend_related(access.inst) {
                continue;
            }
            // The candidate's accesses may have different alias metadata, so each distinct location is queried.
            let accessed = body.get_accessed_locations(access);
            let locations = candidate.distinct_locations.iter();
            let combined_mod_ref: ModRef = match accessed.locations.first() {
                // A `monotonic` access orders only its own location, which LLVM uses if the address is loop-invariant.
                Some((access_location, mod_ref))
                    if analyses.get_atomic_ordering(access.inst) == AtomicOrdering::Monotonic
                        && has_invariant_address(body, access.inst) =>
                {
                    locations
                        .filter(|location| analyses.get_alias_result(access_location, location) != AliasResult::NoAlias)
                        .map(|_| *mod_ref)
                        .collect()
                }
                _ => locations.map(|location| analyses.get_mod_ref_info_for(accessed, location)).collect(),
            };
            if combined_mod_ref.contains(ModRef::WRITE) {
                return decision.add_blocker(PromotionBlockerKind::Write(access.inst), PromotionLevel::Nothing, false);
            }
            if combined_mod_ref.contains(ModRef::READ) {
                // LLVM puts a read with a loop-invariant address in the location's alias set, and then discards the
                // set.
                let allowed = if has_invariant_address(body, access.inst) {
                    PromotionLevel::Nothing
                } else {
                    PromotionLevel::Loads
                };
                if read.is_none_or(|(_, current_level)| allowed < current_level) {
                    read = Some((access.inst, allowed));
                }
                if !is_exhaustive {
                    break;
                }
            }
        }
        if let Some((reader, allowed)) = read {
            decision.add_blocker(PromotionBlockerKind::Read(reader), allowed, false);
        }
    }

    /// Checks that the location can be loaded in the preheader. Returns the suspend that prevents it, if one does.
    fn check_preheader_load(&self, candidate: &PromotionCandidate, decision: &mut PromotionDecision) -> Option<InstId> {
        let (body, analyses) = (self.body, self.body.analyses);
        let mut guard = None;
        for inst in candidate.insts() {
            let guarantee = body.must_execute.get_execution_guarantee(inst, self.first_implicit_control_flow);
            let alignment = Some(analyses.get_access_alignment(inst));
            let is_speculatable = || match analyses.function[inst].opcode {
                Opcode::Load => analyses.is_safe_to_speculate_at(inst, body.header),
                _ => analyses.is_dereferenceable_and_aligned(inst, Some(body.header)),
            };
            if alignment > decision.entry_alignment && (guarantee == ExecutionGuarantee::Always || is_speculatable()) {
                if decision.entry_alignment.is_none() {
                    decision.pointer_source = inst;
                }
                decision.entry_alignment = alignment;
            }
            decision.is_always_accessed |= guarantee == ExecutionGuarantee::Always;
            decision.is_always_stored |=
                guarantee == ExecutionGuarantee::Always && analyses.function[inst].opcode == Opcode::Store;
            if let ExecutionGuarantee::UnlessImplicitControlFlow(implicit_exit) = guarantee {
                guard.get_or_insert(implicit_exit);
            }
        }
        if decision.entry_alignment.is_some() {
            return None;
        }
        // Without loads the initial value is not needed: an exit block stores only what the loop has stored.
        let is_safe = !decision.has_loads && candidate.has_equivalent_pointers(analyses.function);
        match guard {
            Some(suspend) if body.is_suspend_related(suspend) && self.suspends.first.is_some() => return Some(suspend),
            Some(guard) => {
                let kind = PromotionBlockerKind::GuardedBy { guard, may_throw: may_throw(analyses, guard) };
                decision.add_blocker(kind, PromotionLevel::Nothing, is_safe);
            }
            None => decision.add_blocker(PromotionBlockerKind::MayFault, PromotionLevel::Nothing, is_safe),
        }
        None
    }

    fn check_candidate_accesses(&self, candidate: &PromotionCandidate, decision: &mut PromotionDecision) {
        let (analyses, function) = (self.body.analyses, self.body.analyses.function);
        let find = |test: &dyn Fn(InstId) -> bool| candidate.insts().find(|&inst| test(inst));
        let (ty, ordering) =
            (analyses.get_accessed_type(candidate.store), analyses.get_atomic_ordering(candidate.store));
        if let Some(volatile) = find(&|inst| function[inst].flags.contains(Flags::VOLATILE)) {
            decision.add_blocker(PromotionBlockerKind::Volatile(volatile), PromotionLevel::Nothing, false);
        }
        let differs =
            |inst| ty.zip(analyses.get_accessed_type(inst)).is_none_or(|(ty, other)| !ty.has_same_syntax(other));
        if let Some(other) = find(&differs) {
            decision.add_blocker(PromotionBlockerKind::MixedTypes(other), PromotionLevel::Nothing, false);
        }
        let get_address_call = |inst| {
            let call = function.get_pointer_operand(inst)?.value.as_inst();
            call.filter(|&call| function[call].intrinsic_name() == Some("llvm.threadlocal.address"))
        };
        let first_call = candidate.insts().find_map(get_address_call);
        if let Some(other) = find(&|inst| get_address_call(inst).is_some_and(|call| Some(call) != first_call)) {
            decision.add_blocker(
                PromotionBlockerKind::DuplicateThreadLocalAddress(other),
                PromotionLevel::Nothing,
                true,
            );
        }
        let Some(atomic) = find(&|inst| analyses.get_atomic_ordering(inst) != AtomicOrdering::NotAtomic) else {
            return;
        };
        let size = ty.and_then(|ty| analyses.get_type_layout(ty)).map(|layout| layout.store_size);
        let scope = |inst: InstId| function[inst].access().map(|access| &access.sync_scope);
        let is_uniform = decision.entry_alignment >= size
            && find(&|inst| analyses.get_atomic_ordering(inst) != ordering || scope(inst) != scope(candidate.store))
                .is_none();
        if !is_uniform || ordering != AtomicOrdering::Unordered {
            let is_safe =
                is_uniform && ordering == AtomicOrdering::Monotonic && may_delay_relaxed_stores(self.body, candidate);
            decision.add_blocker(PromotionBlockerKind::Atomic(atomic), PromotionLevel::Nothing, is_safe);
        }
    }

    fn check_suspends(
        &self,
        candidate: &PromotionCandidate<'_, 'f>,
        guard: Option<InstId>,
        decision: &mut PromotionDecision,
    ) {
        let Some(suspend) = self.suspends.first else { return };
        let hazard = self.suspends.find_hazard(self.body, candidate).or(guard.map(|_| SuspendHazard::MayFault));
        if hazard.is_some() || self.suspends.blocks_llvm {
            decision.add_blocker(
                PromotionBlockerKind::Suspend(suspend, hazard),
                PromotionLevel::Nothing,
                hazard.is_none(),
            );
        }
    }

    /// No store can be inserted where a call unwinds or calls `longjmp`, so the memory must not be visible afterwards.
    fn check_unwinding(&self, candidate: &PromotionCandidate, decision: &mut PromotionDecision) {
        let (body, analyses) = (self.body, self.body.analyses);
        let object = candidate.location.object;
        let capture =
            match self.first_implicit_control_flow.map(|_| analyses.get_unwind_visibility(object, body.header)) {
                None | Some(UnwindVisibility::Invisible) => return,
                Some(UnwindVisibility::Visible) => None,
                Some(UnwindVisibility::Captured(capture)) => Some(capture),
            };
        let is_candidate_access = |inst| candidate.insts().any(|access| access == inst);
        let is_blocking =
            |&inst: &InstId| !(is_candidate_access(inst) || (body.is_suspend_related(inst) && decision.has_suspend()));
        let implicit_exits: Vec<_> = body.must_execute.iter_implicit_control_flow().filter(is_blocking).collect();
        let is_safe = capture.is_some() && analyses.is_captured_only_by_allocas(object);
        let may_unwind = |&&inst: &&InstId| analyses.get_effects(inst).may_unwind;
        if let Some(&unwinding_inst) = implicit_exits.iter().find(may_unwind) {
            decision.add_blocker(PromotionBlockerKind::Unwind(unwinding_inst, capture), PromotionLevel::Loads, is_safe);
        } else if let Some(&first) = implicit_exits.first() {
            // A callee that accesses no memory can neither call `longjmp` nor read the location: it can only loop
            // forever.
            let may_jump = implicit_exits.iter().copied().find(|&inst| analyses.get_effects(inst).may_access_memory());
            decision.add_blocker(
                PromotionBlockerKind::NoReturn(may_jump.unwrap_or(first)),
                PromotionLevel::Loads,
                is_safe || may_jump.is_none(),
            );
        }
    }

    /// Checks that each exit block may store, and has an insertion point for the store.
    fn check_exit_stores(&self, candidate: &PromotionCandidate<'_, 'f>, decision: &mut PromotionDecision) {
        let (body, analyses, function) = (self.body, self.body.analyses, self.body.analyses.function);
        let mut pads = self.exit_edges().iter().filter_map(|&(_, exit)| function.get_terminator(exit));
        if let Some(pad) = pads.find(|&pad| function[pad].opcode == Opcode::CatchSwitch) {
            decision.constraints.push(PromotionConstraint {
                kind: PromotionBlockerKind::CatchSwitch(pad),
                llvm_level: PromotionLevel::Nothing,
                proved_level: PromotionLevel::Loads,
            });
        }
        let dominates_exits = |store: InstId| {
            self.exit_edges().iter().all(|&(from, _)| analyses.dominator_tree().dominates(function[store].block, from))
        };
        if decision.is_always_stored
            || candidate.insts().any(|inst| function[inst].opcode == Opcode::Store && dominates_exits(inst))
        {
            return;
        }
        let is_store_only = decision.entry_alignment.is_none() && !decision.has_loads;
        if let Some(hazard) = find_store_speculation_hazard(body, candidate, decision.is_always_accessed, is_store_only)
        {
            decision.add_blocker(PromotionBlockerKind::Conditional(hazard), PromotionLevel::Loads, true);
        }
    }
}
