//! Completion.

use irlens_ide::features::{self, Completion, CompletionKind};
use tower_lsp_server::ls_types::*;

use super::create_markup_content;
use crate::lsp::protocol::DocumentSnapshot;

pub fn handle_completion(document: &DocumentSnapshot, position: Position) -> Option<CompletionResponse> {
    let completions = features::compute_completions(document, document.to_offset(position))?;
    let word = document.to_lsp_range(completions.replace_range);
    let convert = |(rank, completion): (usize, Completion)| CompletionItem {
        label: completion.text.clone(),
        kind: Some(match completion.kind {
            CompletionKind::Value => CompletionItemKind::VARIABLE,
            CompletionKind::Block => CompletionItemKind::REFERENCE,
            CompletionKind::Function => CompletionItemKind::FUNCTION,
            CompletionKind::Global => CompletionItemKind::CONSTANT,
            CompletionKind::Type => CompletionItemKind::STRUCT,
            CompletionKind::Keyword => CompletionItemKind::KEYWORD,
        }),
        detail: completion.detail,
        documentation: completion.documentation.map(|text| {
            Documentation::MarkupContent(create_markup_content(
                document.client_capabilities.supports_markdown_completion,
                text,
            ))
        }),
        sort_text: Some(format!("{rank:04}")),
        text_edit: Some(TextEdit::new(word, completion.text).into()),
        additional_text_edits: completion.declaration_edit.map(|edit| document.to_lsp_text_edits(vec![edit])),
        ..CompletionItem::default()
    };
    let items = completions.items.into_iter().enumerate().map(convert).collect();
    // The items depend on the typed prefix, so the editor must request them again as it grows.
    Some(CompletionList { is_incomplete: true, items }.into())
}
