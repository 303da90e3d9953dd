//! The editor's queries: the findings of a function, and the actions and hovers at a cursor.

use std::fmt::{self, Write};
use std::str::FromStr;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, Finding, Function, InstId, ModuleContext, RelatedLocation, Rule, Severity};
use irlens_rewrite::{FunctionEdit, RewriteError, Rewriter, rewrite_verified_function};

use crate::pass_manager::Transform;
use crate::plan::{Options, PlanMode, Selection, Site};
use crate::remarks::{PlanReport, demote_duplicate_warnings, format_optnone_note, is_optnone};
use crate::what_if::find_assumptions;
use crate::{TRANSFORMS, iter_all_passes};

/// Transforms can undo each other's changes, so running all of them may have no fixed point.
const MAX_FIXED_POINT_ITERATIONS: usize = 16;
const MAX_STEPS_SHOWN: usize = 6;

const LIKE_LLVM: Options = Options { beyond_llvm: false };
const BEYOND_LLVM: Options = Options { beyond_llvm: true };

/// Where transforms are blocked in a function that has no errors.
pub fn collect_findings(analyses: &FunctionAnalyses, hints: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_shown = |rule: &&Rule| hints || rule.severity != Severity::Hint;
    for transform in iter_all_passes().filter(|transform| transform.info().rules.iter().any(is_shown)) {
        for site in transform.find_sites(analyses) {
            analyses.context.unwind_if_cancelled();
            findings
                .extend(transform.compute_report(analyses, site, LIKE_LLVM, PlanMode::Diagnostics { hints }).findings);
        }
    }
    demote_duplicate_warnings(&mut findings);
    findings.retain(|finding| hints || finding.severity != Severity::Hint);
    findings
}

#[derive(Clone, Debug)]
pub struct Action {
    pub title: String,
    pub request: ActionRequest,
    /// Why it cannot be applied.
    pub disabled_reason: Option<String>,
}

/// The argument of [`perform_action`]. It round-trips through a string, and is valid for one text of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionRequest {
    Transform {
        id: &'static str,
        selection: Selection,
        options: Options,
    },
    /// Every optimization, until nothing changes.
    RunAll,
    /// Add the attributes that unblock an instruction, as offered with the cursor on `at`.
    Assume {
        id: &'static str,
        at: InstId,
        blocked: InstId,
    },
}

/// The actions at an offset in a function that has no errors. This plans, and rewrites nothing.
///
/// Actions for the whole function are offered on its header, and at a site if another site has steps.
pub fn collect_actions(analyses: &FunctionAnalyses, offset: u32) -> Vec<Action> {
    let inst = find_inst_at_cursor(analyses.function, offset);
    let on_header = offset <= analyses.function.body_span.start;
    let (mut actions, mut function_actions) = (Vec::new(), Vec::new());
    let mut can_optimize = false;
    for &transform in TRANSFORMS {
        let info = transform.info();
        let count_steps = |site, options| transform.compute_report(analyses, site, options, PlanMode::Steps).step_count;
        let action = |suffix: &str, selection, options| Action {
            title: format!("{}{suffix}", info.title),
            request: ActionRequest::Transform { id: info.id, selection, options },
            disabled_reason: None,
        };
        let sites = transform.find_sites(analyses);
        let cursor_site = match inst {
            Some(inst) => transform.find_site_at(analyses, inst),
            None => Some(Site::Function).filter(|site| on_header && sites.contains(site)),
        };
        let mut is_possible = false;
        if let Some(site) = cursor_site {
            let (step_count, selection) = (count_steps(site, LIKE_LLVM), Selection::One(site));
            is_possible = step_count > 0;
            if is_possible {
                actions.push(action("", selection, LIKE_LLVM));
            } else {
                let findings = transform.compute_report(analyses, site, LIKE_LLVM, PlanMode::Explanation).findings;
                let most_severe = findings.into_iter().min_by_key(|finding| finding.severity);
                let disabled = |finding: Finding| Action {
                    disabled_reason: Some(finding.message),
                    ..action("", selection, LIKE_LLVM)
                };
                actions.extend(most_severe.map(disabled));
            }
            if count_steps(site, BEYOND_LLVM) > step_count {
                actions.push(action(", beyond LLVM", selection, BEYOND_LLVM));
            }
        }
        if (on_header || cursor_site.is_some())
            && sites.iter().any(|&site| Some(site) != cursor_site && count_steps(site, LIKE_LLVM) > 0)
        {
            is_possible = true;
            function_actions.push(action(" in the whole function", Selection::All, LIKE_LLVM));
        }
        can_optimize |= is_possible && transform.is_optimization();
    }
    actions.append(&mut function_actions);
    if can_optimize {
        let title = "Run all transforms until nothing changes".to_owned();
        actions.push(Action { title, request: ActionRequest::RunAll, disabled_reason: None });
    }
    actions.extend(inst.into_iter().flat_map(|at| iter_assumption_actions(analyses, at)));
    actions
}

