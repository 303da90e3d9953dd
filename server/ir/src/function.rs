//! A function's body in flat arenas. Every entity has its source span.
//!
//! The fields are public and there are no use lists to maintain, so a transform can clone a function, modify it, and
//! run the same analyses on the result. An instruction is live if its block lists it, and a block if `layout` does;
//! the arenas may also contain detached entries.

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use irlens_syntax::{Name, Span};
use rustc_hash::FxHashMap;

use crate::{
    ArgId, Attachment, BlockId, ConstId, Constant, ConstantKind, Global, Inst, InstId, LocalName, Metadata, Opcode,
    Operand, Signature, Type, Value,
};

#[derive(Clone, Debug)]
pub struct Arg {
    pub name: LocalName,
    pub ty: Type,
    /// From the type to the name.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub name: LocalName,
    /// Includes debug records. In a function with errors it may be empty or lack a terminator.
    pub insts: Vec<InstId>,
    /// From the label to the last instruction.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// The text of the whole item, which all spans index. A transform may append to it.
    pub text: Vec<u8>,
    pub global: Arc<Global>,
    pub args: PrimaryMap<ArgId, Arg>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The blocks in order; the first is the entry. Empty only in a function with errors.
    pub layout: Vec<BlockId>,
    pub insts: PrimaryMap<InstId, Inst>,
    pub operand_pool: Vec<Operand>,
    pub attachment_pool: Vec<Attachment>,
    /// From `{` to `}`.
    pub body_span: Span,
    /// The `uselistorder` directives, which any change to the uses of their value invalidates.
    pub use_list_orders: Vec<Span>,
    /// The parser reported an error.
    pub has_errors: bool,
    /// A line failed to parse, a terminator is missing or a label is unresolved, so edges and uses may be absent.
    pub is_incomplete: bool,
    /// The header failed to parse, so `global` has at most the name and the parameters.
    pub has_invalid_header: bool,
    pub has_typed_pointers: bool,
    /// Each constant with the span of its first occurrence, which is empty if a transform created it.
    constants: PrimaryMap<ConstId, (Constant, Span)>,
    /// The key includes the text of a typed pointer type, since casts to different pointee types are not
    /// interchangeable.
    interned: FxHashMap<(Constant, Option<String>), ConstId>,
}

impl Function {
    /// A function with no arguments or blocks yet. `global` must be a function.
    pub fn new(text: Vec<u8>, global: Arc<Global>) -> Function {
        Function {
            text,
            global,
            args: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            insts: PrimaryMap::new(),
            operand_pool: Vec::new(),
            attachment_pool: Vec::new(),
            body_span: Span::default(),
            use_list_orders: Vec::new(),
            has_errors: false,
            is_incomplete: false,
            has_invalid_header: false,
            has_typed_pointers: false,
            constants: PrimaryMap::new(),
            interned: FxHashMap::default(),
        }
    }

    /// Without the `@`.
    pub fn name(&self) -> &Name {
        &self.global.name
    }

    pub fn signature(&self) -> &Signature {
        self.global.signature().expect("a body belongs to a function")
    }

    pub fn entry(&self) -> Option<BlockId> {
        self.layout.first().copied()
    }

    pub fn get_source_text(&self, span: Span) -> &[u8] {
        span.get_text(&self.text)
    }

