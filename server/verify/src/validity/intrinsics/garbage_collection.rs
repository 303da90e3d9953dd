//! Garbage collection intrinsics: roots, barriers and statepoints.

use irlens_ir::{AttributeValue, ConstantKind, InstId, Keyword, ModRef, Opcode, Type};

use super::call::{IntrinsicCall, find_alloca, verify_element_type_attr};
use crate::validity::CheckResult;

const STATEPOINT: Option<&str> = Some("llvm.experimental.gc.statepoint");
/// The index of the first argument of the call that a statepoint wraps.
const CALL_ARGS_BEGIN_INDEX: usize = 5;

pub fn verify_gc_intrinsic(intrinsic: &IntrinsicCall) -> CheckResult {
    if matches!(
        intrinsic.name,
        "gcroot" | "gcread" | "gcwrite" | "experimental.gc.statepoint" | "experimental.gc.result"
    ) {
        intrinsic.require_of_call(
            intrinsic.context.function.signature().gc.is_some(),
            "must be in a function that specifies a `gc` strategy",
        )?;
    }
    match intrinsic.name {
        "gcroot" => {
            let Some(root) = find_alloca(intrinsic, 0) else {
                return intrinsic.require_of_argument(false, 0, "must be an `alloca`");
            };
            intrinsic.require_of_argument(intrinsic.get_constant(1).is_some(), 1, "must be a constant")?;
            let is_pointer_alloca =
                intrinsic.context.function.as_alloca(root).is_some_and(|root| root.allocated_type().is_pointer());
            let has_metadata = intrinsic.get_constant(1).is_some_and(|metadata| metadata.kind != ConstantKind::Null);
            intrinsic.require_of_argument(
                is_pointer_alloca || has_metadata,
                1,
                "can be `null` only if the `alloca` has a pointer type",
            )
        }
        "experimental.gc.statepoint" => verify_statepoint(intrinsic),
        "experimental.gc.result" => {
            let ty = find_statepoint(intrinsic)?.and_then(|statepoint| get_wrapped_type(intrinsic, statepoint));
            let is_valid = !matches!(ty, Some(Type::Function(ty)) if ty.result != intrinsic.call.ty.result);
            intrinsic.require_of_call(is_valid, "must have the return type of the wrapped callee")
        }
        "experimental.gc.relocate" => verify_gc_relocate(intrinsic),
        _ => Ok(()),
    }
}

/// Without `elementtype`, a typed pointer has the wrapped function's type.
fn get_wrapped_type<'a>(intrinsic: &IntrinsicCall<'a, '_, '_>, statepoint: InstId) -> Option<&'a Type> {
    let function = intrinsic.context.function;
    let element_type = function[statepoint].call()?.attributes.get_param_attrs(2).get_type(Keyword::Elementtype);
    element_type.or_else(|| function.get_call_arguments(statepoint).get(2)?.ty.pointee())
}

fn verify_statepoint(intrinsic: &IntrinsicCall) -> CheckResult {
    let restricts_memory = intrinsic.call.attributes.function.iter().any(|attribute| match attribute.value {
        AttributeValue::Memory(effects) => {
            let outside_arguments = effects.inaccessible | effects.errno | effects.other;
            outside_arguments.is_empty() || !(outside_arguments | effects.argument).contains(ModRef::WRITE)
        }
        _ => matches!(attribute.kind, Keyword::Readnone | Keyword::Readonly | Keyword::Argmemonly),
    });
    intrinsic.require_of_call(!restricts_memory, "must be able to read and write all memory")?;
    intrinsic.require_of_argument(
        intrinsic.get_signed(1) >= Some(0),
        1,
        "(the number of patchable bytes) must not be negative",
    )?;
    if intrinsic.version.verifies_element_types() {
        verify_element_type_attr(intrinsic, 2)?;
    }
    let Some(Type::Function(wrapped)) = get_wrapped_type(intrinsic, intrinsic.context.id) else {
        return intrinsic.require_of_argument(false, 2, "must have a function type as its `elementtype`");
    };
    intrinsic.require_of_argument(
        !wrapped.variadic || wrapped.result == Type::Void,
        2,
        "can be a variadic function only if it returns `void`",
    )?;
    let count = intrinsic.get_unsigned(3).unwrap_or(0) as usize;
    let is_valid = count == wrapped.parameters.len() || wrapped.variadic && count > wrapped.parameters.len();
    intrinsic.require_of_argument(is_valid, 3, "must be the number of arguments of the wrapped call")?;
    intrinsic.require_at_most(4, 3)?;
    intrinsic.require_of_call(
        intrinsic.arguments.len() == CALL_ARGS_BEGIN_INDEX + count + 2,
        "must end with the wrapped call's arguments and two zeros",
    )?;
    for (index, expected) in wrapped.parameters.iter().enumerate() {
        intrinsic.require_of_argument(
            intrinsic.get_type(CALL_ARGS_BEGIN_INDEX + index) == expected,
            CALL_ARGS_BEGIN_INDEX + index,
            "must have the type of the wrapped callee's parameter",
        )?;
        let has_sret =
            intrinsic.call.attributes.get_param_attrs(CALL_ARGS_BEGIN_INDEX + index).has_attribute(Keyword::Sret);
        intrinsic.require_of_argument(
            !has_sret || !wrapped.variadic,
            CALL_ARGS_BEGIN_INDEX + index,
            "cannot be `sret` if the wrapped callee is variadic",
        )?;
    }
    (CALL_ARGS_BEGIN_INDEX + count..intrinsic.arguments.len()).try_for_each(|index| {
        intrinsic.require_of_argument(intrinsic.get_unsigned(index) == Some(0), index, "must be 0")
    })?;
    for usage in intrinsic.context.analyses.uses().get_inst_uses(intrinsic.context.id) {
        let user = &intrinsic.context.function[usage.user];
        let is_projection =
            matches!(user.intrinsic_name(), Some("llvm.experimental.gc.result" | "llvm.experimental.gc.relocate"));
        ensure!(
            is_projection || user.opcode == Opcode::Invalid,
            INTRINSIC,
            user.opcode_span,
            "only `llvm.experimental.gc.result` and `llvm.experimental.gc.relocate` can use a statepoint's token"
        );
    }
    Ok(())
}

