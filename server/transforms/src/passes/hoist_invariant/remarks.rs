//! The text of `hoist-invariant`'s steps and blockers.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, InstId, Opcode, Value};

use super::HoistInvariant;
use super::legality::{
    HoistBlocker, HoistBlockerKind, HoistSkipReason, LicmStep, MAX_CLOBBER_WALK_WRITES, is_same_pointer,
};
use crate::pass_manager::{get_loop_header, render_depth_limit};
use crate::plan::Site;
use crate::remarks::{OperandFormatter, Remark, RemarkRenderer};
use crate::utils::licm::{MAX_PROMOTION_ACCESSES, may_throw};

const BEYOND_LLVM_SUGGESTION: &str = "`--beyond-llvm` hoists it.";

impl RemarkRenderer for HoistInvariant {
    type Step = LicmStep;
    type Blocker = HoistBlocker;
    type SkipReason = HoistSkipReason;

    fn render_step(analyses: &FunctionAnalyses, site: Site, inst: InstId, step: &LicmStep) -> String {
        let formatter = OperandFormatter::with_operand_names(analyses);
        let (name, header) = (formatter.format_inst(inst), formatter.format_block(get_loop_header(site)));
        match step {
            LicmStep::Delete => format!("would delete {name}, which is unused"),
            LicmStep::Sink => format!("would sink {name} out of {header}, because it is only used after the loop"),
            LicmStep::Hoist { is_beyond_llvm: true, .. } => {
                format!("would hoist {name} out of {header}, which LLVM does not")
            }
            LicmStep::Hoist { is_speculative: true, .. } => {
                format!("would hoist {name} out of {header}: it may not execute there, but is safe to speculate")
            }
            LicmStep::Hoist { .. } => format!("would hoist {name} out of {header}"),
        }
    }

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, inst: InstId, blocker: &HoistBlocker) -> Remark {
        let (formatter, header) = (OperandFormatter::with_operand_names(analyses), get_loop_header(site));
        RemarkBuilder { analyses, formatter, header, inst, is_safe: blocker.is_safe }.render_blocker(blocker.kind)
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, _site: Site, reason: &HoistSkipReason) -> String {
        match *reason {
            HoistSkipReason::NestTooDeep => render_depth_limit(),
            HoistSkipReason::NoCandidates => {
                "finds nothing that is loop-invariant or only used after the loop".to_owned()
            }
            HoistSkipReason::Licm(reason) => OperandFormatter::with_operand_names(analyses).render_skip_reason(reason),
        }
    }
}

/// Renders one blocker of `inst`.
#[derive(Clone, Copy)]
struct RemarkBuilder<'a> {
    analyses: &'a FunctionAnalyses<'a>,
    formatter: OperandFormatter<'a>,
    header: BlockId,
    inst: InstId,
    is_safe: bool,
}

