//! The header of a function declaration or definition.

use irlens_ir::{Feature, Finding, Global, Keyword, ModuleContext, Signature, Type};

use super::attributes::function::verify_function_attrs;
use super::attributes::owner::AttributeOwner;
use super::attributes::parameters::verify_attribute_list;
use super::attributes::sets::get_attribute_span;
use super::constants::visit_constant_exprs_recursively;
use super::intrinsics::signatures::verify_intrinsic_declaration;
use super::types::{TypePropertiesCache, get_token_like_feature, verify_not_opaque};
use super::{CheckResult, record_failure};

pub fn visit_function(
    global: &Global,
    signature: &Signature,
    types: &mut TypePropertiesCache,
    findings: &mut Vec<Finding>,
) {
    let (ty, list) = (&*signature.ty, &signature.attributes);
    record_failure(verify_declaration_or_definition(global, signature, types), findings);
    if signature.intrinsic.is_some() {
        return record_failure(verify_intrinsic_declaration(global, signature, types.module), findings);
    }
    let owner = AttributeOwner {
        return_type: &ty.result,
        get_parameter_type: &|index| ty.parameters.get(index),
        fixed_parameter_count: ty.parameters.len(),
        is_variadic: ty.variadic,
        convention: Some(signature.convention),
        is_intrinsic: global.name.starts_with("llvm."),
        is_inline_asm: false,
    };
    let parameters = verify_attribute_list(list, &owner, types)
        .and_then(|()| verify_header_parameter_attrs(global, signature))
        .and_then(|()| verify_calling_conv(global, signature, types.module));
    record_failure(parameters, findings);
    record_failure(
        verify_function_attrs(list, &owner, types).and_then(|()| verify_header_function_attrs(global, signature)),
        findings,
    );
}

/// Verifies the properties that only an intrinsic, or only a definition, may have.
fn verify_declaration_or_definition(
    global: &Global,
    signature: &Signature,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    let (span, name) = (global.name_span, &global.name);
    let is_intrinsic = name.starts_with("llvm.");
    // LLVM's parser removes the debug intrinsics without verifying them.
    let is_dropped = signature.intrinsic.is_some() && name.starts_with("llvm.dbg.");
    ensure!(
        !is_intrinsic || !global.is_definition || is_dropped,
        INTRINSIC,
        span,
        "an intrinsic (`llvm.*`) cannot be defined"
    );
    verify_signature_types(global, signature, is_intrinsic, types)?;
    for data in [&signature.prefix, &signature.prologue, &signature.personality].into_iter().flatten() {
        visit_constant_exprs_recursively(&data.value, data.span, types)?;
    }
    if let Some(personality) = signature.personality.as_ref().filter(|_| !global.is_definition) {
        fail!(GLOBAL, personality.span, "a function declaration cannot have a `personality`");
    }
    Ok(())
}

fn verify_header_function_attrs(global: &Global, signature: &Signature) -> CheckResult {
    let set = &signature.attributes.function;
    ensure!(
        !set.has_attribute(Keyword::Builtin),
        ATTRIBUTE,
        get_attribute_span(set, Keyword::Builtin),
        "attribute `builtin` applies only to call sites"
    );
    let is_valid_jumptable =
        !set.has_attribute(Keyword::Jumptable) || global.unnamed_addr == Some(Keyword::UnnamedAddr);
    ensure!(
        is_valid_jumptable,
        ATTRIBUTE,
        get_attribute_span(set, Keyword::Jumptable),
        "attribute `jumptable` requires `unnamed_addr`"
    );
    Ok(())
}

fn verify_header_parameter_attrs(global: &Global, signature: &Signature) -> CheckResult {
    let (ty, list, name) = (&signature.ty, &signature.attributes, &global.name);
    for parameter in list.parameters.iter().chain([&list.result]) {
        if let Some(attribute) = parameter.get_attribute(Keyword::Elementtype) {
            fail!(ATTRIBUTE, attribute.span, "attribute `elementtype` applies only to call sites");
        }
        if let Some(attribute) =
            parameter.get_attribute(Keyword::Sret).filter(|_| ty.result.conflicts_with(&Type::Void))
        {
            fail!(
                ATTRIBUTE,
                attribute.span,
                "a function with `sret` must return `void`, but `@{name}` returns `{}`",
                ty.result
            );
        }
    }
    Ok(())
}

