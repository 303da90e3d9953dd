//! Rotation makes the header the end of the previous iteration, which invalidates metadata about a single iteration.

use irlens_analysis::loops::find_loop_hint;
use irlens_analysis::{FunctionAnalyses, Loop, Preservation};
use irlens_ir::{Attachment, ConstantKind, InstId, Metadata};
use irlens_rewrite::{InsertPosition, Rewriter};
use rustc_hash::FxHashMap;

use crate::passes::rotate_loop::legality::Rotation;
use crate::utils::loop_simplify::PARALLEL_ACCESSES;

/// For each noalias scope that a rotated header declares, the loop of that header; `None` if there are several.
type DeclaringLoops = FxHashMap<u32, Option<Loop>>;

/// Runs once for all `rotations` of a batch, before any header is cloned.
///
/// An `llvm.experimental.noalias.scope.decl` moves to the new header. Its scope then covers only the loop's other
/// blocks: the old header and the code after the loop would share it with the previous iteration.
pub fn update_per_iteration_metadata(
    rewriter: &mut Rewriter,
    analyses: &FunctionAnalyses,
    rotations: &[(Loop, Rotation)],
) {
    let (function, loops) = (analyses.function, analyses.loop_info());
    let mut declaring_loops = DeclaringLoops::default();
    for &(loop_id, rotation) in rotations {
        let header_insts = &function[rotation.header].insts;
        let is_declaration =
            |&inst: &InstId| function[inst].intrinsic_name() == Some("llvm.experimental.noalias.scope.decl");
        let declarations: Vec<_> = header_insts.iter().copied().filter(is_declaration).collect();
        for list in declarations.iter().filter_map(|&declaration| get_scope_list(analyses, declaration)) {
            for scope in collect_scopes(analyses, list) {
                declaring_loops.entry(scope).and_modify(|owner| *owner = None).or_insert(Some(loop_id));
            }
        }
        rewriter.move_insts(&declarations, InsertPosition::Start(rotation.new_header));

        // A dependence from the header to the body becomes loop-carried.
        let mut predecessors = analyses.cfg().get_predecessors(rotation.header).iter();
        let is_parallel = predecessors.any(|&latch| find_loop_hint(analyses, latch, PARALLEL_ACCESSES).is_some());
        for &inst in header_insts {
            rewriter.drop_attachments(inst, |kind| {
                kind == "llvm.mem.parallel_loop_access" || is_parallel && kind == "llvm.access.group"
            });
        }
    }
    if declaring_loops.is_empty() {
        return;
    }
    for inst in function.all_insts() {
        let block = function[inst].block;
        let is_covered = |owner: Loop| loops.contains(owner, block) && block != loops.get_header(owner);
        let is_stale = |attachment: &&Attachment| {
            analyses.get_metadata_preservation(attachment) == Preservation::PerIteration
                && collect_scopes(analyses, &attachment.value)
                    .iter()
                    .any(|scope| declaring_loops.get(scope).is_some_and(|owner| !owner.is_some_and(is_covered)))
        };
        // A shorter `!alias.scope` list would be a stronger guarantee, so the whole attachment is dropped.
        for attachment in function.get_attachments(inst).iter().filter(is_stale) {
            rewriter.drop_attachments(inst, |kind| attachment.name == kind);
        }
    }
}

fn get_scope_list<'a>(analyses: &FunctionAnalyses<'a>, declaration: InstId) -> Option<&'a Metadata> {
    match &analyses.function.get_constant(analyses.function.get_call_arguments(declaration).first()?.value)?.kind {
        ConstantKind::Metadata(list) => Some(list),
        _ => None,
    }
}

/// The numbers of the nodes in a scope list.
fn collect_scopes(analyses: &FunctionAnalyses, list: &Metadata) -> Vec<u32> {
    let node = analyses.context.resolve_metadata_node(list);
    node.map_or_else(Vec::new, |node| node.operands().filter_map(Metadata::as_reference).collect())
}
