//! Comparisons with LLVM's tools, and of a program's output before and after a transform.

mod compiler_output;
mod coroutine_frames;
mod data_layout;
mod licm;
mod llvm_tables;
mod loop_transforms;
mod loops_beyond_llvm;
mod merge_beyond_llvm;
mod merge_metadata;
mod merge_semantics;
pub mod mutations;
mod promote_alloca;
mod random_branches;
mod random_loops;
mod random_programs;
mod relocate_after_begin;
mod remark_only;
mod rustc_output;
mod split_coroutine;
mod split_debug_info;
mod split_edge_cases;
mod verifier;
