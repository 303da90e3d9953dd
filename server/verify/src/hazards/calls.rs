//! Direct calls whose type differs from the callee's definition in a way that no ABI tolerates.
//!
//! Compilers emit many benign mismatches: unprototyped C calls, ignored results, extra arguments, a pointer for an
//! integer. Only a mismatch between integer and floating-point registers is reported.

use std::cell::LazyCell;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::value::FeasiblePaths;
use irlens_ir::{Call, Finding, FunctionType, Global, InstId, Keyword, Rule, Span, Symbol, Type};

use super::define_hazard;

pub(super) static CALL_SIGNATURE_MISMATCH: Rule = define_hazard(
    "call-signature-mismatch",
    "A call passes an integer for a floating-point value, or the reverse.",
    "The function type of a call may differ from the callee's, and LLVM inserts no conversion. If the callee expects a \
     floating-point value where the call passes an integer or a pointer, or the reverse, it reads a register or stack \
     memory that the caller did not initialize, which is undefined behaviour. The same applies to a result that the \
     caller uses.\n\nThe rule requires the callee's definition. It ignores the mismatches that an ABI may tolerate: \
     variadic calls, aggregates and vectors, reordered arguments and, except on x86-64 and AArch64, values that are \
     wide enough.\n\nIn the source: declare the function with the parameter and return types of its definition, and \
     do not call it through a cast function pointer.",
    "\
define double @halve(double %x) {
  %half = fmul double %x, 0.5
  ret double %half
}

define double @f() {
  %y = call double @halve(i32 7)
  ret double %y
}
",
    "\
define double @halve(double %x) {
  %half = fmul double %x, 0.5
  ret double %half
}

define double @f() {
  %y = call double @halve(double 7.0)
  ret double %y
}
",
);

pub(super) fn check_signatures(analyses: &FunctionAnalyses, findings: &mut Vec<Finding>) {
    let function = analyses.function;
    let paths = LazyCell::new(|| FeasiblePaths::new(analyses));
    for inst in function.all_insts() {
        if let Some(call @ Call { callee: Some(callee), .. }) = function[inst].call()
            && let Some(expected) = get_definitive_type(callee).filter(|&expected| *expected != *call.ty)
            && let Some((span, message)) = find_mismatch(analyses, inst, call, expected)
            && paths.may_execute(inst)
        {
            let finding = Finding::new(&CALL_SIGNATURE_MISMATCH, span, format!("`@{}` {message}", callee.name));
            findings.push(finding.with_related_in(
                Symbol::Global(callee.name.clone()),
                callee.name_span,
                "the definition",
            ));
        }
    }
}

/// The type of a function whose definition is not interposable and receives its arguments through the ABI.
fn get_definitive_type(callee: &Global) -> Option<&FunctionType> {
    let signature = callee.signature().filter(|_| callee.is_definition)?;
    let is_interposable = matches!(callee.linkage, Keyword::Weak | Keyword::Linkonce);
    (!is_interposable && !signature.attributes.function.has_attribute(Keyword::Naked)).then_some(&signature.ty)
}

fn find_mismatch(
    analyses: &FunctionAnalyses,
    inst: InstId,
    call: &Call,
    expected: &FunctionType,
) -> Option<(Span, String)> {
    let is_scalar = |ty: &Type| ty.is_float() || ty.is_integer() || ty.is_pointer();
    let get_bits = |ty: &Type| match *ty {
        Type::Integer(bits) => bits,
        Type::Float(kind) => kind.bits(),
        _ => analyses.context.data_layout().get_pointer_size_in_bits(ty.address_space().unwrap_or(0)),
    };
    let triple = &analyses.context.target().triple;
    let has_float_registers = ["x86_64", "aarch64", "arm64"].iter().any(|prefix| triple.starts_with(prefix));
    let is_lost = |written: &Type, read: &Type| {
        is_scalar(written)
            && is_scalar(read)
            && written.is_float() != read.is_float()
            && (has_float_registers || get_bits(written) < get_bits(read))
    };
    if is_lost(&expected.result, &call.ty.result) && !analyses.uses().get_inst_uses(inst).is_empty() {
        let message =
            format!("returns `{}`, so the `{}` that this call yields is undefined", expected.result, call.ty.result);
        return Some((call.type_span, message));
    }
    let (passed, parameters) = (&call.ty.parameters, &expected.parameters);
    if call.ty.variadic || expected.variadic || !passed.iter().chain(parameters).all(is_scalar) {
        return None;
    }
    let index = passed.iter().zip(parameters).position(|(written, read)| is_lost(written, read))?;
    let count_in_class =
        |types: &[Type]| types.iter().filter(|ty| ty.is_float() == parameters[index].is_float()).count();
    let message = format!(
        "takes `{}` as argument {}, so passing `{}` leaves that parameter undefined",
        parameters[index],
        index + 1,
        passed[index]
    );
    let argument = analyses.function.get_call_arguments(inst).get(index)?;
    (count_in_class(passed) < count_in_class(parameters)).then_some((argument.span, message))
}
