//! Finds the groups at the end of a block's predecessors that could sink, and applies LLVM's cost model to them.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::memory::may_trap;
use irlens_analysis::value::is_thread_dependent_constant;
use irlens_ir::{BlockId, ConstantKind, Function, InstId, Opcode, Value};
use rustc_hash::FxHashMap;

use super::blockers::{are_identical_up_to_operands, find_blockers};
use super::plan::{SinkBlockerKind, SinkCost};
use crate::utils::instructions::is_pointer_operand;
use crate::utils::simplify_cfg::{
    CfgView, InstGroup, collect_incoming_values, ends_in_deoptimization, follow_unique_successors,
    has_unconditional_branch, iter_differing_operands, iter_operand_values,
};
use irlens_rewrite::is_cycle_heart;

/// The number of blocks that LLVM follows to find an `unreachable` or a deoptimization.
const MAX_COLD_PATH_BLOCKS: usize = 8;

/// The reachable predecessors of `successor` that end in an unconditional branch.
pub struct UnconditionalPredecessors {
    pub successor: BlockId,
    /// In source order.
    pub blocks: Vec<BlockId>,
    /// Whether `successor` has other predecessors too, so that the sunk instructions need a new block.
    pub needs_split: bool,
}

impl UnconditionalPredecessors {
    pub fn from_successor(function: &Function, cfg: &impl CfgView, successor: BlockId) -> Option<Self> {
        let predecessors = cfg.get_predecessors(successor);
        let is_unconditional = |&block: &BlockId| {
            block != successor && has_unconditional_branch(function, block) && cfg.is_reachable(block)
        };
        let mut blocks: Vec<BlockId> = predecessors.iter().copied().filter(is_unconditional).collect();
        blocks.sort_unstable_by_key(|&block| function.get_terminator(block));
        let needs_split = blocks.len() < predecessors.len();
        (blocks.len() > 1 && !(needs_split && is_cycle_heart(function, successor))).then_some(Self {
            successor,
            blocks,
            needs_split,
        })
    }
}

pub struct SinkDecision {
    /// The groups that sink, in reverse program order.
    pub sunk_groups: Vec<InstGroup>,
    /// The next group that is identical up to operands, and why it does not sink.
    pub first_unsunk: Option<(InstGroup, StopReason)>,
}

pub enum StopReason {
    Blocked { blockers: Vec<SinkBlockerKind>, is_proved_safe: bool },
    Unprofitable(SinkCost),
}

struct Candidate {
    group: InstGroup,
    blockers: Vec<SinkBlockerKind>,
}

/// The groups, in reverse program order, that are identical up to operands, and whose results are used only by later
/// groups or by one phi.
struct Candidates<'a> {
    function: &'a Function,
    groups: Vec<Candidate>,
    /// The index in `groups` of each of their instructions.
    depth_by_inst: FxHashMap<InstId, usize>,
}

/// The constants in the successor's existing and new phis, which must not be evaluated before certain instructions.
#[derive(Default)]
struct PhiHazards {
    /// Before a suspend, the address would belong to the wrong thread.
    has_thread_local: bool,
    /// Before a call that does not return, the constant would trap in an execution that did not evaluate it before.
    may_trap: bool,
}

impl PhiHazards {
    fn add_values(&mut self, function: &Function, values: impl Iterator<Item = Value>) {
        for value in values {
            self.has_thread_local |= is_thread_dependent_constant(function, value);
            self.may_trap |= may_trap(function, value);
        }
    }

    fn prevents_sinking(&self, analyses: &FunctionAnalyses, group: &[InstId]) -> bool {
        self.has_thread_local && analyses.is_suspend(group[0])
            || self.may_trap
                && group.iter().any(|&inst| !analyses.get_effects(inst).is_guaranteed_to_transfer_execution())
    }
}

