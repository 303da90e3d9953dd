//! Messages to the client.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use serde::Serialize;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp_server::ls_types::notification::{LogMessage, Notification};
use tower_lsp_server::ls_types::{LogMessageParams, MessageType};

use super::serialized_response::OutgoingResponse;

pub enum IncomingMessage {
    Request(Request),
    Response(Response),
    Malformed(Id, Error),
    /// The client has exited or closed the connection.
    Disconnected,
}

#[derive(Clone)]
pub struct MessageWriter {
    stream: Arc<Mutex<dyn Write + Send>>,
    pub(super) incoming: UnboundedSender<IncomingMessage>,
}

impl MessageWriter {
    /// Also returns the message loop's queue, which receives `Disconnected` if a write fails.
    pub fn new(stream: impl Write + Send + 'static) -> (MessageWriter, UnboundedReceiver<IncomingMessage>) {
        let (incoming, queue) = unbounded();
        (MessageWriter { stream: Arc::new(Mutex::new(stream)), incoming }, queue)
    }

    /// Unlike the library's, this builds no tree of values from `params`.
    pub fn send_notification(&self, method: &str, params: impl Serialize) {
        #[derive(Serialize)]
        struct Message<'a, T> {
            jsonrpc: &'a str,
            method: &'a str,
            params: T,
        }
        self.write_message(&Message { jsonrpc: "2.0", method, params });
    }

    pub(super) fn write_message(&self, message: &impl Serialize) {
        let Ok(body) = serde_json::to_string(message) else { return };
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let mut stream = self.stream.lock().unwrap_or_else(PoisonError::into_inner);
        if stream.write_all(frame.as_bytes()).and_then(|()| stream.flush()).is_err() {
            _ = self.incoming.unbounded_send(IncomingMessage::Disconnected);
        }
    }

    pub(super) fn send_response(&self, method: &str, reply: Option<OutgoingResponse>) {
        match reply {
            Some(OutgoingResponse::Unserialized(response))
                if response.error().is_some_and(|error| error.code == ErrorCode::InternalError) =>
            {
                self.report_panic(method, Some(response.id().clone()));
            }
            Some(reply) => self.write_message(&reply),
            None => {}
        }
    }

    /// The panic message and its source location are already on standard error.
    pub(super) fn report_panic(&self, method: &str, id: Option<Id>) {
        let message = format!("irlens {} failed in {method}; please report this", env!("CARGO_PKG_VERSION"));
        self.send_notification(LogMessage::METHOD, LogMessageParams { typ: MessageType::ERROR, message });
        if let Some(id) = id {
            self.write_message(&Response::from_error(id, Error::internal_error()));
        }
    }
}
