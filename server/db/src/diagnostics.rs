//! Checking a snapshot: the edited chunks after a keystroke, and all of them once typing pauses.

use std::sync::Arc;

use irlens_check::{Diagnostic, ItemFindings, Section, collect_diagnostics};
use irlens_ir::ItemKind;
use irlens_transforms::InvalidItems;

use crate::queries::{self, ChunkFindings};
use crate::snapshot::{CheckResults, ChunkOffset, Snapshot};

impl Snapshot {
    /// All diagnostics, in the order of the file.
    pub fn compute_diagnostics(&self) -> Vec<Diagnostic> {
        self.check_all_chunks();
        self.collect_cached_diagnostics()
    }

    /// The diagnostics of the edited items, and the last known ones of the rest. A keystroke costs only this.
    pub fn compute_edited_diagnostics(&self) -> Vec<Diagnostic> {
        let partially_checked = self.run_partial_check();
        let mut edited: Vec<u32> = self
            .lock_results()
            .edited_chunks
            .iter()
            .copied()
            .filter(|&chunk_id| Some(chunk_id) != partially_checked)
            .collect();
        edited.sort_unstable();
        self.check_chunks(&edited, |_| ());
        self.collect_cached_diagnostics()
    }

    /// Checks every item, and returns whether full checks have changed any findings since the previous call.
    pub fn run_full_check(&self) -> bool {
        self.check_all_chunks();
        std::mem::take(&mut self.lock_results().has_unreported_changes)
    }

    pub fn check_all_chunks(&self) {
        if !self.lock_results().is_fully_checked {
            self.check_chunks(&self.state.chunk_order, |results| results.has_unreported_changes = true);
            self.lock_results().is_fully_checked = true;
        }
    }

    /// Checks only the changed statements of that function, if possible, and returns its chunk id. It stays marked as edited.
    fn run_partial_check(&self) -> Option<u32> {
        let (chunk_id, last_checked) = self.get_stale_checked_function()?;
        let ChunkOffset { chunk, start, .. } = self.state.chunk_offsets[chunk_id as usize];
        let checked =
            last_checked.check_changed_statements(chunk.text(&self.db), self.get_module_at(start as usize).scope())?;
        let mut results = self.lock_results();
        if results.edited_chunks.contains(&chunk_id) {
            results.record_findings(chunk_id, (!checked.is_empty()).then(|| [(0, checked)].into()));
        }
        Some(chunk_id)
    }

    fn check_chunks(&self, chunk_ids: &[u32], on_change: impl Fn(&mut CheckResults)) {
        let check =
            |snapshot: &Snapshot, location: ChunkOffset| queries::check_chunk(&snapshot.db, location.chunk).clone();
        self.map_chunks_in_parallel(chunk_ids, check, |chunk_ids, results_of_batch| {
            let mut results = self.lock_results();
            for (&chunk_id, result) in chunk_ids.iter().zip(results_of_batch) {
                let (was_edited, has_changed) =
                    (results.edited_chunks.remove(&chunk_id), results.record_findings(chunk_id, result));
                if has_changed {
                    on_change(&mut results);
                }
                if let Some(outdated) = results
                    .last_checked_function
                    .take_if(|(own_id, _)| *own_id == chunk_id && (was_edited || has_changed))
                {
                    // Freeing it takes longer than the rest of a keystroke's work.
                    rayon::spawn(|| drop(outdated));
                }
            }
        });
    }

    /// As of the last check of each item; [`Snapshot::check_all_chunks`] brings those up to date.
    pub fn find_invalid_items(&self, section: &Section) -> InvalidItems {
        let has_error = |items: &ChunkFindings| {
            items.iter().flat_map(|(_, checked)| &checked.findings).any(|finding| finding.is_error())
        };
        let chunk_ids: Vec<u32> = self
            .lock_results()
            .findings_by_chunk
            .iter()
            .filter(|(_, items)| has_error(items))
            .map(|(&chunk_id, _)| chunk_id)
            .collect();
        let chunk_ids = chunk_ids.into_iter().map(|chunk_id| self.state.chunk_offsets[chunk_id as usize]);
        let mut invalid_items = InvalidItems::default();
        for ChunkOffset { chunk, .. } in
            chunk_ids.filter(|location| section.ir_range.contains(&(location.start as usize)))
        {
            let (interface, text) = (chunk.interface(&self.db), chunk.text(&self.db));
            for (start, checked) in queries::check_chunk(&self.db, chunk).iter().flat_map(|items| items.iter()) {
                let item = interface.numbered_items.partition_point(|&(_, item_start)| (item_start as usize) < *start);
                invalid_items.add_item(
                    &text[interface.get_item_range(item, text.len())],
                    checked.findings.iter().map(Arc::as_ref),
                );
            }
        }
        invalid_items
    }

    fn collect_cached_diagnostics(&self) -> Vec<Diagnostic> {
        let state = &*self.state;
        let start = |chunk_id: u32| state.chunk_offsets[chunk_id as usize].start as usize;
        let results = self.lock_results();
        let mut found: Vec<_> =
            results.findings_by_chunk.iter().map(|(&chunk_id, items)| (start(chunk_id), items)).collect();
        found.sort_by_key(|(start, _)| *start);
        let item_findings = found.iter().flat_map(|(start, items)| {
            let section = state.find_section_index(*start);
            items.iter().map(move |(offset, checked)| ItemFindings {
                section_index: section,
                start: start + offset,
                result: checked,
            })
        });
        let starts_function = |offset| self.find_item_at(offset).is_some_and(|item| item.kind == ItemKind::Function);
        collect_diagnostics(&item_findings.collect::<Vec<_>>(), &state.sections, &state.settings, starts_function)
    }
}
