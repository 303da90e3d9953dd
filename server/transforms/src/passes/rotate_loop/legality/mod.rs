//! The legality and profitability of loop rotation. The plan is the one for the loop in simplified and LCSSA form, even
//! if the loop is not in that form yet.

mod cost;

use irlens_analysis::coroutine::{Intrinsic, ThreadDependence};
use irlens_analysis::memory::has_trapping_operand;
use irlens_analysis::{FunctionAnalyses, Loop, Use};
use irlens_ir::{BlockId, Flags, InstId, Keyword, Opcode, Rule, Type, Value, Verdict};
use irlens_rewrite::{Rewriter, is_token_like};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules;
use crate::plan::{Blocker, Options, Plan, PlanMode, SupersedingPass};
use crate::utils::licm::get_thread_dependence;
use crate::utils::loop_simplify::LoopForm;
use crate::utils::simplify_cfg::{ends_in_deoptimization, follow_unique_successors, is_uniform_with_phis};
use cost::{compute_header_cost, get_max_header_cost};

/// Bounds the search from an exit, so that many loops before one long path take linear time.
const MAX_DEOPTIMIZATION_PATH_BLOCKS: usize = 32;

pub type RotationPlan = Plan<RotationStep, RotationBlocker, RotationSkipReason>;

#[derive(Clone, Copy)]
pub enum RotationStep {
    FoldLatch(LatchFold),
    Rotate(Rotation),
    /// Moves an instruction of the header to the preheader instead of cloning it. These steps are sorted by `InstId`.
    Hoist,
}

/// A latch that is cheap enough to speculate into its exiting predecessor, which then becomes the latch.
#[derive(Clone, Copy)]
pub struct LatchFold {
    pub latch: BlockId,
    pub jump: InstId,
    pub exiting: BlockId,
}

#[derive(Clone, Copy)]
pub struct Rotation {
    pub header: BlockId,
    pub branch: InstId,
    /// The successor of the header inside the loop.
    pub new_header: BlockId,
    pub exit: BlockId,
}

pub enum RotationSkipReason {
    NestTooDeep,
    AlreadyRotated,
    HeaderNotExiting,
}

#[derive(Clone, Copy)]
pub struct RotationBlocker {
    pub inst: InstId,
    pub kind: RotationBlockerKind,
}

#[derive(Clone, Copy)]
pub enum RotationBlockerKind {
    Token {
        user: InstId,
    },
    NoDuplicate,
    Convergent {
        is_uniform: bool,
    },
    HeaderSize {
        cost: u32,
        limit: u32,
    },
    /// The instruction is the `indirectbr` or EH pad that prevents simplified form.
    NotSimplified,
    /// The loop is rotated, but the instruction is cloned instead of hoisted.
    Coroutine(UnhoistedInst),
}

/// A loop-invariant instruction of the header that would be hoisted if the function were not a coroutine.
#[derive(Clone, Copy)]
pub struct UnhoistedInst {
    pub inst: InstId,
    /// The instruction, or a transitive operand of it, whose result depends on the thread.
    pub thread_dependent_source: Option<(InstId, ThreadDependence)>,
    /// A suspend in the loop.
    pub suspend: Option<InstId>,
    /// Whether it is speculatable and thread-independent, and no call, so that `licm`'s coroutine rule ignores it.
    pub is_hoisted_by_licm: bool,
}

impl UnhoistedInst {
    fn is_safe_to_hoist(self) -> bool {
        self.thread_dependent_source.is_none() || self.suspend.is_none()
    }
}

impl RotationBlocker {
    fn is_conservative(&self) -> bool {
        match self.kind {
            RotationBlockerKind::HeaderSize { .. } => true,
            RotationBlockerKind::Convergent { is_uniform } => is_uniform,
            RotationBlockerKind::Coroutine(unhoisted) => unhoisted.is_safe_to_hoist(),
            _ => false,
        }
    }
}

