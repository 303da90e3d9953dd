//! Lists of ranges: `!range`, `!noalias.addrspace` and `!absolute_symbol`.

use irlens_ir::{Finding, Metadata, MetadataNode, ModuleContext, Span, Type};

use crate::validity::md_cache::summarize_tuple;
use crate::validity::{CheckResult, CheckResultExt};

pub fn verify_range_like_metadata(value: &Metadata, ty: &Type, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let summarize = |node: &MetadataNode, _: &dyn ModuleContext| {
        (get_bound_type(node).cloned(), verify_range_order(node, Span::default()))
    };
    let Some((bounds, order)) = summarize_tuple(value, module, summarize) else { return Ok(()) };
    let is_valid = bounds.is_some_and(|bounds| !bounds.conflicts_with(ty));
    ensure!(is_valid, METADATA, span, "range metadata must consist of pairs of integers of type `{ty}`");
    order.map_finding(|finding| Finding { span, ..finding })
}

/// The type of the bounds, if `node` consists of pairs of integers of one type.
fn get_bound_type(node: &MetadataNode) -> Option<&Type> {
    let ty = &node.get_operand(0)?.as_constant()?.ty;
    let is_bound = |bound: &Metadata| bound.as_constant().is_some_and(|bound| bound.ty == *ty);
    (ty.is_integer() && node.fields.len().is_multiple_of(2) && node.operands().all(is_bound)).then_some(ty)
}

fn verify_range_order(node: &MetadataNode, span: Span) -> CheckResult {
    let Some(bounds) = node.operands().map(Metadata::as_integer).collect::<Option<smallvec::SmallVec<_, 4>>>() else {
        return Ok(());
    };
    ensure!(
        bounds.as_chunks::<2>().0.iter().all(|pair| pair[0] != pair[1]),
        METADATA,
        span,
        "the lower and upper bound of a range must differ"
    );
    // Only the last range may wrap around, and then it must end before the first.
    let [first, .., last_start, end] = bounds[..] else { return Ok(()) };
    let is_ascending = bounds[..bounds.len() - 1].is_sorted_by(|lhs, rhs| lhs < rhs);
    ensure!(
        is_ascending && (last_start < end || end < first),
        METADATA,
        span,
        "ranges must be in signed order, and neither overlapping nor contiguous"
    );
    Ok(())
}
