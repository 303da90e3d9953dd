//! The text edits of the hazards' quick fixes.

use irlens_ir::{Function, InstId, Name, Span, TextEdit, is_numbered};
use rustc_hash::FxHashSet;

/// Generates unused local names. The used ones are collected on the first request.
#[derive(Default)]
pub(super) struct NameGenerator {
    used_names: Option<FxHashSet<Name>>,
    last_suffix: usize,
}

impl NameGenerator {
    /// An unused name, including the `%`, for a clone of `original`.
    pub fn create_clone_name(&mut self, function: &Function, original: InstId) -> String {
        let used_names = self.used_names.get_or_insert_with(|| {
            let names = function.args.values().map(|arg| &arg.name);
            let names = names.chain(function.blocks.values().map(|block| &block.name));
            names.chain(function.insts.values().map(|inst| &inst.name)).map(|name| name.text.clone()).collect()
        });
        let name = &function[original].name.text;
        let stem =
            if is_numbered(name) || name.starts_with('"') { "again".to_owned() } else { format!("{name}.again") };
        let mut candidate = stem.clone();
        while !used_names.insert(candidate.as_str().into()) {
            self.last_suffix += 1;
            candidate = format!("{stem}{}", self.last_suffix);
        }
        format!("%{candidate}")
    }
}

/// The text of `inst` with the result `name`, and with `first_operand` substituted if it is given.
pub(super) fn print_clone(function: &Function, inst: InstId, name: &str, first_operand: Option<&str>) -> Vec<u8> {
    let data = &function[inst];
    let (start, equals) = if data.name.span.is_empty() { (data.span.start, " = ") } else { (data.name.span.end, "") };
    let (replaced_span, replacement) = match first_operand.zip(function.get_operands(inst).first()) {
        Some((text, operand)) => (operand.span, text),
        None => (Span::empty_at(data.span.end), ""),
    };
    let before = function.get_source_text(Span { start, end: replaced_span.start });
    let after = function.get_source_text(Span { start: replaced_span.end, end: data.span.end });
    [name.as_bytes(), equals.as_bytes(), before, replacement.as_bytes(), after].concat()
}

/// Inserts `line` before `inst`, with the same indentation and line ending.
pub(super) fn insert_before(function: &Function, inst: InstId, line: &[u8]) -> TextEdit {
    let start = function[inst].span.start;
    let before = function.get_source_text(Span { start: 0, end: start });
    let indent = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let (preceding, indent) = before.split_at(before.len() - indent);
    let newline: &[u8] = if preceding.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
    TextEdit { span: Span::empty_at(start), text: [line, newline, indent].concat() }
}

pub(super) fn replace_span(span: Span, text: &str) -> TextEdit {
    TextEdit { span, text: text.into() }
}

/// The insertion point for a function attribute: after the parameters, `unnamed_addr` and the address space.
pub(super) fn find_attribute_insertion_point(function: &Function) -> Option<Span> {
    let after = |start: usize| Some(start + function.text.get(start..)?.iter().position(|&byte| byte == b')')? + 1);
    let last = function.signature().parameter_spans.last().copied().unwrap_or(function.global.name_span);
    let mut end = after(last.end as usize)?;
    for keyword in ["unnamed_addr", "local_unnamed_addr", "addrspace"] {
        let rest = function.text.get(end..)?.trim_ascii_start();
        if rest.starts_with(keyword.as_bytes()) {
            let start = function.text.len() - rest.len();
            end = if keyword == "addrspace" { after(start)? } else { start + keyword.len() };
        }
    }
    Some(Span::new(end, end))
}

/// Removes `inst` and the whitespace that follows it.
pub(super) fn remove_inst(function: &Function, inst: InstId) -> TextEdit {
    let span = function[inst].span;
    let rest = function.text.get(span.end as usize..).unwrap_or_default();
    let whitespace_length = rest.len() - rest.trim_ascii_start().len();
    replace_span(Span { end: span.end + whitespace_length as u32, ..span }, "")
}
