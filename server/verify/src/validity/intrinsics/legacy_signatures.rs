//! The legacy intrinsic names and signatures that LLVM's AutoUpgrade rewrites during parsing.

use irlens_ir::intrinsics::is_legacy_name;
use irlens_ir::{FunctionType, Global, Intrinsic, LlvmVersion, ModuleContext, ModuleVersion, Type, is_numbered};

use super::call::IntrinsicCall;
use crate::validity::CheckResult;
use crate::validity::types::get_element_count;

/// Prefixes of the names whose signatures from earlier supported versions are upgraded.
const UPGRADED_PREFIXES: &str = "lifetime. masked.load masked.store masked.gather masked.scatter \
    amdgcn.wmma.f32.16x16x4. amdgcn.wmma.f32.16x16x32. \
    amdgcn.wmma.f16.16x16x32. amdgcn.wmma.bf16 \
    nvvm.fma.rn. nvvm.fmax. nvvm.fmin. nvvm.neg. nvvm.mapa.shared.cluster nvvm.cp.async.bulk. \
    riscv.aes32 riscv.sha256 riscv.sm3p riscv.sm4 \
    x86.avx10.vpdp x86.avx2.vpdp x86.avx512.vpdp x86.avx512bf16.";

/// Prefixes of the names whose legacy signatures predate the intrinsic table. AutoUpgrade barely inspects their types.
const UNVERIFIED_PREFIXES: &str = "dbg. aarch64.neon.bfdot aarch64.neon.bfm aarch64.sve.addqv \
    amdgcn.atomic.dec amdgcn.atomic.inc arm.mve.vctp64 arm.neon.bfdot arm.neon.bfm arm.neon.vst nvvm.abs. \
    x86.avx.dp.ps.256 x86.avx2.mpsadbw x86.avx512.mask.cmp.p x86.rdtscp x86.sse41.dpp x86.sse41.insertps \
    x86.sse41.mpsadbw x86.sse41.ptest x86.xop.vfrcz.s x86.xop.vpermil2";

/// The name after the upgrade of an intrinsic that is no longer experimental.
pub fn get_upgraded_name(name: &str) -> Option<String> {
    let rest = name.strip_prefix("llvm.experimental.").filter(|_| is_legacy_name(name))?;
    Some(format!("llvm.{rest}"))
}

/// Whether `version` upgrades a function `name` of type `ty`, which is not a type of `intrinsic`.
pub fn is_upgraded(
    name: &str,
    intrinsic: Intrinsic,
    ty: &FunctionType,
    version: LlvmVersion,
    module: &dyn ModuleContext,
) -> bool {
    let has_prefix = |prefixes: &str| prefixes.split(' ').any(|prefix| name["llvm.".len()..].starts_with(prefix));
    let is_earlier_signature = || {
        let earlier_versions = LlvmVersion::iter_descending().filter(|&earlier| earlier < version);
        earlier_versions
            .filter_map(|earlier| Intrinsic::from_name_in(name, earlier))
            .any(|legacy| legacy.match_type(ty).is_ok())
    };
    let matches_signature = |result: Type, parameters: Vec<Type>| {
        intrinsic.match_type(&FunctionType { result, parameters, variadic: ty.variadic }).is_ok()
    };
    let matches_without = |index: usize| {
        matches_signature(ty.result.clone(), [&ty.parameters[..index], &ty.parameters[index + 1..]].concat())
    };
    let matches_with = |added: &[Type]| matches_signature(ty.result.clone(), [&ty.parameters[..], added].concat());
    match (&intrinsic.name()["llvm.".len()..], &ty.parameters[..]) {
        ("coro.end", [Type::Pointer(..), Type::I1]) => matches!(ty.result, Type::Void | Type::I1),
        ("ctlz" | "cttz" | "amdgcn.wmma.i32.16x16x64.iu8" | "amdgcn.swmmac.i32.16x16x128.iu8", _)
            if matches_with(&[Type::I1]) =>
        {
            true
        }
        ("lifetime.start" | "lifetime.end", [_]) => {
            name.ends_with(".i64") && ModuleVersion { version, is_exact: true }.upgrades_pointerless_lifetime()
        }
        ("objectsize", [_, _]) => matches_with(&[Type::I1, Type::I1]),
        ("objectsize", [_, _, _]) => matches_with(&[Type::I1]),
        ("ptr.annotation" | "var.annotation", [_, text, _, _]) => matches_with(std::slice::from_ref(text)),
        ("lifetime.start" | "lifetime.end", [_, _]) => matches_without(0),
        ("memcpy" | "memmove" | "memset", [_, _, _, _, _]) => matches_without(3),
        _ if has_prefix(UNVERIFIED_PREFIXES) || has_prefix(UPGRADED_PREFIXES) && is_earlier_signature() => true,
        // The predicate for two 64-bit lanes had four elements.
        _ if has_prefix("arm.mve. arm.cde.") && name.ends_with(".v4i1") && name.contains(".v2i64") => true,
        // Multiple return values could once be an identified struct.
        _ => module
            .get_struct_type(&ty.result)
            .is_some_and(|body| matches_signature(Type::new_struct(body.fields.clone()), ty.parameters.clone())),
    }
}

