//! The document outline, folding ranges and selection ranges.

use std::ops::Range;

use irlens_check::demangle_name;
use irlens_ir::{Function, ItemKind, Span, Symbol};
use irlens_syntax::{Lexer, RawItem, TokenKind};

use super::filecheck;
use super::markdown::truncate_to_single_line;
use super::name_references::{get_definition_span, strip_label_colon};
use irlens_db::{ItemView, ModuleView, Snapshot};

/// For a larger file, only top-level items are listed and folded; clients truncate such long lists anyway.
const MAX_DETAILED_FILE_BYTES: usize = 4 << 20;
/// For a larger pass log, only the dumps are listed and folded.
const MAX_DETAILED_LOG_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    /// A dump of a pass log, or a part of a `split-file` test.
    Section,
    Function,
    Declaration,
    Variable,
    Type,
    Block,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineEntry {
    pub name: String,
    /// The demangled name.
    pub detail: Option<String>,
    pub kind: OutlineKind,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    pub children: Vec<OutlineEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comment,
    Region,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    pub range: Range<usize>,
    pub kind: FoldKind,
}

/// Returns the span of an item's `text` without leading whitespace and trailing comments.
pub(super) fn find_code_span(text: &[u8]) -> Span {
    let mut code = text.trim_ascii_end();
    while let Some(line_start) =
        memchr::memrchr(b'\n', code).filter(|&index| code[index..].trim_ascii_start().starts_with(b";"))
    {
        code = code[..line_start].trim_ascii_end();
    }
    Span::new(code.len() - code.trim_ascii_start().len(), code.len())
}

fn create_outline_entry(
    kind: ItemKind,
    symbol: &Symbol,
    text: &[u8],
    start: usize,
    name: Span,
) -> Option<OutlineEntry> {
    let kind = match kind {
        ItemKind::Function => OutlineKind::Function,
        ItemKind::Declaration => OutlineKind::Declaration,
        ItemKind::Global => OutlineKind::Variable,
        ItemKind::Type => OutlineKind::Type,
        ItemKind::Attributes | ItemKind::NamedMetadata => OutlineKind::Other,
        _ => return None,
    };
    let detail = if let Symbol::Global(name) = symbol {
        demangle_name(name).map(|name| truncate_to_single_line(&name, 200))
    } else {
        None
    };
    let item_span = Span { end: find_code_span(text).end.max(name.end), ..find_code_span(text) };
    let (range, name_range) = (irlens_check::to_file_range(start, item_span), irlens_check::to_file_range(start, name));
    Some(OutlineEntry { name: symbol.to_string(), detail, kind, range, name_range, children: Vec::new() })
}

pub(super) fn create_item_entry(item: &ItemView) -> Option<OutlineEntry> {
    create_outline_entry(item.kind, item.symbol.as_ref()?, item.text, item.start, item.name_span())
}

/// The functions, variables and types that a document defines.
pub fn collect_definitions(snapshot: &Snapshot) -> Vec<OutlineEntry> {
    let create_item_entries = |item: &ItemView| {
        is_definition(item.kind, item.text).then(|| create_item_entry(item)).flatten().into_iter().collect()
    };
    snapshot.par_flat_map(create_item_entries)
}

/// Like [`collect_definitions`], for a file that is not open.
pub fn collect_definitions_from_text(text: &[u8]) -> Vec<OutlineEntry> {
    let create_definition_entry = |RawItem { kind, range, symbol, name_span, .. }| {
        let item_text = &text[range.clone()];
        is_definition(kind, item_text)
            .then(|| create_outline_entry(kind, &symbol?, item_text, range.start, name_span))?
    };
    irlens_syntax::split_items(text).filter_map(create_definition_entry).collect()
}

fn is_definition(kind: ItemKind, text: &[u8]) -> bool {
    use irlens_ir::Keyword::{ExternWeak, External};
    let is_external = |token: irlens_syntax::Token| matches!(token.kind, TokenKind::Keyword(External | ExternWeak));
    matches!(kind, ItemKind::Function | ItemKind::Type)
        || kind == ItemKind::Global && !Lexer::new(text).nth(2).is_some_and(is_external)
}

