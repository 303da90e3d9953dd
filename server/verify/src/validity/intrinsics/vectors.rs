//! The intrinsics for vectors and matrices.

use irlens_ir::{AttributeValue, Keyword, Type};

use super::call::{IntrinsicCall, get_cast_opcode, verify_cast_operands};
use crate::validity::CheckResult;
use crate::validity::types::{get_element_count, get_scalar_size_in_bits};

pub fn verify_vector_intrinsic(intrinsic: &IntrinsicCall) -> CheckResult {
    let result = &intrinsic.call.ty.result;
    match intrinsic.name {
        "vector.insert" | "experimental.vector.insert" => verify_subvector(intrinsic, result, intrinsic.get_type(1), 2),
        "vector.extract" | "experimental.vector.extract" => {
            verify_subvector(intrinsic, intrinsic.get_type(0), result, 1)
        }
        "stepvector" | "experimental.stepvector" => intrinsic.require_of_call(
            matches!(result.scalar_type(), Type::Integer(8..)),
            "must return integers of at least 8 bits",
        ),
        "get.active.lane.mask" => {
            intrinsic.require_of_call(*result.scalar_type() == Type::I1, "must return a vector of `i1`")
        }
        "experimental.get.vector.length" => intrinsic.require_of_argument(
            intrinsic.get_constant(1).and_then(|width| width.as_integer()) > Some(0),
            1,
            "(the vectorization factor) must be positive",
        ),
        "vector.reduce.fadd" | "vector.reduce.fmul" => intrinsic.require_of_argument(
            intrinsic.get_type(1).scalar_type().is_float(),
            1,
            "must be a floating-point vector",
        ),
        "vector.reduce.fmaximum" | "vector.reduce.fminimum" => Ok(()),
        "vector.reduce.fmax" | "vector.reduce.fmin" => intrinsic.require_of_argument(
            intrinsic.get_type(0).scalar_type().is_float(),
            0,
            "must be a floating-point vector",
        ),
        name if name.starts_with("vector.reduce.") => intrinsic.require_of_argument(
            intrinsic.get_type(0).scalar_type().is_integer(),
            0,
            "must be an integer vector",
        ),
        "vector.splice" | "experimental.vector.splice" => verify_splice_index(intrinsic),
        "vector.splice.left" | "vector.splice.right" if intrinsic.version.verifies_splice_offset() => {
            let length = compute_min_length(intrinsic).unsigned_abs();
            intrinsic.require_at_most(2, length.saturating_sub(intrinsic.name.ends_with("left").into()))
        }
        "experimental.vp.splice" if intrinsic.version.verifies_vp_splice() => verify_splice_index(intrinsic),
        "experimental.vector.match" => {
            intrinsic.require_of_argument(
                intrinsic.get_type(0).scalar_type().is_integer(),
                0,
                "must be an integer vector",
            )?;
            let is_fixed = matches!(get_element_count(intrinsic.get_type(1)), Some((_, false)))
                && intrinsic.get_type(1).scalar_type() == intrinsic.get_type(0).scalar_type();
            intrinsic.require_of_argument(
                is_fixed,
                1,
                "must be a fixed-length vector with the element type of the first argument",
            )
        }
        "vector.partial.reduce.add" | "vector.partial.reduce.fadd" | "experimental.vector.partial.reduce.add" => {
            let [accumulator, input] =
                [0, 1].map(|index| get_element_count(intrinsic.get_type(index)).map_or(0, |(length, _)| length));
            intrinsic.require_of_argument(
                input.is_multiple_of(accumulator),
                1,
                "must have a multiple of the accumulator's element count",
            )
        }
        name if name.starts_with("vp.") && !intrinsic.version.verifies_vp_operands() => Ok(()),
        name if let Some(cast) = name.strip_prefix("vp.").and_then(get_cast_opcode) => {
            verify_cast_operands(intrinsic, cast)
        }
        "vp.lrint" | "vp.llrint" => verify_cast_operands(intrinsic, irlens_ir::Opcode::FpToSi),
        "vp.fcmp" => intrinsic.require_of_argument(
            intrinsic.get_metadata_string(2).is_some_and(is_fcmp_predicate),
            2,
            "must be an `fcmp` predicate",
        ),
        "vp.icmp" => {
            let is_known = matches!(
                intrinsic.get_metadata_string(2),
                Some(b"eq" | b"ne" | [b's' | b'u', b'g' | b'l', b't' | b'e'])
            );
            intrinsic.require_of_argument(is_known, 2, "must be an `icmp` predicate")
        }
        "matrix.transpose" => verify_matrix_shape(intrinsic, result, 1, 2),
        "matrix.multiply" => {
            verify_matrix_shape(intrinsic, result, 2, 4)?;
            (0..2).try_for_each(|index| {
                intrinsic.require_of_argument(
                    intrinsic.get_type(index).scalar_type() == result.scalar_type(),
                    index,
                    "must have the element type of the result",
                )?;
                if intrinsic.version.verifies_matrix_operands() {
                    verify_matrix_shape(intrinsic, intrinsic.get_type(index), index + 2, index + 3)
                } else {
                    Ok(())
                }
            })
        }
        "matrix.column.major.load" => {
            verify_matrix_shape(intrinsic, result, 3, 4).and_then(|()| verify_matrix_stride(intrinsic, 1))
        }
        "matrix.column.major.store" => verify_matrix_shape(intrinsic, intrinsic.get_type(0), 4, 5)
            .and_then(|()| verify_matrix_stride(intrinsic, 2)),
        _ => Ok(()),
    }
}