fn verify_signature_types(
    global: &Global,
    signature: &Signature,
    is_intrinsic: bool,
    types: &TypePropertiesCache,
) -> CheckResult {
    let verify_type = |ty: &Type, span, verb| {
        let is_intrinsic_only = matches!(ty, Type::Token | Type::Metadata | Type::X86Amx);
        ensure!(is_intrinsic || !is_intrinsic_only, TOKEN, span, "the function {verb} `{ty}`, but is not an intrinsic");
        get_token_like_feature(ty)
            .filter(|_| !is_intrinsic)
            .map_or(Ok(()), |feature| types.features.require_feature(feature, span))
    };
    verify_type(&signature.ty.result, global.type_span, "returns")?;
    for (ty, &span) in signature.ty.parameters.iter().zip(&signature.parameter_spans) {
        if *ty == Type::Label {
            types.features.require_feature(Feature::LABEL_PARAMETER, span)?;
        }
        verify_not_opaque(ty, span, types.module, types.features)?;
        verify_type(ty, span, "takes")?;
    }
    Ok(())
}

fn verify_calling_conv(global: &Global, signature: &Signature, module: &dyn ModuleContext) -> CheckResult {
    use Keyword::*;
    if signature.convention == irlens_ir::CallingConvention::default() {
        return Ok(());
    }
    let (ty, span, list) = (&signature.ty, global.name_span, &signature.attributes);
    let Some(convention) = signature.convention.keyword() else { return Ok(()) };
    let is_kernel = matches!(convention, AmdgpuKernel | SpirKernel | AmdgpuCsChain | AmdgpuCsChainPreserve);
    let is_shader = is_kernel || matches!(convention, AmdgpuVs | AmdgpuHs | AmdgpuGs | AmdgpuPs | AmdgpuCs);
    let forbids_varargs =
        is_shader || matches!(convention, Fastcc | Coldcc | IntelOclBicc | PtxKernel | PtxDevice | AmdgpuGfxWholeWave);
    ensure!(
        !is_kernel || ty.result == irlens_ir::Type::Void,
        GLOBAL,
        global.type_span,
        "calling convention `{convention}` requires the return type `void`"
    );
    ensure!(
        !forbids_varargs || !ty.variadic,
        GLOBAL,
        span,
        "calling convention `{convention}` does not support varargs"
    );
    if is_shader {
        let is_forbidden =
            |kind| kind == Sret || convention != SpirKernel && matches!(kind, Byval | Preallocated | Inalloca);
        if let Some(attribute) = list
            .parameters
            .iter()
            .flat_map(|set| set.inline_attributes())
            .find(|attribute| is_forbidden(attribute.kind))
        {
            fail!(
                ATTRIBUTE,
                attribute.span,
                "calling convention `{convention}` does not allow `{}` parameters",
                attribute.kind
            );
        }
    }
    let stack_pointer = irlens_ir::Type::new_pointer(module.data_layout().alloca_address_space);
    let mut on_stack = list.parameters.iter().zip(&ty.parameters).filter(|(_, ty)| **ty == stack_pointer);
    if let Some(attribute) =
        on_stack.find_map(|(set, _)| set.get_attribute(Byref)).filter(|_| is_shader && convention != SpirKernel)
    {
        fail!(
            ATTRIBUTE,
            attribute.span,
            "calling convention `{convention}` does not allow `byref` in the stack address space"
        );
    }
    let has_frame = convention != X86Intrcc || ty.parameters.is_empty() || list.get_param_attrs(0).has_attribute(Byval);
    ensure!(has_frame, ATTRIBUTE, span, "calling convention `x86_intrcc` requires `byval` on the first parameter");
    let has_mask = convention != AmdgpuGfxWholeWave
        || ty.parameters.first() == Some(&irlens_ir::Type::I1) && !list.get_param_attrs(0).has_attribute(Inreg);
    ensure!(
        has_mask,
        GLOBAL,
        span,
        "calling convention `{convention}` requires an `i1` first parameter without `inreg`"
    );
    Ok(())
}
