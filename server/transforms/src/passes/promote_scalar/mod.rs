//! The scalar promotion of LLVM's `licm`: replaces the loads and stores of a loop-invariant address by SSA values, with
//! a load in the preheader and a store in each exit block.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::InstId;
use irlens_rewrite::Rewriter;
use rustc_hash::FxHashSet;

use crate::pass_manager::{LoopPassDriver, Pass, find_loop_or_function_site_at, find_loop_sites};
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::PlanOf;
use legality::PromotionSkipReason;
use rewrite::LoopPromoter;

/// Promoting through a promoted pointer, or a store that has been made conditional, takes another round.
const MAX_PROMOTION_ROUNDS: usize = 4;

pub struct PromoteScalar;

impl Pass for PromoteScalar {
    const INFO: &'static TransformInfo =
        &TransformInfo { id: "promote-scalar", title: "Promote scalar", llvm_pass: "licm", rules: rules::ALL };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        find_loop_sites(analyses)
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        find_loop_or_function_site_at(analyses, inst)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> PlanOf<Self> {
        let Some(loop_id) = site.as_loop(analyses) else { return Plan::skipped(PromotionSkipReason::NestTooDeep) };
        legality::plan_loop(analyses, loop_id, options, mode)
    }

    /// A later round visits only the loop nests that may have new candidates, and promotes only those candidates.
    fn run_on_function(rewriter: &mut Rewriter, selection: Selection, options: Options) {
        let Some(driver) = LoopPassDriver::new(rewriter, selection) else { return };
        let mut headers_to_revisit = None::<FxHashSet<_>>;
        // Each candidate is identified by its loop's header and its first store.
        let mut visited_candidates = FxHashSet::default();
        for _ in 0..MAX_PROMOTION_ROUNDS {
            let (mut promoter, earlier_candidates) = (LoopPromoter::default(), visited_candidates.clone());
            let plan_steps = |analyses: &FunctionAnalyses, loop_id: Loop| {
                let header = analyses.loop_info().get_header(loop_id);
                if headers_to_revisit.as_ref().is_some_and(|headers| !headers.contains(&header)) {
                    return None;
                }
                let mut plan = legality::plan_loop(analyses, loop_id, options, PlanMode::Steps);
                plan.steps.retain(|&(store, _)| !earlier_candidates.contains(&(header, store)));
                Some(plan).filter(|plan| !plan.steps.is_empty())
            };
            driver.run_on_loops_by_depth(rewriter, plan_steps, |rewriter, analyses, plans| {
                for (loop_id, plan) in plans {
                    let header = analyses.loop_info().get_header(*loop_id);
                    visited_candidates.extend(promoter.iter_ready_candidates(plan).map(|store| (header, store)));
                    promoter.apply_plan(rewriter, analyses, *loop_id, plan);
                }
            });
            if headers_to_revisit.insert(promoter.guard_conditional_stores(rewriter)).is_empty() {
                break;
            }
        }
    }
}
