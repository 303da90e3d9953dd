//! The frame's struct type, and the instructions that address it.

use std::sync::Arc;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::{Field, FieldRole, FrameLayout};
use irlens_ir::{
    CallingConvention, Function, FunctionType, InstId, Keyword, Name, Opcode, StructType, Symbol, Type, Value,
    is_numbered,
};
use irlens_rewrite::{AccessOptions, CallOptions, Callee, InsertPosition, Rewriter, get_operand_type};
use rustc_hash::FxHashMap;

pub struct FrameType {
    pub layout: FrameLayout,
    pub ty: Type,
    /// For each field, its element index in the struct, which also has padding elements.
    element_indices: Vec<usize>,
    field_indices: FxHashMap<Value, usize>,
    has_typed_pointers: bool,
}

/// The function's name followed by `suffix`, made unique in the namespace of `symbol`.
pub fn create_unique_name(rewriter: &Rewriter, suffix: &str, symbol: fn(Name) -> Symbol) -> Name {
    let name = rewriter.name();
    let append_suffix = |suffix: &str| match name.strip_suffix('"') {
        Some(open) => format!("{open}{suffix}\""),
        None if is_numbered(name) => format!("coroutine{name}{suffix}"),
        None => format!("{name}{suffix}"),
    };
    let candidates =
        std::iter::once(append_suffix(suffix)).chain((1..).map(|number| append_suffix(&format!("{suffix}.{number}"))));
    candidates.map(Name::from).find(|name| !rewriter.is_defined(&symbol(name.clone()))).unwrap_or_default()
}

impl FrameType {
    pub fn declare_struct(rewriter: &mut Rewriter, analyses: &FunctionAnalyses, mut layout: FrameLayout) -> FrameType {
        let has_typed_pointers = analyses.function.has_typed_pointers;
        let get_abi_align = |field: &Field| analyses.get_type_layout(&field.ty).map_or(1, |layout| layout.align);
        let packed = layout.fields.iter().any(|field| !field.offset.is_multiple_of(get_abi_align(field)));
        let (mut fields, mut element_indices, mut end) = (Vec::new(), Vec::new(), 0u64);
        for field in &mut layout.fields {
            if matches!(field.role, FieldRole::Resume | FieldRole::Destroy) {
                field.ty = get_resume_pointer_type(analyses.function);
            }
            if field.offset != if packed { end } else { end.next_multiple_of(get_abi_align(field)) } {
                fields.push(Type::new_array(field.offset - end, Type::I8));
            }
            element_indices.push(fields.len());
            fields.push(field.ty.clone());
            end = field.end();
        }
        let name = create_unique_name(rewriter, ".Frame", Symbol::Type);
        rewriter.add_item(format!("%{name} = type {}\n", StructType { packed, fields }));
        let values = layout
            .fields
            .iter()
            .enumerate()
            .flat_map(|(index, field)| field.values.iter().map(move |&value| (value, index)));
        FrameType {
            field_indices: values.collect(),
            layout,
            ty: Type::Named(Arc::new(name)),
            element_indices,
            has_typed_pointers,
        }
    }

    pub fn get_value_field(&self, value: Value) -> Option<usize> {
        self.field_indices.get(&value).copied()
    }

    /// The index of the field with `role`, which must occur exactly once in every frame.
    pub fn get_role_field(&self, role: FieldRole) -> usize {
        self.layout.fields.iter().position(|field| field.role == role).unwrap_or(0)
    }

    pub fn get_pointer_type(&self, ty: &Type) -> Type {
        if self.has_typed_pointers { ty.clone().into_typed_pointer(0) } else { Type::PTR }
    }

    /// Casts `handle` to the frame pointer type that the other methods expect.
    pub fn cast_handle(&self, rewriter: &mut Rewriter, position: InsertPosition, handle: Value) -> Value {
        create_pointer_cast(rewriter, position, handle, &self.get_pointer_type(&self.ty), "frame")
    }

    pub fn create_field_address(
        &self,
        rewriter: &mut Rewriter,
        position: InsertPosition,
        frame: Value,
        field: usize,
        name: &str,
    ) -> Value {
        let pointer = (self.get_pointer_type(&self.ty), frame);
        Value::Inst(rewriter.builder(position).create_struct_gep(&self.ty, pointer, self.element_indices[field], name))
    }

    pub fn create_store(
        &self,
        rewriter: &mut Rewriter,
        position: InsertPosition,
        frame: Value,
        field: usize,
        value: Value,
        name: &str,
    ) -> InstId {
        let Field { ty, align, .. } = &self.layout.fields[field];
        let address = self.create_field_address(rewriter, position, frame, field, &format!("{name}.addr"));
        let pointer = (self.get_pointer_type(ty), address);
        rewriter.builder(position).create_store((ty.clone(), value), pointer, AccessOptions::with_alignment(*align))
    }

    pub fn create_load(
        &self,
        rewriter: &mut Rewriter,
        position: InsertPosition,
        frame: Value,
        field: usize,
        name: &str,
    ) -> InstId {
        let Field { ty, align, .. } = &self.layout.fields[field];
        let address = self.create_field_address(rewriter, position, frame, field, &format!("{name}.addr"));
        let pointer = (self.get_pointer_type(ty), address);
        rewriter.builder(position).create_load(ty, pointer, AccessOptions::with_alignment(*align), name)
    }
}

/// The calling convention with which `llvm.coro.resume` and `llvm.coro.destroy` call.
pub fn get_resume_convention(rewriter: &Rewriter) -> CallingConvention {
    if rewriter.context.version().has_fastcc_resume_functions() {
        CallingConvention::FAST
    } else {
        CallingConvention::default()
    }
}

/// Inserts a call of the resume function `callee` for the coroutine `handle`.
pub fn create_resume_call(
    rewriter: &mut Rewriter,
    position: InsertPosition,
    callee: Value,
    handle: Value,
    tail_kind: Option<Keyword>,
) -> InstId {
    let options = CallOptions { tail_kind, convention: get_resume_convention(rewriter), ..CallOptions::default() };
    rewriter.builder(position).create_call(
        &Type::Void,
        Callee::Value(callee),
        &[(Type::PTR, handle).into()],
        options,
        "",
    )
}

/// `i8*` or `ptr`.
pub fn get_byte_pointer_type(function: &Function, address_space: u32) -> Type {
    if function.has_typed_pointers {
        Type::I8.into_typed_pointer(address_space)
    } else {
        Type::new_pointer(address_space)
    }
}

/// A pointer to a resume, destroy or cleanup function.
pub fn get_resume_pointer_type(function: &Function) -> Type {
    let ty = FunctionType { result: Type::Void, parameters: vec![get_byte_pointer_type(function, 0)], variadic: false };
    if function.has_typed_pointers { Type::Function(Arc::new(ty)).into_typed_pointer(0) } else { Type::PTR }
}

/// Casts `pointer` to `target_type`. No instruction is inserted if it already has that type.
pub fn create_pointer_cast(
    rewriter: &mut Rewriter,
    position: InsertPosition,
    pointer: Value,
    target_type: &Type,
    name: &str,
) -> Value {
    let ty = get_operand_type(rewriter, pointer);
    let opcode = match () {
        _ if ty.address_space() != target_type.address_space() => Opcode::AddrSpaceCast,
        _ if rewriter.has_typed_pointers && !ty.has_same_syntax(target_type) => Opcode::BitCast,
        _ => return pointer,
    };
    Value::Inst(rewriter.builder(position).create_cast(opcode, pointer, target_type, name))
}
