//! Measures the server through the protocol. The times include the client's parsing of the JSON.

use irlens_tests::lsp::Client;
use serde_json::{Value, json};

use crate::{Times, measure_milliseconds};

const MAX_RUN_COUNT: usize = 5;

/// Returns the median of up to [`MAX_RUN_COUNT`] runs within two seconds.
fn compute_median(mut measure: impl FnMut() -> f64) -> f64 {
    let mut times = Vec::new();
    while times.len() < MAX_RUN_COUNT && times.iter().sum::<f64>() < 2000.0 {
        times.push(measure());
    }
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Inserts `inserted` at `position` and deletes it again. Returns the time of the insertion and the following `wait`.
fn measure_keystroke(client: &mut Client, position: &Value, inserted: &str, wait: impl Fn(&mut Client)) -> f64 {
    let end =
        json!({"line": position["line"], "character": position["character"].as_u64().unwrap() + inserted.len() as u64});
    let mut change = |end: &Value, text: &str| {
        client.version += 1;
        let changes = json!([{"range": {"start": position, "end": end}, "text": text}]);
        let params = json!({"textDocument": {"uri": client.uri, "version": client.version}, "contentChanges": changes});
        measure_milliseconds(|| {
            client.send_notification("textDocument/didChange", params);
            wait(client)
        })
    };
    compute_median(|| [change(position, inserted), change(&end, "")][0])
}

pub fn measure_requests(text: &str) -> Times {
    let mut client = Client::start_with(
        json!({"initializationOptions": {"renumber": {"onSave": true, "whileTyping": true}}, "capabilities": {"textDocument": {
            "codeAction": {"resolveSupport": {"properties": ["edit"]}},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        }}}),
    );
    // The response to a pull arrives once the whole file is checked.
    let opening = measure_milliseconds(|| {
        client.open_document(text);
        client.send_document_request("diagnostic", json!({}))
    });
    let mut times = vec![
        ("open, until all diagnostics", opening),
        ("server after opening, peak MB", get_memory_megabytes(&client, "VmHWM:")),
    ];

    let middle = text.floor_char_boundary(text.len() / 2);
    let find_near_middle = |needle: &str| {
        Some(text[middle..].find(needle).map(|at| middle + at).or_else(|| text.rfind(needle))? + needle.len())
    };
    let value = find_near_middle(" = add i32 %").or_else(|| find_near_middle(", ptr %")).unwrap();
    let callee = find_near_middle("call void @").unwrap();
    let line = client.get_position(value)["line"].as_u64().unwrap();
    let screen =
        json!({"start": {"line": line.saturating_sub(40), "character": 0}, "end": {"line": line + 40, "character": 0}});
    let options = json!({"tabSize": 2, "insertSpaces": true});
    let [on_value, on_callee] = [value, callee].map(|offset| json!({"position": client.get_position(offset)}));
    let add_param =
        |base: &Value, key: &str, value_to_add: Value| json!({"position": base["position"], key: value_to_add});
    let include_declaration = || json!({"includeDeclaration": true});
    let tokens = json!({"previousResultId": client.send_document_request("semanticTokens/full", json!({}))["resultId"].as_str().unwrap_or("")});
    let cursor = json!({"start": on_value["position"], "end": on_value["position"]});
    for (title, method, params) in [
        ("hover", "hover", on_value.clone()),
        ("definition", "definition", on_value.clone()),
        ("references of a value", "references", add_param(&on_value, "context", include_declaration())),
        ("references of a function", "references", add_param(&on_callee, "context", include_declaration())),
        ("highlights", "documentHighlight", on_value.clone()),
        ("completion of a value", "completion", on_value.clone()),
        ("completion of a function", "completion", on_callee.clone()),
        (
            "signature help",
            "signatureHelp",
            json!({"position": client.get_position(callee + text[callee..].find('(').unwrap() + 1)}),
        ),
        ("code actions", "codeAction", json!({"range": cursor, "context": {"diagnostics": []}})),
        ("rename of a value", "rename", add_param(&on_value, "newName", json!("renamed"))),
        ("call hierarchy", "prepareCallHierarchy", on_callee.clone()),
        ("selection ranges", "selectionRange", json!({"positions": [on_value["position"]]})),
        ("semantic tokens of a screen", "semanticTokens/range", json!({"range": screen})),
        ("inlay hints of a screen", "inlayHint", json!({"range": screen})),
        ("formatting of a screen", "rangeFormatting", json!({"range": screen, "options": options})),
        ("semantic tokens of the file", "semanticTokens/full", json!({})),
        ("semantic tokens, as a delta", "semanticTokens/full/delta", tokens),
        ("formatting of the file", "formatting", json!({"options": options})),
        ("renumbering on save", "willSaveWaitUntil", json!({"reason": 1})),
        (
            "renumbering while typing",
            "onTypeFormatting",
            json!({"position": on_value["position"], "ch": "\n", "options": options}),
        ),
        ("code lenses", "codeLens", json!({})),
        ("outline", "documentSymbol", json!({})),
        ("folds", "foldingRange", json!({})),
    ] {
        times.push((
            title,
            compute_median(|| measure_milliseconds(|| client.send_document_request(method, params.clone()))),
        ));
    }
    let function = json!({"item": client.send_document_request("prepareCallHierarchy", on_value.clone())[0]});
    let location = add_param(&on_value, "textDocument", json!({"uri": client.uri}));
    let actions = client.send_document_request("codeAction", json!({"range": cursor, "context": {"diagnostics": []}}));
    let action = actions.as_array().unwrap().iter().find(|action| action.get("data").is_some());
    for (title, method, params) in [
        ("workspace symbols", "workspace/symbol", Some(json!({"query": "work"}))),
        ("incoming calls", "callHierarchy/incomingCalls", Some(function.clone())),
        ("outgoing calls", "callHierarchy/outgoingCalls", Some(function)),
        ("resolving an action", "codeAction/resolve", action.cloned()),
        ("graph", "irlens/graph", Some(location.clone())),
        ("frame view", "irlens/frame", Some(location.clone())),
        ("list of passes", "irlens/passes", Some(location)),
    ] {
        // An error response, such as for a graph that is too large, is measured too.
        times.extend(params.map(|params| {
            (title, compute_median(|| measure_milliseconds(|| client.try_send_request(method, params.clone()))))
        }));
    }

    for (title, offset, inserted) in [
        ("keystroke in a body", Some(value), "z"),
        ("keystroke in a signature", find_near_middle("\ndeclare "), "cc 9 "),
        ("keystroke in a type", find_near_middle(" = type { "), "i8, "),
        ("keystroke in an attribute group", find_near_middle("\nattributes #0 = { "), "cold "),
        ("keystroke in metadata", find_near_middle(" = !{"), "null, "),
        ("`{` at the top", Some(0), "{"),
        ("`\"` at the top", Some(0), "\""),
    ] {
        if let Some(position) = offset.map(|offset| client.get_position(offset)) {
            times.push((
                title,
                measure_keystroke(&mut client, &position, inserted, |client| drop(client.wait_for_diagnostics())),
            ));
        }
    }
    for (title, method) in [("keystroke and completion", "completion"), ("keystroke and hover", "hover")] {
        let send_request = |client: &mut Client| drop(client.send_document_request(method, on_value.clone()));
        // An editor has usually sent a request for the function before.
        client.send_document_request("hover", on_value.clone());
        times.push((title, measure_keystroke(&mut client, &on_value["position"], "z", send_request)));
    }
    times
}

/// Returns `field` of the server's `/proc/PID/status`, in megabytes.
fn get_memory_megabytes(client: &Client, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
    status.split(field).nth(1).unwrap().split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
}

/// Measures the server's memory over a long session. Each edit introduces a new name.
pub fn run_soak_test(text: &str) -> Times {
    let mut client = Client::start();
    client.open_document(text);
    let name = text.find("@work0").unwrap() + 1;
    let mut edit = |numbers: std::ops::Range<usize>| {
        for number in numbers {
            let length = client.text[name..].find('(').unwrap();
            client.edit_document(name..name + length, &format!("f{number}"));
            client.wait_for_diagnostics();
        }
        get_memory_megabytes(&client, "VmRSS:")
    };
    let mut sizes = vec![("after 1,000 edits, MB", edit(0..1000)), ("after 100,000 edits, MB", edit(1000..100_000))];
    for number in 0..1000 {
        client.close_document();
        client.open_document(&text.replace("@work", &format!("@work{number}.")));
        client.wait_for_diagnostics();
    }
    sizes.push(("after 1,000 opens and closes, MB", get_memory_megabytes(&client, "VmRSS:")));
    sizes
}
