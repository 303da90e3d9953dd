//! The uses of a `swifterror` parameter or `alloca`.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Finding, Keyword, Opcode, Value};

use super::{CheckResult, rules};

/// A `swifterror` value is lowered to a register, so its address must not escape.
pub fn verify_swift_error_value(analyses: &FunctionAnalyses, value: Value) -> CheckResult {
    let function = analyses.function;
    let invalid_use = analyses.uses().get_value_uses(value).iter().find(|usage| match function[usage.user].opcode {
        Opcode::Load | Opcode::Invalid => false,
        Opcode::Store => usage.index != irlens_ir::StoreInst::POINTER_OPERAND_INDEX,
        _ => !function[usage.user].call().is_some_and(|call| {
            let argument = usage.index.wrapping_sub(1);
            let declared = call.callee.as_ref().and_then(|callee| callee.signature()).map(|callee| &callee.attributes);
            let is_swifterror =
                |list: &irlens_ir::AttributeList| list.get_param_attrs(argument).has_attribute(Keyword::Swifterror);
            argument >= call.argument_count as usize
                || is_swifterror(&call.attributes)
                || declared.is_some_and(is_swifterror)
        }),
    });
    let Some(usage) = invalid_use else { return Ok(()) };
    let name = function.format_value(value);
    let message =
        format!("the `swifterror` value `{name}` can only be loaded from, stored to, or passed as `swifterror`");
    Err(Finding::new(&rules::ATTRIBUTE, function.get_operands(usage.user)[usage.index].span, message).into())
}
