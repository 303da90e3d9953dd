//! The steps that put a loop into simplified and LCSSA form, and the edges that block them.

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId, Opcode, Rule, Value, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules;
use crate::plan::{Blocker, Options, Plan, PlanMode};
use crate::utils::lcssa::needs_lcssa_phi;
use crate::utils::licm::get_thread_dependence;
use crate::utils::loop_simplify::{
    LoopForm, UnsplittableEdge, can_insert_cleanup_exit, can_insert_unique_backedge_block,
};

pub type SimplifyPlan = Plan<SimplifyStep, SimplifyBlocker, SimplifySkipReason>;

pub enum SimplifyStep {
    InsertCleanupExit { exit: BlockId },
    InsertPreheader,
    InsertDedicatedExit { exit: BlockId },
    MergeBackedges { backedge_count: usize },
    MergeExitTest,
    ReplaceTrivialPhi { value: Value },
    InsertLcssaPhi,
}

pub struct SimplifyBlocker {
    pub edge: UnsplittableEdge,
    pub kind: SimplifyBlockerKind,
}

#[derive(Clone, Copy)]
pub enum SimplifyBlockerKind {
    IndirectBranch,
    FuncletPad { can_insert_cleanup: bool },
}

pub enum SimplifySkipReason {
    NestTooDeep,
    AlreadySimplified,
}

/// A block that only compares and exits, and whose single predecessor exits to the same block.
pub struct ExitMerge {
    pub branch: InstId,
    pub exit: BlockId,
    /// The block's other instructions. They are loop-invariant and speculatable, and are hoisted to the preheader.
    pub invariants: Vec<InstId>,
}

impl Blocker for SimplifyBlocker {
    fn rule(&self) -> &'static Rule {
        match self.kind {
            SimplifyBlockerKind::IndirectBranch => &rules::INDIRECTBR,
            SimplifyBlockerKind::FuncletPad { .. } => &rules::FUNCLET_EXIT,
        }
    }

    fn verdict(&self) -> Verdict {
        match self.kind {
            SimplifyBlockerKind::FuncletPad { can_insert_cleanup: true } => Verdict::Conservative,
            _ => Verdict::Required,
        }
    }
}

pub fn plan_loop(analyses: &FunctionAnalyses, loop_id: Loop, options: Options, mode: PlanMode) -> SimplifyPlan {
    let mut plan = SimplifyPlan::default();
    if !mode.needs_steps() && !mode.is_rule_enabled(&rules::INDIRECTBR) {
        return plan;
    }
    let form = LoopForm::new(analyses, loop_id);
    for &edge in form.unsplittable_entry.iter().chain(&form.unsplittable_exits) {
        let inst = edge.get_blocking_inst(analyses.function);
        let can_insert_cleanup = can_insert_cleanup_exit(analyses, loop_id, edge.to);
        if options.beyond_llvm && can_insert_cleanup {
            plan.steps.push((inst, SimplifyStep::InsertCleanupExit { exit: edge.to }));
            continue;
        }
        let kind = match analyses.function[inst].opcode {
            Opcode::IndirectBr | Opcode::CallBr => SimplifyBlockerKind::IndirectBranch,
            _ => SimplifyBlockerKind::FuncletPad { can_insert_cleanup },
        };
        plan.blocked.push((inst, vec![SimplifyBlocker { edge, kind }]));
    }
    if mode.needs_steps() {
        push_steps(analyses, loop_id, &form, &mut plan.steps);
        plan.skip_reason = Some(SimplifySkipReason::AlreadySimplified);
    }
    plan
}

