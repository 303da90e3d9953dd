//! The CFG updates that resolving suspends requires.

use irlens_ir::{BlockId, InstId, Opcode, Span, TextEdit, Type, Value};
use irlens_rewrite::{InsertPosition, IrBuilder, Rewriter};
use rustc_hash::{FxHashMap, FxHashSet};

/// Removes the infeasible edges and the blocks that become unreachable.
pub fn remove_infeasible_edges(rewriter: &mut Rewriter) {
    fold_branches(rewriter, &FxHashSet::default());
    erase_unreachable(rewriter);
}

/// Replaces each reachable terminator that has one feasible successor with an unconditional branch. Constants are
/// propagated through `tracked_phis`.
pub fn fold_branches(rewriter: &mut Rewriter, tracked_phis: &FxHashSet<InstId>) {
    let branches = rewriter.analyses().find_constant_branches(tracked_phis);
    remove_infeasible_incoming(rewriter, &branches);
    for (block, successor) in branches {
        let Some(terminator) = rewriter.get_terminator(block) else { continue };
        if rewriter[terminator].opcode == Opcode::Invoke {
            change_to_call(rewriter, terminator);
        } else {
            rewriter.erase_inst(terminator);
        }
        let branch = rewriter.append_branch(block, successor);
        copy_debug_location(rewriter, terminator, branch);
    }
}

fn change_to_call(rewriter: &mut Rewriter, invoke: InstId) {
    rewriter.drop_attachments(invoke, |name| name == "prof");
    let [.., normal, unwind] = rewriter.get_operands(invoke) else { return };
    let head = rewriter.get_source_text(Span { start: 0, end: normal.type_span.start }).trim_ascii_end();
    let end_of_call = head.strip_suffix(b"to").unwrap_or(head).trim_ascii_end().len();
    let destinations = TextEdit { span: Span::new(end_of_call, unwind.span.end as usize), text: Vec::new() };
    rewriter
        .edit_text(invoke, vec![TextEdit { span: rewriter[invoke].opcode_span, text: "call".into() }, destinations]);
}

/// For each `(block, successor)` of `branches`, removes all incoming values from `block` except one in `successor`.
fn remove_infeasible_incoming(rewriter: &mut Rewriter, branches: &[(BlockId, BlockId)]) {
    let feasible_successors: FxHashMap<_, _> = branches.iter().copied().collect();
    let users = branches.iter().flat_map(|&(block, _)| rewriter.iter_uses(Value::Block(block))).map(|used| used.user);
    let phis: FxHashSet<_> = users.filter(|&user| rewriter[user].opcode == Opcode::Phi).collect();
    for phi in phis {
        let parent_block = rewriter[phi].block;
        let is_feasible = |from| feasible_successors.get(&from).is_none_or(|&successor| successor == parent_block);
        // A phi that would become empty is unreachable, but a clone may still have to rematerialize it.
        if rewriter.iter_incoming(phi).any(|(_, from)| is_feasible(from)) {
            let mut visited = FxHashSet::default();
            rewriter.retain_incoming(phi, |_, from| {
                is_feasible(from) && (!feasible_successors.contains_key(&from) || visited.insert(from))
            });
        }
    }
}

/// Erases a call. An `invoke` becomes a branch.
pub fn erase_call(rewriter: &mut Rewriter, call: InstId) {
    let block = rewriter[call].block;
    let normal = rewriter.as_invoke(call).and_then(|invoke| invoke.normal_dest());
    rewriter.erase_inst(call);
    if let Some(normal) = normal {
        remove_infeasible_incoming(rewriter, &[(block, normal)]);
        rewriter.append_branch(block, normal);
    }
}

/// Replaces `inst` with the integer `result` and constant-folds its users. Branches are left to [`fold_branches`].
pub fn replace_with_integer(rewriter: &mut Rewriter, inst: InstId, result: i128) {
    if rewriter[inst].ty == Type::Void {
        return rewriter.erase_inst(inst);
    }
    let constant = rewriter.intern_constant_int(rewriter[inst].ty.clone(), result);
    let mut worklist = vec![(inst, constant)];
    while let Some((replaced, constant)) = worklist.pop() {
        let users = rewriter.get_uses(Value::Inst(replaced));
        rewriter.replace_and_erase(replaced, constant);
        for user in users.into_iter().map(|used| used.user) {
            if !rewriter.is_erased(user) && rewriter[user].opcode != Opcode::Phi {
                let folded =
                    rewriter.simplify_instruction(user).filter(|&folded| rewriter.get_constant_int(folded).is_some());
                worklist.extend(folded.map(|folded| (user, folded)));
            }
        }
    }
}

/// Terminates the block before `inst`. The rest of the block becomes unreachable.
pub fn terminate_block_before(
    rewriter: &mut Rewriter,
    inst: InstId,
    create_terminator: impl FnOnce(&mut IrBuilder) -> InstId,
) {
    let block = rewriter[inst].block;
    rewriter.split_block(inst, "rest");
    rewriter.get_terminator(block).into_iter().for_each(|branch| rewriter.erase_inst(branch));
    let terminator = create_terminator(&mut rewriter.builder(InsertPosition::End(block)));
    copy_debug_location(rewriter, inst, terminator);
}

pub fn copy_debug_location(rewriter: &mut Rewriter, from: InstId, to: InstId) {
    rewriter.copy_attachments(from, to, |name| name == "dbg");
}

/// The first instruction before which the result of `inst` can be used. The normal edge of an `invoke` may be split.
pub fn get_insertion_point_after_def(rewriter: &mut Rewriter, inst: InstId) -> Option<InstId> {
    let mut block = rewriter[inst].block;
    if rewriter[inst].opcode.is_terminator() {
        let normal = rewriter.iter_successors(block).next()?;
        let is_shared = rewriter.iter_predecessors(normal).nth(1).is_some();
        block = if is_shared { rewriter.split_edge(block, normal)? } else { normal };
    } else if rewriter[inst].opcode != Opcode::Phi {
        return rewriter.get_next_inst(inst);
    }
    get_first_insertion_point(rewriter, block)
}

/// The first instruction of `block` before which code can be inserted.
pub fn get_first_insertion_point(rewriter: &Rewriter, block: BlockId) -> Option<InstId> {
    let is_block_prefix = |opcode: Opcode| matches!(opcode, Opcode::Phi | Opcode::DebugRecord) || opcode.is_eh_pad();
    rewriter[block].insts.iter().copied().find(|&inst| !is_block_prefix(rewriter[inst].opcode))
}

pub fn erase_unreachable(rewriter: &mut Rewriter) {
    let cfg = rewriter.cfg();
    let unreachable: Vec<_> = rewriter.layout.iter().copied().filter(|&block| !cfg.is_reachable(block)).collect();
    rewriter.erase_blocks(&unreachable);
}
