//! The checks for merging a group of instructions, with phis for the operands that differ.

use irlens_analysis::{FunctionAnalyses, MetadataConflict};
use irlens_ir::{BlockId, ConstantKind, Flags, Function, InlineAsm, InstData, InstId, Keyword, Opcode, Type, Value};

use super::plan::{FixedOperandKind, SinkBlockerKind};
use crate::utils::simplify_cfg::{
    CfgView, find_call_with_attribute, find_returns_twice, have_same_bundle_schema, is_same_operation, is_tail_call,
    is_uniform_branch, iter_differing_operands,
};
use irlens_rewrite::{is_cycle_heart, is_token_like};

/// Whether the instructions differ at most in operands. Direct calls are never merged into an indirect call.
pub fn are_identical_up_to_operands(function: &Function, lhs: InstId, rhs: InstId) -> bool {
    let is_direct = |callee| function.get_constant(callee).is_some();
    is_same_operation(function, lhs, rhs)
        && have_same_bundle_schema(function, lhs, rhs)
        && is_tail_call(function, lhs) == is_tail_call(function, rhs)
        && function.as_call_base(lhs).zip(function.as_call_base(rhs)).is_none_or(|(lhs, rhs)| {
            lhs.called_operand() == rhs.called_operand()
                || !is_direct(lhs.called_operand()) && !is_direct(rhs.called_operand())
        })
}

/// All blockers of merging `group`, whose instructions must be identical up to operands.
pub fn find_blockers(analyses: &FunctionAnalyses, cfg: &impl CfgView, group: &[InstId]) -> Vec<SinkBlockerKind> {
    let function = analyses.function;
    let mut blockers = Vec::new();
    if is_token_like(&function[group[0]].ty) {
        blockers.push(SinkBlockerKind::TokenResult);
    }
    if let Some(first_call) = function.as_call_base(group[0]) {
        blockers.extend(find_call_with_attribute(analyses, group, Keyword::Nomerge).map(SinkBlockerKind::Nomerge));
        blockers.extend(find_returns_twice(analyses, group.iter().copied()).map(SinkBlockerKind::ReturnsTwice));
        if let Some(call) = find_call_with_attribute(analyses, group, Keyword::Convergent) {
            let branch = find_common_branch(function, cfg, group);
            // The meaning of a convergence token depends on its position in the CFG, and a cycle heart must be the
            // first convergent call of its block.
            let is_uniform = function[call].ty != Type::Token
                && branch.is_some_and(|branch| is_uniform_branch(function, branch))
                && !function.iter_successors(function[call].block).any(|successor| is_cycle_heart(function, successor));
            blockers.push(SinkBlockerKind::Convergent { call, branch, is_uniform });
        }
        if let Some(ConstantKind::InlineAsm(asm)) =
            function.get_constant(first_call.called_operand()).map(|callee| &callee.kind)
        {
            let needs_no_constant =
                iter_differing_operands(function, group).next().is_none() || has_only_variable_constraints(asm);
            blockers.push(SinkBlockerKind::InlineAsm { needs_no_constant });
        }
    }
    let conflict_if_unknown =
        || iter_differing_operands(function, group).next().map(|_| MetadataConflict::OperandsDiffer);
    blockers.extend(analyses.find_metadata_blocker(group, conflict_if_unknown).map(SinkBlockerKind::Metadata));
    let is_lifetime_marker = function[group[0]].intrinsic_name().is_some_and(|name| name.starts_with("llvm.lifetime."));
    blockers.extend(iter_differing_operands(function, group).filter_map(|index| {
        match &function.get_operands(group[0])[index].ty {
            ty if is_token_like(ty) => Some(SinkBlockerKind::TokenOperand(index)),
            ty if is_lifetime_marker => ty
                .is_pointer()
                .then_some(SinkBlockerKind::Lifetime(index))
                .or(Some(SinkBlockerKind::FixedOperand(index, FixedOperandKind::Immarg))),
            _ => group
                .iter()
                .find_map(|&inst| get_fixed_operand_kind(analyses, inst, index, group))
                .map(|kind| SinkBlockerKind::FixedOperand(index, kind)),
        }
    }));
    blockers
}

