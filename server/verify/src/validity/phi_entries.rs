//! The difference between a phi's entries and its block's predecessors, and the edits that fix it.

use irlens_ir::{BlockId, Function, InstId, Operand, Span, TextEdit, Value};
use rustc_hash::FxHashMap;

/// Each incoming block, with the operands for the value and for the block.
pub fn iter_incoming(function: &Function, phi: InstId) -> impl Iterator<Item = (BlockId, &Operand, &Operand)> {
    function
        .get_operands(phi)
        .as_chunks::<2>()
        .0
        .iter()
        .filter_map(|pair| Some((pair[1].value.as_block()?, &pair[0], &pair[1])))
}

pub struct IncomingDiff {
    /// Edges without an entry.
    pub missing_blocks: Vec<BlockId>,
    /// The indices of entries without an edge.
    pub extra_entry_indices: Vec<usize>,
}

pub fn diff_incoming_blocks(function: &Function, phi: InstId, edges: &[BlockId]) -> IncomingDiff {
    let mut unmatched_counts = FxHashMap::<BlockId, usize>::default();
    edges.iter().for_each(|&from| *unmatched_counts.entry(from).or_default() += 1);
    let mut take =
        |from| unmatched_counts.get_mut(&from).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    let extra_entry_indices =
        iter_incoming(function, phi).enumerate().filter(|(_, pair)| !take(pair.0)).map(|(index, _)| index).collect();
    IncomingDiff { missing_blocks: edges.iter().copied().filter(|&from| take(from)).collect(), extra_entry_indices }
}

/// Reassigns entries without an edge to edges without an entry, and removes or adds the rest. The edits stay between
/// the first `[` and the last `]`, so they do not need the bracket positions.
pub fn create_incoming_edits(function: &Function, phi: InstId, edges: &[BlockId]) -> Option<Vec<TextEdit>> {
    let IncomingDiff { missing_blocks, extra_entry_indices } = diff_incoming_blocks(function, phi, edges);
    let entries: Vec<_> = iter_incoming(function, phi).collect();
    let edit = |start, end, text: Vec<u8>| TextEdit { span: Span { start, end }, text };
    let name = |block| function.format_value(Value::Block(block)).into_bytes();
    let values: FxHashMap<_, _> = entries.iter().map(|pair| (pair.0, function.get_source_text(pair.1.span))).collect();
    // A second edge from a block must have that block's value, so only an edge from a new block reuses an entry.
    let is_new = |from: &BlockId| {
        !values.contains_key(from) && missing_blocks.iter().filter(|predecessor| *predecessor == from).count() == 1
    };
    let renamed: Vec<BlockId> =
        missing_blocks.iter().copied().take(extra_entry_indices.len().min(8)).take_while(is_new).collect();
    let (dropped, added) = (&extra_entry_indices[renamed.len()..], &missing_blocks[renamed.len()..]);
    let first_kept = (0..entries.len()).find(|index| dropped.binary_search(index).is_err())?;
    let mut edits = Vec::new();
    for (&index, &to) in extra_entry_indices.iter().zip(&renamed) {
        edits.push(TextEdit { span: entries[index].2.span, text: name(to) });
    }
    if first_kept > 0 {
        edits.push(edit(entries[0].1.span.start, entries[first_kept].1.span.start, Vec::new()));
    }
    for &index in dropped.iter().filter(|&&index| index > first_kept) {
        edits.push(edit(entries[index - 1].2.span.end, entries[index].2.span.end, Vec::new()));
    }
    let entry =
        |from: &BlockId| [b" ], [ ", values.get(from).copied().unwrap_or(b"poison"), b", ", &name(*from)].concat();
    let end = entries.last()?.2.span.end;
    edits.extend((!added.is_empty()).then(|| edit(end, end, added.iter().flat_map(entry).collect())));
    edits.sort_by_key(|edit| edit.span);
    Some(edits)
}
