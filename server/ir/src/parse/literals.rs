//! The values of string and integer tokens.

use std::borrow::Cow;

use num_bigint::BigInt;

use crate::{Constant, ConstantKind, Type};

/// `token` includes its quotes.
pub(super) fn unescape_string_token(token: &[u8]) -> Cow<'_, [u8]> {
    irlens_syntax::unescape_string(&token[1..token.len() - 1])
}

#[derive(Clone, Copy)]
pub(super) struct IntegerLiteral {
    /// The low 128 bits.
    pub wrapped: i128,
    overflowed: bool,
}

impl IntegerLiteral {
    pub fn to_exact(self) -> Option<i128> {
        (!self.overflowed).then_some(self.wrapped)
    }
}

pub(super) fn parse_integer(token: &[u8]) -> IntegerLiteral {
    match token {
        [b'-', digits @ ..] => {
            let magnitude = parse_unsigned(digits, 10);
            IntegerLiteral { wrapped: magnitude.wrapped.wrapping_neg(), ..magnitude }
        }
        [b'u', _, _, digits @ ..] => parse_unsigned(digits, 16),
        // The highest bit that is set is the sign.
        [b's', _, _, digits @ ..] => {
            let bits = parse_unsigned(digits, 16);
            let unused_bits = bits.wrapped.leading_zeros() % 128;
            IntegerLiteral { wrapped: bits.wrapped << unused_bits >> unused_bits, ..bits }
        }
        digits => parse_unsigned(digits, 10),
    }
}

fn parse_unsigned(digits: &[u8], radix: u32) -> IntegerLiteral {
    let digit = |byte: u8| char::from(byte).to_digit(radix).unwrap_or(0);
    // Nearly all numbers are short, and checked 128-bit arithmetic is slow.
    let (head, tail) = digits.split_at(digits.len().min(15));
    let start = head.iter().fold(0, |sum, &byte| sum * u64::from(radix) + u64::from(digit(byte)));
    tail.iter().fold(IntegerLiteral { wrapped: start.into(), overflowed: false }, |sum, &byte| {
        let (scaled, product_overflowed) = sum.wrapped.overflowing_mul(radix.into());
        let (wrapped, sum_overflowed) = scaled.overflowing_add(digit(byte).into());
        IntegerLiteral { wrapped, overflowed: sum.overflowed || product_overflowed || sum_overflowed }
    })
}

/// Like [`parse_integer`], for any number of digits.
pub(super) fn parse_big_integer(token: &[u8]) -> BigInt {
    match token {
        [b'-', digits @ ..] => -parse_decimal_digits(digits),
        [signedness @ (b'u' | b's'), _, _, digits @ ..] => {
            let bits = BigInt::parse_bytes(digits, 16).unwrap_or_default();
            if *signedness == b's' && bits != BigInt::ZERO { &bits - (BigInt::from(1) << bits.bits()) } else { bits }
        }
        digits => parse_decimal_digits(digits),
    }
}

/// Divide and conquer, since conversion digit by digit takes quadratic time.
fn parse_decimal_digits(digits: &[u8]) -> BigInt {
    if digits.len() <= 1000 {
        return BigInt::parse_bytes(digits, 10).unwrap_or_default();
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    parse_decimal_digits(high) * BigInt::from(10).pow(low.len() as u32) + parse_decimal_digits(low)
}

/// The value of `token` in an integer or byte type of `bit_width` bits.
#[inline]
pub(super) fn parse_integer_constant(token: &[u8], bit_width: u32) -> ConstantKind {
    let value = parse_integer(token);
    // Low bits depend on low digits only, except that the sign of `s0x` is its highest set bit.
    if value.overflowed && (bit_width > 128 || token.starts_with(b"s")) {
        return ConstantKind::from_big_integer(parse_big_integer(token), bit_width);
    }
    Constant::from_integer(Type::Integer(bit_width), value.wrapped).kind
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_integer_reports_overflow() {
        assert_eq!(parse_integer(b"-9223372036854775808").to_exact(), Some(i64::MIN.into()));
        assert_eq!(parse_integer(b"s0xF").to_exact(), Some(-1));
        assert_eq!(parse_integer(b"u0xF").to_exact(), Some(15));
        let all_ones = parse_integer(b"340282366920938463463374607431768211455");
        assert_eq!((all_ones.wrapped, all_ones.to_exact()), (-1, None));
    }
}
