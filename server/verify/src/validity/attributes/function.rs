//! Function attributes on functions, call sites and attribute groups.

use irlens_ir::Keyword::{
    self, Align, Allockind, Allocsize, Alwaysinline, DenormalFpenv, Memory, Minsize, Noinline, Optdebug, Optnone,
    Optsize, Preallocated, Readnone, Readonly, SanitizeRealtime, SanitizeRealtimeBlocking, Speculatable, VscaleRange,
    Writable,
};
use irlens_ir::{AttributeList, AttributeValue, Attributes, Call, Feature, Global, ModRef, Span, format_excerpt};

use super::owner::AttributeOwner;
use super::position::{AttributePosition, verify_attribute_position};
use super::sets::{get_attribute_span, verify_mutually_exclusive};
use super::strings::{verify_string_attrs, verify_target_features};
use crate::validity::CheckResult;
use crate::validity::features::FeatureChecker;
use crate::validity::types::TypePropertiesCache;

pub fn verify_call_site_attrs(
    call: &Call,
    callee: Option<&Global>,
    owner: &AttributeOwner,
    types: &TypePropertiesCache,
) -> CheckResult {
    let set = &call.attributes.function;
    if set.is_empty() {
        return Ok(());
    }

    let may_speculate = || {
        callee
            .and_then(|callee| callee.signature())
            .is_some_and(|callee| callee.attributes.function.has_attribute(Speculatable))
    };
    let is_preallocated_arg = || callee.is_some_and(|callee| callee.name == "llvm.call.preallocated.arg");
    ensure!(
        !set.has_attribute(Align),
        ATTRIBUTE,
        get_attribute_span(set, Align),
        "attribute `align` does not apply to a call site"
    );
    ensure!(
        !set.has_attribute(Speculatable) || may_speculate(),
        ATTRIBUTE,
        get_attribute_span(set, Speculatable),
        "attribute `speculatable` on a call site requires a `speculatable` callee"
    );
    ensure!(
        !set.has_attribute(Preallocated) || is_preallocated_arg(),
        ATTRIBUTE,
        get_attribute_span(set, Preallocated),
        "`preallocated` as a call site attribute is allowed only on `llvm.call.preallocated.arg`"
    );
    ensure!(
        !set.has_attribute(DenormalFpenv),
        ATTRIBUTE,
        get_attribute_span(set, DenormalFpenv),
        "attribute `denormal_fpenv` does not apply to a call site"
    );
    verify_function_attrs(&call.attributes, owner, types)
}

pub fn verify_function_attrs(list: &AttributeList, owner: &AttributeOwner, types: &TypePropertiesCache) -> CheckResult {
    let set = &list.function;
    set.inline_attributes()
        .iter()
        .filter(|attribute| attribute.kind != Align)
        .try_for_each(|attribute| verify_attribute_position(attribute, AttributePosition::Function))?;
    const EXCLUSIVE: &[&[Keyword]] = &[
        &[Noinline, Alwaysinline],
        &[Optnone, Optsize, Optdebug],
        &[Optnone, Minsize, Optdebug],
        &[SanitizeRealtime, SanitizeRealtimeBlocking],
    ];
    EXCLUSIVE.iter().try_for_each(|kinds| verify_mutually_exclusive(set, kinds))?;
    ensure!(
        !set.has_attribute(Optnone) || set.has_attribute(Noinline),
        ATTRIBUTE,
        get_attribute_span(set, Optnone),
        "attribute `optnone` requires `noinline`"
    );
    for kind in [Memory, Allocsize, Allockind, VscaleRange] {
        if let Some(attribute) = set.get_attribute(kind) {
            verify_attribute_argument(
                kind,
                &attribute.value,
                list,
                owner,
                get_attribute_span(set, kind),
                types.features,
            )?;
        }
    }
    if let Some(kind) = [Readnone, Readonly].into_iter().find(|&kind| set.has_attribute(kind)) {
        let has_writable = list.parameters.iter().any(|parameter| parameter.has_attribute(Writable));
        ensure!(
            !has_writable,
            ATTRIBUTE,
            get_attribute_span(set, kind),
            "attribute `{kind}` is incompatible with a `writable` parameter"
        );
    }
    verify_target_features(set.inline_strings(), types.features)?;
    verify_string_attrs(set, owner, types.module, types.features)
}

