//! Thread-dependent values that are computed before a suspend and used after it.

use irlens_analysis::Use;
use irlens_analysis::coroutine::{CoroutineShape, ThreadDependence};
use irlens_ir::{Finding, InstId, Opcode, Rule, TextEdit, Value};
use rustc_hash::FxHashMap;

use super::call_sinking::can_sink_past_suspend;
use super::thread_taint::{Definition, Taint, TaintOrigin, TaintTracker, find_taint_origins};
use super::{HazardChecker, define_hazard, edits};
use crate::coroutine_example as example;

pub(super) static THREAD_LOCAL_ACROSS_SUSPEND: Rule = define_hazard(
    "thread-local-across-suspend",
    "A thread-local address, or a thread's identity, is taken before a suspend and used after it.",
    "A coroutine may be resumed on another thread. An address is spilled to the frame, so the use accesses the \
     variable of the previous thread, which may have exited. That includes `errno`, the result of an accessor, and an \
     address that reaches the use through a phi, a `getelementptr` or an alloca. In the source, name the variable \
     again after the `co_await`, or copy its value before it.\n\nThe code is also unsafe if the first thread's value is \
     intended: the call accesses no memory, so `instcombine` and `sink` move it past the suspend, and the program \
     behaves differently at `-O0` and `-O2`. A thread ID from `pthread_self` or `std::this_thread::get_id`, or the \
     result of a `const` function that depends on the thread, is reported only where `instcombine` can do that. Read \
     it through a `noinline` function that contains `asm volatile(\"\")` and is not declared `const`.",
    example!(
        globals: ["@count = thread_local global i32 0"],
        body: [
            "  %address = call ptr @llvm.threadlocal.address.p0(ptr @count)",
            "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
        ],
        resumed: ["store i32 %n, ptr %address"],
    ),
    example!(
        globals: ["@count = thread_local global i32 0"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["%address = call ptr @llvm.threadlocal.address.p0(ptr @count)", "store i32 %n, ptr %address"],
    ),
);

/// The longest def-use chain that a finding shows or that a quick fix clones.
const MAX_CHAIN_LENGTH: usize = 8;

impl HazardChecker<'_, '_> {
    pub(super) fn check_thread_values(&mut self, coroutine: &CoroutineShape) {
        let analyses = self.analyses;
        let origins = find_taint_origins(analyses);
        if origins.is_empty() {
            return;
        }
        let TaintTracker { origins, taints, .. } = TaintTracker::new(analyses, coroutine, self.paths(), origins);
        for mut origin in origins {
            let users: Vec<_> = origin.sinks.iter().map(|&(sink, _)| sink).collect();
            origin.sinks.retain(|(_, taint)| taint.crossed_suspend.is_some());
            // Keeping the previous thread's ID is correct, unless LLVM computes it after the suspend instead.
            let may_be_sunk = || {
                origin.value.is_movable
                    && !origin.is_in_captured_alloca
                    && can_sink_past_suspend(analyses, self.paths(), origin.definition.inst, &users)
            };
            if !origin.sinks.is_empty() && (origin.is_address() || may_be_sunk()) {
                self.report_stale_uses(origin, &taints);
            }
        }
    }

    fn report_stale_uses(&mut self, mut origin: TaintOrigin, taints: &FxHashMap<Definition, Taint>) {
        let (function, call) = (self.analyses.function, origin.definition.inst);
        origin.sinks.sort_by_key(|&(sink, _)| function[sink].span.start);
        origin.sinks.dedup_by_key(|&mut (sink, _)| sink);
        let [(sink, taint), ref others @ ..] = origin.sinks[..] else { return };
        let Some(suspend) = taint.crossed_suspend else { return };
        let subject = match (&origin.value.variable, origin.value.dependence) {
            (Some(variable), _) => format!("the address of thread-local `@{variable}`"),
            (None, ThreadDependence::Opaque) => format!("the thread-dependent result of {}", self.format_inst(call)),
            (None, dependence) => dependence.description().to_owned(),
        };
        let message = format!("{subject} is taken before a suspend and used after it");
        let mut finding = Finding::new(&THREAD_LOCAL_ACROSS_SUSPEND, self.get_span(sink), message)
            .with_related(self.get_span(call), "taken here");
        let chain = std::iter::successors(taint.parent, |link| taints.get(link)?.parent);
        let chain: Vec<_> = chain.take_while(|&link| link != origin.definition).take(MAX_CHAIN_LENGTH).collect();
        let (after, before): (Vec<_>, Vec<_>) = chain
            .into_iter()
            .rev()
            .partition(|link| taints.get(link).is_some_and(|link| link.crossed_suspend.is_some()));
        for link in before.into_iter().chain([Definition { inst: suspend, location: None }]).chain(after) {
            let role = match function[link.inst].opcode {
                _ if link.inst == suspend => "the coroutine may be resumed on another thread",
                _ if link.location.is_some() => "stored to an alloca",
                Opcode::Load => "loaded from the alloca",
                _ => "propagated here",
            };
            finding = finding.with_related(self.get_span(link.inst), role);
        }
        for &(other, _) in others {
            finding = finding.with_related(self.get_span(other), "also used here");
        }
        // A user-defined accessor may have side effects, so only a known callee is called again.
        if origin.is_address()
            && self.analyses.get_known_thread_dependence(call).is_some()
            && let Some(edits) = self.create_rematerialization_edits(call, &origin.crossings)
        {
            finding = finding.with_fix("Take the address again after the suspend", edits);
        }
        let consequence = self.format_thread_consequence(&origin, suspend, sink);
        self.report_hazard(finding, consequence);
    }

    fn format_thread_consequence(&self, origin: &TaintOrigin, suspend: InstId, sink: InstId) -> String {
        let Definition { inst: call, location } = origin.definition;
        let name = match location {
            Some((alloca, _)) => format!("the contents of {}", self.format_value(Value::Inst(alloca))),
            None => self.format_value(Value::Inst(call)),
        };
        let sink_line = self.get_line(sink);
        let effect = if origin.is_address() {
            let note = " That is unsafe even if intended: `instcombine` and `sink` may move the call past the suspend.";
            let note = if origin.value.is_movable { note } else { "" };
            format!("If it is resumed on another thread, line {sink_line} still uses the first thread's value.{note}")
        } else {
            format!(
                "LLVM assumes that the result is the same on every thread, so `instcombine` may move the call past the \
                 suspend. Line {sink_line} then uses the value of the thread that resumes the coroutine."
            )
        };
        let advice = match origin.value.dependence {
            ThreadDependence::ThreadLocal | ThreadDependence::Errno => {
                "keep no pointer or reference to the variable across the `co_await`: access it again afterwards, or \
                 copy its value before"
            }
            ThreadDependence::ThreadId => {
                "read the thread ID through a `[[gnu::noinline]]` function that contains `asm volatile(\"\")`"
            }
            ThreadDependence::Opaque => {
                "do not declare the callee `const`, and add `asm volatile(\"\")` to it, so that LLVM does not infer \
                 that it has no effects"
            }
        };
        format!(
            "`@{}` computes {name} on line {} and suspends on line {}. {effect} In the source, {advice}.",
            self.analyses.function.name(),
            self.get_line(call),
            self.get_line(suspend),
        )
    }

    /// Clones the call `origin`, and the GEPs and casts of its result, before each use that crosses a suspend.
    fn create_rematerialization_edits(&mut self, origin: InstId, crossings: &[Option<Use>]) -> Option<Vec<TextEdit>> {
        let function = self.analyses.function;
        let has_constant_operands =
            function.get_operands(origin).iter().all(|item| function.get_constant(item.value).is_some());
        (function[origin].opcode == Opcode::Call && has_constant_operands).then_some(())?;
        let mut edits = Vec::new();
        for &used in crossings {
            let used = used.filter(|used| function[used.user].opcode != Opcode::Phi)?;
            let operand = function.get_operands(used.user).get(used.index)?;
            let get_base = |&inst: &InstId| {
                let gep_base = function.as_gep(inst).map(|gep| gep.pointer_operand());
                gep_base.or_else(|| Some(function.as_cast(inst)?.source()))?.as_inst()
            };
            let chain: Vec<_> =
                std::iter::successors(operand.value.as_inst(), get_base).take(MAX_CHAIN_LENGTH).collect();
            (chain.last() == Some(&origin) && !function[used.user].opcode.is_eh_pad()).then_some(())?;
            let mut base: Option<String> = None;
            for inst in chain.into_iter().rev() {
                let name = self.names.create_clone_name(function, inst);
                let line = edits::print_clone(function, inst, &name, base.as_deref());
                edits.push(edits::insert_before(function, used.user, &line));
                base = Some(name);
            }
            edits.push(edits::replace_span(operand.span, &base?));
        }
        edits.sort_by_key(|edit| edit.span.start);
        Some(edits).filter(|edits| !edits.is_empty())
    }
}
