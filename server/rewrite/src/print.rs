//! Converts a rewritten body to edits of the original text.
//!
//! A label or instruction that did not move keeps its line. One that moved keeps its trailing comment. Comments on
//! their own lines never move, so `; CHECK` lines keep their order.

use std::borrow::Cow;

use bstr::ByteSlice;
use irlens_analysis::Cfg;
use irlens_ir::{BlockId, Function, InstId, Opcode, Span, TextEdit, Value};
use irlens_syntax::{Lexer, TokenKind};
use rustc_hash::FxHashMap;

use crate::Rewriter;
use crate::final_names::FinalNames;
use crate::instruction_text::compute_body_span;
use crate::names::get_original_name;
use crate::value_map::ValueMap;

/// The column at which LLVM prints the `; preds =` comment.
pub const PREDECESSORS_COLUMN: usize = 50;
const PREDECESSORS_PREFIX: &str = "; preds = ";
const NO_PREDECESSORS_COMMENT: &str = "; No predecessors!";

/// The first line ending in `text`.
pub fn detect_line_ending(text: &[u8]) -> &'static [u8] {
    match memchr::memchr2(b'\r', b'\n', text).map(|offset| &text[offset..]) {
        Some([b'\r', b'\n', ..]) => b"\r\n",
        Some([b'\r', ..]) => b"\r",
        _ => b"\n",
    }
}

/// Converts the `\n` line endings of `text` to `line_ending`.
pub(crate) fn convert_line_endings<'a>(text: &'a [u8], line_ending: &[u8]) -> Cow<'a, [u8]> {
    if line_ending == b"\n" { text.into() } else { text.replace("\r\n", "\n").replace("\n", line_ending).into() }
}

/// The indentation of the first instruction that starts a line.
pub(crate) fn detect_indentation(function: &Function) -> &[u8] {
    let mut insts = function.insts.values().filter(|inst| inst.opcode != Opcode::DebugRecord);
    let indent = insts.find_map(|inst| {
        let before = function.get_source_text(Span { start: 0, end: inst.span.start });
        let last = before.iter().rposition(|byte| !matches!(byte, b' ' | b'\t'))?;
        matches!(before[last], b'\n' | b'\r').then(|| &before[last + 1..])
    });
    indent.unwrap_or(b"  ")
}

/// Whether any label has a `; preds =` comment.
pub(crate) fn has_predecessor_comments(function: &Function) -> bool {
    function.blocks.values().filter(|block| !block.name.span.is_empty()).any(|block| {
        let next = block.insts.first().map_or(function.body_span.end, |&first| function[first].span.start);
        function
            .get_source_text(Span { start: block.name.span.end, end: next })
            .lines()
            .next()
            .is_some_and(is_predecessor_comment)
    })
}

/// A label, instruction or `uselistorder` directive of the original text. The statements cover the body without gaps.
#[derive(Clone, Copy)]
struct Statement {
    /// [`Value::Missing`] for a directive.
    value: Value,
    /// The blank and comment lines before it.
    leading_trivia: Span,
    indent: Span,
    span: Span,
    /// The rest of its line, including the line ending. It is empty if another statement follows on the line.
    trailing_trivia: Span,
}

