//! Code actions. A transform's edit is computed in `codeAction/resolve`, if the client supports that.

use irlens_ide::{Action, ActionEffect, ActionKind};
use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;

use crate::lsp::protocol::DocumentSnapshot;
use crate::lsp::server::{Server, to_lsp_diagnostic};

/// The protocol's code for a request that was understood and failed.
pub const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

/// What `codeAction/resolve` needs, stored by the client.
#[derive(Serialize, Deserialize)]
struct CodeActionData {
    uri: Uri,
    generation: u64,
    offset: usize,
    request: String,
}

pub fn handle_code_action(
    document: &DocumentSnapshot,
    range: Range,
    only: Option<Vec<CodeActionKind>>,
) -> CodeActionResponse {
    let is_requested = |kind: ActionKind| {
        let kind = format!("{}.", to_lsp_action_kind(kind).as_str());
        only.as_ref().is_none_or(|only| {
            only.iter().any(|prefix| kind.starts_with(&format!("{}.", prefix.as_str())) || prefix.as_str().is_empty())
        })
    };
    let mut actions = irlens_ide::compute_code_actions(document, document.to_byte_range(range), is_requested);
    if !document.client_capabilities.supports_edit_resolution {
        actions = irlens_ide::resolve_all_actions(document, actions);
    }
    actions.into_iter().filter_map(|action| to_lsp_code_action(document, action)).map(Into::into).collect()
}

fn to_lsp_action_kind(kind: ActionKind) -> CodeActionKind {
    match kind {
        ActionKind::QuickFix => CodeActionKind::QUICKFIX,
        ActionKind::Rewrite => CodeActionKind::REFACTOR_REWRITE,
        ActionKind::Source => CodeActionKind::SOURCE,
    }
}

fn to_lsp_code_action(document: &DocumentSnapshot, action: Action) -> Option<CodeAction> {
    let mut converted = CodeAction {
        title: action.title,
        kind: Some(to_lsp_action_kind(action.kind)),
        diagnostics: action.fixed_diagnostic.map(|diagnostic| vec![to_lsp_diagnostic(document, &diagnostic)]),
        is_preferred: action.is_preferred.then_some(true),
        ..CodeAction::default()
    };
    match action.effect {
        ActionEffect::Deferred { offset, request } => {
            let data = CodeActionData { uri: document.uri.clone(), generation: document.generation, offset, request };
            converted.data = serde_json::to_value(data).ok();
        }
        ActionEffect::Edits(edits) => converted.edit = Some(document.to_workspace_edit(edits)),
        ActionEffect::Disabled(reason) if document.client_capabilities.supports_disabled_actions => {
            converted.disabled = Some(CodeActionDisabled { reason });
        }
        ActionEffect::Disabled(_) => return None,
    }
    Some(converted)
}

impl Server {
    pub async fn resolve_action(&self, action: CodeAction) -> Result<CodeAction> {
        let Some(data) = action.data.clone() else { return Ok(action) };
        let CodeActionData { uri, generation, offset, request } =
            serde_json::from_value(data).map_err(|_| Error::invalid_params("this action is not one of irlens's"))?;
        let perform = move |document: &DocumentSnapshot| {
            (document.generation == generation).then(|| {
                irlens_ide::resolve_deferred_action(document, offset, &request)
                    .map(|edits| document.to_workspace_edit(edits))
            })
        };
        match self.with_snapshot(&uri, perform).await? {
            Some(Ok(edit)) => Ok(CodeAction { edit: Some(edit), ..action }),
            Some(Err(reason)) => Err(Error { code: REQUEST_FAILED, message: reason.into(), data: None }),
            None => Err(Error {
                message: "the file has changed since this action was offered".into(),
                ..Error::content_modified()
            }),
        }
    }
}
