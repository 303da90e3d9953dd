//! Runs each `.ll` file under this directory as one test. `docs/testing.md` describes the directives.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use irlens_tests::filetest::run_filetest;
use libtest_mimic::{Arguments, Trial};

fn collect_files(directory: &Path, files: &mut Vec<PathBuf>) {
    for path in directory.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            collect_files(&path, files);
        } else if path.extension().is_some_and(|extension| extension == "ll") {
            files.push(path);
        }
    }
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests");
    let mut files = Vec::new();
    collect_files(&root, &mut files);
    files.sort();
    let trials = files.into_iter().map(|path| {
        Trial::test(path.strip_prefix(&root).unwrap().display().to_string(), move || {
            Ok(run_filetest(&fs::read_to_string(&path)?, path.parent().unwrap())?)
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
