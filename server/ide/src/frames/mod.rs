//! Code lenses, inlay hints and hovers for coroutine frames.

mod accuracy;
mod table;
mod view;

use std::ops::Range;

pub use accuracy::LayoutAccuracy;
use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::{CoroutineShape, Field, FrameLayout};
pub use irlens_analysis::coroutine::{FieldSharing, FrameStorage};
use irlens_ir::{Finding, Function, ItemKind, ModuleContext, Span, Value, format_count};
pub use view::{FieldView, FrameView, SuspendView, ValueView, render_missing_layout_reason};

use irlens_check::SourceMap;
use irlens_db::{ItemView, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameLens {
    /// The range of the coroutine's name.
    pub range: Range<usize>,
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameHint {
    /// The end of the value's name.
    pub offset: usize,
    pub label: String,
    pub markdown: String,
}

/// A cheap textual check that avoids parsing items that cannot be coroutines.
pub fn may_be_coroutine(kind: ItemKind, text: &[u8]) -> bool {
    kind == ItemKind::Function && memchr::memmem::find(text, b"llvm.coro.begin").is_some()
}

/// Creates the analyses for frame layout. Returns `None` if `function` has errors, which make the layout unreliable.
pub fn create_analyses_if_valid<'a>(
    function: &'a Function,
    context: &'a dyn ModuleContext,
) -> Option<FunctionAnalyses<'a>> {
    let (analyses, mut findings) = (FunctionAnalyses::new(function, context), Vec::new());
    irlens_verify::verify_function(&analyses, &mut findings);
    (!function.has_errors && !findings.iter().any(Finding::is_error)).then(|| analyses.without_infeasible_edges())
}

fn with_analyses<T>(item: &ItemView, callback: impl FnOnce(&FunctionAnalyses) -> Option<T>) -> Option<T> {
    let function = may_be_coroutine(item.kind, item.text).then(|| item.valid_function())??;
    callback(&function.get_analyses(item.scope()).without_infeasible_edges())
}

fn with_coroutine<T>(
    item: &ItemView,
    callback: impl FnOnce(&FunctionAnalyses, &CoroutineShape) -> Option<T>,
) -> Option<T> {
    with_analyses(item, |analyses| callback(analyses, view::get_coroutine_with_layout(analyses)?))
}

/// Computes the frame of the coroutine that `item` defines.
pub fn compute_frame_view(item: &ItemView) -> Option<FrameView> {
    with_coroutine(item, |analyses, _| FrameView::new(analyses, item.start, None))
}

pub fn compute_code_lenses(snapshot: &Snapshot) -> Vec<FrameLens> {
    let items = snapshot.modules().flat_map(|module| module.iter_items_of_kind(|kind| kind == ItemKind::Function));
    let lens = |item: ItemView| {
        with_coroutine(&item, |analyses, coroutine| {
            let size =
                format_count(FrameLayout::new(analyses, coroutine, FieldSharing::from_function(analyses)).size, "byte");
            let title = format!("Frame if split now: {size}, {}", format_count(coroutine.suspends.len(), "suspend"));
            Some(FrameLens { range: item.to_file_range(analyses.function.global.name_span), title })
        })
    };
    items.filter_map(lens).collect()
}

/// Returns a hint for each value in `range` that is stored in the frame.
pub fn compute_inlay_hints(item: &ItemView, range: &Range<usize>) -> Vec<FrameHint> {
    let frame_hints = with_coroutine(item, |analyses, coroutine| {
        let frame = FrameLayout::new(analyses, coroutine, FieldSharing::from_function(analyses));
        let values = frame.fields.iter().flat_map(|field| field.values.iter().map(move |&value| (field, value)));
        let hints = values.filter_map(|(field, value)| {
            let offset = item.to_file_range(get_value_name_span(analyses, value)?).end;
            (range.start <= offset && offset <= range.end).then_some(())?;
            let markdown = render_value_markdown(item, analyses, coroutine, field, value)?;
            Some(FrameHint { offset, label: format!("frame+{}", field.offset), markdown })
        });
        Some(hints.collect::<Vec<_>>())
    });
    let mut frame_hints = frame_hints.unwrap_or_default();
    frame_hints.sort_by_key(|hint| hint.offset);
    frame_hints
}

/// Returns the range and Markdown for a coroutine's name, a suspend point, or a value that is stored in the frame.
pub fn compute_frame_hover(item: &ItemView, offset: usize) -> Option<(Range<usize>, String)> {
    with_analyses(item, |analyses| {
        let (function, coroutine, cursor) = (analyses.function, analyses.coroutine()?, item.to_item_offset(offset));
        let view = || FrameView::new(analyses, item.start, None);
        let inst = function.find_inst_at(cursor);
        if function.global.name_span.contains_inclusive(cursor) || inst == Some(coroutine.begin) {
            let span = inst.map_or(function.global.name_span, |begin| function[begin].span);
            let markdown = view().map(|view| view.to_markdown()).or_else(|| render_missing_layout_reason(analyses))?;
            return Some((item.to_file_range(span), markdown));
        }
        let coroutine = view::get_coroutine_with_layout(analyses)?;
        if let Some(suspend_index) = coroutine.suspends.iter().position(|&suspend| Some(suspend) == inst) {
            return Some((item.to_file_range(function[inst?].span), view()?.render_suspend_markdown(suspend_index)));
        }
        let operand = inst.and_then(|inst| {
            function.get_operands(inst).iter().find(|operand| operand.span.contains_inclusive(cursor))
        });
        let mut defined = inst.map(Value::Inst).into_iter().chain(function.args.keys().map(Value::Arg));
        let (value, span) = operand.map(|operand| (operand.value, operand.span)).or_else(|| {
            defined.find_map(|value| {
                Some((value, get_value_name_span(analyses, value).filter(|span| span.contains_inclusive(cursor))?))
            })
        })?;
        let frame = FrameLayout::new(analyses, coroutine, FieldSharing::from_function(analyses));
        let field = frame.fields.iter().find(|field| field.values.contains(&value))?;
        Some((item.to_file_range(span), render_value_markdown(item, analyses, coroutine, field, value)?))
    })
}

/// Returns the span of the name of `value`, or of its whole definition if the name is implicit.
fn get_value_name_span(analyses: &FunctionAnalyses, value: Value) -> Option<Span> {
    Some(analyses.function.get_local_name(value)?.span)
        .filter(|span| !span.is_empty())
        .or(view::get_definition_span(analyses, value))
}

fn render_value_markdown(
    item: &ItemView,
    analyses: &FunctionAnalyses,
    coroutine: &CoroutineShape,
    field: &Field,
    value: Value,
) -> Option<String> {
    let (name, size) = (analyses.function.format_value(value), format_count(field.size, "byte"));
    let sharing_note = match field.values.len() - 1 {
        0 => String::new(),
        other_count => format!(", shared with {}", format_count(other_count, "other alloca")),
    };
    let reason = view::render_placement_reason(analyses, coroutine, value)?;
    let text = format!("`{name}` is **in the frame**: {size} at offset {}{sharing_note}. {reason}", field.offset);
    let source_map: &dyn SourceMap = item.module.snapshot;
    Some(source_map.resolve_line_numbers(&text, item.start))
}
