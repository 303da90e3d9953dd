//! A handler for each request. Each converts between the protocol and [`irlens_ide`].

mod code_actions;
mod code_lens;
mod completion;
mod editing;
mod extraction;
mod hover_and_rules;
mod inlay_hints;
mod navigation;
mod semantic_tokens;
mod signature_help;
mod view_requests;
mod workspace;

use tower_lsp_server::ls_types::*;

pub use code_actions::handle_code_action;
pub use code_lens::handle_code_lens;
pub use completion::handle_completion;
pub use editing::{handle_formatting, handle_prepare_rename, handle_rename, renumber_on_save, renumber_on_type};
pub use extraction::create_extract_action;
pub use hover_and_rules::handle_hover;
pub use inlay_hints::handle_inlay_hints;
pub use navigation::{
    handle_document_highlight, handle_document_symbol, handle_folding_range, handle_incoming_calls,
    handle_outgoing_calls, handle_prepare_call_hierarchy, handle_references, handle_selection_range,
};
pub use semantic_tokens::{handle_semantic_tokens_delta, handle_semantic_tokens_full, handle_semantic_tokens_range};
pub use signature_help::handle_signature_help;

pub fn add_feature_capabilities(mut capabilities: ServerCapabilities) -> ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    if let Some(TextDocumentSyncCapability::Options(sync)) = &mut capabilities.text_document_sync {
        sync.will_save_wait_until = Some(true);
    }
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        call_hierarchy_provider: Some(true.into()),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters("%@!#"),
            ..CompletionOptions::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(,"),
            ..SignatureHelpOptions::default()
        }),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        document_on_type_formatting_provider: Some(DocumentOnTypeFormattingOptions {
            first_trigger_character: "\n".to_owned(),
            more_trigger_character: None,
        }),
        semantic_tokens_provider: Some(semantic_tokens::create_options().into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..capabilities
    }
}

fn create_markup_content(supports_markdown: bool, value: String) -> MarkupContent {
    MarkupContent { kind: if supports_markdown { MarkupKind::Markdown } else { MarkupKind::PlainText }, value }
}
