//! Verifies the fields of a specialized node against its schema.

use std::sync::LazyLock;

use irlens_ir::{Feature, Field, Metadata, MetadataNode, ModuleContext, Name, Span, TextEdit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::schema::{DYNAMIC, FieldSyntax, NodeClass, NodeSchema, SCHEMAS};
use crate::validity::CheckResult;
use crate::validity::features::FeatureChecker;
use crate::validity::md_cache::summarize_node;
use crate::validity::md_queries::get_node_kind;

/// Whether `name` is a DWARF constant or a flag with `prefix`. It fails if the selected version does not have it.
pub fn verify_dwarf_name(name: &str, prefix: &str, span: Span, features: &FeatureChecker) -> CheckResult<bool> {
    static FIRST_VERSIONS: LazyLock<FxHashMap<&str, u8>> = LazyLock::new(|| {
        let lines = include_str!("names.txt").lines().filter(|line| !line.starts_with('#'));
        let (mut first_versions, mut version) = (FxHashMap::default(), 0);
        for word in lines.flat_map(str::split_whitespace) {
            match word.parse() {
                Ok(number) => version = number,
                Err(_) => _ = first_versions.insert(word, version),
            }
        }
        first_versions
    });
    let Some((name, &first)) = FIRST_VERSIONS.get_key_value(name).filter(|_| name.starts_with(prefix)) else {
        return Ok(false);
    };
    features.require_feature(Feature::from_first_version(first, name), span).map(|()| true)
}

/// The outer result is a parse error. The inner result is the warning for the first reference to a node of the wrong
/// kind.
pub fn verify_fields(
    node: &MetadataNode,
    schema: &NodeSchema,
    span: Span,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult<CheckResult> {
    let (kind, field_schemas) = (schema.kind, schema.fields);
    let (mut seen, mut next, mut references) = (0u64, 0, Ok(()));
    for field @ Field { name, .. } in &node.fields {
        let Some(index) =
            (next..field_schemas.len()).chain(0..next).find(|&index| field_schemas[index].name == name.as_str())
        else {
            ensure!(!name.is_empty(), METADATA, field.span, "expected a field label in `{kind}`");
            fail!(METADATA, field.span, "invalid field `{name}` for `{kind}`");
        };
        ensure!(seen & 1 << index == 0, METADATA, field.span, "field `{name}` cannot be specified more than once");
        (seen, next) = (seen | 1 << index, index + 1);
        let syntax = field_schemas[index].syntax;
        let is_valid = verify_field_syntax(syntax, &field.value, field.span, features)?;
        ensure!(is_valid, METADATA, field.span, "field `{name}` must be {}", describe_syntax(syntax));
        if let Some(&feature) = field_schemas[index].feature {
            features.require_feature(feature, field.span)?;
        }
        references = references.and_then(|()| verify_field_reference(syntax, field, module));
    }
    if let Some((_, missing)) =
        field_schemas.iter().enumerate().find(|(index, field)| field.is_required && seen & 1 << index == 0)
    {
        fail!(METADATA, span, "`{kind}` is missing the required field `{}`", missing.name);
    }
    Ok(references)
}

/// Whether any LLVM version parses `value` as `syntax`. Fails if only the selected version does not.
fn verify_field_syntax(
    syntax: FieldSyntax,
    value: &Metadata,
    span: Span,
    features: &FeatureChecker,
) -> CheckResult<bool> {
    const OLD_CONVENTION: &str = "DW_CC_LLVM_OpenCLKernel";
    const NEW_CONVENTION: &str = "DW_CC_LLVM_DeviceKernel";
    match (syntax, value) {
        (FieldSyntax::Dwarf("DW_CC_", _), Metadata::Word(name)) if name == OLD_CONVENTION => {
            let word = Span { start: span.end - OLD_CONVENTION.len() as u32, end: span.end };
            let edits = vec![TextEdit { span: word, text: NEW_CONVENTION.into() }];
            features.require_feature_with(Feature::DI_OPENCL_KERNEL_CONVENTION, span, |finding| {
                finding.with_fix(format!("Change to {NEW_CONVENTION}"), edits)
            })?;
            Ok(true)
        }
        (FieldSyntax::Dwarf(prefix, _) | FieldSyntax::Flags(prefix), Metadata::Word(name)) => {
            verify_dwarf_name(name, prefix, span, features)
        }
        (FieldSyntax::Flags(_), Metadata::Flags(parts)) => parts
            .iter()
            .try_fold(true, |is_valid, part| Ok(is_valid && verify_field_syntax(syntax, part, span, features)?)),
        (FieldSyntax::Size(_), _) if !matches!(value, Metadata::Integer(_)) && matches_syntax(syntax, value) => {
            features.require_feature(Feature::DI_METADATA_SIZE, span).map(|()| true)
        }
        _ => Ok(matches_syntax(syntax, value)),
    }
}

fn matches_syntax(syntax: FieldSyntax, value: &Metadata) -> bool {
    let is_within = |min: i128, max: i128| matches!(value, Metadata::Integer(number) if (min..=max).contains(number));
    let is_metadata =
        !matches!(value, Metadata::Text(_) | Metadata::Integer(_) | Metadata::Word(_) | Metadata::Flags(_));
    match (syntax, value) {
        (FieldSyntax::Node(_), _) => is_metadata,
        (FieldSyntax::NonNull(_), _) => is_metadata && *value != Metadata::Null,
        (FieldSyntax::Text, _) => matches!(value, Metadata::Text(_)),
        (FieldSyntax::Unsigned(limit) | FieldSyntax::Dwarf(_, limit), _) => is_within(0, limit.into()),
        (FieldSyntax::Flags(_), _) => is_within(0, u32::MAX.into()),
        (FieldSyntax::Boolean, _) => matches!(value, Metadata::Word(word) if word == "true" || word == "false"),
        (FieldSyntax::OneOf(names), Metadata::Word(name)) => names.contains(&name.as_str()),
        (FieldSyntax::OneOf(names), _) => is_within(0, names.len() as i128 - 1),
        (FieldSyntax::Signed, _) => is_within(i64::MIN.into(), i64::MAX.into()),
        (FieldSyntax::AnyInteger, _) => is_within(i128::MIN, i128::MAX),
        (FieldSyntax::Bound(_), _) => is_metadata || matches_syntax(FieldSyntax::Signed, value),
        (FieldSyntax::Count, _) => {
            matches_syntax(FieldSyntax::NonNull(NodeClass::Any), value) || is_within(-1, i64::MAX.into())
        }
        (FieldSyntax::Size(_), _) => is_metadata || is_within(0, u64::MAX.into()),
    }
}

fn describe_syntax(syntax: FieldSyntax) -> String {
    match syntax {
        FieldSyntax::Node(_) => "metadata or `null`".to_owned(),
        FieldSyntax::NonNull(class) => class.describe(),
        FieldSyntax::Text => "a string".to_owned(),
        FieldSyntax::Unsigned(limit) => format!("an integer from 0 to {limit}"),
        FieldSyntax::Dwarf(prefix, limit) => format!("a known `{prefix}*` name or an integer from 0 to {limit}"),
        FieldSyntax::Flags(prefix) => format!("known `{prefix}*` names or 32-bit integers, joined by `|`"),
        FieldSyntax::Boolean => "`true` or `false`".to_owned(),
        FieldSyntax::OneOf(names) => format!("one of `{}`", names.join("`, `")),
        FieldSyntax::Signed => "a signed 64-bit integer".to_owned(),
        FieldSyntax::AnyInteger => "an integer".to_owned(),
        FieldSyntax::Bound(_) => "a signed 64-bit integer or a node".to_owned(),
        FieldSyntax::Count => format!("an integer from -1 to {} or a node", i64::MAX),
        FieldSyntax::Size(_) => "an unsigned 64-bit integer or a node".to_owned(),
    }
}

fn verify_field_reference(
    syntax: FieldSyntax,
    Field { name, value, span }: &Field,
    module: &dyn ModuleContext,
) -> CheckResult {
    let class = match (syntax, value) {
        (_, Metadata::Null | Metadata::Integer(_)) | (FieldSyntax::Node(NodeClass::Any), _) => return Ok(()),
        (
            FieldSyntax::Node(class)
            | FieldSyntax::NonNull(class)
            | FieldSyntax::Bound(class)
            | FieldSyntax::Size(class),
            _,
        ) => class,
        (FieldSyntax::Count, _) => DYNAMIC,
        _ => return Ok(()),
    };
    let is_valid = get_node_kind(value, module).is_none_or(|kind| class.contains_kind(kind));
    ensure!(is_valid, DEBUG_INFO, *span, "field `{name}` must be {}", class.describe());
    if let NodeClass::ListOf(&element_class) = class
        && element_class != NodeClass::Any
        && let Some(kinds) = summarize_node(value, module, collect_element_kinds)
    {
        let is_valid = kinds.iter().all(|kind| element_class.contains_kind(kind));
        ensure!(is_valid, DEBUG_INFO, *span, "each element of `{name}` must be {}", element_class.describe());
    }
    Ok(())
}

/// The distinct node kinds in `list`. The count is bounded: with more kinds than schemas, one is invalid in any list.
fn collect_element_kinds(list: MetadataNode, module: &dyn ModuleContext) -> SmallVec<Name, 4> {
    let mut kinds = SmallVec::<Name, 4>::new();
    for kind in list.operands().filter_map(|element| get_node_kind(element, module)) {
        if kinds.len() <= SCHEMAS.len() && !kinds.iter().any(|known| known == kind) {
            kinds.push(kind.into());
        }
    }
    kinds
}
