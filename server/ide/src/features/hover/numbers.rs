//! Converts numeric literals between decimal and hexadecimal notation.

use irlens_ir::FloatKind;

use super::super::markdown::format_inline_code;

/// Formats a hexadecimal literal in decimal. If `kind` is `None`, the type is inferred from the literal.
pub(super) fn describe_float(text: &str, kind: Option<FloatKind>) -> Option<String> {
    if !text.contains("0x") || text.contains("nan") {
        return None;
    }
    let parse = |kind: FloatKind| Some((kind, kind.parse_literal(text.as_bytes()).ok()?));
    let inferred = || FloatKind::ALL.into_iter().filter_map(parse).min_by_key(|(_, literal)| literal.feature.is_some());
    let (kind, literal) = kind.and_then(parse).or_else(inferred)?;
    let Some(double) = kind.to_f64(literal.bits).filter(|_| kind.bits() >= 32) else {
        return Some(format_inline_code(kind.format_decimal(literal.bits)));
    };
    let (exact, single) = (format!("{double:?}"), format!("{:?}", double as f32));
    if f64::from(double as f32) == double && single != exact {
        return Some(format!(
            "{} as a `float`; {} as a `double`",
            format_inline_code(single),
            format_inline_code(exact)
        ));
    }
    Some(format_inline_code(exact))
}

/// Formats an integer in hexadecimal, because large integers are often bit masks.
pub(super) fn describe_integer(text: &str) -> Option<String> {
    let value = text.parse::<i128>().ok().filter(|value| value.unsigned_abs() > 9)?;
    Some(match (i32::try_from(value), i64::try_from(value)) {
        (Ok(narrow @ ..0), _) => format!("`{narrow:#X}` in 32 bits, `{:#X}` in 64", i64::from(narrow)),
        (_, Ok(wide @ ..0)) => format!("`{wide:#X}` in 64 bits"),
        _ => format!("`{value:#X}`"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hexadecimal_form_is_decoded() {
        for text in [
            "0x3FF8000000000000",
            "0xH3E00",
            "f0x3FC00000",
            "0x1.8p0",
            "0xR3FC0",
            "0xK3FFFC000000000000000",
            "0xL00000000000000003FFF800000000000",
            "0xM3FF80000000000000000000000000000",
        ] {
            assert_eq!(describe_float(text, None).unwrap(), "`1.5`", "{text}");
        }
        assert_eq!(describe_float("f0x3FC0", Some(FloatKind::Bfloat)).unwrap(), "`1.5`");
        assert_eq!(
            describe_float("0x3FB99999A0000000", None).unwrap(),
            "`0.1` as a `float`; `0.10000000149011612` as a `double`"
        );
    }
}
