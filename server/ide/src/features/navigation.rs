//! Definitions and references.

use std::ops::Range;

use irlens_check::SourceLocation;
use irlens_ir::{ItemKind, Name, Span, Symbol};
use irlens_syntax::{Lexer, Token, TokenKind};

use super::filecheck;
use super::name_references::{NameRefs, NameTarget, get_definition_span, search_references, strip_label_colon};
use super::occurrence::Occurrence;
use irlens_db::{ItemView, ModuleView, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    InFile(Range<usize>),
    /// A global that this file only declares or uses. Another file may define it.
    External {
        name: Name,
        declaration: Option<Range<usize>>,
    },
    Source(SourceLocation),
}

pub fn find_definition(snapshot: &Snapshot, offset: usize) -> Option<Definition> {
    if let Some(range) = filecheck::find_definition(snapshot, offset) {
        return Some(Definition::InFile(range));
    }
    let item = snapshot.find_item_at(offset)?;
    let Some(name_ref) = NameRefs::from_item(&item).find_at(item.to_item_offset(offset)) else {
        return find_dbg_source_location(&item, item.to_item_offset(offset)).map(Definition::Source);
    };
    let definition_range = find_definition_range(&item.module, &name_ref.target);
    match name_ref.target {
        NameTarget::Symbol(Symbol::Global(name))
            if item.scope().get_global(&name).is_none_or(|global| !global.is_definition) =>
        {
            Some(Definition::External { name, declaration: definition_range })
        }
        // At the definition of a node, navigate to its source location.
        NameTarget::Symbol(Symbol::Metadata(number))
            if definition_range == Some(item.to_file_range(name_ref.token.span)) =>
        {
            irlens_check::find_source_location(item.scope(), number)
                .map(Definition::Source)
                .or(definition_range.map(Definition::InFile))
        }
        _ => definition_range.map(Definition::InFile),
    }
}

/// Returns the source location of the `!dbg` attachment at `offset`.
fn find_dbg_source_location(item: &ItemView, offset: u32) -> Option<SourceLocation> {
    let mut tokens = Lexer::new_near(item.text, offset as usize).skip_while(|token| token.span.end < offset);
    tokens.next().filter(|token| token.span.contains_inclusive(offset) && token.span.get_text(item.text) == b"!dbg")?;
    match Symbol::from_token(tokens.next()?, item.text)? {
        Symbol::Metadata(number) => irlens_check::find_source_location(item.scope(), number),
        _ => None,
    }
}

pub(super) fn find_definition_range(module: &ModuleView, target: &NameTarget) -> Option<Range<usize>> {
    match target {
        NameTarget::Symbol(symbol) => module.find_definition(symbol).map(|item| item.to_file_range(item.name_span())),
        NameTarget::Local { function, name } => {
            let item = module.find_definition(&Symbol::Global(function.clone()))?;
            let Some(body) = item.function() else {
                // The header does not parse, or there is no body, so fall back to the first reference.
                let name_ref = NameRefs::from_item(&item).iter().find(|name_ref| name_ref.target == *target)?;
                return Some(item.to_file_range(strip_label_colon(name_ref.token.span, item.text)));
            };
            Some(item.to_file_range(get_definition_span(&body, body.find_local(name)?)))
        }
    }
}

/// Finds every occurrence of the name at `offset` in its module.
pub fn find_occurrences(snapshot: &Snapshot, offset: usize) -> Vec<Occurrence> {
    collect_occurrences(snapshot, offset, |item, target| search_references(&item.module, target, to_name_ranges))
}

/// Finds the occurrences near `offset`. Clients request them on every cursor move, so the search range is limited.
pub fn find_nearby_occurrences(snapshot: &Snapshot, offset: usize) -> Vec<Occurrence> {
    const MAX_SEARCH_DISTANCE_BYTES: usize = 1 << 16;
    collect_occurrences(snapshot, offset, |item, target| {
        let search_range = offset.saturating_sub(MAX_SEARCH_DISTANCE_BYTES)..offset + MAX_SEARCH_DISTANCE_BYTES;
        let search_item = |item: ItemView| {
            let span =
                Span { start: item.to_item_offset(search_range.start), end: item.to_item_offset(search_range.end) };
            to_name_ranges(&item, NameRefs::from_item(&item).find_references_to(target, span))
        };
        match target {
            NameTarget::Local { .. } if item.kind == ItemKind::Function => search_item(item.clone()),
            _ => item.module.iter_items_in(search_range.clone()).flat_map(search_item).collect(),
        }
    })
}

fn to_name_ranges(item: &ItemView, tokens: Vec<Token>) -> Vec<Range<usize>> {
    let name = |token: Token| {
        if token.kind == TokenKind::Label { strip_label_colon(token.span, item.text) } else { token.span }
    };
    tokens.into_iter().map(|token| item.to_file_range(name(token))).collect()
}

fn collect_occurrences(
    snapshot: &Snapshot,
    offset: usize,
    find_ranges: impl Fn(&ItemView, &NameTarget) -> Vec<Range<usize>>,
) -> Vec<Occurrence> {
    let find_in_ir = || {
        let item = snapshot.find_item_at(offset)?;
        let target = NameRefs::from_item(&item).find_at(item.to_item_offset(offset))?.target;
        let definition_range = find_definition_range(&item.module, &target);
        let mut ranges = find_ranges(&item, &target);
        // An implicitly numbered definition has no token, so the search does not find it.
        if matches!(target, NameTarget::Local { .. }) {
            ranges.extend(definition_range.clone().filter(|definition_range| !ranges.contains(definition_range)));
            ranges.sort_by_key(|range| range.start);
        }
        Some(
            ranges
                .into_iter()
                .map(|range| Occurrence { is_definition: Some(&range) == definition_range.as_ref(), range })
                .collect(),
        )
    };
    find_in_ir().unwrap_or_else(|| filecheck::find_occurrences(snapshot, offset))
}
