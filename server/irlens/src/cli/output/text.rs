//! Findings with excerpts of their source, for a terminal.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use irlens_check::{CheckedFile, Diagnostic, SourceLocation, SourceMap, demangle_quoted_names, format_display_name};
use irlens_ir::Severity;
use rayon::prelude::*;

use super::RegionIndex;

/// Longer lines are not quoted; their findings give only the location.
const MAX_QUOTED_LINE_BYTES: usize = 4000;
const MAX_RELATED_LOCATIONS: usize = 8;
/// Locations at most this many lines apart are quoted together, with what lies between.
const MAX_SNIPPET_GAP_LINES: usize = 2;

pub fn render_diagnostics(name: &str, file: &CheckedFile) -> String {
    let (name, regions) = (&name.replace(char::is_control, "\u{fffd}"), RegionIndex::new(file));
    let renderer = if crate::cli::is_color_enabled() { Renderer::styled() } else { Renderer::plain() };
    file.diagnostics
        .par_iter()
        .map(|diagnostic| render_diagnostic(&renderer, name, file, &regions, diagnostic) + "\n\n")
        .collect()
}

struct LabeledRange {
    line: usize,
    range: Range<usize>,
    /// `None` for the finding's primary location.
    label: Option<String>,
}

fn render_diagnostic(
    renderer: &Renderer,
    name: &str,
    file: &CheckedFile,
    regions: &RegionIndex,
    diagnostic: &Diagnostic,
) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let message = demangle_quoted_names(&diagnostic.render_message(file));
    let mut group = annotate_snippets::Group::with_title(level.primary_title(&message).id(diagnostic.finding.rule.id));
    let related = diagnostic.resolve_related_locations(file);
    let omitted_count = related.len().saturating_sub(MAX_RELATED_LOCATIONS);
    let locations = related
        .into_iter()
        .take(MAX_RELATED_LOCATIONS)
        .map(|(range, label)| {
            let source = file.get_source_origin(&range).map(|origin| {
                format!(" ({}{})", origin.location.format_file_and_line(), origin.format_variable_suffix())
            });
            let source = source.unwrap_or_default().replace(char::is_control, "\u{fffd}");
            (range, Some(demangle_quoted_names(&label) + &source))
        })
        .chain([(diagnostic.range(), None)]);
    let mut marks: Vec<_> =
        locations.map(|(range, label)| LabeledRange { line: file.get_line_index(range.start), range, label }).collect();
    marks.sort_by_key(|mark| mark.range.start);

    let is_short = |line: usize| file.get_line_range(line).len() <= MAX_QUOTED_LINE_BYTES;
    let mut clusters: Vec<_> = marks
        .chunk_by(|previous, next| {
            next.line - previous.line <= MAX_SNIPPET_GAP_LINES && (previous.line..=next.line).all(is_short)
        })
        .collect();
    clusters.sort_by_key(|marks| marks.iter().all(|mark| mark.label.is_some()));
    for marks in clusters {
        if is_short(marks[0].line) {
            group = group.element(create_snippet(file, marks).path(name));
        } else {
            let region = regions.get_region(marks[0].range.clone());
            group = group.element(Origin::path(name).line(region.line).char_column(region.column));
            group = group.elements(marks[0].label.clone().map(|label| Level::NOTE.message(label)));
        }
    }
    group = group.elements(
        (omitted_count > 0).then(|| Level::NOTE.message(format!("and {omitted_count} more related locations"))),
    );
    if let Some(function) = diagnostic.finding.function.as_deref().and_then(format_display_name) {
        group = group.element(Level::NOTE.with_name("function").message(function));
    }
    group =
        group.elements(format_source_note(file, diagnostic).map(|note| Level::NOTE.with_name("source").message(note)));
    let explanation = diagnostic
        .render_explanation(file)
        .map(|markdown| markdown_to_plain_text(&demangle_quoted_names(&markdown), &message))
        .filter(|text| !text.is_empty());
    let explanation = explanation.map(|text| Level::NOTE.message(text));
    renderer.render(&[group.elements(explanation)])
}

/// The source location and variable of `diagnostic`, then a line for each inlined call.
fn format_source_note(file: &CheckedFile, diagnostic: &Diagnostic) -> Option<String> {
    let origin = file.get_source_origin(&diagnostic.range())?;
    let chain =
        origin.describe_inlined_chain().map(|(location, text)| format!("\n{text} at {}", format_location(location)));
    Some(format_location(&origin.location) + &origin.format_variable_suffix() + &chain.collect::<String>())
}

/// Formats `location` as compilers do, relative to the working directory if the file is in it.
fn format_location(location: &SourceLocation) -> String {
    let path = location.to_path();
    let relative = std::env::current_dir().ok().and_then(|directory| Path::new(&path).strip_prefix(directory).ok());
    let column = if location.column > 0 { format!(":{}", location.column) } else { String::new() };
    format!("{}:{}{column}", relative.unwrap_or(Path::new(&path)).display(), location.line)
        .replace(char::is_control, "\u{fffd}")
}

fn create_snippet<'a>(file: &CheckedFile, marks: &'a [LabeledRange]) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let (first, last) = (marks[0].line, marks[marks.len() - 1].line);
    let quoted = file.get_line_range(first).start..file.get_line_range(last).end;
    // One `?` for each byte that is not UTF-8 keeps the offsets.
    let chunks = file.text[quoted.clone()].utf8_chunks();
    let source: String = chunks.map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())).collect();
    let annotations = marks.iter().map(|mark| {
        let line = file.get_line_range(mark.line);
        let within = |offset: usize| source.floor_char_boundary(offset.clamp(line.start, line.end) - quoted.start);
        let kind = if mark.label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        kind.span(within(mark.range.start)..within(mark.range.end)).label(mark.label.as_deref())
    });
    let annotations: Vec<_> = annotations.collect();
    Snippet::source(source).line_start(first + 1).fold(false).annotations(annotations)
}

/// Converts a hover's Markdown to one paragraph per line, without emphasis and without a leading repetition of `title`.
fn markdown_to_plain_text(markdown: &str, title: &str) -> String {
    let paragraphs = markdown.lines().filter(|line| !line.trim().is_empty());
    let unemphasized = |line: &str| {
        let parts = line
            .split('`')
            .enumerate()
            .map(|(index, part)| if index % 2 == 0 { part.replace("**", "") } else { part.to_owned() });
        parts.collect::<Vec<_>>().join("`")
    };
    let is_title = |line: &str| title.starts_with(line.trim_end_matches('.'));
    let repeats = |line: &String| is_title(line) || line.split_once(": ").is_some_and(|(_, rest)| is_title(rest));
    paragraphs.map(unemphasized).skip_while(repeats).collect::<Vec<_>>().join("\n")
}
