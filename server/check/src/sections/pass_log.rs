//! The output of `-print-after-all`, `-print-before`, `-print-changed` and `-print-on-crash`.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use irlens_syntax::{Lexer, TokenKind};

use super::{
    Dump, DumpPhase, DumpScope, Section, SectionKind, iter_lines_containing, make_sections_contiguous,
    strip_byte_order_mark,
};

const BANNER_PREFIX: &str = "*** ";
const MODULE_ID_PREFIX: &[u8] = b"; ModuleID = ";

/// Lines that can occur between a banner and its IR.
const BANNER_NOTE_PREFIXES: [&str; 2] = [" (loop: ", "Printing <null> Function"];

/// The prefixes of the lines that LLVM prints outside function bodies.
const TOP_LEVEL_PREFIXES: [&str; 13] = [
    "define ",
    "declare ",
    "attributes #",
    "target ",
    "source_filename ",
    "module asm ",
    "uselistorder",
    ";",
    "@",
    "%",
    "$",
    "!",
    "^",
];

pub fn split_pass_log(text: &[u8]) -> Option<Vec<Section>> {
    let banners: Vec<_> = iter_banners(text).collect();
    let mut sections = Vec::new();
    for (index, line) in banners.iter().enumerate() {
        let end = banners.get(index + 1).map_or(text.len(), |next| next.start);
        let mut ir = line.end..line.end;
        if let Some(mut dump) = parse_banner(&text[line.clone()]) {
            if dump.scope != DumpScope::Other {
                let is_note = |line: &&[u8]| BANNER_NOTE_PREFIXES.iter().any(|prefix| line.starts_with_str(prefix));
                let start = line.end
                    + text[line.end..end].lines_with_terminator().next().filter(is_note).map_or(0, <[u8]>::len);
                let (scope, length) = scan_dump(&text[start..end]);
                (dump.scope, ir) = (scope, start..start + length);
            }
            sections.push(Section { range: line.clone(), ir_range: ir.clone(), kind: SectionKind::Dump(dump) });
        }
        sections.extend(iter_output_modules(text, ir.end..end));
    }
    // A log of nothing but "omitted" lines is still not a module.
    let only_notes = !banners.is_empty() && sections.is_empty();
    sections.extend(only_notes.then_some(Section { range: 0..0, ir_range: 0..0, kind: SectionKind::Preamble }));
    make_sections_contiguous(sections, text.len())
}

pub(super) fn has_banner(text: &[u8]) -> bool {
    iter_banners(text).next().is_some()
}

fn iter_banners(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    iter_lines_containing(text, BANNER_PREFIX).filter(|line| get_banner_text(&text[line.clone()]).is_some())
}

/// The text between the asterisks.
fn get_banner_text(line: &[u8]) -> Option<&[u8]> {
    let line = strip_byte_order_mark(line);
    // clang ends the colour of a remark only after its last line end.
    let line = line.strip_prefix(b"\x1b[0m").unwrap_or(line);
    let line = line.strip_prefix(b"; ").or(line.strip_prefix(b"# ")).unwrap_or(line);
    let banner = line.strip_prefix(BANNER_PREFIX.as_bytes())?.rsplit_once_str(" ***")?.0;
    ["IR Dump ", "IR Pass ", "IR Deleted ", "Dump of IR ", "Dump of Module IR "]
        .iter()
        .any(|start| banner.starts_with_str(start))
        .then_some(banner)
}

