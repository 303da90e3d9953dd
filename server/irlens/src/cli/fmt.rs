//! `irlens fmt`

use std::path::{Path, PathBuf};

use anyhow::Result;
use irlens_check::split_modules;
use irlens_ide::features::format_module;

use super::{ExitStatus, input, write_stderr, write_stdout};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and directories to format in place, or `-` to format standard input
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing; name the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    version: input::VersionArgument,
}

/// What one file adds to the output.
struct FileResult {
    status: ExitStatus,
    output: Vec<u8>,
    error_message: Option<String>,
}

pub fn run_fmt(arguments: &Arguments) -> Result<ExitStatus> {
    let report = |outcome: FileResult| {
        outcome.error_message.into_iter().for_each(write_stderr);
        write_stdout(outcome.output).map(|()| outcome.status)
    };
    input::for_each_file(&arguments.paths, |path| format_file(path, arguments), report)
}

fn format_file(path: &Path, arguments: &Arguments) -> Result<FileResult> {
    let check = arguments.check;
    let input::Input { name, text } = input::read_input(path)?;
    let (mut result, mut first_invalid) = (Vec::with_capacity(text.len()), None);
    for (section, module) in split_modules(&text, arguments.version.llvm_version) {
        let (formatted, invalid_offsets) = format_module(&module);
        first_invalid = first_invalid.or(invalid_offsets.first().map(|start| section.ir_range.start + start));
        result.extend(
            [
                &text[section.range.start..section.ir_range.start],
                &formatted,
                &text[section.ir_range.end..section.range.end],
            ]
            .concat(),
        );
    }
    let error_message = first_invalid.map(|start| {
        let line = memchr::memchr_iter(b'\n', &text[..start]).count() + 1;
        format!("error: {name}:{line}: items with a syntax error are not formatted; `irlens check` shows them")
    });
    let has_changed = result != text;
    let output = match (check, input::is_stdin(path)) {
        (true, _) if has_changed => format!("{name}\n").into_bytes(),
        (false, true) => result,
        (false, false) if has_changed => input::write_file_atomically(path, &result).map(|()| Vec::new())?,
        _ => Vec::new(),
    };
    let status =
        if error_message.is_some() || check && has_changed { ExitStatus::Findings } else { ExitStatus::Success };
    Ok(FileResult { status, output, error_message })
}
