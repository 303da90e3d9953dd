//! Splitting a file into sections of IR. Most files are one module; pass logs and `split-file` tests contain many.

mod parallel_split;
mod pass_log;
mod split_file;

use std::ops::Range;

pub use parallel_split::split_in_parallel;
pub use pass_log::{split_pass_log, synthesize_attribute_groups};

/// A range of a file with its own symbol table. The sections of a file are contiguous.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// From the section's banner or marker to the start of the next section.
    pub range: Range<usize>,
    /// The part of `range` that is parsed as IR. Empty for machine IR, loop fragments and other text.
    pub ir_range: Range<usize>,
    pub kind: SectionKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// An ordinary file.
    Module,
    /// A part of a `split-file` test, with its file name.
    SplitFilePart(String),
    Dump(Dump),
    /// Whatever precedes the first part or dump.
    Preamble,
}

/// One dump of IR in a pass log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    /// Empty at the start and the end of the pipeline.
    pub pass: String,
    pub phase: DumpPhase,
    /// What the pass ran on, as the log prints it: `f`, `(f, g)`, `[module]`, `loop %head in function f`.
    pub ir_unit: String,
    pub scope: DumpScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DumpPhase {
    Start,
    Before,
    After,
    /// The pipeline's output, which follows the log when both streams go to one file.
    End,
}

/// How much a dump shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DumpScope {
    Module,
    /// Functions without the declarations, types and metadata that they use.
    Functions,
    /// Some blocks of a function.
    Loop,
    /// Machine IR, or the lines of `-print-changed=diff`.
    Other,
}

impl Section {
    pub fn dump(&self) -> Option<&Dump> {
        match &self.kind {
            SectionKind::Dump(dump) => Some(dump),
            _ => None,
        }
    }

    /// Whether names may be used here that are defined nowhere.
    pub fn is_partial(&self) -> bool {
        self.dump().is_some_and(|dump| dump.scope != DumpScope::Module)
    }

    /// A name for outlines; `None` where the file gives none.
    pub fn title(&self) -> Option<String> {
        match &self.kind {
            SectionKind::Module | SectionKind::Preamble => None,
            SectionKind::SplitFilePart(name) => Some(name.clone()),
            SectionKind::Dump(dump) if dump.ir_unit.is_empty() => Some(dump.format_phase()),
            SectionKind::Dump(dump) => Some(format!("{} on {}", dump.format_phase(), dump.ir_unit)),
        }
    }

    pub fn shift_offsets(&mut self, delta: isize) {
        for offset in [&mut self.range.start, &mut self.range.end, &mut self.ir_range.start, &mut self.ir_range.end] {
            *offset = offset.wrapping_add_signed(delta);
        }
    }
}

impl Dump {
    /// For a loop's dump: false only if its banner names another function.
    pub fn may_be_in_function(&self, function: &str) -> bool {
        let named = self.ir_unit.rsplit_once(" in function ");
        named.is_none_or(|(_, name)| irlens_syntax::escape_name(name.as_bytes()) == function)
    }

    /// The functions that the dump is limited to, if its banner names them.
    pub fn function_names(&self) -> Option<impl Iterator<Item = &str>> {
        let unit = self.ir_unit.rsplit_once(" in function ").map_or(&*self.ir_unit, |(_, function)| function);
        let has_names = !["", "[module]"].contains(&unit) && !unit.starts_with("loop %");
        let names = unit.strip_prefix('(').and_then(|list| list.strip_suffix(')')).unwrap_or(unit);
        (has_names && self.scope != DumpScope::Module).then(|| names.split(", "))
    }

    /// As in "after LICMPass".
    pub fn format_phase(&self) -> String {
        match self.phase {
            DumpPhase::Start => "at the start".to_owned(),
            DumpPhase::Before => format!("before {}", self.pass),
            DumpPhase::After => format!("after {}", self.pass),
            DumpPhase::End => "in the output".to_owned(),
        }
    }
}

/// The sections of a file: at least one.
pub fn split_sections(text: &[u8]) -> Vec<Section> {
    let whole = || vec![Section { range: 0..text.len(), ir_range: 0..text.len(), kind: SectionKind::Module }];
    let (parts, dumps) = rayon::join(|| split_file::split_into_parts(text), || pass_log::split_pass_log(text));
    parts.or(dumps).unwrap_or_else(whole)
}

/// The kinds of line that determine a file's sections. Each takes precedence over those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionMarker {
    None,
    Banner,
    SplitFile,
}

impl SectionMarker {
    pub fn from_lines(lines: &[u8]) -> SectionMarker {
        match (split_file::has_marker(lines), pass_log::has_banner(lines)) {
            (true, _) => SectionMarker::SplitFile,
            (_, true) => SectionMarker::Banner,
            _ => SectionMarker::None,
        }
    }
}

/// The line around `offset`, with its line end.
pub fn find_line_range(text: &[u8], offset: usize) -> Range<usize> {
    let (before, after) = text.split_at(offset.min(text.len()));
    let start = memchr::memrchr(b'\n', before).map_or(0, |index| index + 1);
    start..memchr::memchr(b'\n', after).map_or(text.len(), |index| before.len() + index + 1)
}

/// The lines that contain `needle`, each once.
pub fn iter_lines_containing<'a>(text: &'a [u8], needle: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let finder = memchr::memmem::Finder::new(needle);
    let mut from = 0;
    std::iter::from_fn(move || {
        let line = find_line_range(text, from + finder.find(&text[from..])?);
        from = line.end;
        Some(line)
    })
}

pub fn strip_byte_order_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

/// Extends each section to the start of the next, and adds a preamble for the text before the first.
fn make_sections_contiguous(mut sections: Vec<Section>, length: usize) -> Option<Vec<Section>> {
    if sections.first()?.range.start > 0 {
        sections.insert(0, Section { range: 0..0, ir_range: 0..0, kind: SectionKind::Preamble });
    }
    let mut end = length;
    for section in sections.iter_mut().rev() {
        section.range.end = end;
        section.ir_range.end = section.ir_range.end.min(end);
        end = section.range.start;
    }
    Some(sections)
}
