//! The salsa inputs: chunks, which are the unit of incremental checking, and the modules that contain them.

use std::hash::BuildHasher;
use std::ops::Range;

use bytes::Bytes;
use irlens_check::CheckLevel;
use irlens_syntax::{ItemKind, Symbol, VersionRange, VersionSetting, split_items};
use rustc_hash::FxBuildHasher;

/// Numbered nodes share a chunk if their numbers differ only in this many low bits. That keeps the boundaries stable
/// when nodes are added or removed, and lets the index hold one entry for the run.
pub(crate) const RUN_BITS: u32 = 7;

#[salsa::input]
pub(crate) struct Module {
    #[returns(copy)]
    pub is_partial: bool,
    #[returns(copy)]
    pub check_level: CheckLevel,
    #[returns(copy)]
    pub is_dump: bool,
    #[returns(copy)]
    pub version_setting: VersionSetting,
    /// The intersection of its chunks' ranges.
    #[returns(copy)]
    pub syntax_versions: VersionRange,
    /// Never empty.
    pub shards: Vec<Shard>,
    /// The chunks that contain a `blockaddress` or a `uselistorder` of a global.
    pub address_takers: Vec<Chunk>,
    /// The chunks that define a symbol, in the order of the file. Empty unless a `uselistorder` names a global.
    #[default]
    pub ordered_chunks: Vec<Chunk>,
}

#[salsa::input]
pub(crate) struct Shard {
    /// Entries with equal keys are in the order of the file.
    pub entries: Vec<(SymbolKey, Chunk)>,
}

/// A hash of a symbol, or of its run. Different symbols may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SymbolKey(u64);

impl SymbolKey {
    pub fn from_symbol(symbol: &Symbol) -> SymbolKey {
        // The lowest bit distinguishes the two kinds of run, and the next bit distinguishes runs from hashes.
        SymbolKey(match symbol {
            Symbol::Metadata(number) => u64::from(number >> RUN_BITS) << 2,
            Symbol::Summary(number) => u64::from(number >> RUN_BITS) << 2 | 1,
            named => FxBuildHasher.hash_one(named) | 2,
        })
    }

    pub fn get_bucket_index(self, count: usize) -> usize {
        (self.0 >> 2) as usize % count
    }
}

#[salsa::input]
pub(crate) struct Chunk {
    /// The index in the table of offsets.
    #[returns(copy)]
    pub chunk_id: u32,
    #[returns(copy)]
    pub module: Module,
    /// Separate from `text`, so that an edit of a body invalidates no user of the function's header.
    pub interface: ChunkInterface,
    pub text: Bytes,
}

/// The part of a chunk that other chunks can depend on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ChunkInterface {
    pub kind: ItemKind,
    /// Of the first item.
    pub symbol: Option<Symbol>,
    /// A function's header, or else all of the text.
    pub text: Bytes,
    /// In a run, the number and the start of each item.
    pub numbered_items: Vec<(u32, u32)>,
}

impl ChunkInterface {
    pub const EMPTY: ChunkInterface =
        ChunkInterface { kind: ItemKind::Preamble, symbol: None, text: Bytes::new(), numbered_items: Vec::new() };

    pub fn key(&self) -> Option<SymbolKey> {
        self.symbol.as_ref().map(SymbolKey::from_symbol)
    }

    pub fn item_count(&self) -> usize {
        self.numbered_items.len().max(1)
    }

    /// The first item that defines `symbol`, which has this chunk's key.
    pub fn find_item_index(&self, symbol: &Symbol) -> Option<usize> {
        let (Some(expected), Some(&(first, _))) = (get_symbol_number(symbol), self.numbered_items.first()) else {
            return (self.symbol.as_ref() == Some(symbol)).then_some(0);
        };
        // A run's numbers increase, and in a compiler's output they are consecutive.
        let guess = expected.wrapping_sub(first) as usize;
        if self.numbered_items.get(guess).is_some_and(|&(number, _)| number == expected) {
            return Some(guess);
        }
        self.numbered_items.binary_search_by_key(&expected, |&(number, _)| number).ok()
    }

    pub fn get_item_symbol(&self, item: usize) -> Option<Symbol> {
        match (self.numbered_items.get(item), self.kind) {
            (Some(&(number, _)), ItemKind::Metadata) => Some(Symbol::Metadata(number)),
            (Some(&(number, _)), _) => Some(Symbol::Summary(number)),
            (None, _) => self.symbol.clone(),
        }
    }

    /// Where an item lies in the chunk's first `length` bytes.
    pub fn get_item_range(&self, item: usize, length: usize) -> Range<usize> {
        let start = |item: usize| self.numbered_items.get(item).map(|&(_, start)| start as usize);
        start(item).unwrap_or(0)..start(item + 1).unwrap_or(length)
    }
}

fn get_symbol_number(symbol: &Symbol) -> Option<u32> {
    match symbol {
        Symbol::Metadata(number) | Symbol::Summary(number) => Some(*number),
        _ => None,
    }
}

/// A chunk that is not yet in the database.
pub(crate) struct PendingChunk {
    pub interface: ChunkInterface,
    pub text: Bytes,
    pub starts_line: bool,
    pub has_open_comment: bool,
    pub syntax_versions: VersionRange,
}

impl PendingChunk {
    /// Copies the text out of its shared buffer of `length` bytes, unless it is most of that buffer.
    pub fn into_detached(mut self, length: usize) -> PendingChunk {
        if self.text.len() < length / 4 * 3 {
            self.text = Bytes::copy_from_slice(&self.text);
        }
        self.interface.text = Bytes::copy_from_slice(&self.interface.text);
        self
    }
}

/// The chunks of `text`, which cover it.
pub(crate) fn split_into_chunks(text: &Bytes) -> Vec<PendingChunk> {
    let mut items = split_items(text).peekable();
    let next_chunk = || {
        let first = items.next()?;
        let (start, mut end) = (first.range.start, first.range.end);
        let mut has_open_comment = first.has_open_comment;
        let mut run = Vec::from_iter(first.symbol.as_ref().and_then(get_symbol_number).map(|number| (number, 0)));
        while let Some(&(last, _)) = run.last()
            && let Some(next) = items.peek().filter(|next| next.kind == first.kind)
            && let Some(number) = next.symbol.as_ref().and_then(get_symbol_number)
            && number > last
            && number >> RUN_BITS == last >> RUN_BITS
        {
            run.push((number, (end - start) as u32));
            (end, has_open_comment) = (next.range.end, has_open_comment | next.has_open_comment);
            items.next();
        }
        let interface_text = text.slice(start..if run.is_empty() { start + first.interface_len as usize } else { end });
        let interface =
            ChunkInterface { kind: first.kind, symbol: first.symbol, text: interface_text, numbered_items: run };
        let text = text.slice(start..end);
        let syntax_versions =
            if interface.kind == ItemKind::Metadata { VersionRange::ALL } else { VersionRange::from_syntax(&text) };
        Some(PendingChunk { interface, text, starts_line: first.starts_line, has_open_comment, syntax_versions })
    };
    std::iter::from_fn(next_chunk).collect()
}
