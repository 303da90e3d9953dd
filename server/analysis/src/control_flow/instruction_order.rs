//! The order of instructions within their blocks.

use cranelift_entity::EntityRef;
use irlens_ir::{Function, InstId};

use super::cfg::INVALID_INDEX;

/// The index of each instruction in its block.
#[derive(Clone, Debug)]
pub struct InstructionOrder(Vec<u32>);

impl InstructionOrder {
    pub fn new(function: &Function) -> Self {
        let mut indices = vec![INVALID_INDEX; function.insts.len()];
        for &block in &function.layout {
            for (index, inst) in function[block].insts.iter().enumerate() {
                indices[inst.index()] = index as u32;
            }
        }
        Self(indices)
    }

    /// The index of `inst` in its block's `insts`. A detached instruction comes after all others.
    #[inline]
    pub fn get_index(&self, inst: InstId) -> usize {
        self.0.get(inst.index()).copied().unwrap_or(INVALID_INDEX) as usize
    }
}
