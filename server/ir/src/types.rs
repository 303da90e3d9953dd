//! Types. They are not interned, so that no memory outlives the document that uses them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use irlens_syntax::{Keyword, Name, escape_name};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// A placeholder for a type whose error has been reported. It suppresses cascading errors.
    #[default]
    Unknown,
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Integer(u32),
    /// `b8`: raw memory, each bit of which is an integer bit, part of a pointer, or poison.
    Byte(u32),
    Float(FloatKind),
    /// The first field is the address space.
    Pointer(u32, Pointee),
    Vector(Arc<VectorType>),
    Array(Arc<ArrayType>),
    Struct(Arc<StructType>),
    /// An identified struct, whose body is [`crate::SymbolTable::get_struct_body`]. The parser expands type aliases.
    Named(Arc<Name>),
    Function(Arc<FunctionType>),
    Target(Arc<TargetType>),
}

/// The pointee type of a typed pointer. Equality ignores it, since LLVM 22 parses `i8*` as `ptr`.
#[derive(Clone, Debug, Default)]
pub struct Pointee(pub Option<Arc<Type>>);

impl PartialEq for Pointee {
    fn eq(&self, _: &Pointee) -> bool {
        true
    }
}

impl Eq for Pointee {}

impl Hash for Pointee {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    Bfloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub const ALL: [FloatKind; 7] = {
        use FloatKind::*;
        [Double, Float, Half, Bfloat, X86Fp80, Fp128, PpcFp128]
    };

    pub fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::Bfloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }

    pub fn keyword(self) -> Keyword {
        match self {
            FloatKind::Half => Keyword::Half,
            FloatKind::Bfloat => Keyword::Bfloat,
            FloatKind::Float => Keyword::Float,
            FloatKind::Double => Keyword::Double,
            FloatKind::X86Fp80 => Keyword::X86Fp80,
            FloatKind::Fp128 => Keyword::Fp128,
            FloatKind::PpcFp128 => Keyword::PpcFp128,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    pub length: u32,
    pub scalable: bool,
    pub element: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub length: u64,
    pub element: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    pub packed: bool,
    pub fields: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub variadic: bool,
}

/// `target("name", types..., integers...)`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetType {
    pub name: Box<[u8]>,
    pub types: Vec<Type>,
    pub integers: Vec<u32>,
}

impl Type {
    pub const I1: Type = Type::Integer(1);
    pub const I8: Type = Type::Integer(8);
    pub const I32: Type = Type::Integer(32);
    pub const I64: Type = Type::Integer(64);
    pub const PTR: Type = Type::new_pointer(0);

    pub const fn new_pointer(address_space: u32) -> Type {
        Type::Pointer(address_space, Pointee(None))
    }

    /// The typed pointer `self addrspace(N)*`.
    pub fn into_typed_pointer(self, address_space: u32) -> Type {
        Type::Pointer(address_space, Pointee(Some(Arc::new(self))))
    }

    pub fn new_array(length: u64, element: Type) -> Type {
        Type::Array(Arc::new(ArrayType { length, element }))
    }

    pub fn new_vector(length: u32, scalable: bool, element: Type) -> Type {
        Type::Vector(Arc::new(VectorType { length, scalable, element }))
    }

