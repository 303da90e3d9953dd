//! The list of compile units, the lists in a compile unit, and the `retainedNodes` of a subprogram.

use irlens_ir::{Feature, Field, Item, Metadata, MetadataNode, ModuleContext, Span, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::dwarf::get_tag_name;
use super::is_invalid_debug_info;
use super::node_view::NodeView;
use super::schema::NodeClass;
use super::scopes::{SubprogramCache, is_subprogram};
use crate::validity::CheckResult;
use crate::validity::md_cache::summarize_node;
use crate::validity::md_queries::{get_node_kind, is_node, is_same_metadata};

/// The `scope` of a node, or of the variable of a `DIGlobalVariableExpression`.
fn get_declaration_scope(node: &NodeView, module: &dyn ModuleContext) -> Option<Metadata> {
    match node.kind {
        "DIGlobalVariableExpression" => NodeView::new(&node.get_field("var")?, module)?.get_field("scope"),
        _ => node.get_field("scope"),
    }
}

/// Requires that the elements of the lists in `unit` already match its schema.
pub fn verify_compile_unit_lists(unit: &MetadataNode, module: &dyn ModuleContext) -> CheckResult {
    for Field { name, value, span } in &unit.fields {
        if name == "retainedTypes" {
            let is_valid = summarize_node(value, module, |list, module| {
                list.operands().all(|element| match get_node_kind(element, module) {
                    Some("DISubprogram") => !is_subprogram(element, true, module),
                    kind => kind.is_none_or(|kind| NodeClass::Type.contains_kind(kind)),
                })
            });
            ensure!(
                is_valid != Some(false),
                DEBUG_INFO,
                *span,
                "`{name}` must contain only types and subprogram declarations"
            );
        }
        if name == "enums" {
            let is_valid = summarize_node(value, module, |list, module| {
                let mut tags = list.operands().filter_map(|element| NodeView::new(element, module)?.get_field("tag"));
                tags.all(|tag| get_tag_name(&tag) == "enumeration_type")
            });
            ensure!(
                is_valid != Some(false),
                DEBUG_INFO,
                *span,
                "`{name}` must contain only `DW_TAG_enumeration_type` nodes"
            );
        }
        if matches!(name.as_str(), "enums" | "globals" | "imports")
            && is_invalid_debug_info(Feature::DI_LOCAL_NODE_IN_UNIT, module)
        {
            let has_local = summarize_node(value, module, |list, module| {
                let mut scopes = list
                    .operands()
                    .filter_map(|element| get_declaration_scope(&NodeView::new(element, module)?, module));
                scopes.any(|parent_scope| {
                    get_node_kind(&parent_scope, module).is_some_and(|kind| NodeClass::LocalScope.contains_kind(kind))
                })
            });
            ensure!(
                has_local != Some(true),
                DEBUG_INFO,
                *span,
                "in LLVM {}, a function-local node must be in its subprogram's `retainedNodes`, not in `{name}`",
                module.version().version
            );
        }
    }
    Ok(())
}

/// `number` is the metadata number of `subprogram`.
pub fn verify_retained_nodes(number: u32, subprogram: &MetadataNode, module: &dyn ModuleContext) -> CheckResult {
    let Some(Field { value, span, .. }) = subprogram.fields.iter().find(|field| field.name == "retainedNodes") else {
        return Ok(());
    };
    match summarize_node(value, module, find_retaining_subprograms) {
        Some(Err(rule)) => fail!(DEBUG_INFO, *span, "{rule}"),
        // Equal nodes that are not distinct are uniqued, regardless of their numbers.
        Some(Ok(owners)) if subprogram.distinct => match owners.into_iter().find(|&owner| owner != number) {
            Some(owner) => {
                fail!(DEBUG_INFO, *span, "an element of `retainedNodes` belongs to another subprogram, `!{owner}`")
            }
            None => Ok(()),
        },
        _ => Ok(()),
    }
}

/// Up to two subprograms that own elements of `list`, if the LLVM version verifies ownership, or an error message.
fn find_retaining_subprograms(
    list: MetadataNode,
    module: &dyn ModuleContext,
) -> Result<SmallVec<u32, 2>, &'static str> {
    const WRONG_KIND: &str = "`retainedNodes` must contain only local variables, labels and function-local entities";
    let mut owners = SmallVec::new();
    if list.fields.is_empty() {
        return Ok(owners);
    }
    let checks_scopes = is_invalid_debug_info(Feature::DI_FOREIGN_RETAINED_NODE, module);
    let (mut subprograms, mut arguments) = (SubprogramCache::default(), FxHashMap::default());
    for element in list.operands() {
        let Some(view) = NodeView::new(element, module) else {
            if is_node(element) { continue } else { return Err(WRONG_KIND) }
        };
        let is_type = NodeClass::Type.contains_kind(view.kind);
        let is_allowed = match view.kind {
            "DILocalVariable" | "DILabel" => true,
            "DIImportedEntity" => !is_invalid_debug_info(Feature::DI_RETAINED_IMPORT, module),
            kind => {
                (is_type || kind == "DIGlobalVariableExpression")
                    && !is_invalid_debug_info(Feature::DI_RETAINED_TYPE_OR_GLOBAL, module)
            }
        };
        if !is_allowed {
            return Err(WRONG_KIND);
        }
        // LLVM's parser removes a type of another scope from the list.
        if !checks_scopes || is_type {
            continue;
        }
        let [parent_scope, argument] = match view.kind {
            "DILocalVariable" => view.get_fields(["scope", "arg"]),
            _ => [get_declaration_scope(&view, module), None],
        };
        let Some(parent_scope) = parent_scope else { continue };
        match parent_scope.as_reference().and_then(|parent_scope| subprograms.find_subprogram(parent_scope, module)) {
            Some(owner) if owners.len() < 2 && !owners.contains(&owner) => owners.push(owner),
            None if get_node_kind(&parent_scope, module)
                .is_some_and(|kind| !NodeClass::LocalScope.contains_kind(kind)) =>
            {
                return Err("each element of `retainedNodes` must have a subprogram or a lexical block as its `scope`");
            }
            _ => {}
        }
        if let Some(argument) = argument.and_then(|number| number.as_integer()).filter(|&number| number != 0)
            && arguments.insert(argument, element).is_some_and(|previous| !is_same_metadata(previous, element, module))
            && is_invalid_debug_info(Feature::DI_REPEATED_RETAINED_ARGUMENT, module)
        {
            return Err("two variables in `retainedNodes` have the same `arg`");
        }
    }
    Ok(owners)
}

