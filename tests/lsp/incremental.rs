//! How much an edit rechecks, and that the results equal those of a full check.

use std::ops::Range;

use irlens_check::{Settings, SourceMap, check_file};
use irlens_db::{Document, Interrupted};
use irlens_tests::fixture::{DRAIN, find_offset};
use irlens_tests::lsp::Client;
use serde_json::{Value, json};

/// Builds `length` functions, each of which calls the previous one.
fn build_call_chain(length: usize) -> String {
    let function = |n: usize| {
        let callee = n.saturating_sub(1);
        format!("define i32 @f{n}(i32 %a) {{\n  %r = call i32 @f{callee}(i32 %a), !note !{n}\n  ret i32 %r\n}}\n\n")
    };
    (0..length).map(function).chain((0..length).map(|n| format!("!{n} = !{{i32 {n}}}\n"))).collect()
}

/// Returns the number of rechecked chunks and the number of diagnostics after `old` is replaced by `new`.
fn measure_edit(old: &str, new: &str) -> (usize, usize) {
    let text = build_call_chain(1000);
    let start = find_offset(&text, old);
    let mut document = Document::new(text, Settings::default());
    assert_eq!(document.snapshot().compute_diagnostics(), []);
    let before = document.statistics().check_count;
    document.apply_edit(start..start + old.len(), new);
    let diagnostics = document.snapshot().compute_diagnostics().len();
    (document.statistics().check_count - before, diagnostics)
}

#[test]
fn an_edit_in_a_body_checks_that_function_only() {
    assert_eq!(measure_edit("@f500(i32 %a), ", "@f500(i32 %b),\n\n "), (1, 1));
}

#[test]
fn a_new_use_of_a_global_rechecks_its_uselistorder() {
    let text = "@g = global i8 0\n@a = global ptr @g\n@b = global ptr @g\ndefine ptr @f() {\n  ret ptr @a\n}\n\
                declare void @last()\nuselistorder ptr @g, { 1, 0 }\n";
    let name = find_offset(text, "a\n}");
    let mut document = Document::new(text.to_owned(), Settings::default());
    for (replacement, error_count) in [("b", 0), ("g", 1), ("a", 0)] {
        document.apply_edit(name..name + 1, replacement);
        assert_eq!(document.snapshot().compute_diagnostics().len(), error_count, "@{replacement}");
    }
}

#[test]
fn an_edit_of_a_header_checks_the_callers_too() {
    assert_eq!(measure_edit("define i32 @f500", "define noundef i32 @f500"), (2, 0));
}

#[test]
fn adding_or_removing_a_name_checks_few_functions() {
    let (check_count, diagnostics) = measure_edit("define i32 @f500", "declare void @new()\ndefine i32 @f500");
    assert!(check_count < 200 && diagnostics == 0, "{check_count} checks, {diagnostics} diagnostics");
    let (check_count, diagnostics) = measure_edit("define i32 @f500", "define i32 @renamed");
    assert!(check_count < 300 && diagnostics == 1, "{check_count} checks, {diagnostics} diagnostics");
}

#[test]
fn an_edit_of_metadata_checks_only_the_users_of_its_chunk() {
    let (check_count, _) = measure_edit("!{i32 500}", "!{i32 -1}");
    assert!(check_count <= 129, "{check_count} checks");
}

