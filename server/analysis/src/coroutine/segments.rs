//! The CFG as `coro-split` normalizes it: each save, suspend and end is a separate node, called a segment.

use std::ops::{Range, RangeInclusive};

use cranelift_entity::EntityRef;
use irlens_ir::{BlockId, InstId};
use rustc_hash::FxHashSet;

use super::{CoroutineShape, Intrinsic};
use crate::{CompactLists, FunctionAnalyses, Use};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SegmentKind {
    Code,
    /// The save of the suspend with this index.
    Save(usize),
    Suspend(usize),
    /// An `llvm.coro.end`, or the start of a block that only the ramp runs.
    End,
}

impl SegmentKind {
    pub fn suspend_index(self) -> Option<usize> {
        if let SegmentKind::Save(suspend_index) | SegmentKind::Suspend(suspend_index) = self {
            Some(suspend_index)
        } else {
            None
        }
    }
}

/// Segments cover the reachable code and are numbered in reverse post-order.
pub(super) struct SegmentGraph {
    pub kinds: Vec<SegmentKind>,
    pub successors: CompactLists<usize>,
    pub predecessors: CompactLists<usize>,
    /// The predecessors, without the edges that a suspend's `switch` takes on suspending.
    non_suspending_predecessors: CompactLists<usize>,
    /// Whether `coro-split` splits each edge into the segment, as it does for a block with phis.
    pub has_split_edges: Vec<bool>,
    /// Strongly connected components, numbered so that no edge goes to a lower one.
    pub components: Vec<usize>,
    /// For each component, the index of a suspend in it, if it is a cycle that contains one.
    pub cycle_suspends: Vec<Option<usize>>,
    /// The components that have a save or a suspend, in order.
    suspending_components: Vec<usize>,
    inst_segments: Vec<u32>,
    block_segments: Vec<Range<usize>>,
}

