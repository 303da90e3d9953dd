//! Decides which instructions can be sunk into a block, and what blocks the others.

mod blockers;
mod candidates;
mod invokes;
mod plan;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, Function, InstId, Opcode};
use irlens_rewrite::is_token_like;

use self::candidates::{SinkDecision, StopReason, UnconditionalPredecessors};
use self::invokes::InvokeGroups;
pub use self::plan::{
    FixedOperandKind, SinkBlocker, SinkBlockerKind, SinkCost, SinkPlan, SinkSkipReason, SinkStep, SinkStepKind,
};
use crate::plan::{Options, Plan};
use crate::utils::simplify_cfg::{CfgView, InstGroup, has_unconditional_branch};

/// Plans sinking from the predecessors of `block` into `block`. For a landing pad, plans merging its `invoke`s.
pub fn plan_sinking(analyses: &FunctionAnalyses, cfg: &impl CfgView, block: BlockId, options: Options) -> SinkPlan {
    let mut plan: SinkPlan = Plan::skipped(SinkSkipReason::NoIdenticalInsts);
    if is_landing_pad(analyses.function, block) {
        let InvokeGroups { groups, blocked_pairs } = InvokeGroups::new(analyses, cfg, block);
        plan.steps = create_steps(SinkStepKind::MergeInvokes, groups);
        plan.blocked = blocked_pairs.into_iter().map(|(pair, kinds)| create_blockers(&pair, kinds, false)).collect();
    } else if let Some(predecessors) = UnconditionalPredecessors::from_successor(analyses.function, cfg, block) {
        let SinkDecision { sunk_groups, first_unsunk } =
            SinkDecision::new(analyses, cfg, &predecessors, options.beyond_llvm);
        if !sunk_groups.is_empty() {
            let changes_iteration = cfg.may_mix_entries_and_latches(&predecessors.blocks, block);
            let kind = SinkStepKind::Sink { needs_split: predecessors.needs_split, changes_iteration };
            plan.steps = create_steps(kind, sunk_groups.into_iter().rev());
        }
        match first_unsunk {
            Some((group, StopReason::Blocked { blockers, is_proved_safe })) => {
                plan.blocked.push(create_blockers(&group, blockers, is_proved_safe));
            }
            Some((group, StopReason::Unprofitable(cost))) => {
                plan.skip_reason = Some(SinkSkipReason::Unprofitable { inst: group[0], cost });
            }
            None => {}
        }
    }
    plan
}

/// Whether `block` has at least two predecessors that instructions could sink from.
pub fn is_sink_destination(analyses: &FunctionAnalyses, block: BlockId) -> bool {
    if is_landing_pad(analyses.function, block) {
        analyses.cfg().get_predecessors(block).len() > 1
    } else {
        UnconditionalPredecessors::from_successor(analyses.function, analyses, block).is_some()
    }
}

/// Whether a group that sinks into `block` may define or use a token. A group has an instruction in each unconditional
/// predecessor, so checking the first one is enough.
pub fn may_involve_tokens(analyses: &FunctionAnalyses, block: BlockId) -> bool {
    let (function, cfg) = (analyses.function, analyses.cfg());
    let has_token = |&inst: &InstId| {
        function[inst].opcode == Opcode::Call
            && (is_token_like(&function[inst].ty)
                || function.get_operands(inst).iter().any(|operand| is_token_like(&operand.ty)))
    };
    cfg.get_predecessors(block)
        .iter()
        .find(|&&predecessor| has_unconditional_branch(function, predecessor) && cfg.is_reachable(predecessor))
        .is_some_and(|&predecessor| function[predecessor].insts.iter().any(has_token))
}

fn is_landing_pad(function: &Function, block: BlockId) -> bool {
    function.get_first_non_phi(block).is_some_and(|first| function[first].opcode == Opcode::LandingPad)
}

fn create_steps(kind: SinkStepKind, groups: impl IntoIterator<Item = InstGroup>) -> Vec<(InstId, SinkStep)> {
    groups.into_iter().map(|group| (group[0], SinkStep { kind, group })).collect()
}

fn create_blockers(group: &InstGroup, kinds: Vec<SinkBlockerKind>, is_proved_safe: bool) -> (InstId, Vec<SinkBlocker>) {
    (group[0], kinds.into_iter().map(|kind| SinkBlocker { kind, group: group.clone(), is_proved_safe }).collect())
}