fn verify_attribute_argument(
    kind: Keyword,
    value: &AttributeValue,
    list: &AttributeList,
    owner: &AttributeOwner,
    span: Span,
    features: &FeatureChecker,
) -> CheckResult {
    match (kind, value) {
        (_, AttributeValue::Memory(effects)) => {
            let is_valid = effects.argument.contains(ModRef::WRITE)
                || !list.parameters.iter().any(|set| set.has_attribute(Writable));
            ensure!(
                is_valid,
                ATTRIBUTE,
                span,
                "a `writable` parameter is incompatible with `memory` without `argmem: write`"
            );
        }
        (Allocsize, &AttributeValue::Pair(size, count)) => {
            ensure!(Some(size) != count, ATTRIBUTE, span, "the two parameter indices of `allocsize` must differ");
            for index in count.into_iter().chain([size]).map(|index| index as usize) {
                let is_valid = index < owner.fixed_parameter_count
                    && (owner.get_parameter_type)(index).is_some_and(|ty| ty.is_integer());
                ensure!(is_valid, ATTRIBUTE, span, "`allocsize` index {index} must refer to an integer parameter");
            }
        }
        (VscaleRange, &AttributeValue::Pair(min, max)) => {
            let max = max.filter(|&max| max != 0).unwrap_or(min);
            ensure!(
                (1..=max).contains(&min),
                ATTRIBUTE,
                span,
                "the `vscale_range` minimum must be greater than 0 and not greater than the maximum"
            );
            if !min.is_power_of_two() || !max.is_power_of_two() {
                features.require_feature(Feature::UNEVEN_VSCALE_RANGE, span)?;
            }
        }
        (Allockind, AttributeValue::Text(text)) => verify_alloc_kind(text, span)?,
        _ => {}
    }
    Ok(())
}

fn verify_alloc_kind(text: &[u8], span: Span) -> CheckResult {
    const ALLOC_KINDS: [&[u8]; 6] = [b"alloc", b"realloc", b"free", b"uninitialized", b"zeroed", b"aligned"];
    let iter_kinds = || text.split(|&byte| byte == b',');
    if let Some(unknown) = iter_kinds().find(|kind| !ALLOC_KINDS.contains(kind)) {
        fail!(ATTRIBUTE, span, "unknown `allockind` `{}`", format_excerpt(unknown));
    }
    let [alloc, realloc, free, uninitialized, zeroed, aligned] =
        ALLOC_KINDS.map(|known| u8::from(iter_kinds().any(|kind| kind == known)));
    ensure!(
        alloc + realloc + free == 1,
        ATTRIBUTE,
        span,
        "`allockind` requires exactly one of `alloc`, `realloc` and `free`"
    );
    ensure!(
        free == 0 || uninitialized + zeroed + aligned == 0,
        ATTRIBUTE,
        span,
        "`allockind` `free` does not allow `uninitialized`, `zeroed` or `aligned`"
    );
    ensure!(uninitialized + zeroed < 2, ATTRIBUTE, span, "`allockind` cannot be both `uninitialized` and `zeroed`");
    Ok(())
}

/// An attribute group contains function attributes. Its `align` sets the alignment of the functions that use it.
pub fn verify_attribute_group(group: &Attributes, features: &FeatureChecker) -> CheckResult {
    group
        .inline_attributes()
        .iter()
        .filter(|attribute| attribute.kind != Align)
        .try_for_each(|attribute| verify_attribute_position(attribute, AttributePosition::Function))?;
    verify_target_features(group.inline_strings(), features)
}