impl Blocker for RotationBlocker {
    fn rule(&self) -> &'static Rule {
        match self.kind {
            RotationBlockerKind::Token { .. } => &rules::TOKEN,
            RotationBlockerKind::NoDuplicate => &rules::NODUPLICATE,
            RotationBlockerKind::Convergent { .. } => &rules::CONVERGENT,
            RotationBlockerKind::HeaderSize { .. } => &rules::HEADER_SIZE,
            RotationBlockerKind::NotSimplified => &rules::NOT_SIMPLIFIED,
            RotationBlockerKind::Coroutine(_) => &rules::IN_COROUTINE,
        }
    }

    fn verdict(&self) -> Verdict {
        if self.is_conservative() { Verdict::Conservative } else { Verdict::Required }
    }

    fn superseding_pass(&self) -> Option<SupersedingPass> {
        matches!(self.kind, RotationBlockerKind::Coroutine(unhoisted) if unhoisted.is_hoisted_by_licm)
            .then_some(SupersedingPass::Licm)
    }
}

/// `is_address_taken` tells whether a `blockaddress` refers to a block.
pub fn plan_loop(
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    options: Options,
    mode: PlanMode,
    is_address_taken: impl Fn(BlockId) -> bool,
) -> RotationPlan {
    let mut plan = RotationPlan::default();
    if !mode.needs_steps() && !mode.is_rule_enabled(&rules::HEADER_SIZE) && !may_have_warning(analyses, loop_id) {
        return plan;
    }
    let fold = find_latch_fold(analyses, loop_id).filter(|fold| !is_address_taken(fold.latch));
    plan.steps.extend(fold.map(|fold| (fold.jump, RotationStep::FoldLatch(fold))));
    let rotation = match find_rotation(analyses, loop_id, fold) {
        Ok(rotation) => rotation,
        Err(reason) => return Plan { skip_reason: Some(reason), ..plan },
    };
    let blockers = find_blockers(analyses, loop_id, rotation);
    if blockers.iter().any(|blocker| !(options.beyond_llvm && blocker.is_conservative())) {
        plan.blocked.push((blockers[0].inst, blockers));
        return plan;
    }
    plan.steps.push((rotation.branch, RotationStep::Rotate(rotation)));
    let (hoisted, unhoisted) = partition_header_invariants(analyses, loop_id, options);
    plan.steps.extend(hoisted.into_iter().map(|inst| (inst, RotationStep::Hoist)));
    for unhoisted in unhoisted.into_iter().filter(|_| analyses.is_presplit()) {
        let blocker = RotationBlocker { inst: unhoisted.inst, kind: RotationBlockerKind::Coroutine(unhoisted) };
        plan.blocked.push((unhoisted.inst, vec![blocker]));
    }
    plan
}

/// A cheap test that avoids planning most loops when hints are not shown.
fn may_have_warning(analyses: &FunctionAnalyses, loop_id: Loop) -> bool {
    let (function, header) = (analyses.function, analyses.loop_info().get_header(loop_id));
    analyses.is_presplit() || function[header].insts.iter().any(|&inst| is_token_like(&function[inst].ty))
}

/// The loop's latch, if it is still the latch after loop simplification.
fn find_latch_after_simplification(analyses: &FunctionAnalyses, loop_id: Loop) -> Option<BlockId> {
    let loops = analyses.loop_info();
    let mut backedges = analyses
        .cfg()
        .get_predecessors(loops.get_header(loop_id))
        .iter()
        .filter(|&&from| loops.contains(loop_id, from));
    let latch = *backedges.next()?;
    // A subloop would get a dedicated exit block on its edge to the header.
    (backedges.next().is_none() && loops.get_loop_for(latch) == Some(loop_id)).then_some(latch)
}

