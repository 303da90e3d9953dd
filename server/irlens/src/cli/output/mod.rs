//! The formats in which findings are printed.

pub mod json;
pub mod sarif;
pub mod text;

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use irlens_check::{CheckedFile, Diagnostic, SourceLocation, SourceMap};

/// The related locations of `diagnostic` with their messages and sources, and then its chain of inlined calls.
fn collect_related_locations<'a>(
    file: &'a CheckedFile,
    diagnostic: &Diagnostic,
) -> impl Iterator<Item = (Range<usize>, String, Option<&'a SourceLocation>)> {
    let related = diagnostic.resolve_related_locations(file).into_iter().map(|(range, message)| {
        let source = file.get_source_origin(&range).map(|origin| &origin.location);
        (range, message, source)
    });
    let chain =
        file.get_source_origin(&diagnostic.range()).into_iter().flat_map(|origin| origin.describe_inlined_chain());
    related.chain(chain.map(|(location, message)| (diagnostic.range(), message, Some(location))))
}

/// Lines and characters, counted from 1. The end is exclusive.
#[derive(serde::Serialize)]
struct Region {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

/// The columns of every location in a file's diagnostics. They are counted in one pass, since a line can be megabytes
/// long and have thousands of findings.
struct RegionIndex(BTreeMap<usize, (usize, usize)>);

impl RegionIndex {
    fn new(file: &CheckedFile) -> RegionIndex {
        let ranges = file.diagnostics.iter().flat_map(|diagnostic| {
            diagnostic.resolve_related_locations(file).into_iter().map(|(range, _)| range).chain([diagnostic.range()])
        });
        let mut positions: BTreeMap<_, _> =
            ranges.flat_map(|range| [range.start, range.end]).map(|offset| (offset, (0, 0))).collect();
        let (mut counted_to, mut column) = (0, 1);
        for (&offset, position) in &mut positions {
            let line = file.get_line_index(offset);
            let start = file.get_line_range(line).start;
            if start >= counted_to {
                (counted_to, column) = (start, 1);
            }
            column += file.text.get(counted_to..offset).map_or(0, |text| text.chars().count());
            counted_to = counted_to.max(offset);
            *position = (line + 1, column);
        }
        RegionIndex(positions)
    }

    fn get_region(&self, range: Range<usize>) -> Region {
        let [(line, column), (end_line, end_column)] = [range.start, range.end].map(|offset| self.0[&offset]);
        Region { line, column, end_line, end_column }
    }
}
