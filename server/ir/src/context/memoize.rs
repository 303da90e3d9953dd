//! Memoized queries on an item, which would otherwise be recomputed for each item that refers to it.

use std::any::{Any, TypeId};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use irlens_syntax::Symbol;

use crate::ModuleContext;

type QueryFunction = dyn Fn(&dyn ModuleContext, &Symbol, u8) -> QueryResult + Send + Sync;

/// A query function and its arguments: the key of [`crate::QueryCache::get_query_result`].
#[derive(Clone)]
pub struct QueryKey {
    pub symbol: Symbol,
    depth: u8,
    function_id: TypeId,
    function: Arc<QueryFunction>,
}

/// If a recomputed result equals the previous one, an incremental database invalidates none of its users.
#[derive(Clone)]
pub struct QueryResult {
    value: Arc<dyn Any + Send + Sync>,
    is_equal: fn(&dyn Any, &dyn Any) -> bool,
}

impl QueryKey {
    pub fn compute_result(&self, context: &dyn ModuleContext) -> QueryResult {
        (self.function)(context, &self.symbol, self.depth)
    }
}

impl dyn ModuleContext + '_ {
    /// Returns `function(self, symbol)`, computed once for the module.
    ///
    /// `function` must capture nothing, since its type is the cache key, and must not be recursive.
    pub fn get_or_compute<T: Any + Send + Sync, F>(&self, symbol: Symbol, function: F) -> Arc<T>
    where
        F: Fn(&dyn ModuleContext, &Symbol) -> T + Send + Sync + 'static,
    {
        self.run_query(symbol, 0, move |context, symbol, _| QueryResult {
            value: Arc::new(function(context, symbol)),
            is_equal: |_, _| false,
        })
    }

    /// Like `get_or_compute`, but results are compared by equality, and `function` may recurse with a smaller `depth`.
    ///
    /// Since `depth` is part of the key, no query depends on itself, and no result depends on the order of queries.
    pub fn get_or_compute_at_depth<T: Any + Send + Sync + Eq, F>(
        &self,
        symbol: Symbol,
        depth: u8,
        function: F,
    ) -> Arc<T>
    where
        F: Fn(&dyn ModuleContext, &Symbol, u8) -> T + Send + Sync + 'static,
    {
        self.run_query(symbol, depth, move |context, symbol, depth| QueryResult {
            value: Arc::new(function(context, symbol, depth)),
            is_equal: |lhs, rhs| lhs.downcast_ref::<T>() == rhs.downcast_ref::<T>(),
        })
    }

    fn run_query<T: Any + Send + Sync, F>(&self, symbol: Symbol, depth: u8, function: F) -> Arc<T>
    where
        F: Fn(&dyn ModuleContext, &Symbol, u8) -> QueryResult + Send + Sync + 'static,
    {
        const { assert!(size_of::<F>() == 0) };
        let key = QueryKey { symbol, depth, function_id: TypeId::of::<F>(), function: Arc::new(function) };
        self.get_query_result(key).value.downcast().expect("the function's type determines the result type")
    }
}

impl PartialEq for QueryResult {
    fn eq(&self, other: &QueryResult) -> bool {
        Arc::ptr_eq(&self.value, &other.value) || (self.is_equal)(&*self.value, &*other.value)
    }
}

impl Eq for QueryResult {}

impl PartialEq for QueryKey {
    fn eq(&self, other: &QueryKey) -> bool {
        self.function_id == other.function_id && self.symbol == other.symbol && self.depth == other.depth
    }
}

impl Eq for QueryKey {}

impl Hash for QueryKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.function_id, &self.symbol, self.depth).hash(state);
    }
}

impl fmt::Debug for QueryKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "QueryKey({})", self.symbol)
    }
}
