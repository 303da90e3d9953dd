//! The text of the steps and blockers of `promote-alloca`.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Opcode, Value};

use super::PromoteAlloca;
use super::legality::{PromoteAllocaBlocker, PromoteAllocaBlockerKind, PromoteAllocaSkipReason, PromoteAllocaStep};
use crate::plan::Site;
use crate::remarks::{OperandFormatter, Remark, RemarkRenderer};

const SROA_SUGGESTION: &str = "LLVM's `sroa` splits such an alloca first.";

impl RemarkRenderer for PromoteAlloca {
    type Step = PromoteAllocaStep;
    type Blocker = PromoteAllocaBlocker;
    type SkipReason = PromoteAllocaSkipReason;

    fn render_step(analyses: &FunctionAnalyses, _: Site, alloca: InstId, step: &PromoteAllocaStep) -> String {
        let store_count =
            step.accesses.iter().filter(|&&access| analyses.function[access].opcode == Opcode::Store).count();
        let format_count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        format!(
            "would promote {} to SSA values, and remove its {} and {}",
            OperandFormatter::new(analyses).format_value(Value::Inst(alloca)),
            format_count(step.accesses.len() - store_count, "load"),
            format_count(store_count, "store")
        )
    }

    fn render_blocker(analyses: &FunctionAnalyses, _: Site, alloca: InstId, blocker: &PromoteAllocaBlocker) -> Remark {
        let (function, formatter) = (analyses.function, OperandFormatter::new(analyses));
        let (name, opcode) = (formatter.format_value(Value::Inst(alloca)), function[blocker.cause].opcode);
        let create_remark = |cause: &str, label: &str| {
            Remark::new(format!("Promote alloca does not promote {name}: {cause}")).with_evidence(blocker.cause, label)
        };
        match blocker.kind {
            PromoteAllocaBlockerKind::Promise => {
                create_remark("it is the coroutine's promise", "passed as the promise here").with_rationale(format!(
                    "Code that has the handle of {} accesses the promise at a fixed offset in the frame, through \
                     `llvm.coro.promise`. After promotion, its value would not be stored there.",
                    formatter.format_function()
                ))
            }
            PromoteAllocaBlockerKind::Escape => {
                let (cause, suggestion) = match (opcode, function[blocker.cause].callee()) {
                    (Opcode::Store, _) => (
                        "its address is stored".to_owned(),
                        "If it is stored to another alloca, promote that one first.",
                    ),
                    (_, Some(callee)) => (
                        format!("its address is passed to `@{}`", callee.name),
                        "Pass the value, or inline the callee.",
                    ),
                    _ => (format!("its address is used by a `{opcode}`"), ""),
                };
                create_remark(&cause, "the address escapes here")
                    .with_rationale(
                        "An SSA value has no address, and the code that receives this one may access the alloca.",
                    )
                    .with_suggestion(suggestion)
            }
            PromoteAllocaBlockerKind::ReturnsTwice => {
                create_remark("it is live across a `returns_twice` call", "this may return twice").with_rationale(
                    "After the second return, an SSA value would miss the stores that followed the first.",
                )
            }
            PromoteAllocaBlockerKind::Volatile => {
                create_remark(&format!("it has a volatile `{opcode}`"), "the volatile access")
                    .with_rationale("A volatile access cannot be removed, so it needs memory.")
            }
            PromoteAllocaBlockerKind::TypeMismatch => {
                create_remark(&format!("a `{opcode}` accesses it with another type"), "the access")
                    .with_rationale(
                        "An SSA value has one type, so that access may get other bits than it does in memory.",
                    )
                    .with_suggestion(SROA_SUGGESTION)
            }
            PromoteAllocaBlockerKind::PartialAccess => {
                create_remark(&format!("it is accessed through a `{opcode}`"), "the derived pointer")
                    .with_rationale(
                        "Only direct loads and stores of the whole alloca can be promoted to one SSA value.",
                    )
                    .with_suggestion(SROA_SUGGESTION)
            }
        }
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, _: Site, reason: &PromoteAllocaSkipReason) -> String {
        let PromoteAllocaSkipReason::OutsideEntryBlock(alloca) = *reason;
        let name = OperandFormatter::new(analyses).format_value(Value::Inst(alloca));
        format!("skips {name}: it is outside the entry block, so each execution allocates new memory")
    }
}
