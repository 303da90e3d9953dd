//! `llvm.call.preallocated.*`: one setup allocates the `preallocated` arguments of one call.

use irlens_ir::{Call, Finding, InstId, Keyword, Value, format_count};

use super::call::IntrinsicCall;
use crate::validity::callee::has_param_attr;
use crate::validity::{CheckResult, rules};

pub fn verify_preallocated_intrinsic(intrinsic: &IntrinsicCall) -> CheckResult {
    if intrinsic.name == "call.preallocated.setup" {
        return verify_preallocated_setup(intrinsic);
    }
    let is_setup = intrinsic.get_defining_intrinsic(0) == Some("llvm.call.preallocated.setup");
    intrinsic.require_of_argument(is_setup, 0, "must be a token from `llvm.call.preallocated.setup`")?;
    let has_attribute =
        intrinsic.name.ends_with("teardown") || intrinsic.call.attributes.function.has_attribute(Keyword::Preallocated);
    intrinsic.require_of_call(has_attribute, "requires the `preallocated` call site attribute")
}

fn verify_preallocated_setup(intrinsic: &IntrinsicCall) -> CheckResult {
    let function = intrinsic.context.function;
    intrinsic.require_of_argument(intrinsic.get_signed(0).is_some(), 0, "must be a constant integer")?;
    let argument_count = intrinsic.get_signed(0).unwrap_or(0);
    let mut consumer = None;
    for user in intrinsic.context.analyses.uses().get_inst_uses(intrinsic.context.id).iter().map(|usage| usage.user) {
        let span = function[user].opcode_span;
        let Some(call) = function[user].call() else {
            fail!(INTRINSIC, span, "only a call can use the token of `llvm.call.preallocated.setup`");
        };
        match function[user].intrinsic_name() {
            Some("llvm.call.preallocated.teardown") => {}
            Some("llvm.call.preallocated.arg") => {
                let Some(index) = function.get_call_arguments(user).get(1) else { continue };
                let is_in_range =
                    function.get_constant_int(index.value).is_some_and(|value| (0..argument_count).contains(&value));
                ensure!(
                    is_in_range,
                    INTRINSIC,
                    index.span,
                    "the index must be a constant less than the setup's argument count, {argument_count}"
                );
            }
            _ => match consumer.replace(user) {
                // Two uses by one call are reported by the operand bundle check.
                Some(first) if first == user => {}
                Some(first) => {
                    let message = "only one call can use the token of `llvm.call.preallocated.setup`";
                    let finding = Finding::new(&rules::INTRINSIC, span, message);
                    return Err(finding.with_related(function[first].opcode_span, "first use").into());
                }
                None => verify_preallocated_call(intrinsic, user, call, argument_count)?,
            },
        }
    }
    Ok(())
}

fn verify_preallocated_call(intrinsic: &IntrinsicCall, user: InstId, call: &Call, expected_count: i128) -> CheckResult {
    let (function, token) = (intrinsic.context.function, Value::Inst(intrinsic.context.id));
    let span = function[user].opcode_span;
    let indices = 0..function.get_call_arguments(user).len();
    let found_count = indices.filter(|&index| has_param_attr(call, index, Keyword::Preallocated)).count();
    ensure!(
        found_count != 0 && found_count as i128 == expected_count,
        INTRINSIC,
        span,
        "`llvm.call.preallocated.setup` has the count {expected_count}, but this call has {}",
        format_count(found_count, "`preallocated` argument")
    );
    let has_token = call
        .get_operand_bundle("preallocated")
        .is_some_and(|bundle| function.get_operand(user, bundle.operands.start) == token);
    ensure!(
        has_token,
        INTRINSIC,
        span,
        "the token of `llvm.call.preallocated.setup` must be in a `preallocated` bundle"
    );
    Ok(())
}
