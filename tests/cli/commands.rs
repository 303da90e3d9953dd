//! The output and exit status of `check`, `apply`, `fmt` and `explain`.

use std::fs;

use irlens_tests::cli::{create_command, run_apply, run_check, run_irlens};
use irlens_tests::fixture::{DRAIN, find_line_number};
use irlens_tests::llvm;
use serde_json::{Value, json};

const INVALID: &str = "define i32 @f() {\n  ret i32 %missing\n}\n";

#[test]
fn an_error_is_shown_with_its_source() {
    let output = run_irlens(&["check", "-"], INVALID);
    assert_eq!(output.status, Some(1));
    assert!(output.stdout.starts_with("error[undefined-name]: "), "{}", output.stdout);
    assert!(
        output.stdout.contains(" --> <stdin>:2:11\n  |\n2 |   ret i32 %missing\n  |           ^^^^^^^^"),
        "{}",
        output.stdout
    );
}

#[test]
fn a_clean_or_empty_file_prints_nothing() {
    for ir in ["", "; nothing\n", "declare void @f()"] {
        let output = run_irlens(&["check", "-"], ir);
        assert_eq!((output.status, output.stdout + &output.stderr), (Some(0), String::new()));
    }
}

#[test]
fn a_blocked_transform_has_every_field() {
    let findings = run_check(&[], DRAIN);
    let finding = findings.iter().find(|finding| finding["transform"] == "rotate-loop").unwrap();
    let fields = ["file", "line", "column", "severity", "code", "kind", "function", "verdict"].map(|key| &finding[key]);
    let line = find_line_number(DRAIN, "%address =");
    assert_eq!(
        json!(fields),
        json!(["<stdin>", line, 3, "warning", "rotate-in-coroutine", "blocked", "drain", "required"])
    );
    let suspend = find_line_number(DRAIN, "%state =");
    assert!(finding["related"].as_array().unwrap().iter().any(|location| location["line"] == suspend), "{finding}");
    assert!(finding["explanation"].as_str().unwrap().contains(&format!("line {suspend}")), "{finding}");
}

#[test]
fn columns_count_characters() {
    let findings = run_check(&[], "\u{feff}@\"é😀\" = global ptr @gone\n");
    assert_eq!(json!([findings[0]["line"], findings[0]["column"], findings[0]["end_column"]]), json!([1, 20, 25]));
}

/// Returns variants of `ir` that differ only in encoding, whitespace and comments.
fn create_encoding_variants(ir: &str) -> Vec<Vec<u8>> {
    let texts = [
        ir.replace('\n', "\r\n"),
        format!("\u{feff}{ir}"),
        ir.replace("\n  ", "\n\t"),
        ir.trim_end().to_owned(),
        ir.replace("head:", "head: /* é */"),
    ];
    let latin1 =
        ir.split_inclusive('\n').flat_map(|line| [line.trim_end().as_bytes(), b" ; \xe9\xff\n"].concat()).collect();
    let long_line = format!("{ir}; {}\n", "x".repeat(10 << 20));
    texts.into_iter().chain([long_line]).map(String::into_bytes).chain([latin1]).collect()
}

#[test]
fn encoding_variants_give_the_same_findings() {
    let get_lines_and_messages = |ir: &[u8]| {
        run_check(&["--all"], ir)
            .iter()
            .map(|finding| json!([finding["line"], finding["message"]]))
            .collect::<Vec<Value>>()
    };
    let expected = get_lines_and_messages(DRAIN.as_bytes());
    assert!(!expected.is_empty());
    for ir in create_encoding_variants(DRAIN) {
        assert_eq!(get_lines_and_messages(&ir), expected);
        assert!(run_irlens(&["check", "-"], &ir).into_stdout().contains("%address = call"));
    }
}

#[test]
fn encoding_variants_are_transformed_equally_and_keep_their_bytes() {
    let normalize = |ir: &str| llvm::run_passes("verify", ir.trim_start_matches('\u{feff}'));
    let expected = normalize(&run_apply("rotate-loop", &[], DRAIN));
    assert_ne!(expected, normalize(DRAIN));
    for ir in create_encoding_variants(DRAIN) {
        let output = run_irlens(&["apply", "rotate-loop", "-"], &ir);
        assert!(output.stdout_bytes.starts_with(&ir[..45]) && output.stdout_bytes.ends_with(&ir[ir.len() - 45..]));
        assert_eq!(output.stdout.contains("\r\n"), !output.stdout.replace("\r\n", "").contains('\n'));
        assert_eq!(normalize(&output.into_stdout()), expected);
    }
}