fn split_statements(function: &Function) -> Vec<Statement> {
    let text = &function.text;
    let body = function.layout.iter().flat_map(|&block| {
        let label = Some((Value::Block(block), function[block].name.span)).filter(|label| !label.1.is_empty());
        label.into_iter().chain(function[block].insts.iter().map(|&inst| (Value::Inst(inst), function[inst].span)))
    });
    let directives = function.use_list_orders.iter().map(|&span| (Value::Missing, span));
    let spans: Vec<_> = body.chain(directives).collect();
    let rest_of_line = |start: u32, next: usize| {
        let gap =
            Span { start, end: spans.get(next).map_or(function.body_span.end, |next| next.1.start) }.get_text(text);
        let line = memchr::memchr2(b'\r', b'\n', gap)
            .map_or(&[][..], |offset| &gap[..offset + detect_line_ending(&gap[offset..]).len()]);
        // A `/* */` comment may span several lines, which must not be separated.
        let is_single_line = line.trim_ascii_start().starts_with(b";") || !line.contains_str("/*");
        Span { start, end: start + if is_single_line { line.len() as u32 } else { 0 } }
    };
    let mut end = rest_of_line(function.body_span.start + 1, 0).end;
    let create_statement = |(index, &(value, span)): (usize, &(Value, Span))| {
        let gap = Span { start: end, end: span.start }.get_text(text);
        let indent_start = span.start - gap.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count() as u32;
        let (leading_trivia, indent) =
            (Span { start: end, end: indent_start }, Span { start: indent_start, end: span.start });
        let trailing_trivia = rest_of_line(span.end, index + 1);
        end = trailing_trivia.end;
        Statement { value, leading_trivia, indent, span, trailing_trivia }
    };
    spans.iter().enumerate().map(create_statement).collect()
}

/// Collects edits from a traversal that either retains original text, in order, or writes new text.
struct EditCollector<'a> {
    original_text: &'a [u8],
    line_ending: &'static [u8],
    retained_end: u32,
    pending: Vec<u8>,
    edits: Vec<TextEdit>,
}

impl EditCollector<'_> {
    fn retain_span(&mut self, span: Span) {
        let replaced = Span { start: self.retained_end, end: span.start };
        if self.pending != replaced.get_text(self.original_text) {
            self.edits.push(TextEdit { span: replaced, text: self.pending.clone() });
        }
        self.pending.clear();
        self.retained_end = span.end;
    }

    fn retain_non_empty_span(&mut self, span: Span) {
        if !span.is_empty() {
            self.retain_span(span);
        }
    }

    /// Replaces `span` with `text`.
    fn replace_span(&mut self, span: Span, text: &[u8]) {
        if span.get_text(self.original_text) == text {
            self.retain_non_empty_span(span)
        } else {
            self.pending.extend_from_slice(text)
        }
    }

    fn end_line(&mut self) {
        let last = self.pending.last().or(self.original_text[..self.retained_end as usize].last());
        if !matches!(last, Some(b'\n' | b'\r')) {
            self.pending.extend_from_slice(self.line_ending);
        }
    }

    fn write_line(&mut self, parts: &[&[u8]]) {
        self.end_line();
        parts.iter().for_each(|part| self.pending.extend_from_slice(part));
        self.end_line();
    }
}

pub(crate) struct Printer<'a> {
    rewriter: &'a Rewriter<'a>,
    original: &'a Function,
    names: &'a FinalNames<'a>,
    statements: Vec<Statement>,
    statement_indices: ValueMap<Option<usize>>,
    /// The original and the new CFG, if the text has predecessor comments.
    cfgs: Option<(Cfg, &'a Cfg)>,
    /// The text of each `uselistorder` directive that is still valid.
    directives: FxHashMap<Span, Vec<u8>>,
    indent: &'a [u8],
    separates_blocks: bool,
    output: EditCollector<'a>,
    /// The text of the instruction that is being printed.
    line_buffer: Vec<u8>,
}

