//! Metadata: numbered and named nodes, and attachments.

mod attachment_nodes;
pub mod attachments;
pub mod global_attachments;
mod module_flags;
pub mod named_nodes;
pub mod nodes;
mod profiles;
mod ranges;
mod tbaa;
