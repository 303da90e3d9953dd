//! The values of floating-point literals, as bits in the format of their type.

use irlens_syntax::Feature;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::FloatKind;

/// Evaluates `$body` with `$format` as the `rustc_apfloat` type of the [`FloatKind`] `$kind`.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr) => {
        with_format!($kind, $format => $body; Half Half, Bfloat BFloat, Float Single, Double Double,
            X86Fp80 X87DoubleExtended, Fp128 Quad, PpcFp128 DoubleDouble)
    };
    ($kind:expr, $format:ident => $body:expr; $($variant:ident $type:ident),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $format = $type;
                $body
            })*
        }
    };
}

/// Exceeds the number of significant digits in any rounding boundary of any format.
const MAX_SIGNIFICANT_DIGITS: usize = 12_000;

const DOUBLE_FRACTION_BITS: u32 = 52;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatLiteral {
    pub bits: u128,
    /// Set if only some versions accept the literal for its type.
    pub feature: Option<Feature>,
}

/// The error says why no version accepts the literal.
type ParseResult<T> = Result<T, &'static str>;

impl FloatKind {
    /// Parses a token of kind `TokenKind::Float` as a value of this type.
    pub fn parse_literal(self, token: &[u8]) -> ParseResult<FloatLiteral> {
        let text = std::str::from_utf8(token).map_err(|_| "it is not a number")?;
        let bits = match token {
            [b'f', _, _, digits @ ..] if digits.len() * 4 == self.bits() as usize => parse_hex(digits),
            [b'f', ..] => return Err("`f0x` takes one hexadecimal digit for every 4 bits of the type"),
            [b'0', b'x', prefix @ (b'H' | b'R' | b'K' | b'L' | b'M'), digits @ ..] => {
                return self.parse_prefixed_bits(*prefix, digits);
            }
            [b'0', b'x', digits @ ..] if !digits.contains(&b'.') => return self.parse_double_bits(digits),
            [_, b'i' | b'q' | b'n' | b's', ..] => with_format!(self, Format => parse_special::<Format>(text)),
            _ if token.contains(&b'x') => self.parse_rounded(text)?,
            _ => return self.parse_decimal(text),
        };
        Ok(FloatLiteral { bits, feature: Some(Feature::FLOAT_LITERAL_SYNTAX) })
    }

    /// The value with these `bits`, or `None` if this type is wider than `double`.
    pub fn to_f64(self, bits: u128) -> Option<f64> {
        fn extend_to_double<Format: FloatConvert<Double>>(bits: u128) -> u128 {
            Format::from_bits(bits).convert(&mut false).value.to_bits()
        }
        let double = match self {
            FloatKind::Half => extend_to_double::<Half>(bits),
            FloatKind::Bfloat => extend_to_double::<BFloat>(bits),
            FloatKind::Float => extend_to_double::<Single>(bits),
            FloatKind::Double => bits,
            _ => return None,
        };
        Some(f64::from_bits(double as u64))
    }

    /// The value with these `bits` in decimal.
    pub fn format_decimal(self, bits: u128) -> String {
        with_format!(self, Format => Format::from_bits(bits).to_string())
    }

    fn parse_decimal(self, text: &str) -> ParseResult<FloatLiteral> {
        if self.bits() > 64 {
            return Ok(FloatLiteral { bits: self.parse_rounded(text)?, feature: Some(Feature::WIDE_DECIMAL_FLOATS) });
        }
        let double: f64 = text.parse().map_err(|_| "it is not a number")?;
        let Some(bits) = self.narrow_exactly(double.to_bits()) else {
            return Ok(FloatLiteral {
                bits: self.parse_rounded(text)?,
                feature: Some(Feature::ROUNDED_FLOAT_LITERALS),
            });
        };
        let mut mantissa = text.bytes().take_while(|byte| !byte.is_ascii_alphabetic());
        let is_out_of_range = double.is_infinite() || double == 0.0 && mantissa.any(|byte| byte > b'0');
        Ok(FloatLiteral { bits, feature: is_out_of_range.then_some(Feature::OUT_OF_RANGE_FLOATS) })
    }

