//! Checks a range of statements without parsing the rest of their function.

use irlens_syntax::{Span, Token, TokenKind, is_numbered};

use super::body::FunctionState;
use super::parser::Parser;
use super::rules;
use crate::{Arg, Block, Finding, Function, LocalName, ModuleContext, Type, Value};

/// The definition of a local name that the checked statements use but do not define.
pub enum ExternalDefinition {
    Defined(Type, Span),
    Undefined,
    Unknown,
}

/// Returns the syntax, name and type errors of the complete statements at `span` in the function `text`. `previous` is
/// a revision of the function with the same header. Numbered values are skipped, since the next number is unknown.
///
/// Returns `None` if the statements may affect how the text after them is parsed.
pub fn check_statements(
    text: &[u8],
    span: Span,
    previous: &Function,
    context: &dyn ModuleContext,
    get_external_definition: impl Fn(&str) -> ExternalDefinition,
) -> Option<Vec<Finding>> {
    let mut parser = Parser::new(&text[..span.end as usize], context);
    parser.seek_to(span.start as usize);
    let mut body = FunctionState::new(Function::new(Vec::new(), previous.global.clone()));
    body.open_block = Some(body.function.blocks.push(Block::default()));
    parser.wrapped_operands = Some(Vec::new());
    while !parser.is_at(TokenKind::End) {
        (!parser.is_at(TokenKind::CloseBrace)).then_some(())?;
        parser.parse_statement(&mut body);
    }
    let FunctionState { mut function, mut locals, .. } = body;
    for operand in std::mem::take(&mut function.operand_pool).iter().filter(|operand| operand.value == Value::Missing) {
        let name = parser.get_name(Token { kind: TokenKind::Local, span: operand.span });
        match get_external_definition(&name) {
            _ if is_numbered(&name) => continue,
            _ if locals.is_defined(&name) => {}
            ExternalDefinition::Unknown => continue,
            ExternalDefinition::Undefined => {}
            ExternalDefinition::Defined(ty, span) => {
                let mut name = LocalName { text: name.into(), span };
                let value = Value::Arg(function.args.push(Arg { name: name.clone(), ty, span }));
                locals.define_local(&mut parser, &mut name, value, span);
            }
        }
        locals.resolve_operand(&mut parser, &function, operand);
    }
    let mut findings = parser.findings;
    findings.retain(|finding| [&rules::SYNTAX, &rules::UNDEFINED_NAME, &rules::TYPE_MISMATCH].contains(&finding.rule));
    Some(findings)
}
