//! The language server: it routes each LSP request to its handler.

mod handlers;
mod protocol;
mod server;
#[cfg(test)]
mod tests;
mod transport;
mod workspace;

use std::io;

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{LanguageServer, LspService, LspServiceBuilder};

use self::server::Server;
use self::transport::MessageWriter;

/// Serves on standard input and output, and returns whether the client sent `shutdown`.
pub fn main() -> anyhow::Result<bool> {
    let output = MessageWriter::new(io::stdout());
    Ok(transport::run_server(create_service(output.0.clone()), io::stdin(), output)?)
}

fn create_service(output: MessageWriter) -> LspServiceBuilder<Server> {
    LspService::build(|client| Server::new(client, output))
        .custom_method("irlens/rules", Server::handle_rules)
        .custom_method("irlens/explain", Server::handle_explain)
        .custom_method("irlens/graph", Server::handle_graph)
        .custom_method("irlens/frame", Server::handle_frame)
        .custom_method("irlens/passes", Server::handle_passes)
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        #[expect(deprecated, reason = "some clients send only this")]
        let root = params.root_uri.clone();
        let folders = params.workspace_folders.iter().flatten().map(|folder| folder.uri.clone());
        self.workspace.update_root_directories(folders.chain(root.filter(|_| params.workspace_folders.is_none())), []);
        let capabilities = ServerCapabilities {
            hover_provider: Some(true.into()),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
            ..self.initialize_state(params)
        };
        let capabilities = handlers::add_feature_capabilities(capabilities);
        let server_info = ServerInfo { name: "irlens".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) };
        Ok(InitializeResult { capabilities, server_info: Some(server_info), ..InitializeResult::default() })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.load_settings().await;
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.change_settings(params.settings).await;
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.open_document(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.change_document(params);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.close_document(params.text_document.uri);
    }

    async fn diagnostic(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReportResult> {
        self.pull_diagnostics(&params.text_document.uri).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.respond_with(&text_document.uri, move |document| handlers::handle_hover(document, position)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.respond_with(&params.text_document.uri, handlers::handle_code_lens).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.respond_with(&params.text_document.uri, move |document| {
            let extraction =
                handlers::create_extract_action(document, params.range.start, params.context.only.as_deref());
            Some(
                handlers::handle_code_action(document, params.range, params.context.only)
                    .into_iter()
                    .chain(extraction.map(Into::into))
                    .collect(),
            )
        })
        .await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        self.handle_code_action_resolve(action).await
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let uris = |folders: Vec<WorkspaceFolder>| folders.into_iter().map(|folder| folder.uri);
        self.workspace.update_root_directories(uris(params.event.added), uris(params.event.removed));
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.handle_goto_definition(params.text_document_position_params).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<WorkspaceSymbolResponse>> {
        Ok(Some(self.handle_workspace_symbol(params.query).await.into()))
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        self.respond_with(&text_document.uri, move |document| {
            handlers::handle_references(document, position, params.context.include_declaration)
        })
        .await
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.respond_with(&text_document.uri, move |document| handlers::handle_document_highlight(document, position))
            .await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.respond_with(&params.text_document.uri, handlers::handle_document_symbol).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.respond_with(&params.text_document.uri, handlers::handle_folding_range).await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        self.respond_with(&params.text_document.uri, move |document| {
            handlers::handle_selection_range(document, params.positions)
        })
        .await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.respond_with(&text_document.uri, move |document| {
            handlers::handle_prepare_call_hierarchy(document, position)
        })
        .await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.respond_with(&params.item.uri, move |document| {
            handlers::handle_incoming_calls(document, params.item.selection_range.start)
        })
        .await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.respond_with(&params.item.uri, move |document| {
            handlers::handle_outgoing_calls(document, params.item.selection_range.start)
        })
        .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        self.respond_with(&text_document.uri, move |document| handlers::handle_completion(document, position)).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.respond_with(&text_document.uri, move |document| handlers::handle_signature_help(document, position)).await
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.try_respond_with(&params.text_document.uri, move |document| {
            handlers::handle_prepare_rename(document, params.position)
        })
        .await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        self.try_respond_with(&text_document.uri, move |document| {
            handlers::handle_rename(document, position, &params.new_name)
        })
        .await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.respond_with(&params.text_document.uri, |document| handlers::handle_formatting(document, None)).await
    }

    async fn range_formatting(&self, params: DocumentRangeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.respond_with(&params.text_document.uri, move |document| {
            handlers::handle_formatting(document, Some(params.range))
        })
        .await
    }

    async fn on_type_formatting(&self, params: DocumentOnTypeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        self.respond_with(&text_document.uri, move |document| handlers::renumber_on_type(document, position)).await
    }

    async fn will_save_wait_until(&self, params: WillSaveTextDocumentParams) -> Result<Option<Vec<TextEdit>>> {
        self.respond_with(&params.text_document.uri, handlers::renumber_on_save).await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.respond_with(&params.text_document.uri, handlers::handle_semantic_tokens_full).await
    }

    async fn semantic_tokens_full_delta(
        &self,
        params: SemanticTokensDeltaParams,
    ) -> Result<Option<SemanticTokensFullDeltaResult>> {
        self.respond_with(&params.text_document.uri, move |document| {
            handlers::handle_semantic_tokens_delta(document, &params.previous_result_id)
        })
        .await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.respond_with(&params.text_document.uri, move |document| {
            handlers::handle_semantic_tokens_range(document, params.range)
        })
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.respond_with(&params.text_document.uri, move |document| {
            handlers::handle_inlay_hints(document, params.range)
        })
        .await
    }
}
