//! Frame accesses after the frame may have been freed: after its handle is published, or after its deallocation.

use irlens_analysis::coroutine::{Abi, CoroutineShape, Intrinsic};
use irlens_analysis::memory::CallSite;
use irlens_analysis::value::{Activation, PathNode};
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{AtomicOrdering, Finding, InstId, Opcode, Rule, Severity, Value};
use rustc_hash::FxHashSet;

use super::frame_access::{FrameAccess, FrameAccessKind, FrameAccessSearch, points_into_frame};
use super::{HazardChecker, define_hazard};
use crate::coroutine_example as example;

pub(super) static FRAME_USED_AFTER_PUBLISH: Rule = define_hazard(
    "frame-used-after-publish",
    "The frame is accessed after the handle was published.",
    "After `llvm.coro.save`, any code that receives the handle may resume the coroutine immediately, on any thread, \
     and run it to completion. Nothing may access the frame between that call and the return. This includes frame \
     allocas, and the spills and reloads that `coro-split` will insert.\n\nThe rule does not apply to paths on which \
     the call unwinds, or returns that it has not retained the handle.\
     \n\nIn the source: make handing over the handle the last action of `await_suspend`, and first copy what it still \
     needs to local variables. If the access is to the return value, have `get_return_object` return exactly the \
     return type of the coroutine.",
    example!(
        globals: ["declare void @enqueue(ptr)", "declare i32 @ticket()", "declare void @show(i32)"],
        body: [
            "  %save = call token @llvm.coro.save(ptr %handle)",
            "  call void @enqueue(ptr %handle)",
            "  %number = call i32 @ticket()",
            "  %state = call i8 @llvm.coro.suspend(token %save, i1 false)"
        ],
        resumed: ["call void @show(i32 %number)"],
    ),
    example!(
        globals: ["declare void @enqueue(ptr)", "declare i32 @ticket()", "declare void @show(i32)"],
        body: [
            "  %number = call i32 @ticket()",
            "  %save = call token @llvm.coro.save(ptr %handle)",
            "  call void @enqueue(ptr %handle)",
            "  %state = call i8 @llvm.coro.suspend(token %save, i1 false)"
        ],
        resumed: ["call void @show(i32 %number)"],
    ),
);

