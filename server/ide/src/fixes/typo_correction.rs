//! Corrects an undefined name to a defined name with a small edit distance.

use irlens_ir::{Finding, Function, Intrinsic, ItemKind, Name, Symbol, is_numbered};
use irlens_syntax::{Lexer, Token};

use super::FixCandidate;
use super::text::create_replacement;
use irlens_db::ItemView;

const MAX_SUGGESTIONS: usize = 3;
/// Computing the edit distance takes quadratic time.
const MAX_NAME_BYTES: usize = 512;

pub(super) fn propose_typo_corrections(item: &ItemView, finding: &Finding) -> Vec<FixCandidate> {
    let Some(token) = Lexer::new(item.text).find(|token| token.span == finding.span) else { return Vec::new() };
    let Some(symbol) = Symbol::from_token(token, item.text) else { return Vec::new() };
    let (sigil, undefined_name, defined_names) = match &symbol {
        Symbol::Global(name) => ('@', name, [collect_global_names(item), collect_intrinsic_names(name)].concat()),
        Symbol::Comdat(name) => ('$', name, collect_defined_names(item, &[ItemKind::Comdat])),
        Symbol::Type(name) => {
            let locals = item.function().and_then(|function| collect_local_names(&function, token));
            ('%', name, locals.unwrap_or_else(|| collect_defined_names(item, &[ItemKind::Type])))
        }
        _ => return Vec::new(),
    };
    if is_numbered(undefined_name) || undefined_name.len() > MAX_NAME_BYTES {
        return Vec::new();
    }
    let max_distance = (undefined_name.len() / 3).clamp(1, 3);
    let similar = defined_names
        .iter()
        .filter(|name| !is_numbered(name) && name.len().abs_diff(undefined_name.len()) <= max_distance);
    let mut matches: Vec<_> = similar
        .map(|name| (compute_edit_distance(name, undefined_name), name))
        .filter(|(distance, _)| *distance <= max_distance)
        .collect();
    matches.sort_unstable();
    matches.dedup();
    let iter_references = || {
        Lexer::new(item.text).filter(|reference| {
            reference.kind == token.kind && Symbol::from_token(*reference, item.text).as_ref() == Some(&symbol)
        })
    };
    let candidates = matches.into_iter().take(MAX_SUGGESTIONS).map(|(distance, name)| {
        let name = format!("{sigil}{name}");
        let edits = iter_references().map(|reference| create_replacement(reference.span, &*name)).collect();
        // Any two single-character names are within this distance.
        FixCandidate {
            is_speculative: distance >= undefined_name.len(),
            ..FixCandidate::new(format!("Change to {name}"), edits)
        }
    });
    candidates.collect()
}

fn compute_edit_distance(lhs: &str, rhs: &str) -> usize {
    if lhs.eq_ignore_ascii_case(rhs) { 0 } else { strsim::osa_distance(lhs, rhs) }
}

/// Returns the locals with the type of the operand at `token`, or `None` if `token` is not an operand.
fn collect_local_names(function: &Function, token: Token) -> Option<Vec<Name>> {
    let ty = &function.operand_pool.iter().find(|operand| operand.span == token.span)?.ty;
    let matching_locals = function.locals().filter(|&(value, _)| function.get_type(value) == ty);
    Some(matching_locals.map(|(_, name)| name.text.clone()).collect())
}

pub(super) fn collect_global_names(item: &ItemView) -> Vec<Name> {
    collect_defined_names(item, &[ItemKind::Function, ItemKind::Declaration, ItemKind::Global])
}

fn collect_defined_names(item: &ItemView, kinds: &[ItemKind]) -> Vec<Name> {
    let symbols =
        item.module.iter_items_of_kind(|kind| kinds.contains(&kind)).filter_map(|definition| definition.symbol);
    let names = symbols.filter_map(|symbol| match symbol {
        Symbol::Global(name) | Symbol::Type(name) | Symbol::Comdat(name) => Some(name),
        _ => None,
    });
    names.collect()
}

/// Returns the intrinsics that share their first letter with `undefined_name`, with its overload suffix appended.
fn collect_intrinsic_names(undefined_name: &str) -> Vec<Name> {
    let Some(prefix) = undefined_name.get(.."llvm.x".len()).filter(|prefix| prefix.starts_with("llvm.")) else {
        return Vec::new();
    };
    let names = Intrinsic::iter_with_prefix(prefix).map(|intrinsic| {
        let suffix = undefined_name
            .match_indices('.')
            .nth(intrinsic.name().matches('.').count())
            .map_or("", |(dot, _)| &undefined_name[dot..]);
        [intrinsic.name(), if intrinsic.is_overloaded() { suffix } else { "" }].into_iter().collect()
    });
    names.collect()
}
