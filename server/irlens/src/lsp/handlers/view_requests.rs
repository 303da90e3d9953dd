//! The requests of the editors' views. docs/server.md describes their responses.

use irlens_check::{Diagnostic, get_severity_name};
use irlens_ide::cfg_view::{CfgGraph, GraphTooLargeError, InstructionFilter};
use irlens_ide::frames::{self, FieldView, FrameView, ValueView};
use irlens_ide::pass_history::PassHistory;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Position, Range, TextDocumentIdentifier};

use super::code_actions::REQUEST_FAILED;
use crate::lsp::protocol::DocumentSnapshot;
use crate::lsp::server::Server;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewParams {
    text_document: TextDocumentIdentifier,
    position: Position,
    #[serde(default)]
    all_instructions: bool,
}

impl Server {
    /// `irlens/graph`
    pub async fn handle_graph(&self, params: ViewParams) -> Result<Option<Value>> {
        let filter =
            if params.all_instructions { InstructionFilter::All } else { InstructionFilter::SuspendsAndFindings };
        let graph = self.with_snapshot(&params.text_document.uri, move |document| {
            let item = document.find_item_at(document.to_offset(params.position))?;
            let function = item.function()?;
            let graph = CfgGraph::new(
                &function.get_analyses(item.scope()),
                item.start,
                &document.compute_diagnostics(),
                filter,
            );
            Some(graph_to_json(document, graph))
        });
        let failure =
            |error: GraphTooLargeError| Error { code: REQUEST_FAILED, message: error.to_string().into(), data: None };
        graph.await?.transpose().map_err(failure)
    }

    /// `irlens/frame`
    pub async fn handle_frame(&self, params: ViewParams) -> Result<Option<Value>> {
        self.with_snapshot(&params.text_document.uri, move |document| {
            let item = document.find_item_at(document.to_offset(params.position))?;
            Some(frame_to_json(document, document.to_lsp_range(item.range()), frames::compute_frame_view(&item)?))
        })
        .await
    }

    /// `irlens/passes`
    pub async fn handle_passes(&self, params: ViewParams) -> Result<Option<Value>> {
        let history =
            move |document: &DocumentSnapshot| PassHistory::from_offset(document, document.to_offset(params.position));
        self.with_snapshot(&params.text_document.uri, move |document| {
            Some(history_to_json(document, history(document)?))
        })
        .await
    }
}

fn graph_to_json(document: &DocumentSnapshot, graph: CfgGraph) -> std::result::Result<Value, GraphTooLargeError> {
    let svg = graph.to_svg(&|| document.unwind_if_cancelled())?;
    let blocks = graph.blocks.into_iter().map(|block| {
        json!({"name": block.name, "text": document.text().get_slice(block.range.clone()), "range": document.to_lsp_range(block.range)})
    });
    let findings = graph.findings.into_iter().map(|(diagnostic, evidence)| {
        let mut finding = finding_to_json(document, &diagnostic);
        finding["evidence"] = json!({"blocks": evidence.blocks, "edges": evidence.edges, "rows": evidence.rows});
        finding
    });
    Ok(json!({
        "function": graph.function,
        "range": document.to_lsp_range(graph.range),
        "svg": svg,
        "blocks": Value::from_iter(blocks),
        "rows": Vec::from_iter(graph.rows.into_iter().map(|row| document.to_lsp_range(row.range))),
        "findings": Value::from_iter(findings),
    }))
}

fn frame_to_json(document: &DocumentSnapshot, range: Range, frame: FrameView) -> Value {
    let value_json = |field: &FieldView, value: &ValueView| {
        let kind = value.range.as_ref().map(|_| field.kind.to_owned());
        let variable = value.variable.as_ref().map(|name| format!("variable {name}"));
        json!({
            "name": value.name,
            "detail": Vec::from_iter([variable, kind, Some(value.ty.clone())].into_iter().flatten()).join(", "),
            "range": value.range.clone().map(|range| document.to_lsp_range(range)),
            "liveAcross": Vec::from_iter(value.live_across.iter().cloned().flatten()),
        })
    };
    let fields = frame.fields.iter().map(|field| {
        let values = field.values.iter().map(|value| value_json(field, value));
        json!({"offset": field.offset, "size": field.size, "values": Value::from_iter(values)})
    });
    let suspends = frame
        .suspends
        .iter()
        .map(|suspend| json!({"name": suspend.name, "range": document.to_lsp_range(suspend.range.clone())}));
    json!({
        "function": format!("@{}", frame.function),
        "range": range,
        "size": frame.size,
        "align": frame.align,
        "isUnsplittable": frame.is_unsplittable,
        "suspends": Value::from_iter(suspends),
        "fields": Value::from_iter(fields),
    })
}

fn history_to_json(document: &DocumentSnapshot, history: PassHistory) -> Value {
    let steps = history.changes.into_iter().map(|step| {
        let introduced = step.introduced_diagnostics.iter().map(|diagnostic| finding_to_json(document, diagnostic));
        json!({"pass": step.pass, "range": document.to_lsp_range(step.range), "introduced": Value::from_iter(introduced)})
    });
    json!({"function": history.function, "steps": Value::from_iter(steps), "current": history.current_index})
}

fn finding_to_json(document: &DocumentSnapshot, diagnostic: &Diagnostic) -> Value {
    json!({
        "code": diagnostic.finding.rule.id,
        "message": diagnostic.render_message(&document.snapshot),
        "severity": get_severity_name(diagnostic.severity),
        "range": document.to_lsp_range(diagnostic.range()),
    })
}
