//! Decides whether instructions perform the same operation, and compares their operands.

use irlens_analysis::Preservation;
use irlens_ir::{Attributes, BlockId, Call, Flags, Function, InstId, Keyword, Operand, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// One instruction from each of several blocks.
pub type InstGroup = SmallVec<InstId, 2>;

/// The flags that merging can drop. All other flags change the semantics, and must be equal.
const MERGEABLE_FLAGS: Flags = Flags::NUW
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NNEG)
    .union(Flags::SAMESIGN)
    .union(Flags::INBOUNDS)
    .union(Flags::NUSW)
    .union(Flags::FAST)
    .union(Flags::TAIL)
    .union(Flags::MUSTTAIL)
    .union(Flags::NOTAIL);

/// Whether one instruction could replace both, given equal operands. The caller checks operand bundles and tail call
/// markers, because it reports rules about them.
pub fn is_same_operation(function: &Function, lhs: InstId, rhs: InstId) -> bool {
    let (lhs_data, rhs_data) = (&function[lhs], &function[rhs]);
    lhs_data.opcode == rhs_data.opcode
        && match (lhs_data.call(), rhs_data.call()) {
            (Some(lhs_call), Some(rhs_call)) => is_same_call(lhs_call, rhs_call),
            _ => lhs_data.data == rhs_data.data,
        }
        && have_same_types(function, lhs, rhs)
        && have_same_flags_and_ordering(function, lhs, rhs)
}

/// The part of [`is_same_operation`] that also holds for compares with swapped predicates.
pub fn have_same_flags_and_ordering(function: &Function, lhs: InstId, rhs: InstId) -> bool {
    function[lhs].flags - MERGEABLE_FLAGS == function[rhs].flags - MERGEABLE_FLAGS
}

fn have_same_types(function: &Function, lhs: InstId, rhs: InstId) -> bool {
    let is_same_type =
        |lhs: &Type, rhs: &Type| if function.has_typed_pointers { lhs.has_same_syntax(rhs) } else { lhs == rhs };
    let (lhs_operands, rhs_operands) = (get_non_bundle_operands(function, lhs), get_non_bundle_operands(function, rhs));
    is_same_type(&function[lhs].ty, &function[rhs].ty)
        && lhs_operands.len() == rhs_operands.len()
        && lhs_operands.iter().zip(rhs_operands).all(|(lhs, rhs)| is_same_type(&lhs.ty, &rhs.ty))
}

/// The operands that precede a call's operand bundles.
pub fn get_non_bundle_operands(function: &Function, inst: InstId) -> &[Operand] {
    let operands = function.get_operands(inst);
    function[inst].call().and_then(|call| operands.get(..=call.argument_count as usize)).unwrap_or(operands)
}

/// Whether the bundles have the same tags, and operands of the same types.
pub fn have_same_bundle_schema(function: &Function, lhs: InstId, rhs: InstId) -> bool {
    let iter_bundles = |inst: InstId| {
        let bundles = function[inst].call().into_iter().flat_map(|call| &call.bundles);
        bundles.map(|bundle| (&bundle.tag, &bundle.operands))
    };
    let iter_types = |inst| function.get_operands(inst).iter().map(|operand| &operand.ty);
    iter_bundles(lhs).eq(iter_bundles(rhs)) && iter_types(lhs).eq(iter_types(rhs))
}

pub fn is_tail_call(function: &Function, inst: InstId) -> bool {
    function[inst].flags.intersects(Flags::TAIL | Flags::MUSTTAIL)
}

/// Whether two operands are the same value after `get_representative` is applied. Inline metadata is not interned, so
/// it is compared by content.
pub fn is_same_value(function: &Function, lhs: Value, rhs: Value, get_representative: impl Fn(Value) -> Value) -> bool {
    match (lhs, rhs) {
        (Value::Const(lhs_id), Value::Const(rhs_id)) => {
            lhs_id == rhs_id || function[lhs_id].ty == Type::Metadata && function[lhs_id] == function[rhs_id]
        }
        _ => get_representative(lhs) == get_representative(rhs),
    }
}

