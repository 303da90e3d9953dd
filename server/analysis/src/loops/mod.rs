//! Loop analyses: the loop forest, loop metadata, guaranteed execution and finite trip counts.

mod loop_info;
mod metadata;
mod must_execute;
mod trip_count;

pub use loop_info::{Loop, LoopInfo};
pub use metadata::{MUST_PROGRESS, find_loop_hint, get_loop_metadata};
pub use must_execute::{ExecutionGuarantee, MustExecute};
pub(crate) use trip_count::FinitenessCache;
