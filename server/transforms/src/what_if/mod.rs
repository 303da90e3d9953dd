//! "What if": the fewest attributes that would unblock a step, found by planning again with them.
//!
//! The transforms know nothing of this. The candidates come from the evidence of their findings.

mod assumed_attribute;

use std::collections::BTreeSet;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Finding, Function, InstId};
use irlens_rewrite::Rewriter;

use self::assumed_attribute::{AssumedAttribute, collect_candidate_attributes};
use crate::pass_manager::Transform;
use crate::plan::{Options, PlanMode, Site};
use crate::remarks::PlanReport;

/// A longer list of assumptions is not a useful suggestion.
const MAX_ASSUMED_ATTRIBUTES: usize = 4;
const MAX_CANDIDATES: usize = 24;
/// The total over all trials, so that a large function gets fewer trials.
const MAX_PLANNED_INSTS: usize = 1_000_000;
const MAX_TRIALS: usize = 200;

/// Attributes with which a blocked step is taken. No smaller set of the candidates does that.
pub struct Assumption {
    /// The instruction that they unblock.
    pub blocked: InstId,
    attributes: Vec<AssumedAttribute>,
    /// What the transform would then do.
    step: String,
}

/// An assumption for each finding that points to `inst`, where there is one.
pub fn find_assumptions(transform: &dyn Transform, analyses: &FunctionAnalyses, inst: InstId) -> Vec<Assumption> {
    let Some(site) = transform.find_site_at(analyses, inst) else { return Vec::new() };
    let report = transform.compute_report(analyses, site, Options::default(), PlanMode::Explanation);
    let mut found: Vec<Assumption> = Vec::new();
    for finding in &report.findings {
        let insts: Vec<InstId> = iter_finding_insts(analyses.function, finding).collect();
        let Some(&blocked) = insts.first().filter(|_| insts.contains(&inst)) else { continue };
        let trials = (MAX_PLANNED_INSTS / analyses.function.insts.len()).min(MAX_TRIALS);
        let assumption =
            AssumptionSearch { transform, analyses, site, blocked, original_report: &report, remaining_trials: trials }
                .find_minimal_assumption(&insts);
        found.extend(assumption.filter(|new| found.iter().all(|old| old.attributes != new.attributes)));
    }
    found
}

/// The instruction of a finding, then those of its evidence.
fn iter_finding_insts<'a>(function: &'a Function, finding: &'a Finding) -> impl Iterator<Item = InstId> + 'a {
    let related = finding.related.iter().filter(|related| related.item.is_none()).map(|related| related.span);
    [finding.span].into_iter().chain(related).filter_map(|span| function.find_inst_at(span.start))
}

struct AssumptionSearch<'a> {
    transform: &'a dyn Transform,
    analyses: &'a FunctionAnalyses<'a>,
    site: Site,
    blocked: InstId,
    original_report: &'a PlanReport,
    /// How many more plans may be made.
    remaining_trials: usize,
}

enum TrialResult {
    /// With the text of the step.
    Unblocked(String),
    /// With the instructions that the findings now refer to.
    Blocked(Vec<InstId>),
}

