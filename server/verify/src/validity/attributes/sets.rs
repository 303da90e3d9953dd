//! Checks and queries that apply to any attribute set.

use irlens_ir::{Attributes, Finding, Keyword, Span};

use crate::validity::{CheckResult, rules};

/// The span of `kind` in the current item. For an attribute of a group, this is the `#N` reference.
pub fn get_attribute_span(set: &Attributes, kind: Keyword) -> Span {
    let find_group = || {
        set.groups()
            .iter()
            .find(|group| group.attributes.as_ref().is_some_and(|attribute| attribute.has_attribute(kind)))
    };
    let inline = set.inline_attributes().iter().find(|attribute| attribute.kind == kind);
    inline.map(|attribute| attribute.span).or_else(|| find_group().map(|group| group.span)).unwrap_or_default()
}

/// At most one of `kinds` may be in the set.
pub fn verify_mutually_exclusive(set: &Attributes, kinds: &[Keyword]) -> CheckResult {
    let mut present = kinds.iter().copied().filter(|&kind| set.has_attribute(kind));
    let (Some(first), Some(second)) = (present.next(), present.next()) else { return Ok(()) };
    let message = format!("attributes `{first}` and `{second}` are incompatible");
    Err(Finding::new(&rules::ATTRIBUTE, get_attribute_span(set, first).max(get_attribute_span(set, second)), message)
        .into())
}
