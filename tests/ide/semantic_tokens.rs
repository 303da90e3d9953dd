//! Semantic tokens and inlay hints.

use irlens_tests::lsp::Client;
use serde_json::{Value, json};

use super::{COUNTER, as_array, compile_sample, insert_cursor, open_fixture};

#[test]
fn arguments_values_and_blocks_have_distinct_token_types() {
    let (mut client, offset) = open_fixture(&insert_cursor(COUNTER, "%more = "));
    let range = client.get_range(offset..offset + COUNTER[offset..].find("done\n").unwrap());
    let tokens = client.send_document_request("semanticTokens/range", json!({"range": range}));
    let legend = &client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let kinds: Vec<_> =
        as_array(&tokens["data"]).chunks(5).map(|token| &legend[token[3].as_u64().unwrap() as usize]).collect();
    assert_eq!(kinds, ["variable", "variable", "parameter", "variable", "label", "label"]);
}

#[test]
fn applying_a_delta_gives_the_full_response() {
    let (mut client, offset) = open_fixture(&insert_cursor(COUNTER, "  %more = "));
    let first = client.send_document_request("semanticTokens/full", json!({}));
    client.edit_document(offset..offset, "  %twice = add i32 %next, %next\n");
    let edit = &client
        .send_document_request("semanticTokens/full/delta", json!({"previousResultId": first["resultId"]}))["edits"][0];
    let (mut data, start) = (as_array(&first["data"]).to_vec(), edit["start"].as_u64().unwrap() as usize);
    data.splice(start..start + edit["deleteCount"].as_u64().unwrap() as usize, as_array(&edit["data"]).to_vec());
    assert_eq!(data, as_array(&client.send_document_request("semanticTokens/full", json!({}))["data"]));
    assert!(as_array(&edit["data"]).len() <= 20);
}

#[test]
fn each_kind_of_hint_can_be_disabled() {
    let text = compile_sample(&["-O0", "-g"]);
    let labels = |settings: Value| {
        let mut client = Client::start_with(json!({"initializationOptions": {"inlayHints": settings}}));
        client.open_document(&text);
        let hints = client.send_document_request("inlayHint", json!({"range": client.get_range(0..text.len())}));
        as_array(&hints).iter().map(|hint| hint["label"].as_str().unwrap().to_owned() + "\n").collect::<String>()
    };
    let all = labels(json!({}));
    for (setting, label) in
        [("demangledNames", "int twice<int>(int)"), ("sourceLines", ":10\n"), ("loopHeaders", "blocks, depth 1")]
    {
        assert!(all.contains(label), "{all}");
        assert!(!labels(json!({setting: false})).contains(label));
    }
}
