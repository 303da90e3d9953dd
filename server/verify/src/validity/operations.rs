//! The type rules that instructions and constant expressions share.

use irlens_ir::{Constant, ConstantKind, Feature, ModuleContext, Opcode, Span, Type, format_count};

use super::CheckResult;
use super::casts::verify_cast;
use super::features::FeatureChecker;
use super::types::{TypeClass, TypeProperties, TypePropertiesCache, get_element_count, get_scalar_size_in_bits};

/// An operand of an instruction or a constant expression.
#[derive(Clone, Copy)]
pub struct TypedOperand<'a> {
    pub ty: &'a Type,
    pub constant: Option<&'a Constant>,
    pub span: Span,
}

pub struct Operation<'a> {
    pub opcode: Opcode,
    pub result_type: &'a Type,
    pub operands: &'a [TypedOperand<'a>],
    /// The source element type of a `getelementptr`.
    pub source_type: Option<&'a Type>,
    /// The indices of an `extractvalue` or `insertvalue`.
    pub indices: &'a [u32],
    pub span: Span,
    /// False for a constant expression.
    pub is_instruction: bool,
}

pub fn verify_operation(operation: &Operation, types: &mut TypePropertiesCache) -> CheckResult {
    use Opcode::*;
    let opcode = operation.opcode;
    match (opcode, operation.operands) {
        (FNeg, [value]) => expect_class(opcode, value, TypeClass::Float),
        (FCmp, [lhs, rhs]) => expect_class(opcode, lhs, TypeClass::Float).and_then(|()| expect_type(rhs, lhs.ty)),
        (ICmp, [lhs, rhs]) => {
            let ty = lhs.ty;
            let is_comparable = TypeClass::Integer.contains_type(ty) || TypeClass::Pointer.contains_type(ty);
            ensure!(is_comparable, OPERAND, lhs.span, "`icmp` requires integer or pointer operands, found `{ty}`");
            expect_type(rhs, ty)
        }
        (_, [lhs, rhs]) if opcode.is_binary() => {
            expect_class(opcode, lhs, if opcode.is_float_binary() { TypeClass::Float } else { TypeClass::Integer })?;
            expect_type(rhs, lhs.ty)
        }
        (_, [value]) if opcode.is_cast() => {
            verify_cast(opcode, value.ty, operation.result_type, operation.span, types.module)
        }
        (Select, [condition, true_value, false_value]) => visit_select_inst(condition, true_value, false_value),
        (GetElementPtr, [base, indices @ ..]) => visit_get_element_ptr_inst(operation, base, indices, types),
        (ExtractElement, [vector, index]) => verify_vector_element_access(opcode, vector, index),
        (InsertElement, [vector, element, index]) => {
            verify_vector_element_access(opcode, vector, index)?;
            expect_type(element, vector.ty.scalar_type())
        }
        (ShuffleVector, [lhs, rhs, mask]) => visit_shuffle_vector_inst(lhs, rhs, mask, types.features),
        (ExtractValue, [aggregate]) => get_indexed_type(operation, aggregate, types.module).map(drop),
        (InsertValue, [aggregate, value]) => expect_type(value, &get_indexed_type(operation, aggregate, types.module)?),
        _ => Ok(()),
    }
}

fn expect_class(opcode: Opcode, operand: &TypedOperand, class: TypeClass) -> CheckResult {
    ensure!(
        class.contains_type(operand.ty),
        OPERAND,
        operand.span,
        "the operands of `{opcode}` must be {}, found `{}`",
        class.plural_name(),
        operand.ty
    );
    Ok(())
}

fn expect_type(operand: &TypedOperand, expected: &Type) -> CheckResult {
    ensure!(
        !operand.ty.conflicts_with(expected),
        OPERAND,
        operand.span,
        "operand type mismatch: expected `{expected}`, found `{}`",
        operand.ty
    );
    Ok(())
}

fn visit_select_inst(condition: &TypedOperand, true_value: &TypedOperand, false_value: &TypedOperand) -> CheckResult {
    expect_type(false_value, true_value.ty)?;
    ensure!(*true_value.ty != Type::Token, TOKEN, true_value.span, "the values of a `select` cannot have type `token`");
    let is_valid = *condition.ty == Type::I1 || *condition.ty == true_value.ty.with_scalar(Type::I1);
    let expected =
        || if get_element_count(condition.ty).is_some() { true_value.ty.with_scalar(Type::I1) } else { Type::I1 };
    ensure!(
        is_valid,
        OPERAND,
        condition.span,
        "the `select` condition must have type `{}`, found `{}`",
        expected(),
        condition.ty
    );
    Ok(())
}