/// Verifies the operands of `!llvm.dbg.cu`.
pub fn verify_compile_units(list: &MetadataNode, module: &dyn ModuleContext) -> CheckResult {
    for unit in &list.fields {
        let is_valid = get_node_kind(&unit.value, module).is_none_or(|kind| kind == "DICompileUnit");
        ensure!(is_valid, DEBUG_INFO, unit.span, "each operand of `!llvm.dbg.cu` must be a `DICompileUnit`");
    }
    Ok(())
}

/// If the node is a compile unit, `!llvm.dbg.cu` must list it.
pub fn verify_compile_unit_is_listed(
    reference: &Metadata,
    kind: &str,
    span: Span,
    module: &dyn ModuleContext,
) -> CheckResult {
    let Some(number) = reference.as_reference().filter(|_| kind == "DICompileUnit" && !module.is_partial()) else {
        return Ok(());
    };
    let listed = module.get_or_compute(Symbol::NamedMetadata("llvm.dbg.cu".into()), collect_listed_units);
    let is_listed = (*listed).as_ref().is_none_or(|listed| listed.contains(&number));
    ensure!(is_listed, DEBUG_INFO, span, "the `DICompileUnit` `!{number}` is not listed in `!llvm.dbg.cu`");
    Ok(())
}

/// `None` if `list` cannot be parsed.
fn collect_listed_units(module: &dyn ModuleContext, list: &Symbol) -> Option<FxHashSet<u32>> {
    match module.parse_definition(list) {
        Some(Item::NamedMetadata { node, .. }) => Some(node.operands().filter_map(Metadata::as_reference).collect()),
        Some(_) => None,
        None => Some(FxHashSet::default()),
    }
}
