//! The CFG, the dominator tree, instruction order and use lists. No algorithm here is recursive, so a deep CFG cannot
//! overflow the stack.

mod cfg;
mod compact_lists;
mod dominator_tree;
mod instruction_order;
mod reachability;
#[cfg(test)]
mod tests;
mod uses;

pub use cfg::Cfg;
pub(crate) use cfg::{INVALID_INDEX, get_unique_block};
pub use compact_lists::CompactLists;
pub use dominator_tree::DominatorTree;
pub use instruction_order::InstructionOrder;
pub use reachability::ReachableSet;
pub use uses::{Use, Uses};
