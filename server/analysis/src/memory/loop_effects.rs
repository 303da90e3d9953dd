//! The instructions of each loop that have effects. The blocks of a loop are a contiguous range of those of its
//! outermost loop, so one list serves all loops at any nesting depth.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use irlens_ir::{BlockId, InstId};

use super::Effects;
use crate::{FunctionAnalyses, Loop};

pub(super) struct LoopEffects {
    insts: Vec<(InstId, Effects)>,
    block_ranges: SecondaryMap<BlockId, Range<usize>>,
}

impl LoopEffects {
    fn new(analyses: &FunctionAnalyses) -> LoopEffects {
        let loops = analyses.loop_info();
        let mut table = LoopEffects { insts: Vec::new(), block_ranges: SecondaryMap::new() };
        for &block in loops.top_level_loops().iter().flat_map(|&outermost| loops.get_blocks(outermost)) {
            let start = table.insts.len();
            let effects = analyses.function[block].insts.iter().map(|&inst| (inst, analyses.get_effects(inst)));
            table.insts.extend(effects.filter(|(_, effects)| *effects != Effects::default()));
            table.block_ranges[block] = start..table.insts.len();
        }
        table
    }
}

impl FunctionAnalyses<'_> {
    /// The instructions of a loop that have effects, in the order of [`crate::LoopInfo::get_blocks`].
    pub fn get_loop_effects(&self, loop_id: Loop) -> &[(InstId, Effects)] {
        let table = self.memory.loop_effects.get_or_init(|| LoopEffects::new(self));
        let blocks = self.loop_info().get_blocks(loop_id);
        let bounds = blocks.first().zip(blocks.last());
        bounds
            .map_or(&[], |(&first, &last)| &table.insts[table.block_ranges[first].start..table.block_ranges[last].end])
    }
}
