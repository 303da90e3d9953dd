//! `sink-common`: merges instructions that end all predecessors of a block into one instruction in that block.

mod legality;
mod remarks;
mod rewrite;
mod rules;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, InstId, Opcode};
use irlens_rewrite::Rewriter;

use self::legality::{SinkPlan, is_sink_destination, may_involve_tokens, plan_sinking};
use crate::pass_manager::Pass;
use crate::plan::{Options, Plan, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::PlanReport;
use crate::utils::simplify_cfg::{Worklist, has_unconditional_branch};

pub struct SinkCommon;

impl Pass for SinkCommon {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "sink-common",
        title: "Sink common",
        llvm_pass: "simplifycfg<sink-common-insts>",
        rules: &[
            &rules::TOKEN_RESULT,
            &rules::TOKEN_OPERAND,
            &rules::NOMERGE,
            &rules::RETURNS_TWICE,
            &rules::METADATA,
            &rules::CONVERGENT,
            &rules::IMMARG,
            &rules::INLINE_ASM,
            &rules::LIFETIME,
        ],
    };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        let blocks = analyses.function.layout.iter().skip(1).copied();
        blocks.filter(|&block| analyses.cfg().get_predecessors(block).len() > 1).map(Site::Block).collect()
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        let (function, block) = (analyses.function, analyses.function[inst].block);
        let opcode = function[inst].opcode;
        let is_destination = |&block: &BlockId| is_sink_destination(analyses, block);
        let successor = function
            .iter_successors(block)
            .next_back()
            .filter(|_| has_unconditional_branch(function, block) || opcode == Opcode::Invoke)
            .filter(is_destination);
        let is_at_block_start = opcode == Opcode::Phi || function.get_first_non_phi(block) == Some(inst);
        let parent = is_at_block_start.then_some(block).filter(is_destination);
        let prefers_parent = matches!(opcode, Opcode::Phi | Opcode::LandingPad);
        if prefers_parent { parent.or(successor) } else { successor.or(parent) }.map(Site::Block)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> SinkPlan {
        let Site::Block(block) = site else { return Plan::default() };
        // All rules except the token rules are hints.
        if !mode.needs_steps() && !mode.is_rule_enabled(&rules::NOMERGE) && !may_involve_tokens(analyses, block) {
            return Plan::default();
        }
        plan_sinking(analyses, analyses, block, options)
    }

    fn run_on_function(rewriter: &mut Rewriter, selection: Selection, options: Options) {
        Worklist::visit_blocks(rewriter, selection, |worklist, block| {
            let plan = plan_sinking(&worklist.analyses(), worklist, block, options);
            rewrite::apply_steps(worklist, block, plan.steps);
        });
    }

    fn shows_full_plan_at(analyses: &FunctionAnalyses, inst: Option<InstId>, site: Site, report: &PlanReport) -> bool {
        let function = analyses.function;
        let branches_to_site = |inst: InstId| {
            function[inst].opcode.is_terminator()
                && function.iter_successors(function[inst].block).any(|successor| site == Site::Block(successor))
        };
        inst.is_some_and(|inst| !report.is_empty() || branches_to_site(inst))
    }
}
