//! The memoized checks of a chunk. Function bodies are not memoized, except for the few in [`BodyCache`].

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use irlens_check::{Body, ItemCheckResult, check_item, check_redefinition};
use irlens_ir::{ItemKind, parse};
use salsa::Database;

use crate::body_cache::BodyCache;
use crate::chunk::Chunk;
use crate::module_context::DatabaseModuleContext;

#[salsa::db]
#[derive(Clone, Default)]
pub(crate) struct RootDatabase {
    storage: salsa::Storage<Self>,
    checks: Arc<AtomicUsize>,
    bodies: Arc<BodyCache>,
}

#[salsa::db]
impl Database for RootDatabase {}

#[salsa::db]
pub(crate) trait CheckDatabase: Database {
    /// How often [`check_chunk`] was executed rather than reused.
    fn check_count(&self) -> &AtomicUsize;

    fn body_cache(&self) -> &BodyCache;
}

#[salsa::db]
impl CheckDatabase for RootDatabase {
    fn check_count(&self) -> &AtomicUsize {
        &self.checks
    }

    fn body_cache(&self) -> &BodyCache {
        &self.bodies
    }
}

/// The items of a chunk that have a non-empty result, each with its offset in the chunk.
pub(crate) type ChunkFindings = Arc<[(usize, ItemCheckResult)]>;

#[salsa::tracked]
pub(crate) fn check_chunk(db: &dyn CheckDatabase, chunk: Chunk) -> Option<ChunkFindings> {
    db.check_count().fetch_add(1, Ordering::Relaxed);
    let (module, interface, text) = (chunk.module(db), chunk.interface(db), chunk.text(db));
    let context = DatabaseModuleContext::new(db, module);
    let items = (0..interface.item_count()).filter_map(|item| {
        let range = interface.get_item_range(item, text.len());
        let (mut checked, body) =
            check_item(interface.kind, &text[range.clone()], &context, module.check_level(db), module.is_dump(db));
        body.into_iter().for_each(|body| db.body_cache().insert_body(chunk.chunk_id(db), Arc::new(body)));
        if let Some(symbol) = interface.get_item_symbol(item)
            && !symbol.can_be_replaced()
            && context.find_definition(&symbol).is_some_and(|first| first.chunk != chunk)
        {
            checked.findings.extend(check_redefinition(&symbol, &text[range.clone()], &context));
        }
        (!checked.is_empty()).then_some((range.start, checked))
    });
    Some(items.collect::<ChunkFindings>()).filter(|items| !items.is_empty())
}

/// Separate from [`check_chunk`], so that it is computed only for the functions near the cursor.
#[salsa::tracked]
pub(crate) fn find_unused_code(db: &dyn Database, chunk: Chunk) -> Vec<Arc<irlens_ir::Finding>> {
    let context = DatabaseModuleContext::new(db, chunk.module(db));
    let function = parse::parse_item(ItemKind::Function, chunk.text(db), &context, &mut Vec::new()).into_function();
    function.map_or_else(Vec::new, |function| irlens_check::find_unused(&Body::new(function), &context))
}
