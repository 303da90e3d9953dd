//! The text of the split's step and blockers.

use std::convert::Infallible;
use std::fmt::Display;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::Spill;
use irlens_ir::{Function, InstId, Line, Value};

use super::SplitCoroutine;
use super::legality::{ByvalConflict, SplitBlocker, SplitFailure, SplitStep, UnsupportedConstruct};
use crate::plan::Site;
use crate::remarks::{Remark, RemarkRenderer};

impl RemarkRenderer for SplitCoroutine {
    type Step = SplitStep;
    type Blocker = SplitBlocker;
    type SkipReason = Infallible;

    fn render_step(analyses: &FunctionAnalyses, _: Site, _: InstId, step: &SplitStep) -> String {
        let (name, size) = (analyses.function.name(), step.frame_layout.size);
        format!("would lower `@{name}` to a ramp and three functions that share a frame of {size} bytes")
    }

    fn render_blocker(analyses: &FunctionAnalyses, _: Site, inst: InstId, blocker: &SplitBlocker) -> Remark {
        let function = analyses.function;
        let format_inst = |inst| function.format_value(Value::Inst(inst));
        let render_alias = |relation: &str, alloca, user| {
            let (alias, alloca) = (format_inst(inst), format_inst(alloca));
            create_remark(format!("`{alias}` {relation} `{alloca}` before the frame exists"))
                .with_evidence(user, "it is used after `llvm.coro.begin`")
        };
        match *blocker {
            SplitBlocker::UnsupportedAbi(abi) => create_remark(format!("irlens does not lower the {} ABI", abi.name())),
            SplitBlocker::CustomAbi => create_remark("it has a custom ABI, which a plugin of `coro-split` defines"),
            SplitBlocker::StructuralHazard(ref hazard) => create_remark(&hazard.message),
            SplitBlocker::TokenAcrossSuspend(spill) => {
                render_unspillable(function, spill, "a token cannot be stored in the frame")
            }
            SplitBlocker::UsedAfterUnwindEnd(spill) => {
                render_unspillable(function, spill, "its use follows `llvm.coro.end`, so it has no field in the frame")
            }
            SplitBlocker::VariableSize(value) => {
                create_remark(format!("`{}` must be in the frame but has no fixed size", function.format_value(value)))
            }
            SplitBlocker::ArrayCopy { write } => {
                create_remark(format!("LLVM cannot copy the elements of `{}` to the frame", format_inst(inst)))
                    .with_rationale("The element count is a constant, so all elements can be copied.")
                    .with_evidence(write, "it may be written before the frame exists")
            }
            SplitBlocker::IndirectAlias { alloca, user } => render_alias("may point into", alloca, user)
                .with_rationale("The pointer would still refer to the stack."),
            SplitBlocker::VariableOffsetAlias { alloca, user } => {
                render_alias("points at a variable offset into", alloca, user)
                    .with_rationale("The same offsets can be added to the frame's address.")
            }
            SplitBlocker::UseWithAndWithoutFrame { alloca, begin } => {
                create_remark(format!("`{}` is used where the frame may or may not exist", format_inst(alloca)))
                    .with_rationale("At this use it is on the stack on some paths, and in the frame on others.")
                    .with_evidence(begin, "it moves into the frame here")
            }
            SplitBlocker::EscapeBeforeBegin { alloca, begin } => {
                create_remark(format!("the address of `{}` escapes before the frame exists", format_inst(alloca)))
                    .with_rationale("The captured pointer would still point to the stack.")
                    .with_evidence(begin, "it moves into the frame here")
            }
            SplitBlocker::ReadAfterUnwindEnd { alloca } => {
                create_remark(format!("the contents of `{}` would be lost at a suspend", format_inst(alloca)))
                    .with_rationale("It is read after `llvm.coro.end`, so it has no field in the frame.")
            }
            SplitBlocker::Byval { argument, conflict } => {
                let (argument, predicate) = (function.format_value(argument), format_byval_conflict(conflict));
                create_remark(format!("the `byval` argument `{argument}` {predicate}"))
                    .with_rationale("The argument's own memory is deallocated when the ramp returns.")
            }
            SplitBlocker::Unsupported { value, construct } => {
                let predicate = format_construct(construct);
                create_remark(match value.as_inst().and_then(|inst| function[inst].callee()) {
                    Some(callee) => format!("the call of `@{}` {predicate}", callee.name),
                    None => format!("`{}` {predicate}", function.format_value(value)),
                })
            }
            SplitBlocker::PhiAtCatchSwitch => {
                create_remark(format!("`{}` needs a spill or reload in a `catchswitch` block", format_inst(inst)))
            }
        }
    }

