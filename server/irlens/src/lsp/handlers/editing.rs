//! Renaming, formatting and automatic renumbering.

use irlens_ide::features;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use crate::lsp::protocol::DocumentSnapshot;

pub fn handle_prepare_rename(document: &DocumentSnapshot, position: Position) -> Option<Result<PrepareRenameResponse>> {
    let range = features::prepare_rename(document, document.to_offset(position));
    Some(range.map(|range| PrepareRenameResponse::Range(document.to_lsp_range(range))).map_err(Error::invalid_params))
}

pub fn handle_rename(document: &DocumentSnapshot, position: Position, name: &str) -> Option<Result<WorkspaceEdit>> {
    let edits = features::compute_rename_edits(document, document.to_offset(position), name);
    Some(edits.map(|edits| document.to_workspace_edit(edits)).map_err(Error::invalid_params))
}

pub fn handle_formatting(document: &DocumentSnapshot, range: Option<Range>) -> Option<Vec<TextEdit>> {
    let range = range.map_or(0..document.text().len(), |range| document.to_byte_range(range));
    Some(document.to_lsp_text_edits(features::format_range(document, range)))
}

pub fn renumber_on_save(document: &DocumentSnapshot) -> Option<Vec<TextEdit>> {
    document
        .settings
        .get_bool("/renumber/onSave", false)
        .then(|| document.to_lsp_text_edits(features::renumber_all_functions(document)))
}

pub fn renumber_on_type(document: &DocumentSnapshot, position: Position) -> Option<Vec<TextEdit>> {
    let is_enabled = document.settings.get_bool("/renumber/whileTyping", false);
    is_enabled
        .then(|| document.to_lsp_text_edits(features::renumber_function_at(document, document.to_offset(position))))
}