/// The statepoint that produces the token argument; `None` if the token is `undef` or `poison`.
fn find_statepoint(intrinsic: &IntrinsicCall) -> CheckResult<Option<InstId>> {
    let (context, function) = (intrinsic.context, intrinsic.context.function);
    let is_undefined =
        intrinsic.get_constant(0).is_some_and(|token| matches!(token.kind, ConstantKind::Undef | ConstantKind::Poison));
    if is_undefined && intrinsic.version.has_undefined_statepoint_token() {
        return Ok(None);
    }
    let token = intrinsic.arguments.first().and_then(|token| token.value.as_inst());
    let statepoint = match token {
        Some(pad) if function[pad].opcode == Opcode::LandingPad && intrinsic.name.ends_with("relocate") => context
            .analyses
            .cfg()
            .get_unique_predecessor(function[pad].block)
            .and_then(|from| function.get_terminator(from)),
        direct => direct,
    };
    let is_valid =
        function.is_incomplete || statepoint.is_some_and(|inst| function[inst].intrinsic_name() == STATEPOINT);
    intrinsic.require_of_argument(
        is_valid,
        0,
        "must be the token of a statepoint, or the `landingpad` of an invoked statepoint",
    )?;
    Ok(statepoint)
}

fn verify_gc_relocate(intrinsic: &IntrinsicCall) -> CheckResult {
    let (function, result) = (intrinsic.context.function, &intrinsic.call.ty.result);
    intrinsic.require_of_call(result.scalar_type().is_pointer(), "must return a pointer or a vector of pointers")?;
    let Some(statepoint) = find_statepoint(intrinsic)? else { return Ok(()) };
    let Some(bundle) = function[statepoint].call().and_then(|call| call.get_operand_bundle("gc-live")) else {
        return Ok(());
    };
    let live = function.get_operands(statepoint).get(bundle.operands.clone()).unwrap_or_default();
    let get_live_value = |argument| live.get(intrinsic.get_unsigned(argument)? as usize);
    [1, 2].into_iter().try_for_each(|index| {
        intrinsic.require_of_argument(
            get_live_value(index).is_some(),
            index,
            "must be an index into the `gc-live` bundle",
        )
    })?;
    let (Some(base), Some(derived)) = (get_live_value(1), get_live_value(2)) else { return Ok(()) };
    intrinsic.require_of_argument(
        derived.ty.address_space() == result.address_space(),
        2,
        "must select a pointer in the address space of the result",
    )?;
    let has_same_shape = derived.ty.as_vector().is_some() == result.as_vector().is_some();
    intrinsic.require_of_argument(has_same_shape, 2, "must select a vector if and only if the result is a vector")?;
    if !intrinsic.version.verifies_relocated_pointers() {
        return Ok(());
    }
    // These two built-in strategies manage only address space 1.
    let is_restricted = matches!(function.signature().gc.as_deref(), Some(b"statepoint-example" | b"coreclr"));
    [(1, base), (2, derived)].into_iter().try_for_each(|(index, pointer)| {
        let is_managed = pointer.ty.address_space().is_some_and(|space| space == 1 || !is_restricted);
        intrinsic.require_of_argument(
            is_managed,
            index,
            "must select a pointer that the function's `gc` strategy manages",
        )
    })
}
