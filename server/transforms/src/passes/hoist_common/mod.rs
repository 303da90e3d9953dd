//! `hoist-common`: merges instructions that all successors of a branch execute into one instruction before the branch.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::InstId;
use irlens_rewrite::Rewriter;

use self::legality::{HoistPlan, find_hoistable_successors, get_conditional_branch, plan_hoisting};
use crate::pass_manager::Pass;
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::PlanReport;
use crate::utils::simplify_cfg::{CfgView, Worklist};

pub struct HoistCommon;

impl Pass for HoistCommon {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "hoist-common",
        title: "Hoist common",
        llvm_pass: "simplifycfg<hoist-common-insts>",
        rules: &[
            &rules::CORO_SAVE,
            &rules::THREAD_PAST_SUSPEND,
            &rules::NOMERGE,
            &rules::RETURNS_TWICE,
            &rules::METADATA,
            &rules::CONVERGENT,
            &rules::PAST_CONVERGENT,
            &rules::OPERAND_BUNDLES,
            &rules::MUSTTAIL,
            &rules::PAST_SIDE_EFFECT,
            &rules::PAST_MAY_UNWIND,
        ],
    };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        let function = analyses.function;
        let blocks = function.layout.iter().copied();
        blocks.filter(|&block| get_conditional_branch(function, block).is_some()).map(Site::Block).collect()
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        let (function, block) = (analyses.function, analyses.function[inst].block);
        if get_conditional_branch(function, block) == Some(inst) {
            return Some(Site::Block(block));
        }
        analyses
            .get_unique_predecessor(block)
            .filter(|&predecessor| find_hoistable_successors(function, analyses, predecessor).is_some())
            .map(Site::Block)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> HoistPlan {
        let Site::Block(block) = site else { return Plan::default() };
        // All rules except the coroutine rules are hints.
        if !mode.needs_steps() && !mode.is_rule_enabled(&rules::NOMERGE) && analyses.coro_calls().is_empty() {
            return Plan::default();
        }
        plan_hoisting(analyses, analyses, block, options)
    }

    fn run_on_function(rewriter: &mut Rewriter, selection: Selection, options: Options) {
        Worklist::visit_blocks(rewriter, selection, |worklist, block| {
            let plan = plan_hoisting(&worklist.analyses(), worklist, block, options);
            rewrite::apply_steps(worklist, block, plan.steps);
        });
    }

    fn shows_full_plan_at(analyses: &FunctionAnalyses, inst: Option<InstId>, site: Site, report: &PlanReport) -> bool {
        let is_branch =
            |inst| matches!(site, Site::Block(block) if analyses.function.get_terminator(block) == Some(inst));
        inst.is_some_and(|inst| !report.is_empty() || is_branch(inst))
    }
}
