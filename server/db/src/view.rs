//! The modules and items of a snapshot, with their offsets in the file.

use std::ops::Range;
use std::sync::Arc;

use irlens_check::{Body, Diagnostic, MAX_UNUSED_FINDINGS, MAX_UNUSED_SCAN_BYTES, Section, SourceMap, to_file_range};
use irlens_ir::{Finding, ItemKind, ModuleContext, Span, Symbol, parse};

use crate::body_cache::MIN_CACHED_BODY_BYTES;
use crate::module_context::DatabaseModuleContext;
use crate::queries::{self, CheckDatabase};
use crate::snapshot::ChunkOffset;
use crate::{Snapshot, TextEdit};

/// The offset of a synthesized chunk, which has no text in the file.
pub(crate) const NO_OFFSET: u32 = u32::MAX;

/// One section of a file, with its own symbol table.
#[derive(Clone)]
pub struct ModuleView<'a> {
    pub snapshot: &'a Snapshot,
    /// Among the file's sections.
    pub section_index: usize,
    context: DatabaseModuleContext<'a>,
}

/// One top-level item, with the comments and blank lines that follow it.
#[derive(Clone)]
pub struct ItemView<'a> {
    pub module: ModuleView<'a>,
    pub start: usize,
    pub kind: ItemKind,
    /// What it defines.
    pub symbol: Option<Symbol>,
    pub text: &'a [u8],
    chunk_offset: ChunkOffset,
}

impl Snapshot {
    /// One for each section; some hold no items.
    pub fn modules(&self) -> impl DoubleEndedIterator<Item = ModuleView<'_>> + ExactSizeIterator {
        (0..self.sections().len()).map(|index| ModuleView::new(self, index))
    }

    /// The module of the section around `offset`.
    pub fn get_module_at(&self, offset: usize) -> ModuleView<'_> {
        ModuleView::new(self, self.state.find_section_index(offset))
    }

    /// `None` outside of IR. The end of a module counts as in its last item.
    pub fn find_item_at(&self, offset: usize) -> Option<ItemView<'_>> {
        let module = self.get_module_at(offset);
        let ir = module.section().ir_range.clone();
        let offset = if offset == ir.end { offset.checked_sub(1)? } else { offset };
        module.iter_items_in(offset..offset + 1).next()
    }

    /// The unused code; in a large file, only that near `focus`.
    pub fn find_unused_code_near(&self, focus: usize) -> Vec<Diagnostic> {
        let near = focus.saturating_sub(MAX_UNUSED_SCAN_BYTES)..focus + MAX_UNUSED_SCAN_BYTES;
        let mut all: Vec<_> = self.iter_items_in(near).flat_map(|item| item.find_unused_code()).collect();
        all.sort_by_key(|diagnostic| diagnostic.range().start.abs_diff(focus));
        all.truncate(MAX_UNUSED_FINDINGS);
        all.sort_by_key(|diagnostic| diagnostic.range().start);
        all
    }

    /// The items that overlap `range`, of any module.
    pub fn iter_items_in(&self, range: Range<usize>) -> impl Iterator<Item = ItemView<'_>> {
        let sections = self.state.find_section_index(range.start)..=self.state.find_section_index(range.end);
        sections.flat_map(move |index| ModuleView::new(self, index).iter_items_in(range.clone()))
    }

    /// Maps each item of each module in parallel. The results are in the order of the file.
    pub fn par_flat_map<T: Send>(&self, work: impl Fn(&ItemView) -> Vec<T> + Sync) -> Vec<T> {
        self.map_items(0..self.state.chunk_order.len(), work)
    }

    fn map_items<T: Send>(&self, indices: Range<usize>, work: impl Fn(&ItemView) -> Vec<T> + Sync) -> Vec<T> {
        let map_chunk = |snapshot: &Snapshot, location: ChunkOffset| {
            snapshot
                .get_module_at(location.start as usize)
                .iter_chunk_items(location)
                .flat_map(|item| work(&item))
                .collect::<Vec<T>>()
        };
        let mut all = Vec::new();
        self.map_chunks_in_parallel(&self.state.chunk_order[indices], map_chunk, |_, results_of_batch| {
            all.extend(results_of_batch.into_iter().flatten())
        });
        all
    }
}

