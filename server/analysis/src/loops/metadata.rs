//! The `!llvm.loop` metadata on a backedge.

use irlens_ir::{BlockId, Function, Metadata, MetadataNode};

use crate::FunctionAnalyses;

pub const MUST_PROGRESS: &str = "llvm.loop.mustprogress";

pub fn get_loop_metadata(function: &Function, latch: BlockId) -> Option<&Metadata> {
    function.get_metadata(function.get_terminator(latch)?, "llvm.loop")
}

/// The hint called `name` in the loop metadata of the terminator of `latch`.
pub fn find_loop_hint(analyses: &FunctionAnalyses, latch: BlockId, name: &str) -> Option<MetadataNode> {
    let context = analyses.context;
    // Most operands of the node are debug locations, which need not be parsed.
    let may_be_hint =
        |operand: &&Metadata| operand.as_reference().is_none_or(|number| context.get_metadata_kind(number) == Some(""));
    let loop_node = context.resolve_metadata_node(get_loop_metadata(analyses.function, latch)?)?;
    let mut hints =
        loop_node.operands().skip(1).filter(may_be_hint).filter_map(|operand| context.resolve_metadata_node(operand));
    hints
        .find(|hint| hint.get_operand(0).and_then(Metadata::as_bytes) == Some(name.as_bytes()))
        .map(|hint| hint.into_owned())
}
