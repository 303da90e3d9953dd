//! The parser of directives: comments of the form `; key[versions]: value`.

use std::cell::Cell;

pub struct Directive<'a> {
    /// The zero-based index of the line that contains the directive.
    pub line_index: usize,
    pub key: &'a str,
    /// The LLVM versions in the brackets, such as `22`, `22,23` or `15-23`. Empty without brackets.
    pub versions: Vec<u8>,
    pub value: &'a str,
    /// Whether a test has read the directive. An unused directive fails the file.
    pub(super) is_used: Cell<bool>,
}

/// Parses every comment that starts with a lowercase letter and contains a colon. Other comments are prose.
pub fn parse_directives(text: &str) -> Vec<Directive<'_>> {
    let comments = text.lines().enumerate().filter_map(|(line_index, line)| Some((line_index, find_comment(line)?)));
    let directives = comments.filter(|(_, comment)| comment.starts_with(char::is_lowercase) && comment.contains(':'));
    directives
        .map(|(line_index, comment)| {
            parse_directive(line_index, comment).unwrap_or_else(|| {
                panic!("line {}: expected `; key[versions]: value`, found `; {comment}`", line_index + 1)
            })
        })
        .collect()
}

fn find_comment(line: &str) -> Option<&str> {
    let mut is_in_string = false;
    let start = line.bytes().position(|byte| {
        is_in_string ^= byte == b'"';
        byte == b';' && !is_in_string
    })?;
    Some(line[start + 1..].trim())
}

fn parse_directive(line_index: usize, comment: &str) -> Option<Directive<'_>> {
    let (label, value) = comment.split_once(':')?;
    let (key, versions) = match label.split_once('[') {
        Some((key, versions)) => (key, parse_versions(versions.strip_suffix(']')?)?),
        None => (label, Vec::new()),
    };
    let is_valid_key = key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    is_valid_key.then(|| Directive { line_index, key, versions, value: value.trim(), is_used: Cell::new(false) })
}

fn parse_versions(list: &str) -> Option<Vec<u8>> {
    let mut versions = Vec::new();
    for range in list.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        versions.extend(first.parse::<u8>().ok()?..=last.parse().ok()?);
    }
    (!versions.is_empty() && versions.iter().all(|version| super::ALL_VERSIONS.contains(version))).then_some(versions)
}
