//! The checks for moving a group above the skipped instructions of its blocks.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::ThreadDependence;
use irlens_analysis::value::is_thread_dependent_constant;
use irlens_ir::{InstId, Keyword, Opcode, Type};

use super::plan::HoistCommonBlockerKind;
use super::planner::HoistPlanner;
use crate::utils::simplify_cfg::find_returns_twice;

impl<C> HoistPlanner<'_, C> {
    pub fn add_reordering_blockers(&self, group: &[InstId], blockers: &mut Vec<HoistCommonBlockerKind>) {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let (mut suspend_blocker, mut unwinding_inst) = (None, None);
        let (mut conflicting_inst, mut independent_inst) = (None, None);
        for (successor_index, &hoisted) in group.iter().enumerate() {
            for skipped in self.skipped_groups.iter().map(|skipped_group| skipped_group[successor_index]) {
                if let Some(blocker) = find_suspend_blocker(analyses, hoisted, skipped)
                    .or_else(|| find_suspend_blocker(analyses, skipped, hoisted))
                {
                    // This rule also covers the other effects of the suspend.
                    suspend_blocker.get_or_insert(blocker);
                    continue;
                }
                if function[skipped].intrinsic_name() == Some("llvm.pseudoprobe")
                    && analyses.context.version().has_hoisting_past_pseudo_probes()
                {
                    continue;
                }
                let (hoisted_effects, skipped_effects) = (analyses.get_effects(hoisted), analyses.get_effects(skipped));
                if !skipped_effects.is_guaranteed_to_transfer_execution() && !self.can_speculate(hoisted) {
                    unwinding_inst.get_or_insert(skipped);
                }
                // A speculated instruction loses its `dereferenceable` attributes and metadata anyway.
                if may_allocate_or_free(analyses, hoisted)
                    && analyses.has_dereferenceable_attribute_or_metadata(skipped)
                    || may_allocate_or_free(analyses, skipped)
                        && skipped_effects.is_guaranteed_to_transfer_execution()
                        && analyses.has_dereferenceable_attribute_or_metadata(hoisted)
                {
                    conflicting_inst.get_or_insert(skipped);
                }
                let [hoists_alloca, skips_alloca] =
                    [hoisted, skipped].map(|inst| function[inst].opcode == Opcode::Alloca);
                let is_blocked_in_llvm = skipped_effects.may_read && hoisted_effects.may_write
                    || (skipped_effects.has_side_effects() || skips_alloca)
                        && (hoisted_effects.may_read || hoisted_effects.has_side_effects() || hoists_alloca);
                if is_blocked_in_llvm && conflicting_inst.is_none() {
                    let is_independent = hoisted_effects.is_guaranteed_to_transfer_execution()
                        && is_simple_memory_access(analyses, hoisted)
                        && is_simple_memory_access(analyses, skipped)
                        && !analyses.may_conflict(hoisted, skipped);
                    if is_independent { &mut independent_inst } else { &mut conflicting_inst }.get_or_insert(skipped);
                }
            }
        }
        blockers.extend(suspend_blocker);
        let skipped_insts = self.skipped_groups.iter().flatten().copied();
        blockers.extend(find_returns_twice(analyses, skipped_insts).map(HoistCommonBlockerKind::ReturnsTwice));
        blockers.extend(unwinding_inst.map(HoistCommonBlockerKind::PastMayUnwind));
        if let Some(skipped) = conflicting_inst.or(independent_inst) {
            blockers
                .push(HoistCommonBlockerKind::PastSideEffect { skipped, is_independent: conflicting_inst.is_none() });
        }
    }

    fn can_speculate(&self, inst: InstId) -> bool {
        self.analyses.is_safe_to_speculate(inst)
            && !self.analyses.depends_on_speculated_attributes(inst, |source| self.speculated_insts.contains(&source))
    }
}

/// The blocker of reordering the two instructions, if `suspend` is a suspend and `dependent` depends on the thread.
fn find_suspend_blocker(
    analyses: &FunctionAnalyses,
    dependent: InstId,
    suspend: InstId,
) -> Option<HoistCommonBlockerKind> {
    let dependence = analyses.is_suspend(suspend).then(|| get_thread_dependence(analyses, dependent))??;
    Some(HoistCommonBlockerKind::ThreadDependenceAcrossSuspend { dependent, dependence, suspend })
}

/// Also recognizes legacy IR, which uses the address of a thread-local without `llvm.threadlocal.address`.
fn get_thread_dependence(analyses: &FunctionAnalyses, inst: InstId) -> Option<ThreadDependence> {
    let function = analyses.function;
    let is_derived = || {
        function[inst].ty != Type::Void
            && !analyses.get_effects(inst).may_access_memory()
            && function.get_operands(inst).iter().any(|operand| is_thread_dependent_constant(function, operand.value))
    };
    analyses.get_thread_dependence(inst).or_else(|| is_derived().then_some(ThreadDependence::ThreadLocal))
}

fn may_allocate_or_free(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    analyses.get_call_site(inst).is_some_and(|call| call.intrinsic_name().is_none())
        && analyses.get_effects(inst).may_write
}

/// Whether alias analysis models every ordering constraint of `inst`.
fn is_simple_memory_access(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    let is_memory_intrinsic = |name: &str| name.starts_with("llvm.mem") || name.starts_with("llvm.lifetime.");
    match analyses.get_call_site(inst) {
        Some(call) => {
            // A call that releases or acquires a lock orders memory that it does not access.
            let is_unordered =
                || call.has_function_attribute(Keyword::Nosync) || !analyses.get_effects(inst).may_access_memory();
            call.intrinsic_name().map_or_else(is_unordered, is_memory_intrinsic)
                && !call.has_function_attribute(Keyword::Convergent)
                && !call.is_volatile()
        }
        None => matches!(analyses.function[inst].opcode, Opcode::Load | Opcode::Store) && analyses.is_unordered(inst),
    }
}
