//! Finds calls with an attribute that forbids merging them, by hoisting or by sinking.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Keyword};

/// The first call of `group` that has the function attribute `kind`.
pub fn find_call_with_attribute(analyses: &FunctionAnalyses, group: &[InstId], kind: Keyword) -> Option<InstId> {
    group
        .iter()
        .copied()
        .find(|&inst| analyses.get_call_site(inst).is_some_and(|call| call.has_function_attribute(kind)))
}

/// The first of `insts` that may return twice, such as a call of `setjmp`.
pub fn find_returns_twice(analyses: &FunctionAnalyses, insts: impl IntoIterator<Item = InstId>) -> Option<InstId> {
    insts.into_iter().find(|&inst| analyses.get_call_site(inst).is_some_and(|call| call.returns_twice()))
}
