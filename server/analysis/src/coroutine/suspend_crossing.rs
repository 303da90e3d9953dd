//! Whether a suspend lies between a definition and a use, in constant time for each query.
//!
//! The rank of a program point is its block's depth in the dominator tree, then its position in the block. A path that
//! leaves the region that a definition dominates can only re-enter it through the definition. So a path from a suspend
//! to a use avoids the definition exactly if all its points rank above the definition, and one number for each block
//! serves every value: the maximum, over the paths from a suspend, of the minimum rank on the path. Computing it is a
//! widest-path problem.

use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::EntityRef;
use irlens_ir::{BlockId, InstId, Value};
use rustc_hash::FxHashSet;

use super::{CoroutineShape, Intrinsic};
use crate::{CompactLists, FunctionAnalyses, Use};

type Rank = (u32, usize);

/// Definitions whose rank is less than `bound` cross `suspend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct ReachingSuspend {
    bound: Rank,
    suspend: InstId,
}

/// A program point at which paths start from `suspend`, or at which all paths are killed if that is `None`.
#[derive(Clone, Copy, Debug)]
struct CrossingEvent {
    position: usize,
    suspend: Option<InstId>,
}

/// An edge that a resumed coroutine does not take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum NonResumeEdge {
    /// The edge that a suspend's `switch` takes when the coroutine suspends.
    Suspending(BlockId),
    RampOnly(BlockId),
}

#[derive(Clone, Debug)]
pub struct SuspendCrossingInfo {
    block_entry_states: Vec<Option<ReachingSuspend>>,
    events: CompactLists<CrossingEvent>,
    non_resume_edges: Vec<Option<NonResumeEdge>>,
}

impl SuspendCrossingInfo {
    /// Each of `events` is an instruction and the suspend that it represents, or `None` if it kills all paths.
    fn new(
        analyses: &FunctionAnalyses,
        events: impl Iterator<Item = (InstId, Option<InstId>)>,
        non_resume_edges: Vec<Option<NonResumeEdge>>,
    ) -> SuspendCrossingInfo {
        let cfg = analyses.cfg();
        let create_event = |(inst, suspend): (InstId, _)| {
            (
                analyses.function[inst].block.as_u32(),
                CrossingEvent { position: analyses.instruction_order().get_index(inst), suspend },
            )
        };
        let mut events: Vec<_> = events.map(create_event).collect();
        events.sort_by_key(|(_, event)| event.position);
        let events = CompactLists::from_pairs(cfg.block_count(), &events);
        let mut crossing =
            SuspendCrossingInfo { block_entry_states: vec![None; cfg.block_count()], events, non_resume_edges };
        let mut queue = BinaryHeap::new();
        for &block in cfg.reverse_post_order() {
            if !crossing.events.get(block.index()).is_empty() {
                crossing.relax_successors(analyses, block, &mut queue);
            }
        }
        while let Some((state, block)) = queue.pop() {
            if crossing.block_entry_states[block.index()] == Some(state) {
                crossing.relax_successors(analyses, block, &mut queue);
            }
        }
        crossing
    }

    fn relax_successors(
        &mut self,
        analyses: &FunctionAnalyses,
        block: BlockId,
        queue: &mut BinaryHeap<(ReachingSuspend, BlockId)>,
    ) {
        for &next in analyses.cfg().get_successors(block) {
            let Some(mut state) = self.get_state_on_edge(analyses, block, next) else { continue };
            state.bound = state.bound.min((analyses.dominator_tree().get_level(next), 0));
            if self.block_entry_states[next.index()].is_none_or(|old_state| old_state.bound < state.bound) {
                self.block_entry_states[next.index()] = Some(state);
                queue.push((state, next));
            }
        }
    }

    fn get_state_after_events(
        &self,
        analyses: &FunctionAnalyses,
        block: BlockId,
        count: usize,
    ) -> Option<ReachingSuspend> {
        match self.events.get(block.index()).get(..count)?.last() {
            Some(event) => {
                Some(ReachingSuspend { bound: compute_rank(analyses, block, event.position), suspend: event.suspend? })
            }
            None => *self.block_entry_states.get(block.index())?,
        }
    }

