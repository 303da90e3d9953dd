//! Type-based alias analysis: an access tag must describe a path from its base type down to its access type.

use std::sync::Arc;

use irlens_ir::{Field, Metadata, MetadataNode, ModuleContext, Span, Type};
use smallvec::SmallVec;

use crate::validity::md_cache::{resolve_node, summarize_node};
use crate::validity::md_queries::{is_integer, is_node, is_same_node, is_string, with_node_definition};
use crate::validity::{CheckResult, CheckResultExt};

/// A longer path is assumed to be valid unless it has revisited a type by then.
const MAX_PATH_LENGTH: usize = 256;

type TypePath = SmallVec<Option<u32>, 8>;

fn closes_cycle(path: &TypePath, next: &Metadata) -> bool {
    next.as_reference().is_some_and(|number| path.contains(&Some(number)))
}

/// Verifies a `!tbaa` attachment. LLVM upgrades a legacy scalar tag, whose third operand is the immutability flag.
pub fn visit_tbaa_metadata(tag: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    ensure!(!tag.fields.is_empty(), TBAA, span, "a TBAA access tag cannot be empty");
    if tag.fields.len() >= 3 && is_node(&tag.fields[0].value) {
        return verify_struct_path_tag(tag, span, module);
    }
    let is_valid = match &tag.fields[..] {
        [name, parent, flag] => {
            matches!(flag.value.as_constant().and_then(|flag| flag.as_unsigned()), Some(0 | 1))
                && is_valid_scalar_tbaa_node(
                    &MetadataNode { fields: vec![name.clone(), parent.clone()], ..tag.clone() },
                    module,
                )
        }
        _ => is_valid_scalar_tbaa_node(tag, module),
    };
    ensure!(
        is_valid,
        TBAA,
        span,
        "expected a TBAA access tag, or a scalar type: a name, a parent and an optional 0 or 1"
    );
    Ok(())
}

pub fn verify_struct_path_tag(tag: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    let [base, access, offset, rest @ ..] = &tag.fields[..] else {
        fail!(TBAA, span, "a TBAA access tag must have a base type, an access type and an offset");
    };
    ensure!(
        is_node(&base.value) && is_node(&access.value),
        TBAA,
        span,
        "the base type and the access type of a TBAA access tag must be metadata nodes"
    );
    let Some(access_type_node) = resolve_node(&access.value, module) else { return Ok(()) };
    // In the new format, a type node starts with its parent and a tag has an access size.
    let is_new_format = access_type_node.fields.len() >= 3 && access_type_node.get_operand(0).is_some_and(is_node);
    let size_operand_count = usize::from(is_new_format);
    ensure!(
        (size_operand_count..=size_operand_count + 1).contains(&rest.len()),
        TBAA,
        span,
        "this TBAA access tag must have {} or {} operands",
        size_operand_count + 3,
        size_operand_count + 4
    );
    let are_integers = rest.iter().chain([offset]).all(|field| field.value.as_integer().is_some());
    ensure!(
        are_integers,
        TBAA,
        span,
        "the operands after the two types of a TBAA access tag must be constant integers"
    );
    let flag = rest.get(size_operand_count).and_then(|flag| flag.value.as_constant()?.as_unsigned());
    ensure!(flag <= Some(1), TBAA, span, "the immutability flag of a TBAA access tag must be 0 or 1");
    if !is_new_format {
        ensure!(
            is_valid_scalar_tbaa_node(&access_type_node, module),
            TBAA,
            span,
            "the access type must be a valid scalar type: a name, a parent and an optional 0"
        );
    }
    if is_new_format {
        ensure!(is_integer(&access_type_node.fields[1].value), TBAA, span, "{NON_INTEGER_SIZE}");
    } else {
        let is_same_width =
            access_type_node.fields.get(2).is_none_or(|zero| get_constant_type(zero) == get_constant_type(offset));
        ensure!(is_same_width, TBAA, span, "{OFFSET_WIDTH_MISMATCH}");
    }
    let walker = StructPathWalker {
        module,
        span,
        access_type: &access.value,
        access_type_node: &access_type_node,
        is_new_format,
        offset_type: offset.value.as_constant().map(|offset| &offset.ty),
    };
    walker.verify_path(base.value.clone(), offset.value.as_integer().unwrap_or(0))
}

fn is_root_tbaa_node(ty: &MetadataNode) -> bool {
    ty.fields.len() < 2
}

fn is_valid_scalar_tbaa_node(ty: &MetadataNode, module: &dyn ModuleContext) -> bool {
    let get_parent = |ty: &MetadataNode| match &ty.fields[..] {
        [name, parent, rest @ ..] if is_string(&name.value) && is_node(&parent.value) => (rest.len() <= 1
            && rest.iter().all(|offset| offset.value.as_integer() == Some(0)))
        .then(|| parent.value.clone()),
        _ => None,
    };
    let (mut parent, mut path) = (get_parent(ty), TypePath::new());
    while let Some(current) = parent {
        if path.len() == MAX_PATH_LENGTH {
            return !closes_cycle(&path, &current);
        }
        path.push(current.as_reference());
        match resolve_node(&current, module) {
            Some(node) if !is_root_tbaa_node(&node) => parent = get_parent(&node),
            _ => return true,
        }
    }
    false
}

/// A type node whose fields are verified once, since each field has its own access tag.
struct TypeNode {
    node: MetadataNode,
    /// The first error in the fields, in the format that the first operand implies.
    error: Option<&'static str>,
}

