//! The text of the steps and blockers of `hoist-common`.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Keyword, Opcode, Type};

use super::HoistCommon;
use super::legality::{
    HoistCommonBlocker, HoistCommonBlockerKind, HoistCommonSkipReason, HoistStep, HoistStepKind, SuspendMismatch,
};
use crate::plan::Site;
use crate::remarks::{OperandFormatter, Remark, RemarkRenderer, add_identical_insts};

/// Follows the step of every hoisted call that returns a token.
const TOKEN_RESULT_NOTE: &str = "Returning a token does not block hoisting. For a short time during LLVM 15's \
    development it did, to keep `llvm.coro.save` calls separate; that ban hurt Windows exception handling, and \
    `nomerge` replaced it";
const SPLIT_SUGGESTION: &str = "It does not apply once the coroutine is split.";
const SKIPPED_INST_LABEL: &str = "this is not hoisted";

impl RemarkRenderer for HoistCommon {
    type Step = HoistStep;
    type Blocker = HoistCommonBlocker;
    type SkipReason = HoistCommonSkipReason;

    fn render_step(analyses: &FunctionAnalyses, site: Site, inst: InstId, step: &HoistStep) -> String {
        let formatter = OperandFormatter::new(analyses);
        let (name, others) = (formatter.format_inst(inst), formatter.format_identical_insts(&step.group));
        let block = formatter.format_site(site);
        match step.kind {
            HoistStepKind::ReplaceBranch => format!(
                "would replace the branch of {block} with {name} that ends each of its {} successors",
                step.group.len()
            ),
            _ if analyses.is_suspend(inst) => format!("would merge the suspend {name} with {others}"),
            _ if analyses.function[inst].ty == Type::Token => {
                format!("would merge {name} with {others} before the branch of {block}. {TOKEN_RESULT_NOTE}")
            }
            _ => format!("would merge {name} with {others} before the branch of {block}"),
        }
    }

    fn render_blocker(analyses: &FunctionAnalyses, _: Site, inst: InstId, blocker: &HoistCommonBlocker) -> Remark {
        add_identical_insts(render_cause(analyses, inst, blocker), &blocker.group)
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, site: Site, reason: &HoistCommonSkipReason) -> String {
        let block = OperandFormatter::new(analyses).format_site(site);
        match reason {
            HoistCommonSkipReason::SwitchUnsupported => {
                "skips a `switch`, as the selected version of LLVM does".to_owned()
            }
            HoistCommonSkipReason::SharedSuccessor => {
                format!("finds nothing to hoist into {block}: a successor has another predecessor or has phis")
            }
            HoistCommonSkipReason::NoIdenticalInsts => format!(
                "finds nothing to hoist into {block}: its successors have no identical instructions at the same index"
            ),
        }
    }
}

fn render_cause(analyses: &FunctionAnalyses, inst: InstId, blocker: &HoistCommonBlocker) -> Remark {
    let formatter = OperandFormatter::new(analyses);
    let (name, block) = (formatter.format_inst(inst), formatter.format_parent_block(blocker.branch));
    let create_remark =
        |cause: &str| Remark::new(format!("Hoist common does not hoist {name} above the branch of {block}: {cause}"));
    match blocker.kind {
        HoistCommonBlockerKind::CoroSave(ref merge) => {
            let remark = create_remark("each `llvm.coro.save` belongs to its own suspend");
            match merge {
                Ok(merge) => render_mergeable_suspends(formatter, remark, &merge.suspends),
                Err(mismatch) => render_suspend_mismatch(analyses, remark, mismatch),
            }
        }
        HoistCommonBlockerKind::ThreadDependenceAcrossSuspend { dependent, dependence, suspend } => {
            let consequence = if blocker.group.contains(&suspend) {
                "With the suspend hoisted above it, it would belong to the resuming thread, not the suspending one"
            } else {
                "After hoisting, it would belong to the thread that suspended, not the one that uses it"
            };
            let description = dependence.description();
            create_remark("a value that depends on the thread would cross a suspend")
                .with_rationale(format!(
                    "{} suspends at {} and may resume on another thread, and {} is {description}. {consequence}. LLVM \
                     22 has no such rule, and can miscompile this.",
                    formatter.format_function(),
                    formatter.format_inst_with_line(suspend),
                    formatter.format_inst(dependent)
                ))
                .with_suggestion(SPLIT_SUGGESTION)
                .with_evidence(suspend, "the coroutine may change threads here")
                .with_evidence(dependent, format!("this is {description}"))
        }
        HoistCommonBlockerKind::Nomerge(call) => {
            formatter.render_nomerge_blocker(create_remark("it is `nomerge`"), call)
        }
        HoistCommonBlockerKind::Convergent { call, is_uniform } => formatter.render_convergent_blocker(
            create_remark("it is convergent"),
            call,
            Some(blocker.branch),
            is_uniform,
        ),
        HoistCommonBlockerKind::ReturnsTwice(call) => {
            let subject = if blocker.group.contains(&call) { "it".to_owned() } else { formatter.format_inst(call) };
            formatter.render_returns_twice_blocker(create_remark(&format!("{subject} returns twice")), call)
        }
        HoistCommonBlockerKind::Metadata(metadata) => formatter.render_metadata_blocker(metadata, create_remark),
        HoistCommonBlockerKind::PastConvergent(skipped) => {
            create_remark(&format!("it would move above {}, and both are convergent", formatter.format_inst(skipped)))
                .with_rationale(format!(
                    "After hoisting, {name} would execute before {}. Threads would communicate in another order, and \
                     convergence regions might no longer be well nested.",
                    formatter.format_inst_with_line(skipped)
                ))
                .with_evidence(skipped, SKIPPED_INST_LABEL)
        }
        HoistCommonBlockerKind::OperandBundles => create_remark("the operand bundles differ")
            .with_rationale(
                "The merged call can have the bundles of only one successor, so the other paths would deoptimize to \
                 the wrong state or execute in the wrong funclet.",
            )
            .with_suggestion("The calls are merged if their bundles have the same tags and operands."),
        HoistCommonBlockerKind::MustPrecedeReturn(call) => create_remark("a `ret` must follow it")
            .with_rationale(format!(
                "Before the branch, {} would not be followed by its `ret`, which is invalid IR.",
                formatter.format_inst_with_line(call)
            ))
            .with_suggestion("`musttail` calls are merged if every successor has one and the successors are identical.")
            .with_evidence(call, "this call must be followed by `ret`"),
        HoistCommonBlockerKind::PastSideEffect { skipped, is_independent } => {
            let remark = create_remark(&format!("it would move above {}", formatter.format_inst(skipped)))
                .with_evidence(skipped, SKIPPED_INST_LABEL);
            let skipped = formatter.format_inst_with_line(skipped);
            if is_independent {
                return remark.with_rationale(format!(
                    "LLVM does not query alias analysis here. Neither {skipped} nor another instruction before {name} \
                     conflicts with it, so the order does not matter."
                ));
            }
            remark
                .with_rationale(format!(
                    "After hoisting, {name} would execute before {skipped}, and one may observe the other's effects."
                ))
                .with_suggestion(format!("Move {name} to the start of each successor, if the order does not matter."))
        }
        HoistCommonBlockerKind::PastMayUnwind(skipped) => render_unwind_blocker(analyses, inst, skipped, create_remark),
    }
}

