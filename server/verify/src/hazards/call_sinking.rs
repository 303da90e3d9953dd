//! Whether `instcombine` can sink a call past a suspend, once the callees are inlined and the allocas promoted.
//!
//! It moves an instruction into the one block that uses it, along edges to blocks that have no other predecessor.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::value::{FeasiblePaths, PathNodeId};
use irlens_ir::InstId;
use rustc_hash::FxHashSet;

/// Each search visits at most this many path nodes. Beyond it, the call is assumed not to be sunk.
const MAX_VISITED_NODES: usize = 1024;

/// `users` are all the instructions that consume the result of `call`.
pub(super) fn can_sink_past_suspend(
    analyses: &FunctionAnalyses,
    paths: &FeasiblePaths,
    call: InstId,
    users: &[InstId],
) -> bool {
    let (function, loop_info) = (analyses.function, analyses.loop_info());
    let Some(&first_user) = users.iter().min_by_key(|&&user| analyses.get_rpo_position(user)) else { return false };
    let user_loop = loop_info.get_loop_for(function[first_user].block);
    user_loop.is_none_or(|loop_id| loop_info.contains(loop_id, function[call].block))
        && is_straight_line(paths, first_user, users)
        && is_resumed_before_each_use(analyses, paths, call, users)
}

/// Whether `users` follow `first_user` without a branch, so that they end up in one block.
fn is_straight_line(paths: &FeasiblePaths, first_user: InstId, users: &[InstId]) -> bool {
    let get_only_successor = |&node: &PathNodeId| match paths.get_node(node).successors[..] {
        [only] if !paths.get_node(only).is_resumption => Some(only),
        _ => None,
    };
    let line = std::iter::successors(paths.get_inst_nodes(first_user).next(), get_only_successor);
    let line: FxHashSet<_> = line.take(MAX_VISITED_NODES).collect();
    users.iter().all(|&user| paths.get_inst_nodes(user).any(|node| line.contains(&node)))
}

/// Whether every feasible path from `call` to one of `users` passes through a suspend.
fn is_resumed_before_each_use(
    analyses: &FunctionAnalyses,
    paths: &FeasiblePaths,
    call: InstId,
    users: &[InstId],
) -> bool {
    let mut worklist: Vec<_> = paths.get_inst_nodes(call).collect();
    let mut visited: FxHashSet<_> = worklist.iter().copied().collect();
    while let Some(node) = worklist.pop() {
        if visited.len() > MAX_VISITED_NODES {
            return false;
        }
        let successors = paths.get_node(node).successors.iter().copied();
        worklist.extend(successors.filter(|&next| !paths.get_node(next).is_resumption && visited.insert(next)));
    }
    users.iter().all(|&user| {
        !analyses.comes_before(user, call) && paths.get_inst_nodes(user).all(|node| !visited.contains(&node))
    })
}
