//! `irlens apply`

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use irlens_check::{CheckLevel, CheckedFile, Settings, check_file, split_sections};
use irlens_ir::{Module, Severity, Symbol};
use irlens_transforms::{ApplyFilter, Options, RewriteError, TRANSFORMS, Transform, apply_transforms, find_transform};

use super::function_name::resolve_function_name;
use super::output::text;
use super::{ExitStatus, input, write_stderr, write_stdout};

#[derive(clap::Args)]
pub struct Arguments {
    /// The transforms to run, in order, with commas between them
    #[arg(required = true, num_args = 1, action = clap::ArgAction::Set, value_delimiter = ',', value_parser = create_transform_parser())]
    transforms: Vec<&'static dyn Transform>,
    /// A file, or `-` for standard input
    file: PathBuf,
    /// Only in this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only at the loop, branch or instruction on this line; on a `define`, in all of that function
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    line: Option<u32>,
    /// Print the changes as a unified diff
    #[arg(long, conflicts_with = "in_place")]
    diff: bool,
    /// Write the result to the file
    #[arg(long)]
    in_place: bool,
    /// Also take the steps that LLVM declines and irlens proves safe
    #[arg(long)]
    beyond_llvm: bool,
    #[command(flatten)]
    version: input::VersionArgument,
}

fn create_transform_parser() -> impl TypedValueParser<Value = &'static dyn Transform> {
    PossibleValuesParser::new(TRANSFORMS.iter().map(|transform| transform.info().id))
        .try_map(|id| find_transform(&id).ok_or("no such transform"))
}

pub fn run_apply(arguments: &Arguments) -> Result<ExitStatus> {
    if arguments.in_place && input::is_stdin(&arguments.file) {
        bail!("--in-place needs a file, not standard input");
    }
    let input::Input { name, text } = input::read_input(&arguments.file)?;
    let sections = split_sections(&text);
    if sections.iter().any(|section| section.dump().is_some()) {
        bail!("{name} is a pass log; copy the module that you want to transform out of it");
    }
    let count_lines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
    if let Some(line) =
        arguments.line.filter(|&line| line as usize > count_lines(&text) + usize::from(!text.ends_with(b"\n")))
    {
        bail!("{name} has no line {line}");
    }
    let function = arguments.function.as_ref().map(|name| resolve_function_name(name, &text, |_| true)).transpose()?;
    if let Some(function) = &function {
        let symbol = Symbol::Global(function.clone());
        let defines = |module: Module| {
            module
                .get_item_index(&symbol)
                .is_some_and(|index| module.get_item(index).kind == irlens_ir::ItemKind::Function)
        };
        if !sections.iter().any(|section| defines(Module::new(&text[section.ir_range.clone()]))) {
            bail!("{name} defines no function `{symbol}`");
        }
    }

    let llvm_version = arguments.version.llvm_version;
    let mut checked = check_file(&text, &Settings { llvm_version, ..Settings::default() }, CheckLevel::Validity);
    let mut status = report_errors(&name, &mut checked);
    let mut is_explained = !matches!(status, ExitStatus::Success);
    let (mut result, mut lines_before) = (Vec::with_capacity(text.len()), 0);
    for (section, invalid_items) in sections.iter().zip(&checked.invalid_items) {
        let [head, ir, tail] = [
            section.range.start..section.ir_range.start,
            section.ir_range.clone(),
            section.ir_range.end..section.range.end,
        ]
        .map(|range| &text[range]);
        lines_before += count_lines(head);
        let line = arguments
            .line
            .map(|line| (line as usize).checked_sub(lines_before).filter(|&line| line > 0).unwrap_or(usize::MAX));
        let filter = ApplyFilter { function: function.clone(), line, llvm_version, invalid_items: Some(invalid_items) };
        let applied =
            apply_transforms(ir, &arguments.transforms, &filter, Options { beyond_llvm: arguments.beyond_llvm });
        for (function, transform, error) in applied
            .errors
            .into_iter()
            .filter(|(_, _, error)| !matches!(error, RewriteError::InvalidInput | RewriteError::InvalidDependency(_)))
        {
            status = if matches!(error, RewriteError::InvalidResult(_)) { ExitStatus::InternalError } else { status };
            is_explained = true;
            write_stderr(format_args!("warning: {transform} did not modify `@{function}`: {error}"));
        }
        [head, &applied.text, tail].iter().for_each(|part| result.extend_from_slice(part));
        lines_before += count_lines(ir) + count_lines(tail);
    }
    if !is_explained && result == text {
        write_stderr(format_args!(
            "note: nothing changed in {name}; `irlens check --all` says where a transform is blocked"
        ));
    }
    if arguments.diff {
        write_stdout(render_unified_diff(&name, &text, &result)?)?;
    } else if !arguments.in_place {
        write_stdout(&result)?;
    } else if result != text {
        input::write_file_atomically(&arguments.file, &result)?;
    }
    Ok(status)
}

fn report_errors(name: &str, checked: &mut CheckedFile) -> ExitStatus {
    checked.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    if checked.diagnostics.is_empty() {
        return ExitStatus::Success;
    }
    write_stderr(format_args!(
        "{}error: {name} is not valid IR; a function that has an error, or depends on an item with one, is not transformed",
        text::render_diagnostics(name, checked)
    ));
    ExitStatus::Findings
}

fn render_unified_diff(name: &str, old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    // After the timeout the diff is still correct, only longer.
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_lines(old, new);
    let mut printed = Vec::new();
    diff.unified_diff().header(name, name).to_writer(&mut printed)?;
    Ok(printed)
}