/// Whether an upgrade replaces a call of type `ty` to `callee`, so that the declared type does not matter.
pub fn is_replaced_by_upgrade(callee: &Global, ty: &FunctionType, module: &dyn ModuleContext) -> bool {
    let Some(intrinsic) = Intrinsic::from_name_in(&callee.name, LlvmVersion::LATEST) else {
        return is_legacy_name(&callee.name);
    };
    is_remangled(callee) && is_upgraded(&callee.name, intrinsic, ty, LlvmVersion::LATEST, module)
}

/// Whether `callee` has a valid signature but not the name suffix for it, so that the upgrade renames it.
pub fn is_remangled(callee: &Global) -> bool {
    let get_mangled_name = || {
        let intrinsic = Intrinsic::from_name_in(&callee.name, LlvmVersion::LATEST)?;
        Some(intrinsic.get_mangled_name(&intrinsic.match_type(&callee.signature()?.ty).ok()?))
    };
    get_mangled_name().is_some_and(|name| name != callee.name.as_str())
}

/// Verifies the preconditions of upgrading a call to a removed intrinsic.
pub fn verify_legacy_name_call(intrinsic: &IntrinsicCall) -> CheckResult {
    match intrinsic.name {
        "x86.sse2.pshufl.w" | "x86.sse2.pshufh.w" => intrinsic.require_of_call(
            get_element_count(&intrinsic.call.ty.result).is_some_and(|(count, _)| count.is_multiple_of(8)),
            "must return a vector whose element count is a multiple of 8",
        ),
        _ => Ok(()),
    }
}

/// Verifies the preconditions of upgrading a call with a legacy signature.
pub fn verify_upgraded_call(intrinsic: &IntrinsicCall) -> CheckResult {
    let context = intrinsic.context;
    match intrinsic.name {
        "coro.end" if intrinsic.version.has_void_coro_end() && intrinsic.call.ty.result != Type::Void => {
            let is_unused =
                is_numbered(&context.inst.name.text) && context.analyses.uses().get_inst_uses(context.id).is_empty();
            intrinsic.require_of_call(is_unused, "no longer returns a value, so its result cannot be named or used")
        }
        name if name.starts_with("masked.") => verify_masked_alignment(intrinsic),
        _ => Ok(()),
    }
}

/// Verifies the legacy alignment argument, which the `align` attribute has replaced.
pub fn verify_masked_alignment(intrinsic: &IntrinsicCall) -> CheckResult {
    let index = if intrinsic.call.ty.result == Type::Void { 2 } else { 1 };
    let allows_zero = matches!(intrinsic.name, "masked.gather" | "masked.scatter");
    let is_valid =
        intrinsic.get_unsigned(index).is_some_and(|align| align.is_power_of_two() || align == 0 && allows_zero);
    intrinsic.require_of_argument(is_valid, index, "(the alignment) must be a power of two")
}
