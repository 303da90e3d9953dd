//! Demangled names: for display, and to select a function by its name in the source.

mod cxx20;
mod signature;
mod symbol;

pub use signature::{demangle_quoted_names, format_display_name, matches_demangled_name};
pub use symbol::demangle_name;
