//! Dense tables keyed by local value, which are cheaper to query and to clone than hash maps.

use cranelift_entity::EntityRef;
use irlens_ir::Value;

/// An entry for each argument, block and instruction. The tables grow on insertion.
#[derive(Clone, Default)]
pub(crate) struct ValueMap<T>([Vec<T>; 3]);

fn get_table_and_index(value: Value) -> Option<(usize, usize)> {
    match value {
        Value::Arg(arg) => Some((0, arg.index())),
        Value::Block(block) => Some((1, block.index())),
        Value::Inst(inst) => Some((2, inst.index())),
        Value::Const(_) | Value::Missing => None,
    }
}

impl<T: Clone + Default> ValueMap<T> {
    pub fn get(&self, value: Value) -> Option<&T> {
        let (table, index) = get_table_and_index(value)?;
        self.0[table].get(index)
    }

    /// `None` if `value` is not a local.
    pub fn get_or_insert_default(&mut self, value: Value) -> Option<&mut T> {
        let (table, index) = get_table_and_index(value)?;
        let table = &mut self.0[table];
        if index >= table.len() {
            table.resize((index + 1).next_power_of_two(), T::default());
        }
        table.get_mut(index)
    }

    /// Returns the previous entry.
    pub fn replace(&mut self, value: Value, new: T) -> T {
        self.get_or_insert_default(value).map(|entry| std::mem::replace(entry, new)).unwrap_or_default()
    }
}

#[derive(Clone, Default)]
pub(crate) struct ValueSet(ValueMap<bool>);

impl ValueSet {
    pub fn contains(&self, value: Value) -> bool {
        self.0.get(value) == Some(&true)
    }

    /// Returns whether `value` was newly inserted.
    pub fn insert(&mut self, value: Value) -> bool {
        !self.0.replace(value, true)
    }
}

impl Extend<Value> for ValueSet {
    fn extend<I: IntoIterator<Item = Value>>(&mut self, values: I) {
        values.into_iter().for_each(|value| _ = self.insert(value));
    }
}
