//! Semantic tokens.

use std::sync::{Mutex, PoisonError};

use irlens_ide::features::{self, HighlightKind};
use tower_lsp_server::ls_types::*;

use crate::lsp::protocol::DocumentSnapshot;

/// Above this, only range requests get tokens: the tokens of a whole file would take longer to send than to compute.
const MAX_FULL_TOKENS_BYTES: usize = 2 << 20;

const TOKEN_TYPES: [SemanticTokenType; 5] = [
    SemanticTokenType::PARAMETER,
    SemanticTokenType::VARIABLE,
    SemanticTokenType::new("label"),
    SemanticTokenType::STRUCT,
    SemanticTokenType::FUNCTION,
];
const TOKEN_MODIFIERS: [SemanticTokenModifier; 4] = [
    SemanticTokenModifier::DEFINITION,
    SemanticTokenModifier::STATIC,
    SemanticTokenModifier::READONLY,
    SemanticTokenModifier::DEFAULT_LIBRARY,
];

/// The tokens of a whole document, with their id.
type CachedTokens = (String, Vec<SemanticToken>);

/// The last response. One is enough, since deltas are requested for the document that is being edited.
static LAST_TOKENS: Mutex<Option<CachedTokens>> = Mutex::new(None);

pub(super) fn create_options() -> SemanticTokensOptions {
    SemanticTokensOptions {
        legend: SemanticTokensLegend { token_types: TOKEN_TYPES.into(), token_modifiers: TOKEN_MODIFIERS.into() },
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Delta { delta: Some(true) }),
        ..SemanticTokensOptions::default()
    }
}

fn encode_tokens(document: &DocumentSnapshot, range: std::ops::Range<usize>) -> Vec<SemanticToken> {
    let mut last = Position::default();
    let tokens = features::compute_highlights(document, range).into_iter().filter_map(|highlight| {
        // An index into `TOKEN_TYPES`, and bits for `TOKEN_MODIFIERS`.
        let (token_type, modifiers) = match highlight.kind {
            HighlightKind::Argument => (0, 0),
            HighlightKind::Value => (1, 0),
            HighlightKind::Variable => (1, 0b0010),
            HighlightKind::Constant => (1, 0b0110),
            HighlightKind::Block => (2, 0),
            HighlightKind::Type => (3, 0),
            HighlightKind::Function => (4, 0),
            HighlightKind::Intrinsic => (4, 0b1000),
        };
        let Range { start, end } =
            Some(document.to_lsp_range(highlight.range)).filter(|range| range.start.line == range.end.line)?;
        let before = std::mem::replace(&mut last, start);
        Some(SemanticToken {
            delta_line: start.line - before.line,
            delta_start: start.character - if start.line == before.line { before.character } else { 0 },
            length: end.character - start.character,
            token_type,
            token_modifiers_bitset: modifiers | u32::from(highlight.is_definition),
        })
    });
    tokens.collect()
}

pub fn handle_semantic_tokens_range(document: &DocumentSnapshot, range: Range) -> Option<SemanticTokensRangeResult> {
    Some(SemanticTokens { result_id: None, data: encode_tokens(document, document.to_byte_range(range)) }.into())
}

/// The tokens of the whole document, and the cached tokens that they replace.
fn compute_and_cache_tokens(document: &DocumentSnapshot) -> Option<(SemanticTokens, Option<CachedTokens>)> {
    let length = Some(document.text().len()).filter(|&length| length <= MAX_FULL_TOKENS_BYTES)?;
    let (id, data) = (document.generation.to_string(), encode_tokens(document, 0..length));
    let previous = LAST_TOKENS.lock().unwrap_or_else(PoisonError::into_inner).replace((id.clone(), data.clone()));
    Some((SemanticTokens { result_id: Some(id), data }, previous))
}

pub fn handle_semantic_tokens_full(document: &DocumentSnapshot) -> Option<SemanticTokensResult> {
    Some(compute_and_cache_tokens(document)?.0.into())
}

pub fn handle_semantic_tokens_delta(
    document: &DocumentSnapshot,
    previous_id: &str,
) -> Option<SemanticTokensFullDeltaResult> {
    const INTEGERS_PER_TOKEN: usize = 5;
    let (tokens, previous) = compute_and_cache_tokens(document)?;
    let Some((_, old)) = previous.filter(|(id, _)| id == previous_id) else { return Some(tokens.into()) };
    let new = &tokens.data;
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let edit = SemanticTokensEdit {
        start: (head * INTEGERS_PER_TOKEN) as u32,
        delete_count: ((old.len() - head - tail) * INTEGERS_PER_TOKEN) as u32,
        data: Some(new[head..new.len() - tail].to_vec()),
    };
    Some(SemanticTokensDelta { result_id: tokens.result_id, edits: vec![edit] }.into())
}
