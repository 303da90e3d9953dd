//! A module of the database as a [`ModuleContext`], with the queries that memoize its lookups.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use irlens_ir::{
    Attributes, Cancellation, Global, ItemKind, ModuleContext, ModuleProperties, ModuleVersion, Name, ParallelExecutor,
    QueryCache, QueryKey, QueryResult, StructType, Symbol, SymbolTable, Target, parse,
};
use rustc_hash::FxHashMap;
use salsa::Database;

use crate::Snapshot;
use crate::chunk::{Chunk, ChunkInterface, Module, SymbolKey};
use crate::index::ItemLocation;

const METADATA_RUN_CACHE_SIZE: usize = 8;

/// Each query creates its own, so every cached value is already a recorded dependency.
#[derive(Clone)]
pub(crate) struct DatabaseModuleContext<'db> {
    db: &'db dyn Database,
    module: Module,
    /// Only outside queries, where work may run in parallel.
    snapshot: Option<&'db Snapshot>,
    /// With debug info most lookups are in a few runs of metadata.
    recent_runs: [Cell<Option<CachedMetadataRun<'db>>>; METADATA_RUN_CACHE_SIZE],
    version: OnceCell<ModuleVersion>,
}

type CachedMetadataRun<'db> = (SymbolKey, Chunk, &'db ChunkInterface);

impl<'db> DatabaseModuleContext<'db> {
    pub fn new(db: &'db dyn Database, module: Module) -> Self {
        DatabaseModuleContext { db, module, snapshot: None, recent_runs: Default::default(), version: OnceCell::new() }
    }

    pub fn from_snapshot(snapshot: &'db Snapshot, module: Module) -> Self {
        DatabaseModuleContext { snapshot: Some(snapshot), ..DatabaseModuleContext::new(&snapshot.db, module) }
    }

    pub fn find_definition(&self, symbol: &Symbol) -> Option<ItemLocation<'db>> {
        if let Symbol::Metadata(_) = symbol {
            let key = SymbolKey::from_symbol(symbol);
            let recent = &self.recent_runs[key.get_bucket_index(METADATA_RUN_CACHE_SIZE)];
            if recent.get().is_none_or(|(cached_key, ..)| cached_key != key) {
                self.db.unwind_if_revision_cancelled();
                recent.set(
                    self.module
                        .iter_candidate_chunks(self.db, key)
                        .next()
                        .map(|chunk| (key, chunk, chunk.interface(self.db))),
                );
            }
            let (_, chunk, interface) = recent.get()?;
            if let Some(item) = interface.find_item_index(symbol) {
                return Some(ItemLocation { chunk, interface, item_index: item });
            }
        }
        self.module.find_definition(self.db, symbol)
    }
}

impl ModuleContext for DatabaseModuleContext<'_> {}

impl SymbolTable for DatabaseModuleContext<'_> {
    fn get_interface(&self, symbol: &Symbol) -> Option<&[u8]> {
        let ItemLocation { interface, item_index: item, .. } = self.find_definition(symbol)?;
        Some(&interface.text[interface.get_item_range(item, interface.text.len())])
    }

    fn get_item_text(&self, symbol: &Symbol) -> Option<(ItemKind, &[u8])> {
        let ItemLocation { chunk, interface, item_index: item } = self.find_definition(symbol)?;
        let text = chunk.text(self.db);
        Some((interface.kind, &text[interface.get_item_range(item, text.len())]))
    }

    fn get_global(&self, name: &Name) -> Option<Arc<Global>> {
        #[cfg(test)]
        assert!(name != "faulty", "injected panic");
        parse_global(self.db, self.find_definition(&Symbol::Global(name.clone()))?.chunk).clone()
    }

    fn get_struct_body(&self, name: &Name) -> Option<Arc<StructType>> {
        parse_struct_body(self.db, self.find_definition(&Symbol::Type(name.clone()))?.chunk).clone()
    }

    fn get_attribute_group(&self, number: u32) -> Option<Arc<Attributes>> {
        parse_attribute_group(self.db, self.find_definition(&Symbol::Attributes(number))?.chunk).clone()
    }
}

