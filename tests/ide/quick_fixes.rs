//! Quick fixes, and code that is tagged as unnecessary.

use irlens_check::Settings;
use irlens_db::{Document, Snapshot, TextEdit};
use irlens_ide::{ActionEffect, ActionKind, compute_code_actions, resolve_deferred_action};
use irlens_tests::fixture::extract_cursor;
use irlens_tests::in_process::get_findings;
use irlens_tests::llvm::assert_valid;
use irlens_tests::lsp::Client;
use serde_json::json;

use crate::differential::mutations::mutate_token;

fn create_snapshot(text: &str) -> Snapshot {
    Document::new(text.to_owned(), Settings::default()).snapshot()
}

/// Returns the title and the resulting text of each quick fix at `offset`.
pub fn get_quick_fixes(text: &str, offset: usize) -> Vec<(String, String)> {
    let snapshot = create_snapshot(text);
    let results = compute_code_actions(&snapshot, offset..offset, |kind| kind == ActionKind::QuickFix).into_iter().map(
        |action| {
            let mut edits: Vec<TextEdit> = match action.effect {
                ActionEffect::Edits(edits) => edits,
                ActionEffect::Deferred { offset, request } => {
                    resolve_deferred_action(&snapshot, offset, &request).unwrap()
                }
                ActionEffect::Disabled(reason) => panic!("{reason}"),
            };
            edits.sort_by_key(|edit| edit.range.start);
            assert!(edits.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start), "{edits:?}");
            let mut fixed = text.to_owned();
            edits.iter().rev().for_each(|edit| fixed.replace_range(edit.range.clone(), &edit.text));
            (action.title, fixed)
        },
    );
    results.collect()
}

/// Asserts that the fix with `title` produces `expected`, which is valid, with both LF and CRLF line endings.
#[track_caller]
fn assert_fix(title: &str, fixture: &str, expected: &str) {
    for line_end in ["\n", "\r\n"] {
        let (text, offset) = extract_cursor(&fixture.replace('\n', line_end));
        let offered = get_quick_fixes(&text, offset);
        let Some((_, fixed)) = offered.iter().find(|fix| fix.0 == title) else { panic!("{offered:#?}") };
        assert_eq!(*fixed, expected.replace('\n', line_end));
        assert_eq!(get_findings(fixed), []);
    }
    assert_valid(expected);
}

/// Like [`assert_fix`], for function bodies whose lines are separated by `|`.
#[track_caller]
fn assert_body_fix(title: &str, before: &str, after: &str) {
    assert_fix(title, &format_function(before), &format_function(after));
}

fn format_function(body: &str) -> String {
    let lines = body
        .split('|')
        .map(|line| if line.ends_with(':') || line.is_empty() { format!("{line}\n") } else { format!("  {line}\n") });
    format!("define i32 @f(i32 %count, i1 %c, float %x) {{\n{}}}\n", lines.collect::<String>())
}

#[test]
fn renumbering_binds_a_use_to_the_preceding_definition() {
    assert_body_fix(
        "Renumber values",
        "%1 = add i32 %count, 1|$0%1 = add i32 %1, 2|%2 = add i32 %1, 3|ret i32 %2",
        "%1 = add i32 %count, 1|%2 = add i32 %1, 2|%3 = add i32 %2, 3|ret i32 %3",
    );
    assert_body_fix(
        "Renumber values",
        "br label %1|1:|$0%1 = add i32 1, 2|ret i32 %1",
        "br label %1|1:|%2 = add i32 1, 2|ret i32 %2",
    );
}

#[test]
fn a_use_before_an_inserted_line_keeps_its_definition() {
    let body = |second: &str, inserted: &str| {
        format!(
            "br label %b|a:|%p = phi i32 [ {second}, %b ]|%sum = add i32 %p, {second}|ret i32 %sum|\
             b:|%1 = add i32 %count, 1|{inserted}{second} = mul i32 %1, 7|br label %a"
        )
    };
    assert_body_fix("Renumber values", &body("%1", "$0"), &body("%2", ""));
}

#[test]
fn a_duplicate_definition_is_renamed() {
    assert_body_fix(
        "Rename this definition and its later uses to %a.1",
        "%a = add i32 1, 1|$0%a = add i32 %a, 1|ret i32 %a",
        "%a = add i32 1, 1|%a.1 = add i32 %a, 1|ret i32 %a.1",
    );
    assert_body_fix(
        "Rename the definition to %b",
        "%a = add i32 1, 1|$0%a = add i32 %a, 1|ret i32 %b",
        "%a = add i32 1, 1|%b = add i32 %a, 1|ret i32 %b",
    );
}

