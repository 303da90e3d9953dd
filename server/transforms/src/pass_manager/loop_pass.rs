//! The sites of loop passes, and the driver that runs a loop pass over a function.

use irlens_analysis::{FunctionAnalyses, Loop, LoopInfo};
use irlens_ir::{BlockId, Function, InstId};
use irlens_rewrite::Rewriter;
use rustc_hash::FxHashSet;

use crate::plan::{Options, Selection, Site};
use crate::utils::loop_simplify::simplify_loops;

/// A loop pass takes time proportional to the function's size times its loop depth, so deeper nests are skipped.
const MAX_LOOP_DEPTH: u32 = 100;

/// Runs a loop pass on the selected loops of a function whose loop depth is within [`MAX_LOOP_DEPTH`].
pub struct LoopPassDriver {
    selection: Selection,
}

impl LoopPassDriver {
    /// Returns `None` if the function has no loops, or if they nest too deeply, which also aborts the rewrite.
    pub fn new(rewriter: &mut Rewriter, selection: Selection) -> Option<Self> {
        let depth = rewriter.analyses().loop_info().max_depth();
        if depth > MAX_LOOP_DEPTH {
            rewriter.abort_with_error(format_depth_limit());
        }
        (1..=MAX_LOOP_DEPTH).contains(&depth).then_some(LoopPassDriver { selection })
    }

    /// The blocks whose loop is selected, if they are loop headers.
    pub fn collect_selected_headers(&self, function: &Function) -> FxHashSet<BlockId> {
        function.layout.iter().copied().filter(|&block| self.selection.includes_site(Site::Loop(block))).collect()
    }

    /// Plans the selected loops, subloops first, and passes the plans to `apply_plans` in batches of disjoint loops.
    /// `plan_loop` returns `None` for a loop without steps.
    ///
    /// A loop with steps and its immediate subloops are first put into simplified form. It is planned again only if
    /// that changes the IR. The plans of a batch share one set of analyses, so after applying one plan, values of the
    /// others must go through [`Rewriter::resolve_replacements`].
    pub fn run_on_loops_by_depth<P>(
        &self,
        rewriter: &mut Rewriter,
        mut plan_loop: impl FnMut(&FunctionAnalyses, Loop) -> Option<P>,
        mut apply_plans: impl FnMut(&mut Rewriter, &FunctionAnalyses, &[(Loop, P)]),
    ) {
        let mut pending_headers = self.collect_selected_headers(rewriter);
        let mut simplified_headers = FxHashSet::default();
        while !pending_headers.is_empty() {
            let snapshot = rewriter.snapshot();
            let analyses = snapshot.analyses();
            let loops = analyses.loop_info();
            pending_headers.retain(|&block| loops.get_loop_with_header(block).is_some());
            let (mut batch, mut enclosing_loops) = (Vec::new(), FxHashSet::default());
            for loop_id in loops.iter().rev() {
                if enclosing_loops.contains(&loop_id) {
                    enclosing_loops.extend(loops.get_parent_loop(loop_id));
                } else if pending_headers.contains(&loops.get_header(loop_id))
                    && let Some(plan) = plan_loop(&analyses, loop_id)
                {
                    enclosing_loops.extend(loops.get_parent_loop(loop_id));
                    batch.push((loop_id, plan));
                } else {
                    pending_headers.remove(&loops.get_header(loop_id));
                }
            }
            batch.reverse();

            let headers_to_simplify = batch
                .iter()
                .filter(|&&(loop_id, _)| simplified_headers.insert(loops.get_header(loop_id)))
                .flat_map(|&(loop_id, _)| loops.get_subloops(loop_id).iter().copied().chain([loop_id]))
                .map(|loop_id| loops.get_header(loop_id))
                .collect();
            let planned_revision = rewriter.revision();
            pending_headers.extend(simplify_loops(rewriter, headers_to_simplify, Options::default()));
            if rewriter.revision() == planned_revision {
                for &(loop_id, _) in &batch {
                    pending_headers.remove(&loops.get_header(loop_id));
                }
                apply_plans(rewriter, &analyses, &batch);
            }
        }
    }
}

pub fn find_loop_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
    let Some(loops) = get_loops_within_depth_limit(analyses) else { return Vec::new() };
    loops.iter().map(|loop_id| Site::Loop(loops.get_header(loop_id))).collect()
}

/// The innermost loop that contains `inst`, unless the function's loops nest too deeply.
pub fn find_loop_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
    let loops = get_loops_within_depth_limit(analyses)?;
    loops.get_loop_for(analyses.function[inst].block).map(|loop_id| Site::Loop(loops.get_header(loop_id)))
}

/// Like [`find_loop_site_at`], but in a nest that is too deep the site is the function, whose plan reports the limit.
pub fn find_loop_or_function_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
    analyses.loop_info().get_loop_for(analyses.function[inst].block)?;
    find_loop_site_at(analyses, inst).or(Some(Site::Function))
}

/// The header of the loop that a step or blocker of a loop pass belongs to.
pub fn get_loop_header(site: Site) -> BlockId {
    let Site::Loop(header) = site else { unreachable!("a loop pass has steps and blockers only at loop sites") };
    header
}

/// The skip reason of every loop pass in a function whose loops nest too deeply.
pub fn render_depth_limit() -> String {
    format!("skips this function: {}", format_depth_limit())
}

fn format_depth_limit() -> String {
    format!("its loops nest more than {MAX_LOOP_DEPTH} deep")
}

fn get_loops_within_depth_limit<'a>(analyses: &'a FunctionAnalyses) -> Option<&'a LoopInfo> {
    Some(analyses.loop_info()).filter(|loops| loops.max_depth() <= MAX_LOOP_DEPTH)
}
