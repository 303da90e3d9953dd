//! Infers the bodies of undefined struct types from the fields that a function accesses.

use std::collections::BTreeMap;

use irlens_ir::{CommaSeparated, Function, InstData, InstId, Name, Type, Value};
use rustc_hash::FxHashMap;

/// Larger field indices are treated as invalid.
const MAX_FIELDS: usize = 4096;
const MAX_NESTING_DEPTH: usize = 32;

#[derive(Default)]
pub(super) struct InferredStructs(FxHashMap<Name, InferredType>);

#[derive(Default)]
struct InferredType {
    ty: Option<Type>,
    /// Keyed by field index. All elements of an array use index 0.
    members: BTreeMap<usize, InferredType>,
    is_array: bool,
}

impl InferredStructs {
    pub(super) fn new(function: &Function) -> InferredStructs {
        let mut structs = InferredStructs::default();
        let accessed_types = collect_accessed_types(function);
        let use_types: FxHashMap<_, _> =
            function.operand_pool.iter().map(|operand| (operand.value, &operand.ty)).collect();
        let mut attribute_lists = vec![&function.signature().attributes];
        for id in function.all_insts() {
            let inst = &function[id];
            attribute_lists.extend(inst.call().map(|call| &call.attributes));
            let first_operand_type = function.get_operands(id).first().map_or(&Type::Unknown, |operand| &operand.ty);
            match &inst.data {
                InstData::Gep(source) if let Some(gep) = function.as_gep(id) => {
                    // The first index steps over whole objects and selects no member.
                    let indices = gep.indices().iter().skip(1);
                    let path =
                        indices.map(|index| function.get_constant_int(index.value).filter(|_| index.ty == Type::I32));
                    structs.record_access(source, path, accessed_types.get(&id).copied());
                }
                InstData::Indices(indices) => {
                    let inserted = function.get_operands(id).get(1).map(|value| &value.ty);
                    let member_type = inserted.or_else(|| use_types.get(&Value::Inst(id)).copied());
                    structs.record_access(
                        first_operand_type,
                        indices.iter().map(|&index| Some(index.into())),
                        member_type,
                    );
                }
                InstData::Alloca { allocated, .. } => structs.record_access(allocated, [].into_iter(), None),
                InstData::Access(_) => structs.record_access(
                    if function.as_load(id).is_some() { &inst.ty } else { first_operand_type },
                    [].into_iter(),
                    None,
                ),
                _ => {}
            }
        }
        for ty in function.operand_pool.iter().map(|operand| &operand.ty).chain(&function.signature().ty.parameters) {
            structs.record_access(ty, [].into_iter(), None);
        }
        for attribute in
            attribute_lists.into_iter().flat_map(|list| &list.parameters).flat_map(|set| set.inline_attributes())
        {
            if let irlens_ir::AttributeValue::Type(ty) = &attribute.value {
                structs.record_access(ty, [].into_iter(), None);
            }
        }
        structs
    }

    /// Records that `root` must be sized and has a member of `member_type` at `path`. A `None` index is an array index.
    fn record_access(
        &mut self,
        mut root: &Type,
        mut path: impl Iterator<Item = Option<i128>>,
        member_type: Option<&Type>,
    ) {
        while let Type::Array(array) = root {
            root = &array.element;
            path.next();
        }
        let Type::Named(name) = root else { return };
        let mut inferred = self.0.entry(Name::clone(name)).or_default();
        let mut is_member = false;
        for index in path.take(MAX_NESTING_DEPTH) {
            inferred.is_array |= index.is_none() && is_member;
            let index = index
                .and_then(|index| usize::try_from(index).ok())
                .filter(|&index| !inferred.is_array && index < MAX_FIELDS);
            inferred = inferred.members.entry(index.unwrap_or(0)).or_default();
            is_member = true;
        }
        // Aggregates are ignored, because a named type could contain the inferred type.
        if is_member && inferred.ty.is_none() {
            inferred.ty = member_type.filter(|ty| !ty.is_aggregate() && !ty.has_unknown()).cloned();
        }
    }

    pub(super) fn format_definition(&self, name: &Name) -> String {
        match self.0.get(name) {
            None => format!("%{name} = type opaque"),
            Some(inferred) => {
                format!("%{name} = type {} ; A guess: the real layout may differ.", inferred.format_struct())
            }
        }
    }
}

impl InferredType {
    fn format_struct(&self) -> String {
        let last = self.members.keys().next_back().copied().unwrap_or(0);
        let fields: Vec<_> = (0..=last)
            .map(|index| self.members.get(&index).map_or("i8".to_owned(), InferredType::format_type))
            .collect();
        format!("{{ {} }}", CommaSeparated(&fields))
    }

    fn format_type(&self) -> String {
        match self.members.values().next() {
            None => self.ty.as_ref().unwrap_or(&Type::I8).to_string(),
            Some(element) if self.is_array => format!("[1 x {}]", element.format_type()),
            Some(_) => self.format_struct(),
        }
    }
}

/// Maps each pointer-producing instruction to the type that is loaded or stored through it.
fn collect_accessed_types(function: &Function) -> FxHashMap<InstId, &Type> {
    let accesses = function.all_insts().filter_map(|id| {
        let address = function.get_pointer_operand(id)?.value.as_inst()?;
        let loaded_type = function.as_load(id).map(|load| &load.inst().ty);
        Some((address, loaded_type.or_else(|| Some(function.as_store(id)?.value_type()))?))
    });
    accesses.collect()
}
