//! `promote-alloca`: promotes an alloca that is only loaded and stored as a whole to SSA values, as LLVM's `mem2reg`
//! does.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Opcode, Value};
use irlens_rewrite::Rewriter;

use self::legality::{PromoteAllocaPlan, iter_entry_allocas, plan_promotion};
use self::rewrite::AllocaPromoter;
use crate::pass_manager::Pass;
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};

pub struct PromoteAlloca;

impl Pass for PromoteAlloca {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "promote-alloca",
        title: "Promote alloca",
        llvm_pass: "mem2reg",
        rules: &[&rules::PROMISE, &rules::ESCAPES, &rules::ACCESS, &rules::RETURNS_TWICE],
    };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        iter_entry_allocas(analyses.function).map(Site::Inst).collect()
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        let function = analyses.function;
        let alloca = function.get_pointer_operand(inst).map_or(Some(inst), |pointer| pointer.value.as_inst())?;
        (function[alloca].opcode == Opcode::Alloca).then_some(Site::Inst(alloca))
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, mode: PlanMode) -> PromoteAllocaPlan {
        let Site::Inst(alloca) = site else { return Plan::default() };
        // Every rule of this pass is a hint.
        if !mode.needs_steps() && !mode.is_rule_enabled(&rules::ESCAPES) {
            return Plan::default();
        }
        plan_promotion(analyses, Some(analyses), alloca, |inst| analyses.uses().get_inst_uses(inst).iter().copied())
    }

    fn run_on_function(rewriter: &mut Rewriter, selection: Selection, _: Options) {
        let is_selected = |&alloca: &InstId| selection.includes_site(Site::Inst(alloca));
        let mut candidates: Vec<InstId> = iter_entry_allocas(rewriter).filter(is_selected).collect();
        let mut promoter = AllocaPromoter::new(rewriter, &candidates);
        // Promotion preserves the CFG and the order of accesses, so the analyses of the input are valid in every round.
        let has_returns_twice = !rewriter.analyses().returns_twice_calls().is_empty();
        let input = has_returns_twice.then(|| rewriter.snapshot());
        let input_analyses = input.as_ref().map(|input| input.analyses());
        while !candidates.is_empty() {
            let steps = {
                let analyses = rewriter.analyses();
                let iter_uses =
                    |inst| rewriter.iter_uses(Value::Inst(inst)).filter(|inst_use| !promoter.is_dead(inst_use.user));
                let plan_alloca = |&alloca| plan_promotion(&analyses, input_analyses.as_ref(), alloca, iter_uses);
                candidates.iter().map(plan_alloca).flat_map(|plan| plan.steps).map(|(_, step)| step).collect()
            };
            candidates = promoter.apply_steps(rewriter, steps);
        }
        promoter.erase_dead_insts(rewriter);
    }
}
