//! The action that writes the function at the cursor into a new file beside its own.

use irlens_ide::features;
use irlens_ir::ItemKind;
use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use crate::lsp::protocol::DocumentSnapshot;
use crate::lsp::protocol::uri::uri_to_path;
use crate::lsp::server::Server;

#[derive(Serialize, Deserialize)]
struct ExtractActionData {
    extract_from: Uri,
    generation: u64,
    offset: usize,
}

/// Only for a client that can create files, and that resolves an action's edit lazily.
pub fn create_extract_action(
    document: &DocumentSnapshot,
    position: Position,
    only: Option<&[CodeActionKind]>,
) -> Option<CodeAction> {
    let offset = document.to_offset(position);
    let is_possible = only.is_none_or(|only| only.contains(&CodeActionKind::SOURCE))
        && document.client_capabilities.supports_file_creation
        && document.client_capabilities.supports_edit_resolution
        && uri_to_path(&document.uri).is_some()
        && document
            .find_item_at(offset)
            .is_some_and(|item| item.kind == ItemKind::Function && !item.scope().is_partial());
    let data = ExtractActionData { extract_from: document.uri.clone(), generation: document.generation, offset };
    is_possible.then(|| CodeAction {
        title: "Extract function into a module of its own".to_owned(),
        kind: Some(CodeActionKind::SOURCE),
        data: serde_json::to_value(data).ok(),
        ..CodeAction::default()
    })
}

impl Server {
    /// Resolves any action; not only an extraction.
    pub async fn handle_code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        let Some(data) = action.data.as_ref().and_then(|data| ExtractActionData::deserialize(data).ok()) else {
            return self.resolve_action(action).await;
        };
        let work = move |document: &DocumentSnapshot| {
            (document.generation == data.generation).then(|| create_extracted_file_edit(document, data.offset))?
        };
        let edit = self.with_snapshot(&data.extract_from, work).await?.ok_or_else(Error::content_modified)?;
        Ok(CodeAction { edit: Some(edit), ..action })
    }
}

fn create_extracted_file_edit(document: &DocumentSnapshot, offset: usize) -> Option<WorkspaceEdit> {
    let (name, module) = features::extract_function_at(document, offset)?;
    let name: String =
        name.chars().filter(|character| character.is_ascii_alphanumeric() || *character == '_').take(60).collect();
    let source_path = uri_to_path(&document.uri)?;
    let numbered = (2..).map(|number| format!("{name}-{number}.ll"));
    let unused_path = std::iter::once(format!("{name}.ll"))
        .chain(numbered)
        .map(|extension| source_path.with_extension(extension))
        .find(|path| !path.exists())?;
    let uri = Uri::from_file_path(unused_path)?;
    let create = ResourceOp::Create(CreateFile { uri: uri.clone(), options: None, annotation_id: None });
    let text_document = OptionalVersionedTextDocumentIdentifier { uri, version: None };
    let content_edit =
        TextDocumentEdit { text_document, edits: vec![OneOf::Left(TextEdit::new(Range::default(), module))] };
    let operations = vec![DocumentChangeOperation::Op(create), DocumentChangeOperation::Edit(content_edit)];
    Some(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() })
}
