//! Demangles the Itanium names that `cpp_demangle` rejects: those with C++20 constraints or module names.
//!
//! Constraints are parsed, since they add substitution candidates, but not printed. An expression is printed as `…`.

mod node;
mod parser;

/// Writes the demangled form of `name`, which starts after `_Z`. The output is incomplete if this fails.
pub(super) fn write_demangled(name: &str, output: &mut dyn std::fmt::Write) -> Option<()> {
    let (encoding, suffix) = name.split_at(name.find('.').unwrap_or(name.len()));
    let (nodes, root) = parser::parse_symbol(encoding)?;
    node::print_tree(&nodes, root, output)?;
    if !suffix.is_empty() {
        write!(output, " [clone {suffix}]").ok()?;
    }
    Some(())
}
