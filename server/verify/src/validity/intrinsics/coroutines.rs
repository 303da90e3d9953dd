//! The coroutine intrinsics. IR that passes LLVM's verifier but that CoroSplit rejects is reported as a hazard instead.

use irlens_ir::{Constant, ConstantKind, GlobalKind, Keyword, Opcode};

use super::call::IntrinsicCall;
use crate::validity::CheckResult;
use crate::validity::constants::{fold_pointer_casts, strip_pointer_casts};

pub fn verify_coro_intrinsic(intrinsic: &IntrinsicCall) -> CheckResult {
    match intrinsic.name {
        "coro.begin" | "coro.begin.custom.abi" if intrinsic.version.verifies_coro_arguments() => {
            let is_id = intrinsic.get_defining_intrinsic(0).is_some_and(|name| name.starts_with("llvm.coro.id"));
            intrinsic.require_of_argument(is_id, 0, "must be the token of an `llvm.coro.id`")
        }
        "coro.id" => verify_coro_id(intrinsic),
        _ => Ok(()),
    }
}

fn verify_coro_id(intrinsic: &IntrinsicCall) -> CheckResult {
    let is_null = |constant: &Constant| constant.kind == ConstantKind::Null;
    let mut info = intrinsic.get_constant(3).map(fold_pointer_casts);
    if intrinsic.version.verifies_coro_arguments() {
        intrinsic.require_of_argument(intrinsic.get_unsigned(0).is_some(), 0, "(the alignment) must be a constant")?;
        let is_alloca = intrinsic.get_defining_inst(1).is_some_and(|promise| promise.opcode == Opcode::Alloca);
        intrinsic.require_of_argument(
            is_alloca || intrinsic.get_constant(1).map(fold_pointer_casts).is_some_and(is_null),
            1,
            "(the promise) must be `null` or an `alloca`",
        )?;
        let is_function = intrinsic
            .get_global(2)
            .is_some_and(|global| matches!(global.kind, GlobalKind::Function(_) | GlobalKind::Alias));
        let is_unnamed =
            intrinsic.get_constant(2).map(strip_pointer_casts).is_some_and(is_null) && info.is_some_and(is_null);
        intrinsic.require_of_argument(
            is_function || is_unnamed,
            2,
            "must be a function, or `null` before the coroutine is split",
        )?;
    } else {
        info = info.map(strip_pointer_casts);
    }
    let is_valid = info.is_some_and(|info| match &info.kind {
        ConstantKind::Global(reference) => reference.global.as_ref().is_none_or(|global| {
            let is_interposable = matches!(global.linkage, Keyword::Weak | Keyword::Linkonce | Keyword::Common);
            global.is_constant() && global.is_definition && !is_interposable && global.value_type.is_aggregate()
        }),
        _ => is_null(info),
    });
    intrinsic.require_of_argument(is_valid, 3, "(the info) must be `null` or a constant global array or struct")
}