    fn parse_rounded(self, text: &str) -> ParseResult<u128> {
        let shortened = shorten_decimal(text);
        with_format!(self, Format => parse_rounded::<Format>(shortened.as_deref().unwrap_or(text)))
    }

    /// `0x...`, the bits of a `double`.
    fn parse_double_bits(self, digits: &[u8]) -> ParseResult<FloatLiteral> {
        if self.bits() > 64 {
            return Err("a bit pattern of that type must start with `f0x`, `0xK`, `0xL` or `0xM`");
        }
        let bits = self.narrow_exactly(parse_hex_word(digits)).ok_or("that type cannot represent it exactly")?;
        Ok(FloatLiteral { bits, feature: None })
    }

    /// `0xH`, `0xR`, `0xK`, `0xL` or `0xM`. LLVM ignores excess digits after the last three prefixes.
    fn parse_prefixed_bits(self, prefix: u8, digits: &[u8]) -> ParseResult<FloatLiteral> {
        let parse_words = |first_length: usize| {
            let (first, rest) = digits.split_at(first_length.min(digits.len()));
            (parse_hex(first), parse_hex(&rest[..rest.len().min(16)]))
        };
        let (kind, bits) = match prefix {
            b'H' => (FloatKind::Half, parse_hex_word(digits).into()),
            b'R' => (FloatKind::Bfloat, parse_hex_word(digits).into()),
            b'K' => {
                let (high, low) = parse_words(4);
                (FloatKind::X86Fp80, high << 64 | low)
            }
            _ => {
                let (low, high) = parse_words(if digits.len() < 16 { 0 } else { 16 });
                (if prefix == b'L' { FloatKind::Fp128 } else { FloatKind::PpcFp128 }, high << 64 | low)
            }
        };
        let truncated = bits & u128::MAX >> (128 - kind.bits());
        let feature = match (kind == self, truncated == bits) {
            (true, true) => None,
            (true, false) => Some(Feature::OVERSIZED_HALF_BITS),
            (false, true) if kind.bits() == self.bits() => Some(Feature::FOREIGN_FLOAT_PREFIX),
            (false, _) => return Err("its prefix belongs to another type"),
        };
        Ok(FloatLiteral { bits: truncated, feature })
    }

    /// The bits of this type for the `double` with the given bits, unless information is lost.
    fn narrow_exactly(self, double: u64) -> Option<u128> {
        match self {
            FloatKind::Half => narrow_exactly::<Half>(double),
            FloatKind::Bfloat => narrow_exactly::<BFloat>(double),
            FloatKind::Float => narrow_exactly::<Single>(double),
            _ => Some(double.into()),
        }
    }
}

fn narrow_exactly<Format: Float>(double: u64) -> Option<u128>
where
    Double: FloatConvert<Format>,
{
    let value = Double::from_bits(double.into());
    // A conversion would quiet a signaling NaN.
    if value.is_nan() {
        let dropped_bits = DOUBLE_FRACTION_BITS + 1 - Format::PRECISION as u32;
        let fraction = double & ((1 << DOUBLE_FRACTION_BITS) - 1);
        let infinity = if value.is_negative() { -Format::INFINITY } else { Format::INFINITY };
        return (fraction.trailing_zeros() >= dropped_bits)
            .then(|| infinity.to_bits() | u128::from(fraction >> dropped_bits));
    }
    let mut loses_information = false;
    let narrowed: Format = value.convert(&mut loses_information).value;
    (!loses_information).then(|| narrowed.to_bits())
}