#[test]
fn an_error_on_a_very_long_line_is_not_quoted() {
    let ir = format!("@g = global [200001 x ptr] [{}ptr @gone]\n", "ptr null, ".repeat(200_000));
    let output = run_irlens(&["check", "-"], ir);
    assert!(output.stdout.len() < 500 && output.stdout.contains("<stdin>:1:2000033"), "{}", output.stdout);
}

#[test]
#[cfg(unix)]
fn escape_sequences_in_a_file_or_its_name_are_not_printed() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a\x1b[1m.ll");
    std::fs::write(&path, "@\"\x1b[31m\" = global ptr @\"\x1b[2J\" ; \x1b]0;title\x07\n").unwrap();
    let printed = run_irlens(&["check", path.to_str().unwrap()], "").stdout;
    assert!(printed.contains("undefined-name") && !printed.contains(['\x1b', '\x07']), "{printed:?}");
}

#[test]
fn invalid_arguments_and_non_ir_input_are_rejected_with_a_reason() {
    let assert_rejected = |arguments: &[&str], input: &[u8], cause: &str| {
        let output = run_irlens(arguments, input);
        assert!(output.status == Some(2) && output.stderr.contains(cause), "{arguments:?}: {output:?}");
    };
    assert_rejected(&["check", "no-such-file.ll"], b"", "cannot read no-such-file.ll");
    assert_rejected(&["check", "-"], b"BC\xC0\xDE\x35\x14", "llvm-dis");
    assert_rejected(&["check", "-"], b"\xFF\xFE;\0", "UTF-16");
    assert_rejected(&["check", "-"], &[0; 9000], "binary");
    assert_rejected(&["check", "server/syntax"], b"", "no .ll files");
    assert_rejected(&["apply", "rotate", "-"], b"", "rotate-loop");
    assert_rejected(&["apply", "rotate-loop", "-", "--in-place"], b"", "needs a file");
    assert_rejected(&["apply", "rotate-loop", "-", "--function", "work"], DRAIN.as_bytes(), "no function `@work`");
    assert_rejected(&["apply", "rotate-loop", "-", "--line", "99"], DRAIN.as_bytes(), "no line 99");
    assert_rejected(&["explain", "rotate-in-corutine"], b"", "did you mean `rotate-in-coroutine`");
    assert_rejected(&["check", "-", "--severity", "syntax=loud"], b"", "not a severity");
}

#[test]
fn directories_are_traversed_in_order_despite_a_missing_path() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("a b")).unwrap();
    for name in ["z.ll", "a b/é.ll", "notes.txt"] {
        fs::write(directory.path().join(name), INVALID).unwrap();
    }
    let output = irlens_tests::run_command(
        create_command().current_dir(&directory).args(["check", "--format=json", "missing.ll", "."]),
        "",
    );
    let files: Vec<_> = output.stdout.lines().map(|line| line.parse::<Value>().unwrap()["file"].take()).collect();
    assert_eq!((output.status, json!(files)), (Some(2), json!(["./a b/é.ll", "./z.ll"])));
}

#[test]
fn fmt_processes_a_directory_in_order() {
    let directory = tempfile::tempdir().unwrap();
    let names: Vec<_> = (100..250).map(|number| format!("./{number}.ll")).collect();
    for name in &names {
        fs::write(directory.path().join(name), "declare   void @f()\n").unwrap();
    }
    fs::write(directory.path().join("150.bad.ll"), "declare   void\n").unwrap();
    let fmt = |flags: &[&str]| {
        irlens_tests::run_command(create_command().current_dir(&directory).args(["fmt", "."]).args(flags), "")
    };
    assert_eq!(fmt(&["--check"]).stdout.lines().collect::<Vec<_>>(), names);
    let output = fmt(&[]);
    assert!(output.status == Some(1) && output.stderr.starts_with("error: ./150.bad.ll:1: "), "{output:?}");
    assert!(names.iter().all(|name| fs::read(directory.path().join(name)).unwrap() == b"declare void @f()\n"));
}

#[test]
fn apply_skips_invalid_functions_and_copies_unchanged_text() {
    let output = run_irlens(&["apply", "rotate-loop", "-"], format!("{INVALID}{DRAIN}"));
    assert!(output.status == Some(1) && output.stderr.contains("%missing"), "{output:?}");
    assert_eq!(output.stdout, INVALID.to_owned() + &run_apply("rotate-loop", &[], DRAIN));
    assert_eq!(run_apply("rotate-loop,promote-alloca", &[], "declare void @f() ; kept"), "declare void @f() ; kept");
}

