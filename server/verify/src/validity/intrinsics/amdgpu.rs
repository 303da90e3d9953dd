//! The AMDGPU intrinsics.

use irlens_ir::{Attributes, InstId, Keyword, Opcode, Type};

use super::call::IntrinsicCall;
use crate::validity::CheckResult;
use crate::validity::types::get_element_count;

/// `name` is the intrinsic name without `llvm.amdgcn.`.
pub fn verify_amdgpu_intrinsic(intrinsic: &IntrinsicCall, name: &str) -> CheckResult {
    let (version, last) = (intrinsic.version, intrinsic.arguments.len().saturating_sub(1));
    let convention = || intrinsic.context.function.signature().convention.keyword();
    match name {
        "kill" if intrinsic.context.inst.opcode == Opcode::CallBr => verify_kill(intrinsic),
        "cs.chain" => verify_cs_chain(intrinsic),
        "init.exec.from.input" if version.verifies_init_exec_input() => {
            let is_inreg = get_caller_parameter(intrinsic, 0).is_some_and(|set| set.has_attribute(Keyword::Inreg));
            intrinsic.require_of_argument(is_inreg, 0, "must be an `inreg` parameter of the caller")
        }
        "set.inactive.chain.arg" => {
            let is_chain = matches!(convention(), Some(Keyword::AmdgpuCsChain | Keyword::AmdgpuCsChainPreserve));
            intrinsic
                .require_of_call(is_chain, "requires an `amdgpu_cs_chain` or `amdgpu_cs_chain_preserve` caller")?;
            let is_vgpr = get_caller_parameter(intrinsic, 1).is_some_and(|set| !set.has_attribute(Keyword::Inreg));
            intrinsic.require_of_argument(
                is_vgpr && !is_inreg(intrinsic, 1),
                1,
                "must be a parameter of the caller, without `inreg`",
            )
        }
        "call.whole.wave" => verify_whole_wave_call(intrinsic),
        "s.prefetch.data" => {
            // Flat, global, constant, and those that the target does not define.
            let is_global = matches!(intrinsic.get_type(0).address_space(), Some(0 | 1 | 4 | 10..));
            intrinsic.require_of_argument(is_global, 0, "must point to global or constant memory")
        }
        "mfma.scale.f32.16x16x128.f8f6f4" | "mfma.scale.f32.32x32x64.f8f6f4" => {
            verify_matrix_format(intrinsic, 0, 3, 1).and_then(|()| verify_matrix_format(intrinsic, 1, 4, 1))
        }
        "wmma.f32.16x16x128.f8f6f4" | "wmma.scale.f32.16x16x128.f8f6f4" | "wmma.scale16.f32.16x16x128.f8f6f4" => {
            verify_matrix_format(intrinsic, 1, 0, 2).and_then(|()| verify_matrix_format(intrinsic, 3, 2, 2))
        }
        "av.load.b128" | "av.store.b128" => intrinsic.require_string_node(last),
        _ if name.starts_with("cooperative.atomic.") => {
            intrinsic.require_of_argument(
                matches!(intrinsic.get_type(0).address_space(), Some(0 | 1)),
                0,
                "must be a flat or global pointer",
            )?;
            intrinsic.require_string_node(last)
        }
        _ if is_lds_load(name) && version.verifies_lds_load_size() => intrinsic.require_of_argument(
            matches!(intrinsic.get_unsigned(2), Some(1 | 2 | 4 | 12 | 16)),
            2,
            "must be the size 1, 2, 4, 12 or 16",
        ),
        _ => Ok(()),
    }
}

fn is_lds_load(name: &str) -> bool {
    matches!(name, "load.to.lds" | "load.async.to.lds")
        || name.ends_with(".load.lds")
        || name.ends_with(".load.async.lds")
}

fn is_inreg(intrinsic: &IntrinsicCall, index: usize) -> bool {
    intrinsic.call.attributes.get_param_attrs(index).has_attribute(Keyword::Inreg)
}

/// The attributes of the argument at `index`, if it is a parameter of the caller.
fn get_caller_parameter<'a>(intrinsic: &IntrinsicCall<'a, '_, '_>, index: usize) -> Option<&'a Attributes> {
    let parameter = intrinsic.arguments.get(index)?.value.as_arg()?;
    Some(intrinsic.context.function.signature().attributes.get_param_attrs(parameter.as_u32() as usize))
}

fn is_unreachable(intrinsic: &IntrinsicCall, inst: InstId) -> bool {
    let inst = &intrinsic.context.function[inst];
    matches!(inst.opcode, Opcode::Unreachable | Opcode::Invalid)
        || inst.intrinsic_name() == Some("llvm.amdgcn.unreachable")
}

