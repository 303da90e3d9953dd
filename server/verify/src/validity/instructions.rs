//! Per-instruction rules, except for calls and memory accesses.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{ConstantKind, Feature, Finding, Flags, InstData, Opcode, Operand, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::constants::verify_global_address_use;
use super::features::FeatureChecker;
use super::inst_context::{InstContext, get_typed_operand_span};
use super::md_queries::is_module_flag_set;
use super::opcode_fixes::with_opcode_fixes;
use super::operations::{Operation, TypedOperand, verify_operation};
use super::types::{TypePropertiesCache, get_token_like_feature, is_supported_floating_point_type, verify_not_opaque};
use super::{CheckResult, CheckResultExt, record_failure, rules};

pub fn verify_opcode_rules(context: &InstContext, types: &mut TypePropertiesCache) -> CheckResult {
    use Opcode::*;
    let (inst, opcode) = (context.inst, context.inst.opcode);
    match (opcode, context.operands) {
        (Ret, returned) => visit_return_inst(context, returned.first()),
        (Br, [condition, _, _]) => {
            let ty = &condition.ty;
            ensure!(
                *ty == Type::I1,
                OPERAND,
                get_typed_operand_span(condition),
                "the branch condition must have type `i1`, found `{ty}`"
            );
            Ok(())
        }
        (Switch, [value, _, cases @ ..]) => visit_switch_inst(context, value, cases),
        (IndirectBr, [address, ..]) => {
            let ty = &address.ty;
            ensure!(
                ty.is_pointer(),
                OPERAND,
                get_typed_operand_span(address),
                "the `indirectbr` address must have a pointer type, found `{ty}`"
            );
            Ok(())
        }
        (Phi, _) => {
            ensure!(inst.ty != Type::Token, TOKEN, context.opcode_span(), "a `phi` cannot have type `token`");
            if let Some(feature) = get_token_like_feature(&inst.ty) {
                context.features.require_feature(feature, context.opcode_span())?;
            }
            verify_result_type(context)
        }
        (VaArg, _) => verify_result_type(context),
        (LandingPad, clauses) => {
            let has_clause_or_cleanup = inst.flags.contains(Flags::CLEANUP) || !clauses.is_empty();
            ensure!(
                has_clause_or_cleanup,
                EXCEPTIONS,
                context.opcode_span(),
                "a `landingpad` must have at least one clause or be a `cleanup`"
            );
            for clause in clauses {
                let is_valid =
                    context.function.get_constant(clause.value).is_some_and(|constant| match &constant.kind {
                        ConstantKind::Undef | ConstantKind::Poison => clause.ty.is_pointer(),
                        _ => matches!(clause.ty, Type::Pointer(..) | Type::Array(_)),
                    });
                ensure!(
                    is_valid,
                    EXCEPTIONS,
                    get_typed_operand_span(clause),
                    "a `catch` clause must be a constant pointer, and a `filter` clause a constant array"
                );
            }
            Ok(())
        }
        (Br | Resume | CatchSwitch | CatchRet | CleanupRet | Unreachable | CatchPad | CleanupPad | DebugRecord, _) => {
            Ok(())
        }
        (_, operands) => {
            let typed_operands: SmallVec<TypedOperand, 4> =
                operands.iter().map(|operand| create_typed_operand(context, operand)).collect();
            let source_type = if let InstData::Gep(ty) = &inst.data { Some(ty) } else { None };
            let indices = if let InstData::Indices(indices) = &inst.data { &indices[..] } else { &[] };
            let operation = Operation {
                opcode,
                result_type: &inst.ty,
                operands: &typed_operands,
                source_type,
                indices,
                span: context.opcode_span(),
                is_instruction: true,
            };
            verify_operation(&operation, types).map_finding(|finding| with_opcode_fixes(context, finding))
        }
    }
}

fn create_typed_operand<'a>(context: &InstContext<'a, '_>, operand: &'a Operand) -> TypedOperand<'a> {
    TypedOperand {
        ty: &operand.ty,
        constant: context.function.get_constant(operand.value),
        span: get_typed_operand_span(operand),
    }
}

