//! Hovers for globals, named types, attribute groups, comdats and metadata nodes.

use std::sync::Arc;

use irlens_check::{collect_inlined_at_chain, demangle_name};
use irlens_ir::{GlobalKind, Intrinsic, ItemKind, ModuleContext, Name, Symbol, Type};

use super::super::language_reference;
use super::super::markdown::{format_inline_code, format_ir_block};
use super::super::outline::find_code_span;
use super::types;

pub(super) fn describe_symbol(context: &dyn ModuleContext, symbol: &Symbol) -> Vec<String> {
    let definition = context.get_interface(symbol).map(|text| {
        let is_function = context.get_item_text(symbol).is_some_and(|(kind, _)| kind == ItemKind::Function);
        let text = find_code_span(text).get_text(text);
        format_ir_block(text.strip_suffix(b"{").filter(|_| is_function).unwrap_or(text))
    });
    let details = match symbol {
        Symbol::Global(name) => match Intrinsic::from_name(name) {
            Some(intrinsic) => return describe_intrinsic(intrinsic),
            None => describe_global(context, name),
        },
        Symbol::Type(name) if definition.is_some() => {
            let ty = irlens_ir::parse::parse_type(symbol.to_string().as_bytes(), context);
            types::describe_type_layout(&ty.unwrap_or_else(|| Type::Named(Arc::new(name.clone()))), context)
        }
        Symbol::Metadata(number) => render_source_locations(context, *number).into_iter().collect(),
        _ => Vec::new(),
    };
    definition.into_iter().chain(details).collect()
}

fn describe_global(context: &dyn ModuleContext, name: &Name) -> Vec<String> {
    let mut parts: Vec<String> = demangle_name(name).map(format_inline_code).into_iter().collect();
    let Some(global) = context.get_global(name) else { return parts };
    match &global.kind {
        GlobalKind::Function(signature) => {
            let groups = signature.attributes.function.groups().iter();
            parts.extend(groups.flat_map(|group| describe_symbol(context, &Symbol::Attributes(group.number))));
        }
        _ => parts.extend(types::describe_type_layout(&global.value_type, context).into_iter().take(1)),
    }
    let location = global
        .attachments
        .iter()
        .find(|attachment| attachment.name == "dbg")
        .and_then(|attachment| attachment.value.as_reference());
    parts.extend(location.and_then(|number| render_source_locations(context, number)));
    parts
}

pub(in super::super) fn describe_intrinsic(intrinsic: Intrinsic) -> Vec<String> {
    let attributes = format!(
        "Intrinsic attributes, which override the declaration's: {}.",
        format_inline_code(intrinsic.function_attributes())
    );
    let attributes = (!intrinsic.function_attributes().is_empty()).then_some(attributes);
    let parts = [
        Some(format_ir_block(intrinsic.format_signature().as_bytes())),
        language_reference::get_coroutine_intrinsic_docs(intrinsic.name()),
        attributes,
    ];
    parts.into_iter().flatten().collect()
}

fn render_source_locations(context: &dyn ModuleContext, number: u32) -> Option<String> {
    let lines = collect_inlined_at_chain(context, number).into_iter().enumerate().map(|(depth, location)| {
        let column = if location.column > 0 { format!(":{}", location.column) } else { String::new() };
        let function = location.function.map(|name| format!(" in {}", format_inline_code(name))).unwrap_or_default();
        let position = format_inline_code(format!("{}:{}{column}", location.file, location.line));
        format!("- {} {position}{function}", if depth == 0 { "At" } else { "Inlined at" })
    });
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|lines| !lines.is_empty())
}
