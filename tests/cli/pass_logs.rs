//! Files that contain many modules: the logs of LLVM's passes, and `split-file` tests.

use irlens_check::{DumpScope, split_sections};
use irlens_tests::cli::{run_apply, run_check, run_irlens};
use irlens_tests::fixture::{DRAIN, find_line_number};
use irlens_tests::llvm;
use serde_json::json;

const SOURCE: &str = "
struct Pair { int a; long b; ~Pair(); };
int next(Pair);
static int twice(int x) { return 2 * x; }
int sum(Pair *pairs, int n) { int total = 0; for (int i = 0; i < n; i++) total += next(pairs[i]) + twice(n); return total; }
";

#[test]
fn the_logs_of_opt_have_no_findings() {
    let ir = llvm::compile_to_ir(&["-x", "c++", "-g"], SOURCE);
    let passes = "-passes=function(sroa,loop-mssa(loop-rotate,licm)),cgscc(inline),globaldce";
    let styles: [&[&str]; 6] = [
        &["-print-after-all", "-pass-remarks=.*", "-debug-pass-manager"],
        &["-print-changed"],
        &["-print-changed=quiet", "-print-before-changed"],
        &["-print-before=licm", "-print-after=licm", "-print-loop-func-scope"],
        &["-print-after=sroa,licm", "-print-module-scope"],
        &["-print-after-all", "-print-pass-numbers"],
    ];
    for style in styles {
        let output = llvm::run_opt_22(&[&[passes], style].concat(), &ir);
        let log = output.stderr + &output.stdout;
        assert!(
            split_sections(log.as_bytes()).iter().filter(|section| !section.ir_range.is_empty()).count() > 2,
            "{style:?}"
        );
        assert_eq!(json!(run_check(&["--all"], &log)), json!([]), "{style:?}");
    }
}

#[test]
fn each_dump_has_a_title_and_a_scope() {
    let log = "warning: noise {\n\
        *** IR Dump At Start ***\n; ModuleID = 'm'\n@g = global i8 0\n\
        *** IR Dump After A on f omitted because no change ***\n\
        ; *** IR Dump Before B<x, y> on (f) ***\ndefine void @f() {\n  call void @unknown(%T zeroinitializer) #3, !dbg !4\n  ret void\n}\n\
        a.c:1:1: remark: \"unclosed\n\
        \x1b[0m; *** IR Dump After C on loop %h in function f ***\n\n; Loop:\nh:\n  br label %gone\n\
        # *** IR Dump After D (d) ***:\n# Machine code for function f\n\
        ; ModuleID = 'm'\n@g = global i8 0\n";
    let actual: Vec<_> = split_sections(log.as_bytes())
        .iter()
        .filter_map(|section| Some((section.title()?, section.dump()?.scope)))
        .collect();
    let expected = [
        ("at the start", DumpScope::Module),
        ("before B<x, y> on (f)", DumpScope::Functions),
        ("after C on loop %h in function f", DumpScope::Loop),
        ("after D (d)", DumpScope::Other),
        ("in the output", DumpScope::Module),
    ];
    assert_eq!(actual, expected.map(|(title, scope)| (title.to_owned(), scope)));
    for log in [log.to_owned(), log.replace('\n', "\r\n")] {
        assert_eq!(json!(run_check(&[], log)), json!([]));
    }
}

/// Builds a log of function dumps, as `-print-after-all` prints them, with the attributes in a comment.
fn build_log(stages: &[(&str, &str)]) -> String {
    let dump = |(pass, ir): &(&str, &str)| {
        let function = ir[ir.find("define").unwrap()..ir.find("declare").unwrap()].replace("presplitcoroutine", "#0");
        format!("; *** IR Dump After {pass} on drain ***\n; Function Attrs: presplitcoroutine\n{function}")
    };
    stages.iter().map(dump).collect()
}

#[test]
fn an_error_is_reported_once_with_the_pass_that_introduced_it() {
    let address = "  %address = call ptr @llvm.threadlocal.address.p0(ptr @pending)\n";
    let hoisted = DRAIN.replace(address, "").replacen("  br label %head", &format!("{address}  br label %head"), 1);
    let undominated =
        DRAIN.replace("call void @work()", "%late = add i32 0, 0").replace("i32 %left, 0", "i32 %left, %late");
    for (invalid, kind) in [(hoisted, "hazard"), (undominated, "invalid")] {
        let log = build_log(&[("Correct", DRAIN), ("Incorrect", &invalid), ("Later", &invalid)]);
        let findings = run_check(&[], &log);
        let [finding] = &findings[..] else { panic!("{findings:?}") };
        assert!(
            finding["kind"] == kind && finding["message"].as_str().unwrap().ends_with("(first seen after Incorrect)"),
            "{finding}"
        );
        assert!(
            (find_line_number(&log, "Incorrect")..find_line_number(&log, "Later"))
                .contains(&(finding["line"].as_u64().unwrap() as usize))
        );

        let fragment =
            |pass, function| format!("; *** IR Dump After {pass} on loop %head in function {function} ***\n; Loop:\n");
        let fragments = fragment("Elsewhere", "other") + &fragment("Looping", "drain");
        let log = log.replace("; *** IR Dump After Incorrect", &format!("{fragments}; *** IR Dump After Incorrect"));
        let message = run_check(&[], log)[0]["message"].to_string();
        assert!(message.contains("Looping printed only a loop") && !message.contains("Elsewhere"), "{message}");
    }
}

