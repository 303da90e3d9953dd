//! Outline entries as the protocol's symbols.

use irlens_ide::features::{OutlineEntry, OutlineKind};
use tower_lsp_server::ls_types::*;

pub fn to_lsp_symbol_kind(kind: OutlineKind) -> SymbolKind {
    match kind {
        OutlineKind::Section => SymbolKind::MODULE,
        OutlineKind::Function => SymbolKind::FUNCTION,
        OutlineKind::Declaration => SymbolKind::INTERFACE,
        OutlineKind::Variable => SymbolKind::VARIABLE,
        OutlineKind::Type => SymbolKind::STRUCT,
        OutlineKind::Block => SymbolKind::NAMESPACE,
        OutlineKind::Other => SymbolKind::PROPERTY,
    }
}

#[expect(deprecated, reason = "the protocol's type still has the field")]
pub fn to_symbol_information(
    entry: &OutlineEntry,
    location: Location,
    container_name: Option<String>,
) -> SymbolInformation {
    SymbolInformation {
        name: entry.name.clone(),
        kind: to_lsp_symbol_kind(entry.kind),
        tags: None,
        deprecated: None,
        location,
        container_name,
    }
}
