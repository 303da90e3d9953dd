//! Decides which instructions before `llvm.coro.begin` can move after it, and what blocks the others.

use irlens_analysis::coroutine::{Abi, CoroutineShape, Intrinsic};
use irlens_analysis::memory::{LocationSize, MemoryLocation, UnderlyingObject, UseCaptureKind};
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{BlockId, ConstantKind, InstId, Keyword, ModRef, Opcode, Rule, Type, Value, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules;
use crate::plan::{Blocker, Plan};

/// An instruction is compared with this many unmoved accesses. Any further one is assumed to conflict.
const MAX_COMPARED_ACCESSES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct RelocateStep {
    /// The `llvm.coro.begin` after which the instruction moves.
    pub begin: InstId,
}

pub struct NothingToRelocate;

#[derive(Clone, Copy, Debug)]
pub enum RelocateBlocker {
    UsedBy(InstId),
    MemoryDependence(InstId),
    /// One of the two instructions may not transfer execution to its successor, and the other has a side effect.
    ControlDependence(InstId),
    /// It has a side effect, and this later branch closes a cycle that may be infinite.
    InfiniteCycle(InstId),
    NotExecutedOnce,
    ByvalWrite,
    /// It may write an alloca or use its address, and this capture of an alloca cannot move.
    CapturedAlloca(InstId),
    /// It may access the memory that becomes the frame.
    FrameAccess,
    PositionDependent,
}

impl Blocker for RelocateBlocker {
    fn rule(&self) -> &'static Rule {
        match self {
            Self::UsedBy(_) | Self::MemoryDependence(_) | Self::FrameAccess => &rules::FEEDS_BEGIN,
            _ => &rules::CHANGES_BEHAVIOUR,
        }
    }

    fn verdict(&self) -> Verdict {
        Verdict::Required
    }
}

/// The steps and the blocked instructions are in reverse post-order.
type RelocatePlan = Plan<RelocateStep, RelocateBlocker, NothingToRelocate>;

/// Scans backwards from `llvm.coro.begin`, and records the instructions that a moved one would be reordered with.
struct BackwardScan<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    begin: InstId,
    /// The memory that becomes the frame, and whether other code may have a pointer to it before `llvm.coro.begin`.
    frame: MemoryLocation<'f>,
    is_frame_exposed: bool,
    frame_users: FxHashSet<InstId>,
    moved: FxHashSet<InstId>,
    /// The allocas that are not captured before `begin`, and the allocas that each instruction before `begin` uses.
    uncaptured_allocas: FxHashSet<InstId>,
    used_allocas: FxHashMap<InstId, Vec<InstId>>,
    /// The other allocas, and the instructions that capture them before `llvm.coro.begin`.
    captured: Vec<MemoryLocation<'f>>,
    early_captures: Vec<InstId>,
    /// One of `early_captures` that cannot move. Its pointer refers to the stack even once the frame has a copy.
    unmoved_capture: Option<InstId>,
    /// For each alloca, an unmoved instruction that accesses it, and one that writes it.
    alloca_accesses: FxHashMap<InstId, InstId>,
    alloca_writes: FxHashMap<InstId, InstId>,
    /// The unmoved instructions that access other memory.
    other_accesses: Vec<InstId>,
    /// An unmoved `llvm.stackrestore` or `returns_twice` call. No memory access moves past it.
    barrier: Option<InstId>,
    side_effect: Option<InstId>,
    /// Why control may not reach `llvm.coro.begin`.
    early_exit: Option<RelocateBlocker>,
}

