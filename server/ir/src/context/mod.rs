//! The queries through which an item accesses the rest of its module.

mod memoize;

use std::sync::Arc;

use irlens_syntax::{ItemKind, ModuleVersion, Name, Symbol, VersionRange};

use crate::{Attributes, DataLayout, Global, StructType, Type};
pub use memoize::{QueryKey, QueryResult};

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub data_layout: DataLayout,
    /// Empty if the module has no `target triple`.
    pub triple: String,
}

/// The only access path from one item to another, so that an incremental database records every dependency.
pub trait ModuleContext: SymbolTable + ModuleProperties + QueryCache + ParallelExecutor + Cancellation {}

/// Looks up module-level definitions.
///
/// If a symbol is defined twice, the first definition applies, unless [`Symbol::can_be_replaced`] holds. A method that
/// returns a parsed definition caches the corresponding function of [`crate::parse`].
pub trait SymbolTable {
    /// The part of `symbol`'s definition that other items may depend on: a function's header, or any other whole item.
    fn get_interface(&self, symbol: &Symbol) -> Option<&[u8]>;

    /// The kind and full text of `symbol`'s definition. The caller then depends on a function's body.
    fn get_item_text(&self, symbol: &Symbol) -> Option<(ItemKind, &[u8])>;

    fn is_defined(&self, symbol: &Symbol) -> bool {
        self.get_interface(symbol).is_some()
    }

    /// `None` if the global is undefined or its header has a syntax error.
    fn get_global(&self, name: &Name) -> Option<Arc<Global>>;

    /// `None` for a struct that is opaque, invalid or undefined.
    fn get_struct_body(&self, name: &Name) -> Option<Arc<StructType>>;

    fn get_attribute_group(&self, number: u32) -> Option<Arc<Attributes>>;
}

/// Properties of the module as a whole.
pub trait ModuleProperties {
    fn target(&self) -> &Target;

    fn version(&self) -> ModuleVersion;

    /// The versions that can parse the module, as far as [`VersionRange::from_syntax`] detects.
    fn syntax_versions(&self) -> VersionRange;

    /// Calls `visit` with the text of each item that defines a symbol, in the order of the file. The caller then
    /// depends on all of them, so this is only for a module with a `uselistorder` of a global; others may visit none.
    fn visit_item_texts(&self, _visit: &mut dyn FnMut(&[u8])) {}

    /// The blocks of `function` that any `blockaddress` refers to; see [`crate::parse::find_block_addresses`].
    fn get_address_taken_blocks(&self, function: &Name) -> Vec<Name>;

    /// Whether any `uselistorder` directive refers to the global. Only rewrites may call this; checks must not.
    fn has_use_list_order(&self, _global: &Name) -> bool {
        false
    }

    /// A number greater than that of every metadata node. Only rewrites may call this; checks must not.
    fn unused_metadata_number(&self) -> u32;

    /// Whether the text is a dump of part of a module, in which a module-level name may be undefined.
    fn is_partial(&self) -> bool {
        false
    }
}

/// Memoizes results that several items need.
pub trait QueryCache {
    /// Returns `check()`. An immutable module may cache a success for the pair of `node` and `check_index`, so the
    /// result must not depend on the node's user. `check_index` is less than 8.
    fn check_metadata_cached(&self, _node: u32, _check_index: u8, check: &mut dyn FnMut() -> bool) -> bool {
        check()
    }

    /// Caches [`QueryKey::compute_result`]. Callers use `get_or_compute`.
    fn get_query_result(&self, key: QueryKey) -> QueryResult;
}

/// Distributes the work on one item over several threads.
pub trait ParallelExecutor {
    /// Runs `job` for each index below `count` on other threads, each with its own context, and waits for them.
    ///
    /// A context that cannot be shared runs no job, so the caller must compute any missing result itself.
    fn run_in_parallel(&self, _count: usize, _job: &(dyn Fn(&dyn ModuleContext, usize) + Sync)) {}
}

/// Cancels work whose result is no longer needed.
pub trait Cancellation {
    /// Unwinds if the request has been cancelled. Long loops call this periodically.
    fn unwind_if_cancelled(&self) {}
}

impl dyn ModuleContext + '_ {
    pub fn data_layout(&self) -> &DataLayout {
        &self.target().data_layout
    }

    /// The fields of a literal or identified struct.
    pub fn get_struct_type(&self, ty: &Type) -> Option<Arc<StructType>> {
        match ty {
            Type::Struct(body) => Some(body.clone()),
            Type::Named(name) => self.get_struct_body(name),
            _ => None,
        }
    }

    /// The element type at `index` of a struct or array, as `extractvalue` indexes it.
    pub fn get_type_at_index(&self, aggregate: &Type, index: u64) -> Option<Type> {
        match aggregate {
            Type::Array(array) => (index < array.length).then(|| array.element.clone()),
            _ => self.get_struct_type(aggregate)?.fields.get(usize::try_from(index).ok()?).cloned(),
        }
    }
}
