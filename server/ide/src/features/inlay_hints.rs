//! Inlay hints: demangled names, source lines and loop headers.

use std::ops::Range;

use irlens_check::demangle_name;
use irlens_ir::{CallBase, Span, Symbol, format_count};

use super::markdown::truncate_to_single_line;
use irlens_check::Body;
use irlens_db::{ItemView, Snapshot};

const MAX_LABEL_CHARS: usize = 80;

#[derive(Clone, Copy, Debug)]
pub struct InlayHintConfig {
    pub demangled_names: bool,
    pub source_lines: bool,
    pub loop_headers: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: usize,
    /// Plain text.
    pub label: String,
}

/// Returns the hints for the items that overlap `range`. Each is at the end of its line, so that no code shifts.
pub fn compute_inlay_hints(snapshot: &Snapshot, range: Range<usize>, config: InlayHintConfig) -> Vec<InlayHint> {
    let mut hints = Vec::new();
    for item in snapshot.iter_items_in(range.clone()) {
        let visible = Span { start: item.to_item_offset(range.start), end: item.to_item_offset(range.end) };
        let mut add_hint = |offset: u32, label: &str| {
            if visible.contains_inclusive(offset) {
                hints.push(InlayHint {
                    offset: item.start + offset as usize,
                    label: truncate_to_single_line(label, MAX_LABEL_CHARS),
                });
            }
        };
        if let (true, Some(Symbol::Global(name))) = (config.demangled_names, &item.symbol)
            && let Some(demangled) = demangle_name(name)
        {
            add_hint(find_line_end(item.text, item.name_span().end), &demangled);
        }
        if let Some(function) = item.function() {
            add_body_hints(&item, &function, visible, config, &mut add_hint);
        }
    }
    hints
}

fn find_line_end(text: &[u8], offset: u32) -> u32 {
    let rest = text.get(offset as usize..).unwrap_or_default();
    offset + memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()) as u32
}

fn add_body_hints(
    item: &ItemView,
    function: &Body,
    visible: Span,
    config: InlayHintConfig,
    add_hint: &mut impl FnMut(u32, &str),
) {
    let analyses = function.get_analyses(item.scope());
    let overlaps = |span: Span| span.start <= visible.end && visible.start <= span.end;
    for &block in function.layout.iter().filter(|&&block| overlaps(function[block].span)) {
        let label = function[block].name.span;
        if let Some(loop_id) = (config.loop_headers && !label.is_empty())
            .then(|| analyses.loop_info().get_loop_with_header(block))
            .flatten()
        {
            let (loops, block_count) = (analyses.loop_info(), analyses.loop_info().get_blocks(loop_id).len());
            add_hint(
                find_line_end(item.text, label.end),
                &format!(
                    "loop of {}, depth {}",
                    format_count(block_count as u64, "block"),
                    loops.get_loop_depth(loop_id)
                ),
            );
        }
        // A source line is shown only where it differs from the previous instruction's.
        let (mut last_location, mut last_line) = (None, String::new());
        for &inst in
            function[block].insts.iter().filter(|&&inst| overlaps(function[inst].span) && !function[inst].is_debug())
        {
            let callee = function[inst].callee().filter(|_| config.demangled_names);
            if let Some(demangled) = callee.and_then(|callee| demangle_name(&callee.name)) {
                let callee_span = function.get_operands(inst)[CallBase::CALLEE_OPERAND_INDEX].span;
                add_hint(find_line_end(item.text, callee_span.end), &demangled);
            }
            let location = function.get_metadata(inst, "dbg").and_then(|location| location.as_reference());
            if let Some(number) = location.filter(|_| config.source_lines && location != last_location)
                && let Some(source_location) = irlens_check::find_source_location(item.scope(), number)
                    .filter(|source_location| source_location.line > 0)
            {
                last_location = location;
                if source_location.format_file_and_line() != last_line {
                    last_line = source_location.format_file_and_line();
                    add_hint(find_line_end(item.text, function[inst].span.end), &last_line);
                }
            }
        }
    }
}
