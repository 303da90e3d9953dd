//! An open document, and the allocation and indexing of its salsa inputs.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use irlens_check::{Section, Settings, split_in_parallel, split_sections, synthesize_attribute_groups};
use irlens_ir::{VersionRange, parse};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Database, Setter};

use super::Snapshot;
use super::chunk::{Chunk, ChunkInterface, Module, PendingChunk, Shard, SymbolKey, split_into_chunks};
use super::index::CHUNKS_PER_SHARD;
use super::queries::{CheckDatabase, RootDatabase};
use super::snapshot::{ChunkOffset, DocumentState};
use super::view::NO_OFFSET;
use crate::DocumentText;

pub struct Document {
    pub(crate) current: Snapshot,
    /// Salsa never frees an input, so unused ones are emptied and reused.
    free_chunk_ids: Vec<u32>,
    free_shards: Vec<Shard>,
    free_modules: Vec<Module>,
}

impl Document {
    /// Splits and indexes `text`, of at most [`irlens_check::MAX_FILE_BYTES`] bytes. Items are checked on demand.
    pub fn new(text: String, settings: Settings) -> Document {
        let state = Arc::new(DocumentState { settings, ..DocumentState::default() });
        let current = Snapshot { state, results: Arc::default(), db: RootDatabase::default() };
        let mut document =
            Document { current, free_chunk_ids: Vec::new(), free_shards: Vec::new(), free_modules: Vec::new() };
        let bytes = Bytes::from(text);
        let rope = std::thread::scope(|threads| {
            let rope = threads.spawn(|| DocumentText::new(str::from_utf8(&bytes).expect("the bytes were a string")));
            document.insert_sections(0, 0, &bytes, split_sections(&bytes));
            rope.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        document.state_mut().text = rope;
        document
    }

    pub fn snapshot(&self) -> Snapshot {
        self.current.clone()
    }

    pub fn text(&self) -> &DocumentText {
        self.current.text()
    }

    pub fn set_settings(&mut self, settings: Settings) {
        self.cancel_snapshots();
        if settings.check_level() != self.current.state.settings.check_level() {
            let Snapshot { state, db, .. } = &mut self.current;
            for (module, section) in state.modules.iter().zip(&state.sections) {
                module.set_check_level(db).to(section.clamp_check_level(settings.check_level()));
            }
            self.current.lock_results().edited_chunks.extend(&self.current.state.chunk_order);
        }
        if settings.llvm_version != self.current.state.settings.llvm_version {
            let Snapshot { state, db, .. } = &mut self.current;
            state.modules.iter().for_each(|module| _ = module.set_version_setting(db).to(settings.llvm_version));
            self.current.lock_results().edited_chunks.extend(&self.current.state.chunk_order);
        }
        self.state_mut().settings = settings;
    }

    /// The counts that tests use to verify that an edit is incremental.
    pub fn statistics(&self) -> DatabaseStatistics {
        let Snapshot { state, db, .. } = &self.current;
        let shards = state.modules.iter().map(|module| module.shards(db).len()).sum::<usize>() + self.free_shards.len();
        let inputs = state.chunk_offsets.len() + shards + state.modules.len() + self.free_modules.len();
        DatabaseStatistics { check_count: db.check_count().load(Ordering::Relaxed), input_count: inputs }
    }

    /// Cancels the work on all snapshots and waits until they are dropped.
    pub fn cancel_snapshots(&mut self) {
        self.current.db.trigger_cancellation();
        let mut results = self.current.lock_results();
        (results.is_fully_checked, results.has_unreported_changes) = (false, false);
        results.update_last_checked_function(self.current.db.body_cache().take_all());
    }

    pub(crate) fn state_mut(&mut self) -> &mut DocumentState {
        Arc::make_mut(&mut self.current.state)
    }

    /// Adds sections before the section `index`. They lie in `text`, which starts at `offset` of the document.
    pub(crate) fn insert_sections(&mut self, index: usize, offset: usize, text: &Bytes, sections: Vec<Section>) {
        let Some(first_start) = sections.first().map(|first| first.range.start) else { return };
        let split_section = |section: &Section| {
            let ir = text.slice(section.ir_range.start - offset..section.ir_range.end - offset);
            let synthesized = if section.is_partial() {
                split_into_chunks(&synthesize_attribute_groups(&ir).into())
            } else {
                Vec::new()
            };
            (
                split_in_parallel(&ir, |range| split_into_chunks(&ir.slice(range)), |pending| pending.has_open_comment)
                    .collect::<Vec<_>>(),
                synthesized,
            )
        };
        let pending_chunks: Vec<_> = sections.par_iter().map(split_section).collect();
        let (mut modules, mut order) = (Vec::new(), Vec::new());
        for (section, (pending_chunks, synthesized)) in sections.iter().zip(pending_chunks) {
            let module = self.allocate_module(section);
            let (first, mut start) = (order.len(), section.ir_range.start as u32);
            for pending in pending_chunks {
                let length = pending.text.len() as u32;
                order.push(self.allocate_chunk(module, pending, start));
                start += length;
            }
            let synthesized = synthesized.into_iter().filter(|pending| pending.interface.symbol.is_some());
            let mut chunk_ids: Vec<u32> =
                synthesized.map(|pending| self.allocate_chunk(module, pending, NO_OFFSET)).collect();
            chunk_ids.splice(..0, order[first..].iter().copied());
            self.build_index(module, &chunk_ids);
            update_syntax_versions(&mut self.current.db, module, &self.current.state, &chunk_ids);
            modules.push(module);
        }
        self.current.lock_results().edited_chunks.extend(&order);
        let state = self.state_mut();
        let chunk_index = state.count_chunks_before(first_start);
        state.chunk_order.splice(chunk_index..chunk_index, order);
        state.sections.splice(index..index, sections);
        state.modules.splice(index..index, modules);
    }

    pub(crate) fn remove_sections(&mut self, sections: Range<usize>) {
        let state = self.state_mut();
        let removed: Vec<Section> = state.sections.drain(sections.clone()).collect();
        let modules: Vec<Module> = state.modules.drain(sections).collect();
        let (Some(first), Some(last)) = (removed.first(), removed.last()) else { return };
        let indices = state.find_chunk_indices(&(first.range.start..last.range.end));
        let mut chunk_ids: FxHashSet<u32> = state.chunk_order.drain(indices).collect();
        for module in modules {
            let db = &self.current.db;
            chunk_ids.extend(module.iter_named_chunks(db).map(|chunk| chunk.chunk_id(db)));
            self.free_shards.extend(module.set_shards(&mut self.current.db).to(Vec::new()));
            self.free_modules.push(module);
        }
        chunk_ids.into_iter().for_each(|chunk_id| self.release_chunk(chunk_id));
    }

    fn allocate_module(&mut self, section: &Section) -> Module {
        let (db, check_level) =
            (&mut self.current.db, section.clamp_check_level(self.current.state.settings.check_level()));
        let (is_dump, version) = (section.dump().is_some(), self.current.state.settings.llvm_version);
        let Some(module) = self.free_modules.pop() else {
            return Module::new(
                db,
                section.is_partial(),
                check_level,
                is_dump,
                version,
                VersionRange::ALL,
                Vec::new(),
                Vec::new(),
            );
        };
        module.set_is_dump(db).to(is_dump);
        module.set_version_setting(db).to(version);
        module.set_is_partial(db).to(section.is_partial());
        module.set_check_level(db).to(check_level);
        module
    }

    /// Returns the id of a new chunk, which the caller adds to the order and the index.
    pub(crate) fn allocate_chunk(&mut self, module: Module, pending: PendingChunk, start: u32) -> u32 {
        if let Some(chunk_id) = self.free_chunk_ids.pop() {
            self.current.state.chunk_offsets[chunk_id as usize].chunk.set_module(&mut self.current.db).to(module);
            self.update_chunk(chunk_id, pending, start);
            return chunk_id;
        }
        let chunk_id = self.current.state.chunk_offsets.len() as u32;
        let chunk = Chunk::new(&self.current.db, chunk_id, module, pending.interface, pending.text);
        self.state_mut().chunk_offsets.push(ChunkOffset {
            chunk,
            start,
            starts_line: pending.starts_line,
            has_open_comment: pending.has_open_comment,
            syntax_versions: pending.syntax_versions,
        });
        chunk_id
    }

    pub(crate) fn update_chunk(&mut self, chunk_id: u32, pending: PendingChunk, start: u32) {
        let (chunk, db) = (self.current.state.chunk_offsets[chunk_id as usize].chunk, &mut self.current.db);
        // A setter does not compare, and setting the interface invalidates every item that depends on it.
        if *chunk.interface(db) != pending.interface {
            chunk.set_interface(db).to(pending.interface);
        }
        chunk.set_text(db).to(pending.text);
        self.state_mut().chunk_offsets[chunk_id as usize] = ChunkOffset {
            chunk,
            start,
            starts_line: pending.starts_line,
            has_open_comment: pending.has_open_comment,
            syntax_versions: pending.syntax_versions,
        };
    }

    pub(crate) fn release_chunk(&mut self, chunk_id: u32) {
        let empty = PendingChunk {
            interface: ChunkInterface::EMPTY,
            text: Bytes::new(),
            starts_line: true,
            has_open_comment: false,
            syntax_versions: VersionRange::ALL,
        };
        self.update_chunk(chunk_id, empty, NO_OFFSET);
        let mut results = self.current.lock_results();
        results.findings_by_chunk.remove(&chunk_id);
        results.edited_chunks.remove(&chunk_id);
        self.free_chunk_ids.push(chunk_id);
    }

    /// Rebuilds a module's index. `chunk_ids` are all of its chunks, in order.
    pub(crate) fn build_index(&mut self, module: Module, chunk_ids: &[u32]) {
        let Snapshot { state, db, .. } = &mut self.current;
        let chunks = || chunk_ids.iter().map(|&chunk_id| state.chunk_offsets[chunk_id as usize].chunk);
        let mut buckets = vec![Vec::new(); chunk_ids.len() / CHUNKS_PER_SHARD + 1];
        for (key, chunk) in chunks().filter_map(|chunk| Some((chunk.interface(db).key()?, chunk))) {
            let bucket = key.get_bucket_index(buckets.len());
            buckets[bucket].push((key, chunk));
        }
        self.free_shards.extend(module.shards(db));
        let shards = buckets.into_iter().map(|entries| match self.free_shards.pop() {
            Some(shard) => {
                shard.set_entries(db).to(entries);
                shard
            }
            None => Shard::new(db, entries),
        });
        let shards = shards.collect();
        module.set_shards(db).to(shards);
        let address_takers = chunks().filter(|chunk| has_blockaddress_or_uselistorder(chunk.text(db))).collect();
        module.set_address_takers(db).to(address_takers);
        update_ordered_chunks(db, module, state);
    }

    /// Updates the index for the `changed` chunks, each given with its previous key. A released chunk has no key now.
    pub(crate) fn update_index(&mut self, module: Module, changed: &[(Chunk, Option<SymbolKey>)]) {
        let Snapshot { state, db, .. } = &mut self.current;
        let is_changed: FxHashSet<Chunk> = changed.iter().map(|&(chunk, _)| chunk).collect();
        let start = |db: &RootDatabase, chunk: Chunk| state.chunk_offsets[chunk.chunk_id(db) as usize].start;
        let mut added = FxHashMap::<Shard, Vec<(SymbolKey, Chunk)>>::default();
        for &(chunk, old_key) in changed {
            if let Some(key) = old_key {
                added.entry(module.get_shard(db, key)).or_default();
            }
            if let Some(key) = chunk.interface(db).key() {
                added.entry(module.get_shard(db, key)).or_default().push((key, chunk));
            }
        }
        for (shard, mut entries) in added {
            entries.extend(shard.entries(db).iter().filter(|(_, chunk)| !is_changed.contains(chunk)));
            entries.sort_by_key(|&(_, chunk)| start(db, chunk));
            if entries != *shard.entries(db) {
                shard.set_entries(db).to(entries);
            }
        }
        let kept = module.address_takers(db).iter().filter(|chunk| !is_changed.contains(chunk));
        let mut address_takers: Vec<Chunk> = kept
            .chain(is_changed.iter().filter(|chunk| has_blockaddress_or_uselistorder(chunk.text(db))))
            .copied()
            .collect();
        address_takers.sort_by_key(|&chunk| start(db, chunk));
        if address_takers != *module.address_takers(db) {
            module.set_address_takers(db).to(address_takers);
        }
        update_ordered_chunks(db, module, state);
    }
}

fn update_ordered_chunks(db: &mut RootDatabase, module: Module, state: &DocumentState) {
    let has_directive = |chunk: &Chunk| parse::find_use_list_ordered_globals(chunk.text(db)).next().is_some();
    let mut chunks = Vec::new();
    if module.address_takers(db).iter().any(has_directive) {
        chunks.extend(module.iter_named_chunks(db));
        chunks.sort_by_cached_key(|chunk| state.chunk_offsets[chunk.chunk_id(db) as usize].start);
    }
    if chunks != *module.ordered_chunks(db) {
        module.set_ordered_chunks(db).to(chunks);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DatabaseStatistics {
    pub check_count: usize,
    pub input_count: usize,
}

/// `chunk_ids` are all of the module's chunks.
pub(crate) fn update_syntax_versions(db: &mut RootDatabase, module: Module, state: &DocumentState, chunk_ids: &[u32]) {
    let versions = intersect_versions(state, chunk_ids);
    if versions != module.syntax_versions(db) {
        module.set_syntax_versions(db).to(versions);
    }
}

pub(crate) fn intersect_versions(state: &DocumentState, chunk_ids: &[u32]) -> VersionRange {
    chunk_ids
        .iter()
        .map(|&chunk_id| state.chunk_offsets[chunk_id as usize].syntax_versions)
        .fold(VersionRange::ALL, VersionRange::intersect_with)
}

fn has_blockaddress_or_uselistorder(text: &[u8]) -> bool {
    parse::find_block_addresses(text).next().is_some() || parse::find_use_list_ordered_globals(text).next().is_some()
}

#[cfg(test)]
mod tests {
    use irlens_check::Settings;

    use super::Document;

    const SOURCE: &str = "define void @f() {\n  call void @faulty()\n  ret void\n}\ndefine i32 @g() {\n  ret i32 %undefined\n}\ndeclare void @faulty()\ndeclare void @sound()\n";

    fn collect_rule_ids(document: &Document) -> Vec<&'static str> {
        document.snapshot().compute_diagnostics().iter().map(|diagnostic| diagnostic.finding.rule.id).collect()
    }

    #[test]
    fn panic_is_isolated_to_one_function_until_it_is_edited() {
        let mut document = Document::new(SOURCE.to_owned(), Settings::default());
        assert_eq!(collect_rule_ids(&document), ["internal-error", "undefined-name"]);
        let start = SOURCE.find("faulty").unwrap();
        document.apply_edit(start..start + "faulty".len(), "sound");
        assert_eq!(collect_rule_ids(&document), ["undefined-name"]);
    }
}
