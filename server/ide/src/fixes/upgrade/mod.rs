//! Upgrades a module from LLVM 14 to 22 syntax to LLVM 23 syntax. Each stage rewrites the previous stage's output.

mod constant_expressions;
mod intrinsics;
mod legacy_syntax;

use irlens_ir::parse::rules;
use irlens_ir::{Finding, Item, Module, ModuleItem, TextEdit};
use irlens_rewrite::apply_edits;
use rayon::prelude::*;

use super::text::create_replacement;
use super::use_list_orders::find_module_dependent_directives;
use irlens_db::ModuleView;

/// Computes the edit that upgrades `module`, or returns an error message.
pub(crate) fn compute_upgrade_edits(module: &ModuleView) -> Result<Vec<irlens_db::TextEdit>, String> {
    let (range, is_partial) = (module.section().ir_range.clone(), module.scope().is_partial());
    if is_partial {
        return Err("a partial module dump cannot be upgraded".to_owned());
    }
    let old = module.snapshot.text().get_slice(range.clone());
    let new = String::from_utf8_lossy(&upgrade_module(old.as_bytes())?).into_owned();
    // Compare whole lines, so that the edit splits no character or line ending.
    let compute_common_length = |pairs: &mut dyn Iterator<Item = (&str, &str)>| {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    };
    let start: usize = compute_common_length(&mut old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let end: usize = compute_common_length(
        &mut old[start..].split_inclusive('\n').rev().zip(new[start..].split_inclusive('\n').rev()),
    );
    Ok(vec![irlens_db::TextEdit {
        range: range.start + start..range.end - end,
        text: new[start..new.len() - end].to_owned(),
    }])
}

/// Upgrades `text` to LLVM 23 syntax. Returns an error if the result has errors or legacy syntax.
pub fn upgrade_module(text: &[u8]) -> Result<Vec<u8>, String> {
    // Pointer casts are folded and constant expressions are expanded, which changes the use counts of globals.
    let text = rewrite_items(text, |module, item| {
        find_module_dependent_directives(item.text, module)
            .into_iter()
            .map(|span| create_replacement(span, ""))
            .collect()
    });
    let text = rewrite_items(&text, |module, item| {
        let legacy_findings =
            collect_item_findings(module, item).into_iter().filter(|finding| *finding.rule == rules::OLDER_IR);
        legacy_findings.flat_map(|finding| finding.fixes).flat_map(|fix| fix.edits).collect()
    });
    let text = rewrite_items(&text, |_, item| legacy_syntax::upgrade_syntax(item.text));
    let text = rewrite_items(&text, |module, item| {
        compute_function_edits(module, item, constant_expressions::expand_constant_expressions)
    });
    let text = intrinsics::upgrade_intrinsics(&text);
    let module = Module::new(&text);
    let is_blocking = |finding: &Finding| finding.is_error() || *finding.rule == rules::OLDER_IR;
    let error = (0..module.item_count()).into_par_iter().find_map_first(|index| {
        let item = module.get_item(index);
        let finding = collect_item_findings(&module, item).into_iter().find(is_blocking)?;
        let name = irlens_ir::format_excerpt(irlens_check::find_name_span(item.text).get_text(item.text));
        Some(format!("`{name}` cannot be upgraded automatically: {}", finding.message))
    });
    drop(module);
    error.map_or(Ok(text), Err)
}

fn collect_item_findings(module: &Module, item: ModuleItem) -> Vec<Finding> {
    let mut findings = Vec::new();
    irlens_verify::verify_item(&module.parse_item(item, &mut findings), module, &mut findings);
    findings
}

fn rewrite_items(text: &[u8], compute_edits: impl Fn(&Module, ModuleItem) -> Vec<TextEdit> + Sync) -> Vec<u8> {
    let module = Module::new(text);
    let items = (0..module.item_count()).into_par_iter().map(|index| {
        let item = module.get_item(index);
        let mut edits = compute_edits(&module, item);
        edits.sort_by_key(|edit| edit.span);
        apply_edits(item.text, &edits)
    });
    items.collect::<Vec<_>>().concat()
}

fn compute_function_edits(
    module: &Module,
    item: ModuleItem,
    compute_edits: impl Fn(&irlens_ir::Function) -> Vec<TextEdit>,
) -> Vec<TextEdit> {
    let parsed = (item.kind == irlens_ir::ItemKind::Function).then(|| module.parse_item(item, &mut Vec::new()));
    parsed.and_then(Item::into_function).map_or(Vec::new(), |function| compute_edits(&function))
}