#[test]
fn an_error_in_the_first_dump_is_attributed_to_no_pass() {
    let invalid = build_log(&[("First", &DRAIN.replace("i32 %left, 0", "i32 %left, %gone"))]);
    let other = "; *** IR Dump After Earlier on other ***\ndefine void @other() {\n  ret void\n}\n";
    let cycle = build_log(&[("Earlier", DRAIN)]).replace("on drain", "on (other, drain)");
    let already = "(already in the function's first dump, after First)";
    for (before, suffix) in [("", already), (other, already), (&cycle, "(first seen after First)")] {
        let findings = run_check(&[], format!("{before}{invalid}"));
        assert!(findings[0]["message"].as_str().unwrap().ends_with(suffix), "{findings:?}");
    }
}

#[test]
fn each_frame_of_a_log_names_its_dump() {
    let log = build_log(&[("A", DRAIN), ("B", DRAIN)]);
    let text = run_irlens(&["frame", "-"], &log).into_stdout();
    assert!(
        text.starts_with("Dump after A on drain:\n@drain: ") && text.contains("\nDump after B on drain:\n"),
        "{text}"
    );
    let json = |ir: &str| run_irlens(&["frame", "--format", "json", "-"], ir).into_stdout();
    assert!(json(&log).contains(r#""dump":"after B on drain""#) && !json(DRAIN).contains("dump"));
}

#[test]
fn a_module_dump_must_define_its_names() {
    let findings = run_check(&[], "; *** IR Dump After A on [module] ***\n; ModuleID = 'm'\n@g = global ptr @gone\n");
    assert_eq!(findings[0]["code"], "undefined-name");
}

#[test]
fn apply_rejects_a_log() {
    let output = run_irlens(&["apply", "rotate-loop", "-"], build_log(&[("A", DRAIN)]));
    assert!(output.status == Some(2) && output.stderr.contains("pass log"));
}

fn build_split_file(first: &str, second: &str) -> String {
    format!("; RUN: split-file %s %t\n;--- a.ll\n{first}//--- main.c\nint main() {{ \"\n;--- b.ll\n{second}")
}

#[test]
fn each_part_has_its_own_symbol_table() {
    let text = build_split_file("@g = global i8 0\n@only_here = global i8 0\n", "@g = global ptr @only_here\n");
    let findings = run_check(&[], &text);
    assert_eq!(
        json!(findings.iter().map(|finding| [&finding["code"], &finding["line"]]).collect::<Vec<_>>()),
        json!([["undefined-name", 8]])
    );
}

#[test]
fn apply_transforms_each_part() {
    let (text, rotated) = (build_split_file(DRAIN, DRAIN), run_apply("rotate-loop", &[], DRAIN));
    assert_eq!(run_apply("rotate-loop", &[], &text), build_split_file(&rotated, &rotated));
    let line = find_line_number(&text, "b.ll") + find_line_number(DRAIN, "%left =");
    assert_eq!(run_apply("rotate-loop", &["--line", &line.to_string()], &text), build_split_file(DRAIN, &rotated));
}

#[test]
fn comments_that_resemble_markers_do_not_split_the_file() {
    let text = "@g = global i8 0\n;--- helpers\n; CHECK: *** IR Dump After A on f ***\n@h = global ptr @g\n";
    assert_eq!(split_sections(text.as_bytes()).len(), 1);
    assert_eq!(json!(run_check(&[], text)), json!([]));
}

const INCREMENT: &str = "define i32 @f(i32 %x) {\nentry:\n  %sum = add i32 %x, 1\n  ret i32 %sum\n}\n";

#[test]
fn a_crash_log_is_parsed_as_a_log() {
    for (flags, expected) in [(&[][..], DumpScope::Functions), (&["-print-module-scope"], DumpScope::Module)] {
        let arguments = [&["-passes=function(trigger-crash-function)", "-print-on-crash"], flags].concat();
        let log = llvm::run_opt_22(&arguments, INCREMENT).stderr;
        assert_eq!(run_check(&[], &log).len(), 0, "{log}");
        let sections = split_sections(log.as_bytes());
        let dump = sections.last().unwrap().dump().unwrap();
        assert_eq!((dump.format_phase().as_str(), dump.scope), ("before TriggerCrashFunctionPass", expected));
    }
}

#[test]
fn a_terminator_in_the_middle_of_a_dumped_block_is_reported_with_its_pass() {
    let arguments = ["-passes=function(instcombine,trigger-verifier-error)", "-print-after-all"];
    let log = llvm::run_opt_22(&arguments, INCREMENT).stderr;
    let findings = run_check(&[], &log);
    assert_eq!((findings.len(), &findings[0]["line"]), (1, &json!(find_line_number(&log, "unreachable"))));
    assert!(findings[0]["message"].as_str().unwrap().ends_with("(first seen after TriggerVerifierErrorPass)"));
}