impl<'a> ModuleView<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, index: usize) -> Self {
        ModuleView {
            snapshot,
            section_index: index,
            context: DatabaseModuleContext::from_snapshot(snapshot, snapshot.state.modules[index]),
        }
    }

    pub fn scope(&self) -> &dyn ModuleContext {
        &self.context
    }

    pub fn section(&self) -> &'a Section {
        &self.snapshot.sections()[self.section_index]
    }

    pub fn find_definition(&self, symbol: &Symbol) -> Option<ItemView<'a>> {
        let found = self.context.find_definition(symbol)?;
        let location = self.snapshot.state.chunk_offsets[found.chunk.chunk_id(&self.snapshot.db) as usize];
        (location.start != NO_OFFSET).then(|| self.create_item_view(location, found.item_index))
    }

    pub fn items(&self) -> impl Iterator<Item = ItemView<'a>> + use<'a> {
        self.iter_items_in(self.section().ir_range.clone())
    }

    /// The items that overlap `range`.
    pub fn iter_items_in(&self, range: Range<usize>) -> impl Iterator<Item = ItemView<'a>> + use<'a> {
        let (module, state) = (self.clone(), &self.snapshot.state);
        let own = state.find_chunk_indices(&self.section().ir_range);
        let first = state.count_chunks_before(range.start + 1).saturating_sub(1).max(own.start);
        (first..state.count_chunks_before(range.end).min(own.end))
            .flat_map(move |chunk_index| module.clone().iter_chunk_items(state.get_chunk_offset(chunk_index)))
            .filter(move |item| item.start < range.end && range.start < item.range().end)
    }

    /// The items whose kind satisfies `predicate`. Other chunks are skipped without visiting their items.
    pub fn iter_items_of_kind<F: Fn(ItemKind) -> bool>(
        &self,
        predicate: F,
    ) -> impl Iterator<Item = ItemView<'a>> + use<'a, F> {
        let (module, snapshot) = (self.clone(), self.snapshot);
        let chunk_ids = snapshot
            .state
            .find_chunk_indices(&self.section().ir_range)
            .map(|chunk_index| snapshot.state.get_chunk_offset(chunk_index));
        chunk_ids
            .filter(move |location| predicate(location.chunk.interface(&snapshot.db).kind))
            .flat_map(move |location| module.clone().iter_chunk_items(location))
    }

    /// Maps each item in parallel. The results are in the order of the file.
    pub fn par_flat_map<T: Send>(&self, work: impl Fn(&ItemView) -> Vec<T> + Sync) -> Vec<T> {
        self.snapshot.map_items(self.snapshot.state.find_chunk_indices(&self.section().ir_range), work)
    }

    fn iter_chunk_items(self, location: ChunkOffset) -> impl Iterator<Item = ItemView<'a>> {
        self.snapshot.unwind_if_cancelled();
        (0..location.chunk.interface(&self.snapshot.db).item_count())
            .map(move |item| self.create_item_view(location, item))
    }

    fn create_item_view(&self, location: ChunkOffset, item: usize) -> ItemView<'a> {
        let (interface, text) = (location.chunk.interface(&self.snapshot.db), location.chunk.text(&self.snapshot.db));
        let range = interface.get_item_range(item, text.len());
        let start = location.start as usize + range.start;
        ItemView {
            module: self.clone(),
            start,
            kind: interface.kind,
            symbol: interface.get_item_symbol(item),
            text: &text[range],
            chunk_offset: location,
        }
    }
}

