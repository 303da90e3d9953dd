//! Resolves the locations of an item's findings to the source.

use irlens_ir::{Finding, Module, ModuleItem};
use rustc_hash::FxHashSet;

use super::source_index::{SourceIndex, SourceOrigin};

/// Returns the origin of each primary and related location of `findings`, by its offset in `item`.
pub(crate) fn collect_finding_sources<'a>(
    module: &Module,
    item: ModuleItem,
    findings: impl Iterator<Item = &'a Finding>,
) -> Vec<(u32, SourceOrigin)> {
    let spans = findings.flat_map(|finding| {
        let related = finding.related.iter().filter(|related| related.item.is_none());
        related.map(|related| related.span).chain([finding.span])
    });
    let offsets: FxHashSet<_> = spans.map(|span| span.start).collect();
    if offsets.is_empty() || memchr::memmem::find(item.text, b"!dbg").is_none() {
        return Vec::new();
    }
    let Some(function) = module.parse_item(item, &mut Vec::new()).into_function() else { return Vec::new() };
    let index = SourceIndex::new(&function, module);
    offsets.into_iter().filter_map(|offset| Some((offset, index.find_origin_at(offset)?))).collect()
}
