//! Parses the definitions of a module on demand.

use std::borrow::Cow;

use irlens_syntax::{Name, Symbol};

use crate::{Function, Item, Metadata, MetadataNode, ModuleContext};

impl dyn ModuleContext + '_ {
    /// Parses the item that defines `symbol`.
    pub fn parse_definition(&self, symbol: &Symbol) -> Option<Item> {
        let (kind, text) = self.get_item_text(symbol)?;
        Some(super::parse_item(kind, text, self, &mut Vec::new()))
    }

    /// Parses the body of another function.
    pub fn parse_function(&self, name: &Name) -> Option<Function> {
        self.parse_definition(&Symbol::Global(name.clone()))?.into_function()
    }

    /// Parses the node `!number`. The result is not cached.
    pub fn parse_metadata_node(&self, number: u32) -> Option<MetadataNode> {
        super::parse_metadata_node(self.get_interface(&Symbol::Metadata(number))?, self)
    }

    /// The kind of a numbered node (`DILocation`, or empty for a tuple), without parsing it.
    pub fn get_metadata_kind(&self, number: u32) -> Option<&str> {
        super::parse_metadata_kind(self.get_interface(&Symbol::Metadata(number))?)
    }

    /// The node that `metadata` is or refers to.
    pub fn resolve_metadata_node<'a>(&self, metadata: &'a Metadata) -> Option<Cow<'a, MetadataNode>> {
        match metadata {
            Metadata::Node(node) => Some(Cow::Borrowed(node)),
            _ => self.parse_metadata_node(metadata.as_reference()?).map(Cow::Owned),
        }
    }
}