impl ItemView<'_> {
    pub fn scope(&self) -> &dyn ModuleContext {
        self.module.scope()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// A span of this item as a range of the file.
    pub fn to_file_range(&self, span: Span) -> Range<usize> {
        to_file_range(self.start, span)
    }

    /// An offset of the file as one of this item.
    pub fn to_item_offset(&self, offset: usize) -> u32 {
        offset.saturating_sub(self.start) as u32
    }

    /// An edit of this item as an edit of the file.
    pub fn to_file_edit(&self, edit: &irlens_ir::TextEdit) -> TextEdit {
        TextEdit { range: self.to_file_range(edit.span), text: String::from_utf8_lossy(&edit.text).into_owned() }
    }

    /// Replaces the token at `span` by `new`, with a space where it would merge with a neighbor.
    pub fn create_token_replacement(&self, span: Span, new: &str) -> TextEdit {
        let (before, after) = (&self.text[..span.start as usize], &self.text[span.end as usize..]);
        let gap = |left, right| if irlens_syntax::needs_separator(left, right) { " " } else { "" };
        TextEdit {
            range: self.to_file_range(span),
            text: [gap(before, new.as_bytes()), new, gap(new.as_bytes(), after)].concat(),
        }
    }

    /// The span of the name that the item defines.
    pub fn name_span(&self) -> Span {
        let interface_len = self.chunk_offset.chunk.interface(&self.module.snapshot.db).text.len();
        irlens_check::find_name_span(&self.text[..interface_len.min(self.text.len())])
    }

    /// The function that the item defines, with or without errors.
    pub fn function(&self) -> Option<Arc<Body>> {
        (self.kind == ItemKind::Function).then_some(())?;
        let (snapshot, chunk) = (self.module.snapshot, self.chunk_offset.chunk);
        let (db, chunk_id) = (&snapshot.db, chunk.chunk_id(&snapshot.db));
        if self.text.len() >= MIN_CACHED_BODY_BYTES && snapshot.lock_results().is_only_edited_chunk(chunk_id) {
            // Its check is running or scheduled, and parses it anyway.
            queries::check_chunk(db, chunk);
        }
        db.body_cache().get_body(chunk_id).or_else(|| {
            let function = parse::parse_item(self.kind, self.text, self.scope(), &mut Vec::new()).into_function()?;
            let body = Arc::new(Body::new(function));
            db.body_cache().insert_body(chunk_id, body.clone());
            Some(body)
        })
    }

    /// The function for queries that ignore the line of `cursor`. For a very long function that is its last checked
    /// version. Also returns the offset up to which the two versions agree.
    pub fn get_function_for_completion(&self, cursor: u32) -> Option<(Arc<Body>, u32)> {
        let own_id = self.chunk_offset.chunk.chunk_id(&self.module.snapshot.db);
        let last_checked =
            self.module.snapshot.get_stale_checked_function().filter(|(chunk_id, _)| *chunk_id == own_id);
        let earlier = last_checked.and_then(|(_, last_checked)| {
            Some((last_checked.body.clone(), last_checked.map_cursor_if_single_line_change(self.text, cursor)?))
        });
        earlier.or_else(|| Some((self.function()?, cursor)))
    }

    /// The function, if it has no errors.
    pub fn valid_function(&self) -> Option<Arc<Body>> {
        let has_errors = self.findings().any(|finding| finding.is_error());
        (!has_errors).then(|| self.function())?.filter(|function| !function.has_errors)
    }

    /// The unused values and unreachable blocks of a function.
    pub fn find_unused_code(&self) -> Vec<Diagnostic> {
        let is_scanned = self.kind == ItemKind::Function && self.text.len() <= MAX_UNUSED_SCAN_BYTES;
        let findings = is_scanned
            .then(|| queries::find_unused_code(&self.module.snapshot.db, self.chunk_offset.chunk))
            .into_iter()
            .flatten();
        findings.map(|finding| Diagnostic::new(finding.clone(), self.module.section_index, self.start)).collect()
    }

    /// The item's findings, before settings, `allow` comments and the deduplication of a log remove any.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.findings().map(|finding| Diagnostic::new(finding.clone(), self.module.section_index, self.start)).collect()
    }

    fn findings(&self) -> impl Iterator<Item = &Arc<Finding>> {
        let items = queries::check_chunk(&self.module.snapshot.db, self.chunk_offset.chunk)
            .iter()
            .flat_map(|items| items.iter());
        let own = items.filter(|(offset, _)| self.chunk_offset.start as usize + offset == self.start);
        own.flat_map(|(_, checked)| &checked.findings)
    }
}

impl SourceMap for Snapshot {
    fn get_line_index(&self, offset: usize) -> usize {
        self.text().get_line_index(offset)
    }

    fn get_item_start(&self, section: usize, symbol: &Symbol) -> Option<usize> {
        Some(ModuleView::new(self, section).find_definition(symbol)?.start)
    }
}
