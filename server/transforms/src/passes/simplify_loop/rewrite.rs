//! Merges exit tests, and puts whole loops into LCSSA form.

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, CondBrInst, InstId, Type, Value};
use irlens_rewrite::{InsertPosition, Rewriter};
use rustc_hash::FxHashSet;

use super::legality::ExitMerge;
use crate::utils::lcssa::form_lcssa;
use crate::utils::loop_simplify::find_preheader;

/// Calls `visit` for the loops with these `headers`, subloops first, with one set of analyses.
pub fn visit_loops(
    rewriter: &mut Rewriter,
    headers: &FxHashSet<BlockId>,
    visit: impl Fn(&mut Rewriter, &FunctionAnalyses, Loop),
) {
    let snapshot = rewriter.snapshot();
    let analyses = snapshot.analyses();
    let loops = analyses.loop_info();
    for loop_id in loops.iter().rev().filter(|&loop_id| headers.contains(&loops.get_header(loop_id))) {
        visit(rewriter, &analyses, loop_id);
    }
}

/// Reads the current instructions of the loop, which include the LCSSA phis of its subloops.
pub fn form_lcssa_for_loop(rewriter: &mut Rewriter, analyses: &FunctionAnalyses, loop_id: Loop) {
    let blocks = analyses.loop_info().get_blocks(loop_id).iter();
    let insts: Vec<_> = blocks.flat_map(|&block| rewriter[block].insts.iter().copied()).collect();
    form_lcssa(rewriter, analyses, loop_id, &insts);
}

pub fn merge_exits(rewriter: &mut Rewriter, analyses: &FunctionAnalyses, loop_id: Loop, merges: Vec<ExitMerge>) {
    let Some(preheader) = find_preheader(analyses, loop_id) else { return };
    let mut merged = Vec::new();
    for ExitMerge { branch, exit, invariants } in merges {
        let block = rewriter[branch].block;
        let Some((predecessor, first_branch)) = rewriter
            .iter_predecessors(block)
            .next()
            .and_then(|predecessor| Some((predecessor, rewriter.get_terminator(predecessor)?)))
        else {
            continue;
        };
        let match_exit_test = |branch: InstId| {
            let branch = rewriter.as_cond_br(branch).expect("a mergeable exit test is a conditional branch");
            (branch.condition(), branch.true_successor() == Some(exit))
        };
        let (first_condition, first_exits_if_true) = match_exit_test(first_branch);
        let (condition, exits_if_true) = match_exit_test(branch);
        rewriter.move_insts(&invariants, InsertPosition::End(preheader));
        for speculated in invariants.into_iter().chain(condition.as_inst()) {
            rewriter.drop_ub_implying_attrs_and_metadata(speculated);
        }
        let weights = merge_branch_weights([(first_branch, first_exits_if_true), (branch, exits_if_true)].map(
            |(branch, exits_if_true)| {
                rewriter
                    .get_branch_weights(branch)
                    .map(|[taken, not_taken]| if exits_if_true { [taken, not_taken] } else { [not_taken, taken] })
            },
        ));

        // Unlike `and` and `or`, a `select` does not propagate poison from a condition that would not have been
        // evaluated.
        let constant = rewriter.intern_constant_int(Type::I1, exits_if_true.into());
        let (true_value, false_value) = if first_exits_if_true { (constant, condition) } else { (condition, constant) };
        rewriter.erase_inst(first_branch);
        let moved_insts = rewriter[block].insts.clone();
        rewriter.move_insts(&moved_insts, InsertPosition::End(predecessor));
        let merged_condition = rewriter.builder(InsertPosition::Before(branch)).create_select(
            &Type::I1,
            first_condition,
            true_value,
            false_value,
            "or.cond",
        );
        rewriter.set_operand(branch, CondBrInst::CONDITION_INDEX, Value::Inst(merged_condition));
        if let Some([exit, in_loop]) = weights {
            rewriter.set_branch_weights(branch, if exits_if_true { [exit, in_loop] } else { [in_loop, exit] });
        }
        for value_use in rewriter.get_uses(Value::Block(block)) {
            if rewriter[value_use.user].block != exit {
                rewriter.set_operand(value_use.user, value_use.index, Value::Block(predecessor));
            }
        }
        merged.push(block);
    }
    if !merged.is_empty() {
        rewriter.erase_blocks(&merged);
    }
}

/// Combines the exit and in-loop weights of two consecutive exit tests. A branch without weights counts as 1:1.
fn merge_branch_weights(weights: [Option<[u32; 2]>; 2]) -> Option<[u32; 2]> {
    weights[0].or(weights[1])?;
    let [[first_exit, first_in_loop], [exit, in_loop]] = weights.map(|pair| pair.unwrap_or([1, 1]).map(u128::from));
    let merged = [first_exit * (exit + in_loop) + first_in_loop * exit, first_in_loop * in_loop];
    let excess_bits = (u128::BITS - merged[0].max(merged[1]).leading_zeros()).saturating_sub(u32::BITS);
    Some(merged.map(|weight| (weight >> excess_bits) as u32))
}
