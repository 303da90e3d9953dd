//! `call`, `invoke` and `callbr`.

use std::borrow::Cow;

use irlens_ir::{
    AttributeList, Call, ConstantKind, Feature, Finding, Flags, Keyword, Opcode, Operand, Type, Value, format_count,
};

use super::attributes::function::verify_call_site_attrs;
use super::attributes::owner::AttributeOwner;
use super::attributes::parameters::verify_attribute_list;
use super::callee::{get_callee_attributes, with_callee_declaration};
use super::inline_asm::verify_inline_asm_call;
use super::inst_context::{InstContext, get_typed_operand_span};
use super::intrinsics::{IntrinsicCache, verify_intrinsic_call};
use super::musttail::verify_must_tail_call;
use super::operand_bundles::verify_operand_bundles;
use super::types::{TypePropertiesCache, get_token_like_feature};
use super::{CheckResult, CheckResultExt, rules};

const MAX_ALIGNMENT_BYTES: u64 = 1 << 32;

pub fn visit_call_base(
    context: &InstContext,
    types: &mut TypePropertiesCache,
    cache: &mut IntrinsicCache,
) -> CheckResult {
    let (Some(call), [callee, ..]) = (context.inst.call(), context.operands) else { return Ok(()) };
    let arguments = context.function.get_call_arguments(context.id);
    let is_intrinsic = call.callee.as_ref().is_some_and(|callee| callee.name.starts_with("llvm."));
    let inline_asm = match context.function.get_constant(callee.value).map(|constant| &constant.kind) {
        Some(ConstantKind::InlineAsm(inline_asm)) => Some(&**inline_asm),
        _ => None,
    };
    verify_argument_types(call, arguments).map_finding(|finding| with_callee_declaration(finding, call))?;
    verify_intrinsic_only_types(context, call, arguments, is_intrinsic)?;
    verify_callable_calling_conv(context, call)?;
    // The alignment of a vector is its size, rounded up to a power of two.
    let is_overaligned = |ty: &Type| ty.as_vector().is_some() && types.get_alloc_size(ty) > Some(MAX_ALIGNMENT_BYTES);
    if !is_intrinsic && call.ty.parameters.iter().chain([&call.ty.result]).any(is_overaligned) {
        context.features.require_feature(Feature::OVERALIGNED_ARGUMENT, context.opcode_span())?;
    }
    let owner = AttributeOwner {
        return_type: &call.ty.result,
        get_parameter_type: &|index| arguments.get(index).map(|argument| &argument.ty),
        fixed_parameter_count: call.ty.parameters.len(),
        is_variadic: call.ty.variadic,
        convention: None,
        is_intrinsic,
        is_inline_asm: inline_asm.is_some(),
    };
    verify_attribute_list(&get_verified_attributes(context, call), &owner, types)?;
    let target = context.function.get_constant(callee.value).and_then(|callee| callee.strip_bitcasts().as_global());
    verify_call_site_attrs(call, target.map(|target| &**target), &owner, types)?;
    verify_attributed_arguments(context, call, arguments)?;
    verify_operand_bundles(context, call)?;
    if context.inst.flags.contains(Flags::MUSTTAIL) {
        ensure!(inline_asm.is_none(), MUSTTAIL, context.opcode_span(), "cannot use `musttail` with inline assembly");
        verify_must_tail_call(context, call)?;
    }
    match inline_asm {
        Some(inline_asm) => verify_inline_asm_call(context, call, inline_asm, callee.span),
        None if is_intrinsic => verify_intrinsic_call(context, call, cache, types),
        None if context.inst.opcode == Opcode::CallBr => {
            fail!(CALL, callee.span, "the callee of `callbr` must be inline assembly")
        }
        None => Ok(()),
    }
}

/// The variadic arguments of a statepoint are the wrapped call's fixed ones, so they may be `sret`.
fn get_verified_attributes<'a>(context: &InstContext, call: &'a Call) -> Cow<'a, AttributeList> {
    let mut list = Cow::Borrowed(&call.attributes);
    if call.ty.variadic && context.inst.intrinsic_name() == Some("llvm.experimental.gc.statepoint") {
        let variadic_sets = list.to_mut().parameters.iter_mut().skip(call.ty.parameters.len());
        variadic_sets.for_each(|set| set.retain_attributes(|attribute| attribute.kind != Keyword::Sret));
    }
    list
}

fn verify_argument_types(call: &Call, arguments: &[Operand]) -> CheckResult {
    let (ty, argument_count) = (&call.ty, arguments.len());
    let is_valid = argument_count == ty.parameters.len() || ty.variadic && argument_count > ty.parameters.len();
    let expected = || format_count(ty.parameters.len(), "argument") + if ty.variadic { " or more" } else { "" };
    ensure!(
        is_valid,
        CALL,
        call.arguments_span,
        "incorrect number of arguments: function type `{ty}` takes {}, found {argument_count}",
        expected()
    );
    for (argument, expected) in arguments.iter().zip(&ty.parameters) {
        let found = &argument.ty;
        ensure!(
            !found.conflicts_with(expected),
            CALL,
            get_typed_operand_span(argument),
            "argument type does not match the function signature: expected `{expected}`, found `{found}`"
        );
    }
    Ok(())
}

