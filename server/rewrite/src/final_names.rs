//! The final names of a rewritten function: existing values keep their names, new values get unique ones, and numbers
//! are consecutive.

use irlens_ir::{Function, Name, Opcode, Value, is_numbered};
use irlens_syntax::Feature;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Rewriter;
use crate::names::{get_original_name, sanitize_name};
use crate::value_map::ValueMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    Consecutive,
    /// Consecutive, except that an address-taken block may keep its number by leaving a gap.
    PinningBlockAddresses,
}

impl Rewriter<'_> {
    /// A gap is allowed only if every LLVM version that may parse the function accepts one.
    pub(crate) fn numbering(&self) -> Numbering {
        let (original, version) = (self.original, self.context.version());
        let has_gap = || {
            let numbers = original.locals().filter_map(|(_, name)| name.text.parse::<usize>().ok());
            numbers.enumerate().any(|(index, number)| index != number)
        };
        let has_debug_record = || original.insts.values().any(|inst| inst.opcode == Opcode::DebugRecord);
        let accepts_gaps =
            if version.is_exact { version.has_feature(Feature::NUMBER_GAPS) } else { has_gap() || has_debug_record() };
        if accepts_gaps { Numbering::PinningBlockAddresses } else { Numbering::Consecutive }
    }
}

/// Stores only the names that differ from those in the function.
pub(crate) struct FinalNames<'a> {
    function: &'a Function,
    changed: ValueMap<Option<Name>>,
}

impl<'a> FinalNames<'a> {
    /// If `uses_original_header`, the header declares the original arguments, and otherwise only the added ones.
    pub fn assign_names(rewriter: &'a Rewriter, numbering: Numbering, uses_original_header: bool) -> FinalNames<'a> {
        let (function, original) = (&*rewriter.function, rewriter.original);
        let is_declared =
            |value: Value| value.as_arg().is_none_or(|arg| original.args.is_valid(arg) == uses_original_header);
        let locals =
            function.locals().filter(|&(value, _)| is_declared(value)).map(|(value, name)| (value, &name.text));
        let (numbered, named): (Vec<_>, Vec<_>) = locals.partition(|(_, name)| is_numbered(name));

        let mut names = FinalNames { function, changed: ValueMap::default() };
        let is_old = |value: Value, name: &Name| {
            value.as_arg().is_some() || get_original_name(original, value).is_some_and(|old| old.text == *name)
        };
        // Added parameters come first, so they take precedence over existing values with the same name.
        let (old, new): (Vec<_>, Vec<_>) = named.into_iter().partition(|&(value, name)| is_old(value, name));
        let mut used_names = FxHashSet::with_capacity_and_hasher(old.len() + new.len(), Default::default());
        let mut counters = FxHashMap::<&Name, u32>::default();
        let conflicting: Vec<_> =
            old.into_iter().chain(new).filter(|&(_, name)| !used_names.insert(name.clone())).collect();
        for (value, base_name) in conflicting {
            let counter = counters.entry(base_name).or_default();
            let unique_name = loop {
                *counter += 1;
                let unique_name = sanitize_name(&format!("{base_name}{counter}"));
                if used_names.insert(unique_name.clone()) {
                    break unique_name;
                }
            };
            names.changed.replace(value, Some(unique_name));
        }

        let mut next = 0_u64;
        for (value, name) in numbered {
            let is_pinned = numbering == Numbering::PinningBlockAddresses
                && value.as_block().is_some_and(|block| rewriter.is_address_taken(block));
            let number = if is_pinned { name.parse().unwrap_or(next).max(next) } else { next };
            if name.parse() != Ok(number) {
                names.changed.replace(value, Some(number.to_string().into()));
            }
            next = number + 1;
        }
        names
    }

    pub fn get_name(&self, value: Value) -> &str {
        let changed = self.changed.get(value).and_then(Option::as_ref);
        changed.or_else(|| Some(&self.function.get_local_name(value)?.text)).map_or("", Name::as_str)
    }

    /// Writes the name with its `%` sigil.
    pub fn write_name(&self, out: &mut Vec<u8>, value: Value) {
        out.push(b'%');
        out.extend_from_slice(self.get_name(value).as_bytes());
    }
}
