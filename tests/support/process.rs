//! Runs a child process to completion.

use std::io::Write;
use std::process::{Command, Stdio};

/// The exit status and the output of a process.
#[derive(Debug)]
pub struct ProcessOutput {
    /// `None` if a signal terminated the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stdout_bytes: Vec<u8>,
    pub stderr: String,
}

impl ProcessOutput {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// Returns the standard output, and panics unless the process succeeded.
    #[track_caller]
    pub fn into_stdout(self) -> String {
        assert!(self.succeeded(), "exit status {:?}:\n{}\n{}", self.status, self.stderr, self.stdout);
        self.stdout
    }
}

/// Runs `command` to completion with `input` on standard input. A missing executable fails the test.
#[track_caller]
pub fn run_command(command: &mut Command, input: impl AsRef<[u8]>) -> ProcessOutput {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|threads| {
        // A process may exit without reading its input, so a failed write is not an error.
        threads.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    ProcessOutput {
        status: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stdout_bytes: output.stdout,
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}
