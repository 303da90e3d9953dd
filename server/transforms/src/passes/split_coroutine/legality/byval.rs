//! `byval` arguments, whose memory is deallocated when the ramp returns.
//!
//! An argument that is used after a suspend is copied to the frame at `llvm.coro.begin`. If the two copies are
//! indistinguishable, the ramp keeps using the argument. Otherwise every use after `llvm.coro.begin` is redirected to
//! the frame.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::control_flow::ReachableSet;
use irlens_analysis::coroutine::{CoroutineShape, Intrinsic};
use irlens_analysis::memory::{LocationSize, UseCaptureKind};
use irlens_ir::{InstId, Keyword, ModRef, Opcode, Value};
use rustc_hash::FxHashSet;

use super::blocker::{ByvalConflict, SplitBlocker};

/// Whether `argument` is written after `llvm.coro.begin`, or a pointer to it is captured or spilled.
pub fn needs_single_copy(analyses: &FunctionAnalyses, coroutine: &CoroutineShape, argument: Value) -> bool {
    let location = analyses.create_memory_location(argument, LocationSize::BeforeOrAfterPointer);
    let mut is_written = false;
    analyses.visit_pointer_uses(argument, |used, _| {
        is_written |= !coroutine.may_precede_begin(analyses, used.user)
            && analyses.get_mod_ref_info(used.user, &location).contains(ModRef::WRITE);
    });
    is_written || find_escaping_pointer(analyses, coroutine, argument).is_some()
}

/// An instruction whose result points into `argument` and is spilled.
pub fn find_spilled_pointer(
    analyses: &FunctionAnalyses,
    coroutine: &CoroutineShape,
    argument: Value,
) -> Option<InstId> {
    let (mut worklist, mut visited) = (vec![argument], FxHashSet::default());
    while let Some(pointer) = worklist.pop() {
        for &used in analyses.uses().get_value_uses(pointer) {
            if analyses.get_use_capture_kind(used) == UseCaptureKind::Passthrough && visited.insert(used.user) {
                if coroutine.get_frame_data(analyses).get_spill(Value::Inst(used.user)).is_some() {
                    return Some(used.user);
                }
                worklist.push(Value::Inst(used.user));
            }
        }
    }
    None
}

/// An instruction through which the address of `argument` may be live across a suspend.
fn find_escaping_pointer(analyses: &FunctionAnalyses, coroutine: &CoroutineShape, argument: Value) -> Option<InstId> {
    let mut capture = None;
    analyses.visit_pointer_uses(argument, |used, kind| {
        let data = &analyses.function[used.user];
        let reveals_address = kind == UseCaptureKind::MayCapture || data.opcode == Opcode::PtrToAddr;
        if reveals_address && analyses.cfg().is_reachable(data.block) {
            capture.get_or_insert(used.user);
        }
    });
    capture.or_else(|| find_spilled_pointer(analyses, coroutine, argument))
}

pub fn find_blockers(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Vec<(InstId, SplitBlocker)> {
    let function = analyses.function;
    let is_byval = |&argument: &Value| {
        analyses.get_parameter_attributes(analyses.get_underlying_object(argument)).has_attribute(Keyword::Byval)
    };
    let arguments: Vec<_> = function.args.keys().map(Value::Arg).filter(is_byval).collect();
    if arguments.is_empty() || coroutine.suspends.is_empty() {
        return Vec::new();
    }
    let after_begin = ReachableSet::new(analyses, &[coroutine.begin]);
    let releases = analyses.iter_coro_calls(Intrinsic::End).chain(analyses.iter_coro_calls(Intrinsic::Free));
    let after_release = ReachableSet::new(analyses, &releases.collect::<Vec<_>>());
    let find_conflict = |argument: Value| {
        if coroutine.get_frame_data(analyses).get_spill(argument).is_none() {
            return Some((find_escaping_pointer(analyses, coroutine, argument)?, ByvalConflict::EscapesWithoutField));
        }
        let has_single_copy = needs_single_copy(analyses, coroutine, argument);
        let mut conflict =
            analyses.uses().get_value_uses(argument).iter().filter(|_| has_single_copy).find_map(|&used| {
                let is_redirected = analyses.def_dominates_use(coroutine.begin, used);
                let is_local = analyses.get_use_capture_kind(used) == UseCaptureKind::NoCapture
                    && !after_begin.contains_use(analyses, used);
                (!is_redirected && !is_local).then_some((used.user, ByvalConflict::UsedAtOriginalAddress))
            });
        analyses.visit_pointer_uses(argument, |used, _| {
            let is_resumed = || {
                coroutine.get_resumed_crossing(analyses).find_suspend_crossed_by_use(analyses, argument, used).is_some()
            };
            if after_release.contains_use(analyses, used) && (has_single_copy || is_resumed()) {
                conflict.get_or_insert((used.user, ByvalConflict::UsedAfterFree));
            }
        });
        conflict
    };
    let create_blocker = |argument: Value| {
        let (user, conflict) = find_conflict(argument)?;
        Some((user, SplitBlocker::Byval { argument, conflict }))
    };
    arguments.into_iter().filter_map(create_blocker).collect()
}
