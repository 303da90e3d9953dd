//! LLVM's `licm` without scalar promotion: hoists loop-invariant instructions to the preheader, and sinks those that
//! are only used after the loop to its exits.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::InstId;
use irlens_rewrite::Rewriter;

use crate::pass_manager::{LoopPassDriver, Pass, find_loop_or_function_site_at, find_loop_sites};
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::PlanOf;
use legality::HoistSkipReason;

pub struct HoistInvariant;

impl Pass for HoistInvariant {
    const INFO: &'static TransformInfo =
        &TransformInfo { id: "hoist-invariant", title: "Hoist invariant", llvm_pass: "licm", rules: rules::ALL };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        find_loop_sites(analyses)
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        find_loop_or_function_site_at(analyses, inst)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> PlanOf<Self> {
        let Some(loop_id) = site.as_loop(analyses) else { return Plan::skipped(HoistSkipReason::NestTooDeep) };
        legality::plan_loop(analyses, loop_id, options, mode)
    }

    fn run_on_function(rewriter: &mut Rewriter, selection: Selection, options: Options) {
        let Some(driver) = LoopPassDriver::new(rewriter, selection) else { return };
        let plan_steps = |analyses: &FunctionAnalyses, loop_id: Loop| {
            Some(legality::plan_loop(analyses, loop_id, options, PlanMode::Steps)).filter(|plan| !plan.steps.is_empty())
        };
        driver.run_on_loops_by_depth(rewriter, plan_steps, rewrite::apply_plans);
    }
}
