//! The constant-time query for a suspend between two instructions, against a graph search.

use std::collections::HashSet;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Module};

/// Finds every instruction that a path from `from` reaches through a suspend, without passing `from` again.
fn find_reachable_across_suspend(analyses: &FunctionAnalyses, from: InstId) -> HashSet<InstId> {
    let function = analyses.function;
    let get_next_insts = |inst: InstId| -> Vec<InstId> {
        let block = function[inst].block;
        match function[block].insts.iter().skip_while(|&&candidate| candidate != inst).nth(1) {
            Some(&next) => vec![next],
            None => function.iter_successors(block).map(|next| function[next].insts[0]).collect(),
        }
    };
    let mut visited = HashSet::new();
    let mut worklist: Vec<_> = get_next_insts(from).into_iter().map(|next| (next, false)).collect();
    while let Some((inst, crossed_suspend)) = worklist.pop() {
        if visited.insert((inst, crossed_suspend)) && inst != from {
            worklist.extend(
                get_next_insts(inst).into_iter().map(|next| (next, crossed_suspend || analyses.is_suspend(inst))),
            );
        }
    }
    visited.into_iter().filter(|&(_, crossed_suspend)| crossed_suspend).map(|(inst, _)| inst).collect()
}

#[test]
fn crossing_info_agrees_with_a_graph_search() {
    let text = irlens_tests::generators::coroutines::generate_module(1, 25);
    let module = Module::new(text.as_bytes());
    let mut result_counts = [0; 2];
    for (_, function) in module.functions() {
        let analyses = FunctionAnalyses::new(&function, &module);
        for from in function.all_insts().step_by(7) {
            let expected = find_reachable_across_suspend(&analyses, from);
            for to in function.all_insts().step_by(5) {
                let actual = analyses.find_suspend_between(from, to);
                assert_eq!(actual.is_some(), expected.contains(&to), "@{}: {from:?} to {to:?}", function.name());
                assert!(actual.is_none_or(|suspend| analyses.is_suspend(suspend)));
                result_counts[usize::from(actual.is_some())] += 1;
            }
        }
    }
    assert!(result_counts.iter().all(|&count| count > 500), "{result_counts:?}");
}
