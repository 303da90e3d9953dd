//! `loop-unroll`: loops that are not unrolled because a token is used outside its block.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Rule, Verdict};

use super::live_out_tokens::{
    ALL_USERS_IN_LOOP, LiveOutToken, collect_loops_with_live_out_tokens, iter_live_out_tokens,
};
use super::rules;
use crate::pass_manager::{Pass, find_loop_site_at};
use crate::plan::{Blocker, Options, Plan, PlanMode, Site, TransformInfo};
use crate::remarks::{OperandFormatter, PlanOf, Remark, RemarkRenderer};

pub struct Unroll;

pub struct UnrollBlocker {
    token: LiveOutToken,
}

impl Blocker for UnrollBlocker {
    fn rule(&self) -> &'static Rule {
        &rules::UNROLL_TOKEN
    }

    fn verdict(&self) -> Verdict {
        self.token.verdict()
    }
}

impl Pass for Unroll {
    const INFO: &'static TransformInfo =
        &TransformInfo { id: "unroll", title: "Unroll", llvm_pass: "loop-unroll", rules: &[&rules::UNROLL_TOKEN] };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        collect_loops_with_live_out_tokens(analyses, false)
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        find_loop_site_at(analyses, inst)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, _: PlanMode) -> PlanOf<Self> {
        let Some(loop_id) = site.as_loop(analyses) else { return Plan::default() };
        let loop_info = analyses.loop_info();
        // A token in an inner loop is reported for that loop.
        let blocks =
            loop_info.get_blocks(loop_id).iter().filter(|&&block| loop_info.get_loop_for(block) == Some(loop_id));
        let tokens = blocks.flat_map(|&block| iter_live_out_tokens(analyses, block));
        let blocked = tokens.filter(|&inst| !is_convergence_token(analyses, inst)).map(|inst| {
            let token = LiveOutToken::new(analyses, inst, |user_block| loop_info.contains(loop_id, user_block));
            (inst, vec![UnrollBlocker { token }])
        });
        Plan { blocked: blocked.collect(), ..Plan::default() }
    }
}

fn is_convergence_token(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    analyses.function[inst].intrinsic_name().is_some_and(|name| name.starts_with("llvm.experimental.convergence."))
}

impl RemarkRenderer for Unroll {
    type Step = !;
    type Blocker = UnrollBlocker;
    type SkipReason = !;

    fn render_step(_: &FunctionAnalyses, _: Site, _: InstId, step: &!) -> String {
        *step
    }

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, token: InstId, blocker: &UnrollBlocker) -> Remark {
        let formatter = OperandFormatter::new(analyses);
        let remark = Remark::new(format!(
            "Unroll does not unroll the loop {}: the token {} is used outside its block",
            formatter.format_site(site),
            formatter.format_inst(token)
        ));
        blocker.token.complete_remark(analyses, remark, ALL_USERS_IN_LOOP)
    }

    fn render_skip_reason(_: &FunctionAnalyses, _: Site, reason: &!) -> String {
        *reason
    }
}
