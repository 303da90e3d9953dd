//! Definitions, references, folding and selection ranges, the call hierarchy and workspace symbols.

use irlens_tests::lsp::Client;
use serde_json::json;

use super::{COUNTER, as_array, format_range_text, insert_cursor, open_fixture};

fn find_definition(fixture: &str) -> String {
    let (mut client, offset) = open_fixture(fixture);
    let response = client.send_position_request("definition", offset);
    if response.is_null() { String::new() } else { format_range_text(&client, &response["range"]) }
}

fn find_references(fixture: &str) -> Vec<String> {
    let (mut client, offset) = open_fixture(fixture);
    let response = client.send_document_request(
        "references",
        json!({"position": client.get_position(offset), "context": {"includeDeclaration": true}}),
    );
    as_array(&response).iter().map(|entry| format_range_text(&client, &entry["range"])).collect()
}

#[test]
fn each_kind_of_name_has_a_definition() {
    let text = "%T = type { i8 }\n$c = comdat any\n@g = global i8 0\nattributes #1 = { cold }\n!3 = !{}\n\
                define void @f() #1 comdat($c) {\n  load %T, ptr @g, !x !3\n  ret void\n}\n";
    for (used, defined) in [("%T", "1:%T"), ("$c", "2:$c"), ("@g", "3:@g"), ("#1", "4:#1"), ("!3", "5:!3")] {
        assert_eq!(find_definition(&insert_cursor(text, used)), defined);
    }
    assert_eq!(find_definition(&insert_cursor(COUNTER, "%limit")), "1:%limit");
    assert_eq!(find_definition(&insert_cursor(COUNTER, "%done")), "11:done");
}

#[test]
fn a_type_and_a_value_may_share_a_name() {
    let text = "%x = type { i8 }\ndefine %x @f(ptr %p) {\n  %x = load %x, ptr %p\n  ret %x %x\n}\n";
    assert_eq!(find_references(&insert_cursor(text, "%x\n")), ["3:%x", "4:%x"]);
    assert_eq!(find_references(&insert_cursor(text, "%x %x")), ["1:%x", "2:%x", "3:%x", "4:%x"]);
}

#[test]
fn an_implicit_number_is_defined_by_its_instruction() {
    assert_eq!(find_definition("define i32 @f() {\n  add i32 1, 2\n  ret i32 $0%1\n}\n"), "2:add");
}

#[test]
fn references_match_quoted_names_and_skip_strings_and_comments() {
    let text = "@$0g = global ptr @\"\\67\" ; @g\n@s = constant [2 x i8] c\"@g\"\n@gg = global ptr @g\n";
    assert_eq!(find_references(text), ["1:@g", "1:@\"\\67\"", "3:@g"]);
}

#[test]
fn a_block_is_found_in_a_blockaddress_elsewhere() {
    let text = "@t = global ptr blockaddress(@f, %far)\ndefine void @f() {\n  br label %far\n$0far:\n  ret void\n}\n";
    assert_eq!(find_references(text), ["1:%far", "3:%far", "4:far"]);
}

#[test]
fn navigation_works_on_invalid_lines() {
    let text = "define i32 @f(i32 %a) {\n  %x = ad i32 %a\n  %y = add i32 $0%x,\n";
    assert_eq!(find_definition(text), "2:%x");
    assert_eq!(find_references(&text.replace("$0", "").replace("%a)", "$0%a)")), ["1:%a", "2:%a"]);
}

#[test]
fn highlights_distinguish_the_definition() {
    let (mut client, offset) = open_fixture(&insert_cursor(COUNTER, "%index"));
    let response = client.send_position_request("documentHighlight", offset);
    assert_eq!(as_array(&response).iter().map(|entry| entry["kind"].as_u64().unwrap()).collect::<Vec<_>>(), [3, 2]);
}

#[test]
fn each_dump_of_a_log_has_its_own_names() {
    let dump = |pass: &str| format!("; *** IR Dump After {pass} on count ***\n{COUNTER}");
    let log = dump("OnePass") + &dump("OtherPass");
    assert_eq!(find_references(&insert_cursor(&log, "%limit")), ["16:%limit", "23:%limit"]);
    let (mut client, _) = open_fixture(&insert_cursor(&log, "%limit"));
    let symbols = client.send_document_request("documentSymbol", json!({}));
    assert_eq!(symbols[0]["name"], "after OnePass on count");
    assert_eq!(symbols[1]["containerName"], "after OnePass on count");
}

