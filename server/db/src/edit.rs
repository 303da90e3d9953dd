//! Applying an edit by splitting again only the text around it.

use std::ops::Range;

use bstr::ByteSlice;
use bytes::Bytes;
use irlens_check::{DumpPhase, Section, SectionKind, SectionMarker, split_pass_log, split_sections};

use crate::Document;
use crate::chunk::{Chunk, PendingChunk, SymbolKey, split_into_chunks};
use crate::document::{intersect_versions, update_syntax_versions};
use crate::index::CHUNKS_PER_SHARD;
use crate::view::NO_OFFSET;

/// The index is rebuilt when a module has this many times the chunks that the index was sized for.
const MAX_INDEX_GROWTH_FACTOR: usize = 8;

/// The old range of a replacement, and how much longer it made the text.
struct Edit {
    range: Range<usize>,
    length_delta: isize,
}

impl Edit {
    /// Whether the edit lies in the IR of a section and has only moved its end.
    fn preserves_section_structure(&self, old: &Section, new: &Section) -> bool {
        let grown = |range: &Range<usize>| range.start..range.end.wrapping_add_signed(self.length_delta);
        // The attribute groups of bare functions are made from their comments.
        !old.is_partial()
            && (old.ir_range.start <= self.range.start && self.range.end < old.ir_range.end)
            && (&old.kind, grown(&old.range), grown(&old.ir_range))
                == (&new.kind, new.range.clone(), new.ir_range.clone())
    }
}

impl Document {
    /// Replaces `range`, whose ends lie between characters, by `new`. Cancels the work on all snapshots.
    pub fn apply_edit(&mut self, range: Range<usize>, new: &str) {
        self.cancel_snapshots();
        let length_delta = new.len() as isize - range.len() as isize;
        let before = self.find_section_markers(range.clone());
        self.state_mut().text.replace_range(range.clone(), new);
        let markers = before.max(self.find_section_markers(range.start..range.start + new.len()));

        let state = &self.current.state;
        let touched = state.find_section_index(range.start)..state.find_section_index(range.end) + 1;
        let section = &state.sections[touched.start];
        let is_inside = touched.len() == 1 && section.ir_range.start <= range.start && range.end < section.ir_range.end;
        let is_log = state.sections.last().is_some_and(|last| last.dump().is_some());
        let (all, edit) = (0..state.sections.len(), Edit { range, length_delta });
        match (&section.kind, markers) {
            (SectionKind::Module, SectionMarker::None) => self.edit_module(touched.start, edit),
            (SectionKind::SplitFilePart(_), SectionMarker::None) if is_inside => self.edit_module(touched.start, edit),
            (SectionKind::Dump(_), SectionMarker::None) => self.recompute_dump_sections(touched, edit),
            // A dump that loses its banner joins the one before it, and the first one the preamble.
            (_, SectionMarker::None | SectionMarker::Banner) if is_log => {
                self.recompute_dump_sections(touched.start.saturating_sub(1)..all.end.min(touched.end + 1), edit);
            }
            _ => self.recompute_all_sections(edit),
        }
    }

    /// The strongest marker of a dump or a `split-file` part in the lines that overlap `range`.
    fn find_section_markers(&self, range: Range<usize>) -> SectionMarker {
        let text = self.text();
        let lines = text.get_line_range(text.get_line_index(range.start)).start
            ..text.get_line_range(text.get_line_index(range.end) + 1).start;
        SectionMarker::from_lines(text.get_slice(lines).as_bytes())
    }

    fn copy_bytes(&self, range: Range<usize>) -> Bytes {
        self.text().get_slice(range).into_owned().into()
    }

    fn recompute_all_sections(&mut self, edit: Edit) {
        let text = self.copy_bytes(0..self.text().len());
        self.replace_sections(0..self.current.sections().len(), &text, split_sections(&text), edit);
    }