impl RemarkBuilder<'_> {
    fn create_remark(self, cause: &str) -> Remark {
        let (name, header) = (self.formatter.format_inst(self.inst), self.formatter.format_block(self.header));
        Remark::new(format!("Hoist invariant leaves {name} in {header}: {cause}"))
    }

    fn render_blocker(self, kind: HoistBlockerKind) -> Remark {
        let RemarkBuilder { analyses, formatter, inst, is_safe, .. } = self;
        let (hazard, precondition) = match analyses.function[inst].opcode {
            Opcode::Load => ("fault", "the pointer is `dereferenceable` and aligned"),
            Opcode::Store => ("write memory that the program does not write", "the store executes first"),
            Opcode::Call => ("have undefined behaviour", "its callee is `speculatable`"),
            _ => ("divide by zero or overflow", "the divisor is a constant other than 0 and -1"),
        };
        match kind {
            HoistBlockerKind::Coroutine(suspend) => self.render_coroutine(suspend),
            HoistBlockerKind::CallMayNotReturn(earlier_writer) => self.render_call_may_not_return(earlier_writer),
            HoistBlockerKind::AfterImplicitControlFlow(guard) => {
                let behaviour = formatter.describe_implicit_control_flow(guard);
                let alternative = match analyses.get_call_site(guard) {
                    Some(call) if !call.is_volatile() => {
                        format!("{} is `nounwind willreturn`, or ", formatter.format_callee(guard))
                    }
                    _ => String::new(),
                };
                self.create_remark(&format!("it follows {}, which {behaviour}", formatter.format_inst(guard)))
                    .with_rationale(format!(
                        "{} {behaviour}, and may be the check that guards it. If hoisted before that, it \
                         could {hazard}.",
                        formatter.format_sentence_subject(guard)
                    ))
                    .with_suggestion(format!("The rule does not apply if {alternative}{precondition}."))
                    .with_evidence(guard, format!("this {behaviour}"))
            }
            HoistBlockerKind::Conditional(None) => self
                .create_remark("it is not guaranteed to execute")
                .with_rationale(format!(
                    "The first iteration may skip it. In the preheader it would always execute, and could {hazard}."
                ))
                .with_suggestion(format!(
                    "The rule does not apply if {precondition}. If only the loop's exit test precedes it, \
                     rotate the loop."
                )),
            HoistBlockerKind::Conditional(Some(cycle)) => self
                .create_remark(&format!("it follows {}, which may not terminate", formatter.format_block(cycle)))
                .with_rationale(format!(
                    "In the preheader it would execute even then, and could {hazard}. LLVM does not check this, and \
                     hoists it."
                ))
                .with_suggestion(format!(
                    "The rule does not apply if {} is `mustprogress`, or {precondition}.",
                    formatter.format_function()
                )),
            HoistBlockerKind::Convergent if is_safe => self
                .create_remark("it is `convergent`")
                .with_rationale(
                    "Its result depends on which threads execute it together. But every branch of the loop is \
                     uniform, so the threads that enter it execute every iteration together.",
                )
                .with_suggestion(BEYOND_LLVM_SUGGESTION),
            HoistBlockerKind::Convergent => self
                .create_remark("it is `convergent`")
                .with_rationale(
                    "Its result depends on which threads execute it together, which may differ \
                in the preheader.",
                )
                .with_suggestion("The rule does not apply if the callee is not `convergent`."),
            HoistBlockerKind::Clobbered(writer) if is_same_pointer(analyses.function, inst, writer) => self
                .create_remark("the loop stores to it")
                .with_rationale(format!(
                    "{} changes what the next iteration reads.",
                    formatter.format_sentence_subject(writer)
                ))
                .with_suggestion("Use \"Promote scalar\" for a location that the loop both loads and stores.")
                .with_evidence(writer, "this writes the same memory"),
            HoistBlockerKind::Clobbered(writer) => self
                .create_remark(&format!("{} may change what it reads", formatter.format_inst(writer)))
                .with_rationale(format!(
                    "{} may write that memory, so a later iteration may read a different value.",
                    formatter.format_sentence_subject(writer)
                ))
                .with_suggestion(
                    "The rule does not apply if `noalias`, `!tbaa` or `memory(...)` shows that the two do not alias.",
                )
                .with_evidence(writer, "this may write the same memory"),
            HoistBlockerKind::ConflictingAccess(access) => self
                .create_remark(&format!("{} may depend on it", formatter.format_inst(access)))
                .with_rationale(format!(
                    "{} may behave differently if the write executes once before the loop instead of in \
                     each iteration.",
                    formatter.format_sentence_subject(access)
                ))
                .with_suggestion("\"Promote scalar\" may still sink a store to the loop's exits.")
                .with_evidence(access, "the conflicting access"),
            HoistBlockerKind::Ordered => self
                .create_remark("it is volatile or an ordered atomic")
                .with_rationale("A device or another thread may observe each access, or change the memory between two.")
                .with_suggestion("Only non-volatile accesses that are non-atomic or `unordered` are hoisted."),
            HoistBlockerKind::UseLimit(call) => {
                formatter.render_use_limit_remark(self.create_remark("the pointer has too many uses for LLVM"), call)
            }
            HoistBlockerKind::AccessLimit if is_safe => self
                .create_remark("the loop is too large")
                .with_rationale(format!(
                    "LLVM's MemorySSA walk stops after {MAX_CLOBBER_WALK_WRITES} writes. None of the remaining writes \
                     aliases this memory."
                ))
                .with_suggestion(BEYOND_LLVM_SUGGESTION),
            HoistBlockerKind::AccessLimit => self
                .create_remark("the loop is too large")
                .with_rationale(format!(
                    "LLVM examines {MAX_CLOBBER_WALK_WRITES} writes for a load and {MAX_PROMOTION_ACCESSES} accesses \
                     for a store; the remaining ones may alias it."
                ))
                .with_suggestion("Promote the allocas first, or split the loop."),
        }
    }

    fn render_coroutine(self, suspend: Option<InstId>) -> Remark {
        let RemarkBuilder { analyses, formatter, inst, .. } = self;
        let (function, name) = (formatter.format_function(), formatter.format_inst(inst));
        let llvm_rule = "no call is hoisted in a coroutine";
        let Some(suspend) = suspend else {
            return self
                .create_remark(llvm_rule)
                .with_rationale(format!(
                    "{function} may resume on another thread, where a call may return a different result. LLVM does \
                     not check for a suspend, and this loop has none: every iteration runs on the thread \
                     that entered it."
                ))
                .with_suggestion("`--beyond-llvm` hoists it, and the frame does not grow.");
        };
        let premise =
            format!("{function} suspends at line {} and may resume on another thread", formatter.get_line(suspend));
        if self.is_safe {
            return self
                .create_remark(llvm_rule)
                .with_evidence(suspend, "the coroutine suspends here")
                .with_rationale(format!(
                    "{premise}, so LLVM hoists no call. But {name} has the same result on every thread."
                ))
                .with_suggestion(format!("{BEYOND_LLVM_SUGGESTION}{}", formatter.format_frame_cost(inst)));
        }
        let value = Value::Inst(inst);
        let result = analyses.function.get_local_name(value).map_or(name, |_| formatter.format_value(value));
        let rationale = match analyses.get_thread_dependence(inst) {
            Some(dependence) if dependence.is_known() => format!(
                "{premise}. {result} is {}: if hoisted, it would remain the first thread's.",
                dependence.description()
            ),
            _ => format!(
                "{premise}, or never. {result} may depend on the thread or on code that runs during the suspension: \
                 if hoisted, it would be stale."
            ),
        };
        self.create_remark("the coroutine may resume on another thread")
            .with_evidence(suspend, "the coroutine suspends here")
            .with_rationale(rationale)
            .with_suggestion("The rule does not apply once the coroutine is split.")
    }

    fn render_call_may_not_return(self, earlier_writer: Option<InstId>) -> Remark {
        let RemarkBuilder { analyses, formatter, inst: call, .. } = self;
        let behaviour = formatter.describe_implicit_control_flow(call);
        let remark = self.create_remark(&format!("it {behaviour}"));
        let attribute = if may_throw(analyses, call) { "nounwind" } else { "willreturn" };
        let suggestion = format!("The rule does not apply if {} is `{attribute}`.", formatter.format_callee(call));
        match earlier_writer {
            Some(writer) => remark
                .with_rationale(format!(
                    "If hoisted, it would do so before {}, which would then never execute.",
                    formatter.format_inst_with_line(writer)
                ))
                .with_suggestion(suggestion)
                .with_evidence(writer, "this must execute first"),
            None if self.is_safe => remark
                .with_rationale(
                    "LLVM hoists no call that may unwind. But this one is guaranteed to execute, and no side effect \
                     precedes it.",
                )
                .with_suggestion(format!("{BEYOND_LLVM_SUGGESTION} {suggestion}"))
                .with_evidence(call, "this may unwind"),
            None => remark
                .with_rationale("If hoisted, it could throw on a path where the loop would not have executed it.")
                .with_suggestion(suggestion)
                .with_evidence(call, format!("this {behaviour}")),
        }
    }
}
