//! The passes in a log that changed one function.

use std::ops::Range;

use irlens_ir::{ItemKind, RuleKind, Symbol, format_excerpt};
use irlens_syntax::{Lexer, TokenKind};

use irlens_check::{Diagnostic, Dump, DumpPhase, DumpScope};
use irlens_db::{ItemView, Snapshot};

#[derive(Debug)]
pub struct PassHistory {
    /// The function name, including the `@`.
    pub function: String,
    /// The first entry is the function's first dump in the log.
    pub changes: Vec<PassChange>,
    /// The index of the change that produced the function at the cursor.
    pub current_index: usize,
}

#[derive(Debug)]
pub struct PassChange {
    pub pass: String,
    /// The range of the function after this pass.
    pub range: Range<usize>,
    /// The errors and hazards that first appear after this pass.
    pub introduced_diagnostics: Vec<Diagnostic>,
}

impl PassHistory {
    /// Computes the history of the function at `offset` in a pass log. A banner selects the first function after it.
    pub fn from_offset(snapshot: &Snapshot, offset: usize) -> Option<PassHistory> {
        let current_module = snapshot.get_module_at(offset);
        current_module.section().dump()?;
        let is_function = |item: &ItemView| item.kind == ItemKind::Function;
        let symbol =
            current_module.iter_items_in(offset..current_module.section().ir_range.end).find(is_function)?.symbol?;
        let Symbol::Global(name) = &symbol else { return None };
        let diagnostics = snapshot.compute_diagnostics();

        let mut history = PassHistory { function: symbol.to_string(), changes: Vec::new(), current_index: 0 };
        let mut last: Option<(&Dump, &[u8])> = None;
        let mut loop_passes = Vec::new();
        for module in snapshot.modules() {
            snapshot.unwind_if_cancelled();
            let Some(dump) = module.section().dump() else { continue };
            if dump.scope == DumpScope::Loop
                && dump.may_be_in_function(name)
                && !loop_passes.contains(&dump.pass.as_str())
            {
                loop_passes.push(dump.pass.as_str());
            }
            let Some(item) = module.find_definition(&symbol).filter(is_function) else { continue };
            let text = strip_trailing_comments(item.text);
            let introduced = collect_errors_and_hazards(&diagnostics, &item);
            if !introduced.is_empty() || last.is_none_or(|(_, previous)| has_significant_difference(previous, text)) {
                let pass = format_pass_label(last.map(|(previous, _)| previous), &loop_passes, dump);
                history.changes.push(PassChange {
                    pass,
                    range: item.start..item.start + text.len(),
                    introduced_diagnostics: introduced,
                });
            }
            if module.section_index == current_module.section_index {
                history.current_index = history.changes.len() - 1;
            }
            last = Some((dump, text));
            loop_passes.clear();
        }
        Some(history)
    }
}

/// Names the passes that may have changed the function since the `previous` dump, including loop passes whose dumps
/// contain only a loop.
fn format_pass_label(previous: Option<&Dump>, loop_passes: &[&str], dump: &Dump) -> String {
    let mut passes: Vec<_> = loop_passes.iter().map(|pass| format_excerpt(pass.as_bytes())).collect();
    passes.push(format_excerpt(dump.pass.as_bytes()));
    match (previous, dump.phase) {
        (Some(_), DumpPhase::After) => passes.join(" or "),
        (Some(Dump { phase: DumpPhase::Before, pass, .. }), DumpPhase::Before) => {
            format!("from {} up to {}", format_excerpt(pass.as_bytes()), format_excerpt(dump.pass.as_bytes()))
        }
        _ => format_excerpt(dump.format_phase().as_bytes()),
    }
}

fn collect_errors_and_hazards(diagnostics: &[Diagnostic], item: &ItemView) -> Vec<Diagnostic> {
    let is_error_or_hazard =
        |diagnostic: &&Diagnostic| diagnostic.finding.is_error() || diagnostic.finding.rule.kind == RuleKind::Hazard;
    irlens_check::get_item_diagnostics(diagnostics, item.start).iter().filter(is_error_or_hazard).cloned().collect()
}

/// An item's text includes the comments before the next item.
fn strip_trailing_comments(function: &[u8]) -> &[u8] {
    memchr::memmem::rfind(function, b"\n}").map_or(function, |index| &function[..index + 2])
}

/// Compares tokens, ignoring comments and the numbers of metadata and attribute groups, which each dump reassigns.
fn has_significant_difference(lhs: &[u8], rhs: &[u8]) -> bool {
    fn iter_normalized_tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        Lexer::new(text).filter_map(|token| match token.kind {
            TokenKind::MetadataNumber | TokenKind::AttributeGroup => token.span.get_text(text).get(..1),
            _ => Some(token.span.get_text(text)),
        })
    }
    lhs != rhs && !iter_normalized_tokens(lhs).eq(iter_normalized_tokens(rhs))
}
