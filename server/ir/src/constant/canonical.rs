//! Constructors that give each value one representation, whatever its syntax.

use std::sync::Arc;

use num_bigint::BigInt;

use super::{Constant, ConstantKind};
use crate::Type;

impl ConstantKind {
    /// `zeroinitializer` of `ty`.
    pub fn get_null_value(ty: &Type) -> ConstantKind {
        match ty {
            Type::Integer(_) | Type::Byte(_) => ConstantKind::Integer(0),
            Type::Float(_) => ConstantKind::Float(0),
            Type::Pointer(..) => ConstantKind::Null,
            Type::Token => ConstantKind::None,
            _ => ConstantKind::Zero,
        }
    }

    /// `value`, truncated to `bit_width` bits and sign-extended.
    pub fn from_big_integer(mut value: BigInt, bit_width: u32) -> ConstantKind {
        if value.bits() >= u64::from(bit_width) {
            let sign_bit: BigInt = BigInt::from(1) << (bit_width - 1);
            value = ((value + &sign_bit) & ((&sign_bit << 1) - 1)) - sign_bit;
        }
        i128::try_from(&value).map_or_else(|_| ConstantKind::WideInteger(Arc::new(value)), ConstantKind::Integer)
    }

    /// An array of `i8` or `b8`.
    pub fn from_bytes(bytes: &[u8]) -> ConstantKind {
        if bytes.iter().all(|&byte| byte == 0) { ConstantKind::Zero } else { ConstantKind::String(bytes.into()) }
    }

    /// A vector that has `element` in every lane.
    pub fn from_splat(element: Constant) -> ConstantKind {
        to_uniform_aggregate(&element.kind).unwrap_or_else(|| ConstantKind::Splat(Arc::new(element)))
    }

    /// The array, struct or vector of type `ty` with these `elements`.
    pub fn from_elements(ty: &Type, mut elements: Vec<Constant>) -> ConstantKind {
        let Some((first, rest)) = elements.split_first() else {
            // LLVM parses `[]` as poison.
            return if matches!(ty, Type::Array(_)) { ConstantKind::Poison } else { ConstantKind::Zero };
        };
        if let Some(uniform) = to_uniform_aggregate(&first.kind)
            && rest.iter().all(|element| to_uniform_aggregate(&element.kind).as_ref() == Some(&uniform))
        {
            return uniform;
        }
        match (ty, &first.ty) {
            (Type::Vector(_), _) if rest.iter().all(|element| element == first) => {
                return ConstantKind::from_splat(elements.swap_remove(0));
            }
            (Type::Array(_), Type::Integer(8) | Type::Byte(8)) => {
                let bytes = elements.iter().map(|element| Some(element.as_integer()? as u8));
                if let Some(bytes) = bytes.collect() {
                    return ConstantKind::String(bytes);
                }
            }
            _ => {}
        }
        ConstantKind::Aggregate(elements.into())
    }

    /// Whether `zeroinitializer` gives this value. Negative floating-point zero is not zero.
    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Integer(0) | Self::Float(0) | Self::Null | Self::None | Self::Zero)
    }
}

/// The kind of an aggregate whose elements all have the kind `element`, if it is undef, poison or zero.
fn to_uniform_aggregate(element: &ConstantKind) -> Option<ConstantKind> {
    match element {
        ConstantKind::Undef | ConstantKind::Poison => Some(element.clone()),
        _ => element.is_zero().then_some(ConstantKind::Zero),
    }
}