impl<'a> Printer<'a> {
    /// The edits to the body, in order.
    pub fn compute_body_edits(rewriter: &'a Rewriter<'a>, names: &'a FinalNames<'a>) -> Vec<TextEdit> {
        let (original, statements) = (rewriter.original, split_statements(rewriter.original));
        let text = &*original.text;
        let labels = || statements.iter().filter(|statement| statement.value.as_block().is_some());
        let mut later_labels = labels().filter(|statement| statement.value.as_block() != original.entry()).peekable();
        let start = statements.first().map_or(original.body_span.end - 1, |first| first.leading_trivia.start);
        let mut statement_indices = ValueMap::default();
        statements
            .iter()
            .enumerate()
            .for_each(|(index, statement)| _ = statement_indices.replace(statement.value, Some(index)));
        let printer = Printer {
            rewriter,
            original,
            names,
            statement_indices,
            cfgs: has_predecessor_comments(original).then(|| (Cfg::new(original), rewriter.cfg())),
            directives: rewriter.collect_valid_use_list_orders(names),
            indent: detect_indentation(original),
            separates_blocks: later_labels.peek().is_none()
                || later_labels.any(|statement| {
                    statement.leading_trivia.get_text(text).lines().any(|line| line.trim_ascii().is_empty())
                }),
            output: EditCollector {
                original_text: text,
                line_ending: detect_line_ending(text),
                retained_end: start,
                pending: Vec::new(),
                edits: Vec::new(),
            },
            statements,
            line_buffer: Vec::new(),
        };
        printer.print_body()
    }

    fn print_body(mut self) -> Vec<TextEdit> {
        let rewriter = self.rewriter;
        let body = rewriter.layout.iter().flat_map(|&block| {
            std::iter::once(Value::Block(block)).chain(rewriter[block].insts.iter().map(|&inst| Value::Inst(inst)))
        });
        let mut next = 0;
        for value in body {
            match self.get_statement_index(value).filter(|&index| index >= next && !rewriter.moved.contains(value)) {
                Some(index) => {
                    (next..index).for_each(|skipped| self.skip_statement(self.statements[skipped]));
                    self.print_unmoved(self.statements[index]);
                    next = index + 1;
                }
                None => {
                    // The comments before an erased or moved instruction stay before its replacement.
                    while let Some(&statement) =
                        self.statements.get(next).filter(|statement| self.is_erased_or_moved(statement.value))
                    {
                        self.skip_statement(statement);
                        next += 1;
                    }
                    self.print_new(value);
                }
            }
        }
        (next..self.statements.len()).for_each(|skipped| self.skip_statement(self.statements[skipped]));
        let end = self.statements.last().map_or(self.output.retained_end, |last| last.trailing_trivia.end);
        self.output.retain_span(Span::empty_at(end));
        self.output.edits
    }

    fn get_statement_index(&self, value: Value) -> Option<usize> {
        *self.statement_indices.get(value)?
    }

    fn is_erased_or_moved(&self, value: Value) -> bool {
        value.as_inst().is_some() && (self.rewriter.erased.contains(value) || self.rewriter.moved.contains(value))
    }

    /// Retains the comments of a statement that is not printed at its original location.
    fn skip_statement(&mut self, statement: Statement) {
        let text = self.output.original_text;
        if statement.value == Value::Missing
            && let Some(directive) = self.directives.remove(&statement.span)
        {
            self.output.retain_non_empty_span(statement.leading_trivia.extend_to(statement.indent));
            self.output.replace_span(statement.span, &directive);
            return self.output.retain_non_empty_span(statement.trailing_trivia);
        }
        let is_label = statement.value.as_block().is_some();
        if !statement.leading_trivia.get_text(text).trim_ascii().is_empty()
            || !is_label && !statement.leading_trivia.is_empty()
        {
            self.output.retain_span(statement.leading_trivia);
        }
        let line = statement.span.extend_to(statement.trailing_trivia).get_text(text);
        let is_erased = statement.value == Value::Missing || self.rewriter.erased.contains(statement.value);
        if is_erased && memchr::memchr2(b';', b'/', line).is_some() {
            for comment in Lexer::new(line).with_comments().filter(|token| token.kind == TokenKind::Comment) {
                if !(is_label && is_predecessor_comment(comment.span.get_text(line))) {
                    self.output.write_line(&[statement.indent.get_text(text), comment.span.get_text(line)]);
                }
            }
        }
        if !statement.trailing_trivia.is_empty() {
            self.output.end_line();
        }
    }

