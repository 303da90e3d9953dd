//! The lexical layer of LLVM IR: tokens, names, the splitting of a file into top-level items, and LLVM versions.
//!
//! Text is represented as bytes, because strings and comments need not be valid UTF-8.

mod keyword;
mod lexer;
mod name;
mod span;
mod split;
mod symbol;
mod version;

pub use keyword::{Keyword, KeywordCategory};
pub use lexer::{Lexer, Token, TokenKind};
pub use name::{Name, canonicalize_name, escape_name, is_numbered, needs_separator, unescape_name, unescape_string};
pub use span::Span;
pub use split::{ItemKind, RawItem, split_items};
pub use symbol::Symbol;
pub use version::{Feature, LlvmVersion, ModuleVersion, VersionRange, VersionSetting};
