//! `irlens cfg`

use std::path::PathBuf;

use anyhow::{Result, bail};
use irlens_analysis::FunctionAnalyses;
use irlens_check::{Settings, check_file, split_modules};
use irlens_ide::cfg_view::{CfgGraph, InstructionFilter};

use super::function_name::resolve_function_name;
use super::{ExitStatus, input, write_stderr, write_stdout};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file of IR, or `-` for standard input
    file: PathBuf,
    /// Only this function; SVG needs it if there are several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[arg(long, value_enum, default_value = "dot")]
    format: Format,
    /// Show every instruction, not only suspends and those that a finding is about
    #[arg(long)]
    all_instructions: bool,
    #[command(flatten)]
    version: input::VersionArgument,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Svg,
}

pub fn run_cfg(arguments: &Arguments) -> Result<ExitStatus> {
    let input = input::read_input(&arguments.file)?;
    let settings = Settings { llvm_version: arguments.version.llvm_version, ..Settings::default() };
    let diagnostics = check_file(&input.text, &settings, settings.check_level()).diagnostics;
    let filter =
        if arguments.all_instructions { InstructionFilter::All } else { InstructionFilter::SuspendsAndFindings };
    let selected_name =
        arguments.function.as_ref().map(|name| resolve_function_name(name, &input.text, |_| true)).transpose()?;
    let selected_name = selected_name.as_ref();

    let mut graphs = Vec::new();
    for (section, module) in split_modules(&input.text, settings.llvm_version) {
        let functions =
            module.functions().filter(|(_, function)| selected_name.is_none_or(|name| name == function.name()));
        graphs.extend(functions.map(|(item, function)| {
            CfgGraph::new(
                &FunctionAnalyses::new(&function, &module),
                section.ir_range.start + item.start,
                &diagnostics,
                filter,
            )
        }));
    }
    // In a pass log, the last dump of the function is the one that is drawn.
    let Some(last) = graphs.last() else {
        bail!(
            "{} defines no function{}",
            input.name,
            selected_name.map(|name| format!(" @{name}")).unwrap_or_default()
        );
    };
    match (arguments.format, graphs.iter().find(|graph| graph.function != last.function)) {
        (Format::Dot, _) => write_stdout(graphs.iter().map(CfgGraph::to_dot).collect::<String>())?,
        (Format::Svg, None) => write_stdout(last.to_svg(&|| ())?)?,
        (Format::Svg, Some(other)) => bail!(
            "{} defines several functions, such as {} and {}; choose one with --function",
            input.name,
            other.function,
            last.function
        ),
    }

    let mut findings = graphs.iter().flat_map(|graph| &graph.findings);
    if findings.any(|(diagnostic, _)| diagnostic.finding.is_error()) {
        write_stderr("error: the IR is invalid, so the graph may lack edges; `irlens check` says more");
        return Ok(ExitStatus::Findings);
    }
    Ok(ExitStatus::Success)
}
