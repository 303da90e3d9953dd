//! Requests that span documents: definitions in other `.ll` files or in the source, and workspace symbols.

use std::path::{Path, PathBuf};

use irlens_ide::features::{self, Definition, OutlineEntry, SourceLocation};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use crate::lsp::protocol::uri::uri_to_path;
use crate::lsp::protocol::{DocumentSnapshot, to_symbol_information};
use crate::lsp::server::Server;
use crate::lsp::workspace::MAX_WORKSPACE_SYMBOLS;

/// Whether each word of the query is in the name or in the demangled name.
fn matches_query(query: &str, name: &str, demangled: Option<&String>) -> bool {
    let (name, demangled) = (name.to_lowercase(), demangled.map(|name| name.to_lowercase()).unwrap_or_default());
    query.split_whitespace().all(|word| name.contains(word) || demangled.contains(word))
}

impl Server {
    /// Open documents count as the editor has them, and come first.
    async fn find_symbols(
        &self,
        is_requested: impl Fn(&str, Option<&String>) -> bool + Clone + Send + 'static,
    ) -> Vec<SymbolInformation> {
        let in_document = is_requested.clone();
        let documents = self.map_open_documents(move |document: &DocumentSnapshot| {
            let entries = features::collect_definitions(document)
                .into_iter()
                .filter(|entry| in_document(&entry.name, entry.detail.as_ref()));
            let symbol = |entry: OutlineEntry| {
                to_symbol_information(&entry, document.to_lsp_location(entry.name_range.clone()), entry.detail.clone())
            };
            vec![(uri_to_path(&document.uri), entries.take(MAX_WORKSPACE_SYMBOLS).map(symbol).collect::<Vec<_>>())]
        });
        let (paths, found): (Vec<_>, Vec<_>) = documents.await.into_iter().unzip();
        let (workspace, encoding, open) =
            (self.workspace.clone(), self.client_capabilities().encoding, paths.into_iter().flatten().collect());
        let search = move || {
            workspace.search_symbols(
                |symbol| is_requested(&symbol.name, symbol.container_name.as_ref()),
                &open,
                encoding,
            )
        };
        let on_disk = tokio::task::spawn_blocking(search).await.unwrap_or_default();
        found.into_iter().flatten().chain(on_disk).take(MAX_WORKSPACE_SYMBOLS).collect()
    }

    pub async fn handle_workspace_symbol(&self, query: String) -> Vec<SymbolInformation> {
        let query = query.to_lowercase();
        self.find_symbols(move |name, demangled| matches_query(&query, name, demangled)).await
    }

    pub async fn handle_goto_definition(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let lookup = self.with_snapshot(&params.text_document.uri, move |document| {
            let offset = document.to_offset(params.position);
            match features::find_definition(document, offset) {
                None => (None, None),
                Some(Definition::InFile(range)) => (Some(document.to_lsp_location(range)), None),
                Some(Definition::Source(location)) => (resolve_source_location(&location, &document.uri), None),
                // A use leads to the declaration at once; only from there is the workspace searched.
                Some(Definition::External { name, declaration }) => {
                    let is_on_declaration =
                        declaration.as_ref().is_none_or(|range| range.start <= offset && offset <= range.end);
                    let searches_workspace = is_on_declaration && !name.starts_with("llvm.");
                    (
                        declaration.map(|range| document.to_lsp_location(range)),
                        searches_workspace.then(|| format!("@{name}")),
                    )
                }
            }
        });
        let (local, external) = lookup.await?;
        let external_symbols = match external {
            Some(expected) => self.find_symbols(move |name, _| name == expected).await,
            None => Vec::new(),
        };
        let locations: Vec<_> = external_symbols.into_iter().map(|symbol| symbol.location).collect();
        Ok(if locations.is_empty() { local.map(Into::into) } else { Some(locations.into()) })
    }
}

/// Where the compiler saw the file; or, if it was built elsewhere, the same file next to the IR.
fn resolve_source_location(location: &SourceLocation, ir: &Uri) -> Option<Location> {
    let ir_directory = uri_to_path(ir).and_then(|path| Some(path.parent()?.to_owned())).unwrap_or_default();
    let file = Path::new(&location.file);
    let candidates = [
        ir_directory.join(&location.directory).join(file),
        ir_directory.join(file),
        ir_directory.join(file.file_name()?),
    ];
    // On Windows, merely looking at a network path logs on to that host.
    let is_local = |path: &PathBuf| !path.to_string_lossy().replace('/', "\\").starts_with("\\\\");
    let path = candidates.into_iter().filter(is_local).find(|path| path.is_absolute() && path.is_file())?;
    let position = Position::new(location.line.saturating_sub(1), location.column.saturating_sub(1));
    Some(Location::new(Uri::from_file_path(path)?, Range::new(position, position)))
}
