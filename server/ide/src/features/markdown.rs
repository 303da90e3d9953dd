//! Markdown formatting that escapes text from the document.

/// The maximum number of lines of a definition that a hover quotes.
const MAX_QUOTED_LINES: usize = 12;
const MAX_LINE_CHARS: usize = 400;

fn create_code_fence(text: &str, min_length: usize) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(longest_run + 1))
}

/// Replaces the control characters in `text` with spaces, and truncates it to `limit` characters.
pub(super) fn truncate_to_single_line(text: &str, limit: usize) -> String {
    let mut characters = text.chars().map(|character| if character.is_control() { ' ' } else { character });
    let start: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

pub(crate) fn format_inline_code(text: impl std::fmt::Display) -> String {
    let text = truncate_to_single_line(&text.to_string(), MAX_LINE_CHARS * 5);
    let (fence, padding) = (create_code_fence(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Formats inline code for a table cell, where `|` must be escaped even inside code.
pub(super) fn format_table_cell(text: impl std::fmt::Display) -> String {
    format_inline_code(text).replace('|', "\\|")
}

pub(super) fn format_ir_block(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(MAX_QUOTED_LINES * MAX_LINE_CHARS * 4)]);
    let mut lines = start.trim().lines().map(|line| truncate_to_single_line(line, MAX_LINE_CHARS));
    let mut shown: Vec<String> = lines.by_ref().take(MAX_QUOTED_LINES).collect();
    shown.extend(lines.next().map(|_| "…".to_owned()));
    let body = shown.join("\n");
    let fence = create_code_fence(&body, 3);
    format!("{fence}llvm\n{body}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_and_newlines_do_not_terminate_code_spans() {
        assert_eq!(format_inline_code("a`b\n# c"), "`` a`b # c ``");
        assert_eq!(format_ir_block(b"```\n[x](y)"), "````llvm\n```\n[x](y)\n````");
    }
}
