//! Arguments with the `immarg` attribute.

use irlens_ir::intrinsics::Immediate;
use irlens_ir::{AttributeValue, ConstantKind, Global, Keyword, Signature, Symbol};

use super::call::IntrinsicCall;
use crate::validity::CheckResult;

fn get_range(set: &irlens_ir::Attributes) -> Option<(i128, i128)> {
    if let AttributeValue::Range(range) = &set.get_attribute(Keyword::Range)?.value {
        Some((range.1, range.2))
    } else {
        None
    }
}

/// Verifies a callee that is not an intrinsic in this version. If it is one in another version, `signature` has that
/// intrinsic's attributes, so only an explicit `immarg` counts.
pub fn verify_explicit_immargs(intrinsic: &IntrinsicCall, callee: &Global, signature: &Signature) -> CheckResult {
    let is_explicit = |index: usize| {
        let header = intrinsic.context.module.get_interface(&Symbol::Global(callee.name.clone()))?;
        let span = signature.parameter_spans.get(index)?;
        let parameter = header.get(span.start as usize..span.end as usize)?;
        Some(parameter.split(u8::is_ascii_whitespace).any(|word| word == b"immarg"))
    };
    let mut parameters = signature.attributes.parameters.iter().enumerate();
    parameters.try_for_each(|(index, set)| match signature.intrinsic {
        _ if !set.has_attribute(Keyword::Immarg) => Ok(()),
        None => verify_immarg(intrinsic, Immediate { index, range: get_range(set) }),
        Some(_) if is_explicit(index) == Some(true) => verify_immarg(intrinsic, Immediate { index, range: None }),
        Some(_) => Ok(()),
    })
}

pub fn verify_immarg(intrinsic: &IntrinsicCall, Immediate { index, range }: Immediate) -> CheckResult {
    let kind = intrinsic.get_constant(index).map(|constant| &constant.kind);
    let is_immediate = match kind {
        Some(ConstantKind::Zero) => intrinsic.get_type(index).is_float(),
        _ => matches!(kind, Some(ConstantKind::Integer(_) | ConstantKind::WideInteger(_) | ConstantKind::Float { .. })),
    };
    intrinsic.require_of_argument(
        is_immediate,
        index,
        "is `immarg`, so it must be an integer or floating-point constant",
    )?;
    if let Some(&ConstantKind::Integer(value)) = kind
        && let Some((start, end)) = get_range(intrinsic.call.attributes.get_param_attrs(index)).or(range)
    {
        let is_in_range = if start < end { (start..end).contains(&value) } else { !(end..start).contains(&value) };
        intrinsic.require_of_argument(
            is_in_range,
            index,
            format_args!("must be an integer from {start} to {}", end.wrapping_sub(1)),
        )?;
    }
    Ok(())
}
