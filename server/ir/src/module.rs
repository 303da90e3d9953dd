//! An immutable module, for the command line and for tests.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use irlens_syntax::{ItemKind, ModuleVersion, Name, RawItem, Symbol, VersionRange, VersionSetting, split_items};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Attributes, Cancellation, Finding, Function, Global, Item, ModuleContext, ModuleProperties, ParallelExecutor,
    QueryCache, QueryKey, QueryResult, StructType, SymbolTable, Target, parse,
};

/// An index of the text. Items are parsed on demand, from any thread, and only their interfaces are cached.
pub struct Module<'a> {
    text: &'a [u8],
    /// Compact, because a large module has millions of metadata nodes.
    items: Vec<Entry>,
    globals: FxHashMap<Name, Cached<Global>>,
    types: FxHashMap<Name, Cached<StructType>>,
    groups: FxHashMap<u32, Cached<Attributes>>,
    /// The item index of each node, or [`NO_ITEM`]. Numbers are nearly always dense; outliers are in `other_symbols`.
    metadata: Vec<u32>,
    other_symbols: FxHashMap<Symbol, u32>,
    redefinitions: Vec<(usize, Symbol)>,
    target: OnceLock<Target>,
    block_addresses: OnceLock<FxHashMap<Name, Vec<Name>>>,
    use_list_ordered_globals: OnceLock<FxHashSet<Name>>,
    query_results: Mutex<FxHashMap<QueryKey, QueryResult>>,
    is_partial: bool,
    version_setting: VersionSetting,
    version: OnceLock<ModuleVersion>,
    syntax_versions: OnceLock<VersionRange>,
}

const NO_ITEM: u32 = u32::MAX;

struct Entry {
    start: u32,
    interface_len: u32,
    kind: ItemKind,
    /// One bit for each check of [`QueryCache::check_metadata_cached`] that the item has passed.
    passed_checks: AtomicU8,
}

struct Cached<T> {
    item: u32,
    parsed: OnceLock<Option<Arc<T>>>,
}

/// One item of a [`Module`].
#[derive(Clone, Copy, Debug)]
pub struct ModuleItem<'a> {
    pub kind: ItemKind,
    /// In the module's text.
    pub start: usize,
    pub text: &'a [u8],
}

impl<'a> Module<'a> {
    /// `text` is shorter than 4 GiB, since offsets have 32 bits.
    pub fn new(text: &'a [u8]) -> Module<'a> {
        Module::from_items(text, split_items(text))
    }

    /// For a caller that has split `text` already. The items must cover it.
    pub fn from_items(text: &'a [u8], items: impl IntoIterator<Item = RawItem>) -> Module<'a> {
        let mut module = Module {
            text,
            items: Vec::new(),
            globals: FxHashMap::default(),
            types: FxHashMap::default(),
            groups: FxHashMap::default(),
            metadata: Vec::new(),
            other_symbols: FxHashMap::default(),
            redefinitions: Vec::new(),
            target: OnceLock::new(),
            block_addresses: OnceLock::new(),
            use_list_ordered_globals: OnceLock::new(),
            query_results: Mutex::default(),
            is_partial: false,
            version_setting: VersionSetting::Auto,
            version: OnceLock::new(),
            syntax_versions: OnceLock::new(),
        };
        items.into_iter().for_each(|item| module.add_item(item));
        module
    }

    /// Returns the parsed definitions, which account for most of the time to drop the module.
    pub fn into_parsed(self) -> impl Send + 'static {
        (self.globals, self.types, self.groups, self.other_symbols)
    }

    /// Marks the text as a dump of part of a module; see [`ModuleProperties::is_partial`].
    pub fn into_partial(self) -> Module<'a> {
        Module { is_partial: true, ..self }
    }

