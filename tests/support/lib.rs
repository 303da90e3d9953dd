//! Code that the tests and the benchmark share: drivers for irlens and LLVM, the filetest runner, fixtures, and
//! generators of programs.

pub mod cli;
pub mod coroutine;
pub mod filetest;
pub mod fixture;
pub mod generators;
pub mod in_process;
pub mod llvm;
pub mod lsp;
mod process;

pub use process::{ProcessOutput, run_command};
