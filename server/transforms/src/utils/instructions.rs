//! Predicates on single instructions.

use irlens_ir::{DebugRecordKind, Function, InstData, InstId, Opcode, StoreInst};

/// Whether `inst` is a `#dbg_declare` record or a call of `llvm.dbg.declare`.
pub fn is_debug_declare(function: &Function, inst: InstId) -> bool {
    function[inst].data == InstData::Record(DebugRecordKind::Declare)
        || function[inst].callee().is_some_and(|callee| callee.name == "llvm.dbg.declare")
}

/// Whether `inst` is a load or a store, and its operand at `index` is the address.
pub fn is_pointer_operand(function: &Function, inst: InstId, index: usize) -> bool {
    matches!((function[inst].opcode, index), (Opcode::Load, 0) | (Opcode::Store, StoreInst::POINTER_OPERAND_INDEX))
}
