//! `irlens frame`

use std::path::PathBuf;

use anyhow::{Result, bail};
use irlens_check::{CheckLevel, Settings, SourceLocation, SourceMap, check_file, split_modules};
use irlens_ide::frames::{
    FieldSharing, FrameStorage, FrameView, ValueView, create_analyses_if_valid, may_be_coroutine,
    render_missing_layout_reason,
};
use irlens_ir::{ItemKind, Name};
use serde_json::{Value, json};

use super::function_name::resolve_function_name;
use super::output::json::JsonSource;
use super::{ExitStatus, input, write_stderr, write_stdout};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file of IR, or `-` for standard input
    file: PathBuf,
    /// Only this coroutine
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Give each alloca a field of its own, as LLVM does at -O0; the default for an `optnone` coroutine
    #[arg(long)]
    no_reuse: bool,
    /// Let allocas share fields, as LLVM does above -O0; the default for any other coroutine
    #[arg(long, conflicts_with = "no_reuse")]
    reuse: bool,
    /// List the fields by size instead of by offset
    #[arg(long)]
    largest_first: bool,
    #[command(flatten)]
    version: input::VersionArgument,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run_frame(arguments: &Arguments) -> Result<ExitStatus> {
    let input = input::read_input(&arguments.file)?;
    let llvm_version = arguments.version.llvm_version;
    let file = check_file(&input.text, &Settings { llvm_version, ..Settings::default() }, CheckLevel::Validity);
    let sharing =
        arguments.no_reuse.then_some(FieldSharing::NoReuse).or(arguments.reuse.then_some(FieldSharing::Reuse));
    let is_coroutine = |text: &[u8]| may_be_coroutine(ItemKind::Function, text);
    let selected_name =
        arguments.function.as_ref().map(|name| resolve_function_name(name, &input.text, is_coroutine)).transpose()?;
    let selected_name = selected_name.as_ref();
    let (mut frames, mut missing_layout_reasons) = (Vec::new(), Vec::new());
    for (section, module) in split_modules(&input.text, llvm_version) {
        for item in module.items().filter(|item| may_be_coroutine(item.kind, item.text)) {
            let function = module.parse_item(item, &mut Vec::new()).into_function();
            let is_selected = |name: &Name| selected_name.is_none_or(|selected| selected == name);
            let Some(function) = function.filter(|function| is_selected(function.name())) else { continue };
            let analyses = create_analyses_if_valid(&function, &module);
            missing_layout_reasons.extend(analyses.as_ref().and_then(render_missing_layout_reason));
            let frame =
                analyses.and_then(|analyses| FrameView::new(&analyses, section.ir_range.start + item.start, sharing));
            frames.extend(frame.map(|frame| (frame, section.dump().and_then(|_| section.title()))));
        }
    }
    if arguments.largest_first {
        frames.iter_mut().for_each(|(frame, _)| frame.sort_largest_first());
    }
    let get_line_number = |offset| file.get_line_index(offset) + 1;
    let to_text = |(frame, dump): &(FrameView, Option<String>)| {
        dump.as_ref().map(|dump| format!("Dump {}:\n", dump.replace(char::is_control, "?"))).unwrap_or_default()
            + &frame.to_text(get_line_number)
    };
    write_stdout(match arguments.format {
        Format::Text => frames.iter().map(to_text).collect::<Vec<_>>().join("\n"),
        Format::Json => frames
            .iter()
            .map(|(frame, dump)| format!("{}\n", frame_to_json(frame, dump.as_deref(), &get_line_number)))
            .collect(),
    })?;
    if selected_name.is_some()
        && frames.is_empty()
        && let Some(reason) = missing_layout_reasons.first()
    {
        bail!("{reason}");
    }
    missing_layout_reasons.iter().for_each(write_stderr);

    if file.diagnostics.iter().any(|diagnostic| diagnostic.finding.is_error()) {
        write_stderr("error: the IR is invalid, and a coroutine with errors is skipped; `irlens check` says more");
        return Ok(ExitStatus::Findings);
    }
    match selected_name {
        Some(name) if frames.is_empty() => bail!("{} has no coroutine `@{name}` that is yet to be split", input.name),
        None if frames.is_empty() && missing_layout_reasons.is_empty() => {
            write_stderr(format_args!("{} has no coroutine that is yet to be split", input.name))
        }
        _ => {}
    }
    Ok(ExitStatus::Success)
}

fn add_source(mut object: Value, source: Option<&SourceLocation>) -> Value {
    if let Some(source) = source {
        object["source"] = json!(JsonSource::new(source));
    }
    object
}

fn frame_to_json(frame: &FrameView, dump: Option<&str>, get_line_number: &dyn Fn(usize) -> usize) -> Value {
    let value = |value: &ValueView| {
        let object = json!({
            "name": value.name,
            "type": value.ty,
            "variable": value.variable,
            "line": value.range.as_ref().map(|range| get_line_number(range.start)),
            "live_across": Value::from_iter(value.live_across.iter().map(|run| [run.start, run.end - 1])),
        });
        add_source(object, value.source.as_ref())
    };
    let fields = frame.fields.iter().map(|field| {
        let values = Value::from_iter(field.values.iter().map(value));
        json!({"offset": field.offset, "size": field.size, "align": field.align, "kind": field.kind, "values": values})
    });
    let suspends = frame.suspends.iter();
    let suspends = suspends.map(|suspend| {
        add_source(
            json!({"name": suspend.name, "line": get_line_number(suspend.range.start), "final": suspend.is_final}),
            suspend.source.as_ref(),
        )
    });
    let storage = match frame.storage {
        FrameStorage::BeginArgument => json!({"kind": "given"}),
        FrameStorage::Buffer(size) => json!({"kind": "buffer", "size": size}),
        FrameStorage::Overflow(size) => json!({"kind": "allocated", "size": size}),
        FrameStorage::Context { offset, size } => json!({"kind": "context", "offset": offset, "size": size}),
    };
    let mut object = json!({
        "function": frame.function.as_str(),
        "abi": frame.abi,
        "size": frame.size,
        "align": frame.align,
        "storage": storage,
        "accuracy": frame.accuracy.name(),
        "splittable": !frame.is_unsplittable,
        "suspends": Value::from_iter(suspends),
        "fields": Value::from_iter(fields),
    });
    if let Some(dump) = dump {
        object["dump"] = dump.into();
    }
    object
}
