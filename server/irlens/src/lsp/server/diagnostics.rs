//! Diagnostics, pushed or pulled.
//!
//! In a large document a keystroke checks only the items that it touched. The rest are checked once typing pauses, and
//! the diagnostics are sent again if that changed any.

use std::time::Duration;

use irlens_ir::Severity;
use tower_lsp_server::jsonrpc::{ErrorCode, Result};
use tower_lsp_server::ls_types::notification::{Notification, PublishDiagnostics};
use tower_lsp_server::ls_types::*;

use super::Server;
use crate::lsp::protocol::DocumentSnapshot;

/// Up to this many bytes, a full check is too cheap to defer.
const MAX_EAGER_CHECK_BYTES: usize = 1 << 20;
const FULL_CHECK_DEBOUNCE: Duration = Duration::from_millis(200);
const PROGRESS_DELAY: Duration = Duration::from_millis(400);
/// Every keystroke sends the whole list, and an editor that is sent tens of thousands stalls.
const MAX_PUBLISHED_DIAGNOSTICS: usize = 1000;
/// The limit on infos and hints in a large document.
const MAX_LOW_SEVERITY_DIAGNOSTICS: usize = 100;

impl Server {
    /// Checks the document after a change, and publishes or refreshes its diagnostics.
    pub(super) fn schedule_diagnostics(&self, uri: &Uri) {
        let (server, uri) = (self.clone(), uri.clone());
        let generation = self.get_generation(&uri);
        tokio::spawn(async move {
            let is_current = || server.get_generation(&uri) == generation;
            let uses_pull = server.client_capabilities().supports_pull_diagnostics;
            if !uses_pull && is_current() {
                server.push_diagnostics(&uri).await;
            }
            tokio::time::sleep(FULL_CHECK_DEBOUNCE).await;
            if !is_current() {
                return;
            }
            if server
                .run_unless_edited(&uri, |document| should_defer_full_check(document) && document.run_full_check())
                .await
                == Some(true)
            {
                if uses_pull { server.request_diagnostic_refresh().await } else { server.push_diagnostics(&uri).await }
            }
        });
    }

    async fn push_diagnostics(&self, uri: &Uri) {
        let work = |document: &DocumentSnapshot| {
            let params = PublishDiagnosticsParams::new(
                document.uri.clone(),
                collect_lsp_diagnostics(document),
                Some(document.version),
            );
            serde_json::value::to_raw_value(&params).ok()
        };
        if let Some(params) = self.run_unless_edited(uri, work).await.flatten() {
            self.output.send_notification(PublishDiagnostics::METHOD, params);
        }
    }

    /// The result of `work`, unless the document is edited first.
    async fn run_unless_edited<T: Default + Send + 'static>(
        &self,
        uri: &Uri,
        work: fn(&DocumentSnapshot) -> T,
    ) -> Option<T> {
        let generation = self.get_generation(uri);
        loop {
            match self.with_progress(self.with_snapshot(uri, work)).await {
                _ if self.get_generation(uri) != generation => return None,
                // Work is also cancelled if it waited for a query that failed on another thread.
                Err(error) if error.code == ErrorCode::ContentModified => {}
                outcome => return outcome.ok(),
            }
        }
    }

    pub async fn pull_diagnostics(&self, uri: &Uri) -> Result<DocumentDiagnosticReportResult> {
        let work = |document: &DocumentSnapshot| Some(create_full_report(collect_lsp_diagnostics(document)));
        loop {
            // Not every client retries after `ContentModified`, and the newer diagnostics are a valid response.
            match self.with_progress(self.respond_with(uri, work)).await {
                Err(error) if error.code == ErrorCode::ContentModified => {}
                outcome => return Ok(outcome?.unwrap_or_else(|| create_full_report(Vec::new()))),
            }
        }
    }

    pub(super) async fn request_diagnostic_refresh(&self) {
        let capabilities = self.client_capabilities();
        if capabilities.supports_pull_diagnostics && capabilities.supports_diagnostic_refresh {
            _ = self.client.workspace_diagnostic_refresh().await;
        }
    }

    /// Reports progress if `work` takes longer than [`PROGRESS_DELAY`].
    async fn with_progress<T>(&self, work: impl Future<Output = T>) -> T {
        if !self.client_capabilities().supports_work_done_progress {
            return work.await;
        }
        // The report is a task of its own, so that it ends even if the request is cancelled.
        let (_while_working, mut finished) = tokio::sync::oneshot::channel::<()>();
        let client = self.client.clone();
        tokio::spawn(async move {
            if tokio::time::timeout(PROGRESS_DELAY, &mut finished).await.is_err() {
                let token = ProgressToken::String(format!("irlens/{}", client.next_request_id()));
                if client.create_work_done_progress(token.clone()).await.is_ok() {
                    let progress = client.progress(token, "Checking IR").begin().await;
                    _ = finished.await;
                    progress.finish().await;
                }
            }
        });
        work.await
    }
}

