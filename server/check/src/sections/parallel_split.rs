//! Splits a large module into items in parallel.

use std::ops::Range;

use irlens_syntax::{ItemKind, split_items};
use rayon::prelude::*;

use super::iter_lines_containing;

const PARTITION_BYTES: usize = 1 << 20;

/// Runs `split_range` on each partition of `text`. Each partition starts with an item, so the items are those of the
/// whole text, unless `has_open_comment` finds a block comment that extends past the end of a partition.
pub fn split_in_parallel<T: Send>(
    text: &[u8],
    split_range: impl Fn(Range<usize>) -> Vec<T> + Sync,
    has_open_comment: impl Fn(&T) -> bool,
) -> impl Iterator<Item = T> {
    let mut parts: Vec<Vec<T>> = compute_partitions(text, PARTITION_BYTES).into_par_iter().map(&split_range).collect();
    if parts.iter().rev().skip(1).flatten().any(has_open_comment) {
        parts = vec![split_range(0..text.len())];
    }
    parts.into_iter().flatten()
}

fn compute_partitions(text: &[u8], size: usize) -> Vec<Range<usize>> {
    let first_item_in = |from: usize| {
        let window = &text[from..text.len().min(from + size)];
        let lines = iter_lines_containing(window, "\n").skip(1);
        // Indented lines are nearly all instructions, and BOMs count only at the very start.
        let mut unindented =
            lines.filter(|line| window[line.start].is_ascii_graphic() && window[line.end - 1] == b'\n');
        let starts_item = |line: &Range<usize>| {
            split_items(&window[line.clone()]).next().is_some_and(|item| item.kind != ItemKind::Preamble)
        };
        unindented.find(starts_item).map(|line| from + line.start)
    };
    let starts: Vec<usize> =
        std::iter::once(0).chain((size..text.len()).step_by(size).filter_map(first_item_in)).collect();
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_item_starts(text: &[u8], range: Range<usize>) -> Vec<(usize, bool)> {
        split_items(&text[range.clone()]).map(|item| (range.start + item.range.start, item.has_open_comment)).collect()
    }

    #[test]
    fn partitions_of_any_size_yield_the_same_items() {
        let text = b"; c\n@a = global i8 0 @b = global i8 0\ndefine void @f() {\ndeclare.x:\n%x = add i8 0, 0\n}\n!0 = !{\n!1\n}\n!1 = !{}\n";
        for size in 1..text.len() {
            let found: Vec<_> =
                compute_partitions(text, size).into_iter().flat_map(|range| collect_item_starts(text, range)).collect();
            assert_eq!(found, collect_item_starts(text, 0..text.len()), "{size}");
        }
        assert!(compute_partitions(text, 30).len() > 2);
    }

    #[test]
    fn block_comment_across_a_partition_boundary_yields_no_items() {
        let text = format!(
            "/*\n{}*/\n@b = global i8 0\n",
            format!("@a = global i8 0 ; {:999}\n", "").repeat(PARTITION_BYTES / 900)
        );
        let text = text.as_bytes();
        assert_eq!(split_in_parallel(text, |range| collect_item_starts(text, range), |item| item.1).count(), 2);
    }
}
