//! `irlens extract`

use std::path::PathBuf;

use anyhow::{Context, Result};
use irlens_check::split_modules;
use irlens_ide::features::{apply_file_edits, extract_function, strip_debug_info};
use irlens_ir::{Module, ModuleProperties};

use super::function_name::resolve_function_name;
use super::{ExitStatus, input, write_stdout};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    /// The function to keep
    #[arg(long, value_name = "NAME")]
    function: String,
    /// Also strip the debug info
    #[arg(long)]
    strip_debug: bool,
    #[command(flatten)]
    version: input::VersionArgument,
}

pub fn run_extract(arguments: &Arguments) -> Result<ExitStatus> {
    let input::Input { name, text } = input::read_input(&arguments.file)?;
    let function = resolve_function_name(&arguments.function, &text, |_| true)?;
    let whole_modules =
        split_modules(&text, arguments.version.llvm_version).into_iter().filter(|(section, _)| !section.is_partial());
    let found = whole_modules.rev().find_map(|(_, module)| {
        if !arguments.strip_debug {
            return extract_function(&module, &function);
        }
        // Stripped first, since debug info refers to globals that nothing else needs.
        let stripped = apply_file_edits(module.text(), &strip_debug_info(&module));
        extract_function(&Module::new(&stripped).with_resolved_version(module.version()), &function)
    });
    write_stdout(found.with_context(|| format!("no whole module in {name} defines a function `@{function}`"))?)?;
    Ok(ExitStatus::Success)
}
