//! Moves instructions from before `llvm.coro.begin` to after it, where the frame exists.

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

pub struct RelocateAfterBegin;

impl Pass for RelocateAfterBegin {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "relocate-after-begin",
        title: "Relocate after coro.begin",
        llvm_pass: "coro-split",
        rules: rules::ALL,
    };
    const IS_OPTIMIZATION: bool = false;

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        Vec::from_iter((analyses.is_presplit() && analyses.coroutine().is_some()).then_some(Site::Function))
    }

    /// Every site has the same steps, but a [`Site::Inst`] has only the blockers of that instruction.
    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        let begin = analyses.coroutine().filter(|_| analyses.is_presplit())?.begin;
        match inst == begin {
            true => Some(Site::Function),
            false => (!analyses.inst_dominates(begin, inst)).then_some(Site::Inst(inst)),
        }
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, mode: PlanMode) -> PlanOf<Self> {
        // Every rule of this pass is a hint.
        if !mode.needs_steps() && !mode.is_rule_enabled(&rules::FEEDS_BEGIN) {
            return Plan::default();
        }
        let Some(coroutine) = analyses.coroutine() else { return Plan::default() };
        let mut plan = legality::plan_relocation(analyses, coroutine);
        plan.blocked.retain(|&(inst, _)| site == Site::Function || site == Site::Inst(inst));
        plan
    }

    fn run_on_function(rewriter: &mut Rewriter, _: Selection, options: Options) {
        let snapshot = rewriter.snapshot();
        let analyses = snapshot.analyses();
        for site in Self::find_sites(&analyses) {
            let plan = Self::plan_site(&analyses, site, options, PlanMode::Steps);
            rewrite::apply_steps(rewriter, &analyses, &plan.steps);
        }
    }

    fn shows_full_plan_at(analyses: &FunctionAnalyses, inst: Option<InstId>, _: Site, report: &PlanReport) -> bool {
        inst.is_none_or(|inst| analyses.get_coro_intrinsic(inst).is_some() || report.has_step_at(inst))
    }
}