fn should_omit_dump_items(module: &ModuleView) -> bool {
    module.section().dump().is_some() && module.snapshot.text().len() > MAX_DETAILED_LOG_BYTES
}

pub fn compute_outline(snapshot: &Snapshot) -> Vec<OutlineEntry> {
    let is_detailed = snapshot.text().len() <= MAX_DETAILED_FILE_BYTES;
    let create_item_entries = |item: &ItemView| {
        let mut entry = create_item_entry(item);
        if let Some(entry) = &mut entry
            && let Some(function) = is_detailed.then(|| item.function()).flatten()
        {
            entry.children = create_block_entries(item, &function);
        }
        entry.into_iter().collect()
    };
    let create_module_entries = |module: ModuleView| {
        let children =
            if should_omit_dump_items(&module) { Vec::new() } else { module.par_flat_map(create_item_entries) };
        let section = module.section();
        let Some(title) = section.title() else { return children };
        let name_range = snapshot.text().get_line_range(snapshot.text().get_line_index(section.range.start));
        let range = name_range.start..section.range.end.saturating_sub(1).max(name_range.end);
        vec![OutlineEntry {
            name: truncate_to_single_line(&title, 200),
            detail: None,
            kind: OutlineKind::Section,
            range,
            name_range,
            children,
        }]
    };
    snapshot.modules().flat_map(create_module_entries).collect()
}

fn create_block_entries(item: &ItemView, function: &Function) -> Vec<OutlineEntry> {
    let entry = |&block: &irlens_ir::BlockId| OutlineEntry {
        name: function[block].name.text.to_string(),
        detail: None,
        kind: OutlineKind::Block,
        range: item.to_file_range(function[block].span),
        name_range: item.to_file_range(get_definition_span(function, irlens_ir::Value::Block(block))),
        children: Vec::new(),
    };
    function.layout.iter().map(entry).filter(|entry| !entry.name.is_empty()).collect()
}

/// Returns the folds in source order. The caller must discard those that span a single line.
pub fn compute_folding_ranges(snapshot: &Snapshot) -> Vec<Fold> {
    let is_detailed = snapshot.text().len() <= MAX_DETAILED_FILE_BYTES;
    let mut folds = Vec::new();
    for module in snapshot.modules() {
        let section = module.section();
        if section.title().is_some() {
            folds
                .push(Fold { range: section.range.start..section.range.end.saturating_sub(1), kind: FoldKind::Region });
        }
        if should_omit_dump_items(&module) {
            continue;
        } else if is_detailed {
            folds.extend(module.par_flat_map(compute_item_folds));
        } else {
            folds.extend(
                module.iter_items_of_kind(|kind| kind == ItemKind::Function).map(|item| compute_body_fold(&item)),
            );
        }
        let mut nodes = module.iter_items_of_kind(|kind| kind == ItemKind::Metadata);
        if let Some(first) = nodes.next()
            && module
                .iter_items_of_kind(|kind| kind == ItemKind::Function)
                .last()
                .is_none_or(|last| last.start < first.start)
        {
            folds.push(Fold { range: first.start..section.ir_range.end.saturating_sub(1), kind: FoldKind::Region });
        }
    }
    folds.sort_by_key(|fold| (fold.range.start, std::cmp::Reverse(fold.range.end)));
    folds
}

/// The fold excludes the closing brace.
fn compute_body_fold(item: &ItemView) -> Fold {
    let code = find_code_span(item.text);
    let fold_end = code
        .get_text(item.text)
        .strip_suffix(b"}")
        .map_or(code.end, |rest| code.start + rest.trim_ascii_end().len() as u32);
    Fold { range: item.to_file_range(Span { end: fold_end, ..code }), kind: FoldKind::Code }
}