    /// Every instruction, in order.
    pub fn all_insts(&self) -> impl Iterator<Item = InstId> + '_ {
        self.layout.iter().flat_map(|&block| self[block].insts.iter().copied())
    }

    /// The operands in source order, which [`Inst`] documents for each opcode.
    pub fn get_operands(&self, inst: InstId) -> &[Operand] {
        let operands = self.get_all_operands(inst);
        &operands[..operands.len() - self[inst].wrapped_count as usize]
    }

    /// The local values inside metadata operands (`metadata i32 %x`). They are not uses, so they keep no value live.
    pub fn get_wrapped_operands(&self, inst: InstId) -> &[Operand] {
        &self.get_all_operands(inst)[self.get_operands(inst).len()..]
    }

    /// The operands, then the wrapped ones.
    pub fn get_all_operands(&self, inst: InstId) -> &[Operand] {
        &self.operand_pool[to_usize_range(&self[inst].operands)]
    }

    pub fn get_all_operands_mut(&mut self, inst: InstId) -> &mut [Operand] {
        let range = to_usize_range(&self[inst].operands);
        &mut self.operand_pool[range]
    }

    /// [`Value::Missing`] if there is no such operand.
    pub fn get_operand(&self, inst: InstId, index: usize) -> Value {
        self.get_operands(inst).get(index).map_or(Value::Missing, |operand| operand.value)
    }

    /// The arguments of a `call`, `invoke` or `callbr`; empty for any other instruction.
    pub fn get_call_arguments(&self, inst: InstId) -> &[Operand] {
        self[inst].call().map_or(&[], |call| &self.get_operands(inst)[1..=call.argument_count as usize])
    }

    /// The address that a `load`, `store`, `cmpxchg` or `atomicrmw` accesses.
    pub fn get_pointer_operand(&self, inst: InstId) -> Option<&Operand> {
        match self[inst].opcode {
            Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw => self.get_operands(inst).first(),
            Opcode::Store => self.get_operands(inst).get(1),
            _ => None,
        }
    }

    pub fn get_attachments(&self, inst: InstId) -> &[Attachment] {
        &self.attachment_pool[to_usize_range(&self[inst].attachments)]
    }

    pub fn get_metadata(&self, inst: InstId, name: &str) -> Option<&Metadata> {
        self.get_attachments(inst)
            .iter()
            .rfind(|attachment| attachment.name == name)
            .map(|attachment| &attachment.value)
    }

    pub fn get_terminator(&self, block: BlockId) -> Option<InstId> {
        self[block].insts.last().copied().filter(|&last| self[last].opcode.is_terminator())
    }

    /// Yields one block for each edge, so a block may occur more than once.
    pub fn iter_successors(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        let operands = self.get_terminator(block).map_or(&[][..], |terminator| {
            // A label argument of a call is not an edge.
            &self.get_operands(terminator)[self[terminator].call().map_or(0, |call| call.destinations_start())..]
        });
        operands.iter().filter_map(|operand| operand.value.as_block())
    }

    /// The phis at the start of `block`.
    pub fn iter_phis(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        self[block].insts.iter().copied().take_while(|&inst| self[inst].opcode == Opcode::Phi)
    }

    /// The first instruction that is neither a phi nor a debug record.
    pub fn get_first_non_phi(&self, block: BlockId) -> Option<InstId> {
        self[block].insts.iter().copied().find(|&inst| !matches!(self[inst].opcode, Opcode::Phi | Opcode::DebugRecord))
    }

    /// The incoming values of `phi`, each with its incoming block.
    pub fn iter_incoming(&self, phi: InstId) -> impl Iterator<Item = (Value, BlockId)> + '_ {
        self.get_operands(phi)
            .as_chunks::<2>()
            .0
            .iter()
            .filter_map(|pair| Some((pair[0].value, pair[1].value.as_block()?)))
    }

    pub fn get_type(&self, value: Value) -> &Type {
        match value {
            Value::Arg(arg) => &self[arg].ty,
            Value::Inst(inst) => &self[inst].ty,
            Value::Block(_) => &Type::Label,
            Value::Const(constant) => &self[constant].ty,
            Value::Missing => &Type::Unknown,
        }
    }

    /// The name of an argument, a block, or an instruction that has a result.
    pub fn get_local_name(&self, value: Value) -> Option<&LocalName> {
        match value {
            Value::Arg(arg) => Some(&self[arg].name),
            Value::Inst(inst) => Some(&self[inst].name).filter(|name| !name.text.is_empty()),
            Value::Block(block) => Some(&self[block].name),
            Value::Const(_) | Value::Missing => None,
        }
    }

    /// The arguments, blocks and results, in numbering order.
    pub fn locals(&self) -> impl Iterator<Item = (Value, &LocalName)> {
        let blocks = self.layout.iter().flat_map(|&block| {
            std::iter::once(Value::Block(block)).chain(self[block].insts.iter().copied().map(Value::Inst))
        });
        self.args.keys().map(Value::Arg).chain(blocks).filter_map(|value| Some((value, self.get_local_name(value)?)))
    }

    /// Formats `value` for a message: `%x`, `@g`, `7`, or the opcode of an instruction without a result.
    pub fn format_value(&self, value: Value) -> String {
        match (self.get_local_name(value), value) {
            (Some(name), _) => format!("%{}", name.text),
            (_, Value::Inst(inst)) => self[inst].opcode.to_string(),
            (_, Value::Const(constant)) => match &self[constant].kind {
                ConstantKind::Global(global_ref) => format!("@{}", global_ref.name),
                _ => crate::format_excerpt(self.get_source_text(self.get_constant_span(constant))),
            },
            _ => "?".to_owned(),
        }
    }

    pub fn get_constant(&self, value: Value) -> Option<&Constant> {
        if let Value::Const(constant) = value { Some(&self[constant]) } else { None }
    }

    /// The sign-extended value of an integer constant.
    pub fn get_constant_int(&self, value: Value) -> Option<i128> {
        self.get_constant(value)?.as_integer()
    }

    pub fn get_constant_span(&self, constant: ConstId) -> Span {
        self.constants[constant].1
    }

    pub fn constants(&self) -> impl Iterator<Item = (ConstId, &Constant)> {
        self.constants.iter().map(|(id, (constant, _))| (id, constant))
    }

    /// Interns `constant`. `span` is recorded only for its first occurrence.
    pub fn intern_constant(&mut self, constant: Constant, span: Span) -> Value {
        // `Metadata::Local` is relative to its instruction, and inline nodes are rarely compared.
        if let ConstantKind::Metadata(metadata) = &constant.kind
            && matches!(**metadata, Metadata::Local(_) | Metadata::Node(_))
        {
            return Value::Const(self.constants.push((constant, span)));
        }
        let is_typed_cast = matches!(constant.kind, ConstantKind::ConstantExpr(_)) && constant.ty.pointee().is_some();
        let type_text = is_typed_cast.then(|| constant.ty.to_string());
        let entry = self.interned.entry((constant, type_text));
        Value::Const(*entry.or_insert_with_key(|key| self.constants.push((key.0.clone(), span))))
    }

    /// The instruction that contains `offset`. The function must be unmodified since parsing.
    pub fn find_inst_at(&self, offset: u32) -> Option<InstId> {
        let insts = self.insts.values().as_slice();
        let index = insts.partition_point(|inst| inst.span.start <= offset).checked_sub(1)?;
        insts[index].span.contains_inclusive(offset).then(|| InstId::from_u32(index as u32))
    }

    /// The last block that starts at or before `offset`. The function must be unmodified since parsing.
    pub fn find_block_at(&self, offset: u32) -> Option<BlockId> {
        let index = self.layout.partition_point(|&block| self[block].span.start <= offset).checked_sub(1)?;
        self.body_span.contains_inclusive(offset).then(|| self.layout[index])
    }
}

fn to_usize_range(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

macro_rules! index_arena {
    ($($id:ty => $field:ident: $entity:ty,)*) => {$(
        impl Index<$id> for Function {
            type Output = $entity;

            fn index(&self, id: $id) -> &$entity {
                &self.$field[id]
            }
        }

        impl IndexMut<$id> for Function {
            fn index_mut(&mut self, id: $id) -> &mut $entity {
                &mut self.$field[id]
            }
        }
    )*};
}

index_arena! {
    ArgId => args: Arg,
    BlockId => blocks: Block,
    InstId => insts: Inst,
}

impl Index<ConstId> for Function {
    type Output = Constant;

    fn index(&self, id: ConstId) -> &Constant {
        &self.constants[id].0
    }
}
