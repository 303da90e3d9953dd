//! Constant expressions and aggregates. The parser has checked their types and limits their nesting depth.

use irlens_ir::{Constant, ConstantKind, Feature, Global, GlobalKind, Opcode, Span, Type};
use smallvec::SmallVec;

use super::CheckResult;
use super::features::FeatureChecker;
use super::operations::{Operation, TypedOperand, verify_operation};
use super::types::{TypePropertiesCache, verify_zero_initializer};

pub fn visit_constant_exprs_recursively(
    constant: &Constant,
    span: Span,
    types: &mut TypePropertiesCache,
) -> CheckResult {
    let operands = constant.operands();
    for operand in
        operands.iter().filter(|operand| !matches!(operand.kind, ConstantKind::Integer(_) | ConstantKind::Float { .. }))
    {
        visit_constant_exprs_recursively(operand, span, types)?;
    }
    if operands.iter().any(|operand| operand.kind == ConstantKind::Invalid || operand.ty == Type::Unknown) {
        return Ok(());
    }
    match &constant.kind {
        ConstantKind::ConstantExpr(expression) => {
            let typed_operands: SmallVec<TypedOperand, 4> = operands
                .iter()
                .map(|operand| TypedOperand { ty: &operand.ty, constant: Some(operand), span })
                .collect();
            // Without indices nothing is computed, and the type does not matter.
            let source_type = expression.source_type.as_ref().filter(|_| operands.len() > 1);
            let (opcode, indices) = (expression.opcode, &expression.indices[..]);
            let operation = Operation {
                opcode,
                result_type: &constant.ty,
                operands: &typed_operands,
                source_type,
                indices,
                span,
                is_instruction: false,
            };
            verify_operation(&operation, types)
        }
        ConstantKind::Zero if let Type::Target(target) = &constant.ty => {
            verify_zero_initializer(target, span, types.features)
        }
        ConstantKind::PtrAuth(_) => visit_constant_ptr_auth(operands, span),
        ConstantKind::Global(reference) => {
            reference.global.as_deref().map_or(Ok(()), |global| verify_global_address_use(global, span, types.features))
        }
        ConstantKind::DsoLocalEquivalent(reference) => {
            let is_function = |global: &Global| matches!(global.value_type, Type::Function(_));
            let name = &reference.name;
            let is_valid = reference.global.as_deref().is_none_or(is_function);
            ensure!(is_valid, OPERAND, span, "`dso_local_equivalent` requires a function, but `@{name}` is not one");
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Verifies a use of `global` other than as a callee.
pub fn verify_global_address_use(global: &Global, span: Span, features: &FeatureChecker) -> CheckResult {
    if !global.name.starts_with("llvm.") {
        return Ok(());
    }
    if is_intrinsic_global_variable(global) {
        features.require_feature(Feature::USE_OF_INTRINSIC_LIST, span)?;
    }
    let is_intrinsic = global.signature().is_some();
    ensure!(!is_intrinsic, INTRINSIC, span, "cannot take the address of the intrinsic `@{}`", global.name);
    Ok(())
}

/// Whether `global` is an intrinsic global variable, such as `@llvm.used`.
pub fn is_intrinsic_global_variable(global: &Global) -> bool {
    matches!(global.name.as_str(), "llvm.global_ctors" | "llvm.global_dtors" | "llvm.used" | "llvm.compiler.used")
        && matches!(global.kind, GlobalKind::Variable { .. })
}

fn visit_constant_ptr_auth(operands: &[Constant], span: Span) -> CheckResult {
    for (index, operand) in operands.iter().enumerate() {
        let is_integer = |ty: Type| operand.ty == ty && operand.as_integer().is_some();
        let (is_valid, rule) = match index {
            0 => (operand.ty.is_pointer(), "base pointer must have a pointer type"),
            1 => (is_integer(Type::I32), "key must be an `i32` constant"),
            2 => (is_integer(Type::I64), "discriminator must be an `i64` constant"),
            3 => (operand.ty.is_pointer(), "address discriminator must have a pointer type"),
            _ => (
                matches!(operand.kind, ConstantKind::Null | ConstantKind::Global(_)),
                "deactivation symbol must be a global or `null`",
            ),
        };
        ensure!(is_valid, OPERAND, span, "the `ptrauth` constant's {rule}");
    }
    Ok(())
}

/// Strips pointer casts and `getelementptr`s with all-zero indices from `constant`.
pub fn strip_pointer_casts(mut constant: &Constant) -> &Constant {
    while let (ConstantKind::ConstantExpr(expression), [inner, indices @ ..]) = (&constant.kind, constant.operands())
        && matches!(expression.opcode, Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr)
        && indices.iter().all(is_null_value)
    {
        constant = inner;
    }
    constant
}

/// Strips the casts that LLVM's parser folds once typed pointers are opaque: those within one address space.
pub fn fold_pointer_casts(constant: &Constant) -> &Constant {
    let stripped = strip_pointer_casts(constant);
    if stripped.ty.address_space() == constant.ty.address_space() { stripped } else { constant }
}

/// Whether two constants of one type are equal once their typed pointers are opaque, which folds their casts.
pub fn may_be_equal(lhs: &Constant, rhs: &Constant) -> bool {
    use ConstantKind::{Aggregate, Splat};
    let (lhs, rhs) = (strip_pointer_casts(lhs), strip_pointer_casts(rhs));
    match (&lhs.kind, &rhs.kind) {
        (Aggregate(_), Aggregate(_)) | (Splat(_), Splat(_)) => {
            lhs.operands().iter().zip(rhs.operands()).all(|(lhs, rhs)| may_be_equal(lhs, rhs))
        }
        _ => lhs == rhs,
    }
}

/// An invalid constant counts as zero, since its error has been reported.
pub fn is_null_value(constant: &Constant) -> bool {
    constant.kind.is_zero() || constant.kind == ConstantKind::Invalid
}
