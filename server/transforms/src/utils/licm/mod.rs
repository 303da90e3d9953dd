//! The loop queries that `hoist-invariant` and `promote-scalar`, the two parts of LLVM's `licm`, share.

mod example;
mod remarks;

use std::cell::OnceCell;

use irlens_analysis::coroutine::{Intrinsic, ThreadDependence};
use irlens_analysis::loops::{MustExecute, find_loop_hint};
use irlens_analysis::memory::{AccessedLocations, CallSite, Effects, MemoryLocation};
use irlens_analysis::value::is_thread_dependent_constant;
use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId, Keyword, ModRef, Opcode, Value};
use irlens_rewrite::Rewriter;

use super::loop_simplify::LoopForm;
pub(crate) use example::{loop_example, oversized_loop_example};

/// LLVM neither promotes nor moves stores in a loop with more memory accesses than this.
pub(crate) const MAX_PROMOTION_ACCESSES: usize = 250;

/// Why `licm` skips a whole loop. The instruction is the `indirectbr` or EH pad that prevents simplified form.
#[derive(Clone, Copy)]
pub(crate) enum LicmSkipReason {
    Disabled,
    NoPreheader(InstId),
    NoDedicatedExits(InstId),
}

pub(crate) struct LoopBody<'a, 'f> {
    pub analyses: &'a FunctionAnalyses<'f>,
    pub loop_id: Loop,
    pub header: BlockId,
    /// The instructions that have effects, including those of subloops.
    pub effects: &'a [(InstId, Effects)],
    pub must_execute: MustExecute<'a, 'f>,
    accesses: OnceCell<LoopAccesses<'f>>,
    first_escaped_memory_writer: OnceCell<Option<InstId>>,
}

struct LoopAccesses<'f> {
    accesses: Vec<MemoryAccess<'f>>,
    has_noalias_scope_decl: bool,
}

/// An instruction that may read or write memory.
pub(crate) struct MemoryAccess<'f> {
    pub inst: InstId,
    pub may_write: bool,
    locations: OnceCell<Box<AccessedLocations<'f>>>,
}

impl<'a, 'f> LoopBody<'a, 'f> {
    pub fn new(analyses: &'a FunctionAnalyses<'f>, loop_id: Loop) -> Self {
        let (header, effects) = (analyses.loop_info().get_header(loop_id), analyses.get_loop_effects(loop_id));
        let (accesses, first_escaped_memory_writer) = Default::default();
        LoopBody {
            analyses,
            loop_id,
            header,
            effects,
            must_execute: MustExecute::new(analyses, loop_id),
            accesses,
            first_escaped_memory_writer,
        }
    }

