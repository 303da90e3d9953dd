//! Value analyses: instruction simplification, feasible paths, known non-zero values and properties of constants.

mod constants;
mod feasible_paths;
mod instruction_simplify;
mod known_non_zero;
mod predicate;
mod sccp;

pub use constants::is_thread_dependent_constant;
pub use feasible_paths::{Activation, FeasiblePaths, PathNode, PathNodeId};
pub use instruction_simplify::{SimplifiedValue, SimplifyQuery, simplify_instruction, simplify_phi};
pub(crate) use predicate::{OrderingSet, is_signed_predicate};
