//! A parsed top-level item.

use std::sync::Arc;

use irlens_syntax::{Keyword, Name};

use crate::{Attributes, Constant, Function, Global, MetadataNode, Spanned, Type};

#[derive(Clone, Debug)]
pub enum Item {
    Function(Box<Function>),
    /// A declaration, variable, alias or ifunc. `value` is the initializer, aliasee or resolver.
    Global {
        global: Arc<Global>,
        value: Option<Spanned<Constant>>,
    },
    /// The body is `None` for `opaque`.
    Type {
        name: Spanned<Name>,
        body: Option<Spanned<Type>>,
    },
    Comdat {
        name: Spanned<Name>,
        selection: Keyword,
    },
    Attributes {
        number: Spanned<u32>,
        attributes: Attributes,
    },
    Metadata {
        number: Spanned<u32>,
        node: MetadataNode,
    },
    /// The node is a tuple.
    NamedMetadata {
        name: Spanned<Name>,
        node: MetadataNode,
    },
    /// An item that nothing depends on, or whose contents are in [`crate::Target`].
    Other,
    /// An error has been reported.
    Invalid,
}

impl Item {
    pub fn into_function(self) -> Option<Function> {
        if let Item::Function(function) = self { Some(*function) } else { None }
    }
}
