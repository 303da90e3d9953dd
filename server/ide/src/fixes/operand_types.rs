//! Corrects the type annotation of an operand, or casts the value to that type.

use std::collections::BTreeMap;

use irlens_ir::{Finding, Function, InstId, Opcode, Operand, Span, Type};

use super::FixCandidate;
use super::text::{UniqueNameGenerator, create_replacement, format_indented_newline};
use irlens_db::ItemView;

const MAX_CANDIDATE_TYPES: usize = 4;

pub(super) fn propose_type_fixes(item: &ItemView, finding: &Finding) -> Vec<FixCandidate> {
    let Some(function) = item.function() else { return Vec::new() };
    let Some(inst) = function.find_inst_at(finding.span.start) else { return Vec::new() };
    let mut operands = function.get_all_operands(inst).iter().enumerate();
    let found = operands.find(|(_, operand)| finding.span.contains_span(operand.span) && !operand.type_span.is_empty());
    let Some((index, operand)) = found.filter(|(_, operand)| operand.ty != Type::Label) else { return Vec::new() };
    let mut types: Vec<Type> = Vec::new();
    for ty in collect_candidate_types(&function, inst, index, operand) {
        if ty.conflicts_with(&operand.ty) && !matches!(ty, Type::Void | Type::Label) && !types.contains(&ty) {
            types.push(ty);
        }
    }
    let candidates = types.into_iter().take(MAX_CANDIDATE_TYPES).map(|ty| {
        FixCandidate::new(
            format!("Change the type to {ty}"),
            vec![create_replacement(operand.type_span, ty.to_string())],
        )
    });
    candidates.chain(propose_casts(&function, operand)).collect()
}

/// The casts are speculative, because the intended conversion is unknown.
fn propose_casts(function: &Function, operand: &Operand) -> Vec<FixCandidate> {
    let actual = function.get_type(operand.value);
    let (opcodes, stem): (&[Opcode], _) = match (actual.scalar_type(), operand.ty.scalar_type()) {
        (Type::Integer(from), Type::Integer(to)) if from < to => (&[Opcode::ZExt, Opcode::SExt], "wide"),
        (Type::Integer(from), Type::Integer(to)) if from > to => (&[Opcode::Trunc], "narrow"),
        _ => return Vec::new(),
    };
    let value = function.format_value(operand.value);
    // One finding represents all uses with this type.
    let Some(uses) = find_cast_positions(function, operand) else { return Vec::new() };
    let cast = |opcode: &Opcode| {
        let (mut names, mut edits) = (UniqueNameGenerator::new(function), Vec::new());
        for (&start, spans) in &uses {
            let name = names.generate_name(stem);
            let line = format!("{name} = {opcode} {actual} {value} to {}", operand.ty);
            edits.push(create_replacement(
                Span::empty_at(start),
                [line.into_bytes(), format_indented_newline(&function.text, start)].concat(),
            ));
            edits.extend(spans.iter().map(|&span| create_replacement(span, name.as_str())));
        }
        edits.sort_by_key(|edit| edit.span.start);
        FixCandidate {
            is_speculative: true,
            ..FixCandidate::new(format!("Insert a `{opcode}` to {}", operand.ty), edits)
        }
    };
    opcodes.iter().map(cast).collect()
}

/// Groups the uses with the value and type of `operand` by the insertion offset of their cast: before the user, or for
/// a phi before the terminator of the incoming block. Returns `None` if a cast cannot be inserted there.
fn find_cast_positions(function: &Function, operand: &Operand) -> Option<BTreeMap<u32, Vec<Span>>> {
    let mut positions = BTreeMap::<u32, Vec<Span>>::new();
    for user in function.all_insts() {
        let operands = function.get_operands(user);
        for (index, used) in operands.iter().enumerate() {
            if used.value != operand.value || used.ty != operand.ty {
                continue;
            }
            let insert_before = match function.as_phi(user) {
                Some(phi) => function.get_terminator(phi.get_incoming_block_for_operand(index)?)?,
                None => user,
            };
            let is_eh_pad =
                matches!(function[insert_before].opcode, Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad);
            if is_eh_pad || operand.value.as_inst() == Some(insert_before) {
                return None;
            }
            positions.entry(function[insert_before].span.start).or_default().push(used.span);
        }
    }
    Some(positions)
}

/// A named value has the type of its definition. A literal can have any type that the instruction expects.
fn collect_candidate_types(function: &Function, id: InstId, index: usize, operand: &Operand) -> Vec<Type> {
    let (inst, siblings) = (&function[id], function.get_operands(id).iter().take(MAX_CANDIDATE_TYPES));
    match (function.get_constant(operand.value).map(|constant| constant.as_global()), inst.call()) {
        (None, _) => vec![function.get_type(operand.value).clone()],
        (Some(Some(global)), _) if operand.ty.pointee().is_some() => {
            vec![global.value_type.clone().into_typed_pointer(global.address_space)]
        }
        (Some(Some(global)), _) => vec![Type::new_pointer(global.address_space)],
        (_, Some(call)) => {
            let declared = call.callee.as_ref().and_then(|callee| Some(&callee.signature()?.ty));
            let parameters =
                declared.into_iter().chain([&call.ty]).filter_map(|ty| ty.parameters.get(index.checked_sub(1)?));
            parameters.chain([&call.ty.result]).cloned().collect()
        }
        _ if inst.opcode == Opcode::Ret => vec![function.signature().ty.result.clone()],
        _ if inst.opcode == Opcode::GetElementPtr => vec![Type::I32],
        _ => siblings.map(|sibling| sibling.ty.scalar_type().clone()).chain([Type::I1]).collect(),
    }
}
