//! Quick fixes for invalid IR and legacy IR syntax.
//!
//! The submodules generate candidates without validating them. A candidate is offered only if applying it reduces the
//! number of errors of the finding's rule.

mod declarations;
mod operand_types;
mod struct_inference;
mod structure;
mod text;
mod typo_correction;
mod unused;
mod upgrade;
pub(crate) mod use_list_orders;

use irlens_ir::parse::{self, rules};
use irlens_ir::{Finding, ItemKind, ModuleContext, Rule, TextEdit};
use irlens_rewrite::{ExtendedContext, apply_edits, detect_line_ending};

use irlens_check::UNUSED;
pub(crate) use upgrade::compute_upgrade_edits;
pub use upgrade::upgrade_module;

use crate::code_action::{Action, ActionEffect, ActionKind};
use irlens_db::ItemView;

/// The request of the deferred action that upgrades a module.
pub(crate) const UPGRADE_REQUEST: &str = "upgrade";

#[derive(Default)]
struct FixCandidate {
    title: String,
    /// Sorted by offset.
    edits: Vec<TextEdit>,
    /// Declarations to insert before the item, one per line.
    declarations: Vec<String>,
    /// The fix guesses the intended semantics, so it is never marked as preferred.
    is_speculative: bool,
}

impl FixCandidate {
    fn new(title: impl Into<String>, edits: Vec<TextEdit>) -> FixCandidate {
        FixCandidate { title: title.into(), edits, ..FixCandidate::default() }
    }
}

/// Computes the fixes that are not attached to `finding` itself, ordered by the number of remaining errors.
pub(crate) fn compute_finding_fixes(item: &ItemView, finding: &Finding) -> Vec<Action> {
    let rule = finding.rule;
    if *rule == rules::OLDER_IR
        || rule.id == "missing-presplit"
            && item.function().is_some_and(|function| {
                function.signature().attributes.function.get_string("coroutine.presplit").is_some()
            })
    {
        let effect = ActionEffect::Deferred { offset: item.start, request: UPGRADE_REQUEST.to_owned() };
        return vec![Action::new("Upgrade this module to LLVM 23", ActionKind::QuickFix, effect)];
    }
    if *rule == UNUSED {
        return Vec::from_iter(
            unused::propose_removal(item, finding).map(|candidate| create_fix_action(item, candidate)),
        );
    }
    let candidates = match rule.id {
        "undefined-name" => [
            typo_correction::propose_typo_corrections,
            declarations::propose_declarations,
            structure::propose_missing_block,
        ]
        .into_iter()
        .flat_map(|propose| propose(item, finding))
        .collect(),
        "numbering" => structure::propose_renumbering(item),
        "duplicate-name" => structure::propose_duplicate_rename(item, finding),
        "missing-terminator" => structure::propose_terminators(item, finding),
        "type-mismatch" | "operand-type" | "invalid-call" | "invalid-intrinsic" | "invalid-index" => {
            operand_types::propose_type_fixes(item, finding)
        }
        _ => Vec::new(),
    };
    if candidates.is_empty() {
        return Vec::new();
    }
    let before = count_errors_after_fix(item, &FixCandidate::default(), rule);
    let mut ranked: Vec<_> =
        candidates.into_iter().map(|fix| (count_errors_after_fix(item, &fix, rule), fix)).collect();
    // Fixing a name or a terminator enables further checks, which may reveal existing errors.
    let may_reveal_errors = matches!(rule.id, "undefined-name" | "missing-terminator");
    ranked.retain(|(after, _)| after.same_rule < before.same_rule && (may_reveal_errors || after.total < before.total));
    ranked.sort_by_key(|(after, _)| after.total);
    let min_error_count =
        ranked.first().map(|(after, _)| after.total).filter(|&min_error_count| min_error_count < before.total);
    ranked.retain(|(after, _)| min_error_count.is_none() || after.total < before.total);
    let is_unique = ranked.iter().filter(|(_, candidate)| !candidate.is_speculative).count() == 1;
    ranked
        .into_iter()
        .map(|(_, candidate)| Action {
            is_preferred: is_unique && !candidate.is_speculative,
            ..create_fix_action(item, candidate)
        })
        .collect()
}

struct ErrorCounts {
    total: usize,
    same_rule: usize,
}

fn count_errors_after_fix(item: &ItemView, candidate: &FixCandidate, rule: &Rule) -> ErrorCounts {
    item.module.snapshot.unwind_if_cancelled();
    let mut context = ExtendedContext::new(item.scope());
    candidate.declarations.iter().for_each(|line| context.add_items(line.as_bytes()));
    let findings = collect_errors(item.kind, &apply_edits(item.text, &candidate.edits), &context);
    ErrorCounts { total: findings.len(), same_rule: findings.iter().filter(|finding| finding.rule == rule).count() }
}

fn collect_errors(kind: ItemKind, text: &[u8], context: &dyn ModuleContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    irlens_verify::verify_item(&parse::parse_item(kind, text, context, &mut findings), context, &mut findings);
    findings.retain(Finding::is_error);
    findings
}

fn create_fix_action(item: &ItemView, candidate: FixCandidate) -> Action {
    let mut edits = Vec::new();
    if !candidate.declarations.is_empty() {
        let line_end = String::from_utf8_lossy(detect_line_ending(item.text));
        let offset = find_leading_comment_start(item);
        edits.push(irlens_db::TextEdit {
            range: offset..offset,
            text: candidate.declarations.join(&line_end) + &line_end + &line_end,
        });
    }
    edits.extend(candidate.edits.iter().map(|edit| item.to_file_edit(edit)));
    Action::new(candidate.title, ActionKind::QuickFix, ActionEffect::Edits(edits))
}

/// Returns the start of the comment lines directly before `item`, so that an insertion does not separate them from it.
fn find_leading_comment_start(item: &ItemView) -> usize {
    let text = item.module.snapshot.text();
    let preceding_lines = (0..text.get_line_index(item.start)).rev().map(|line| text.get_line_range(line));
    let module_start = item.module.section().ir_range.start;
    let comments = preceding_lines
        .take_while(|line| line.start > module_start && text.get_slice(line.clone()).trim_start().starts_with(';'));
    comments.last().map_or(item.start, |line| line.start)
}
