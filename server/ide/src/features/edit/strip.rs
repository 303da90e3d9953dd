//! Strips the debug info from a module, and preserves all other text.

use irlens_ir::{Attachment, Item, ItemKind, Metadata, MetadataNode, Module, ModuleContext, ModuleItem, Span, Symbol};
use irlens_rewrite::{extend_to_separator, extend_to_whole_lines};
use irlens_syntax::{Lexer, TokenKind};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::outline::find_code_span;
use crate::fixes::use_list_orders::find_module_dependent_directives;
use irlens_db::TextEdit;

pub(super) fn has_debug_info(context: &dyn ModuleContext) -> bool {
    context.is_defined(&Symbol::NamedMetadata("llvm.dbg.cu".into()))
}

/// Returns the deletions, sorted by offset.
pub fn strip_debug_info(module: &Module) -> Vec<TextEdit> {
    let find_item_deletions = |index| {
        let item = module.get_item(index);
        let mut spans =
            [find_debug_info_spans(module, item), find_module_dependent_directives(item.text, module)].concat();
        spans.sort_unstable_by_key(|deletion| deletion.start);
        spans
    };
    let mut deletions: Vec<Vec<Span>> = (0..module.item_count()).into_par_iter().map(find_item_deletions).collect();
    for index in find_dead_nodes(module, &deletions) {
        let text = module.get_item(index).text;
        deletions[index] = vec![extend_to_whole_lines(text, find_code_span(text))];
    }

    let mut edits: Vec<TextEdit> = Vec::new();
    for range in module.items().zip(deletions).flat_map(|(item, deletions)| {
        deletions.into_iter().map(move |deletion| irlens_check::to_file_range(item.start, deletion))
    }) {
        match edits.last_mut() {
            Some(last) if last.range.end >= range.start => last.range.end = last.range.end.max(range.end),
            _ => edits.push(TextEdit { range, text: String::new() }),
        }
    }
    edits
}

/// A node is dead if only debug info references it. A node that was already unreachable is kept, unless it is debug
/// info or references a dead node.
fn find_dead_nodes(module: &Module, deletions: &[Vec<Span>]) -> Vec<usize> {
    let no_deletions = vec![Vec::new(); deletions.len()];
    let (was_used, is_used) =
        rayon::join(|| find_reachable_nodes(module, &no_deletions), || find_reachable_nodes(module, deletions));
    let unused = (0..deletions.len())
        .filter(|index| module.get_item(*index).kind == ItemKind::Metadata && !is_used.contains(index));
    let (mut dead, unreachable_nodes): (Vec<usize>, Vec<usize>) =
        unused.partition(|&index| was_used.contains(&index) || is_debug_node(module.get_item(index)));
    let mut users = FxHashMap::<usize, Vec<usize>>::default();
    for &user in &unreachable_nodes {
        iter_referenced_nodes(module, module.get_item(user), &deletions[user])
            .for_each(|node| users.entry(node).or_default().push(user));
    }
    let mut next = 0;
    while let Some(node) = dead.get(next) {
        dead.extend(users.remove(node).unwrap_or_default());
        next += 1;
    }
    dead
}

fn is_debug_node(item: ModuleItem) -> bool {
    item.kind == ItemKind::Metadata && irlens_ir::parse::parse_metadata_kind(item.text) != Some("")
}

/// Iterates over the item indices of the nodes that `item` references outside `deletions`.
fn iter_referenced_nodes<'a>(
    module: &'a Module,
    item: ModuleItem<'a>,
    deletions: &'a [Span],
) -> impl Iterator<Item = usize> + 'a {
    let is_deleted = |span: Span| {
        deletions
            .get(deletions.partition_point(|deletion| deletion.end <= span.start))
            .is_some_and(|deletion| deletion.contains_span(span))
    };
    let numbers =
        Lexer::new(item.text).filter(move |token| token.kind == TokenKind::MetadataNumber && !is_deleted(token.span));
    numbers.filter_map(move |token| module.get_item_index(&Symbol::from_token(token, item.text)?))
}

fn find_reachable_nodes(module: &Module, deletions: &[Vec<Span>]) -> FxHashSet<usize> {
    let mut worklist: Vec<usize> =
        (0..module.item_count()).filter(|&index| module.get_item(index).kind != ItemKind::Metadata).collect();
    let mut reachable = FxHashSet::default();
    while let Some(index) = worklist.pop() {
        worklist.extend(
            iter_referenced_nodes(module, module.get_item(index), &deletions[index])
                .filter(|&node| reachable.insert(node)),
        );
    }
    reachable
}

/// Returns the spans to delete from `item`, in order.
fn find_debug_info_spans(module: &Module, item: ModuleItem) -> Vec<Span> {
    if is_debug_node(item) {
        return Vec::new();
    }
    let find_attachment_spans = |attachments: &[Attachment], from: u32| -> Vec<Span> {
        let debug = attachments
            .iter()
            .filter(|attachment| matches!(attachment.name.as_str(), "dbg" | "heapallocsite" | "DIAssignID"));
        debug.flat_map(|attachment| extend_to_separator(item.text, from, attachment.span)).collect()
    };
    let whole_item = vec![extend_to_whole_lines(item.text, find_code_span(item.text))];
    match module.parse_item(item, &mut Vec::new()) {
        Item::Global { global, .. } if global.name.starts_with("llvm.dbg.") => whole_item,
        Item::NamedMetadata { name, .. } if name.value.starts_with("llvm.dbg.") || name.value == "llvm.gcov" => {
            whole_item
        }
        Item::Global { global, .. } => find_attachment_spans(&global.attachments, 0),
        Item::Metadata { number, node } if is_loop_metadata(number.value, &node) => {
            let mut locations = Vec::new();
            collect_loop_locations(&node, module, &mut locations);
            locations.into_iter().flat_map(|span| extend_to_separator(item.text, 0, span)).collect()
        }
        Item::Function(function) => {
            let body = function.all_insts().flat_map(|inst| match function[inst].is_debug() {
                true => vec![extend_to_whole_lines(item.text, function[inst].span)],
                false => find_attachment_spans(function.get_attachments(inst), function[inst].span.start),
            });
            find_attachment_spans(&function.global.attachments, 0).into_iter().chain(body).collect()
        }
        _ => Vec::new(),
    }
}

/// Collects the start and end locations from a loop ID or from one of its property lists.
fn collect_loop_locations(node: &MetadataNode, context: &dyn ModuleContext, locations: &mut Vec<Span>) {
    for field in &node.fields {
        match &field.value {
            Metadata::Node(inner) if inner.is_tuple() => collect_loop_locations(inner, context, locations),
            Metadata::Node(_) => locations.push(field.span),
            Metadata::Reference(number) if context.get_metadata_kind(*number).is_some_and(|kind| !kind.is_empty()) => {
                locations.push(field.span);
            }
            _ => {}
        }
    }
}

/// A loop ID references itself. A loop property, such as a follow-up list, starts with an `llvm.loop.` string.
fn is_loop_metadata(number: u32, node: &MetadataNode) -> bool {
    node.get_operand(0).is_some_and(|first| {
        *first == Metadata::Reference(number) || first.as_bytes().is_some_and(|name| name.starts_with(b"llvm.loop."))
    })
}
