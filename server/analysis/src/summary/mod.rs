//! Function summaries: what a call does, according to the callee's body.
//!
//! Summaries are only for diagnostics. A transform must not use them, since LLVM's passes see only attributes, and the
//! linker may select a differently optimized copy of a `linkonce_odr` function.

mod builder;
mod function_summary;
mod memory_state;
mod query;
mod source;

pub use function_summary::{FunctionSummary, MemoryWrite};
pub use source::{Origin, SourceSet, ThreadValue};
