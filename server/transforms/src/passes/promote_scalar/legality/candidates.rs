//! The locations that a loop stores to at a loop-invariant address, each with its loads and stores.

use irlens_analysis::memory::{AliasResult, MemoryLocation};
use irlens_ir::{ConstantKind, Function, InstId, Opcode, Value};

use crate::utils::licm::{LoopBody, MemoryAccess};

/// The number of instructions in the loop that may compute an address from loop-invariant values.
const MAX_ADDRESS_INSTS: usize = 8;

pub(super) struct PromotionCandidate<'b, 'f> {
    /// The first store, at which findings are reported.
    pub store: InstId,
    pub location: &'b MemoryLocation<'f>,
    /// The loads and stores of the location, in the order of the loop's blocks.
    pub accesses: Vec<&'b MemoryAccess<'f>>,
    /// The locations of `accesses` without duplicates. They differ in size or alias metadata.
    pub distinct_locations: Vec<&'b MemoryLocation<'f>>,
}

impl PromotionCandidate<'_, '_> {
    pub fn insts(&self) -> impl Iterator<Item = InstId> + '_ {
        self.accesses.iter().map(|access| access.inst)
    }

    /// Whether one pointer can replace all others. Two computations of an address may differ in when they are poison.
    pub fn has_equivalent_pointers(&self, function: &Function) -> bool {
        let mut addresses = self.insts().filter_map(|inst| function.get_pointer_operand(inst));
        addresses
            .all(|address| is_identical_computation(function, address.value, self.location.pointer, MAX_ADDRESS_INSTS))
    }
}

/// The candidates whose first store satisfies `is_included`.
pub(super) fn collect_promotion_candidates<'b, 'f>(
    body: &'b LoopBody<'_, 'f>,
    is_included: impl Fn(InstId) -> bool,
) -> Vec<PromotionCandidate<'b, 'f>> {
    let (analyses, function) = (body.analyses, body.analyses.function);
    let is_included_store =
        |access: &&MemoryAccess| function[access.inst].opcode == Opcode::Store && is_included(access.inst);
    let mut invariant_accesses = None;
    let mut candidates = Vec::new();
    for store in body.accesses().iter().filter(is_included_store) {
        let unassigned: &mut Vec<_> = invariant_accesses.get_or_insert_with(|| {
            body.accesses().iter().filter(|access| has_invariant_address(body, access.inst)).collect()
        });
        let is_unassigned = unassigned.iter().any(|access| access.inst == store.inst);
        let Some(location) = is_unassigned.then(|| body.get_location(store)).flatten() else { continue };
        // A pointer to a thread-local that was computed before a suspend may refer to another thread's instance.
        let is_on_one_thread = |other: &MemoryLocation| {
            other.pointer == location.pointer
                || location.object.as_global().is_none_or(|global| !global.thread_local)
                || analyses.suspends().is_empty()
        };
        let is_must_alias = |access: &mut &MemoryAccess<'f>| {
            body.get_location(access).is_some_and(|other| {
                other.object == location.object
                    && analyses.get_alias_result(other, location) == AliasResult::MustAlias
                    && is_on_one_thread(other)
            })
        };
        let accesses: Vec<_> = unassigned.extract_if(.., is_must_alias).collect();
        let mut distinct_locations: Vec<&MemoryLocation> = Vec::new();
        for accessed in accesses.iter().filter_map(|access| body.get_location(access)) {
            if !distinct_locations.iter().any(|known| accessed.has_same_size_and_metadata(known)) {
                distinct_locations.push(accessed);
            }
        }
        if !accesses.is_empty() {
            candidates.push(PromotionCandidate { store: store.inst, location, accesses, distinct_locations });
        }
    }
    candidates
}

/// Whether `inst` is a load or store with a loop-invariant address.
pub(super) fn has_invariant_address(body: &LoopBody, inst: InstId) -> bool {
    let function = body.analyses.function;
    let is_valid_pointer = |pointer| {
        function.get_constant(pointer).is_none_or(|constant| {
            !matches!(constant.kind, ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison)
        })
    };
    matches!(function[inst].opcode, Opcode::Load | Opcode::Store)
        && function.get_pointer_operand(inst).is_some_and(|address| {
            is_valid_pointer(address.value) && collect_address_insts(body, address.value).is_some()
        })
}

/// The instructions in the loop that compute `pointer` from loop-invariant values, operands first. LLVM hoists them
/// before it promotes.
pub fn collect_address_insts(body: &LoopBody, pointer: Value) -> Option<Vec<InstId>> {
    let mut insts = Vec::new();
    push_address_insts(body, pointer, &mut insts, &mut { MAX_ADDRESS_INSTS })?;
    Some(insts)
}

fn push_address_insts(body: &LoopBody, value: Value, insts: &mut Vec<InstId>, budget: &mut usize) -> Option<()> {
    let analyses = body.analyses;
    let Some(inst) = body.get_definition_in_loop(value).filter(|inst| !insts.contains(inst)) else { return Some(()) };
    *budget = budget.checked_sub(1)?;
    let is_movable = match analyses.function[inst].opcode {
        Opcode::Call => {
            analyses.function[inst].intrinsic_name() == Some("llvm.threadlocal.address") && !analyses.is_presplit()
        }
        Opcode::Load => false,
        _ => analyses.is_safe_to_speculate(inst),
    };
    if !is_movable {
        return None;
    }
    for operand in analyses.function.get_operands(inst) {
        push_address_insts(body, operand.value, insts, budget)?;
    }
    insts.push(inst);
    Some(())
}

fn is_identical_computation(function: &Function, lhs: Value, rhs: Value, depth: usize) -> bool {
    let (Some(lhs), Some(rhs)) = (lhs.as_inst(), rhs.as_inst().filter(|_| lhs != rhs && depth > 0)) else {
        return lhs == rhs;
    };
    let operation = |inst: InstId| {
        let data = &function[inst];
        (data.opcode, data.flags, &data.ty, &data.data, function.get_operands(inst).len())
    };
    let opcode = function[lhs].opcode;
    let mut operands = function.get_operands(lhs).iter().zip(function.get_operands(rhs));
    (opcode == Opcode::GetElementPtr || opcode.is_cast() || opcode.is_binary())
        && operation(lhs) == operation(rhs)
        && operands.all(|(lhs, rhs)| is_identical_computation(function, lhs.value, rhs.value, depth - 1))
}
