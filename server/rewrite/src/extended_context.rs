//! A module context extended with the items that transforms have added.

use std::cell::{OnceCell, RefCell};
use std::sync::{Arc, OnceLock};

use irlens_ir::{
    Attributes, Cancellation, Global, ItemKind, ModuleContext, ModuleProperties, Name, ParallelExecutor, QueryCache,
    QueryKey, QueryResult, StructType, Symbol, SymbolTable, Target, parse,
};
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct ExtendedContext<'a> {
    base: &'a dyn ModuleContext,
    added: FxHashMap<Symbol, AddedItem>,
    first_unused_metadata: OnceCell<u32>,
    /// One more than the highest number among the added nodes.
    metadata_end: u32,
    /// The results of queries on added items. Without it, a recursive query would take exponential time.
    query_results: RefCell<FxHashMap<QueryKey, QueryResult>>,
}

#[derive(Clone)]
struct AddedItem {
    kind: ItemKind,
    text: Arc<[u8]>,
    interface_len: usize,
    /// Cached because a coroutine frame type has a field for every spill, and every frame access queries it.
    struct_body: OnceLock<Option<Arc<StructType>>>,
}

impl<'a> ExtendedContext<'a> {
    pub fn new(base: &'a dyn ModuleContext) -> Self {
        ExtendedContext {
            base,
            added: FxHashMap::default(),
            first_unused_metadata: OnceCell::new(),
            metadata_end: 0,
            query_results: RefCell::default(),
        }
    }

    /// Returns a function with which another thread can add the same items to its own context for the module.
    pub(crate) fn create_factory(&self) -> impl Fn(&dyn ModuleContext) -> ExtendedContext<'_> + Sync + use<> {
        let (added, metadata_end) = (self.added.clone(), self.metadata_end);
        move |base| ExtendedContext { added: added.clone(), metadata_end, ..ExtendedContext::new(base) }
    }

    pub fn has_additions(&self) -> bool {
        !self.added.is_empty()
    }

    pub fn add_items(&mut self, text: &[u8]) {
        self.query_results.get_mut().clear();
        for item in irlens_syntax::split_items(text) {
            let Some(symbol) = item.symbol else { continue };
            if let Symbol::Metadata(number) = symbol {
                self.metadata_end = self.metadata_end.max(number.saturating_add(1));
            }
            let (text, interface_len) = (text[item.range].into(), item.interface_len as usize);
            self.added.insert(symbol, AddedItem { kind: item.kind, text, interface_len, struct_body: OnceLock::new() });
        }
    }

    fn get_added_interface(&self, symbol: &Symbol) -> Option<&[u8]> {
        self.added.get(symbol).map(|added| &added.text[..added.interface_len])
    }
}

impl ModuleContext for ExtendedContext<'_> {}

impl SymbolTable for ExtendedContext<'_> {
    fn get_interface(&self, symbol: &Symbol) -> Option<&[u8]> {
        self.get_added_interface(symbol).or_else(|| self.base.get_interface(symbol))
    }

    fn get_item_text(&self, symbol: &Symbol) -> Option<(ItemKind, &[u8])> {
        self.added.get(symbol).map(|added| (added.kind, &*added.text)).or_else(|| self.base.get_item_text(symbol))
    }

    fn get_global(&self, name: &Name) -> Option<Arc<Global>> {
        match self.get_added_interface(&Symbol::Global(name.clone())) {
            Some(text) => parse::parse_global(text, self),
            None => self.base.get_global(name),
        }
    }

    fn get_struct_body(&self, name: &Name) -> Option<Arc<StructType>> {
        match self.added.get(&Symbol::Type(name.clone())) {
            Some(added) => added.struct_body.get_or_init(|| parse::parse_struct_body(&added.text, self)).clone(),
            None => self.base.get_struct_body(name),
        }
    }

    fn get_attribute_group(&self, number: u32) -> Option<Arc<Attributes>> {
        match self.get_added_interface(&Symbol::Attributes(number)) {
            Some(text) => parse::parse_attribute_group(text, self),
            None => self.base.get_attribute_group(number),
        }
    }
}

impl ModuleProperties for ExtendedContext<'_> {
    fn target(&self) -> &Target {
        self.base.target()
    }

    fn version(&self) -> irlens_ir::ModuleVersion {
        self.base.version()
    }

    fn syntax_versions(&self) -> irlens_ir::VersionRange {
        self.base.syntax_versions()
    }

    fn get_address_taken_blocks(&self, function: &Name) -> Vec<Name> {
        self.base.get_address_taken_blocks(function)
    }

    fn has_use_list_order(&self, global: &Name) -> bool {
        self.base.has_use_list_order(global)
    }

    fn unused_metadata_number(&self) -> u32 {
        self.metadata_end.max(*self.first_unused_metadata.get_or_init(|| self.base.unused_metadata_number()))
    }

    fn is_partial(&self) -> bool {
        self.base.is_partial()
    }
}

impl QueryCache for ExtendedContext<'_> {
    fn get_query_result(&self, key: QueryKey) -> QueryResult {
        if !self.added.contains_key(&key.symbol) {
            return self.base.get_query_result(key);
        }
        let cached_result = self.query_results.borrow().get(&key).cloned();
        cached_result.unwrap_or_else(|| {
            let result = key.compute_result(self);
            self.query_results.borrow_mut().insert(key, result.clone());
            result
        })
    }
}

impl ParallelExecutor for ExtendedContext<'_> {}

impl Cancellation for ExtendedContext<'_> {
    fn unwind_if_cancelled(&self) {
        self.base.unwind_if_cancelled();
    }
}
