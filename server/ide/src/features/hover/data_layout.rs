//! Describes each specification in a `target datalayout` string.

use super::super::markdown::format_table_cell;

pub(super) fn render_data_layout(layout: &str) -> String {
    let rows = layout.split('-').filter(|part| !part.is_empty()).take(60);
    let rows = rows.map(|part| {
        format!(
            "\n| {} | {} |",
            format_table_cell(part),
            describe_specification(part).unwrap_or_else(|| "unrecognized specification".to_owned())
        )
    });
    format!("| Specification | Meaning |\n| --- | --- |{}", rows.collect::<String>())
}

fn describe_specification(part: &str) -> Option<String> {
    let (letters, rest) =
        part.split_at(part.find(|character: char| !character.is_ascii_alphabetic()).unwrap_or(part.len()));
    if letters == "m" {
        return get_mangling_name(rest).map(|style| format!("symbol names use the mangling of {style}"));
    }
    // An address space may have a name in parentheses.
    let parse_number =
        |field: &str| field.split('(').next().map(|digits| if digits.is_empty() { "0" } else { digits })?.parse().ok();
    let numbers: Vec<u64> = rest.split(':').map(parse_number).collect::<Option<_>>()?;
    let format_list = |numbers: &[u64]| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let format_alignment = |alignments: &[u64]| match *alignments {
        [abi_alignment, preferred, ..] if preferred != abi_alignment => {
            format!("aligned to {abi_alignment} bits (preferred alignment: {preferred} bits)")
        }
        _ => format!("aligned to {} bits", alignments.first().unwrap_or(&0)),
    };
    Some(match (letters, &numbers[..]) {
        ("e", _) => "little-endian".to_owned(),
        ("E", _) => "big-endian".to_owned(),
        ("S", [bits]) => format!("the stack is aligned to {bits} bits"),
        ("P", [address_space]) => format!("functions are in address space {address_space}"),
        ("G", [address_space]) => format!("globals are created in address space {address_space} by default"),
        ("A", [address_space]) => format!("allocas are in address space {address_space}"),
        ("Fi", [bits]) => {
            format!("function pointers are aligned to {bits} bits, independently of the function's alignment")
        }
        ("Fn", [bits]) => {
            format!("function pointers are aligned to {bits} bits, and to a multiple of the function's alignment")
        }
        ("n", widths) => format!("the target has native integers of {} bits", format_list(widths)),
        ("ni", [_, address_spaces @ ..]) => {
            format!("pointers in the address spaces {} are non-integral", format_list(address_spaces))
        }
        ("a", [_, alignments @ ..]) => format!("aggregates are {}", format_alignment(alignments)),
        ("i", [bits, alignments @ ..]) => format!("`i{bits}` is {}", format_alignment(alignments)),
        ("f", [bits, alignments @ ..]) => {
            format!("floating-point types of {bits} bits are {}", format_alignment(alignments))
        }
        ("v", [bits, alignments @ ..]) => format!("vectors of {bits} bits are {}", format_alignment(alignments)),
        ("ve", _) => "other vectors have the alignment of their element type".to_owned(),
        (_, [address_space, bits, alignments @ ..]) if letters.starts_with('p') => {
            let null = if letters.contains('o') { "; null has all bits set" } else { "" };
            let index =
                alignments.get(2).map(|bits| format!(", with an index size of {bits} bits")).unwrap_or_default();
            format!(
                "pointers in address space {address_space} have {bits} bits and are {}{index}{null}",
                format_alignment(alignments)
            )
        }
        _ => return None,
    })
}

fn get_mangling_name(rest: &str) -> Option<&'static str> {
    Some(match rest {
        ":e" => "ELF",
        ":l" => "GOFF",
        ":m" => "ELF on MIPS",
        ":o" => "Mach-O",
        ":x" => "COFF on 32-bit x86",
        ":w" => "COFF",
        ":a" => "XCOFF",
        _ => return None,
    })
}
