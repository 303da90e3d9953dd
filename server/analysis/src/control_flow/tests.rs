//! Compares each algorithm with the definition of its result, on random graphs.

use std::collections::BTreeSet;

use irlens_ir::BlockId;

use super::{Cfg, DominatorTree};
use crate::LoopInfo;

fn get_entry_block() -> BlockId {
    BlockId::from_u32(0)
}

fn create_cfg(block_count: u32, edges: impl IntoIterator<Item = (u32, u32)>) -> Cfg {
    let edges = edges.into_iter().map(|(from, to)| (from, BlockId::from_u32(to))).collect();
    Cfg::from_edges(block_count as usize, Some(get_entry_block()), edges)
}

/// Graphs with unreachable blocks, parallel edges and irreducible cycles, and their blocks.
fn generate_random_cfgs() -> impl Iterator<Item = (Cfg, Vec<BlockId>)> {
    (0..300).map(|seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let block_count = rng.u32(2..16);
        let mut edges = Vec::new();
        for from in 0..block_count {
            if from + 1 < block_count && rng.u32(..4) > 0 {
                edges.push((from, from + 1));
            }
            edges.extend((0..rng.u32(..3)).map(|_| (from, rng.u32(1..block_count))));
        }
        (create_cfg(block_count, edges), (0..block_count).map(BlockId::from_u32).collect())
    })
}

fn find_reachable_blocks(
    cfg: &Cfg,
    from: BlockId,
    may_take: impl Fn(BlockId, usize, BlockId) -> bool,
) -> BTreeSet<BlockId> {
    let mut visited = BTreeSet::from([from]);
    let mut worklist = vec![from];
    while let Some(block) = worklist.pop() {
        for (index, &next) in cfg.get_successors(block).iter().enumerate() {
            if may_take(block, index, next) && visited.insert(next) {
                worklist.push(next);
            }
        }
    }
    visited
}

#[test]
fn block_dominates_the_blocks_unreachable_without_it() {
    for (cfg, blocks) in generate_random_cfgs() {
        let dominators = DominatorTree::new(&cfg);
        for &dominator in &blocks {
            let still_reachable = find_reachable_blocks(&cfg, get_entry_block(), |_, _, to| to != dominator);
            for &dominated_block in &blocks {
                let expected = dominator == get_entry_block() || !still_reachable.contains(&dominated_block);
                assert_eq!(
                    dominators.dominates(dominator, dominated_block),
                    expected,
                    "{dominator:?} {dominated_block:?} {cfg:?}"
                );
                assert_eq!(
                    dominators.get_descendants(dominator).contains(&dominated_block),
                    expected && cfg.is_reachable(dominated_block)
                );
                assert_eq!(
                    dominators.get_children(dominator).contains(&dominated_block),
                    dominators.get_immediate_dominator(dominated_block) == Some(dominator)
                );
            }
        }
        for (&lhs, &rhs) in cfg.reverse_post_order().iter().zip(dominators.preorder().iter().rev()) {
            let common_dominators =
                blocks.iter().filter(|&&node| dominators.dominates(node, lhs) && dominators.dominates(node, rhs));
            assert_eq!(
                Some(&dominators.find_nearest_common_dominator(lhs, rhs)),
                common_dominators.max_by_key(|&&node| dominators.get_level(node))
            );
        }
    }
}

