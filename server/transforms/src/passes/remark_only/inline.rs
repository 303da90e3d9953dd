//! `inline`: calls that are not inlined because the callee is a presplit coroutine.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::LEGACY_PRESPLIT_ATTRIBUTE;
use irlens_ir::{InstId, Keyword, Name, RelatedLocation, Rule, Span, Symbol, Verdict};

use super::call_sites::{collect_call_sites, find_call_site, iter_calls_with_same_callee};
use super::rules;
use crate::pass_manager::Pass;
use crate::plan::{Blocker, Options, Plan, PlanMode, Site, TransformInfo};
use crate::remarks::{OperandFormatter, PlanOf, Remark, RemarkRenderer};

pub struct Inline;

pub struct InlineBlocker {
    callee_name: Name,
    /// The span of the name in the callee's definition.
    callee_span: Span,
}

impl Blocker for InlineBlocker {
    fn rule(&self) -> &'static Rule {
        &rules::INLINE_PRESPLIT_CALLEE
    }

    fn verdict(&self) -> Verdict {
        Verdict::Required
    }
}

impl Pass for Inline {
    const INFO: &'static TransformInfo =
        &TransformInfo { id: "inline", title: "Inline", llvm_pass: "inline", rules: &[&rules::INLINE_PRESPLIT_CALLEE] };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        collect_call_sites(analyses, calls_presplit_coroutine)
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        find_call_site(analyses, inst, calls_presplit_coroutine)
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, _: PlanMode) -> PlanOf<Self> {
        let Site::Inst(first_call) = site else { return Plan::default() };
        let Some(callee) = analyses.function[first_call].callee() else { return Plan::default() };
        let blocked = iter_calls_with_same_callee(analyses, first_call, calls_presplit_coroutine).map(|call| {
            (call, vec![InlineBlocker { callee_name: callee.name.clone(), callee_span: callee.name_span }])
        });
        Plan { blocked: blocked.collect(), ..Plan::default() }
    }
}

fn calls_presplit_coroutine(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    let defined_callee = analyses.function[inst].callee().filter(|callee| callee.is_definition);
    defined_callee.and_then(|callee| callee.signature()).is_some_and(|signature| {
        let attributes = &signature.attributes.function;
        attributes.has_attribute(Keyword::Presplitcoroutine)
            || analyses.function.has_typed_pointers && attributes.get_string(LEGACY_PRESPLIT_ATTRIBUTE).is_some()
    })
}

impl RemarkRenderer for Inline {
    type Step = !;
    type Blocker = InlineBlocker;
    type SkipReason = !;

    fn render_step(_: &FunctionAnalyses, _: Site, _: InstId, step: &!) -> String {
        *step
    }

    fn render_blocker(analyses: &FunctionAnalyses, _: Site, _: InstId, blocker: &InlineBlocker) -> Remark {
        let (name, caller) = (&blocker.callee_name, OperandFormatter::new(analyses).format_function());
        let (item, message) = (Some(Symbol::Global(name.clone())), "this coroutine is not split yet".to_owned());
        Remark::new(format!("Inline does not inline the call of `@{name}`: it is a coroutine that is not split yet"))
            .with_rationale(format!(
                "After inlining, a suspend of `@{name}` would suspend {caller} instead of returning to it."
            ))
            .with_suggestion(format!("It does not apply once `@{name}` is split."))
            .with_related(RelatedLocation { item, span: blocker.callee_span, message })
    }

    fn render_skip_reason(_: &FunctionAnalyses, _: Site, reason: &!) -> String {
        *reason
    }
}