/// Verifies the flag and operand rules that apply to every opcode.
pub fn visit_instruction(context: &InstContext) -> CheckResult {
    let inst = context.inst;
    if inst.flags.intersects(Flags::FAST) && matches!(inst.opcode, Opcode::Phi | Opcode::Select | Opcode::Call) {
        let ty = &inst.ty;
        ensure!(
            is_supported_floating_point_type(ty),
            OPERAND,
            context.opcode_span(),
            "fast-math flags require a floating-point result type, found `{ty}`"
        );
    }
    verify_not_opaque(&inst.ty, context.opcode_span(), context.module, context.features)?;
    let call = inst.call();
    // This bundle names the intrinsic that is to be called on the result.
    let attached =
        call.and_then(|call| call.get_operand_bundle("clang.arc.attachedcall")).map(|bundle| bundle.operands.start);
    for (index, operand) in context.operands.iter().enumerate().skip(usize::from(call.is_some())) {
        verify_not_opaque(&operand.ty, operand.span, context.module, context.features)?;
        match context.function.get_constant(operand.value).map(|constant| &constant.kind) {
            Some(ConstantKind::Global(reference)) if Some(index) != attached => {
                reference
                    .global
                    .as_deref()
                    .map_or(Ok(()), |global| verify_global_address_use(global, operand.span, context.features))?;
            }
            Some(ConstantKind::InlineAsm(_)) => {
                fail!(INLINE_ASM, operand.span, "cannot take the address of inline assembly")
            }
            _ => {}
        }
    }
    Ok(())
}

/// The module flag `require-logical-pointer` forbids `alloca` and `getelementptr`.
pub fn verify_logical_pointers(analyses: &FunctionAnalyses, features: &FeatureChecker, findings: &mut Vec<Finding>) {
    let (function, module) = (analyses.function, analyses.context);
    // The version is tested first, so that a function depends on the module flags only if they can cause an error.
    if !features.accepts_feature(Feature::NON_LOGICAL_POINTERS) && is_module_flag_set(module, "require-logical-pointer")
    {
        for inst in function.insts.values().filter(|inst| matches!(inst.opcode, Opcode::Alloca | Opcode::GetElementPtr))
        {
            record_failure(features.require_feature(Feature::NON_LOGICAL_POINTERS, inst.opcode_span), findings);
        }
    }
}

fn verify_result_type(context: &InstContext) -> CheckResult {
    let ty = &context.inst.ty;
    ensure!(
        ty.is_first_class() && *ty != Type::Metadata,
        TYPE,
        context.opcode_span(),
        "an instruction cannot produce a value of type `{ty}`"
    );
    Ok(())
}

fn visit_return_inst(context: &InstContext, returned: Option<&Operand>) -> CheckResult {
    let (global, expected) = (&context.function.global, &context.function.signature().ty.result);
    let found = returned.map_or(&Type::Void, |operand| &operand.ty);
    if !found.conflicts_with(expected) {
        return Ok(());
    }
    let message = format_bounded!("the return type of `@{}` is `{expected}`, but `ret` returns `{found}`", global.name);
    let finding = Finding::new(&rules::OPERAND, returned.map_or(context.inst.span, get_typed_operand_span), message);
    Err(finding.with_related(global.type_span, "the return type is declared here").into())
}

fn visit_switch_inst(context: &InstContext, value: &Operand, cases: &[Operand]) -> CheckResult {
    let ty = &value.ty;
    ensure!(
        ty.is_integer(),
        OPERAND,
        get_typed_operand_span(value),
        "the `switch` condition must have an integer type, found `{ty}`"
    );
    let mut seen = FxHashMap::<Value, &Operand>::default();
    seen.reserve(cases.len() / 2);
    for case in cases.iter().step_by(2) {
        let kind = context.function.get_constant(case.value).map(|constant| &constant.kind);
        let is_constant_int = matches!(kind, Some(ConstantKind::Integer(_) | ConstantKind::WideInteger(_)));
        ensure!(
            case.ty == *ty,
            OPERAND,
            get_typed_operand_span(case),
            "a case value must have the condition's type `{ty}`, found `{}`",
            case.ty
        );
        ensure!(is_constant_int, OPERAND, case.span, "a case value must be a constant integer");
        if let Some(first) = seen.insert(case.value, case) {
            let message = format!("duplicate case value `{}` in `switch`", context.function.format_value(case.value));
            return Err(Finding::new(&rules::CONTROL_FLOW, case.span, message)
                .with_related(first.span, "first occurrence")
                .into());
        }
    }
    Ok(())
}
