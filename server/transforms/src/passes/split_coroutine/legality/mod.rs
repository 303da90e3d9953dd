//! Decides whether a coroutine can be split, and what its frame holds.

mod blocker;
mod byval;
mod dangling_pointers;
mod unsupported;

use std::convert::Infallible;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::{
    Abi, AliasBeforeBegin, CoroutineShape, FieldRole, FieldSharing, FrameLayout, SplitError,
};
use irlens_ir::{BlockId, InstId, Opcode, Value, Verdict};
use irlens_verify::hazards::find_structural_hazards;
use rustc_hash::FxHashSet;

pub use self::blocker::{ByvalConflict, SplitBlocker, SplitFailure, UnsupportedConstruct};
use crate::plan::{Blocker, Options, Plan, PlanMode};

pub struct SplitStep {
    pub frame_layout: FrameLayout,
    /// The `byval` arguments for which the ramp must also use the copy in the frame.
    pub redirected_arguments: FxHashSet<Value>,
}

/// The other ABIs need no `presplitcoroutine` attribute, since `coro-early` adds it.
pub fn is_candidate(analyses: &FunctionAnalyses) -> bool {
    analyses.coroutine().is_some_and(|coroutine| analyses.is_presplit() || coroutine.abi != Abi::Switch)
}

/// The CFG of `analyses` must have no infeasible edges.
pub fn plan_split(
    analyses: &FunctionAnalyses,
    options: Options,
    mode: PlanMode,
) -> Plan<SplitStep, SplitBlocker, Infallible> {
    let mut plan = Plan::default();
    let Some(coroutine) = analyses.coroutine() else { return plan };
    let blockers = find_blockers(analyses, coroutine);
    if blockers.iter().any(|(_, blocker)| blocker.verdict() == Verdict::Required || !options.beyond_llvm) {
        plan.blocked.extend(blockers.into_iter().map(|(inst, blocker)| (inst, vec![blocker])));
    } else if mode.needs_steps() {
        let frame_layout = FrameLayout::new(analyses, coroutine, FieldSharing::from_function(analyses));
        let byval_fields = frame_layout.fields.iter().filter(|field| field.role == FieldRole::Byval);
        let redirected_arguments = byval_fields
            .map(|field| field.values[0])
            .filter(|&argument| byval::needs_single_copy(analyses, coroutine, argument))
            .collect();
        plan.steps.push((coroutine.begin, SplitStep { frame_layout, redirected_arguments }));
    }
    plan
}

fn find_blockers(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Vec<(InstId, SplitBlocker)> {
    if coroutine.has_custom_abi(analyses) {
        return vec![(coroutine.begin, SplitBlocker::CustomAbi)];
    }
    if coroutine.abi != Abi::Switch {
        return vec![(coroutine.id, SplitBlocker::UnsupportedAbi(coroutine.abi))];
    }
    let mut blockers = Vec::new();
    for hazard in find_structural_hazards(analyses) {
        let inst = analyses.function.find_inst_at(hazard.span.start).unwrap_or(coroutine.begin);
        blockers.push((inst, SplitBlocker::StructuralHazard(Box::new(hazard))));
    }
    let frame_data = coroutine.get_frame_data(analyses);
    blockers.extend(frame_data.errors.iter().filter_map(|&error| convert_split_error(coroutine, error)));
    for info in frame_data.iter_frame_allocas() {
        let alloca = info.alloca;
        for AliasBeforeBegin { alias, user, is_rematerialized } in info.find_aliases_before_begin(analyses, coroutine) {
            if alias.is_indirect {
                blockers.push((alias.inst, SplitBlocker::IndirectAlias { alloca, user }));
            } else if alias.has_variable_offset && !is_rematerialized {
                blockers.push((alias.inst, SplitBlocker::VariableOffsetAlias { alloca, user }));
            }
        }
    }
    blockers.extend(dangling_pointers::find_blockers(analyses, coroutine));
    blockers.extend(byval::find_blockers(analyses, coroutine));
    blockers.extend(unsupported::find_blockers(analyses, coroutine));
    blockers.extend(find_phi_at_catchswitch(analyses, coroutine).map(|phi| (phi, SplitBlocker::PhiAtCatchSwitch)));
    blockers
}

fn convert_split_error(coroutine: &CoroutineShape, error: SplitError) -> Option<(InstId, SplitBlocker)> {
    Some(match error {
        SplitError::Token(spill) => (spill.user, SplitBlocker::TokenAcrossSuspend(spill)),
        SplitError::UsedAfterUnwindEnd(spill) => (spill.user, SplitBlocker::UsedAfterUnwindEnd(spill)),
        SplitError::VariableSize(value) => {
            (value.as_inst().unwrap_or(coroutine.begin), SplitBlocker::VariableSize(value))
        }
        SplitError::ArrayCopy { alloca, write } => (alloca, SplitBlocker::ArrayCopy { write }),
        // `find_blockers` checks all the aliases that are defined before `llvm.coro.begin`.
        SplitError::UnknownAlias { .. } => return None,
    })
}

/// A phi that would be spilled in a `catchswitch` block, or whose value would be reloaded in one.
fn find_phi_at_catchswitch(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Option<InstId> {
    let (function, frame_data) = (analyses.function, coroutine.get_frame_data(analyses));
    let is_dispatch = |block: BlockId| {
        function.get_terminator(block).is_some_and(|terminator| function[terminator].opcode == Opcode::CatchSwitch)
    };
    let mut phis = analyses.cfg().reverse_post_order().iter().flat_map(|&block| function.iter_phis(block));
    phis.find(|&phi| {
        let is_reloaded = |(value, from): (Value, BlockId)| {
            let terminator = function.get_terminator(from).filter(|_| is_dispatch(from));
            let is_crossing = terminator
                .and_then(|terminator| {
                    coroutine.get_resumed_crossing(analyses).find_crossed_suspend(analyses, value, terminator)
                })
                .is_some();
            is_crossing && value.as_inst().is_none_or(|inst| function[inst].opcode != Opcode::Alloca)
        };
        is_dispatch(function[phi].block) && frame_data.get_spill(Value::Inst(phi)).is_some()
            || function.iter_incoming(phi).any(is_reloaded)
    })
}
