//! Verifies the result of a rewrite, which must add no error, invalid debug info, legacy syntax or hazard.

use std::cell::LazyCell;
use std::sync::OnceLock;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Finding, Item, ItemKind, ModuleContext, RuleKind, parse};

use crate::{RewriteError, Rewriter};

/// The size from which verifying an item costs more than dispatching it to another thread.
const MIN_PARALLEL_ITEM_BYTES: usize = 16 << 10;

impl Rewriter<'_> {
    /// `items` are the rewritten function and the items that the rewrite adds.
    pub(crate) fn check_result(&self, items: &[(ItemKind, &[u8])]) -> Result<(), RewriteError> {
        let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
        if items.iter().filter(|(_, text)| text.len() >= MIN_PARALLEL_ITEM_BYTES).count() > 1 {
            let extend_context = self.extended.create_factory();
            self.context.run_in_parallel(items.len(), &|context, index| {
                results[index].get_or_init(|| verify_item(items[index], &extend_context(context)));
            });
        }
        let original_findings = LazyCell::new(|| verify_item((ItemKind::Function, &self.original.text), self.context));
        let is_new = |finding: &&Finding| {
            finding.is_error() || !original_findings.iter().any(|original| original.rule == finding.rule)
        };
        for (&item, findings) in items.iter().zip(&results) {
            let findings = findings.get_or_init(|| verify_item(item, &self.extended));
            let Some(finding) = findings.iter().find(is_new) else { continue };
            // Line numbers in the result do not correspond to the input.
            let message = irlens_ir::resolve_lines(&finding.message, |_| '?');
            let description = format!("at `{}`: {message}", irlens_ir::format_excerpt(finding.span.get_text(item.1)));
            return Err(match finding.rule.kind {
                // A correct transform can expose a hazard that was hidden by memory accesses.
                RuleKind::Hazard => {
                    RewriteError::Unsupported(format!("the result would have a coroutine hazard {description}"))
                }
                _ => RewriteError::InvalidResult(description),
            });
        }
        Ok(())
    }
}

/// The findings of the parser, the verifier and the hazard checks.
fn verify_item((kind, text): (ItemKind, &[u8]), context: &dyn ModuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    match parse::parse_item(kind, text, context, &mut findings) {
        Item::Function(function) => {
            let analyses = FunctionAnalyses::new(&function, context);
            irlens_verify::verify_function(&analyses, &mut findings);
            if !findings.iter().any(Finding::is_error) {
                irlens_verify::hazards::check_hazards(&analyses, &mut findings);
            }
        }
        item => irlens_verify::verify_item(&item, context, &mut findings),
    }
    findings
}