#[test]
fn an_edit_of_a_log_checks_only_the_affected_dumps() {
    let dump = |pass: usize| {
        format!("; *** IR Dump After P{pass} on [module] ***\n; ModuleID = 'm'\n{}", build_call_chain(20))
    };
    let text = format!("clang -O2\n{}", String::from_iter((0..30).map(dump)));
    let in_dump = find_offset(&text, "P7 ") + find_offset(&text[find_offset(&text, "P7 ")..], "ret i32 %r");
    // The edits affect a function, a dump, two dumps (the marker between them becomes a remark), and nothing.
    for (offset, inserted, max_check_count) in [
        (in_dump, " ", 1),
        (find_offset(&text, "P7 "), "x", 22),
        (find_offset(&text, "*** IR Dump After P7"), "x", 44),
        (0, "x", 0),
    ] {
        let mut document = Document::new(text.clone(), Settings::default());
        document.snapshot().compute_diagnostics();
        let before = document.statistics().check_count;
        document.apply_edit(offset..offset, inserted);
        assert_eq!(document.snapshot().compute_diagnostics(), []);
        assert!(
            document.statistics().check_count - before <= max_check_count,
            "{} checks at {offset}",
            document.statistics().check_count - before
        );
    }
}

#[test]
fn an_edit_checks_the_edited_item_first_and_the_rest_in_the_full_check() {
    let text = build_call_chain(10);
    let name = find_offset(&text, "f4(i32 %a) {");
    let mut document = Document::new(text, Settings::default());
    document.snapshot().compute_diagnostics();
    document.apply_edit(name..name, "x");
    let snapshot = document.snapshot();
    assert_eq!(snapshot.compute_edited_diagnostics(), []);
    assert!(snapshot.run_full_check());
    assert_eq!(snapshot.compute_edited_diagnostics().len(), 1);
    assert!(!snapshot.run_full_check());
    drop(snapshot);

    // Another request, such as that for the graph, may run the full check first.
    document.apply_edit(name..name + 1, "");
    let snapshot = document.snapshot();
    assert_eq!(snapshot.compute_edited_diagnostics().len(), 1);
    assert_eq!(snapshot.compute_diagnostics(), []);
    assert!(snapshot.run_full_check());
}

#[test]
fn an_edit_cancels_a_query_and_a_panic_is_caught() {
    let mut document = Document::new(build_call_chain(2), Settings::default());
    let snapshot = document.snapshot();
    assert_eq!(snapshot.catch_interruption(|| panic!("intentional panic")), Err::<(), _>(Interrupted::Panicked));
    let reader = std::thread::spawn(move || {
        snapshot.catch_interruption(|| {
            loop {
                snapshot.unwind_if_cancelled()
            }
        })
    });
    document.apply_edit(0..0, "\n");
    assert_eq!(reader.join().unwrap(), Err::<(), _>(Interrupted::Cancelled));
}

const MIXED: &str = r#"; é😀
target datalayout = "e-i64:64"
%pair = type { i32, i64 }
@0 = global %pair zeroinitializer @1 = global ptr blockaddress(@jump, %there)
/* @hidden = global i8 0
define void @f0() { */
define i64 @jump(ptr %p) #0 {
  indirectbr ptr %p, [label %there]
there:
  %field = getelementptr %pair, ptr @0, i32 0, i32 1
  %v = load i64, ptr %field, !range !200 ; irlens: allow(undefined-name)
  ret i64 %v
}
attributes #0 = { nounwind }
!200 = !{i64 0, i64 9}
"#;

const INSERTIONS: &[&str] = &[
    "",
    "",
    "\n",
    "\r\n",
    "}",
    "{",
    "\"",
    ";",
    "%",
    "@",
    "/*",
    "*/",
    "😀",
    " i32 ",
    "7",
    "\n}\n",
    "define void @f1() {\n",
    "\n!3 = !{}\n",
    "\n%pair = type {}\n",
    "\ntarget datalayout = \"p:7\"\n",
    "\n; irlens: allow(syntax)\n",
];
const MARKERS: &[&str] = &["\n; *** IR Dump After X on f ***\n", "\n;--- c.ll\n", "\n; ModuleID = 'm'\n"];

