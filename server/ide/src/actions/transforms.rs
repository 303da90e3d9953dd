//! Transforms as code actions.

use std::cell::LazyCell;
use std::sync::Arc;

use irlens_transforms::{ActionRequest, FunctionEdit, RewriteError, Selection};

use crate::code_action::{Action, ActionEffect, ActionKind};
use irlens_check::{Body, SourceMap};
use irlens_db::{ItemView, TextEdit};

/// Returns the function that `item` defines, if it is valid and its module is complete, so that its callees are known.
pub(super) fn get_transformable_function(item: &ItemView) -> Option<Arc<Body>> {
    (!item.scope().is_partial()).then(|| item.valid_function())?
}

pub(super) fn check_dependencies(item: &ItemView) -> Result<(), RewriteError> {
    item.module.snapshot.find_invalid_items(item.module.section()).check_dependencies(item.text, item.scope())
}

pub(super) fn compute_transform_actions(item: &ItemView, offset: usize) -> Vec<Action> {
    let Some(function) = get_transformable_function(item) else { return Vec::new() };
    let source_map: &dyn SourceMap = item.module.snapshot;
    let dependency_error = LazyCell::new(|| check_dependencies(item).err().map(|error| error.to_string()));
    let convert = |action: irlens_transforms::Action| {
        let effect = match dependency_error.clone().or(action.disabled_reason) {
            Some(reason) => ActionEffect::Disabled(source_map.resolve_line_numbers(&reason, item.start)),
            None => ActionEffect::Deferred { offset, request: action.request.to_string() },
        };
        let is_optional = matches!(
            action.request,
            ActionRequest::RunAll | ActionRequest::Transform { selection: Selection::All, .. }
        );
        Action { is_optional, ..Action::new(action.title, ActionKind::Rewrite, effect) }
    };
    irlens_transforms::collect_actions(&function.get_analyses(item.scope()), item.to_item_offset(offset))
        .into_iter()
        .map(convert)
        .collect()
}

pub(super) fn resolve_transform_action(item: &ItemView, request: &str) -> Result<Vec<TextEdit>, String> {
    let request: ActionRequest = request.parse().map_err(|()| format!("unknown code action request `{request}`"))?;
    let result = get_transformable_function(item).ok_or(RewriteError::InvalidInput).and_then(|function| {
        item.module.snapshot.check_all_chunks();
        check_dependencies(item)?;
        irlens_transforms::perform_action(&function, item.scope(), &request)
    });
    let source_map: &dyn SourceMap = item.module.snapshot;
    result
        .map(|function_edit| to_file_edits(item, &function_edit))
        .map_err(|error| source_map.resolve_line_numbers(&error.to_string(), item.start))
}

/// Converts `function_edit`, whose spans are relative to `item`, to edits with file offsets.
fn to_file_edits(item: &ItemView, function_edit: &FunctionEdit) -> Vec<TextEdit> {
    let mut edits: Vec<_> = function_edit.edits.iter().map(|edit| item.to_file_edit(edit)).collect();
    if !function_edit.appended.is_empty() {
        let end = item.module.section().ir_range.end;
        let lines = String::from_utf8_lossy(&function_edit.appended);
        let line_end = match &*item.module.snapshot.text().get_slice(end - 1..end) {
            "\n" => "",
            _ if lines.ends_with("\r\n") => "\r\n",
            _ => "\n",
        };
        edits.push(TextEdit { range: end..end, text: format!("{line_end}{lines}") });
    }
    edits
}
