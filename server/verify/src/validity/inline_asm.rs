//! Verifies a call against the constraints of its inline assembly.

use irlens_ir::{
    Call, ConstantKind, Feature, InlineAsm, Keyword, Opcode, Operand, Span, TextEdit, Type, check_feature, format_count,
};

use super::CheckResult;
use super::asm_constraints::{Constraint, ConstraintPrefix, parse_constraints};
use super::inst_context::InstContext;

pub fn verify_inline_asm_call(context: &InstContext, call: &Call, assembly: &InlineAsm, span: Span) -> CheckResult {
    let constraints = parse_constraints(&assembly.constraints, span)?;
    ensure!(!call.ty.variadic, INLINE_ASM, call.type_span, "inline assembly cannot be variadic");
    let output_count = constraints
        .iter()
        .filter(|constraint| constraint.prefix == ConstraintPrefix::Output && !constraint.is_indirect)
        .count();
    let result = &call.ty.result;
    let is_valid = match output_count {
        0 => *result == Type::Void,
        1 => !matches!(result, Type::Struct(_) | Type::Named(_)),
        _ => context.module.get_struct_type(result).is_some_and(|body| body.fields.len() == output_count),
    };
    ensure!(
        is_valid,
        INLINE_ASM,
        call.type_span,
        "the constraints have {}, which does not match the return type `{result}`",
        format_count(output_count, "direct output")
    );
    let arguments = context.function.get_call_arguments(context.id);
    let inputs = || constraints.iter().filter(|constraint| constraint.takes_argument());
    let (expected, argument_count) = (inputs().count(), arguments.len());
    ensure!(
        expected == argument_count,
        INLINE_ASM,
        call.arguments_span,
        "the constraints require {}, but the call has {argument_count}",
        format_count(expected, "argument")
    );
    for (index, (constraint, argument)) in inputs().zip(arguments).enumerate() {
        let has_element_type = call.attributes.get_param_attrs(index).has_attribute(Keyword::Elementtype);
        let is_valid = has_element_type == constraint.is_indirect && (!has_element_type || argument.ty.is_pointer());
        let rule = "an argument must be a pointer with `elementtype` if and only if its constraint is indirect (`*`)";
        ensure!(is_valid, INLINE_ASM, argument.span, "{rule}");
    }
    let label_count = constraints.iter().filter(|constraint| constraint.prefix == ConstraintPrefix::Label).count();
    if context.inst.opcode != Opcode::CallBr {
        ensure!(label_count == 0, INLINE_ASM, span, "label constraints can be used only with `callbr`");
        return Ok(());
    }
    ensure!(!assembly.may_unwind, INLINE_ASM, span, "the inline assembly of a `callbr` cannot be marked `unwind`");
    let destination_count = context.operands.len().saturating_sub(call.destinations_start() + 1);
    if label_count == 0 && destination_count > 0 && context.function.has_typed_pointers {
        let edits = create_label_constraint_edits(context, call, &constraints, span, destination_count);
        let Some(finding) = check_feature(context.module.version(), Feature::UNLABELED_CALLBR, span) else {
            return Ok(());
        };
        return Err(edits
            .into_iter()
            .fold(finding, |finding, edits| finding.with_fix("Use label constraints", edits))
            .into());
    }
    if label_count > 0 {
        context.features.require_feature(Feature::LABEL_CONSTRAINT, span)?;
    }
    ensure!(
        label_count == destination_count,
        INLINE_ASM,
        span,
        "expected one label constraint (`!i`) for each of {}, found {label_count}",
        format_count(destination_count, "indirect destination")
    );
    Ok(())
}

/// LLVM 14 passed the address of each indirect destination as one of the last arguments.
fn create_label_constraint_edits(
    context: &InstContext,
    call: &Call,
    constraints: &[Constraint],
    assembly: Span,
    label_count: usize,
) -> Option<Vec<TextEdit>> {
    let function = context.function;
    let arguments = function.get_call_arguments(context.id);
    let (kept, addresses) = arguments.split_at(arguments.len().checked_sub(label_count)?);
    let is_address = |argument: &Operand| {
        function
            .get_constant(argument.value)
            .is_some_and(|constant| matches!(constant.kind, ConstantKind::BlockAddress { .. }))
    };
    let has_explicit_function_type = function.get_source_text(call.type_span).ends_with(b")");
    (addresses.iter().all(is_address) && !has_explicit_function_type).then_some(())?;
    let constraint_text =
        function.get_source_text(assembly).strip_suffix(b"\"")?.rsplit(|&byte| byte == b'"').next()?;
    let mut constraint_texts: Vec<&[u8]> = constraint_text.split(|&byte| byte == b',').collect();
    let inputs = constraint_texts.iter_mut().zip(constraints).filter(|(_, constraint)| constraint.takes_argument());
    inputs.skip(kept.len()).for_each(|(text, _)| *text = b"!i");
    let list = Span { start: assembly.end - 1 - constraint_text.len() as u32, end: assembly.end - 1 };
    let start = kept.last().map_or(call.arguments_span.start + 1, |last| last.span.end);
    let dropped = Span { start, end: call.arguments_span.end - 1 };
    Some(vec![
        TextEdit { span: list, text: constraint_texts.join(&b',') },
        TextEdit { span: dropped, text: Vec::new() },
    ])
}
