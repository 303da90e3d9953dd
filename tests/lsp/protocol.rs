//! The language server, through the real binary.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use irlens_tests::fixture::{DRAIN, find_offset};
use irlens_tests::llvm;
use irlens_tests::lsp::Client;
use serde_json::{Value, json};

const RULE: &str = "rotate-in-coroutine";
const INVALID: &str = "define i32 @f() {\r\n  /* 😀é */ ret i32 %missing\r\n}\r\n";

fn find_by_code<'a>(diagnostics: &'a [Value], code: &str) -> Option<&'a Value> {
    diagnostics.iter().find(|diagnostic| diagnostic["code"] == code)
}

fn find_by_title(actions: Vec<Value>, title: &str) -> Option<Value> {
    actions.into_iter().find(|action| action["title"] == title)
}

fn start_with_capabilities(capabilities: Value) -> Client {
    Client::start_with(json!({"capabilities": capabilities}))
}

#[test]
fn a_blocked_transform_has_a_diagnostic_a_hover_and_an_action() {
    let mut client = Client::start();
    client.open_document(DRAIN);
    let diagnostics = client.wait_for_diagnostics();
    let warning = find_by_code(&diagnostics, RULE).unwrap();
    let offset = find_offset(DRAIN, "%address =");
    assert_eq!((client.get_byte_range(&warning["range"]).start, &warning["severity"]), (offset, &json!(2)));
    assert_eq!(warning["relatedInformation"][0]["location"]["uri"], client.uri);

    let hover = client.get_hover(offset);
    assert!(
        ["**Rotate loop**", "`%state` (line 16)", "thread", RULE].iter().all(|text| hover.contains(text)),
        "{hover}"
    );
    assert_eq!(hover.matches(RULE).count(), 1, "{hover}");

    let action = find_by_title(client.get_code_actions(find_offset(DRAIN, "call void @work")), "Rotate loop").unwrap();
    assert_eq!(action["kind"], "refactor.rewrite");
    let rotated = client.get_edited_text(&action["edit"]);
    llvm::assert_valid(&rotated);
    assert_eq!(rotated.matches("call ptr @llvm.threadlocal.address").count(), 2);
}

#[test]
fn a_hover_describes_applicable_transforms() {
    let mut client = Client::start();
    let text = DRAIN.replace("entry:\n", "entry:\n  %slot = alloca i32\n  store i32 0, ptr %slot\n");
    client.open_document(&text);
    for (needle, title) in
        [("head:", "**Rotate loop**"), ("br i1", "**Rotate loop**"), ("alloca", "**Promote alloca**")]
    {
        let hover = client.get_hover(find_offset(&text, needle));
        assert!(hover.contains(title), "{needle}: {hover}");
    }
}

#[test]
fn a_blocked_action_requires_disabled_support() {
    let text = "declare void @use(ptr)\ndefine void @f() {\n  %slot = alloca i32\n  call void @use(ptr %slot)\n  ret void\n}\n";
    for supported in [true, false] {
        let mut client =
            start_with_capabilities(json!({"textDocument": {"codeAction": {"disabledSupport": supported}}}));
        client.open_document(text);
        let action = find_by_title(client.get_code_actions(find_offset(text, "alloca")), "Promote alloca");
        assert_eq!(
            action.map(|action| action["disabled"]["reason"].is_string() && action["edit"].is_null()),
            supported.then_some(true)
        );
    }
}

#[test]
fn actions_are_filtered_by_kind() {
    let mut client = Client::start();
    client.open_document(DRAIN);
    let offset = find_offset(DRAIN, "%left =");
    for (only, is_offered) in
        [("refactor", true), ("refactor.rewrite", true), ("quickfix", false), ("refactor.re", false)]
    {
        let actions = client.send_document_request(
            "codeAction",
            json!({"range": client.get_range(offset..offset), "context": {"diagnostics": [], "only": [only]}}),
        );
        assert_eq!(find_by_title(actions.as_array().unwrap().clone(), "Rotate loop").is_some(), is_offered, "{only}");
    }
}

