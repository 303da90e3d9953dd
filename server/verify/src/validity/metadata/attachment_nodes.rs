//! The operands of each kind of attached node, as far as they do not depend on the instruction.

use irlens_ir::{ConstantKind, Field, FloatKind, GlobalKind, Metadata, MetadataNode, ModuleContext, Span, Type};
use rustc_hash::FxHashSet;

use crate::validity::CheckResult;
use crate::validity::constants::strip_pointer_casts;
use crate::validity::md_cache::{resolve_node, summarize_node};
use crate::validity::md_queries::{get_node_kind, is_integer, is_node, is_string};

fn get_single_integer(node: &MetadataNode, ty: &Type) -> Option<u128> {
    let [operand] = &node.fields[..] else { return None };
    operand.value.as_constant().filter(|number| number.ty == *ty)?.as_unsigned()
}

pub fn visit_align_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    let is_valid =
        get_single_integer(node, &Type::I64).is_some_and(|align| align.is_power_of_two() && align <= 1 << 32);
    ensure!(is_valid, METADATA, span, "`!align` must have one `i64` operand, a power of two of at most 2^32");
    Ok(())
}

pub fn visit_dereferenceable_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    ensure!(
        get_single_integer(node, &Type::I64).is_some(),
        METADATA,
        span,
        "dereferenceability metadata must have one `i64` operand"
    );
    Ok(())
}

pub fn verify_empty_node(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    ensure!(node.fields.is_empty(), METADATA, span, "the attached metadata node must be empty");
    Ok(())
}

pub fn verify_fpmath_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    let operand = node
        .get_operand(0)
        .and_then(Metadata::as_constant)
        .filter(|operand| node.fields.len() == 1 && operand.ty == Type::Float(FloatKind::Float));
    let accuracy = operand.and_then(irlens_ir::Constant::as_f64);
    ensure!(
        accuracy.is_some_and(|ulps| ulps > 0.0 && ulps.is_finite()),
        METADATA,
        span,
        "`!fpmath` must have one operand, a positive finite `float`"
    );
    Ok(())
}

pub fn visit_annotation_metadata(node: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let is_text = |operand: &Metadata| {
        is_string(operand)
            || is_node(operand)
                && summarize_node(operand, module, |inner, _| inner.is_tuple() && inner.operands().all(is_string))
                    != Some(false)
    };
    ensure!(
        node.is_tuple() && !node.fields.is_empty() && node.operands().all(is_text),
        METADATA,
        span,
        "`!annotation` must have one or more operands, each a string or a tuple of strings"
    );
    Ok(())
}

pub fn visit_access_group_metadata(list: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let is_group = |node: &MetadataNode| node.distinct && node.fields.is_empty();
    let is_valid = list
        .operands()
        .all(|operand| is_node(operand) && resolve_node(operand, module).is_none_or(|group| is_group(&group)));
    ensure!(is_valid, METADATA, span, "expected an access group, which is `distinct !{{}}`, or a list of them");
    Ok(())
}

pub fn visit_alias_scope_list_metadata(list: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let is_id = |first: &Field, alias_scope: &Metadata| is_string(&first.value) || first.value == *alias_scope;
    let is_description = |rest: &[Field]| rest.len() <= 1 && rest.iter().all(|operand| is_string(&operand.value));
    for alias_scope in list.operands() {
        ensure!(is_node(alias_scope), METADATA, span, "an alias scope list must consist of metadata nodes");
        let Some(node) = resolve_node(alias_scope, module) else { continue };
        let domain = match &node.fields[..] {
            [first, domain, rest @ ..]
                if is_id(first, alias_scope) && is_node(&domain.value) && is_description(rest) =>
            {
                &domain.value
            }
            _ => fail!(
                METADATA,
                span,
                "an alias scope must have a self-reference or name, a domain, and an optional string"
            ),
        };
        let is_valid = resolve_node(domain, module).is_none_or(
            |node| matches!(&node.fields[..], [first, rest @ ..] if is_id(first, domain) && is_description(rest)),
        );
        ensure!(is_valid, METADATA, span, "an alias domain must have a self-reference or name, and an optional string");
    }
    Ok(())
}