fn verify_kill(intrinsic: &IntrinsicCall) -> CheckResult {
    let function = intrinsic.context.function;
    let indirect = intrinsic.context.operands.get(intrinsic.call.destinations_start() + 1..).unwrap_or_default();
    let [destination] = indirect else {
        return intrinsic.require_of_call(false, "requires exactly one indirect destination");
    };
    let mut insts = destination.value.as_block().into_iter().flat_map(|block| &function[block].insts);
    let is_unreachable_block =
        insts.find(|&&inst| !function[inst].is_debug()).is_none_or(|&first| is_unreachable(intrinsic, first));
    intrinsic.require_of_call(is_unreachable_block, "requires an indirect destination that begins with `unreachable`")
}

fn verify_cs_chain(intrinsic: &IntrinsicCall) -> CheckResult {
    use Keyword::*;
    let is_allowed_caller = match intrinsic.context.function.signature().convention.keyword() {
        Some(AmdgpuCs | AmdgpuCsChain | AmdgpuCsChainPreserve) => true,
        Some(AmdgpuEs | AmdgpuGs | AmdgpuHs | AmdgpuLs | AmdgpuVs) => intrinsic.version.has_graphics_shader_chains(),
        _ => false,
    };
    intrinsic.require_of_call(is_allowed_caller, "cannot be called by a function with this calling convention")?;
    intrinsic.require_of_argument(is_inreg(intrinsic, 2), 2, "(the SGPR arguments) must have `inreg`")?;
    intrinsic.require_of_argument(!is_inreg(intrinsic, 3), 3, "(the VGPR arguments) must not have `inreg`")?;
    if intrinsic.version.verifies_chain_flags() {
        intrinsic.require_at_most(4, 1)?;
    }
    let is_terminated =
        intrinsic.context.iter_next_non_debug_insts().next().is_none_or(|next| is_unreachable(intrinsic, next));
    intrinsic.require_of_call(
        is_terminated || !intrinsic.version.verifies_chain_terminator(),
        "must be followed by `unreachable`",
    )
}

/// The callee's first parameter, which says whether a lane is active, corresponds to the callee argument itself.
fn verify_whole_wave_call(intrinsic: &IntrinsicCall) -> CheckResult {
    let callee = intrinsic.get_constant(0).and_then(|callee| callee.as_global()?.signature()).filter(|callee| {
        callee.convention.keyword() == Some(Keyword::AmdgpuGfxWholeWave)
            && !callee.ty.variadic
            && callee.ty.parameters.first() == Some(&Type::I1)
    });
    let Some(callee) = callee else {
        return intrinsic.require_of_argument(
            false,
            0,
            "must be a non-variadic `amdgpu_gfx_whole_wave` function whose first parameter is `i1`",
        );
    };
    let has_arity = intrinsic.arguments.len() == callee.ty.parameters.len();
    intrinsic.require_of_call(has_arity, "requires an argument for each of the callee's parameters after the first")?;
    callee.ty.parameters.iter().enumerate().skip(1).try_for_each(|(index, expected)| {
        intrinsic.require_of_argument(
            intrinsic.get_type(index) == expected,
            index,
            "must have the type of the callee's parameter",
        )?;
        let has_same_register =
            is_inreg(intrinsic, index) == callee.attributes.get_param_attrs(index).has_attribute(Keyword::Inreg);
        intrinsic.require_of_argument(has_same_register, index, "must match the callee's parameter in `inreg`")
    })
}

/// The formats have 8, 6 or 4 bits, and a source needs `registers_per_bit` elements for each.
fn verify_matrix_format(
    intrinsic: &IntrinsicCall,
    source_index: usize,
    format_index: usize,
    registers_per_bit: u32,
) -> CheckResult {
    intrinsic.require_at_most(format_index, 4)?;
    let lengths = [8, 6, 4].map(|bits| bits * registers_per_bit);
    let required_length = lengths[intrinsic.get_unsigned(format_index).unwrap_or(0) as usize / 2];
    let is_valid = *intrinsic.get_type(source_index).scalar_type() == Type::I32
        && get_element_count(intrinsic.get_type(source_index)).is_some_and(|(length, is_scalable)| {
            !is_scalable && lengths.contains(&length) && length >= required_length
        });
    let [longest, middle, shortest] = lengths;
    let expected = format_args!(
        "must be a vector of {shortest}, {middle} or {longest} `i32`, at least {required_length} for this format"
    );
    intrinsic.require_of_argument(is_valid, source_index, expected)
}
