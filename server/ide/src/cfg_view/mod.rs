//! A function's control-flow graph, as DOT or SVG.

mod dot;
mod finding_path;
mod graph;
mod graph_layout;
mod svg;

pub use finding_path::FindingPath;
pub use graph::{CfgEdge, CfgGraph, CfgNode, DisplayStyle, InstructionFilter, InstructionRow};
pub use graph_layout::GraphTooLargeError;
