//! Whether a loop or cycle is finite.

use std::cell::RefCell;

use irlens_ir::{BlockId, Flags, InstId, Keyword, ModRef, Opcode, Value};
use rustc_hash::FxHashMap;

use super::{MUST_PROGRESS, find_loop_hint};
use crate::{FunctionAnalyses, Loop};

/// Keeps the queries about a loop with many backedges linear.
#[derive(Default)]
pub(crate) struct FinitenessCache(RefCell<FxHashMap<Loop, LoopFiniteness>>);

#[derive(Clone, Copy)]
struct LoopFiniteness {
    has_finite_trip_count: bool,
    has_observable_effect: bool,
}

impl FunctionAnalyses<'_> {
    /// Whether the cycle that the edge `from -> to` closes is finite; its inner cycles need their own query.
    /// `mustprogress` guarantees that only for a loop without observable effects.
    pub fn is_cycle_finite(&self, from: BlockId, to: BlockId) -> bool {
        let attributes = &self.function.signature().attributes.function;
        let is_finite = |loop_id| {
            let finiteness = *self.loop_cache.0.borrow_mut().entry(loop_id).or_insert_with(|| LoopFiniteness {
                has_finite_trip_count: self.has_finite_trip_count(loop_id),
                has_observable_effect: self
                    .get_loop_effects(loop_id)
                    .iter()
                    .any(|&(inst, _)| self.has_observable_effect(inst)),
            });
            let must_progress = || {
                attributes.has_attribute(Keyword::Mustprogress) || find_loop_hint(self, from, MUST_PROGRESS).is_some()
            };
            finiteness.has_finite_trip_count || (!finiteness.has_observable_effect && must_progress())
        };
        attributes.has_attribute(Keyword::Willreturn)
            || self
                .loop_info()
                .get_loop_with_header(to)
                .filter(|&inner| self.loop_info().contains(inner, from))
                .is_some_and(is_finite)
    }

    /// The targets of the edges from `block` that close a cycle, reducible or not.
    pub fn iter_backedge_targets(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let cfg = self.cfg();
        cfg.get_successors(block)
            .iter()
            .copied()
            .filter(move |&next| cfg.get_rpo_index(next) <= cfg.get_rpo_index(block))
    }

    /// Whether `inst` is volatile or atomic, or may perform I/O. Any callee that writes memory may do so.
    fn has_observable_effect(&self, inst: InstId) -> bool {
        let Some(call) = self.get_call_site(inst) else {
            return !self.is_unordered(inst) || self.function[inst].opcode == Opcode::Fence;
        };
        let is_unobservable = call.intrinsic_name().is_some_and(|name| {
            // These write inaccessible memory only to prevent reordering. `llvm.sideeffect` counts as progress.
            matches!(name, "llvm.assume" | "llvm.experimental.noalias.scope.decl" | "llvm.pseudoprobe")
                || ((name.starts_with("llvm.mem") || call.has_function_attribute(Keyword::Nosync))
                    && !call.memory_effects().inaccessible.contains(ModRef::WRITE))
        });
        !is_unobservable && call.mod_ref().contains(ModRef::WRITE)
    }

    /// Whether an induction variable with a constant step reaches an invariant bound that the header or the single
    /// latch tests.
    pub fn has_finite_trip_count(&self, loop_id: Loop) -> bool {
        self.loop_info().get_latch(self.cfg(), loop_id).is_some_and(|latch| {
            let blocks = [latch, self.loop_info().get_header(loop_id)];
            let mut branches = blocks.into_iter().filter_map(|block| self.function.get_terminator(block));
            branches.any(|branch| find_bounded_induction_variable(self, loop_id, branch, latch).is_some())
        })
    }

    /// The instruction that defines `value`, if that is in the loop.
    pub fn get_definition_in_loop(&self, loop_id: Loop, value: Value) -> Option<InstId> {
        value.as_inst().filter(|&inst| self.loop_info().contains(loop_id, self.function[inst].block))
    }
}

fn find_bounded_induction_variable(
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    branch: InstId,
    latch: BlockId,
) -> Option<InstId> {
    use Keyword::{Eq, Sge, Sle, Uge, Ule};
    let (function, loops) = (analyses.function, analyses.loop_info());
    let get_definition = |value| analyses.get_definition_in_loop(loop_id, value);
    let branch = function.as_cond_br(branch)?;
    let compare = function.as_icmp(branch.condition().as_inst()?)?;
    let [continues_if_true, continues_if_false] = [true, false]
        .map(|condition| branch.get_taken_successor(condition).is_some_and(|next| loops.contains(loop_id, next)));
    let (lhs, rhs) = (compare.lhs(), compare.rhs());
    let (tested, bound) = if get_definition(rhs).is_some() { (rhs, lhs) } else { (lhs, rhs) };
    if continues_if_true == continues_if_false || get_definition(bound).is_some() {
        return None;
    }
    let tested = get_definition(tested)?;
    let phi =
        function.as_phi(tested).or_else(|| function.as_phi(function.as_binary_operator(tested)?.lhs().as_inst()?))?;
    if phi.inst().block != loops.get_header(loop_id) {
        return None;
    }
    let increment = function.as_binary_operator(phi.get_incoming_value_for_block(latch)?.as_inst()?)?;
    let is_recurrence =
        matches!(increment.opcode(), Opcode::Add | Opcode::Sub) && increment.lhs() == Value::Inst(phi.id());
    let step = function
        .get_constant_int(increment.rhs())
        .filter(|&step| is_recurrence && step != 0 && (tested == phi.id() || tested == increment.id()))?;
    // An odd step visits every value, including the bound. With `nsw` or `nuw`, wrapping would branch on poison.
    let exits_at_bound = matches!(compare.predicate(), Eq | Sle | Sge | Ule | Uge) != continues_if_true;
    let is_finite = (step % 2 != 0 && exits_at_bound) || increment.inst().flags.intersects(Flags::NSW | Flags::NUW);
    is_finite.then_some(phi.id())
}
