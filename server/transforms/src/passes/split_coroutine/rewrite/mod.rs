//! Applies a [`SplitStep`].
//!
//! `lower` first moves the coroutine's state into the frame. `cloner` then clones the body for each function and
//! resolves its suspends, and `reload` materializes the values whose definitions no longer dominate their uses.

mod attributes;
mod cloner;
mod control_flow;
mod debug_metadata;
mod debug_records;
mod frame_type;
mod lower;
mod reload;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::CoroutineShape;
use irlens_rewrite::Rewriter;

pub use self::control_flow::remove_infeasible_edges;
use self::frame_type::FrameType;
use self::lower::LoweredCoroutine;
use super::legality::{SplitFailure, SplitStep};
use super::remarks::render_failure;

/// `analyses` are those of a snapshot of the function, from which `step` was planned.
pub fn apply_split(rewriter: &mut Rewriter, analyses: &FunctionAnalyses, coroutine: &CoroutineShape, step: SplitStep) {
    let frame = FrameType::declare_struct(rewriter, analyses, step.frame_layout);
    let lowered = LoweredCoroutine::new(rewriter, analyses, coroutine, frame, &step.redirected_arguments);
    let clone_attributes = attributes::split_attributes(rewriter, &lowered);
    let clone_names = cloner::create_clones(rewriter, &lowered, &clone_attributes);
    cloner::finish_ramp(rewriter, &lowered, &clone_names);
}

fn abort_split(rewriter: &mut Rewriter, failure: SplitFailure) {
    rewriter.abort_with_error(render_failure(rewriter, failure));
}