fn build_samples() -> [String; 4] {
    let module = format!("{MIXED}{DRAIN}{}", build_call_chain(6));
    let dump = |pass: &str, ir: &str| format!("; *** IR Dump After {pass} on [module] ***\n{ir}remark: noise\n");
    let function = format!(
        "; Function Attrs: nounwind\n{}",
        &MIXED[find_offset(MIXED, "define i64")..find_offset(MIXED, "attributes")]
    );
    let log =
        [dump("A", DRAIN), dump("B", &function), dump("C", &build_call_chain(3)), format!("; ModuleID = 'm'\n{DRAIN}")]
            .concat();
    let parts =
        format!("; RUN: split-file %s %t\n;--- a.ll\n{MIXED};--- b.c\nint x;\n;--- b.ll\n{}", build_call_chain(3));
    [module.replace('\n', "\r\n"), module, log, parts]
}

fn generate_random_edit(rng: &mut fastrand::Rng, text: &str) -> (Range<usize>, String) {
    let mut range = |max_length: usize| {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        start..text.floor_char_boundary(start + rng.usize(..=max_length))
    };
    let (short, long, copied) = (range(2), range(300), range(300));
    match rng.u8(..40) {
        0 => (short, rng.choice(MARKERS).unwrap().to_string()),
        8..12 if let Some((offset, _)) = rng.choice(Vec::from_iter(text.match_indices(" *** IR"))) => {
            let offset = text.floor_char_boundary(offset.saturating_sub(rng.usize(..4)));
            (offset..text.floor_char_boundary(offset + rng.usize(..3)), rng.choice(INSERTIONS).unwrap().to_string())
        }
        1..4 => (long, String::new()),
        4..8 => (short, text[copied].to_owned()),
        _ => (short, rng.choice(INSERTIONS).unwrap().to_string()),
    }
}

fn describe_diagnostics(diagnostics: &[irlens_check::Diagnostic], source_map: &dyn SourceMap) -> Vec<String> {
    let describe = |diagnostic: &irlens_check::Diagnostic| {
        format!(
            "{:?} {} {:?}",
            diagnostic.range(),
            diagnostic.finding.message,
            diagnostic.resolve_related_locations(source_map).iter().map(|(range, _)| range).collect::<Vec<_>>()
        )
    };
    diagnostics.iter().map(describe).collect()
}

/// The reference is the command line's check, which shares neither chunks nor the index with the database.
#[test]
fn random_edits_give_the_same_results_as_a_full_check() {
    let settings = Settings { show_hints: true, ..Settings::default() };
    let seed_count = std::env::var("IRLENS_SEEDS").map_or(48, |count| count.parse().unwrap());
    for (seed, mut text) in (0..seed_count).zip(build_samples().into_iter().cycle()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut document = Document::new(text.clone(), settings.clone());
        for step in 0..25 {
            let (range, new) = generate_random_edit(&mut rng, &text);
            text.replace_range(range.clone(), &new);
            document.apply_edit(range.clone(), &new);
            let snapshot = document.snapshot();
            if rng.bool() {
                snapshot.compute_edited_diagnostics();
                continue;
            }
            let context = format!("seed {seed}, step {step}: {range:?} became {new:?} in\n{text}");
            assert_eq!(snapshot.sections(), irlens_check::split_sections(text.as_bytes()), "{context}");
            for module in snapshot.modules() {
                let ir = module.section().ir_range.clone();
                let fresh = irlens_syntax::split_items(text[ir.clone()].as_bytes())
                    .map(|item| (ir.start + item.range.start, item.kind, item.symbol));
                let incremental = module.items().map(|item| (item.start, item.kind, item.symbol));
                assert_eq!(incremental.collect::<Vec<_>>(), fresh.collect::<Vec<_>>(), "{context}");
            }
            let fresh = check_file(text.as_bytes(), &settings, settings.check_level());
            assert!(
                fresh.diagnostics.iter().all(|diagnostic| diagnostic.finding.rule != &irlens_check::INTERNAL_ERROR),
                "{context}"
            );
            assert_eq!(
                describe_diagnostics(&snapshot.compute_diagnostics(), &snapshot),
                describe_diagnostics(&fresh.diagnostics, &fresh),
                "{context}"
            );
        }
    }
}

