//! Expands the constant expressions that LLVM has removed into instructions before their users.

use irlens_analysis::Use;
use irlens_ir::{Constant, ConstantKind, Function, Opcode, Span, TextEdit};
use irlens_syntax::{Lexer, Token, TokenKind};
use rustc_hash::FxHashMap;

use super::legacy_syntax::find_group_start;
use crate::fixes::text::{UniqueNameGenerator, create_replacement, format_indented_newline, get_nesting_delta};

fn contains_opcode(constant: &Constant, predicate: fn(Opcode) -> bool) -> bool {
    matches!(&constant.kind, ConstantKind::ConstantExpr(expression)
        if predicate(expression.opcode) || expression.operands.iter().any(|operand| contains_opcode(operand, predicate)))
}

fn is_removed_constant_opcode(opcode: Opcode) -> bool {
    !opcode.has_constant_expression()
}

pub(super) fn expand_constant_expressions(function: &Function) -> Vec<TextEdit> {
    if !function.constants().any(|(_, constant)| contains_opcode(constant, is_removed_constant_opcode)) {
        return Vec::new();
    }
    let (mut names, mut edits, mut expanded) = (UniqueNameGenerator::new(function), Vec::new(), FxHashMap::default());
    for user in function.all_insts() {
        for (index, operand) in function.get_operands(user).iter().enumerate() {
            let Some(constant) = function
                .get_constant(operand.value)
                .filter(|constant| contains_opcode(constant, is_removed_constant_opcode))
            else {
                continue;
            };
            let incoming = Use { user, index }.get_incoming_block(function);
            // Before a conditional branch, a division could trap on a path that did not evaluate it.
            let is_division = |opcode| matches!(opcode, Opcode::SDiv | Opcode::UDiv | Opcode::SRem | Opcode::URem);
            if incoming.is_some_and(|from| function.iter_successors(from).nth(1).is_some())
                && contains_opcode(constant, is_division)
            {
                continue;
            }
            let insert_offset =
                function[incoming.and_then(|from| function.get_terminator(from)).unwrap_or(user)].span.start;
            // Two edges from the same block must have the same incoming value.
            let name = expanded.entry((insert_offset, operand.value)).or_insert_with(|| {
                let text = function.get_source_text(operand.span);
                let mut expander = ExpressionExpander { text, names: &mut names, lines: Vec::new() };
                let name = expander.expand_expression(constant, &Lexer::new(text).collect::<Vec<_>>());
                let line_break = format_indented_newline(&function.text, insert_offset);
                edits.extend(expander.lines.into_iter().map(|line| {
                    create_replacement(Span::empty_at(insert_offset), [line, line_break.clone()].concat())
                }));
                name
            });
            edits.extend(name.clone().map(|name| create_replacement(operand.span, name)));
        }
    }
    edits
}

struct ExpressionExpander<'a> {
    text: &'a [u8],
    names: &'a mut UniqueNameGenerator,
    lines: Vec<Vec<u8>>,
}

impl ExpressionExpander<'_> {
    fn get_source_text(&self, tokens: &[Token]) -> Option<&[u8]> {
        Some(tokens.first()?.span.extend_to(tokens.last()?.span).get_text(self.text))
    }

    /// Emits the instructions for `constant`, whose text is `tokens`, and returns the name of the result.
    fn expand_expression(&mut self, constant: &Constant, tokens: &[Token]) -> Option<Vec<u8>> {
        let ConstantKind::ConstantExpr(expression) = &constant.kind else { return None };
        let opcode = expression.opcode;
        let open = find_group_start(tokens)?;
        let head =
            tokens[..open].split(|token| token.kind == TokenKind::Keyword(irlens_ir::Keyword::Inrange)).next()?;
        let mut depth = 0;
        let arguments = tokens.get(open + 1..tokens.len() - 1)?.split(|token| {
            depth += get_nesting_delta(token.kind);
            depth == 0 && token.kind == TokenKind::Comma
        });
        let type_argument_count = usize::from(opcode == Opcode::GetElementPtr);
        let mut operand_texts = Vec::new();
        for (position, argument) in arguments.enumerate() {
            let operand = position.checked_sub(type_argument_count).and_then(|index| expression.operands.get(index));
            let Some(operand) = operand else {
                operand_texts.push(self.get_source_text(argument)?.to_vec());
                continue;
            };
            let type_length = Lexer::new(operand.ty.to_string().as_bytes()).count();
            let end = if opcode.is_cast() {
                argument.iter().rposition(|token| token.kind == TokenKind::Keyword(irlens_ir::Keyword::To))?
            } else {
                argument.len()
            };
            let value_tokens = argument.get(type_length..end)?;
            let value = if contains_opcode(operand, is_removed_constant_opcode) {
                self.expand_expression(operand, value_tokens)?
            } else {
                self.get_source_text(value_tokens)?.to_vec()
            };
            // A binary operator or comparison states the operand type only once.
            let ty = if position == 1 && (opcode.is_binary() || opcode.is_compare()) {
                None
            } else {
                self.get_source_text(&argument[..type_length])
            };
            let parts: Vec<&[u8]> =
                ty.into_iter().chain([&value[..]]).chain(self.get_source_text(&argument[end..])).collect();
            operand_texts.push(parts.join(&b' '));
        }
        let name = self.names.generate_name(opcode.as_str()).into_bytes();
        self.lines
            .push([&name[..], b" = ", self.get_source_text(head)?, b" ", &operand_texts.join(&b", "[..])].concat());
        Some(name)
    }
}
