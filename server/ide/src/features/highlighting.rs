//! Semantic highlighting, which classifies the names that a grammar cannot distinguish by their sigil.

use std::ops::Range;

use irlens_ir::{ItemKind, Span, Symbol, Value};

use super::name_references::{NameRefs, NameTarget, strip_label_colon};
use irlens_db::{ItemView, Snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HighlightKind {
    Argument,
    Value,
    Block,
    Type,
    Function,
    Intrinsic,
    Variable,
    Constant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Highlight {
    pub range: Range<usize>,
    pub kind: HighlightKind,
    pub is_definition: bool,
}

/// Returns the highlights in source order. Undefined names are not highlighted.
pub fn compute_highlights(snapshot: &Snapshot, range: Range<usize>) -> Vec<Highlight> {
    snapshot.iter_items_in(range.clone()).flat_map(|item| compute_item_highlights(&item, &range)).collect()
}

fn compute_item_highlights(item: &ItemView, range: &Range<usize>) -> Vec<Highlight> {
    let name_refs = NameRefs::from_item(item);
    let name_span = item.name_span();
    let span =
        Span { start: item.to_item_offset(range.start), end: item.to_item_offset(range.end.min(item.range().end)) };
    let highlights = name_refs.iter_in_span(span).filter_map(|name_ref| {
        let (kind, definition_span) = match &name_ref.target {
            NameTarget::Local { .. } if item.kind == ItemKind::Declaration => {
                (HighlightKind::Argument, name_ref.token.span)
            }
            NameTarget::Local { function, .. } if item.symbol != Some(Symbol::Global(function.clone())) => {
                (HighlightKind::Block, name_span)
            }
            NameTarget::Local { name, .. } => {
                let function = name_refs.function()?;
                let value = function.find_local(name)?;
                let kind = match value {
                    Value::Arg(_) => HighlightKind::Argument,
                    Value::Block(_) => HighlightKind::Block,
                    _ => HighlightKind::Value,
                };
                (kind, function.get_local_name(value)?.span)
            }
            NameTarget::Symbol(Symbol::Type(_)) => (HighlightKind::Type, name_span),
            NameTarget::Symbol(Symbol::Global(name))
                if name.starts_with("llvm.") && irlens_ir::Intrinsic::from_name(name).is_some() =>
            {
                (HighlightKind::Intrinsic, name_span)
            }
            NameTarget::Symbol(Symbol::Global(name)) => match item.scope().get_global(name)? {
                global if matches!(global.value_type, irlens_ir::Type::Function(_)) => {
                    (HighlightKind::Function, name_span)
                }
                global if global.is_constant() => (HighlightKind::Constant, name_span),
                _ => (HighlightKind::Variable, name_span),
            },
            NameTarget::Symbol(_) => return None,
        };
        let range = item.to_file_range(strip_label_colon(name_ref.token.span, item.text));
        Some(Highlight { range, kind, is_definition: definition_span == name_ref.token.span })
    });
    highlights.collect()
}