pub fn is_fcmp_predicate(text: &[u8]) -> bool {
    matches!(
        text,
        b"ord"
            | b"uno"
            | [b'o' | b'u', b'e', b'q']
            | [b'o' | b'u', b'n', b'e']
            | [b'o' | b'u', b'g' | b'l', b't' | b'e']
    )
}

fn verify_subvector(intrinsic: &IntrinsicCall, vector: &Type, subvector: &Type, index: usize) -> CheckResult {
    let (Some((length, scalable)), Some((subvector_length, is_subvector_scalable))) =
        (get_element_count(vector), get_element_count(subvector))
    else {
        return Ok(());
    };
    let start = intrinsic.get_unsigned(index).unwrap_or(0);
    intrinsic.require_of_call(
        vector.scalar_type() == subvector.scalar_type(),
        "requires the vector and the subvector to have the same element type",
    )?;
    intrinsic.require_of_argument(
        start.is_multiple_of(subvector_length.into()),
        index,
        "must be a multiple of the subvector's element count",
    )?;
    intrinsic.require_of_argument(
        scalable != is_subvector_scalable || start + u128::from(subvector_length) <= length.into(),
        index,
        "is an index at which the subvector overruns the vector",
    )
}

/// The minimum element count of the first argument, given the caller's `vscale_range`.
fn compute_min_length(intrinsic: &IntrinsicCall) -> i128 {
    let range = intrinsic.context.function.signature().attributes.function.get_attribute(Keyword::VscaleRange);
    let min_vscale =
        if let Some(&AttributeValue::Pair(min, _)) = range.map(|attribute| &attribute.value) { min } else { 1 };
    i128::from(get_element_count(intrinsic.get_type(0)).map_or(0, |(length, _)| length)) * i128::from(min_vscale)
}

/// A negative index counts from the end.
pub fn verify_splice_index(intrinsic: &IntrinsicCall) -> CheckResult {
    let length = compute_min_length(intrinsic);
    let is_in_range = intrinsic.get_signed(2).is_some_and(|index| (-length..length).contains(&index));
    intrinsic.require_of_argument(is_in_range, 2, format_args!("must be an index from -{length} to {}", length - 1))
}

fn verify_matrix_shape(intrinsic: &IntrinsicCall, ty: &Type, rows: usize, columns: usize) -> CheckResult {
    let element_count =
        intrinsic.get_unsigned(rows).zip(intrinsic.get_unsigned(columns)).map(|(rows, columns)| rows * columns);
    intrinsic
        .require_of_call(get_scalar_size_in_bits(ty).is_some(), "requires an integer or floating-point element type")?;
    intrinsic.require_of_argument(
        element_count == get_element_count(ty).map(|(length, _)| length.into()),
        rows,
        "(the row count) times the column count must equal the vector's element count",
    )
}

/// The row count is the argument at `stride_index + 2`.
fn verify_matrix_stride(intrinsic: &IntrinsicCall, stride_index: usize) -> CheckResult {
    let is_too_wide = intrinsic.get_constant(stride_index).is_some()
        && get_scalar_size_in_bits(intrinsic.get_type(stride_index)) > Some(64);
    intrinsic.require_of_argument(
        !is_too_wide || !intrinsic.version.verifies_matrix_stride_width(),
        stride_index,
        "(the stride) must have at most 64 bits",
    )?;
    let is_satisfied = intrinsic
        .get_unsigned(stride_index)
        .is_none_or(|stride| Some(stride) >= intrinsic.get_unsigned(stride_index + 2));
    intrinsic.require_of_argument(is_satisfied, stride_index, "(the stride) must not be less than the row count")
}
