//! Resolves the name and type of an `llvm.*` function to an intrinsic of one LLVM version.

use std::rc::Rc;
use std::sync::Arc;

use irlens_ir::intrinsics::{Immediate, SignatureMismatch};
use irlens_ir::{FunctionType, Global, Intrinsic, LlvmVersion, ModuleContext, Name, Signature, Span};
use smallvec::SmallVec;

use super::legacy_signatures::{get_upgraded_name, is_upgraded};
use crate::validity::CheckResult;

const MAX_CACHED_RESOLUTION_COUNT: usize = 16;

#[derive(Clone)]
pub enum Resolution {
    /// The version has no such intrinsic, so a declaration is an ordinary function.
    Unknown,
    Valid(Intrinsic, Rc<[Immediate]>),
    /// A legacy signature, which the version upgrades as it parses the call.
    Upgraded(Intrinsic),
    Invalid(Intrinsic, SignatureMismatch),
}

impl Resolution {
    fn resolve_uncached(name: &str, ty: &FunctionType, version: LlvmVersion, module: &dyn ModuleContext) -> Resolution {
        let renamed = || Intrinsic::from_name_in(&get_upgraded_name(name)?, version);
        let Some(intrinsic) = Intrinsic::from_name_in(name, version).or_else(renamed) else {
            return Resolution::Unknown;
        };
        match intrinsic.match_type(ty) {
            Ok(_) => Resolution::Valid(intrinsic, intrinsic.iter_immediates().collect()),
            Err(_) if is_upgraded(name, intrinsic, ty, version, module) => Resolution::Upgraded(intrinsic),
            Err(mismatch) => Resolution::Invalid(intrinsic, mismatch),
        }
    }
}

/// The last few resolutions, the latest first.
#[derive(Default)]
pub struct ResolutionCache(SmallVec<(LlvmVersion, Name, Arc<FunctionType>, Resolution), MAX_CACHED_RESOLUTION_COUNT>);

impl ResolutionCache {
    pub fn resolve_intrinsic(
        &mut self,
        name: &Name,
        ty: &Arc<FunctionType>,
        version: LlvmVersion,
        module: &dyn ModuleContext,
    ) -> Resolution {
        if let Some(entry) = self.0.iter().find(|entry| entry.0 == version && entry.1 == *name && entry.2 == *ty) {
            return entry.3.clone();
        }
        let resolution = Resolution::resolve_uncached(name, ty, version, module);
        self.0.truncate(MAX_CACHED_RESOLUTION_COUNT - 1);
        self.0.insert(0, (version, name.clone(), ty.clone(), resolution.clone()));
        resolution
    }
}

/// Whether a wrong signature is reported at the declaration instead of at each call.
pub fn is_reported_at_declaration(module: &dyn ModuleContext) -> bool {
    module.version().is_exact && module.version().verifies_unused_intrinsics()
}

pub fn has_unknown_type(ty: &FunctionType) -> bool {
    ty.result.has_unknown() || ty.parameters.iter().any(|parameter| parameter.has_unknown())
}

pub fn verify_intrinsic_declaration(global: &Global, signature: &Signature, module: &dyn ModuleContext) -> CheckResult {
    if !is_reported_at_declaration(module) || has_unknown_type(&signature.ty) {
        return Ok(());
    }
    let Resolution::Invalid(intrinsic, mismatch) =
        Resolution::resolve_uncached(&global.name, &signature.ty, module.version().version, module)
    else {
        return Ok(());
    };
    let span = match mismatch {
        SignatureMismatch::Result => Some(global.type_span),
        SignatureMismatch::Parameter(index) => signature.parameter_spans.get(index).copied(),
        SignatureMismatch::Arity => None,
    };
    report_mismatch(intrinsic, &signature.ty, mismatch, span.unwrap_or(global.name_span))
}

pub fn report_mismatch(
    intrinsic: Intrinsic,
    ty: &FunctionType,
    mismatch: SignatureMismatch,
    span: Span,
) -> CheckResult {
    let found = match mismatch {
        SignatureMismatch::Result => "an incorrect return type".to_owned(),
        SignatureMismatch::Parameter(index) => {
            format_bounded!("the incorrect type `{}` for argument #{}", ty.parameters[index], index + 1)
        }
        SignatureMismatch::Arity => format_bounded!("the incorrect type `{ty}`"),
    };
    fail!(INTRINSIC, span, "intrinsic `{}` has {found}; expected {}", intrinsic.name(), intrinsic.format_signature())
}
