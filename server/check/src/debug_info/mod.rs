//! Source locations and variables from debug info.

mod finding_sources;
mod location;
mod source_index;

pub(crate) use finding_sources::collect_finding_sources;
pub use location::{SourceLocation, collect_inlined_at_chain, find_source_location};
pub use source_index::{SourceIndex, SourceOrigin};
