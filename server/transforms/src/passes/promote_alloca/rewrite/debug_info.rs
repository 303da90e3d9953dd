//! Converts the debug declares of a promoted alloca to debug values.

use irlens_ir::{ConstantKind, DebugRecordKind, InstId, Metadata, Opcode, Operand, Symbol, Value};
use irlens_rewrite::{InsertPosition, Rewriter};

use crate::passes::promote_alloca::legality::PromoteAllocaStep;
use crate::utils::instructions::is_debug_declare;

/// The `#dbg_declare` records or `llvm.dbg.declare` calls of `alloca`.
pub fn find_debug_declares(rewriter: &Rewriter, alloca: InstId) -> Vec<InstId> {
    let mut declares: Vec<_> =
        rewriter.get_debug_uses(Value::Inst(alloca)).iter().map(|debug_use| debug_use.user).collect();
    declares.retain(|&user| is_debug_declare(rewriter, user));
    declares.sort_unstable();
    declares
}

/// Inserts a debug value at each store of `step` and each of `phis`. It is a record or a call, like `declare`.
pub fn convert_debug_declare_to_values(
    rewriter: &mut Rewriter,
    declare: InstId,
    step: &PromoteAllocaStep,
    phis: &[InstId],
) {
    let is_record = rewriter[declare].opcode == Opcode::DebugRecord;
    let arguments = if is_record { rewriter.get_operands(declare) } else { rewriter.get_call_arguments(declare) };
    let [_, variable, expression, remaining_arguments @ ..] = arguments else { return };
    let describes_variable = covers_whole_alloca(rewriter, step) && is_valid_for_value(rewriter, expression.value);
    let get_text = |operand: &Operand| rewriter.get_source_text(operand.span).to_vec();
    let (variable, expression) = (get_text(variable), get_text(expression));
    let debug_location = match (remaining_arguments, rewriter.get_attachment_text(declare, "dbg")) {
        ([location], _) if is_record => get_text(location),
        (_, Some(location)) => location.to_vec(),
        _ => return,
    };

    let stores = step.accesses.iter().filter_map(|&access| rewriter.as_store(access));
    let mut debug_values: Vec<_> =
        stores.map(|store| (InsertPosition::Before(store.id()), store.value_operand())).collect();
    for &phi in phis.iter().filter(|&&phi| !rewriter.is_erased(phi)) {
        let block = rewriter[phi].block;
        // Only phis may precede a `catchswitch`.
        if rewriter.get_terminator(block).is_some_and(|terminator| rewriter[terminator].opcode != Opcode::CatchSwitch) {
            debug_values.push((InsertPosition::Start(block), Value::Inst(phi)));
        }
    }
    if !is_record && !debug_values.is_empty() && !rewriter.is_defined(&Symbol::Global("llvm.dbg.value".into())) {
        rewriter.add_item("declare void @llvm.dbg.value(metadata, metadata, metadata)");
    }
    for (position, value) in debug_values {
        let value = if describes_variable { value } else { rewriter.intern_undef(step.value_type.clone()) };
        let (mut builder, value) = (rewriter.builder(position), (step.value_type.clone(), value));
        if is_record {
            builder.create_debug_record(DebugRecordKind::Value, value, &[&variable, &expression, &debug_location]);
        } else {
            builder.create_debug_intrinsic("llvm.dbg.value", value, &[&variable, &expression], Some(&debug_location));
        }
    }
}

/// Whether a value of the promoted type has the size of the whole alloca.
fn covers_whole_alloca(rewriter: &Rewriter, step: &PromoteAllocaStep) -> bool {
    let Some(alloca) = rewriter.as_alloca(step.alloca) else { return false };
    let get_size = |ty| rewriter.analyses().get_type_layout(ty).map(|layout| layout.store_size);
    alloca.array_size().is_none_or(|count| rewriter.get_constant_int(count) == Some(1))
        && (step.value_type == *alloca.allocated_type()
            || get_size(&step.value_type) == get_size(alloca.allocated_type()))
}

/// Whether `expression`, which applies to the alloca's address, has the same meaning for its value: apart from a
/// fragment, it is empty or one dereference.
fn is_valid_for_value(rewriter: &Rewriter, expression: Value) -> bool {
    let Some(ConstantKind::Metadata(metadata)) = rewriter.get_constant(expression).map(|constant| &constant.kind)
    else {
        return false;
    };
    rewriter.context.resolve_metadata_node(metadata).is_some_and(|node| {
        let is_operation = |operand: &Metadata, name: &str| matches!(operand, Metadata::Word(word) if word == name);
        let operations: Vec<_> =
            node.operands().take_while(|operand| !is_operation(operand, "DW_OP_LLVM_fragment")).collect();
        operations.len() <= 1 && operations.iter().all(|operand| is_operation(operand, "DW_OP_deref"))
    })
}