impl SegmentGraph {
    pub fn new(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> SegmentGraph {
        let (function, cfg) = (analyses.function, analyses.cfg());
        let mut inst_kinds = vec![SegmentKind::Code; function.insts.len()];
        analyses.iter_coro_calls(Intrinsic::End).for_each(|end| inst_kinds[end.index()] = SegmentKind::End);
        for (suspend_index, &suspend) in coroutine.suspends.iter().enumerate() {
            inst_kinds[suspend.index()] = SegmentKind::Suspend(suspend_index);
            analyses
                .get_coro_save(suspend)
                .into_iter()
                .for_each(|save| inst_kinds[save.index()] = SegmentKind::Save(suspend_index));
        }
        let (mut kinds, mut has_split_edges) = (Vec::new(), Vec::new());
        let (mut inst_segments, mut block_segments) = (vec![0; function.insts.len()], vec![0..0; cfg.block_count()]);
        let ramp_only_blocks: FxHashSet<_> = analyses
            .iter_ramp_only_edges()
            .map(|(_, block)| block)
            .filter(|&block| cfg.get_predecessors(block).len() == 1)
            .collect();
        for &block in cfg.reverse_post_order() {
            let first = kinds.len();
            if ramp_only_blocks.contains(&block) {
                kinds.push(SegmentKind::End);
            }
            if cfg.get_predecessors(block).len() != 1 || function[block].insts.is_empty() {
                kinds.push(SegmentKind::Code);
            }
            for &inst in &function[block].insts {
                let kind = inst_kinds[inst.index()];
                if kind != SegmentKind::Code || kinds[first..].last() != Some(&SegmentKind::Code) {
                    kinds.push(kind);
                }
                inst_segments[inst.index()] = kinds.len() as u32 - 1;
            }
            has_split_edges.resize(kinds.len(), false);
            has_split_edges[first] =
                cfg.get_predecessors(block).len() > 1 && function.iter_phis(block).next().is_some();
            block_segments[block.index()] = first..kinds.len();
        }

        let (mut edges, mut non_suspending_edges) = (Vec::new(), Vec::new());
        for &block in cfg.reverse_post_order() {
            let Range { start, end } = block_segments[block.index()];
            let inner = (start + 1..end).map(|segment| (segment as u32, segment - 1));
            let outer =
                cfg.get_successors(block).iter().map(|next| (block_segments[next.index()].start as u32, end - 1));
            edges.extend(inner.clone().chain(outer.clone()));
            non_suspending_edges
                .extend(inner.chain(outer.skip(usize::from(is_default_edge_suspending(analyses, block)))));
        }
        let forward: Vec<_> = edges.iter().map(|&(to, from)| (from as u32, to as usize)).collect();
        let mut segments = SegmentGraph {
            successors: CompactLists::from_pairs(kinds.len(), &forward),
            predecessors: CompactLists::from_pairs(kinds.len(), &edges),
            non_suspending_predecessors: CompactLists::from_pairs(kinds.len(), &non_suspending_edges),
            components: vec![usize::MAX; kinds.len()],
            cycle_suspends: Vec::new(),
            suspending_components: Vec::new(),
            kinds,
            has_split_edges,
            inst_segments,
            block_segments,
        };
        segments.find_components();
        segments
    }

    /// The second pass of Kosaraju's algorithm. The reverse post-order of the segments replaces the first.
    fn find_components(&mut self) {
        let mut members = Vec::new();
        for root in 0..self.len() {
            if self.components[root] != usize::MAX {
                continue;
            }
            self.components[root] = self.cycle_suspends.len();
            members.clear();
            members.push(root);
            let mut next = 0;
            while let Some(&member) = members.get(next) {
                next += 1;
                for &predecessor in self.predecessors.get(member) {
                    if self.components[predecessor] == usize::MAX {
                        self.components[predecessor] = self.cycle_suspends.len();
                        members.push(predecessor);
                    }
                }
            }
            let suspend = members.iter().find_map(|&member| self.kinds[member].suspend_index());
            self.suspending_components.extend(suspend.map(|_| self.cycle_suspends.len()));
            self.cycle_suspends.push(suspend.filter(|_| members.len() > 1));
        }
    }

    /// `false` proves that no path between segments of these components has a suspend.
    pub fn may_suspend_in(&self, components: RangeInclusive<usize>) -> bool {
        let first = self.suspending_components.partition_point(|item| item < components.start());
        self.suspending_components.get(first).is_some_and(|first| components.contains(first))
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    /// The segment of a reachable instruction.
    pub fn get_segment(&self, inst: InstId) -> usize {
        self.inst_segments[inst.index()] as usize
    }

    /// The segment of a use. For a phi, it is the last segment of the incoming block.
    pub fn get_use_segment(&self, analyses: &FunctionAnalyses, used: Use) -> usize {
        match used.get_incoming_block(analyses.function) {
            Some(block) => self.block_segments[block.index()].end.saturating_sub(1),
            None => self.get_segment(used.user),
        }
    }

    /// Solves a forward "may" problem for 64 facts at once, and returns the facts at the entry of each segment. No fact
    /// propagates along the edges that are taken on suspending.
    pub fn solve_forward_dataflow(&self, transfers: &[GenKill]) -> Vec<u64> {
        let mut entry_facts = vec![0; self.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for segment in 0..self.len() {
                let exit_facts = self
                    .non_suspending_predecessors
                    .get(segment)
                    .iter()
                    .map(|&source| transfers[source].apply_to(entry_facts[source]));
                let facts = exit_facts.fold(0, |merged, item| merged | item);
                changed |= std::mem::replace(&mut entry_facts[segment], facts) != facts;
            }
        }
        entry_facts
    }
}

/// A segment's transfer function for 64 dataflow facts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GenKill {
    pub generated: u64,
    pub killed: u64,
}

impl GenKill {
    pub fn apply_to(self, facts: u64) -> u64 {
        facts & !self.killed | self.generated
    }
}

/// The indices of the set bits of `word`.
pub(super) fn iter_set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lane
    })
}

/// Whether `block` ends in a `switch` on a suspend whose default edge is taken only on suspending. LLVM assumes that of
/// every such `switch`, and so may let a live alloca share its field.
fn is_default_edge_suspending(analyses: &FunctionAnalyses, block: BlockId) -> bool {
    let function = analyses.function;
    let Some(switch) = function.get_terminator(block).and_then(|terminator| function.as_switch(terminator)) else {
        return false;
    };
    let has_case = |result| switch.cases().any(|(value, _)| function.get_constant_int(value) == Some(result));
    switch.condition().as_inst().is_some_and(|value| analyses.is_suspend(value)) && has_case(0) && has_case(1)
}