const NON_INTEGER_SIZE: &str = "the size of a TBAA type or field must be a constant integer";
const OFFSET_WIDTH_MISMATCH: &str = "the offsets of a TBAA access tag and of its types must have the same bit width";

impl TypeNode {
    fn new(node: MetadataNode, _: &dyn ModuleContext) -> Arc<TypeNode> {
        Arc::new(TypeNode { error: find_base_node_error(&node.fields, node.get_operand(0).is_some_and(is_node)), node })
    }
}

/// The operand index of a struct type's first field, and the number of operands per field.
fn get_field_layout(is_new_format: bool) -> (usize, usize) {
    if is_new_format { (3, 3) } else { (1, 2) }
}

fn get_constant_type(field: &Field) -> Option<&Type> {
    field.value.as_constant().map(|constant| &constant.ty)
}

fn find_base_node_error(fields: &[Field], is_new_format: bool) -> Option<&'static str> {
    let (first, stride) = get_field_layout(is_new_format);
    let has_valid_operand_count = fields.len() > first && (fields.len() - first).is_multiple_of(stride);
    if !has_valid_operand_count || !is_new_format && !is_string(&fields[0].value) {
        return Some("a TBAA struct type must have a name followed by fields with offsets");
    }
    let mut sizes = fields[first..].iter().skip(2).step_by(stride).chain([&fields[1]]);
    if is_new_format && !sizes.all(|size| is_integer(&size.value)) {
        return Some(NON_INTEGER_SIZE);
    }
    let mut previous = 0;
    fields[first..].chunks_exact(stride).find_map(|member| {
        match member[1].value.as_integer().filter(|_| is_node(&member[0].value)) {
            None => Some("each field of a TBAA struct type must be a type node and a constant offset"),
            Some(_) if get_constant_type(&member[1]) != get_constant_type(&fields[first + 1]) => {
                Some(OFFSET_WIDTH_MISMATCH)
            }
            Some(start) => (start < std::mem::replace(&mut previous, start))
                .then_some("the field offsets of a TBAA struct type must not decrease"),
        }
    })
}

struct StructPathWalker<'a> {
    module: &'a dyn ModuleContext,
    span: Span,
    access_type: &'a Metadata,
    access_type_node: &'a MetadataNode,
    is_new_format: bool,
    offset_type: Option<&'a Type>,
}

impl StructPathWalker<'_> {
    fn verify_path(&self, mut current: Metadata, mut offset: i128) -> CheckResult {
        let (span, mut path) = (self.span, TypePath::new());
        for _ in 0..MAX_PATH_LENGTH {
            path.push(current.as_reference());
            let node = (current != *self.access_type).then(|| summarize_node(&current, self.module, TypeNode::new));
            let node = match &node {
                Some(None) => return Ok(()),
                Some(Some(node)) if !is_same_node(&node.node, self.access_type_node, self.module, &mut 0) => node,
                _ => {
                    ensure!(offset == 0, TBAA, span, "the offset must be zero at the access type, found {offset}");
                    return Ok(());
                }
            };
            ensure!(
                !is_root_tbaa_node(&node.node),
                TBAA,
                span,
                "the access type is not on the access path from the base type at this offset"
            );
            (current, offset) = match self.get_field_node_from_base_node(node, offset) {
                Ok(next) => next,
                Err(finding) => return Err(finding).map_finding(|finding| with_node_definition(finding, &current)),
            };
        }
        ensure!(!closes_cycle(&path, &current), TBAA, span, "cycle detected in the TBAA struct path");
        Ok(())
    }

    /// The field of `ty` that contains `offset`, and the offset within it. For a type without fields, its parent.
    fn get_field_node_from_base_node(&self, ty: &TypeNode, offset: i128) -> CheckResult<(Metadata, i128)> {
        let (span, fields) = (self.span, &ty.node.fields);
        if fields.len() == if self.is_new_format { 3 } else { 2 } {
            let parent = &fields[usize::from(!self.is_new_format)].value;
            ensure!(is_node(parent), TBAA, span, "the parent of a TBAA type must be a metadata node");
            return Ok((parent.clone(), offset));
        }
        let is_implied_format = self.is_new_format == is_node(&fields[0].value);
        if let Some(error) = if is_implied_format { ty.error } else { find_base_node_error(fields, self.is_new_format) }
        {
            fail!(TBAA, span, "{error}");
        }
        let (first, _) = get_field_layout(self.is_new_format);
        ensure!(get_constant_type(&fields[first + 1]) == self.offset_type, TBAA, span, "{OFFSET_WIDTH_MISMATCH}");
        let members = &fields[first..];
        let field = if self.is_new_format {
            find_field_at_offset::<3>(members, offset)
        } else {
            find_field_at_offset::<2>(members, offset)
        };
        let Some(field) = field else { fail!(TBAA, span, "the TBAA struct type has no field at offset {offset}") };
        Ok(field)
    }
}

/// The last field that starts at or before `offset`, and the offset within it.
fn find_field_at_offset<const STRIDE: usize>(members: &[Field], offset: i128) -> Option<(Metadata, i128)> {
    let members = members.as_chunks::<STRIDE>().0;
    let start = |member: &[Field; STRIDE]| member[1].value.as_integer().unwrap_or(0);
    let member = members[..members.partition_point(|member| start(member) <= offset)].last()?;
    Some((member[0].value.clone(), offset - start(member)))
}