pub fn plan_relocation(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> RelocatePlan {
    let mut scan = BackwardScan::new(analyses, coroutine);
    let plan = run_scan(&mut scan);
    let Some(&capture) = scan.early_captures.iter().find(|capture| !scan.moved.contains(capture)) else { return plan };
    run_scan(&mut BackwardScan { unmoved_capture: Some(capture), ..BackwardScan::new(analyses, coroutine) })
}

fn run_scan(scan: &mut BackwardScan) -> RelocatePlan {
    let (analyses, begin) = (scan.analyses, scan.begin);
    let (function, cfg) = (analyses.function, analyses.cfg());
    let begin_block = function[begin].block;
    let mut blocks_reaching_begin = FxHashSet::from_iter([begin_block]);
    let mut worklist = vec![begin_block];
    while let Some(block) = worklist.pop() {
        worklist.extend(
            cfg.get_predecessors(block).iter().filter(|&&predecessor| blocks_reaching_begin.insert(predecessor)),
        );
    }
    let mut plan = RelocatePlan::default();
    // The lowest reverse post-order index that a later block branches back to.
    let mut cycle_start = u32::MAX;
    let mut is_begin_in_cycle = false;
    for (index, &block) in cfg.reverse_post_order().iter().enumerate().rev() {
        let targets = cfg.get_successors(block).iter().filter_map(|&next| cfg.get_rpo_index(next));
        cycle_start = targets.filter(|&target| target <= index as u32).fold(cycle_start, u32::min);
        is_begin_in_cycle |= block == begin_block && index >= cycle_start as usize;
        let executes_once = !is_begin_in_cycle
            && index < cycle_start as usize
            && analyses.dominator_tree().dominates(block, begin_block);
        let is_before_begin = |&&inst: &&InstId| inst != begin && !analyses.inst_dominates(begin, inst);
        for &inst in function[block].insts.iter().rev().filter(is_before_begin) {
            if !is_candidate(analyses, inst) || !blocks_reaching_begin.contains(&block) {
                scan.record_unmoved(inst, &blocks_reaching_begin);
            } else if let Some(blocker) = scan.find_blocker(inst, executes_once) {
                plan.blocked.push((inst, vec![blocker]));
                scan.record_unmoved(inst, &blocks_reaching_begin);
            } else {
                plan.steps.push((inst, RelocateStep { begin }));
                scan.moved.insert(inst);
            }
        }
    }
    plan.steps.reverse();
    plan.blocked.reverse();
    plan.skip_reason = plan.steps.is_empty().then_some(NothingToRelocate);
    plan
}

fn is_candidate(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    let data = &analyses.function[inst];
    let is_structure =
        data.opcode.is_terminator() || data.opcode.is_eh_pad() || matches!(data.opcode, Opcode::Alloca | Opcode::Phi);
    !is_structure && !data.is_debug() && analyses.get_coro_intrinsic(inst).is_none()
}

/// The pointer to the memory that becomes the frame.
fn get_frame_storage(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Value {
    let (function, storage) = (analyses.function, analyses.get_call_argument(coroutine.id, 2));
    match coroutine.abi {
        Abi::Switch => analyses.get_call_argument(coroutine.begin, 1),
        Abi::Retcon => storage,
        Abi::Async => {
            let index = function.get_constant_int(storage).and_then(|index| usize::try_from(index).ok());
            index.and_then(|index| function.args.keys().nth(index)).map_or(Value::Missing, Value::Arg)
        }
    }
}

/// Whether `inst` is a coroutine intrinsic that neither runs user code nor reads a frame.
fn is_structural_intrinsic(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    use Intrinsic::*;
    matches!(
        analyses.get_coro_intrinsic(inst),
        Some(Id | IdAsync | Alloc | Size | Align | Begin | Frame | Promise | Noop | Free | End | IsInRamp)
    )
}

impl<'a, 'f> BackwardScan<'a, 'f> {
    fn new(analyses: &'a FunctionAnalyses<'f>, coroutine: &CoroutineShape) -> Self {
        let (function, begin) = (analyses.function, coroutine.begin);
        let is_before_begin = |inst| !analyses.inst_dominates(begin, inst);
        let (mut uncaptured_allocas, mut used_allocas) = (FxHashSet::default(), FxHashMap::<_, Vec<_>>::default());
        let (mut captured, mut early_captures) = (Vec::new(), Vec::new());
        for alloca in function.all_insts().filter(|&inst| function[inst].opcode == Opcode::Alloca) {
            let capture_count = early_captures.len();
            analyses.visit_pointer_uses(Value::Inst(alloca), |Use { user, .. }, kind| {
                if is_before_begin(user) {
                    // The promise is accessed through the handle, which does not exist yet.
                    if kind == UseCaptureKind::MayCapture && analyses.get_coro_intrinsic(user) != Some(Intrinsic::Id) {
                        early_captures.push(user);
                    }
                    used_allocas.entry(user).or_default().push(alloca);
                }
            });
            if early_captures.len() == capture_count {
                uncaptured_allocas.insert(alloca);
            } else {
                captured.push(analyses.create_memory_location(Value::Inst(alloca), LocationSize::BeforeOrAfterPointer));
            }
        }
        let frame =
            analyses.create_memory_location(get_frame_storage(analyses, coroutine), LocationSize::BeforeOrAfterPointer);
        let (mut is_frame_exposed, mut frame_users) = (false, FxHashSet::default());
        for &object in &frame.objects {
            match object {
                UnderlyingObject::Local(pointer) if analyses.is_identified_function_local(object) => {
                    analyses.visit_pointer_uses(pointer, |Use { user, .. }, kind| {
                        is_frame_exposed |= kind == UseCaptureKind::MayCapture
                            && is_before_begin(user)
                            && ![begin, coroutine.id].contains(&user)
                            && function[user].opcode != Opcode::Ret;
                        frame_users.insert(user);
                    });
                }
                UnderlyingObject::Constant(constant) if constant.kind == ConstantKind::Null => {}
                _ => is_frame_exposed = true,
            }
        }
        BackwardScan {
            analyses,
            begin,
            is_frame_exposed,
            frame,
            frame_users,
            moved: FxHashSet::default(),
            uncaptured_allocas,
            used_allocas,
            captured,
            early_captures,
            unmoved_capture: None,
            alloca_accesses: FxHashMap::default(),
            alloca_writes: FxHashMap::default(),
            other_accesses: Vec::new(),
            barrier: None,
            side_effect: None,
            early_exit: None,
        }
    }

    fn get_accessed_allocas(&self, inst: InstId) -> &[InstId] {
        let is_access = self.analyses.get_effects(inst).may_access_memory();
        self.used_allocas.get(&inst).filter(|_| is_access).map_or(&[], Vec::as_slice)
    }

    /// Whether the only effect of `inst` is to access allocas that are not captured yet.
    fn accesses_only_uncaptured_allocas(&self, inst: InstId) -> bool {
        let (analyses, data) = (self.analyses, &self.analyses.function[inst]);
        let is_uncaptured = |pointer| {
            analyses
                .get_underlying_value(pointer)
                .as_inst()
                .is_some_and(|alloca| self.uncaptured_allocas.contains(&alloca))
        };
        match analyses.get_call_site(inst) {
            Some(call) => {
                let is_simple = analyses.is_lifetime_marker(inst)
                    || call.intrinsic_name().is_some_and(|name| name.starts_with("llvm.mem")) && !call.is_volatile();
                is_simple
                    && call
                        .arguments()
                        .iter()
                        .all(|argument| !argument.ty.is_pointer() || is_uncaptured(argument.value))
            }
            None if matches!(data.opcode, Opcode::Load | Opcode::Store) && analyses.is_unordered(inst) => {
                analyses.function.get_pointer_operand(inst).is_some_and(|address| is_uncaptured(address.value))
            }
            None => false,
        }
    }

    fn record_unmoved(&mut self, inst: InstId, blocks_reaching_begin: &FxHashSet<BlockId>) {
        let (analyses, data) = (self.analyses, &self.analyses.function[inst]);
        if data.is_debug() || is_structural_intrinsic(analyses, inst) && !data.opcode.is_terminator() {
            return;
        }
        if analyses
            .get_call_site(inst)
            .is_some_and(|call| call.returns_twice() || call.intrinsic_name() == Some("llvm.stackrestore"))
        {
            self.barrier = Some(inst);
        }
        let effects = analyses.get_effects(inst);
        for alloca in self.get_accessed_allocas(inst).to_vec() {
            self.alloca_accesses.insert(alloca, inst);
            if effects.may_write {
                self.alloca_writes.insert(alloca, inst);
            }
        }
        if self.accesses_only_uncaptured_allocas(inst) {
            return;
        }
        if effects.may_access_memory() {
            self.other_accesses.push(inst);
        }
        if effects.has_side_effects() {
            self.side_effect = Some(inst);
        }
        let mut successors = analyses.cfg().get_successors(data.block).iter();
        if !effects.is_guaranteed_to_transfer_execution()
            || data.opcode.is_terminator() && successors.any(|next| !blocks_reaching_begin.contains(next))
        {
            self.early_exit = Some(RelocateBlocker::ControlDependence(inst));
        } else if data.opcode.is_terminator()
            && analyses.iter_backedge_targets(data.block).any(|target| !analyses.is_cycle_finite(data.block, target))
        {
            self.early_exit = Some(RelocateBlocker::InfiniteCycle(inst));
        }
    }

    fn find_blocker(&self, inst: InstId, executes_once: bool) -> Option<RelocateBlocker> {
        let (analyses, data) = (self.analyses, &self.analyses.function[inst]);
        let mut uses = analyses.uses().get_inst_uses(inst).iter();
        if let Some(used) =
            uses.find(|used| !self.moved.contains(&used.user) && !analyses.def_dominates_use(self.begin, **used))
        {
            return Some(RelocateBlocker::UsedBy(used.user));
        }
        if !executes_once {
            return Some(RelocateBlocker::NotExecutedOnce);
        }
        let is_position_dependent = analyses.get_call_site(inst).is_some_and(|call| {
            call.has_function_attribute(Keyword::Convergent)
                || call.returns_twice()
                || call
                    .intrinsic_name()
                    .is_some_and(|name| name.starts_with("llvm.stack") || name == "llvm.localescape")
        });
        if is_position_dependent || data.ty == Type::Token || data.call().is_some_and(|call| !call.bundles.is_empty()) {
            return Some(RelocateBlocker::PositionDependent);
        }
        let effects = analyses.get_effects(inst);
        let unmoved = if effects.may_write { &self.alloca_accesses } else { &self.alloca_writes };
        if let Some(&access) = self.get_accessed_allocas(inst).iter().find_map(|alloca| unmoved.get(alloca)) {
            return Some(RelocateBlocker::MemoryDependence(access));
        }
        if let Some(barrier) = self.barrier.filter(|_| effects.may_access_memory()) {
            return Some(RelocateBlocker::MemoryDependence(barrier));
        }
        // A `longjmp` that skips `llvm.coro.begin` can make an uncaptured alloca observable.
        if self.accesses_only_uncaptured_allocas(inst)
            && !(effects.may_write && analyses.may_follow_returns_twice(inst))
        {
            return None;
        }
        if effects.may_write && self.may_write_byval(inst) {
            return Some(RelocateBlocker::ByvalWrite);
        }
        if effects.may_access_memory() {
            let mut accesses = self.other_accesses.iter().rev().enumerate();
            if let Some((_, &access)) =
                accesses.find(|&(count, &access)| count == MAX_COMPARED_ACCESSES || analyses.may_conflict(inst, access))
            {
                return Some(RelocateBlocker::MemoryDependence(access));
            }
            if self.may_access_frame(inst) {
                return Some(RelocateBlocker::FrameAccess);
            }
        }
        if let Some(capture) = self.unmoved_capture.filter(|_| self.may_use_captured_alloca(inst)) {
            return Some(RelocateBlocker::CapturedAlloca(capture));
        }
        let exit = self.early_exit.filter(|_| effects.has_side_effects());
        exit.or(self
            .side_effect
            .filter(|_| !effects.is_guaranteed_to_transfer_execution())
            .map(RelocateBlocker::ControlDependence))
    }

    fn may_access_frame(&self, inst: InstId) -> bool {
        self.frame_users.contains(&inst)
            || (self.is_frame_exposed && !self.analyses.get_mod_ref_info(inst, &self.frame).is_empty())
    }

    /// Whether `inst` may write an alloca that is captured before `llvm.coro.begin`, or uses its address.
    fn may_use_captured_alloca(&self, inst: InstId) -> bool {
        let may_write = |location| self.analyses.get_mod_ref_info(inst, location).contains(ModRef::WRITE);
        self.used_allocas
            .get(&inst)
            .is_some_and(|allocas| allocas.iter().any(|alloca| !self.uncaptured_allocas.contains(alloca)))
            || (self.analyses.get_effects(inst).may_write
                && (self.captured.len() > MAX_COMPARED_ACCESSES || self.captured.iter().any(may_write)))
    }

    fn may_write_byval(&self, inst: InstId) -> bool {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let byvals = function.args.keys().map(Value::Arg);
        let mut byvals = byvals.filter(|&arg| {
            analyses.get_parameter_attributes(analyses.get_underlying_object(arg)).has_attribute(Keyword::Byval)
        });
        byvals.any(|arg| {
            let location = analyses.create_memory_location(arg, LocationSize::BeforeOrAfterPointer);
            analyses.get_mod_ref_info(inst, &location).contains(ModRef::WRITE)
        })
    }
}
