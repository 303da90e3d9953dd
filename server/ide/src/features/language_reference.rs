//! Short documentation for each instruction, attribute, flag, attachment and coroutine intrinsic, with links to LLVM's.

use irlens_ir::{Keyword, Opcode};
use irlens_syntax::KeywordCategory;

const LANGREF_URL: &str = "https://llvm.org/docs/LangRef.html";

/// Each table has one entry per line: `name | syntax | description`. The syntax may be empty.
const INSTRUCTIONS: &str = include_str!("reference/instructions.txt");
const FUNCTION_ATTRIBUTES: &str = include_str!("reference/function-attributes.txt");
const PARAMETER_ATTRIBUTES: &str = include_str!("reference/parameter-attributes.txt");
const KEYWORDS: &str = include_str!("reference/keywords.txt");
const ATTACHMENTS: &str = include_str!("reference/attachments.txt");
const COROUTINE_INTRINSICS: &str = include_str!("reference/coroutines.txt");

fn iter_entries(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    table.lines().filter_map(|line| {
        let mut parts = line.splitn(3, '|').map(str::trim);
        Some((parts.next()?, parts.next()?, parts.next()?))
    })
}

fn render_entry(table: &'static str, name: &str, link: &str) -> Option<String> {
    let (_, syntax, description) = iter_entries(table).find(|entry| entry.0 == name)?;
    Some(format!("```llvm\n{}\n```\n{description} [Reference]({link})", if syntax.is_empty() { name } else { syntax }))
}

pub(super) fn get_keyword_docs(keyword: Keyword) -> Option<String> {
    let name = keyword.as_str();
    let section = |anchor: &str| format!("{LANGREF_URL}#{anchor}");
    match (keyword.category(), Opcode::from_keyword(keyword)) {
        (_, Some(opcode)) => {
            let anchor = format!("{}{}-instruction", name.replace('_', "-"), if opcode.is_cast() { "-to" } else { "" });
            render_entry(INSTRUCTIONS, name, &section(&anchor))
        }
        (KeywordCategory::Attribute, _) => render_entry(PARAMETER_ATTRIBUTES, name, &section("parameter-attributes"))
            .or_else(|| render_entry(FUNCTION_ATTRIBUTES, name, &section("function-attributes"))),
        (KeywordCategory::Linkage, _) => render_entry(KEYWORDS, name, &section("linkage-types")),
        _ => render_entry(KEYWORDS, name, LANGREF_URL),
    }
}

pub(super) fn describe_byte_type(ty: &irlens_ir::Type) -> String {
    let description =
        "Raw memory in a register: each bit is an integer bit, part of a pointer, or poison. It has no arithmetic.";
    format!("```llvm\n{ty}\n```\n{description} [Reference]({LANGREF_URL}#byte-type)")
}

pub(super) fn is_parameter_attribute(keyword: Keyword) -> bool {
    iter_entries(PARAMETER_ATTRIBUTES).any(|entry| entry.0 == keyword.as_str())
}

/// `name` includes the sigil: `!` for an attachment, `#` for a debug record.
pub(super) fn get_attachment_docs(name: &str) -> Option<String> {
    let anchor = if name.starts_with('#') { "debug-records" } else { "metadata" };
    render_entry(ATTACHMENTS, name, &format!("{LANGREF_URL}#{anchor}"))
}

pub(super) fn iter_attachment_names() -> impl Iterator<Item = &'static str> {
    iter_entries(ATTACHMENTS).map(|entry| entry.0).filter(|name| name.starts_with('!'))
}

/// `name` excludes the overload suffix.
pub(super) fn get_coroutine_intrinsic_docs(name: &str) -> Option<String> {
    let (_, _, description) = iter_entries(COROUTINE_INTRINSICS).find(|entry| entry.0 == name)?;
    Some(format!("{description} [Reference](https://llvm.org/docs/Coroutines.html#intrinsics)"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_attribute_and_linkage_has_an_entry() {
        use KeywordCategory::{Attribute, Flag, Linkage, Opcode, Predicate};
        let documented = Keyword::ALL
            .iter()
            .filter(|keyword| matches!(keyword.category(), Opcode | Attribute | Linkage | Flag | Predicate));
        assert_eq!(
            documented.filter(|&&keyword| get_keyword_docs(keyword).is_none()).collect::<Vec<_>>(),
            [&Keyword::X; 0]
        );
    }

    #[test]
    fn every_coroutine_intrinsic_has_an_entry() {
        let names = irlens_ir::Intrinsic::iter_with_prefix("llvm.coro.").map(|intrinsic| intrinsic.name());
        assert_eq!(names.filter(|name| get_coroutine_intrinsic_docs(name).is_none()).collect::<Vec<_>>(), [""; 0]);
    }
}
