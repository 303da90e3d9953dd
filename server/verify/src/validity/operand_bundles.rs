//! Operand bundles.

use irlens_ir::{Call, Feature, Finding, Keyword, Opcode, Operand, OperandBundle, Type, format_excerpt};

use super::callee::has_fn_attr;
use super::inst_context::InstContext;
use super::{CheckResult, rules};

const ARC_ATTACHED_FUNCTIONS: &[&str] =
    &["retainAutoreleasedReturnValue", "claimAutoreleasedReturnValue", "unsafeClaimAutoreleasedReturnValue"];

const UNIQUE_BUNDLE_TAGS: &[&[u8]] = &[
    b"deopt",
    b"gc-transition",
    b"funclet",
    b"cfguardtarget",
    b"ptrauth",
    b"kcfi",
    b"preallocated",
    b"gc-live",
    b"clang.arc.attachedcall",
    b"convergencectrl",
];

pub fn verify_operand_bundles(context: &InstContext, call: &Call) -> CheckResult {
    let mut first_spans = [None; UNIQUE_BUNDLE_TAGS.len()];
    for bundle in &call.bundles {
        let operands = context.operands.get(bundle.operands.clone()).unwrap_or_default();
        let Some(kind) = UNIQUE_BUNDLE_TAGS.iter().position(|tag| **tag == *bundle.tag) else { continue };
        let result = match first_spans[kind].replace(bundle.span) {
            Some(first) => {
                let message = format!("multiple `{}` operand bundles on one call", format_excerpt(&bundle.tag));
                Err(Finding::new(&rules::BUNDLE, bundle.span, message).with_related(first, "first occurrence").into())
            }
            None => verify_bundle_operands(context, call, bundle, operands),
        };
        match get_unverified_bundle_feature(&bundle.tag) {
            Some(feature) => context.features.gate_on_feature(feature, result)?,
            None => result?,
        }
    }
    Ok(())
}

/// The versions that predate `tag`, and therefore accept any bundle with it.
fn get_unverified_bundle_feature(tag: &[u8]) -> Option<Feature> {
    match tag {
        b"ptrauth" => Some(Feature::INVALID_PTRAUTH_BUNDLE),
        b"kcfi" => Some(Feature::INVALID_KCFI_BUNDLE),
        b"convergencectrl" => Some(Feature::INVALID_CONVERGENCE_BUNDLE),
        _ => None,
    }
}

fn verify_bundle_operands(
    context: &InstContext,
    call: &Call,
    bundle: &OperandBundle,
    operands: &[Operand],
) -> CheckResult {
    let is_i32 =
        |operand: &Operand| operand.ty == Type::I32 && context.function.get_constant_int(operand.value).is_some();
    let single_operand = if let [single_operand] = operands { Some(single_operand) } else { None };
    let defining_inst = single_operand.and_then(|single_operand| context.get_defining_inst(single_operand.value));
    let (is_valid, expected) = match &*bundle.tag {
        b"funclet" => {
            let is_pad = defining_inst.is_some_and(|pad| matches!(pad.opcode, Opcode::CatchPad | Opcode::CleanupPad));
            (is_pad, "one `catchpad` or `cleanuppad`")
        }
        b"cfguardtarget" => (single_operand.is_some(), "one operand"),
        b"convergencectrl" => (single_operand.is_some_and(|token| token.ty == Type::Token), "one token"),
        b"kcfi" => (single_operand.is_some_and(is_i32), "one `i32` constant"),
        b"ptrauth" => {
            let is_direct = call.callee.as_ref().is_some_and(|callee| callee.signature().is_some());
            ensure!(!is_direct, BUNDLE, bundle.span, "a direct call cannot have a `ptrauth` operand bundle");
            (
                matches!(operands, [key, discriminator] if is_i32(key) && discriminator.ty == Type::I64),
                "an `i32` constant key and an `i64` discriminator",
            )
        }
        b"preallocated" => {
            let is_setup =
                defining_inst.and_then(|setup| setup.intrinsic_name()) == Some("llvm.call.preallocated.setup");
            (is_setup, "one token from `llvm.call.preallocated.setup`")
        }
        b"clang.arc.attachedcall" => {
            let result = &call.ty.result;
            let has_valid_return_type =
                result.is_pointer() || *result == Type::Void && has_fn_attr(call, Keyword::Noreturn);
            ensure!(
                has_valid_return_type,
                BUNDLE,
                bundle.span,
                "a call with this operand bundle must return a pointer, or be `void` and `noreturn`"
            );
            let function = single_operand
                .and_then(|single_operand| context.function.get_constant(single_operand.value)?.as_global());
            let is_valid = function.is_some_and(|function| {
                let name = function.name.strip_prefix("llvm.objc.").or_else(|| function.name.strip_prefix("objc_"));
                function.signature().is_some() && name.is_some_and(|name| ARC_ATTACHED_FUNCTIONS.contains(&name))
            });
            (is_valid, "the function that retains or claims an autoreleased value")
        }
        _ => return Ok(()),
    };
    ensure!(
        is_valid,
        BUNDLE,
        bundle.span,
        "a `{}` operand bundle must contain {expected}",
        format_excerpt(&bundle.tag)
    );
    Ok(())
}
