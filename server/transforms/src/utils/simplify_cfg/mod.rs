//! Code that `hoist-common` and `sink-common` share. Both are parts of LLVM's `simplifycfg`.

mod calls;
mod cfg_cleanup;
mod cfg_view;
mod cold_paths;
mod example;
mod matching;
mod uniformity;
mod worklist;

pub use calls::{find_call_with_attribute, find_returns_twice};
pub use cfg_cleanup::{create_select, erase_blocks, erase_dead_branch, has_unconditional_branch, is_unused_block};
pub use cfg_view::CfgView;
pub use cold_paths::{ends_in_deoptimization, follow_unique_successors};
pub(crate) use example::diamond;
pub use matching::{
    InstGroup, collect_incoming_values, get_non_bundle_operands, have_same_bundle_schema, have_same_flags_and_ordering,
    is_same_operation, is_same_value, is_tail_call, iter_differing_operands, iter_operand_values,
};
pub use uniformity::{is_uniform_branch, is_uniform_with_phis};
pub use worklist::{Worklist, merge_group};
