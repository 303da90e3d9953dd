//! Instruction simplification: finds a constant or an existing value that can replace an instruction, without creating
//! instructions. It folds integer constants and applies the basic algebraic identities.

use std::cmp::Ordering;

use irlens_ir::{BinaryOperator, BlockId, ConstantKind, Function, ICmpInst, InstId, Keyword, Opcode, Type, Value};

use super::predicate::{OrderingSet, is_signed_predicate};
use crate::DominatorTree;
use crate::memory::may_trap;

/// The context of a simplification. It is a trait so that a transform that is changing edges can find predecessors
/// through its use lists, instead of rebuilding the CFG for each query.
pub trait SimplifyQuery {
    fn function(&self) -> &Function;
    fn dominator_tree(&self) -> &DominatorTree;
    /// The predecessor of `block`, if it has exactly one incoming edge.
    fn get_single_predecessor(&self, block: BlockId) -> Option<BlockId>;
    /// Whether `value`, the single incoming value of `phi`, has the same meaning at the phi.
    fn can_replace_phi(&self, value: Value, phi: InstId) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SimplifiedValue {
    Existing(Value),
    /// A constant of the instruction's type, which the caller truncates and interns.
    Integer(i128),
}

/// An integer constant of at most 128 bits, in both interpretations.
#[derive(Clone, Copy)]
struct ConstantInt {
    signed: i128,
    unsigned: u128,
    bits: u32,
}

pub fn simplify_instruction(query: &impl SimplifyQuery, inst: InstId) -> Option<SimplifiedValue> {
    use SimplifiedValue::{Existing, Integer};
    let function = query.function();
    let ty = &function[inst].ty;
    let match_cast_source = || match_constant_int(function, function.as_cast(inst)?.source());
    let simplified = match function[inst].opcode {
        Opcode::Phi => Existing(simplify_phi(query, inst)?),
        Opcode::ICmp if *ty == Type::I1 => Integer(simplify_icmp(query, function.as_icmp(inst)?)?.into()),
        Opcode::Select => {
            let select = function.as_select(inst)?;
            Existing(match function.get_constant_int(select.condition()) {
                Some(0) => select.false_value(),
                Some(_) => select.true_value(),
                None => Some(select.true_value()).filter(|&value| value == select.false_value())?,
            })
        }
        Opcode::Trunc | Opcode::SExt => Integer(match_cast_source()?.signed),
        Opcode::ZExt => Integer(match_cast_source()?.unsigned.try_into().ok()?),
        Opcode::Freeze => {
            let operand = function.as_unary(inst)?.operand();
            match_constant_int(function, operand).map(|_| Existing(operand))?
        }
        Opcode::GetElementPtr => {
            let gep = function.as_gep(inst)?;
            let is_identity =
                gep.has_all_zero_indices() && function.get_type(gep.pointer_operand()).has_same_syntax(ty);
            is_identity.then_some(Existing(gep.pointer_operand()))?
        }
        _ if ty.is_integer() => simplify_binary_operator(function, function.as_binary_operator(inst)?)?,
        _ => return None,
    };
    (simplified != Existing(Value::Inst(inst))).then_some(simplified)
}

/// The single value that `phi` merges. An incoming `undef` is ignored if that value dominates `phi` and is not poison.
pub fn simplify_phi(query: &impl SimplifyQuery, phi: InstId) -> Option<Value> {
    let function = query.function();
    let get_kind = |value| function.get_constant(value).map(|constant| &constant.kind);
    let is_undef_or_poison = |value| matches!(get_kind(value), Some(ConstantKind::Undef | ConstantKind::Poison));
    let iter_values = || function.iter_incoming(phi).map(|(value, _)| value).filter(|&value| value != Value::Inst(phi));
    let Some(common_value) = iter_values().find(|&value| !is_undef_or_poison(value)) else {
        return iter_values().min_by_key(|&value| get_kind(value) == Some(&ConstantKind::Poison));
    };
    if iter_values().any(|value| value != common_value && !is_undef_or_poison(value))
        || !query.can_replace_phi(common_value, phi)
    {
        return None;
    }
    if !iter_values().any(is_undef_or_poison) {
        return Some(common_value);
    }
    // A constant that may trap must be evaluated only on its own incoming edges.
    if may_trap(function, common_value) {
        return None;
    }
    let has_undef = iter_values().any(|value| get_kind(value) == Some(&ConstantKind::Undef));
    let is_not_poison = match common_value {
        Value::Arg(arg) => {
            function.signature().attributes.get_param_attrs(arg.as_u32() as usize).has_attribute(Keyword::Noundef)
        }
        Value::Inst(inst) => matches!(function[inst].opcode, Opcode::Alloca | Opcode::Freeze),
        _ => function.get_constant(common_value).is_some_and(|constant| constant.operands().is_empty()),
    };
    let dominates_phi = |inst: InstId| {
        !function[inst].opcode.is_terminator()
            && query.dominator_tree().strictly_dominates(function[inst].block, function[phi].block)
    };
    ((is_not_poison || !has_undef) && common_value.as_inst().is_none_or(dominates_phi)).then_some(common_value)
}

fn match_constant_int(function: &Function, value: Value) -> Option<ConstantInt> {
    let constant = function.get_constant(value)?;
    let Type::Integer(bits @ ..=128) = constant.ty else { return None };
    Some(ConstantInt { signed: constant.as_integer()?, unsigned: constant.as_unsigned()?, bits })
}

fn simplify_icmp(query: &impl SimplifyQuery, compare: ICmpInst) -> Option<bool> {
    let (function, lhs, rhs) = (query.function(), compare.lhs(), compare.rhs());
    let is_signed = is_signed_predicate(compare.predicate());
    let is_unsigned_zero = |value| is_signed == Some(false) && function.get_constant_int(value) == Some(0);
    let possible = match (match_constant_int(function, lhs), match_constant_int(function, rhs)) {
        (Some(lhs), Some(rhs)) if is_signed == Some(true) => OrderingSet::from_ordering(lhs.signed.cmp(&rhs.signed)),
        (Some(lhs), Some(rhs)) => OrderingSet::from_ordering(lhs.unsigned.cmp(&rhs.unsigned)),
        _ if lhs == rhs => OrderingSet::from_ordering(Ordering::Equal),
        _ => {
            let mut implied = get_implied_orderings(query, compare).unwrap_or(OrderingSet::ALL);
            implied.less &= !is_unsigned_zero(rhs);
            implied.greater &= !is_unsigned_zero(lhs);
            implied
        }
    };
    possible.evaluate_predicate(compare.predicate())
}

/// The orderings of the operands of `compare` that are implied by the branch in the single predecessor of its block.
fn get_implied_orderings(query: &impl SimplifyQuery, compare: ICmpInst) -> Option<OrderingSet> {
    let (function, block) = (query.function(), compare.inst().block);
    let branch = function.as_cond_br(function.get_terminator(query.get_single_predecessor(block)?)?)?;
    let condition = function.as_icmp(branch.condition().as_inst()?)?;
    let mut implied = OrderingSet::from_predicate(condition.predicate())?;
    if branch.true_successor() != Some(block) {
        implied = implied.to_complement();
    }
    match (condition.lhs(), condition.rhs()) {
        operands if operands == (compare.lhs(), compare.rhs()) => {}
        operands if operands == (compare.rhs(), compare.lhs()) => implied = implied.to_swapped(),
        _ => return None,
    }
    let signedness = is_signed_predicate(condition.predicate()).zip(is_signed_predicate(compare.predicate()));
    signedness.is_none_or(|(lhs, rhs)| lhs == rhs).then_some(implied)
}

fn simplify_binary_operator(function: &Function, operator: BinaryOperator) -> Option<SimplifiedValue> {
    use Opcode::*;
    let (opcode, mut lhs, mut rhs) = (operator.opcode(), operator.lhs(), operator.rhs());
    match (match_constant_int(function, lhs), match_constant_int(function, rhs)) {
        (Some(lhs), Some(rhs)) => return fold_binary_operator(opcode, lhs, rhs).map(SimplifiedValue::Integer),
        (Some(_), None) if opcode.is_commutative() => std::mem::swap(&mut lhs, &mut rhs),
        _ => {}
    }
    Some(SimplifiedValue::Existing(match (opcode, function.get_constant_int(lhs), function.get_constant_int(rhs)) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul | UDiv | SDiv, _, Some(1)) => lhs,
        (And, _, Some(-1)) | (Shl | LShr | AShr | UDiv | SDiv | URem | SRem, Some(0), _) => lhs,
        (Mul | And, _, Some(0)) | (Or, _, Some(-1)) => rhs,
        (And | Or, ..) if lhs == rhs => lhs,
        (Sub | Xor, ..) if lhs == rhs => return Some(SimplifiedValue::Integer(0)),
        _ => return None,
    }))
}

