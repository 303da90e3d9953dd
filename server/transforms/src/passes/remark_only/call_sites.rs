//! Sites that consist of all matching calls of one callee. The first call identifies the site.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{CallBase, InstId};
use rustc_hash::FxHashSet;

use crate::plan::Site;

type CallPredicate = fn(&FunctionAnalyses, InstId) -> bool;

/// For each callee, the first call that satisfies `predicate`.
pub fn collect_call_sites(analyses: &FunctionAnalyses, predicate: CallPredicate) -> Vec<Site> {
    let (function, mut callees) = (analyses.function, FxHashSet::default());
    let calls = function.all_insts().filter(|&inst| is_reachable_matching_call(analyses, inst, predicate));
    calls
        .filter(|&call| callees.insert(function.as_call_base(call).map(CallBase::called_operand)))
        .map(Site::Inst)
        .collect()
}

pub fn find_call_site(analyses: &FunctionAnalyses, inst: InstId, predicate: CallPredicate) -> Option<Site> {
    is_reachable_matching_call(analyses, inst, predicate)
        .then(|| iter_calls_with_same_callee(analyses, inst, predicate).next().map(Site::Inst))?
}

/// The calls that satisfy `predicate` and have the callee of `call`, in source order.
pub fn iter_calls_with_same_callee<'a>(
    analyses: &'a FunctionAnalyses,
    call: InstId,
    predicate: CallPredicate,
) -> impl Iterator<Item = InstId> + 'a {
    let callee = analyses.function.as_call_base(call).map(CallBase::called_operand);
    let uses = callee.map_or(&[][..], |callee| analyses.uses().get_value_uses(callee));
    uses.iter()
        .filter(|callee_use| callee_use.index == CallBase::CALLEE_OPERAND_INDEX)
        .map(|callee_use| callee_use.user)
        .filter(move |&user| is_reachable_matching_call(analyses, user, predicate))
}

fn is_reachable_matching_call(analyses: &FunctionAnalyses, inst: InstId, predicate: CallPredicate) -> bool {
    let data = &analyses.function[inst];
    data.callee().is_some() && predicate(analyses, inst) && analyses.cfg().is_reachable(data.block)
}
