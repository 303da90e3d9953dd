//! Names. `%x`, `%"x"` and `%"\78"` are the same name, so each is stored in a canonical form, without its sigil.
//!
//! That form is valid IR, and is safe in a terminal and in a Markdown code span: control characters, backticks
//! and bytes that are not UTF-8 are escaped. A numbered value's name is its digits; `"12"` keeps its quotes.

use std::borrow::Cow;
use std::fmt::Write;

pub type Name = smol_str::SmolStr;

pub fn is_numbered(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The canonical form of `source_text`, a name without its sigil or colon. It is empty for `""`, which means unnamed.
pub fn canonicalize_name(source_text: &[u8]) -> Cow<'_, str> {
    if let [b'"', quoted @ .., b'"'] = source_text {
        // Fast path for the long names of C++ types, which need quotes but no escapes.
        let is_plain = quoted
            .iter()
            .fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'[' | b']'..=b'_' | b'a'..=b'~'));
        if is_plain
            && !quoted.iter().all(|&byte| is_name_byte(byte))
            && let Ok(name) = std::str::from_utf8(source_text)
        {
            return Cow::Borrowed(name);
        }
        return match unescape_string(quoted) {
            Cow::Borrowed(bytes) => escape_name(bytes),
            Cow::Owned(bytes) => Cow::Owned(escape_name(&bytes).into_owned()),
        };
    }
    match (std::str::from_utf8(source_text), source_text) {
        (Ok(digits), [b'0', _, ..]) if is_numbered(digits) => {
            Cow::Borrowed(&digits[digits.find(|digit| digit != '0').unwrap_or(digits.len() - 1)..])
        }
        // The label `1st:` is referred to as `%"1st"`.
        (Ok(name), [b'0'..=b'9', _, ..]) if !is_numbered(name) => escape_name(source_text),
        (Ok(name), _) => Cow::Borrowed(name),
        (Err(_), _) => escape_name(source_text),
    }
}

/// The canonical form of the name that consists of `bytes`.
pub fn escape_name(bytes: &[u8]) -> Cow<'_, str> {
    let bare = !bytes.first().is_some_and(u8::is_ascii_digit) && bytes.iter().all(|&byte| is_name_byte(byte));
    if bare && let Ok(name) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(name);
    }
    let mut escaped = String::with_capacity(bytes.len() + 2);
    let escape = |escaped: &mut String, bytes: &[u8]| {
        bytes.iter().for_each(|byte| write!(escaped, "\\{byte:02X}").expect("writing to a string"));
    };
    escaped.push('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() || matches!(character, '"' | '\\' | '`') {
                escape(&mut escaped, character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                escaped.push(character);
            }
        }
        escape(&mut escaped, chunk.invalid());
    }
    escaped.push('"');
    Cow::Owned(escaped)
}

/// The bytes that the canonical `name` represents: the inverse of [`escape_name`].
pub fn unescape_name(name: &str) -> Cow<'_, [u8]> {
    match name.as_bytes() {
        [b'"', quoted @ .., b'"'] => unescape_string(quoted),
        bare => Cow::Borrowed(bare),
    }
}

/// Decodes a string's `contents`. `\\` and `\XX` are the only escapes; any other backslash is literal.
pub fn unescape_string(contents: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', contents).is_none() {
        return Cow::Borrowed(contents);
    }
    let hex = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(contents.len());
    let mut rest = contents;
    loop {
        let (byte, tail) = match rest {
            [b'\\', b'\\', tail @ ..] => (b'\\', tail),
            [b'\\', high, low, tail @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (hex(*high) << 4 | hex(*low), tail)
            }
            [byte, tail @ ..] => (*byte, tail),
            [] => return Cow::Owned(bytes),
        };
        bytes.push(byte);
        rest = tail;
    }
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
}

/// Whether the last token of `left` and the first of `right` need a space between them.
pub fn needs_separator(left: &[u8], right: &[u8]) -> bool {
    left.last().zip(right.first()).is_some_and(|(&last, &first)| is_name_byte(last) && is_name_byte(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equivalent_names_have_one_canonical_form() {
        for source_text in [&b"x.1"[..], b"\"x.1\"", b"\"\\78.1\""] {
            assert_eq!(canonicalize_name(source_text), "x.1");
        }
        assert_eq!(canonicalize_name(b"007"), "7");
        assert_eq!(canonicalize_name(b"00"), "0");
        assert_eq!(canonicalize_name(b"1st"), "\"1st\"");
    }

    #[test]
    fn quoted_digits_are_not_a_number() {
        assert!(!is_numbered(&canonicalize_name(b"\"12\"")));
    }

    #[test]
    fn escaped_name_round_trips() {
        let bytes = b"a`\x1b\xff\"\\ \xc3\xa9";
        assert_eq!(escape_name(bytes), "\"a\\60\\1B\\FF\\22\\5C \u{e9}\"");
        assert_eq!(unescape_name(&escape_name(bytes)), &bytes[..]);
    }
}
