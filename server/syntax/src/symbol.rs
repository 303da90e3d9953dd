//! Module-level symbols.

use std::fmt;

use crate::{Name, Token, TokenKind, canonicalize_name};

/// The identity of a top-level definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    Global(Name),
    Type(Name),
    Comdat(Name),
    Attributes(u32),
    Metadata(u32),
    NamedMetadata(Name),
    Summary(u32),
    DataLayout,
    Triple,
}

impl Symbol {
    /// Whether a later definition replaces an earlier one. For other symbols it is an error or an addition.
    pub fn can_be_replaced(&self) -> bool {
        matches!(self, Symbol::DataLayout | Symbol::Triple | Symbol::Attributes(_))
    }

    /// The symbol that `token` names, if any. `%name` is interpreted as a type, and `!name` as named metadata.
    pub fn from_token(token: Token, text: &[u8]) -> Option<Symbol> {
        let rest = token.span.get_text(text).get(1..)?;
        let name = || Name::from(canonicalize_name(rest));
        let number = || {
            let digit = |sum: u32, byte: &u8| sum.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)?);
            rest.iter().try_fold(0, digit)
        };
        match token.kind {
            TokenKind::Global => Some(Symbol::Global(name())),
            TokenKind::Local => Some(Symbol::Type(name())),
            TokenKind::Comdat => Some(Symbol::Comdat(name())),
            TokenKind::MetadataName => Some(Symbol::NamedMetadata(name())),
            TokenKind::AttributeGroup => number().map(Symbol::Attributes),
            TokenKind::MetadataNumber => number().map(Symbol::Metadata),
            TokenKind::Summary => number().map(Symbol::Summary),
            _ => None,
        }
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Symbol::Global(name) => write!(formatter, "@{name}"),
            Symbol::Type(name) => write!(formatter, "%{name}"),
            Symbol::Comdat(name) => write!(formatter, "${name}"),
            Symbol::Attributes(number) => write!(formatter, "#{number}"),
            Symbol::Metadata(number) => write!(formatter, "!{number}"),
            Symbol::NamedMetadata(name) => write!(formatter, "!{name}"),
            Symbol::Summary(number) => write!(formatter, "^{number}"),
            Symbol::DataLayout => formatter.write_str("target datalayout"),
            Symbol::Triple => formatter.write_str("target triple"),
        }
    }
}