    fn get_state_on_edge(&self, analyses: &FunctionAnalyses, from: BlockId, to: BlockId) -> Option<ReachingSuspend> {
        let count = self.events.get(from.index()).len();
        match self.non_resume_edges.get(from.index()).copied().flatten() {
            Some(edge) if edge == NonResumeEdge::RampOnly(to) => None,
            Some(edge) if edge == NonResumeEdge::Suspending(to) => {
                self.get_state_after_events(analyses, from, count - 1)
            }
            _ => self.get_state_after_events(analyses, from, count),
        }
    }

    fn get_state_before(&self, analyses: &FunctionAnalyses, inst: InstId) -> Option<ReachingSuspend> {
        let (block, position) = (analyses.function[inst].block, analyses.instruction_order().get_index(inst));
        let count = self.events.get(block.index()).partition_point(|event| event.position < position);
        self.get_state_after_events(analyses, block, count)
    }

    /// A suspend from which `inst` is reachable.
    pub fn find_reaching_suspend(&self, analyses: &FunctionAnalyses, inst: InstId) -> Option<InstId> {
        Some(self.get_state_before(analyses, inst)?.suspend)
    }

    /// A suspend between the definition of `value` and an instruction that it dominates.
    pub fn find_crossed_suspend(&self, analyses: &FunctionAnalyses, value: Value, inst: InstId) -> Option<InstId> {
        get_suspend_if_crossed(analyses, value, self.get_state_before(analyses, inst)?)
    }

    /// A suspend between the definition of `value` and a use that it dominates. A phi uses a value on its edge.
    pub fn find_suspend_crossed_by_use(&self, analyses: &FunctionAnalyses, value: Value, used: Use) -> Option<InstId> {
        let state = match used.get_incoming_block(analyses.function) {
            Some(_) if !analyses.is_reachable_use(used) => None,
            Some(from) => self.get_state_on_edge(analyses, from, analyses.function[used.user].block),
            None => self.get_state_before(analyses, used.user),
        };
        get_suspend_if_crossed(analyses, value, state?)
    }

    /// The first use of `value` that crosses a suspend, and that suspend.
    pub fn find_first_crossing_use(&self, analyses: &FunctionAnalyses, value: Value) -> Option<(Use, InstId)> {
        let mut uses = analyses.uses().get_value_uses(value).iter();
        uses.find_map(|&used| Some((used, self.find_suspend_crossed_by_use(analyses, value, used)?)))
    }

    /// The transfer function of the instructions at `positions` in `block`.
    pub fn get_range_transfer(&self, block: BlockId, positions: Range<usize>) -> SuspendTransfer {
        let events = self.events.get(block.index());
        let last = events[..events.partition_point(|event| event.position < positions.end)].last();
        match last.filter(|event| event.position >= positions.start) {
            Some(event) => event.suspend.map_or(SuspendTransfer::RampOnly, SuspendTransfer::Suspend),
            None => SuspendTransfer::Identity,
        }
    }

    /// The transfer function from position `start` in `from` to the start of its successor `to`.
    pub fn get_edge_transfer(&self, from: BlockId, start: usize, to: BlockId) -> SuspendTransfer {
        match (self.non_resume_edges.get(from.index()).copied().flatten(), self.events.get(from.index()).last()) {
            (Some(edge), _) if edge == NonResumeEdge::RampOnly(to) => SuspendTransfer::RampOnly,
            (Some(edge), Some(last)) if edge == NonResumeEdge::Suspending(to) => {
                self.get_range_transfer(from, start..last.position)
            }
            _ => self.get_range_transfer(from, start..usize::MAX),
        }
    }
}

/// The effect of straight-line code on whether the coroutine has been resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuspendTransfer {
    Identity,
    Suspend(InstId),
    /// Only the ramp function executes the code that follows.
    RampOnly,
}

