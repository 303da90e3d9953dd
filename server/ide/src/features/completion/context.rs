//! Determines what the grammar expects at the cursor, from the partial statement before it.

use irlens_ir::{Flags, Keyword, ModuleContext, Opcode, Type};
use irlens_syntax::{KeywordCategory, Token, TokenKind};

use super::super::statement::{PartialStatement, as_keyword, parse_leading_type};

pub(super) enum ExpectedKind {
    Value(Option<Type>),
    /// A callee with this return type.
    Callee(Option<Type>),
    Block,
    /// An incoming block of a phi.
    Predecessor,
    Type,
    KeywordCategory(KeywordCategory),
    Keywords(Vec<Keyword>),
    Attribute {
        is_parameter_attribute: bool,
    },
    AttributeGroup,
    Attachment,
}

pub(super) fn compute_expected_kinds(
    statement: &PartialStatement,
    context: &dyn ModuleContext,
    in_body: bool,
) -> Vec<ExpectedKind> {
    use Keyword::*;
    if statement.word_span.get_text(statement.text).starts_with(b"!") {
        return vec![ExpectedKind::Attachment];
    }
    if statement.last_keyword() == Some(Label) {
        return vec![ExpectedKind::Block];
    }
    if !in_body {
        return classify_top_level_context(statement, context);
    }
    match (statement.opcode(), statement.last_keyword()) {
        (Some((opcode, opcode_index)), _) => classify_instruction_context(statement, context, opcode, opcode_index),
        (_, Some(Tail | Musttail | Notail)) => vec![ExpectedKind::Keywords(vec![Call])],
        _ if statement.tokens.last().is_none_or(|last| last.kind == TokenKind::Equals) => {
            vec![
                ExpectedKind::KeywordCategory(KeywordCategory::Opcode),
                ExpectedKind::Keywords(vec![Tail, Musttail, Notail]),
            ]
        }
        // The second line of an `invoke` or a `landingpad`.
        (_, Some(To | Unwind)) => vec![ExpectedKind::Keywords(vec![Label])],
        _ => vec![ExpectedKind::Keywords(vec![Unwind]), ExpectedKind::Value(Option::None), ExpectedKind::Type],
    }
}

/// Parses the type in `part`, skipping leading flags and attributes. Also returns the tokens after the type.
fn parse_operand_type<'t>(
    part: &'t [Token],
    statement: &PartialStatement,
    context: &dyn ModuleContext,
) -> Option<(Type, &'t [Token])> {
    let (ty, span) =
        (0..part.len().min(24)).find_map(|skipped| parse_leading_type(&part[skipped..], statement.text, context))?;
    Some((ty, &part[part.partition_point(|token| token.span.end <= span.end)..]))
}

fn has_value(after_type: &[Token]) -> bool {
    let is_value = |token: &Token| {
        as_keyword(token).map_or(matches!(token.kind, TokenKind::Local | TokenKind::Global), |word| {
            word.category() == KeywordCategory::Constant
        })
    };
    after_type.last().is_some_and(|last| is_value(last) || (after_type.len() == 1 && as_keyword(last).is_none()))
}

/// Classifies an operand that consists of a type and a value.
fn classify_operand(part: &[Token], statement: &PartialStatement, context: &dyn ModuleContext) -> Vec<ExpectedKind> {
    match parse_operand_type(part, statement, context) {
        None => vec![ExpectedKind::Type],
        Some((_, rest)) if has_value(rest) => Vec::new(),
        Some((ty, _)) => vec![ExpectedKind::Value(Some(ty))],
    }
}

