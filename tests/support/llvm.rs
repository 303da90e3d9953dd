//! The tools of LLVM 22 and 23, which are the oracles for validity and for program behaviour.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::run_command;

/// Returns the output of `opt -passes=PASSES` of LLVM 22, which must succeed.
#[track_caller]
pub fn run_passes(passes: &str, ir: &str) -> String {
    run_opt_22(&[&format!("-passes={passes}")], ir).into_stdout()
}

/// Runs `opt -S` of LLVM 22 with `arguments`.
#[track_caller]
pub fn run_opt_22(arguments: &[&str], ir: &str) -> crate::ProcessOutput {
    run_command(Command::new("opt-22").arg("-S").args(arguments), ir)
}

/// Runs `opt -S` of LLVM 23 with `arguments`. It fails if the input or the output is invalid.
#[track_caller]
pub fn run_opt_23(arguments: &[&str], ir: impl AsRef<[u8]>) -> crate::ProcessOutput {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let sysroot = run_command(Command::new("rustc").args(["--print", "sysroot"]), "").into_stdout();
        let mut paths = Path::new(sysroot.trim()).join("lib").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let library = paths.find(|path| path.file_name().unwrap().to_string_lossy().starts_with("libLLVM.so.23"));
        library.expect("the tests need a rustc that ships LLVM 23, such as 1.100")
    });
    let executable = std::env::var_os("CARGO_BIN_EXE_opt-23").expect("`cargo test` sets CARGO_BIN_EXE_opt-23");
    run_command(Command::new(executable).arg(&*LIBRARY).args(arguments), ir)
}

/// Runs `opt -S` of LLVM `version`, which is 22 or 23.
#[track_caller]
pub fn run_opt(version: u8, arguments: &[&str], ir: &str) -> crate::ProcessOutput {
    match version {
        22 => run_opt_22(arguments, ir),
        23 => run_opt_23(arguments, ir),
        _ => panic!("the tests have no `opt` of LLVM {version}"),
    }
}

/// Runs the verifier of LLVM `version`, which is 22 or 23.
#[track_caller]
pub fn run_verifier(ir: &str, version: u8) -> crate::ProcessOutput {
    if version == 22 { run_llvm_as(ir) } else { run_opt(version, &["-passes=verify"], ir) }
}

/// Runs `llvm-as` of LLVM 22. Its warnings are in `stderr`.
#[track_caller]
pub fn run_llvm_as(ir: impl AsRef<[u8]>) -> crate::ProcessOutput {
    run_command(Command::new("llvm-as-22").arg("-disable-output"), ir)
}

/// Returns the error message of `llvm-as`, or `None` if `ir` is valid.
#[track_caller]
pub fn get_verifier_error(ir: impl AsRef<[u8]>) -> Option<String> {
    let output = run_llvm_as(ir);
    (!output.succeeded()).then_some(output.stderr)
}

#[track_caller]
pub fn assert_valid(ir: &str) {
    if let Some(reason) = get_verifier_error(ir) {
        panic!("LLVM rejects this IR: {reason}\n{ir}");
    }
}

/// Counts the instructions after `simplifycfg`, other than `phi`, `select` and `br`.
pub fn count_non_control_instructions(ir: &str) -> usize {
    let is_instruction = |line: &&str| line.starts_with("  ") && !line.starts_with("   ") && *line != "  ]";
    let is_control = |line: &str| [" = phi ", " = select ", "  br "].iter().any(|opcode| line.contains(opcode));
    run_passes("simplifycfg", ir).lines().filter(is_instruction).filter(|line| !is_control(line)).count()
}

/// Returns the IR that clang emits for `source` at `-O1`, before any pass, so coroutines are presplit.
/// `flags` name the language, as in `["-x", "c++", "-std=c++20"]`.
#[track_caller]
pub fn compile_to_ir(flags: &[&str], source: &str) -> String {
    let mut clang = Command::new("clang-22");
    clang.args(["-S", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names"]);
    run_command(clang.args(flags).args(["-o", "-", "-"]), source).into_stdout()
}

/// Compiles `ir` without optimization, links the C++ library and pthreads, and returns the program's output.
#[track_caller]
pub fn compile_and_run(ir: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("program");
    // The register allocator of -O0 miscompiles some loops that have both phis and landing pads.
    let mut clang = Command::new("clang++-22");
    clang.args(["-mllvm", "-optimize-regalloc", "-mllvm", "-regalloc=greedy"]);
    run_command(clang.args(["-w", "-pthread", "-x", "ir", "-", "-o"]).arg(&program), ir).into_stdout();
    run_command(Command::new("timeout").arg("20").arg(&program), "").into_stdout()
}
