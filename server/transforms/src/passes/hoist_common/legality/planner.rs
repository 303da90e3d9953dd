//! The scan over the successors of one branch, and the checks for merging a group of identical instructions.

use irlens_analysis::coroutine::Intrinsic;
use irlens_analysis::memory::may_trap;
use irlens_analysis::{FunctionAnalyses, MetadataConflict};
use irlens_ir::{BlockId, Flags, InstId, Keyword, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::lockstep::{InstEquivalence, LockstepIterator};
use super::plan::{HoistCommonBlocker, HoistCommonBlockerKind, HoistPlan, HoistStep, HoistStepKind};
use crate::plan::Options;
use crate::utils::simplify_cfg::{CfgView, InstGroup, find_call_with_attribute, find_returns_twice, is_uniform_branch};

/// The number of groups that LLVM skips before it stops scanning.
const MAX_SKIPPED_GROUPS: usize = 20;

pub struct HoistPlanner<'a, C> {
    pub analyses: &'a FunctionAnalyses<'a>,
    pub cfg: &'a C,
    pub equivalence: InstEquivalence<'a>,
    /// The groups scanned so far that stay in the successors.
    pub skipped_groups: Vec<InstGroup>,
    /// The instructions of all speculated groups.
    pub speculated_insts: FxHashSet<InstId>,
    branch: InstId,
    lockstep: LockstepIterator<'a>,
    /// The hoistable debug records since the last step.
    pending_records: Vec<InstGroup>,
    plan: HoistPlan,
}

impl<'a, C: CfgView> HoistPlanner<'a, C> {
    pub fn new(analyses: &'a FunctionAnalyses<'a>, cfg: &'a C, branch: InstId, successors: &[BlockId]) -> Self {
        HoistPlanner {
            analyses,
            cfg,
            equivalence: InstEquivalence::new(analyses.function),
            skipped_groups: Vec::new(),
            speculated_insts: FxHashSet::default(),
            branch,
            lockstep: LockstepIterator::new(analyses.function, successors),
            pending_records: Vec::new(),
            plan: HoistPlan::default(),
        }
    }

    pub fn compute_plan(mut self, options: Options) -> HoistPlan {
        let function = self.analyses.function;
        let can_skip = options.beyond_llvm || self.analyses.context.version().has_hoisting_past_differences();
        let is_blocked = |blockers: &[HoistCommonBlockerKind]| {
            !blockers.iter().all(|blocker| options.beyond_llvm && blocker.is_proved_safe())
        };
        while self.skipped_groups.len() <= if can_skip { MAX_SKIPPED_GROUPS } else { 0 } {
            self.scan_debug_records();
            let Some(group) = self.lockstep.next() else { break };
            if group.iter().any(|&inst| function[inst].opcode.is_terminator()) {
                if self.skipped_groups.is_empty() && self.can_replace_branch(&group) {
                    let blockers = self.find_merge_blockers(&group);
                    if is_blocked(&blockers) {
                        self.add_blockers(&group, blockers);
                    } else {
                        self.add_step(HoistStepKind::ReplaceBranch, group);
                    }
                }
                break;
            }
            if !self.equivalence.are_identical(&group) {
                self.skipped_groups.push(group);
                continue;
            }
            let mut blockers = self.find_merge_blockers(&group);
            self.add_reordering_blockers(&group, &mut blockers);
            if is_blocked(&blockers) {
                self.add_blockers(&group, blockers);
                self.skipped_groups.push(group);
                continue;
            }
            let is_speculated = self.is_speculating();
            if is_speculated {
                self.speculated_insts.extend(group.iter().copied());
            }
            self.equivalence.merge_group(&group);
            self.add_step(HoistStepKind::Hoist { is_speculated }, group);
            if let Some(HoistCommonBlockerKind::CoroSave(Ok(merge))) = blockers.into_iter().next() {
                for group in merge.groups_before {
                    self.add_step(HoistStepKind::Hoist { is_speculated: false }, group);
                }
                self.add_step(HoistStepKind::MergeSuspends { groups_after: merge.groups_after }, merge.suspends);
                break;
            }
        }
        // Debug records move only together with an instruction.
        if let Some((_, last_step)) = self.plan.steps.last_mut() {
            last_step.trailing_records = self.pending_records;
        }
        self.plan
    }

    fn add_step(&mut self, kind: HoistStepKind, group: InstGroup) {
        let leading_records = std::mem::take(&mut self.pending_records);
        self.plan.steps.push((group[0], HoistStep { kind, group, leading_records, trailing_records: Vec::new() }));
    }

    fn add_blockers(&mut self, group: &InstGroup, kinds: Vec<HoistCommonBlockerKind>) {
        let blockers =
            kinds.into_iter().map(|kind| HoistCommonBlocker { kind, group: group.clone(), branch: self.branch });
        self.plan.blocked.push((group[0], blockers.collect()));
    }

    fn scan_debug_records(&mut self) {
        while let Some(records) = self.lockstep.next_debug_records() {
            if self.equivalence.are_identical(&records)
                && self.equivalence.have_same_extra_operands(&records)
                && self.are_debug_operands_available(&records)
            {
                self.pending_records.push(records);
            }
        }
    }

    /// Whether the next group would move above an instruction that may not transfer execution to its successor.
    fn is_speculating(&self) -> bool {
        let mut skipped_insts = self.skipped_groups.iter().flatten();
        skipped_insts.any(|&skipped| !self.analyses.get_effects(skipped).is_guaranteed_to_transfer_execution())
    }

