//! Return and parameter attributes.

use irlens_ir::Keyword::{self, *};
use irlens_ir::{Attribute, AttributeList, AttributeValue, Attributes, Feature, Finding, Type};

use super::owner::AttributeOwner;
use super::position::{AttributePosition, verify_attribute_position};
use super::sets::verify_mutually_exclusive;
use crate::validity::types::{
    TypeProperties, TypePropertiesCache, get_scalar_size_in_bits, is_supported_floating_point_type,
};
use crate::validity::{CheckResult, rules};

pub fn verify_attribute_list(
    list: &AttributeList,
    owner: &AttributeOwner,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    verify_parameter_attrs(&list.result, owner.return_type, AttributePosition::Return, types)?;
    for (index, set) in list.parameters.iter().enumerate() {
        let Some(ty) = (owner.get_parameter_type)(index) else { break };
        verify_parameter_attrs(set, ty, AttributePosition::Parameter, types)?;
        set.inline_attributes()
            .iter()
            .try_for_each(|attribute| verify_parameter_attr_in_signature(attribute, index, list, owner))?;
    }
    Ok(())
}

fn verify_parameter_attr_in_signature(
    attribute: &Attribute,
    index: usize,
    list: &AttributeList,
    owner: &AttributeOwner,
) -> CheckResult {
    let Attribute { kind, span, .. } = *attribute;
    let is_fixed = index < owner.fixed_parameter_count;
    if (matches!(kind, Nest | Returned) || is_fixed && matches!(kind, Sret | Swiftself | Swiftasync | Swifterror))
        && let Some(first) = list.parameters[..index].iter().find_map(|earlier| earlier.get_attribute(kind))
    {
        let finding = Finding::new(&rules::ATTRIBUTE, span, format!("more than one parameter has attribute `{kind}`"));
        return Err(finding.with_related(first.span, "first occurrence").into());
    }
    let (is_valid, rule) = match kind {
        Immarg => (owner.is_intrinsic || !is_fixed, "applies only to intrinsics"),
        Elementtype => {
            (owner.is_intrinsic || owner.is_inline_asm || !is_fixed, "applies only to intrinsics and inline assembly")
        }
        // The variadic arguments of a statepoint are those of the call that it wraps.
        Sret => {
            (if is_fixed { index < 2 } else { owner.is_intrinsic }, "must be on the first or second fixed parameter")
        }
        Inalloca => (
            index + 1 == owner.fixed_parameter_count || (owner.get_parameter_type)(index + 1).is_none(),
            "must be on the last parameter",
        ),
        Returned => (
            (owner.get_parameter_type)(index).is_none_or(|ty| can_losslessly_bitcast(ty, owner.return_type)),
            "requires the parameter type to match the return type",
        ),
        _ => return Ok(()),
    };
    ensure!(is_valid, ATTRIBUTE, span, "attribute `{kind}` {rule}");
    Ok(())
}

fn can_losslessly_bitcast(lhs: &Type, rhs: &Type) -> bool {
    let get_vector_bits = |ty: &Type| {
        ty.as_vector().map(|vector| u64::from(vector.length) * u64::from(get_scalar_size_in_bits(ty).unwrap_or(0)))
    };
    !lhs.conflicts_with(rhs) || get_vector_bits(lhs).is_some() && get_vector_bits(lhs) == get_vector_bits(rhs)
}

