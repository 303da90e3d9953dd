//! Abbreviates demangled signatures, and matches them against a name that the user typed.

use std::borrow::Cow;

use super::symbol::demangle_with_limit;

const MAX_SIGNATURE_BYTES: usize = 1 << 16;
const MAX_DISPLAY_NAME_CHARS: usize = 100;

/// The demangled form of the global `name`, without template arguments if it is long. It is safe inside backticks.
pub fn format_display_name(name: &str) -> Option<String> {
    let mut signature = demangle_with_limit(name, MAX_SIGNATURE_BYTES)?;
    for (brackets, replacement) in [(['<', '>'], "<…>"), (['(', ')'], "(…)")] {
        if signature.chars().count() > MAX_DISPLAY_NAME_CHARS {
            signature = replace_bracketed(&signature, brackets, replacement);
        }
    }
    if let Some((end, _)) = signature.char_indices().nth(3 * MAX_DISPLAY_NAME_CHARS) {
        signature.replace_range(end.., "…");
    }
    Some(signature.replace('`', "'").replace(char::is_control, "\u{fffd}"))
}

/// Replaces each mangled name that is a code span of its own in `text`, such as `` `@_Z4stepv` ``.
pub fn demangle_quoted_names(text: &str) -> String {
    let demangle_span = |(index, span): (usize, _)| {
        let name = str::strip_prefix(span, '@').filter(|name| index % 2 == 1 && !name.contains(['(', ' ']));
        name.and_then(format_display_name).map_or(Cow::Borrowed(span), Cow::Owned)
    };
    text.split('`').enumerate().map(demangle_span).collect::<Vec<_>>().join("`")
}

/// Whether `query` is the demangled form of the global `name`. It may omit the return type, outer scopes, template
/// arguments, parameters, qualifiers, ABI tags and module. With a leading `::` it has all scopes.
pub fn matches_demangled_name(query: &str, name: &str) -> bool {
    let Some(signature) = demangle_with_limit(name, MAX_SIGNATURE_BYTES) else { return false };
    let query = normalize_spaces(query);
    let (is_absolute, query) = query.strip_prefix("::").map_or((false, &*query), |rest| (true, rest));
    if query.is_empty() {
        return false;
    }
    let is_match = |candidate: &str| {
        normalize_spaces(candidate).strip_suffix(query).is_some_and(|prefix| {
            !prefix.ends_with(is_identifier_character)
                && !prefix.ends_with(['~', '@', '.'])
                && !(is_absolute && prefix.ends_with("::"))
        })
    };
    // A clone, such as a resume function, matches only with its suffix.
    if signature.contains(" [clone ") {
        return query.contains("[clone ") && is_match(&signature);
    }
    let undecorated = remove_decorations(&signature);
    let without_arguments = replace_bracketed(&undecorated, ['<', '>'], "");
    [signature, undecorated, without_arguments].iter().any(|signature| {
        let Some((start, end)) = find_parameter_list(signature) else { return is_match(signature) };
        is_match(&signature[..start]) || (query.contains('(') && (is_match(&signature[..end]) || is_match(signature)))
    })
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Keeps only the spaces that separate two identifiers.
fn normalize_spaces(text: &str) -> String {
    text.split_whitespace().fold(String::new(), |mut result, word| {
        if result.ends_with(is_identifier_character) && word.starts_with(is_identifier_character) {
            result.push(' ');
        }
        result + word
    })
}

/// Removes each `[abi:tag]` and `@module`.
fn remove_decorations(signature: &str) -> String {
    let mut parts = signature.split("[abi:");
    let first = parts.next().into_iter();
    let untagged: String = first.chain(parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest))).collect();
    let skip_module = |part| {
        let skip_name =
            |text| str::trim_start_matches(text, |character| is_identifier_character(character) || character == '.');
        let rest = skip_name(part);
        rest.strip_prefix(':').filter(|partition| !partition.starts_with(':')).map_or(rest, skip_name)
    };
    let mut parts = untagged.split('@');
    parts.next().into_iter().chain(parts.map(skip_module)).collect()
}

/// The byte range of the last parenthesized list, if only qualifiers follow it.
fn find_parameter_list(signature: &str) -> Option<(usize, usize)> {
    let end = signature.rfind(')').filter(|&end| !signature[end..].contains([':', '>']))? + 1;
    let mut depth = 0;
    let start = signature.as_bytes()[..end].iter().rposition(|&byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })?;
    Some((start, end))
}

/// Replaces each outermost non-empty pair of brackets, with its contents. An operator's name is not a bracket.
fn replace_bracketed(signature: &str, [open, close]: [char; 2], replacement: &str) -> String {
    const OPERATORS: [&str; 11] = ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"];
    let (mut result, mut depth, mut rest) = (String::new(), 0usize, signature);
    while let Some(character) = rest.chars().next() {
        let operator =
            rest.strip_prefix("operator").and_then(|tail| OPERATORS.iter().find(|text| tail.starts_with(**text)));
        let literal = ["()", "(anonymous namespace)"].into_iter().find(|text| rest.starts_with(text));
        let length = operator.map(|text| "operator".len() + text.len()).or(literal.map(str::len));
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(character.len_utf8()));
        if length.is_none() && character == open {
            result += if depth == 0 { replacement } else { "" };
            depth += 1;
        } else if depth == 0 {
            result += token;
        } else if length.is_none() && character == close {
            depth -= 1;
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn query_may_omit_scopes_parameters_and_template_arguments() {
        let name = "_ZNK4shop4CartIiE3addB2v2Eid";
        for query in ["add", "Cart::add", "::shop::Cart<int>::add", "add(int,double)", "add(int, double) const"] {
            assert!(matches_demangled_name(query, name), "{query}");
        }
        for query in ["", "dd", "Cart", "::add", "add(int)", "const", "double)"] {
            assert!(!matches_demangled_name(query, name), "{query}");
        }
        assert!(matches_demangled_name("total", "_ZW4shopWP4cart5totali"));
        assert!(matches_demangled_name("operator<", "_ZN4CartIiEltEi"));
        assert!(!matches_demangled_name("step", "_Z4stepv.resume"));
    }

    #[test]
    fn demangled_name_cannot_end_a_code_span() {
        assert_eq!(demangle_quoted_names("`@_Z4stepv` calls `@f`, `@\"_Z3a\\60bv\"`"), "`step()` calls `@f`, `a'b()`");
    }
}