    pub fn with_version(self, version_setting: VersionSetting) -> Module<'a> {
        Module { version_setting, version: OnceLock::new(), ..self }
    }

    /// For an edited text, which keeps the version of the original.
    pub fn with_resolved_version(self, version: ModuleVersion) -> Module<'a> {
        Module { version: OnceLock::from(version), ..self }
    }

    fn compute_syntax_versions(&self) -> VersionRange {
        let is_scanned = |entry: &Entry| entry.kind != ItemKind::Metadata;
        let mut next_index = 0;
        let ranges = self.items.chunk_by(|lhs, rhs| is_scanned(lhs) == is_scanned(rhs)).filter_map(|run| {
            next_index += run.len();
            let end = self.items.get(next_index).map_or(self.text.len(), |next| next.start as usize);
            is_scanned(&run[0]).then(|| VersionRange::from_syntax(&self.text[run[0].start as usize..end]))
        });
        ranges.fold(VersionRange::ALL, VersionRange::intersect_with)
    }

    fn add_item(&mut self, RawItem { kind, range, symbol, interface_len, .. }: RawItem) {
        fn create_cache_entry<T>(item: u32) -> Cached<T> {
            Cached { item, parsed: OnceLock::new() }
        }
        let index = self.items.len() as u32;
        self.items.push(Entry { start: range.start as u32, interface_len, kind, passed_checks: AtomicU8::new(0) });
        let Some(symbol) = symbol else { return };
        let dense_limit = self.max_dense_metadata_number();
        let first = match symbol.clone() {
            Symbol::Global(name) => self.globals.entry(name).or_insert(create_cache_entry(index)).item,
            Symbol::Type(name) => self.types.entry(name).or_insert(create_cache_entry(index)).item,
            Symbol::Attributes(number) => self.groups.entry(number).insert_entry(create_cache_entry(index)).get().item,
            Symbol::Metadata(number) if number <= dense_limit => {
                let number = number as usize;
                self.metadata.resize(self.metadata.len().max(number + 1), NO_ITEM);
                self.metadata[number] = self.metadata[number].min(index);
                self.metadata[number]
            }
            last if last.can_be_replaced() => *self.other_symbols.entry(last).insert_entry(index).get(),
            other => *self.other_symbols.entry(other).or_insert(index),
        };
        if first != index {
            self.redefinitions.push((index as usize, symbol));
        }
    }

    /// The highest number that a dense numbering could reach in a text of this length.
    fn max_dense_metadata_number(&self) -> u32 {
        (self.text.len() / "!0 = !{}".len()) as u32
    }

    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    pub fn item_count(&self) -> usize {
        self.items.len()
    }

    pub fn get_item(&self, index: usize) -> ModuleItem<'a> {
        let Entry { start, kind, .. } = self.items[index];
        let end = self.items.get(index + 1).map_or(self.text.len(), |next| next.start as usize);
        ModuleItem { kind, start: start as usize, text: &self.text[start as usize..end] }
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = ModuleItem<'a>> + '_ {
        (0..self.item_count()).map(|index| self.get_item(index))
    }

    /// The index of the item that defines `symbol`.
    pub fn get_item_index(&self, symbol: &Symbol) -> Option<usize> {
        let index = match symbol {
            Symbol::Global(name) => self.globals.get(name)?.item,
            Symbol::Type(name) => self.types.get(name)?.item,
            Symbol::Attributes(number) => self.groups.get(number)?.item,
            Symbol::Metadata(number) if *number <= self.max_dense_metadata_number() => {
                *self.metadata.get(*number as usize).filter(|&&index| index != NO_ITEM)?
            }
            other => *self.other_symbols.get(other)?,
        };
        Some(index as usize)
    }

    /// The index and symbol of each redefinition. [`parse::check_redefinition`] decides which are errors.
    pub fn redefinitions(&self) -> &[(usize, Symbol)] {
        &self.redefinitions
    }

    /// Parses an item, and adds the parser's findings to `findings`.
    pub fn parse_item(&self, item: ModuleItem, findings: &mut Vec<Finding>) -> Item {
        parse::parse_item(item.kind, item.text, self, findings)
    }

    /// Parses each function in turn, with or without errors.
    pub fn functions(&self) -> impl Iterator<Item = (ModuleItem<'a>, Function)> + '_ {
        let definitions = self.items().filter(|item| item.kind == ItemKind::Function);
        definitions.filter_map(|item| Some((item, self.parse_item(item, &mut Vec::new()).into_function()?)))
    }

    fn get_item_interface(&self, index: usize) -> &'a [u8] {
        let entry = &self.items[index];
        &self.text[entry.start as usize..][..entry.interface_len as usize]
    }

    fn parse_once<T>(
        &self,
        cached: &Cached<T>,
        parse: fn(&[u8], &dyn ModuleContext) -> Option<Arc<T>>,
    ) -> Option<Arc<T>> {
        cached.parsed.get_or_init(|| parse(self.get_item_interface(cached.item as usize), self)).clone()
    }
}

