//! One version of one document, with the conversions between offsets and the protocol.

use std::ops::{self, Deref};
use std::sync::Arc;

use irlens_db::{DocumentText, Encoding, Snapshot};
use tower_lsp_server::ls_types::*;

use super::capabilities::NegotiatedCapabilities;
use super::configuration::Configuration;

pub struct DocumentSnapshot {
    pub snapshot: Snapshot,
    /// As the client sent it.
    pub uri: Uri,
    pub version: i32,
    /// Differs for any two texts or settings that the server has seen, unlike `version`, which a reopening repeats.
    pub generation: u64,
    /// Where the user last typed.
    pub last_edit_offset: usize,
    pub client_capabilities: Arc<NegotiatedCapabilities>,
    pub settings: Arc<Configuration>,
}

impl Deref for DocumentSnapshot {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl DocumentSnapshot {
    pub fn to_offset(&self, position: Position) -> usize {
        self.to_byte_range(Range::new(position, position)).start
    }

    pub fn to_byte_range(&self, range: Range) -> ops::Range<usize> {
        to_byte_range(self.text(), range, self.client_capabilities.encoding)
    }

    pub fn to_lsp_position(&self, offset: usize) -> Position {
        let position = self.text().offset_to_position(offset, self.client_capabilities.encoding);
        Position::new(position.line, position.column)
    }

    pub fn to_lsp_range(&self, range: ops::Range<usize>) -> Range {
        Range::new(self.to_lsp_position(range.start), self.to_lsp_position(range.end))
    }

    pub fn to_lsp_location(&self, range: ops::Range<usize>) -> Location {
        Location::new(self.uri.clone(), self.to_lsp_range(range))
    }

    pub fn to_lsp_text_edits(&self, edits: Vec<irlens_db::TextEdit>) -> Vec<TextEdit> {
        edits.into_iter().map(|edit| TextEdit::new(self.to_lsp_range(edit.range), edit.text)).collect()
    }

    /// Names the version where the client understands that, so that it refuses to apply the edit to a later one.
    pub fn to_workspace_edit(&self, edits: Vec<irlens_db::TextEdit>) -> WorkspaceEdit {
        let edits = self.to_lsp_text_edits(edits);
        if !self.client_capabilities.supports_document_changes {
            return WorkspaceEdit::new([(self.uri.clone(), edits)].into());
        }
        let text_document = OptionalVersionedTextDocumentIdentifier::new(self.uri.clone(), self.version);
        let change = TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() };
        WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![change])), ..WorkspaceEdit::default() }
    }
}

/// A range that runs backwards is reversed.
pub fn to_byte_range(text: &DocumentText, range: Range, encoding: Encoding) -> ops::Range<usize> {
    let offset = |position: Position| {
        text.position_to_offset(irlens_db::Position { line: position.line, column: position.character }, encoding)
    };
    let (start, end) = (offset(range.start), offset(range.end));
    start.min(end)..start.max(end)
}