impl SinkDecision {
    pub fn new(
        analyses: &FunctionAnalyses,
        cfg: &impl CfgView,
        predecessors: &UnconditionalPredecessors,
        beyond_llvm: bool,
    ) -> Self {
        let candidates = Candidates::new(analyses, cfg, predecessors);
        let groups = &candidates.groups;
        let is_cold =
            !groups.is_empty() && is_followed_by_deopt_or_unreachable(analyses.function, predecessors.successor);
        let mut sunk_count = 0;
        let mut stop_reason = loop {
            let first_blocked = (sunk_count..groups.len()).find(|&depth| !groups[depth].blockers.is_empty());
            let (profitable_end, cost) =
                candidates.find_profitable_end(sunk_count, first_blocked.unwrap_or(groups.len()), is_cold);
            sunk_count = profitable_end;
            if cost.is_some() || sunk_count == groups.len() {
                break cost.map(StopReason::Unprofitable);
            }
            match candidates.find_safe_end(sunk_count) {
                Some(end) if beyond_llvm => sunk_count = end,
                end => {
                    let blockers = groups[sunk_count].blockers.clone();
                    break Some(StopReason::Blocked { blockers, is_proved_safe: end.is_some() });
                }
            }
        };
        let justifies_new_block = |Candidate { group, blockers }: &Candidate| {
            !blockers.is_empty() || !analyses.is_safe_to_speculate(group[group.len() - 1])
        };
        let mut stop_depth = sunk_count;
        if predecessors.needs_split
            && !is_cold
            && sunk_count > 0
            && !groups[..sunk_count].iter().any(justifies_new_block)
        {
            sunk_count = 0;
            if !matches!(stop_reason, Some(StopReason::Blocked { .. })) {
                (stop_depth, stop_reason) = (0, Some(StopReason::Unprofitable(SinkCost::NewBlock)));
            }
        }
        SinkDecision {
            first_unsunk: groups.get(stop_depth).map(|candidate| candidate.group.clone()).zip(stop_reason),
            sunk_groups: candidates.groups.into_iter().take(sunk_count).map(|candidate| candidate.group).collect(),
        }
    }
}

impl<'a> Candidates<'a> {
    fn new(analyses: &FunctionAnalyses<'a>, cfg: &impl CfgView, predecessors: &UnconditionalPredecessors) -> Self {
        let function = analyses.function;
        let iter_reversed = |&block: &BlockId| {
            function[block].insts.iter().rev().skip(1).copied().filter(|&inst| !function[inst].is_debug())
        };
        let mut iterators: Vec<_> = predecessors.blocks.iter().map(iter_reversed).collect();
        let mut candidates = Candidates { function, groups: Vec::new(), depth_by_inst: FxHashMap::default() };
        let mut phis = None;
        let mut hazards = None;
        while let Some(group) = iterators.iter_mut().map(Iterator::next).collect::<Option<InstGroup>>() {
            let opcode = function[group[0]].opcode;
            if matches!(opcode, Opcode::Phi | Opcode::Alloca | Opcode::Invalid)
                || opcode.is_eh_pad()
                || !group[1..].iter().all(|&other| are_identical_up_to_operands(function, group[0], other))
            {
                break;
            }
            let hazards = hazards.get_or_insert_with(|| {
                let mut hazards = PhiHazards::default();
                hazards.add_values(
                    function,
                    function
                        .iter_phis(predecessors.successor)
                        .flat_map(|phi| function.iter_incoming(phi))
                        .map(|entry| entry.0),
                );
                hazards
            });
            if hazards.prevents_sinking(analyses, &group) {
                break;
            }
            let uses = cfg.get_inst_uses(group[0]);
            let is_group =
                |values: &mut dyn Iterator<Item = Value>| values.eq(group.iter().map(|&inst| Value::Inst(inst)));
            let are_uses_mergeable = uses.iter().all(|inst_use| match candidates.depth_by_inst.get(&inst_use.user) {
                Some(&depth) => {
                    is_group(&mut iter_operand_values(function, &candidates.groups[depth].group, inst_use.index))
                }
                None => {
                    let phis: &FxHashMap<_, _> = phis.get_or_insert_with(|| {
                        collect_incoming_values(function, predecessors.successor, &predecessors.blocks)
                            .into_iter()
                            .collect()
                    });
                    inst_use.get_incoming_block(function) == Some(predecessors.blocks[0])
                        && phis
                            .get(&inst_use.user)
                            .is_some_and(|values: &Vec<Value>| is_group(&mut values.iter().copied()))
                }
            });
            if !are_uses_mergeable || group[1..].iter().any(|&other| cfg.get_inst_uses(other).len() != uses.len()) {
                break;
            }
            hazards.add_values(
                function,
                iter_differing_operands(function, &group)
                    .flat_map(|index| iter_operand_values(function, &group, index)),
            );
            let blockers = find_blockers(analyses, cfg, &group);
            let is_last = !blockers.iter().all(|blocker| blocker.is_waivable())
                || candidates.has_differing_constant_divisor(&group);
            candidates.depth_by_inst.extend(group.iter().map(|&inst| (inst, candidates.groups.len())));
            candidates.groups.push(Candidate { group, blockers });
            if is_last {
                break;
            }
        }
        candidates
    }

