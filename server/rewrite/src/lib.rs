//! Modifies a copy of a function through a [`Rewriter`], and converts the result to minimal, verified text edits.

mod analyzed_function;
mod attributes_and_metadata;
mod blocks;
mod builder;
mod clone_function;
mod error;
mod extended_context;
mod final_names;
mod function_edit;
mod instruction_text;
mod names;
mod operands;
mod parse_text;
mod phis;
mod print;
mod removal_spans;
mod result_check;
mod rewriter;
mod simplify;
mod ssa_updater;
mod use_list_order;
mod use_lists;
mod value_map;

pub use analyzed_function::FunctionSnapshot;
pub use blocks::is_cycle_heart;
pub use builder::{AccessOptions, CallOptions, Callee, IrBuilder, TypedValue, get_operand_type};
pub use error::RewriteError;
pub use extended_context::ExtendedContext;
pub use function_edit::{
    FunctionEdit, apply_edits, renumber_values, require_valid, rewrite_function, rewrite_verified_function,
};
pub use irlens_verify::is_token_like;
pub use names::derive_name;
pub use print::{PREDECESSORS_COLUMN, detect_line_ending, format_predecessor_comment, is_predecessor_comment};
pub use removal_spans::{extend_to_separator, extend_to_whole_lines};
pub use rewriter::{InsertPosition, Rewriter};
pub use ssa_updater::{LoopExits, SsaUpdater};
