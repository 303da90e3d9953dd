//! The CFG edges that may be wrong because of an already reported error.
//!
//! The phi and dominance checks would report a wrong or missing edge again. They skip only these blocks, so that an
//! independent error elsewhere in the function is still found.

use irlens_ir::{BlockId, Function, Span, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct SuspectEdges {
    /// Blocks whose successors are not all known, or that exist only because a label or a terminator is misplaced.
    incomplete: FxHashSet<BlockId>,
    /// Blocks that have a duplicate label or branch to one. They are also `incomplete`.
    ambiguous: FxHashSet<BlockId>,
    /// Blocks with an outgoing edge that a phi, a pad or the entry block does not allow.
    rejected: FxHashSet<BlockId>,
}

impl SuspectEdges {
    pub fn new(function: &Function) -> SuspectEdges {
        if !function.has_errors {
            return SuspectEdges::default();
        }
        let ambiguous = find_ambiguous_blocks(function);
        let is_incomplete = |&block: &BlockId| {
            let has_unknown_successor = |terminator| {
                let operands = function.get_operands(terminator);
                operands.iter().any(|operand| operand.ty == Type::Label && operand.value == Value::Missing)
            };
            ambiguous.contains(&block)
                || function.is_incomplete
                    && (is_implicit_block(function, block)
                        || function.get_terminator(block).is_none_or(has_unknown_successor))
        };
        let incomplete = function.layout.iter().copied().filter(is_incomplete).collect();
        SuspectEdges { incomplete, ambiguous, rejected: FxHashSet::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.incomplete.is_empty() && self.rejected.is_empty()
    }

    pub fn is_incomplete(&self, block: BlockId) -> bool {
        self.incomplete.contains(&block)
    }

    pub fn is_ambiguous(&self, block: BlockId) -> bool {
        self.ambiguous.contains(&block)
    }

    pub fn has_duplicate_labels(&self) -> bool {
        !self.ambiguous.is_empty()
    }

    /// Records an error about an edge from `block`, and returns whether it is the first.
    pub fn reject_edge_from(&mut self, block: BlockId) -> bool {
        self.rejected.insert(block)
    }

    pub fn contains_block(&self, block: BlockId) -> bool {
        self.is_incomplete(block) || self.rejected.contains(&block)
    }
}

fn find_ambiguous_blocks(function: &Function) -> FxHashSet<BlockId> {
    let mut label_counts = FxHashMap::<_, usize>::default();
    function.layout.iter().for_each(|&block| *label_counts.entry(&function[block].name.text).or_default() += 1);
    if label_counts.len() == function.layout.len() {
        return FxHashSet::default();
    }
    let is_duplicate = |block: BlockId| label_counts.get(&function[block].name.text) > Some(&1);
    let is_ambiguous = |&block: &BlockId| {
        let operands = function.get_terminator(block).map_or(&[][..], |terminator| function.get_operands(terminator));
        is_duplicate(block) || operands.iter().filter_map(|operand| operand.value.as_block()).any(is_duplicate)
    };
    function.layout.iter().copied().filter(is_ambiguous).collect()
}

/// Whether `block` follows a terminator without a label.
fn is_implicit_block(function: &Function, block: BlockId) -> bool {
    function[block].name.span.is_empty() && function.entry() != Some(block)
}

/// The span of the operand `to` in the terminator of `from`.
pub fn get_edge_span(function: &Function, from: BlockId, to: BlockId) -> Span {
    let operands = function.get_terminator(from).map_or(&[][..], |terminator| function.get_operands(terminator));
    operands
        .iter()
        .find(|operand| operand.value == Value::Block(to))
        .map_or(function[from].span, |operand| operand.span)
}