impl AssumptionSearch<'_> {
    fn find_minimal_assumption(mut self, evidence: &[InstId]) -> Option<Assumption> {
        let candidates = self.find_sufficient_candidates(evidence.to_vec())?;
        // Attributes never block a step, so one without which the step is blocked is in every solution.
        let (mut needed, mut optional) = (Vec::new(), Vec::new());
        for &attribute in &candidates {
            let rest: Vec<AssumedAttribute> = candidates.iter().copied().filter(|&other| other != attribute).collect();
            if matches!(self.plan_with_attributes(&rest)?, TrialResult::Blocked(_)) {
                &mut needed
            } else {
                &mut optional
            }
            .push(attribute);
        }
        // Sets of equal size, each with the index in `optional` from which it can be extended.
        let mut sets = vec![(needed.clone(), 0)];
        for _ in needed.len()..=MAX_ASSUMED_ATTRIBUTES {
            for (attributes, _) in &mut sets {
                if let TrialResult::Unblocked(step) = self.plan_with_attributes(attributes)? {
                    attributes.sort_by_key(|attribute| (attribute.subject, attribute.kind));
                    return Some(Assumption { blocked: self.blocked, attributes: attributes.clone(), step });
                }
            }
            let optional = &optional;
            let grow = |(attributes, start): (Vec<AssumedAttribute>, usize)| {
                (start..optional.len()).map(move |next| ([&attributes[..], &[optional[next]]].concat(), next + 1))
            };
            sets = sets.into_iter().flat_map(grow).collect();
        }
        None
    }

    /// Attributes that together unblock the step. A finding names one blocker, so the next appears once that is removed.
    fn find_sufficient_candidates(&mut self, mut evidence: Vec<InstId>) -> Option<Vec<AssumedAttribute>> {
        let mut known = BTreeSet::new();
        loop {
            let count = known.len();
            known.extend(evidence.iter().flat_map(|&inst| collect_candidate_attributes(self.analyses, inst)));
            if known.len() == count || known.len() > MAX_CANDIDATES {
                return None;
            }
            let candidates: Vec<AssumedAttribute> = known.iter().copied().collect();
            match self.plan_with_attributes(&candidates)? {
                TrialResult::Unblocked(_) => return Some(candidates),
                TrialResult::Blocked(next) => evidence = next,
            }
        }
    }

    /// `None` once the budget is spent.
    fn plan_with_attributes(&mut self, attributes: &[AssumedAttribute]) -> Option<TrialResult> {
        self.remaining_trials = self.remaining_trials.checked_sub(1)?;
        let mut function = self.analyses.function.clone();
        attributes.iter().for_each(|attribute| attribute.add_for_planning(&mut function));
        let report = self.transform.compute_report(
            &FunctionAnalyses::new(&function, self.analyses.context),
            self.site,
            Options::default(),
            PlanMode::Explanation,
        );
        let is_unblocked = !report.blocked_insts.contains(&self.blocked)
            && report.blocked_insts.len() < self.original_report.blocked_insts.len();
        let own_step = report.steps.iter().filter(|step| step.0 == self.blocked);
        let mut steps =
            own_step.chain(report.steps.iter().rev()).filter(|step| !self.original_report.steps.contains(step));
        Some(match is_unblocked.then(|| steps.next()).flatten() {
            Some((_, step)) => TrialResult::Unblocked(step.clone()),
            None => {
                let all =
                    report.findings.iter().map(|finding| iter_finding_insts(&function, finding).collect::<Vec<_>>());
                TrialResult::Blocked(all.filter(|insts| insts.contains(&self.blocked)).flatten().collect())
            }
        })
    }
}

impl Assumption {
    /// The title of the action that writes it into the function.
    pub fn format_title(&self, function: &Function, transform: &dyn Transform) -> String {
        let attributes = self.format_attributes(function, |subject, kinds| format!("{subject} is {kinds}"));
        format!("Add an assumption to unblock \"{}\": {attributes}", transform.info().title)
    }

    pub fn render_markdown(&self, function: &Function, transform: &dyn Transform) -> String {
        let attributes = self.format_attributes(function, |subject, kinds| format!("`{subject}` were `{kinds}`"));
        format!(
            "**What if** {attributes}? Then {} {}. irlens cannot tell whether that is true.",
            transform.info().title,
            self.step
        )
    }

    pub fn add_to_function(&self, rewriter: &mut Rewriter) {
        assumed_attribute::add_attributes(rewriter, &self.attributes);
    }

    fn format_attributes(&self, function: &Function, clause: impl Fn(&str, &str) -> String) -> String {
        let format_subject = |attributes: &[AssumedAttribute]| {
            clause(
                &function.format_value(attributes[0].subject),
                &attributes.iter().map(|attribute| attribute.kind.as_str()).collect::<Vec<_>>().join(" "),
            )
        };
        self.attributes
            .chunk_by(|lhs, rhs| lhs.subject == rhs.subject)
            .map(format_subject)
            .collect::<Vec<_>>()
            .join(" and ")
    }
}
