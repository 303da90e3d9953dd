//! The `!llvm.loop` metadata on a loop's backedges.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::loops::{MUST_PROGRESS, find_loop_hint, get_loop_metadata};
use irlens_ir::BlockId;

pub const PARALLEL_ACCESSES: &str = "llvm.loop.parallel_accesses";

/// The hints whose violation is undefined behaviour.
const SEMANTIC_HINTS: [&str; 2] = [MUST_PROGRESS, PARALLEL_ACCESSES];

/// Whether some `backedges` guarantee what others may not, as when two source loops share a header.
pub(super) fn has_conflicting_loop_metadata(analyses: &FunctionAnalyses, backedges: &[BlockId]) -> bool {
    let has_semantic_hint =
        |&latch: &BlockId| SEMANTIC_HINTS.iter().any(|name| find_loop_hint(analyses, latch, name).is_some());
    backedges
        .windows(2)
        .any(|pair| get_loop_metadata(analyses.function, pair[0]) != get_loop_metadata(analyses.function, pair[1]))
        && backedges.iter().any(has_semantic_hint)
}
