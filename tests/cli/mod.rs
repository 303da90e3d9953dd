//! The command line: output, exit status, limits and file handling.

mod commands;
mod console_examples;
mod diagnostic_options;
mod invalid_items;
#[cfg(target_os = "linux")]
mod limits;
mod llvm_versions;
mod pass_logs;
mod rules;
mod source_locations;
#[cfg(unix)]
mod write_errors;
