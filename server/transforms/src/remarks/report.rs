//! Rendering a plan. This is the only code that turns blockers into findings.

use std::fmt::Write;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Finding, Function, InstId, Keyword, RelatedLocation, Rule, Severity, Value, Verdict};

use super::{PlanOf, Remark, RemarkRenderer};
use crate::plan::{Blocker, PlanMode, Site, SupersedingPass, TransformInfo};

/// The limit on the related locations for other instructions that the same rule blocks.
const MAX_OTHER_BLOCKED_INSTS: usize = 20;

/// The part of one site's plan that a [`PlanMode`] shows, as text.
#[derive(Default)]
pub struct PlanReport {
    pub step_count: usize,
    /// At most one for each leading rule.
    pub findings: Vec<Finding>,
    /// This field and the following ones are filled only for [`PlanMode::Explanation`].
    pub steps: Vec<(InstId, String)>,
    pub skip_reason: Option<String>,
    pub blocked_insts: Vec<InstId>,
}

/// The instructions that one rule blocks at a site. The most severe case gets the finding.
struct BlockedGroup<'p, B> {
    inst: InstId,
    /// Sorted, so that the leading rule comes first.
    blockers: Vec<&'p B>,
    severity: Severity,
    verdict: Verdict,
    /// The pass because of which the finding is only a hint.
    superseding_pass: Option<SupersedingPass>,
    other_insts: Vec<InstId>,
}

impl PlanReport {
    pub fn from_plan<R: RemarkRenderer>(
        analyses: &FunctionAnalyses,
        info: &TransformInfo,
        site: Site,
        plan: &PlanOf<R>,
        mode: PlanMode,
    ) -> PlanReport {
        let render_group = |group: BlockedGroup<R::Blocker>| {
            render_finding(analyses.function, info, &group, |blocker| {
                R::render_blocker(analyses, site, group.inst, blocker)
            })
        };
        let findings = group_by_leading_rule(analyses, &plan.blocked, mode).into_iter().map(render_group).collect();
        let report = PlanReport { step_count: plan.steps.len(), findings, ..PlanReport::default() };
        if mode != PlanMode::Explanation {
            return report;
        }
        let blocked = plan.blocked.iter().filter(|(_, blockers)| !blockers.is_empty());
        PlanReport {
            steps: plan.steps.iter().map(|(inst, step)| (*inst, R::render_step(analyses, site, *inst, step))).collect(),
            skip_reason: plan.skip_reason.as_ref().map(|reason| R::render_skip_reason(analyses, site, reason)),
            blocked_insts: blocked.map(|&(inst, _)| inst).collect(),
            ..report
        }
    }

    pub fn is_empty(&self) -> bool {
        self.step_count == 0 && self.findings.is_empty()
    }

    pub fn has_step_at(&self, inst: InstId) -> bool {
        self.steps.iter().any(|step| step.0 == inst)
    }
}

/// Coroutine and token rules lead, then unwinding, then the rest, which is the order of their severities. If an ordinary
/// blocker would stop the step anyway, the finding is a hint. It is conservative only if all blockers are.
fn group_by_leading_rule<'p, B: Blocker>(
    analyses: &FunctionAnalyses,
    blocked: &'p [(InstId, Vec<B>)],
    mode: PlanMode,
) -> Vec<BlockedGroup<'p, B>> {
    let mut groups: Vec<BlockedGroup<B>> = Vec::new();
    for &(inst, ref blockers) in blocked {
        let mut blockers: Vec<&B> = blockers.iter().collect();
        blockers.sort_by_key(|blocker| (blocker.rule().severity, blocker.verdict() == Verdict::Conservative));
        let (Some(first), Some(last)) = (blockers.first(), blockers.last()) else { continue };
        let rule = first.rule();
        let severity = if last.rule().severity == Severity::Hint { Severity::Hint } else { rule.severity };
        let superseding_pass = match severity {
            Severity::Hint => None,
            _ => find_sroa_alloca(analyses, inst).map(SupersedingPass::Sroa).or(first.superseding_pass()),
        };
        let severity = if superseding_pass.is_some() { Severity::Hint } else { severity };
        if !mode.is_severity_enabled(severity) {
            continue;
        }
        let is_safe = blockers.iter().all(|blocker| blocker.verdict() == Verdict::Conservative);
        let verdict = if is_safe { Verdict::Conservative } else { Verdict::Required };
        let Some(group) = groups.iter_mut().find(|group| group.blockers[0].rule() == rule) else {
            groups.push(BlockedGroup { inst, blockers, severity, verdict, superseding_pass, other_insts: Vec::new() });
            continue;
        };
        let mut other_inst = inst;
        if (severity, is_safe) < (group.severity, group.verdict == Verdict::Conservative) {
            other_inst = group.inst;
            (group.inst, group.blockers, group.severity, group.verdict) = (inst, blockers, severity, verdict);
            group.superseding_pass = superseding_pass;
        }
        if group.other_insts.len() < MAX_OTHER_BLOCKED_INSTS && other_inst != group.inst {
            group.other_insts.push(other_inst);
        }
    }
    groups
}

