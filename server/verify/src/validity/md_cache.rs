//! Parses referenced metadata nodes and caches the results for large ones, so that a use takes constant time.

use std::sync::Arc;

use irlens_ir::{Metadata, MetadataNode, ModuleContext, Symbol};

/// Up to this size, parsing a node again is cheaper than caching the result.
pub const MAX_UNCACHED_NODE_BYTES: usize = 512;

/// Applies `summarize` to the node that `metadata` is or refers to; `None` if there is no such node. The result for a
/// large node is cached per module, so `summarize` must not capture anything.
pub fn summarize_node<T, F>(metadata: &Metadata, module: &dyn ModuleContext, summarize: F) -> Option<T>
where
    T: Clone + Send + Sync + 'static,
    F: Fn(MetadataNode, &dyn ModuleContext) -> T + Send + Sync + 'static,
{
    let parse_node = |module: &dyn ModuleContext, symbol: &Symbol| {
        irlens_ir::parse::parse_metadata_node(module.get_interface(symbol)?, module)
    };
    if let Metadata::Node(node) = metadata {
        return Some(summarize((**node).clone(), module));
    }
    let symbol = Symbol::Metadata(metadata.as_reference()?);
    let text = module.get_interface(&symbol)?;
    if text.len() <= MAX_UNCACHED_NODE_BYTES {
        return Some(summarize(irlens_ir::parse::parse_metadata_node(text, module)?, module));
    }
    (*module.get_or_compute(symbol, move |module, symbol| Some(summarize(parse_node(module, symbol)?, module)))).clone()
}

/// The parsed node, for a check that inspects only a few operands.
pub fn resolve_node(metadata: &Metadata, module: &dyn ModuleContext) -> Option<Arc<MetadataNode>> {
    summarize_node(metadata, module, |node, _| Arc::new(node))
}

/// Like [`summarize_node`], but `None` for a specialized node, which the attachment checks do not inspect.
pub fn summarize_tuple<T, F>(value: &Metadata, module: &dyn ModuleContext, summarize: F) -> Option<T>
where
    T: Clone + Send + Sync + 'static,
    F: Fn(&MetadataNode, &dyn ModuleContext) -> T + Send + Sync + 'static,
{
    summarize_node(value, module, move |node, module| node.is_tuple().then(|| summarize(&node, module)))?
}