#[test]
fn the_last_of_two_attribute_groups_takes_effect() {
    let text = "declare void @f() #0\nattributes #0 = { nounwind }\nattributes #0 = { cold }\n";
    let snapshot = Document::new(text.to_owned(), Settings::default()).snapshot();
    for scope in [snapshot.get_module_at(0).scope(), &irlens_ir::Module::new(text.as_bytes())] {
        let group = scope.get_attribute_group(0).unwrap();
        assert!(group.has_attribute(irlens_ir::Keyword::Cold) && !group.has_attribute(irlens_ir::Keyword::Nounwind));
    }
}

fn collect_responses(client: &mut Client, offsets: &[usize]) -> Vec<Value> {
    let mut responses = client.wait_for_diagnostics();
    for method in ["documentSymbol", "foldingRange", "codeLens"] {
        responses.push(client.send_document_request(method, json!({})));
    }
    responses.push(client.send_document_request("semanticTokens/full", json!({}))["data"].take());
    for &offset in offsets {
        responses.extend(
            ["hover", "definition", "documentHighlight", "completion"]
                .map(|method| client.send_position_request(method, offset)),
        );
        responses.extend(client.get_code_actions(offset));
    }
    responses
}

#[test]
fn random_edits_give_the_same_responses_as_reopening_in_both_encodings() {
    for (seed, encoding) in [(0, "utf-8"), (1, "utf-16")] {
        let mut client = Client::start_with(json!({"capabilities": {"general": {"positionEncodings": [encoding]}}}));
        let mut rng = fastrand::Rng::with_seed(seed);
        // No LSP position is between the two bytes of a CRLF.
        let avoid_crlf_interior = |text: &str, offset: usize| offset - usize::from(text[..offset].ends_with('\r'));
        for sample in build_samples() {
            client.open_document(&sample);
            for _ in 0..8 {
                let (range, new) = generate_random_edit(&mut rng, &client.text);
                let [start, end] = [range.start, range.end].map(|offset| avoid_crlf_interior(&client.text, offset));
                client.edit_document(start..end, new.trim_end_matches('\r'));
            }
            let (uri, text) = (client.uri.clone(), client.text.clone());
            let offsets = [(); 6].map(|()| avoid_crlf_interior(&text, generate_random_edit(&mut rng, &text).0.start));
            let edited = collect_responses(&mut client, &offsets);
            client.close_document();
            client.open_as(&format!("{uri}.fresh"), &text);
            let fresh = json!(collect_responses(&mut client, &offsets)).to_string().replace(".ll.fresh", ".ll");
            assert_eq!(json!(edited).to_string(), fresh, "{encoding}:\n{text}");
        }
    }
}

#[test]
fn a_document_that_starts_empty_stays_incremental() {
    let mut document = Document::new(String::new(), Settings::default());
    for line in build_call_chain(300).split_inclusive("\n\n") {
        let end = document.text().len();
        document.apply_edit(end..end, line);
    }
    assert_eq!(document.snapshot().compute_diagnostics(), []);
    let before = document.statistics().check_count;
    document.apply_edit(0..0, "declare void @new()\n");
    document.snapshot().compute_diagnostics();
    assert!(document.statistics().check_count - before < 250);
}

#[test]
fn undone_edits_leak_no_inputs() {
    for text in build_samples() {
        let offset = find_offset(&text, "define i32 @f1");
        let mut document = Document::new(text, Settings::default());
        let mut edit_and_undo = |number: usize| {
            let added = format!("declare void @new{number}()\n!{} = !{{}}\n", 1000 + number);
            document.apply_edit(offset..offset, &added);
            document.snapshot().compute_edited_diagnostics();
            document.apply_edit(offset..offset + added.len(), "");
            document.statistics().input_count
        };
        let initial_input_count = edit_and_undo(0);
        assert_eq!((1..40).map(edit_and_undo).max(), Some(initial_input_count));
    }
}