    fn print_unmoved(&mut self, statement: Statement) {
        self.output.retain_non_empty_span(statement.leading_trivia.extend_to(statement.indent));
        let rest = match statement.value {
            Value::Inst(inst) => {
                self.format_instruction(inst);
                self.output.replace_span(statement.span, &self.line_buffer);
                None
            }
            Value::Block(block) => {
                let label = self.format_label(block);
                self.output.replace_span(statement.span, &label);
                self.update_predecessor_comment(block, label.len(), Some(statement))
            }
            _ => return,
        };
        match rest {
            Some(rest) => {
                self.output.replace_span(statement.trailing_trivia, &[&rest, self.output.line_ending].concat())
            }
            None => self.output.retain_non_empty_span(statement.trailing_trivia),
        }
    }

    fn print_new(&mut self, value: Value) {
        let text = self.output.original_text;
        let statement = self.get_statement_index(value).map(|index| self.statements[index]);
        let comment = statement.map_or(&[][..], |statement| statement.trailing_trivia.get_text(text).trim_ascii_end());
        match value {
            Value::Inst(inst) => {
                // LLVM indents debug records further than instructions.
                let extra_indent = if self.rewriter[inst].opcode == Opcode::DebugRecord { self.indent } else { b"" };
                self.format_instruction(inst);
                let keeps_line_endings = self.has_original_text(inst) || self.line_buffer.contains(&b'"');
                let inst_text = if keeps_line_endings {
                    Cow::from(&self.line_buffer)
                } else {
                    convert_line_endings(&self.line_buffer, self.output.line_ending)
                };
                self.output.write_line(&[self.indent, extra_indent, &inst_text, comment]);
            }
            Value::Block(block) => {
                let is_entry = self.rewriter.entry() == Some(block);
                let was_unlabelled = statement.is_none() && self.original.blocks.is_valid(block);
                let stays_unlabelled = was_unlabelled
                    && is_entry == (self.original.entry() == Some(block))
                    && irlens_ir::is_numbered(self.names.get_name(value));
                if stays_unlabelled {
                    return;
                }
                self.output.end_line();
                if self.separates_blocks && !is_entry {
                    self.output.pending.extend_from_slice(self.output.line_ending);
                }
                let label = self.format_label(block);
                let predecessors = self.update_predecessor_comment(block, label.len(), statement);
                self.output.write_line(&[&label, predecessors.as_deref().unwrap_or(comment)]);
            }
            _ => {}
        }
    }

    /// Whether the text of `inst` is from the file. Any other text contains placeholder names.
    fn has_original_text(&self, inst: InstId) -> bool {
        self.rewriter[inst].span.end as usize <= self.original.text.len()
    }

    fn is_name_unchanged(&self, value: Value) -> bool {
        get_original_name(self.original, value).is_some_and(|old| old.text == self.names.get_name(value))
    }

