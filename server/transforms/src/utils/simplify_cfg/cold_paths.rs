//! Recognizing paths that are rarely taken.

use irlens_ir::{BlockId, Function};

/// Yields `start` and the chain of its unique successors. The sequence is infinite if it reaches a cycle.
pub fn follow_unique_successors(function: &Function, start: BlockId) -> impl Iterator<Item = BlockId> {
    std::iter::successors(Some(start), |&block| {
        let mut successors = function.iter_successors(block);
        successors.next().filter(|&first| successors.all(|successor| successor == first))
    })
}

pub fn ends_in_deoptimization(function: &Function, block: BlockId) -> bool {
    let before_terminator = function[block].insts.iter().nth_back(1);
    before_terminator.is_some_and(|&call| function[call].intrinsic_name() == Some("llvm.experimental.deoptimize"))
}
