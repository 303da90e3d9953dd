//! Folds the constant expressions that LLVM folds as it parses. An invalid expression is left for the verifier.

use num_bigint::BigInt;

use crate::{Constant, ConstantExpr, ConstantKind, FloatKind, ModuleContext, Opcode, Type};

/// Limits lane-by-lane folding, since a short `zeroinitializer` can denote a vector of any length.
const MAX_LANE_COUNT: u32 = 4096;

impl Constant {
    /// The value of a constant expression, if it has a simpler form.
    ///
    /// Removed opcodes and casts of typed pointers are not folded, since the upgrade fixes rewrite their text.
    pub(crate) fn fold_expression(&self, context: &dyn ModuleContext) -> Option<ConstantKind> {
        let ConstantKind::ConstantExpr(expression) = &self.kind else { return None };
        let (opcode, ty) = (expression.opcode, &self.ty);
        let folded = match (opcode, &expression.operands[..]) {
            _ if ty.pointee().is_some() => None,
            (Opcode::Add | Opcode::Sub | Opcode::Xor, [lhs, rhs]) => fold_binary(opcode, lhs, rhs),
            (Opcode::GetElementPtr, [base, indices @ ..]) => fold_gep(expression, base, indices, ty, context),
            (Opcode::ExtractElement, [vector, index]) => fold_extract_element(vector, index),
            (Opcode::InsertElement, [vector, element, index]) => fold_insert_element(vector, element, index),
            (Opcode::ShuffleVector, [lhs, rhs, mask]) => fold_shuffle(lhs, rhs, mask, ty),
            (_, [operand]) => fold_cast(opcode, operand, ty),
            _ => None,
        };
        folded.filter(|_| !self.has_removed_expression())
    }

    fn has_removed_expression(&self) -> bool {
        matches!(&self.kind, ConstantKind::ConstantExpr(expression) if !expression.opcode.has_constant_expression())
            || self.operands().iter().any(Constant::has_removed_expression)
    }

    fn to_big_integer(&self) -> Option<BigInt> {
        match &self.kind {
            ConstantKind::Integer(value) => Some((*value).into()),
            ConstantKind::WideInteger(value) => Some(BigInt::clone(value)),
            _ => None,
        }
    }

    /// Lane `index` of a vector that is not an expression.
    fn get_lane(&self, index: u32) -> Option<Constant> {
        let ty = &self.ty.as_vector()?.element;
        let kind = match &self.kind {
            ConstantKind::Aggregate(lanes) => return lanes.get(index as usize).cloned(),
            ConstantKind::Splat(lane) => return Some(Constant::clone(lane)),
            ConstantKind::Zero => ConstantKind::get_null_value(ty),
            ConstantKind::Undef | ConstantKind::Poison => self.kind.clone(),
            _ => return None,
        };
        Some(Constant { ty: ty.clone(), kind })
    }
}

/// The number of lanes of a fixed vector type.
fn get_lane_count(ty: &Type) -> Option<u32> {
    ty.as_vector().filter(|vector| !vector.scalable).map(|vector| vector.length)
}

/// The fixed vector of type `ty` whose lanes `get_lane` computes.
fn build_vector(ty: &Type, get_lane: impl Fn(u32) -> Option<ConstantKind>) -> Option<ConstantKind> {
    let lane_count = get_lane_count(ty).filter(|&lane_count| lane_count <= MAX_LANE_COUNT)?;
    let lanes = (0..lane_count).map(|index| Some(Constant { ty: ty.scalar_type().clone(), kind: get_lane(index)? }));
    Some(ConstantKind::from_elements(ty, lanes.collect::<Option<_>>()?))
}

/// Like [`build_vector`], for an elementwise operation on `operands`.
fn map_lanes(
    ty: &Type,
    operands: &[&Constant],
    get_lane: impl Fn(u32) -> Option<ConstantKind>,
) -> Option<ConstantKind> {
    let vector = ty.as_vector()?;
    if operands.iter().any(|operand| matches!(operand.kind, ConstantKind::Aggregate(_))) {
        return build_vector(ty, get_lane);
    }
    Some(ConstantKind::from_splat(Constant { ty: vector.element.clone(), kind: get_lane(0)? }))
}

fn fold_binary(opcode: Opcode, lhs: &Constant, rhs: &Constant) -> Option<ConstantKind> {
    use ConstantKind::{Poison, Undef};
    let ty = &lhs.ty;
    let &Type::Integer(bit_width) = ty.scalar_type() else { return None };
    match (&lhs.kind, &rhs.kind) {
        _ if rhs.ty != *ty => None,
        (Poison, _) | (_, Poison) => Some(Poison),
        (Undef, Undef) if opcode == Opcode::Xor => Some(ConstantKind::get_null_value(ty)),
        (kind, zero) if zero.is_zero() => Some(kind.clone()),
        (zero, kind) if zero.is_zero() && opcode.is_commutative() => Some(kind.clone()),
        _ if ty.as_vector().is_some() => {
            map_lanes(ty, &[lhs, rhs], |index| fold_binary(opcode, &lhs.get_lane(index)?, &rhs.get_lane(index)?))
        }
        (Undef, _) | (_, Undef) => Some(Undef),
        _ => {
            let (lhs, rhs) = (lhs.to_big_integer()?, rhs.to_big_integer()?);
            let value = match opcode {
                Opcode::Add => lhs + rhs,
                Opcode::Sub => lhs - rhs,
                _ => lhs ^ rhs,
            };
            Some(ConstantKind::from_big_integer(value, bit_width))
        }
    }
}

