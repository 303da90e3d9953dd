//! The abstract values of a summary: the origins that a value may be derived from.

use std::collections::BTreeMap;

use irlens_ir::{InstId, Name};

use crate::coroutine::ThreadDependence;

/// A value that differs between threads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadValue {
    /// [`ThreadDependence::Opaque`] is the result of a function that is declared to access no memory, but whose body
    /// depends on the thread.
    pub dependence: ThreadDependence,
    /// The thread-local variable, if it is known.
    pub variable: Option<Name>,
    /// Whether the call that computes it accesses no memory, so that LLVM may move the call.
    pub is_movable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Argument(usize),
    /// The `size` bytes at `offset` from an argument, on entry. An `offset` of `None` is any offset.
    Pointee {
        argument: usize,
        offset: Option<i64>,
        size: u64,
    },
    /// Any value that is reachable from the argument through two or more loads.
    NestedPointee(usize),
    Thread(ThreadValue),
    /// A sign-extended integer.
    Constant(i128),
    /// The address of an alloca. A finished summary contains none.
    Alloca(InstId),
    Unknown,
}

impl Origin {
    /// Whether the caller supplies the value.
    pub(super) fn is_input(&self) -> bool {
        matches!(self, Self::Argument(_) | Self::Pointee { .. } | Self::NestedPointee(_))
    }

    /// Whether the memory that the value points to is modelled.
    pub(super) fn is_tracked(&self) -> bool {
        self.is_input() || matches!(self, Self::Alloca(_))
    }
}

/// The possible origins of a value, each with the value's byte offset from it, if that is constant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceSet(BTreeMap<Origin, Option<i64>>);

impl From<Origin> for SourceSet {
    fn from(origin: Origin) -> SourceSet {
        SourceSet(BTreeMap::from([(origin, Some(0))]))
    }
}

impl SourceSet {
    pub fn iter(&self) -> impl Iterator<Item = (&Origin, Option<i64>)> {
        self.0.iter().map(|(origin, &offset)| (origin, offset))
    }

    pub fn has_origin(&self, origin: &Origin) -> bool {
        self.0.contains_key(origin)
    }

    /// The integer, if it is the only possible value.
    pub fn as_constant(&self) -> Option<i128> {
        match self.0.first_key_value()? {
            (&Origin::Constant(value), _) if self.0.len() == 1 => Some(value),
            _ => None,
        }
    }

    pub fn find_thread_value(&self) -> Option<&ThreadValue> {
        self.0.keys().find_map(|origin| if let Origin::Thread(value) = origin { Some(value) } else { None })
    }

    pub(super) fn origin_count(&self) -> usize {
        self.0.len()
    }

    /// Adds the sources of `other`, and returns whether the set changed. Two offsets from one origin widen to `None`.
    pub(super) fn merge_sources(&mut self, other: &SourceSet) -> bool {
        let mut has_changed = false;
        for (origin, offset) in other.iter() {
            let is_constant = |origin: &Origin| matches!(origin, Origin::Constant(_));
            let is_second_constant = is_constant(origin) && self.0.keys().any(|old| is_constant(old) && old != origin);
            let origin = if is_second_constant { &Origin::Unknown } else { origin };
            let old_offset = self.0.get(origin).copied();
            let new_offset = match origin {
                _ if !origin.is_tracked() => Some(0),
                _ => offset.filter(|_| old_offset.is_none_or(|old_offset| old_offset == offset)),
            };
            if old_offset != Some(new_offset) {
                self.0.insert(origin.clone(), new_offset);
                has_changed = true;
            }
        }
        has_changed
    }

    /// The sources of the value plus `delta` bytes.
    pub(super) fn add_offset(mut self, delta: Option<i64>) -> SourceSet {
        for (_, offset) in self.0.iter_mut().filter(|(origin, _)| origin.is_tracked()) {
            *offset = offset.zip(delta).and_then(|(offset, delta)| offset.checked_add(delta));
        }
        if delta == Some(0) { self } else { self.replace_by_unknown(|origin| matches!(origin, Origin::Constant(_))) }
    }

    /// The sources of an arbitrary function of the value. It may still hold a pointer, but need not depend on the thread.
    pub(super) fn into_derived(self) -> SourceSet {
        let mut derived = self.add_offset(None).replace_by_unknown(|origin| !origin.is_tracked());
        derived.0.insert(Origin::Unknown, Some(0));
        derived
    }

    /// Clears [`ThreadValue::is_movable`] in each source.
    pub(super) fn into_immovable(self) -> SourceSet {
        let clear_flag = |(origin, offset)| match origin {
            Origin::Thread(value) => (Origin::Thread(ThreadValue { is_movable: false, ..value }), offset),
            _ => (origin, offset),
        };
        SourceSet(self.0.into_iter().map(clear_flag).collect())
    }

    pub(super) fn replace_by_unknown(mut self, is_replaced: impl Fn(&Origin) -> bool) -> SourceSet {
        if self.0.extract_if(.., |origin, _| is_replaced(origin)).count() > 0 {
            self.0.insert(Origin::Unknown, Some(0));
        }
        self
    }
}
