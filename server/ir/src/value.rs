//! Function-local values, their arena indices and their uses as operands.

use cranelift_entity::entity_impl;
use irlens_syntax::{Name, Span};

use crate::Type;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArgId(u32);
entity_impl!(ArgId, "arg");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstId(u32);
entity_impl!(ConstId, "const");

/// Constants are interned, so two values of one function are identical if and only if they compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Arg(ArgId),
    Inst(InstId),
    Block(BlockId),
    Const(ConstId),
    /// An undefined local name, or a block that is used as a value or vice versa.
    Missing,
}

impl Value {
    pub fn as_inst(self) -> Option<InstId> {
        if let Value::Inst(inst) = self { Some(inst) } else { None }
    }

    pub fn as_block(self) -> Option<BlockId> {
        if let Value::Block(block) = self { Some(block) } else { None }
    }

    pub fn as_arg(self) -> Option<ArgId> {
        if let Value::Arg(arg) = self { Some(arg) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub value: Value,
    /// The explicit or implied type of the operand.
    pub ty: Type,
    /// The span of the value, without its type.
    pub span: Span,
    /// The span of the type. Operands may share it (`add i32 %a, %b`), and it is empty for an implied type.
    pub type_span: Span,
}

/// The name of an argument, block or result. An implicit name is its number, with an empty span.
#[derive(Clone, Debug, Default)]
pub struct LocalName {
    /// Canonical, without `%`. Empty only for an instruction that has no result.
    pub text: Name,
    /// With the `%`, or a label's `:`.
    pub span: Span,
}
