//! Lowers a switch-ABI coroutine to a ramp and its resume, destroy and cleanup functions, like LLVM's `CoroSplitPass`.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::InstId;
use irlens_rewrite::Rewriter;

use crate::pass_manager::Pass;
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::{PlanOf, PlanReport};

pub struct SplitCoroutine;

impl Pass for SplitCoroutine {
    const INFO: &'static TransformInfo =
        &TransformInfo { id: "split-coroutine", title: "Split coroutine", llvm_pass: "coro-split", rules: rules::ALL };
    const IS_OPTIMIZATION: bool = false;

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        Vec::from_iter(legality::is_candidate(analyses).then_some(Site::Function))
    }

    fn find_site_at(analyses: &FunctionAnalyses, _: InstId) -> Option<Site> {
        legality::is_candidate(analyses).then_some(Site::Function)
    }

    fn plan_site(analyses: &FunctionAnalyses, _: Site, options: Options, mode: PlanMode) -> PlanOf<Self> {
        // Every rule of this pass is a hint.
        if !mode.needs_steps() && !mode.is_rule_enabled(&rules::OTHER_ABI) {
            return Plan::default();
        }
        legality::plan_split(&analyses.without_infeasible_edges(), options, mode)
    }

    fn run_on_function(rewriter: &mut Rewriter, _: Selection, options: Options) {
        if !legality::is_candidate(&rewriter.analyses()) {
            return;
        }
        // `coro-split` also does this first, so that an infeasible edge causes no spill.
        rewrite::remove_infeasible_edges(rewriter);
        let snapshot = rewriter.snapshot();
        let analyses = snapshot.analyses();
        match (legality::plan_split(&analyses, options, PlanMode::Steps).steps.pop(), analyses.coroutine()) {
            (Some((_, step)), Some(coroutine)) => rewrite::apply_split(rewriter, &analyses, coroutine, step),
            _ => rewriter.abort_silently(),
        }
    }

    fn shows_full_plan_at(analyses: &FunctionAnalyses, inst: Option<InstId>, _: Site, report: &PlanReport) -> bool {
        inst.is_none_or(|inst| analyses.get_coro_intrinsic(inst).is_some() || report.has_step_at(inst))
    }
}
