//! The language server: the protocol, incremental updates and memory usage.

mod incremental;
mod long_functions;
#[cfg(target_os = "linux")]
mod memory_usage;
mod protocol;
