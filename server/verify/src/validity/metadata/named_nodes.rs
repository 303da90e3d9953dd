//! Named metadata, such as `!llvm.ident`.

use irlens_ir::{Feature, Finding, Metadata, MetadataNode, ModuleContext, Name, Span, Spanned};
use rustc_hash::FxHashSet;

use super::module_flags::visit_module_flags;
use super::nodes::verify_metadata_operand;
use super::tbaa::verify_struct_path_tag;
use crate::validity::debug_info::lists::{verify_compile_unit_is_listed, verify_compile_units};
use crate::validity::debug_info::specialized_nodes::verify_specialized_node;
use crate::validity::features::FeatureChecker;
use crate::validity::md_cache::{resolve_node, summarize_node};
use crate::validity::md_queries::{is_node, is_string, with_node_definition};
use crate::validity::{CheckResult, CheckResultExt, rules};

pub fn visit_named_md_node(
    name: &Spanned<Name>,
    list: &MetadataNode,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    for field in &list.fields {
        verify_metadata_operand(&field.value, field.span, module, features)?;
    }
    match name.value.as_str() {
        "llvm.dbg.cu" => verify_compile_units(list, module),
        reserved if reserved.starts_with("llvm.dbg.") => {
            fail!(
                DEBUG_INFO,
                name.span,
                "unrecognized named metadata: `!llvm.dbg.cu` is the only valid `!llvm.dbg.*` name"
            )
        }
        "llvm.module.flags" => visit_module_flags(list, module, features),
        "llvm.errno.tbaa" => {
            features.gate_on_feature(Feature::INVALID_ERRNO_TBAA, visit_module_errno_tbaa(name.span, list, module))
        }
        "llvm.ident" | "llvm.commandline" => list.fields.iter().try_for_each(|entry| {
            let is_valid = resolve_node(&entry.value, module)
                .is_none_or(|node| node.fields.len() == 1 && node.operands().all(is_string));
            ensure!(is_valid, METADATA, entry.span, "each node of `!{}` must have one string operand", name.value);
            Ok(())
        }),
        _ => verify_retained_debug_info(name, list, module),
    }
}

fn visit_module_errno_tbaa(span: Span, list: &MetadataNode, module: &dyn ModuleContext) -> CheckResult {
    ensure!(!list.fields.is_empty(), TBAA, span, "`!llvm.errno.tbaa` must have at least one access tag");
    list.fields.iter().try_for_each(|entry| {
        let result =
            summarize_node(&entry.value, module, |tag, module| verify_struct_path_tag(&tag, Span::default(), module));
        result.unwrap_or(Ok(())).map_finding(|finding| Finding { span: entry.span, ..finding })
    })
}

/// LLVM recovers from invalid debug info by stripping it, which fails for nodes that other named metadata references.
fn verify_retained_debug_info(name: &Spanned<Name>, list: &MetadataNode, module: &dyn ModuleContext) -> CheckResult {
    let mut seen = FxHashSet::default();
    for entry in &list.fields {
        let mut worklist = vec![entry.value.clone()];
        while let Some(metadata) = worklist.pop() {
            let is_new = metadata
                .as_reference()
                .is_none_or(|number| seen.len() < MAX_RETAINED_NODE_COUNT && seen.insert(number));
            let Some(node) = is_new.then(|| summarize_node(&metadata, module, RetainedNode::new)).flatten() else {
                continue;
            };
            let unlisted = || verify_compile_unit_is_listed(&metadata, &node.kind, entry.span, module).err();
            if let Some(warning) = node.warning.or_else(unlisted) {
                let message =
                    format!("`!{}` prevents LLVM from stripping invalid debug info: {}", name.value, warning.message);
                return Err(with_node_definition(Finding::new(&rules::METADATA, entry.span, message), &metadata).into());
            }
            worklist.extend(node.operands);
        }
    }
    Ok(())
}

/// Many named nodes may reference one graph of nodes, so each traversal is bounded.
const MAX_RETAINED_NODE_COUNT: usize = 256;

#[derive(Clone)]
struct RetainedNode {
    kind: Name,
    /// The node's invalid debug info. A parse error is reported at the node itself.
    warning: Option<Box<Finding>>,
    operands: Vec<Metadata>,
}

impl RetainedNode {
    fn new(node: MetadataNode, module: &dyn ModuleContext) -> RetainedNode {
        let warning =
            verify_specialized_node(&node, Span::default(), module, &FeatureChecker::new(module)).unwrap_or_default();
        let operands =
            node.fields.into_iter().map(|field| field.value).filter(is_node).take(MAX_RETAINED_NODE_COUNT).collect();
        RetainedNode { kind: node.kind, warning, operands }
    }
}
