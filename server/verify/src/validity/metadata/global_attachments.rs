//! Attachments of functions and variables.

use irlens_ir::{Attachment, Feature, Global, Metadata, MetadataNode, ModuleContext, Span, Type};

use super::nodes::verify_metadata_operand;
use super::profiles::has_pass_name;
use super::ranges::verify_range_like_metadata;
use crate::validity::constants::strip_pointer_casts;
use crate::validity::debug_info::globals::verify_global_dbg_attachments;
use crate::validity::features::FeatureChecker;
use crate::validity::md_cache::resolve_node;
use crate::validity::md_queries::{is_integer, with_node_definition};
use crate::validity::{CheckResult, CheckResultExt};

pub fn verify_global_attachments(
    global: &Global,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    let is_function = global.signature().is_some();
    for (index, attachment @ Attachment { name, value, span }) in global.attachments.iter().enumerate() {
        verify_metadata_operand(value, *span, module, features)?;
        let unchecked_feature = match name.as_str() {
            "prof" if is_function => None,
            "kcfi_type" if is_function => Some(Feature::INVALID_KCFI_TYPE),
            "reqd_work_group_size" if is_function => Some(Feature::INVALID_WORK_GROUP_SIZE),
            "associated" => Some(Feature::INVALID_ASSOCIATED),
            "absolute_symbol" => Some(Feature::INVALID_ABSOLUTE_SYMBOL),
            "implicit.ref" => Some(Feature::INVALID_IMPLICIT_REF),
            "elf_section_properties" => Some(Feature::INVALID_SECTION_PROPERTIES),
            _ => continue,
        };
        let result = verify_unique_attachment(global, index).and_then(|()| {
            verify_attached_node(global, attachment, module, features)
                .map_finding(|finding| with_node_definition(finding, value))
        });
        match unchecked_feature {
            Some(feature) => features.gate_on_feature(feature, result)?,
            None => result?,
        }
    }
    verify_global_dbg_attachments(global, module)
}

fn verify_unique_attachment(global: &Global, index: usize) -> CheckResult {
    let Attachment { name, span, .. } = &global.attachments[index];
    let must_be_unique = global.is_definition && matches!(name.as_str(), "prof" | "kcfi_type");
    let is_repeated = must_be_unique && global.attachments[..index].iter().rev().any(|earlier| earlier.name == *name);
    ensure!(!is_repeated, METADATA, *span, "a function can have only one `!{name}` attachment");
    Ok(())
}

fn verify_attached_node(
    global: &Global,
    Attachment { name, value, span }: &Attachment,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    let Some(node) = resolve_node(value, module) else { return Ok(()) };
    let single_operand = node.get_operand(0).and_then(Metadata::as_constant).filter(|_| node.fields.len() == 1);
    let needs_definition = matches!(name.as_str(), "prof" | "implicit.ref");
    ensure!(
        global.is_definition || !needs_definition,
        METADATA,
        *span,
        "only a definition can have a `!{name}` attachment"
    );
    let (is_valid, expected) = match name.as_str() {
        "prof" => {
            let is_valid = match node.get_operand(0).and_then(Metadata::as_bytes) {
                Some(b"function_entry_count" | b"synthetic_function_entry_count") => {
                    node.get_operand(1).and_then(Metadata::as_constant).is_some()
                }
                Some(b"unknown") if has_pass_name(&node) => {
                    return features.require_feature(Feature::UNKNOWN_ENTRY_COUNT, *span);
                }
                _ => false,
            };
            (is_valid, "`function_entry_count` and a constant")
        }
        "kcfi_type" => {
            (single_operand.is_some_and(|hash| hash.ty == Type::I32 && hash.as_integer().is_some()), "one `i32`")
        }
        "associated" | "implicit.ref" => {
            let is_other = |other: &irlens_ir::Constant| {
                other.ty.is_pointer()
                    && strip_pointer_casts(other).as_global().is_none_or(|other| other.name != global.name)
            };
            (single_operand.is_some_and(is_other), "the address of another global")
        }
        "absolute_symbol" => {
            let ty = Type::Integer(module.data_layout().get_pointer_size_in_bits(global.address_space));
            let is_all_ones = |bound: &Metadata| {
                bound.as_constant().is_some_and(|bound| bound.ty == ty && bound.as_integer() == Some(-1))
            };
            let is_full_set = node.fields.len() == 2 && node.operands().all(is_all_ones);
            return if is_full_set { Ok(()) } else { verify_range_like_metadata(value, &ty, *span, module) };
        }
        "elf_section_properties" => (
            node.fields.len() == 2 && node.operands().all(is_integer),
            "two integers, a section type and an entry size",
        ),
        _ => return verify_work_group_size(global, &node, *span, module),
    };
    ensure!(is_valid, METADATA, *span, "`!{name}` must contain {expected}");
    Ok(())
}

fn verify_work_group_size(
    function: &Global,
    node: &MetadataNode,
    span: Span,
    module: &dyn ModuleContext,
) -> CheckResult {
    const FLAT_SIZE: &str = "amdgpu-flat-work-group-size";
    let multiply =
        |product: u64, size: &Metadata| product.checked_mul(size.as_constant()?.as_unsigned()?.try_into().ok()?);
    let Some(product) = (node.fields.len() == 3).then(|| node.operands().try_fold(1, multiply)).flatten() else {
        fail!(METADATA, span, "`!reqd_work_group_size` must have three integers whose product fits in 64 bits");
    };
    if ["amdgcn", "amdgpu", "r600"].iter().any(|architecture| module.target().triple.starts_with(architecture)) {
        let bounds = function.signature().and_then(|signature| signature.attributes.function.get_string(FLAT_SIZE));
        let bounds = bounds.and_then(|text| str::from_utf8(text).ok()?.split_once(','));
        let is_equal =
            bounds.is_some_and(|(min, max)| [min, max].iter().all(|bound| bound.trim().parse() == Ok(product)));
        ensure!(is_equal, METADATA, span, "`!reqd_work_group_size` requires `\"{FLAT_SIZE}\"=\"{product},{product}\"`");
    }
    Ok(())
}