    pub fn blocks(&self) -> &'a [BlockId] {
        self.analyses.loop_info().get_blocks(self.loop_id)
    }

    /// The loop's instructions without those of its subloops, which are processed before it.
    pub fn iter_insts_outside_subloops(&self) -> impl DoubleEndedIterator<Item = InstId> + use<'a, 'f> {
        let (analyses, loop_id) = (self.analyses, self.loop_id);
        let blocks =
            self.blocks().iter().filter(move |&&block| analyses.loop_info().get_loop_for(block) == Some(loop_id));
        blocks.flat_map(move |&block| analyses.function[block].insts.iter().copied())
    }

    pub fn contains_block(&self, block: BlockId) -> bool {
        self.analyses.loop_info().contains(self.loop_id, block)
    }

    /// The instruction that defines `value`, if it is in the loop.
    pub fn get_definition_in_loop(&self, value: Value) -> Option<InstId> {
        self.analyses.get_definition_in_loop(self.loop_id, value)
    }

    /// The preheader in the current IR. Transforming another loop may have split the one that the analyses found.
    pub fn find_preheader(&self, rewriter: &Rewriter) -> Option<BlockId> {
        let mut entering =
            rewriter.get_predecessors(self.header).into_iter().filter(|&block| !self.contains_block(block));
        entering.next().filter(|&block| entering.next().is_none() && rewriter.iter_successors(block).count() == 1)
    }

    pub fn exit_edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> + 'a {
        self.analyses.loop_info().iter_exit_edges(self.analyses.cfg(), self.loop_id)
    }

    /// The first suspend of any ABI.
    pub fn find_first_suspend(&self) -> Option<InstId> {
        self.analyses.find_suspend_in(self.blocks())
    }

    /// Whether `inst` is a suspend or a call that prepares one. The coroutine rules account for their effects.
    pub fn is_suspend_related(&self, inst: InstId) -> bool {
        self.analyses
            .get_coro_intrinsic(inst)
            .is_some_and(|kind| kind.is_suspend() || kind.is_await_suspend() || kind == Intrinsic::Save)
    }

    pub fn accesses(&self) -> &[MemoryAccess<'f>] {
        &self.get_or_collect_accesses().accesses
    }

    /// Whether the loop declares alias scopes, which then give no guarantee across iterations.
    pub fn has_noalias_scope_decl(&self) -> bool {
        self.get_or_collect_accesses().has_noalias_scope_decl
    }

    fn get_or_collect_accesses(&self) -> &LoopAccesses<'f> {
        self.accesses.get_or_init(|| {
            let mut collected = LoopAccesses { accesses: Vec::new(), has_noalias_scope_decl: false };
            for &(inst, effects) in self.effects.iter().filter(|(_, effects)| effects.may_access_memory()) {
                match self.analyses.function[inst].intrinsic_name() {
                    Some("llvm.experimental.noalias.scope.decl") => collected.has_noalias_scope_decl = true,
                    Some("llvm.assume" | "llvm.pseudoprobe") => {}
                    _ => collected.accesses.push(MemoryAccess {
                        inst,
                        may_write: effects.may_write,
                        locations: OnceCell::new(),
                    }),
                }
            }
            collected
        })
    }

    /// Whether the loop exceeds [`MAX_PROMOTION_ACCESSES`]. LLVM also counts each MemoryPhi.
    pub fn has_too_many_accesses(&self) -> bool {
        let count = self.accesses().len();
        let count_memory_phis = || {
            let is_merge = |block: &&BlockId| self.analyses.cfg().get_predecessors(**block).len() > 1;
            self.blocks().iter().filter(is_merge).count()
        };
        count > MAX_PROMOTION_ACCESSES
            || (count + self.blocks().len() > MAX_PROMOTION_ACCESSES
                && count + count_memory_phis() > MAX_PROMOTION_ACCESSES)
    }

    /// A call that LLVM assumes to write `location` only because capture tracking reaches its limit on uses.
    pub fn find_clobber_due_to_use_limit(&self, location: &MemoryLocation) -> Option<InstId> {
        let may_write = |access: &&MemoryAccess<'f>| {
            access.may_write && self.get_accessed_locations(access).escaped.contains(ModRef::WRITE)
        };
        let find_first_writer = || {
            *self
                .first_escaped_memory_writer
                .get_or_init(|| self.accesses().iter().find(may_write).map(|access| access.inst))
        };
        self.analyses.has_too_many_uses(location.object).then(find_first_writer)?
    }

    pub fn get_accessed_locations<'s>(&self, access: &'s MemoryAccess<'f>) -> &'s AccessedLocations<'f> {
        access.locations.get_or_init(|| Box::new(self.compute_accessed_locations(access.inst)))
    }

    pub fn compute_accessed_locations(&self, inst: InstId) -> AccessedLocations<'f> {
        let mut accessed = self.analyses.get_accessed_locations(inst);
        if self.has_noalias_scope_decl() {
            accessed.drop_alias_scopes();
        }
        accessed
    }

    /// The location that a load or store accesses.
    pub fn get_location<'s>(&self, access: &'s MemoryAccess<'f>) -> Option<&'s MemoryLocation<'f>> {
        self.get_accessed_locations(access).locations.first().map(|(location, _)| location)
    }

    pub fn get_skip_reason(&self, needs_dedicated_exits: bool) -> Option<LicmSkipReason> {
        let latches = self.analyses.loop_info().get_latches(self.analyses.cfg(), self.loop_id);
        if latches.iter().any(|&latch| find_loop_hint(self.analyses, latch, "llvm.licm.disable").is_some()) {
            return Some(LicmSkipReason::Disabled);
        }
        let form = LoopForm::new(self.analyses, self.loop_id);
        let blocking_inst = form.get_blocking_inst(self.analyses.function)?;
        if form.can_have_preheader() {
            needs_dedicated_exits.then_some(LicmSkipReason::NoDedicatedExits(blocking_inst))
        } else {
            Some(LicmSkipReason::NoPreheader(blocking_inst))
        }
    }
}

/// Whether `inst` may unwind, either to the caller or to an EH pad of this function.
pub(crate) fn may_throw(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    analyses.get_effects(inst).may_unwind || analyses.function[inst].opcode == Opcode::Invoke
}

/// How the result of `inst` may change when a coroutine resumes on another thread. The only calls that are known to be
/// independent of the thread are the intrinsics that are pure functions of their arguments.
pub(crate) fn get_thread_dependence(analyses: &FunctionAnalyses, inst: InstId) -> Option<ThreadDependence> {
    let function = analyses.function;
    let is_pure_intrinsic = |call: CallSite| {
        let is_pure = call.has_function_attribute(Keyword::Speculatable) && !call.arguments().is_empty();
        call.intrinsic_name().is_some_and(|name| is_pure || name == "llvm.assume")
    };
    let uses_thread_local =
        function.get_operands(inst).iter().any(|operand| is_thread_dependent_constant(function, operand.value));
    let known = analyses.get_thread_dependence(inst).or(uses_thread_local.then_some(ThreadDependence::ThreadLocal));
    known.or_else(|| (!is_pure_intrinsic(analyses.get_call_site(inst)?)).then_some(ThreadDependence::Opaque))
}