    fn render_skip_reason(_: &FunctionAnalyses, _: Site, reason: &Infallible) -> String {
        match *reason {}
    }
}

pub fn render_failure(function: &Function, failure: SplitFailure) -> String {
    let (value, predicate) = match failure {
        SplitFailure::RematerializationLimit => {
            return "too much arithmetic would have to be rematerialized after the suspends".into();
        }
        SplitFailure::SharedFieldCopy(alloca) => {
            (alloca, "shares its field with another alloca that is copied to the frame")
        }
        SplitFailure::NoSpillPoint(value) => (value, "has no insertion point for its spill"),
        SplitFailure::AddressTakenBlock(block) => {
            (Value::Block(block), "is used by a `blockaddress`, and also runs after a suspend")
        }
        SplitFailure::ThreadDependentRematerialization(inst) => {
            (Value::Inst(inst), "would be rematerialized from a thread-local address, possibly on another thread")
        }
        SplitFailure::UnavailableValue(value) => (value, "is needed after a suspend but is not in the frame"),
    };
    format!("`{}` {predicate}", function.format_value(value))
}

fn create_remark(cause: impl Display) -> Remark {
    Remark::new(format!("Split coroutine is not possible: {cause}"))
}

fn render_unspillable(function: &Function, spill: Spill, cause: &str) -> Remark {
    let line = Line(function[spill.suspend].span);
    create_remark(format!("`{}` cannot be spilled across a suspend", function.format_value(spill.value)))
        .with_rationale(format!("It crosses the suspend on line {line}, but {cause}."))
        .with_evidence(spill.suspend, "the suspend")
}

/// The predicate of a sentence whose subject is the argument.
fn format_byval_conflict(conflict: ByvalConflict) -> &'static str {
    match conflict {
        ByvalConflict::EscapesWithoutField => "escapes, but has no field in the frame",
        ByvalConflict::UsedAtOriginalAddress => "is needed at its original address after it moves into the frame",
        ByvalConflict::UsedAfterFree => "is used where its copy in the frame may be freed",
    }
}

/// The predicate of a sentence whose subject is the unsupported value.
fn format_construct(construct: UnsupportedConstruct) -> &'static str {
    use UnsupportedConstruct::*;
    match construct {
        ReturnsTwice => "may return twice",
        StackFrameIntrinsic => "depends on the stack frame, which differs after each suspend",
        CallerDependentCall => "depends on the coroutine's caller, and runs after a suspend",
        StackRestoreAcrossSuspend => "may restore a stack pointer from before a suspend",
        ProgramAddressSpace => "is in a module or function whose code is not in address space 0",
        BeginInCycle => "is in a loop",
        IdAcrossSuspend => "uses an id token from before a suspend",
        FrameBeforeBegin => "may run before the frame exists",
        SuspendSeparatedFromSave => "is separated from its save by another save or suspend",
        OtherAbiIntrinsic => "is not part of the switch ABI",
        SwiftErrorArgument => "is `swifterror` and is used after a suspend",
        CallerStackArgument => "points to the arguments on the caller's stack, and is used after a suspend",
        PointerAddressSpace => "must be in the frame, which is in another address space",
        StackOnlyAlloca => "must be on the stack, and is live across a suspend",
        AllocaInCycle => "allocates a new object in each iteration of a loop, and is live across a suspend",
        CatchPadAlloca => "must be on the stack for its `catchpad`, and may be live across a suspend",
        CallBrResult => "is the result of a `callbr`, and is used after a suspend",
        UnstorableType => "has a type that cannot be stored in the frame, and is used after a suspend",
    }
}
