//! Looking up a symbol. The index is sharded, so that a new name invalidates only the few items that looked up a name
//! in the same shard.

use irlens_syntax::Symbol;
use salsa::Database;

use crate::chunk::{Chunk, ChunkInterface, Module, Shard, SymbolKey};

pub(crate) const CHUNKS_PER_SHARD: usize = 8;

/// An item, as its chunk and its index in that chunk.
#[derive(Clone, Copy)]
pub(crate) struct ItemLocation<'db> {
    pub chunk: Chunk,
    pub interface: &'db ChunkInterface,
    pub item_index: usize,
}

impl Module {
    pub fn get_shard(self, db: &dyn Database, key: SymbolKey) -> Shard {
        let shards = self.shards(db);
        shards[key.get_bucket_index(shards.len())]
    }

    /// The chunks that may define a symbol with this key, in the order of the file.
    pub fn iter_candidate_chunks(self, db: &dyn Database, key: SymbolKey) -> impl DoubleEndedIterator<Item = Chunk> {
        self.get_shard(db, key).entries(db).iter().filter(move |entry| entry.0 == key).map(|entry| entry.1)
    }

    /// The definition that LLVM uses, if there are several.
    pub fn find_definition<'db>(self, db: &'db dyn Database, symbol: &Symbol) -> Option<ItemLocation<'db>> {
        let mut definitions = self.iter_candidate_chunks(db, SymbolKey::from_symbol(symbol)).filter_map(|chunk| {
            let interface = chunk.interface(db);
            Some(ItemLocation { chunk, interface, item_index: interface.find_item_index(symbol)? })
        });
        if symbol.can_be_replaced() { definitions.next_back() } else { definitions.next() }
    }

    /// The chunks that define something, in no order.
    pub fn iter_named_chunks(self, db: &dyn Database) -> impl Iterator<Item = Chunk> {
        self.shards(db).iter().flat_map(move |shard| shard.entries(db)).map(|entry| entry.1)
    }
}
