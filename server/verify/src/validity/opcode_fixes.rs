//! Quick fixes that replace an opcode with one that is valid for the operand types.

use irlens_ir::{Finding, ModuleContext, Opcode, Span, TextEdit, Type};

use super::casts::find_cast_error;
use super::inst_context::InstContext;
use super::types::TypeClass;

/// The opcodes that are valid for the `operand` and `result` types and can replace `opcode`.
pub fn find_alternative_opcodes(
    opcode: Opcode,
    operand: &Type,
    result: &Type,
    module: &dyn ModuleContext,
) -> Vec<Opcode> {
    use Opcode::*;
    const CASTS: [Opcode; 13] =
        [Trunc, ZExt, SExt, FpTrunc, FpExt, FpToSi, FpToUi, SiToFp, UiToFp, PtrToInt, IntToPtr, BitCast, AddrSpaceCast];
    const INTEGER_FLOAT_OPCODE_PAIRS: [(Opcode, Opcode); 7] =
        [(Add, FAdd), (Sub, FSub), (Mul, FMul), (SDiv, FDiv), (UDiv, FDiv), (SRem, FRem), (URem, FRem)];
    match opcode {
        _ if opcode.is_cast() => {
            CASTS.into_iter().filter(|&cast| find_cast_error(cast, operand, result, module).is_none()).collect()
        }
        _ if TypeClass::Float.contains_type(operand) => {
            INTEGER_FLOAT_OPCODE_PAIRS.iter().filter(|pair| pair.0 == opcode).map(|pair| pair.1).collect()
        }
        _ if TypeClass::Integer.contains_type(operand) => {
            INTEGER_FLOAT_OPCODE_PAIRS.iter().filter(|pair| pair.1 == opcode).map(|pair| pair.0).collect()
        }
        _ => Vec::new(),
    }
}

pub fn with_opcode_fixes(context: &InstContext, finding: Finding) -> Finding {
    let (inst, Some(operand)) = (context.inst, context.operands.first()) else { return finding };
    let alternatives = find_alternative_opcodes(inst.opcode, &operand.ty, &inst.ty, context.module);
    alternatives.into_iter().fold(finding, |finding, opcode| {
        // The edit also removes the flags if the new opcode does not support them.
        let keeps_flags = opcode.allowed_flags().contains(inst.flags);
        let end = if keeps_flags { inst.opcode_span.end } else { operand.type_span.start.saturating_sub(1) };
        let edit = TextEdit { span: Span { start: inst.opcode_span.start, end }, text: opcode.as_str().into() };
        finding.with_fix(format!("Change to `{opcode}`"), vec![edit])
    })
}
