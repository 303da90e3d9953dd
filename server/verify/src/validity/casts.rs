//! The valid source and destination types of each cast opcode.

use irlens_ir::{ModuleContext, Opcode, Span, Type};

use super::CheckResult;
use super::types::{TypeClass, get_element_count, get_scalar_size_in_bits};

pub fn verify_cast(opcode: Opcode, from: &Type, to: &Type, span: Span, module: &dyn ModuleContext) -> CheckResult {
    if let Some(error) = find_cast_error(opcode, from, to, module).filter(|_| !to.has_unknown()) {
        fail!(CAST, span, "invalid `{opcode}` from `{from}` to `{to}`: {error}");
    }
    Ok(())
}

pub fn find_cast_error(opcode: Opcode, from: &Type, to: &Type, module: &dyn ModuleContext) -> Option<String> {
    use Opcode::*;
    let (source, destination) = match opcode {
        Trunc | ZExt | SExt => (TypeClass::Integer, TypeClass::Integer),
        FpTrunc | FpExt => (TypeClass::Float, TypeClass::Float),
        FpToUi | FpToSi => (TypeClass::Float, TypeClass::Integer),
        UiToFp | SiToFp => (TypeClass::Integer, TypeClass::Float),
        PtrToInt | PtrToAddr => (TypeClass::Pointer, TypeClass::Integer),
        IntToPtr => (TypeClass::Integer, TypeClass::Pointer),
        AddrSpaceCast => (TypeClass::Pointer, TypeClass::Pointer),
        _ => return find_bitcast_error(from, to).map(str::to_owned),
    };
    if !source.contains_type(from) || !destination.contains_type(to) {
        return Some(format!("it converts {} to {}", source.plural_name(), destination.plural_name()));
    }
    let (source_bits, destination_bits) = (get_scalar_size_in_bits(from), get_scalar_size_in_bits(to));
    let error = match opcode {
        _ if get_element_count(from) != get_element_count(to) => "the element counts must match",
        Trunc | FpTrunc if source_bits <= destination_bits => "the result must be narrower",
        ZExt | SExt | FpExt if source_bits >= destination_bits => "the result must be wider",
        AddrSpaceCast if from.address_space() == to.address_space() => "the address spaces must differ",
        PtrToAddr
            if destination_bits
                != from.address_space().map(|space| module.data_layout().get_index_size_in_bits(space)) =>
        {
            "the result must have the address width"
        }
        _ => return None,
    };
    Some(error.to_owned())
}

fn find_bitcast_error(from: &Type, to: &Type) -> Option<&'static str> {
    let get_length = |ty| get_element_count(ty).unwrap_or((1, false));
    let size = |ty: &Type| match (ty, get_element_count(ty).unwrap_or((1, false))) {
        (Type::X86Amx, _) => (8192, false),
        (_, (length, scalable)) => (u64::from(get_scalar_size_in_bits(ty).unwrap_or(0)) * u64::from(length), scalable),
    };
    match (from.address_space(), to.address_space()) {
        _ if from.is_aggregate() || to.is_aggregate() => Some("aggregates cannot be bitcast"),
        (Some(_), None) | (None, Some(_)) if from.scalar_type().is_byte() || to.scalar_type().is_byte() => None,
        (Some(_), None) => Some("use `ptrtoint`"),
        (None, Some(_)) => Some("use `inttoptr`"),
        (source_space, destination_space) if source_space != destination_space => Some("use `addrspacecast`"),
        (Some(_), Some(_)) => (get_length(from) != get_length(to)).then_some("the element counts must match"),
        (None, None) => (size(from) != size(to) || !to.is_first_class()).then_some("the types must have the same size"),
    }
}
