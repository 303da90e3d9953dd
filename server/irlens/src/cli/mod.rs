//! The command line.

mod apply;
mod cfg;
mod check;
mod explain;
mod extract;
mod fmt;
mod frame;
mod function_name;
mod input;
mod output;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

#[derive(Parser)]
#[command(
    version,
    about,
    after_help = "Exit status: 0; 1 for invalid IR or denied findings; 2 for a usage error or an unreadable file; 101 for a bug."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Run the language server, as `irlens lsp` does
    #[arg(long, global = true, hide = true)]
    stdio: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Report invalid IR, broken coroutines and blocked transforms
    Check(check::Arguments),
    /// Run transforms and print the module
    Apply(apply::Arguments),
    /// Print the frame that each coroutine would get if it were split now
    Frame(frame::Arguments),
    /// Print a rule's page, or list all rules or a transform's
    Explain(explain::Arguments),
    /// Print a function's control-flow graph as DOT or SVG
    Cfg(cfg::Arguments),
    /// Format IR as LLVM prints it, keeping comments
    Fmt(fmt::Arguments),
    /// Print a small module with one function and what it needs
    Extract(extract::Arguments),
    /// Run the language server on standard input and output
    Lsp,
    /// Print a script that completes irlens's commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// Ordered by severity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ExitStatus {
    Success = 0,
    /// Invalid IR, or findings that were denied.
    Findings = 1,
    /// A usage error, or a file that cannot be read or written.
    UsageOrIoError = 2,
    /// The status of a Rust panic.
    InternalError = 101,
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.command {
        None if !arguments.stdio && io::stdin().is_terminal() => {
            Arguments::command().print_help().map(|()| ExitStatus::UsageOrIoError).map_err(Into::into)
        }
        None | Some(Command::Lsp) => {
            crate::lsp::main().map(|was_shut_down| std::process::exit(i32::from(!was_shut_down)))
        }
        // The pool's threads have the stack size that the parser needs.
        Some(command) => rayon::scope(|_| run_command(command)),
    };
    ExitCode::from(outcome.unwrap_or_else(report_error) as u8)
}

fn run_command(command: Command) -> Result<ExitStatus> {
    match command {
        Command::Check(arguments) => check::run_check(&arguments),
        Command::Apply(arguments) => apply::run_apply(&arguments),
        Command::Frame(arguments) => frame::run_frame(&arguments),
        Command::Explain(arguments) => explain::run_explain(&arguments),
        Command::Cfg(arguments) => cfg::run_cfg(&arguments),
        Command::Fmt(arguments) => fmt::run_fmt(&arguments),
        Command::Extract(arguments) => extract::run_extract(&arguments),
        Command::Lsp => unreachable!("the server does not run in the pool"),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "irlens", &mut script);
            write_stdout(&script).map(|()| ExitStatus::Success)
        }
    }
}

/// Writes to standard output. A broken pipe, as after `| head`, is not an error.
fn write_stdout(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    ignore_broken_pipe(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()))
}

/// Whether standard output is a terminal, or the environment requests colors.
fn is_color_enabled() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Prints text that has colors only if [`is_color_enabled`].
fn write_styled_stdout(text: &str) -> Result<()> {
    if is_color_enabled() {
        ignore_broken_pipe(anstream::stdout().write_all(text.as_bytes()))
    } else {
        write_stdout(text)
    }
}

fn ignore_broken_pipe(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the output"))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, and ignores a failure.
fn write_stderr(text: impl std::fmt::Display) {
    _ = writeln!(anstream::stderr(), "{text}");
}

fn report_error(error: anyhow::Error) -> ExitStatus {
    write_stderr(format_args!("error: {error:#}"));
    ExitStatus::UsageOrIoError
}
