//! The mutable use list of each local, including references from metadata.

use irlens_ir::{Function, InstId, Value};

use crate::value_map::ValueMap;

/// Each list is a circular doubly linked list of indices into the operand pool, so an update takes constant time and a
/// clone needs no allocation per value.
#[derive(Clone, Default)]
pub(crate) struct UseLists {
    first: ValueMap<Option<u32>>,
    /// One for each operand in the pool.
    nodes: Vec<UseNode>,
}

#[derive(Clone, Copy)]
struct UseNode {
    /// The value that the operand's source text refers to.
    parsed_value: Value,
    /// `None` while the node is in no list.
    user: Option<InstId>,
    previous: u32,
    next: u32,
}

impl UseLists {
    pub fn new(function: &Function) -> UseLists {
        let mut uses = UseLists::default();
        uses.sync_with_operand_pool(function);
        for inst in function.all_insts() {
            for index in function[inst].operands.clone() {
                uses.add_use(function.operand_pool[index as usize].value, inst, index);
            }
        }
        uses
    }

    /// Adds a node for each operand that was appended to the pool.
    pub fn sync_with_operand_pool(&mut self, function: &Function) {
        let added = &function.operand_pool[self.nodes.len()..];
        self.nodes.extend(added.iter().map(|operand| UseNode {
            parsed_value: operand.value,
            user: None,
            previous: 0,
            next: 0,
        }));
    }

    pub fn has_uses(&self, value: Value) -> bool {
        matches!(self.first.get(value), Some(Some(_)))
    }

    pub fn get_parsed_value(&self, index: u32) -> Value {
        self.nodes[index as usize].parsed_value
    }

    pub fn set_parsed_value(&mut self, index: u32, value: Value) {
        self.nodes[index as usize].parsed_value = value;
    }

    /// Each user, with the operand's index in the pool.
    pub fn iter_uses(&self, value: Value) -> impl Iterator<Item = (InstId, u32)> + '_ {
        let first = self.first.get(value).copied().flatten();
        let next = move |&index: &u32| Some(self.nodes[index as usize].next).filter(|&next| Some(next) != first);
        std::iter::successors(first, next).filter_map(|index| Some((self.nodes[index as usize].user?, index)))
    }

    pub fn add_use(&mut self, value: Value, user: InstId, index: u32) {
        let Some(first) = self.first.get_or_insert_default(value) else { return };
        let next = *first.get_or_insert(index);
        let previous = if next == index { index } else { self.nodes[next as usize].previous };
        self.nodes[index as usize].user = Some(user);
        self.link_nodes(previous, index);
        self.link_nodes(index, next);
    }

    pub fn remove_use(&mut self, value: Value, index: u32) {
        let UseNode { user: Some(_), previous, next, .. } = self.nodes[index as usize] else { return };
        self.nodes[index as usize].user = None;
        self.link_nodes(previous, next);
        if let Some(first) = self.first.get_or_insert_default(value).filter(|first| **first == Some(index)) {
            *first = Some(next).filter(|&next| next != index);
        }
    }

    fn link_nodes(&mut self, previous: u32, next: u32) {
        self.nodes[previous as usize].next = next;
        self.nodes[next as usize].previous = previous;
    }
}
