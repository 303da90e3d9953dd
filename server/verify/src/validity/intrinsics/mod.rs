//! Intrinsic calls: first the signature, then the rules of the individual intrinsic.
//!
//! Names, signatures and checks all differ between LLVM versions, so a call is verified for one version at a time.

mod amdgpu;
mod arguments;
mod assume_bundles;
mod call;
mod coroutines;
mod floating_point;
mod funclets;
mod garbage_collection;
mod immargs;
mod legacy_signatures;
mod preallocated;
pub mod signatures;
mod vectors;

use irlens_ir::intrinsics::{SignatureMismatch, is_legacy_name};
use irlens_ir::parse::rules::OLDER_IR;
use irlens_ir::{
    Call, Feature, Finding, FunctionType, Global, LlvmVersion, ModuleVersion, Opcode, Signature, Span, Type,
};

use super::callee::with_callee_declaration;
use super::inst_context::{InstContext, get_typed_operand_span};
use super::types::TypePropertiesCache;
use super::{CheckResult, CheckResultExt};
use arguments::visit_intrinsic_call;
use call::IntrinsicCall;
use funclets::{FuncletBlocks, verify_funclet_bundle};
use immargs::{verify_explicit_immargs, verify_immarg};
use legacy_signatures::{is_remangled, is_replaced_by_upgrade, verify_legacy_name_call, verify_upgraded_call};
use signatures::{Resolution, ResolutionCache, has_unknown_type, is_reported_at_declaration, report_mismatch};
use vectors::verify_splice_index;

/// Caches shared by the intrinsic calls of one function.
#[derive(Default)]
pub struct IntrinsicCache {
    resolutions: ResolutionCache,
    funclet_blocks: FuncletBlocks,
}

const INVOKABLE_INTRINSICS: &[&str] = &[
    "donothing",
    "seh.try.begin",
    "seh.try.end",
    "seh.scope.begin",
    "seh.scope.end",
    "coro.resume",
    "coro.destroy",
    "coro.await.suspend.void",
    "coro.await.suspend.bool",
    "coro.await.suspend.handle",
    "experimental.patchpoint",
    "experimental.patchpoint.void",
    "experimental.gc.statepoint",
    "experimental.patchpoint.i64",
    "wasm.rethrow",
];

pub fn verify_intrinsic_call(
    context: &InstContext,
    call: &Call,
    cache: &mut IntrinsicCache,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    let Some((callee, signature)) = call.callee.as_ref().and_then(|callee| Some((callee, callee.signature()?))) else {
        return Ok(());
    };
    if has_unknown_type(&signature.ty) {
        return Ok(());
    }
    let (name, arguments, module_version) =
        (&callee.name["llvm.".len()..], context.function.get_call_arguments(context.id), context.module.version());
    let intrinsic = IntrinsicCall { context, call, name, arguments, version: module_version };
    if call.ty != signature.ty {
        if is_replaced_by_upgrade(callee, &call.ty, context.module) {
            return Ok(());
        }
        let result = verify_declared_type(context, call, &signature.ty, intrinsic.callee_span())
            .map_finding(|finding| with_callee_declaration(finding, call));
        if context.inst.is_debug() && signature.intrinsic.is_some() && result.is_err() {
            // The conversion to a debug record ignores the types, but a missing operand makes the record invalid.
            context.features.gate_on_feature(Feature::MISMATCHED_DEBUG_CALL, result)?;
            let required_count = if name == "dbg.value" { 3 } else { signature.ty.parameters.len() };
            return verify_debug_operand_count(&intrinsic, required_count);
        }
        if call.ty.parameters == signature.ty.parameters && is_remangled(callee) {
            context.features.gate_on_feature(Feature::MISMATCHED_REMANGLED_RESULT, result)?;
        } else {
            result?;
        }
    }
    let mut verify_in_version = |version| {
        let resolution = cache.resolutions.resolve_intrinsic(&callee.name, &signature.ty, version, context.module);
        let intrinsic = IntrinsicCall { version: ModuleVersion { version, is_exact: true }, ..intrinsic };
        let verified = verify_resolved_call(intrinsic, callee, signature, &resolution, &cache.funclet_blocks, types);
        (verified, matches!(resolution, Resolution::Valid(..)))
    };
    let (Err(error), _) =
        verify_in_version(if module_version.is_exact { module_version.version } else { LlvmVersion::LATEST })
    else {
        return Ok(());
    };
    if module_version.is_exact {
        return Err(error);
    }
    let mut oldest_error = None;
    for version in LlvmVersion::iter_descending().skip(1).filter(|&version| may_parse(&intrinsic, callee, version)) {
        match verify_in_version(version) {
            (Ok(()), _) => {
                let message = format!("no LLVM after {version} accepts this call: {}", error.message);
                context.features.record_info(Finding {
                    rule: &OLDER_IR,
                    severity: OLDER_IR.severity,
                    message,
                    ..*error
                });
                return Ok(());
            }
            (Err(finding), true) => oldest_error = Some(finding),
            (Err(_), false) => {}
        }
    }
    // The oldest version with this signature has the fewest checks, so its error also applies to later versions.
    Err(oldest_error.unwrap_or(error))
}

fn verify_debug_operand_count(intrinsic: &IntrinsicCall, required_count: usize) -> CheckResult {
    let (name, count) = (intrinsic.name, intrinsic.arguments.len());
    ensure!(
        count >= required_count,
        DEBUG_INFO,
        intrinsic.call.arguments_span,
        "`llvm.{name}` takes {required_count} arguments, found {count}"
    );
    Ok(())
}