fn visit_get_element_ptr_inst(
    operation: &Operation,
    base: &TypedOperand,
    indices: &[TypedOperand],
    types: &mut TypePropertiesCache,
) -> CheckResult {
    ensure!(
        TypeClass::Pointer.contains_type(base.ty),
        OPERAND,
        base.span,
        "the `getelementptr` base must be a pointer or a vector of pointers, found `{}`",
        base.ty
    );
    let mut width = get_element_count(base.ty);
    for index in indices {
        ensure!(
            TypeClass::Integer.contains_type(index.ty),
            OPERAND,
            index.span,
            "a `getelementptr` index must be an integer, found `{}`",
            index.ty
        );
        let element_count = get_element_count(index.ty);
        let has_same_width = element_count.is_none() || width.is_none() || element_count == width;
        ensure!(
            has_same_width,
            OPERAND,
            index.span,
            "the element count of `{}` differs from that of the preceding vector operands",
            index.ty
        );
        width = width.or(element_count);
    }
    let Some(source) = operation.source_type else { return Ok(()) };
    let properties = types.get_properties(source);
    ensure!(
        !properties.contains(TypeProperties::UNSIZED),
        TYPE,
        operation.span,
        "`getelementptr` into the unsized type `{source}`"
    );
    let is_scalable_struct =
        properties.contains(TypeProperties::SCALABLE) && matches!(source, Type::Struct(_) | Type::Named(_));
    ensure!(
        !is_scalable_struct,
        TYPE,
        operation.span,
        "`getelementptr` into `{source}`, a struct with scalable vectors"
    );
    let mut current = source.clone();
    for index in indices.iter().skip(1) {
        current = match &current {
            Type::Array(array) => array.element.clone(),
            Type::Vector(vector) => {
                if operation.is_instruction
                    && get_scalar_size_in_bits(&vector.element).is_some_and(|bits| bits % 8 != 0)
                {
                    types.features.require_feature(Feature::GEP_INTO_PACKED_VECTOR, index.span)?;
                }
                vector.element.clone()
            }
            Type::Struct(_) | Type::Named(_) => {
                let Some(body) = types.module.get_struct_type(&current) else { return Ok(()) };
                let Some(field) = get_struct_field_index(index) else {
                    fail!(INDEX, index.span, "an index into the struct `{current}` must be an `i32` constant");
                };
                let Some(ty) = body.fields.get(field as usize) else {
                    fail!(
                        INDEX,
                        index.span,
                        "`{current}` has {}, so the index {field} is out of range",
                        format_count(body.fields.len(), "field")
                    );
                };
                ty.clone()
            }
            Type::Unknown => return Ok(()),
            _ => fail!(INDEX, index.span, "too many `getelementptr` indices: `{current}` is not an aggregate"),
        };
    }
    Ok(())
}

/// A vector index selects a struct field only if it is a splat.
fn get_struct_field_index(index: &TypedOperand) -> Option<u32> {
    let constant = index.constant.filter(|_| *index.ty.scalar_type() == Type::I32)?;
    let value = match (&constant.kind, constant.operands()) {
        _ if get_element_count(index.ty).is_some_and(|(_, scalable)| scalable) => return None,
        (ConstantKind::Zero, _) => 0,
        (ConstantKind::ConstantExpr(_), _) => return None,
        (_, [first, rest @ ..]) if rest.iter().all(|element| element == first) => first.as_unsigned()?,
        _ => constant.as_unsigned()?,
    };
    Some(value as u32)
}

fn verify_vector_element_access(opcode: Opcode, vector: &TypedOperand, index: &TypedOperand) -> CheckResult {
    ensure!(
        get_element_count(vector.ty).is_some(),
        OPERAND,
        vector.span,
        "`{opcode}` requires a vector operand, found `{}`",
        vector.ty
    );
    ensure!(
        index.ty.is_integer(),
        OPERAND,
        index.span,
        "the `{opcode}` index must be an integer, found `{}`",
        index.ty
    );
    Ok(())
}

fn visit_shuffle_vector_inst(
    lhs: &TypedOperand,
    rhs: &TypedOperand,
    mask: &TypedOperand,
    features: &FeatureChecker,
) -> CheckResult {
    let Some((length, scalable)) = get_element_count(lhs.ty) else {
        fail!(OPERAND, lhs.span, "`shufflevector` requires vector operands, found `{}`", lhs.ty);
    };
    expect_type(rhs, lhs.ty)?;
    let is_valid = *mask.ty.scalar_type() == Type::I32
        && get_element_count(mask.ty).is_some_and(|(_, is_mask_scalable)| is_mask_scalable == scalable);
    let kind = if scalable { "scalable" } else { "fixed-length" };
    ensure!(is_valid, OPERAND, mask.span, "the shuffle mask must be a {kind} vector of `i32`, found `{}`", mask.ty);
    let Some(constant) = mask.constant else { fail!(OPERAND, mask.span, "the shuffle mask must be a constant") };
    if matches!(constant.kind, ConstantKind::ConstantExpr(_)) && scalable {
        return features.require_feature(Feature::SCALABLE_MASK_EXPRESSION, mask.span);
    }
    let limit = if scalable { 1 } else { 2 * u128::from(length) };
    for element in constant.operands() {
        let is_valid = element.as_unsigned().map_or(element.operands().is_empty(), |index| index < limit);
        ensure!(
            is_valid,
            INDEX,
            mask.span,
            "each shuffle mask element must be `poison` or an integer less than {limit}"
        );
    }
    Ok(())
}

fn get_indexed_type(operation: &Operation, aggregate: &TypedOperand, module: &dyn ModuleContext) -> CheckResult<Type> {
    let (opcode, mut current) = (operation.opcode, aggregate.ty.clone());
    ensure!(
        current.is_aggregate(),
        OPERAND,
        aggregate.span,
        "`{opcode}` requires an array or struct operand, found `{current}`"
    );
    for &index in operation.indices {
        current = match module.get_type_at_index(&current, index.into()) {
            Some(member) => member,
            None if matches!(&current, Type::Named(name) if module.get_struct_body(name).is_none()) => Type::Unknown,
            None if current == Type::Unknown => Type::Unknown,
            None => fail!(INDEX, operation.span, "invalid `{opcode}` index {index} into `{current}`"),
        };
    }
    Ok(current)
}
