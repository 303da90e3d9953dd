//! Responses that are serialized by the thread that computed them.
//!
//! The library builds a tree of values from a handler's result, on the connection's thread. For a large result that takes
//! thirty times its size, and delays every other message.

use std::cell::Cell;

use serde::Serialize;
use serde_json::value::RawValue;
use tower_lsp_server::jsonrpc::{Id, Response};

tokio::task_local! {
    static SERIALIZED_RESULT: Cell<Option<Box<RawValue>>>;
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum OutgoingResponse {
    Unserialized(Response),
    Serialized { jsonrpc: &'static str, id: Id, result: Box<RawValue> },
}

/// The response of a handler, with the result that it has prepared, if any.
pub(super) async fn await_response(handler: impl Future<Output = Option<Response>>) -> Option<OutgoingResponse> {
    let response = async {
        Some(match (handler.await?, SERIALIZED_RESULT.with(Cell::take)) {
            (response, Some(result)) if response.is_ok() => {
                OutgoingResponse::Serialized { jsonrpc: "2.0", id: response.id().clone(), result }
            }
            (response, _) => OutgoingResponse::Unserialized(response),
        })
    };
    SERIALIZED_RESULT.scope(Cell::new(None), response).await
}

/// Replaces the result of the handler that is running.
pub fn set_serialized_result(json: Option<Box<RawValue>>) {
    SERIALIZED_RESULT.with(|result| result.set(json));
}