fn verify_parameter_attrs(
    set: &Attributes,
    ty: &Type,
    position: AttributePosition,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    for attribute in set.inline_attributes() {
        if attribute.kind == Elementtype && position == AttributePosition::Return {
            types.features.require_feature(Feature::ELEMENTTYPE_ON_RESULT, attribute.span)?;
        } else {
            verify_attribute_position(attribute, position)?;
        }
        if !ty.has_unknown() {
            verify_type_compatibility(attribute, ty)?;
        }
        verify_attribute_argument(attribute, types)?;
    }
    if set.inline_attributes().len() < 2 {
        return Ok(());
    }
    if set.has_attribute(Immarg)
        && let Some(other) = set.inline_attributes().iter().find(|attribute| !matches!(attribute.kind, Immarg | Range))
    {
        return verify_mutually_exclusive(set, &[Immarg, other.kind]);
    }
    const EXCLUSIVE: &[&[Keyword]] = &[
        &[Byval, Inalloca, Preallocated, Inreg, Nest, Byref],
        &[Byval, Inalloca, Preallocated, Sret, Nest, Byref],
        &[Inalloca, Readonly],
        &[Sret, Returned],
        &[Zeroext, Signext],
        &[Readnone, Readonly, Writeonly],
        &[Writable, Readnone, Readonly],
    ];
    let is_common = |attribute: &Attribute| {
        matches!(attribute.kind, Noundef | Nonnull | Align | Dereferenceable | Noalias | Captures)
    };
    if set.inline_attributes().iter().filter(|attribute| !is_common(attribute)).count() < 2 {
        return Ok(());
    }
    EXCLUSIVE.iter().try_for_each(|kinds| verify_mutually_exclusive(set, kinds))
}

fn verify_type_compatibility(attribute: &Attribute, ty: &Type) -> CheckResult {
    let Attribute { kind, span, .. } = *attribute;
    let (is_valid, expected) = match (kind, &attribute.value) {
        (Noundef, _) => (*ty != Type::Void, "a non-void value"),
        (Signext | Zeroext, _) if ty.is_byte() => return Ok(()),
        (Signext | Zeroext | Allocalign, _) => (ty.is_integer(), "an integer"),
        (Range, AttributeValue::Range(range)) => {
            (!ty.scalar_type().conflicts_with(&range.0), "a value of the range's type")
        }
        (Range, AttributeValue::WideRange(range)) => (*ty.scalar_type() == range.0.ty, "a value of the range's type"),
        (Nofpclass, _) => (is_supported_floating_point_type(ty), "a floating-point value"),
        (Align, _) => (ty.scalar_type().is_pointer(), "a pointer"),
        (
            Noalias
            | Nonnull
            | Readnone
            | Readonly
            | Dereferenceable
            | DereferenceableOrNull
            | Writable
            | DeadOnUnwind
            | DeadOnReturn
            | Initializes
            | Captures
            | Nocapture
            | Nest
            | Swifterror
            | Preallocated
            | Inalloca
            | Byval
            | Sret
            | Byref
            | Elementtype
            | Allocptr,
            _,
        ) => (ty.is_pointer(), "a pointer"),
        _ => return Ok(()),
    };
    ensure!(is_valid, ATTRIBUTE, span, "attribute `{kind}` applied to incompatible type `{ty}`: expected {expected}");
    Ok(())
}

fn verify_attribute_argument(attribute: &Attribute, types: &mut TypePropertiesCache) -> CheckResult {
    let Attribute { kind, span, .. } = *attribute;
    match (kind, &attribute.value) {
        (Byval | Byref | Inalloca | Preallocated, AttributeValue::Type(ty)) => {
            let properties = types.get_properties(ty);
            ensure!(
                !properties.contains(TypeProperties::UNSIZED),
                ATTRIBUTE,
                span,
                "attribute `{kind}` does not support the unsized type `{ty}`"
            );
            ensure!(
                kind != Byval || !properties.contains(TypeProperties::NOT_ON_STACK),
                ATTRIBUTE,
                span,
                "attribute `byval` does not support `{ty}`, which cannot be allocated on the stack"
            );
            if types.get_alloc_size(ty) >= Some(1 << 32) {
                types.features.require_feature(Feature::HUGE_ARGUMENT, span)?;
            }
        }
        (Initializes, AttributeValue::Ranges(ranges)) => {
            let is_ascending = ranges.iter().flat_map(|&(start, end)| [start, end]).is_sorted_by(|lhs, rhs| lhs < rhs);
            ensure!(
                is_ascending,
                ATTRIBUTE,
                span,
                "the ranges of attribute `initializes` must be non-empty, ascending and non-contiguous"
            );
        }
        _ => {}
    }
    Ok(())
}
