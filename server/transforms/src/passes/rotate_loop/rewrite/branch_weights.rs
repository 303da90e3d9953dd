//! Distributes the branch weights of the exit test over the guard and the new latch, with LLVM's heuristic.

use irlens_ir::{BlockId, InstId};
use irlens_rewrite::Rewriter;

/// A loop that usually iterates is assumed to have a zero trip count once in this many entries.
const ENTRIES_PER_ZERO_TRIP: u32 = 128;

/// The weights of a branch's exit edge and of its edge into the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct ExitWeights {
    exit: u32,
    in_loop: u32,
}

pub fn update_branch_weights(rewriter: &mut Rewriter, latch: InstId, guard: Option<InstId>, exit: BlockId) {
    let exits_first = rewriter.as_cond_br(latch).is_some_and(|branch| branch.true_successor() == Some(exit));
    let reorder = |[first, second]: [u32; 2]| if exits_first { [first, second] } else { [second, first] };
    let Some([exit, in_loop]) = rewriter.get_branch_weights(latch).map(reorder) else { return };
    let (guard_weights, latch_weights) = compute_rotated_weights(ExitWeights { exit, in_loop }, guard.is_some());
    for (branch, weights) in guard.map(|guard| (guard, guard_weights)).into_iter().chain([(latch, latch_weights)]) {
        rewriter.set_branch_weights(branch, reorder([weights.exit, weights.in_loop]));
    }
}

/// The weights of the guard and of the latch. Each entry exits through the latch once, so the totals are preserved.
fn compute_rotated_weights(
    ExitWeights { mut exit, mut in_loop }: ExitWeights,
    has_guard: bool,
) -> (ExitWeights, ExitWeights) {
    let zero_trip_weight = match (exit, in_loop) {
        (0, _) => return (ExitWeights { exit: 0, in_loop: in_loop.min(1) }, ExitWeights { exit, in_loop }),
        (_, 0) => return (ExitWeights { exit: 1, in_loop: 0 }, ExitWeights { exit: 1, in_loop: 0 }),
        _ if !has_guard => 0,
        _ if in_loop < exit => exit - in_loop,
        _ => {
            let shift = ENTRIES_PER_ZERO_TRIP.ilog2().saturating_sub(exit.ilog2()).min(in_loop.leading_zeros());
            (exit, in_loop) = (exit << shift, in_loop << shift);
            1
        }
    };
    let entry_weight = exit - zero_trip_weight;
    (
        ExitWeights { exit: zero_trip_weight, in_loop: entry_weight },
        ExitWeights { exit: entry_weight, in_loop: in_loop.saturating_sub(entry_weight) },
    )
}
