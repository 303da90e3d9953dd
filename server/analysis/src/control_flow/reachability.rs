//! Whether one instruction may execute after another.

use irlens_ir::{BlockId, InstId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FunctionAnalyses, Use};

/// A backward search with more sources or blocks assumes that a path exists, so that many searches stay linear.
const MAX_SOURCE_COUNT: usize = 256;
const MAX_SEARCHED_BLOCKS: usize = 1024;

/// The instructions that may execute after any of a set of sources.
pub struct ReachableSet {
    /// For each block, the index of its first reachable instruction.
    first_indices: FxHashMap<BlockId, usize>,
}

impl ReachableSet {
    pub fn new(analyses: &FunctionAnalyses, sources: &[InstId]) -> ReachableSet {
        let mut first_indices = FxHashMap::<BlockId, usize>::default();
        for &source in sources {
            let first = first_indices.entry(analyses.function[source].block).or_insert(usize::MAX);
            *first = (analyses.instruction_order().get_index(source) + 1).min(*first);
        }
        let mut worklist: Vec<_> = first_indices.keys().copied().collect();
        while let Some(block) = worklist.pop() {
            let successors = analyses.cfg().get_successors(block).iter();
            worklist.extend(successors.filter(|&&next| first_indices.insert(next, 0).is_none()));
        }
        ReachableSet { first_indices }
    }

    pub fn contains(&self, analyses: &FunctionAnalyses, inst: InstId) -> bool {
        let first = self.first_indices.get(&analyses.function[inst].block);
        first.is_some_and(|&first| first <= analyses.instruction_order().get_index(inst))
    }

    pub fn contains_block_start(&self, block: BlockId) -> bool {
        self.first_indices.get(&block) == Some(&0)
    }

    /// A phi uses a value at the end of the incoming block.
    pub fn contains_use(&self, analyses: &FunctionAnalyses, used: Use) -> bool {
        match used.get_incoming_block(analyses.function) {
            Some(block) => self.first_indices.contains_key(&block),
            None => self.contains(analyses, used.user),
        }
    }
}

impl FunctionAnalyses<'_> {
    /// One of `sources` from which a path may lead to one of `targets` without passing one of `barriers`.
    pub fn find_reaching_source(&self, sources: &[InstId], barriers: &[InstId], targets: &[InstId]) -> Option<InstId> {
        let first_source = *sources.first()?;
        if sources.len() > MAX_SOURCE_COUNT {
            return Some(first_source);
        }
        let get_point = |inst: InstId| (self.function[inst].block, self.instruction_order().get_index(inst));
        let mut events: Vec<_> = sources.iter().map(|&source| (get_point(source), Some(source))).collect();
        events.extend(barriers.iter().map(|&barrier| (get_point(barrier), None)));
        events.sort_unstable();
        let mut worklist: Vec<_> = targets.iter().copied().map(get_point).collect();
        let (mut scanned, mut expanded) = (FxHashSet::default(), FxHashSet::default());
        while let Some(point @ (block, _)) = worklist.pop() {
            match events[..events.partition_point(|event| event.0 < point)].last() {
                Some(&((event_block, _), Some(source))) if event_block == block => return Some(source),
                Some(&((event_block, _), None)) if event_block == block => {}
                _ if scanned.len() + self.cfg().get_predecessors(block).len() > MAX_SEARCHED_BLOCKS => {
                    return Some(first_source);
                }
                _ if expanded.insert(block) => {
                    let predecessors =
                        self.cfg().get_predecessors(block).iter().filter(|&&predecessor| scanned.insert(predecessor));
                    worklist.extend(predecessors.map(|&predecessor| (predecessor, usize::MAX)));
                }
                _ => {}
            }
        }
        None
    }
}
