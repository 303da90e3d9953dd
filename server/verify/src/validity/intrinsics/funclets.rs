//! The Objective-C intrinsics become runtime calls, which need a `funclet` bundle inside a funclet.

use std::cell::OnceCell;

use irlens_ir::{BlockId, Function, Opcode};
use rustc_hash::FxHashSet;

use super::call::IntrinsicCall;
use crate::validity::CheckResult;
use crate::validity::constants::strip_pointer_casts;

const SCOPED_EH_PERSONALITIES: &[&str] = &[
    "_except_handler3",
    "_except_handler4",
    "__C_specific_handler",
    "__CxxFrameHandler3",
    "__gxx_wasm_personality_v0",
    "ProcessCLRException",
];

/// The blocks of a function that run inside a funclet, computed on first use.
#[derive(Default)]
pub struct FuncletBlocks(OnceCell<FxHashSet<BlockId>>);

pub fn verify_funclet_bundle(intrinsic: &IntrinsicCall, blocks: &FuncletBlocks) -> CheckResult {
    let function = intrinsic.context.function;
    let is_marker = intrinsic.name.starts_with("objc.clang.arc.") || intrinsic.name.starts_with("objc.arc.annotation.");
    let personality = function.signature().personality.as_ref();
    let personality = personality.and_then(|personality| strip_pointer_casts(&personality.value).as_global());
    let is_missing = intrinsic.version.verifies_funclet_bundles()
        && !is_marker
        && !function.is_incomplete
        && intrinsic.call.get_operand_bundle("funclet").is_none()
        && personality.is_some_and(|personality| SCOPED_EH_PERSONALITIES.contains(&personality.name.as_str()))
        && blocks.0.get_or_init(|| find_funclet_blocks(function)).contains(&intrinsic.context.inst.block);
    intrinsic.require_of_call(!is_missing, "requires a `funclet` operand bundle inside a funclet")
}

fn find_funclet_blocks(function: &Function) -> FxHashSet<BlockId> {
    let mut visited = FxHashSet::default();
    let mut worklist = Vec::from_iter(function.entry().map(|entry| (entry, false)));
    while let Some((block, mut is_inside)) = worklist.pop() {
        if let Some(opcode) =
            function.get_first_non_phi(block).map(|first| function[first].opcode).filter(|opcode| opcode.is_eh_pad())
        {
            is_inside = matches!(opcode, Opcode::CatchPad | Opcode::CleanupPad);
        }
        if !visited.insert((block, is_inside)) {
            continue;
        }
        // A `catchret` continues in the parent of its `catchswitch`.
        if let Some(catch_return) = function.get_terminator(block).and_then(|inst| function.as_catch_return(inst)) {
            let get_parent = |pad: irlens_ir::InstId| function.get_parent_pad(pad)?.as_inst();
            is_inside = catch_return.catch_pad().as_inst().and_then(get_parent).and_then(get_parent).is_some();
        }
        worklist.extend(function.iter_successors(block).map(|successor| (successor, is_inside)));
    }
    visited.into_iter().filter_map(|(block, is_inside)| is_inside.then_some(block)).collect()
}
