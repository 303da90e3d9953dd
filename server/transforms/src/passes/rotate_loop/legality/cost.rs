//! The cost of a loop header in LLVM's code-size cost model (`TCK_CodeSize`).
//!
//! A module without a triple gets LLVM's generic costs. One with a triple gets those of x86-64, or of AArch64 where
//! they clearly differ. Vector and intrinsic costs that depend on the subtarget are approximated as 1.

use irlens_analysis::loops::find_loop_hint;
use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId, Keyword, Metadata, Opcode, Symbol, Type, Value};
use rustc_hash::FxHashSet;

use crate::utils::loop_simplify::LoopForm;

const MAX_HEADER_COST: u32 = 16;
const EXPENSIVE_COST: u32 = 4;

/// The intrinsics that generate no code, without the `llvm.` prefix.
const FREE_INTRINSICS: &str = "allow.runtime.check allow.ubsan.check annotation arithmetic.fence assume coro.align \
    coro.alloc coro.begin coro.begin.custom.abi coro.end coro.frame coro.free coro.size coro.subfn.addr coro.suspend \
    experimental.gc.relocate experimental.gc.result experimental.noalias.scope.decl \
    experimental.widenable.condition invariant.end invariant.start is.constant launder.invariant.group lifetime.end \
    lifetime.start objectsize pseudoprobe ptr.annotation sideeffect ssa.copy strip.invariant.group \
    threadlocal.address var.annotation";

/// The library functions that LLVM expects to become one instruction, also with the suffix `f` or `l`.
const INLINE_FUNCTIONS: &str =
    "acos asin atan atan2 copysign cos cosh exp10 exp2 fabs ffs floor fmax fmin pow sin sinh sqrt tan tanh";

/// With `minsize` no header is duplicated, unless the loop forces vectorization, which needs a rotated loop.
pub fn get_max_header_cost(analyses: &FunctionAnalyses, form: &LoopForm) -> u32 {
    let forces_vectorization = |&latch: &BlockId| {
        let hint = find_loop_hint(analyses, latch, "llvm.loop.vectorize.enable");
        hint.is_some_and(|hint| hint.get_operand(1).and_then(Metadata::as_integer) != Some(0))
    };
    let is_minsize = analyses.function.signature().attributes.function.has_attribute(Keyword::Minsize);
    if is_minsize && !form.backedges.iter().any(forces_vectorization) { 0 } else { MAX_HEADER_COST }
}

