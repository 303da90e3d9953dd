//! Which instructions are hoisted or sunk out of a loop, and what blocks the others.

mod sink;

use std::cell::OnceCell;
use std::collections::VecDeque;

use irlens_analysis::loops::ExecutionGuarantee;
use irlens_analysis::memory::AccessedLocations;
use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{AtomicOrdering, BlockId, Flags, Function, InstId, Keyword, Opcode, Rule, Severity, Type, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules;
use crate::plan::{Blocker, Options, Plan, PlanMode};
use crate::utils::licm::{LicmSkipReason, LoopBody, MAX_PROMOTION_ACCESSES, MemoryAccess, get_thread_dependence};
use crate::utils::simplify_cfg::is_uniform_with_phis;
pub(super) use sink::find_exit_edge_to_split;

/// The number of writes after which LLVM's MemorySSA walk for one read stops.
pub const MAX_CLOBBER_WALK_WRITES: usize = 100;

/// The number of uses of a pointer that are searched for `llvm.invariant.start`.
const MAX_INVARIANT_START_USES: usize = 8;

/// The hoists come first, operands before their users. The other steps follow, users before their operands.
pub type LicmPlan = Plan<LicmStep, HoistBlocker, HoistSkipReason>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LicmStep {
    Delete,
    Sink,
    Hoist {
        /// The instruction is not guaranteed to execute in the loop.
        is_speculative: bool,
        /// The instruction leaves the alias scopes that each iteration declares.
        leaves_alias_scopes: bool,
        is_beyond_llvm: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum HoistBlockerKind {
    /// With the suspend in the loop, if there is one.
    Coroutine(Option<InstId>),
    /// The call itself may unwind or not return. With an earlier write that would then be skipped, if there is one.
    CallMayNotReturn(Option<InstId>),
    Convergent,
    /// The instruction is not speculatable, and this earlier one may unwind or not return.
    AfterImplicitControlFlow(InstId),
    /// The instruction is neither speculatable nor guaranteed to execute. With a block of the possibly infinite cycle
    /// before it, if that is the cause.
    Conditional(Option<BlockId>),
    Clobbered(InstId),
    /// The instruction writes, and this access depends on that write in each iteration.
    ConflictingAccess(InstId),
    Ordered,
    AccessLimit,
    /// LLVM's capture tracking reaches its limit on uses, and so assumes that this call writes the object.
    UseLimit(InstId),
}

#[derive(Clone, Copy, Debug)]
pub struct HoistBlocker {
    pub kind: HoistBlockerKind,
    /// Whether LLVM declines although this instance is proved safe.
    pub is_safe: bool,
}

pub enum HoistSkipReason {
    NestTooDeep,
    NoCandidates,
    Licm(LicmSkipReason),
}

impl Blocker for HoistBlocker {
    fn rule(&self) -> &'static Rule {
        match self.kind {
            HoistBlockerKind::Coroutine(_) => &rules::IN_COROUTINE,
            HoistBlockerKind::AfterImplicitControlFlow(_) => &rules::AFTER_MAY_UNWIND,
            HoistBlockerKind::CallMayNotReturn(_) => &rules::CALL_MAY_UNWIND,
            HoistBlockerKind::Convergent => &rules::CONVERGENT,
            HoistBlockerKind::Conditional(_) => &rules::CONDITIONAL,
            HoistBlockerKind::Clobbered(_) | HoistBlockerKind::ConflictingAccess(_) => &rules::ALIASING,
            HoistBlockerKind::Ordered => &rules::VOLATILE,
            HoistBlockerKind::AccessLimit | HoistBlockerKind::UseLimit(_) => &rules::LIMIT,
        }
    }

    fn verdict(&self) -> Verdict {
        if self.is_safe { Verdict::Conservative } else { Verdict::Required }
    }
}

pub fn plan_loop(analyses: &FunctionAnalyses, loop_id: Loop, options: Options, mode: PlanMode) -> LicmPlan {
    let body = LoopBody::new(analyses, loop_id);
    if !mode.needs_steps() && !mode.is_rule_enabled(&rules::ALIASING) && !may_have_finding_above_hint(&body) {
        return Plan::default();
    }
    let mut planner = LicmPlanner::new(&body);
    let sink_steps = planner.plan_sinking();
    let mut plan = planner.plan_hoisting(options.beyond_llvm);
    plan.steps.extend(sink_steps);
    if plan.steps.is_empty() && plan.blocked.is_empty() {
        return Plan::skipped(HoistSkipReason::NoCandidates);
    }
    body.get_skip_reason(false).map_or(plan, |reason| Plan::skipped(HoistSkipReason::Licm(reason)))
}

/// A cheaper test that avoids planning most loops when hints are not shown.
fn may_have_finding_above_hint(body: &LoopBody) -> bool {
    let (analyses, first_implicit_exit) = (body.analyses, body.must_execute.iter_implicit_control_flow().next());
    let follows_implicit_exit = |inst| {
        let guarantee = body.must_execute.get_execution_guarantee(inst, first_implicit_exit);
        matches!(guarantee, ExecutionGuarantee::UnlessImplicitControlFlow(_))
    };
    let may_be_blocked = |inst: InstId| match analyses.function[inst].opcode {
        Opcode::Call => {
            let effects = analyses.get_effects(inst);
            !(effects.may_read && effects.may_write)
                && (!effects.is_guaranteed_to_transfer_execution() || follows_implicit_exit(inst))
        }
        Opcode::Load | Opcode::Store | Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => {
            follows_implicit_exit(inst)
        }
        _ => false,
    };
    if !analyses.is_presplit()
        && (first_implicit_exit.is_none() || !body.iter_insts_outside_subloops().any(may_be_blocked))
    {
        return false;
    }
    let blocked = LicmPlanner::new(body).plan_hoisting(false).blocked;
    blocked.iter().any(|(_, blockers)| blockers.iter().all(|blocker| blocker.rule().severity != Severity::Hint))
}

/// Plans one instruction at a time, as if the earlier steps had already been applied.
struct LicmPlanner<'b, 'a, 'f> {
    body: &'b LoopBody<'a, 'f>,
    /// The instructions that an earlier step removes from the loop.
    removed: FxHashSet<InstId>,
    writers: Vec<&'b MemoryAccess<'f>>,
    suspend: Option<InstId>,
    has_funclets: OnceCell<bool>,
    clobber_walk_length: OnceCell<usize>,
    is_uniform: OnceCell<bool>,
    implicit_control_flow: VecDeque<InstId>,
    /// The speculated instructions, whose results lose their `dereferenceable` guarantees.
    speculated: FxHashSet<InstId>,
}

impl<'b, 'a, 'f> LicmPlanner<'b, 'a, 'f> {
    fn new(body: &'b LoopBody<'a, 'f>) -> Self {
        LicmPlanner {
            body,
            removed: FxHashSet::default(),
            writers: body.accesses().iter().filter(|access| access.may_write).collect(),
            suspend: body.find_first_suspend(),
            has_funclets: OnceCell::new(),
            clobber_walk_length: OnceCell::new(),
            is_uniform: OnceCell::new(),
            implicit_control_flow: body.must_execute.iter_implicit_control_flow().collect(),
            speculated: FxHashSet::default(),
        }
    }

    fn mark_removed(&mut self, inst: InstId) {
        self.removed.insert(inst);
        while self.implicit_control_flow.front().is_some_and(|first| self.removed.contains(first)) {
            self.implicit_control_flow.pop_front();
        }
        if self.writers.len() <= MAX_PROMOTION_ACCESSES && self.body.analyses.get_effects(inst).may_write {
            self.writers.retain(|writer| writer.inst != inst);
        }
    }

    fn plan_hoisting(&mut self, beyond_llvm: bool) -> LicmPlan {
        let (body, function) = (self.body, self.body.analyses.function);
        let mut plan = LicmPlan::default();
        for inst in body.iter_insts_outside_subloops() {
            let is_invariant =
                |value| body.get_definition_in_loop(value).is_none_or(|definition| self.removed.contains(&definition));
            if !is_movable(body, inst)
                || !function.get_operands(inst).iter().all(|operand| is_invariant(operand.value))
                || self.removed.contains(&inst)
            {
                continue;
            }
            let guarantee =
                body.must_execute.get_execution_guarantee(inst, self.implicit_control_flow.front().copied());
            let Some(blockers) = self.find_blockers(inst, guarantee) else { continue };
            if !blockers.iter().all(|blocker| beyond_llvm && blocker.is_safe) {
                plan.blocked.push((inst, blockers));
                continue;
            }
            let is_speculative = guarantee != ExecutionGuarantee::Always;
            let (leaves_alias_scopes, is_beyond_llvm) = (body.has_noalias_scope_decl(), !blockers.is_empty());
            plan.steps.push((inst, LicmStep::Hoist { is_speculative, leaves_alias_scopes, is_beyond_llvm }));
            self.speculated.extend(is_speculative.then_some(inst));
            self.mark_removed(inst);
        }
        plan
    }

    /// Returns `None` if `inst` is not a candidate for hoisting, such as a call that both reads and writes.
    fn find_blockers(&self, inst: InstId, guarantee: ExecutionGuarantee) -> Option<Vec<HoistBlocker>> {
        let (body, analyses) = (self.body, self.body.analyses);
        let (data, effects) = (&analyses.function[inst], analyses.get_effects(inst));
        let mut blockers = Vec::new();
        let mut add_blocker = |kind, is_safe| blockers.push(HoistBlocker { kind, is_safe });
        match data.intrinsic_name() {
            Some("llvm.experimental.guard" | "llvm.invariant.start") => {
                let is_first =
                    guarantee == ExecutionGuarantee::Always && self.find_preceding_writer(inst, |_| true).is_none();
                return (is_first && analyses.uses().get_inst_uses(inst).is_empty()).then(Vec::new);
            }
            Some("llvm.assume") => {}
            _ if data.opcode == Opcode::Fence => {
                let is_only_access =
                    body.accesses().iter().all(|access| access.inst == inst || self.removed.contains(&access.inst));
                return (guarantee == ExecutionGuarantee::Always && is_only_access).then(Vec::new);
            }
            _ if data.opcode != Opcode::Call && !analyses.is_unordered(inst) => {
                add_blocker(HoistBlockerKind::Ordered, false)
            }
            _ if effects.may_read && effects.may_write => return None,
            _ if effects.may_write => {
                self.find_conflicting_access(inst).into_iter().for_each(|kind| add_blocker(kind, false))
            }
            _ if effects.may_read && !self.writers.is_empty() && !self.is_invariant_load(inst) => {
                match self.find_clobber(inst, guarantee) {
                    Some(kind) => add_blocker(kind, false),
                    None => self.find_exceeded_llvm_limit(inst).into_iter().for_each(|kind| add_blocker(kind, true)),
                }
            }
            _ => {}
        }
        if let Some(call) = analyses.get_call_site(inst) {
            if call.has_function_attribute(Keyword::Convergent) {
                add_blocker(
                    HoistBlockerKind::Convergent,
                    guarantee == ExecutionGuarantee::Always && self.is_executed_uniformly(inst),
                );
            }
            // If the call only fails to return, no code can observe whether an earlier unordered store has executed.
            let is_observable = |writer: InstId| {
                effects.may_unwind
                    || analyses.function[writer].opcode != Opcode::Store
                    || !analyses.is_unordered(writer)
            };
            let earlier_writer = if effects.is_guaranteed_to_transfer_execution() {
                None
            } else {
                self.find_preceding_writer(inst, is_observable)
            };
            if effects.may_unwind || earlier_writer.is_some() {
                add_blocker(
                    HoistBlockerKind::CallMayNotReturn(earlier_writer),
                    guarantee == ExecutionGuarantee::Always && earlier_writer.is_none() && !effects.may_write,
                );
            }
        }
        let is_clobbered_by_suspend =
            self.suspend.is_some() && effects.may_access_memory() && self.is_clobbered_by_suspend(inst);
        let depends_on_thread = self.depends_on_thread(inst);
        if depends_on_thread || (data.opcode == Opcode::Call && analyses.is_presplit()) {
            add_blocker(HoistBlockerKind::Coroutine(self.suspend), !depends_on_thread && !is_clobbered_by_suspend);
        } else if let Some(suspend) = self.suspend.filter(|_| is_clobbered_by_suspend) {
            add_blocker(HoistBlockerKind::Clobbered(suspend), false);
        }
        if guarantee != ExecutionGuarantee::Always && !self.can_speculate(inst) {
            let is_covered_by_coroutine_rule = |implicit_exit| {
                body.is_suspend_related(implicit_exit) && data.opcode == Opcode::Call && analyses.is_presplit()
            };
            match guarantee {
                ExecutionGuarantee::UnlessImplicitControlFlow(implicit_exit)
                    if is_covered_by_coroutine_rule(implicit_exit) =>
                {
                    blockers.retain(|blocker| !matches!(blocker.kind, HoistBlockerKind::Coroutine(_)));
                    blockers.push(HoistBlocker { kind: HoistBlockerKind::Coroutine(self.suspend), is_safe: false });
                }
                ExecutionGuarantee::UnlessImplicitControlFlow(implicit_exit) => {
                    add_blocker(HoistBlockerKind::AfterImplicitControlFlow(implicit_exit), false)
                }
                ExecutionGuarantee::UnlessInfiniteCycle(cycle) => {
                    add_blocker(HoistBlockerKind::Conditional(Some(cycle)), false)
                }
                _ => add_blocker(HoistBlockerKind::Conditional(None), false),
            }
        }
        Some(blockers)
    }

    fn can_speculate(&self, inst: InstId) -> bool {
        let analyses = self.body.analyses;
        !analyses.depends_on_speculated_attributes(inst, |source| self.speculated.contains(&source))
            && analyses.is_safe_to_speculate_at(inst, self.body.header)
    }

    /// The first write of the iteration for which `is_relevant` holds, if it may execute before `inst`.
    fn find_preceding_writer(&self, inst: InstId, is_relevant: impl Fn(InstId) -> bool) -> Option<InstId> {
        let earlier = self
            .writers
            .iter()
            .map(|writer| writer.inst)
            .take_while(|&writer| self.body.must_execute.may_execute_before(writer, inst));
        earlier
            .enumerate()
            .find(|&(index, writer)| index >= MAX_CLOBBER_WALK_WRITES || is_relevant(writer))
            .map(|(_, writer)| writer)
    }

    /// Why `reader` may read a different value in a later iteration. [`Self::is_clobbered_by_suspend`] handles
    /// suspends.
    fn find_clobber(&self, reader: InstId, guarantee: ExecutionGuarantee) -> Option<HoistBlockerKind> {
        let (body, function) = (self.body, self.body.analyses.function);
        if self.writers.len() > MAX_CLOBBER_WALK_WRITES {
            return Some(HoistBlockerKind::AccessLimit);
        }
        let mut writers = self
            .writers
            .iter()
            .copied()
            .filter(|writer| self.suspend.is_none() || !body.is_suspend_related(writer.inst));
        // All loads of an invariant group return the same value, so only a write before the first load matters. If the
        // first iteration may skip the load, that can be any write.
        if guarantee != ExecutionGuarantee::Conditional && function.get_metadata(reader, "invariant.group").is_some() {
            let accessed = body.compute_accessed_locations(reader);
            let first = writers.find(|writer| {
                self.may_clobber_read(writer, &accessed) && body.must_execute.may_execute_before(writer.inst, reader)
            });
            return first.map(|writer| HoistBlockerKind::Clobbered(writer.inst));
        }
        // The most common clobber is a store to the same pointer, which needs no alias query.
        let same_pointer_store = writers.clone().find(|writer| is_same_pointer(function, reader, writer.inst));
        let first = same_pointer_store.or_else(|| {
            let accessed = body.compute_accessed_locations(reader);
            writers.find(|writer| self.may_clobber_read(writer, &accessed))
        });
        first.map(|writer| HoistBlockerKind::Clobbered(writer.inst))
    }

    /// The limit that prevents LLVM from proving that nothing clobbers `reader`.
    fn find_exceeded_llvm_limit(&self, reader: InstId) -> Option<HoistBlockerKind> {
        if *self.clobber_walk_length.get_or_init(|| estimate_clobber_walk_length(self.body, &self.writers))
            > MAX_CLOBBER_WALK_WRITES
        {
            return Some(HoistBlockerKind::AccessLimit);
        }
        self.body
            .find_clobber_due_to_use_limit(&self.body.analyses.get_memory_location(reader)?)
            .map(HoistBlockerKind::UseLimit)
    }

    fn may_clobber_read(&self, writer: &MemoryAccess<'f>, read: &AccessedLocations<'f>) -> bool {
        let analyses = self.body.analyses;
        let data = &analyses.function[writer.inst];
        let is_relaxed_load =
            data.opcode == Opcode::Load && analyses.get_atomic_ordering(writer.inst) <= AtomicOrdering::Monotonic;
        let may_clobber_inaccessible = data.flags.contains(Flags::VOLATILE) && !read.inaccessible.is_empty();
        (!is_relaxed_load || may_clobber_inaccessible)
            && analyses.may_clobber(self.body.get_accessed_locations(writer), read)
    }

    /// Whether other code may clobber the memory that `inst` accesses while the coroutine is suspended.
    fn is_clobbered_by_suspend(&self, inst: InstId) -> bool {
        let (body, analyses) = (self.body, self.body.analyses);
        if self.is_invariant_load(inst)
            || analyses.function[inst].intrinsic_name() == Some("llvm.assume")
            || self.writers.len() > MAX_CLOBBER_WALK_WRITES
        {
            return false;
        }
        let accessed = body.compute_accessed_locations(inst);
        self.writers.iter().any(|writer| {
            body.is_suspend_related(writer.inst) && analyses.may_clobber(body.get_accessed_locations(writer), &accessed)
        })
    }

    /// Whether `load` is a load of memory that is guaranteed not to change.
    fn is_invariant_load(&self, load: InstId) -> bool {
        let (analyses, function) = (self.body.analyses, self.body.analyses.function);
        let Some(pointer) = function.as_load(load).map(|load| load.pointer_operand()) else { return false };
        let covers_load = |start: InstId| {
            let size = analyses
                .get_type_layout(&function[load].ty)
                .and_then(|layout| layout.to_fixed())
                .map(|layout| i128::from(layout.store_size));
            let get_invariant_size = || function.get_constant_int(function.as_call_base(start)?.get_arg_operand(0));
            function[start].intrinsic_name() == Some("llvm.invariant.start")
                && size.is_some_and(|size| get_invariant_size() >= Some(size))
                && analyses.uses().get_inst_uses(start).is_empty()
                && (self.removed.contains(&start)
                    || analyses.dominator_tree().strictly_dominates(function[start].block, self.body.header))
        };
        // `!invariant.load` holds only while the memory is dereferenceable, and an earlier call may be what maps it.
        let is_mapped_before_loop = || {
            self.find_preceding_writer(load, |writer| function[writer].opcode.is_call()).is_none()
                || self.can_speculate(load)
        };
        function.get_metadata(load, "invariant.load").is_some() && is_mapped_before_loop()
            || analyses.loads_constant_memory(load)
            || (function.get_constant(pointer).is_none()
                && analyses
                    .uses()
                    .get_value_uses(pointer)
                    .iter()
                    .take(MAX_INVARIANT_START_USES)
                    .any(|value_use| covers_load(value_use.user)))
    }

    /// Why `store` cannot execute once, before the loop. No other write may alias it, and it must dominate every read
    /// of its memory. Up to LLVM 22, it must dominate every read in the loop, and no write may clobber any of them.
    fn find_conflicting_access(&self, store: InstId) -> Option<HoistBlockerKind> {
        let (body, analyses) = (self.body, self.body.analyses);
        if body.has_too_many_accesses() {
            return Some(HoistBlockerKind::AccessLimit);
        }
        let written = body.compute_accessed_locations(store);
        let mut accesses =
            body.accesses().iter().filter(|access| access.inst != store && !self.removed.contains(&access.inst));
        let is_alias_aware = analyses.context.version().has_alias_aware_store_hoisting();
        let conflict = accesses.find(|access| {
            if is_alias_aware {
                let accessed = body.get_accessed_locations(access);
                let may_read_later = analyses.inst_dominates(store, access.inst)
                    && (!access.may_write || analyses.function[store].opcode == Opcode::Store);
                analyses.may_clobber(accessed, &written)
                    || (!may_read_later && analyses.may_clobber(&written, accessed))
            } else if access.may_write {
                let accessed = body.get_accessed_locations(access);
                analyses.function[access.inst].opcode == Opcode::Load
                    || analyses.may_clobber(&written, accessed)
                    || analyses.may_clobber(accessed, &written)
            } else {
                !analyses.inst_dominates(store, access.inst)
                    || self
                        .writers
                        .iter()
                        .any(|writer| self.may_clobber_read(writer, body.get_accessed_locations(access)))
            }
        });
        conflict.map(|access| HoistBlockerKind::ConflictingAccess(access.inst))
    }

    /// Whether the loop suspends, and the result of `inst` may be different after resumption.
    fn depends_on_thread(&self, inst: InstId) -> bool {
        self.suspend.is_some() && get_thread_dependence(self.body.analyses, inst).is_some()
    }

    /// Whether all threads that enter the loop together also execute each iteration together.
    fn is_executed_uniformly(&self, call: InstId) -> bool {
        let (body, analyses, function) = (self.body, self.body.analyses, self.body.analyses.function);
        let is_in_header = |phi: InstId| function[phi].block == body.header;
        let has_uniform_terminator = |&block: &BlockId| {
            analyses.cfg().get_successors(block).len() == 1
                || function.get_terminator(block).is_some_and(|branch| {
                    matches!(function[branch].opcode, Opcode::Br | Opcode::Switch)
                        && is_uniform_with_phis(function, branch, is_in_header)
                })
        };
        let is_uniform = || {
            body.must_execute.iter_implicit_control_flow().next().is_none()
                && analyses.loop_info().get_entering_blocks(analyses.cfg(), body.loop_id).len() == 1
                && body.blocks().iter().all(has_uniform_terminator)
        };
        function[call].call().is_some_and(|call| call.bundles.is_empty())
            && function[call].ty != Type::Token
            && !analyses.get_effects(call).may_access_memory()
            && *self.is_uniform.get_or_init(is_uniform)
    }
}

/// Estimates how many writes LLVM's MemorySSA walk around the loop visits. From each incoming edge of a MemoryPhi it
/// walks up to the previous MemoryPhi, so the writes before a branch count more than once.
fn estimate_clobber_walk_length(body: &LoopBody, writers: &[&MemoryAccess]) -> usize {
    let (function, cfg) = (body.analyses.function, body.analyses.cfg());
    let mut write_counts = FxHashMap::<BlockId, usize>::default();
    writers.iter().for_each(|writer| *write_counts.entry(function[writer.inst].block).or_default() += 1);
    // At the end of each block: the last block with a write or a MemoryPhi, and the write count since the last
    // MemoryPhi.
    let mut states = FxHashMap::<BlockId, (BlockId, usize)>::default();
    let mut phi_blocks = Vec::new();
    for &block in body.blocks() {
        let mut incoming = cfg.get_predecessors(block).iter().map(|from| states.get(from).copied());
        let inherited = incoming.next().flatten().filter(|&first| incoming.all(|state| state == Some(first)));
        phi_blocks.extend(inherited.is_none().then_some(block));
        let (definition, length) = inherited.unwrap_or((block, 0));
        states.insert(block, write_counts.get(&block).map_or((definition, length), |count| (block, length + count)));
    }
    let incoming = phi_blocks.iter().flat_map(|&block| cfg.get_predecessors(block));
    incoming.filter_map(|from| states.get(from)).map(|&(_, length)| length).sum()
}

/// Whether `writer` is a store to the pointer operand of `reader`.
pub fn is_same_pointer(function: &Function, reader: InstId, writer: InstId) -> bool {
    let Some(store) = function.as_store(writer) else { return false };
    function.get_pointer_operand(reader).is_some_and(|pointer| pointer.value == store.pointer_operand())
}

/// Whether `inst` is a kind of instruction that can move to another block.
fn is_movable(body: &LoopBody, inst: InstId) -> bool {
    use Opcode::*;
    let analyses = body.analyses;
    match analyses.function[inst].opcode {
        Phi | Alloca | CmpXchg | AtomicRmw | VaArg | DebugRecord | Invalid => false,
        // The results of a coroutine's intrinsics depend on their position.
        Call if analyses.is_presplit() && analyses.get_coro_intrinsic(inst).is_some() => false,
        Call => !analyses.function[inst].is_debug(),
        opcode => !opcode.is_terminator() && !opcode.is_eh_pad(),
    }
}