/// The terminator of the block that is the unique predecessor of each block of `group`.
fn find_common_branch(function: &Function, cfg: &impl CfgView, group: &[InstId]) -> Option<InstId> {
    let get_predecessor = |inst: InstId| -> Option<BlockId> { cfg.get_unique_predecessor(function[inst].block) };
    let predecessor = get_predecessor(group[0])
        .filter(|&predecessor| group.iter().all(|&inst| get_predecessor(inst) == Some(predecessor)))?;
    function
        .get_terminator(predecessor)
        .filter(|&branch| matches!(function[branch].opcode, Opcode::Br | Opcode::Switch))
}

/// Whether every constraint is a register, memory, a clobber or tied to another operand.
fn has_only_variable_constraints(asm: &InlineAsm) -> bool {
    asm.constraints.split(|&byte| byte == b',').all(|constraint| {
        let code =
            constraint.iter().position(|byte| !b"=&*~%".contains(byte)).map_or(&[][..], |start| &constraint[start..]);
        code.starts_with(b"{") && code.ends_with(b"}") || code.iter().all(|byte| b"rm0123456789".contains(byte))
    })
}

fn get_fixed_operand_kind(
    analyses: &FunctionAnalyses,
    inst: InstId,
    index: usize,
    group: &[InstId],
) -> Option<FixedOperandKind> {
    let function = analyses.function;
    let (data, value) = (&function[inst], function.get_operand(inst, index));
    let is_swifterror = match value {
        Value::Inst(alloca) => function[alloca].flags.contains(Flags::SWIFTERROR),
        Value::Arg(arg) => {
            function.signature().attributes.get_param_attrs(arg.as_u32() as usize).has_attribute(Keyword::Swifterror)
        }
        _ => false,
    };
    let requires_alloca =
        matches!(data.intrinsic_name(), Some("llvm.gcroot" | "llvm.stackprotector" | "llvm.localescape"));
    if *function.get_type(value) == Type::Metadata {
        return Some(FixedOperandKind::Metadata);
    } else if is_swifterror || requires_alloca {
        return Some(FixedOperandKind::SpecialAlloca);
    }
    let constant = function.get_constant(value)?;
    match &data.data {
        InstData::Call(call) if index > call.argument_count as usize => Some(FixedOperandKind::BundleConstant),
        InstData::Call(call) if index > 0 => {
            let is_immarg = analyses.get_call_site(inst)?.has_param_attribute(index - 1, Keyword::Immarg);
            // LLVM's cost model checks only the last instruction. An address or a variadic argument may have to stay
            // constant.
            let must_stay_constant = group.last() == Some(&inst)
                || constant.ty.is_pointer() && constant.kind != ConstantKind::Null
                || index > call.ty.parameters.len();
            is_immarg
                .then_some(FixedOperandKind::Immarg)
                .or((data.intrinsic().is_some() && must_stay_constant).then_some(FixedOperandKind::IntrinsicConstant))
        }
        InstData::Gep(source_type) if index > 1 => {
            let mut indexed_type = source_type.clone();
            for operand_index in 2..index {
                let field = function
                    .get_constant_int(function.get_operand(inst, operand_index))
                    .filter(|_| analyses.context.get_struct_type(&indexed_type).is_some());
                indexed_type = match &indexed_type {
                    Type::Array(array) => array.element.clone(),
                    Type::Vector(vector) => vector.element.clone(),
                    _ => {
                        match field.and_then(|field| analyses.context.get_type_at_index(&indexed_type, field as u64)) {
                            Some(member) => member,
                            None => return Some(FixedOperandKind::StructIndex),
                        }
                    }
                };
            }
            analyses.context.get_struct_type(&indexed_type).map(|_| FixedOperandKind::StructIndex)
        }
        _ => (data.opcode == Opcode::ShuffleVector && index == 2).then_some(FixedOperandKind::ShuffleMask),
    }
}
