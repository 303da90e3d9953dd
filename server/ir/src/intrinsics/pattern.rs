//! One type of an intrinsic's signature. `table/README.md` lists the patterns.

use std::fmt;
use std::sync::Arc;

use crate::{FloatKind, TargetType, Type};

pub(super) enum Pattern {
    Concrete(Type),
    Overloaded(OverloadConstraint, usize),
    Derived(Derivation, usize),
    /// A type that has no IR syntax. It matches any type.
    Unencoded,
}

#[derive(Clone, Copy)]
pub(super) enum OverloadConstraint {
    Constrained(Element, Shape),
    PointersLike(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Element {
    Any,
    Integer,
    Float,
    Pointer,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Any,
    Scalar,
    Vector,
}

pub(super) enum Derivation {
    Same,
    Element,
    Extended,
    Truncated,
    /// Each element is split into this many elements.
    Subdivided(u32),
    Bits,
    Lanes(Box<Pattern>),
    Part(u32),
}

impl Pattern {
    pub(super) fn parse_pattern(text: &str) -> Pattern {
        let Some(pattern) = text.strip_prefix('$') else { return Pattern::Concrete(parse_type(text)) };
        let mut fields = pattern.splitn(3, ' ');
        let [kind, overload_index, rest] = [(); 3].map(|()| fields.next().unwrap_or(""));
        let overload_index = parse_number(overload_index) as usize;
        let (overload, derive) = (
            |constraint| Pattern::Overloaded(constraint, overload_index),
            |derivation| Pattern::Derived(derivation, overload_index),
        );
        let shape = match rest {
            "scalar" => Shape::Scalar,
            "vector" => Shape::Vector,
            _ => Shape::Any,
        };
        match kind {
            "any" => overload(OverloadConstraint::Constrained(Element::Any, shape)),
            "int" => overload(OverloadConstraint::Constrained(Element::Integer, shape)),
            "fp" => overload(OverloadConstraint::Constrained(Element::Float, shape)),
            "pointer" => overload(OverloadConstraint::Constrained(Element::Pointer, shape)),
            "pointers" => overload(OverloadConstraint::PointersLike(parse_number(rest) as usize)),
            "same" => derive(Derivation::Same),
            "element" => derive(Derivation::Element),
            "extended" => derive(Derivation::Extended),
            "truncated" => derive(Derivation::Truncated),
            "halved" => derive(Derivation::Subdivided(2)),
            "quartered" => derive(Derivation::Subdivided(4)),
            "bits" => derive(Derivation::Bits),
            "lanes" => derive(Derivation::Lanes(Box::new(Pattern::parse_pattern(rest)))),
            "part" => derive(Derivation::Part(parse_number(rest))),
            _ => Pattern::Unencoded,
        }
    }

    pub(super) fn is_overloaded(&self) -> bool {
        matches!(self, Pattern::Overloaded(..))
    }

    pub(super) fn matches_type(&self, ty: &Type, overloaded_types: &[Type]) -> bool {
        let length = |ty: &Type| ty.as_vector().map(|vector| (vector.length, vector.scalable));
        match self {
            Pattern::Unencoded => true,
            Pattern::Overloaded(OverloadConstraint::Constrained(element, shape), _) => {
                let has_element = match element {
                    Element::Any => true,
                    Element::Integer => ty.scalar_type().is_integer(),
                    Element::Float => ty.scalar_type().is_float(),
                    Element::Pointer => ty.scalar_type().is_pointer(),
                };
                let has_shape = match shape {
                    Shape::Any => true,
                    Shape::Scalar => ty.as_vector().is_none(),
                    Shape::Vector => ty.as_vector().is_some(),
                };
                has_element && has_shape
            }
            Pattern::Overloaded(OverloadConstraint::PointersLike(other), _) => {
                ty.scalar_type().is_pointer()
                    && length(ty).is_some()
                    && length(ty) == overloaded_types.get(*other).and_then(length)
            }
            _ => self.resolve_type(overloaded_types).as_ref() == Some(ty),
        }
    }

    pub(super) fn resolve_type(&self, overloaded_types: &[Type]) -> Option<Type> {
        match self {
            Pattern::Concrete(ty) => Some(ty.clone()),
            Pattern::Overloaded(_, overload_index) => overloaded_types.get(*overload_index).cloned(),
            Pattern::Derived(derivation, overload_index) => {
                derivation.derive_type(overloaded_types.get(*overload_index)?, overloaded_types)
            }
            Pattern::Unencoded => None,
        }
    }

    /// `T1 is a pointer`
    pub(super) fn format_constraint(&self) -> Option<String> {
        let Pattern::Overloaded(constraint, _) = self else { return None };
        let constraint = match constraint {
            OverloadConstraint::Constrained(element, shape) => {
                let (singular, plural) = match element {
                    Element::Any => ("any type", ""),
                    Element::Integer => ("an integer", " of integers"),
                    Element::Float => ("a floating-point type", " of floating-point values"),
                    Element::Pointer => ("a pointer", " of pointers"),
                };
                match (element, shape) {
                    (_, Shape::Vector) => format!("a vector{plural}"),
                    (Element::Any, _) | (_, Shape::Scalar) => singular.to_owned(),
                    (_, Shape::Any) => format!("{singular} or a vector of them"),
                }
            }
            OverloadConstraint::PointersLike(other) => {
                format!("a vector of pointers with the element count of T{}", other + 1)
            }
        };
        Some(format!("{self} is {constraint}"))
    }
}

impl Derivation {
    fn derive_type(&self, ty: &Type, overloaded_types: &[Type]) -> Option<Type> {
        let vector = ty.as_vector();
        let resized = |length: u32, element: Type| Some(Type::new_vector(length, vector?.scalable, element));
        match (self, ty.scalar_type()) {
            (Derivation::Same, _) => Some(ty.clone()),
            (Derivation::Element, element) => vector.map(|_| element.clone()),
            (Derivation::Extended, Type::Integer(bits)) => Some(ty.with_scalar(Type::Integer(bits.checked_mul(2)?))),
            (Derivation::Truncated, element) => Some(ty.with_scalar(halve_bit_width(element)?)),
            (Derivation::Subdivided(2), element) => resized(vector?.length.checked_mul(2)?, halve_bit_width(element)?),
            (Derivation::Subdivided(_), element) => {
                resized(vector?.length.checked_mul(4)?, halve_bit_width(&halve_bit_width(element)?)?)
            }
            (Derivation::Bits, Type::Integer(_)) => Some(ty.clone()),
            (Derivation::Bits, Type::Float(kind)) => resized(vector?.length, Type::Integer(kind.bits())),
            (Derivation::Lanes(element), _) => Some(ty.with_scalar(element.resolve_type(overloaded_types)?)),
            (Derivation::Part(parts), element) if vector?.length.is_multiple_of(*parts) => {
                resized(vector?.length / parts, element.clone())
            }
            _ => None,
        }
    }
}

fn halve_bit_width(ty: &Type) -> Option<Type> {
    match ty {
        Type::Integer(bits @ 2..) => Some(Type::Integer(bits / 2)),
        Type::Float(FloatKind::Double) => Some(Type::Float(FloatKind::Float)),
        Type::Float(FloatKind::Float) => Some(Type::Float(FloatKind::Half)),
        _ => None,
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (derivation, overload_index) = match self {
            Pattern::Concrete(ty) => return ty.fmt(formatter),
            Pattern::Unencoded => return formatter.write_str("?"),
            Pattern::Overloaded(_, overload_index) => (&Derivation::Same, overload_index + 1),
            Pattern::Derived(derivation, overload_index) => (derivation, overload_index + 1),
        };
        match derivation {
            Derivation::Same => write!(formatter, "T{overload_index}"),
            Derivation::Element => write!(formatter, "the element of T{overload_index}"),
            Derivation::Extended => write!(formatter, "T{overload_index} twice as wide"),
            Derivation::Truncated => write!(formatter, "T{overload_index} half as wide"),
            Derivation::Subdivided(parts) => {
                write!(formatter, "T{overload_index} with each element split into {parts}")
            }
            Derivation::Bits => write!(formatter, "T{overload_index} as integers"),
            Derivation::Lanes(element) => write!(formatter, "{element} for each lane of T{overload_index}"),
            Derivation::Part(parts) => write!(formatter, "1/{parts} of the lanes of T{overload_index}"),
        }
    }
}

fn parse_number(digits: &str) -> u32 {
    digits.parse().unwrap_or(0)
}

/// Parses the few forms that the generator writes, which is much faster than the general parser.
fn parse_type(text: &str) -> Type {
    if let Some(bits) = text.strip_prefix('i') {
        return Type::Integer(parse_number(bits));
    }
    if let Some(space) = text.strip_prefix("ptr") {
        return Type::new_pointer(parse_number(space.trim_matches(|character: char| !character.is_ascii_digit())));
    }
    if let Some((length, element)) = text.trim_matches(['<', '>']).rsplit_once(" x ") {
        let fixed = length.trim_start_matches("vscale x ");
        return Type::new_vector(parse_number(fixed), fixed != length, parse_type(element));
    }
    match text {
        "half" => Type::Float(FloatKind::Half),
        "bfloat" => Type::Float(FloatKind::Bfloat),
        "float" => Type::Float(FloatKind::Float),
        "double" => Type::Float(FloatKind::Double),
        "x86_fp80" => Type::Float(FloatKind::X86Fp80),
        "fp128" => Type::Float(FloatKind::Fp128),
        "ppc_fp128" => Type::Float(FloatKind::PpcFp128),
        "metadata" => Type::Metadata,
        "token" => Type::Token,
        "x86_amx" => Type::X86Amx,
        "{}" => Type::new_struct(Vec::new()),
        _ => {
            let name = text.split('"').nth(1).unwrap_or(text).as_bytes().into();
            Type::Target(Arc::new(TargetType { name, types: Vec::new(), integers: Vec::new() }))
        }
    }
}
