//! Parses the body of a function whose header has a syntax error, so that the error hides none in the body.

use std::sync::Arc;

use irlens_syntax::{Lexer, Name, Span, TokenKind};

use super::body::{FunctionState, is_statement_start};
use super::globals::create_signature;
use super::parser::Parser;
use super::rules;
use crate::{
    Arg, AttributeList, CallingConvention, Finding, Function, FunctionType, Global, GlobalKind, ModuleContext, Type,
};

/// Parses the body of the definition `text`, and appends its findings to `findings`, which are those of the header.
///
/// The result is only for verification; see [`Function::has_invalid_header`]. It is `None` if the start of the body
/// is uncertain.
pub fn recover_function_body(
    text: &[u8],
    context: &dyn ModuleContext,
    findings: &mut Vec<Finding>,
) -> Option<Function> {
    let body_start = find_body_start(text)?;
    let header = &text[..body_start];
    let name_token = Lexer::new(header).find(|token| token.kind == TokenKind::Global);
    let name = name_token.map_or_else(Name::default, |token| token.get_name(header).into());
    let mut attributes = AttributeList::default();
    let args = name_token.and_then(|token| parse_arguments(header, token.span, context, &mut attributes));
    let parameters = args.iter().flatten().map(|arg| arg.ty.clone()).collect();
    let ty = Arc::new(FunctionType { result: Type::Unknown, parameters, variadic: false });
    let signature = create_signature("", ty.clone(), CallingConvention::default(), attributes, context);
    let global = Global::new(name, GlobalKind::Function(Box::new(signature)), Type::Function(ty));

    let mut parser = Parser::new(text, context);
    let mut body = FunctionState::new(Function::new(text.to_vec(), Arc::new(global)));
    (body.function.has_invalid_header, body.function.is_incomplete) = (true, true);
    match args {
        Some(args) => body.function.args = body.locals.define_arguments(&mut parser, args).into_iter().collect(),
        None => {
            // A name may have lost its `%`, or follow an unterminated string.
            let words = header.split(|byte| b" \t\r\n,()%".contains(byte));
            let locals = Lexer::new(header).filter(|token| token.kind == TokenKind::Local);
            body.locals.maybe_defined.extend(words.map(|word| Name::from(String::from_utf8_lossy(word))));
            body.locals.define_unknown_arguments(locals.map(|token| token.get_name(header).into()));
        }
    }
    parser.seek_to(body_start);
    let function = parser.parse_body(body, Span::empty_at(body_start as u32));
    let undefined_in_header = findings.iter().filter(|finding| *finding.rule == rules::UNDEFINED_NAME);
    let reported: rustc_hash::FxHashSet<&str> = undefined_in_header.map(|finding| finding.message.as_str()).collect();
    parser.findings.retain(|finding| !reported.contains(finding.message.as_str()));
    findings.append(&mut parser.findings);
    Some(function)
}

/// The offset of the first line that starts a statement, if it follows a `{` or a one-line header that lacks one. Each
/// line is lexed separately, in case a string is unterminated.
fn find_body_start(text: &[u8]) -> Option<usize> {
    let (mut offset, mut is_after_header) = (0, false);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let mut tokens = Lexer::new(line);
        if offset > 0 && is_statement_start(tokens.next_token().kind, tokens.next_token().kind) {
            return is_after_header.then_some(offset);
        }
        if let Some(last) = Lexer::new(line).last() {
            is_after_header = last.kind == TokenKind::OpenBrace
                || offset == 0 && (!line.contains(&b'{') || line.trim_ascii_end().ends_with(b"{"));
        }
        offset += line.len();
    }
    None
}

/// The arguments after the function's name at `name_span`, unless the header's error may concern them.
fn parse_arguments(
    header: &[u8],
    name_span: Span,
    context: &dyn ModuleContext,
    attributes: &mut AttributeList,
) -> Option<Vec<Arg>> {
    let mut parser = Parser::new(header, context);
    parser.seek_to(name_span.end as usize);
    let mut parsed_attributes = AttributeList::default();
    let (args, _) = parser.parse_argument_list(&mut parsed_attributes).ok()?;
    // A stray `)` ends the list early.
    let mut rest = Lexer::new(header);
    rest.seek_to(parser.previous.end as usize);
    if parser.is_at(TokenKind::Comma) || has_unmatched_close_paren(rest) {
        return None;
    }
    *attributes = parsed_attributes;
    Some(args)
}

fn has_unmatched_close_paren(mut tokens: Lexer) -> bool {
    let mut depth = 0;
    tokens.any(|token| {
        depth += i32::from(token.kind == TokenKind::OpenParen) - i32::from(token.kind == TokenKind::CloseParen);
        depth < 0
    })
}