fn compute_rank(analyses: &FunctionAnalyses, block: BlockId, position: usize) -> Rank {
    (analyses.dominator_tree().get_level(block), position.saturating_add(1))
}

fn get_suspend_if_crossed(analyses: &FunctionAnalyses, value: Value, state: ReachingSuspend) -> Option<InstId> {
    let def_rank = match value {
        Value::Arg(_) => (0, 0),
        Value::Inst(inst) => {
            compute_rank(analyses, analyses.function[inst].block, analyses.instruction_order().get_index(inst))
        }
        _ => return None,
    };
    (def_rank < state.bound).then_some(state.suspend)
}

impl CoroutineShape {
    /// The crossing information that determines the frame's contents. A save counts as its suspend, since the coroutine
    /// may be resumed from there on, and no value crosses `llvm.coro.end`.
    pub fn get_frame_crossing<'a>(&self, analyses: &'a FunctionAnalyses) -> &'a SuspendCrossingInfo {
        analyses.inst_analyses.coroutine.frame_crossing.get_or_init(|| {
            let barriers = self.suspends.iter().flat_map(|&suspend| {
                analyses.get_coro_save(suspend).into_iter().chain([suspend]).map(move |inst| (inst, Some(suspend)))
            });
            let ends = analyses.iter_coro_calls(Intrinsic::End).map(|end| (end, None));
            let mut non_resume_edges = vec![None; analyses.cfg().block_count()];
            for (from, to) in analyses.iter_ramp_only_edges() {
                non_resume_edges[from.index()] = Some(NonResumeEdge::RampOnly(to));
            }
            Box::new(SuspendCrossingInfo::new(analyses, barriers.chain(ends), non_resume_edges))
        })
    }

    /// The crossing information of actual executions: the use runs in a later activation than the definition.
    pub fn get_resumed_crossing<'a>(&self, analyses: &'a FunctionAnalyses) -> &'a SuspendCrossingInfo {
        analyses
            .inst_analyses
            .coroutine
            .resumed_crossing
            .get_or_init(|| Box::new(self.compute_resumed_crossing(analyses, &[])))
    }

    /// [`CoroutineShape::get_resumed_crossing`] for the paths that contain none of the instructions in `kills`.
    pub fn compute_resumed_crossing(&self, analyses: &FunctionAnalyses, kills: &[InstId]) -> SuspendCrossingInfo {
        let mut non_resume_edges = vec![None; analyses.cfg().block_count()];
        for switch in self.suspends.iter().filter_map(|&suspend| analyses.get_suspend_switch(suspend)) {
            let [suspending, resumed, destroyed] =
                [-1, 0, 1].map(|result| analyses.get_switch_successor(switch, result));
            if suspending != resumed && suspending != destroyed {
                non_resume_edges[analyses.function[switch].block.index()] = suspending.map(NonResumeEdge::Suspending);
            }
        }
        // Up to LLVM 21, `llvm.coro.end` returned the opposite of `llvm.coro.is_in_ramp`.
        for (kind, result) in [(Intrinsic::IsInRamp, true), (Intrinsic::End, false)] {
            for (from, to) in analyses.iter_edges_on_result(kind, result) {
                non_resume_edges[from.index()] = Some(NonResumeEdge::RampOnly(to));
            }
        }
        let suspends = self.suspends.iter().map(|&suspend| (suspend, Some(suspend)));
        let ends = analyses.iter_coro_calls(Intrinsic::End).filter(|&end| analyses.is_exiting_coro_end(end));
        SuspendCrossingInfo::new(
            analyses,
            suspends.chain(ends.chain(kills.iter().copied()).map(|kill| (kill, None))),
            non_resume_edges,
        )
    }

    /// Whether `first` dominates `second` with no save or suspend between them.
    pub fn dominates_without_suspend(&self, analyses: &FunctionAnalyses, first: InstId, second: InstId) -> bool {
        analyses.inst_dominates(first, second)
            && self.get_frame_crossing(analyses).find_crossed_suspend(analyses, Value::Inst(first), second).is_none()
    }
}