impl ModuleProperties for DatabaseModuleContext<'_> {
    fn target(&self) -> &Target {
        parse_target(self.db, self.module)
    }

    fn version(&self) -> ModuleVersion {
        *self.version.get_or_init(|| resolve_version(self.db, self.module))
    }

    fn syntax_versions(&self) -> irlens_ir::VersionRange {
        self.module.syntax_versions(self.db)
    }

    fn visit_item_texts(&self, visit: &mut dyn FnMut(&[u8])) {
        self.module.ordered_chunks(self.db).iter().for_each(|chunk| visit(chunk.text(self.db)));
    }

    fn get_address_taken_blocks(&self, function: &Name) -> Vec<Name> {
        find_address_taken_blocks(self.db, self.module).get(function).cloned().unwrap_or_default()
    }

    fn has_use_list_order(&self, global: &Name) -> bool {
        find_ordered_globals(self.db, self.module).contains(global)
    }

    fn unused_metadata_number(&self) -> u32 {
        let interfaces = self.module.iter_named_chunks(self.db).map(|chunk| chunk.interface(self.db));
        let last = interfaces
            .filter(|interface| interface.kind == ItemKind::Metadata)
            .filter_map(|interface| interface.numbered_items.last())
            .max();
        last.map_or(0, |(number, _)| number.saturating_add(1))
    }

    fn is_partial(&self) -> bool {
        self.module.is_partial(self.db)
    }
}

impl QueryCache for DatabaseModuleContext<'_> {
    fn get_query_result(&self, key: QueryKey) -> QueryResult {
        compute_query_result(self.db, self.module, key).clone()
    }
}

impl ParallelExecutor for DatabaseModuleContext<'_> {
    fn run_in_parallel(&self, count: usize, job: &(dyn Fn(&dyn ModuleContext, usize) + Sync)) {
        let module = self.module;
        if let Some(snapshot) = self.snapshot {
            snapshot.par_map(&Vec::from_iter(0..count), |snapshot, &index| {
                job(&DatabaseModuleContext::from_snapshot(snapshot, module), index)
            });
        }
    }
}

impl Cancellation for DatabaseModuleContext<'_> {
    fn unwind_if_cancelled(&self) {
        self.db.unwind_if_revision_cancelled();
    }
}

// Parsed types can compare equal although their text differs in ways that matter, so these queries never backdate.

#[salsa::tracked(no_eq)]
fn parse_global(db: &dyn Database, chunk: Chunk) -> Option<Arc<Global>> {
    parse::parse_global(&chunk.interface(db).text, &DatabaseModuleContext::new(db, chunk.module(db)))
}

#[salsa::tracked(no_eq)]
fn parse_struct_body(db: &dyn Database, chunk: Chunk) -> Option<Arc<StructType>> {
    parse::parse_struct_body(&chunk.interface(db).text, &DatabaseModuleContext::new(db, chunk.module(db)))
}

#[salsa::tracked(no_eq)]
fn parse_attribute_group(db: &dyn Database, chunk: Chunk) -> Option<Arc<Attributes>> {
    parse::parse_attribute_group(&chunk.interface(db).text, &DatabaseModuleContext::new(db, chunk.module(db)))
}

/// Everything depends on the target, so this query stops the invalidation that a new name in its shard causes.
#[salsa::tracked]
fn get_target_lines(db: &dyn Database, module: Module) -> [Option<Vec<u8>>; 2] {
    [Symbol::DataLayout, Symbol::Triple]
        .map(|symbol| Some(module.find_definition(db, &symbol)?.interface.text.to_vec()))
}

#[salsa::tracked(no_eq)]
fn parse_target(db: &dyn Database, module: Module) -> Target {
    let [layout, triple] = get_target_lines(db, module);
    parse::parse_target(layout.as_deref(), triple.as_deref())
}

#[salsa::tracked(returns(copy))]
fn resolve_version(db: &dyn Database, module: Module) -> ModuleVersion {
    let detect =
        || (irlens_ir::find_producer_version(&DatabaseModuleContext::new(db, module)), module.syntax_versions(db));
    module.version_setting(db).resolve_version(detect)
}

#[salsa::tracked]
fn find_address_taken_blocks(db: &dyn Database, module: Module) -> FxHashMap<Name, Vec<Name>> {
    let mut by_function = FxHashMap::<Name, Vec<Name>>::default();
    for (function, block) in
        module.address_takers(db).iter().flat_map(|chunk| parse::find_block_addresses(chunk.text(db)))
    {
        by_function.entry(function).or_default().push(block);
    }
    by_function
}

#[salsa::tracked]
fn find_ordered_globals(db: &dyn Database, module: Module) -> rustc_hash::FxHashSet<Name> {
    module.address_takers(db).iter().flat_map(|chunk| parse::find_use_list_ordered_globals(chunk.text(db))).collect()
}

#[salsa::tracked]
fn compute_query_result(db: &dyn Database, module: Module, key: QueryKey) -> QueryResult {
    key.compute_result(&DatabaseModuleContext::new(db, module))
}
