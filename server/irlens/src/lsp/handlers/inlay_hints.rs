//! Inlay hints.

use irlens_ide::features::{self, InlayHintConfig};
use irlens_ide::frames;
use tower_lsp_server::ls_types::*;

use super::create_markup_content;
use crate::lsp::protocol::DocumentSnapshot;

pub fn handle_inlay_hints(document: &DocumentSnapshot, range: Range) -> Option<Vec<InlayHint>> {
    let is_enabled = |name: &str| document.settings.get_bool(&format!("/inlayHints/{name}"), true);
    let range = document.to_byte_range(range);
    let kinds = InlayHintConfig {
        demangled_names: is_enabled("demangledNames"),
        source_lines: is_enabled("sourceLines"),
        loop_headers: is_enabled("loopHeaders"),
    };
    let mut hints: Vec<_> = features::compute_inlay_hints(document, range.clone(), kinds)
        .into_iter()
        .map(|hint| (hint.offset, hint.label, None))
        .collect();
    if is_enabled("frames") {
        let items = document.iter_items_in(range.clone());
        hints.extend(
            items
                .flat_map(|item| frames::compute_inlay_hints(&item, &range))
                .map(|hint| (hint.offset, hint.label, Some(hint.markdown))),
        );
    }
    hints.sort_by_key(|hint| hint.0);
    let convert = |(offset, label, tooltip): (usize, String, Option<String>)| InlayHint {
        position: document.to_lsp_position(offset),
        label: label.into(),
        kind: None,
        text_edits: None,
        tooltip: tooltip
            .map(|text| create_markup_content(document.client_capabilities.supports_markdown_hover, text).into()),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    Some(hints.into_iter().map(convert).collect())
}
