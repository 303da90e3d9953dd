//! Shared fixtures, and positions in them.

/// A presplit coroutine whose loop header computes a thread-local address, which rotation must not hoist.
pub const DRAIN: &str = include_str!("fixtures/drain.ll");

/// Returns `fixture` without its only `$0`, and the byte offset of that marker.
#[track_caller]
pub fn extract_cursor(fixture: &str) -> (String, usize) {
    let (before, after) = fixture.split_once("$0").expect("the fixture has no `$0`");
    assert!(!after.contains("$0"), "the fixture has more than one `$0`");
    (format!("{before}{after}"), before.len())
}

/// Returns the one-based line number of the first `needle` in `text`.
#[track_caller]
pub fn find_line_number(text: &str, needle: &str) -> usize {
    text[..find_offset(text, needle)].matches('\n').count() + 1
}

#[track_caller]
pub fn find_offset(text: &str, needle: &str) -> usize {
    text.find(needle).unwrap_or_else(|| panic!("no `{needle}` in:\n{text}"))
}
