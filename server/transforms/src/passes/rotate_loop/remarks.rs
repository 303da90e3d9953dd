//! The text of `rotate-loop`'s steps and blockers.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::ThreadDependence;
use irlens_ir::{BlockId, Function, InstId, Line, Opcode, Value};

use super::RotateLoop;
use super::legality::{RotationBlocker, RotationBlockerKind, RotationSkipReason, RotationStep, UnhoistedInst};
use crate::pass_manager::{get_loop_header, render_depth_limit};
use crate::plan::Site;
use crate::remarks::{Remark, RemarkRenderer};

const BEYOND_LLVM_ACTION: &str = "\"Rotate loop, beyond LLVM\"";

impl RemarkRenderer for RotateLoop {
    type Step = RotationStep;
    type Blocker = RotationBlocker;
    type SkipReason = RotationSkipReason;

    fn render_step(analyses: &FunctionAnalyses, site: Site, inst: InstId, step: &RotationStep) -> String {
        let function = analyses.function;
        let header = format_block(function, get_loop_header(site));
        match step {
            RotationStep::FoldLatch(fold) => format!(
                "would fold the latch {} into the exiting block {}",
                format_block(function, fold.latch),
                format_block(function, fold.exiting)
            ),
            RotationStep::Rotate(rotation) => format!(
                "would move the exit test to the latch: {} would become the header, and a copy of {header} would \
                 guard the loop",
                format_block(function, rotation.new_header)
            ),
            RotationStep::Hoist => {
                format!("would hoist `{}` out of {header}", function.format_value(Value::Inst(inst)))
            }
        }
    }

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, _inst: InstId, blocker: &RotationBlocker) -> Remark {
        let (function, header, inst) = (analyses.function, get_loop_header(site), blocker.inst);
        let (header_name, inst_name) = (format_block(function, header), format_inst(function, inst));
        let create_remark = |cause: String| Remark::new(format!("Rotate loop cannot copy {header_name}: {cause}"));
        let exit_test = function.get_terminator(header).unwrap_or(inst);
        let move_after_exit_test = "Move the call after the loop's exit test.";
        match blocker.kind {
            RotationBlockerKind::Token { user } if function[inst].opcode == Opcode::Alloca => {
                create_remark(format!("the `swifterror` alloca {inst_name} is used in another block"))
                    .with_rationale(
                        "There would be two allocas, and that use would need a phi to select one. Like a token, a \
                         `swifterror` value cannot be the operand of a phi.",
                    )
                    .with_suggestion(format!("Move {inst_name} into the entry block."))
                    .with_evidence(user, "the alloca is used here")
            }
            RotationBlockerKind::Token { user } => {
                create_remark(format!("the token {inst_name} is used in another block"))
                    .with_rationale(format!(
                        "Rotation leaves one copy of {header_name} before the loop and one in the latch. There would \
                         be two tokens, and {} (line {}) would need a phi to select one, but a phi cannot have token \
                         type.",
                        format_inst(function, user),
                        Line(function[user].span)
                    ))
                    .with_suggestion(format!("Move {inst_name} into the block that uses it."))
                    .with_evidence(user, "the token is used here")
            }
            RotationBlockerKind::NoDuplicate => create_remark(format!("{inst_name} must not be duplicated"))
                .with_rationale(if analyses.get_coro_intrinsic(inst).is_some() {
                    "A coroutine has one `llvm.coro.begin`, one final suspend, and one suspend for each save. With a \
                     duplicate, it could not be split."
                } else {
                    "The call is `noduplicate`: threads that must reach the same call site, as at a barrier, could \
                     reach different copies."
                })
                .with_suggestion(move_after_exit_test)
                .with_evidence(exit_test, "the exit test that would be copied with it"),
            RotationBlockerKind::Convergent { is_uniform } => {
                let remark = create_remark(format!("{inst_name} is convergent"))
                    .with_evidence(exit_test, "threads exit the loop here");
                if is_uniform {
                    remark
                        .with_rationale(
                            "Threads must reach a convergent call together. Here they would: the loop has one exit, \
                             and its condition is uniform.",
                        )
                        .with_suggestion(format!("{BEYOND_LLVM_ACTION} rotates it."))
                } else {
                    remark
                        .with_rationale(
                            "Threads must reach a convergent call together. With one copy before the loop and one in \
                             it, they may wait at different copies.",
                        )
                        .with_suggestion(move_after_exit_test)
                }
            }
            RotationBlockerKind::HeaderSize { cost, limit } => {
                let qualifier = if limit == 0 { " with `minsize`" } else { "" };
                create_remark(format!("it costs {cost}, and the limit is {limit}{qualifier}"))
                    .with_rationale("Rotation would be correct; the function would only grow by a copy of the header.")
                    .with_suggestion(format!("{BEYOND_LLVM_ACTION} rotates it."))
                    .with_evidence(function.get_first_non_phi(header).unwrap_or(inst), "the code to copy starts here")
            }
            RotationBlockerKind::NotSimplified => Remark::new(format!(
                "Rotate loop needs the loop at {header_name} in simplified form, which the `{}` prevents",
                function[inst].opcode
            ))
            .with_rationale(
                "The copy of the exit test needs a preheader, and the loop's live-out values need dedicated exit \
                 blocks. This edge cannot be split to insert such a block.",
            )
            .with_suggestion("\"Simplify loop\" explains why.")
            .with_evidence(exit_test, "the exit test that would move"),
            RotationBlockerKind::Coroutine(unhoisted) => render_coroutine_blocker(analyses, header, unhoisted),
        }
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, site: Site, reason: &RotationSkipReason) -> String {
        let format_header = || format_block(analyses.function, get_loop_header(site));
        match reason {
            RotationSkipReason::NestTooDeep => render_depth_limit(),
            RotationSkipReason::AlreadyRotated => {
                format!("skips the loop at {}: it is already rotated", format_header())
            }
            RotationSkipReason::HeaderNotExiting => {
                format!("skips the loop: {} does not end in a `br` that exits it", format_header())
            }
        }
    }
}

