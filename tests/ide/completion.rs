//! Completion and signature help.

use serde_json::{Value, json};

use super::{as_array, open_fixture};

/// Builds a function with a branch and values of several types, whose last instruction before the `ret` is `line`.
fn wrap_in_function(line: &str) -> String {
    format!(
        "@table = global i32 0\ndeclare i32 @print(ptr noalias %format, ...)\ndefine void @f(i32 %n, ptr %p, i1 %c) {{\n\
         entry:\n  %wide = zext i32 %n to i64\n  %early = add i32 %n, 1\n  br i1 %c, label %left, label %join\n\
         left:\n  %aside = add i32 %n, 2\n  br label %join\njoin:\n  {line}\n  ret void\n}}\n"
    )
}

fn get_completions(fixture: &str) -> Vec<String> {
    let (mut client, offset) = open_fixture(fixture);
    let completions = client.send_position_request("completion", offset);
    as_array(&completions["items"]).iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_first_completions(line: &str, expected: &[&str]) {
    let completions = get_completions(&wrap_in_function(line));
    assert!(completions.len() >= expected.len() && completions[..expected.len()] == *expected, "{completions:?}");
}

#[test]
fn values_of_the_right_type_that_dominate_come_first() {
    assert_first_completions("%x = mul i32 %$0", &["%early", "%n", "%aside"]);
    assert_first_completions("%x = mul nsw i64 1, %$0", &["%wide"]);
    assert_first_completions("store i32 0, ptr $0", &["%p"]);
    assert_first_completions("call i32 (ptr, ...) @print(ptr nonnull %$0)", &["%p"]);
}

#[test]
fn blocks_and_predecessors_are_completed() {
    assert_first_completions("br label %l$0", &["%left"]);
    assert_eq!(get_completions(&wrap_in_function("%x = phi i32 [ 0, %left ], [ 1, %$0")), ["%entry"]);
    assert_first_completions("switch i32 %n, label %left [\n    i32 0, label %j$0", &["%join"]);
}

#[test]
fn keywords_depend_on_the_opcode() {
    assert_first_completions("%x = getel$0", &["getelementptr"]);
    assert_first_completions("%x = icmp $0", &["samesign", "eq", "ne"]);
    assert_first_completions("%x = fcmp fast o$0", &["oeq"]);
    assert_eq!(get_completions(&wrap_in_function("%x = add n$0")), ["nuw", "nsw"]);
    assert_first_completions("%x = load i32, ptr %p, a$0", &["align"]);
    assert_first_completions("%x = load i32, ptr %p, !tb$0", &["!tbaa"]);
    assert!(get_completions("declare void @g() nounw$0").contains(&"nounwind".to_owned()));
    assert_eq!(get_completions("declare void @g(ptr nonn$0"), ["nonnull"]);
}

#[test]
fn globals_and_callees_are_completed() {
    assert_first_completions("store i32 0, ptr @t$0", &["@table"]);
    assert_eq!(get_completions(&wrap_in_function("call i32 @$0")), ["@print", "@f"]);
}

#[test]
fn nothing_is_offered_in_comments_and_strings() {
    assert_eq!(get_completions(&wrap_in_function("; add %$0")), [""; 0]);
    assert_eq!(get_completions("@s = constant [1 x i8] c\"%$0\""), [""; 0]);
}

#[test]
fn an_intrinsic_gets_its_suffix_and_its_declaration() {
    for (line, name) in [
        ("%x = call i32 @llvm.sma$0(i32 %n, i32 1)", "@llvm.smax.i32"),
        ("%x = call { i32, i1 } @llvm.sadd.with$0(i32 %n, i32 1)", "@llvm.sadd.with.overflow.i32"),
        ("call void @llvm.memcp$0(ptr %p, ptr %p, i64 0, i1 false)", "@llvm.memcpy.p0.p0.i64"),
    ] {
        let (mut client, offset) = open_fixture(&wrap_in_function(line));
        let item = client.send_position_request("completion", offset)["items"][0].clone();
        assert_eq!(item["label"], name);
        let after = client.get_edited_text(&json!([item["textEdit"], item["additionalTextEdits"][0]]));
        assert!(after.lines().any(|line| line.starts_with("declare") && line.contains(name)));
        irlens_tests::llvm::assert_valid(&after);
    }
}

#[test]
fn signature_help_tracks_the_active_parameter() {
    let get_active_parameter = |line: &str| -> Value {
        let (mut client, offset) = open_fixture(&wrap_in_function(line));
        let help = client.send_position_request("signatureHelp", offset);
        help["signatures"][0]["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"].clone()
    };
    assert_eq!(
        get_active_parameter("call i32 (ptr, ...) @print(ptr getelementptr (i8, ptr null, $0"),
        "ptr noalias %format"
    );
    assert_eq!(get_active_parameter("call i32 (ptr, ...) @print(ptr %p, i32 1,\n    i32 $0"), "...");
    assert_eq!(get_active_parameter("call i8 @llvm.coro.suspend(token none, $0"), "i1");
}
