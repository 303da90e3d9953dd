//! The errors of a rewrite.

use std::fmt;

use irlens_ir::Symbol;

/// Why a rewrite produced no edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RewriteError {
    NoChange,
    InvalidInput,
    /// An item that the function depends on has an error. `None` means a syntax error outside any item.
    InvalidDependency(Option<Symbol>),
    /// The result cannot be expressed as valid IR, or as an edit of this function alone.
    Unsupported(String),
    /// The result failed verification, which is a bug in irlens.
    InvalidResult(String),
}

impl fmt::Display for RewriteError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RewriteError::NoChange => formatter.write_str("there is nothing to do here"),
            RewriteError::InvalidInput => formatter.write_str("the function has errors"),
            RewriteError::InvalidDependency(Some(symbol)) => {
                write!(formatter, "the function depends on `{symbol}`, which has an error")
            }
            RewriteError::InvalidDependency(None) => {
                formatter.write_str("the module has a syntax error outside its functions")
            }
            RewriteError::Unsupported(reason) => formatter.write_str(reason),
            RewriteError::InvalidResult(error) => {
                write!(formatter, "the result would be invalid IR, which is a bug in irlens: {error}")
            }
        }
    }
}
