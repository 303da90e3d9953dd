//! A directory for each transform, and `remark_only` for the passes of LLVM that are explained but not run.

pub mod hoist_common;
pub mod hoist_invariant;
pub mod promote_alloca;
pub mod promote_scalar;
pub mod relocate_after_begin;
pub mod remark_only;
pub mod rotate_loop;
pub mod simplify_loop;
pub mod sink_common;
pub mod split_coroutine;
