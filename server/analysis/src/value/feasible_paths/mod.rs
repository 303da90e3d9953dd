//! The paths that an execution can take. All hazards, and the paths that illustrate findings, use this analysis.
//!
//! It is constant propagation that does not merge at joins: the graph has a node for each block and each state in which
//! the block can be entered. A state is the activation of the coroutine and the known values of the live variables that
//! decide branches. So an edge can be feasible on one path into its block and infeasible on another, as in Clang's
//! shared cleanup blocks. Every real execution is a path of the graph.

mod builder;
mod conditions;
mod graph;
mod search;

pub use graph::{Activation, FeasiblePaths, PathNode, PathNodeId};
