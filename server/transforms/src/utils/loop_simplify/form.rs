//! What a loop lacks for simplified form, and the edges that prevent it.

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, ConstantKind, Function, InstId, Opcode, Value};
use irlens_rewrite::Rewriter;

/// The shape of a loop that may not be in simplified form yet.
#[derive(Clone, Debug)]
pub struct LoopForm {
    /// The preheader, if there is one already.
    pub preheader: Option<BlockId>,
    /// The source block of each backedge.
    pub backedges: Vec<BlockId>,
    /// The exit blocks that also have predecessors outside the loop, and whose exit edges can be split.
    pub non_dedicated_exits: Vec<BlockId>,
    pub unsplittable_entry: Option<UnsplittableEdge>,
    pub unsplittable_exits: Vec<UnsplittableEdge>,
}

/// An edge on which simplified form needs a new block, but which cannot be split.
#[derive(Clone, Copy, Debug)]
pub struct UnsplittableEdge {
    pub from: BlockId,
    pub to: BlockId,
}

impl UnsplittableEdge {
    /// The EH pad that the edge enters, or else the terminator of its source block.
    pub fn get_blocking_inst(self, function: &Function) -> InstId {
        let pad = function.get_first_non_phi(self.to).filter(|&first| function[first].opcode.is_eh_pad());
        pad.or(function.get_terminator(self.from)).expect("an edge starts at a terminator")
    }
}

impl LoopForm {
    pub fn new(analyses: &FunctionAnalyses, loop_id: Loop) -> LoopForm {
        let (function, cfg, loops) = (analyses.function, analyses.cfg(), analyses.loop_info());
        let header = loops.get_header(loop_id);
        let (backedges, entering): (Vec<_>, Vec<_>) =
            cfg.get_predecessors(header).iter().partition(|&&from| loops.contains(loop_id, from));
        let as_unsplittable =
            |from, to| (!Rewriter::can_split_edge(function, from, to)).then_some(UnsplittableEdge { from, to });
        let preheader = find_preheader(analyses, loop_id);
        let unsplittable_entry =
            entering.iter().filter(|_| preheader.is_none()).find_map(|&from| as_unsplittable(from, header));

        let mut edges: Vec<_> = loops.iter_exit_edges(cfg, loop_id).collect();
        edges.sort_by_key(|edge| edge.1);
        let (mut non_dedicated_exits, mut unsplittable_exits) = (Vec::new(), Vec::new());
        for edges in edges.chunk_by(|lhs, rhs| lhs.1 == rhs.1) {
            let exit = edges[0].1;
            if edges.len() < cfg.get_predecessors(exit).len() {
                match edges.iter().find_map(|&(from, _)| as_unsplittable(from, exit)) {
                    Some(edge) => unsplittable_exits.push(edge),
                    None => non_dedicated_exits.push(exit),
                }
            }
        }
        LoopForm { preheader, backedges, non_dedicated_exits, unsplittable_entry, unsplittable_exits }
    }

    pub fn can_have_preheader(&self) -> bool {
        self.unsplittable_entry.is_none()
    }

    pub fn can_have_dedicated_exits(&self) -> bool {
        self.unsplittable_exits.is_empty()
    }

    /// The `indirectbr` or EH pad that prevents simplified form.
    pub fn get_blocking_inst(&self, function: &Function) -> Option<InstId> {
        self.unsplittable_entry
            .or(self.unsplittable_exits.first().copied())
            .map(|edge| edge.get_blocking_inst(function))
    }
}

/// The loop's only entering block, if the header is its only successor and code can be inserted at its end.
pub fn find_preheader(analyses: &FunctionAnalyses, loop_id: Loop) -> Option<BlockId> {
    analyses
        .loop_info()
        .get_preheader(analyses.cfg(), loop_id)
        .filter(|&block| is_legal_preheader(analyses.function, block))
}

pub(super) fn is_legal_preheader(function: &Function, block: BlockId) -> bool {
    let is_plain =
        |terminator: InstId| matches!(function[terminator].opcode, Opcode::Br | Opcode::Switch | Opcode::IndirectBr);
    function.get_terminator(block).is_some_and(is_plain) && function.iter_successors(block).nth(1).is_none()
}

/// Whether an empty cleanup can be inserted between the loop and the funclet pad that `exit` starts with.
pub fn can_insert_cleanup_exit(analyses: &FunctionAnalyses, loop_id: Loop, exit: BlockId) -> bool {
    let mut exiting_blocks =
        analyses.cfg().get_predecessors(exit).iter().filter(|&&from| analyses.loop_info().contains(loop_id, from));
    exit != analyses.loop_info().get_header(loop_id)
        && exiting_blocks.all(|&from| unwinds_within_funclet(analyses.function, from, exit))
}

/// Whether `from` ends in an `invoke` whose unwind edge to `exit` leaves no funclet. All unwind edges that leave a
/// funclet must have the same destination, so those cannot be redirected for one loop.
pub(super) fn unwinds_within_funclet(function: &Function, from: BlockId, exit: BlockId) -> bool {
    let pad = function
        .get_first_non_phi(exit)
        .filter(|&pad| matches!(function[pad].opcode, Opcode::CleanupPad | Opcode::CatchSwitch));
    let (Some(pad), Some(invoke)) = (pad, function.get_terminator(from)) else { return false };
    let Some(call) = function.as_call_base(invoke) else { return false };
    let is_none =
        |value: &Value| function.get_constant(*value).is_some_and(|constant| constant.kind == ConstantKind::None);
    call.funclet_pad() == function.get_parent_pad(pad).filter(|parent| !is_none(parent))
}
