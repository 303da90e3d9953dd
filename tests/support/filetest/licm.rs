//! `; test: licm`: compares `hoist-invariant` or `promote-scalar` with LLVM's `licm`, function by function.

use std::collections::HashMap;

use irlens_ir::Opcode;

use super::{OPT_VERSIONS, TestFile};
use crate::cli::{run_apply, run_check};
use crate::generators::build_loop_runtime;
use crate::in_process::{iter_insts_in_loops, map_functions};
use crate::llvm::{assert_valid, compile_and_run, run_opt};

pub fn check_loops(file: &TestFile, transform: &str) {
    let runtime = match file.get_value("link") {
        Some("runtime") => build_loop_runtime(),
        Some(name) => panic!("expected `link: runtime`, found `link: {name}`"),
        None => String::new(),
    };
    let ir = format!("{}{runtime}", file.text);
    for version in OPT_VERSIONS {
        check_version(file, transform, version, &ir);
    }
    for directive in file.iter_directives("execute") {
        let output = run_apply(transform, &Vec::from_iter(directive.value.split_whitespace()), &ir);
        file.expect_equal(directive.line_index, "program output", compile_and_run(&output), compile_and_run(&ir));
    }
}

fn check_version(file: &TestFile, transform: &str, version: u8, ir: &str) {
    let promotion_flag = format!("-disable-licm-promotion={}", transform == "hoist-invariant");
    let llvm_output = run_opt(version, &["-passes=loop-mssa(licm)", &promotion_flag], ir).into_stdout();
    let version_flag = format!("--llvm-version={version}");
    let output = run_apply(transform, &[&version_flag], ir);
    let beyond_output = run_apply(transform, &[&version_flag, "--beyond-llvm"], ir);
    assert_valid(&output);
    assert_valid(&beyond_output);
    let [counts, beyond_counts, llvm_counts] = [&output, &beyond_output, &llvm_output].map(|ir| count_in_loops(ir));
    let bodies: HashMap<_, _> = HashMap::from_iter(map_functions(&output, |analyses| {
        String::from_utf8_lossy(analyses.function.get_source_text(analyses.function.body_span)).into_owned()
    }));
    let findings = run_check(&["--all", &version_flag], ir);

    for (line_index, name) in file.iter_functions().filter(|&(_, name)| name != "main") {
        let get_value = |key| file.get_function_value(line_index, key, Some(version));
        let expect_equal = |subject: &str, actual: &str, expected: &str| {
            file.expect_equal(line_index, &format!("LLVM {version}, @{name}, {subject}"), actual, expected);
        };
        let remaining = get_value("remaining").unwrap_or_else(|| panic!("@{name} has no `remaining` directive"));
        expect_equal("remaining", &counts[name], remaining);
        let remaining_beyond = get_value("remaining-beyond-llvm").unwrap_or(remaining);
        expect_equal("remaining-beyond-llvm", &beyond_counts[name], remaining_beyond);
        match get_value("unlike-llvm") {
            None => expect_equal("remaining after `opt`", &llvm_counts[name], remaining),
            Some(_) => expect_equal("unlike-llvm", &(llvm_counts[name] != remaining).to_string(), "true"),
        }
        let descriptions: Vec<_> = findings
            .iter()
            .filter(|finding| finding["function"] == name && finding["transform"] == transform)
            .map(|finding| ["code", "verdict"].map(|field| finding[field].as_str().unwrap()).join(" "))
            .collect();
        expect_equal("findings", &descriptions.join(", "), get_value("findings").unwrap_or_default());
        if let Some(text) = get_value("lacks") {
            file.record_assertion(line_index, bodies[name].contains(text).then(|| format!("@{name} keeps `{text}`")));
        }
    }
}

/// Maps each function's name to the numbers of loads, stores and calls in its loops.
fn count_in_loops(ir: &str) -> HashMap<String, String> {
    HashMap::from_iter(map_functions(ir, |analyses| {
        let opcodes = || iter_insts_in_loops(analyses).map(|inst| analyses.function[inst].opcode);
        let count = |selected: &[Opcode]| opcodes().filter(|opcode| selected.contains(opcode)).count();
        format!("{} {} {}", count(&[Opcode::Load]), count(&[Opcode::Store]), count(&[Opcode::Call, Opcode::Invoke]))
    }))
}