    fn format_label(&self, block: BlockId) -> Cow<'a, [u8]> {
        let value = Value::Block(block);
        let source_text =
            get_original_name(self.original, value).map_or(&[][..], |old| self.original.get_source_text(old.span));
        if self.is_name_unchanged(value) && !source_text.is_empty() {
            return source_text.into();
        }
        [self.names.get_name(value).as_bytes(), b":"].concat().into()
    }

    /// Prints `inst` into `line_buffer`.
    fn format_instruction(&mut self, inst: InstId) {
        let (value, mut out) = (Value::Inst(inst), std::mem::take(&mut self.line_buffer));
        out.clear();
        let name = self.names.get_name(value);
        match self.original.insts.get(inst) {
            Some(old) if !old.name.span.is_empty() && !name.is_empty() => {
                let body = compute_body_span(self.output.original_text, old.span, old.name.span);
                self.write_local(&mut out, value, Some(self.original.get_source_text(old.name.span)));
                out.extend_from_slice(
                    self.original.get_source_text(Span { start: old.name.span.end, end: body.start }),
                );
            }
            // A result that the text left unnamed still takes the next number.
            Some(old) if old.name.span.is_empty() && irlens_ir::is_numbered(name) => {}
            _ if name.is_empty() => {}
            _ => {
                self.names.write_name(&mut out, value);
                out.extend_from_slice(b" = ");
            }
        }
        let has_old_names = self.has_original_text(inst);
        let write_local = &mut |out: &mut Vec<u8>, local, source_text: Option<&[u8]>| {
            self.write_local(out, local, source_text.filter(|_| has_old_names));
        };
        self.rewriter.write_instruction(&mut out, inst, &[], write_local);
        self.line_buffer = out;
    }

    fn write_local(&self, out: &mut Vec<u8>, value: Value, source_text: Option<&[u8]>) {
        match source_text.filter(|_| value == Value::Missing || self.is_name_unchanged(value)) {
            Some(source_text) => out.extend_from_slice(source_text),
            None => self.names.write_name(out, value),
        }
    }

    /// The new predecessor comment for a label of `width` bytes, if the label is new or its comment is out of date.
    fn update_predecessor_comment(
        &self,
        block: BlockId,
        width: usize,
        statement: Option<Statement>,
    ) -> Option<Vec<u8>> {
        let (old_cfg, cfg) = self.cfgs.as_ref().filter(|_| self.rewriter.entry() != Some(block))?;
        let iter_names =
            || cfg.get_predecessors(block).iter().rev().map(|&from| self.names.get_name(Value::Block(from)));
        let Some(statement) = statement else {
            let gap = PREDECESSORS_COLUMN.saturating_sub(width);
            return Some(format_predecessor_comment(&iter_names().collect::<Vec<_>>(), gap).into_bytes());
        };
        let rest = statement.trailing_trivia.get_text(self.output.original_text);
        let old = old_cfg.get_predecessors(block).iter().rev().map(|&from| self.original[from].name.text.as_str());
        if self.is_name_unchanged(Value::Block(block)) && old.eq(iter_names()) || !is_predecessor_comment(rest) {
            return None;
        }
        let column = statement.span.range().len() + rest.len() - rest.trim_ascii_start().len();
        let mut predecessors: Vec<_> = cfg.get_predecessors(block).iter().rev().copied().collect();
        if predecessors.len() > 1 {
            // New predecessors come first, and the others keep their order. The comment has their original names.
            let source_text = rest.split(|byte| matches!(byte, b'%' | b',')).map(<[u8]>::trim_ascii);
            let rank: FxHashMap<_, _> = source_text.zip(0..).collect();
            predecessors.sort_by_cached_key(|&from| rank.get(self.original.blocks.get(from)?.name.text.as_bytes()));
        }
        let names: Vec<_> = predecessors.into_iter().map(|from| self.names.get_name(Value::Block(from))).collect();
        Some(format_predecessor_comment(&names, column.saturating_sub(width)).into_bytes())
    }
}

/// The predecessor comment that lists `names`, after `padding` spaces.
pub fn format_predecessor_comment(names: &[&str], padding: usize) -> String {
    let mut comment = String::with_capacity(4 * PREDECESSORS_COLUMN);
    comment.extend(std::iter::repeat_n(' ', padding.clamp(1, 2 * PREDECESSORS_COLUMN)));
    comment += if names.is_empty() { NO_PREDECESSORS_COMMENT } else { PREDECESSORS_PREFIX };
    for (index, name) in names.iter().enumerate() {
        comment += if index == 0 { "%" } else { ", %" };
        comment += name;
    }
    comment
}

/// Whether `rest`, the text after a label, is a predecessor comment.
pub fn is_predecessor_comment(rest: &[u8]) -> bool {
    let comment = rest.trim_ascii();
    let is_list = |list: &[u8]| !list.contains(&b';') || list.contains(&b'"');
    comment.strip_prefix(PREDECESSORS_PREFIX.as_bytes()).is_some_and(is_list)
        || comment == NO_PREDECESSORS_COMMENT.as_bytes()
}