    pub fn new_struct(fields: Vec<Type>) -> Type {
        Type::Struct(Arc::new(StructType { packed: false, fields }))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Integer(_))
    }

    pub fn is_byte(&self) -> bool {
        matches!(self, Type::Byte(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float(_))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Type::Pointer(..))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Struct(_) | Type::Named(_))
    }

    /// Whether a value can have this type.
    pub fn is_first_class(&self) -> bool {
        !matches!(self, Type::Void | Type::Function(_))
    }

    /// Whether the type is or contains [`Type::Unknown`].
    pub fn has_unknown(&self) -> bool {
        match self {
            Type::Unknown => true,
            Type::Vector(vector) => vector.element.has_unknown(),
            Type::Array(array) => array.element.has_unknown(),
            Type::Struct(body) => body.fields.iter().any(Type::has_unknown),
            Type::Function(function) => {
                function.result.has_unknown() || function.parameters.iter().any(Type::has_unknown)
            }
            _ => false,
        }
    }

    /// Whether the types differ, and neither results from a reported error.
    pub fn conflicts_with(&self, other: &Type) -> bool {
        self != other && !self.has_unknown() && !other.has_unknown()
    }

    /// Equality as in LLVM 14, where pointers with different pointee types differ.
    pub fn has_same_syntax(&self, other: &Type) -> bool {
        match self {
            Type::Integer(_) | Type::Float(_) | Type::Named(_) => self == other,
            _ => self == other && self.to_string() == other.to_string(),
        }
    }

    pub fn as_vector(&self) -> Option<&VectorType> {
        if let Type::Vector(vector) = self { Some(vector) } else { None }
    }

    /// The element of a vector, or the type itself.
    pub fn scalar_type(&self) -> &Type {
        self.as_vector().map_or(self, |vector| &vector.element)
    }

    /// `scalar`, or a vector of it if this type is a vector.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match self.as_vector() {
            Some(vector) => Type::new_vector(vector.length, vector.scalable, scalar),
            None => scalar,
        }
    }

    /// The address space of a pointer or a vector of pointers.
    pub fn address_space(&self) -> Option<u32> {
        if let Type::Pointer(space, _) = self.scalar_type() { Some(*space) } else { None }
    }

    pub fn pointee(&self) -> Option<&Type> {
        if let Type::Pointer(_, pointee) = self.scalar_type() { pointee.0.as_deref() } else { None }
    }
}

/// Prints the type as IR, with typed pointers where it was written with them.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Unknown => formatter.write_str("?"),
            Type::Void => formatter.write_str("void"),
            Type::Label => formatter.write_str("label"),
            Type::Metadata => formatter.write_str("metadata"),
            Type::Token => formatter.write_str("token"),
            Type::X86Amx => formatter.write_str("x86_amx"),
            Type::Integer(bits) => write!(formatter, "i{bits}"),
            Type::Byte(bits) => write!(formatter, "b{bits}"),
            Type::Float(kind) => kind.keyword().fmt(formatter),
            Type::Pointer(0, Pointee(None)) => formatter.write_str("ptr"),
            Type::Pointer(space, Pointee(None)) => write!(formatter, "ptr addrspace({space})"),
            Type::Pointer(0, Pointee(Some(pointee))) => write!(formatter, "{pointee}*"),
            Type::Pointer(space, Pointee(Some(pointee))) => write!(formatter, "{pointee} addrspace({space})*"),
            Type::Vector(vector) => {
                write!(
                    formatter,
                    "<{}{} x {}>",
                    if vector.scalable { "vscale x " } else { "" },
                    vector.length,
                    vector.element
                )
            }
            Type::Array(array) => write!(formatter, "[{} x {}]", array.length, array.element),
            Type::Struct(body) => body.fmt(formatter),
            Type::Named(name) => write!(formatter, "%{name}"),
            Type::Function(function) => function.fmt(formatter),
            Type::Target(target) => {
                write!(formatter, "target(\"{}\"", escape_name(&target.name).trim_matches('"'))?;
                target.types.iter().try_for_each(|ty| write!(formatter, ", {ty}"))?;
                target.integers.iter().try_for_each(|integer| write!(formatter, ", {integer}"))?;
                formatter.write_str(")")
            }
        }
    }
}

impl fmt::Display for StructType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.packed { ("<{", "}>") } else { ("{", "}") };
        let padding = if self.fields.is_empty() { "" } else { " " };
        write!(formatter, "{open}{padding}{}{padding}{close}", CommaSeparated(&self.fields))
    }
}

impl fmt::Display for FunctionType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = match (self.variadic, self.parameters.is_empty()) {
            (false, _) => "",
            (true, true) => "...",
            (true, false) => ", ...",
        };
        write!(formatter, "{} ({}{rest})", self.result, CommaSeparated(&self.parameters))
    }
}

/// Formats a list with commas between its elements.
pub struct CommaSeparated<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for CommaSeparated<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(index, element)| write!(formatter, "{}{element}", if index > 0 { ", " } else { "" }))
    }
}