/// These come last, because they change what the function means.
fn iter_assumption_actions(analyses: &FunctionAnalyses, at: InstId) -> impl Iterator<Item = Action> {
    TRANSFORMS.iter().flat_map(move |&transform| {
        find_assumptions(transform, analyses, at).into_iter().map(move |assumption| Action {
            title: assumption.format_title(analyses.function, transform),
            request: ActionRequest::Assume { id: transform.info().id, at, blocked: assumption.blocked },
            disabled_reason: None,
        })
    })
}

/// The instruction at a cursor: the one on its line, or the first of the block whose label it is on.
pub fn find_inst_at_cursor(function: &Function, offset: u32) -> Option<InstId> {
    if offset <= function.body_span.start || offset >= function.body_span.end {
        return None;
    }
    let before = &function.text[..offset as usize];
    let line_start = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |index| index as u32 + 1);
    let insts = function.insts.values().as_slice();
    let next = insts.partition_point(|inst| inst.span.end < offset);
    let is_after_previous = next > 0
        && insts[next - 1].span.end > line_start
        && insts.get(next).is_none_or(|inst| inst.span.start > offset);
    let index = next - usize::from(is_after_previous);
    (index < insts.len()).then(|| InstId::from_u32(index as u32))
}

/// Performs a request in a function without errors. The result has been parsed and verified.
pub fn perform_action(
    function: &Function,
    context: &dyn ModuleContext,
    request: &ActionRequest,
) -> Result<FunctionEdit, RewriteError> {
    rewrite_verified_function(function, context, |rewriter| match *request {
        ActionRequest::Transform { id, selection, options } => {
            let exists = match selection {
                Selection::One(Site::Loop(block) | Site::Block(block)) => function.blocks.is_valid(block),
                Selection::One(Site::Inst(inst)) => function.insts.is_valid(inst),
                Selection::One(Site::Function) | Selection::All => true,
            };
            if let Some(transform) = crate::find_transform(id).filter(|_| exists) {
                transform.run_on_function(rewriter, selection, options);
            }
        }
        ActionRequest::RunAll => run_to_fixed_point(rewriter),
        ActionRequest::Assume { id, at, blocked } => {
            if let Some(transform) = crate::find_transform(id).filter(|_| function.insts.is_valid(at)) {
                let offered = find_assumptions(transform, &FunctionAnalyses::new(function, context), at);
                offered
                    .iter()
                    .filter(|assumption| assumption.blocked == blocked)
                    .take(1)
                    .for_each(|assumption| assumption.add_to_function(rewriter));
            }
        }
    })
}

fn run_to_fixed_point(rewriter: &mut Rewriter) {
    for _ in 0..MAX_FIXED_POINT_ITERATIONS {
        let before = rewriter.revision();
        for transform in TRANSFORMS.iter().filter(|transform| transform.is_optimization()) {
            transform.run_on_function(rewriter, Selection::All, LIKE_LLVM);
        }
        if rewriter.revision() == before {
            break;
        }
    }
}

/// What one transform would do at an instruction.
#[derive(Clone, Debug)]
pub struct TransformHover {
    pub title: &'static str,
    /// Its steps, or the skip reason. Empty if there are only findings.
    pub markdown: String,
    /// What blocks it at this site, hints included.
    pub findings: Vec<Finding>,
    /// A paragraph for each finding at the instruction that a few attributes would unblock.
    pub what_if: Vec<String>,
    pub transform: &'static str,
    pub site: Site,
}

/// A hover for each transform that has a site at `offset`, in a function without errors.
pub fn collect_hovers(analyses: &FunctionAnalyses, offset: u32) -> Vec<TransformHover> {
    let inst = find_inst_at_cursor(analyses.function, offset);
    let on_header = offset <= analyses.function.body_span.start;
    let site = |transform: &dyn Transform| match inst {
        Some(inst) => transform.find_site_at(analyses, inst),
        None => Some(Site::Function).filter(|site| on_header && transform.find_sites(analyses).contains(site)),
    };
    iter_all_passes().filter_map(|transform| render_hover(transform, analyses, site(transform)?, inst)).collect()
}

