//! Formatting of files and ranges.

use irlens_check::Settings;
use irlens_db::Document;
use irlens_ide::features::{apply_file_edits, format_range};
use irlens_tests::{cli, llvm};
use serde_json::json;

use super::{compile_sample, insert_cursor, open_fixture};

pub fn run_fmt(text: &str) -> String {
    cli::run_irlens(&["fmt", "-"], text).stdout
}

#[test]
fn llvm_output_is_unchanged() {
    let forms = llvm::run_passes("verify", include_str!("../support/fixtures/forms.ll"));
    for text in [forms, compile_sample(&["-O2", "-g"]), compile_sample(&["-O0", "--target=x86_64-pc-windows-msvc"])] {
        let after = run_fmt(&text);
        assert_eq!(after.lines().zip(text.lines()).find(|(actual, expected)| actual != expected), None);
        assert_eq!(after.len(), text.len());
    }
}

#[test]
fn comments_and_line_endings_are_preserved() {
    let text = "; Top.\n  define void@f( i1 %c ){ ; Opens.\nentry:br i1 %c,label %a,label %a\n\n\n\n      ; CHECK: x \na: ; preds = %entry\n\tret /* now */  void}";
    let expected = format!(
        "; Top.\ndefine void @f(i1 %c) {{ ; Opens.\nentry:\n  br i1 %c, label %a, label %a\n\n\n\n      ; CHECK: x \n{:50}; preds = %entry\n  ret /* now */  void\n}}\n",
        "a:"
    );
    assert_eq!(run_fmt(text), expected);
    assert_eq!(run_fmt(&text.replace('\n', "\r\n")), expected.replace('\n', "\r\n"));
}

#[test]
fn an_invalid_item_is_skipped_and_reported() {
    let output = cli::run_irlens(&["fmt", "-"], "@a   = global i8 0\n@b   = global i8\n");
    assert_eq!(output.stdout, "@a = global i8 0\n@b   = global i8\n");
    assert!(output.stderr.contains("<stdin>:2") && output.status == Some(1));
}

#[test]
fn check_names_the_file_and_changes_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let (path, text) = (directory.path().join("a.ll"), b"@a=global i8 0 ; \xff\n");
    std::fs::write(&path, text).unwrap();
    let output = cli::run_irlens(&["fmt", "--check", directory.path().to_str().unwrap()], "");
    assert!(output.status == Some(1) && output.stdout.ends_with("a.ll\n") && std::fs::read(&path).unwrap() == text);
    assert_eq!(cli::run_irlens(&["fmt", path.to_str().unwrap()], "").status, Some(0));
    assert_eq!(std::fs::read(&path).unwrap(), b"@a = global i8 0 ; \xff\n");
}

#[test]
fn a_range_is_formatted_alone() {
    let (mut client, offset) = open_fixture(&insert_cursor("@a  = global i8 0\n@b  = global i8 0\n", "@b"));
    let options = json!({"tabSize": 2, "insertSpaces": true});
    let edits = client.send_document_request(
        "rangeFormatting",
        json!({"range": client.get_range(offset..client.text.len()), "options": options}),
    );
    assert_eq!(client.get_edited_text(&edits), "@a  = global i8 0\n@b = global i8 0\n");
}

#[test]
fn a_range_gets_only_the_edits_that_overlap_it() {
    let text = compile_sample(&["-O1"]).replace(' ', "  ").replace("\n\n", "\n");
    let snapshot = Document::new(text.clone(), Settings::default()).snapshot();
    let file_edits = format_range(&snapshot, 0..text.len());
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let start = rng.usize(..text.len());
        let range = start..text.len().min(start + rng.usize(..200));
        let overlapping =
            file_edits.iter().filter(|edit| range.start <= edit.range.end && edit.range.start <= range.end);
        assert_eq!(format_range(&snapshot, range.clone()), overlapping.cloned().collect::<Vec<_>>(), "{range:?}");
    }
}

#[test]
fn very_many_adjacent_edits_are_merged() {
    let globals = |stem: &str| (0..4000).map(|n| format!("@{stem}{n}=global  i8 0 ; é\r\n")).collect::<String>();
    let text = format!("{}; {}\r\n{}", globals("a"), "far ".repeat(500), globals("b"));
    let edits = format_range(&Document::new(text.clone(), Settings::default()).snapshot(), 0..text.len());
    assert_eq!(edits.len(), 2);
    assert_eq!(apply_file_edits(text.as_bytes(), &edits), run_fmt(&text).as_bytes());
}

#[test]
fn two_tokens_are_never_merged() {
    assert_eq!(run_fmt("!n = !{! \n0, !  0}\n!0 = ! {! \"a\"}\n"), "!n = !{! 0, ! 0}\n!0 = !{!\"a\"}\n");
}

#[test]
fn formatting_is_idempotent_on_unusual_line_breaks() {
    for text in
        ["  @a\n= global i8 0\n", "^0\n =\r\0\0\0gss\n", "@a\n= global i8 0\r\n; one\r\n; two\n@b = global i8 0\n"]
    {
        let once = run_fmt(text);
        assert_eq!(run_fmt(&once), once);
    }
}
