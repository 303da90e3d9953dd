//! `jump-threading`: blocks that are not cloned because a token is used outside them.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, Function, InstId, Opcode, Rule, Verdict};

use super::live_out_tokens::{LiveOutToken, iter_blocks_with_live_out_tokens, iter_live_out_tokens};
use super::rules;
use crate::pass_manager::Pass;
use crate::plan::{Blocker, Options, Plan, PlanMode, Site, TransformInfo};
use crate::remarks::{OperandFormatter, PlanOf, Remark, RemarkRenderer};

pub struct JumpThreading;

pub struct JumpThreadingBlocker {
    token: LiveOutToken,
    branch: InstId,
    /// The predecessor that determines the successor of `branch`.
    predecessor: BlockId,
}

impl Blocker for JumpThreadingBlocker {
    fn rule(&self) -> &'static Rule {
        &rules::JUMP_THREADING_TOKEN
    }

    fn verdict(&self) -> Verdict {
        self.token.verdict()
    }
}

impl Pass for JumpThreading {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "jump-threading",
        title: "Jump threading",
        llvm_pass: "jump-threading",
        rules: &[&rules::JUMP_THREADING_TOKEN],
    };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        iter_blocks_with_live_out_tokens(analyses).map(Site::Block).collect()
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        Some(Site::Block(analyses.function[inst].block))
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, _: PlanMode) -> PlanOf<Self> {
        let (Site::Block(block), cfg) = (site, analyses.cfg()) else { return Plan::default() };
        // LLVM does not thread across a loop header.
        if cfg.get_predecessors(block).len() < 2 || analyses.loop_info().get_loop_with_header(block).is_some() {
            return Plan::default();
        }
        let Some((branch, predecessor)) = find_threadable_branch(analyses.function, block) else {
            return Plan::default();
        };
        let blocked = iter_live_out_tokens(analyses, block).map(|inst| {
            let token =
                LiveOutToken::new(analyses, inst, |user_block| cfg.get_unique_predecessor(user_block) == Some(block));
            (inst, vec![JumpThreadingBlocker { token, branch, predecessor }])
        });
        Plan { blocked: blocked.collect(), ..Plan::default() }
    }
}

/// The terminator of `block`, and a predecessor that passes a constant to the phi that its condition tests.
fn find_threadable_branch(function: &Function, block: BlockId) -> Option<(InstId, BlockId)> {
    let branch = function.get_terminator(block)?;
    let mut tested = function.get_branch_condition(branch)?.as_inst()?;
    if let Some(compare) = function.as_cmp(tested)
        && function.get_constant(compare.rhs()).is_some()
    {
        tested = compare.lhs().as_inst()?;
    }
    let is_local_phi = function[tested].opcode == Opcode::Phi && function[tested].block == block;
    let mut incoming = is_local_phi.then(|| function.iter_incoming(tested))?;
    incoming.find(|&(value, _)| function.get_constant(value).is_some()).map(|(_, predecessor)| (branch, predecessor))
}

impl RemarkRenderer for JumpThreading {
    type Step = !;
    type Blocker = JumpThreadingBlocker;
    type SkipReason = !;

    fn render_step(_: &FunctionAnalyses, _: Site, _: InstId, step: &!) -> String {
        *step
    }

    fn render_blocker(
        analyses: &FunctionAnalyses,
        site: Site,
        token: InstId,
        blocker: &JumpThreadingBlocker,
    ) -> Remark {
        let formatter = OperandFormatter::new(analyses);
        let remark = Remark::new(format!(
            "Jump threading does not clone {} for {}: the token {} is used outside its block",
            formatter.format_site(site),
            formatter.format_block(blocker.predecessor),
            formatter.format_inst(token)
        ))
        .with_evidence(blocker.branch, "a predecessor determines this branch");
        let safe_rationale = "Each user is in a successor that has no other predecessor, and could be cloned too.";
        blocker.token.complete_remark(analyses, remark, safe_rationale)
    }

    fn render_skip_reason(_: &FunctionAnalyses, _: Site, reason: &!) -> String {
        *reason
    }
}
