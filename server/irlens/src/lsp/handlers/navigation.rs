//! References, outlines, folds, selections and calls within one document.

use irlens_ide::features::{self, CallHierarchyEdge, FoldKind, Occurrence, OutlineEntry};
use tower_lsp_server::ls_types::*;

use crate::lsp::protocol::{DocumentSnapshot, to_lsp_symbol_kind, to_symbol_information};

pub fn handle_references(
    document: &DocumentSnapshot,
    position: Position,
    with_definition: bool,
) -> Option<Vec<Location>> {
    let found = features::find_occurrences(document, document.to_offset(position)).into_iter();
    Some(
        found
            .filter(|occurrence| with_definition || !occurrence.is_definition)
            .map(|occurrence| document.to_lsp_location(occurrence.range))
            .collect(),
    )
}

pub fn handle_document_highlight(document: &DocumentSnapshot, position: Position) -> Option<Vec<DocumentHighlight>> {
    let convert = |Occurrence { range, is_definition }| DocumentHighlight {
        range: document.to_lsp_range(range),
        kind: Some(if is_definition { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }),
    };
    Some(features::find_nearby_occurrences(document, document.to_offset(position)).into_iter().map(convert).collect())
}

pub fn handle_document_symbol(document: &DocumentSnapshot) -> Option<DocumentSymbolResponse> {
    #[expect(deprecated, reason = "the protocol's type still has the field")]
    fn to_document_symbol(document: &DocumentSnapshot, entry: OutlineEntry) -> DocumentSymbol {
        DocumentSymbol {
            name: entry.name,
            detail: entry.detail,
            kind: to_lsp_symbol_kind(entry.kind),
            tags: None,
            deprecated: None,
            range: document.to_lsp_range(entry.range),
            selection_range: document.to_lsp_range(entry.name_range),
            children: Some(entry.children.into_iter().map(|child| to_document_symbol(document, child)).collect()),
        }
    }
    fn flatten_symbols(
        document: &DocumentSnapshot,
        entries: &[OutlineEntry],
        container: Option<&String>,
        symbols: &mut Vec<SymbolInformation>,
    ) {
        for entry in entries {
            symbols.push(to_symbol_information(
                entry,
                document.to_lsp_location(entry.range.clone()),
                container.cloned(),
            ));
            flatten_symbols(document, &entry.children, Some(&entry.name), symbols);
        }
    }
    let entries = features::compute_outline(document);
    if document.client_capabilities.supports_hierarchical_symbols {
        return Some(DocumentSymbolResponse::Nested(
            entries.into_iter().map(|entry| to_document_symbol(document, entry)).collect(),
        ));
    }
    let mut symbols = Vec::new();
    flatten_symbols(document, &entries, None, &mut symbols);
    Some(DocumentSymbolResponse::Flat(symbols))
}

pub fn handle_folding_range(document: &DocumentSnapshot) -> Option<Vec<FoldingRange>> {
    let folds = features::compute_folding_ranges(document).into_iter().map(|fold| FoldingRange {
        start_line: document.text().get_line_index(fold.range.start) as u32,
        end_line: document.text().get_line_index(fold.range.end) as u32,
        kind: match fold.kind {
            FoldKind::Code => None,
            FoldKind::Comment => Some(FoldingRangeKind::Comment),
            FoldKind::Region => Some(FoldingRangeKind::Region),
        },
        ..FoldingRange::default()
    });
    Some(folds.filter(|fold| fold.start_line < fold.end_line).collect())
}

pub fn handle_selection_range(document: &DocumentSnapshot, positions: Vec<Position>) -> Option<Vec<SelectionRange>> {
    const MAX_SELECTION_RANGES: usize = 64;
    let chain = |position: Position| {
        let mut ranges = features::compute_selection_ranges(document, document.to_offset(position));
        // Each range nests the next in JSON, which is written and read by recursion. The middle ones are dropped.
        if ranges.len() > MAX_SELECTION_RANGES {
            ranges.drain(MAX_SELECTION_RANGES / 2..ranges.len() - MAX_SELECTION_RANGES / 2);
        }
        let outermost_first = ranges.into_iter().rev();
        let link = |parent: Option<SelectionRange>, range| {
            Some(SelectionRange { range: document.to_lsp_range(range), parent: parent.map(Box::new) })
        };
        outermost_first.fold(None, link).unwrap_or_default()
    };
    Some(positions.into_iter().map(chain).collect())
}

fn to_call_hierarchy_item(document: &DocumentSnapshot, function: OutlineEntry) -> CallHierarchyItem {
    CallHierarchyItem {
        name: function.name,
        kind: to_lsp_symbol_kind(function.kind),
        tags: None,
        detail: function.detail,
        uri: document.uri.clone(),
        range: document.to_lsp_range(function.range),
        selection_range: document.to_lsp_range(function.name_range),
        data: None,
    }
}

pub fn handle_prepare_call_hierarchy(
    document: &DocumentSnapshot,
    position: Position,
) -> Option<Vec<CallHierarchyItem>> {
    Some(vec![to_call_hierarchy_item(document, features::find_function_at(document, document.to_offset(position))?)])
}

fn convert_calls<T>(
    document: &DocumentSnapshot,
    calls: Vec<CallHierarchyEdge>,
    create_call: fn(CallHierarchyItem, Vec<Range>) -> T,
) -> Option<Vec<T>> {
    let convert = |CallHierarchyEdge { function, call_sites }| {
        create_call(
            to_call_hierarchy_item(document, function),
            call_sites.into_iter().map(|site| document.to_lsp_range(site)).collect(),
        )
    };
    Some(calls.into_iter().map(convert).collect())
}

pub fn handle_incoming_calls(
    document: &DocumentSnapshot,
    function: Position,
) -> Option<Vec<CallHierarchyIncomingCall>> {
    convert_calls(
        document,
        features::find_incoming_calls(document, document.to_offset(function)),
        |from, from_ranges| CallHierarchyIncomingCall { from, from_ranges },
    )
}

pub fn handle_outgoing_calls(
    document: &DocumentSnapshot,
    function: Position,
) -> Option<Vec<CallHierarchyOutgoingCall>> {
    convert_calls(document, features::find_outgoing_calls(document, document.to_offset(function)), |to, from_ranges| {
        CallHierarchyOutgoingCall { to, from_ranges }
    })
}
