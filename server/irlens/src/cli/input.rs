//! Finding and reading the files that a command is given, and writing them back.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use irlens_check::MAX_FILE_BYTES;
use rayon::prelude::*;

use super::{ExitStatus, report_error};

const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];
/// How much of a file is inspected to decide whether it is text.
const BINARY_DETECTION_BYTES: u64 = 4096;
/// A large file is a batch of its own.
const FILES_PER_BATCH: usize = 64;
const MIN_LARGE_FILE_BYTES: u64 = 8 << 20;

#[derive(clap::Args)]
pub struct VersionArgument {
    /// Accept exactly what this LLVM accepts, and follow its semantics: `auto`, or 14 to 23
    #[arg(long, value_name = "VERSION", default_value = "auto")]
    pub llvm_version: irlens_ir::VersionSetting,
}

pub struct Input {
    /// The path as it was given, or `<stdin>`.
    pub name: String,
    pub text: Bytes,
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Runs `work` in parallel on the files under `paths`, and passes the results to `report` in order. A failure does
/// not stop the other files. Returns the most severe status.
pub fn for_each_file<T: Send>(
    paths: &[PathBuf],
    work: impl Fn(&Path) -> Result<T> + Sync,
    mut report: impl FnMut(T) -> Result<ExitStatus>,
) -> Result<ExitStatus> {
    let mut status = ExitStatus::Success;
    let found: Vec<_> = collect_input_files(paths)
        .into_iter()
        .filter_map(|path| path.map_err(|error| status = report_error(error)).ok())
        .collect();
    let is_small = |path: &PathBuf| path.metadata().is_ok_and(|metadata| metadata.len() < MIN_LARGE_FILE_BYTES);
    for batch in found
        .chunk_by(|previous, next| is_small(previous) && is_small(next))
        .flat_map(|run| run.chunks(FILES_PER_BATCH))
    {
        for outcome in batch.par_iter().map(|path| work(path)).collect::<Vec<_>>() {
            status = status.max(outcome.map_or_else(|error| Ok(report_error(error)), &mut report)?);
        }
    }
    Ok(status)
}

/// The files among `paths`, and the `.ll` files in the directories among them that no ignore file excludes.
fn collect_input_files(paths: &[PathBuf]) -> Vec<Result<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if is_stdin(path) || !path.is_dir() {
            files.push(Ok(path.clone()));
            continue;
        }
        let initial_count = files.len();
        for entry in ignore::WalkBuilder::new(path).parents(false).sort_by_file_name(Ord::cmp).build() {
            match entry.map(ignore::DirEntry::into_path) {
                Ok(file) if file.extension().is_some_and(|extension| extension == "ll") && file.is_file() => {
                    files.push(Ok(file))
                }
                Ok(_) => {}
                Err(error) => files.push(Err(error.into())),
            }
        }
        if files.len() == initial_count {
            files.push(Err(anyhow::anyhow!("{} contains no .ll files", path.display())));
        }
    }
    files
}

/// Reads a file, or standard input for `-`.
pub fn read_input(path: &Path) -> Result<Input> {
    let name = if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() };
    let text = if is_stdin(path) { read_text(io::stdin().lock(), 0) } else { read_file(path) };
    Ok(Input { text: text.with_context(|| format!("cannot read {name}"))?.into(), name })
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    read_text(file, length)
}

fn read_text(mut source: impl Read, expected_length: u64) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    (&mut source).take(BINARY_DETECTION_BYTES).read_to_end(&mut text)?;
    if BITCODE_MAGIC.iter().any(|magic| text.starts_with(magic)) {
        bail!("it is LLVM bitcode; run `llvm-dis` on it to get IR as text");
    }
    if text.starts_with(b"\xFF\xFE") || text.starts_with(b"\xFE\xFF") {
        bail!("it is in UTF-16, which LLVM does not read either; save it as UTF-8");
    }
    // LLVM treats a stray NUL as whitespace, so a single one does not make a file binary.
    if memchr::memchr_iter(0, &text).count() > text.len() / 16 {
        bail!("it is a binary file, not LLVM IR as text");
    }
    let limit = MAX_FILE_BYTES as u64;
    if expected_length <= limit {
        text.try_reserve_exact((expected_length as usize).saturating_sub(text.len()))?;
        source.take(limit + 1 - text.len() as u64).read_to_end(&mut text)?;
    }
    if expected_length.max(text.len() as u64) > limit {
        bail!("it is larger than {} GiB, the maximum size of an input", limit >> 30);
    }
    Ok(text)
}

/// Replaces a file by a rename, so that it is complete even if the process is killed. Symbolic links are preserved.
pub fn write_file_atomically(path: &Path, text: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let target = fs::canonicalize(path)?;
        let metadata = fs::metadata(&target)?;
        if !metadata.is_file() || metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only or not a regular file"));
        }
        let mut copy = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        copy.write_all(text)?;
        // Only a privileged user can change the owner, so a failure is ignored.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            _ = fchown(&copy, None, Some(metadata.gid()));
            _ = fchown(&copy, Some(metadata.uid()), None);
        }
        copy.as_file().set_permissions(metadata.permissions())?;
        copy.as_file().sync_all()?;
        copy.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
