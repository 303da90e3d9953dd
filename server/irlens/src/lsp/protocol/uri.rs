//! Normalizing document URIs, which clients encode differently.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

/// Characters that are invalid in a URI, although some clients do not escape them.
const INVALID_URI_CHARS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Makes every URI in a message's parameters well-formed, so that the message is not dropped.
pub fn escape_uris(params: &mut Value) {
    match params {
        Value::Array(values) => values.iter_mut().for_each(escape_uris),
        Value::Object(fields) => {
            for (key, value) in fields {
                match value {
                    Value::String(uri) if matches!(key.as_str(), "uri" | "rootUri") && uri.parse::<Uri>().is_err() => {
                        *uri = utf8_percent_encode(uri, INVALID_URI_CHARS).to_string();
                    }
                    _ => escape_uris(value),
                }
            }
        }
        _ => {}
    }
}

/// The same for all encodings of one URI, such as `c%3A` and `c:`.
pub fn to_document_key(uri: &Uri) -> Vec<u8> {
    percent_decode_str(uri.as_str()).collect()
}

/// `None` for an untitled or remote document.
pub fn uri_to_path(uri: &Uri) -> Option<std::path::PathBuf> {
    uri.as_str().starts_with("file:").then(|| uri.to_file_path())?.map(Into::into)
}