fn classify_instruction_context(
    statement: &PartialStatement,
    context: &dyn ModuleContext,
    opcode: Opcode,
    opcode_index: usize,
) -> Vec<ExpectedKind> {
    use Keyword::*;
    let open_bracket = statement.open_bracket_indices().last().copied();
    let parts = statement.split_at_commas(open_bracket.unwrap_or(opcode_index) + 1);
    let part = parts.last().copied().unwrap_or_default();
    let parse_first_type = || parse_operand_type(&statement.tokens[opcode_index + 1..], statement, context);
    let is_first = open_bracket.is_none() && parts.len() == 1;
    let mut expected = match opcode {
        _ if opcode.is_call() => return classify_call_context(statement, context, part, open_bracket.is_some()),
        Opcode::Phi if open_bracket.is_some() && parts.len() > 1 => return vec![ExpectedKind::Predecessor],
        Opcode::Phi if open_bracket.is_some() => {
            return vec![ExpectedKind::Value(parse_first_type().map(|(ty, _)| ty))];
        }
        Opcode::ICmp if is_first && part.iter().all(|token| as_keyword(token) == Some(Samesign)) => {
            return vec![ExpectedKind::Keywords(vec![Eq, Ne, Slt, Sgt, Sle, Sge, Ult, Ugt, Ule, Uge, Samesign])];
        }
        Opcode::FCmp
            if is_first && part.iter().all(|token| as_keyword(token).and_then(Flags::from_keyword).is_some()) =>
        {
            return vec![ExpectedKind::Keywords(vec![
                Oeq, One, Olt, Ogt, Ole, Oge, Ord, Uno, Ueq, Une, Ult, Ugt, Ule, Uge,
            ])];
        }
        Opcode::AtomicRmw
            if is_first && part.iter().all(|token| matches!(as_keyword(token), Some(Volatile | Elementwise))) =>
        {
            return vec![
                ExpectedKind::Keywords(vec![Add, Sub, And, Or, Xor, Fadd, Fsub, Elementwise]),
                ExpectedKind::KeywordCategory(KeywordCategory::AtomicOperation),
            ];
        }
        _ if (opcode.is_binary() || opcode.is_compare()) && open_bracket.is_none() && parts.len() == 2 => {
            vec![ExpectedKind::Value(parse_first_type().map(|(ty, _)| ty))]
        }
        _ if opcode.is_cast() && part.iter().any(|token| as_keyword(token) == Some(To)) => {
            return vec![ExpectedKind::Type];
        }
        Opcode::Load | Opcode::Alloca | Opcode::GetElementPtr | Opcode::Phi if is_first => vec![ExpectedKind::Type],
        Opcode::Fence => Vec::new(),
        _ => classify_operand(part, statement, context),
    };
    let is_access =
        matches!(opcode, Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::Fence);
    let keywords = if is_first && parse_first_type().is_none() && opcode != Opcode::Fence {
        let is_allowed_flag =
            |word: &Keyword| Flags::from_keyword(*word).is_some_and(|flag| opcode.allowed_flags().contains(flag));
        Keyword::ALL
            .iter()
            .copied()
            .filter(is_allowed_flag)
            .chain([Atomic, Volatile].into_iter().filter(|_| is_access))
            .collect()
    } else if part.is_empty() && opcode != Opcode::Fence {
        if is_access || opcode == Opcode::Alloca { vec![Align] } else { Vec::new() }
    } else if !expected.is_empty() {
        Vec::new()
    } else if is_access {
        vec![Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst, Syncscope]
    } else {
        if opcode.is_cast() { vec![To] } else { Vec::new() }
    };
    expected.push(ExpectedKind::Keywords(keywords));
    expected
}

