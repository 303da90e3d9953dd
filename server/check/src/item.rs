//! The check of one item: a pure function of its text and of its lookups in the module context.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use irlens_ir::{Finding, Global, Item, ItemKind, ModuleContext, Name, Span, Symbol, is_numbered, parse};

use super::INTERNAL_ERROR;
use super::suppression::{Suppression, parse_suppressions};
use crate::{Body, Section};

/// Which checks run. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckLevel {
    Validity,
    Hazards,
    /// Transforms that a coroutine, token or unwinding rule blocks.
    Transforms,
    Hints,
}

impl Section {
    /// A log shows what passes did, so blocked transforms in it are explained only on hover.
    pub fn clamp_check_level(&self, level: CheckLevel) -> CheckLevel {
        if self.dump().is_some() { level.min(CheckLevel::Hazards) } else { level }
    }
}

/// The result of checking an item. Spans are relative to the item.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ItemCheckResult {
    pub findings: Vec<Arc<Finding>>,
    pub suppressions: Vec<Suppression>,
    /// Whether `@7` is in sequence depends on the whole module.
    pub numbered_global: Option<(Name, Span)>,
}

impl ItemCheckResult {
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.suppressions.is_empty() && self.numbered_global.is_none()
    }
}

/// Also returns the body of a function. A panic replaces the item's findings by an `internal-error`.
pub fn check_item(
    kind: ItemKind,
    text: &[u8],
    context: &dyn ModuleContext,
    level: CheckLevel,
    is_dump: bool,
) -> (ItemCheckResult, Option<Body>) {
    catch_unwind(AssertUnwindSafe(|| parse_and_verify_item(kind, text, context, level, is_dump))).unwrap_or_else(
        |panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            // A payload other than a message is the database's cancellation.
            let Some(cause) = cause else { resume_unwind(panic) };
            let message = format!("irlens failed to check this item: {}", irlens_ir::format_excerpt(cause.as_bytes()));
            let findings = vec![Arc::new(Finding::new(&INTERNAL_ERROR, find_name_span(text), message))];
            (ItemCheckResult { findings, ..ItemCheckResult::default() }, None)
        },
    )
}

fn parse_and_verify_item(
    kind: ItemKind,
    text: &[u8],
    context: &dyn ModuleContext,
    level: CheckLevel,
    is_dump: bool,
) -> (ItemCheckResult, Option<Body>) {
    let mut findings = Vec::new();
    let item = parse::parse_item(kind, text, context, &mut findings);
    let numbered_global = match &item {
        Item::Function(function) => get_numbered_global(&function.global),
        Item::Global { global, .. } => get_numbered_global(global),
        _ => None,
    };
    let body = match item {
        Item::Function(function) => Some(Body::new(*function)),
        Item::Invalid if kind == ItemKind::Function => {
            if let Some(function) = parse::recover_function_body(text, context, &mut findings) {
                irlens_verify::verify_item(&Item::Function(Box::new(function)), context, &mut findings);
            }
            None
        }
        other => {
            irlens_verify::verify_item(&other, context, &mut findings);
            None
        }
    };
    if let Some(body) = &body {
        if is_dump {
            irlens_verify::verify_printed_function(body, &mut findings);
        }
        check_function(body, context, level, &mut findings);
    }
    let findings = findings.into_iter().map(Arc::new).collect();
    (ItemCheckResult { findings, suppressions: parse_suppressions(kind, text), numbered_global }, body)
}

pub(super) fn get_numbered_global(global: &Global) -> Option<(Name, Span)> {
    is_numbered(&global.name).then(|| (global.name.clone(), global.name_span))
}

fn check_function(body: &Body, context: &dyn ModuleContext, level: CheckLevel, findings: &mut Vec<Finding>) {
    #[cfg(test)]
    assert!(body.name() != "faulty", "on purpose");
    let analyses = body.get_analyses(context);
    context.unwind_if_cancelled();
    irlens_verify::verify_function(&analyses, findings);
    if level >= CheckLevel::Hazards && !body.has_errors && !findings.iter().any(Finding::is_error) {
        context.unwind_if_cancelled();
        irlens_verify::hazards::check_hazards(&analyses, findings);
        if level >= CheckLevel::Transforms {
            context.unwind_if_cancelled();
            findings.extend(irlens_transforms::collect_findings(&analyses, level == CheckLevel::Hints));
        }
    }
    findings.iter_mut().for_each(|finding| finding.function = Some(body.name().clone()));
}

/// The finding for the item `text`, which defines `symbol` after another item did.
pub fn check_redefinition(symbol: &Symbol, text: &[u8], context: &dyn ModuleContext) -> Option<Arc<Finding>> {
    parse::check_redefinition(symbol, find_name_span(text), find_name_span(context.get_interface(symbol)?))
        .map(Arc::new)
}

pub fn find_name_span(item: &[u8]) -> Span {
    irlens_syntax::split_items(item).find(|raw| raw.symbol.is_some()).map_or(Span::default(), |raw| raw.name_span)
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, Settings, check_file};

    const SOURCE: &str = "define void @faulty() {\n  ret void\n}\ndefine i32 @other() {\n  ret i32 %undefined\n}\n";

    fn collect_rule_ids_and_text(diagnostics: &[Diagnostic]) -> Vec<(&str, &str)> {
        diagnostics.iter().map(|diagnostic| (diagnostic.finding.rule.id, &SOURCE[diagnostic.range()])).collect()
    }

    #[test]
    fn panic_is_isolated_to_one_function() {
        let (settings, expected) =
            (Settings::default(), [("internal-error", "@faulty"), ("undefined-name", "%undefined")]);
        let checked = check_file(SOURCE.as_bytes(), &settings, settings.check_level()).diagnostics;
        assert_eq!(collect_rule_ids_and_text(&checked), expected);
        assert!(checked[0].finding.message.ends_with("on purpose"));
    }
}