fn parse_rounded<Format: Float>(text: &str) -> ParseResult<u128> {
    let rounded = Format::from_str_r(text, Round::NearestTiesToEven).map_err(|_| "it is not a number")?;
    if rounded.status.contains(Status::OVERFLOW) {
        return Err("it overflows that type");
    }
    if rounded.status.contains(Status::UNDERFLOW) && rounded.value.is_zero() {
        return Err("it underflows that type");
    }
    Ok(rounded.value.to_bits())
}

/// A decimal literal with a bounded number of digits that rounds as `text` does, if `text` is longer. Exact
/// conversion takes quadratic time.
fn shorten_decimal(text: &str) -> Option<String> {
    if text.len() <= MAX_SIGNIFICANT_DIGITS || text.contains('x') {
        return None;
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (integer, fraction) = mantissa.trim_start_matches(['+', '-']).split_once('.')?;
    let all_digits = [integer, fraction].concat();
    let digits = all_digits.trim_start_matches('0');
    let (significant, dropped) = digits.split_at(digits.len().min(MAX_SIGNIFICANT_DIGITS));
    let sticky_digit = u8::from(dropped.bytes().any(|digit| digit != b'0'));
    let exponent = exponent.parse::<f64>().ok()? + digits.len() as f64 - fraction.len() as f64;
    let sign = if text.starts_with('-') { "-" } else { "" };
    Some(format!("{sign}0.{significant}{sticky_digit}e{}", exponent as i16))
}

/// A sign and `inf`, `qnan`, `nan(0x...)` or `snan(0x...)`.
fn parse_special<Format: Float>(text: &str) -> u128 {
    let payload = text.split_once("(0x").map(|(_, digits)| parse_hex(digits.trim_end_matches(')').as_bytes()));
    let value = match text.as_bytes()[1] {
        b'i' => Format::INFINITY,
        b's' => Format::snan(payload),
        _ => Format::qnan(payload),
    };
    (if text.starts_with('-') { -value } else { value }).to_bits()
}

/// The low 128 bits.
fn parse_hex(digits: &[u8]) -> u128 {
    digits.iter().fold(0, |bits, &digit| bits << 4 | u128::from(char::from(digit).to_digit(16).unwrap_or(0)))
}

/// As in LLVM's lexer, the result is 0 if a digit makes the wrapped value smaller.
fn parse_hex_word(digits: &[u8]) -> u64 {
    let append = |word: u64, digit: &[u8]| Some(word << 4 | parse_hex(digit) as u64).filter(|&next| next >= word);
    digits.chunks(1).try_fold(0, append).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_bits(kind: FloatKind, text: &str) -> u128 {
        kind.parse_literal(text.as_bytes()).unwrap().bits
    }

    #[test]
    fn exactness_agrees_with_a_round_trip_through_f32() {
        let min_subnormal = f64::from(f32::from_bits(1));
        for value in [
            0.0,
            0.1,
            0.5,
            16777217.0,
            1e39,
            f64::INFINITY,
            f64::from(f32::MAX),
            min_subnormal,
            min_subnormal / 2.0,
            min_subnormal * 1.5,
        ] {
            let expected = (f64::from(value as f32) == value).then(|| (value as f32).to_bits().into());
            assert_eq!(FloatKind::Float.narrow_exactly(value.to_bits()), expected, "{value}");
        }
    }

    #[test]
    fn nans_keep_their_sign_and_payload() {
        for (text, expected) in [
            ("+qnan", 0x7FC0_0000),
            ("-nan(0x5)", 0xFFC0_0005),
            ("+snan(0x1)", 0x7F80_0001),
            ("0x7FF0000020000000", 0x7F80_0001),
        ] {
            assert_eq!(parse_bits(FloatKind::Float, text), expected, "{text}");
        }
    }

    #[test]
    fn last_digit_of_long_literal_breaks_rounding_tie() {
        let tie = format!("2049.{}", "0".repeat(100_000));
        assert_eq!(parse_bits(FloatKind::Half, &tie), 0x6800);
        assert_eq!(parse_bits(FloatKind::Half, &format!("{tie}1")), 0x6801);
    }
}
