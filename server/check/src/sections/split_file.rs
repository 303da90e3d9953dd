//! Tests that LLVM's `split-file` tool splits into several files at lines like `;--- name.ll`.

use bstr::ByteSlice;

use super::{Section, SectionKind, iter_lines_containing, make_sections_contiguous, strip_byte_order_mark};

const TOOL_NAME: &str = "split-file";

pub(super) fn split_into_parts(text: &[u8]) -> Option<Vec<Section>> {
    // Ordinary comments also contain dashes, so the tool must be named first, as a `RUN:` line does.
    let named_at = text.find(TOOL_NAME)?;
    let parts: Vec<Section> = iter_lines_containing(text, "--- ")
        .filter_map(|line| {
            let name = parse_part_name(&text[line.clone()])?;
            let end = if is_ir_part(&name) { text.len() } else { line.end };
            Some(Section { ir_range: line.end..end, range: line, kind: SectionKind::SplitFilePart(name) })
        })
        .collect();
    (named_at < parts.first()?.range.start).then(|| make_sections_contiguous(parts, text.len()))?
}

pub(super) fn has_marker(lines: &[u8]) -> bool {
    lines.contains_str(TOOL_NAME)
        || iter_lines_containing(lines, "--- ").any(|line| parse_part_name(&lines[line]).is_some())
}

fn parse_part_name(line: &[u8]) -> Option<String> {
    let line = strip_byte_order_mark(line);
    let name =
        [";--- ", "#--- ", "//--- "].iter().find_map(|marker| line.strip_prefix(marker.as_bytes()))?.trim_ascii();
    (!name.is_empty()).then(|| name.to_str_lossy().into_owned())
}

/// Parts can also be C sources, profiles and scripts. `gen` is the script that generated the test.
fn is_ir_part(name: &str) -> bool {
    name.rsplit_once('.').map_or(name != "gen", |(_, extension)| extension == "ll")
}
