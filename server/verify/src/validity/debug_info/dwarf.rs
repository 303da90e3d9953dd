//! DWARF constants and `DIFlag` values, given by name or by number.

use irlens_ir::Metadata;

pub const ARTIFICIAL: u32 = 1 << 6;
pub const BLOCK_BY_REFERENCE: u32 = 1 << 4;
pub const VECTOR: u32 = 1 << 11;
pub const STATIC_MEMBER: u32 = 1 << 12;
pub const LVALUE_REFERENCE: u32 = 1 << 13;
pub const RVALUE_REFERENCE: u32 = 1 << 14;
pub const PASS_BY_VALUE: u32 = 1 << 22;
pub const PASS_BY_REFERENCE: u32 = 1 << 23;
pub const ALL_CALLS_DESCRIBED: u32 = 1 << 29;

/// The bits of a `flags` field. Flags that no rule inspects count as 0.
pub fn get_flag_bits(flags: &Metadata) -> u32 {
    match flags {
        Metadata::Flags(parts) => parts.iter().fold(0, |bits, part| bits | get_flag_bits(part)),
        Metadata::Word(name) => match name.as_str() {
            "DIFlagReservedBit4" => BLOCK_BY_REFERENCE,
            "DIFlagArtificial" => ARTIFICIAL,
            "DIFlagVector" => VECTOR,
            "DIFlagStaticMember" => STATIC_MEMBER,
            "DIFlagLValueReference" => LVALUE_REFERENCE,
            "DIFlagRValueReference" => RVALUE_REFERENCE,
            "DIFlagTypePassByValue" => PASS_BY_VALUE,
            "DIFlagTypePassByReference" => PASS_BY_REFERENCE,
            "DIFlagAllCallsDescribed" => ALL_CALLS_DESCRIBED,
            _ => 0,
        },
        _ => flags.as_integer().unwrap_or(0) as u32,
    }
}

/// The DWARF tags that are valid for at least one node kind.
#[rustfmt::skip]
const TAG_CODES: &[(i128, &str)] = &[
    (0x01, "array_type"), (0x02, "class_type"), (0x04, "enumeration_type"), (0x08, "imported_declaration"),
    (0x0D, "member"), (0x0F, "pointer_type"), (0x10, "reference_type"), (0x12, "string_type"), (0x13, "structure_type"),
    (0x16, "typedef"), (0x17, "union_type"), (0x19, "variant"), (0x1C, "inheritance"), (0x1F, "ptr_to_member_type"),
    (0x20, "set_type"), (0x24, "base_type"), (0x26, "const_type"), (0x2A, "friend"), (0x2B, "namelist"),
    (0x30, "template_value_parameter"), (0x33, "variant_part"), (0x34, "variable"), (0x35, "volatile_type"),
    (0x37, "restrict_type"), (0x3A, "imported_module"), (0x3B, "unspecified_type"), (0x42, "rvalue_reference_type"),
    (0x43, "template_alias"), (0x47, "atomic_type"), (0x4B, "immutable_type"), (0x4106, "GNU_template_template_param"),
    (0x4107, "GNU_template_parameter_pack"), (0x4300, "LLVM_ptrauth_type"), (0, "null"),
];

/// The name of a `tag` without `DW_TAG_`. It is empty for a number that is not in [`TAG_CODES`].
pub fn get_tag_name(tag: &Metadata) -> &str {
    match tag {
        Metadata::Word(name) => name.strip_prefix("DW_TAG_").unwrap_or_default(),
        _ => TAG_CODES.iter().find(|(code, _)| tag.as_integer() == Some(*code)).map_or("", |(_, name)| name),
    }
}

/// Whether `value` is one of `constants`, by name or by number.
pub fn is_one_of(value: Option<&Metadata>, constants: &[(&str, i128)]) -> bool {
    constants.iter().any(|&(name, number)| match value {
        Some(Metadata::Word(word)) => word == name,
        _ => value.and_then(Metadata::as_integer) == Some(number),
    })
}