/// The operand at `index` of each instruction of `group`.
pub fn iter_operand_values(function: &Function, group: &[InstId], index: usize) -> impl Iterator<Item = Value> {
    group.iter().map(move |&inst| function.get_operand(inst, index))
}

/// The indices of the operands that differ within `group`, except for the destinations of an `invoke`.
pub fn iter_differing_operands(function: &Function, group: &[InstId]) -> impl Iterator<Item = usize> {
    let operand_count =
        function[group[0]].call().map_or(function.get_operands(group[0]).len(), |call| call.destinations_start());
    let iter_wrapped = |inst| function.get_wrapped_operands(inst).iter().map(|operand| operand.value);
    (0..operand_count).filter(move |&index| {
        let first = function.get_operand(group[0], index);
        group[1..].iter().any(|&other| {
            !is_same_value(function, first, function.get_operand(other, index), |value| value)
                || *function.get_type(first) == Type::Metadata && !iter_wrapped(group[0]).eq(iter_wrapped(other))
        })
    })
}

/// Each phi of `block`, with its incoming value from each of `predecessors`.
pub fn collect_incoming_values(
    function: &Function,
    block: BlockId,
    predecessors: &[BlockId],
) -> Vec<(InstId, Vec<Value>)> {
    let indices: FxHashMap<BlockId, usize> = predecessors.iter().copied().zip(0..).collect();
    let collect_values = |phi| {
        let mut values = vec![Value::Missing; predecessors.len()];
        for (value, predecessor) in function.iter_incoming(phi) {
            if let Some(&index) = indices.get(&predecessor) {
                values[index] = value;
            }
        }
        (phi, values)
    };
    function.iter_phis(block).map(collect_values).collect()
}

fn is_same_call(lhs: &Call, rhs: &Call) -> bool {
    let (lhs_attributes, rhs_attributes) = (&lhs.attributes, &rhs.attributes);
    let needs_align = || lhs.callee.as_ref().is_some_and(|callee| needs_alignment(&callee.name));
    lhs.callee.as_ref().map(|callee| &callee.name) == rhs.callee.as_ref().map(|callee| &callee.name)
        && lhs.ty == rhs.ty
        && lhs.convention == rhs.convention
        && can_intersect(&lhs_attributes.function, &rhs_attributes.function, || false)
        && can_intersect(&lhs_attributes.result, &rhs_attributes.result, || false)
        && (0..lhs_attributes.parameters.len().max(rhs_attributes.parameters.len())).all(|index| {
            can_intersect(lhs_attributes.get_param_attrs(index), rhs_attributes.get_param_attrs(index), needs_align)
        })
}

/// Whether `callee` rejects a pointer argument without `align`, or assumes the ABI alignment for it.
fn needs_alignment(callee: &str) -> bool {
    callee.strip_prefix("llvm.").is_some_and(|name| {
        ["vp.", "experimental.vp.", "matrix."].iter().any(|family| name.starts_with(family))
            || name.contains(".element.unordered.atomic")
    })
}

/// Whether the sets are equal in all attributes that merging must not drop.
fn can_intersect(lhs: &Attributes, rhs: &Attributes, needs_align: impl Fn() -> bool) -> bool {
    let are_required_attributes_in = |subset: &Attributes, superset: &Attributes| {
        // The alignment of a `byval` argument is that of the copy, and therefore part of the ABI.
        let is_required = |kind| {
            !Preservation::from_attribute_kind(kind).may_differ_in_merge()
                || kind == Keyword::Align && (subset.has_attribute(Keyword::Byval) || needs_align())
        };
        let mut required = subset.iter().filter(|attribute| is_required(attribute.kind));
        required
            .all(|attribute| superset.get_attribute(attribute.kind).is_some_and(|other| other.value == attribute.value))
            && subset.strings().all(|attribute| {
                superset.strings().any(|other| other.key == attribute.key && other.value == attribute.value)
            })
    };
    are_required_attributes_in(lhs, rhs) && are_required_attributes_in(rhs, lhs)
}
