//! A function's body: its blocks, and error recovery between statements.

use std::sync::Arc;

use irlens_syntax::{Keyword, Lexer, Name, Span, Token, TokenKind};

use super::locals::LocalSymbolTable;
use super::parser::{ParseResult, Parser};
use super::rules;
use crate::{Block, BlockId, Finding, Function, Inst, InstId, LocalName, Opcode, Operand, Type, Value, format_excerpt};

/// The approximate text size of an instruction, for reserving capacity.
const BYTES_PER_INSTRUCTION: usize = 48;

pub(super) struct FunctionState {
    pub function: Function,
    pub locals: LocalSymbolTable,
    /// The block that has no terminator yet.
    pub open_block: Option<BlockId>,
    /// The operand of each `uselistorder` directive, with its number of indices.
    use_list_counts: Vec<(Operand, usize)>,
}

impl FunctionState {
    pub fn new(mut function: Function) -> FunctionState {
        let expected_insts = function.text.len() / BYTES_PER_INSTRUCTION;
        function.insts.reserve(expected_insts);
        function.operand_pool.reserve(2 * expected_insts);
        FunctionState {
            function,
            locals: LocalSymbolTable::with_capacity(expected_insts),
            open_block: None,
            use_list_counts: Vec::new(),
        }
    }
}