    /// Where a dump's IR ends depends on all of its text, so it is split again, from one banner to the next.
    fn recompute_dump_sections(&mut self, mut touched: Range<usize>, edit: Edit) {
        let all = self.current.sections();
        let has_no_banner = |index: usize| {
            all.get(index).and_then(|section| section.dump()).is_some_and(|dump| dump.phase == DumpPhase::End)
        };
        while touched.start > 0 && has_no_banner(touched.start) {
            touched.start -= 1;
        }
        while has_no_banner(touched.end) {
            touched.end += 1;
        }
        let (start, end) = (all[touched.start].range.start, all[touched.end - 1].range.end);
        let text = self.copy_bytes(start..end.wrapping_add_signed(edit.length_delta));
        match split_pass_log(&text) {
            Some(sections) => self.replace_sections(touched, &text, sections, edit),
            None => self.recompute_all_sections(edit),
        }
    }

    /// Replaces the `old` sections by `new`, the sections of `text`. Only those that the edit changed are split again.
    fn replace_sections(&mut self, mut old: Range<usize>, text: &Bytes, mut new: Vec<Section>, edit: Edit) {
        let all = self.current.sections();
        let start = all[old.start].range.start;
        new.iter_mut().for_each(|section| section.shift_offsets(start as isize));
        let is_above = |&(old, new): &(&Section, &Section)| old == new && old.range.end <= edit.range.start;
        let above = all[old.clone()].iter().zip(&new).take_while(is_above).count();
        new.drain(..above);
        old.start += above;
        let is_below = |&(old, new): &(&Section, &Section)| {
            let mut moved = old.clone();
            moved.shift_offsets(edit.length_delta);
            moved == *new && edit.range.end <= old.range.start
        };
        let below = all[old.clone()].iter().rev().zip(new.iter().rev()).take_while(is_below).count();
        new.truncate(new.len() - below);
        old.end -= below;

        if let ([old_section], [new_section]) = (&all[old.clone()], &new[..])
            && edit.preserves_section_structure(old_section, new_section)
        {
            return self.edit_module(old.start, edit);
        }
        let end = all.get(old.end).map_or(NO_OFFSET as usize, |next| next.range.start);
        self.remove_sections(old.clone());
        self.shift_offsets(old.start, end, edit.length_delta);
        self.insert_sections(old.start, start, text, new);
    }

    /// Moves the sections from `section` on, and the chunks from `offset` on.
    fn shift_offsets(&mut self, section: usize, offset: usize, length_delta: isize) {
        let state = self.state_mut();
        state.sections[section..].iter_mut().for_each(|section| section.shift_offsets(length_delta));
        for location in
            state.chunk_offsets.iter_mut().filter(|location| (offset as u32..NO_OFFSET).contains(&location.start))
        {
            location.start = location.start.wrapping_add_signed(length_delta as i32);
        }
    }

    fn edit_module(&mut self, section: usize, Edit { range, length_delta }: Edit) {
        let (indices, old, pending_chunks) = self.resplit_around_edit(section, range, length_delta);
        self.shift_offsets(section + 1, old.end, length_delta);
        let edited = &mut self.state_mut().sections[section];
        edited.ir_range.end = edited.ir_range.end.wrapping_add_signed(length_delta);
        edited.range.end = edited.range.end.wrapping_add_signed(length_delta);
        self.replace_chunks(section, indices, old.start as u32, pending_chunks);
    }

    /// The indices of the chunks that the edit may have changed, their old byte range, and their replacements.
    fn resplit_around_edit(
        &self,
        section: usize,
        range: Range<usize>,
        length_delta: isize,
    ) -> (Range<usize>, Range<usize>, Vec<PendingChunk>) {
        let (state, db) = (&self.current.state, &self.current.db);
        let ir = &state.sections[section].ir_range;
        let own = state.find_chunk_indices(ir);
        let line_start_before = |chunk_index: usize| {
            (own.start..chunk_index)
                .rfind(|&chunk_index| state.get_chunk_offset(chunk_index).starts_line)
                .unwrap_or(own.start)
        };
        let offset = |chunk_index: usize| {
            if chunk_index < own.end { state.get_chunk_offset(chunk_index).start as usize } else { ir.end }
        };
        // If the edit makes an item's first line unrecognizable, the item becomes part of the previous one.
        let start = line_start_before(line_start_before(state.count_chunks_before(range.start + 1).min(own.end)));
        let end = (state.count_chunks_before(range.end + 1)..own.end)
            .find(|&chunk_index| state.get_chunk_offset(chunk_index).starts_line);
        let mut indices = start..end.unwrap_or(own.end);
        loop {
            let old = offset(indices.start)..offset(indices.end);
            let text = self.copy_bytes(old.start..old.end.wrapping_add_signed(length_delta));
            let pending_chunks = split_into_chunks(&text);
            // Only a block comment reaches further: the edit may have closed an earlier one, or opened one.
            let opened_earlier =
                || (own.start..indices.start).find(|&chunk_index| state.get_chunk_offset(chunk_index).has_open_comment);
            let closes_later = || {
                (indices.end..own.end)
                    .any(|chunk_index| state.get_chunk_offset(chunk_index).chunk.text(db).contains_str("*/"))
            };
            if let Some(opener) = text.contains_str("*/").then(opened_earlier).flatten() {
                indices.start = line_start_before(opener + 1);
            } else if pending_chunks.iter().any(|pending| pending.has_open_comment) && closes_later() {
                indices.end = own.end;
            } else {
                return (indices, old, pending_chunks);
            }
        }
    }

