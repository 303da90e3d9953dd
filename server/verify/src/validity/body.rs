//! The single traversal of a function's instructions.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{ConstantKind, Feature, Finding, Flags, Inst, Keyword, Opcode, Operand, Type, Value};

use super::calls::visit_call_base;
use super::constants::visit_constant_exprs_recursively;
use super::convergence::{is_convergence_controlled, verify_convergence_regions, verify_convergent_calls};
use super::debug_info::locations::DebugLocVerifier;
use super::dominance::verify_dominates_uses;
use super::eh_pads::{is_eh_opcode, verify_exception_handling};
use super::features::FeatureChecker;
use super::inst_context::InstContext;
use super::instructions::{verify_logical_pointers, verify_opcode_rules, visit_instruction};
use super::intrinsics::IntrinsicCache;
use super::memory::verify_memory_inst;
use super::metadata::attachments::AttachmentVerifier;
use super::metadata::nodes::verify_metadata_operand;
use super::phis::verify_phis;
use super::suspect_edges::SuspectEdges;
use super::swifterror::verify_swift_error_value;
use super::types::TypePropertiesCache;
use super::{CheckResult, record_failure};

/// Caches shared by the checks of all instructions in one function.
struct VerifierState<'a> {
    types: TypePropertiesCache<'a>,
    intrinsics: IntrinsicCache,
    attachments: AttachmentVerifier,
    locations: DebugLocVerifier,
}

pub fn verify_body(analyses: &FunctionAnalyses, features: &FeatureChecker, findings: &mut Vec<Finding>) {
    let (function, module) = (analyses.function, analyses.context);
    let mut state = VerifierState {
        types: TypePropertiesCache::new(module, features),
        intrinsics: IntrinsicCache::default(),
        attachments: AttachmentVerifier::default(),
        locations: DebugLocVerifier::new(function, module),
    };
    let (mut has_eh_insts, mut has_convergence) = (false, false);

    for &block in &function.layout {
        let insts = &function[block].insts;
        for (index, &id) in insts.iter().enumerate() {
            let (inst, operands) = (&function[id], function.get_operands(id));
            let context = InstContext {
                analyses,
                function,
                module,
                features,
                id,
                inst,
                operands,
                following_insts: &insts[index + 1..],
            };
            has_eh_insts |= is_eh_opcode(inst.opcode);
            has_convergence |= is_convergence_controlled(inst) && !function.has_invalid_header;
            if function.has_errors
                && (has_parse_error(&context) || function.has_invalid_header && depends_on_header(inst))
            {
                continue;
            }
            record_failure(verify_instruction(&context, &mut state), findings);
            // Debug info is verified separately, so that a warning does not hide an error.
            if !function.has_invalid_header {
                record_failure(state.locations.verify_instruction(&context), findings);
            }
        }
    }
    for (id, constant) in function.constants() {
        let span = function.get_constant_span(id);
        let result = match &constant.kind {
            ConstantKind::Metadata(value) => verify_metadata_operand(value, span, module, features),
            ConstantKind::Global(_) | ConstantKind::Integer(_) => continue,
            _ => visit_constant_exprs_recursively(constant, span, &mut state.types),
        };
        record_failure(result, findings);
    }
    verify_argument_uses(analyses, features, findings);
    if has_convergence {
        verify_convergent_calls(analyses, features, findings);
    }
    verify_logical_pointers(analyses, features, findings);
    let mut suspects = SuspectEdges::new(function);
    verify_phis(analyses, &mut suspects, findings);
    if has_eh_insts {
        verify_exception_handling(analyses, features, &mut suspects, findings);
    }
    verify_dominates_uses(analyses, &suspects, findings);
    if has_convergence && suspects.is_empty() {
        verify_convergence_regions(analyses, findings);
    }
}

/// Whether the checks of `inst` may read the return type, attributes or calling convention of its function.
fn depends_on_header(inst: &Inst) -> bool {
    inst.opcode == Opcode::Ret
        || inst.flags.contains(Flags::MUSTTAIL)
        || inst.callee().is_some_and(|callee| callee.name.starts_with("llvm."))
}

fn verify_instruction(context: &InstContext, state: &mut VerifierState) -> CheckResult {
    use Opcode::*;
    match context.inst.opcode {
        Call | Invoke | CallBr => visit_call_base(context, &mut state.types, &mut state.intrinsics)?,
        Alloca | Load | Store | Fence | CmpXchg | AtomicRmw => verify_memory_inst(context, &mut state.types)?,
        _ => verify_opcode_rules(context, &mut state.types)?,
    }
    visit_instruction(context)?;
    state.attachments.verify_attachments(context)
}

/// Whether the parser has reported an error in the instruction or in one of its operands.
fn has_parse_error(context: &InstContext) -> bool {
    let function = context.function;
    let has_error = |operand: &Operand| {
        if operand.value == Value::Missing {
            // The explicit type of an undefined value is still verified, but the checks of a call need the values.
            return operand.ty.has_unknown() || operand.ty == Type::Label || context.inst.call().is_some();
        }
        operand.ty.has_unknown()
            || *function.get_type(operand.value) != operand.ty
            || function.get_constant(operand.value).is_some_and(|constant| match &constant.kind {
                ConstantKind::Global(_) => !constant.ty.is_pointer(),
                kind => *kind == ConstantKind::Invalid,
            })
    };
    context.inst.opcode == Opcode::Invalid || context.operands.iter().any(has_error)
}

fn verify_argument_uses(analyses: &FunctionAnalyses, features: &FeatureChecker, findings: &mut Vec<Finding>) {
    let attributes = &analyses.function.signature().attributes;
    let is_naked = attributes.function.has_attribute(Keyword::Naked);
    for (index, arg) in analyses.function.args.keys().enumerate() {
        if attributes.get_param_attrs(index).has_attribute(Keyword::Swifterror) {
            record_failure(verify_swift_error_value(analyses, Value::Arg(arg)), findings);
        }
        if is_naked && let Some(usage) = analyses.uses().get_argument_uses(arg).first() {
            let span = analyses.function.get_operands(usage.user)[usage.index].span;
            record_failure(features.require_feature(Feature::NAKED_ARGUMENT_USE, span), findings);
        }
    }
}
