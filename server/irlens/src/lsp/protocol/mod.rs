//! What the client negotiated and configured, and the conversions between byte offsets and the protocol's types.

mod capabilities;
mod configuration;
mod document_snapshot;
mod symbols;
pub mod uri;

pub use capabilities::NegotiatedCapabilities;
pub use configuration::Configuration;
pub use document_snapshot::{DocumentSnapshot, to_byte_range};
pub use symbols::{to_lsp_symbol_kind, to_symbol_information};