    /// Replaces the chunks at `indices` by `pending_chunks`, which begin at `start`. Sets only the inputs that differ.
    fn replace_chunks(
        &mut self,
        section: usize,
        indices: Range<usize>,
        mut start: u32,
        pending_chunks: Vec<PendingChunk>,
    ) {
        let (state, db) = (&self.current.state, &self.current.db);
        let (module, old) = (state.modules[section], state.chunk_order[indices.clone()].to_vec());
        let old_versions = intersect_versions(state, &old);
        let is_same = |&(&chunk_id, pending): &(&u32, &PendingChunk)| {
            let chunk = state.chunk_offsets[chunk_id as usize].chunk;
            *chunk.text(db) == pending.text && *chunk.interface(db) == pending.interface
        };
        let same_first = old.iter().zip(&pending_chunks).take_while(is_same).count();
        let same_last =
            old[same_first..].iter().rev().zip(pending_chunks[same_first..].iter().rev()).take_while(is_same).count();
        let mut reusable = old[same_first..old.len() - same_last].iter().copied();

        let total = pending_chunks.iter().map(|pending| pending.text.len()).sum();
        let (count, mut order, mut changed) = (pending_chunks.len(), Vec::new(), Vec::new());
        for (index, pending) in pending_chunks.into_iter().enumerate() {
            let length = pending.text.len() as u32;
            let chunk_id = if index < same_first || count - index <= same_last {
                let chunk_id = if index < same_first { old[index] } else { old[old.len() - (count - index)] };
                let kept = &mut self.state_mut().chunk_offsets[chunk_id as usize];
                (kept.start, kept.starts_line, kept.has_open_comment) =
                    (start, pending.starts_line, pending.has_open_comment);
                chunk_id
            } else if let Some(chunk_id) = reusable.next() {
                changed.push(self.get_chunk_and_key(chunk_id));
                self.update_chunk(chunk_id, pending.into_detached(total), start);
                chunk_id
            } else {
                let chunk_id = self.allocate_chunk(module, pending.into_detached(total), start);
                changed.push((self.get_chunk_and_key(chunk_id).0, None));
                chunk_id
            };
            order.push(chunk_id);
            start += length;
        }
        self.current.lock_results().edited_chunks.extend(&order[same_first..count - same_last]);
        for chunk_id in reusable {
            changed.push(self.get_chunk_and_key(chunk_id));
            self.release_chunk(chunk_id);
        }
        let has_other_versions = intersect_versions(&self.current.state, &order) != old_versions;
        self.state_mut().chunk_order.splice(indices, order);

        let state = &self.current.state;
        let own = state.find_chunk_indices(&state.sections[section].ir_range);
        if has_other_versions {
            update_syntax_versions(&mut self.current.db, module, state, &state.chunk_order[own.clone()]);
        }
        if own.len() > MAX_INDEX_GROWTH_FACTOR * CHUNKS_PER_SHARD * module.shards(&self.current.db).len() {
            let chunk_ids = state.chunk_order[own].to_vec();
            self.build_index(module, &chunk_ids);
        } else {
            self.update_index(module, &changed);
        }
    }

    fn get_chunk_and_key(&self, chunk_id: u32) -> (Chunk, Option<SymbolKey>) {
        let chunk = self.current.state.chunk_offsets[chunk_id as usize].chunk;
        (chunk, chunk.interface(&self.current.db).key())
    }
}
