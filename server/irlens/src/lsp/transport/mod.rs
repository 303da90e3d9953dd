//! The loop that reads the client's messages and dispatches them to the server.
//!
//! The library's own loop ends at the first message that it cannot decode, and keeps a buffer as large as the
//! largest file ever opened. This one responds with an error and continues.

mod output;
mod serialized_response;

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender};
use futures::{FutureExt, SinkExt, StreamExt};
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Id, Response};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService, LspServiceBuilder};
use tower_service::Service;

use self::output::IncomingMessage;
pub use self::output::MessageWriter;
use self::serialized_response::await_response;
pub use self::serialized_response::set_serialized_result;
use super::protocol::uri;

/// After this many bytes without a `Content-Length`, the input is assumed not to be LSP.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// JSON's escapes make a message somewhat longer than the text in it.
const MAX_MESSAGE_BYTES: u64 = 2 * irlens_check::MAX_FILE_BYTES as u64;

/// Serves until `exit` or the end of the client, and returns whether `shutdown` came first.
pub fn run_server<S: LanguageServer>(
    service: LspServiceBuilder<S>,
    input: impl Read + Send + 'static,
    output: (MessageWriter, UnboundedReceiver<IncomingMessage>),
) -> io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(crate::STACK_SIZE_BYTES)
        .build()?;
    let was_shut_down = runtime.block_on(run_message_loop(service.finish(), input, output));
    runtime.shutdown_background();
    Ok(was_shut_down)
}

async fn run_message_loop<S: LanguageServer>(
    (mut service, socket): (LspService<S>, ClientSocket),
    input: impl Read + Send + 'static,
    (output, mut incoming): (MessageWriter, UnboundedReceiver<IncomingMessage>),
) -> bool {
    let sender = output.incoming.clone();
    std::thread::spawn(move || {
        read_messages(BufReader::new(input), &sender);
        _ = sender.unbounded_send(IncomingMessage::Disconnected);
    });
    let (requests, mut responses) = socket.split();
    let to_client = output.clone();
    tokio::spawn(requests.map(move |request| to_client.write_message(&request)).collect::<()>());

    let mut was_shut_down = false;
    while let Some(message) = incoming.next().await {
        match message {
            IncomingMessage::Disconnected => break,
            IncomingMessage::Malformed(id, error) => output.write_message(&Response::from_error(id, error)),
            IncomingMessage::Response(response) => _ = responses.send(response).await,
            IncomingMessage::Request(request) if request.method() == "exit" => break,
            IncomingMessage::Request(request) => {
                was_shut_down |= request.method() == "shutdown";
                #[cfg(unix)]
                if request.method() == "initialize" {
                    watch_client_process(request.params(), output.incoming.clone());
                }
                if std::future::poll_fn(|context| service.poll_ready(context)).await.is_err() {
                    break;
                }
                let (id, method, output) = (request.id().cloned(), request.method().to_owned(), output.clone());
                let handler = await_response(service.call(request).map(|response| response.ok().flatten()));
                let handler = std::panic::AssertUnwindSafe(handler).catch_unwind();
                let mut task = Box::pin(handler.map(move |outcome| match outcome {
                    Ok(reply) => output.send_response(&method, reply),
                    Err(_) => output.report_panic(&method, id),
                }));
                // Each handler runs up to its first `.await` before the next message is read, so edits keep their order.
                if futures::poll!(&mut task).is_pending() {
                    tokio::spawn(task);
                }
            }
        }
    }
    was_shut_down
}

/// Another child of a crashed editor may hold the pipe open, so the editor's process is watched too. One that cannot
/// be seen from the start, as from inside a container, is not.
#[cfg(unix)]
fn watch_client_process(initialize: Option<&Value>, incoming: UnboundedSender<IncomingMessage>) -> Option<()> {
    let id = initialize?["processId"].as_u64()?;
    let process = rustix::process::Pid::from_raw(id.try_into().ok()?)?;
    let exists = move || rustix::process::test_kill_process(process) != Err(rustix::io::Errno::SRCH);
    exists().then(|| {
        tokio::spawn(async move {
            while exists() {
                tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            }
            _ = incoming.unbounded_send(IncomingMessage::Disconnected);
        });
    })
}

fn read_messages(mut input: impl BufRead, sender: &UnboundedSender<IncomingMessage>) -> Option<()> {
    let reject = |reason: &'static str| {
        let error = Error { message: reason.into(), ..Error::parse_error() };
        sender.unbounded_send(IncomingMessage::Malformed(Id::Null, error)).ok()
    };
    loop {
        let mut headers = (&mut input).take(MAX_HEADER_BYTES);
        let length = loop {
            match read_content_length(&mut headers) {
                Some(Some(length)) => break length,
                Some(None) => reject("a message has no Content-Length")?,
                None if headers.limit() > 0 => return None,
                None => {
                    _ = writeln!(
                        io::stderr(),
                        "error: the input is not the Language Server Protocol; see `irlens --help`"
                    );
                    return None;
                }
            }
        };
        let mut body = Vec::new();
        if length <= MAX_MESSAGE_BYTES && body.try_reserve_exact(length as usize).is_ok() {
            (&mut input).take(length).read_to_end(&mut body).ok()?;
            sender.unbounded_send(decode_message(&body)).ok()?;
        } else {
            reject("a message is larger than 2 GiB, or than the memory that is left")?;
            io::copy(&mut (&mut input).take(length), &mut io::sink()).ok()?;
        }
    }
}

/// The length that the next header announces, if it does; `None` at the end of the input.
pub(super) fn read_content_length(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut has_begun) = (None, false);
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if line.trim().is_empty() && has_begun {
            return Some(length);
        }
        has_begun |= !line.trim().is_empty();
        // After a wrong length the rest of that message precedes the next header on its line.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        }
    }
}

fn decode_message(body: &[u8]) -> IncomingMessage {
    let parsed = serde_json::from_slice::<Value>(body)
        .or_else(|_| serde_json::from_str(&replace_lone_surrogates(String::from_utf8_lossy(body))));
    let Ok(mut message) = parsed else { return IncomingMessage::Malformed(Id::Null, Error::parse_error()) };
    let id = message.get("id").and_then(|id| serde_json::from_value(id.clone()).ok()).unwrap_or(Id::Null);
    let decoded = if message.get("method").is_some() {
        message.get_mut("params").into_iter().for_each(uri::escape_uris);
        serde_json::from_value(message).map(IncomingMessage::Request)
    } else {
        serde_json::from_value(message).map(IncomingMessage::Response)
    };
    decoded.unwrap_or_else(|_| IncomingMessage::Malformed(id, Error::invalid_request()))
}

/// Editors send half a surrogate pair if their buffer holds one. U+FFFD takes as many UTF-16 units.
fn replace_lone_surrogates(json: Cow<'_, str>) -> String {
    let mut json = json.into_owned();
    let unit = |json: &str, at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut at = 0;
    while let Some(distance) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += distance;
        match (unit(&json, at), unit(&json, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => json.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    json
}
