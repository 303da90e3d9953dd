//! LLVM's `loop-simplify` followed by `lcssa`: gives each loop a preheader, a single backedge and dedicated exits, and
//! an exit phi for each value that is used outside it.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::InstId;
use irlens_rewrite::Rewriter;

use crate::pass_manager::{LoopPassDriver, Pass, find_loop_or_function_site_at, find_loop_sites};
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::PlanOf;
use crate::utils::loop_simplify::simplify_loops;
use legality::SimplifySkipReason;

pub struct SimplifyLoop;

impl Pass for SimplifyLoop {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "simplify-loop",
        title: "Simplify loop",
        llvm_pass: "loop-simplify",
        rules: &[&rules::INDIRECTBR, &rules::FUNCLET_EXIT],
    };
    const IS_OPTIMIZATION: bool = false;

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        find_loop_sites(analyses)
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        find_loop_or_function_site_at(analyses, inst)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> PlanOf<Self> {
        let Some(loop_id) = site.as_loop(analyses) else { return Plan::skipped(SimplifySkipReason::NestTooDeep) };
        legality::plan_loop(analyses, loop_id, options, mode)
    }

    /// Each phase changes the CFG that the next one depends on. The first and the last are the utilities that the other
    /// loop passes run too, which update the IR incrementally instead of following a plan.
    fn run_on_function(rewriter: &mut Rewriter, selection: Selection, options: Options) {
        let Some(driver) = LoopPassDriver::new(rewriter, selection) else { return };
        let mut headers = driver.collect_selected_headers(rewriter);
        headers.extend(simplify_loops(rewriter, headers.clone(), options));
        rewrite::visit_loops(rewriter, &headers, |rewriter, analyses, loop_id| {
            rewrite::merge_exits(rewriter, analyses, loop_id, legality::find_mergeable_exits(analyses, loop_id));
        });
        rewrite::visit_loops(rewriter, &headers, rewrite::form_lcssa_for_loop);
    }
}
