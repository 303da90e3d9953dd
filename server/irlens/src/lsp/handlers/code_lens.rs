//! The lens on each coroutine.

use serde_json::json;
use tower_lsp_server::ls_types::{CodeLens, Command};

use crate::lsp::protocol::DocumentSnapshot;

pub fn handle_code_lens(document: &DocumentSnapshot) -> Option<Vec<CodeLens>> {
    document.settings.get_bool("/codeLens/frames", true).then_some(())?;
    let lenses = irlens_ide::frames::compute_code_lenses(document).into_iter().map(|lens| {
        let range = document.to_lsp_range(lens.range);
        let arguments = Some(vec![json!(document.uri), json!(range.start)]);
        let command = Command { title: lens.title, command: "irlens.showFrame".to_owned(), arguments };
        CodeLens { range, command: Some(command), data: None }
    });
    Some(lenses.collect())
}