impl ModuleContext for Module<'_> {}

impl SymbolTable for Module<'_> {
    fn get_interface(&self, symbol: &Symbol) -> Option<&[u8]> {
        Some(self.get_item_interface(self.get_item_index(symbol)?))
    }

    fn is_defined(&self, symbol: &Symbol) -> bool {
        self.get_item_index(symbol).is_some()
    }

    fn get_item_text(&self, symbol: &Symbol) -> Option<(ItemKind, &[u8])> {
        let item = self.get_item(self.get_item_index(symbol)?);
        Some((item.kind, item.text))
    }

    fn get_global(&self, name: &Name) -> Option<Arc<Global>> {
        self.parse_once(self.globals.get(name)?, parse::parse_global)
    }

    fn get_struct_body(&self, name: &Name) -> Option<Arc<StructType>> {
        self.parse_once(self.types.get(name)?, parse::parse_struct_body)
    }

    fn get_attribute_group(&self, number: u32) -> Option<Arc<Attributes>> {
        self.parse_once(self.groups.get(&number)?, parse::parse_attribute_group)
    }
}

impl ModuleProperties for Module<'_> {
    fn target(&self) -> &Target {
        self.target.get_or_init(|| {
            parse::parse_target(self.get_interface(&Symbol::DataLayout), self.get_interface(&Symbol::Triple))
        })
    }

    fn version(&self) -> ModuleVersion {
        let detect = || (crate::find_producer_version(self), self.syntax_versions());
        *self.version.get_or_init(|| self.version_setting.resolve_version(detect))
    }

    fn syntax_versions(&self) -> VersionRange {
        *self.syntax_versions.get_or_init(|| self.compute_syntax_versions())
    }

    fn visit_item_texts(&self, visit: &mut dyn FnMut(&[u8])) {
        let defines_symbol = |item: &ModuleItem| split_items(item.text).any(|raw| raw.symbol.is_some());
        self.items().filter(defines_symbol).for_each(|item| visit(item.text));
    }

    fn get_address_taken_blocks(&self, function: &Name) -> Vec<Name> {
        let by_function = self.block_addresses.get_or_init(|| {
            let mut by_function = FxHashMap::<Name, Vec<Name>>::default();
            for (function, block) in parse::find_block_addresses(self.text) {
                by_function.entry(function).or_default().push(block);
            }
            by_function
        });
        by_function.get(function).cloned().unwrap_or_default()
    }

    fn has_use_list_order(&self, global: &Name) -> bool {
        self.use_list_ordered_globals
            .get_or_init(|| parse::find_use_list_ordered_globals(self.text).collect())
            .contains(global)
    }

    fn unused_metadata_number(&self) -> u32 {
        let sparse = self
            .other_symbols
            .keys()
            .filter_map(|symbol| if let Symbol::Metadata(number) = symbol { Some(number) } else { None });
        sparse.max().map_or(self.metadata.len() as u32, |last| last.saturating_add(1))
    }

    fn is_partial(&self) -> bool {
        self.is_partial
    }
}

impl QueryCache for Module<'_> {
    fn check_metadata_cached(&self, node: u32, check_index: u8, check: &mut dyn FnMut() -> bool) -> bool {
        let Some(index) = self.get_item_index(&Symbol::Metadata(node)) else { return check() };
        let (passed, bit) = (&self.items[index].passed_checks, 1 << check_index);
        let is_cached = passed.load(Ordering::Relaxed) & bit != 0;
        let has_passed = is_cached || check();
        if has_passed && !is_cached {
            passed.fetch_or(bit, Ordering::Relaxed);
        }
        has_passed
    }

    fn get_query_result(&self, key: QueryKey) -> QueryResult {
        // The lock is released during the computation, which may run nested queries.
        let lock_results = || self.query_results.lock().unwrap_or_else(PoisonError::into_inner);
        let cached_result = lock_results().get(&key).cloned();
        cached_result.unwrap_or_else(|| {
            let result = key.compute_result(self);
            lock_results().insert(key, result.clone());
            result
        })
    }
}

impl ParallelExecutor for Module<'_> {}

impl Cancellation for Module<'_> {}
