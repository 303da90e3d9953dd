//! The locations of source variables in a clone.

use irlens_analysis::coroutine::FieldRole;
use irlens_ir::{BlockId, ConstantKind, DebugRecordKind, Function, Inst, InstData, InstId, Metadata, Operand, Value};
use irlens_rewrite::{AccessOptions, InsertPosition, Rewriter};

use super::control_flow::copy_debug_location;
use super::debug_metadata::is_declare;

use super::lower::LoweredCoroutine;

fn is_debug_value(inst: &Inst) -> bool {
    inst.data == InstData::Record(DebugRecordKind::Value)
        || inst.callee().is_some_and(|callee| callee.name == "llvm.dbg.value")
}

/// Describes the variables in the frame relative to `handle`, and marks the others that this clone does not compute as
/// optimized out.
pub fn salvage_debug_info(rewriter: &mut Rewriter, lowered: &LoweredCoroutine, entry: BlockId, handle: Value) {
    let original = lowered.analyses.function;
    let mut obsolete = Vec::new();
    let mut handle_alloca = None;
    // A `#dbg_declare` applies to the whole function, even if only the ramp executes its block.
    for declare in original.all_insts().filter(|&inst| is_declare(&original[inst])) {
        let Some(mut operations) = compute_frame_expression(lowered, declare) else { continue };
        // Unlike a register, an alloca holds the handle throughout the function.
        let alloca = *handle_alloca.get_or_insert_with(|| create_handle_alloca(rewriter, entry, handle));
        operations.insert(0, "DW_OP_deref".into());
        insert_record(rewriter, InsertPosition::End(entry), original, declare, alloca, &operations);
        obsolete.push(declare);
    }
    rewriter.erase_insts(&obsolete);

    let records: Vec<_> = rewriter.all_insts().filter(|&inst| rewriter[inst].is_debug()).collect();
    if records.is_empty() {
        return;
    }
    let analyses = rewriter.analyses();
    let mut unavailable = Vec::new();
    for record in records {
        let wrapped = rewriter.get_all_operands(record).iter().enumerate().skip(rewriter.get_operands(record).len());
        for (index, operand) in wrapped {
            let is_available = match operand.value {
                Value::Arg(argument) => !original.args.is_valid(argument),
                Value::Inst(inst) => analyses.inst_dominates(inst, record),
                value => rewriter.get_constant(value).is_none_or(|constant| constant.kind != ConstantKind::Poison),
            };
            unavailable.extend((!is_available).then_some((record, index)));
        }
    }
    drop(analyses);
    obsolete.clear();
    for (record, index) in unavailable {
        let is_original_value = original.insts.get(record).is_some_and(is_debug_value);
        if let Some(operations) = is_original_value.then(|| compute_frame_expression(lowered, record)).flatten() {
            insert_record(rewriter, InsertPosition::Before(record), original, record, handle, &operations);
            obsolete.push(record);
        } else if is_declare(&rewriter[record]) {
            obsolete.push(record);
        } else {
            let poison = rewriter.intern_poison(rewriter.get_all_operands(record)[index].ty.clone());
            rewriter.set_operand(record, index, poison);
        }
    }
    rewriter.erase_insts(&obsolete);
}

fn create_handle_alloca(rewriter: &mut Rewriter, entry: BlockId, handle: Value) -> Value {
    let (ty, address_space) = (rewriter.get_type(handle).clone(), rewriter.context.data_layout().alloca_address_space);
    let alloca = rewriter.builder(InsertPosition::Start(entry)).create_alloca(&ty, address_space, "handle.debug");
    rewriter.builder(InsertPosition::End(entry)).create_store(handle, alloca, AccessOptions::default());
    Value::Inst(alloca)
}

/// The location, the variable and the expression, and for a debug record its `DILocation`.
fn get_metadata_operands(function: &Function, record: InstId) -> &[Operand] {
    if function[record].call().is_some() { function.get_call_arguments(record) } else { function.get_operands(record) }
}

/// The DWARF operations that give the location of the variable of `record` from the frame's address, if it is there.
fn compute_frame_expression(lowered: &LoweredCoroutine, record: InstId) -> Option<Vec<String>> {
    let (analyses, function, frame) = (lowered.analyses, lowered.analyses.function, &lowered.frame);
    let get_metadata =
        |index: usize| match &function.get_constant(get_metadata_operands(function, record).get(index)?.value)?.kind {
            ConstantKind::Metadata(metadata) => Some(&**metadata),
            _ => None,
        };
    let &Metadata::Local(index) = get_metadata(0)? else { return None };
    let location = function.get_wrapped_operands(record).get(index as usize)?.value;
    let print_operation = |operation: &Metadata| match operation {
        Metadata::Word(name) => Some(name.to_string()),
        _ => Some(operation.as_integer()?.to_string()),
    };
    let expression = analyses.context.resolve_metadata_node(get_metadata(2)?)?;
    let suffix: Vec<_> = expression.operands().map(print_operation).collect::<Option<_>>()?;
    // Any other expression operates on the value, which a memory location cannot express.
    let is_plain = suffix.first().is_none_or(|first| first == "DW_OP_LLVM_fragment");
    let is_indirect = is_declare(&function[record]) || suffix.first().is_some_and(|first| first == "DW_OP_deref");

    let (base, offset) = if frame.get_value_field(location).is_some() {
        (location, 0)
    } else {
        analyses.strip_constant_offsets(location)
    };
    let field = &frame.layout.fields[frame.get_value_field(base)?];
    let is_spill = field.role == FieldRole::Spill;
    let is_expressible = if is_spill { offset == 0 && (is_plain || is_indirect) } else { is_indirect };
    let offset = field.offset.checked_add_signed(offset).filter(|_| is_expressible)?;
    let mut operations = vec!["DW_OP_plus_uconst".to_owned(), offset.to_string()];
    operations.extend(is_spill.then(|| "DW_OP_deref".to_owned()));
    operations.extend(suffix);
    Some(operations)
}

/// Inserts a record like `record` of `original`, with another `location` and the expression of `operations`.
fn insert_record(
    rewriter: &mut Rewriter,
    position: InsertPosition,
    original: &Function,
    record: InstId,
    location: Value,
    operations: &[String],
) {
    let get_text = |index: usize| {
        get_metadata_operands(original, record)
            .get(index)
            .map_or(&[][..], |operand| original.get_source_text(operand.span))
    };

    let expression = format!("!DIExpression({})", operations.join(", "));
    let mut builder = rewriter.builder(position);
    if let Some(callee) = original[record].callee() {
        let call = builder.create_debug_intrinsic(&callee.name, location, &[get_text(1), expression.as_bytes()], None);
        copy_debug_location(rewriter, record, call);
    } else if let InstData::Record(kind) = original[record].data {
        builder.create_debug_record(kind, location, &[get_text(1), expression.as_bytes(), get_text(3)]);
    }
}
