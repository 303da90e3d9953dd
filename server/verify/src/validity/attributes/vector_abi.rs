//! Mangled names of the vector function ABI (VFABI), as used in `"vector-function-abi-variant"`.

use irlens_ir::Type;

use super::owner::AttributeOwner;

/// Whether `name` is `_ZGV<isa><mask><length><parameters>_<scalar>[(<vector>)]` and describes the type of `owner`.
pub fn is_valid_variant(name: &[u8], owner: &AttributeOwner) -> bool {
    try_demangle_for_vfabi(name, owner).is_some()
}

fn try_demangle_for_vfabi(name: &[u8], owner: &AttributeOwner) -> Option<()> {
    let rest = name.strip_prefix(b"_ZGV")?;
    let (isa, rest) = rest.split_at_checked(if rest.starts_with(b"_LLVM_") { 6 } else { 1 })?;
    let [b'M' | b'N', rest @ ..] = rest else { return None };
    let is_scalable = rest.starts_with(b"x") && matches!(isa, b"s" | b"r");
    let mut rest = if is_scalable { &rest[1..] } else { rest };
    if !is_scalable {
        parse_number(&mut rest).filter(|&length| length > 0)?;
    }
    let mut vector_types = Vec::new();
    for index in 0..owner.fixed_parameter_count {
        if parse_parameter(&mut rest)? == b'v' {
            vector_types.push((owner.get_parameter_type)(index)?);
        }
    }
    match owner.return_type {
        Type::Void => {}
        Type::Struct(body) if !body.packed => vector_types.extend(&body.fields),
        result => vector_types.push(result),
    }
    let has_length = !is_scalable || !vector_types.is_empty() && vector_types.into_iter().all(is_scalable_element);
    let has_names = match rest.strip_prefix(b"_")?.splitn(2, |&byte| byte == b'(').collect::<Vec<_>>()[..] {
        [[_, ..], [_, .., b')']] => true,
        [[_, ..]] => isa != b"_LLVM_",
        _ => false,
    };
    (owner.fixed_parameter_count > 0 && has_length && has_names).then_some(())
}

/// Consumes one parameter with its step and alignment, and returns the letter of its kind.
fn parse_parameter(rest: &mut &[u8]) -> Option<u8> {
    let kind = *rest.split_off_first()?;
    match (kind, *rest) {
        (b'v' | b'u', _) => {}
        (b'l' | b'R' | b'L' | b'U', [b's', position @ ..]) => {
            *rest = position;
            parse_number(rest)?;
        }
        (b'l' | b'R' | b'L' | b'U', step) => {
            *rest = step.strip_prefix(b"n").unwrap_or(step);
            parse_number(rest);
        }
        _ => return None,
    }
    if let Some(alignment) = rest.strip_prefix(b"a") {
        *rest = alignment;
        parse_number(rest).filter(|alignment| alignment.is_power_of_two())?;
    }
    Some(kind)
}

fn parse_number(rest: &mut &[u8]) -> Option<u64> {
    let digit_count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(rest.split_off(..digit_count)?).ok()?.parse().ok()
}

fn is_scalable_element(ty: &Type) -> bool {
    match ty {
        Type::Integer(bits) => matches!(bits, 8 | 16 | 32 | 64),
        Type::Float(kind) => kind.bits() <= 64,
        _ => ty.is_pointer(),
    }
}