    /// Whether every value that `records` refer to is available before the branch.
    fn are_debug_operands_available(&self, records: &[InstId]) -> bool {
        let function = self.analyses.function;
        let mut operands = function.get_all_operands(records[0]).iter().filter_map(|operand| operand.value.as_inst());
        operands.all(|inst| function[inst].block != function[records[0]].block || self.equivalence.is_merged(inst))
    }

    /// Whether the first of `terminators` can replace both the branch and the other terminators.
    fn can_replace_branch(&self, terminators: &[InstId]) -> bool {
        let function = self.analyses.function;
        let is_cond_br = function[self.branch].opcode == Opcode::Br;
        let is_supported = match function[terminators[0]].opcode {
            Opcode::Invoke => is_cond_br,
            Opcode::CallBr => false,
            _ => true,
        };
        if !(is_supported
            && self.equivalence.are_identical(terminators)
            && self.equivalence.have_same_extra_operands(terminators))
        {
            return false;
        }
        // Differing values need a select before the terminator, where the result of an `invoke` is not yet defined.
        let is_result = |value: &Value| value.as_inst().is_some_and(|inst| terminators.contains(&inst));
        let can_select = |value: &Value| is_cond_br && !is_result(value) && !may_trap(function, *value);
        self.find_differing_phi_values(&self.equivalence, terminators).iter().flatten().all(can_select)
    }

    /// The incoming values from the blocks of `terminators`, for each phi where they differ.
    pub fn find_differing_phi_values(&self, equivalence: &InstEquivalence, terminators: &[InstId]) -> Vec<Vec<Value>> {
        let function = self.analyses.function;
        let blocks: Vec<BlockId> = terminators.iter().map(|&inst| function[inst].block).collect();
        let phi_values = self.cfg.collect_outgoing_values(function, &blocks).into_values();
        phi_values.filter(|values| !values.iter().all(|&value| equivalence.is_same_value(values[0], value))).collect()
    }

    /// The blockers of merging `group` that do not come from reordering. `CoroSave` comes first.
    fn find_merge_blockers(&self, group: &[InstId]) -> Vec<HoistCommonBlockerKind> {
        let mut blockers = self.find_call_blockers(group);
        let conflict_if_unknown = || self.is_speculating().then_some(MetadataConflict::Speculated);
        blockers.extend(
            self.analyses.find_metadata_blocker(group, conflict_if_unknown).map(HoistCommonBlockerKind::Metadata),
        );
        blockers
    }

    fn find_call_blockers(&self, group: &[InstId]) -> Vec<HoistCommonBlockerKind> {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let mut blockers = Vec::new();
        if !function[group[0]].opcode.is_call() {
            return blockers;
        }
        if analyses.get_coro_intrinsic(group[0]) == Some(Intrinsic::Save) {
            blockers.push(HoistCommonBlockerKind::CoroSave(self.plan_suspend_merge(group)));
        } else {
            blockers.extend(
                find_call_with_attribute(analyses, group, Keyword::Nomerge).map(HoistCommonBlockerKind::Nomerge),
            );
        }
        blockers.extend(find_returns_twice(analyses, group.iter().copied()).map(HoistCommonBlockerKind::ReturnsTwice));
        if let Some(call) = find_call_with_attribute(analyses, group, Keyword::Convergent) {
            // The meaning of a convergence token depends on its position in the CFG.
            let is_uniform = is_uniform_branch(function, self.branch) && function[call].ty != Type::Token;
            // A use of a token ends the regions nested in the token's own, so convergent calls keep their order.
            let skipped_call = self
                .skipped_groups
                .iter()
                .find_map(|skipped| find_call_with_attribute(analyses, skipped, Keyword::Convergent));
            blockers.extend(skipped_call.map(HoistCommonBlockerKind::PastConvergent));
            blockers.push(HoistCommonBlockerKind::Convergent { call, is_uniform });
        }
        if !self.equivalence.have_same_extra_operands(group) {
            blockers.push(HoistCommonBlockerKind::OperandBundles);
        }
        let is_musttail = |inst: &InstId| function[*inst].flags.contains(Flags::MUSTTAIL);
        if function[group[0]].intrinsic_name() == Some("llvm.experimental.deoptimize") {
            blockers.push(HoistCommonBlockerKind::MustPrecedeReturn(group[0]));
        } else if let Some(&call) = group.iter().find(|inst| is_musttail(inst))
            && !(group.iter().all(is_musttail)
                && self.skipped_groups.is_empty()
                && self.can_hoist_remaining_groups(group))
        {
            blockers.push(HoistCommonBlockerKind::MustPrecedeReturn(call));
        }
        blockers
    }

    /// Whether all groups after `group` are hoisted with it.
    fn can_hoist_remaining_groups(&self, group: &[InstId]) -> bool {
        let mut equivalence = self.equivalence.clone();
        equivalence.merge_group(group);
        self.lockstep.clone().all(|next_group| {
            let is_mergeable = self.is_mergeable(&equivalence, &next_group);
            equivalence.merge_group(&next_group);
            is_mergeable
        })
    }

    /// Whether the instructions of `group` are identical, and no attribute or metadata forbids merging them.
    pub fn is_mergeable(&self, equivalence: &InstEquivalence, group: &[InstId]) -> bool {
        let analyses = self.analyses;
        equivalence.are_identical(group)
            && equivalence.have_same_extra_operands(group)
            && [Keyword::Nomerge, Keyword::Convergent]
                .iter()
                .all(|&kind| find_call_with_attribute(analyses, group, kind).is_none())
            && find_returns_twice(analyses, group.iter().copied()).is_none()
            && analyses.find_metadata_blocker(group, || None).is_none()
    }
}
