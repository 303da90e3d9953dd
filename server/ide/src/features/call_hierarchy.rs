//! The call hierarchy: direct calls within a module.

use std::collections::BTreeMap;
use std::ops::Range;

use irlens_ir::{Function, ItemKind, Name, Span, Symbol};

use super::OutlineEntry;
use super::name_references::{NameRefs, NameTarget, search_references};
use super::outline::create_item_entry;
use irlens_db::{ItemView, Snapshot};

pub struct CallHierarchyEdge {
    /// The caller of an incoming call, or the callee of an outgoing call.
    pub function: OutlineEntry,
    /// The ranges of the callee operands in the caller.
    pub call_sites: Vec<Range<usize>>,
}

/// Returns the function that is referenced at `offset`, or else the enclosing function.
pub fn find_function_at(snapshot: &Snapshot, offset: usize) -> Option<OutlineEntry> {
    let item = snapshot.find_item_at(offset)?;
    let referenced =
        match NameRefs::from_item(&item).find_at(item.to_item_offset(offset)).map(|name_ref| name_ref.target) {
            Some(NameTarget::Symbol(symbol)) => item.module.find_definition(&symbol),
            _ => None,
        };
    referenced
        .into_iter()
        .chain([item])
        .find(|candidate| matches!(candidate.kind, ItemKind::Function | ItemKind::Declaration))
        .as_ref()
        .and_then(create_item_entry)
}

fn iter_direct_calls(function: &Function) -> impl Iterator<Item = (&Name, Span)> {
    function.all_insts().filter(|&inst| function[inst].opcode.is_call() && !function[inst].is_debug()).filter_map(
        |inst| {
            let callee = function.get_operands(inst).first()?;
            match &function.get_constant(callee.value)?.strip_bitcasts().kind {
                irlens_ir::ConstantKind::Global(global_ref) => Some((&global_ref.name, callee.span)),
                _ => None,
            }
        },
    )
}

/// Finds the callers of the function whose item is at `offset`.
pub fn find_incoming_calls(snapshot: &Snapshot, offset: usize) -> Vec<CallHierarchyEdge> {
    let Some(ItemView { module, symbol: Some(Symbol::Global(name)), .. }) = snapshot.find_item_at(offset) else {
        return Vec::new();
    };
    search_references(&module, &NameTarget::Symbol(Symbol::Global(name.clone())), |item, _| {
        let Some((body, function)) = item.function().zip(create_item_entry(item)) else { return Vec::new() };
        let call_sites: Vec<_> = iter_direct_calls(&body)
            .filter(|(callee, _)| **callee == name)
            .map(|(_, span)| item.to_file_range(span))
            .collect();
        if call_sites.is_empty() { Vec::new() } else { vec![CallHierarchyEdge { function, call_sites }] }
    })
}

/// Finds the callees of the function at `offset`, ordered by their first call site.
pub fn find_outgoing_calls(snapshot: &Snapshot, offset: usize) -> Vec<CallHierarchyEdge> {
    let Some((body, item)) = snapshot.find_item_at(offset).and_then(|item| Some((item.function()?, item))) else {
        return Vec::new();
    };
    let mut call_sites = BTreeMap::<&Name, Vec<_>>::new();
    iter_direct_calls(&body)
        .for_each(|(callee, span)| call_sites.entry(callee).or_default().push(item.to_file_range(span)));
    let create_edge = |(name, call_sites): (&Name, _)| {
        Some(CallHierarchyEdge {
            function: create_item_entry(&item.module.find_definition(&Symbol::Global(name.clone()))?)?,
            call_sites,
        })
    };
    let mut edges: Vec<CallHierarchyEdge> = call_sites.into_iter().filter_map(create_edge).collect();
    edges.sort_by_key(|edge| edge.call_sites[0].start);
    edges
}
