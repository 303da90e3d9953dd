//! Iterates over the successors of a branch in lockstep, and compares their instructions.

use irlens_ir::{BlockId, Flags, Function, InstId, Keyword, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::utils::simplify_cfg::{
    InstGroup, get_non_bundle_operands, have_same_bundle_schema, have_same_flags_and_ordering, is_same_operation,
    is_same_value, is_tail_call,
};

/// The intrinsics whose first two arguments may be swapped, without `llvm.`.
const COMMUTATIVE_INTRINSICS: &str = "maxnum minnum maximum minimum maximumnum minimumnum smax smin umax umin \
    sadd.sat uadd.sat sadd.with.overflow uadd.with.overflow smul.with.overflow umul.with.overflow smul.fix umul.fix \
    smul.fix.sat umul.fix.sat fma fmuladd";

/// Yields the instructions at the same index in each successor, ignoring debug records, until one successor ends.
#[derive(Clone)]
pub struct LockstepIterator<'a> {
    function: &'a Function,
    remaining_insts: SmallVec<&'a [InstId], 2>,
}

impl<'a> LockstepIterator<'a> {
    pub fn new(function: &'a Function, successors: &[BlockId]) -> Self {
        Self { function, remaining_insts: successors.iter().map(|&successor| &function[successor].insts[..]).collect() }
    }

    /// Takes the next group if it consists of debug records only.
    pub fn next_debug_records(&mut self) -> Option<InstGroup> {
        let get_record =
            |remaining: &&[InstId]| remaining.first().copied().filter(|&inst| self.function[inst].is_debug());
        let group: InstGroup = self.remaining_insts.iter().map(get_record).collect::<Option<_>>()?;
        self.remaining_insts.iter_mut().for_each(|remaining| *remaining = &remaining[1..]);
        Some(group)
    }
}

impl Iterator for LockstepIterator<'_> {
    type Item = InstGroup;

    fn next(&mut self) -> Option<InstGroup> {
        let take_next = |remaining: &mut &[InstId]| {
            let index = remaining.iter().position(|&inst| !self.function[inst].is_debug())?;
            let inst = remaining[index];
            *remaining = &remaining[index + 1..];
            Some(inst)
        };
        self.remaining_insts.iter_mut().map(take_next).collect()
    }
}

/// Compares instructions under the assumption that the groups hoisted so far are already merged.
#[derive(Clone)]
pub struct InstEquivalence<'a> {
    function: &'a Function,
    representatives: FxHashMap<InstId, InstId>,
}

impl<'a> InstEquivalence<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, representatives: FxHashMap::default() }
    }

    pub fn merge_group(&mut self, group: &[InstId]) {
        self.representatives.extend(group.iter().map(|&inst| (inst, group[0])));
    }

    pub fn is_merged(&self, inst: InstId) -> bool {
        self.representatives.contains_key(&inst)
    }

    pub fn is_same_value(&self, lhs: Value, rhs: Value) -> bool {
        let get_representative = |value: Value| {
            value
                .as_inst()
                .and_then(|inst| self.representatives.get(&inst))
                .map_or(value, |&representative| Value::Inst(representative))
        };
        is_same_value(self.function, lhs, rhs, get_representative)
    }

    /// Whether all instructions of `group` compute the same value. Operand bundles and `musttail` are ignored.
    pub fn are_identical(&self, group: &[InstId]) -> bool {
        group[1..].iter().all(|&rhs| self.is_identical_up_to_commutativity(group[0], rhs))
    }

    /// Whether the operands that [`Self::are_identical`] ignores are equal too: bundles, the destinations of an
    /// `invoke`, and values wrapped in metadata.
    pub fn have_same_extra_operands(&self, group: &[InstId]) -> bool {
        let function = self.function;
        let get_extra_operands =
            |inst| &function.get_all_operands(inst)[get_non_bundle_operands(function, inst).len()..];
        group[1..].iter().all(|&rhs| {
            let (lhs_operands, rhs_operands) = (get_extra_operands(group[0]), get_extra_operands(rhs));
            have_same_bundle_schema(function, group[0], rhs)
                && lhs_operands.len() == rhs_operands.len()
                && lhs_operands.iter().zip(rhs_operands).all(|(lhs, rhs)| self.is_same_value(lhs.value, rhs.value))
        })
    }

    fn is_identical_up_to_commutativity(&self, lhs: InstId, rhs: InstId) -> bool {
        let function = self.function;
        let (lhs_data, rhs_data) = (&function[lhs], &function[rhs]);
        let (lhs_operands, rhs_operands) =
            (get_non_bundle_operands(function, lhs), get_non_bundle_operands(function, rhs));
        if lhs_data.opcode != rhs_data.opcode || lhs_operands.len() != rhs_operands.len() {
            return false;
        }
        let is_same_at = |lhs_index: usize, rhs_index: usize| {
            self.is_same_value(lhs_operands[lhs_index].value, rhs_operands[rhs_index].value)
        };
        let is_swapped_at = |start: usize| {
            let get_swapped_index =
                |index: usize| if (start..start + 2).contains(&index) { 2 * start + 1 - index } else { index };
            lhs_operands.len() >= start + 2
                && (0..lhs_operands.len()).all(|index| is_same_at(index, get_swapped_index(index)))
        };
        if lhs_data.predicate().is_some()
            && lhs_data.predicate().map(get_swapped_predicate) == rhs_data.predicate()
            && is_swapped_at(0)
        {
            return have_same_flags_and_ordering(function, lhs, rhs);
        }
        // Parameter attributes are merged by index, which would move them to the other argument.
        let is_commutative_intrinsic = || {
            let name = lhs_data.intrinsic_name().and_then(|name| name.strip_prefix("llvm."));
            name.is_some_and(|name| COMMUTATIVE_INTRINSICS.split(' ').any(|candidate| candidate == name))
                && [lhs_data, rhs_data]
                    .iter()
                    .filter_map(|inst| inst.call())
                    .all(|call| call.attributes.parameters.is_empty())
        };
        let has_same_operands = (0..lhs_operands.len()).all(|index| is_same_at(index, index))
            || lhs_data.opcode.is_commutative() && is_swapped_at(0)
            || lhs_data.opcode == Opcode::Call && is_swapped_at(1) && is_commutative_intrinsic();
        has_same_operands
            && is_same_operation(function, lhs, rhs)
            && (is_tail_call(function, lhs) == is_tail_call(function, rhs)
                || (lhs_data.flags | rhs_data.flags).contains(Flags::MUSTTAIL))
    }
}

/// The predicate that gives the same result with the operands swapped.
fn get_swapped_predicate(predicate: Keyword) -> Keyword {
    use Keyword::*;
    let pairs = [(Slt, Sgt), (Sle, Sge), (Ult, Ugt), (Ule, Uge), (Olt, Ogt), (Ole, Oge)];
    let mut mappings = pairs.into_iter().flat_map(|(lhs, rhs)| [(lhs, rhs), (rhs, lhs)]);
    mappings.find(|&(from, _)| from == predicate).map_or(predicate, |(_, to)| to)
}
