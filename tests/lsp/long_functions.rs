//! Caching and partial checks of a long function, between requests and between edits.

use std::ops::Range;
use std::sync::Arc;

use irlens_check::Settings;
use irlens_db::Document;
use irlens_tests::fixture::find_offset;

#[test]
fn requests_share_one_parse_of_a_long_function_until_the_next_edit() {
    let body = String::from_iter((0..500).map(|n| format!("  %v{n} = call i32 @g()\n")));
    let mut document =
        Document::new(format!("declare i32 @g()\ndefine void @f() {{\n{body}  ret void\n}}\n"), Settings::default());
    let get_function = |document: &Document| document.snapshot().find_item_at(100).unwrap().function().unwrap();
    let first = get_function(&document);
    assert!(Arc::ptr_eq(&first, &get_function(&document)));
    document.apply_edit(16..16, " nounwind");
    let callee = get_function(&document).insts.values().next().unwrap().callee().unwrap().clone();
    assert!(callee.signature().unwrap().attributes.function.has_attribute(irlens_ir::Keyword::Nounwind));
}

/// The first diagnostics after an edit in a very long function come from the edited statements alone.
#[test]
fn a_partial_check_finds_errors_and_has_no_false_positives() {
    let mut rng = fastrand::Rng::with_seed(5);
    let statements = "  %a = add i32 %n, 1 ; sum\n  %0 = call i32 @g(i32 %a)\n  switch i32 %0, label %b [\n    i32 1, label %c\n  ]\n\
                      b:\n  %\"q r\" = mul i32 %a, %far\n  br label %c\nc:\n  %p = phi i32 [ %a, %entry ], [ %\"q r\", %b ]\n";
    let header =
        "declare i32 @g(i32)\ndefine i32 @f(i32 %n) {\nentry:\n  %far = add i32 %n, 0\n  %wide = add i64 0, 0\n";
    let padding = format!("  %last = add i32 %p, 1\n  %end = add i32 %last, 1\n;{}\n", "-".repeat(520 << 10));
    let original = format!("{header}{statements}{padding}  ret i32 %p\n}}\n");
    let mut document = Document::new(original.clone(), Settings::default());
    let get_errors = |diagnostics: Vec<irlens_check::Diagnostic>| {
        Vec::from_iter(
            diagnostics
                .iter()
                .filter(|diagnostic| diagnostic.finding.is_error())
                .map(|diagnostic| (diagnostic.range(), diagnostic.finding.message.clone())),
        )
    };
    assert_eq!(get_errors(document.snapshot().compute_diagnostics()), []);
    // Applies an edit, returns the results of the partial and the full check, and undoes the edit.
    let mut edit_and_undo = |range: Range<usize>, new: &str| {
        let check_count = document.statistics().check_count;
        document.apply_edit(range.clone(), new);
        let partial = get_errors(document.snapshot().compute_edited_diagnostics());
        let is_partial = document.statistics().check_count == check_count;
        let full = get_errors(document.snapshot().compute_diagnostics());
        document.apply_edit(range.start..range.start + new.len(), &original[range.clone()]);
        let undone = get_errors(document.snapshot().compute_edited_diagnostics());
        assert!(
            undone.iter().all(|(_, message)| full.iter().any(|(_, full_message)| full_message == message)),
            "{range:?} became {new:?}: {undone:?}"
        );
        assert_eq!(get_errors(document.snapshot().compute_diagnostics()), []);
        (is_partial, partial, full)
    };
    for (old, new) in [("%far\n", "%fur\n"), ("%far\n", "%wide\n"), ("mul", "mull"), ("@g(i32 %a", "@h(i32 %a")] {
        let start = find_offset(&original, old);
        let (is_partial, partial, full) = edit_and_undo(start..start + old.len(), new);
        assert!(is_partial && partial.len() == 1, "{new}: {partial:?}");
        assert_eq!(partial, full);
    }
    let mut partial_count = 0;
    for _ in 0..60 {
        let start = header.len() + rng.usize(..statements.len());
        let new = rng.choice(["", " ", "\n", ";", "x", "%", "\"", "/*", "0", "\n  %new = add i32 %far, 1\n"]).unwrap();
        let (is_partial, partial, full) = edit_and_undo(start..start + rng.usize(..2), new);
        assert!(partial.is_empty() || !full.is_empty(), "{new:?} at {start}: {partial:?}");
        partial_count += usize::from(is_partial);
    }
    assert!(partial_count > 30, "{partial_count} partial checks");

    // An edit that is undone before any full check.
    let (offset, check_count) = (find_offset(&original, "mul"), document.statistics().check_count);
    for (range, new, errors) in [(offset..offset, "x", 1), (offset..offset + 1, "", 0)] {
        document.apply_edit(range, new);
        assert_eq!(get_errors(document.snapshot().compute_edited_diagnostics()).len(), errors);
    }
    assert_eq!(document.statistics().check_count, check_count);

    let insert_offset = find_offset(&original, "  br label %c");
    document.apply_edit(insert_offset..insert_offset, "  %x = add i32 %\n");
    let complete = |document: &Document| {
        let items = irlens_ide::features::compute_completions(&document.snapshot(), insert_offset + 16).unwrap().items;
        Vec::from_iter(items.into_iter().map(|item| item.text).filter(|text| text != "%x"))
    };
    let (check_count, early) = (document.statistics().check_count, complete(&document));
    assert_eq!(document.statistics().check_count, check_count);
    document.snapshot().run_full_check();
    assert_eq!(early[..5], complete(&document)[..5]);
}

#[test]
fn a_partial_check_uses_its_baseline_after_many_other_checks() {
    let function = |name: usize, length: usize| {
        format!(
            "define void @f{name}() {{\n  call void @g()\n  %a = add i8 0, 0\n  ret void\n;{}\n}}\n",
            "-".repeat(length)
        )
    };
    let others = String::from_iter((1..200).map(|name| function(name, 5000)));
    let text = format!("declare void @gx()\n{}{others}", function(0, 520 << 10));
    let mut document = Document::new(text.clone(), Settings::default());
    assert_eq!(document.snapshot().compute_diagnostics().len(), 200);
    let name_end = find_offset(&text, "x()");
    document.apply_edit(name_end..name_end + 1, "");
    assert_eq!(document.snapshot().compute_diagnostics(), []);
    let (offset, check_count) = (find_offset(&text, "%a") - 1, document.statistics().check_count);
    document.apply_edit(offset..offset, " ");
    assert_eq!(document.snapshot().compute_edited_diagnostics(), []);
    assert_eq!(document.statistics().check_count, check_count);
}