fn format_block(function: &Function, block: BlockId) -> String {
    format!("`{}`", function.format_value(Value::Block(block)))
}

/// "`%x`", "the call of `@f`" or "the `store`".
fn format_inst(function: &Function, inst: InstId) -> String {
    match (function.get_local_name(Value::Inst(inst)), function[inst].callee()) {
        (Some(name), _) => format!("`%{}`", name.text),
        (None, Some(callee)) => format!("the call of `@{}`", callee.name),
        (None, None) => format!("the `{}`", function[inst].opcode),
    }
}

fn render_coroutine_blocker(analyses: &FunctionAnalyses, header: BlockId, unhoisted: UnhoistedInst) -> Remark {
    let function = analyses.function;
    let (inst_name, header_name) = (format_inst(function, unhoisted.inst), format_block(function, header));
    let remark = Remark::new(format!("Rotate loop copies {inst_name} instead of hoisting it out of {header_name}"));
    let llvm_rule = format!(
        "LLVM hoists nothing while `@{}` is `presplitcoroutine`, because it may resume on another thread.",
        function.name()
    );
    let after_split = "The rule does not apply once the coroutine is split.";
    let beyond_llvm = format!("{BEYOND_LLVM_ACTION} hoists it. {after_split}");
    match (unhoisted.thread_dependent_source, unhoisted.suspend) {
        (Some((source, dependence)), Some(suspend)) => {
            add_thread_hazard(analyses, remark, source, dependence, suspend).with_suggestion(after_split)
        }
        (None, Some(suspend)) => remark
            .with_rationale(format!(
                "{llvm_rule} But {inst_name} is the same on every thread. {}",
                format_frame_growth(analyses, unhoisted.inst)
            ))
            .with_suggestion(beyond_llvm)
            .with_evidence(suspend, "the coroutine suspends here, which cannot change the result"),
        (_, None) => remark
            .with_rationale(format!(
                "{llvm_rule} But nothing in this loop suspends, so the thread cannot change and the frame \
                 does not grow."
            ))
            .with_suggestion(beyond_llvm)
            .with_evidence(function.get_terminator(header).unwrap_or(unhoisted.inst), "this loop has no suspend"),
    }
}

/// Explains how the result of `source` becomes stale if the coroutine changes threads at `suspend`.
fn add_thread_hazard(
    analyses: &FunctionAnalyses,
    remark: Remark,
    source: InstId,
    dependence: ThreadDependence,
    suspend: InstId,
) -> Remark {
    let function = analyses.function;
    let variable = function.get_call_arguments(source).first().filter(|_| dependence == ThreadDependence::ThreadLocal);
    let (change, stale_value) = match (dependence, variable) {
        (ThreadDependence::ThreadLocal, Some(variable)) => {
            (format!("`{}` has another address", function.format_value(variable.value)), "the first thread's variable")
        }
        (ThreadDependence::ThreadLocal, None) => {
            ("a thread-local variable has another address".to_owned(), "the first thread's variable")
        }
        (ThreadDependence::Errno, _) => ("`errno` has another address".to_owned(), "the first thread's `errno`"),
        (ThreadDependence::ThreadId, _) => {
            (format!("{} has a different value", format_inst(function, source)), "the first thread's identity")
        }
        (ThreadDependence::Opaque, _) => {
            let callee = function.as_call_base(source).map_or(Value::Inst(source), |call| call.called_operand());
            (format!("`{}` may return a different value", function.format_value(callee)), "the first thread's result")
        }
    };
    let user = analyses.uses().get_inst_uses(source).first().map(|value_use| value_use.user);
    let stores_to_source =
        |user| function.as_store(user).is_some_and(|store| store.pointer_operand() == Value::Inst(source));
    let effect = match user {
        Some(load) if function[load].opcode == Opcode::Load => {
            format!("the load of {} would read", format_inst(function, load))
        }
        Some(store) if stores_to_source(store) => {
            format!("the store on line {} would write", Line(function[store].span))
        }
        Some(user) => format!("{} would use", format_inst(function, user)),
        None => "every iteration would use".to_owned(),
    };
    let remark = remark
        .with_rationale(format!(
            "`@{}` suspends at {} (line {}) and may resume on another thread, where {change}. After hoisting, \
             {effect} {stale_value}.",
            function.name(),
            format_inst(function, suspend),
            Line(function[suspend].span)
        ))
        .with_evidence(suspend, "the coroutine may resume on another thread here");
    user.into_iter().fold(remark, |remark, user| remark.with_evidence(user, "used here in the next iteration"))
}

/// How the coroutine frame grows if `inst` is hoisted, and so is live across the loop's suspends.
fn format_frame_growth(analyses: &FunctionAnalyses, inst: InstId) -> String {
    let opcode = analyses.function[inst].opcode;
    let is_rematerialized = opcode.is_binary()
        || opcode.is_cast()
        || opcode.is_compare()
        || matches!(opcode, Opcode::GetElementPtr | Opcode::Select);
    match analyses.get_type_layout(&analyses.function[inst].ty) {
        Some(layout) if !is_rematerialized => {
            format!("If hoisted, it is live across the suspend and takes {} bytes of the frame.", layout.alloc_size)
        }
        _ => "If hoisted, it takes no space in the frame: `coro-split` rematerializes it from operands that are \
              spilled anyway."
            .to_owned(),
    }
}
