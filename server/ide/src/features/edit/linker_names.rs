//! Finds references to a global's symbol name inside strings, which a rename cannot safely rewrite.

use irlens_ir::{ItemKind, Keyword, Symbol};
use irlens_syntax::{Lexer, TokenKind, canonicalize_name, unescape_name};
use memchr::memmem;

use irlens_db::ModuleView;

/// The prefixes that object formats and assemblers add to a global's name.
const SYMBOL_PREFIXES: &[&[u8]] = &[b"", b"_", b".L", b"L", b"L_", b"l_", b"__imp_", b"__imp__"];

/// The string attributes whose values name functions.
const FUNCTION_NAME_ATTRIBUTES: &[&str] = &[
    "alloc-variant-zeroed",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "modular-format",
    "probe-stack",
    "trap-func-name",
    "vector-function-abi-variant",
];

/// Whether a comdat requires a key global with the same name, as in COFF.
pub(super) fn has_comdat_keys(module: &ModuleView) -> bool {
    let triple = &module.scope().target().triple;
    ["windows", "win32", "mingw", "cygwin", "uefi", "coff"].iter().any(|part| triple.contains(part))
        && !triple.ends_with("elf")
}

/// Finds the first string that contains `name` as a word, and returns a noun phrase for its kind.
pub(super) fn find_string_reference(module: &ModuleView, name: &str) -> Option<&'static str> {
    let name = unescape_name(name);
    // A leading `\01` only suppresses the target's symbol prefix.
    let symbol = name.strip_prefix(b"\x01").unwrap_or(&name);
    let options = Symbol::NamedMetadata("llvm.linker.options".into());
    let option_list = module.scope().get_interface(&options).unwrap_or_default();
    let option_nodes = Lexer::new(option_list).filter_map(|token| Symbol::from_token(token, option_list));
    let is_in_options = option_nodes.filter_map(|node| module.scope().get_interface(&node)).any(|text| {
        Lexer::new(text).any(|token| token.kind == TokenKind::String && has_symbol(token.span.get_text(text), symbol))
    });
    if is_in_options {
        return Some("a linker option");
    }
    module.par_flat_map(|item| Vec::from_iter(find_in_item(item.kind, item.text, symbol))).into_iter().next()
}

fn find_in_item(kind: ItemKind, text: &[u8], symbol: &[u8]) -> Option<&'static str> {
    if kind == ItemKind::Metadata || memchr::memchr(b'"', text).is_none() {
        return None;
    }
    let (mut is_in_assembly, mut attribute_key) = (false, None);
    for token in Lexer::new(text) {
        match token.kind {
            TokenKind::Keyword(Keyword::Asm) => is_in_assembly = true,
            TokenKind::String => {
                let string = token.span.get_text(text);
                if is_in_assembly && has_symbol(string, symbol) {
                    return Some(if kind == ItemKind::Directive { "module assembly" } else { "inline assembly" });
                }
                if attribute_key
                    .is_some_and(|key| FUNCTION_NAME_ATTRIBUTES.iter().any(|attribute| attribute.as_bytes() == key))
                    && has_symbol(string, symbol)
                {
                    return Some("an attribute");
                }
                // Module assembly may have several strings. Inline assembly's second string holds the constraints.
                is_in_assembly &= kind == ItemKind::Directive;
                attribute_key = string.strip_prefix(b"\"").and_then(|key| key.strip_suffix(b"\""));
            }
            TokenKind::Equals => {}
            _ => attribute_key = None,
        }
    }
    None
}

/// Whether the quoted `string` has `symbol` as a whole word, with or without a prefix.
fn has_symbol(string: &[u8], symbol: &[u8]) -> bool {
    let is_symbol_byte = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    let canonical = canonicalize_name(string);
    let bytes = unescape_name(&canonical);
    !symbol.is_empty()
        && memmem::find_iter(&bytes, symbol).any(|start| {
            let prefix_length = bytes[..start].iter().rev().take(8).take_while(|byte| is_symbol_byte(byte)).count();
            SYMBOL_PREFIXES.contains(&&bytes[start - prefix_length..start])
                && !bytes.get(start + symbol.len()).is_some_and(is_symbol_byte)
        })
}