fn push_steps(analyses: &FunctionAnalyses, loop_id: Loop, form: &LoopForm, steps: &mut Vec<(InstId, SimplifyStep)>) {
    let (function, loops) = (analyses.function, analyses.loop_info());
    let header = loops.get_header(loop_id);
    let Some(terminator) = function.get_terminator(header) else { return };
    if form.preheader.is_none() && form.can_have_preheader() {
        steps.push((terminator, SimplifyStep::InsertPreheader));
    }
    for &exit in &form.non_dedicated_exits {
        steps.push((terminator, SimplifyStep::InsertDedicatedExit { exit }));
    }
    if form.can_have_preheader() && can_insert_unique_backedge_block(function, header, &form.backedges) {
        steps.push((terminator, SimplifyStep::MergeBackedges { backedge_count: form.backedges.len() }));
    }
    for merge in find_mergeable_exits(analyses, loop_id) {
        steps.push((merge.branch, SimplifyStep::MergeExitTest));
    }
    for phi in function.iter_phis(header) {
        let mut values = function.iter_incoming(phi).map(|(value, _)| value).filter(|&value| value != Value::Inst(phi));
        if let Some(value) = values.next().filter(|&first| values.all(|value| value == first)) {
            steps.push((phi, SimplifyStep::ReplaceTrivialPhi { value }));
        }
    }
    for &inst in loops.get_blocks(loop_id).iter().flat_map(|&block| &function[block].insts) {
        let uses = analyses.uses().get_inst_uses(inst);
        if uses.iter().any(|&value_use| needs_lcssa_phi(function, analyses, loop_id, inst, value_use)) {
            steps.push((inst, SimplifyStep::InsertLcssaPhi));
        }
    }
}

/// If a loop has a single exit block, two consecutive exit tests can become one.
pub fn find_mergeable_exits(analyses: &FunctionAnalyses, loop_id: Loop) -> Vec<ExitMerge> {
    let (function, cfg, loops) = (analyses.function, analyses.cfg(), analyses.loop_info());
    let [exit] = loops.get_unique_exit_blocks(cfg, loop_id)[..] else { return Vec::new() };
    if !LoopForm::new(analyses, loop_id).can_have_preheader() {
        return Vec::new();
    }
    let get_exit_branch = |block| {
        let branch = function.get_terminator(block).filter(|&terminator| function[terminator].opcode == Opcode::Br)?;
        matches!(*cfg.get_successors(block), [first, second] if (first == exit) != (second == exit)).then_some(branch)
    };
    let mut exit_values = FxHashMap::<BlockId, Vec<Value>>::default();
    for (value, from) in function.iter_phis(exit).flat_map(|phi| function.iter_incoming(phi)) {
        exit_values.entry(from).or_default().push(value);
    }
    let address_taken = analyses.context.get_address_taken_blocks(function.name());
    let mut hoisted = FxHashSet::default();
    let plan_merge = |&block: &BlockId| {
        let (branch, &[predecessor]) = (get_exit_branch(block)?, cfg.get_predecessors(block)) else { return None };
        let condition = function.as_cond_br(branch)?.condition();
        let compare = condition.as_inst().filter(|&inst| function[inst].opcode.is_compare())?;
        let is_single_use_in_block =
            function[compare].block == block && analyses.uses().get_inst_uses(compare).len() == 1;
        if !is_single_use_in_block
            || !analyses.is_safe_to_speculate(compare)
            || get_exit_branch(predecessor).is_none()
            || exit_values.get(&predecessor) != exit_values.get(&block)
            || address_taken.contains(&function[block].name.text)
        {
            return None;
        }
        let mut invariants = FxHashSet::default();
        let iter_other_insts = || {
            function[block]
                .insts
                .iter()
                .copied()
                .filter(|&inst| inst != compare && inst != branch && !function[inst].is_debug())
        };
        for inst in iter_other_insts() {
            let is_invariant = |input: InstId| {
                !loops.contains(loop_id, function[input].block)
                    || invariants.contains(&input)
                    || hoisted.contains(&input)
            };
            let is_speculatable =
                !matches!(function[inst].opcode, Opcode::Load | Opcode::Call) && analyses.is_safe_to_speculate(inst);
            // After a suspend the coroutine may be on another thread.
            let depends_on_thread = get_thread_dependence(analyses, inst).is_some()
                && analyses.find_suspend_in(loops.get_blocks(loop_id)).is_some();
            if !is_speculatable
                || depends_on_thread
                || !function.get_operands(inst).iter().filter_map(|operand| operand.value.as_inst()).all(is_invariant)
            {
                return None;
            }
            invariants.insert(inst);
        }
        hoisted.extend(invariants);
        Some(ExitMerge { branch, exit, invariants: iter_other_insts().collect() })
    };
    loops.get_blocks(loop_id).iter().filter_map(plan_merge).collect()
}
