//! Metadata. A specialized node is parsed as a kind and named fields, which the verifier checks against a schema.

use std::hash::{Hash, Hasher};

use irlens_syntax::{Name, Span};

use crate::Constant;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    Null,
    /// `!7`, which `ModuleContext::parse_metadata_node` resolves.
    Reference(u32),
    /// `!"text"`
    String(Box<[u8]>),
    /// `i32 7`
    Constant(Box<Constant>),
    /// `i32 %x`, as an index into the instruction's [`crate::Function::get_wrapped_operands`].
    Local(u32),
    /// An inline node.
    Node(Box<MetadataNode>),
    /// `"text"`. This variant and the following ones occur only in specialized nodes.
    Text(Box<[u8]>),
    /// Saturated beyond 128 bits.
    Integer(i128),
    /// `true`, `DW_TAG_member`, `DIFlagPublic`
    Word(Name),
    /// `DIFlagPublic | 4`
    Flags(Vec<Metadata>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MetadataNode {
    pub distinct: bool,
    /// `DILocation`; empty for a tuple.
    pub kind: Name,
    pub fields: Vec<Field>,
}

/// A field or operand of a node. Equality ignores `span`.
#[derive(Clone, Debug)]
pub struct Field {
    /// Empty in a tuple, a `DIExpression` and a `DIArgList`.
    pub name: Name,
    pub value: Metadata,
    /// The name and the value.
    pub span: Span,
}

impl PartialEq for Field {
    fn eq(&self, other: &Field) -> bool {
        self.name == other.name && self.value == other.value
    }
}

impl Eq for Field {}

impl Hash for Field {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

/// `!dbg !7` on an instruction or a global.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// Without the `!`.
    pub name: Name,
    /// A reference or a node.
    pub value: Metadata,
    /// The name and the value, without the comma before them.
    pub span: Span,
}

impl Metadata {
    pub fn as_reference(&self) -> Option<u32> {
        if let Metadata::Reference(number) = self { Some(*number) } else { None }
    }

    /// The contents of `!"text"` or `"text"`.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Metadata::String(bytes) | Metadata::Text(bytes) = self { Some(bytes) } else { None }
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        if let Metadata::Constant(constant) = self { Some(constant) } else { None }
    }

    /// The value of `7` or `i32 7`.
    pub fn as_integer(&self) -> Option<i128> {
        if let Metadata::Integer(value) = self { Some(*value) } else { self.as_constant()?.as_integer() }
    }
}

impl MetadataNode {
    pub fn is_tuple(&self) -> bool {
        self.kind.is_empty()
    }

    pub fn get_field(&self, name: &str) -> Option<&Metadata> {
        self.fields.iter().find(|field| field.name == name).map(|field| &field.value)
    }

    pub fn get_operand(&self, index: usize) -> Option<&Metadata> {
        self.fields.get(index).map(|field| &field.value)
    }

    pub fn operands(&self) -> impl ExactSizeIterator<Item = &Metadata> {
        self.fields.iter().map(|field| &field.value)
    }
}