fn render_hover(
    transform: &dyn Transform,
    analyses: &FunctionAnalyses,
    site: Site,
    inst: Option<InstId>,
) -> Option<TransformHover> {
    let info = transform.info();
    let mut report = transform.compute_report(analyses, site, LIKE_LLVM, PlanMode::Explanation);
    if !transform.shows_full_plan_at(analyses, inst, site, &report) {
        let span = analyses.function[inst?].span;
        let is_evidence = |related: &RelatedLocation| related.item.is_none() && related.span == span;
        report.findings.retain(|finding| finding.span == span || finding.related.iter().any(is_evidence));
        (report.steps, report.skip_reason) = (Vec::new(), None);
    }
    let PlanReport { mut steps, skip_reason, findings, .. } = report;
    // The steps for the instruction under the cursor come first.
    steps.sort_by_key(|step| Some(step.0) != inst);
    let mut markdown = match (&steps[..], skip_reason) {
        ([], Some(skip_reason)) if findings.is_empty() => format!("**{}** {skip_reason}.", info.title),
        ([], _) => String::new(),
        ([(_, only)], _) => format!("**{}** {only}.", info.title),
        _ => {
            let shown = steps.iter().take(MAX_STEPS_SHOWN);
            shown.fold(format!("**{}**\n", info.title), |list, (_, step)| list + "\n- " + step)
        }
    };
    if steps.len() > MAX_STEPS_SHOWN {
        let _ = write!(markdown, "\n- and {} more steps", steps.len() - MAX_STEPS_SHOWN);
    }
    if !steps.is_empty() && findings.is_empty() && transform.is_optimization() && is_optnone(analyses.function) {
        let _ = write!(markdown, "\n\n{}", format_optnone_note(analyses.function));
    }
    let has_text = !markdown.is_empty() || !findings.is_empty();
    let assumed =
        inst.filter(|_| !findings.is_empty()).map_or_else(Vec::new, |inst| find_assumptions(transform, analyses, inst));
    let what_if = assumed.iter().map(|assumption| assumption.render_markdown(analyses.function, transform)).collect();
    has_text.then_some(TransformHover { title: info.title, markdown, findings, what_if, transform: info.id, site })
}

impl fmt::Display for ActionRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (id, selection, options) = match *self {
            ActionRequest::Transform { id, selection, options } => (id, selection, options),
            ActionRequest::RunAll => return formatter.write_str("everything"),
            ActionRequest::Assume { id, at, blocked } => {
                return write!(formatter, "{id} assume {} {}", at.as_u32(), blocked.as_u32());
            }
        };
        let (kind, index) = match selection {
            Selection::All => ("all", 0),
            Selection::One(Site::Function) => ("function", 0),
            Selection::One(Site::Loop(header)) => ("loop", header.as_u32()),
            Selection::One(Site::Block(block)) => ("block", block.as_u32()),
            Selection::One(Site::Inst(inst)) => ("inst", inst.as_u32()),
        };
        write!(formatter, "{id} {kind} {index} {}", options.beyond_llvm)
    }
}

impl FromStr for ActionRequest {
    type Err = ();

    fn from_str(text: &str) -> Result<ActionRequest, ()> {
        let [id, kind, index, last] = text.split(' ').collect::<Vec<_>>()[..] else {
            return if text == "everything" { Ok(ActionRequest::RunAll) } else { Err(()) };
        };
        let number = |text: &str| text.parse().ok().filter(|&index| index != u32::MAX).ok_or(());
        let (id, index) = (crate::find_transform(id).ok_or(())?.info().id, number(index)?);
        let selection = match kind {
            "all" => Selection::All,
            "function" => Selection::One(Site::Function),
            "loop" => Selection::One(Site::Loop(BlockId::from_u32(index))),
            "block" => Selection::One(Site::Block(BlockId::from_u32(index))),
            "inst" => Selection::One(Site::Inst(InstId::from_u32(index))),
            "assume" => {
                return Ok(ActionRequest::Assume {
                    id,
                    at: InstId::from_u32(index),
                    blocked: InstId::from_u32(number(last)?),
                });
            }
            _ => return Err(()),
        };
        let options = Options { beyond_llvm: last.parse().map_err(drop)? };
        Ok(ActionRequest::Transform { id, selection, options })
    }
}
