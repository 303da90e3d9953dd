//! The parser for the constraint string of inline assembly.

use irlens_ir::{Span, format_excerpt};
use rustc_hash::FxHashMap;

use super::CheckResult;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConstraintPrefix {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy)]
pub struct Constraint {
    pub prefix: ConstraintPrefix,
    /// The operand is the address of the value.
    pub is_indirect: bool,
    /// The number of alternatives, which `|` separates.
    alternative_count: usize,
}

impl Constraint {
    pub fn takes_argument(&self) -> bool {
        self.prefix == ConstraintPrefix::Input || self.prefix == ConstraintPrefix::Output && self.is_indirect
    }
}

/// The index of the input that is tied to an output, by the output's index and the alternative, if there are several.
type MatchingInputs = FxHashMap<(usize, Option<usize>), usize>;

pub fn parse_constraints(text: &[u8], span: Span) -> CheckResult<Vec<Constraint>> {
    let mut constraints: Vec<Constraint> = Vec::new();
    let mut matching_inputs = MatchingInputs::default();
    for constraint_text in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
        let Some(constraint) = parse_constraint(constraint_text, &constraints, &mut matching_inputs) else {
            fail!(INLINE_ASM, span, "`{}` is not a valid constraint", format_excerpt(constraint_text));
        };
        let in_order = match (constraints.last(), constraint.prefix) {
            (None, _) | (_, ConstraintPrefix::Clobber) => true,
            (Some(previous), ConstraintPrefix::Output) => previous.prefix == ConstraintPrefix::Output,
            (Some(previous), _) => previous.prefix != ConstraintPrefix::Clobber,
        };
        ensure!(
            in_order,
            INLINE_ASM,
            span,
            "constraint `{}` is out of order: outputs must come first and clobbers last",
            format_excerpt(constraint_text)
        );
        constraints.push(constraint);
    }
    Ok(constraints)
}

fn parse_constraint(
    constraint_text: &[u8],
    earlier: &[Constraint],
    matching_inputs: &mut MatchingInputs,
) -> Option<Constraint> {
    let (prefix, rest) = match constraint_text {
        [b'~', rest @ ..] => (ConstraintPrefix::Clobber, rest.starts_with(b"{").then_some(rest)?),
        [b'=', rest @ ..] => (ConstraintPrefix::Output, rest),
        [b'!', rest @ ..] => (ConstraintPrefix::Label, rest),
        _ => (ConstraintPrefix::Input, constraint_text),
    };
    let is_indirect = rest.starts_with(b"*");
    let mut rest = &rest[usize::from(is_indirect)..];
    while let [modifier @ (b'&' | b'%' | b'#' | b'*'), tail @ ..] = rest {
        let is_allowed = *modifier == b'%' || *modifier == b'&' && prefix == ConstraintPrefix::Output;
        (is_allowed && !constraint_text[..constraint_text.len() - rest.len()].contains(modifier)).then_some(())?;
        rest = tail;
    }
    rest.first()?;
    let alternative_count = 1 + rest.iter().filter(|&&byte| byte == b'|').count();
    let mut alternative = (alternative_count > 1).then_some(0);
    while let Some(first) = rest.first() {
        let length = match first {
            b'{' => rest.iter().position(|&byte| byte == b'}')? + 1,
            b'^' => 3,
            b'@' => 2 + char::from(*rest.get(1)?).to_digit(10).unwrap_or(0) as usize,
            b'0'..=b'9' => {
                let digit_count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let index = str::from_utf8(&rest[..digit_count]).ok()?.parse::<usize>().ok()?;
                let tied = earlier.get(index)?;
                let has_alternative =
                    alternative.is_none_or(|index| index < tied.alternative_count && tied.alternative_count > 1);
                let is_only_tie = matching_inputs
                    .insert((index, alternative), earlier.len())
                    .is_none_or(|input| input == earlier.len());
                (tied.prefix == ConstraintPrefix::Output
                    && prefix == ConstraintPrefix::Input
                    && has_alternative
                    && is_only_tie)
                    .then_some(digit_count)?
            }
            b'|' => {
                alternative = alternative.map(|index| index + 1);
                1
            }
            _ => 1,
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    Some(Constraint { prefix, is_indirect, alternative_count })
}
