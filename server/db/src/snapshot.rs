//! An immutable revision of a document, which any thread can query.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use irlens_check::{Body, LastCheckedFunction, MIN_PARTIAL_CHECK_BYTES, Section, Settings};
use irlens_ir::VersionRange;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use salsa::Database;

use crate::chunk::{Chunk, Module};
use crate::queries::{ChunkFindings, RootDatabase};
use crate::text::DocumentText;

/// Long work is sent to the thread pool in batches of this many chunks, so that other requests can run in between.
const CHUNKS_PER_BATCH: usize = 2048;

/// The location of a chunk. No query reads this.
#[derive(Clone, Copy)]
pub(crate) struct ChunkOffset {
    pub chunk: Chunk,
    pub start: u32,
    pub starts_line: bool,
    pub has_open_comment: bool,
    pub syntax_versions: VersionRange,
}

/// The part of a document that is outside the database.
#[derive(Clone, Default)]
pub(crate) struct DocumentState {
    pub text: DocumentText,
    pub settings: Settings,
    pub sections: Vec<Section>,
    /// One for each section.
    pub modules: Vec<Module>,
    pub chunk_offsets: Vec<ChunkOffset>,
    /// The ids of all chunks, in the order of the file.
    pub chunk_order: Vec<u32>,
}

impl DocumentState {
    pub fn get_chunk_offset(&self, chunk_index: usize) -> ChunkOffset {
        self.chunk_offsets[self.chunk_order[chunk_index] as usize]
    }

    /// How many chunks start before `offset`.
    pub fn count_chunks_before(&self, offset: usize) -> usize {
        self.chunk_order.partition_point(|&chunk_id| (self.chunk_offsets[chunk_id as usize].start as usize) < offset)
    }

    /// The indices in `chunk_order` of the chunks that start in `range`.
    pub fn find_chunk_indices(&self, range: &Range<usize>) -> Range<usize> {
        self.count_chunks_before(range.start)..self.count_chunks_before(range.end)
    }

    pub fn find_section_index(&self, offset: usize) -> usize {
        self.sections.partition_point(|section| section.range.start <= offset).saturating_sub(1)
    }
}

/// The latest findings of each chunk that has any, so that publishing takes time in the findings and not the file.
#[derive(Default)]
pub(crate) struct CheckResults {
    /// Keyed by chunk id, which is nearly the order of the file.
    pub findings_by_chunk: BTreeMap<u32, ChunkFindings>,
    /// The chunks whose text changed since their last check.
    pub edited_chunks: FxHashSet<u32>,
    /// Every chunk has been checked since the last edit.
    pub is_fully_checked: bool,
    /// A full check has changed findings, and [`Snapshot::run_full_check`] has not reported that yet.
    pub has_unreported_changes: bool,
    /// The very long function that was used last, with its chunk id.
    pub last_checked_function: Option<(u32, Arc<LastCheckedFunction>)>,
}

impl CheckResults {
    /// Before an edit: keeps the first of `bodies` that is very long and has been checked.
    pub fn update_last_checked_function(&mut self, bodies: impl IntoIterator<Item = (u32, Arc<Body>)>) {
        let is_candidate = |(chunk_id, body): &(u32, Arc<Body>)| {
            body.text.len() >= MIN_PARTIAL_CHECK_BYTES && !self.edited_chunks.contains(chunk_id)
        };
        let Some((chunk_id, body)) = bodies.into_iter().find(is_candidate) else { return };
        let checked = self.findings_by_chunk.get(&chunk_id).into_iter().flat_map(|items| items.iter());
        let findings = checked.flat_map(|(_, checked)| checked.findings.iter().cloned()).collect();
        self.last_checked_function = Some((chunk_id, Arc::new(LastCheckedFunction { body, findings })));
    }

    pub fn record_findings(&mut self, chunk_id: u32, result: Option<ChunkFindings>) -> bool {
        let has_changed = self.findings_by_chunk.get(&chunk_id) != result.as_ref();
        match result {
            Some(findings) => self.findings_by_chunk.insert(chunk_id, findings),
            None => self.findings_by_chunk.remove(&chunk_id),
        };
        has_changed
    }

    /// False for the many chunks that await their first check after a file is opened.
    pub fn is_only_edited_chunk(&self, chunk_id: u32) -> bool {
        self.edited_chunks.len() == 1 && self.edited_chunks.contains(&chunk_id)
    }
}

/// The next edit cancels the work on a snapshot and waits for it to be dropped. So work runs in
/// [`Snapshot::catch_interruption`], and the thread that edits never keeps one.
#[derive(Clone)]
pub struct Snapshot {
    // Dropped before `db`, so that an edit has the only reference.
    pub(crate) state: Arc<DocumentState>,
    pub(crate) results: Arc<Mutex<CheckResults>>,
    pub(crate) db: RootDatabase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupted {
    Cancelled,
    Panicked,
}

/// Cancels the work on one snapshot when it is dropped.
pub struct CancelOnDrop(salsa::CancellationToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Snapshot {
    pub fn text(&self) -> &DocumentText {
        &self.state.text
    }

    pub fn sections(&self) -> &[Section] {
        &self.state.sections
    }

    /// Runs `work`, which ends early if it is cancelled or panics.
    pub fn catch_interruption<T>(&self, work: impl FnOnce() -> T) -> Result<T, Interrupted> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
            if panic.is::<salsa::Cancelled>() { Interrupted::Cancelled } else { Interrupted::Panicked }
        })
    }

    pub fn cancel_on_drop(&self) -> CancelOnDrop {
        CancelOnDrop(self.db.cancellation_token())
    }

    /// Unwinds to [`Snapshot::catch_interruption`] if the request is cancelled. Long loops call it periodically.
    pub fn unwind_if_cancelled(&self) {
        self.db.unwind_if_revision_cancelled();
    }

    pub(crate) fn lock_results(&self) -> MutexGuard<'_, CheckResults> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Maps the chunks in `chunk_ids` in parallel, and passes each batch to `collect` in order.
    pub(crate) fn map_chunks_in_parallel<T: Send>(
        &self,
        chunk_ids: &[u32],
        work: impl Fn(&Snapshot, ChunkOffset) -> T + Sync,
        mut collect: impl FnMut(&[u32], Vec<T>),
    ) {
        for batch in chunk_ids.chunks(CHUNKS_PER_BATCH) {
            self.unwind_if_cancelled();
            collect(
                batch,
                self.par_map(batch, |snapshot, &chunk_id| {
                    work(snapshot, snapshot.state.chunk_offsets[chunk_id as usize])
                }),
            );
        }
    }

    /// Maps `inputs` in parallel. Each thread gets its own snapshot.
    pub fn par_map<I: Sync, T: Send>(&self, inputs: &[I], work: impl Fn(&Snapshot, &I) -> T + Sync) -> Vec<T> {
        match inputs {
            // A keystroke does not queue behind another document's work.
            [input] => vec![work(self, input)],
            _ => inputs.par_iter().map_with(self.clone(), |snapshot, input| work(snapshot, input)).collect(),
        }
    }

    /// The last checked function with its chunk id, if it has been edited since.
    pub(crate) fn get_stale_checked_function(&self) -> Option<(u32, Arc<LastCheckedFunction>)> {
        let results = self.lock_results();
        results.last_checked_function.clone().filter(|(chunk_id, _)| results.edited_chunks.contains(chunk_id))
    }
}
