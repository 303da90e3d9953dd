//! A `musttail` call reuses its caller's stack frame, so their prototypes and ABI attributes must match.

use irlens_ir::{Attributes, Call, ConstantKind, Feature, Keyword, Opcode, Value};

use super::inst_context::InstContext;
use super::{CheckResult, CheckResultExt};

pub fn verify_must_tail_call(context: &InstContext, call: &Call) -> CheckResult {
    verify_return_follows(context)?;
    verify_prototypes_match(context, call)
        .map_finding(|finding| finding.with_related(context.function.global.name_span, "the caller"))
}

fn verify_return_follows(context: &InstContext) -> CheckResult {
    let function = context.function;
    let (mut next, mut result) = (context.iter_next_non_debug_insts().peekable(), context.id);
    if let Some(cast) = next.next_if(|&cast| function[cast].opcode == Opcode::BitCast) {
        let span = function[cast].opcode_span;
        ensure!(
            function.as_cast(cast).is_some_and(|cast| cast.source() == Value::Inst(result)),
            MUSTTAIL,
            span,
            "a `bitcast` after a `musttail` call must use the call's result"
        );
        context.features.require_feature(Feature::MUSTTAIL_BITCAST, span)?;
        result = cast;
    }
    let Some(last) = next.next().filter(|&last| function[last].opcode != Opcode::Invalid) else { return Ok(()) };
    ensure!(
        function[last].opcode == Opcode::Ret,
        MUSTTAIL,
        context.opcode_span(),
        "a `musttail` call must precede a `ret`"
    );
    if let [returned] = function.get_operands(last) {
        let kind = function.get_constant(returned.value).map(|constant| &constant.kind);
        let is_undefined = matches!(kind, Some(ConstantKind::Undef | ConstantKind::Poison));
        let is_valid = is_undefined || returned.value == Value::Inst(result) || returned.value == Value::Missing;
        ensure!(is_valid, MUSTTAIL, returned.span, "the result of a `musttail` call must be returned");
    }
    Ok(())
}

fn verify_prototypes_match(context: &InstContext, call: &Call) -> CheckResult {
    use Keyword::*;
    let (caller, span) = (context.function.signature(), context.opcode_span());
    let (caller_type, callee_type) = (&caller.ty, &call.ty);
    let types_match =
        caller_type.variadic == callee_type.variadic && !caller_type.result.conflicts_with(&callee_type.result);
    ensure!(
        types_match,
        MUSTTAIL,
        span,
        "cannot guarantee a tail call: caller type `{caller_type}` does not match callee type `{callee_type}`"
    );
    ensure!(
        caller.convention == call.convention,
        MUSTTAIL,
        span,
        "cannot guarantee a tail call: the calling conventions of caller and callee do not match"
    );
    if let Some(convention @ (Tailcc | Swifttailcc)) = call.convention.keyword() {
        let iter_param_attrs = || caller.attributes.parameters.iter().chain(&call.attributes.parameters);
        if let Some(kind) = [Inalloca, Inreg, Swifterror, Preallocated, Byref]
            .into_iter()
            .find(|&kind| iter_param_attrs().any(|set| set.has_attribute(kind)))
        {
            fail!(MUSTTAIL, span, "attribute `{kind}` is not allowed in a `{convention}` `musttail` caller or callee");
        }
        ensure!(
            !caller_type.variadic,
            MUSTTAIL,
            span,
            "cannot guarantee a `{convention}` tail call for a varargs function"
        );
        return Ok(());
    }
    let types_match = context.inst.intrinsic().is_some() || caller_type.parameters == callee_type.parameters;
    ensure!(
        types_match,
        MUSTTAIL,
        span,
        "cannot guarantee a tail call: caller type `{caller_type}` does not match callee type `{callee_type}`"
    );
    for index in 0..caller_type.parameters.len() {
        if let Some(kind) = find_abi_attribute_mismatch(
            caller.attributes.get_param_attrs(index),
            call.attributes.get_param_attrs(index),
        ) {
            fail!(
                MUSTTAIL,
                span,
                "cannot guarantee a tail call: argument #{} and the caller's parameter differ in `{kind}`",
                index + 1
            );
        }
    }
    Ok(())
}

fn find_abi_attribute_mismatch(caller_attrs: &Attributes, call_attrs: &Attributes) -> Option<Keyword> {
    use Keyword::*;
    let alignment = (caller_attrs.has_attribute(Byval) || caller_attrs.has_attribute(Byref)).then_some(Align);
    let kinds = [Sret, Byval, Inalloca, Inreg, Alignstack, Swiftself, Swiftasync, Swifterror, Preallocated, Byref];
    let mut kinds = kinds.into_iter().chain(alignment);
    kinds.find(|&kind| {
        caller_attrs.get_attribute(kind).map(|attribute| &attribute.value)
            != call_attrs.get_attribute(kind).map(|attribute| &attribute.value)
    })
}
