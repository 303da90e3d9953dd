//! The standard editor features: navigation, hovers, completion, renaming, formatting and highlighting.
//!
//! They are token-based where possible, so that they also work on lines with syntax errors.

mod call_hierarchy;
mod completion;
mod edit;
mod filecheck;
mod highlighting;
mod hover;
mod inlay_hints;
mod language_reference;
pub(crate) mod markdown;
mod name_references;
mod navigation;
mod occurrence;
mod outline;
mod statement;

pub use call_hierarchy::{CallHierarchyEdge, find_function_at, find_incoming_calls, find_outgoing_calls};
pub use completion::{
    Completion, CompletionKind, Completions, SignatureHelp, compute_completions, compute_signature_help,
};
pub use edit::*;
pub use highlighting::{Highlight, HighlightKind, compute_highlights};
pub use hover::compute_token_hover;
pub use inlay_hints::{InlayHint, InlayHintConfig, compute_inlay_hints};
pub use irlens_check::SourceLocation;
pub use navigation::{Definition, find_definition, find_nearby_occurrences, find_occurrences};
pub use occurrence::Occurrence;
pub use outline::{
    Fold, FoldKind, OutlineEntry, OutlineKind, collect_definitions, collect_definitions_from_text,
    compute_folding_ranges, compute_outline, compute_selection_ranges,
};
