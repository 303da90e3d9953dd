//! The attributes of the ramp and of the clones.

use irlens_analysis::coroutine::LEGACY_PRESPLIT_ATTRIBUTE;
use irlens_ir::{Attributes, InstId, Keyword, Span, Symbol, Type, Value};
use irlens_rewrite::Rewriter;

use super::debug_metadata::get_subprogram;
use super::lower::LoweredCoroutine;

/// The functions for which an attribute of the coroutine remains valid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AttributeValidity {
    Dropped,
    /// It describes the coroutine's arguments, or the effects of calling it.
    RampOnly,
    AllFunctions,
}

/// The span and the validity of each attribute that is not in an attribute group.
fn classify_attributes(attributes: &Attributes) -> Vec<(Span, AttributeValidity)> {
    use Keyword::*;
    let keywords = attributes.inline_attributes().iter().map(|attribute| match attribute.kind {
        Presplitcoroutine => (attribute.span, AttributeValidity::Dropped),
        Allockind
        | Allocsize
        | Naked
        | Norecurse
        | Noreturn
        | ReturnsTwice
        | Speculatable
        | Willreturn
        | Nofree
        | Memory
        | Readnone
        | Readonly
        | Writeonly
        | Argmemonly
        | Inaccessiblememonly
        | InaccessiblememOrArgmemonly => (attribute.span, AttributeValidity::RampOnly),
        _ => (attribute.span, AttributeValidity::AllFunctions),
    });
    let strings = attributes.inline_strings().iter().map(|attribute| {
        (
            attribute.span,
            if *attribute.key == *LEGACY_PRESPLIT_ATTRIBUTE.as_bytes() {
                AttributeValidity::Dropped
            } else {
                AttributeValidity::AllFunctions
            },
        )
    });
    keywords.chain(strings).collect()
}

fn remove_attribute(rewriter: &mut Rewriter, span: Span) {
    let has_space = rewriter.get_source_text(Span { start: 0, end: span.start }).ends_with(b" ");
    rewriter.edit_header(Span { start: span.start - u32::from(has_space), ..span }, "");
}

/// Removes the attributes that the split invalidates from the ramp. Returns the text that follows a clone's parameters.
pub fn split_attributes(rewriter: &mut Rewriter, lowered: &LoweredCoroutine) -> Vec<u8> {
    let function = lowered.analyses.function;
    let signature = function.signature();
    let mut clone_attributes: Vec<Vec<u8>> = Vec::new();
    for (span, validity) in classify_attributes(&signature.attributes.function) {
        match validity {
            AttributeValidity::Dropped => remove_attribute(rewriter, span),
            AttributeValidity::RampOnly => {}
            AttributeValidity::AllFunctions => clone_attributes.push(function.get_source_text(span).to_vec()),
        }
    }
    for group in signature.attributes.function.groups() {
        let members = group.attributes.as_deref().map(classify_attributes).unwrap_or_default();
        let text = rewriter.context.get_interface(&Symbol::Attributes(group.number)).unwrap_or_default();
        let [ramp_group, clone_group] =
            [AttributeValidity::RampOnly, AttributeValidity::AllFunctions].map(|min_validity| {
                let rest: Vec<_> = members
                    .iter()
                    .filter(|(_, validity)| *validity >= min_validity)
                    .map(|(span, _)| span.get_text(text))
                    .collect();
                match rest.len() {
                    count if count == members.len() => Some(group.number),
                    0 => None,
                    _ => Some(get_or_insert_attribute_group(rewriter, &rest.join(&b' '))),
                }
            });
        match ramp_group {
            None => remove_attribute(rewriter, group.span),
            Some(number) if number != group.number => rewriter.edit_header(group.span, format!("#{number}")),
            Some(_) => {}
        }
        clone_attributes.extend(clone_group.map(|number| format!("#{number}").into_bytes()));
    }
    // A pointer that is stored in the frame outlives the ramp, and a clone may run before the ramp returns.
    let frame_data = lowered.frame_data;
    let may_hold_pointer = |inst: InstId| !matches!(function[inst].ty.scalar_type(), Type::Integer(_) | Type::Float(_));
    let spills_pointer = frame_data.iter_frame_allocas().next().is_some()
        || frame_data.spills.iter().any(|spill| spill.value.as_inst().is_some_and(may_hold_pointer));
    for (index, arg) in function.args.keys().enumerate() {
        let may_be_captured = spills_pointer || frame_data.get_spill(Value::Arg(arg)).is_some();
        for attribute in signature.attributes.get_param_attrs(index).inline_attributes() {
            let forbids_capture = matches!(
                attribute.kind,
                Keyword::Nocapture | Keyword::Captures | Keyword::Initializes | Keyword::DeadOnReturn
            );
            if attribute.kind == Keyword::Noalias || may_be_captured && forbids_capture {
                remove_attribute(rewriter, attribute.span);
            }
        }
    }
    if let Some(strategy) = &signature.gc {
        clone_attributes
            .push(format!("gc \"{}\"", irlens_syntax::escape_name(strategy).trim_matches('"')).into_bytes());
    }
    if let Some(personality) = &signature.personality {
        let (ty, text) = (personality.value.ty.to_string(), function.get_source_text(personality.span));
        let ty = if text.starts_with(ty.as_bytes()) { String::new() } else { ty + " " };
        clone_attributes.push([b"personality ", ty.as_bytes(), text].concat());
    }
    if let Some(subprogram) = get_subprogram(function) {
        clone_attributes.push(format!("!dbg !{subprogram}").into_bytes());
    }
    clone_attributes.join(&b' ')
}

/// The number of the attribute group with exactly `attributes`, which is added if it does not exist.
fn get_or_insert_attribute_group(rewriter: &mut Rewriter, attributes: &[u8]) -> u32 {
    let text = |number| [format!("attributes #{number} = {{ ").as_bytes(), attributes, b" }"].concat();
    let existing = |number| rewriter.extended_context().get_interface(&Symbol::Attributes(number));
    let number = (0..)
        .find(|&number| existing(number).is_none_or(|definition| definition.trim_ascii() == text(number)))
        .unwrap_or(0);
    if existing(number).is_none() {
        rewriter.add_item(text(number));
    }
    number
}
