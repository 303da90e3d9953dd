//! The editor features, in byte offsets on a database snapshot. This crate is independent of LSP and JSON.

mod actions;
pub mod cfg_view;
mod code_action;
pub mod features;
mod fixes;
pub mod frames;
pub mod pass_history;

pub use actions::*;
pub use code_action::{Action, ActionEffect, ActionKind};
pub use fixes::upgrade_module;
