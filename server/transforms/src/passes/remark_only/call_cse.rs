//! `early-cse` and `gvn`: in a presplit coroutine, neither replaces a call with an identical earlier one.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::ThreadDependence;
use irlens_ir::{InstId, Keyword, Opcode, Rule, Type, Value, Verdict};
use rustc_hash::FxHashMap;

use super::call_sites::{collect_call_sites, find_call_site, iter_calls_with_same_callee};
use super::rules;
use crate::pass_manager::Pass;
use crate::plan::{Blocker, Options, Plan, PlanMode, Site, TransformInfo};
use crate::remarks::{OperandFormatter, PlanOf, Remark, RemarkRenderer};

/// The number of instructions between two calls that are scanned for a write.
const MAX_SCANNED_INSTS: usize = 64;

/// The two passes differ only in their names and their rule.
pub trait CsePass: 'static {
    const ID: &'static str;
    const TITLE: &'static str;
    const RULE: &'static Rule;
}

pub struct EarlyCse;

impl CsePass for EarlyCse {
    const ID: &'static str = "early-cse";
    const TITLE: &'static str = "Early CSE";
    const RULE: &'static Rule = &rules::EARLY_CSE_IN_COROUTINE;
}

pub struct Gvn;

impl CsePass for Gvn {
    const ID: &'static str = "gvn";
    const TITLE: &'static str = "GVN";
    const RULE: &'static Rule = &rules::GVN_IN_COROUTINE;
}

pub struct CseBlocker {
    rule: &'static Rule,
    /// The identical call that dominates the blocked one.
    earlier_call: InstId,
    dependence: Option<ThreadDependence>,
    /// A suspend between the calls, if their result depends on the thread.
    suspend: Option<InstId>,
}

impl Blocker for CseBlocker {
    fn rule(&self) -> &'static Rule {
        self.rule
    }

    fn verdict(&self) -> Verdict {
        if self.suspend.is_none() { Verdict::Conservative } else { Verdict::Required }
    }
}

impl<P: CsePass> Pass for P {
    const INFO: &'static TransformInfo =
        &TransformInfo { id: P::ID, title: P::TITLE, llvm_pass: P::ID, rules: &[P::RULE] };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        if analyses.is_presplit() { collect_call_sites(analyses, is_cse_candidate) } else { Vec::new() }
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        analyses.is_presplit().then(|| find_call_site(analyses, inst, is_cse_candidate))?
    }

    /// Reports each redundant call of `site` as blocked by the pass's rule.
    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, _: PlanMode) -> PlanOf<Self> {
        let mut plan = Plan::default();
        let Site::Inst(first_call) = site else { return plan };
        let (function, dominator_tree) = (analyses.function, analyses.dominator_tree());
        let mut calls: Vec<InstId> = iter_calls_with_same_callee(analyses, first_call, is_cse_candidate).collect();
        calls.sort_by_key(|&call| dominator_tree.get_preorder_index(function[call].block));
        // For each operand list, the calls with these operands that dominate the current call.
        let mut available_calls: FxHashMap<Vec<Value>, Vec<InstId>> = FxHashMap::default();
        for call in calls {
            let operands = function.get_operands(call).iter().map(|operand| operand.value).collect();
            let dominating_calls = available_calls.entry(operands).or_default();
            while dominating_calls.pop_if(|&mut last| !analyses.inst_dominates(last, call)).is_some() {}
            if let Some(&earlier_call) = dominating_calls.last()
                && has_same_memory_state(analyses, earlier_call, call)
            {
                let dependence = analyses.get_thread_dependence(call);
                let suspend = dependence.and_then(|_| analyses.find_suspend_between(earlier_call, call));
                plan.blocked.push((call, vec![CseBlocker { rule: P::RULE, earlier_call, dependence, suspend }]));
            }
            dominating_calls.push(call);
        }
        plan
    }
}

impl<P: CsePass> RemarkRenderer for P {
    type Step = !;
    type Blocker = CseBlocker;
    type SkipReason = !;

    fn render_step(_: &FunctionAnalyses, _: Site, _: InstId, step: &!) -> String {
        *step
    }

    fn render_blocker(analyses: &FunctionAnalyses, _: Site, call: InstId, blocker: &CseBlocker) -> Remark {
        let formatter = OperandFormatter::new(analyses);
        let (title, function) = (P::TITLE, formatter.format_function());
        let (earlier, later) = (formatter.format_inst(blocker.earlier_call), formatter.format_inst(call));
        let remark = Remark::new(format!("{title} does not replace {later} with {earlier}: {function} is a coroutine"))
            .with_suggestion("It does not apply once the coroutine is split.")
            .with_evidence(blocker.earlier_call, "the identical call");
        match blocker.dependence.zip(blocker.suspend) {
        Some((dependence, suspend)) => {
            remark.with_evidence(suspend, "the coroutine may change threads here").with_rationale(format!(
                "{function} suspends at {} and may resume on another thread. {later} is {}, so {earlier} {} belong to \
                 the first thread.",
                formatter.format_inst_with_line(suspend),
                dependence.description(),
                if dependence.is_known() { "would" } else { "may" }
            ))
        }
        None if blocker.dependence.is_some() || analyses.get_effects(call).may_read => {
            remark.with_rationale("There is no suspend between the two calls, so both execute on the same thread.")
        }
        None => remark.with_rationale("The result does not depend on the thread."),
    }
    }

    fn render_skip_reason(_: &FunctionAnalyses, _: Site, reason: &!) -> String {
        *reason
    }
}

fn is_cse_candidate(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    let data = &analyses.function[inst];
    data.opcode == Opcode::Call
        && !matches!(data.ty, Type::Void | Type::Token)
        && analyses.get_coro_intrinsic(inst).is_none()
        && analyses.get_call_site(inst).is_some_and(|call| !call.has_function_attribute(Keyword::Convergent))
        && !analyses.get_effects(inst).may_write
}

/// Calls that read memory are compared only within one block, and at most [`MAX_SCANNED_INSTS`] apart.
fn has_same_memory_state(analyses: &FunctionAnalyses, earlier_call: InstId, call: InstId) -> bool {
    if !analyses.get_effects(call).may_read {
        return true;
    }
    analyses.comes_before(earlier_call, call) && {
        let (function, order) = (analyses.function, analyses.instruction_order());
        let insts = &function[function[call].block].insts[order.get_index(earlier_call)..order.get_index(call)];
        insts.len() <= MAX_SCANNED_INSTS && !insts.iter().any(|&inst| analyses.get_effects(inst).may_write)
    }
}
