//! The incremental database of one document.
//!
//! The text is split into *chunks*, each a salsa input: one item, or a run of numbered metadata nodes. Queries see a
//! chunk's text and never its offset, which is in a plain table outside the database. So an edit changes only the
//! inputs that it touches, and shifts the other offsets.

mod body_cache;
mod chunk;
mod diagnostics;
mod document;
mod edit;
mod index;
mod module_context;
mod queries;
mod snapshot;
mod text;
mod view;

pub use document::{DatabaseStatistics, Document};
pub use snapshot::{CancelOnDrop, Interrupted, Snapshot};
pub use text::{DocumentText, Encoding, Position, TextEdit};
pub use view::{ItemView, ModuleView};