fn create_full_report(items: Vec<Diagnostic>) -> DocumentDiagnosticReportResult {
    let report = FullDocumentDiagnosticReport { result_id: None, items };
    let report =
        RelatedFullDocumentDiagnosticReport { related_documents: None, full_document_diagnostic_report: report };
    DocumentDiagnosticReport::Full(report).into()
}

/// A client that pulls and does not support refresh requests must get all diagnostics in one response.
fn should_defer_full_check(document: &DocumentSnapshot) -> bool {
    document.text().len() > MAX_EAGER_CHECK_BYTES
        && (!document.client_capabilities.supports_pull_diagnostics
            || document.client_capabilities.supports_diagnostic_refresh)
}

fn collect_lsp_diagnostics(document: &DocumentSnapshot) -> Vec<Diagnostic> {
    let mut all = if should_defer_full_check(document) {
        document.compute_edited_diagnostics()
    } else {
        document.compute_diagnostics()
    };
    if document.client_capabilities.supports_diagnostic_tags && document.settings.get_bool("/fadeUnused", true) {
        all.extend(document.find_unused_code_near(document.last_edit_offset));
    }
    let count = all.len();
    let severe_count = all.iter().filter(|diagnostic| diagnostic.severity <= Severity::Warning).count();
    let limit = if document.text().len() > MAX_EAGER_CHECK_BYTES {
        MAX_PUBLISHED_DIAGNOSTICS.min(severe_count + MAX_LOW_SEVERITY_DIAGNOSTICS)
    } else {
        MAX_PUBLISHED_DIAGNOSTICS
    };
    if count > limit {
        let rank = |diagnostic: &irlens_check::Diagnostic| {
            (diagnostic.severity.min(Severity::Info), diagnostic.range().start.abs_diff(document.last_edit_offset))
        };
        all.select_nth_unstable_by_key(limit, rank);
        all.truncate(limit);
        all.sort_by_key(|diagnostic| diagnostic.range().start);
    }
    let omitted = (count > limit).then(|| Diagnostic {
        severity: Some(DiagnosticSeverity::INFORMATION),
        source: Some("irlens".to_owned()),
        message: format!("showing {limit} of {count} findings: the most severe, and those nearest to the last edit"),
        ..Diagnostic::default()
    });
    all.iter().map(|diagnostic| to_lsp_diagnostic(document, diagnostic)).chain(omitted).collect()
}

pub fn to_lsp_diagnostic(document: &DocumentSnapshot, diagnostic: &irlens_check::Diagnostic) -> Diagnostic {
    let related = diagnostic.resolve_related_locations(&document.snapshot).into_iter();
    let related = related
        .map(|(range, message)| DiagnosticRelatedInformation { location: document.to_lsp_location(range), message });
    Diagnostic {
        range: document.to_lsp_range(diagnostic.range()),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Info => DiagnosticSeverity::INFORMATION,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(diagnostic.finding.rule.id.to_owned())),
        source: Some("irlens".to_owned()),
        message: irlens_check::demangle_quoted_names(&diagnostic.render_message(&document.snapshot)),
        related_information: Some(related.collect()),
        tags: (*diagnostic.finding.rule == irlens_check::UNUSED).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    }
}
