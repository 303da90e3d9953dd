//! The entries of `!llvm.module.flags`.

use irlens_ir::{Feature, Finding, Metadata, MetadataNode, ModuleContext, Span, Symbol, format_excerpt};
use rustc_hash::FxHashMap;

use super::attachment_nodes::{is_function_or_null, is_node_matching};
use crate::validity::features::FeatureChecker;
use crate::validity::md_cache::resolve_node;
use crate::validity::md_queries::{is_integer, is_node, is_string, with_node_definition};
use crate::validity::{CheckResult, CheckResultExt, rules};

const REQUIRE: i128 = 3;
const APPEND: i128 = 5;
const APPEND_UNIQUE: i128 = 6;
const MAX: i128 = 7;
const MIN: i128 = 8;

/// The value of each flag by its name, and the span of its entry in the list.
type FlagValues<'a> = FxHashMap<&'a [u8], (&'a Metadata, Span)>;

pub fn visit_module_flags(list: &MetadataNode, module: &dyn ModuleContext, features: &FeatureChecker) -> CheckResult {
    let flags: Vec<_> =
        list.fields.iter().filter_map(|entry| Some((entry, resolve_node(&entry.value, module)?))).collect();
    let (mut values, mut requirements) = (FlagValues::default(), Vec::new());
    for (entry, flag) in &flags {
        visit_module_flag(flag, entry.span, module)
            .map_finding(|finding| with_node_definition(finding, &entry.value))?;
        let [behavior, name, value] = &flag.fields[..] else { continue };
        let name = name.value.as_bytes().unwrap_or_default();
        let behavior = behavior.value.as_integer().unwrap_or(0);
        if behavior == MIN {
            features.require_feature(Feature::MIN_MODULE_FLAG, entry.span)?;
        }
        features.gate_on_feature(
            Feature::INVALID_TARGET_MODULE_FLAG,
            verify_target_flag(behavior, name, &value.value, entry.span),
        )?;
        if behavior == REQUIRE {
            requirements.extend(resolve_node(&value.value, module).map(|pair| (pair, entry.span)));
        } else if let Some((_, first)) = values.insert(name, (&value.value, entry.span)) {
            let finding = Finding::new(
                &rules::METADATA,
                entry.span,
                format!("module flag identifiers must be unique, but `{}` is set twice", format_excerpt(name)),
            );
            return Err(finding.with_related(first, "first occurrence").into());
        }
    }
    for (pair, span) in requirements {
        let name = pair.get_operand(0).and_then(Metadata::as_bytes).unwrap_or_default();
        let is_same = |lhs: &Metadata, rhs: &Metadata| {
            lhs == rhs || is_node(lhs) && resolve_node(lhs, module) == resolve_node(rhs, module)
        };
        let is_satisfied =
            values.get(name).zip(pair.get_operand(1)).is_some_and(|(set, required)| is_same(set.0, required));
        ensure!(
            is_satisfied,
            METADATA,
            span,
            "the module flag `{}` does not have the required value",
            format_excerpt(name)
        );
    }
    features.gate_on_feature(Feature::UNPAIRED_PAUTH_ABI_FLAG, verify_pauth_abi_pair(&values))?;
    features.gate_on_feature(Feature::INVALID_TARGET_MODULE_FLAG, verify_address_discrimination(&values))
}

fn get_integer_flag(values: &FlagValues, name: &str) -> Option<(i128, Span)> {
    values.get(name.as_bytes()).and_then(|(value, span)| Some((value.as_integer()?, *span)))
}

fn verify_pauth_abi_pair(values: &FlagValues) -> CheckResult {
    let [platform, version] = ["aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version"];
    match get_integer_flag(values, platform).xor(get_integer_flag(values, version)) {
        Some((_, span)) => fail!(METADATA, span, "the module flags `{platform}` and `{version}` must be set together"),
        None => Ok(()),
    }
}

fn verify_address_discrimination(values: &FlagValues) -> CheckResult {
    let get_enabled_flag = |name| get_integer_flag(values, name).filter(|&(value, _)| value != 0);
    if let Some((_, span)) = get_enabled_flag("ptrauth-init-fini-address-discrimination") {
        ensure!(
            get_enabled_flag("ptrauth-init-fini").is_some(),
            METADATA,
            span,
            "this module flag requires `ptrauth-init-fini`"
        );
    }
    Ok(())
}

fn verify_target_flag(behavior: i128, name: &[u8], value: &Metadata, span: Span) -> CheckResult {
    let number = value.as_constant().and_then(|constant| constant.as_unsigned());
    let (is_valid, expected) = match name {
        b"aarch64-elf-pauthabi-platform" | b"aarch64-elf-pauthabi-version" => (number.is_some(), "an integer"),
        b"ptrauth-init-fini" | b"ptrauth-init-fini-address-discrimination" => (matches!(number, Some(0 | 1)), "0 or 1"),
        b"amdgpu.buffer.oob.mode" | b"amdgpu.tbuffer.oob.mode" => {
            (behavior == MAX && matches!(number, Some(0..=2)), "0, 1 or 2, with the behavior Max (`i32 7`)")
        }
        _ => return Ok(()),
    };
    ensure!(is_valid, METADATA, span, "the module flag `{}` must be {expected}", format_excerpt(name));
    Ok(())
}

fn is_call_graph_profile(edges: &MetadataNode, module: &dyn ModuleContext) -> bool {
    let is_edge = |edge: &MetadataNode, _: &dyn ModuleContext| {
        edge.fields.len() == 3
            && edge.operands().take(2).all(|function| is_function_or_null(function, false))
            && is_integer(&edge.fields[2].value)
    };
    edges.operands().all(|edge| is_node_matching(edge, module, is_edge))
}

fn visit_module_flag(flag: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let [behavior, name, value] = &flag.fields[..] else {
        fail!(METADATA, span, "a module flag must have three operands: a behavior, an identifier and a value");
    };
    let (behavior, value) = (behavior.value.as_integer().unwrap_or(0), &value.value);
    ensure!(
        (1..=MIN).contains(&behavior),
        METADATA,
        span,
        "the behavior operand of a module flag must be an integer from 1 to 8"
    );
    ensure!(is_string(&name.value), METADATA, span, "the identifier of a module flag must be a metadata string");
    ensure!(
        name.value.as_bytes() != Some(b"Linker Options")
            || module.is_defined(&Symbol::NamedMetadata("llvm.linker.options".into())),
        METADATA,
        span,
        "the flag `Linker Options` has been replaced by `!llvm.linker.options`"
    );
    let is_pair = |pair: std::sync::Arc<MetadataNode>| matches!(&pair.fields[..], [name, _] if is_string(&name.value));
    let (is_valid, expected) = match (behavior, name.value.as_bytes()) {
        (REQUIRE, _) => {
            (is_node(value) && resolve_node(value, module).is_none_or(is_pair), "a node with a name and a value")
        }
        (_, Some(b"CG Profile")) => (
            is_node_matching(value, module, is_call_graph_profile),
            "a list of nodes with a caller, a callee and a count",
        ),
        (APPEND | APPEND_UNIQUE, _) => (is_node(value), "a node"),
        (MIN, _) => (value.as_integer() >= Some(0), "a non-negative integer"),
        (MAX, _) | (_, Some(b"wchar_size" | b"SemanticInterposition")) => (value.as_integer().is_some(), "an integer"),
        _ => return Ok(()),
    };
    ensure!(is_valid, METADATA, span, "the value of this module flag must be {expected}");
    Ok(())
}
