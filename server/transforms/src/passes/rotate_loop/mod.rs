//! LLVM's `loop-rotate`: moves the exit test from the header to the latch, and guards the loop with a copy of it.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId};
use irlens_rewrite::Rewriter;
use rustc_hash::FxHashSet;

use crate::pass_manager::{LoopPassDriver, Pass, find_loop_or_function_site_at, find_loop_sites};
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::PlanOf;
use legality::RotationSkipReason;

pub struct RotateLoop;

impl Pass for RotateLoop {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "rotate-loop",
        title: "Rotate loop",
        llvm_pass: "loop-rotate",
        rules: &[
            &rules::IN_COROUTINE,
            &rules::TOKEN,
            &rules::NODUPLICATE,
            &rules::CONVERGENT,
            &rules::HEADER_SIZE,
            &rules::NOT_SIMPLIFIED,
        ],
    };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        find_loop_sites(analyses)
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        find_loop_or_function_site_at(analyses, inst)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> PlanOf<Self> {
        let Some(loop_id) = site.as_loop(analyses) else { return Plan::skipped(RotationSkipReason::NestTooDeep) };
        let function = analyses.function;
        // A `blockaddress` can appear in any other function body, on which diagnostics must not depend.
        let is_address_taken = |block: BlockId| {
            mode.needs_steps()
                && analyses.context.get_address_taken_blocks(function.name()).contains(&function[block].name.text)
        };
        legality::plan_loop(analyses, loop_id, options, mode, is_address_taken)
    }

    fn run_on_function(rewriter: &mut Rewriter, selection: Selection, options: Options) {
        let Some(driver) = LoopPassDriver::new(rewriter, selection) else { return };
        let address_taken: FxHashSet<_> =
            rewriter.layout.iter().copied().filter(|&block| rewriter.is_address_taken(block)).collect();
        let plan_steps = |analyses: &FunctionAnalyses, loop_id: Loop| {
            let is_address_taken = |block| address_taken.contains(&block);
            let plan = legality::plan_loop(analyses, loop_id, options, PlanMode::Steps, is_address_taken);
            Some(plan).filter(|plan| !plan.steps.is_empty())
        };
        driver.run_on_loops_by_depth(rewriter, plan_steps, rewrite::apply_plans);
    }
}
