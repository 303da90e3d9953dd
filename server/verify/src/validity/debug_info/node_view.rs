//! Access to single fields of a referenced node without parsing it.
//!
//! Nearly every instruction has its own location, so fields in the syntax that LLVM prints are scanned from the node's
//! text, at a fraction of the cost of parsing. Any other syntax falls back to the parser.

use irlens_ir::{Metadata, MetadataNode, ModuleContext, Symbol};

use crate::validity::md_cache::{MAX_UNCACHED_NODE_BYTES, resolve_node};

pub struct NodeView<'a> {
    pub kind: &'a str,
    node: &'a Metadata,
    /// The definition text of a numbered node; empty for an inline node.
    text: &'a [u8],
    module: &'a dyn ModuleContext,
}

impl<'a> NodeView<'a> {
    /// `None` if `node` is undefined or not a node.
    pub fn new(node: &'a Metadata, module: &'a dyn ModuleContext) -> Option<NodeView<'a>> {
        let (kind, text) = match node {
            Metadata::Node(inline) => (inline.kind.as_str(), &[][..]),
            _ => {
                let text = module.get_interface(&Symbol::Metadata(node.as_reference()?))?;
                (irlens_ir::parse::parse_metadata_kind(text)?, text)
            }
        };
        Some(NodeView { kind, node, text, module })
    }

    /// `None` if the node cannot be parsed.
    pub fn is_distinct(&self) -> Option<bool> {
        let digit_count = self.text.iter().skip(1).take_while(|byte| byte.is_ascii_digit()).count();
        match self.text.get(1 + digit_count..).unwrap_or_default() {
            rest if rest.starts_with(b" = !") => Some(false),
            rest if rest.starts_with(b" = distinct ") => Some(true),
            _ => Some(resolve_node(self.node, self.module)?.distinct),
        }
    }

    /// If this is false, the node has no `null` operand.
    pub fn may_have_null(&self) -> bool {
        !(1..=MAX_UNCACHED_NODE_BYTES).contains(&self.text.len()) || memchr::memchr(b'n', self.text).is_some()
    }

    pub fn get_field(&self, name: &str) -> Option<Metadata> {
        let [value] = self.get_fields([name]);
        value
    }

    /// A field that is absent or `null` is `None`, as is any field of a node that cannot be parsed.
    pub fn get_fields<const COUNT: usize>(&self, names: [&str; COUNT]) -> [Option<Metadata>; COUNT] {
        let select =
            |node: &MetadataNode, name| node.get_field(name).filter(|value| **value != Metadata::Null).cloned();
        if let Metadata::Node(node) = self.node {
            return names.map(|name| select(node, name));
        }
        (self.text.len() <= MAX_UNCACHED_NODE_BYTES).then(|| scan_fields(self.text, names)).flatten().unwrap_or_else(
            || {
                let node = resolve_node(self.node, self.module);
                names.map(|name| select(node.as_ref()?, name))
            },
        )
    }
}

/// `None` unless `text` has the syntax that LLVM prints, has no nested node, and the values of `names` are single
/// tokens.
fn scan_fields<const COUNT: usize>(text: &[u8], names: [&str; COUNT]) -> Option<[Option<Metadata>; COUNT]> {
    let mut values = [const { None }; COUNT];
    let head_length = text.iter().position(|byte| matches!(byte, b'(' | b';' | b'/'))?;
    let mut rest = text[head_length..].strip_prefix(b"(")?;
    loop {
        let (name, tail) = rest.split_at(rest.iter().position(|&byte| !is_word_byte(byte))?);
        let tail = tail.strip_prefix(b": ")?;
        let value_length = match tail {
            [b'"', string @ ..] => memchr::memchr(b'"', string)? + 2,
            _ => tail.iter().position(|&byte| !is_word_byte(byte) && !matches!(byte, b'!' | b' ' | b'|' | b'-'))?,
        };
        if let Some(index) = names.iter().position(|candidate| candidate.as_bytes() == name) {
            values[index] = match &tail[..value_length] {
                b"null" => None,
                [b'!', digits @ ..] => Some(Metadata::Reference(parse_decimal(digits)?)),
                digits @ [b'0'..=b'9', ..] => Some(Metadata::Integer(parse_decimal(digits)?.into())),
                word if word.iter().all(|&byte| is_word_byte(byte)) => {
                    Some(Metadata::Word(str::from_utf8(word).ok()?.into()))
                }
                _ => return None,
            };
        }
        match &tail[value_length..] {
            [b')', ..] => return Some(values),
            tail => rest = tail.strip_prefix(b", ")?,
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn parse_decimal(digits: &[u8]) -> Option<u32> {
    let append = |number: u32, &byte| number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?);
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}