fn fold_cast(opcode: Opcode, operand: &Constant, ty: &Type) -> Option<ConstantKind> {
    let is_valid_for_lanes = match (opcode, operand.ty.scalar_type(), ty.scalar_type()) {
        (Opcode::Trunc, Type::Integer(from), Type::Integer(to)) => from > to,
        (Opcode::PtrToInt, Type::Pointer(..), Type::Integer(_)) => true,
        (Opcode::IntToPtr, Type::Integer(_), Type::Pointer(..)) => true,
        (Opcode::BitCast, from @ Type::Pointer(..), to) => from.has_same_syntax(to),
        (Opcode::BitCast, from, to) => get_bit_width(from).is_some_and(|width| Some(width) == get_bit_width(to)),
        _ => false,
    };
    if !is_valid_for_lanes || operand.ty.with_scalar(ty.scalar_type().clone()) != *ty {
        return None;
    }
    match (&operand.kind, ty) {
        (ConstantKind::Undef | ConstantKind::Poison, _) => Some(operand.kind.clone()),
        (kind, _) if operand.ty == *ty => Some(kind.clone()),
        (kind, _) if kind.is_zero() => Some(ConstantKind::get_null_value(ty)),
        (_, Type::Vector(_)) => {
            map_lanes(ty, &[operand], |index| fold_cast(opcode, &operand.get_lane(index)?, ty.scalar_type()))
        }
        // The order of its two halves in an integer depends on the target's endianness.
        _ if [&operand.ty, ty].contains(&&Type::Float(FloatKind::PpcFp128)) => None,
        (ConstantKind::Float(bits), Type::Integer(_) | Type::Byte(_)) => {
            Some(Constant::from_integer(ty.clone(), *bits as i128).kind)
        }
        (_, Type::Float(_)) => operand.as_unsigned().map(ConstantKind::Float),
        _ => Some(ConstantKind::from_big_integer(operand.to_big_integer()?, get_bit_width(ty)?)),
    }
}

fn get_bit_width(ty: &Type) -> Option<u32> {
    match ty {
        Type::Integer(bit_width) | Type::Byte(bit_width) => Some(*bit_width),
        Type::Float(kind) => Some(kind.bits()),
        _ => None,
    }
}

/// A `getelementptr` whose indices are all zero is its base.
fn fold_gep(
    gep: &ConstantExpr,
    base: &Constant,
    indices: &[Constant],
    ty: &Type,
    context: &dyn ModuleContext,
) -> Option<ConstantKind> {
    let is_scalar_zero = |index: &Constant| index.ty.is_integer() && index.kind.is_zero();
    if !indices.iter().all(is_scalar_zero) || gep.in_range.is_some() || !ty.is_pointer() || !base.ty.has_same_syntax(ty)
    {
        return None;
    }
    let source = gep.source_type.as_ref()?;
    context.data_layout().get_type_layout(source, context)?.to_fixed()?;
    indices.iter().skip(1).try_fold(source.clone(), |outer, index| match &outer {
        Type::Array(array) => Some(array.element.clone()),
        _ => context.get_type_at_index(&outer, 0).filter(|_| index.ty == Type::I32),
    })?;
    Some(base.kind.clone())
}

/// `Some(None)` if `index` is undefined or beyond the lanes of the fixed vector type `ty`.
fn resolve_lane_index(index: &Constant, ty: &Type) -> Option<Option<u32>> {
    let lane_count = get_lane_count(ty).filter(|_| index.ty.is_integer())?;
    match index.kind {
        ConstantKind::Undef | ConstantKind::Poison => Some(None),
        _ => Some(u32::try_from(index.as_unsigned()?).ok().filter(|&index| index < lane_count)),
    }
}

fn fold_extract_element(vector: &Constant, index: &Constant) -> Option<ConstantKind> {
    match resolve_lane_index(index, &vector.ty)? {
        Some(index) => Some(vector.get_lane(index)?.kind),
        None => Some(ConstantKind::Poison),
    }
}

fn fold_insert_element(vector: &Constant, element: &Constant, index: &Constant) -> Option<ConstantKind> {
    let index = resolve_lane_index(index, &vector.ty).filter(|_| element.ty == *vector.ty.scalar_type())?;
    let Some(index) = index else { return Some(ConstantKind::Poison) };
    build_vector(&vector.ty, |lane| Some(if lane == index { element.clone() } else { vector.get_lane(lane)? }.kind))
}

fn fold_shuffle(lhs: &Constant, rhs: &Constant, mask: &Constant, ty: &Type) -> Option<ConstantKind> {
    let input = lhs.ty.as_vector()?;
    if lhs.ty != rhs.ty || *mask.ty.scalar_type() != Type::I32 || input.scalable != mask.ty.as_vector()?.scalable {
        return None;
    }
    // A scalable splat, as LLVM printed it before it had `splat`.
    if let (ConstantKind::ConstantExpr(insert), [vector, element, index]) = (&lhs.kind, lhs.operands())
        && insert.opcode == Opcode::InsertElement
        && matches!(vector.kind, ConstantKind::Undef | ConstantKind::Poison)
        && (mask.kind.is_zero() && index.ty.is_integer() && index.kind.is_zero() && element.ty == input.element)
    {
        return Some(ConstantKind::from_splat(element.clone()));
    }
    build_vector(ty, |lane| {
        let selector = mask.get_lane(lane)?;
        if matches!(selector.kind, ConstantKind::Undef | ConstantKind::Poison) {
            // Earlier versions yield undef, and poison does not refine undef.
            return None;
        }
        let index = selector.as_unsigned()? as u32;
        let (vector, index) = index.checked_sub(input.length).map_or((lhs, index), |index| (rhs, index));
        Some(vector.get_lane(index).filter(|_| index < input.length)?.kind)
    })
}
