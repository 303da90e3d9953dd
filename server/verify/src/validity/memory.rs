//! `alloca`, `load`, `store` and the atomic instructions.

use irlens_ir::{Access, AtomicOrdering, Feature, Flags, InstData, Keyword, Opcode, Operand, Span, Type, Value};

use super::CheckResult;
use super::inst_context::{InstContext, get_typed_operand_span};
use super::swifterror::verify_swift_error_value;
use super::types::{TypeProperties, TypePropertiesCache, get_element_count, get_scalar_size_in_bits};

pub fn verify_memory_inst(context: &InstContext, types: &mut TypePropertiesCache) -> CheckResult {
    let access = match &context.inst.data {
        InstData::Alloca { allocated, .. } => return visit_alloca_inst(context, allocated, types),
        InstData::Access(access) => access,
        _ => return Ok(()),
    };
    let opcode = context.inst.opcode;
    if let Some(address) = context.function.get_pointer_operand(context.id) {
        ensure!(
            address.ty.is_pointer(),
            OPERAND,
            get_typed_operand_span(address),
            "the pointer operand must have a pointer type, found `{}`",
            address.ty
        );
    }
    let (ty, span) = match (opcode, context.operands) {
        (Opcode::Load, _) => (&context.inst.ty, context.opcode_span()),
        (Opcode::Store, [value, _]) | (Opcode::AtomicRmw, [_, value]) => (&value.ty, get_typed_operand_span(value)),
        (Opcode::CmpXchg, [_, expected, new]) => {
            ensure!(
                new.ty == expected.ty,
                OPERAND,
                get_typed_operand_span(new),
                "the new value of `cmpxchg` must have the compared value's type `{}`, found `{}`",
                expected.ty,
                new.ty
            );
            (&expected.ty, get_typed_operand_span(expected))
        }
        _ => return verify_atomic_ordering(context, access),
    };
    ensure!(types.is_sized(ty), TYPE, span, "cannot `{opcode}` the unsized type `{ty}`");
    if access.ordering == AtomicOrdering::NotAtomic || ty.has_unknown() {
        return Ok(());
    }
    verify_atomic_ordering(context, access)?;
    verify_atomic_type(context, access, ty, span)
}

fn visit_alloca_inst(context: &InstContext, allocated: &Type, types: &mut TypePropertiesCache) -> CheckResult {
    let (properties, span) = (types.get_properties(allocated), context.opcode_span());
    ensure!(
        !properties.contains(TypeProperties::UNSIZED),
        TYPE,
        span,
        "cannot allocate the unsized type `{allocated}`"
    );
    let is_valid = !properties.contains(TypeProperties::NOT_ON_STACK) && *allocated != Type::X86Amx;
    ensure!(is_valid, TYPE, span, "`{allocated}` cannot be allocated on the stack");
    let count = context.operands.first();
    if let Some(count @ Operand { ty, .. }) = count {
        ensure!(
            ty.is_integer(),
            OPERAND,
            get_typed_operand_span(count),
            "the `alloca` array size must have an integer type, found `{ty}`"
        );
    }
    if context.inst.flags.contains(Flags::SWIFTERROR) {
        let is_single = count.is_none_or(|count| context.function.get_constant_int(count.value) == Some(1));
        ensure!(
            allocated.is_pointer() && is_single,
            ATTRIBUTE,
            span,
            "a `swifterror` `alloca` must allocate exactly one pointer"
        );
        verify_swift_error_value(context.analyses, Value::Inst(context.id))?;
    }
    if context.inst.ty.address_space() != Some(5)
        && context.module.target().triple.split('-').next().is_some_and(is_amdgpu)
    {
        context.features.require_feature(Feature::AMDGPU_GENERIC_ALLOCA, span)?;
    }
    Ok(())
}

fn is_amdgpu(architecture: &str) -> bool {
    ["amdgcn", "amdgpu", "r600"].iter().any(|prefix| architecture.starts_with(prefix))
}

