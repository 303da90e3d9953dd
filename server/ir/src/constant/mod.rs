//! Constants. They have no spans and are canonical, so that equal values compare equal and can be interned.
//!
//! Globals, attributes and metadata are submodules, because their types and [`Constant`] are mutually recursive.

mod attributes;
mod canonical;
mod global;
mod metadata;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use irlens_syntax::{Keyword, Name};
use num_bigint::BigInt;

use crate::{Flags, Opcode, Type};
pub use attributes::*;
pub use global::*;
pub use metadata::*;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: Type,
    pub kind: ConstantKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    /// Truncated to the type's width and sign-extended, so `i1 true` and `i8 255` are both -1.
    Integer(i128),
    /// As `Integer`, for a value outside the range of `i128`.
    WideInteger(Arc<BigInt>),
    /// The bits, in the format of the type.
    Float(u128),
    Null,
    /// `token none`
    None,
    Undef,
    Poison,
    /// An aggregate or vector whose elements are all zero, or `zeroinitializer` of a target extension type.
    Zero,
    /// An array of `i8` or `b8` numbers.
    String(Arc<[u8]>),
    /// The elements of an array, struct or vector that no other kind represents.
    Aggregate(Arc<[Constant]>),
    /// A vector whose lanes are equal, and not zero, undef or poison.
    Splat(Arc<Constant>),
    Global(GlobalRef),
    BlockAddress {
        function: Name,
        block: Name,
    },
    DsoLocalEquivalent(GlobalRef),
    NoCfi(GlobalRef),
    PtrAuth(Arc<[Constant]>),
    ConstantExpr(Arc<ConstantExpr>),
    /// Only as a callee.
    InlineAsm(Arc<InlineAsm>),
    /// Only as the operand of a call or debug record.
    Metadata(Arc<Metadata>),
    /// A placeholder for a constant whose error has been reported.
    Invalid,
}

/// A reference to a global. Equality compares only the name.
#[derive(Clone, Debug)]
pub struct GlobalRef {
    pub name: Name,
    /// `None` if the global is undefined, and within a result of [`crate::SymbolTable::get_global`], to avoid cycles.
    pub global: Option<Arc<Global>>,
}

impl PartialEq for GlobalRef {
    fn eq(&self, other: &GlobalRef) -> bool {
        self.name == other.name
    }
}

impl Eq for GlobalRef {}

impl Hash for GlobalRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A constant expression, with operands in the order of the instruction of that opcode.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantExpr {
    pub opcode: Opcode,
    pub flags: Flags,
    pub operands: Vec<Constant>,
    /// Set for `getelementptr`.
    pub source_type: Option<Type>,
    /// The `inrange` offsets of a `getelementptr`.
    pub in_range: Option<(i128, i128)>,
    /// Set for `icmp` and `fcmp`.
    pub predicate: Option<Keyword>,
    /// Set for `extractvalue` and `insertvalue`.
    pub indices: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Box<[u8]>,
    pub constraints: Box<[u8]>,
    pub side_effect: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub may_unwind: bool,
}

impl Constant {
    /// `value`, truncated to the width of the integer type `ty`.
    pub fn from_integer(ty: Type, value: i128) -> Constant {
        let unused_bits =
            if let Type::Integer(bits @ 1..128) | Type::Byte(bits @ 1..128) = ty { 128 - bits } else { 0 };
        Constant { ty, kind: ConstantKind::Integer(value << unused_bits >> unused_bits) }
    }

    /// The sign-extended value of an integer.
    pub fn as_integer(&self) -> Option<i128> {
        if let ConstantKind::Integer(value) = self.kind { Some(value) } else { None }
    }

    /// The zero-extended value of an integer.
    pub fn as_unsigned(&self) -> Option<u128> {
        match (self.as_integer()?, &self.ty) {
            (value, Type::Integer(bits @ 1..=128) | Type::Byte(bits @ 1..=128)) => {
                Some(value as u128 & u128::MAX >> (128 - bits))
            }
            (value, _) => value.try_into().ok(),
        }
    }

    /// The value of a floating-point constant that is no wider than `double`.
    pub fn as_f64(&self) -> Option<f64> {
        if let (ConstantKind::Float(bits), Type::Float(kind)) = (&self.kind, &self.ty) {
            kind.to_f64(*bits)
        } else {
            None
        }
    }

    pub fn as_global(&self) -> Option<&Arc<Global>> {
        if let ConstantKind::Global(global_ref) = &self.kind { global_ref.global.as_ref() } else { None }
    }

    /// The direct operands or elements.
    pub fn operands(&self) -> &[Constant] {
        match &self.kind {
            ConstantKind::Aggregate(operands) | ConstantKind::PtrAuth(operands) => operands,
            ConstantKind::Splat(element) => std::slice::from_ref(element),
            ConstantKind::ConstantExpr(expression) => &expression.operands,
            _ => &[],
        }
    }

    /// Strips the `bitcast`s that typed pointers require around callees and globals.
    pub fn strip_bitcasts(&self) -> &Constant {
        match (&self.kind, self.operands()) {
            (ConstantKind::ConstantExpr(cast), [inner]) if cast.opcode == Opcode::BitCast => inner.strip_bitcasts(),
            _ => self,
        }
    }
}
