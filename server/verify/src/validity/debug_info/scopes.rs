//! Queries about subprograms and the local scopes in them.

use irlens_ir::{Metadata, MetadataNode, ModuleContext};
use rustc_hash::FxHashMap;

use super::MAX_CHAIN_LENGTH;
use super::node_view::NodeView;
use crate::validity::md_cache::summarize_node;
use crate::validity::md_queries::get_keyword_field;

/// Maps each local scope to its subprogram, and each location to the subprogram that it is inlined into.
#[derive(Default)]
pub struct SubprogramCache(FxHashMap<u32, Option<u32>>);

impl SubprogramCache {
    /// `None` if the chain from the node `start` is broken, too long or not made of numbered nodes.
    pub fn find_subprogram(&mut self, start: u32, module: &dyn ModuleContext) -> Option<u32> {
        if let Some(&cached) = self.0.get(&start) {
            return cached;
        }
        let subprogram = self.walk_scope_chain(start, module);
        self.0.insert(start, subprogram);
        subprogram
    }

    fn walk_scope_chain(&self, mut number: u32, module: &dyn ModuleContext) -> Option<u32> {
        for _ in 0..MAX_CHAIN_LENGTH {
            let reference = Metadata::Reference(number);
            let view = NodeView::new(&reference, module)?;
            match view.kind {
                "DISubprogram" => return Some(number),
                "DILocation" | "DILexicalBlock" | "DILexicalBlockFile" => {
                    let [inlined_at, parent_scope] = view.get_fields(["inlinedAt", "scope"]);
                    number = inlined_at.or(parent_scope)?.as_reference()?;
                }
                _ => return None,
            }
            if let Some(&cached) = self.0.get(&number) {
                return cached;
            }
        }
        None
    }
}

pub fn is_definition(subprogram: &MetadataNode) -> bool {
    fn has_definition_flag(flags: &Metadata) -> bool {
        match flags {
            Metadata::Flags(parts) => parts.iter().any(has_definition_flag),
            Metadata::Word(flag) => flag == "DISPFlagDefinition",
            _ => flags.as_integer().is_some_and(|bits| bits & 8 != 0),
        }
    }
    subprogram
        .get_field("spFlags")
        .map_or_else(|| get_keyword_field(subprogram, "isDefinition") != Some("false"), has_definition_flag)
}

/// Whether `node` is a subprogram definition (if `is_defined`) or a subprogram declaration (otherwise).
pub fn is_subprogram(node: &Metadata, is_defined: bool, module: &dyn ModuleContext) -> bool {
    NodeView::new(node, module).filter(|view| view.kind == "DISubprogram").is_some_and(|view| {
        // A definition is always distinct, and what a compiler makes distinct is always a definition.
        match view.is_distinct() {
            Some(true) => is_defined && summarize_node(node, module, |node, _| is_definition(&node)) == Some(true),
            Some(false) => !is_defined,
            None => false,
        }
    })
}