pub(super) static FRAME_USED_AFTER_FREE: Rule = define_hazard(
    "frame-used-after-free",
    "The frame is accessed after it was freed.",
    "An alloca that is live across a suspend becomes a field of the frame, and a value that crosses a suspend is \
     reloaded from the frame before its use. Both are freed once the result of `llvm.coro.free` is passed to the \
     deallocator. Load the required values before that call.\n\nClang's exception slot is such an alloca if an \
     exception leaves the ramp function. That is an info in an `optnone` function, and is not reported elsewhere, \
     because SROA promotes the slot before the split.\
     \n\nIn the source: copy the value out of the coroutine before it finishes, or return `std::suspend_always` from \
     `final_suspend` and destroy the coroutine later. If the access is to the return value, have `get_return_object` \
     return exactly the return type of the coroutine.",
    example!(
        globals: ["declare void @update(ptr)"],
        early: ["%result = alloca i32"],
        body: ["  call void @update(ptr %result)", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        freed: ["call void @update(ptr %result)"],
    ),
    example!(
        globals: ["declare void @update(ptr)"],
        early: ["%result = alloca i32"],
        body: ["  call void @update(ptr %result)", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @update(ptr %result)"],
    ),
);

/// The indices of the arguments of `call` that point into the frame.
fn iter_handle_arguments(
    analyses: &FunctionAnalyses,
    coroutine: &CoroutineShape,
    call: InstId,
) -> impl Iterator<Item = usize> {
    let arguments = analyses.function.get_call_arguments(call).iter().enumerate();
    arguments.filter(|(_, argument)| points_into_frame(analyses, coroutine, argument.value)).map(|(index, _)| index)
}

/// Whether `inst` stores the handle to memory that a later call may read.
fn is_handle_store(analyses: &FunctionAnalyses, coroutine: &CoroutineShape, inst: InstId) -> bool {
    let function = analyses.function;
    if let Some(summary) = analyses.get_callee_summary(inst) {
        return iter_handle_arguments(analyses, coroutine, inst).any(|index| summary.may_capture_argument(index));
    }
    function.as_store(inst).is_some_and(|store| {
        points_into_frame(analyses, coroutine, store.value_operand())
            && !analyses.is_alloca(analyses.get_underlying_object(store.pointer_operand()))
    })
}

fn may_publish_handle(analyses: &FunctionAnalyses, coroutine: &CoroutineShape, inst: InstId) -> bool {
    let function = analyses.function;
    let is_handle = |value| points_into_frame(analyses, coroutine, value);
    match () {
        _ if let Some(store) = function.as_store(inst) => {
            analyses.get_atomic_ordering(inst) >= AtomicOrdering::Monotonic && is_handle(store.value_operand())
        }
        _ if let Some(rmw) = function.as_atomic_rmw(inst) => is_handle(rmw.value_operand()),
        _ if let Some(cmpxchg) = function.as_cmpxchg(inst) => is_handle(cmpxchg.new_value_operand()),
        _ if let Some(summary) = analyses.get_callee_summary(inst) => match analyses.get_coro_intrinsic(inst) {
            Some(_) => analyses.may_await_suspend_publish_handle(inst),
            None => iter_handle_arguments(analyses, coroutine, inst).any(|index| summary.may_publish_argument(index)),
        },
        // A call whose pointer result is used is assumed to only convert the handle, as `from_address` does.
        _ if function[inst].ty.is_pointer() && !analyses.uses().get_inst_uses(inst).is_empty() => false,
        _ if function[inst].intrinsic().is_some()
            && !analyses.get_coro_intrinsic(inst).is_some_and(Intrinsic::is_await_suspend) =>
        {
            false
        }
        _ => iter_handle_arguments(analyses, coroutine, inst)
            .any(|index| analyses.call_may_capture(Use { user: inst, index: index + 1 })),
    }
}

impl HazardChecker<'_, '_> {
    pub(super) fn check_frame_lifetime(&mut self, coroutine: &CoroutineShape) {
        let analyses = self.analyses;
        if coroutine.abi != Abi::Switch || coroutine.suspends.is_empty() {
            return;
        }
        let mut search = FrameAccessSearch::new(analyses, coroutine, self.paths());
        for &suspend in &coroutine.suspends {
            self.check_publish(&mut search, suspend);
        }
        search.clear_visited();
        let blocks = analyses.iter_coro_calls(Intrinsic::Free).map(|block| (block, true));
        for (pointer, is_block) in blocks.chain([(coroutine.begin, false)]) {
            let mut frees = Vec::new();
            analyses.visit_pointer_uses(Value::Inst(pointer), |used, _| {
                let data = &analyses.function[used.user];
                let is_known = match analyses.get_callee_summary(used.user).zip(used.index.checked_sub(1)) {
                    Some((summary, index)) => summary.must_free_argument(index),
                    None => analyses.get_call_site(used.user).is_some_and(CallSite::is_deallocation),
                };
                if is_known || is_block && data.call().is_some() && data.intrinsic().is_none() {
                    frees.push(used.user);
                }
            });
            // If several calls in a block receive the memory, only the last one can free it.
            frees.retain(|&free| analyses.cfg().is_reachable(analyses.function[free].block));
            let block = |&free: &InstId| analyses.function[free].block;
            frees.sort_by_key(|&free| analyses.get_rpo_position(free));
            for &free in frees.chunk_by(|lhs, rhs| block(lhs) == block(rhs)).filter_map(<[_]>::last) {
                if let Some(access) = search.find_first_access(free, |_, _| true) {
                    self.report_frame_access(&FRAME_USED_AFTER_FREE, free, access, None);
                }
            }
        }
    }

    fn check_publish(&mut self, search: &mut FrameAccessSearch, suspend: InstId) {
        let (analyses, function, coroutine) = (self.analyses, self.analyses.function, search.coroutine);
        let paths = self.paths();
        let has_one_use = |&save: &InstId| analyses.uses().get_inst_uses(save).len() == 1;
        let Some(save) = analyses.get_coro_save(suspend).filter(has_one_use) else { return };
        let between = analyses.collect_insts_between(save, suspend);
        let order = |&inst: &InstId| analyses.get_rpo_position(inst);
        let handle_store =
            between.iter().copied().filter(|&inst| is_handle_store(analyses, coroutine, inst)).min_by_key(order);
        let may_load_handle = |inst: InstId| {
            let is_opaque = function[inst].call().is_some() && function[inst].intrinsic().is_none();
            is_opaque
                && analyses.get_effects(inst).may_write
                && analyses.get_callee_summary(inst).is_none_or(|summary| summary.may_synchronize)
                && handle_store.is_some_and(|store| analyses.inst_dominates(store, inst))
        };
        let calls = between.iter().copied().filter(|&inst| {
            paths.may_execute(inst) && (may_publish_handle(analyses, coroutine, inst) || may_load_handle(inst))
        });
        let Some(call) = calls.min_by_key(order) else { return };
        let mut blocks: FxHashSet<_> = between.iter().chain([&suspend]).map(|&inst| function[inst].block).collect();
        let (last, first) = (function[suspend].block, function[save].block);
        blocks.insert(first);
        // Unless the result selects the successor, the code after the suspend is intended for the resumed coroutine.
        let users = analyses.uses().get_inst_uses(suspend);
        let is_tested = !users.is_empty()
            && users.iter().all(|used| matches!(function[used.user].opcode, Opcode::Switch | Opcode::ICmp));
        let follows = |from: &PathNode, to: &PathNode| match to.indices.start {
            0 => from.block == last || !blocks.contains(&from.block) || blocks.contains(&to.block) && to.block != first,
            _ => is_tested && !to.is_resumption,
        };
        let spill = coroutine.get_frame_data(analyses).get_spill(Value::Inst(call));
        let own_spill = spill.and(paths.get_inst_nodes(call).next()).map(|call_node| FrameAccess {
            inst: call,
            kind: FrameAccessKind::Spill,
            call_node,
            is_exception_slot: false,
        });
        if let Some(access) = own_spill.or_else(|| search.find_first_access(call, follows)) {
            self.report_frame_access(&FRAME_USED_AFTER_PUBLISH, call, access, Some(suspend));
        }
    }

    fn report_frame_access(&mut self, rule: &'static Rule, call: InstId, access: FrameAccess, suspend: Option<InstId>) {
        let FrameAccess { inst, kind: access_kind, .. } = access;
        // SROA promotes the slot before the split, in every function that is optimized.
        if access.is_exception_slot && !self.analyses.is_optnone() {
            return;
        }
        let Some(coroutine) = self.analyses.coroutine() else { return };
        let (subject, value) = match access_kind {
            FrameAccessKind::Direct(pointer) => {
                (format!("{} is in the frame and is accessed", self.format_value(pointer)), Some(pointer))
            }
            FrameAccessKind::Spill => {
                (format!("{} will be stored in the frame", self.format_value(Value::Inst(inst))), None)
            }
            FrameAccessKind::Reload(value) => {
                (format!("{} will be loaded from the frame", self.format_value(value)), Some(value))
            }
            FrameAccessKind::StateUpdate => (format!("{} writes to the frame", self.format_inst(inst)), None),
        };
        let (event, role) = match suspend {
            Some(_) => ("the handle was published", "the handle is published here"),
            None => ("the frame was freed", "the frame is freed here"),
        };
        let mut finding = Finding::new(rule, self.get_span(inst), format!("{subject} after {event}"));
        let call_node = self.paths().get_node(access.call_node);
        if let Some(start) = call_node.activation_start.filter(|_| suspend.is_none()) {
            let verb = if call_node.activation == Activation::Destroy { "destroyed" } else { "resumed" };
            finding = finding.with_related(self.get_span(start), format!("the coroutine is {verb} here"));
        }
        if let Some(invoke) = call_node.unwinding_invoke {
            finding = finding.with_related(self.get_span(invoke), "this call throws");
        }
        finding = finding.with_related(self.get_span(call), role);
        if let Some(value) = value {
            finding = finding.with_related(self.get_value_span(value), "this is stored in the frame");
        }
        if let (FrameAccessKind::Spill, Some(spill)) =
            (access_kind, coroutine.get_frame_data(self.analyses).get_spill(Value::Inst(inst)))
        {
            finding = finding.with_related(self.get_span(spill.suspend), "it crosses this suspend");
            finding = finding.with_related(self.get_span(spill.user), "and is used here");
        }
        let (callee, line) = (self.format_inst(call), self.get_line(call));
        let consequence = match suspend {
            Some(_) => format!(
                "Once {callee} (line {line}) has the handle, another thread may resume the coroutine and free the frame."
            ),
            None => format!("{callee} (line {line}) has freed that memory."),
        };
        let is_implicit = matches!(access_kind, FrameAccessKind::Spill | FrameAccessKind::Reload(_));
        let note = if is_implicit { " The IR does not show this access yet: `coro-split` inserts it." } else { "" };
        if access.is_exception_slot {
            finding.severity = Severity::Info;
            let advice = " This is Clang's exception slot, which is in the frame only at `-O0`. The source is correct. To \
                          avoid the access, compile with `-Og` or higher.";
            return self.push_finding(finding, &(consequence + advice));
        }
        self.report_hazard(finding, consequence + note);
    }
}
