//! IR that LLVM's verifier accepts but that miscompiles or has undefined behaviour, mostly in coroutines.

mod allocas;
mod call_sinking;
mod calls;
mod edits;
mod frame_access;
mod frame_lifetime;
mod signatures;
mod structure;
mod thread_dependence;
mod thread_taint;
mod values;

use std::cell::OnceCell;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::value::FeasiblePaths;
use irlens_ir::{Finding, InstId, Line, Rule, RuleKind, Severity, Span, Value};

pub static RULES: &[&Rule] = &[
    &thread_dependence::THREAD_LOCAL_ACROSS_SUSPEND,
    &structure::MISSING_PRESPLIT,
    &structure::SHARED_SAVE,
    &structure::TWO_FINAL_SUSPENDS,
    &structure::MALFORMED_COROUTINE,
    &structure::RETURN_WITHOUT_END,
    &frame_lifetime::FRAME_USED_AFTER_PUBLISH,
    &frame_lifetime::FRAME_USED_AFTER_FREE,
    &values::TOKEN_ACROSS_SUSPEND,
    &values::STACKSAVE_ACROSS_SUSPEND,
    &values::VALUE_LOST_AT_END,
    &values::BYVAL_WRITE_LOST,
    &allocas::VARIABLE_FRAME_SIZE,
    &allocas::ESCAPE_BEFORE_BEGIN,
    &allocas::UNMOVABLE_BEFORE_BEGIN,
    &allocas::OVERALIGNED_FRAME,
    &calls::CALL_SIGNATURE_MISMATCH,
];

/// Starts the last paragraph of a rule's explanation, which says what to change in the C++ source.
const SOURCE_ADVICE_PREFIX: &str = "In the source: ";

/// Adds the hazards of a function that has no errors.
pub fn check_hazards(analyses: &FunctionAnalyses, findings: &mut Vec<Finding>) {
    calls::check_signatures(analyses, findings);
    if analyses.suspends().is_empty() && analyses.coroutine().is_none() && !analyses.is_presplit() {
        return;
    }
    let analyses = &analyses.without_infeasible_edges();
    let paths = &OnceCell::new();
    let mut hazards = HazardChecker { analyses, paths, findings, names: edits::NameGenerator::default() };
    hazards.check_structure();
    if let Some(coroutine) = analyses.coroutine() {
        hazards.check_thread_values(coroutine);
        hazards.report_split_errors(coroutine);
        hazards.check_values(coroutine);
        hazards.check_allocas(coroutine);
        hazards.check_frame_lifetime(coroutine);
    }
}

/// The hazards in a coroutine's structure or allocation that rule out a correct split.
pub fn find_structural_hazards(analyses: &FunctionAnalyses) -> Vec<Finding> {
    let (mut findings, paths) = (Vec::new(), &OnceCell::new());
    let mut hazards =
        HazardChecker { analyses, paths, findings: &mut findings, names: edits::NameGenerator::default() };
    hazards.check_structure();
    if let Some(coroutine) = analyses.coroutine() {
        hazards.check_alignment(coroutine);
    }
    findings.retain(|finding| ![&structure::MISSING_PRESPLIT, &structure::RETURN_WITHOUT_END].contains(&finding.rule));
    findings
}

struct HazardChecker<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    paths: &'a OnceCell<FeasiblePaths<'a, 'f>>,
    findings: &'a mut Vec<Finding>,
    names: edits::NameGenerator,
}

impl<'a, 'f> HazardChecker<'a, 'f> {
    /// A hazard that occurs at run time needs a feasible path. One that makes `coro-split` abort does not.
    fn paths(&self) -> &'a FeasiblePaths<'a, 'f> {
        self.paths.get_or_init(|| FeasiblePaths::new(self.analyses))
    }

    fn get_span(&self, inst: InstId) -> Span {
        self.analyses.function[inst].span
    }

    fn get_value_span(&self, value: Value) -> Span {
        match value {
            Value::Arg(arg) => self.analyses.function[arg].span,
            Value::Inst(inst) => self.get_span(inst),
            _ => self.analyses.function.global.name_span,
        }
    }

    fn get_line(&self, inst: InstId) -> Line {
        Line(self.get_span(inst))
    }

    /// A value's name in backticks.
    fn format_value(&self, value: Value) -> String {
        format!("`{}`", self.analyses.function.format_value(value))
    }

    /// The callee's name for a call, and the result's name for any other instruction.
    fn format_inst(&self, inst: InstId) -> String {
        match self.analyses.function[inst].callee() {
            Some(callee) => format!("`@{}`", callee.name),
            None => self.format_value(Value::Inst(inst)),
        }
    }

    /// `consequence` is the Markdown that follows the message in the hover. The rule's source advice is appended to it.
    fn report_hazard(&mut self, finding: Finding, consequence: impl AsRef<str>) {
        let explanation = finding.rule.explanation;
        let advice = explanation.rfind(SOURCE_ADVICE_PREFIX).map_or("", |start| &explanation[start..]);
        self.push_finding(finding, format!("{} {advice}", consequence.as_ref()).trim_end());
    }

    fn push_finding(&mut self, mut finding: Finding, consequence: &str) {
        let (id, message) = (finding.rule.id, &finding.message);
        finding.explanation = Some(format!("**Coroutine hazard** (rule `{id}`): {message}.\n\n{consequence}"));
        finding.function = Some(self.analyses.function.name().clone());
        self.findings.push(finding);
    }
}

const fn define_hazard(
    id: &'static str,
    summary: &'static str,
    explanation: &'static str,
    failing: &'static str,
    passing: &'static str,
) -> Rule {
    Rule { id, kind: RuleKind::Hazard, severity: Severity::Warning, summary, explanation, failing, passing }
}

/// Expands to a module with one coroutine, for the example of a rule. Each part is a list of lines: `early` precedes
/// `llvm.coro.id`, `body` ends in a suspend named `%state`, `resumed` follows the resume and `freed` follows `free`.
#[macro_export]
macro_rules! coroutine_example {
    (
        $(globals: [$($global:literal),*],)? $(header: $header:literal,)? $(early: [$($early:literal),*],)?
        body: [$($body:literal),*] $(, resumed: [$($resumed:literal),*])? $(, freed: [$($freed:literal),*])? $(,)?
    ) => {
        concat!(
            $($($global, "\n",)* "\n",)?
            "define ptr @task", $crate::coroutine_example!(@or $($header)? ; "(i32 %n) presplitcoroutine"), " {\nentry:\n",
            $($("  ", $early, "\n",)*)?
            "  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)\n",
            "  %size = call i64 @llvm.coro.size.i64()\n",
            "  %memory = call ptr @malloc(i64 %size)\n",
            "  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)\n",
            $($body, "\n",)*
            "  switch i8 %state, label %done [i8 0, label %resumed\n",
            "                                 i8 1, label %destroyed]\n\nresumed:\n",
            $($("  ", $resumed, "\n",)*)?
            "  br label %destroyed\n\ndestroyed:\n",
            "  %block = call ptr @llvm.coro.free(token %id, ptr %handle)\n",
            "  call void @free(ptr %block)\n",
            $($("  ", $freed, "\n",)*)?
            "  br label %done\n\ndone:\n",
            "  call void @llvm.coro.end(ptr %handle, i1 false, token none)\n",
            "  ret ptr %handle\n}\n\n",
            "declare ptr @malloc(i64)\ndeclare void @free(ptr)\n",
        )
    };
    (@or ; $default:literal) => { $default };
    (@or $given:literal ; $default:literal) => { $given };
}
