//! The rules of individual intrinsics beyond their signatures.

use irlens_ir::{Constant, ConstantKind, GlobalKind, InstId, Keyword, Opcode, Type, Value};

use super::amdgpu::verify_amdgpu_intrinsic;
use super::assume_bundles::verify_assume;
use super::call::{IntrinsicCall, find_alloca, verify_element_type_attr};
use super::coroutines::verify_coro_intrinsic;
use super::floating_point::{
    verify_arbitrary_fp_conversion, verify_integer_rounding, verify_static_rounding_mode,
    visit_constrained_fp_intrinsic,
};
use super::garbage_collection::verify_gc_intrinsic;
use super::legacy_signatures::verify_masked_alignment;
use super::preallocated::verify_preallocated_intrinsic;
use super::vectors::verify_vector_intrinsic;
use crate::validity::CheckResult;
use crate::validity::constants::strip_pointer_casts;
use crate::validity::md_queries::is_node;
use crate::validity::types::{TypePropertiesCache, get_element_count, get_scalar_size_in_bits};

pub fn visit_intrinsic_call(intrinsic: &IntrinsicCall, types: &mut TypePropertiesCache) -> CheckResult {
    let (context, result, version) = (intrinsic.context, &intrinsic.call.ty.result, intrinsic.version);
    let (function, layout) = (context.function, || context.module.data_layout());
    let verify_upper_bounds = |limits: &[u128]| {
        limits.iter().zip(1..).try_for_each(|(&limit, index)| intrinsic.require_at_most(index, limit))
    };
    match intrinsic.name {
        // With a size, any pointer is valid.
        "lifetime.start" | "lifetime.end" if intrinsic.arguments.len() == 1 => {
            let is_valid = intrinsic
                .get_constant(0)
                .is_some_and(|pointer| strip_pointer_casts(pointer).kind == ConstantKind::Poison)
                || intrinsic.get_defining_inst(0).is_some_and(|pointer| pointer.opcode == Opcode::Alloca)
                || intrinsic.get_defining_intrinsic(0) == Some("llvm.structured.alloca");
            intrinsic.require_of_argument(is_valid, 0, "must be an `alloca` or `poison`")
        }
        "memcpy" | "memmove" | "memset" | "fmuladd" | "dbg.value" | "dbg.declare" => Ok(()),
        "assume" => verify_assume(intrinsic),
        "threadlocal.address" if version.verifies_threadlocal_address() => {
            let is_thread_local = matches!(
                intrinsic.get_constant(0).map(strip_pointer_casts),
                Some(Constant { kind: ConstantKind::Global(reference), ty })
                    if ty == intrinsic.get_type(0) && reference.global.as_ref().is_none_or(|global| global.thread_local)
            );
            intrinsic.require_of_argument(is_thread_local, 0, "must be a `thread_local` global")
        }
        "thread.pointer" if version.verifies_thread_pointer() => intrinsic.require_of_call(
            result.address_space() == Some(layout().globals_address_space),
            "must return a pointer in the default globals address space",
        ),
        "sponentry" if version.verifies_sponentry() => intrinsic.require_of_call(
            result.address_space() == Some(layout().alloca_address_space),
            "must return a pointer in the `alloca` address space",
        ),
        "get.dynamic.area.offset" if version.verifies_dynamic_area_offset() => {
            let expected = Type::Integer(layout().get_pointer_size_in_bits(layout().alloca_address_space));
            intrinsic.require_of_call(
                *result == expected,
                format_args!("must return `{expected}`, the pointer width of the `alloca` address space"),
            )
        }
        "va_start" if version.verifies_va_start() => {
            intrinsic.require_of_call(function.signature().ty.variadic, "can be called only in a variadic function")
        }
        "bswap" => intrinsic.require_of_argument(
            get_scalar_size_in_bits(result).is_some_and(|bits| bits % 16 == 0),
            0,
            "must have an even number of bytes",
        ),
        "scmp" | "ucmp" => {
            intrinsic.require_of_call(
                get_scalar_size_in_bits(result) >= Some(2),
                "must return integers of at least 2 bits",
            )?;
            intrinsic.require_result_element_count(0)
        }
        "lrint" | "llrint" => verify_integer_rounding(intrinsic, version.has_vector_lrint()),
        "lround" | "llround" => verify_integer_rounding(intrinsic, version.has_vector_lround()),
        "is.fpclass" | "vp.is.fpclass" => intrinsic.require_at_most(1, 0x3FF),
        "prefetch" if version.verifies_prefetch_cache_type() => verify_upper_bounds(&[1, 3, 1]),
        "prefetch" => verify_upper_bounds(&[1, 3]),
        "aarch64.prefetch" => verify_upper_bounds(&[1, 3, 1, 1]),
        "aarch64.range.prefetch" => verify_upper_bounds(&[1, 1]),
        "ptrauth.auth.with.pc.and.resign" => verify_upper_bounds(&[1]),
        name if name.starts_with("nvvm.fence.proxy.tensormap_generic.acquire.") => {
            intrinsic.require_of_argument(intrinsic.get_unsigned(1) == Some(128), 1, "must be the size 128")
        }
        "nvvm.setmaxnreg.inc.sync.aligned.u32" | "nvvm.setmaxnreg.dec.sync.aligned.u32" => intrinsic
            .require_of_argument(
                intrinsic.get_unsigned(0).is_some_and(|count| count.is_multiple_of(8) && (24..=256).contains(&count)),
                0,
                "must be a multiple of 8 from 24 to 256",
            ),
        "masked.load" | "masked.gather" | "masked.store" | "masked.scatter" if intrinsic.arguments.len() == 4 => {
            verify_masked_alignment(intrinsic)
        }
        "smul.fix" | "smul.fix.sat" | "sdiv.fix" | "sdiv.fix.sat" | "umul.fix" | "umul.fix.sat" | "udiv.fix"
        | "udiv.fix.sat" => intrinsic.require_at_most(
            2,
            u128::from(get_scalar_size_in_bits(result).unwrap_or(1))
                .saturating_sub(intrinsic.name.starts_with('s').into()),
        ),
        "invariant.start" => intrinsic.require_of_argument(
            intrinsic.get_constant(0).and_then(|size| size.as_integer()) >= Some(-1),
            0,
            "must be a non-negative size or -1",
        ),
        "fptrunc.round" => verify_static_rounding_mode(intrinsic, 1),
        "convert.from.arbitrary.fp" => verify_arbitrary_fp_conversion(intrinsic, intrinsic.get_type(0), result),
        "convert.to.arbitrary.fp" => {
            verify_arbitrary_fp_conversion(intrinsic, result, intrinsic.get_type(0))?;
            verify_static_rounding_mode(intrinsic, 2)
        }
        "ptrmask" if version.verifies_ptrmask() => {
            let Some(address_space) = intrinsic.get_type(0).address_space() else {
                return intrinsic.require_of_argument(false, 0, "must be a pointer or a vector of pointers");
            };
            intrinsic.require_of_argument(
                get_element_count(intrinsic.get_type(0)) == get_element_count(intrinsic.get_type(1)),
                1,
                "must have the same element count as the pointer argument",
            )?;
            let bits = layout().get_index_size_in_bits(address_space);
            intrinsic.require_of_argument(
                get_scalar_size_in_bits(intrinsic.get_type(1)) == Some(bits),
                1,
                format_args!("must have {bits} bits, the pointer's index width"),
            )
        }
        "experimental.memset.pattern" => {
            intrinsic.require_of_argument(types.is_sized(intrinsic.get_type(1)), 1, "must have a sized type")
        }
        "memcpy.element.unordered.atomic" | "memmove.element.unordered.atomic" | "memset.element.unordered.atomic" => {
            verify_atomic_mem_intrinsic(intrinsic)
        }
        "stackprotector" => {
            intrinsic.require_of_argument(find_alloca(intrinsic, 1).is_some(), 1, "must be an `alloca`")
        }
        "init.trampoline" => intrinsic.require_of_argument(
            intrinsic.get_global(1).is_some_and(|global| matches!(global.kind, GlobalKind::Function(_))),
            1,
            "must be a function",
        ),
        "localrecover" => intrinsic.require_of_argument(
            intrinsic.get_global(0).is_some_and(|global| global.is_definition && global.signature().is_some()),
            0,
            "must be a function defined in this module",
        ),
        "localescape" => verify_local_escape(intrinsic),
        "eh.exceptioncode" | "eh.exceptionpointer" => intrinsic.require_of_argument(
            intrinsic.get_defining_inst(0).is_some_and(|pad| pad.opcode == Opcode::CatchPad),
            0,
            "must be a `catchpad`",
        ),
        "callbr.landingpad" => verify_callbr_landing_pad(intrinsic),
        "reloc.none" => {
            intrinsic.require_of_argument(intrinsic.get_metadata_string(0).is_some(), 0, "must be a metadata string")
        }
        "write_volatile_register" => intrinsic.require_string_node(0),
        "structured.gep" => verify_structured_gep(intrinsic),
        "structured.alloca" => intrinsic.require_of_call(
            intrinsic.call.attributes.result.has_attribute(Keyword::Elementtype),
            "requires `elementtype` on its return value",
        ),
        "experimental.patchpoint" if intrinsic.call.convention.keyword() == Some(Keyword::Anyregcc) => intrinsic
            .require_of_call(
                *result != Type::Void && !result.is_aggregate(),
                "must return a single value with the `anyregcc` calling convention",
            ),
        "experimental.guard" => intrinsic.require_of_call(
            intrinsic.call.get_operand_bundle("deopt").is_some(),
            "must have a `deopt` operand bundle",
        ),
        "experimental.deoptimize" => verify_deoptimize(intrinsic),
        "experimental.noalias.scope.decl" => {
            intrinsic.require_single_operand(0, is_node, "must be a scope list with exactly one scope")
        }
        "aarch64.ldaxr" | "aarch64.ldxr" | "aarch64.stlxr" | "aarch64.stxr" | "arm.ldaex" | "arm.ldrex"
        | "arm.stlex" | "arm.strex"
            if !version.verifies_element_types() =>
        {
            Ok(())
        }
        "preserve.array.access.index"
        | "preserve.struct.access.index"
        | "aarch64.ldaxr"
        | "aarch64.ldxr"
        | "arm.ldaex"
        | "arm.ldrex" => verify_element_type_attr(intrinsic, 0),
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => verify_element_type_attr(intrinsic, 1),
        name if name.starts_with("gc") || name.starts_with("experimental.gc.") => verify_gc_intrinsic(intrinsic),
        name if name.starts_with("coro.") => verify_coro_intrinsic(intrinsic),
        name if name.starts_with("call.preallocated.") => verify_preallocated_intrinsic(intrinsic),
        name if let Some(name) = name.strip_prefix("amdgcn.") => verify_amdgpu_intrinsic(intrinsic, name),
        name if let Some(operation) = name.strip_prefix("experimental.constrained.") => {
            visit_constrained_fp_intrinsic(intrinsic, operation)
        }
        _ => verify_vector_intrinsic(intrinsic),
    }
}

