//! Hovers for type sizes, field offsets and the result of a `getelementptr`.

use irlens_ir::{Function, InstId, ModuleContext, Type, format_count};

use super::super::markdown::{format_inline_code, format_table_cell};

const MAX_LISTED_FIELDS: usize = 40;

/// Describes the size and alignment of `ty`, followed by a table of fields if it is a struct.
pub(super) fn describe_type_layout(ty: &Type, context: &dyn ModuleContext) -> Vec<String> {
    let Some(layout) = context.data_layout().get_type_layout(ty, context) else {
        return if ty.is_aggregate() { vec!["The type is unsized.".to_owned()] } else { Vec::new() };
    };
    let scale = if layout.scalable { "`vscale` × " } else { "" };
    let mut parts =
        vec![format!("Size {scale}{}, alignment {}.", format_count(layout.alloc_size, "byte"), layout.align)];
    if let Some((body, offsets)) = context.get_struct_type(ty).zip(context.data_layout().get_field_offsets(ty, context))
        && !body.fields.is_empty()
    {
        let mut rows = vec!["| Field | Offset | Size | Type |\n| ---: | ---: | ---: | --- |".to_owned()];
        for (index, (field, &offset)) in body.fields.iter().zip(offsets.iter()).enumerate().take(MAX_LISTED_FIELDS) {
            let size = context.data_layout().get_type_layout(field, context).map_or(0, |layout| layout.alloc_size);
            rows.push(format!("| {index} | {offset} | {size} | {} |", format_table_cell(field)));
            let (end, next) =
                (offset.saturating_add(size), offsets.get(index + 1).copied().unwrap_or(layout.alloc_size));
            if next > end {
                rows.push(format!("| | {end} | {} | padding |", next - end));
            }
        }
        rows.extend(
            (body.fields.len() > MAX_LISTED_FIELDS)
                .then(|| format!("| … | | | {} more |", body.fields.len() - MAX_LISTED_FIELDS)),
        );
        parts.push(rows.join("\n"));
    }
    parts
}

/// Describes the element that a `getelementptr` points to, and its offset from the base pointer.
pub(super) fn describe_gep_target(function: &Function, context: &dyn ModuleContext, inst: InstId) -> Option<String> {
    let gep = function.as_gep(inst)?;
    let get_alloc_size =
        |ty: &Type| Some(i128::from(context.data_layout().get_type_layout(ty, context)?.to_fixed()?.alloc_size));
    let (mut ty, mut offset, mut variable_terms, mut components) =
        (gep.source_element_type().clone(), 0_i128, String::new(), Vec::new());
    for (position, index) in gep.indices().iter().enumerate() {
        let (constant, name) = (function.get_constant_int(index.value), function.format_value(index.value));
        if let Some(body) = context.get_struct_type(&ty).filter(|_| position > 0) {
            let field = usize::try_from(constant?).ok()?;
            offset =
                offset.checked_add((*context.data_layout().get_field_offsets(&ty, context)?.get(field)?).into())?;
            components.push(format!("field {field} of {}", format_inline_code(&ty)));
            ty = body.fields.get(field)?.clone();
            continue;
        }
        if position > 0 {
            components.push(format!("element {} of {}", format_inline_code(&name), format_inline_code(&ty)));
            ty = match &ty {
                Type::Array(array) => array.element.clone(),
                _ => ty.as_vector()?.element.clone(),
            };
        }
        match constant {
            Some(constant) => offset = offset.checked_add(constant.checked_mul(get_alloc_size(&ty)?)?)?,
            None => variable_terms += &format!(" + {} × {name}", get_alloc_size(&ty)?),
        }
    }
    let offset_text = if offset == 0 && !variable_terms.is_empty() {
        variable_terms[3..].to_owned()
    } else {
        format!("{offset}{variable_terms}")
    };
    let path = if components.is_empty() { String::new() } else { format!(": {}", components.join(", then ")) };
    Some(format!(
        "Points to {} at byte offset {} from {}{path}.",
        format_inline_code(&ty),
        format_inline_code(offset_text),
        format_inline_code(function.format_value(gep.pointer_operand()))
    ))
}
