//! Assembles a hover from the diagnostics at the cursor, the token's description and each transform's plan.

use std::ops::Range;
use std::sync::Arc;

use irlens_ir::Span;
use irlens_transforms::format_optnone_note;

use super::transforms::{check_dependencies, get_transformable_function};
use crate::features::markdown::format_inline_code;
use irlens_check::{Diagnostic, SourceIndex, SourceLocation, SourceMap, demangle_quoted_names};
use irlens_db::{ItemView, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: Range<usize>,
    pub markdown: String,
}

pub fn compute_hover(snapshot: &Snapshot, offset: usize) -> Option<Hover> {
    let item = snapshot.find_item_at(offset)?;
    let mut diagnostics = item.diagnostics();
    diagnostics.retain(|diagnostic| diagnostic.finding.span.contains_inclusive(item.to_item_offset(offset)));
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);

    let mut parts: Vec<Hover> =
        diagnostics.iter().map(|diagnostic| render_diagnostic_hover(snapshot, diagnostic)).collect();
    append_source_origins(&item, &diagnostics, &mut parts);
    parts.extend(crate::frames::compute_frame_hover(&item, offset).map(|(range, markdown)| Hover { range, markdown }));
    parts.extend(
        crate::features::compute_token_hover(snapshot, offset).map(|(range, markdown)| Hover { range, markdown }),
    );
    parts.extend(compute_transform_hovers(&item, offset, &diagnostics));

    let range = parts.iter().map(|part| part.range.clone()).min_by_key(Range::len)?;
    let texts: Vec<String> = parts.into_iter().map(|part| part.markdown).collect();
    Some(Hover { range, markdown: deduplicate_optnone_notes(&item, texts.join("\n\n---\n\n")) })
}

/// Keeps only the last `optnone` note. Each transform's text ends with one, because it is also shown on its own.
fn deduplicate_optnone_notes(item: &ItemView, markdown: String) -> String {
    let Some(function) = markdown.contains("`optnone`").then(|| item.function()).flatten() else { return markdown };
    let note = format!("\n\n{}", format_optnone_note(&function));
    markdown.replacen(&note, "", markdown.matches(&note).count().saturating_sub(1))
}

fn render_diagnostic_hover(snapshot: &Snapshot, diagnostic: &Diagnostic) -> Hover {
    let rule = diagnostic.finding.rule;
    let markdown =
        diagnostic.render_explanation(snapshot).unwrap_or_else(|| format!("Rule `{}`. {}", rule.id, rule.summary));
    Hover { range: diagnostic.range(), markdown: demangle_quoted_names(&markdown) }
}

/// Appends the source location, the variable and the inlined calls to the hover of each diagnostic.
fn append_source_origins(item: &ItemView, diagnostics: &[Diagnostic], hovers: &mut [Hover]) {
    let Some(function) = (!diagnostics.is_empty()).then(|| item.function()).flatten() else { return };
    let index = SourceIndex::new(&function, item.scope());
    let format_location = |location: &SourceLocation| format_inline_code(location.format_file_and_line());
    for (diagnostic, hover) in diagnostics.iter().zip(hovers) {
        let Some(origin) = index.find_origin_at(diagnostic.finding.span.start) else { continue };
        hover.markdown +=
            &format!("\n\nSource: {}{}", format_location(&origin.location), origin.format_variable_suffix());
        for (location, description) in origin.describe_inlined_chain() {
            hover.markdown += &format!("\n- {description} at {}", format_location(location));
        }
    }
}

/// Describes each transform's plan for the instruction, label or function name at `offset`. Findings that are in
/// `shown_diagnostics` are omitted.
fn compute_transform_hovers(item: &ItemView, offset: usize, shown_diagnostics: &[Diagnostic]) -> Vec<Hover> {
    let Some(function) = get_transformable_function(item).filter(|_| check_dependencies(item).is_ok()) else {
        return Vec::new();
    };
    let cursor = item.to_item_offset(offset);
    let find_label_span = || {
        function
            .find_block_at(cursor)
            .map(|block| function[block].name.span)
            .filter(|span| !span.is_empty() && span.contains_inclusive(cursor))
    };
    let find_name_span = || Some(function.global.name_span).filter(|span| span.contains_inclusive(cursor));
    let Some(span) =
        function.find_inst_at(cursor).map(|inst| function[inst].span).or_else(find_label_span).or_else(find_name_span)
    else {
        return Vec::new();
    };
    let is_shown = |rule, span: Span| {
        shown_diagnostics.iter().any(|shown| shown.finding.rule == rule && shown.finding.span == span)
    };
    let source_map: &dyn SourceMap = item.module.snapshot;

    let mut parts = Vec::new();
    for hover in irlens_transforms::collect_hovers(&function.get_analyses(item.scope()), cursor) {
        let blocker_texts =
            hover.findings.into_iter().filter(|finding| !is_shown(finding.rule, finding.span)).map(|finding| {
                // The full explanation appears only at the finding's locations; the rest of the site gets a summary.
                if finding.span == span
                    || finding.related.iter().any(|related| related.item.is_none() && related.span == span)
                {
                    return render_diagnostic_hover(
                        item.module.snapshot,
                        &Diagnostic::new(Arc::new(finding), item.module.section_index, item.start),
                    )
                    .markdown;
                }
                let message =
                    finding.message.strip_prefix(hover.title).map_or(format!(": {}", finding.message), str::to_owned);
                format!(
                    "**{}**{message} (rule `{}`, line {}).",
                    hover.title,
                    finding.rule.id,
                    irlens_ir::Line(finding.span)
                )
            });
        let paragraphs: Vec<_> = std::iter::once(hover.markdown)
            .chain(blocker_texts)
            .chain(hover.what_if)
            .filter(|text| !text.is_empty())
            .collect();
        if !paragraphs.is_empty() {
            parts.push(demangle_quoted_names(&source_map.resolve_line_numbers(&paragraphs.join("\n\n"), item.start)));
        }
    }
    Vec::from_iter((!parts.is_empty()).then(|| Hover { range: item.to_file_range(span), markdown: parts.join("\n\n") }))
}
