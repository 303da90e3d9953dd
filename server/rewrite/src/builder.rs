//! The typed builder for new instructions, with the method names of LLVM's `IRBuilder`.
//!
//! ```text
//! let load = rewriter.builder(InsertPosition::End(block)).create_load(&ty, pointer, AccessOptions::default(), "x");
//! ```
//!
//! An empty `name` gives the result a number. An operand is a [`Value`], an [`InstId`], or a `(Type, Value)` pair that
//! sets the printed type, which matters only for typed pointers. The builder prints each instruction and parses it
//! into the function, so the in-memory instruction and its text cannot disagree.

use std::io::Write;

use irlens_ir::{
    AtomicOrdering, BlockId, CallingConvention, DebugRecordKind, Flags, Function, InstData, InstId, Keyword, Opcode,
    Type, Value,
};

use crate::parse_text::Placeholders;
use crate::{InsertPosition, Rewriter};

/// An operand of a new instruction. Without an explicit type, it has that of [`get_operand_type`].
#[derive(Clone, Debug)]
pub struct TypedValue {
    ty: Option<Type>,
    value: Value,
}

impl From<Value> for TypedValue {
    fn from(value: Value) -> Self {
        Self { ty: None, value }
    }
}

impl From<InstId> for TypedValue {
    fn from(inst: InstId) -> Self {
        Value::Inst(inst).into()
    }
}

impl From<(Type, Value)> for TypedValue {
    fn from((ty, value): (Type, Value)) -> Self {
        Self { ty: Some(ty), value }
    }
}

/// The type of `value` as an operand. The result type of an alloca lacks the pointee that typed pointers require.
pub fn get_operand_type(function: &Function, value: Value) -> Type {
    let ty = function.get_type(value);
    match value.as_inst().map(|inst| &function[inst].data) {
        Some(InstData::Alloca { allocated, .. }) if function.has_typed_pointers => {
            allocated.clone().into_typed_pointer(ty.address_space().unwrap_or(0))
        }
        _ => ty.clone(),
    }
}

/// The alignment and ordering of a load or store. The default is non-atomic, with no explicit alignment.
#[derive(Clone, Copy, Debug, Default)]
pub struct AccessOptions {
    pub align: Option<u64>,
    /// An atomic access gets the system synchronization scope.
    pub ordering: AtomicOrdering,
}

