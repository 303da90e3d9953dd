//! One instruction. Its operands and attachments are in the pools of its [`crate::Function`].

use std::ops::Range;
use std::sync::Arc;

use irlens_syntax::{Keyword, Span};

use crate::{
    AtomicOrdering, AttributeList, BlockId, CallingConvention, Flags, FunctionType, Global, Intrinsic, LocalName,
    Opcode, Type,
};

/// Operands are in source order, and a parsed instruction has all of them. Typed views such as [`crate::StoreInst`]
/// access them by name.
///
/// | Opcode | Operands |
/// | --- | --- |
/// | `ret` | none, or the value |
/// | `br` | the block; or the condition and two blocks |
/// | `switch` | the value, the default, then a constant and a block for each case |
/// | `phi` | a value and a block for each edge |
/// | `store` | the value, the address |
/// | `alloca` | none, or the count |
/// | `call` | the callee, the arguments, the operands of the bundles |
/// | `invoke`, `callbr` | those of a call, then the normal destination and the others |
/// | `landingpad` | the clauses; a filter is an array |
/// | `catchswitch` | the parent, the handlers, the unwind destination unless [`Flags::UNWIND_TO_CALLER`] |
/// | `catchpad`, `cleanuppad` | the parent, the arguments |
/// | `catchret`, `cleanupret` | the pad, the destination unless [`Flags::UNWIND_TO_CALLER`] |
/// | a debug record | its metadata arguments |
#[derive(Clone, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub flags: Flags,
    /// The result type: [`Type::Void`] if there is no result, [`Type::Unknown`] if the operands are invalid.
    pub ty: Type,
    pub name: LocalName,
    pub block: BlockId,
    /// From the result's name to the last attachment.
    pub span: Span,
    pub opcode_span: Span,
    pub data: InstData,
    /// In [`crate::Function::operand_pool`].
    pub operands: Range<u32>,
    /// The number of trailing operands that are [`crate::Function::get_wrapped_operands`].
    pub wrapped_count: u32,
    /// In [`crate::Function::attachment_pool`].
    pub attachments: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InstData {
    None,
    /// The predicate of an `icmp` or `fcmp`.
    Predicate(Keyword),
    /// For `load`, `store`, `fence`, `cmpxchg` and `atomicrmw`.
    Access(Access),
    Alloca {
        allocated: Type,
        align: Option<u64>,
    },
    /// The source element type of a `getelementptr`.
    Gep(Type),
    /// The indices of an `extractvalue` or `insertvalue`.
    Indices(Box<[u32]>),
    Call(Arc<Call>),
    Record(DebugRecordKind),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub align: Option<u64>,
    pub ordering: AtomicOrdering,
    /// Used only by `cmpxchg`.
    pub failure_ordering: AtomicOrdering,
    /// Used only by `atomicrmw`.
    pub operation: Option<Keyword>,
    pub sync_scope: Option<Arc<Vec<u8>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugRecordKind {
    Value,
    Declare,
    DeclareValue,
    Assign,
    Label,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// As written, or derived from the result and argument types. The callee's own type may differ.
    pub ty: Arc<FunctionType>,
    /// The result's type, or the function type if that is written.
    pub type_span: Span,
    pub convention: CallingConvention,
    /// The call-site attributes, without those of the callee.
    pub attributes: AttributeList,
    /// The callee of a direct call, which may be an undeclared intrinsic.
    pub callee: Option<Arc<Global>>,
    pub argument_count: u32,
    /// From `(` to `)`.
    pub arguments_span: Span,
    /// The arguments end in `...`, as in a variadic `musttail` call.
    pub forwards_varargs: bool,
    pub bundles: Vec<OperandBundle>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperandBundle {
    pub tag: Box<[u8]>,
    /// Indices among the instruction's operands.
    pub operands: Range<usize>,
    pub span: Span,
}

impl Call {
    /// The index of the first operand after the arguments and bundles.
    pub fn destinations_start(&self) -> usize {
        self.bundles.last().map_or(1 + self.argument_count as usize, |bundle| bundle.operands.end)
    }

    pub fn get_operand_bundle(&self, tag: &str) -> Option<&OperandBundle> {
        self.bundles.iter().find(|bundle| *bundle.tag == *tag.as_bytes())
    }
}

impl Inst {
    /// An instruction with no name, text, operands or attachments yet.
    pub fn new(opcode: Opcode, ty: Type, block: BlockId) -> Inst {
        Inst {
            opcode,
            flags: Flags::empty(),
            ty,
            name: LocalName::default(),
            block,
            span: Span::default(),
            opcode_span: Span::default(),
            data: InstData::None,
            operands: 0..0,
            wrapped_count: 0,
            attachments: 0..0,
        }
    }

    pub fn call(&self) -> Option<&Call> {
        if let InstData::Call(call) = &self.data { Some(call) } else { None }
    }

    pub fn callee(&self) -> Option<&Arc<Global>> {
        self.call()?.callee.as_ref()
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.callee()?.intrinsic()
    }

    /// The name of the intrinsic that it calls, without type suffixes: `llvm.memcpy`.
    pub fn intrinsic_name(&self) -> Option<&'static str> {
        self.intrinsic().map(|intrinsic| intrinsic.name())
    }

    pub fn access(&self) -> Option<&Access> {
        if let InstData::Access(access) = &self.data { Some(access) } else { None }
    }

    pub fn predicate(&self) -> Option<Keyword> {
        if let InstData::Predicate(predicate) = self.data { Some(predicate) } else { None }
    }

    /// A debug record or a call to `llvm.dbg.*`. Neither may influence what a transform does.
    pub fn is_debug(&self) -> bool {
        self.opcode == Opcode::DebugRecord || self.callee().is_some_and(|callee| callee.name.starts_with("llvm.dbg."))
    }
}
