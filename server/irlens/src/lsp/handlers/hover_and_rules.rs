//! Hovers, and the rule pages for a client to show.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use crate::lsp::protocol::DocumentSnapshot;
use crate::lsp::server::Server;

pub fn handle_hover(document: &DocumentSnapshot, position: Position) -> Option<Hover> {
    let hover = irlens_ide::compute_hover(document, document.to_offset(position))?;
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown });
    Some(Hover { contents, range: Some(document.to_lsp_range(hover.range)) })
}

#[derive(Deserialize)]
pub struct ExplainParams {
    rule: String,
}

impl Server {
    /// `irlens/rules`
    pub async fn handle_rules(&self, _: Value) -> Result<Value> {
        Ok(irlens_check::get_all_rules().iter().map(|rule| json!({"id": rule.id, "summary": rule.summary})).collect())
    }

    /// `irlens/explain`
    pub async fn handle_explain(&self, params: ExplainParams) -> Result<String> {
        let rule = irlens_check::find_rule_including_unlisted(&params.rule);
        rule.map(irlens_check::render_rule_page)
            .ok_or_else(|| Error::invalid_params(format!("there is no rule `{}`", params.rule)))
    }
}
