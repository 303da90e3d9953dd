//! The code lens, the inlay hints and the hovers of a coroutine.

use irlens_check::Settings;
use irlens_db::Document;
use irlens_ide::frames;
use irlens_tests::cli::{run_check, run_irlens};
use irlens_tests::coroutine::build_coroutine;
use irlens_tests::lsp::Client;
use serde_json::json;

fn build_example() -> String {
    let body = "%\"a|b\" = alloca i64
        BEGIN
        %spilled = call i32 @next()
        %local = call i32 @next()
        call void @print(i32 %local)
        %twice = add i32 %n, %n
        SUSPEND a
        call void @print(i32 %spilled)
        call void @keep(ptr %\"a|b\")
        SUSPEND b
        call void @print(i32 %twice)";
    build_coroutine("i32 %n", body)
}

#[test]
fn the_lens_and_the_hovers_describe_the_frame() {
    let (ir, mut client) = (build_example(), Client::start());
    client.open_document(&ir);
    let lenses = client.send_document_request("codeLens", json!({}));
    assert_eq!(lenses.as_array().unwrap().len(), 1);
    assert_eq!(lenses[0]["command"]["title"], "Frame if split now: 40 bytes, 2 suspends");
    assert_eq!(lenses[0]["command"]["command"], "irlens.showFrame");
    let mut hover = |needle: &str| client.get_hover(ir.find(needle).unwrap() + 1);
    assert!(hover("@task").contains("| 16 | 8 | `%\"a\\|b\"` | `i64` |  | all |"), "{}", hover("@task"));
    assert!(hover("%spilled").contains("before the suspend `%a.state` (line 12) and used after it, on line 15"));
    assert!(!hover("%local").contains("in the frame"));
    let second = hover("%b.state");
    assert!(second.contains("**Suspend 1**") && second.contains("`%n`") && !second.contains("`%spilled`"), "{second}");
}

#[test]
fn each_value_in_the_frame_has_a_hint_unless_the_function_has_errors() {
    let hints = |ir: &str| {
        let snapshot = Document::new(ir.to_owned(), Settings::default()).snapshot();
        frames::compute_inlay_hints(&snapshot.find_item_at(0).unwrap(), &(0..ir.len()))
    };
    let ir = build_example();
    let actual = hints(&ir);
    let named = actual.iter().map(|hint| (ir[..hint.offset].rsplit(' ').next().unwrap(), hint.label.as_str()));
    assert_eq!(named.collect::<Vec<_>>(), [("%n", "frame+24"), ("%\"a|b\"", "frame+16"), ("%spilled", "frame+28")]);
    assert!(actual[0].markdown.contains("uses `%twice`, which is rematerialized from it"));
    assert_eq!(hints(&ir.replace("i32 %twice", "i32 %missing")), []);
}

#[test]
fn a_hover_mentions_a_lowering_only_where_it_applies() {
    let (ir, mut client) = (
        build_coroutine("i32 %n", "%early = add i32 %n, 1\nBEGIN\n%late = add i32 %early, 1\nSUSPEND a"),
        Client::start(),
    );
    client.open_document(&ir);
    let mut get_mentions = |needle: &str| {
        let hover = client.get_hover(ir.find(needle).unwrap() + 1);
        ["**Split coroutine**", "**Relocate after coro.begin**"].map(|title| hover.contains(title))
    };
    let expected = [[true, true], [true, false], [false, true], [false, false]];
    assert_eq!(["@task", "%a.state", "%early", "%late"].map(&mut get_mentions), expected);
}

#[test]
fn a_hazard_hover_names_its_rule_and_the_message_appears_once() {
    let (ir, mut client) = (irlens_check::find_rule("two-final-suspends").unwrap().failing, Client::start());
    let finding = &run_check(&[], ir)[0];
    client.open_document(ir);
    let line_start: usize =
        ir.split_inclusive('\n').take(finding["line"].as_u64().unwrap() as usize - 1).map(str::len).sum();
    let hover = client.get_hover(line_start + finding["column"].as_u64().unwrap() as usize);
    assert!(hover.contains("**Coroutine hazard** (rule `two-final-suspends`): "), "{hover}");
    let text = run_irlens(&["check", "-"], ir).stdout;
    assert!(text.matches(finding["message"].as_str().unwrap()).count() == 1 && text.contains("note: "), "{text}");
}

#[test]
fn a_split_verified_in_parallel_equals_the_command_line_output() {
    let calls = "call void @print(i32 %n)\n".repeat(1000);
    let (ir, mut client) = (build_coroutine("i32 %n", &format!("BEGIN\n{calls}SUSPEND a\n{calls}")), Client::start());
    client.open_document(&ir);
    let actions = client.get_code_actions(ir.find("call void @print").unwrap());
    let mut split = actions.into_iter().find(|action| action["title"] == "Split coroutine").unwrap();
    if split["edit"].is_null() {
        split = client.send_request("codeAction/resolve", split);
    }
    assert!(client.get_edited_text(&split["edit"]) == irlens_tests::cli::run_apply("split-coroutine", &[], &ir));
}
