//! The cycles of a control-flow graph, reducible or not, nested as in LLVM's `CycleInfo`.

use cranelift_entity::SecondaryMap;
use irlens_analysis::FunctionAnalyses;
use irlens_ir::BlockId;

/// A cycle is identified by its header: the first of its blocks in depth-first preorder.
#[derive(Default)]
pub struct CycleInfo {
    /// The preorder numbers of each block's subtree in that search; empty for an unreachable block.
    subtrees: SecondaryMap<BlockId, std::ops::Range<u32>>,
    /// The innermost cycle that contains the block and has another header.
    parents: SecondaryMap<BlockId, Option<BlockId>>,
    is_header: SecondaryMap<BlockId, bool>,
    /// For each header, the predecessors outside its subtree, which enter the cycle at another block.
    side_entries: SecondaryMap<BlockId, Vec<BlockId>>,
}

impl CycleInfo {
    pub fn new(analyses: &FunctionAnalyses) -> CycleInfo {
        let (cfg, mut info) = (analyses.cfg(), CycleInfo::default());
        // A union-find forest, whose roots are the outermost cycles so far.
        let mut links = SecondaryMap::<BlockId, Option<BlockId>>::new();
        for header in info.number_blocks(analyses).into_iter().rev() {
            let mut worklist = cfg.get_predecessors(header).to_vec();
            worklist.retain(|&block| info.is_in_subtree(block, header));
            info.is_header[header] = !worklist.is_empty();
            while let Some(block) = worklist.pop() {
                if !info.is_in_subtree(block, header) {
                    info.side_entries[header].extend(cfg.is_reachable(block).then_some(block));
                    continue;
                }
                let root = find_root(&mut links, block);
                if root != header {
                    (links[root], info.parents[root]) = (Some(header), Some(header));
                    worklist.extend(cfg.get_predecessors(root).iter().chain(&info.side_entries[root]));
                }
            }
            info.side_entries[header].sort_unstable();
            info.side_entries[header].dedup();
        }
        info
    }

    /// Fills `subtrees`, and returns the reachable blocks in preorder.
    fn number_blocks(&mut self, analyses: &FunctionAnalyses) -> Vec<BlockId> {
        let mut preorder = Vec::new();
        let mut stack = Vec::from_iter(analyses.function.entry().map(|entry| (entry, false)));
        while let Some((block, is_finished)) = stack.pop() {
            let number = preorder.len() as u32;
            if is_finished {
                self.subtrees[block].end = number;
            } else if self.subtrees[block].is_empty() {
                self.subtrees[block] = number..number + 1;
                preorder.push(block);
                stack.push((block, true));
                stack.extend(analyses.cfg().get_successors(block).iter().map(|&successor| (successor, false)));
            }
        }
        preorder
    }

    fn is_in_subtree(&self, block: BlockId, root: BlockId) -> bool {
        !self.subtrees[block].is_empty() && self.subtrees[root].contains(&self.subtrees[block].start)
    }

    pub fn get_innermost_cycle(&self, block: BlockId) -> Option<BlockId> {
        if self.is_header[block] { Some(block) } else { self.parents[block] }
    }

    pub fn get_parent_cycle(&self, cycle: BlockId) -> Option<BlockId> {
        self.parents[cycle]
    }

    pub fn is_reducible(&self, cycle: BlockId) -> bool {
        self.side_entries[cycle].is_empty()
    }

    /// Whether `cycle` contains `dominator`, which dominates one of its blocks. If not, it dominates the header too.
    pub fn contains_dominator(&self, cycle: BlockId, dominator: BlockId) -> bool {
        self.is_in_subtree(dominator, cycle)
    }
}

fn find_root(links: &mut SecondaryMap<BlockId, Option<BlockId>>, mut block: BlockId) -> BlockId {
    while let Some(parent) = links[block] {
        links[block] = links[parent].or(Some(parent));
        block = links[parent].unwrap_or(parent);
    }
    block
}
