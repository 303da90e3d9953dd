//! Input past the limits is rejected, and input that could take quadratic or exponential time is checked, both under
//! limits on memory and CPU time.

use std::io::Write;
use std::process::Command;

use irlens_tests::cli::create_shell_command;
use irlens_tests::lsp::Client;
use irlens_tests::{ProcessOutput, run_command};
use serde_json::json;

const DEPTH: usize = 100_000;
const DEPTH_ERROR: &str = "nesting depth exceeds irlens's limit of 256";

/// Thread stacks count as memory, so the thread count is fixed. `input_pipe` is shell text that supplies the input.
fn create_command_with_limit(megabytes: usize, input_pipe: &str) -> Command {
    let mut command = create_shell_command(&format!("ulimit -d {}; ulimit -t 20; {input_pipe}", megabytes << 10));
    command.env("RAYON_NUM_THREADS", "2");
    command
}

fn create_limited_command() -> Command {
    create_command_with_limit(1024, "")
}

fn run_with_limits(arguments: &[&str], ir: &str) -> ProcessOutput {
    run_command(create_limited_command().args(arguments).arg("-"), ir)
}

fn format_function(name: impl std::fmt::Display, body: &str) -> String {
    format!("define void @f{name}(ptr %p) {{\n  {body}\n  ret void\n}}\n")
}

fn format_repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn nest_brackets(open: &str, close: &str) -> String {
    open.repeat(DEPTH) + &close.repeat(DEPTH)
}

/// Sends the requests that an editor sends after opening a file, and those for the position `offset`.
fn send_common_requests(client: &mut Client, offset: usize) {
    let options = json!({"tabSize": 2, "insertSpaces": true});
    for method in ["documentSymbol", "foldingRange", "codeLens", "formatting", "inlayHint"] {
        client.send_document_request(
            method,
            json!({"options": options, "range": client.get_range(0..client.text.len())}),
        );
    }
    for method in ["hover", "definition", "completion", "signatureHelp"] {
        client.send_position_request(method, offset);
    }
    client.send_document_request("selectionRange", json!({"positions": [client.get_position(offset)]}));
    client.get_code_actions(offset);
}

/// Asserts that each module gets exactly one error, which contains the given text, and is not modified.
fn assert_rejected(cases: &[(String, &str)]) {
    let mut client = Client::start_with_command(create_limited_command(), json!({}));
    for (ir, expected_message) in cases {
        let start = &ir[..ir.len().min(60)];
        let checked = run_with_limits(&["check", "--format", "json"], ir);
        let is_single_error = checked.stdout.lines().count() == 1 && checked.stdout.contains(expected_message);
        assert!(checked.status == Some(1) && is_single_error, "{start}: {checked:?}");
        for arguments in [&["fmt"][..], &["apply", "promote-alloca"]] {
            let output = run_with_limits(arguments, ir);
            assert!(output.status == Some(1) && output.stdout == *ir, "{arguments:?} {start}: {}", output.stderr);
        }
        client.open_document(ir);
        let diagnostics = client.wait_for_diagnostics();
        assert!(
            diagnostics.len() == 1 && diagnostics[0].to_string().contains(expected_message),
            "{start}: {diagnostics:?}"
        );
        client.close_document();
    }
}

#[test]
fn nested_types_are_rejected() {
    assert_rejected(&[
        (format!("%t = type {}", nest_brackets("{", "}")), DEPTH_ERROR),
        (format!("%t = type {}", "<{".repeat(DEPTH)), DEPTH_ERROR),
        (format!("@g = external global {}", "[1 x ".repeat(DEPTH)), DEPTH_ERROR),
        (format!("@g = external global {}", "<1 x ".repeat(DEPTH)), DEPTH_ERROR),
        (format!("@g = external global i8{}", "*".repeat(DEPTH)), DEPTH_ERROR),
        (format!("declare void @g({}", "i8(".repeat(DEPTH)), DEPTH_ERROR),
        (format_function("", &format!("store {}", "{\n".repeat(DEPTH))), DEPTH_ERROR),
        ("%t = type [1 x %t]".to_owned(), "recursive"),
    ]);
}

