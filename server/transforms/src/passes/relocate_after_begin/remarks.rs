//! The text of the relocation's steps and blockers.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Line};

use super::RelocateAfterBegin;
use super::legality::{NothingToRelocate, RelocateBlocker, RelocateStep};
use crate::plan::Site;
use crate::remarks::{Remark, RemarkRenderer};

impl RemarkRenderer for RelocateAfterBegin {
    type Step = RelocateStep;
    type Blocker = RelocateBlocker;
    type SkipReason = NothingToRelocate;

    fn render_step(analyses: &FunctionAnalyses, _: Site, inst: InstId, _: &RelocateStep) -> String {
        format!("would move {} after `llvm.coro.begin`", format_inst(analyses, inst))
    }

    fn render_blocker(analyses: &FunctionAnalyses, _: Site, inst: InstId, blocker: &RelocateBlocker) -> Remark {
        let name = format_inst(analyses, inst);
        let create_remark =
            |cause: &str| Remark::new(format!("Relocate after coro.begin does not move {name}: {cause}"));
        let get_line = |inst: InstId| Line(analyses.function[inst].span);
        match *blocker {
            RelocateBlocker::UsedBy(user) => create_remark(&format!("{} uses it", format_inst(analyses, user)))
                .with_rationale(format!(
                    "Line {} runs before the frame exists, so the definition would not dominate it.",
                    get_line(user)
                ))
                .with_evidence(user, "this user is not moved"),
            RelocateBlocker::MemoryDependence(access) => {
                create_remark(&format!("{} may access the same memory", format_inst(analyses, access)))
                    .with_rationale(format!(
                        "Line {} remains before `llvm.coro.begin`, so the two would be reordered.",
                        get_line(access)
                    ))
                    .with_evidence(access, "this is not moved, and may access the same memory")
            }
            RelocateBlocker::ControlDependence(later) => create_remark(&format!(
                "it must execute before {}",
                format_inst(analyses, later)
            ))
            .with_rationale(format!(
                "Either it or line {} may not transfer execution to its successor, so their order is observable.",
                get_line(later)
            ))
            .with_evidence(later, "this is not moved"),
            RelocateBlocker::InfiniteCycle(branch) => create_remark("a loop that may be infinite follows it")
                .with_rationale(format!(
                    "If the loop at line {} never exits, the side effect would be lost.",
                    get_line(branch)
                ))
                .with_evidence(branch, "the backedge"),
            RelocateBlocker::NotExecutedOnce => {
                create_remark("it does not run exactly once on every path to `llvm.coro.begin`")
            }
            RelocateBlocker::ByvalWrite => create_remark("it may write a `byval` argument").with_rationale(
                "The argument is copied to the frame at `llvm.coro.begin`, so the write would be lost.",
            ),
            RelocateBlocker::CapturedAlloca(capture) => create_remark(
                "it may use an alloca that is captured before `llvm.coro.begin`",
            )
            .with_rationale(format!(
                "The pointer that line {} captures refers to the stack, while later code uses the copy in the frame.",
                get_line(capture)
            ))
            .with_evidence(capture, "this capture cannot move"),
            RelocateBlocker::FrameAccess => create_remark("it may access the memory that becomes the frame")
                .with_rationale("After `llvm.coro.begin`, that memory holds the coroutine's state."),
            RelocateBlocker::PositionDependent => create_remark("its semantics depend on its position"),
        }
    }

    fn render_skip_reason(_: &FunctionAnalyses, _: Site, _: &NothingToRelocate) -> String {
        "finds nothing that can move".into()
    }
}

fn format_inst(analyses: &FunctionAnalyses, inst: InstId) -> String {
    let data = &analyses.function[inst];
    match data.callee() {
        Some(callee) => format!("the call of `@{}`", callee.name),
        None if data.name.text.is_empty() => format!("the `{}`", data.opcode),
        None => format!("`%{}`", data.name.text),
    }
}
