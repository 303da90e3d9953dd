//! The code actions and the hover at a cursor position.

mod hover;
mod transforms;

use std::ops::Range;

pub use hover::{Hover, compute_hover};

use irlens_check::Diagnostic;
use irlens_db::{ItemView, Snapshot, TextEdit};

use crate::code_action::{Action, ActionEffect, ActionKind};

/// A selection can cover thousands of diagnostics, so only the nearest ones get quick fixes.
const MAX_DIAGNOSTICS_WITH_FIXES: usize = 8;
/// Rewriting a function of at least this size takes milliseconds.
const MIN_LARGE_FUNCTION_BYTES: usize = 16 << 10;

/// Returns the actions for the selection `range` whose kind satisfies `is_requested`.
pub fn compute_code_actions(
    snapshot: &Snapshot,
    range: Range<usize>,
    is_requested: impl Fn(ActionKind) -> bool,
) -> Vec<Action> {
    let Some(item) = snapshot.find_item_at(range.start) else { return Vec::new() };
    let mut actions = Vec::new();
    if is_requested(ActionKind::QuickFix) {
        let text = snapshot.text();
        let lines = text.get_line_range(text.get_line_index(range.start)).start
            ..text.get_line_range(text.get_line_index(range.end)).end;
        let is_on_selected_lines =
            |diagnostic: &Diagnostic| diagnostic.range().start <= lines.end && lines.start <= diagnostic.range().end;
        let unused =
            item.function().into_iter().flat_map(|function| irlens_check::find_unused(&function, item.scope()));
        let unused = unused.map(|finding| Diagnostic::new(finding, item.module.section_index, item.start));
        let mut diagnostics: Vec<_> =
            item.diagnostics().into_iter().chain(unused).filter(is_on_selected_lines).collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.range().start.abs_diff(range.start));
        actions.extend(
            diagnostics
                .iter()
                .take(MAX_DIAGNOSTICS_WITH_FIXES)
                .flat_map(|diagnostic| compute_quick_fixes(&item, diagnostic)),
        );
    }
    if is_requested(ActionKind::Rewrite) {
        actions.extend(transforms::compute_transform_actions(&item, range.start));
    }
    if is_requested(ActionKind::Source) {
        let is_explicit_request = !is_requested(ActionKind::Rewrite);
        let source_actions = crate::features::compute_source_actions(&item, is_explicit_request);
        actions.extend(source_actions.into_iter().map(|action| Action { is_optional: !is_explicit_request, ..action }));
    }
    if item.text.len() < MIN_LARGE_FUNCTION_BYTES
        || snapshot.text().get_line_index(item.start) == snapshot.text().get_line_index(range.start)
    {
        actions.iter_mut().for_each(|action| action.is_optional = false);
    }
    actions
}

/// Resolves the deferred `actions` in parallel and omits the optional ones, for clients without `codeAction/resolve`.
pub fn resolve_all_actions(snapshot: &Snapshot, mut actions: Vec<Action>) -> Vec<Action> {
    actions.retain(|action| !action.is_optional);
    snapshot.par_map(&actions, |snapshot, action| match &action.effect {
        ActionEffect::Deferred { offset, request } => Action {
            effect: resolve_deferred_action(snapshot, *offset, request)
                .map_or_else(ActionEffect::Disabled, ActionEffect::Edits),
            ..action.clone()
        },
        _ => action.clone(),
    })
}

/// Computes the edits of a deferred action, or returns an error message.
pub fn resolve_deferred_action(snapshot: &Snapshot, offset: usize, request: &str) -> Result<Vec<TextEdit>, String> {
    if request == crate::fixes::UPGRADE_REQUEST {
        return crate::fixes::compute_upgrade_edits(&snapshot.get_module_at(offset));
    }
    let item = snapshot.find_item_at(offset).ok_or("there is no IR at this position")?;
    crate::features::resolve_source_action(&item, request)
        .map_or_else(|| transforms::resolve_transform_action(&item, request), Ok)
}

fn compute_quick_fixes(item: &ItemView, diagnostic: &Diagnostic) -> Vec<Action> {
    let attached_fixes = diagnostic.finding.fixes.iter().map(|fix| {
        let edits = fix.edits.iter().map(|edit| item.to_file_edit(edit)).collect();
        Action::new(&fix.title, ActionKind::QuickFix, ActionEffect::Edits(edits))
    });
    attached_fixes
        .chain(crate::fixes::compute_finding_fixes(item, &diagnostic.finding))
        .map(|action| Action { fixed_diagnostic: Some(diagnostic.clone()), ..action })
        .collect()
}