#[test]
fn a_typo_is_corrected_at_every_use() {
    assert_body_fix(
        "Change to %count",
        "%a = add i32 $0%cuont, %cuont|ret i32 %cuont",
        "%a = add i32 %count, %count|ret i32 %count",
    );
    assert_body_fix("Change to %done", "br label $0%don|done:|ret i32 0", "br label %done|done:|ret i32 0");
    assert_body_fix(
        "Change to @llvm.ctpop.i32",
        "%a = call i32 $0@llvm.ctpo.i32(i32 1)|ret i32 %a",
        "%a = call i32 @llvm.ctpop.i32(i32 1)|ret i32 %a",
    );
    assert_fix(
        "Change to @limit",
        "@limit = global i8 0\n@p = global ptr $0@Limit\n",
        "@limit = global i8 0\n@p = global ptr @limit\n",
    );
}

#[test]
fn a_name_of_another_type_or_a_dissimilar_name_is_not_offered() {
    for body in ["ret i32 $0%y", "ret i32 $0%total"] {
        let (text, offset) = extract_cursor(&format_function(body));
        assert_eq!(get_quick_fixes(&text, offset), []);
    }
}

#[test]
fn one_name_is_declared_from_its_use() {
    let body =
        "; Says hello.\ndefine void @f() {\n  call swiftcc i8 (ptr, ...) $0@say(ptr null, i8 1)\n  ret void\n}\n";
    let expected = format!("@g = global i8 0\ndeclare swiftcc i8 @say(ptr, ...)\n\n{}", body.replace("$0", ""));
    assert_fix("Declare @say", &format!("@g = global i8 0\n{body}"), &expected);
}

#[test]
fn only_a_valid_declaration_is_offered() {
    for (line, declaration) in [
        ("load <vscale x 4 x i8>, ptr $0@g", "@g = external global i8"),
        ("store ptr dso_local_equivalent $0@g, ptr null", "declare void @g()"),
    ] {
        let body = format_function(&format!("{line}|ret i32 0"));
        assert_fix("Declare @g", &body, &format!("{declaration}\n\n{}", body.replace("$0", "")));
    }
    let (text, offset) = extract_cursor(&format_function("call void $0@takes(metadata !{})|ret i32 0"));
    assert_eq!(get_quick_fixes(&text, offset), []);
}

#[test]
fn a_use_that_uselistorder_counts_is_not_removed() {
    let body = format_function("$0%idle = load i8, ptr @g|store i8 0, ptr @g|ret i32 0");
    let offered = |order: &str| {
        let (text, offset) = extract_cursor(&format!("@g = global i8 0\n{body}{order}"));
        get_quick_fixes(&text, offset).len()
    };
    assert_eq!([offered(""), offered("uselistorder ptr @g, { 1, 0 }\n")], [1, 0]);
}

#[test]
fn all_missing_names_of_a_pasted_function_are_declared() {
    let pasted = "\
define void @f(ptr %p) #3 comdat personality ptr @unwinder !dbg !4 {
  %field = getelementptr $0%node, ptr %p, i32 0, i32 1, i64 2, !dbg !5
  #dbg_value(ptr %p, !6, !DIExpression(), !5)
  %x = load double, ptr %field, align 8, !tbaa !7
  store double %x, ptr addrspace(1) @last
  call void @visit(ptr byval(%item) @root)
  ret void
}
";
    let expected = "\
%node = type { i8, [1 x double] } ; A guess: the real layout may differ.
%item = type { i8 } ; A guess: the real layout may differ.
$f = comdat any
declare i32 @unwinder(...)
@last = external addrspace(1) global double
declare void @visit(ptr)
@root = external global i8

define void @f(ptr %p) #3 comdat personality ptr @unwinder {
  %field = getelementptr %node, ptr %p, i32 0, i32 1, i64 2
  %x = load double, ptr %field, align 8
  store double %x, ptr addrspace(1) @last
  call void @visit(ptr byval(%item) @root)
  ret void
}
";
    assert_fix("Declare all missing names and remove missing metadata", pasted, expected);
}