#[test]
fn filecheck_variables_and_labels_are_resolved() {
    let text = "define void @f() {\n; CHECK-LABEL: @f(\n; CHECK: [[A:%.*]] = add\n; CHECK-NEXT: ret [[A]]\n\
                ; OTHER: [[A:%.*]]\n; CHECK: [[A:%.*]] = sub\n; CHECK: [[A]]\n  ret void\n}\n";
    assert_eq!(find_definition(&insert_cursor(text, "f(\n")), "1:@f");
    assert_eq!(find_definition(&insert_cursor(text, "A]]\n; OTHER")), "3:A");
    assert_eq!(find_references(&insert_cursor(text, "A]]\n  ret")), ["6:A", "7:A"]);
}

#[test]
fn bodies_blocks_and_check_lines_fold() {
    let (mut client, _) =
        open_fixture(&insert_cursor(&COUNTER.replace("entry:", "; Prose.\n; CHECK: a\n; CHECK: b\nentry:"), "ret"));
    let folds = client.send_document_request("foldingRange", json!({}));
    let lines: Vec<_> = as_array(&folds)
        .iter()
        .map(|fold| [&fold["startLine"], &fold["endLine"]].map(|line| line.as_u64().unwrap()))
        .collect();
    assert_eq!(lines, [[0, 14], [2, 3], [4, 5], [7, 11], [13, 14]]);
}

#[test]
fn a_selection_grows_from_the_name_to_the_function() {
    let (mut client, offset) = open_fixture(&insert_cursor(COUNTER, "next, %loop"));
    let response = client.send_document_request("selectionRange", json!({"positions": [client.get_position(offset)]}));
    let chain = std::iter::successors(Some(&response[0]), |entry| entry.get("parent"));
    let starts: Vec<_> =
        chain.map(|entry| client.text[client.get_byte_range(&entry["range"])].lines().next().unwrap()).collect();
    assert_eq!(starts[..2], ["%next", "[ %next, %loop ]"]);
    assert!(
        starts[2].starts_with("%index = phi") && starts[3] == "loop:" && starts[5].starts_with("define"),
        "{starts:?}"
    );
}

#[test]
fn the_call_hierarchy_has_callers_and_callees() {
    let text = "declare void @g(ptr)\ndefine void @$0f() {\n  call void @g(ptr @f)\n  call void @g(ptr null)\n  ret void\n}\n\
                define void @h() {\n  call void @f()\n  ret void\n}\n";
    let (mut client, offset) = open_fixture(text);
    let item = client.send_position_request("prepareCallHierarchy", offset)[0].clone();
    let callers = client.send_request("callHierarchy/incomingCalls", json!({"item": item}));
    assert_eq!(as_array(&callers).iter().map(|entry| &entry["from"]["name"]).collect::<Vec<_>>(), ["@h"]);
    let callees = client.send_request("callHierarchy/outgoingCalls", json!({"item": item}));
    assert_eq!((&callees[0]["to"]["name"], as_array(&callees[0]["fromRanges"]).len()), (&json!("@g"), 2));
}

#[test]
fn the_workspace_has_definitions_symbols_and_sources() {
    let directory = tempfile::tempdir().unwrap();
    let root = format!("file://{}", directory.path().display());
    std::fs::write(directory.path().join("library.ll"), "\ndefine void @_Z5greetv() {\n  ret void\n}\n").unwrap();
    std::fs::write(directory.path().join("main.c"), "").unwrap();
    let text = "declare void @_Z5greetv()\n@g = global i8 0, !dbg !0\n!0 = !DILocation(line: 7, column: 3, scope: !1)\n\
                !1 = !DISubprogram(file: !2)\n!2 = !DIFile(filename: \"src/main.c\", directory: \"/built/elsewhere\")\n";
    let mut client = Client::start_with(json!({"rootUri": root}));
    client.open_as(&format!("{root}/main.ll"), text);

    let response = client.send_position_request("definition", text.find("_Z").unwrap());
    assert_eq!(
        (&response[0]["uri"], &response[0]["range"]["start"]),
        (&json!(format!("{root}/library.ll")), &json!({"line": 1, "character": 12}))
    );
    let symbols = client.send_request("workspace/symbol", json!({"query": "GREET()"}));
    assert_eq!(as_array(&symbols).iter().map(|entry| &entry["name"]).collect::<Vec<_>>(), ["@_Z5greetv"]);
    let source = client.send_position_request("definition", text.find("dbg").unwrap());
    assert_eq!(
        (&source["uri"], &source["range"]["start"]),
        (&json!(format!("{root}/main.c")), &json!({"line": 6, "character": 2}))
    );
}