fn find_latch_fold(analyses: &FunctionAnalyses, loop_id: Loop) -> Option<LatchFold> {
    let (function, cfg, loops) = (analyses.function, analyses.cfg(), analyses.loop_info());
    let latch = find_latch_after_simplification(analyses, loop_id)?;
    let (&jump, latch_insts) = function[latch].insts.split_last()?;
    let mut reachable_predecessors = cfg.get_predecessors(latch).iter().filter(|&&from| cfg.is_reachable(from));
    let exiting = *reachable_predecessors.next().filter(|_| reachable_predecessors.next().is_none())?;
    if function.as_uncond_br(jump).is_none()
        || function.as_cond_br(function.get_terminator(exiting)?).is_none()
        || !loops.is_exiting(cfg, loop_id, exiting)
    {
        return None;
    }
    // The latch may contain one increment and any number of casts.
    let mut counter = None;
    for &inst in latch_insts.iter().filter(|&&inst| !function[inst].is_debug()) {
        let operands = function.get_operands(inst);
        let is_variable = |value: &Value| function.get_constant(*value).is_none();
        match function[inst].opcode {
            _ if has_trapping_operand(function, inst) || analyses.find_unknown_metadata(inst).is_some() => return None,
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => continue,
            Opcode::GetElementPtr
                if function
                    .as_gep(inst)?
                    .indices()
                    .iter()
                    .all(|index| function.get_constant_int(index.value).is_some()) => {}
            Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or | Opcode::Xor => {}
            Opcode::Shl | Opcode::LShr | Opcode::AShr => {}
            _ => return None,
        }
        if counter.replace(operands.iter().take(2).map(|operand| operand.value).find(is_variable)?).is_some() {
            return None;
        }
    }
    // With several exits, the old and the new value of the counter would both be live at some of them.
    let is_used_outside = |counter| {
        analyses
            .uses()
            .get_value_uses(counter)
            .iter()
            .any(|value_use| !loops.contains(loop_id, function[value_use.user].block))
    };
    if counter.is_some_and(is_used_outside) && loops.get_exiting_blocks(cfg, loop_id).len() > 1 {
        return None;
    }
    Some(LatchFold { latch, jump, exiting })
}

/// Finds the header's exit test, if moving it to the latch is profitable after `fold` has been applied.
fn find_rotation(
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    fold: Option<LatchFold>,
) -> Result<Rotation, RotationSkipReason> {
    let (function, cfg, loops) = (analyses.function, analyses.cfg(), analyses.loop_info());
    let header = loops.get_header(loop_id);
    let latch = find_latch_after_simplification(analyses, loop_id);
    let is_latch_exiting = fold.is_none() && latch.is_some_and(|latch| loops.is_exiting(cfg, loop_id, latch));
    if (latch == Some(header) && is_latch_exiting) || fold.is_some_and(|fold| fold.exiting == header) {
        return Err(RotationSkipReason::AlreadyRotated);
    }
    let branch = function.get_terminator(header).filter(|&terminator| function[terminator].opcode == Opcode::Br);
    let (branch, new_header, exit) = match (branch, cfg.get_successors(header)) {
        (Some(branch), &[new_header, exit]) if !loops.contains(loop_id, exit) => (branch, new_header, exit),
        (Some(branch), &[exit, new_header]) if !loops.contains(loop_id, exit) => (branch, new_header, exit),
        _ if is_latch_exiting => return Err(RotationSkipReason::AlreadyRotated),
        _ => return Err(RotationSkipReason::HeaderNotExiting),
    };
    if is_latch_exiting
        && !is_profitable_to_rotate_exiting_latch(analyses, loop_id, exit)
        && !has_deoptimizing_latch_exit(analyses, loop_id)
    {
        return Err(RotationSkipReason::AlreadyRotated);
    }
    Ok(Rotation { header, branch, new_header, exit })
}

