//! The `irlens` binary: the command line and the language server. Neither computes anything itself.

mod cli;
mod lsp;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Room for the parser's deepest nesting, on every thread that parses. Only what is used of it takes memory.
const STACK_SIZE_BYTES: usize = 64 << 20;

/// Runs the command that the arguments of the process select. It is in a library so that the tests can link it.
pub fn main() -> ExitCode {
    match rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE_BYTES).build_global() {
        Ok(()) => cli::main(),
        Err(error) => {
            eprintln!("error: cannot start threads: {error}");
            ExitCode::from(2)
        }
    }
}
