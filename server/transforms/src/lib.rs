//! The transforms. Each plans what it can do at a site and what blocks the rest. Code actions, diagnostics and hovers
//! are all derived from that plan.

mod actions;
mod apply;
mod invalid_items;
mod pass_manager;
mod passes;
mod plan;
mod remarks;
mod utils;
mod what_if;

use irlens_ir::Rule;
use pass_manager::PassModel;

pub use actions::{
    Action, ActionRequest, TransformHover, collect_actions, collect_findings, collect_hovers, perform_action,
};
pub use apply::{ApplyFilter, ApplyResult, apply_transforms};
pub use invalid_items::InvalidItems;
pub use irlens_rewrite::{FunctionEdit, InsertPosition, RewriteError, Rewriter, renumber_values, rewrite_function};
pub use pass_manager::Transform;
pub use plan::{Options, PlanMode, Selection, Site, SupersedingPass, TransformInfo};
pub use remarks::{PlanReport, format_optnone_note};

/// The transforms that can be run, in the order in which each enables the next.
pub static TRANSFORMS: &[&dyn Transform] = &[
    &PassModel::<passes::promote_alloca::PromoteAlloca>::NEW,
    &PassModel::<passes::simplify_loop::SimplifyLoop>::NEW,
    &PassModel::<passes::hoist_common::HoistCommon>::NEW,
    &PassModel::<passes::sink_common::SinkCommon>::NEW,
    &PassModel::<passes::rotate_loop::RotateLoop>::NEW,
    &PassModel::<passes::hoist_invariant::HoistInvariant>::NEW,
    &PassModel::<passes::promote_scalar::PromoteScalar>::NEW,
    &PassModel::<passes::relocate_after_begin::RelocateAfterBegin>::NEW,
    &PassModel::<passes::split_coroutine::SplitCoroutine>::NEW,
];

/// The passes of LLVM that are explained but not run.
pub static REMARK_ONLY_PASSES: &[&dyn Transform] = &[
    &PassModel::<passes::remark_only::EarlyCse>::NEW,
    &PassModel::<passes::remark_only::Gvn>::NEW,
    &PassModel::<passes::remark_only::Inline>::NEW,
    &PassModel::<passes::remark_only::JumpThreading>::NEW,
    &PassModel::<passes::remark_only::Unswitch>::NEW,
    &PassModel::<passes::remark_only::Unroll>::NEW,
    &PassModel::<passes::remark_only::CoroElide>::NEW,
];

/// The transform that `irlens apply` knows by this id.
pub fn find_transform(id: &str) -> Option<&'static dyn Transform> {
    TRANSFORMS.iter().copied().find(|transform| transform.info().id == id)
}

/// Every rule that can block a transform or an explained pass, once each.
pub fn iter_rules() -> impl Iterator<Item = &'static Rule> {
    let mut seen = rustc_hash::FxHashSet::default();
    iter_all_passes()
        .flat_map(|transform| transform.info().rules.iter().copied())
        .filter(move |rule| seen.insert(rule.id))
}

fn iter_all_passes() -> impl Iterator<Item = &'static dyn Transform> {
    TRANSFORMS.iter().chain(REMARK_ONLY_PASSES).copied()
}