#[test]
fn nested_constants_metadata_and_attributes_are_rejected() {
    assert_rejected(&[
        (format!("@g = global {{}} {}", "{{}".repeat(DEPTH)), DEPTH_ERROR),
        (format!("@g = global i8 {}", "add(i8 ".repeat(DEPTH)), DEPTH_ERROR),
        (format!("!0 = {}", nest_brackets("!{", "}")), DEPTH_ERROR),
        (format!("!0 = {}", "!A(a:".repeat(DEPTH)), DEPTH_ERROR),
        (format_function("", &format!("fence seq_cst, !a {}", "!{".repeat(DEPTH))), DEPTH_ERROR),
        (format!("declare void @g(ptr byval({}", "{".repeat(DEPTH)), DEPTH_ERROR),
        (format!("attributes #0 = {{ memory{}", "(".repeat(DEPTH)), "found `(`"),
        (nest_brackets("(", ")"), "found `(`"),
        (format!("^0 = gv: {}", nest_brackets("(", ")")), DEPTH_ERROR),
    ]);
}

#[test]
fn the_server_responds_inside_deep_nesting() {
    let mut client = Client::start_with_command(create_limited_command(), json!({}));
    client.open_document(&format_function("", &format!("call void @f{}", nest_brackets("(", ")"))));
    send_common_requests(&mut client, DEPTH);
}

#[test]
fn a_recursive_type_gives_one_error_and_no_hang() {
    let body = "%a = alloca %t\n  store %t zeroinitializer, ptr %a";
    let ir = format!("%t = type {{ [2 x %t] }}\n@g = global %t zeroinitializer\n{}", format_function("", body));
    for arguments in [&["check"][..], &["apply", "promote-alloca"]] {
        assert_eq!(run_with_limits(arguments, &ir).status, Some(1));
        let output = run_with_limits(&[arguments, &["--llvm-version", "23"]].concat(), &ir);
        assert_eq!((output.status, (output.stdout + &output.stderr).matches("contains itself").count()), (Some(1), 1));
    }
    assert_eq!(run_with_limits(&["fmt"], &ir).into_stdout(), ir);
    let mut client =
        Client::start_with_command(create_limited_command(), json!({"initializationOptions": {"llvmVersion": 23}}));
    client.open_document(&ir);
    assert_eq!(client.wait_for_diagnostics().len(), 1);
    send_common_requests(&mut client, ir.rfind("%t").unwrap());
}

#[test]
fn long_chains_and_exponential_trees_are_valid() {
    let ir = [
        "%chain0 = type { i8 }\n%tree0 = type { i8 }\n@alias0 = global i8 0\n!0 = !{}\n!named = !{!2000}\n".to_owned(),
        format_repeated(2000, |n| format!("%chain{} = type {{ %chain{n} }}\n!{0} = !{{!{n}, !{n}}}\n", n + 1)),
        format_repeated(150, |n| {
            format!("%tree{} = type {{ %tree{n}, %tree{n} }}\n@alias{0} = alias i8, ptr @alias{n}\n", n + 1)
        }),
        format_function(
            "",
            "%a = alloca %chain2000\n  %b = alloca %tree150\n  %v = load %tree150, ptr @alias150, !a !2000",
        ),
    ]
    .concat();
    assert_eq!(run_with_limits(&["check"], &ir).into_stdout(), "");
    assert_eq!(run_with_limits(&["fmt"], &ir).into_stdout(), ir);
    assert!(!run_with_limits(&["apply", "promote-alloca"], &ir).into_stdout().contains("alloca"));
    let mut client = Client::start_with_command(create_limited_command(), json!({}));
    client.open_document(&ir);
    assert_eq!(json!(client.wait_for_diagnostics()), json!([]));
    send_common_requests(&mut client, ir.rfind("%tree").unwrap());
}

#[test]
fn exponential_type_aliases_are_rejected() {
    let ir = "%t0 = type i8\n".to_owned()
        + &format_repeated(64, |n| format!("%t{} = type [1 x {{ %t{n}, %t{n} }}]\n", n + 1));
    let output = run_with_limits(&["check"], &ir);
    assert!(output.status == Some(1) && output.stdout.contains("exceeds the expansion limit"), "{output:?}");
}

