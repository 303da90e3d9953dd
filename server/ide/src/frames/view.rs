//! A coroutine's frame as plain data, for tables and visualizations.

use std::ops::Range;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::{
    CoroutineShape, Field, FieldRole, FieldSharing, FrameLayout, FramePlacementReason, FrameStorage,
};
use irlens_ir::{InstId, Line, Name, Value};

use irlens_check::{SourceIndex, SourceLocation, to_file_range};

use super::accuracy::LayoutAccuracy;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameView {
    /// The function name, without the `@`.
    pub function: Name,
    pub name_range: Range<usize>,
    pub abi: &'static str,
    pub size: u64,
    pub align: u64,
    pub storage: FrameStorage,
    pub accuracy: LayoutAccuracy,
    /// Whether CoroSplit would fail on this coroutine. The layout then omits the values that cause the failure.
    pub is_unsplittable: bool,
    pub suspends: Vec<SuspendView>,
    /// Sorted by offset and including padding, so that the sizes add up to `size`.
    pub fields: Vec<FieldView>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SuspendView {
    pub name: String,
    pub range: Range<usize>,
    pub is_final: bool,
    pub source: Option<SourceLocation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldView {
    pub offset: u64,
    pub size: u64,
    pub align: u64,
    /// `resume`, `destroy`, `promise`, `index`, `alloca`, `spill`, `byval` or `padding`.
    pub kind: &'static str,
    /// Empty for padding, and several values for a field that allocas share.
    pub values: Vec<ValueView>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueView {
    /// The value's name, such as `%x`, or the purpose of a field that CoroSplit adds.
    pub name: String,
    pub ty: String,
    /// The source variable, where debug info names one.
    pub variable: Option<String>,
    pub source: Option<SourceLocation>,
    pub range: Option<Range<usize>>,
    /// Ranges of indices into [`FrameView::suspends`].
    pub live_across: Vec<Range<usize>>,
}

impl FrameView {
    /// Computes the view for a valid function whose item is at the file offset `start`. By default, `sharing`
    /// depends on whether the function is `optnone`.
    pub fn new(analyses: &FunctionAnalyses, start: usize, sharing: Option<FieldSharing>) -> Option<FrameView> {
        let (function, coroutine) = (analyses.function, get_coroutine_with_layout(analyses)?);
        let sharing = sharing.unwrap_or_else(|| FieldSharing::from_function(analyses));
        let (frame, frame_data) = (FrameLayout::new(analyses, coroutine, sharing), coroutine.get_frame_data(analyses));
        let live = coroutine.compute_live_suspends(analyses);
        let sources = SourceIndex::new(function, analyses.context);
        let find_source = |value| sources.find_value_origin(value).map(|origin| origin.location);
        let value_view = |field: &Field, value: Value| {
            let alloca_type =
                value.as_inst().and_then(|alloca| frame_data.get_alloca_info(alloca)?.get_field_type(analyses));
            ValueView {
                name: function.format_value(value),
                ty: alloca_type.as_ref().unwrap_or(&field.ty).to_string(),
                variable: sources.find_variable_name(value),
                source: find_source(value),
                range: get_definition_span(analyses, value).map(|span| to_file_range(start, span)),
                live_across: live.get(&value).map(|indices| group_into_ranges(indices.ones())).unwrap_or_default(),
            }
        };
        let (mut fields, mut end) = (Vec::new(), 0);
        let padding = |offset, next: u64| {
            (next > offset).then(|| FieldView {
                offset,
                size: next - offset,
                align: 1,
                kind: "padding",
                values: Vec::new(),
            })
        };
        for field in &frame.fields {
            fields.extend(padding(end, field.offset));
            let (kind, purpose) = describe_role(field.role);
            let abi_value = purpose.map(|name| ValueView {
                name: name.to_owned(),
                ty: field.ty.to_string(),
                variable: None,
                source: None,
                range: None,
                live_across: group_into_ranges(0..coroutine.suspends.len()),
            });
            let values =
                abi_value.into_iter().chain(field.values.iter().map(|&value| value_view(field, value))).collect();
            fields.push(FieldView { offset: field.offset, size: field.size, align: field.align, kind, values });
            end = field.end();
        }
        fields.extend(padding(end, frame.size));
        let suspend_view = |&suspend: &InstId| SuspendView {
            name: function.format_value(Value::Inst(suspend)),
            range: to_file_range(start, function[suspend].span),
            is_final: analyses.is_final_suspend(suspend),
            source: find_source(Value::Inst(suspend)),
        };
        Some(FrameView {
            function: function.name().clone(),
            name_range: to_file_range(start, function.global.name_span),
            abi: coroutine.abi.name(),
            size: frame.size,
            align: frame.align,
            storage: frame.storage,
            accuracy: LayoutAccuracy::new(analyses, sharing),
            is_unsplittable: !frame_data.errors.is_empty(),
            suspends: coroutine.suspends.iter().map(suspend_view).collect(),
            fields,
        })
    }

    pub fn sort_largest_first(&mut self) {
        self.fields.sort_by_key(|field| std::cmp::Reverse(field.size));
    }
}

impl ValueView {
    pub fn is_live_across(&self, suspend: usize) -> bool {
        self.live_across.iter().any(|range| range.contains(&suspend))
    }
}

/// The coroutine, unless it has a custom ABI.
pub(super) fn get_coroutine_with_layout<'a>(analyses: &'a FunctionAnalyses) -> Option<&'a CoroutineShape> {
    analyses.coroutine().filter(|coroutine| !coroutine.has_custom_abi(analyses))
}

/// Explains why a presplit coroutine has no layout. Returns `None` if it has one, or for any other function.
pub fn render_missing_layout_reason(analyses: &FunctionAnalyses) -> Option<String> {
    let reason = "it calls `llvm.coro.begin.custom.abi`, so a plugin of `coro-split` determines its frame";
    let has_custom_abi = analyses.coroutine()?.has_custom_abi(analyses);
    has_custom_abi.then(|| format!("`@{}` has no frame layout: {reason}", analyses.function.name()))
}

fn describe_role(role: FieldRole) -> (&'static str, Option<&'static str>) {
    match role {
        FieldRole::Resume => ("resume", Some("resume function")),
        FieldRole::Destroy => ("destroy", Some("destroy function")),
        FieldRole::Index => ("index", Some("suspend index")),
        FieldRole::Promise => ("promise", None),
        FieldRole::Alloca => ("alloca", None),
        FieldRole::Spill => ("spill", None),
        FieldRole::Byval => ("byval", None),
    }
}

fn group_into_ranges(indices: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for index in indices {
        match ranges.last_mut().filter(|range| range.end == index) {
            Some(range) => range.end += 1,
            None => ranges.push(index..index + 1),
        }
    }
    ranges
}

pub(super) fn get_definition_span(analyses: &FunctionAnalyses, value: Value) -> Option<irlens_ir::Span> {
    match value {
        Value::Arg(arg) => Some(analyses.function[arg].span),
        Value::Inst(inst) => Some(analyses.function[inst].span),
        _ => None,
    }
}

/// Explains in Markdown why `value` is stored in the frame.
pub(super) fn render_placement_reason(
    analyses: &FunctionAnalyses,
    coroutine: &CoroutineShape,
    value: Value,
) -> Option<String> {
    let (function, frame_data) = (analyses.function, coroutine.get_frame_data(analyses));
    let line = |inst: InstId| Line(function[inst].span);
    let format_suspend =
        |suspend| format!("the suspend `{}` (line {})", function.format_value(Value::Inst(suspend)), line(suspend));
    if let Some(spill) = frame_data.get_spill(value) {
        let (suspend, user) = (format_suspend(spill.suspend), line(spill.user));
        return Some(match spill.rematerialized_operand.map(|inst| function.format_value(Value::Inst(inst))) {
            Some(name) => format!("After {suspend}, line {user} uses `{name}`, which is rematerialized from it."),
            None => format!("It is defined before {suspend} and used after it, on line {user}."),
        });
    }
    Some(match frame_data.get_alloca_info(value.as_inst()?)?.frame_reason? {
        FramePlacementReason::Promise => {
            "It is the promise, which always follows the two function pointers.".to_owned()
        }
        FramePlacementReason::NoLifetimeEnd => "Its lifetime starts and never ends.".to_owned(),
        FramePlacementReason::LiveAcrossSuspend(suspend) => {
            format!("Its lifetime includes {}.", format_suspend(suspend))
        }
        FramePlacementReason::SearchLimitReached => {
            "Its lifetime spans more blocks than LLVM searches for a suspend.".to_owned()
        }
        FramePlacementReason::Escapes(escape) => {
            format!(
                "Its address escapes on line {}, and no lifetime markers rule out a use after a suspend.",
                line(escape)
            )
        }
        FramePlacementReason::UsedAfterSuspend { suspend, user } => {
            format!("It is used before {} and after it, on line {}.", format_suspend(suspend), line(user))
        }
    })
}
