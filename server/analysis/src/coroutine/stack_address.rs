//! A stack alloca has a different address in each activation. This module finds the allocas whose lifetimes contain no
//! suspend, but whose address must not change. LLVM leaves them on the stack.

use irlens_ir::{InstId, Opcode, Value};

use super::alloca_info::find_suspend_between_segments;
use super::segments::SegmentGraph;
use super::{AllocaInfo, CoroutineShape, FramePlacementReason};
use crate::FunctionAnalyses;

/// A use is compared with at most this many `llvm.lifetime.start` calls, which keeps the analysis linear.
const MAX_LIFETIME_STARTS: usize = 64;

impl AllocaInfo {
    /// A spilled pointer into the alloca, which a later lifetime may dereference.
    pub(super) fn find_spilled_alias(
        &self,
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
    ) -> Option<FramePlacementReason> {
        let candidates = self.aliases.iter().filter(|alias| !alias.is_indirect || self.restarts_after_suspend);
        let mut spillable = candidates.filter(|alias| !analyses.is_rematerialized(alias.inst));
        let crossing = coroutine.get_frame_crossing(analyses);
        let (used, suspend) =
            spillable.find_map(|alias| crossing.find_first_crossing_use(analyses, Value::Inst(alias.inst)))?;
        Some(FramePlacementReason::UsedAfterSuspend { suspend, user: used.user })
    }

    /// A capture or comparison of the address outside the lifetime, in a different activation from its other uses.
    pub(super) fn find_address_use_outside_lifetime(
        &self,
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
        segments: &SegmentGraph,
    ) -> Option<FramePlacementReason> {
        let users = self.uses.iter().map(|used| used.user);
        let comparisons = users.filter(|&user| analyses.function[user].opcode == Opcode::ICmp);
        let observers: Vec<_> = comparisons.chain(self.escapes.iter().copied()).collect();
        let starts = if self.lifetime_start_sunk_after.is_some() {
            self.lifetime_start_sunk_after.as_slice()
        } else {
            &self.lifetime_starts
        };
        let follows_start = |&user: &InstId| {
            let mut starts = starts.iter().take(MAX_LIFETIME_STARTS);
            starts.any(|&start| coroutine.dominates_without_suspend(analyses, start, user))
        };
        let observer = observers.iter().copied().find(|user| !follows_start(user))?;
        let observer_segments = observers.iter().map(|&user| segments.get_segment(user));
        let (suspend_index, _) = find_suspend_between_segments(
            segments,
            observer_segments.chain(self.collect_start_segments(segments)).collect(),
        )?;
        Some(FramePlacementReason::UsedAfterSuspend { suspend: coroutine.suspends[suspend_index], user: observer })
    }
}

/// Places in the frame each alloca whose address is stored in a frame alloca and may be loaded in its next lifetime.
pub(super) fn place_stored_allocas_in_frame(analyses: &FunctionAnalyses, alloca_infos: &mut [AllocaInfo]) {
    let frame_infos = alloca_infos.iter().filter(|alloca_info| alloca_info.frame_reason.is_some());
    let frame_allocas: rustc_hash::FxHashSet<_> =
        frame_infos.map(|alloca_info| Value::Inst(alloca_info.alloca)).collect();
    for alloca_info in alloca_infos
        .iter_mut()
        .filter(|alloca_info| alloca_info.frame_reason.is_none() && alloca_info.restarts_after_suspend)
    {
        let mut stores = alloca_info.crossing_stores.iter().copied();
        let store = stores.find(|&store| {
            analyses.function.as_store(store).is_some_and(|store| frame_allocas.contains(&store.pointer_operand()))
        });
        alloca_info.frame_reason = store.map(FramePlacementReason::Escapes);
    }
}
