//! Rounding, constrained operations and conversions between floating-point formats.

use irlens_ir::{Opcode, Type};

use super::call::{IntrinsicCall, get_cast_opcode, verify_cast_operands};
use super::vectors::is_fcmp_predicate;
use crate::validity::CheckResult;
use crate::validity::types::{get_element_count, get_scalar_size_in_bits};

const STATIC_ROUNDING_MODES: &[&[u8]] =
    &[b"round.tonearest", b"round.tonearestaway", b"round.downward", b"round.upward", b"round.towardzero"];

pub fn verify_static_rounding_mode(intrinsic: &IntrinsicCall, index: usize) -> CheckResult {
    let is_static = intrinsic.get_metadata_string(index).is_some_and(|mode| STATIC_ROUNDING_MODES.contains(&mode));
    intrinsic.require_of_argument(is_static, index, "must be a static rounding mode")
}

/// Verifies `llvm.lrint`, `llvm.llrint`, `llvm.lround` or `llvm.llround`.
pub fn verify_integer_rounding(intrinsic: &IntrinsicCall, allows_vectors: bool) -> CheckResult {
    intrinsic.require_of_argument(
        allows_vectors || get_element_count(intrinsic.get_type(0)).is_none(),
        0,
        "must be a scalar",
    )?;
    intrinsic.require_result_element_count(0)
}

/// `encoded` is the integer type that contains the bits of the named format, and `float` is the native type.
pub fn verify_arbitrary_fp_conversion(intrinsic: &IntrinsicCall, encoded: &Type, float: &Type) -> CheckResult {
    intrinsic.require_of_call(
        get_element_count(float).is_none() || get_element_count(float) == get_element_count(encoded),
        "requires the same element count in its operand and its result",
    )?;
    let format_bits = match intrinsic.get_metadata_string(1).unwrap_or_default() {
        b"Float8E5M2" | b"Float8E5M2FNUZ" | b"Float8E4M3" | b"Float8E4M3FN" | b"Float8E4M3FNUZ"
        | b"Float8E4M3B11FNUZ" | b"Float8E3M4" | b"Float8E8M0FNU" => 8,
        b"Float6E3M2FN" | b"Float6E2M3FN" => 6,
        b"Float4E2M1FN" => 4,
        _ => {
            return intrinsic.require_of_argument(false, 1, "must name a floating-point format, such as `Float8E5M2`");
        }
    };
    let has_width =
        get_scalar_size_in_bits(encoded) == Some(format_bits) || !intrinsic.version.verifies_arbitrary_float_width();
    intrinsic.require_of_argument(
        has_width,
        1,
        format_args!("names a format that requires the integer type `i{format_bits}`"),
    )
}

/// The last metadata argument is the exception behavior. A predicate or a rounding mode may precede it.
pub fn visit_constrained_fp_intrinsic(intrinsic: &IntrinsicCall, operation: &str) -> CheckResult {
    let last_index = intrinsic.arguments.len().saturating_sub(1);
    let is_exception_behavior = matches!(
        intrinsic.get_metadata_string(last_index),
        Some(b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict")
    );
    intrinsic.require_of_argument(
        is_exception_behavior,
        last_index,
        "must be `fpexcept.ignore`, `fpexcept.maytrap` or `fpexcept.strict`",
    )?;
    let previous_index = last_index.saturating_sub(1);
    if operation.starts_with("fcmp") {
        let is_predicate = intrinsic.get_metadata_string(previous_index).is_some_and(is_fcmp_predicate);
        intrinsic.require_of_argument(is_predicate, previous_index, "must be an `fcmp` predicate")?;
    } else if *intrinsic.get_type(previous_index) == Type::Metadata {
        let is_mode = |mode: &[u8]| mode == b"round.dynamic" || STATIC_ROUNDING_MODES.contains(&mode);
        intrinsic.require_of_argument(
            intrinsic.get_metadata_string(previous_index).is_some_and(is_mode),
            previous_index,
            "must be a rounding mode",
        )?;
    }
    match get_cast_opcode(operation) {
        // The constrained `trunc` is a rounding operation, not a cast.
        Some(cast) if cast != Opcode::Trunc => verify_cast_operands(intrinsic, cast),
        _ if matches!(operation, "lrint" | "llrint" | "lround" | "llround") => {
            verify_integer_rounding(intrinsic, false)
        }
        _ => Ok(()),
    }
}
