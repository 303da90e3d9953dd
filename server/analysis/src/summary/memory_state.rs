//! A flow-insensitive, field-sensitive model of a function's allocas and of the memory that its arguments point to.

use std::collections::{BTreeMap, BTreeSet};

use super::function_summary::{FunctionSummary, MemoryWrite};
use super::source::{Origin, SourceSet};

/// Beyond these limits the model is abandoned, which bounds the cost of each instruction.
const MAX_FIELDS_PER_OBJECT: usize = 64;
pub(super) const MAX_ORIGINS_PER_VALUE: usize = 32;

/// The offset, if it is constant, and the size of an access.
type Field = (Option<i64>, u64);

#[derive(Default)]
pub(super) struct MemoryState {
    objects: BTreeMap<Origin, BTreeMap<Field, SourceSet>>,
    reads: BTreeSet<Origin>,
    escaped: BTreeSet<Origin>,
    pub has_changed: bool,
    pub exceeds_limit: bool,
}

fn may_overlap(lhs: Field, rhs: Field) -> bool {
    let ((Some(lhs_offset), lhs_size), (Some(rhs_offset), rhs_size)) = (lhs, rhs) else { return true };
    lhs_offset < rhs_offset.saturating_add_unsigned(rhs_size)
        && rhs_offset < lhs_offset.saturating_add_unsigned(lhs_size)
}

impl MemoryState {
    pub fn load_value(&mut self, pointer: &SourceSet, size: u64) -> SourceSet {
        let mut loaded = SourceSet::default();
        for (base, offset) in pointer.iter() {
            for (&field, value) in self.objects.get(base).into_iter().flatten() {
                if field == (offset, size) && offset.is_some() {
                    loaded.merge_sources(value);
                } else if may_overlap(field, (offset, size)) {
                    loaded.merge_sources(&value.clone().into_derived());
                }
            }
            let initial = match *base {
                Origin::Argument(argument) => {
                    let pointee = Origin::Pointee { argument, offset, size: offset.map_or(1, |_| size) };
                    self.reads.insert(pointee.clone());
                    pointee
                }
                Origin::Pointee { argument, .. } | Origin::NestedPointee(argument) => Origin::NestedPointee(argument),
                Origin::Alloca(_) if !self.escaped.contains(base) => continue,
                _ => Origin::Unknown,
            };
            loaded.merge_sources(&initial.into());
        }
        self.exceeds_limit |= self.reads.len() > MAX_FIELDS_PER_OBJECT;
        loaded
    }

    /// The values at any offset from `pointer`.
    pub fn load_contents(&mut self, pointer: &SourceSet) -> SourceSet {
        self.load_value(&pointer.clone().add_offset(None), 1).into_derived()
    }

    /// The values that are reachable from `pointer` through two or more loads.
    pub fn load_nested_contents(&mut self, pointer: &SourceSet) -> SourceSet {
        let contents = self.load_contents(pointer);
        let mut nested = self.load_contents(&contents);
        while nested.origin_count() <= MAX_ORIGINS_PER_VALUE {
            let next = self.load_contents(&nested);
            if !nested.merge_sources(&next) {
                return nested;
            }
        }
        self.exceeds_limit = true;
        nested
    }

    pub fn store_value(&mut self, pointer: &SourceSet, size: u64, value: &SourceSet) {
        for (base, offset) in pointer.iter() {
            if !base.is_tracked() {
                self.mark_escaped(value);
                continue;
            }
            // The location of a nested pointee is not known, so all of its fields are merged.
            let offset = offset.filter(|_| !matches!(base, Origin::NestedPointee(_)));
            let fields = self.objects.entry(base.clone()).or_default();
            let stored = fields.entry((offset, offset.map_or(1, |_| size))).or_default();
            self.has_changed |= stored.merge_sources(value);
            self.exceeds_limit |= stored.origin_count() > MAX_ORIGINS_PER_VALUE || fields.len() > MAX_FIELDS_PER_OBJECT;
        }
    }

    /// Stores an unknown value at any offset from `pointer`.
    pub fn clobber_contents(&mut self, pointer: &SourceSet) {
        self.store_value(&pointer.clone().add_offset(None), 1, &Origin::Unknown.into());
    }

    pub fn mark_escaped(&mut self, value: &SourceSet) {
        for (origin, _) in value.iter().filter(|(origin, _)| origin.is_tracked()) {
            self.has_changed |= self.escaped.insert(origin.clone());
        }
    }

    /// Marks as escaped what is stored in an escaped object, and each alloca whose address is stored in an input.
    pub fn propagate_escapes(&mut self) {
        let is_visible = |base: &Origin| self.escaped.contains(base) || base.is_input();
        let mut worklist: Vec<_> = self.objects.keys().filter(|base| is_visible(base)).cloned().collect();
        while let Some(base) = worklist.pop() {
            let is_base_escaped = self.escaped.contains(&base);
            for (origin, _) in self.objects.get(&base).into_iter().flat_map(BTreeMap::values).flat_map(SourceSet::iter)
            {
                let escapes = origin.is_tracked() && (is_base_escaped || !origin.is_input());
                if escapes && self.escaped.insert(origin.clone()) {
                    self.has_changed = true;
                    worklist.push(origin.clone());
                }
            }
        }
    }

    /// Adds the effects that a caller can observe to `summary`.
    pub fn add_to_summary(mut self, summary: &mut FunctionSummary) {
        for (base, fields) in self.objects.into_iter().filter(|(base, _)| base.is_input()) {
            summary.writes.extend(fields.into_iter().map(|((offset, size), value)| {
                let value =
                    value.replace_by_unknown(|origin| matches!(origin, Origin::Alloca(_) | Origin::Constant(_)));
                MemoryWrite { base: base.clone(), offset, size, value }
            }));
        }
        self.escaped.retain(Origin::is_input);
        (summary.reads, summary.escaped) = (self.reads, self.escaped);
    }
}