/// The alloca that `inst` accesses or points into, if `sroa` removes it and `inst` with it.
fn find_sroa_alloca(analyses: &FunctionAnalyses, inst: InstId) -> Option<InstId> {
    let pointer = analyses.function.get_pointer_operand(inst).map_or(Value::Inst(inst), |pointer| pointer.value);
    analyses.get_underlying_value(pointer).as_inst().filter(|&alloca| analyses.is_removed_by_sroa(alloca))
}

fn format_superseding_note(function: &Function, pass: SupersedingPass) -> String {
    match pass {
        SupersedingPass::Sroa(alloca) => {
            let name = function.format_value(Value::Inst(alloca));
            format!("This is only a hint, because LLVM's `sroa` replaces `{name}` with SSA values first.")
        }
        SupersedingPass::Licm => "This is only a hint, because LLVM's `licm` hoists the instruction anyway.".to_owned(),
    }
}

fn render_finding<B: Blocker>(
    function: &Function,
    info: &TransformInfo,
    group: &BlockedGroup<B>,
    render_blocker: impl Fn(&B) -> Remark,
) -> Finding {
    let locate = |inst: InstId, message| RelatedLocation { item: None, span: function[inst].span, message };
    let mut finding = Finding::new(group.blockers[0].rule(), function[group.inst].span, "");
    let (mut text, mut rendered_rules) = (String::new(), Vec::<&Rule>::new());
    for &blocker in &group.blockers {
        let rule = blocker.rule();
        if rendered_rules.contains(&rule) {
            continue;
        }
        let Remark { message, rationale, suggestion, evidence, related } = render_blocker(blocker);
        let (headline, title) = (message.strip_suffix('.').unwrap_or(&message), info.title);
        let _ = match headline.strip_prefix(title) {
            Some(rest) if rendered_rules.is_empty() => write!(text, "**{title}**{rest}."),
            _ if rendered_rules.is_empty() => write!(text, "**{title}**: {headline}."),
            _ => write!(text, "\n\nAlso blocked by another rule: {headline}."),
        };
        if !rationale.is_empty() {
            let _ = write!(text, "\n\n{rationale}");
        }
        let verdict = if blocker.verdict() == Verdict::Required { "required here" } else { "conservative here" };
        let _ = write!(text, "\n\nRule `{}`, {verdict}. {suggestion}", rule.id);
        text.truncate(text.trim_end().len());
        for location in evidence.into_iter().map(|(inst, message)| locate(inst, message)).chain(related) {
            if !finding.related.contains(&location) {
                finding.related.push(location);
            }
        }
        if rendered_rules.is_empty() {
            finding.message = headline.to_owned();
        }
        rendered_rules.push(rule);
    }
    finding.related.extend(group.other_insts.iter().map(|&inst| locate(inst, "also blocked by this rule".to_owned())));
    if is_optnone(function) && !info.llvm_pass.starts_with("coro-") {
        let _ = write!(text, "\n\n{}", format_optnone_note(function));
    } else if let Some(pass) = group.superseding_pass {
        let _ = write!(text, "\n\n{}", format_superseding_note(function, pass));
    }
    Finding {
        severity: group.severity,
        explanation: Some(text),
        function: Some(function.name().clone()),
        transform: Some(info.id),
        verdict: Some(group.verdict),
        ..finding
    }
}

pub fn is_optnone(function: &Function) -> bool {
    function.signature().attributes.function.has_attribute(Keyword::Optnone)
}

/// The last paragraph of an explanation in an `optnone` function.
pub fn format_optnone_note(function: &Function) -> String {
    format!("LLVM would skip `@{}` altogether, because it is `optnone`.", function.name())
}