#[test]
fn phi_entries_are_updated_to_match_the_predecessors() {
    let diamond =
        |phi: &str| format!("a:|br i1 %c, label %b, label %j|b:|br label %j|j:|%r = phi i32 {phi}|ret i32 %r");
    assert_body_fix("Add an incoming value for %b", &diamond("$0[ 1, %a ]"), &diamond("[ 1, %a ], [ poison, %b ]"));
    assert_body_fix(
        "Drop the incoming value from %j",
        &diamond("[ 0, $0%j ], [ 1, %a ], [ 2, %b ], [ 3, %j ]"),
        &diamond("[ 1, %a ], [ 2, %b ]"),
    );
    assert_body_fix(
        "Change the incoming block to %b",
        &diamond("[ 1, %a ], [ 2, $0%j ]"),
        &diamond("[ 1, %a ], [ 2, %b ]"),
    );
}

#[test]
fn a_block_gets_a_terminator_and_a_label_its_block() {
    assert_body_fix(
        "End the block with `br label %b`",
        "$0%a = add i32 1, 1 ; two|b:|ret i32 %a",
        "%a = add i32 1, 1 ; two|br label %b|b:|ret i32 %a",
    );
    assert_body_fix("End the block with `ret i32 %a`", "$0%a = add i32 1, 1", "%a = add i32 1, 1|ret i32 %a");
    assert_body_fix(
        "Move the terminator after these instructions",
        "ret i32 %a|$0%a = add i32 1, 1",
        "%a = add i32 1, 1|ret i32 %a",
    );
    let looping = |end: &str| format!("a:|br label %b|b:|%i = phi i1 [ true, %a ], [ %j, %b ]|{end}|done:|ret i32 0");
    let branch = "br i1 %j, label %b, label %done";
    assert_body_fix(
        &format!("End the block with `{branch}`"),
        &looping("$0%j = xor i1 %i, %c"),
        &looping(&format!("%j = xor i1 %i, %c|{branch}")),
    );
    assert_body_fix("Add the block %fail", "br label $0%fail", "br label %fail||fail:|unreachable");
}

#[test]
fn a_type_or_an_opcode_is_corrected() {
    assert_body_fix(
        "Change the type to i32",
        "%a = add i64 $0%count, 1|ret i32 %a",
        "%a = add i32 %count, 1|ret i32 %a",
    );
    assert_body_fix("Change the type to i32", "ret $0i64 7", "ret i32 7");
    assert_body_fix("Change to `fadd`", "%a = add nsw $0float %x, %x|ret i32 0", "%a = fadd float %x, %x|ret i32 0");
    assert_body_fix("Change to `zext`", "%a = $0trunc i1 %c to i32|ret i32 %a", "%a = zext i1 %c to i32|ret i32 %a");
}

#[test]
fn the_cast_of_an_incoming_value_goes_into_the_predecessor() {
    assert_body_fix(
        "Insert a `zext` to i32",
        "entry:|br i1 %c, label %a, label %b|a:|br i1 %c, label %b, label %b|b:|\
         %p = phi i32 [ $0%c, %a ], [ 0, %entry ], [ %c, %a ]|%q = add i32 %p, %c|ret i32 %q",
        "entry:|br i1 %c, label %a, label %b|a:|%wide = zext i1 %c to i32|br i1 %c, label %b, label %b|b:|\
         %p = phi i32 [ %wide, %a ], [ 0, %entry ], [ %wide, %a ]|%wide1 = zext i1 %c to i32|\
         %q = add i32 %p, %wide1|ret i32 %q",
    );
    let (text, offset) = extract_cursor(
        "define i32 @f(ptr %g) personality ptr null {\nentry:\n  %v = invoke i8 %g() to label %ok unwind label %pad\n\
         ok:\n  %p = phi i32 [ $0%v, %entry ]\n  ret i32 %p\npad:\n  %e = landingpad i8 cleanup\n  ret i32 0\n}\n",
    );
    assert!(get_quick_fixes(&text, offset).iter().all(|(title, _)| !title.starts_with("Insert")));
}

#[test]
fn a_declaration_leaves_no_gap_in_numbers_that_the_version_rejects() {
    let get_titles = |version: u32, callee: &str| {
        let (text, offset) = extract_cursor(&format!(
            "define void @f() {{\n  call void $0{callee}()\n  ret void\n}}\n\
             !llvm.ident = !{{!0}}\n!0 = !{{!\"clang version {version}.0.0\"}}\n"
        ));
        Vec::from_iter(
            get_quick_fixes(&text, offset).into_iter().map(|fix| fix.0).filter(|title| title.starts_with("Declare")),
        )
    };
    assert_eq!(get_titles(17, "@0"), ["Declare @0"]);
    assert_eq!(get_titles(17, "@3"), [""; 0]);
    assert_eq!(get_titles(18, "@3"), ["Declare @3"]);
}