fn verify_local_escape(intrinsic: &IntrinsicCall) -> CheckResult {
    let (context, function) = (intrinsic.context, intrinsic.context.function);
    intrinsic.require_of_call(function.entry() == Some(context.inst.block), "must be in the entry block")?;
    let is_static = |alloca: InstId| {
        function[alloca].block == context.inst.block
            && !function[alloca].flags.contains(irlens_ir::Flags::INALLOCA)
            && function.get_operands(alloca).iter().all(|count| function.get_constant_int(count.value).is_some())
    };
    (0..intrinsic.arguments.len()).try_for_each(|index| {
        let is_null = intrinsic.get_constant(index).is_some_and(|constant| constant.kind == ConstantKind::Null);
        intrinsic.require_of_argument(
            is_null || find_alloca(intrinsic, index).is_some_and(is_static),
            index,
            "must be a static `alloca`",
        )
    })?;
    if let Some(second) =
        context.iter_next_non_debug_insts().find(|&next| function[next].intrinsic_name() == Some("llvm.localescape"))
    {
        fail!(INTRINSIC, function[second].opcode_span, "a function can call `llvm.localescape` only once");
    }
    Ok(())
}

fn verify_callbr_landing_pad(intrinsic: &IntrinsicCall) -> CheckResult {
    let (context, function, block) = (intrinsic.context, intrinsic.context.function, intrinsic.context.inst.block);
    let Some(callbr) = intrinsic.get_defining_inst(0).filter(|inst| inst.opcode == Opcode::CallBr) else {
        return intrinsic.require_of_argument(false, 0, "must be the result of a `callbr`");
    };
    let successors = context.analyses.cfg().get_successors(callbr.block);
    let is_indirect_destination = context.analyses.cfg().get_unique_predecessor(block) == Some(callbr.block)
        && successors.iter().skip(1).any(|&successor| successor == block);
    intrinsic.require_of_call(
        is_indirect_destination || function.is_incomplete,
        "must be in an indirect destination of its `callbr` that has no other predecessor",
    )?;
    let first = function[block].insts.iter().find(|&&inst| !function[inst].is_debug());
    intrinsic.require_of_call(first == Some(&context.id), "must be the first instruction of its block")
}