impl Parser<'_> {
    pub fn parse_function(&mut self) -> ParseResult<Function> {
        let (global, args) = self.parse_function_header()?;
        if !self.is_at(TokenKind::OpenBrace) {
            return Err(self.report_expected("an attribute or `{`"));
        }
        let open_brace = self.consume_token().span;
        let mut body = FunctionState::new(Function::new(self.text.to_vec(), Arc::new(global)));
        body.function.args = body.locals.define_arguments(self, args).into_iter().collect();
        Ok(self.parse_body(body, open_brace))
    }

    /// Parses the statements after `open_brace`, and the closing brace.
    pub fn parse_body(&mut self, mut body: FunctionState, open_brace: Span) -> Function {
        self.wrapped_operands = Some(Vec::new());
        while !matches!(self.token.kind, TokenKind::CloseBrace | TokenKind::End) {
            self.parse_statement(&mut body);
            self.poll_cancellation(body.function.insts.len());
        }
        self.wrapped_operands = None;
        self.finish_body(&mut body, open_brace);
        let FunctionState { mut function, mut locals, use_list_counts, .. } = body;
        locals.resolve_operands(self, &mut function);
        self.check_use_counts(&function, &mut locals, &use_list_counts);
        function.has_errors |= function.is_incomplete || self.findings.iter().any(Finding::is_error);
        function.has_typed_pointers = self.has_typed_pointers;
        // The result type of an `alloca` is implicit, and whether pointers are typed is known only now.
        for inst in function.insts.values_mut().take_while(|_| self.has_typed_pointers) {
            if let (crate::InstData::Alloca { allocated, .. }, Some(space)) = (&inst.data, inst.ty.address_space()) {
                inst.ty = allocated.clone().into_typed_pointer(space);
            }
        }
        function
    }

    fn finish_body(&mut self, body: &mut FunctionState, open_brace: Span) {
        let is_closed = self.eat_token(TokenKind::CloseBrace);
        body.function.body_span = open_brace.extend_to(if is_closed { self.previous } else { self.token.span });
        if is_closed {
            self.end_block(body);
        }
        if !body.function.is_incomplete && (!is_closed || body.function.layout.is_empty()) {
            self.report_syntax_error(
                open_brace,
                if is_closed { "a function body must have at least one block" } else { "this `{` is never closed" },
            );
            body.function.is_incomplete = true;
        }
    }

    pub fn parse_statement(&mut self, body: &mut FunctionState) {
        let start = self.token;
        let result = match start.kind {
            TokenKind::Keyword(Keyword::Uselistorder) => self.parse_local_use_list_order(body),
            _ if !body.function.use_list_orders.is_empty() => {
                body.function.use_list_orders.clear();
                Err(self.report_expected_at_token("`uselistorder` or `}`"))
            }
            TokenKind::Label => {
                self.end_block(body);
                let name = self.parse_local_definition();
                self.start_block(body, name);
                Ok(())
            }
            _ => self.parse_block_instruction(body),
        };
        if result.is_err() {
            body.function.is_incomplete = true;
            self.skip_to_next_statement(&mut body.locals, start);
        }
    }

    fn start_block(&mut self, body: &mut FunctionState, mut name: LocalName) -> BlockId {
        let (block, span) = (body.function.blocks.next_key(), name.span);
        body.locals.define_local(
            self,
            &mut name,
            Value::Block(block),
            if span.is_empty() { self.token.span } else { span },
        );
        body.function.blocks.push(Block { name, insts: Vec::new(), span });
        body.function.layout.push(block);
        *body.open_block.insert(block)
    }

    fn end_block(&mut self, body: &mut FunctionState) {
        let Some(block) = body.open_block.take() else { return };
        let function = &mut body.function;
        function.is_incomplete = true;
        let last = function[block].insts.last().map(|&last| &function[last]);
        let name = &function[block].name;
        if name.span.is_empty()
            && function.entry() != Some(block)
            && last.is_some_and(|last| last.opcode != Opcode::Invalid)
        {
            // The accidental block consumed a number, so a numbering error after it is a cascading error.
            let first = function[function[block].insts[0]].span;
            self.findings.pop_if(|finding| *finding.rule == rules::NUMBERING && finding.span.start >= first.start);
            self.report_finding(
                &rules::MISSING_TERMINATOR,
                first,
                "this instruction follows a terminator, so it starts a new block, which has no terminator",
            );
            body.locals.invalidate_numbering();
        } else if last.is_none_or(|last| last.opcode != Opcode::Invalid) {
            let message = format!("the block `%{}` does not end with a terminator such as `br` or `ret`", name.text);
            self.report_finding(&rules::MISSING_TERMINATOR, last.map_or(name.span, |last| last.span), message);
        }
    }

    /// Parses an instruction into the open block. An invalid instruction still defines its name.
    fn parse_block_instruction(&mut self, body: &mut FunctionState) -> ParseResult<()> {
        let start = self.token.span;
        let unlabelled = || LocalName { text: Name::default(), span: Span::empty_at(start.start) };
        let block = body.open_block.unwrap_or_else(|| self.start_block(body, unlabelled()));
        let function = &mut body.function;
        let mut inst = Inst::new(Opcode::Invalid, Type::Unknown, block);
        let pool_lengths = (function.operand_pool.len(), function.attachment_pool.len());
        let result = self.parse_named_instruction(function, &mut inst);
        if result.is_err() {
            function.operand_pool.truncate(pool_lengths.0);
            function.attachment_pool.truncate(pool_lengths.1);
            let line = self.text[start.start as usize..].split(|&byte| byte == b'\n').next().unwrap_or_default();
            let span = Span { start: start.start, end: start.start + line.trim_ascii_end().len() as u32 };
            inst =
                Inst { name: inst.name, span, opcode_span: start, ..Inst::new(Opcode::Invalid, Type::Unknown, block) };
        }
        let id = function.insts.next_key();
        if !inst.name.text.is_empty() || (result.is_ok() && inst.ty != Type::Void) {
            body.locals.define_local(self, &mut inst.name, Value::Inst(id), inst.span);
        }
        if inst.opcode.is_terminator() {
            body.open_block = None;
        }
        function[block].span.end = inst.span.end;
        function[block].insts.push(id);
        function.insts.push(inst);
        result
    }

    fn parse_named_instruction(&mut self, function: &mut Function, inst: &mut Inst) -> ParseResult<()> {
        let start = self.token.span;
        inst.name.span = Span::empty_at(start.start);
        if self.is_at(TokenKind::Local) {
            inst.name = self.parse_local_definition();
            self.expect_token(TokenKind::Equals)?;
        }
        self.parse_instruction(function, inst)?;
        inst.span = self.get_span_from(start);
        if inst.ty == Type::Void && !inst.name.text.is_empty() {
            let message = format!("this `{}` has no result, so it cannot be named `%{}`", inst.opcode, inst.name.text);
            return Err(self.report_syntax_error(inst.name.span, message));
        }
        Ok(())
    }

    /// See [`super::parse_instruction`].
    pub fn parse_detached_instruction(
        &mut self,
        function: &mut Function,
        block: BlockId,
        resolve: &mut dyn FnMut(&str) -> Option<Value>,
    ) -> ParseResult<InstId> {
        let mut inst = Inst::new(Opcode::Invalid, Type::Unknown, block);
        self.wrapped_operands = Some(Vec::new());
        self.parse_named_instruction(function, &mut inst)?;
        if !self.is_at(TokenKind::End) {
            return Err(self.report_expected("the end of the instruction"));
        }
        let id = function.insts.push(inst);
        for operand in function.get_all_operands_mut(id).iter_mut().filter(|operand| operand.value == Value::Missing) {
            let (span, name) = (operand.span, self.get_name(Token { kind: TokenKind::Local, span: operand.span }));
            operand.value =
                resolve(&name).ok_or_else(|| self.report_syntax_error(span, format!("`%{name}` is not defined")))?;
        }
        Ok(id)
    }

    fn parse_local_use_list_order(&mut self, body: &mut FunctionState) -> ParseResult<()> {
        self.end_block(body);
        let start = self.consume_token().span;
        let (ty, type_span) = self.parse_spanned_type()?;
        if self.is_at(TokenKind::Local) {
            let local = self.parse_local_operand(ty, type_span)?;
            body.use_list_counts.push((local, self.parse_use_list_order()?));
        } else {
            let constant = self.parse_constant(ty)?;
            self.parse_constant_use_list_order(&constant)?;
        }
        body.function.use_list_orders.push(self.get_span_from(start));
        Ok(())
    }

    fn check_use_counts(
        &mut self,
        function: &Function,
        locals: &mut LocalSymbolTable,
        use_list_counts: &[(Operand, usize)],
    ) {
        if use_list_counts.is_empty() {
            return;
        }
        let mut counts = rustc_hash::FxHashMap::<Value, usize>::default();
        for inst in function.all_insts() {
            // The incoming blocks of a phi are not uses.
            let step = if function[inst].opcode == Opcode::Phi { 2 } else { 1 };
            function
                .get_operands(inst)
                .iter()
                .step_by(step)
                .for_each(|operand| *counts.entry(operand.value).or_default() += 1);
        }
        let address_taken = self.context.get_address_taken_blocks(function.name());
        for (operand, index_count) in use_list_counts {
            let value = locals.resolve_operand(self, function, operand);
            let is_counted = |name: &LocalName| !function.is_incomplete && !address_taken.contains(&name.text);
            let count = counts.get(&value).copied().unwrap_or(0);
            if count != *index_count && function.get_local_name(value).is_some_and(is_counted) {
                self.report_use_count_mismatch(operand.span, *index_count, count);
            }
        }
    }

    /// Skips to the next line that starts a statement. Each line is lexed separately, in case a string is unterminated.
    fn skip_to_next_statement(&mut self, locals: &mut LocalSymbolTable, statement_start: Token) {
        self.has_consumed_comma = false;
        self.wrapped_operands = Some(Vec::new());
        locals.invalidate_numbering();
        let mut offset = statement_start.span.start as usize;
        for line in self.text[offset..].split_inclusive(|&byte| byte == b'\n') {
            let mut tokens = Lexer::new(line);
            let (first, second) = (tokens.next_token(), tokens.next_token());
            if offset > statement_start.span.start as usize && is_statement_start(first.kind, second.kind) {
                break;
            }
            if first.kind != TokenKind::End {
                locals
                    .maybe_defined
                    .insert(format_excerpt(first.span.get_text(line)).trim_start_matches(['%', '@']).into());
            }
            offset += line.len();
        }
        self.seek_to(offset);
    }
}

pub(super) fn is_statement_start(first: TokenKind, second: TokenKind) -> bool {
    match first {
        TokenKind::Label | TokenKind::DebugRecord => true,
        TokenKind::CloseBrace => second == TokenKind::End,
        TokenKind::Local => second == TokenKind::Equals,
        TokenKind::Keyword(Keyword::Tail | Keyword::Musttail | Keyword::Notail | Keyword::Uselistorder) => true,
        TokenKind::Keyword(keyword) => Opcode::from_keyword(keyword).is_some(),
        _ => false,
    }
}