/// Ephemeral values, which only an `llvm.assume` uses, are free. They are collected only if the cost exceeds the limit.
pub fn compute_header_cost(analyses: &FunctionAnalyses, loop_id: Loop) -> u32 {
    let (function, loops) = (analyses.function, analyses.loop_info());
    let insts = &function[loops.get_header(loop_id)].insts;
    let total = insts.iter().map(|&inst| get_inst_cost(analyses, inst)).sum();
    if total <= MAX_HEADER_COST {
        return total;
    }
    let mut ephemeral = FxHashSet::default();
    for &inst in insts.iter().rev() {
        let is_assumption = |user: InstId| {
            function[user].intrinsic_name() == Some("llvm.assume") && loops.contains(loop_id, function[user].block)
        };
        let uses = analyses.uses().get_inst_uses(inst);
        let is_only_used_by_assumes = !uses.is_empty()
            && uses.iter().all(|value_use| ephemeral.contains(&value_use.user) || is_assumption(value_use.user));
        if is_only_used_by_assumes && !analyses.get_effects(inst).has_side_effects() {
            ephemeral.insert(inst);
        }
    }
    total - ephemeral.into_iter().map(|inst| get_inst_cost(analyses, inst)).sum::<u32>()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TargetCostModel {
    Generic,
    X86,
    AArch64,
}

fn get_inst_cost(analyses: &FunctionAnalyses, inst: InstId) -> u32 {
    let function = analyses.function;
    let triple = &analyses.context.target().triple;
    let target = match triple.split('-').next() {
        None | Some("" | "unknown") => TargetCostModel::Generic,
        Some("aarch64" | "arm64") => TargetCostModel::AArch64,
        Some(_) => TargetCostModel::X86,
    };
    let is_variable = |value: Value| function.get_constant(value).is_none();
    let has_power_of_two_divisor = || {
        let divisor = function.as_binary_operator(inst).and_then(|division| function.get_constant(division.rhs()));
        divisor.and_then(|constant| constant.as_unsigned()).is_some_and(u128::is_power_of_two)
    };
    match function[inst].opcode {
        _ if function[inst].is_debug() => 0,
        Opcode::Phi | Opcode::Freeze | Opcode::ExtractValue => 0,
        Opcode::UDiv | Opcode::URem if target == TargetCostModel::X86 && has_power_of_two_divisor() => 1,
        Opcode::FDiv if target == TargetCostModel::X86 => 1,
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem | Opcode::FDiv | Opcode::FRem => EXPENSIVE_COST,
        Opcode::GetElementPtr => u32::from(!is_legal_addressing_mode(analyses, inst, target)),
        Opcode::Store if target == TargetCostModel::X86 => {
            let gep = function.as_store(inst).and_then(|store| function.as_gep(store.pointer_operand().as_inst()?));
            1 + u32::from(gep.is_some_and(|gep| gep.indices().iter().any(|index| is_variable(index.value))))
        }
        Opcode::Call => get_call_cost(analyses, inst, target),
        opcode if opcode.is_cast() => u32::from(!is_free_cast(analyses, inst, target)),
        _ => 1,
    }
}

fn get_call_cost(analyses: &FunctionAnalyses, inst: InstId, target: TargetCostModel) -> u32 {
    let function = analyses.function;
    let is_listed = |list: &str, name: &str| list.split_ascii_whitespace().any(|entry| entry == name);
    if let Some(name) = function[inst].intrinsic_name().and_then(|name| name.strip_prefix("llvm.")) {
        return match name {
            "memcpy" if target != TargetCostModel::Generic => EXPENSIVE_COST,
            "smax" | "smin" | "umax" | "umin" if target != TargetCostModel::Generic => 2,
            _ => u32::from(!is_listed(FREE_INTRINSICS, name)),
        };
    }
    let is_inline = function[inst].callee().filter(|callee| !callee.has_local_linkage()).is_some_and(|callee| {
        let name = callee.name.as_str();
        is_listed(INLINE_FUNCTIONS, name)
            || name.strip_suffix(['f', 'l']).is_some_and(|base_name| is_listed(INLINE_FUNCTIONS, base_name))
            || is_listed("abs labs llabs ceil round", name)
    });
    if is_inline { 1 } else { 1 + function.get_call_arguments(inst).len() as u32 }
}

fn is_free_cast(analyses: &FunctionAnalyses, inst: InstId, target: TargetCostModel) -> bool {
    let function = analyses.function;
    let Some(source) = function.as_cast(inst).map(|cast| cast.source()) else { return false };
    let (from, to) = (function.get_type(source), &function[inst].ty);
    let is_native = |bits: u32| match target {
        TargetCostModel::Generic => iter_native_integer_widths(analyses).any(|width| width == bits),
        _ => matches!(bits, 8 | 16 | 32 | 64),
    };
    let pointer_bits =
        |ty: &Type| analyses.context.data_layout().get_pointer_size_in_bits(ty.address_space().unwrap_or(0));
    let is_loaded = source.as_inst().is_some_and(|load| function[load].opcode == Opcode::Load);
    match (function[inst].opcode, from, to) {
        (Opcode::BitCast, ..) => from == to,
        (Opcode::Trunc, _, &Type::Integer(bits)) => target != TargetCostModel::Generic || is_native(bits),
        (Opcode::PtrToInt | Opcode::PtrToAddr, _, &Type::Integer(bits)) => {
            is_native(bits) && bits >= pointer_bits(from)
        }
        (Opcode::IntToPtr, &Type::Integer(bits), _) => is_native(bits) && bits <= pointer_bits(to),
        (Opcode::ZExt, Type::Integer(32), Type::Integer(64)) => target != TargetCostModel::Generic,
        (Opcode::ZExt | Opcode::SExt, &Type::Integer(bits), _) => {
            target == TargetCostModel::AArch64 || target == TargetCostModel::X86 && is_loaded && is_native(bits)
        }
        _ => false,
    }
}

/// The widths in the data layout's `n8:16:32`.
fn iter_native_integer_widths<'a>(analyses: &'a FunctionAnalyses) -> impl Iterator<Item = u32> + 'a {
    let text = analyses.context.get_interface(&Symbol::DataLayout).and_then(|text| std::str::from_utf8(text).ok());
    let string = text.and_then(|text| text.split('"').nth(1)).unwrap_or_default();
    let parts = string.split('-').filter_map(|part| part.strip_prefix('n')).filter(|part| !part.starts_with('i'));
    parts.flat_map(|part| part.split(':')).filter_map(|width| width.parse().ok())
}

/// Whether the `getelementptr` `inst` folds into the addressing mode of a memory access.
fn is_legal_addressing_mode(analyses: &FunctionAnalyses, inst: InstId, target: TargetCostModel) -> bool {
    let (function, context) = (analyses.function, analyses.context);
    let Some(gep) = function.as_gep(inst) else { return false };
    let (mut ty, mut scales, mut has_offset) = (Some(gep.source_element_type().clone()), Vec::new(), false);
    for (position, index) in gep.indices().iter().enumerate() {
        let constant = function.get_constant_int(index.value);
        if position > 0 {
            ty = ty.and_then(|outer| match &outer {
                Type::Array(array) => Some(array.element.clone()),
                Type::Vector(vector) => Some(vector.element.clone()),
                _ => context.get_type_at_index(&outer, constant?.try_into().ok()?),
            });
        }
        match constant {
            Some(constant) => has_offset |= constant != 0,
            None => {
                scales.push(ty.as_ref().and_then(|ty| analyses.get_type_layout(ty)).map(|layout| layout.alloc_size))
            }
        }
    }
    let global = function.get_constant(gep.pointer_operand()).and_then(|base| base.as_global());
    let has_register_base = match global {
        None => true,
        Some(global) => {
            target == TargetCostModel::X86
                && (global.has_local_linkage() || global.preemption == Some(Keyword::DsoLocal))
        }
    };
    has_register_base
        && match (target, &scales[..]) {
            (TargetCostModel::Generic, [] | [Some(1)]) => !has_offset,
            (TargetCostModel::X86, [] | [Some(1 | 2 | 4 | 8)]) | (TargetCostModel::AArch64, []) => true,
            (TargetCostModel::AArch64, [Some(1 | 2 | 4 | 8)]) => !has_offset,
            _ => false,
        }
}
