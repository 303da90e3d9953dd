//! Signature help.

use irlens_ide::features;
use tower_lsp_server::ls_types::*;

use super::create_markup_content;
use crate::lsp::protocol::DocumentSnapshot;

pub fn handle_signature_help(document: &DocumentSnapshot, position: Position) -> Option<SignatureHelp> {
    let help = features::compute_signature_help(document, document.to_offset(position))?;
    let label = irlens_db::DocumentText::new(&help.label);
    let parameter = |range: &std::ops::Range<usize>| ParameterInformation {
        label: match document.client_capabilities.supports_label_offsets {
            true => ParameterLabel::LabelOffsets(
                [range.start, range.end]
                    .map(|offset| label.offset_to_position(offset, document.client_capabilities.encoding).column),
            ),
            false => ParameterLabel::Simple(help.label[range.clone()].to_owned()),
        },
        documentation: None,
    };
    let signature = SignatureInformation {
        parameters: Some(help.parameters.iter().map(parameter).collect()),
        label: help.label,
        documentation: help.documentation.map(|text| {
            Documentation::MarkupContent(create_markup_content(
                document.client_capabilities.supports_markdown_signature,
                text,
            ))
        }),
        active_parameter: None,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some(help.active_parameter as u32),
    })
}
