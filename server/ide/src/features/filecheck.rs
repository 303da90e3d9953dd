//! Navigation in FileCheck directives: variables, and references to globals.

use std::ops::Range;

use irlens_ir::Symbol;
use irlens_syntax::{Lexer, TokenKind};
use memchr::memmem;

use super::occurrence::Occurrence;
use irlens_db::Snapshot;

/// The maximum distance from the cursor at which variables are searched. Real tests are much smaller.
const MAX_SEARCH_DISTANCE_BYTES: usize = 4 << 20;

const DIRECTIVE_SUFFIXES: [&str; 6] = ["-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-EMPTY"];

/// A line such as `; CHECK-NEXT: pattern`.
pub(super) struct Directive<'a> {
    prefix: &'a str,
    /// The offset of the pattern in the line.
    pattern_start: usize,
}

pub(super) fn parse_directive(line: &str) -> Option<Directive<'_>> {
    let text = line.trim_start().strip_prefix(';')?.trim_start_matches([';', ' ', '\t']);
    let (head, pattern) = text.split_once(':')?;
    let is_prefix_character = |character: char| {
        character.is_ascii_uppercase() || character.is_ascii_digit() || matches!(character, '-' | '_')
    };
    let is_directive = head.starts_with(|first: char| first.is_ascii_uppercase())
        && head.chars().all(is_prefix_character)
        && !matches!(head, "RUN" | "NOTE" | "TODO" | "FIXME" | "REQUIRES" | "UNSUPPORTED" | "XFAIL" | "COM");
    let head = head.split_once("-COUNT-").map_or(head, |(prefix, _)| prefix);
    let prefix = DIRECTIVE_SUFFIXES.iter().find_map(|suffix| head.strip_suffix(suffix)).unwrap_or(head);
    is_directive.then_some(Directive { prefix, pattern_start: line.len() - pattern.len() })
}

struct VariableOccurrence<'a> {
    name: &'a str,
    prefix: &'a str,
    range: Range<usize>,
    is_definition: bool,
}

/// Iterates over each `[[NAME:pattern]]`, `[[NAME]]` and `[[#NAME+1]]` in `line`, whose file offset is `start`.
fn iter_variables(line: &str, start: usize) -> impl Iterator<Item = VariableOccurrence<'_>> {
    let directive = parse_directive(line);
    line.match_indices("[[").filter_map(move |(open, _)| {
        let prefix = directive.as_ref().filter(|directive| directive.pattern_start <= open)?.prefix;
        // In `[[[X]]`, the first bracket is literal text.
        let mut rest = line[open..].trim_start_matches('[');
        if let Some(numeric) = rest.strip_prefix('#') {
            rest = numeric
                .strip_prefix('%')
                .and_then(|format| format.split_once(','))
                .map_or(numeric, |(_, after)| after)
                .trim_start();
        }
        let length =
            rest.find(|character: char| !character.is_ascii_alphanumeric() && !matches!(character, '_' | '$'))?;
        let (name, name_start) = (&rest[..length], start + line.len() - rest.len());
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit());
        is_name.then(|| VariableOccurrence {
            name,
            prefix,
            range: name_start..name_start + length,
            is_definition: rest[length..].starts_with(':'),
        })
    })
}

/// Finds the reaching definition of the variable at `offset`, and the uses up to the next definition.
pub(super) fn find_occurrences(snapshot: &Snapshot, offset: usize) -> Vec<Occurrence> {
    let text = snapshot.text();
    let line_range = text.get_line_range(text.get_line_index(offset));
    if line_range.len() > MAX_SEARCH_DISTANCE_BYTES {
        return Vec::new();
    }
    let current_line = text.get_slice(line_range.clone());
    let Some(target) = iter_variables(&current_line, line_range.start)
        .find(|variable| (variable.range.start..=variable.range.end).contains(&offset))
    else {
        return Vec::new();
    };
    let start = text.get_line_range(text.get_line_index(offset.saturating_sub(MAX_SEARCH_DISTANCE_BYTES))).start;
    let search_text = text.get_slice(start..offset + MAX_SEARCH_DISTANCE_BYTES);
    let lines = search_text
        .split_inclusive('\n')
        .scan(start, |line_start, line| Some((line, std::mem::replace(line_start, *line_start + line.len()))));
    let lines = lines.filter(|(line, _)| memmem::find(line.as_bytes(), target.name.as_bytes()).is_some());
    let mut variables: Vec<_> = lines
        .flat_map(|(line, line_start)| iter_variables(line, line_start))
        .filter(|variable| variable.name == target.name)
        .collect();
    // Each check prefix usually belongs to a separate FileCheck run with its own variables.
    if variables.iter().any(|variable| variable.is_definition && variable.prefix == target.prefix) {
        variables.retain(|variable| variable.prefix == target.prefix);
    }
    let groups = variables.chunk_by(|_, next| !next.is_definition);
    let group = groups
        .into_iter()
        .find(|group| group.iter().any(|variable| variable.range == target.range))
        .unwrap_or_default();
    group
        .iter()
        .map(|variable| Occurrence { range: variable.range.clone(), is_definition: variable.is_definition })
        .collect()
}

/// Finds the definition of the variable or `@name` at `offset` in a FileCheck directive.
pub(super) fn find_definition(snapshot: &Snapshot, offset: usize) -> Option<Range<usize>> {
    let text = snapshot.text();
    let range = Some(text.get_line_range(text.get_line_index(offset)))
        .filter(|range| range.len() <= MAX_SEARCH_DISTANCE_BYTES)?;
    let line = text.get_slice(range.clone());
    parse_directive(&line)?;
    if let Some(found) = find_occurrences(snapshot, offset).into_iter().find(|variable| variable.is_definition) {
        return Some(found.range);
    }
    let cursor = offset - range.start;
    let sigil = memchr::memrchr(b'@', line.as_bytes().get(..line.len().min(cursor + 1))?)?;
    let rest = &line.as_bytes()[sigil..];
    let token = Lexer::new(rest)
        .next()
        .filter(|token| token.kind == TokenKind::Global && token.span.contains_inclusive((cursor - sigil) as u32))?;
    let item = snapshot.get_module_at(offset).find_definition(&Symbol::from_token(token, rest)?)?;
    Some(item.to_file_range(item.name_span()))
}
