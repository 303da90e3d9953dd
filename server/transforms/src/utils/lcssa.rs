//! Loop-closed SSA form (LCSSA): values defined in a loop are used outside it only through phis in its exit blocks.

use irlens_analysis::{FunctionAnalyses, Loop, Use};
use irlens_ir::{Flags, Function, InstId, Value};
use irlens_rewrite::{LoopExits, Rewriter, SsaUpdater, is_token_like};

/// Whether `value_use` of `inst` needs an LCSSA phi. Some uses must refer to the value directly, and unreachable code
/// is exempt.
pub fn needs_lcssa_phi(
    function: &Function,
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    inst: InstId,
    value_use: Use,
) -> bool {
    let block = value_use.get_block(function);
    !analyses.loop_info().contains(loop_id, block)
        && analyses.cfg().is_reachable(block)
        && !is_token_like(&function[inst].ty)
        && !function[inst].flags.contains(Flags::SWIFTERROR)
        && function[value_use.user].intrinsic_name().is_none_or(|name| !name.starts_with("llvm.lifetime."))
}

/// Inserts the LCSSA phis for `insts` and returns them. The CFG must not have changed since `analyses` were computed.
pub fn form_lcssa(
    rewriter: &mut Rewriter,
    analyses: &FunctionAnalyses,
    loop_id: Loop,
    insts: &[InstId],
) -> Vec<InstId> {
    let (mut exits, mut inserted_phis) = (None, Vec::new());
    for &inst in insts {
        let value = Value::Inst(inst);
        let outside_uses: Vec<_> = rewriter
            .iter_uses(value)
            .filter(|&value_use| needs_lcssa_phi(rewriter, analyses, loop_id, inst, value_use))
            .collect();
        if outside_uses.is_empty() {
            continue;
        }
        let exits = exits.get_or_insert_with(|| {
            LoopExits::new(rewriter, analyses.loop_info().iter_exit_edges(analyses.cfg(), loop_id))
        });
        let mut updater = SsaUpdater::for_live_out(rewriter, exits, value);
        outside_uses.into_iter().for_each(|value_use| updater.rewrite_use(rewriter, value_use));
        for debug_use in rewriter.get_debug_uses(value) {
            let block =
                Some(rewriter[debug_use.user].block).filter(|&block| !analyses.loop_info().contains(loop_id, block));
            if let Some(exit_value) =
                block.and_then(|block| updater.find_existing_value_at_block_start(rewriter, block))
            {
                rewriter.set_operand(debug_use.user, debug_use.index, exit_value);
            }
        }
        inserted_phis.extend(updater.get_inserted_phis(rewriter));
    }
    inserted_phis
}