fn render_unwind_blocker(
    analyses: &FunctionAnalyses,
    inst: InstId,
    skipped: InstId,
    create_remark: impl FnOnce(&str) -> Remark,
) -> Remark {
    let (formatter, effects) = (OperandFormatter::new(analyses), analyses.get_effects(skipped));
    let behavior = match (effects.may_unwind, effects.may_not_return) {
        (true, true) => "may unwind or not return",
        (true, false) => "may unwind",
        _ => "may not return",
    };
    let consequence = match analyses.function[inst].opcode {
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => "divide by zero",
        Opcode::Load => "fault",
        _ => "have side effects",
    };
    let remark = create_remark(&format!("{} {behavior}", formatter.format_inst(skipped)))
        .with_rationale(format!(
            "{} {behavior}. After hoisting, {} could {consequence} in an execution that did not reach it before.",
            formatter.format_sentence_subject(skipped),
            formatter.format_inst(inst)
        ))
        .with_evidence(skipped, format!("this {behavior}"));
    let can_add_attributes = analyses
        .get_call_site(skipped)
        .is_some_and(|call| call.intrinsic_name().is_none() && !call.has_function_attribute(Keyword::Noreturn));
    if can_add_attributes {
        remark.with_suggestion("It does not apply to calls that are `nounwind willreturn`.")
    } else {
        remark
    }
}

fn render_mergeable_suspends(formatter: OperandFormatter, remark: Remark, suspends: &[InstId]) -> Remark {
    add_suspends(remark, suspends)
        .with_rationale(format!(
            "`llvm.coro.save` is `nomerge`, because suspends that share a save crash `coro-split`. Here {} and {} are \
             equivalent, so they can be merged together with their saves.",
            formatter.format_inst_with_line(suspends[0]),
            formatter.format_inst_with_line(suspends[1])
        ))
        .with_suggestion("LLVM never merges suspends together with their saves; `--beyond-llvm` does.")
}

fn render_suspend_mismatch(analyses: &FunctionAnalyses, remark: Remark, mismatch: &SuspendMismatch) -> Remark {
    const RATIONALE: &str = "Merging the saves would give several suspends one token, which passes the verifier and \
        then crashes `coro-split`. That is why `llvm.coro.save` is `nomerge`; its token type does not block hoisting.";
    let formatter = OperandFormatter::new(analyses);
    let remark = remark.with_suggestion(SPLIT_SUGGESTION);
    match *mismatch {
        SuspendMismatch::FinalFlag(first, second) => {
            let [first_kind, second_kind] = [first, second].map(|suspend| {
                if analyses.is_final_suspend(suspend) { "a final suspend" } else { "a non-final suspend" }
            });
            remark
                .with_rationale(format!(
                    "{RATIONALE} The suspends cannot be merged too: {} is {first_kind} and {} is {second_kind}.",
                    formatter.format_inst_with_line(first),
                    formatter.format_inst_with_line(second)
                ))
                .with_evidence(first, first_kind)
                .with_evidence(second, second_kind)
        }
        SuspendMismatch::NoSuspendInBlock(save) => remark.with_rationale(format!(
            "{RATIONALE} The suspends may not be mergeable: {} does not have exactly one suspend in its own block.",
            formatter.format_inst_with_line(save)
        )),
        SuspendMismatch::SurroundingCode(ref suspends) => add_suspends(remark, suspends).with_rationale(format!(
            "{RATIONALE} The code around {} and {} differs, so a merged suspend may have to read the frame after \
             another thread has destroyed it.",
            formatter.format_inst_with_line(suspends[0]),
            formatter.format_inst_with_line(suspends[1])
        )),
    }
}

fn add_suspends(remark: Remark, suspends: &[InstId]) -> Remark {
    suspends.iter().fold(remark, |remark, &suspend| remark.with_evidence(suspend, "its suspend"))
}
