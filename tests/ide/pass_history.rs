//! The passes that changed a function, in logs that `opt` prints.

use irlens_tests::llvm::run_opt_22;
use serde_json::Value;

use super::request_view;

/// The metadata of `@f` is numbered differently in a function dump and in a module dump.
const IR: &str = "
define i32 @first(ptr %p) {
  %x = load i32, ptr %p, !range !0
  %unused = add i32 %x, 1
  ret i32 %x
}
define i32 @f(ptr %p, ptr %q) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %head
head:
  %bound = load i32, ptr %p, !range !1
  %i = load i32, ptr %slot
  %next = add i32 %i, 1
  store i32 %next, ptr %slot
  %again = icmp slt i32 %next, %bound
  br i1 %again, label %head, label %exit
exit:
  ret i32 0
}
!0 = !{i32 0, i32 5}
!1 = !{i32 0, i32 9}
";

fn get_pass_names(history: &Value) -> Vec<&str> {
    history["steps"].as_array().unwrap().iter().map(|step| step["pass"].as_str().unwrap()).collect()
}

/// Returns the history with the cursor in the last dump of `@f`.
fn get_history(flags: &[&str]) -> Value {
    let pipeline = "-passes=function(dce,mem2reg,dce,loop-mssa(licm),dce)";
    let mut log = run_opt_22(&[&[pipeline, "-disable-output"], flags].concat(), IR).stderr;
    log.insert_str(log.rfind("@f(").unwrap(), "$0");
    request_view("irlens/passes", &log).1
}

#[test]
fn only_the_passes_that_changed_the_function_are_listed() {
    for scope in ["-print-loop-func-scope", "-print-module-scope"] {
        let changed = get_history(&["-print-changed", scope]);
        assert_eq!(get_pass_names(&changed), ["at the start", "PromotePass", "LICMPass"], "{scope}");
        assert_eq!(changed["current"], 2);
        assert_eq!(
            get_pass_names(&get_history(&["-print-after-all", scope])),
            ["after DCEPass", "PromotePass", "LICMPass"]
        );
    }
}

#[test]
fn an_ambiguous_change_lists_all_candidate_passes() {
    assert_eq!(get_pass_names(&get_history(&["-print-after-all"]))[2], "LICMPass or DCEPass");
    assert_eq!(get_pass_names(&get_history(&["-print-before-all"]))[1], "from PromotePass up to DCEPass");
}

#[test]
fn the_pass_that_introduces_a_hazard_is_marked() {
    let log =
        include_str!("../../editors/fixtures/hazard.passes.ll").replace("After PromotePass", "After $0PromotePass");
    let (client, history) = request_view("irlens/passes", &log);
    assert_eq!(get_pass_names(&history), ["at the start", "PromotePass", "CarelessPass"]);
    assert_eq!(history["current"], 1);
    let introduced = [0, 1, 2].map(|step| history["steps"][step]["introduced"].as_array().unwrap().len());
    assert_eq!(introduced, [0, 0, 1]);
    let function = &client.text[client.get_byte_range(&history["steps"][1]["range"])];
    assert!(function.starts_with("define") && function.ends_with('}'), "{function}");
}

#[test]
fn an_ordinary_file_has_no_passes() {
    assert_eq!(request_view("irlens/passes", &IR.replace("head:", "head:$0")).1, Value::Null);
}