/// Flags are ignored: where one makes the result poison, the wrapped value is a valid refinement.
fn fold_binary_operator(opcode: Opcode, lhs: ConstantInt, rhs: ConstantInt) -> Option<i128> {
    let shift = u32::try_from(rhs.unsigned).ok().filter(|&shift| shift < lhs.bits);
    Some(match opcode {
        Opcode::Add => lhs.signed.wrapping_add(rhs.signed),
        Opcode::Sub => lhs.signed.wrapping_sub(rhs.signed),
        Opcode::Mul => lhs.signed.wrapping_mul(rhs.signed),
        Opcode::And => lhs.signed & rhs.signed,
        Opcode::Or => lhs.signed | rhs.signed,
        Opcode::Xor => lhs.signed ^ rhs.signed,
        Opcode::Shl => lhs.signed << shift?,
        Opcode::LShr => (lhs.unsigned >> shift?) as i128,
        Opcode::AShr => lhs.signed >> shift?,
        Opcode::UDiv => lhs.unsigned.checked_div(rhs.unsigned)? as i128,
        Opcode::URem => lhs.unsigned.checked_rem(rhs.unsigned)? as i128,
        Opcode::SDiv => lhs.signed.checked_div(rhs.signed)?,
        Opcode::SRem => lhs.signed.checked_rem(rhs.signed)?,
        _ => return None,
    })
}