/// Token blockers come first and conservative ones last, because the finding is reported at the first.
fn find_blockers(
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    Rotation { header, branch, .. }: Rotation,
) -> Vec<RotationBlocker> {
    let function = analyses.function;
    let mut blockers = find_duplication_blockers(analyses, loop_id, branch);
    let form = LoopForm::new(analyses, loop_id);
    let is_unsplittable = |&&from: &&BlockId| !Rewriter::can_split_edge(function, from, header);
    let unsplittable_latch = form.backedges.iter().filter(|_| form.backedges.len() > 1).find(is_unsplittable);
    let blocking_inst = form.get_blocking_inst(function).or_else(|| function.get_terminator(*unsplittable_latch?));
    blockers.extend(blocking_inst.map(|inst| RotationBlocker { inst, kind: RotationBlockerKind::NotSimplified }));
    let (cost, limit) = (compute_header_cost(analyses, loop_id), get_max_header_cost(analyses, &form));
    if cost > limit {
        blockers.push(RotationBlocker { inst: branch, kind: RotationBlockerKind::HeaderSize { cost, limit } });
    }
    blockers
        .sort_by_key(|blocker| (!matches!(blocker.kind, RotationBlockerKind::Token { .. }), blocker.is_conservative()));
    blockers
}

/// Rotating a loop whose latch already exits is profitable if it removes a phi that only the header's `exit` uses.
fn is_profitable_to_rotate_exiting_latch(analyses: &FunctionAnalyses, loop_id: Loop, exit: BlockId) -> bool {
    let (function, cfg, loops) = (analyses.function, analyses.cfg(), analyses.loop_info());
    let is_for_exit = |value_use: &Use| {
        let block = value_use.get_block(function);
        function[value_use.user].block == exit
            || !loops.contains(loop_id, block) && analyses.dominator_tree().dominates(exit, block)
            || !cfg.is_reachable(block)
    };
    function.iter_phis(loops.get_header(loop_id)).any(|phi| analyses.uses().get_inst_uses(phi).iter().all(is_for_exit))
}

/// An exit that deoptimizes is rarely taken, so another exit makes a better latch.
fn has_deoptimizing_latch_exit(analyses: &FunctionAnalyses, loop_id: Loop) -> bool {
    let (function, cfg, loops) = (analyses.function, analyses.cfg(), analyses.loop_info());
    let deoptimizes = |exit: BlockId| {
        let mut path = follow_unique_successors(function, exit).take(MAX_DEOPTIMIZATION_PATH_BLOCKS);
        path.any(|block| ends_in_deoptimization(function, block))
    };
    let get_latch_exit = |latch: BlockId| {
        let is_branch = function[function.get_terminator(latch)?].opcode == Opcode::Br;
        cfg.get_successors(latch).iter().copied().find(|&block| is_branch && !loops.contains(loop_id, block))
    };
    analyses.context.version().has_deoptimizing_latch_rotation()
        && find_latch_after_simplification(analyses, loop_id).and_then(get_latch_exit).is_some_and(deoptimizes)
        && !loops.get_unique_exit_blocks(cfg, loop_id).into_iter().all(deoptimizes)
}

/// The instructions that prevent duplicating the header.
fn find_duplication_blockers(analyses: &FunctionAnalyses, loop_id: Loop, branch: InstId) -> Vec<RotationBlocker> {
    let function = analyses.function;
    let header = function[branch].block;
    let mut is_uniform = None;
    let mut blockers = Vec::new();
    for &inst in &function[header].insts {
        let mut add_blocker = |kind| blockers.push(RotationBlocker { inst, kind });
        if (is_token_like(&function[inst].ty) || function[inst].flags.contains(Flags::SWIFTERROR))
            && let Some(value_use) =
                analyses.uses().get_inst_uses(inst).iter().find(|value_use| function[value_use.user].block != header)
        {
            add_blocker(RotationBlockerKind::Token { user: value_use.user });
        }
        let Some(call) = analyses.get_call_site(inst) else { continue };
        if call.has_function_attribute(Keyword::Noduplicate) || is_unique_in_coroutine(analyses, inst) {
            add_blocker(RotationBlockerKind::NoDuplicate);
        }
        if call.has_function_attribute(Keyword::Convergent) {
            let has_token = function[inst].ty == Type::Token
                || function[inst].call().is_some_and(|call| call.get_operand_bundle("convergencectrl").is_some());
            add_blocker(RotationBlockerKind::Convergent {
                is_uniform: !has_token
                    && *is_uniform.get_or_insert_with(|| has_uniform_exit(analyses, loop_id, branch)),
            });
        }
    }
    blockers
}

