//! Numbered and inline metadata nodes.

use irlens_ir::{Feature, Metadata, MetadataNode, ModuleContext, Span, Spanned, Type};

use crate::validity::CheckResult;
use crate::validity::constants::visit_constant_exprs_recursively;
use crate::validity::debug_info::lists::{verify_compile_unit_is_listed, verify_retained_nodes};
use crate::validity::debug_info::specialized_nodes::verify_specialized_node;
use crate::validity::features::FeatureChecker;
use crate::validity::types::TypePropertiesCache;

/// Verifies the definition `!number = node`.
pub fn verify_numbered_node(
    number: &Spanned<u32>,
    node: &MetadataNode,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    visit_md_node(node, number.span, module, features)?;
    match node.kind.as_str() {
        "DIArgList" => features.require_feature(Feature::DI_NUMBERED_ARGUMENT_LIST, number.span),
        "DISubprogram" => verify_retained_nodes(number.value, node, module),
        kind => verify_compile_unit_is_listed(&Metadata::Reference(number.value), kind, number.span, module),
    }
}

/// Verifies `node` and its inline operands. Errors about the whole node are reported at `span`.
fn visit_md_node(
    node: &MetadataNode,
    span: Span,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    let mut warning = if node.is_tuple() { None } else { verify_specialized_node(node, span, module, features)? };
    if node.is_tuple() && node.get_operand(0).and_then(Metadata::as_bytes) == Some(b"llvm.loop.estimated_trip_count") {
        features.gate_on_feature(Feature::INVALID_ESTIMATED_TRIP_COUNT, verify_estimated_trip_count(node, span))?;
    }
    for field in &node.fields {
        match verify_metadata_operand(&field.value, field.span, module, features) {
            Err(finding) if finding.is_error() => return Err(finding),
            result => warning = warning.or(result.err()),
        }
    }
    warning.map_or(Ok(()), Err)
}

fn verify_estimated_trip_count(option: &MetadataNode, span: Span) -> CheckResult {
    let count = option.get_operand(1).and_then(Metadata::as_constant).filter(|_| option.fields.len() == 2);
    let is_valid = count.is_some_and(|count| matches!(count.ty, Type::Integer(..=32)));
    ensure!(is_valid, METADATA, span, "`llvm.loop.estimated_trip_count` requires one integer of at most 32 bits");
    Ok(())
}

pub fn verify_metadata_operand(
    metadata: &Metadata,
    span: Span,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    match metadata {
        Metadata::Node(node) => visit_md_node(node, span, module, features),
        Metadata::Constant(constant) if !constant.operands().is_empty() => {
            visit_constant_exprs_recursively(constant, span, &mut TypePropertiesCache::new(module, features))
        }
        _ => Ok(()),
    }
}
