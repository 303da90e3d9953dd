//! Decides which instructions can be hoisted above a branch, and what blocks the others.

mod lockstep;
mod plan;
mod planner;
mod reordering;
mod suspends;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, Function, InstId, Opcode};
use smallvec::SmallVec;

pub use self::plan::{
    HoistCommonBlocker, HoistCommonBlockerKind, HoistCommonSkipReason, HoistPlan, HoistStep, HoistStepKind,
    SuspendMismatch,
};
use self::planner::HoistPlanner;
use crate::plan::{Options, Plan};
use crate::utils::simplify_cfg::CfgView;

/// Plans hoisting from the successors of `block` into `block`.
pub fn plan_hoisting(analyses: &FunctionAnalyses, cfg: &impl CfgView, block: BlockId, options: Options) -> HoistPlan {
    let function = analyses.function;
    let Some(branch) = get_conditional_branch(function, block).filter(|_| cfg.is_reachable(block)) else {
        return Plan::default();
    };
    if function[branch].opcode == Opcode::Switch
        && !options.beyond_llvm
        && !analyses.context.version().has_switch_hoisting()
    {
        return Plan::skipped(HoistCommonSkipReason::SwitchUnsupported);
    }
    let Some(successors) = find_hoistable_successors(function, cfg, block) else {
        return Plan::skipped(HoistCommonSkipReason::SharedSuccessor);
    };
    let plan = HoistPlanner::new(analyses, cfg, branch, &successors).compute_plan(options);
    // An indirect branch to a successor would bypass the hoisted code.
    if plan.steps.is_empty() && plan.blocked.is_empty() || cfg.is_any_address_taken(&successors) {
        return Plan::skipped(HoistCommonSkipReason::NoIdenticalInsts);
    }
    Plan { skip_reason: Some(HoistCommonSkipReason::NoIdenticalInsts), ..plan }
}

/// The terminator of `block`, if it is a conditional `br` or a `switch` with at least one case.
pub fn get_conditional_branch(function: &Function, block: BlockId) -> Option<InstId> {
    function.get_terminator(block).filter(|&terminator| {
        function.as_cond_br(terminator).is_some()
            || function.as_switch(terminator).is_some_and(|switch| switch.case_count() > 0)
    })
}

/// The distinct successors of `block` in source order, if each has no phis and no other predecessor.
pub fn find_hoistable_successors(
    function: &Function,
    cfg: &impl CfgView,
    block: BlockId,
) -> Option<SmallVec<BlockId, 2>> {
    get_conditional_branch(function, block)?;
    let has_phis = |successor| function.iter_phis(successor).next().is_some();
    let mut successors: SmallVec<BlockId, 2> = function.iter_successors(block).collect();
    successors.sort_unstable_by_key(|&successor| function.get_terminator(successor));
    if successors.len() > 2 {
        // An unreachable case does not constrain hoisting.
        successors.retain(|&successor| {
            has_phis(successor)
                || function
                    .get_first_non_phi(successor)
                    .is_none_or(|first| function[first].opcode != Opcode::Unreachable)
        });
    }
    successors.dedup();
    let is_hoistable = |&successor: &BlockId| {
        successor != block && cfg.get_unique_predecessor(successor) == Some(block) && !has_phis(successor)
    };
    (successors.len() > 1 && successors.iter().all(is_hoistable)).then_some(successors)
}
