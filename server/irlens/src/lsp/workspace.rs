//! The index of the symbols that the workspace's `.ll` files define.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use irlens_check::MAX_FILE_BYTES;
use irlens_db::{DocumentText, Encoding};
use irlens_ide::features::{self, OutlineEntry};
use rayon::prelude::*;
use tower_lsp_server::ls_types::*;

use super::protocol::to_symbol_information;
use super::protocol::uri::uri_to_path;

pub const MAX_WORKSPACE_SYMBOLS: usize = 500;

/// The client's root directories, and the symbols that their files define. Files are read when they are first searched.
#[derive(Default)]
pub struct Workspace {
    root_directories: Mutex<Vec<PathBuf>>,
    indexed_files: Mutex<HashMap<PathBuf, Arc<IndexedFile>>>,
}

struct IndexedFile {
    mtime_and_size: (Option<SystemTime>, u64),
    symbols: Vec<SymbolInformation>,
}

fn lock_ignoring_poison<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Workspace {
    pub fn update_root_directories(
        &self,
        added: impl IntoIterator<Item = Uri>,
        removed: impl IntoIterator<Item = Uri>,
    ) {
        let removed: Vec<_> = removed.into_iter().filter_map(|uri| uri_to_path(&uri)).collect();
        let mut directories = lock_ignoring_poison(&self.root_directories);
        directories.retain(|directory| !removed.contains(directory));
        directories.extend(added.into_iter().filter_map(|uri| uri_to_path(&uri)));
    }

    pub fn search_symbols(
        &self,
        is_requested: impl Fn(&SymbolInformation) -> bool,
        open: &HashSet<PathBuf>,
        encoding: Encoding,
    ) -> Vec<SymbolInformation> {
        let directories = lock_ignoring_poison(&self.root_directories).clone();
        let entries = directories.iter().flat_map(|directory| ignore::Walk::new(directory).flatten());
        let is_ir =
            |path: &PathBuf| path.extension().is_some_and(|extension| extension == "ll") && !open.contains(path);
        let mut paths: Vec<_> = entries.map(ignore::DirEntry::into_path).filter(is_ir).collect();
        paths.sort_unstable();
        paths.dedup();
        let cached = lock_ignoring_poison(&self.indexed_files).clone();
        let files: Vec<_> = paths
            .into_par_iter()
            .filter_map(|path| Some((index_file(&path, cached.get(&path), encoding)?, path)))
            .collect();
        let found = files
            .iter()
            .flat_map(|(file, _)| &file.symbols)
            .filter(|symbol| is_requested(symbol))
            .take(MAX_WORKSPACE_SYMBOLS)
            .cloned()
            .collect();
        *lock_ignoring_poison(&self.indexed_files) = files.into_iter().map(|(file, path)| (path, file)).collect();
        found
    }
}

fn index_file(path: &Path, cached: Option<&Arc<IndexedFile>>, encoding: Encoding) -> Option<Arc<IndexedFile>> {
    let metadata =
        path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES as u64)?;
    let mtime_and_size = (metadata.modified().ok(), metadata.len());
    if let Some(cached) = cached.filter(|cached| cached.mtime_and_size == mtime_and_size) {
        return Some(cached.clone());
    }
    let (uri, bytes) = (Uri::from_file_path(path)?, std::fs::read(path).ok()?);
    let source = String::from_utf8_lossy(&bytes);
    let text = DocumentText::new(&source);
    let position = |offset| {
        let position = text.offset_to_position(offset, encoding);
        Position::new(position.line, position.column)
    };
    let symbol = |entry: OutlineEntry| {
        let range = Range::new(position(entry.name_range.start), position(entry.name_range.end));
        to_symbol_information(&entry, Location::new(uri.clone(), range), entry.detail.clone())
    };
    Some(Arc::new(IndexedFile {
        mtime_and_size,
        symbols: features::collect_definitions_from_text(source.as_bytes()).into_iter().map(symbol).collect(),
    }))
}