/// `None` for the banners that only say why nothing is printed.
fn parse_banner(line: &[u8]) -> Option<Dump> {
    let banner = get_banner_text(line)?.to_str_lossy();
    if let Some((_, rest)) =
        banner.strip_prefix("Dump of ").and_then(|banner| banner.split_once("IR Before Last Pass "))
    {
        let pass = rest.strip_suffix(" Started")?.to_owned();
        return Some(Dump { pass, phase: DumpPhase::Before, ir_unit: String::new(), scope: DumpScope::Functions });
    }
    let banner = banner.strip_prefix("IR Dump ")?;
    if ["omitted because no change", "filtered out", "(invalidated)"].iter().any(|note| banner.ends_with(note)) {
        return None;
    }
    let (phase, rest) = match banner.split_once(' ')? {
        ("Before", rest) => (DumpPhase::Before, rest),
        ("After", rest) => (DumpPhase::After, rest),
        ("At", "Start") => (DumpPhase::Start, ""),
        // `-print-at-pass-number` prints after the pass.
        (_, rest) => (DumpPhase::After, rest),
    };
    let (pass, ir_unit) = rest.split_once(" on ").unwrap_or((rest, ""));
    let scope = if line.starts_with(b"#") { DumpScope::Other } else { DumpScope::Functions };
    Some(Dump { pass: pass.to_owned(), phase, ir_unit: ir_unit.to_owned(), scope })
}

/// The kind of dump that `text` starts with, and the length of its IR. LLVM prints a dump without interruption, so
/// remarks and other output can only follow it.
fn scan_dump(text: &[u8]) -> (DumpScope, usize) {
    let (mut scope, mut length, mut in_body) = (DumpScope::Other, 0, false);
    for line in text.lines_with_terminator() {
        if in_body {
            in_body = !line.starts_with(b"}");
        } else if line.starts_with(MODULE_ID_PREFIX) {
            if scope != DumpScope::Other {
                break;
            }
            scope = DumpScope::Module;
        } else if scope == DumpScope::Other && (line.starts_with(b"; Preheader:") || line.starts_with(b"; Loop:")) {
            return (DumpScope::Loop, 0);
        } else if TOP_LEVEL_PREFIXES.iter().any(|start| line.starts_with_str(start)) {
            in_body = line.starts_with(b"define ");
            scope = match scope {
                DumpScope::Other if in_body || line.starts_with(b"declare ") => DumpScope::Functions,
                DumpScope::Other if !line.starts_with(b";") => DumpScope::Module,
                DumpScope::Functions if !matches!(line[0], b'd' | b';') => break,
                known => known,
            };
        } else if !line.trim_ascii().is_empty() {
            break;
        }
        length += line.len();
    }
    (scope, if scope == DumpScope::Other { 0 } else { length })
}

/// The modules that follow a dump with no banner of their own.
fn iter_output_modules(text: &[u8], mut range: Range<usize>) -> impl Iterator<Item = Section> {
    std::iter::from_fn(move || {
        let rest = &text[range.clone()];
        let line = iter_lines_containing(rest, "; ModuleID = ")
            .find(|line| rest[line.clone()].starts_with(MODULE_ID_PREFIX))?;
        let start = range.start + line.start;
        range.start = start + scan_dump(&rest[line.start..]).1;
        let dump =
            Dump { pass: String::new(), phase: DumpPhase::End, ir_unit: String::new(), scope: DumpScope::Module };
        Some(Section { range: start..start, ir_range: start..range.start, kind: SectionKind::Dump(dump) })
    })
}

/// Definitions of the attribute groups that a dump of bare functions lacks, from their `; Function Attrs:` comments.
pub fn synthesize_attribute_groups(ir: &[u8]) -> Vec<u8> {
    const COMMENT: &str = "; Function Attrs:";
    let groups = iter_lines_containing(ir, COMMENT).filter_map(|line| {
        let attributes = ir[line.clone()].strip_prefix(COMMENT.as_bytes())?.trim_ascii();
        let header = ir[line.end..].lines().next()?;
        let group = Lexer::new(header).find(|token| token.kind == TokenKind::AttributeGroup)?.span.get_text(header);
        Some([b"\nattributes ", group, b" = { ", attributes, b" }"].concat())
    });
    groups.collect::<BTreeSet<_>>().into_iter().flatten().collect()
}
