//! Rendering plans as text: findings, and the steps that a hover lists.

mod common_blockers;
mod duplicates;
mod format;
mod remark;
mod report;

pub use common_blockers::add_identical_insts;
pub use duplicates::demote_duplicate_warnings;
pub use format::OperandFormatter;
pub use remark::{PlanOf, Remark, RemarkRenderer};
pub use report::{PlanReport, format_optnone_note, is_optnone};
