//! Runs the `irlens` binary as a user does.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{ProcessOutput, run_command};

/// Returns the root directory of the repository.
pub fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Returns the path in `IRLENS`, or else that of the binary which Cargo has built for these tests.
pub fn get_binary_path() -> PathBuf {
    let path = std::env::var_os("IRLENS").or_else(|| std::env::var_os("CARGO_BIN_EXE_irlens-under-test"));
    path.expect("expected IRLENS, or CARGO_BIN_EXE_irlens-under-test, which Cargo sets").into()
}

/// Creates a command that runs the binary in the root directory of the repository.
pub fn create_command() -> Command {
    let mut command = Command::new(get_binary_path());
    command.current_dir(get_repository_root());
    command
}

/// Creates a command that runs the binary after `shell_prefix`, which can set limits with `ulimit`.
#[cfg(unix)]
pub fn create_shell_command(shell_prefix: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -c 0; {shell_prefix} exec \"$0\" \"$@\"")]).arg(get_binary_path());
    shell
}

#[track_caller]
pub fn run_irlens(arguments: &[&str], input: impl AsRef<[u8]>) -> ProcessOutput {
    run_command(create_command().args(arguments), input)
}

/// Returns the findings of `irlens check --format json FLAGS -`.
#[track_caller]
pub fn run_check(flags: &[&str], ir: impl AsRef<[u8]>) -> Vec<Value> {
    let output = run_irlens(&[&["check", "--format", "json", "-"], flags].concat(), ir);
    assert!(matches!(output.status, Some(0 | 1)), "exit status {:?}: {}", output.status, output.stderr);
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Returns the rule ids of all findings, hints included, in source order.
#[track_caller]
pub fn get_rule_ids(ir: impl AsRef<[u8]>) -> Vec<String> {
    run_check(&["--all"], ir).iter().map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
}

/// Returns the output of `irlens apply TRANSFORMS FLAGS -`, which must succeed.
#[track_caller]
pub fn run_apply(transforms: &str, flags: &[&str], ir: &str) -> String {
    run_irlens(&[&["apply", transforms, "-"], flags].concat(), ir).into_stdout()
}
