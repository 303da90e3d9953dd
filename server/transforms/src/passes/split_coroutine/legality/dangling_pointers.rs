//! Allocas that would be accessed at a stale address after the split. LLVM miscompiles these.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::control_flow::ReachableSet;
use irlens_analysis::coroutine::{AllocaInfo, CoroutineShape, Intrinsic};
use irlens_ir::{InstId, Value};

use super::blocker::SplitBlocker;

/// Each alloca that is read after an unwinding `llvm.coro.end` costs a pass over the function. Any more count as lost.
const MAX_ALLOCAS_READ_AFTER_END: usize = 64;

pub fn find_blockers(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Vec<(InstId, SplitBlocker)> {
    let (begin, mut blockers) = (coroutine.begin, Vec::new());
    if let Some((alloca, user)) = find_use_with_and_without_frame(analyses, coroutine) {
        blockers.push((user, SplitBlocker::UseWithAndWithoutFrame { alloca, begin }));
    }
    blockers.extend(coroutine.get_frame_data(analyses).iter_frame_allocas().filter_map(|info| {
        // A pointer that is stored in another alloca only matters if it is used after `llvm.coro.begin`.
        let find_store = || {
            info.find_address_store_before_begin(analyses, coroutine)
                .filter(|_| info.find_use_after_begin(analyses, coroutine).is_some())
        };
        let escape = info.find_escape_before_begin(analyses, coroutine).or_else(find_store)?;
        Some((escape, SplitBlocker::EscapeBeforeBegin { alloca: info.alloca, begin }))
    }));
    if let Some((alloca, reader)) = find_read_after_unwind_end(analyses, coroutine) {
        blockers.push((reader, SplitBlocker::ReadAfterUnwindEnd { alloca }));
    }
    blockers
}

/// A stack alloca and a read of it after an unwinding `llvm.coro.end`, which a resumed coroutine reaches without
/// writing the alloca. The frame's layout ignores such reads.
fn find_read_after_unwind_end(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Option<(InstId, InstId)> {
    let function = analyses.function;
    let is_candidate = |alloca_info: &&AllocaInfo| {
        alloca_info.frame_reason.is_none()
            && alloca_info.lifetime_starts.is_empty()
            && alloca_info.catchpads.is_empty()
            && !alloca_info.is_outside_frame(analyses)
    };
    let after_end = ReachableSet::new(analyses, &analyses.iter_coro_calls(Intrinsic::End).collect::<Vec<_>>());
    let mut searched_count = 0;
    coroutine.get_frame_data(analyses).allocas.iter().filter(is_candidate).find_map(|alloca_info| {
        let users = || alloca_info.uses.iter().map(|used| used.user);
        let is_read_after_end = |&user: &InstId| {
            coroutine.get_resumed_crossing(analyses).find_reaching_suspend(analyses, user).is_some()
                && analyses.get_effects(user).may_read
                && after_end.contains(analyses, user)
        };
        let first = users().find(is_read_after_end)?;
        searched_count += 1;
        if searched_count > MAX_ALLOCAS_READ_AFTER_END {
            return Some((alloca_info.alloca, first));
        }
        let overwrites = |&user: &InstId| {
            function.as_store(user).is_some_and(|store| {
                store.pointer_operand() == Value::Inst(alloca_info.alloca)
                    && alloca_info.get_field_type(analyses).as_ref() == Some(function.get_type(store.value_operand()))
            })
        };
        let crossing = coroutine.compute_resumed_crossing(analyses, &users().filter(overwrites).collect::<Vec<_>>());
        let reader =
            users().filter(is_read_after_end).find(|&user| crossing.find_reaching_suspend(analyses, user).is_some())?;
        Some((alloca_info.alloca, reader))
    })
}

/// A frame alloca, and a use of it that is reachable both through `llvm.coro.begin` and without it.
fn find_use_with_and_without_frame(
    analyses: &FunctionAnalyses,
    coroutine: &CoroutineShape,
) -> Option<(InstId, InstId)> {
    let after_begin = ReachableSet::new(analyses, &[coroutine.begin]);
    coroutine.get_frame_data(analyses).iter_frame_allocas().find_map(|alloca_info| {
        let mut uses = alloca_info.uses.iter().filter(|used| !analyses.is_lifetime_marker(used.user));
        let is_ambiguous = |&&used: &&_| {
            after_begin.contains_use(analyses, used) && !analyses.def_dominates_use(coroutine.begin, used)
        };
        uses.find(is_ambiguous).map(|used| (alloca_info.alloca, used.user))
    })
}