fn is_declared(callee: &Global) -> bool {
    !callee.name_span.is_empty()
}

/// Whether `version` has the syntax of the call, of its caller's signature, and of the module's version markers.
fn may_parse(intrinsic: &IntrinsicCall, callee: &Global, version: LlvmVersion) -> bool {
    let is_opaque_pointer = |ty: &Type| ty.scalar_type().is_pointer() && ty.scalar_type().pointee().is_none();
    let has_opaque_pointer = |ty: &FunctionType| ty.parameters.iter().chain([&ty.result]).any(is_opaque_pointer);
    !intrinsic.context.module.syntax_versions().starts_after(version)
        && (is_declared(callee) || Feature::UNDECLARED_INTRINSICS.is_accepted_by(version))
        && (Feature::OPAQUE_POINTERS.is_accepted_by(version)
            || !has_opaque_pointer(&intrinsic.call.ty)
                && !has_opaque_pointer(&intrinsic.context.function.signature().ty))
}

fn verify_resolved_call(
    mut intrinsic: IntrinsicCall,
    callee: &Global,
    signature: &Signature,
    resolution: &Resolution,
    funclet_blocks: &FuncletBlocks,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    let (context, call, version) = (intrinsic.context, intrinsic.call, intrinsic.version);
    let may_upgrade = is_declared(callee) || version.upgrades_undeclared_intrinsics();
    match *resolution {
        Resolution::Unknown => {
            let is_known = is_declared(callee)
                || may_upgrade && is_legacy_name(&callee.name)
                || context.module.version().is_exact && version.declares_unknown_intrinsics();
            intrinsic.require_of_call(
                is_known,
                format_args!("is not an intrinsic in LLVM {}, so it must be declared", version.version),
            )?;
            verify_call_opcode(&intrinsic)?;
            // The upgrade turns the index into an offset.
            if version.verifies_splice_offset()
                && intrinsic.name.trim_start_matches("experimental.").starts_with("vector.splice")
            {
                return verify_splice_index(&intrinsic);
            }
            if is_legacy_name(&callee.name) {
                verify_legacy_name_call(&intrinsic)
            } else {
                verify_explicit_immargs(&intrinsic, callee, signature)
            }
        }
        Resolution::Valid(id, ref immediates) => {
            intrinsic.name = &id.name()["llvm.".len()..];
            verify_call_opcode(&intrinsic)?;
            immediates.iter().try_for_each(|&immediate| verify_immarg(&intrinsic, immediate))?;
            if intrinsic.name.starts_with("objc.") {
                return verify_funclet_bundle(&intrinsic, funclet_blocks);
            }
            visit_intrinsic_call(&intrinsic, types)
        }
        Resolution::Upgraded(id) => {
            intrinsic.name = &id.name()["llvm.".len()..];
            intrinsic.require_of_call(may_upgrade, "must be declared to use this legacy signature")?;
            verify_upgraded_call(&intrinsic)
        }
        Resolution::Invalid(..) if is_declared(callee) && is_reported_at_declaration(context.module) => Ok(()),
        Resolution::Invalid(id, mismatch) => {
            let span = match mismatch {
                SignatureMismatch::Result => Some(call.type_span),
                SignatureMismatch::Parameter(index) => intrinsic.arguments.get(index).map(get_typed_operand_span),
                SignatureMismatch::Arity => None,
            };
            report_mismatch(id, &signature.ty, mismatch, span.unwrap_or(intrinsic.callee_span()))
                .map_finding(|finding| with_callee_declaration(finding, call))
        }
    }
}

fn verify_call_opcode(intrinsic: &IntrinsicCall) -> CheckResult {
    match intrinsic.context.inst.opcode {
        Opcode::Invoke => {
            let may_be_invoked = match intrinsic.name {
                "wasm.throw" => intrinsic.version.has_invokable_wasm_throw(),
                "fake.use" => intrinsic.version.has_invokable_fake_use(),
                name => INVOKABLE_INTRINSICS.contains(&name),
            };
            intrinsic.require_of_call(may_be_invoked, "cannot be invoked; use `call`")
        }
        Opcode::CallBr => {
            let is_supported = intrinsic.name == "amdgcn.kill" && intrinsic.version.has_intrinsic_callbr();
            intrinsic.require_of_call(is_supported, "cannot be the callee of `callbr`")?;
            intrinsic.require_of_call(intrinsic.call.bundles.is_empty(), "cannot have operand bundles in a `callbr`")
        }
        _ => Ok(()),
    }
}

/// Unlike an ordinary function, an intrinsic must be called with its declared function type.
fn verify_declared_type(context: &InstContext, call: &Call, declared: &FunctionType, span: Span) -> CheckResult {
    // LLVM converts such a call to a debug record and ignores its return type.
    if context.inst.is_debug() && call.ty.parameters == declared.parameters {
        return Ok(());
    }
    let found = &call.ty.result;
    ensure!(
        !found.conflicts_with(&declared.result),
        INTRINSIC,
        call.type_span,
        "intrinsic called with an incorrect return type: expected `{}`, found `{found}`",
        declared.result
    );
    for (argument, expected) in context.function.get_call_arguments(context.id).iter().zip(&declared.parameters) {
        ensure!(
            argument.ty == *expected,
            INTRINSIC,
            get_typed_operand_span(argument),
            "intrinsic called with an incorrect argument type: expected `{expected}`, found `{}`",
            argument.ty
        );
    }
    fail!(
        INTRINSIC,
        span,
        "intrinsic called with an incompatible signature: expected `{declared}`, found `{}`",
        call.ty
    )
}