impl AccessOptions {
    pub fn with_alignment(align: u64) -> Self {
        Self { align: Some(align), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Callee<'a> {
    Value(Value),
    /// The name of a function, without `@`.
    Named(&'a str),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CallOptions<'a> {
    /// `tail`, `musttail` or `notail`.
    pub tail_kind: Option<Keyword>,
    pub convention: CallingConvention,
    pub function_attributes: &'a [Keyword],
    /// The operand of a `"funclet"` bundle.
    pub funclet_pad: Option<Value>,
}

/// Inserts instructions at one position. Returned by [`Rewriter::builder`].
pub struct IrBuilder<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    position: InsertPosition,
    /// The instruction under construction, without its result name.
    text: Vec<u8>,
    placeholders: Placeholders,
}

impl<'a> Rewriter<'a> {
    pub fn builder(&mut self, position: InsertPosition) -> IrBuilder<'_, 'a> {
        IrBuilder { rewriter: self, position, text: Vec::new(), placeholders: Placeholders::default() }
    }

    /// The null pointer of `pointer_type`.
    pub fn intern_null(&mut self, pointer_type: &Type) -> Value {
        self.parse_constant(format!("{pointer_type} null"))
    }

    /// The address of the global `name`, which is given without `@`.
    pub fn intern_global_address(&mut self, pointer_type: &Type, name: &str) -> Value {
        self.parse_constant(format!("{pointer_type} @{name}"))
    }

    /// The address of the global `name` as a `target_type`. Only typed pointers need a `bitcast` for that.
    pub fn intern_global_address_as(&mut self, pointer_type: &Type, name: &str, target_type: &Type) -> Value {
        if !self.has_typed_pointers {
            return self.intern_global_address(pointer_type, name);
        }
        self.parse_constant(format!("{target_type} bitcast ({pointer_type} @{name} to {target_type})"))
    }

    /// Terminates `block`, which must have no terminator, with a branch to `target`.
    pub fn append_branch(&mut self, block: BlockId, target: BlockId) -> InstId {
        self.builder(InsertPosition::End(block)).create_br(target)
    }
}

impl IrBuilder<'_, '_> {
    pub fn create_alloca(&mut self, ty: &Type, address_space: u32, name: &str) -> InstId {
        self.write_text(format_args!("alloca {ty}"));
        if address_space != 0 {
            self.write_text(format_args!(", addrspace({address_space})"));
        }
        self.insert_inst(name)
    }

    pub fn create_load(
        &mut self,
        ty: &Type,
        pointer: impl Into<TypedValue>,
        options: AccessOptions,
        name: &str,
    ) -> InstId {
        self.write_access_opcode(Opcode::Load, options).write_text(format_args!("{ty}, "));
        self.write_operand(pointer).write_access_options(options).insert_inst(name)
    }

    pub fn create_store(
        &mut self,
        value: impl Into<TypedValue>,
        pointer: impl Into<TypedValue>,
        options: AccessOptions,
    ) -> InstId {
        self.write_access_opcode(Opcode::Store, options).write_operands([value.into(), pointer.into()]);
        self.write_access_options(options).insert_inst("")
    }

    /// Of `flags`, only [`Flags::INBOUNDS`] is supported.
    pub fn create_gep(
        &mut self,
        source_type: &Type,
        pointer: impl Into<TypedValue>,
        indices: &[Value],
        flags: Flags,
        name: &str,
    ) -> InstId {
        let inbounds = if flags.contains(Flags::INBOUNDS) { "inbounds " } else { "" };
        self.write_text(format_args!("getelementptr {inbounds}{source_type}, "));
        let indices = indices.iter().map(|&index| index.into());
        self.write_operands(std::iter::once(pointer.into()).chain(indices)).insert_inst(name)
    }

    /// The address of a field of the `struct_type` at `pointer`.
    pub fn create_struct_gep(
        &mut self,
        struct_type: &Type,
        pointer: impl Into<TypedValue>,
        field_index: usize,
        name: &str,
    ) -> InstId {
        let indices = [0, field_index as i128].map(|index| self.rewriter.intern_constant_int(Type::Integer(32), index));
        self.create_gep(struct_type, pointer, &indices, Flags::INBOUNDS, name)
    }

    pub fn create_icmp(&mut self, predicate: Keyword, lhs: impl Into<TypedValue>, rhs: Value, name: &str) -> InstId {
        self.write_text(format_args!("icmp {predicate} ")).write_operand(lhs);
        self.write_text(", ").write_value(rhs).insert_inst(name)
    }

    pub fn create_is_not_null(&mut self, pointer: impl Into<TypedValue>, name: &str) -> InstId {
        self.write_text("icmp ne ").write_operand(pointer).write_text(", null").insert_inst(name)
    }

    /// `ty` is the type of the result and of both alternatives.
    pub fn create_select(
        &mut self,
        ty: &Type,
        condition: Value,
        true_value: Value,
        false_value: Value,
        name: &str,
    ) -> InstId {
        let operands = [(Type::I1, condition), (ty.clone(), true_value), (ty.clone(), false_value)];
        self.write_text("select ").write_operands(operands.map(TypedValue::from)).insert_inst(name)
    }

    pub fn create_cast(&mut self, opcode: Opcode, value: impl Into<TypedValue>, ty: &Type, name: &str) -> InstId {
        self.write_text(format_args!("{opcode} ")).write_operand(value);
        self.write_text(format_args!(" to {ty}")).insert_inst(name)
    }

    pub fn create_freeze(&mut self, value: impl Into<TypedValue>, name: &str) -> InstId {
        self.write_text("freeze ").write_operand(value).insert_inst(name)
    }

    pub fn create_call(
        &mut self,
        return_type: &Type,
        callee: Callee,
        arguments: &[TypedValue],
        options: CallOptions,
        name: &str,
    ) -> InstId {
        self.write_call(Opcode::Call, return_type, callee, arguments, options).insert_inst(name)
    }

    /// A non-volatile call of `intrinsic_name`, an overload of `llvm.memcpy` with an `i64` size.
    pub fn create_memcpy(
        &mut self,
        intrinsic_name: &str,
        destination: (Type, Value),
        source: (Type, Value),
        size: u64,
        align: u64,
    ) -> InstId {
        self.write_text(format_args!("call void @{intrinsic_name}("));
        for (ty, pointer) in [destination, source] {
            self.write_text(format_args!("{ty} align {align} ")).write_value(pointer).write_text(", ");
        }
        self.write_text(format_args!("i64 {size}, i1 false)")).insert_inst("")
    }

    pub fn create_invoke(
        &mut self,
        return_type: &Type,
        callee: Callee,
        [normal_dest, unwind_dest]: [BlockId; 2],
        arguments: &[TypedValue],
        options: CallOptions,
        name: &str,
    ) -> InstId {
        self.write_call(Opcode::Invoke, return_type, callee, arguments, options);
        self.write_text(" to ").write_label(normal_dest);
        self.write_text(" unwind ").write_label(unwind_dest).insert_inst(name)
    }

    pub fn create_br(&mut self, target: BlockId) -> InstId {
        self.write_text("br ").write_label(target).insert_inst("")
    }

    pub fn create_cond_br(&mut self, condition: Value, true_target: BlockId, false_target: BlockId) -> InstId {
        self.write_text("br i1 ").write_value(condition).write_text(", ").write_label(true_target);
        self.write_text(", ").write_label(false_target).insert_inst("")
    }

    pub fn create_switch(&mut self, condition: Value, default: BlockId, cases: &[(u64, BlockId)]) -> InstId {
        let ty = self.rewriter.get_type(condition).clone();
        self.write_text("switch ").write_operand(condition).write_text(", ").write_label(default).write_text(" [\n");
        for &(case_value, target) in cases {
            self.write_text(format_args!("    {ty} {case_value}, ")).write_label(target).write_text("\n");
        }
        self.write_text("  ]").insert_inst("")
    }

    pub fn create_ret_void(&mut self) -> InstId {
        self.write_text("ret void").insert_inst("")
    }

    pub fn create_unreachable(&mut self) -> InstId {
        self.write_text("unreachable").insert_inst("")
    }

    pub fn create_cleanup_pad(&mut self, parent_pad: Value, name: &str) -> InstId {
        self.write_text("cleanuppad within ").write_value(parent_pad).write_text(" []").insert_inst(name)
    }

    /// Without `unwind_dest`, it unwinds to the caller.
    pub fn create_cleanup_ret(&mut self, cleanup_pad: Value, unwind_dest: Option<BlockId>) -> InstId {
        self.write_text("cleanupret from ").write_value(cleanup_pad).write_text(" unwind ");
        match unwind_dest {
            Some(block) => self.write_label(block),
            None => self.write_text("to caller"),
        };
        self.insert_inst("")
    }

    /// `metadata` is the source text of the operands after `location`: the variable, the expression and so on.
    pub fn create_debug_record(
        &mut self,
        kind: DebugRecordKind,
        location: impl Into<TypedValue>,
        metadata: &[&[u8]],
    ) -> InstId {
        self.write_text(match kind {
            DebugRecordKind::Value => "#dbg_value(",
            DebugRecordKind::Declare => "#dbg_declare(",
            DebugRecordKind::DeclareValue => "#dbg_declare_value(",
            DebugRecordKind::Assign => "#dbg_assign(",
            DebugRecordKind::Label => "#dbg_label(",
        });
        self.write_operand(location);
        for operand in metadata {
            self.write_text(", ").text.extend_from_slice(operand);
        }
        self.write_text(")").insert_inst("")
    }

    /// The legacy form of a debug record: a call of the intrinsic `callee_name`, such as `llvm.dbg.value`.
    /// `debug_location` is the source text of its `!dbg` attachment.
    pub fn create_debug_intrinsic(
        &mut self,
        callee_name: &str,
        location: impl Into<TypedValue>,
        metadata: &[&[u8]],
        debug_location: Option<&[u8]>,
    ) -> InstId {
        self.write_text(format_args!("call void @{callee_name}(metadata ")).write_operand(location);
        for operand in metadata {
            self.write_text(", metadata ").text.extend_from_slice(operand);
        }
        self.write_text(")");
        if let Some(debug_location) = debug_location {
            self.write_text(", !dbg ").text.extend_from_slice(debug_location);
        }
        self.insert_inst("")
    }

    fn write_call(
        &mut self,
        opcode: Opcode,
        return_type: &Type,
        callee: Callee,
        arguments: &[TypedValue],
        options: CallOptions,
    ) -> &mut Self {
        if let Some(tail_kind) = options.tail_kind {
            self.write_text(format_args!("{tail_kind} "));
        }
        self.write_text(format_args!("{opcode} "));
        match options.convention.keyword() {
            Some(Keyword::Ccc) => {}
            Some(keyword) => _ = self.write_text(format_args!("{keyword} ")),
            None => _ = self.write_text(format_args!("cc {} ", options.convention.0)),
        }
        self.write_text(format_args!("{return_type} "));
        match callee {
            Callee::Value(value) => self.write_value(value),
            Callee::Named(name) => self.write_text(format_args!("@{name}")),
        };
        self.write_text("(").write_operands(arguments.iter().cloned()).write_text(")");
        for attribute in options.function_attributes {
            self.write_text(format_args!(" {attribute}"));
        }
        if let Some(pad) = options.funclet_pad {
            self.write_text(" [ \"funclet\"(token ").write_value(pad).write_text(") ]");
        }
        self
    }

    fn write_access_opcode(&mut self, opcode: Opcode, options: AccessOptions) -> &mut Self {
        let atomic = if options.ordering == AtomicOrdering::NotAtomic { "" } else { "atomic " };
        self.write_text(format_args!("{opcode} {atomic}"))
    }

    fn write_access_options(&mut self, options: AccessOptions) -> &mut Self {
        self.write_text(match options.ordering {
            AtomicOrdering::NotAtomic => "",
            AtomicOrdering::Unordered => " unordered",
            AtomicOrdering::Monotonic => " monotonic",
            AtomicOrdering::Acquire => " acquire",
            AtomicOrdering::Release => " release",
            AtomicOrdering::AcqRel => " acq_rel",
            AtomicOrdering::SeqCst => " seq_cst",
        });
        match options.align {
            Some(align) => self.write_text(format_args!(", align {align}")),
            None => self,
        }
    }

    fn write_operands(&mut self, operands: impl IntoIterator<Item = TypedValue>) -> &mut Self {
        for (index, operand) in operands.into_iter().enumerate() {
            self.write_text(if index == 0 { "" } else { ", " }).write_operand(operand);
        }
        self
    }

    fn write_operand(&mut self, operand: impl Into<TypedValue>) -> &mut Self {
        let TypedValue { ty, value } = operand.into();
        let ty = ty.unwrap_or_else(|| get_operand_type(self.rewriter, value));
        self.write_text(format_args!("{ty} ")).write_value(value)
    }

    fn write_label(&mut self, block: BlockId) -> &mut Self {
        self.write_text("label ").write_value(Value::Block(block))
    }

    fn write_value(&mut self, value: Value) -> &mut Self {
        match value {
            Value::Const(constant) => self.rewriter.write_constant(&mut self.text, constant),
            _ => self.placeholders.write_placeholder(&mut self.text, value),
        }
        self
    }

    fn write_text(&mut self, text: impl std::fmt::Display) -> &mut Self {
        let _ = write!(self.text, "{text}");
        self
    }

    fn insert_inst(&mut self, name: &str) -> InstId {
        let (text, placeholders) = (std::mem::take(&mut self.text), std::mem::take(&mut self.placeholders));
        self.rewriter.insert_from_text(self.position, name, text, &placeholders)
    }
}
