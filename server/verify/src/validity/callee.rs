//! Queries about the declaration of a call's callee.

use irlens_ir::{AttributeList, Call, Finding, Keyword, Symbol};

/// The attributes of the callee's declaration, if the call has that type.
pub fn get_callee_attributes(call: &Call) -> Option<&AttributeList> {
    call.callee.as_ref()?.signature().filter(|callee| callee.ty == call.ty).map(|callee| &callee.attributes)
}

/// Whether the call or its callee has this function attribute.
pub fn has_fn_attr(call: &Call, kind: Keyword) -> bool {
    call.attributes.function.has_attribute(kind)
        || get_callee_attributes(call).is_some_and(|callee| callee.function.has_attribute(kind))
}

/// Whether the call or its callee has this attribute on a parameter.
pub fn has_param_attr(call: &Call, index: usize, kind: Keyword) -> bool {
    call.attributes.get_param_attrs(index).has_attribute(kind)
        || get_callee_attributes(call).is_some_and(|callee| callee.get_param_attrs(index).has_attribute(kind))
}

pub fn with_callee_declaration(finding: Finding, call: &Call) -> Finding {
    match call.callee.as_ref().filter(|callee| !callee.name_span.is_empty()) {
        Some(callee) => {
            let message = format_bounded!("`@{}` is declared as `{}`", callee.name, callee.value_type);
            finding.with_related_in(Symbol::Global(callee.name.clone()), callee.name_span, message)
        }
        None => finding,
    }
}
