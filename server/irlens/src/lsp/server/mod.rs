//! The server's state: the open documents, and the snapshots on which requests run.

mod diagnostics;
mod respond;
mod settings;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use irlens_check::MAX_FILE_BYTES;
use irlens_db::{Document, Interrupted};
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::notification::{Notification, PublishDiagnostics};
use tower_lsp_server::ls_types::*;

pub use self::diagnostics::to_lsp_diagnostic;
use super::protocol::{Configuration, DocumentSnapshot, NegotiatedCapabilities, to_byte_range, uri};
use super::transport::MessageWriter;
use super::workspace::Workspace;

#[derive(Clone)]
pub struct Server {
    pub client: Client,
    output: MessageWriter,
    pub workspace: Arc<Workspace>,
    state: Arc<Mutex<ServerState>>,
}

/// Only the connection's thread locks this, and never across an `.await`.
#[derive(Default)]
struct ServerState {
    pub client_capabilities: Arc<NegotiatedCapabilities>,
    pub settings: Arc<Configuration>,
    pub documents: BTreeMap<Vec<u8>, OpenDocument>,
    last_generation: u64,
}

struct OpenDocument {
    pub document: Document,
    pub uri: Uri,
    pub generation: u64,
    version: i32,
    last_edit_offset: usize,
}

impl ServerState {
    pub fn next_generation(&mut self) -> u64 {
        self.last_generation += 1;
        self.last_generation
    }

    fn create_snapshot(&self, open: &OpenDocument) -> DocumentSnapshot {
        DocumentSnapshot {
            snapshot: open.document.snapshot(),
            uri: open.uri.clone(),
            version: open.version,
            generation: open.generation,
            last_edit_offset: open.last_edit_offset,
            client_capabilities: self.client_capabilities.clone(),
            settings: self.settings.clone(),
        }
    }
}

impl Server {
    pub fn new(client: Client, output: MessageWriter) -> Server {
        Server { client, output, workspace: Arc::default(), state: Arc::default() }
    }

    fn lock_state(&self) -> MutexGuard<'_, ServerState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn client_capabilities(&self) -> Arc<NegotiatedCapabilities> {
        self.lock_state().client_capabilities.clone()
    }

    /// Records the client's capabilities and settings, and returns the capabilities that do not belong to one feature.
    pub fn initialize_state(&self, params: InitializeParams) -> ServerCapabilities {
        let mut state = self.lock_state();
        state.client_capabilities = Arc::new(NegotiatedCapabilities::new(params.capabilities));
        state.settings = Arc::new(Configuration::new(params.initialization_options.unwrap_or_default()));
        state.client_capabilities.create_base_server_capabilities()
    }

    /// Runs `work` on the document as it is now, on another thread. The next edit cancels it, as does the client, and
    /// a panic fails this request alone. A document that is not open gives the default result.
    pub async fn with_snapshot<T: Default + Send + 'static>(
        &self,
        uri: &Uri,
        work: impl FnOnce(&DocumentSnapshot) -> T + Send + 'static,
    ) -> Result<T> {
        let document = {
            let state = self.lock_state();
            state.documents.get(&uri::to_document_key(uri)).map(|open| state.create_snapshot(open))
        };
        let Some(document) = document else { return Ok(T::default()) };
        let _cancel_when_dropped = document.cancel_on_drop();
        match tokio::task::spawn_blocking(move || document.catch_interruption(|| work(&document))).await {
            Ok(Ok(result)) => Ok(result),
            Ok(Err(Interrupted::Cancelled)) => Err(Error::content_modified()),
            Ok(Err(Interrupted::Panicked)) | Err(_) => {
                self.log_panic(uri);
                Err(Error::internal_error())
            }
        }
    }

    fn get_generation(&self, uri: &Uri) -> Option<u64> {
        Some(self.lock_state().documents.get(&uri::to_document_key(uri))?.generation)
    }

    pub fn open_document(&self, item: TextDocumentItem) {
        self.remove_document(&item.uri);
        if item.text.len() > MAX_FILE_BYTES {
            return self.report_oversized_document(&item.uri);
        }
        let mut state = self.lock_state();
        let document = Document::new(item.text, state.settings.check_settings.clone());
        let open = OpenDocument {
            document,
            uri: item.uri.clone(),
            generation: state.next_generation(),
            version: item.version,
            last_edit_offset: 0,
        };
        state.documents.insert(uri::to_document_key(&item.uri), open);
        drop(state);
        self.schedule_diagnostics(&item.uri);
    }

    pub fn change_document(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        let mut state = self.lock_state();
        let (generation, encoding, checks) =
            (state.next_generation(), state.client_capabilities.encoding, state.settings.check_settings.clone());
        let Some(open) = state.documents.get_mut(&uri::to_document_key(&uri)) else { return };
        (open.version, open.generation) = (version, generation);
        for change in params.content_changes {
            let mut text = open.document.text().clone();
            let range = change.range.map_or(0..text.len(), |range| to_byte_range(&text, range, encoding));
            if text.len() - range.len() + change.text.len() > MAX_FILE_BYTES {
                drop(state);
                self.remove_document(&uri);
                return self.report_oversized_document(&uri);
            }
            open.last_edit_offset = range.start;
            if catch_unwind(AssertUnwindSafe(|| open.document.apply_edit(range.clone(), &change.text))).is_err() {
                // The edit may be partly applied, and the client assumes that all of it is.
                self.log_panic(&uri);
                text.replace_range(range, &change.text);
                open.document = Document::new(text.get_slice(0..text.len()).into_owned(), checks.clone());
            }
        }
        drop(state);
        self.schedule_diagnostics(&uri);
    }

    pub fn close_document(&self, uri: Uri) {
        self.remove_document(&uri);
        if !self.client_capabilities().supports_pull_diagnostics {
            self.output
                .send_notification(PublishDiagnostics::METHOD, PublishDiagnosticsParams::new(uri, Vec::new(), None));
        }
    }

    fn remove_document(&self, uri: &Uri) {
        if let Some(mut open) = self.lock_state().documents.remove(&uri::to_document_key(uri)) {
            tokio::task::spawn_blocking(move || open.document.cancel_snapshots());
        }
    }

    fn report_oversized_document(&self, uri: &Uri) {
        let (client, limit) = (self.client.clone(), MAX_FILE_BYTES >> 30);
        let message = format!("{} is larger than {limit} GiB, the maximum size of an input", uri.as_str());
        tokio::spawn(async move { client.show_message(MessageType::ERROR, message).await });
    }

    /// The panic message and its source location are already on standard error.
    fn log_panic(&self, uri: &Uri) {
        let (client, version) = (self.client.clone(), env!("CARGO_PKG_VERSION"));
        let message = format!("irlens {version} failed on {}; please report this with the lines above", uri.as_str());
        tokio::spawn(async move { client.log_message(MessageType::ERROR, message).await });
    }

    /// Runs `work` on each open document in turn. A document that is edited meanwhile is skipped.
    pub async fn map_open_documents<T: Send + 'static>(
        &self,
        work: impl Fn(&DocumentSnapshot) -> Vec<T> + Clone + Send + 'static,
    ) -> Vec<T> {
        let uris: Vec<Uri> = self.lock_state().documents.values().map(|open| open.uri.clone()).collect();
        let mut all = Vec::new();
        for uri in uris {
            all.extend(self.with_snapshot(&uri, work.clone()).await.unwrap_or_default());
        }
        all
    }
}
