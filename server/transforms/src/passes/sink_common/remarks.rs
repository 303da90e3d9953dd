//! The text of the steps and blockers of `sink-common`.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Value};

use super::SinkCommon;
use super::legality::{
    FixedOperandKind, SinkBlocker, SinkBlockerKind, SinkCost, SinkSkipReason, SinkStep, SinkStepKind,
};
use crate::plan::Site;
use crate::remarks::{OperandFormatter, Remark, RemarkRenderer, add_identical_insts};
use crate::utils::simplify_cfg::iter_operand_values;

impl RemarkRenderer for SinkCommon {
    type Step = SinkStep;
    type Blocker = SinkBlocker;
    type SkipReason = SinkSkipReason;

    fn render_step(analyses: &FunctionAnalyses, site: Site, inst: InstId, step: &SinkStep) -> String {
        let formatter = OperandFormatter::new(analyses);
        let (name, others) = (formatter.format_inst(inst), formatter.format_identical_insts(&step.group));
        let block = formatter.format_site(site);
        match step.kind {
            SinkStepKind::MergeInvokes => format!("would merge {name} with {others}"),
            SinkStepKind::Sink { needs_split: true, .. } => {
                format!("would merge {name} with {others} and sink it into a new block before {block}")
            }
            SinkStepKind::Sink { .. } => format!("would merge {name} with {others} and sink it into {block}"),
        }
    }

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, inst: InstId, blocker: &SinkBlocker) -> Remark {
        add_identical_insts(render_cause(analyses, site, inst, blocker), &blocker.group)
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, site: Site, reason: &SinkSkipReason) -> String {
        let formatter = OperandFormatter::new(analyses);
        let block = formatter.format_site(site);
        let SinkSkipReason::Unprofitable { inst, cost } = *reason else {
            return format!(
                "finds nothing to sink into {block}: its predecessors do not end in identical instructions"
            );
        };
        let cause = match cost {
            SinkCost::MultiplePhis => "it would need more than one phi",
            SinkCost::AddressingMode => "its address would be a phi instead of a `getelementptr`",
            SinkCost::VariableDivisor => "its divisor would no longer be a constant",
            SinkCost::NewBlock => "it would need a new block, and is cheap enough to speculate",
        };
        format!(
            "could sink {} into {block}, but like LLVM considers that unprofitable: {cause}",
            formatter.format_inst(inst)
        )
    }
}

fn render_cause(analyses: &FunctionAnalyses, site: Site, inst: InstId, blocker: &SinkBlocker) -> Remark {
    let (function, formatter) = (analyses.function, OperandFormatter::new(analyses));
    let (name, block) = (formatter.format_inst(inst), formatter.format_site(site));
    let create_remark = |cause: &str| Remark::new(format!("Sink common does not sink {name} into {block}: {cause}"));
    // Adds the definitions of two differing operands as evidence, and formats the operands as "`%a` and `%b`".
    let add_differing_operands = |remark: Remark, index: usize, label: &str| {
        let first = function.get_operand(inst, index);
        let second =
            iter_operand_values(function, &blocker.group, index).find(|&value| value != first).unwrap_or(first);
        let definitions = [first, second].into_iter().filter_map(Value::as_inst);
        let remark = definitions.fold(remark, |remark, definition| remark.with_evidence(definition, label));
        (remark, format!("{} and {}", formatter.format_value(first), formatter.format_value(second)))
    };
    match blocker.kind {
        SinkBlockerKind::TokenResult => {
            let instance = if blocker.is_proved_safe {
                "Here all users sink too."
            } else {
                "Another rule may also block this one."
            };
            create_remark("it returns a token").with_rationale(format!(
                "LLVM sinks no instruction that returns a token, because it might no longer dominate its users. \
                 {instance}"
            ))
        }
        SinkBlockerKind::TokenOperand(index) => {
            let remark = create_remark("it takes a different token in each block");
            let (remark, tokens) = add_differing_operands(remark, index, "one of the tokens");
            if blocker.is_proved_safe {
                return remark.with_rationale(format!(
                    "{tokens} are defined by identical instructions that can sink too, so no phi of tokens is needed."
                ));
            }
            remark
                .with_rationale(format!(
                    "The merged instruction would need a phi of {tokens}, and a phi cannot have token type."
                ))
                .with_suggestion("From LLVM 22 on, it does not apply if all instructions take the same token.")
        }
        SinkBlockerKind::Nomerge(call) => formatter.render_nomerge_blocker(create_remark("it is `nomerge`"), call),
        SinkBlockerKind::ReturnsTwice(call) => {
            formatter.render_returns_twice_blocker(create_remark("it returns twice"), call)
        }
        SinkBlockerKind::Metadata(metadata) => formatter.render_metadata_blocker(metadata, create_remark),
        SinkBlockerKind::Convergent { call, branch, is_uniform } => {
            let remark = create_remark("it is convergent");
            formatter.render_convergent_blocker(remark, call, branch, is_uniform && blocker.is_proved_safe)
        }
        SinkBlockerKind::InlineAsm { .. } => {
            let rationale = if blocker.is_proved_safe {
                "LLVM does not inspect the constraints. Here the assembly strings are equal, and no operand that may \
                 have to be a constant differs."
            } else {
                "A differing operand would become a phi, and its constraint may require a constant."
            };
            create_remark("it is inline assembly").with_rationale(rationale)
        }
        SinkBlockerKind::Lifetime(index) => {
            let remark = create_remark("the lifetime markers refer to different allocas");
            let (remark, allocas) = add_differing_operands(remark, index, "one of the allocas");
            remark
                .with_rationale(format!("The merged marker would refer to a phi of {allocas}, which LLVM 22 rejects."))
                .with_suggestion("It does not apply to markers of the same alloca.")
        }
        SinkBlockerKind::FixedOperand(index, kind) => {
            let (operand, requirement) = match kind {
                FixedOperandKind::Immarg => ("an `immarg` argument", "must be a constant"),
                FixedOperandKind::IntrinsicConstant => {
                    ("a constant argument of an intrinsic", "may have to be a constant")
                }
                FixedOperandKind::BundleConstant => ("a constant in an operand bundle", "may have to be a constant"),
                FixedOperandKind::StructIndex => ("a struct index", "must be a constant"),
                FixedOperandKind::ShuffleMask => ("the shuffle mask", "must be a constant"),
                FixedOperandKind::Metadata => ("a metadata argument", "is not an SSA value"),
                FixedOperandKind::SpecialAlloca => {
                    ("a `swifterror` value or a special alloca", "must be used directly")
                }
            };
            let remark = create_remark(&format!("{operand} differs"));
            let (remark, values) = add_differing_operands(remark, index, "one of the operands");
            remark
                .with_rationale(format!(
                    "The merged instruction would need a phi of {values}, but this operand {requirement}."
                ))
                .with_suggestion("It does not apply if that operand is the same in every block.")
        }
    }
}
