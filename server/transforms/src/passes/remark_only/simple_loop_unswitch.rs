//! `simple-loop-unswitch`: loops that are not cloned because a token is used outside its block.

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId, Rule, Value, Verdict};

use super::live_out_tokens::{
    ALL_USERS_IN_LOOP, LiveOutToken, collect_loops_with_live_out_tokens, iter_live_out_tokens,
};
use super::rules;
use crate::pass_manager::{Pass, find_loop_site_at};
use crate::plan::{Blocker, Options, Plan, PlanMode, Site, TransformInfo};
use crate::remarks::{OperandFormatter, PlanOf, Remark, RemarkRenderer};

pub struct Unswitch;

pub struct UnswitchBlocker {
    token: LiveOutToken,
    branch: InstId,
    /// The loop-invariant condition of `branch`.
    condition: Value,
}

impl Blocker for UnswitchBlocker {
    fn rule(&self) -> &'static Rule {
        &rules::UNSWITCH_TOKEN
    }

    fn verdict(&self) -> Verdict {
        self.token.verdict()
    }
}

impl Pass for Unswitch {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "unswitch",
        title: "Unswitch",
        llvm_pass: "simple-loop-unswitch",
        rules: &[&rules::UNSWITCH_TOKEN],
    };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        collect_loops_with_live_out_tokens(analyses, true)
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        find_loop_site_at(analyses, inst)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, _: PlanMode) -> PlanOf<Self> {
        let Some(loop_id) = site.as_loop(analyses) else { return Plan::default() };
        let loop_info = analyses.loop_info();
        let blocks = loop_info.get_blocks(loop_id);
        let Some((branch, condition)) =
            blocks.iter().find_map(|&block| find_nontrivial_invariant_branch(analyses, loop_id, block))
        else {
            return Plan::default();
        };
        let blocked = blocks.iter().flat_map(|&block| iter_live_out_tokens(analyses, block)).map(|inst| {
            let token = LiveOutToken::new(analyses, inst, |user_block| loop_info.contains(loop_id, user_block));
            (inst, vec![UnswitchBlocker { token, branch, condition }])
        });
        Plan { blocked: blocked.collect(), ..Plan::default() }
    }
}

/// The terminator of `block` and its condition, if that is invariant in `loop_id`, the innermost loop of `block`, and
/// unswitching it requires cloning the loop.
fn find_nontrivial_invariant_branch(
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    block: BlockId,
) -> Option<(InstId, Value)> {
    let (function, loop_info) = (analyses.function, analyses.loop_info());
    let branch = function.get_terminator(block)?;
    let condition = function.get_branch_condition(branch)?;
    let is_invariant = match condition {
        Value::Arg(_) => true,
        Value::Inst(inst) => !loop_info.contains(loop_id, function[inst].block),
        _ => false,
    };
    let is_trivial = || {
        block == loop_info.get_header(loop_id)
            && loop_info.is_exiting(analyses.cfg(), loop_id, block)
            && !function[block].insts.iter().any(|&inst| analyses.get_effects(inst).has_side_effects())
    };
    (is_invariant && loop_info.get_loop_for(block) == Some(loop_id) && !is_trivial()).then_some((branch, condition))
}

impl RemarkRenderer for Unswitch {
    type Step = !;
    type Blocker = UnswitchBlocker;
    type SkipReason = !;

    fn render_step(_: &FunctionAnalyses, _: Site, _: InstId, step: &!) -> String {
        *step
    }

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, token: InstId, blocker: &UnswitchBlocker) -> Remark {
        let formatter = OperandFormatter::new(analyses);
        let remark = Remark::new(format!(
            "Unswitch does not clone the loop {} on {}: the token {} is used outside its block",
            formatter.format_site(site),
            formatter.format_value(blocker.condition),
            formatter.format_inst(token)
        ))
        .with_evidence(blocker.branch, "this condition is loop-invariant");
        blocker.token.complete_remark(analyses, remark, ALL_USERS_IN_LOOP)
    }

    fn render_skip_reason(_: &FunctionAnalyses, _: Site, reason: &!) -> String {
        *reason
    }
}
