//! Queries about metadata that the checks of attachments and of debug info share.

use irlens_ir::{Finding, Item, Metadata, MetadataNode, ModuleContext, Span, Symbol};

use super::md_cache::resolve_node;

/// The pseudo-kinds of metadata that is not a node.
pub const NULL_KIND: &str = "null";
pub const CONSTANT_KIND: &str = "constant";
const OTHER_KIND: &str = "not a node";

/// The kind of the node that `metadata` is or refers to: empty for a tuple, `None` if it is undefined.
pub fn get_node_kind<'a>(metadata: &'a Metadata, module: &'a dyn ModuleContext) -> Option<&'a str> {
    match metadata {
        Metadata::Node(node) => Some(&node.kind),
        Metadata::Reference(number) => module.get_metadata_kind(*number),
        Metadata::Null => Some(NULL_KIND),
        Metadata::Constant(_) => Some(CONSTANT_KIND),
        _ => Some(OTHER_KIND),
    }
}

pub fn get_keyword_field<'a>(node: &'a MetadataNode, field: &str) -> Option<&'a str> {
    if let Metadata::Word(word) = node.get_field(field)? { Some(word) } else { None }
}

pub fn has_field(node: &MetadataNode, field: &str) -> bool {
    node.get_field(field).is_some_and(|value| *value != Metadata::Null)
}

pub fn is_node(metadata: &Metadata) -> bool {
    matches!(metadata, Metadata::Reference(_) | Metadata::Node(_))
}

pub fn is_string(metadata: &Metadata) -> bool {
    matches!(metadata, Metadata::String(_))
}

pub fn is_integer(metadata: &Metadata) -> bool {
    metadata.as_constant().is_some_and(|constant| constant.ty.is_integer()) && metadata.as_integer().is_some()
}

/// Whether LLVM uniques `lhs` and `rhs` to one node. After 16 comparisons, they are assumed to be equal.
pub fn is_same_node(
    lhs: &MetadataNode,
    rhs: &MetadataNode,
    module: &dyn ModuleContext,
    comparison_count: &mut u32,
) -> bool {
    let pairs = || lhs.operands().zip(rhs.operands()).filter(|(lhs, rhs)| lhs != rhs);
    lhs.fields.len() == rhs.fields.len()
        && pairs().all(|(lhs, rhs)| is_node(lhs) && is_node(rhs))
        && pairs().all(|(lhs, rhs)| {
            *comparison_count += 1;
            *comparison_count > 16 || are_uniqued_together(lhs, rhs, module, comparison_count)
        })
}

fn are_uniqued_together(
    lhs: &Metadata,
    rhs: &Metadata,
    module: &dyn ModuleContext,
    comparison_count: &mut u32,
) -> bool {
    let nodes = resolve_node(lhs, module).zip(resolve_node(rhs, module));
    nodes.is_none_or(|(lhs, rhs)| !lhs.distinct && !rhs.distinct && is_same_node(&lhs, &rhs, module, comparison_count))
}

/// Whether `lhs` and `rhs`, nodes or references to nodes, are the same node after uniquing.
pub fn is_same_metadata(lhs: &Metadata, rhs: &Metadata, module: &dyn ModuleContext) -> bool {
    lhs == rhs || are_uniqued_together(lhs, rhs, module, &mut 0)
}

/// Adds the definition of the node that `metadata` refers to as a related location.
pub fn with_node_definition(finding: Finding, metadata: &Metadata) -> Finding {
    let Some(symbol) = metadata.as_reference().map(Symbol::Metadata) else { return finding };
    // An item starts with its name, apart from indentation.
    let span = Span::new(0, symbol.to_string().len());
    finding.with_related_in(symbol, span, "the node is defined here")
}

/// Whether `!llvm.module.flags` gives `name` an integer other than 0.
pub fn is_module_flag_set(module: &dyn ModuleContext, name: &str) -> bool {
    let find_set_flags = |module: &dyn ModuleContext, list: &Symbol| -> Vec<Vec<u8>> {
        let Some(Item::NamedMetadata { node, .. }) = module.parse_definition(list) else { return Vec::new() };
        let flags = node.operands().filter_map(|flag| module.resolve_metadata_node(flag));
        let set_flags =
            flags.filter(|flag| flag.get_operand(2).and_then(Metadata::as_integer).is_some_and(|value| value != 0));
        set_flags.filter_map(|flag| Some(flag.get_operand(1)?.as_bytes()?.to_vec())).collect()
    };
    let flags = module.get_or_compute(Symbol::NamedMetadata("llvm.module.flags".into()), find_set_flags);
    flags.iter().any(|flag| flag == name.as_bytes())
}