fn classify_call_context(
    statement: &PartialStatement,
    context: &dyn ModuleContext,
    part: &[Token],
    in_arguments: bool,
) -> Vec<ExpectedKind> {
    let parsed_type = parse_operand_type(part, statement, context);
    match parsed_type {
        _ if in_arguments => {
            let attributes = parsed_type
                .filter(|(_, rest)| !has_value(rest))
                .map(|_| ExpectedKind::Attribute { is_parameter_attribute: true });
            classify_operand(part, statement, context).into_iter().chain(attributes).collect()
        }
        None => vec![
            ExpectedKind::Type,
            ExpectedKind::Attribute { is_parameter_attribute: true },
            ExpectedKind::KeywordCategory(KeywordCategory::CallingConvention),
        ],
        Some((Type::Function(function), [])) => vec![ExpectedKind::Callee(Some(function.result.clone()))],
        Some((result, [])) => vec![ExpectedKind::Callee(Some(result))],
        Some(_) => vec![
            ExpectedKind::AttributeGroup,
            ExpectedKind::Attribute { is_parameter_attribute: false },
            ExpectedKind::Keywords(vec![Keyword::To, Keyword::Unwind, Keyword::Label]),
        ],
    }
}

fn classify_top_level_context(statement: &PartialStatement, context: &dyn ModuleContext) -> Vec<ExpectedKind> {
    use Keyword::*;
    use KeywordCategory::{CallingConvention, Linkage, Modifier};
    let Some(first) = statement.tokens.first() else {
        return vec![ExpectedKind::Keywords(vec![Define, Declare, Attributes, Target, SourceFilename, Module])];
    };
    let open = statement.open_bracket_indices().last().copied();
    let parts = statement.split_at_commas(open.map_or(0, |open| open + 1));
    let part = parts.last().copied().unwrap_or_default();
    let is_named = statement.tokens.iter().any(|token| token.kind == TokenKind::Global);
    match first.kind {
        TokenKind::Keyword(Target) => vec![ExpectedKind::Keywords(vec![Triple, Datalayout])],
        TokenKind::Keyword(Attributes) => vec![ExpectedKind::Attribute { is_parameter_attribute: false }],
        TokenKind::Keyword(Define | Declare) if open.is_some() && !part.is_empty() => {
            vec![ExpectedKind::Attribute { is_parameter_attribute: true }]
        }
        TokenKind::Keyword(Define | Declare) if open.is_some() => vec![ExpectedKind::Type],
        TokenKind::Keyword(Define | Declare) if is_named => {
            vec![
                ExpectedKind::AttributeGroup,
                ExpectedKind::Attribute { is_parameter_attribute: false },
                ExpectedKind::KeywordCategory(Modifier),
                ExpectedKind::Value(Some(irlens_ir::Type::PTR)),
            ]
        }
        TokenKind::Keyword(Define | Declare) => {
            let result = parse_operand_type(part, statement, context).map(|(ty, _)| ty);
            let intrinsics =
                (as_keyword(first) == Some(Declare) && result.is_some()).then_some(ExpectedKind::Callee(result));
            let words = [Linkage, Modifier, CallingConvention].map(ExpectedKind::KeywordCategory);
            intrinsics
                .into_iter()
                .chain([ExpectedKind::Type])
                .chain(words)
                .chain([ExpectedKind::Attribute { is_parameter_attribute: true }])
                .collect()
        }
        TokenKind::Local if statement.tokens.len() == 2 => vec![ExpectedKind::Keywords(vec![Keyword::Type])],
        TokenKind::Local => vec![ExpectedKind::Type, ExpectedKind::Keywords(vec![Opaque])],
        TokenKind::Global
            if statement
                .tokens
                .iter()
                .filter_map(as_keyword)
                .any(|word| matches!(word, Global | Constant | Alias | Ifunc)) =>
        {
            let properties = ExpectedKind::Keywords(vec![Align, Section, Comdat]);
            classify_operand(part, statement, context)
                .into_iter()
                .chain((open.is_none() && parts.len() > 1).then_some(properties))
                .collect()
        }
        TokenKind::Global => vec![
            ExpectedKind::Keywords(vec![Global, Constant, Alias, Ifunc]),
            ExpectedKind::KeywordCategory(Linkage),
            ExpectedKind::KeywordCategory(Modifier),
        ],
        _ => classify_operand(part, statement, context),
    }
}
