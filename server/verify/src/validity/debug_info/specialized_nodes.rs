//! The entry point for a specialized node, and the constraints of LLVM's parser on it.

use irlens_ir::{Feature, Finding, Metadata, MetadataNode, ModuleContext, Span, TextEdit};

use super::expressions::visit_di_expression;
use super::fields::verify_fields;
use super::nodes::visit_di_node;
use super::schema::SCHEMAS;
use super::scopes::is_definition;
use crate::validity::CheckResult;
use crate::validity::features::FeatureChecker;
use crate::validity::md_queries::{get_keyword_field, has_field};

/// Verifies one specialized node. A parse error is `Err`, and invalid debug info is `Ok(Some(warning))`.
pub fn verify_specialized_node(
    node: &MetadataNode,
    span: Span,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult<Option<Box<Finding>>> {
    let validity = match SCHEMAS.iter().find(|schema| schema.kind == node.kind.as_str()) {
        Some(schema) => {
            if let Some(&feature) = schema.feature {
                features.require_feature(feature, span)?;
            }
            let references = verify_fields(node, schema, span, module, features)?;
            verify_parser_constraints(node, span)?;
            verify_version_specific_fields(node, span, features)?;
            references.and_then(|()| visit_di_node(node, schema, span, module))
        }
        None if node.kind == "DIExpression" => visit_di_expression(node, module, features)?,
        None if node.kind == "DIArgList" => {
            for argument in &node.fields {
                let is_value = matches!(argument.value, Metadata::Constant(_) | Metadata::Local(_));
                ensure!(is_value, METADATA, argument.span, "each argument of a `DIArgList` must be a typed value");
            }
            Ok(())
        }
        None if node.is_tuple() => Ok(()),
        None => fail!(METADATA, span, "unknown specialized metadata node `{}`", node.kind),
    };
    Ok(validity.err())
}

/// Verifies the version differences that are not just the presence of a field.
fn verify_version_specific_fields(node: &MetadataNode, span: Span, features: &FeatureChecker) -> CheckResult {
    match node.kind.as_str() {
        "DISubprogram" if !has_field(node, "type") => {
            features.require_feature_with(Feature::DI_UNTYPED_SUBPROGRAM, span, |finding| {
                let field = "type: !DISubroutineType(types: null)";
                let edit = match (node.fields.iter().find(|field| field.name == "type"), node.fields.last()) {
                    (Some(null), _) => TextEdit { span: null.span, text: field.into() },
                    (None, Some(last)) => {
                        TextEdit { span: Span::empty_at(last.span.end), text: format!(", {field}").into() }
                    }
                    (None, None) => return finding,
                };
                finding.with_fix("Add an empty `type`", vec![edit])
            })
        }
        "DIGlobalVariable" if !has_field(node, "name") => {
            features.require_feature(Feature::DI_UNNAMED_GLOBAL_VARIABLE, span)
        }
        "DICompileUnit" if get_keyword_field(node, "nameTableKind") == Some("Apple") => {
            features.require_feature(Feature::DI_APPLE_NAME_TABLE, span)
        }
        _ => Ok(()),
    }
}

fn verify_parser_constraints(node: &MetadataNode, span: Span) -> CheckResult {
    let (is_satisfied, rule) = match node.kind.as_str() {
        "DISubprogram" => (node.distinct || !is_definition(node), "that is a definition must be `distinct`"),
        "DIAssignID" | "DICompileUnit" if !node.distinct => (false, "must be `distinct`"),
        "DICompileUnit" if has_field(node, "sourceLanguageVersion") && !has_field(node, "sourceLanguageName") => {
            (false, "with a `sourceLanguageVersion` requires a `sourceLanguageName`")
        }
        "DICompileUnit" if node.get_field("dialect") == Some(&Metadata::Integer(0)) => {
            (false, "cannot have `dialect: 0`")
        }
        "DICompileUnit" => (
            has_field(node, "language") != has_field(node, "sourceLanguageName"),
            "requires exactly one of `language` and `sourceLanguageName`",
        ),
        "DIFile" => (
            has_field(node, "checksum") == has_field(node, "checksumkind"),
            "must have both `checksum` and `checksumkind`, or neither",
        ),
        "DIEnumerator" => {
            let is_negative = node.get_field("value").and_then(Metadata::as_integer) < Some(0);
            (
                !is_negative || get_keyword_field(node, "isUnsigned") != Some("true"),
                "that is unsigned cannot be negative",
            )
        }
        "DIGlobalVariable" => {
            (node.get_field("name").and_then(Metadata::as_bytes) != Some(b""), "cannot have an empty name")
        }
        _ => return Ok(()),
    };
    ensure!(is_satisfied, METADATA, span, "a `{}` {rule}", node.kind);
    Ok(())
}
