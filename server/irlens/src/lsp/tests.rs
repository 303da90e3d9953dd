//! The real server, with requests added that panic or never end, which no input is known to cause.

use std::io::{BufReader, PipeReader, PipeWriter, Read, Write, pipe};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::unbounded;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{MessageType, TextDocumentIdentifier};

use super::protocol::DocumentSnapshot;
use super::server::Server;
use super::transport::{MessageWriter, read_content_length, run_server};

const URI: &str = "file:///a.ll";
const SOURCE: &str =
    "define i32 @f(i32 %x) {\n  ret i32 %x\n}\ndefine void @g() {\n  call i32 @f(i32 1)\n  ret void\n}\n";
/// Exists only so that a server that hangs fails the test.
const TIMEOUT: Duration = Duration::from_secs(60);

async fn panic_in_worker(server: &Server, document: TextDocumentIdentifier) -> Result<()> {
    server.with_snapshot(&document.uri, |_| panic!("on purpose")).await
}

async fn panic_in_handler(_: &Server, _: TextDocumentIdentifier) -> Result<()> {
    panic!("on purpose")
}

/// Occupies every thread of the pool, as the check of a large file does, until the next edit.
async fn saturate_thread_pool(server: &Server, document: TextDocumentIdentifier) -> Result<()> {
    let threads = rayon::current_num_threads();
    let (started, mut starts) = unbounded();
    let work = server.with_snapshot(&document.uri, move |current| {
        current.par_map(&vec![(); threads * 4], |snapshot, ()| {
            _ = started.unbounded_send(());
            loop {
                snapshot.unwind_if_cancelled();
                std::thread::sleep(Duration::from_millis(1));
            }
        });
    });
    let notify_client = async {
        (&mut starts).take(threads).count().await;
        server.client.show_message(MessageType::INFO, "every thread is busy").await;
    };
    futures::join!(work, notify_client).0
}

/// Notifies the client when it starts and when it stops.
async fn spin_until_cancelled(server: &Server, document: TextDocumentIdentifier) -> Result<()> {
    let ((started, mut starts), client) = (unbounded(), server.client.clone());
    tokio::spawn(async move {
        starts.next().await;
        client.show_message(MessageType::INFO, "started").await;
        starts.next().await;
        client.show_message(MessageType::INFO, "stopped").await;
    });
    let work = move |current: &DocumentSnapshot| {
        _ = started.unbounded_send(());
        loop {
            current.unwind_if_cancelled();
            std::thread::sleep(Duration::from_millis(1));
        }
    };
    server.with_snapshot(&document.uri, work).await
}

struct TestClient {
    input: PipeWriter,
    incoming: Receiver<Value>,
    /// Messages that have arrived and that no test has waited for yet.
    pending_messages: Vec<Value>,
}

impl TestClient {
    fn start_server() -> TestClient {
        let ((from_client, input), (output, to_client)) = (pipe().unwrap(), pipe().unwrap());
        std::thread::spawn(move || {
            let output = MessageWriter::new(to_client);
            let service = crate::lsp::create_service(output.0.clone())
                .custom_method("panicInWork", panic_in_worker)
                .custom_method("panicInHandler", panic_in_handler)
                .custom_method("occupyPool", saturate_thread_pool)
                .custom_method("spin", spin_until_cancelled);
            run_server(service, from_client, output).unwrap()
        });
        let (sender, incoming) = channel();
        let mut output = BufReader::new(output);
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|message| sender.send(message))
        });
        let mut client = TestClient { input, incoming, pending_messages: Vec::new() };
        client.send_request("initialize", json!({"capabilities": {}}));
        let document = json!({"uri": URI, "languageId": "llvm", "version": 1, "text": SOURCE});
        client.send_message(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}));
        client.wait_for_message("method", "textDocument/publishDiagnostics");
        client
    }

    fn send_message(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        write!(self.input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn wait_for_message(&mut self, key: &str, value: &str) -> Value {
        loop {
            if let Some(index) = self.pending_messages.iter().position(|message| message[key] == value) {
                return self.pending_messages.remove(index);
            }
            self.pending_messages.push(
                self.incoming.recv_timeout(TIMEOUT).expect("timed out waiting for a message, or the server exited"),
            );
        }
    }

    /// The method is also the id.
    fn send_request(&mut self, method: &str, params: Value) -> Value {
        self.send_message(json!({"id": method, "method": method, "params": params}));
        self.wait_for_message("id", method)
    }

    fn assert_hover_succeeds(&mut self) {
        for (line, character) in [(1, 11), (4, 12)] {
            let params = json!({"textDocument": {"uri": URI}, "position": {"line": line, "character": character}});
            let hover = self.send_request("textDocument/hover", params);
            assert!(hover["result"]["contents"].to_string().contains("i32"), "{hover}");
        }
    }

    fn assert_edit_updates_diagnostics(&mut self) {
        let changes = json!([{"text": SOURCE.replace("ret i32 %x", "ret i32 %y")}]);
        let params = json!({"textDocument": {"uri": URI, "version": 2}, "contentChanges": changes});
        self.send_message(json!({"method": "textDocument/didChange", "params": params}));
        let published = self.wait_for_message("method", "textDocument/publishDiagnostics");
        assert_eq!(published["params"]["diagnostics"][0]["code"], "undefined-name");
    }

    fn start_nonterminating_request(&mut self, method: &str) {
        self.send_message(json!({"id": "endless", "method": method, "params": {"uri": URI}}));
        self.wait_for_message("method", "window/showMessage");
    }
}

fn read_message(output: &mut BufReader<PipeReader>) -> Option<Value> {
    let length = read_content_length(output)??;
    serde_json::from_reader(output.take(length)).ok()
}

#[test]
fn panic_fails_only_its_request_and_is_logged() {
    for method in ["panicInWork", "panicInHandler"] {
        let mut client = TestClient::start_server();
        assert_eq!(client.send_request(method, json!({"uri": URI}))["error"]["code"], -32603);
        let expected = format!("irlens {} failed in {method}", env!("CARGO_PKG_VERSION"));
        while !client.wait_for_message("method", "window/logMessage").to_string().contains(&expected) {}
        client.assert_hover_succeeds();
        client.assert_edit_updates_diagnostics();
    }
}

#[test]
fn slow_request_does_not_block_hover_and_is_cancelled_by_an_edit() {
    let mut client = TestClient::start_server();
    client.start_nonterminating_request("occupyPool");
    client.assert_hover_succeeds();
    client.assert_edit_updates_diagnostics();
    assert_eq!(client.wait_for_message("id", "endless")["error"]["code"], -32801);
}

#[test]
fn cancelled_request_gets_a_response_and_stops_its_worker() {
    let mut client = TestClient::start_server();
    client.start_nonterminating_request("spin");
    client.send_message(json!({"method": "$/cancelRequest", "params": {"id": "endless"}}));
    assert_eq!(client.wait_for_message("id", "endless")["error"]["code"], -32800);
    assert_eq!(client.wait_for_message("method", "window/showMessage")["params"]["message"], "stopped");
}