/// Parsing these items again at each use would exceed the limits.
#[test]
fn a_long_item_with_many_users_is_parsed_once() {
    const COUNT: usize = 2000;
    let format_list = |member: &dyn Fn(usize) -> String| (0..COUNT * 2).map(member).collect::<Vec<_>>().join(", ");
    let user = |n: usize| {
        let body =
            format!("%v = load i64, ptr %p, !range !1, !tbaa !{}, !noalias !0\n  call void @g(), !prof !2", n + 100);
        format_function(n, &body)
            + &format!(
                "!{} = !{{!3, !4, i64 {}}}\n!{} = !DISubroutineType(types: !6)\n",
                n + 100,
                4 * n,
                n + 100 + COUNT
            )
            + &format!(
                "@a{n} = global ptr blockaddress(@jumps, %b{}), !absolute_symbol !1\n!named{n} = !{{!2}}\n",
                n + 1
            )
    };
    let ir = [
        format_repeated(COUNT, user),
        format!("define void @jumps() {{\n{}}}\n", format_repeated(COUNT * 2, |n| format!("b{n}:\n  ret void\n"))),
        format!("!0 = !{{{}, i32 0}}\n", format_list(&|_| "!7".into())),
        format!("!1 = !{{{}}}\n", format_list(&|n| format!("i64 {}, i64 {}", 4 * n, 4 * n + 1))),
        format!("!2 = !{{!\"VP\", i32 0, i64 1, {}}}\n", format_list(&|n| format!("i64 {n}, i64 1"))),
        format!("!3 = !{{!\"struct\", {}}}\n", format_list(&|n| format!("!4, i64 {}", 4 * n))),
        format!("!6 = !{{{}}}\n", format_list(&|_| "!8".into())),
        "!4 = !{!\"int\", !5, i64 0}\n!5 = !{!\"root\"}\n!7 = distinct !{!7, !5}\n!8 = !DIBasicType(name: \"int\")\n"
            .into(),
        "declare void @g()\n".into(),
    ]
    .concat();
    let checked = run_with_limits(&["check", "--format", "json"], &ir);
    assert_eq!((checked.status, checked.stdout.lines().count()), (Some(1), COUNT));
    assert!(checked.stdout.lines().all(|line| line.contains("an alias scope list must consist of metadata nodes")));

    let mut client = Client::start_with_command(create_limited_command(), json!({}));
    client.open_document(&ir);
    assert_eq!(client.wait_for_diagnostics()[0]["code"], "invalid-metadata");
    // The cached result for the list must be invalidated by this edit.
    let error_offset = ir.find(", i32 0}\n!1 =").unwrap();
    client.edit_document(error_offset..error_offset + ", i32 0".len(), "");
    while !client.wait_for_diagnostics().is_empty() {}
}

#[test]
fn a_message_truncates_a_very_large_type() {
    let output = run_with_limits(
        &["check", "--format", "json"],
        &format!("define {{ {}i8 }} @f() {{ ret void }}", "i8, ".repeat(9000)),
    );
    assert!(
        output.stdout.contains("the return type of `@f` is `{ i8, ") && output.stdout.len() < 2000,
        "{}",
        output.stdout
    );
}

#[test]
fn a_file_past_the_limit_is_rejected_without_being_read() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&[b' '; 5000]).unwrap();
    file.as_file().set_len(irlens_check::MAX_FILE_BYTES as u64 + 1).unwrap();
    let output = run_command(create_limited_command().arg("check").arg(file.path()), "");
    assert!(output.status == Some(2) && output.stderr.contains("larger than 1 GiB"), "{output:?}");
}

#[test]
fn an_infinite_input_is_rejected() {
    let assert_exits = |mut command: Command, arguments: &[&str], status: i32, expected_message: &str| {
        let output = run_command(command.args(arguments), "");
        assert!(
            output.status == Some(status) && output.stderr.contains(expected_message),
            "{arguments:?}: {}",
            output.stderr
        );
    };
    for command in [&["check"][..], &["fmt"], &["apply", "rotate-loop"]] {
        assert_exits(create_limited_command(), &[command, &["/dev/zero"]].concat(), 2, "binary");
        assert_exits(create_command_with_limit(300, "yes ';' |"), &[command, &["-"]].concat(), 2, "out of memory");
    }
    assert_exits(create_command_with_limit(4096, "yes ';' |"), &["check", "-"], 2, "larger than 1 GiB");
    for source in ["cat /dev/zero |", "yes 'define void @f() {' |", "yes '        ' |"] {
        assert_exits(create_command_with_limit(1024, source), &["lsp"], 1, "not the Language Server Protocol");
    }
}

#[test]
fn a_message_past_the_limit_is_rejected_before_its_body_arrives() {
    for length in [3u64 << 29, u64::MAX] {
        let mut client = Client::start_with_command(create_limited_command(), json!({}));
        write!(client.process.stdin.as_mut().unwrap(), "Content-Length: {length}\r\n\r\n").unwrap();
        let response = client.wait_for_message(|message| message.get("error").is_some());
        assert!(response.to_string().contains("larger than 2 GiB"), "{response}");
    }
}
