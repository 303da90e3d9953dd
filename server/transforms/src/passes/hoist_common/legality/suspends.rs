//! Decides whether `llvm.coro.save` calls can be merged together with their suspends, which LLVM never does.
//!
//! The saves move before the branch, and the suspends into one new common successor. Any value that still distinguishes
//! the paths is then spilled to the frame. Once the handle is published, another thread may destroy that frame, so the
//! merged code must not branch on such a value before the coroutine is resumed.

use irlens_ir::{InstId, Value};
use rustc_hash::FxHashSet;

use super::lockstep::InstEquivalence;
use super::plan::{SuspendMerge, SuspendMismatch};
use super::planner::HoistPlanner;
use crate::utils::simplify_cfg::{CfgView, InstGroup, iter_operand_values};

impl<C: CfgView> HoistPlanner<'_, C> {
    /// `saves` must be the group that the lockstep iterator yielded last.
    pub fn plan_suspend_merge(&self, saves: &[InstId]) -> Result<SuspendMerge, SuspendMismatch> {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let find_suspend = |&save: &InstId| match self.cfg.get_inst_uses(save)[..] {
            [only] if analyses.is_suspend(only.user) && function[only.user].block == function[save].block => {
                Ok(only.user)
            }
            _ => Err(SuspendMismatch::NoSuspendInBlock(save)),
        };
        let suspends: InstGroup = saves.iter().map(find_suspend).collect::<Result<_, _>>()?;
        let get_final_flag = |suspend| analyses.get_call_argument(suspend, 1);
        if let Some(&other) = suspends.iter().find(|&&other| get_final_flag(other) != get_final_flag(suspends[0])) {
            return Err(SuspendMismatch::FinalFlag(suspends[0], other));
        }
        self.match_surrounding_code(saves, &suspends).ok_or(SuspendMismatch::SurroundingCode(suspends))
    }

    fn match_surrounding_code(&self, saves: &[InstId], suspends: &InstGroup) -> Option<SuspendMerge> {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let iter_after = |inst: InstId| {
            let remaining =
                function[function[inst].block].insts.iter().copied().skip_while(move |&other| other != inst).skip(1);
            remaining.filter(|&other| !function[other].is_debug())
        };
        let collect_between =
            |(&save, &suspend): (&InstId, &InstId)| iter_after(save).take_while(|&inst| inst != suspend).collect();
        let insts_before_suspend: Vec<Vec<InstId>> = saves.iter().zip(suspends).map(collect_between).collect();
        let insts_after_suspend: Vec<Vec<InstId>> =
            suspends.iter().map(|&suspend| iter_after(suspend).collect()).collect();

        let mut equivalence = self.equivalence.clone();
        equivalence.merge_group(saves);
        let groups_before = if self.skipped_groups.is_empty() {
            self.match_sequences(&mut equivalence, &insts_before_suspend)
        } else {
            None
        };
        let collect_unhoisted = |successor_index: usize| {
            let insts = insts_before_suspend[successor_index].iter().copied().filter(|_| groups_before.is_none());
            self.skipped_groups.iter().map(|group| group[successor_index]).chain(insts).collect::<FxHashSet<_>>()
        };
        // An instruction that stays in its successor no longer dominates the code after the suspend.
        let is_self_contained = |unhoisted: FxHashSet<InstId>| {
            unhoisted
                .iter()
                .all(|&inst| self.cfg.get_inst_uses(inst).iter().all(|inst_use| unhoisted.contains(&inst_use.user)))
        };
        if !(self.is_mergeable(&equivalence, suspends)
            && (0..saves.len()).map(collect_unhoisted).all(is_self_contained))
        {
            return None;
        }
        equivalence.merge_group(suspends);

        let find_first_write =
            |insts: &Vec<InstId>| insts.iter().copied().find(|&inst| analyses.get_effects(inst).may_write);
        let first_writes: InstGroup = insts_before_suspend.iter().filter_map(find_first_write).collect();
        // A common call that publishes the handle could later be hoisted above the remaining branch.
        let branch_may_follow_publishing =
            groups_before.is_none() && first_writes.len() == saves.len() && equivalence.are_identical(&first_writes);
        let groups_after = self.match_trailing_code(equivalence, suspends[0], insts_after_suspend);
        (first_writes.is_empty() || groups_after.is_some() && !branch_may_follow_publishing).then(|| SuspendMerge {
            groups_before: groups_before.unwrap_or_default(),
            suspends: suspends.clone(),
            groups_after,
        })
    }

    /// The groups after the suspends, if they differ at most in the resume and destroy successors.
    fn match_trailing_code(
        &self,
        mut equivalence: InstEquivalence,
        suspend: InstId,
        mut insts_after_suspend: Vec<Vec<InstId>>,
    ) -> Option<Vec<InstGroup>> {
        let function = self.analyses.function;
        let terminators: InstGroup = insts_after_suspend.iter_mut().map(Vec::pop).collect::<Option<_>>()?;
        let mut groups = self.match_sequences(&mut equivalence, &insts_after_suspend)?;
        let first = terminators[0];
        let switches_on_suspend =
            function.as_switch(first).is_some_and(|switch| switch.condition() == Value::Inst(suspend));
        let is_operand_mergeable = |index: usize| {
            let values = || iter_operand_values(function, &terminators, index);
            // The operand before a case's successor is its value: 0 for resume, 1 for destroy.
            let is_resume_or_destroy_case = switches_on_suspend
                && index > 2
                && matches!(function.get_constant_int(function.get_operand(first, index - 1)), Some(0 | 1));
            let has_no_phis =
                |target: Value| target.as_block().is_some_and(|block| function.iter_phis(block).next().is_none());
            values().all(|value| equivalence.is_same_value(function.get_operand(first, index), value))
                || is_resume_or_destroy_case && values().all(has_no_phis)
        };
        let get_shape = |inst: InstId| (function[inst].opcode, function.get_operands(inst).len());
        let are_terminators_mergeable = !function[first].opcode.is_call()
            && terminators.iter().all(|&other| get_shape(other) == get_shape(first))
            && (0..function.get_operands(first).len()).all(is_operand_mergeable)
            && self.analyses.find_metadata_blocker(&terminators, || None).is_none()
            && self.find_differing_phi_values(&equivalence, &terminators).is_empty();
        groups.push(terminators);
        are_terminators_mergeable.then_some(groups)
    }

    /// Zips `sequences`, one from each successor, into groups if all can be merged. Only then is `equivalence` updated.
    fn match_sequences(
        &self,
        equivalence: &mut InstEquivalence<'_>,
        sequences: &[Vec<InstId>],
    ) -> Option<Vec<InstGroup>> {
        let mut merged = equivalence.clone();
        if sequences.iter().any(|sequence| sequence.len() != sequences[0].len()) {
            return None;
        }
        let match_group = |index: usize| {
            let group: InstGroup = sequences.iter().map(|sequence| sequence[index]).collect();
            self.is_mergeable(&merged, &group).then(|| merged.merge_group(&group))?;
            Some(group)
        };
        let groups = (0..sequences[0].len()).map(match_group).collect::<Option<_>>()?;
        *equivalence = merged;
        Some(groups)
    }
}