    /// The number of groups that must sink for the blocked group at `start` to sink safely, if there is one.
    fn find_safe_end(&self, start: usize) -> Option<usize> {
        let (mut depth, mut end) = (start, start + 1);
        while depth < end {
            let Candidate { group, blockers } = &self.groups[depth];
            for &blocker in blockers {
                blocker.is_waivable().then_some(())?;
                if let SinkBlockerKind::TokenOperand(index) = blocker {
                    end = end.max(self.find_defining_candidate(group, index)? + 1);
                }
            }
            depth += 1;
        }
        Some(end)
    }

    /// The depth of the candidate that defines the operands of `group` at `index`.
    fn find_defining_candidate(&self, group: &[InstId], index: usize) -> Option<usize> {
        self.depth_by_inst.get(&self.function.get_operand(group[0], index).as_inst()?).copied()
    }

    /// The end of the profitable groups within `start..end`, and the cost of the next one. Those before `start` sink.
    fn find_profitable_end(&self, start: usize, end: usize, is_cold: bool) -> (usize, Option<SinkCost>) {
        let cost = |depth: usize, sunk_count: usize| self.compute_cost(&self.groups[depth].group, sunk_count, is_cold);
        let Some(mut limit) = (start..end).find_map(|depth| Some((depth, cost(depth, end)?))) else {
            return (end, None);
        };
        // The results of a group that does not sink need phis, which may make later groups unprofitable.
        for depth in (start..limit.0).rev() {
            limit = cost(depth, limit.0).map_or(limit, |cost| (depth, cost));
        }
        (limit.0, Some(limit.1))
    }

    /// The cost that makes sinking `group` unprofitable if the first `sunk_count` candidates sink.
    fn compute_cost(&self, group: &[InstId], sunk_count: usize, is_cold: bool) -> Option<SinkCost> {
        let function = self.function;
        if self.has_differing_constant_divisor(group) {
            return Some(SinkCost::VariableDivisor);
        } else if is_cold {
            return None;
        }
        let is_gep = |value: Value| match (value, function.get_constant(value).map(|constant| &constant.kind)) {
            (Value::Inst(inst), _) => function[inst].opcode == Opcode::GetElementPtr,
            (_, Some(ConstantKind::ConstantExpr(expression))) => expression.opcode == Opcode::GetElementPtr,
            _ => false,
        };
        let is_address = |index| is_pointer_operand(function, group[0], index);
        let needs_phi =
            |&index: &usize| self.find_defining_candidate(group, index).is_none_or(|depth| depth >= sunk_count);
        let phis: Vec<usize> = iter_differing_operands(function, group).filter(needs_phi).collect();
        if phis.iter().any(|&index| is_address(index) && iter_operand_values(function, group, index).any(is_gep)) {
            return Some(SinkCost::AddressingMode);
        }
        (phis.len() > 1).then_some(SinkCost::MultiplePhis)
    }

    /// LLVM checks only the instruction of the last predecessor for a constant divisor.
    fn has_differing_constant_divisor(&self, group: &[InstId]) -> bool {
        let function = self.function;
        matches!(function[group[0]].opcode, Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem)
            && function
                .as_binary_operator(group[group.len() - 1])
                .and_then(|division| function.get_constant(division.rhs()))
                .is_some()
            && iter_differing_operands(function, group).any(|index| index == 1)
    }
}

/// On such a cold path only code size matters.
fn is_followed_by_deopt_or_unreachable(function: &Function, start: BlockId) -> bool {
    follow_unique_successors(function, start).take(MAX_COLD_PATH_BLOCKS).any(|block| {
        function.get_terminator(block).is_some_and(|terminator| function[terminator].opcode == Opcode::Unreachable)
            || ends_in_deoptimization(function, block)
    })
}