/// Whether `operand` is a node that satisfies `is_valid`, which must not capture anything. An undefined node matches.
pub fn is_node_matching<F>(operand: &Metadata, module: &dyn ModuleContext, is_valid: F) -> bool
where
    F: Fn(&MetadataNode, &dyn ModuleContext) -> bool + Send + Sync + 'static,
{
    is_node(operand) && summarize_node(operand, module, move |node, module| is_valid(&node, module)) != Some(false)
}

/// LLVM treats such a location as invalid debug info, but then fails to strip it.
pub fn verify_no_debug_locations(node: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let has_location = node.operands().any(|operand| get_node_kind(operand, module) == Some("DILocation"));
    ensure!(
        !has_location,
        METADATA,
        span,
        "a `DILocation` is not allowed in this attachment; use `!dbg` or `!llvm.loop`"
    );
    Ok(())
}

pub fn visit_nofpclass_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    let is_valid = matches!(get_single_integer(node, &Type::I32), Some(1..=1023));
    ensure!(is_valid, METADATA, span, "`!nofpclass` must have one `i32` operand from 1 to 1023");
    Ok(())
}

pub fn verify_active_lanes_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    ensure!(
        get_single_integer(node, &Type::I32).is_some(),
        METADATA,
        span,
        "`!amdgpu.expected.active.lanes` must have one `i32` operand"
    );
    Ok(())
}

pub fn visit_mmra_metadata(node: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let is_tag = |tag: &MetadataNode, _: &dyn ModuleContext| tag.fields.len() == 2 && tag.operands().all(is_string);
    let is_valid = is_tag(node, module) || node.operands().all(|tag| is_node_matching(tag, module, is_tag));
    ensure!(is_valid, METADATA, span, "`!mmra` must be a tag, which is a pair of strings, or a tuple of tags");
    Ok(())
}

pub fn visit_captures_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    let is_component = |operand: &Metadata| {
        matches!(operand.as_bytes(), Some(b"address" | b"address_is_null" | b"provenance" | b"read_provenance"))
    };
    ensure!(
        !node.fields.is_empty() && node.operands().all(is_component),
        METADATA,
        span,
        "`!captures` must list `address`, `address_is_null`, `provenance` or `read_provenance`"
    );
    Ok(())
}

pub fn visit_alloc_token_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    let is_valid = matches!(&node.fields[..], [name, flag] if is_string(&name.value) && is_integer(&flag.value));
    ensure!(is_valid, METADATA, span, "`!alloc_token` must have two operands, a string and an integer");
    Ok(())
}

/// Whether `operand` is `null`, or the address of a function or, if `allows_alias`, of an alias.
pub fn is_function_or_null(operand: &Metadata, allows_alias: bool) -> bool {
    match operand.as_constant().map(|constant| &strip_pointer_casts(constant).kind) {
        Some(ConstantKind::Global(reference)) => reference.global.as_ref().is_none_or(|global| {
            matches!(global.kind, GlobalKind::Function(_)) || allows_alias && global.kind == GlobalKind::Alias
        }),
        _ => *operand == Metadata::Null,
    }
}

pub fn visit_inline_history_metadata(node: &MetadataNode, span: Span, _: &dyn ModuleContext) -> CheckResult {
    let is_valid = node.operands().all(|operand| is_function_or_null(operand, true));
    ensure!(is_valid, METADATA, span, "each operand of `!inline_history` must be a function or `null`");
    Ok(())
}

/// The operand indices that a `!mem.cache_hint` node refers to; `None` if the node is invalid.
pub fn get_cache_hint_indices(node: &MetadataNode, module: &dyn ModuleContext) -> Option<std::sync::Arc<[usize]>> {
    let is_hint = |hint: &MetadataNode, _: &dyn ModuleContext| {
        let (pairs, []) = hint.fields.as_chunks() else { return false };
        let mut keys = FxHashSet::default();
        pairs.iter().all(|[key, value]| {
            is_string(&key.value) && keys.insert(&key.value) && (is_string(&value.value) || is_integer(&value.value))
        })
    };
    let (pairs, []) = node.fields.as_chunks() else { return None };
    let indices = pairs.iter().map(|[index, hint]| {
        usize::try_from(index.value.as_integer()?).ok().filter(|_| is_node_matching(&hint.value, module, is_hint))
    });
    indices.collect::<Option<std::sync::Arc<[usize]>>>().filter(|indices| indices.is_sorted_by(|lhs, rhs| lhs < rhs))
}