#[test]
fn a_subprogram_without_a_type_gets_an_empty_one() {
    let expected = "!0 = !DISubprogram(spFlags: 0, type: !DISubroutineType(types: null))\n";
    assert_fix("Add an empty `type`", "$0!0 = !DISubprogram(spFlags: 0)\n", expected);
    assert_fix("Add an empty `type`", "$0!0 = !DISubprogram(spFlags: 0, type: null)\n", expected);
}

#[test]
fn an_integer_cast_is_offered_but_never_preferred() {
    assert_body_fix("Insert a `sext` to i32", "ret i32 $0%c", "%wide = sext i1 %c to i32|ret i32 %wide");
    assert_body_fix(
        "Insert a `trunc` to i8",
        "%narrow = add i8 $0%count, %count|store i8 %count, ptr null|ret i32 %count",
        "%narrow1 = trunc i32 %count to i8|%narrow = add i8 %narrow1, %narrow1|\
         %narrow2 = trunc i32 %count to i8|store i8 %narrow2, ptr null|ret i32 %count",
    );
    let offered = |body: &str| {
        let (text, offset) = extract_cursor(&format_function(body));
        let all = compute_code_actions(&create_snapshot(&text), offset..offset, |kind| kind == ActionKind::QuickFix);
        all.iter().map(|action| action.is_preferred).collect::<Vec<_>>()
    };
    assert_eq!(offered("store i8 $0%count, ptr null|ret i32 0"), [true, false]);
    assert_eq!(offered("ret i32 $0%c"), [false, false]);
    assert_eq!(offered("br i1 $0%d, label %b, label %b|b:|ret i32 0"), [false]);
    assert_eq!(offered("ret i32 $0%x"), [false; 0]);
    assert_eq!(offered("br label %next|next:|%p = phi i32 [ $0%c, %0 ]|ret i32 %p"), [false, false]);
}

#[test]
fn a_fix_after_a_mutation_adds_no_syntax_error() {
    let mut rng = fastrand::Rng::with_seed(3);
    let modules = [
        include_str!("../filetests/verifier/control_flow.ll"),
        include_str!("../filetests/verifier/operations.ll"),
        include_str!("../filetests/verifier/calls.ll"),
    ];
    let mut fix_count = 0;
    for module in modules.iter().cycle().take(300) {
        let mutated = mutate_token(module, &mut rng);
        let count_syntax_errors = |text: &str| {
            get_findings(text).iter().filter(|entry| matches!(entry.1, "syntax" | "internal-error")).count()
        };
        let Some(first) = create_snapshot(&mutated).compute_diagnostics().first().map(|entry| entry.range().start)
        else {
            continue;
        };
        for (title, fixed) in get_quick_fixes(&mutated, first) {
            assert!(count_syntax_errors(&fixed) <= count_syntax_errors(&mutated), "{title}\n{mutated}\n{fixed}");
            fix_count += 1;
        }
    }
    assert!(fix_count > 20, "{fix_count}");
}

#[test]
fn unused_code_is_tagged_only_with_tag_support() {
    let text =
        format_function("%idle = add i32 1, 1|%kept = call i32 @f(i32 1, i1 %c, float %x)|ret i32 0|dead:|ret i32 1");
    let mut client = Client::start_with(
        json!({"capabilities": {"textDocument": {"publishDiagnostics": {"tagSupport": {"valueSet": [1]}}}}}),
    );
    client.open_document(&text);
    let tagged: Vec<_> = client
        .wait_for_diagnostics()
        .iter()
        .map(|entry| (&text[client.get_byte_range(&entry["range"])], entry["tags"].clone()))
        .collect();
    assert_eq!(tagged, [("%idle = add i32 1, 1", json!([1])), ("dead:\n  ret i32 1", json!([1]))]);

    let mut plain = Client::start_with(json!({"capabilities": {}}));
    plain.open_document(&text);
    assert!(plain.wait_for_diagnostics().is_empty());
    assert_body_fix("Remove %idle", "$0%idle = add i32 1, 1|ret i32 0", "ret i32 0");
}