#[test]
fn edge_dominates_the_blocks_unreachable_without_it() {
    for (cfg, blocks) in generate_random_cfgs() {
        let dominators = DominatorTree::new(&cfg);
        for &from in &blocks {
            for (index, &to) in cfg.get_successors(from).iter().enumerate() {
                let still_reachable =
                    find_reachable_blocks(&cfg, get_entry_block(), |block, edge, _| (block, edge) != (from, index));
                for &block in &blocks {
                    assert_eq!(
                        dominators.edge_dominates(&cfg, from, to, block),
                        !still_reachable.contains(&block),
                        "{cfg:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_iterated_frontier_is_the_closure_of_the_frontier() {
    for (cfg, _) in generate_random_cfgs() {
        let dominators = DominatorTree::new(&cfg);
        let blocks = cfg.reverse_post_order();
        let is_in_frontier = |block, merge_block| {
            let dominated = |&node: &BlockId| cfg.is_reachable(node) && dominators.dominates(block, node);
            !dominators.strictly_dominates(block, merge_block)
                && cfg.get_predecessors(merge_block).iter().any(dominated)
        };
        let definitions: Vec<_> = blocks.iter().copied().skip(2).step_by(3).collect();
        let mut expected = Vec::new();
        for _ in blocks {
            let needs_phi = |&merge_block: &BlockId| {
                definitions.iter().chain(&expected).any(|&block| is_in_frontier(block, merge_block))
            };
            expected = blocks.iter().copied().filter(needs_phi).collect();
        }
        assert_eq!(dominators.compute_iterated_dominance_frontier(&cfg, definitions, |_| true), expected, "{cfg:?}");
    }
}

#[test]
fn loop_contains_the_dominated_blocks_that_reach_its_header() {
    for (cfg, blocks) in generate_random_cfgs() {
        let dominators = DominatorTree::new(&cfg);
        let loops = LoopInfo::new(&cfg, &dominators);
        assert!(loops.is_empty() || cfg.has_cycle());
        for &header in cfg.reverse_post_order() {
            let reaches_header = |&block: &BlockId| {
                let reachable = find_reachable_blocks(&cfg, block, |_, _, to| dominators.dominates(header, to));
                reachable.iter().any(|&node| cfg.get_successors(node).contains(&header))
            };
            let expected: BTreeSet<_> =
                dominators.get_descendants(header).iter().copied().filter(reaches_header).collect();
            assert_eq!(loops.get_loop_with_header(header).is_some(), !expected.is_empty());
            let Some(loop_id) = loops.get_loop_with_header(header) else { continue };
            assert_eq!(loops.get_blocks(loop_id).iter().copied().collect::<BTreeSet<_>>(), expected, "{cfg:?}");
            assert!(blocks.iter().all(|block| loops.contains(loop_id, *block) == expected.contains(block)));
            for (index, &block) in loops.get_blocks(loop_id).iter().enumerate().skip(1) {
                assert!(
                    loops.get_blocks(loop_id)[..index].contains(&dominators.get_immediate_dominator(block).unwrap())
                );
            }
            let enclosing_loops =
                || loops.iter().filter(|&outer| outer != loop_id && loops.contains_loop(outer, loop_id));
            assert_eq!(
                loops.get_parent_loop(loop_id),
                enclosing_loops().min_by_key(|&outer| loops.get_blocks(outer).len())
            );
            assert_eq!(loops.get_loop_depth(loop_id) as usize, enclosing_loops().count() + 1);
            assert!(
                loops
                    .get_parent_loop(loop_id)
                    .map_or(loops.top_level_loops(), |outer| loops.get_subloops(outer))
                    .contains(&loop_id)
            );
        }
    }
}

#[test]
fn loop_info_finds_latches_exits_and_preheader() {
    let cfg = create_cfg(6, [(0, 1), (1, 2), (1, 5), (2, 1), (2, 1), (2, 3), (3, 1), (3, 4), (3, 5)]);
    let loops = LoopInfo::new(&cfg, &DominatorTree::new(&cfg));
    let to_indices = |blocks: Vec<BlockId>| blocks.iter().map(|block| block.as_u32()).collect::<Vec<_>>();
    let loop_id = loops.top_level_loops()[0];
    assert_eq!(to_indices(loops.get_latches(&cfg, loop_id)), [2, 3]);
    assert_eq!(to_indices(loops.get_exiting_blocks(&cfg, loop_id)), [1, 3]);
    assert_eq!(to_indices(loops.get_unique_exit_blocks(&cfg, loop_id)), [5, 4]);
    assert_eq!((loops.get_latch(&cfg, loop_id), loops.get_preheader(&cfg, loop_id)), (None, Some(get_entry_block())));
}

#[test]
fn shortest_path_avoids_barriers_and_may_be_a_cycle() {
    let cfg = create_cfg(5, [(0, 1), (1, 2), (1, 4), (2, 3), (3, 4), (4, 1), (0, 2)]);
    let path = |from, to, barrier| {
        let path = cfg.find_shortest_path(
            BlockId::from_u32(from),
            |node| node.as_u32() == to,
            |node| node.as_u32() != barrier,
        );
        path.map(|path| path.iter().map(|block| block.as_u32()).collect::<Vec<_>>())
    };
    assert_eq!(path(0, 4, 9), Some(vec![0, 1, 4]));
    assert_eq!(path(0, 4, 1), Some(vec![0, 2, 3, 4]));
    assert_eq!(path(1, 1, 9), Some(vec![1, 4, 1]));
    assert_eq!(path(1, 1, 4), None);
}

#[test]
fn deep_cfg_does_not_overflow_the_stack() {
    let block_count = 100_000;
    let chain = (0..block_count - 1).map(|block| (block, block + 1));
    let cfg = create_cfg(block_count, chain.chain((1..block_count / 2).map(|block| (block_count - block, block))));
    let loops = LoopInfo::new(&cfg, &DominatorTree::new(&cfg));
    assert_eq!(loops.iter().map(|node| loops.get_loop_depth(node)).max(), Some(block_count / 2 - 1));
}