impl FunctionAnalyses<'_> {
    /// The edges that a branch takes when a call of `kind` in the same activation has returned `result`.
    fn iter_edges_on_result(&self, kind: Intrinsic, result: bool) -> impl Iterator<Item = (BlockId, BlockId)> {
        let function = self.function;
        let uses = self
            .iter_coro_calls(kind)
            .flat_map(|call| self.uses().get_inst_uses(call).iter().map(move |used| (call, used.user)));
        uses.filter_map(move |(call, branch)| {
            let view = function.as_cond_br(branch)?;
            let (on_true, on_false) = (view.true_successor(), view.false_successor());
            // After a suspend, the result may have been computed in the ramp.
            let is_current =
                self.conservative_crossing().find_crossed_suspend(self, Value::Inst(call), branch).is_none();
            let successor = if result { on_true } else { on_false };
            (is_current && on_true != on_false).then_some((function[branch].block, successor?))
        })
    }

    /// The edges into blocks whose uses cause no spills, because only the ramp executes them.
    pub(super) fn iter_ramp_only_edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> {
        let is_enabled = self.context.version().has_ramp_only_blocks();
        // `coro-split` first splits each edge into a block with phis.
        let has_own_block =
            move |to| self.cfg().get_predecessors(to).len() == 1 || self.function.iter_phis(to).next().is_some();
        self.iter_edges_on_result(Intrinsic::IsInRamp, true).filter(move |&(_, to)| is_enabled && has_own_block(to))
    }

    /// Considers every path of the CFG, so that `None` proves that no suspend is crossed.
    fn conservative_crossing(&self) -> &SuspendCrossingInfo {
        let suspends = self.suspends().iter().map(|&suspend| (suspend, Some(suspend)));
        self.inst_analyses
            .coroutine
            .conservative_crossing
            .get_or_init(|| SuspendCrossingInfo::new(self, suspends, Vec::new()))
    }

    /// A suspend on a path from just after `from` to `to` that does not pass `from` again. The query takes constant
    /// time if `from` dominates `to`, and a CFG traversal otherwise.
    pub fn find_suspend_between(&self, from: InstId, to: InstId) -> Option<InstId> {
        self.suspends().first()?;
        if self.inst_dominates(from, to) {
            return self.conservative_crossing().find_crossed_suspend(self, Value::Inst(from), to);
        }
        self.search_paths_for_suspend(from, to)
    }

    /// Like [`Self::find_suspend_between`], for a use. A phi uses a value on its incoming edge.
    pub fn find_suspend_before_use(&self, from: InstId, used: Use) -> Option<InstId> {
        match used.get_incoming_block(self.function) {
            Some(block) => {
                self.find_suspend_between(from, self.function.get_terminator(block).filter(|&end| end != from)?)
            }
            None => self.find_suspend_between(from, used.user),
        }
    }

    pub(super) fn search_paths_for_suspend(&self, from: InstId, to: InstId) -> Option<InstId> {
        let mut visited = FxHashSet::default();
        let mut worklist =
            vec![(self.function[from].block, self.instruction_order().get_index(from).saturating_add(1), None)];
        'paths: while let Some((block, start, mut crossed_suspend)) = worklist.pop() {
            for &inst in self.function[block].insts.get(start..).unwrap_or_default() {
                if inst == to && crossed_suspend.is_some() {
                    return crossed_suspend;
                } else if inst == from {
                    continue 'paths;
                } else if self.is_suspend(inst) {
                    crossed_suspend = Some(inst);
                }
            }
            let unvisited = self
                .cfg()
                .get_successors(block)
                .iter()
                .filter(|&&next| visited.insert((next, crossed_suspend.is_some())));
            worklist.extend(unvisited.map(|&next| (next, 0, crossed_suspend)));
        }
        None
    }
}