fn verify_atomic_ordering(context: &InstContext, access: &Access) -> CheckResult {
    use AtomicOrdering::*;
    let opcode = context.inst.opcode;
    let (forbidden, allowed): (&[AtomicOrdering], _) = match opcode {
        Opcode::Load => (&[Release, AcqRel], "`unordered`, `monotonic`, `acquire` or `seq_cst`"),
        Opcode::Store => (&[Acquire, AcqRel], "`unordered`, `monotonic`, `release` or `seq_cst`"),
        Opcode::Fence => (&[Unordered, Monotonic], "`acquire`, `release`, `acq_rel` or `seq_cst`"),
        _ => (&[Unordered], "`monotonic` or stronger"),
    };
    ensure!(
        !forbidden.contains(&access.ordering),
        ATOMIC,
        context.opcode_span(),
        "the ordering of `{opcode}` must be {allowed}"
    );
    let is_valid_failure_ordering = !matches!(access.failure_ordering, Unordered | Release | AcqRel);
    ensure!(
        is_valid_failure_ordering,
        ATOMIC,
        context.opcode_span(),
        "the `cmpxchg` failure ordering must be `monotonic`, `acquire` or `seq_cst`"
    );
    let is_aligned = access.align.is_some() || !matches!(opcode, Opcode::Load | Opcode::Store);
    ensure!(is_aligned, ATOMIC, context.opcode_span(), "an atomic `{opcode}` must have an explicit `align`");
    Ok(())
}

fn verify_atomic_type(context: &InstContext, access: &Access, ty: &Type, span: Span) -> CheckResult {
    use Keyword::{Fadd, Fmax, Fmaximum, Fmaximumnum, Fmin, Fminimum, Fminimumnum, Fsub, Xchg};
    let is_scalar = |ty: &Type| ty.is_integer() || ty.is_float() || ty.is_pointer();
    let (length, scalable) = get_element_count(ty).unwrap_or((1, false));
    let is_elementwise = context.inst.flags.contains(Flags::ELEMENTWISE);
    if is_elementwise {
        ensure!(
            get_element_count(ty).is_some() && !scalable,
            ATOMIC,
            span,
            "`elementwise` requires a fixed-length vector, found `{ty}`"
        );
        ensure!(
            access.ordering != AtomicOrdering::SeqCst,
            ATOMIC,
            context.opcode_span(),
            "an `elementwise` operation cannot be `seq_cst`"
        );
    }
    let (is_valid, expected) = match (context.inst.opcode, access.operation) {
        (Opcode::CmpXchg, _) => (ty.is_integer() || ty.is_pointer(), "an integer or a pointer"),
        (_, None) => (
            is_scalar(ty.scalar_type()) || ty.scalar_type().is_byte(),
            "an integer, a floating-point value, a pointer or a vector",
        ),
        (_, Some(Xchg)) => (
            is_scalar(if is_elementwise { ty.scalar_type() } else { ty }),
            "an integer, a floating-point value or a pointer",
        ),
        (_, Some(Fadd | Fsub | Fmax | Fmin | Fmaximum | Fminimum | Fmaximumnum | Fminimumnum)) => {
            (ty.scalar_type().is_float() && !scalable, "a floating-point value or a fixed-length vector of them")
        }
        _ => (ty.scalar_type().is_integer() && !scalable, "an integer or a fixed-length vector of integers"),
    };
    ensure!(is_valid, ATOMIC, span, "the operand of this atomic operation must be {expected}, found `{ty}`");
    let element_bits = get_scalar_size_in_bits(ty)
        .or_else(|| Some(context.module.data_layout().get_pointer_size_in_bits(ty.address_space()?)));
    let bits = u64::from(element_bits.unwrap_or(0)) * u64::from(length);
    ensure!(
        bits >= 8 && bits.is_power_of_two(),
        ATOMIC,
        span,
        "the size of an atomic access must be a power of two of at least 8 bits, found {bits}"
    );
    let feature = match access.operation {
        _ if get_element_count(ty).is_none() || is_elementwise => return Ok(()),
        None => Feature::ATOMIC_VECTOR_ACCESS,
        Some(_) if ty.scalar_type().is_float() => Feature::ATOMIC_FLOAT_VECTOR_OPERATION,
        Some(_) => Feature::ATOMIC_INTEGER_VECTOR_OPERATION,
    };
    context.features.require_feature(feature, span)
}
