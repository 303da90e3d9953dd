//! A function that depends on an item with an error is not transformed.

use irlens_tests::cli::run_irlens;
use irlens_tests::lsp::Client;
use serde_json::json;

const MODULE: &str = r#"target datalayout = "e-i64:64"

%inner = type { i32, i64 }
%outer = type { %inner }

@counter = global i32 0

declare void @barrier() #0

define void @dependent(i1 %condition, ptr %object) {
entry:
  br i1 %condition, label %left, label %right
left:
  call void @barrier()
  store i32 1, ptr @counter, !tbaa !0
  ret void
right:
  call void @barrier()
  store %outer zeroinitializer, ptr %object
  ret void
}

define i32 @independent() {
  %slot = alloca i32
  store i32 1, ptr %slot
  %value = load i32, ptr %slot
  ret i32 %value
}

attributes #0 = { nounwind }

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
"#;

/// Whether `@dependent` and `@independent` were transformed.
fn apply_transforms(ir: &str) -> (bool, bool) {
    let output = run_irlens(&["apply", "hoist-common,promote-alloca", "-"], ir).stdout;
    assert!(output.contains("define i32 @independent"));
    (output.matches("call void @barrier").count() == 1, !output.contains("alloca i32"))
}

#[test]
fn only_dependent_functions_are_skipped() {
    assert_eq!(apply_transforms(MODULE), (true, true));
    for (old, new) in [
        ("{ nounwind }", "{ convergent nounwnd }"),
        ("@barrier() #0", "@barrier() convergent bogus"),
        ("{ i32, i64 }", "{ i32, i64"),
        ("global i32 0", "thread_local(bogus) global i32 0"),
        ("!{!\"root\"}", "!{!\"root\" 1}"),
    ] {
        assert_eq!(apply_transforms(&MODULE.replace(old, new)), (false, true), "{new}");
    }
}

#[test]
fn an_invalid_data_layout_or_unrecognized_item_skips_all_functions() {
    for (old, new) in
        [("e-i64:64", "e-i64:63"), ("target datalayout", "targt datalayout"), ("attributes #0", "atributes #0")]
    {
        assert_eq!(apply_transforms(&MODULE.replace(old, new)), (false, false), "{new}");
    }
}

#[test]
fn the_code_action_is_disabled_with_the_reason() {
    let capabilities = json!({"textDocument": {"codeAction": {"disabledSupport": true}}});
    let mut client = Client::start_with(json!({"capabilities": capabilities}));
    let text = MODULE.replace("{ nounwind }", "{ convergent nounwnd }");
    client.open_document(&text);
    client.wait_for_diagnostics();
    let actions = client.get_code_actions(irlens_tests::fixture::find_offset(&text, "br i1"));
    let hoist = actions.iter().find(|action| action["title"].as_str().unwrap().starts_with("Hoist common")).unwrap();
    assert_eq!(hoist["disabled"]["reason"], "the function depends on `#0`, which has an error");
}
