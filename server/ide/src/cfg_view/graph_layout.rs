//! Computes the positions of blocks and edges with Dagre's layered layout algorithm.

use std::fmt;

use dugong::graphlib::{self, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, NodeLabel, WorkControl, WorkError};

use super::{CfgEdge, CfgGraph, DisplayStyle};

const MAX_BLOCKS: usize = 5000;
/// The maximum number of layers that a drawn edge spans. Back edges are exempt.
const MAX_EDGE_SPAN_LAYERS: usize = 10;
/// Layout time grows with the total number of layers that the edges span.
const MAX_TOTAL_SPAN_LAYERS: usize = 10_000;

pub(super) type Point = (f64, f64);

/// The graph exceeds the layout limits.
#[derive(Debug, PartialEq, Eq)]
pub struct GraphTooLargeError {
    block_count: usize,
}

impl fmt::Display for GraphTooLargeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "a function of {} blocks is too large to draw; `irlens cfg` prints it as DOT",
            self.block_count
        )
    }
}

impl std::error::Error for GraphTooLargeError {}

pub(super) struct GraphLayout {
    pub size: Point,
    /// The center of each block.
    pub block_centers: Vec<Point>,
    /// For each routed edge: its index, its points from source to target, and the center of its label.
    pub edge_routes: Vec<(usize, Vec<Point>, Point)>,
}

/// Returns whether each edge is drawn as a line; otherwise its source block lists the target as text. The many edges
/// to a shared cleanup block would widen the layout and take quadratic time.
pub(super) fn select_drawn_edges(graph: &CfgGraph) -> Vec<bool> {
    let span = |edge: &CfgEdge| graph.blocks[edge.from].depth.abs_diff(graph.blocks[edge.to].depth);
    let mut shortest_first: Vec<_> = graph.edges.iter().map(span).zip(0..).collect();
    shortest_first.sort_unstable();
    let (mut drawn, mut total) = (vec![false; graph.edges.len()], 0);
    for (span, index) in shortest_first {
        if span <= MAX_EDGE_SPAN_LAYERS || graph.edges[index].style == DisplayStyle::Loop {
            total += span.max(1);
            drawn[index] = total <= MAX_TOTAL_SPAN_LAYERS;
        }
    }
    drawn
}

struct CancellationPoller<'a>(&'a dyn Fn());

impl WorkControl for CancellationPoller<'_> {
    fn charge(&mut self, _: usize) -> Result<(), WorkError> {
        self.0();
        Ok(())
    }
}

/// Lays out blocks with the given `sizes`. `edges` has the index and label size of each edge, and no self-loops.
pub(super) fn compute_layout(
    graph: &CfgGraph,
    sizes: &[Point],
    edges: &[(usize, Point)],
    poll_cancellation: &dyn Fn(),
) -> Result<GraphLayout, GraphTooLargeError> {
    let too_large = || GraphTooLargeError { block_count: sizes.len() };
    if sizes.len() > MAX_BLOCKS {
        return Err(too_large());
    }
    let mut layout_graph = graphlib::Graph::new(GraphOptions { multigraph: true, compound: false, directed: true });
    let margins = GraphLabel { marginx: 32.0, marginy: 16.0, ..GraphLabel::default() };
    // With upper-left alignment the common path is vertical, which suits a narrow panel.
    let align = Some("UL".to_owned());
    layout_graph.set_graph(GraphLabel { nodesep: 28.0, ranksep: 28.0, edgesep: 12.0, align, ..margins });
    for (index, &(width, height)) in sizes.iter().enumerate() {
        layout_graph.set_node(index.to_string(), NodeLabel { width, height, ..NodeLabel::default() });
    }
    // Reversing the back edges keeps each header above its loop body.
    let is_reversed = |edge: &CfgEdge| graph.blocks[edge.to].depth < graph.blocks[edge.from].depth;
    let get_edge_key = |index: usize| {
        let edge = &graph.edges[index];
        let (upper, lower) = if is_reversed(edge) { (edge.to, edge.from) } else { (edge.from, edge.to) };
        (upper.to_string(), lower.to_string(), index.to_string())
    };
    for &(index, (width, height)) in edges {
        let (upper, lower, name) = get_edge_key(index);
        let weight = if graph.edges[index].style == DisplayStyle::Unwind { 1.0 } else { 2.0 };
        let label = EdgeLabel { width, height, minlen: 1, weight, ..EdgeLabel::default() };
        layout_graph.set_edge_named(upper, lower, Some(name), Some(label));
    }
    dugong::layout_controlled(&mut layout_graph, &mut CancellationPoller(poll_cancellation))
        .map_err(|_| too_large())?;

    let get_center = |index: usize| layout_graph.node(&index.to_string()).and_then(|node| node.x.zip(node.y));
    let get_route = |&(index, _): &(usize, Point)| {
        let (upper, lower, name) = get_edge_key(index);
        let routed_edge = layout_graph.edge(&upper, &lower, Some(&name))?;
        let mut points: Vec<Point> = routed_edge.points.iter().map(|point| (point.x, point.y)).collect();
        if is_reversed(&graph.edges[index]) {
            points.reverse();
        }
        Some((index, points, routed_edge.x.zip(routed_edge.y).unwrap_or_default()))
    };
    let routes: Vec<_> = edges.iter().filter_map(get_route).collect();
    // The width that Dagre reports excludes edges that are routed outside the outermost blocks.
    let rightmost = routes.iter().flat_map(|(_, points, _)| points).map(|point| point.0 + 16.0);
    Ok(GraphLayout {
        size: (rightmost.fold(layout_graph.graph().width, f64::max), layout_graph.graph().height),
        block_centers: (0..sizes.len()).map(|index| get_center(index).unwrap_or_default()).collect(),
        edge_routes: routes,
    })
}