/// `coro-split` requires these calls to be unique, although only some are `noduplicate` before `coro-early` has run.
fn is_unique_in_coroutine(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    let function = analyses.function;
    match analyses.get_coro_intrinsic(inst) {
        Some(Intrinsic::Begin) => true,
        Some(Intrinsic::Suspend) => {
            let shares_save =
                analyses.get_coro_save(inst).is_some_and(|save| function[save].block != function[inst].block);
            shares_save || analyses.is_final_suspend(inst)
        }
        _ => false,
    }
}

/// Whether all threads exit in the same iteration: only the header exits, and its condition is uniform.
fn has_uniform_exit(analyses: &FunctionAnalyses, loop_id: Loop, branch: InstId) -> bool {
    let (function, loops) = (analyses.function, analyses.loop_info());
    let header = loops.get_header(loop_id);
    let has_one_entry_and_latch = analyses.cfg().get_predecessors(header).len() == 2;
    has_one_entry_and_latch
        && loops.get_exiting_blocks(analyses.cfg(), loop_id) == [header]
        && is_uniform_with_phis(function, branch, |phi| function[phi].block == header)
}

/// Partitions the header's loop-invariant instructions into those that are hoisted and those that are cloned.
fn partition_header_invariants(
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    options: Options,
) -> (Vec<InstId>, Vec<UnhoistedInst>) {
    let (function, loops) = (analyses.function, analyses.loop_info());
    let suspend = std::cell::LazyCell::new(|| analyses.find_suspend_in(loops.get_blocks(loop_id)));
    let mut sources = FxHashMap::<InstId, Option<(InstId, ThreadDependence)>>::default();
    let (mut hoisted, mut unhoisted) = (FxHashSet::default(), Vec::new());
    for &inst in &function[loops.get_header(loop_id)].insts {
        let opcode = function[inst].opcode;
        let inputs = || function.get_operands(inst).iter().filter_map(|operand| operand.value.as_inst());
        if matches!(opcode, Opcode::Phi | Opcode::Alloca | Opcode::Br)
            || function[inst].is_debug()
            || inputs().any(|input| loops.contains(loop_id, function[input].block) && !sources.contains_key(&input))
            || analyses.get_effects(inst).may_access_memory()
            || analyses.get_call_site(inst).is_some_and(|call| call.returns_twice())
        {
            continue;
        }
        let inherited = inputs().filter_map(|input| *sources.get(&input)?).max_by_key(|source| source.1.is_known());
        let source = inherited.or_else(|| get_thread_dependence(analyses, inst).map(|dependence| (inst, dependence)));
        sources.insert(inst, source);
        // A function that suspends can change threads even without `presplitcoroutine`, which is all that LLVM checks.
        let is_thread_independent = !analyses.is_presplit() && source.is_none();
        let candidate = UnhoistedInst {
            inst,
            thread_dependent_source: source,
            suspend: if is_thread_independent { None } else { *suspend },
            is_hoisted_by_licm: opcode != Opcode::Call && source.is_none() && analyses.is_safe_to_speculate(inst),
        };
        if candidate.is_safe_to_hoist() && (options.beyond_llvm || !analyses.is_presplit()) {
            hoisted.insert(inst);
        } else {
            unhoisted.push(candidate);
        }
    }
    let mut hoisted: Vec<_> = hoisted.into_iter().collect();
    hoisted.sort_unstable();
    (hoisted, unhoisted)
}
