//! The control-flow graph, over the protocol and from the command line.

use std::process::Command;

use irlens_tests::cli::run_irlens;
use irlens_tests::run_command;
use serde_json::Value;

use super::request_view;

/// A thread-local address is used after a suspend, on one of two paths to `%use`.
const STALE_ADDRESS: &str = "
@counter = thread_local global i32 0
define ptr @f(ptr %memory, i1 %skip) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %address = call ptr @llvm.threadlocal.address.p0(ptr @counter)$0
  br i1 %skip, label %use, label %wait
wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %leave [ i8 0, label %resumed
                                   i8 1, label %leave ]
resumed:
  br label %use
use:
  store i32 1, ptr %address
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
";

const SHAPES: &str = "
declare void @g()
define void @f(i32 %n, i1 %again) personality ptr @g {
entry:
  switch i32 %n, label %head [ i32 1, label %spin
    i32 2, label %spin
    i32 3, label %exit
    i32 4, label %exit
    i32 5, label %exit
    i32 6, label %exit ]
spin:
  br i1 %again, label %spin, label %exit
head:
  invoke void @g() to label %latch unwind label %pad
latch:
  br i1 %again, label %head, label %exit
pad:
  %caught = landingpad i8 cleanup
  resume i8 %caught
orphan:
  br label %exit
exit:
  ret void
}
";

fn run_cfg(flags: &[&str], ir: &str) -> String {
    run_irlens(&[&["cfg", "-"], flags].concat(), ir).into_stdout()
}

#[test]
fn loops_switch_cases_and_unwind_edges_are_marked() {
    insta::assert_snapshot!(run_cfg(&[], SHAPES));
}

#[test]
fn the_evidence_path_passes_through_the_suspend() {
    let (_, graph) = request_view("irlens/graph", STALE_ADDRESS);
    let evidence = &graph["findings"][0]["evidence"];
    let name = |index: &Value| graph["blocks"][index.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    let names: Vec<_> = evidence["blocks"].as_array().unwrap().iter().map(name).collect();
    assert_eq!(names, ["entry", "wait", "resumed", "use"]);
    assert_eq!([&evidence["edges"], &evidence["rows"]].map(|list| list.as_array().unwrap().len()), [3, 3]);
}

#[test]
fn the_evidence_path_prefers_the_resume_edge_to_a_shorter_destroy_edge() {
    let (_, graph) = request_view("irlens/graph", &STALE_ADDRESS.replace("i8 1, label %leave", "i8 1, label %use"));
    let indices = graph["findings"][0]["evidence"]["blocks"].as_array().unwrap();
    let get_name = |index: &Value| graph["blocks"][index.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    assert_eq!(indices.iter().map(get_name).collect::<Vec<_>>(), ["entry", "wait", "resumed", "use"]);
}

#[test]
fn the_command_line_and_the_server_render_the_same_svg() {
    let (client, graph) = request_view("irlens/graph", STALE_ADDRESS);
    assert_eq!(graph["svg"], run_cfg(&["--format", "svg"], &client.text));
    assert_eq!(graph["svg"], run_cfg(&["--format", "svg"], &client.text.replace('\n', "\r\n")));
}

#[test]
fn there_is_no_graph_outside_a_function() {
    assert_eq!(request_view("irlens/graph", "@g = global$0 i32 0\n").1, Value::Null);
}

#[test]
fn markup_in_a_name_is_escaped() {
    let ir = "define void @\"<i>\"() {\n\"</script><b>&lt;\\5Cn\":\n  ret void\n}\n";
    let drawn_by_graphviz =
        run_command(Command::new("dot").arg("-Tsvg"), run_cfg(&[], ir)).into_stdout().replace("&quot;", "\"");
    for svg in [run_cfg(&["--format", "svg"], ir), drawn_by_graphviz] {
        assert!(svg.contains(">\"&lt;/script&gt;&lt;b&gt;&amp;lt;\\5Cn\""), "{svg}");
        assert!(!svg.contains("<b>") && !svg.contains("<i>"), "{svg}");
    }
}

fn build_branch_chain(block_count: usize) -> String {
    let format_block = |index| format!("s{index}:\n  br i1 %go, label %s{}, label %exit\n", index + 1);
    let body: String = (0..block_count).map(format_block).collect();
    format!("define void @f(i1 %go) {{\n{body}s{block_count}:\n  ret void\nexit:\n  ret void\n}}\n")
}

#[test]
fn long_edges_are_labelled_and_none_is_omitted() {
    let svg = run_cfg(&["--format", "svg"], &build_branch_chain(1000));
    assert_eq!((svg.matches("data-block").count(), svg.matches("data-edge").count()), (1002, 2000));
    assert!(svg.matches("false → exit").count() > 900);
    assert!(!run_cfg(&["--format", "svg"], &build_branch_chain(8)).contains('→'));
}

#[test]
fn a_graph_that_cannot_be_rendered_gives_an_error() {
    let two = "define void @f() {\n  ret void\n}\ndefine void @g() {\n  ret void\n}\n";
    let cases: [(&[&str], &str, i32, &str); 4] = [
        (&["--format", "svg"], two, 2, "choose one with --function"),
        (&["--function", "h"], two, 2, "no function @h"),
        (&["--format", "svg"], &build_branch_chain(6000), 2, "too large to draw"),
        (&["--format", "svg"], "define void @f() {\n  br label %nowhere\n}\n", 1, "the IR is invalid"),
    ];
    for (flags, ir, status, message) in cases {
        let output = run_irlens(&[&["cfg", "-"], flags].concat(), ir);
        assert!(output.status == Some(status) && output.stderr.contains(message), "{output:?}");
    }
    assert!(run_cfg(&["--format", "svg", "--function", "@g"], two).contains("<title>@g</title>"));
}

#[test]
fn random_and_truncated_functions_are_rendered() {
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..40 {
        let count = rng.usize(1..12);
        let mut block =
            |index| format!("b{index}:\n  br i1 %c, label %b{}, label %b{}\n", rng.usize(..count), rng.usize(..=count));
        let body: String = (0..count).map(&mut block).collect();
        let ir = format!("define void @f(i1 %c) {{\n{}$0\n}}\n", &body[..rng.usize(body.len() / 2..=body.len())]);
        let (_, graph) = request_view("irlens/graph", &ir);
        let svg = graph["svg"].as_str().unwrap();
        assert_eq!(svg.matches("data-block").count(), graph["blocks"].as_array().unwrap().len(), "{ir}");
        assert!(!svg.contains("NaN"), "{ir}");
    }
}
