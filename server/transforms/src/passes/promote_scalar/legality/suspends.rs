//! Whether a location can be promoted across a loop's suspends, which LLVM never does.

use std::rc::Rc;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::Intrinsic;
use irlens_analysis::memory::UnderlyingObject;
use irlens_ir::{BlockId, InstId, ModRef};
use rustc_hash::FxHashSet;

use super::candidates::PromotionCandidate;
use crate::utils::licm::LoopBody;

/// The number of blocks after a suspend edge that are searched for reads.
const MAX_BLOCKS_AFTER_SUSPEND: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum SuspendHazard {
    /// Other code can access the memory while the coroutine is suspended. With the capture, if the object is local.
    Shared(Option<InstId>),
    /// This instruction reads the memory after the suspend edge.
    ReadWhileSuspended(InstId),
    /// The suspend edges cannot be distinguished from the other exit edges.
    UnknownExit,
    /// The address may be dereferenceable only after resumption.
    MayFault,
}

/// The suspends of a loop.
#[derive(Default)]
pub(super) struct LoopSuspends {
    pub first: Option<InstId>,
    /// LLVM checks only for `llvm.coro.suspend`.
    pub blocks_llvm: bool,
    /// The targets of the suspend edges, where the frame may already be freed. They get no store.
    pub exits: Rc<FxHashSet<BlockId>>,
    /// The reads that are reachable from `exits`, or `None` if they are unknown.
    reads_after_exits: Option<Vec<InstId>>,
}

impl LoopSuspends {
    pub fn new(body: &LoopBody) -> LoopSuspends {
        let analyses = body.analyses;
        if analyses.coro_calls().is_empty() {
            return LoopSuspends::default();
        }
        let suspend_calls = || body.effects.iter().map(|&(inst, _)| inst).filter(|&inst| body.is_suspend_related(inst));
        let iter_calls = |kind| suspend_calls().filter(move |&inst| analyses.get_coro_intrinsic(inst) == Some(kind));
        let get_suspend_exit = |suspend| {
            analyses
                .get_switch_successor(analyses.get_suspend_switch(suspend)?, -1)
                .filter(|&exit| !body.contains_block(exit))
        };
        let exits: Option<FxHashSet<_>> = iter_calls(Intrinsic::Suspend).map(get_suspend_exit).collect();
        // After its save, the coroutine may be resumed and destroyed at any time, so no exit may precede the suspend.
        let is_used_only_in_loop = |save| {
            analyses
                .uses()
                .get_inst_uses(save)
                .iter()
                .all(|value_use| body.contains_block(analyses.function[value_use.user].block))
        };
        let exits = exits.filter(|_| iter_calls(Intrinsic::Save).all(is_used_only_in_loop));
        LoopSuspends {
            first: body.find_first_suspend().or_else(|| suspend_calls().next()),
            blocks_llvm: iter_calls(Intrinsic::Suspend).next().is_some(),
            reads_after_exits: exits.as_ref().and_then(|exits| collect_reads_after(analyses, exits)),
            exits: Rc::new(exits.unwrap_or_default()),
        }
    }

    pub fn find_hazard<'f>(
        &self,
        body: &LoopBody<'_, 'f>,
        candidate: &PromotionCandidate<'_, 'f>,
    ) -> Option<SuspendHazard> {
        let (analyses, location) = (body.analyses, candidate.location);
        let mut suspend_calls = body.accesses().iter().filter(|access| body.is_suspend_related(access.inst));
        if suspend_calls
            .any(|call| !analyses.get_mod_ref_info_for(body.get_accessed_locations(call), location).is_empty())
        {
            let capture = match location.object {
                UnderlyingObject::Local(pointer) if analyses.is_local_allocation(location.object) => {
                    analyses.find_captures(pointer).first().copied()
                }
                _ => None,
            };
            return Some(SuspendHazard::Shared(capture));
        }
        let Some(reads) = &self.reads_after_exits else { return Some(SuspendHazard::UnknownExit) };
        let reader = reads.iter().find(|&&inst| analyses.get_mod_ref_info(inst, location).contains(ModRef::READ));
        reader.map(|&reader| SuspendHazard::ReadWhileSuspended(reader))
    }
}

fn collect_reads_after(analyses: &FunctionAnalyses, exits: &FxHashSet<BlockId>) -> Option<Vec<InstId>> {
    let mut reached = exits.clone();
    let mut worklist: Vec<_> = exits.iter().copied().collect();
    let mut accesses = Vec::new();
    while let Some(block) = worklist.pop() {
        worklist.extend(analyses.cfg().get_successors(block).iter().filter(|&&next| reached.insert(next)));
        if reached.len() > exits.len() + MAX_BLOCKS_AFTER_SUSPEND {
            return None;
        }
        let reads = |&&inst: &&InstId| {
            analyses.get_effects(inst).may_read && analyses.function[inst].intrinsic_name() != Some("llvm.lifetime.end")
        };
        accesses.extend(analyses.function[block].insts.iter().filter(reads));
    }
    accesses.sort_unstable();
    Some(accesses)
}
