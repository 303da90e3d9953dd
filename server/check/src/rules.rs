//! Every rule in one list, and a rule's page.

use std::sync::LazyLock;

use irlens_ir::{Rule, RuleKind, Severity, Verdict};

/// Not in [`get_all_rules`]: it reports a bug in irlens, and no file is known to cause it.
pub static INTERNAL_ERROR: Rule = Rule {
    id: "internal-error",
    kind: RuleKind::Invalid,
    severity: Severity::Warning,
    summary: "irlens failed on this item and has not checked it. Please report the item and the log.",
    explanation: "This is a bug in irlens and says nothing about the IR. The other items are checked as usual.",
    failing: "",
    passing: "",
};

static RULES: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
    let parser = irlens_ir::parse::RULES.iter().copied();
    let mut rules: Vec<_> = parser.chain(irlens_verify::iter_rules()).chain(irlens_transforms::iter_rules()).collect();
    rules.sort_by_key(|rule| rule.id);
    // Transforms share some rules.
    rules.dedup_by(|lhs, rhs| std::ptr::eq(*lhs, *rhs));
    rules
});

/// In the order of their ids.
pub fn get_all_rules() -> &'static [&'static Rule] {
    &RULES
}

pub fn find_rule(id: &str) -> Option<&'static Rule> {
    Some(RULES[RULES.binary_search_by_key(&id, |rule| rule.id).ok()?])
}

/// Like [`find_rule`], but also finds the two rules that are shown without being listed.
pub fn find_rule_including_unlisted(id: &str) -> Option<&'static Rule> {
    find_rule(id).or_else(|| [&INTERNAL_ERROR, &crate::UNUSED].into_iter().find(|rule| rule.id == id))
}

/// The Markdown that `irlens explain` prints and `docs/rules/` holds.
pub fn render_rule_page(rule: &Rule) -> String {
    let Rule { id, summary, .. } = rule;
    let [explanation, failing, passing] = [rule.explanation, rule.failing, rule.passing].map(str::trim);
    if failing.is_empty() {
        return format!("# {id}\n\n{summary}\n\n{explanation}\n");
    }
    let (kind, severity) = (get_rule_kind_name(rule.kind), get_severity_name(rule.severity));
    format!(
        "# {id}\n\n{summary}\n\nKind: {kind}. Severity: {severity}.\n\n{explanation}\n\n\
         ## Reported\n\n```llvm\n{failing}\n```\n\n## Not reported\n\n```llvm\n{passing}\n```\n"
    )
}

pub fn get_severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "info",
        Severity::Hint => "hint",
    }
}

/// The inverse of [`get_severity_name`], with `off` for none.
pub fn parse_severity(name: &str) -> Result<Option<Severity>, String> {
    let all = [Severity::Error, Severity::Warning, Severity::Info, Severity::Hint];
    match all.into_iter().find(|&severity| get_severity_name(severity) == name) {
        None if name != "off" => Err(format!("`{name}` is not a severity; expected off, hint, info, warning or error")),
        severity => Ok(severity),
    }
}

pub fn get_rule_kind_name(kind: RuleKind) -> &'static str {
    match kind {
        RuleKind::Invalid => "invalid",
        RuleKind::Blocked => "blocked",
        RuleKind::Hazard => "hazard",
    }
}

pub fn get_verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Required => "required",
        Verdict::Conservative => "conservative",
    }
}
