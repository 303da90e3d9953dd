//! The proof that lets irlens promote `monotonic` accesses, which LLVM does not.

use irlens_analysis::memory::Effects;
use irlens_ir::{AtomicOrdering, BlockId, Flags, InstId, Opcode};

use super::candidates::PromotionCandidate;
use crate::utils::licm::LoopBody;

/// Whether the `monotonic` accesses of `candidate` can be merged: the loop has a finite trip count, so the store
/// becomes visible; it has no implicit control flow; and nothing in it lets another thread observe its progress.
pub(super) fn may_delay_relaxed_stores(body: &LoopBody, candidate: &PromotionCandidate) -> bool {
    let analyses = body.analyses;
    let cannot_synchronize = |&(inst, effects): &(InstId, Effects)| {
        let data = &analyses.function[inst];
        let is_plain = analyses.get_atomic_ordering(inst) == AtomicOrdering::NotAtomic
            || candidate.insts().any(|access| access == inst);
        matches!(data.opcode, Opcode::Load | Opcode::Store)
            && is_plain
            && !data.flags.contains(Flags::VOLATILE)
            && effects.is_guaranteed_to_transfer_execution()
    };
    let has_no_inner_backedge = |&block: &BlockId| {
        analyses.iter_backedge_targets(block).all(|next| next == body.header || !body.contains_block(next))
    };
    body.effects.iter().all(cannot_synchronize)
        && body.blocks().iter().all(has_no_inner_backedge)
        && analyses.has_finite_trip_count(body.loop_id)
}
