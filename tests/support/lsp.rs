//! An LSP client that runs the `irlens` binary and connects to its standard input and output.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// Makes a test fail if the server hangs.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A client with one current document, whose text it mirrors.
pub struct Client {
    pub process: Child,
    /// The server capabilities from the response to `initialize`.
    pub capabilities: Value,
    /// The response to `workspace/configuration`.
    pub settings: Value,
    pub uri: String,
    pub text: String,
    pub version: i64,
    incoming: Receiver<Value>,
    /// Messages that arrived while the test waited for another.
    pending: VecDeque<Value>,
    last_id: i64,
}

impl Client {
    /// A client with UTF-16 positions, pushed diagnostics, Markdown hovers and disabled actions.
    pub fn start() -> Self {
        Self::start_with(json!({}))
    }

    /// `initialize` is merged into the default parameters of that request.
    pub fn start_with(initialize: Value) -> Self {
        Self::start_with_command(crate::cli::create_command(), initialize)
    }

    /// `command` runs irlens with the arguments that are added to it.
    pub fn start_with_command(mut command: std::process::Command, initialize: Value) -> Self {
        let mut process = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut stdout)).try_for_each(|message| sender.send(message))
        });
        let mut client = Self {
            process,
            capabilities: Value::Null,
            settings: Value::Null,
            uri: String::new(),
            text: String::new(),
            version: 0,
            incoming,
            pending: VecDeque::new(),
            last_id: 0,
        };
        let mut params = json!({"processId": null, "rootUri": null, "capabilities": {"textDocument": {
            "publishDiagnostics": {"versionSupport": true, "relatedInformation": true},
            "hover": {"contentFormat": ["markdown"]},
            "codeAction": {"disabledSupport": true},
        }}});
        merge_json(&mut params, initialize);
        client.capabilities = client.send_request("initialize", params)["capabilities"].take();
        client.send_notification("initialized", json!({}));
        client
    }

    /// Sends arbitrary bytes with a correct `Content-Length` header.
    pub fn send_raw(&mut self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.process.stdin.as_mut().unwrap().write_all(&[header.as_bytes(), body].concat()).unwrap();
    }

    fn send_message(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_raw(message.to_string().as_bytes());
    }

    pub fn send_notification(&mut self, method: &str, params: Value) {
        self.send_message(json!({"method": method, "params": params}));
    }

    /// Returns the whole response, with its `result` or `error`.
    #[track_caller]
    pub fn try_send_request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send_message(json!({"id": id, "method": method, "params": params}));
        self.wait_for_message(|message| message["id"] == id && message.get("method").is_none())
    }

    /// Returns the result of a request that must succeed.
    #[track_caller]
    pub fn send_request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.try_send_request(method, params);
        assert!(response.get("error").is_none(), "{method} failed: {response}");
        response["result"].take()
    }

    /// Sends `textDocument/METHOD` for the current document, with `extra_params` merged into the parameters.
    #[track_caller]
    pub fn send_document_request(&mut self, method: &str, extra_params: Value) -> Value {
        let mut params = json!({"textDocument": {"uri": self.uri}});
        merge_json(&mut params, extra_params);
        self.send_request(&format!("textDocument/{method}"), params)
    }

    /// Sends `textDocument/METHOD` for a byte offset in the current document.
    #[track_caller]
    pub fn send_position_request(&mut self, method: &str, offset: usize) -> Value {
        self.send_document_request(method, json!({"position": self.get_position(offset)}))
    }

    /// Returns the Markdown of the hover at `offset`, or an empty string.
    #[track_caller]
    pub fn get_hover(&mut self, offset: usize) -> String {
        self.send_position_request("hover", offset)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn get_code_actions(&mut self, offset: usize) -> Vec<Value> {
        let params = json!({"range": self.get_range(offset..offset), "context": {"diagnostics": []}});
        self.send_document_request("codeAction", params).as_array().cloned().unwrap_or_default()
    }

    /// Returns the first pending or future message that satisfies `predicate`, and responds to the server's requests.
    #[track_caller]
    pub fn wait_for_message(&mut self, predicate: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.pending.iter().position(&predicate) {
            return self.pending.remove(index).unwrap();
        }
        loop {
            let message =
                self.incoming.recv_timeout(TIMEOUT).expect("timed out waiting for the server, or it has exited");
            if let (Some(id), Some(method)) = (message.get("id"), message.get("method")) {
                let result = if method == "workspace/configuration" { json!([self.settings]) } else { Value::Null };
                self.send_message(json!({"id": id, "result": result}));
            }
            if predicate(&message) {
                return message;
            }
            self.pending.push_back(message);
        }
    }

    /// Whether a message with `method` is pending.
    pub fn has_received(&self, method: &str) -> bool {
        self.pending.iter().any(|message| message["method"] == method)
    }

    /// Opens `text` under a new name, which becomes the current document.
    pub fn open_document(&mut self, text: &str) {
        self.last_id += 1;
        self.open_as(&format!("file:///project/{}.ll", self.last_id), text);
    }

    /// Opens a fixture and returns the offset of its `$0`.
    pub fn open_at_cursor(&mut self, fixture: &str) -> usize {
        let (text, offset) = crate::fixture::extract_cursor(fixture);
        self.open_document(&text);
        offset
    }

    pub fn open_as(&mut self, uri: &str, text: &str) {
        (self.uri, self.text, self.version) = (uri.to_owned(), text.to_owned(), 1);
        let document = json!({"uri": uri, "languageId": "llvm", "version": 1, "text": text});
        self.send_notification("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn close_document(&mut self) {
        self.send_notification("textDocument/didClose", json!({"textDocument": {"uri": self.uri}}));
    }

    /// Replaces the bytes in `range` with `new`.
    pub fn edit_document(&mut self, range: Range<usize>, new: &str) {
        self.version += 1;
        let changes = json!([{"range": self.get_range(range.clone()), "text": new}]);
        let document = json!({"uri": self.uri, "version": self.version});
        self.send_notification("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
        self.text.replace_range(range, new);
    }

    /// Returns the next diagnostics that are published for the current version.
    #[track_caller]
    pub fn wait_for_diagnostics(&mut self) -> Vec<Value> {
        let (uri, version) = (self.uri.clone(), self.version);
        let published = self.wait_for_message(|message| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["uri"] == uri
                && message["params"]["version"] == version
        });
        published["params"]["diagnostics"].as_array().unwrap().clone()
    }

    /// Returns the current text with a `WorkspaceEdit` or a list of `TextEdit`s applied.
    #[track_caller]
    pub fn get_edited_text(&self, edit: &Value) -> String {
        let lists = [edit, &edit["changes"][&self.uri], &edit["documentChanges"][0]["edits"]];
        let edits = lists.into_iter().find_map(Value::as_array).unwrap_or_else(|| panic!("no edits in {edit}"));
        let mut edits: Vec<_> =
            edits.iter().map(|edit| (self.get_byte_range(&edit["range"]), &edit["newText"])).collect();
        edits.sort_by_key(|(range, _)| range.start);
        let mut text = self.text.clone();
        for (range, new) in edits.into_iter().rev() {
            text.replace_range(range, new.as_str().unwrap());
        }
        text
    }

    fn count_code_units(&self, character: char) -> usize {
        if self.capabilities["positionEncoding"] == "utf-8" { character.len_utf8() } else { character.len_utf16() }
    }

    pub fn get_position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column: usize =
            before.rsplit('\n').next().unwrap().chars().map(|character| self.count_code_units(character)).sum();
        json!({"line": before.matches('\n').count(), "character": column})
    }

    pub fn get_range(&self, range: Range<usize>) -> Value {
        json!({"start": self.get_position(range.start), "end": self.get_position(range.end)})
    }

    #[track_caller]
    pub fn get_offset(&self, position: &Value) -> usize {
        let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        let mut offset: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut units = 0;
        while units < column {
            let character = self.text[offset..].chars().next().filter(|&character| character != '\n');
            let character = character.unwrap_or_else(|| panic!("{position} is past the end of its line"));
            (offset, units) = (offset + character.len_utf8(), units + self.count_code_units(character));
        }
        offset
    }

    /// Converts an LSP range to byte offsets.
    #[track_caller]
    pub fn get_byte_range(&self, range: &Value) -> Range<usize> {
        self.get_offset(&range["start"])..self.get_offset(&range["end"])
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Both fail only if the server has already exited.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn read_message(stdout: &mut BufReader<ChildStdout>) -> Option<Value> {
    let headers: Vec<String> = stdout.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|header| header.strip_prefix("Content-Length: "))?.parse().ok()?;
    let mut body = vec![0; length];
    stdout.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

fn merge_json(target: &mut Value, source: Value) {
    match (target, source) {
        (Value::Object(target), Value::Object(source)) => {
            source.into_iter().for_each(|(key, value)| merge_json(target.entry(key).or_insert(Value::Null), value));
        }
        (target, source) => *target = source,
    }
}
