//! The capabilities of the client, and those that the server announces in return.

use irlens_db::Encoding;
use tower_lsp_server::ls_types::*;

/// The client's capabilities from `initialize`, as far as the server uses them.
#[derive(Default)]
pub struct NegotiatedCapabilities {
    pub encoding: Encoding,
    pub supports_work_done_progress: bool,
    pub supports_configuration_request: bool,
    pub supports_document_changes: bool,
    pub supports_file_creation: bool,
    pub supports_pull_diagnostics: bool,
    pub supports_diagnostic_tags: bool,
    pub supports_diagnostic_refresh: bool,
    pub supports_inlay_hint_refresh: bool,
    pub supports_code_lens_refresh: bool,
    pub supports_edit_resolution: bool,
    pub supports_disabled_actions: bool,
    pub supports_hierarchical_symbols: bool,
    pub supports_label_offsets: bool,
    pub supports_markdown_hover: bool,
    pub supports_markdown_completion: bool,
    pub supports_markdown_signature: bool,
}

impl NegotiatedCapabilities {
    pub fn new(capabilities: ClientCapabilities) -> NegotiatedCapabilities {
        let encodings = capabilities.general.and_then(|general| general.position_encodings).unwrap_or_default();
        let workspace = capabilities.workspace.unwrap_or_default();
        let workspace_edit = workspace.workspace_edit.unwrap_or_default();
        let document = capabilities.text_document.unwrap_or_default();
        let code_action = document.code_action.unwrap_or_default();
        let signature = document.signature_help.and_then(|help| help.signature_information).unwrap_or_default();
        let completion_item = document.completion.and_then(|completion| completion.completion_item).unwrap_or_default();
        let has_markdown =
            |formats: Option<Vec<MarkupKind>>| formats.is_some_and(|formats| formats.contains(&MarkupKind::Markdown));
        NegotiatedCapabilities {
            encoding: if encodings.contains(&PositionEncodingKind::UTF8) { Encoding::Utf8 } else { Encoding::Utf16 },
            supports_work_done_progress: capabilities.window.and_then(|window| window.work_done_progress) == Some(true),
            supports_configuration_request: workspace.configuration == Some(true),
            supports_document_changes: workspace_edit.document_changes == Some(true),
            supports_file_creation: workspace_edit
                .resource_operations
                .is_some_and(|kinds| kinds.contains(&ResourceOperationKind::Create)),
            supports_pull_diagnostics: document.diagnostic.is_some(),
            supports_diagnostic_tags: document.publish_diagnostics.is_some_and(|publish| publish.tag_support.is_some()),
            supports_diagnostic_refresh: workspace.diagnostics.and_then(|client| client.refresh_support) == Some(true),
            supports_inlay_hint_refresh: workspace.inlay_hint.and_then(|client| client.refresh_support) == Some(true),
            supports_code_lens_refresh: workspace.code_lens.and_then(|client| client.refresh_support) == Some(true),
            supports_edit_resolution: code_action
                .resolve_support
                .is_some_and(|support| support.properties.iter().any(|name| name == "edit")),
            supports_disabled_actions: code_action.disabled_support == Some(true),
            supports_hierarchical_symbols: document
                .document_symbol
                .and_then(|symbols| symbols.hierarchical_document_symbol_support)
                == Some(true),
            supports_label_offsets: signature
                .parameter_information
                .and_then(|parameter| parameter.label_offset_support)
                == Some(true),
            supports_markdown_hover: has_markdown(document.hover.and_then(|hover| hover.content_format)),
            supports_markdown_completion: has_markdown(completion_item.documentation_format),
            supports_markdown_signature: has_markdown(signature.documentation_format),
        }
    }

    pub fn create_base_server_capabilities(&self) -> ServerCapabilities {
        let diagnostics = DiagnosticOptions { identifier: Some("irlens".to_owned()), ..DiagnosticOptions::default() };
        let actions = CodeActionOptions {
            code_action_kinds: Some(vec![
                CodeActionKind::QUICKFIX,
                CodeActionKind::REFACTOR_REWRITE,
                CodeActionKind::SOURCE,
            ]),
            resolve_provider: Some(true),
            ..CodeActionOptions::default()
        };
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..TextDocumentSyncOptions::default()
        };
        ServerCapabilities {
            position_encoding: Some(match self.encoding {
                Encoding::Utf8 => PositionEncodingKind::UTF8,
                Encoding::Utf16 => PositionEncodingKind::UTF16,
            }),
            text_document_sync: Some(sync.into()),
            diagnostic_provider: self
                .supports_pull_diagnostics
                .then_some(DiagnosticServerCapabilities::Options(diagnostics)),
            code_action_provider: Some(actions.into()),
            ..ServerCapabilities::default()
        }
    }
}