fn verify_structured_gep(intrinsic: &IntrinsicCall) -> CheckResult {
    verify_element_type_attr(intrinsic, 0)?;
    let mut indexed =
        intrinsic.call.attributes.get_param_attrs(0).get_type(Keyword::Elementtype).cloned().unwrap_or(Type::Unknown);
    for index in 1..intrinsic.arguments.len() {
        intrinsic.require_of_argument(intrinsic.get_type(index).is_integer(), index, "must be an integer index")?;
        let element = match &indexed {
            Type::Unknown => return Ok(()),
            Type::Array(array) => Some(array.element.clone()),
            Type::Vector(vector) => Some(vector.element.clone()),
            other => intrinsic
                .context
                .module
                .get_struct_type(other)
                .and_then(|body| body.fields.get(usize::try_from(intrinsic.get_unsigned(index)?).ok()?).cloned()),
        };
        intrinsic.require_of_argument(
            element.is_some(),
            index,
            format_args!("is not a valid index into `{indexed}`"),
        )?;
        indexed = element.unwrap_or(Type::Unknown);
    }
    Ok(())
}

fn verify_atomic_mem_intrinsic(intrinsic: &IntrinsicCall) -> CheckResult {
    let size = intrinsic.get_unsigned(3).unwrap_or(1);
    intrinsic.require_of_argument(size.is_power_of_two(), 3, "(the element size) must be a power of two")?;
    (0..2).filter(|&index| intrinsic.get_type(index).is_pointer()).try_for_each(|index| {
        let is_aligned = intrinsic
            .call
            .attributes
            .get_param_attrs(index)
            .get_integer(Keyword::Align)
            .is_some_and(|align| u128::from(align) >= size);
        intrinsic.require_of_argument(is_aligned, index, "must have an `align` of at least the element size")
    })
}

fn verify_deoptimize(intrinsic: &IntrinsicCall) -> CheckResult {
    let (context, function, result) = (intrinsic.context, intrinsic.context.function, &intrinsic.call.ty.result);
    intrinsic
        .require_of_call(intrinsic.call.get_operand_bundle("deopt").is_some(), "must have a `deopt` operand bundle")?;
    intrinsic.require_of_call(*result == function.signature().ty.result, "must have the return type of its caller")?;
    let returns_result = |next: InstId| {
        function[next].opcode == Opcode::Ret
            && (*result == Type::Void
                || function.as_return(next).and_then(|ret| ret.return_value()) == Some(Value::Inst(context.id)))
    };
    intrinsic.require_of_call(
        context.iter_next_non_debug_insts().next().is_none_or(returns_result),
        "must be followed by a `ret` of its result",
    )
}