fn compute_item_folds(item: &ItemView) -> Vec<Fold> {
    let mut folds = vec![compute_body_fold(item)];
    if matches!(item.kind, ItemKind::Preamble | ItemKind::Banner) {
        folds.clear();
    }
    if let Some(function) = item.function() {
        let labeled_blocks =
            function.blocks.values().filter(|block| !block.name.span.is_empty()).map(|block| block.span);
        let switches =
            function.insts.values().filter(|inst| inst.opcode == irlens_ir::Opcode::Switch).map(|inst| inst.span);
        folds.extend(
            labeled_blocks.chain(switches).map(|span| Fold { range: item.to_file_range(span), kind: FoldKind::Code }),
        );
    }
    // FileCheck directives fold separately from adjacent comments. A bare `;` continues the preceding fold.
    let (mut line_start, mut previous_class) = (item.start, None);
    for line in String::from_utf8_lossy(item.text).split_inclusive('\n') {
        let is_check =
            if line.trim() == ";" { previous_class == Some(true) } else { filecheck::parse_directive(line).is_some() };
        let class = line.trim_start().starts_with(';').then_some(is_check);
        let end = line_start + line.trim_end().len();
        match folds.last_mut() {
            _ if class.is_none() => {}
            Some(last) if class == previous_class => last.range.end = end,
            _ => folds.push(Fold { range: line_start..end, kind: FoldKind::Comment }),
        }
        (line_start, previous_class) = (line_start + line.len(), class);
    }
    folds
}

/// Returns the nested ranges that contain `offset`, from the innermost to the outermost.
pub fn compute_selection_ranges(snapshot: &Snapshot, offset: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    if let Some(item) = snapshot.find_item_at(offset) {
        let cursor = item.to_item_offset(offset);
        let function = item.function();
        let inst = function.as_ref().and_then(|function| Some(function[function.find_inst_at(cursor)?].span));
        let mut spans = find_enclosing_brackets(item.text, inst.unwrap_or(Span::new(0, item.text.len())), cursor);
        if let Some(function) = function {
            spans.push(function.body_span);
            spans.extend(function.args.values().map(|arg| arg.span));
            spans.extend(function.find_block_at(cursor).map(|block| function[block].span));
            if let Some(inst) = function.find_inst_at(cursor) {
                let operands = function.get_all_operands(inst).iter();
                spans.extend(
                    operands.flat_map(|operand| {
                        [operand.span, operand.type_span, operand.type_span.extend_to(operand.span)]
                    }),
                );
                spans.extend(function.get_attachments(inst).iter().map(|attachment| attachment.span));
                spans.push(function[inst].span);
            }
        }
        spans.push(find_code_span(item.text));
        ranges.extend(
            spans
                .into_iter()
                .filter(|span| span.contains_inclusive(cursor) && !span.is_empty())
                .map(|span| item.to_file_range(span)),
        );
    }
    ranges.extend([snapshot.get_module_at(offset).section().range.clone(), 0..snapshot.text().len()]);
    ranges.sort_by_key(ExactSizeIterator::len);
    ranges.dedup_by(|outer, inner| outer == inner || outer.start > inner.start || outer.end < inner.end);
    ranges
}

/// Returns the spans of the token at `cursor` and of the bracket pairs in `within` that enclose it.
fn find_enclosing_brackets(text: &[u8], within: Span, cursor: u32) -> Vec<Span> {
    use TokenKind::*;
    let (mut spans, mut open) = (Vec::new(), Vec::new());
    let mut tokens = Lexer::new(&text[..within.end as usize]);
    if within.start > 0 {
        tokens.seek_to(within.start as usize);
    }
    for token in tokens {
        let span = match token.kind {
            OpenParen | OpenBracket | OpenBrace | OpenAngle => {
                open.push(token.span);
                continue;
            }
            CloseParen | CloseBracket | CloseBrace | CloseAngle => {
                open.pop().map_or(token.span, |start| start.extend_to(token.span))
            }
            Comma => continue,
            _ => strip_label_colon(token.span, text),
        };
        spans.extend(span.contains_inclusive(cursor).then_some(span));
    }
    spans
}
