//! Renders a frame as a table, in plain text or Markdown.

use irlens_check::{SourceLocation, format_display_name};
use irlens_ir::format_count;

use std::fmt::Write;

use irlens_analysis::coroutine::FrameStorage;

use super::{FieldView, FrameView, ValueView};
use crate::features::markdown::format_inline_code;

/// The maximum number of rows in a hover.
const MAX_ROWS: usize = 60;
/// The maximum number of suspend index ranges in a cell.
const MAX_SUSPEND_RANGES: usize = 6;
const COLUMN_HEADERS: [&str; 6] = ["offset", "size", "value", "type", "variable", "live across"];

impl FrameView {
    fn format_summary(&self) -> String {
        let padding = self.fields.iter().filter(|field| field.values.is_empty()).map(|field| field.size).sum::<u64>();
        let mut text = format!("{}, aligned to {}", format_count(self.size, "byte"), self.align);
        if padding > 0 {
            let _ = write!(text, ", {padding} of them padding");
        }
        let _ = write!(text, "; {}; {} ABI", format_count(self.suspends.len(), "suspend"), self.abi);
        let _ = match self.storage {
            FrameStorage::BeginArgument => Ok(()),
            FrameStorage::Buffer(size) => write!(text, ", in the caller's buffer of {size}"),
            FrameStorage::Overflow(size) => {
                write!(text, ", allocated because it does not fit the caller's buffer of {size}")
            }
            FrameStorage::Context { offset, size } => write!(text, ", at offset {offset} of a context of {size}"),
        };
        if self.is_unsplittable {
            text += "; LLVM cannot split it in its current form";
        }
        text
    }

    fn format_live_across(&self, value: &ValueView) -> String {
        match &value.live_across[..] {
            [] => "none".to_owned(),
            [range] if range.len() == self.suspends.len() => "all".to_owned(),
            ranges => {
                let shown = ranges.iter().take(MAX_SUSPEND_RANGES).map(|range| match range.len() {
                    1 => range.start.to_string(),
                    _ => format!("{}-{}", range.start, range.end - 1),
                });
                shown.chain((ranges.len() > MAX_SUSPEND_RANGES).then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
            }
        }
    }

    /// Returns one row per value in `field`. `quote` is applied to text from the document.
    fn format_field_rows(&self, field: &FieldView, quote: fn(&str) -> String) -> Vec<[String; 6]> {
        let (offset, size) = (field.offset.to_string(), field.size.to_string());
        if field.values.is_empty() {
            return vec![[offset, size, "padding".into(), String::new(), String::new(), String::new()]];
        }
        let row = |(index, value): (usize, &ValueView)| {
            let name = if value.range.is_some() { quote(&value.name) } else { value.name.clone() };
            let (offset, size, name) = match field.kind {
                _ if index > 0 => (String::new(), String::new(), name + " (shares the slot)"),
                "promise" | "byval" => (offset.clone(), size.clone(), format!("{name} ({})", field.kind)),
                _ => (offset.clone(), size.clone(), name),
            };
            let source = value.source.as_ref().map(|source| format!("at {}", quote(&format_source(source))));
            let variable = Vec::from_iter(value.variable.as_deref().map(quote).into_iter().chain(source)).join(" ");
            [
                offset,
                size,
                name,
                quote(&irlens_ir::format_excerpt(value.ty.as_bytes())),
                variable,
                self.format_live_across(value),
            ]
        };
        field.values.iter().enumerate().map(row).collect()
    }

    /// `get_line_number` maps a file offset to its line number.
    pub fn to_text(&self, get_line_number: impl Fn(usize) -> usize) -> String {
        let rows = self.fields.iter().flat_map(|field| self.format_field_rows(field, str::to_owned));
        let rows: Vec<_> = std::iter::once(COLUMN_HEADERS.map(str::to_owned)).chain(rows).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100);
        let [offsets, sizes, names, types, variables] = [0, 1, 2, 3, 4].map(width);
        let has_variables = rows.iter().skip(1).any(|row| !row[4].is_empty());
        let mut text = format_display_name(&self.function).map(|name| name + "\n").unwrap_or_default();
        let _ = writeln!(text, "@{}: {}", self.function, self.format_summary());
        for [offset, size, name, ty, variable, live] in &rows {
            let variable = if has_variables { format!("{variable:variables$}  ") } else { String::new() };
            let line = format!("  {offset:>offsets$}  {size:>sizes$}  {name:names$}  {ty:types$}  {variable}{live}");
            let _ = writeln!(text, "{}", line.trim_end());
        }
        for (suspend_index, suspend) in self.suspends.iter().enumerate() {
            let note = if suspend.is_final { ", final" } else { "" };
            let source =
                suspend.source.as_ref().map(|source| format!(" at {}", format_source(source))).unwrap_or_default();
            let _ = writeln!(
                text,
                "  suspend {suspend_index}: {} (line {}{note}){source}",
                suspend.name,
                get_line_number(suspend.range.start)
            );
        }
        text + "  " + &self.accuracy.format_note() + "\n"
    }

    fn render_function_name(&self) -> String {
        format_inline_code(format_display_name(&self.function).unwrap_or_else(|| format!("@{}", self.function)))
    }

    pub(super) fn to_markdown(&self) -> String {
        let table = render_markdown_table(
            self.fields.iter().flat_map(|field| self.format_field_rows(field, format_table_cell)),
        );
        format!(
            "**Frame** of {}: {}.\n\n{table}\nSuspend points are numbered from 0 in source order. {}",
            self.render_function_name(),
            self.format_summary(),
            self.accuracy.format_note()
        )
    }

    /// Renders the values that are live across the suspend point `suspend_index`, without the ABI's fixed fields.
    pub(super) fn render_suspend_markdown(&self, suspend_index: usize) -> String {
        let live = self.fields.iter().filter_map(|field| {
            let values =
                field.values.iter().filter(|value| value.range.is_some() && value.is_live_across(suspend_index));
            Some(FieldView { values: values.cloned().collect(), ..*field }).filter(|field| !field.values.is_empty())
        });
        let live: Vec<_> = live.collect();
        let title = format!("**Suspend {suspend_index}** of {}", self.render_function_name());
        if live.is_empty() {
            return format!("{title}: nothing is live across it.");
        }
        let bytes = live.iter().fold(0u64, |sum, field| sum.saturating_add(field.size));
        let table =
            render_markdown_table(live.iter().flat_map(|field| self.format_field_rows(field, format_table_cell)));
        format!("{title}: {bytes} of the frame's {} are live across it.\n\n{table}", format_count(self.size, "byte"))
    }
}

fn format_source(source: &SourceLocation) -> String {
    irlens_ir::format_excerpt(source.format_file_and_line().as_bytes())
}

/// A `|` ends a table cell even inside backticks.
fn format_table_cell(text: &str) -> String {
    format!("`{}`", text.replace('|', "\\|"))
}

fn render_markdown_table(mut rows: impl Iterator<Item = [String; 6]>) -> String {
    let mut text = format!("| {} |\n| ---: | ---: | --- | --- | --- | --- |\n", COLUMN_HEADERS.join(" | "));
    for row in rows.by_ref().take(MAX_ROWS) {
        let _ = writeln!(text, "| {} |", row.join(" | "));
    }
    if let omitted_count @ 1.. = rows.count() {
        let _ = writeln!(text, "\n`irlens frame` lists {}.", format_count(omitted_count, "more row"));
    }
    text
}