#[test]
fn apply_filters_by_function_and_line() {
    let copy = DRAIN[DRAIN.find("define").unwrap()..DRAIN.find("declare").unwrap()].replace("@drain", "@\"the copy\"");
    let both = format!("{DRAIN}{copy}");
    let first_only = run_apply("rotate-loop", &[], DRAIN) + &copy;
    assert_eq!(run_apply("rotate-loop", &["--function", "@drain"], &both), first_only);
    assert_eq!(
        run_apply("rotate-loop", &["--line", &find_line_number(DRAIN, "%left =").to_string()], &both),
        first_only
    );
    let second_only = run_apply("rotate-loop", &["--function", "the copy"], &both);
    assert!(second_only.starts_with(DRAIN) && second_only != both);
}

#[test]
fn the_diff_contains_only_changed_lines() {
    let diff = run_apply("rotate-loop", &["--diff"], DRAIN);
    assert!(
        diff.starts_with("--- <stdin>\n+++ <stdin>\n@@")
            && diff.contains("\n+  %")
            && !diff.contains("thread_local global"),
        "{diff}"
    );
    assert_eq!(run_apply("promote-alloca", &["--diff"], DRAIN), "");
}

#[test]
fn explain_lists_the_rules_and_prints_a_page() {
    assert_eq!(run_irlens(&["explain"], "").into_stdout().lines().count(), irlens_check::get_all_rules().len());
    assert!(run_irlens(&["explain", "rotate-in-coroutine"], "").into_stdout().starts_with("# rotate-in-coroutine\n"));
}

#[test]
fn explain_accepts_transform_ids_and_unlisted_rules() {
    for id in ["internal-error", "unused"] {
        let page = run_irlens(&["explain", id], "").into_stdout();
        assert!(page.starts_with(&format!("# {id}\n")) && !page.contains("```"), "{page}");
    }
    let listed = run_irlens(&["explain", "rotate-loop"], "").into_stdout();
    assert!(listed.contains("rotate-in-coroutine ") && !listed.contains("hoist-"), "{listed}");
}

#[test]
fn apply_notes_that_nothing_changed() {
    let unchanged = run_irlens(&["apply", "promote-alloca", "-"], DRAIN);
    assert!(
        unchanged.stderr.lines().count() == 1 && unchanged.stderr.contains("`irlens check --all`"),
        "{unchanged:?}"
    );
    assert_eq!(unchanged.into_stdout(), DRAIN);
    assert_eq!(run_irlens(&["apply", "rotate-loop", "-"], DRAIN).stderr, "");
}

#[test]
fn completions_include_flags_transforms_and_rules() {
    let script = run_irlens(&["completions", "bash"], "").into_stdout();
    assert!(["--beyond-llvm", "rotate-loop", "undefined-name"].iter().all(|word| script.contains(word)));
}

#[test]
fn a_loop_nest_is_transformed_only_up_to_the_depth_limit() {
    let build_loop_nest = |depth: usize| {
        let head = |n| format!("h{n}:\n  br i1 %c, label %h{}, label %l{n}\n", n + 1);
        let latch = |n| format!("l{}:\n  call void @f(i1 %c)\n  br label %h{n}\n", n + 1);
        let loops: String = (0..depth).map(|n| head(n) + &latch(n)).collect();
        format!(
            "define void @f(i1 %c) {{\n  br label %h0\n{loops}h{depth}:\n  br label %l{depth}\nl0:\n  ret void\n}}\n"
        )
    };
    assert_ne!(run_apply("rotate-loop", &[], &build_loop_nest(100)), build_loop_nest(100));
    for transform in ["rotate-loop", "simplify-loop", "promote-scalar", "hoist-invariant"] {
        let output = run_irlens(&["apply", transform, "-"], build_loop_nest(101));
        assert!(
            output.stdout == build_loop_nest(101) && output.stderr.contains("nest more than 100 deep"),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn sarif_messages_double_their_braces() {
    let output = run_irlens(&["check", "--format", "sarif", "-"], "define { i8 } @f() {\n  ret i8 0\n}\n").stdout;
    let log: serde_json::Value = serde_json::from_str(&output).unwrap();
    assert!(log["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().contains("`{{ i8 }}`"), "{output}");
}
