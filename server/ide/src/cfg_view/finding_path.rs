//! The CFG path that connects the locations of a finding.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::value::FeasiblePaths;
use irlens_ir::{BlockId, Finding, InstId, Span};
use rustc_hash::FxHashMap;

/// Each segment costs a graph search, so only the first locations of a finding are connected.
const MAX_PATH_SEGMENTS: usize = 16;

/// The elements of a [`super::CfgGraph`] that are highlighted for a finding. Each list is sorted and deduplicated.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FindingPath {
    pub blocks: Vec<usize>,
    pub edges: Vec<usize>,
    pub rows: Vec<usize>,
}

/// Maps a function's blocks, edges and instructions to their indices in the graph.
pub(super) struct GraphIndices {
    pub blocks: FxHashMap<BlockId, usize>,
    pub edges: FxHashMap<(usize, usize), usize>,
    pub rows: FxHashMap<InstId, usize>,
}

#[derive(Clone, Copy)]
struct PathPoint {
    block: BlockId,
    offset: u32,
}

/// Iterates over the related locations that are in the same item as `finding`.
pub(super) fn iter_related_spans(finding: &Finding) -> impl Iterator<Item = Span> {
    finding.related.iter().filter(|related| related.item.is_none()).map(|related| related.span)
}

impl FindingPath {
    pub(super) fn new(analyses: &FunctionAnalyses, finding: &Finding, indices: &GraphIndices) -> FindingPath {
        let points = collect_path_points(analyses, finding);
        let get_block_index = |block: &BlockId| indices.blocks.get(block).copied();
        let get_row_index =
            |point: &PathPoint| indices.rows.get(&analyses.function.find_inst_at(point.offset)?).copied();
        let mut finding_path = FindingPath {
            blocks: points.iter().filter_map(|point| get_block_index(&point.block)).collect(),
            edges: Vec::new(),
            rows: points.iter().filter_map(get_row_index).collect(),
        };
        // An error is an error on every CFG path, feasible or not.
        let paths = (!analyses.function.has_errors && !finding.is_error()).then(|| FeasiblePaths::new(analyses));
        for (&from, &to) in points.iter().zip(points.iter().skip(1)).take(MAX_PATH_SEGMENTS) {
            let segment = paths
                .as_ref()
                .and_then(|paths| find_feasible_segment(analyses, paths, from, to))
                .or_else(|| find_path_segment(analyses, from, to))
                .or_else(|| find_path_segment(analyses, to, from))
                .unwrap_or_default();
            let segment: Vec<usize> = segment.iter().filter_map(get_block_index).collect();
            finding_path.edges.extend(segment.windows(2).filter_map(|pair| indices.edges.get(&(pair[0], pair[1]))));
            finding_path.blocks.extend(segment);
        }
        for list in [&mut finding_path.blocks, &mut finding_path.edges, &mut finding_path.rows] {
            list.sort_unstable();
            list.dedup();
        }
        finding_path
    }
}

/// A finding lists its related locations in execution order. Its primary location is either the start of the path (an
/// address that cannot be hoisted) or the end (the use of a stale address).
fn collect_path_points(analyses: &FunctionAnalyses, finding: &Finding) -> Vec<PathPoint> {
    let to_point =
        |span: Span| Some(PathPoint { block: analyses.function.find_block_at(span.start)?, offset: span.start });
    let get_sort_key = |point: &PathPoint| (analyses.cfg().get_rpo_index(point.block), point.offset);
    let mut points: Vec<PathPoint> = iter_related_spans(finding).filter_map(to_point).collect();
    if let Some(primary) = to_point(finding.span) {
        let is_path_start = points.first().is_some_and(|first| get_sort_key(&primary) <= get_sort_key(first));
        points.insert(if is_path_start { 0 } else { points.len() }, primary);
    }
    points
}

fn find_feasible_segment(
    analyses: &FunctionAnalyses,
    paths: &FeasiblePaths,
    from: PathPoint,
    to: PathPoint,
) -> Option<Vec<BlockId>> {
    let function = analyses.function;
    paths.find_block_path(function.find_inst_at(from.offset)?, function.find_inst_at(to.offset)?)
}

fn find_path_segment(analyses: &FunctionAnalyses, from: PathPoint, to: PathPoint) -> Option<Vec<BlockId>> {
    if from.block == to.block && from.offset <= to.offset {
        return Some(Vec::new());
    }
    analyses.cfg().find_shortest_path(from.block, |block| block == to.block, |_| true)
}
