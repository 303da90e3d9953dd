//! Hovers, and the assumptions that they name, through the protocol.

use irlens_tests::cli::{get_rule_ids, run_apply};
use irlens_tests::llvm::assert_valid;
use irlens_tests::lsp::Client;

/// Returns the "What if" paragraphs at the cursor, and the title and result of each action that adds an assumption.
fn get_suggestions(fixture: &str) -> (Vec<String>, Vec<(String, String)>) {
    let mut client = Client::start();
    let offset = client.open_at_cursor(fixture);
    let hover = client.get_hover(offset);
    let paragraphs =
        hover.split("\n\n").filter(|paragraph| paragraph.starts_with("**What if**")).map(str::to_owned).collect();
    let assumptions = client
        .get_code_actions(offset)
        .into_iter()
        .filter(|action| action["title"].as_str().unwrap().contains("assumption"));
    let results = assumptions.map(|action| {
        assert_ne!(action["isPreferred"], true);
        let result = client.get_edited_text(&action["edit"]);
        assert_valid(&result);
        (action["title"].as_str().unwrap().to_owned(), result)
    });
    (paragraphs, results.collect())
}

fn build_reduction(parameter: &str, calls: &str, declarations: &str) -> String {
    format!(
        "define void @sum({parameter}, i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %total
  %new = add i32 %old, %i
  $0store i32 %new, ptr %total
  {calls}
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}}
{declarations}
"
    )
}

#[test]
fn the_minimal_assumption_set_is_suggested_and_unblocks_the_transform() {
    let fixture = build_reduction("ptr %total", "call void @log(i32 %i)", "declare void @log(i32) willreturn");
    let (paragraphs, actions) = get_suggestions(&fixture);
    assert!(
        paragraphs
            .iter()
            .any(|paragraph| paragraph
                .contains("`%total` were `noalias` and `@log` were `nounwind`? Then Promote scalar")),
        "{paragraphs:?}"
    );
    let (title, result) = actions.iter().find(|(title, _)| title.contains("Promote scalar")).unwrap();
    assert!(title.ends_with(": %total is noalias and @log is nounwind"), "{title}");
    assert!(!get_rule_ids(result).iter().any(|code| code.starts_with("promote-scalar")), "{result}");
    assert!(run_apply("promote-scalar", &[], result).contains("done:\n  store i32"));
    assert!(!run_apply("promote-scalar", &[], &fixture.replace("$0", "")).contains("noalias"));
}

#[test]
fn one_argument_attribute_is_preferred_to_one_for_each_callee() {
    let declarations = "declare void @log() willreturn\ndeclare void @poll() willreturn";
    let (_, actions) =
        get_suggestions(&build_reduction("ptr noalias %total", "call void @log()\n  call void @poll()", declarations));
    let [(title, result)] = &actions[..] else { panic!("{actions:?}") };
    assert!(title.ends_with(": %total is dead_on_unwind"), "{title}");
    assert!(result.contains("ptr noalias dead_on_unwind %total"));
}

#[test]
fn blockers_that_mask_each_other_are_all_found() {
    let fixture = "define i32 @f(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @ping()
  $0%a = udiv i32 %x, %y
  ret i32 %a
right:
  call void @pong() #0
  %b = udiv i32 %x, %y
  ret i32 0
}
declare void @ping()
declare void @pong()
attributes #0 = { nounwind }
";
    let (paragraphs, actions) = get_suggestions(fixture);
    assert!(paragraphs[0].starts_with("**What if** `@ping` were `nounwind willreturn` and `@pong` were `willreturn`? Then Hoist common would merge `%a`"), "{paragraphs:?}");
    assert!(
        actions[0].1.contains("call void @ping() nounwind willreturn\n")
            && actions[0].1.contains("@pong() willreturn #0")
    );
}

#[test]
fn nothing_is_suggested_if_no_attribute_helps() {
    let fixture = build_reduction("ptr %total", "call void @log(i32 %i)", "declare void @log(i32)");
    assert_eq!(get_suggestions(&fixture.replace("store i32", "store volatile i32")), (vec![], vec![]));
    assert_eq!(
        get_suggestions(
            &build_reduction(
                "ptr %total",
                "call void @quit()",
                "@total = global i32 0\ndeclare void @quit() noreturn nounwind memory(none)"
            )
            .replace("ptr %total, i32 %n", "i32 %n")
            .replace("%total", "@total")
        ),
        (vec![], vec![])
    );
}

#[test]
fn hovers_explain_token_hoisting_and_a_branch_without_common_code() {
    let fixture = "define void @f(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  $0%a = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8)
  ret void
right:
  %b = call token @llvm.coro.alloca.alloc.i32(i32 8, i32 8)
  unreachable
}
";
    let mut client = Client::start();
    let offset = client.open_at_cursor(fixture);
    assert!(client.get_hover(offset).contains("that ban hurt Windows exception handling"));
    let offset =
        client.open_at_cursor(&fixture.replacen("i32 8", "i32 4", 1).replace("$0", "").replace("br i1", "$0br i1"));
    assert!(client.get_hover(offset).contains("**Hoist common** finds nothing to hoist"));
}
