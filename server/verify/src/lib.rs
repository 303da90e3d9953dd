//! The IR verifier, and the hazard checks for coroutines that pass it.

pub mod hazards;
mod validity;

use irlens_ir::Rule;
pub use validity::{
    NodeSchema, find_misnumbered_globals, get_node_schemas, is_token_like, verify_function, verify_item,
    verify_printed_function,
};

/// The rules of this crate. The parser has its own.
pub fn iter_rules() -> impl Iterator<Item = &'static Rule> {
    validity::rules::ALL.iter().chain(hazards::RULES).copied()
}