fn verify_intrinsic_only_types(
    context: &InstContext,
    call: &Call,
    arguments: &[Operand],
    is_intrinsic: bool,
) -> CheckResult {
    let result = &call.ty.result;

    for (index, argument @ Operand { ty, .. }) in arguments.iter().enumerate() {
        let is_amx_constant = *ty == Type::X86Amx && matches!(argument.value, Value::Const(_));
        ensure!(
            !is_intrinsic || !is_amx_constant,
            INTRINSIC,
            get_typed_operand_span(argument),
            "a constant `x86_amx` is not allowed as an intrinsic argument"
        );
        if *ty == Type::Label {
            context.features.require_feature(Feature::LABEL_ARGUMENT, get_typed_operand_span(argument))?;
        }
        let is_intrinsic_only = matches!(ty, Type::Token | Type::Metadata) && index < call.ty.parameters.len();
        ensure!(
            is_intrinsic || !is_intrinsic_only,
            TOKEN,
            get_typed_operand_span(argument),
            "the call has a `{ty}` argument, but the callee is not an intrinsic"
        );
    }
    let is_intrinsic_only = matches!(result, Type::Token | Type::X86Amx);
    ensure!(
        !is_intrinsic_only || get_callee_attributes(call).is_some(),
        TOKEN,
        call.type_span,
        "the call returns `{result}`, but the callee is not an intrinsic"
    );
    // For a direct call, token-like types are reported at the callee's declaration.
    if let Some(feature) = call.ty.parameters.iter().chain([result]).find_map(get_token_like_feature)
        && get_callee_attributes(call).is_none()
    {
        context.features.require_feature(feature, call.type_span)?;
    }
    Ok(())
}

fn verify_callable_calling_conv(context: &InstContext, call: &Call) -> CheckResult {
    use Keyword::*;
    if call.convention != irlens_ir::CallingConvention::default()
        && let Some(
            keyword @ (AmdgpuCsChain
            | AmdgpuCsChainPreserve
            | AmdgpuCs
            | AmdgpuEs
            | AmdgpuGs
            | AmdgpuHs
            | AmdgpuLs
            | AmdgpuPs
            | AmdgpuVs
            | AmdgpuKernel
            | AmdgpuGfxWholeWave
            | SpirKernel),
        ) = call.convention.keyword()
    {
        let is_never_callable = matches!(keyword, AmdgpuCsChain | AmdgpuCsChainPreserve | AmdgpuGfxWholeWave);
        ensure!(
            !is_never_callable,
            CALL,
            context.opcode_span(),
            "calling convention `{keyword}` does not permit calls"
        );
        context.features.require_feature(Feature::ENTRY_POINT_CALL, context.opcode_span())?;
    }
    Ok(())
}

/// Verifies the arguments whose parameter attributes constrain how they are defined.
fn verify_attributed_arguments(context: &InstContext, call: &Call, arguments: &[Operand]) -> CheckResult {
    let (function, declared) = (context.function, get_callee_attributes(call));
    for (index, argument) in arguments.iter().enumerate() {
        let (call_site_attrs, callee_attrs) =
            (call.attributes.get_param_attrs(index), declared.map(|list| list.get_param_attrs(index)));
        let has_attribute = |kind| {
            call_site_attrs.has_attribute(kind)
                || callee_attrs.is_some_and(|callee_attrs| callee_attrs.has_attribute(kind))
        };
        let get_alloca = || context.get_defining_inst(argument.value).filter(|inst| inst.opcode == Opcode::Alloca);
        if has_attribute(Keyword::Inalloca) && index + 1 == arguments.len() {
            let is_valid = get_alloca().is_none_or(|alloca| alloca.flags.contains(Flags::INALLOCA));
            ensure!(
                is_valid,
                ATTRIBUTE,
                argument.span,
                "the `alloca` of an `inalloca` argument must be marked `inalloca`"
            );
        }
        if has_attribute(Keyword::Swifterror) {
            let is_valid = match argument.value {
                Value::Arg(arg) => function
                    .signature()
                    .attributes
                    .get_param_attrs(arg.as_u32() as usize)
                    .has_attribute(Keyword::Swifterror),
                Value::Inst(inst) if matches!(function[inst].opcode, Opcode::BitCast | Opcode::GetElementPtr) => true,
                _ => get_alloca().is_some_and(|alloca| alloca.flags.contains(Flags::SWIFTERROR)),
            };
            ensure!(
                is_valid,
                ATTRIBUTE,
                argument.span,
                "a `swifterror` argument must be a `swifterror` parameter or `alloca`"
            );
        }
        if has_attribute(Keyword::Preallocated) {
            let is_valid =
                call.get_operand_bundle("preallocated").is_some() != context.inst.flags.contains(Flags::MUSTTAIL);
            ensure!(
                is_valid,
                ATTRIBUTE,
                argument.span,
                "a `preallocated` argument requires either a `preallocated` bundle or `musttail`, not both"
            );
        }
        if let Some(attribute) = call_site_attrs.get_attribute(Keyword::Immarg)
            && index < call.ty.parameters.len()
            && !callee_attrs.is_some_and(|set| set.has_attribute(Keyword::Immarg))
        {
            return Err(Finding::new(
                &rules::ATTRIBUTE,
                attribute.span,
                "attribute `immarg` on a call site requires `immarg` on the callee's parameter",
            )
            .into());
        }
    }
    Ok(())
}