#[test]
fn run_all_in_a_long_function_requires_its_header_or_resolve_support() {
    let text = DRAIN.replace("exit:", &format!("exit: ; {}", "x".repeat(20_000)));
    let is_offered = |client: &mut Client, needle: &str| {
        client.open_document(&text);
        let titles: Vec<_> = client
            .get_code_actions(find_offset(&text, needle))
            .iter()
            .map(|action| action["title"].to_string())
            .collect();
        assert!(titles.iter().any(|title| title.contains("Rotate loop")));
        titles.iter().any(|title| title.contains("Run all"))
    };
    let mut eager = Client::start();
    assert!(is_offered(&mut eager, "@drain") && !is_offered(&mut eager, "%left ="));
    let mut resolving =
        start_with_capabilities(json!({"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}}));
    assert!(is_offered(&mut resolving, "%left ="));
}

#[test]
fn an_assumption_is_offered_but_never_preferred() {
    let text = "declare void @may_throw() memory(none)\n\
        define void @f(ptr %sum, i1 %more) {\nentry:\n  br label %loop\nloop:\n  %old = load i32, ptr %sum\n  \
        %new = add i32 %old, 1\n  store i32 %new, ptr %sum\n  call void @may_throw()\n  \
        br i1 %more, label %loop, label %exit\nexit:\n  ret void\n}\n";
    let mut client = Client::start();
    client.open_document(text);
    let offset = find_offset(text, "store");
    assert!(client.get_hover(offset).contains("nounwind"));
    let actions = client.get_code_actions(offset);
    let assumption =
        actions.iter().find(|action| action["title"].to_string().to_lowercase().contains("assum")).unwrap();
    assert!(
        assumption["isPreferred"].is_null() && client.get_edited_text(&assumption["edit"]).contains("nounwind"),
        "{assumption}"
    );
}

#[test]
fn an_action_is_resolved_for_its_own_version_only() {
    let resolving = json!({"codeAction": {"dataSupport": true, "resolveSupport": {"properties": ["edit"]}}});
    let mut client = start_with_capabilities(
        json!({"textDocument": resolving, "workspace": {"workspaceEdit": {"documentChanges": true}}}),
    );
    client.open_document(DRAIN);
    let action = find_by_title(client.get_code_actions(find_offset(DRAIN, "%left =")), "Rotate loop").unwrap();
    assert!(action["edit"].is_null());
    let resolved = client.send_request("codeAction/resolve", action.clone());
    assert_eq!(resolved["edit"]["documentChanges"][0]["textDocument"]["version"], 1);
    assert_ne!(client.get_edited_text(&resolved["edit"]), DRAIN);

    client.edit_document(0..0, "\n");
    assert_eq!(client.try_send_request("codeAction/resolve", action.clone())["error"]["code"], -32801);
    client.close_document();
    client.open_as(&client.uri.clone(), DRAIN);
    assert_eq!(client.try_send_request("codeAction/resolve", action)["error"]["code"], -32801);
}

#[test]
fn edits_and_diagnostics_agree_in_both_encodings() {
    for encoding in ["utf-8", "utf-16"] {
        let mut client = start_with_capabilities(json!({"general": {"positionEncodings": [encoding]}}));
        assert_eq!(client.capabilities["positionEncoding"], encoding);
        client.open_document(INVALID);
        let diagnostics = client.wait_for_diagnostics();
        let range = client.get_byte_range(&diagnostics[0]["range"]);
        assert_eq!(&INVALID[range.clone()], "%missing");
        client.edit_document(range, "7 ; 😀");
        assert_eq!(json!(client.wait_for_diagnostics()), json!([]));
    }
}

#[test]
fn a_burst_of_edits_is_applied_in_order() {
    let mut client = Client::start();
    client.open_document("");
    for (offset, character) in INVALID.replace('\r', "").char_indices() {
        client.edit_document(offset..offset, &character.to_string());
    }
    let diagnostics = client.wait_for_diagnostics();
    assert_eq!((diagnostics.len(), &client.text[client.get_byte_range(&diagnostics[0]["range"])]), (1, "%missing"));
}

#[test]
fn a_large_document_gets_partial_then_full_diagnostics() {
    let mut client = Client::start();
    client.open_document(&format!("declare void @f()\n@g = global ptr @f\n; {}\n", "x".repeat(2 << 20)));
    assert_eq!(client.wait_for_diagnostics().len(), 0);
    client.edit_document(14..14, "x");
    assert_eq!(client.wait_for_diagnostics().len(), 0);
    assert_eq!(client.wait_for_diagnostics()[0]["code"], "undefined-name");
}

#[test]
fn excess_diagnostics_are_truncated_with_a_notice() {
    let mut client = Client::start();
    client.open_document(&(0..1200).map(|n| format!("@g{n} = global ptr @gone{n}\n")).collect::<String>());
    let diagnostics = client.wait_for_diagnostics();
    assert!(diagnostics.len() == 1001 && diagnostics[1000]["message"].as_str().unwrap().contains("1000 of 1200"));
}

#[test]
fn diagnostics_are_pulled_or_pushed_but_never_both() {
    assert!(Client::start().capabilities["diagnosticProvider"].is_null());
    let mut client = start_with_capabilities(
        json!({"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": true}}}),
    );
    assert!(client.capabilities["diagnosticProvider"].is_object());
    client.open_document(INVALID);
    assert_eq!(client.send_document_request("diagnostic", json!({}))["items"][0]["code"], "undefined-name");
    client.send_notification(
        "workspace/didChangeConfiguration",
        json!({"settings": {"irlens": {"rules": {"undefined-name": "off"}}}}),
    );
    client.wait_for_message(|message| message["method"] == "workspace/diagnostic/refresh");
    assert_eq!(client.send_document_request("diagnostic", json!({})), json!({"kind": "full", "items": []}));
    assert!(!client.has_received("textDocument/publishDiagnostics"));
}

#[test]
fn settings_take_effect_at_once() {
    let mut client = Client::start_with(json!({
        "initializationOptions": {"rules": {RULE: "error"}},
        "capabilities": {"workspace": {"configuration": true}},
    }));
    client.wait_for_message(|message| message["method"] == "workspace/configuration");
    client.open_document(DRAIN);
    assert_eq!(find_by_code(&client.wait_for_diagnostics(), RULE).unwrap()["severity"], 1);

    client.settings = json!({"rules": {RULE: "off", "no-such-rule": "off"}});
    client.send_notification("workspace/didChangeConfiguration", json!({"settings": null}));
    assert_eq!(find_by_code(&client.wait_for_diagnostics(), RULE), None);
    let notification = client.wait_for_message(|message| message["method"] == "window/showMessage");
    assert!(notification.to_string().contains("no-such-rule"));
}

#[test]
fn closing_clears_the_diagnostics() {
    let mut client = Client::start();
    client.open_document(INVALID);
    client.wait_for_diagnostics();
    client.close_document();
    assert_eq!(
        client.wait_for_message(|message| message["method"] == "textDocument/publishDiagnostics")["params"]["diagnostics"],
        json!([])
    );
    assert_eq!(client.send_position_request("hover", 0), Value::Null);
}

#[test]
fn malformed_messages_get_errors_and_the_server_continues() {
    let mut client = Client::start();
    let nested = "[".repeat(100_000);
    let bodies: [(&[u8], i64); 7] = [
        (nested.as_bytes(), -32700),
        (b"{", -32700),
        (b"", -32700),
        (b"[1]", -32600),
        (br#"{"jsonrpc":"2.0","id":"a","method":7}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":"b","method":"no/such"}"#, -32601),
        (br#"{"jsonrpc":"2.0","id":"c","method":"textDocument/hover","params":{"position":1}}"#, -32602),
    ];
    for (body, code) in bodies {
        client.send_raw(body);
        assert_eq!(client.wait_for_message(|message| message.get("error").is_some())["error"]["code"], code);
    }
    for header in ["Content-Type: none\r\n\r\n", "Content-Length: many\r\n\r\n", "Content-Length: 1\r\n\r\n{}"] {
        client.process.stdin.as_mut().unwrap().write_all(header.as_bytes()).unwrap();
        assert_eq!(client.wait_for_message(|message| message.get("error").is_some())["error"]["code"], -32700);
    }
    client.send_raw(br#"{"jsonrpc":"2.0","id":99,"result":null}"#);
    client.send_notification(
        "textDocument/didChange",
        json!({"textDocument": {"uri": "file:///unknown.ll", "version": 2}, "contentChanges": [{"text": ""}]}),
    );
    client.send_notification("$/cancelRequest", json!({"id": 12345}));
    client.open_document(INVALID);
    assert_eq!(client.wait_for_diagnostics().len(), 1);
}

#[test]
fn half_a_surrogate_pair_counts_as_one_unit() {
    let mut client = Client::start();
    let text = r#"/* \ud800 \\ud800 \ud83d\ude00 */ @g = global ptr @gone"#;
    let open = format!(
        r#"{{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{{"textDocument":{{"uri":"untitled:1","languageId":"llvm","version":1,"text":"{text}"}}}}}}"#
    );
    client.send_raw(open.as_bytes());
    (client.uri, client.version) = ("untitled:1".to_owned(), 1);
    assert_eq!(
        client.wait_for_diagnostics()[0]["range"]["start"]["character"],
        r"/* ? \ud800 ?? */ @g = global ptr ".len()
    );
}

#[test]
fn equivalent_uris_identify_the_same_document() {
    let mut client = Client::start();
    client.open_as("file:///c%3A/a b/[é].ll", DRAIN);
    client.uri = "file:///c%3A/a%20b/%5B%C3%A9%5D.ll".to_owned();
    assert!(find_by_code(&client.wait_for_diagnostics(), RULE).is_some());
    client.uri = "file:///c:/a b/[é].ll".to_owned();
    assert!(client.get_hover(find_offset(DRAIN, "%address =")).contains(RULE));
}

#[test]
fn positions_past_the_end_are_clamped() {
    let mut client = Client::start();
    client.open_document("@g = global i8\r\n");
    let (far, past_line) = (json!({"line": 4_000_000_000u32, "character": 9}), json!({"line": 0, "character": 999}));
    client.send_document_request("hover", json!({"position": far}));
    client.send_document_request(
        "codeAction",
        json!({"range": {"start": far, "end": past_line}, "context": {"diagnostics": []}}),
    );
    let changes = json!([{"range": {"start": past_line, "end": past_line}, "text": " 0"}, {"range": {"start": far, "end": far}, "text": "@h = global ptr @g"}]);
    client.version = 2;
    client.send_notification(
        "textDocument/didChange",
        json!({"textDocument": {"uri": client.uri, "version": 2}, "contentChanges": changes}),
    );
    assert_eq!(json!(client.wait_for_diagnostics()), json!([]));
}

/// Waits up to 60 seconds, so that a server that does not exit fails the test.
fn wait_for_exit(server: &mut Child) -> Option<i32> {
    let mut polls = (0..6000).map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        server.try_wait().unwrap()
    });
    polls.find_map(|status| status).expect("timed out waiting for the server to exit").code()
}

#[test]
fn the_server_exits_with_its_client() {
    let get_exit_status = |disconnect: fn(&mut Client)| {
        let mut client = Client::start();
        client.open_document(DRAIN);
        let stdin_kept_open = {
            disconnect(&mut client);
            client.process.stdin.take()
        };
        let status = wait_for_exit(&mut client.process);
        drop(stdin_kept_open);
        status
    };
    fn send_exit(client: &mut Client) {
        client.send_notification("exit", Value::Null);
    }
    fn shut_down(client: &mut Client) {
        client.send_request("shutdown", Value::Null);
        send_exit(client);
    }
    assert_eq!(
        [get_exit_status(shut_down), get_exit_status(send_exit), get_exit_status(|client| client.process.stdin = None)],
        [Some(0), Some(1), Some(1)]
    );
}

#[test]
fn the_server_exits_when_its_output_is_closed() {
    let mut server = irlens_tests::cli::create_command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    server.stdout = None;
    server.stdin.as_mut().unwrap().write_all(b"Content-Length: 1\r\n\r\n{").unwrap();
    assert_eq!(wait_for_exit(&mut server), Some(1));
}

#[cfg(unix)]
#[test]
fn the_server_exits_with_the_client_process_only_if_that_was_visible() {
    let mut editor = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let initialize = json!({"processId": editor.id()});
    let mut client = Client::start_with(initialize.clone());
    editor.wait().unwrap();
    let mut in_container = Client::start_with(initialize);
    assert_eq!(wait_for_exit(&mut client.process), Some(1));
    in_container.open_document(INVALID);
    assert_eq!(in_container.wait_for_diagnostics().len(), 1);
}

#[test]
fn rule_pages_are_served() {
    let mut client = Client::start();
    assert!(client.send_request("irlens/rules", json!({})).as_array().unwrap().iter().any(|rule| rule["id"] == RULE));
    assert!(
        client
            .send_request("irlens/explain", json!({"rule": RULE}))
            .as_str()
            .unwrap()
            .starts_with("# rotate-in-coroutine")
    );
    assert_eq!(client.try_send_request("irlens/explain", json!({"rule": "none"}))["error"]["code"], -32602);
}
