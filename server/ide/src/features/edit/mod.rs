//! Edits that preserve the module's semantics.

mod extract;
mod format;
mod linker_names;
mod local_names;
mod predecessor_comments;
mod rename;
mod strip;

use irlens_ir::{ItemKind, Module, is_numbered};

use crate::code_action::{Action, ActionEffect, ActionKind};
pub use extract::{extract_function, extract_function_at};
pub use format::{format_module, format_range};
use irlens_db::{DocumentText, ItemView, TextEdit};
pub use local_names::{renumber_all_functions, renumber_function_at};
pub use rename::{compute_rename_edits, prepare_rename};
pub use strip::strip_debug_info;

const NAME_VALUES: &str = "name-values";
const REFRESH_PREDECESSORS: &str = "refresh-predecessors";
const RENUMBER: &str = "renumber";
const STRIP_DEBUG_INFO: &str = "strip-debug-info";

/// Clients request actions on every cursor move, and those without `codeAction/resolve` need all edits immediately.
const MAX_UNREQUESTED_STRIP_BYTES: usize = 1 << 18;
/// For a larger function, the action that refreshes `; preds` comments is offered without checking them.
const MAX_PREDECESSOR_CHECK_BYTES: usize = 1 << 16;
/// Clients have a high overhead per edit, so adjacent edits are merged above this count.
const MAX_UNMERGED_EDITS: usize = 10_000;
/// The maximum distance between two edits that are merged.
const MAX_MERGE_DISTANCE_BYTES: usize = 1024;

/// Returns the source actions for `item` and its module. `is_explicit_request` is set if the client requested source
/// actions but no rewrites.
pub(crate) fn compute_source_actions(item: &ItemView, is_explicit_request: bool) -> Vec<Action> {
    let create_action = |title, effect| Action::new(title, ActionKind::Source, effect);
    let deferred = |request: &str| ActionEffect::Deferred { offset: item.start, request: request.to_owned() };
    let mut actions = Vec::new();
    if let Some(function) = item.function().filter(|function| !function.is_incomplete) {
        let numbers = || function.locals().map(|(_, name)| &name.text).filter(|name| is_numbered(name));
        let is_misnumbered = numbers().zip(0_u32..).any(|(name, expected)| name.parse() != Ok(expected));
        if !function.has_errors && numbers().next().is_some() {
            actions.push(create_action("Name all numbered values", deferred(NAME_VALUES)));
        }
        let analyses = function.get_analyses(item.scope());
        if item.text.len() > MAX_PREDECESSOR_CHECK_BYTES
            || predecessor_comments::refresh_comments(item, &function, analyses.cfg()).next().is_some()
        {
            actions.push(create_action("Refresh `; preds` comments", deferred(REFRESH_PREDECESSORS)));
        }
        // A block whose address is taken must keep its number.
        let is_possible = || {
            let address_taken = item.scope().get_address_taken_blocks(function.name());
            !address_taken.iter().any(|block| is_numbered(block))
                || !local_names::renumber_values(item, &function).is_empty()
        };
        if is_misnumbered && local_names::can_renumber(&function) && is_possible() {
            actions.push(create_action("Renumber values from 0", deferred(RENUMBER)));
        }
    }
    let is_cheap = item.module.section().ir_range.len() <= MAX_UNREQUESTED_STRIP_BYTES;
    if (is_explicit_request || is_cheap) && item.kind != ItemKind::Banner && strip::has_debug_info(item.scope()) {
        actions.push(create_action("Strip debug info", deferred(STRIP_DEBUG_INFO)));
    }
    actions
}

/// Computes the edits of a source action. Returns `None` if `request` does not identify one.
pub(crate) fn resolve_source_action(item: &ItemView, request: &str) -> Option<Vec<TextEdit>> {
    let edits = match request {
        NAME_VALUES => local_names::name_numbered_values(item, &*item.function()?),
        RENUMBER => local_names::renumber_values(item, &*item.function()?),
        REFRESH_PREDECESSORS => {
            let function = item.function()?;
            predecessor_comments::refresh_comments(item, &function, function.get_analyses(item.scope()).cfg()).collect()
        }
        STRIP_DEBUG_INFO => {
            let range = item.module.section().ir_range.clone();
            let edits = strip_debug_info(&Module::new(item.module.snapshot.text().get_slice(range.clone()).as_bytes()));
            edits.into_iter().map(|edit| edit.with_offset(range.start)).collect()
        }
        _ => return None,
    };
    Some(merge_nearby_edits(item.module.snapshot.text(), edits))
}

/// Merges the sorted `edits` into fewer, equivalent edits if there are more than `MAX_UNMERGED_EDITS`.
fn merge_nearby_edits(text: &DocumentText, edits: Vec<TextEdit>) -> Vec<TextEdit> {
    if edits.len() <= MAX_UNMERGED_EDITS {
        return edits;
    }
    let merge_group = |group: &[TextEdit]| {
        let range = group[0].range.start..group[group.len() - 1].range.end;
        let (old, mut new, mut copied_end) = (text.get_slice(range.clone()), String::new(), 0);
        for edit in group {
            new += &old[copied_end..edit.range.start - range.start];
            new += &edit.text;
            copied_end = edit.range.end - range.start;
        }
        TextEdit { range, text: new }
    };
    edits
        .chunk_by(|previous, next| next.range.start - previous.range.end <= MAX_MERGE_DISTANCE_BYTES)
        .map(merge_group)
        .collect()
}

/// Applies the sorted, non-overlapping `edits` to `text`.
pub fn apply_file_edits(text: &[u8], edits: &[TextEdit]) -> Vec<u8> {
    let convert = |edit: &TextEdit| irlens_ir::TextEdit {
        span: irlens_ir::Span::new(edit.range.start, edit.range.end),
        text: edit.text.clone().into_bytes(),
    };
    irlens_rewrite::apply_edits(text, &edits.iter().map(convert).collect::<Vec<_>>())
}
