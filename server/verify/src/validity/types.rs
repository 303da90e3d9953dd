//! Type properties that restrict where a type may be used.

use irlens_ir::layout::TypeLayoutCache;
use irlens_ir::{Feature, ModuleContext, Name, Span, Spanned, StructType, Symbol, TargetType, Type, format_excerpt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::CheckResult;
use super::features::FeatureChecker;

bitflags::bitflags! {
    /// Empty for nearly every type.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct TypeProperties: u8 {
        const UNSIZED = 1;
        const SCALABLE = 2;
        const NOT_IN_GLOBALS = 4;
        const NOT_ON_STACK = 8;
        /// The traversal reached a limit, and assumed that the remaining fields have no restrictions.
        const EXCEEDS_LIMITS = 16;
        const OPAQUE_TARGET = Self::UNSIZED.bits() | Self::NOT_IN_GLOBALS.bits() | Self::NOT_ON_STACK.bits();
    }
}

const MAX_NESTING_DEPTH: u32 = 200;
/// Each item traverses the types that it uses again, so one traversal is bounded.
const MAX_VISITED_FIELD_COUNT: usize = 4096;
/// The cost of looking up a named struct, in visited fields.
const NAMED_STRUCT_LOOKUP_COST: usize = 16;

pub struct TypePropertiesCache<'a> {
    pub module: &'a dyn ModuleContext,
    pub features: &'a FeatureChecker,
    named_structs: FxHashMap<Name, TypeProperties>,
    layouts: TypeLayoutCache,
    field_budget: usize,
}

impl<'a> TypePropertiesCache<'a> {
    pub fn new(module: &'a dyn ModuleContext, features: &'a FeatureChecker) -> TypePropertiesCache<'a> {
        TypePropertiesCache {
            module,
            features,
            named_structs: FxHashMap::default(),
            layouts: TypeLayoutCache::default(),
            field_budget: 0,
        }
    }

    pub fn is_sized(&mut self, ty: &Type) -> bool {
        !self.get_properties(ty).contains(TypeProperties::UNSIZED)
    }

    pub fn get_properties(&mut self, ty: &Type) -> TypeProperties {
        self.field_budget = MAX_VISITED_FIELD_COUNT;
        self.compute_properties(ty, 0)
    }

    /// The size in bytes; `None` also if `ty` exceeds the traversal limits.
    pub fn get_alloc_size(&mut self, ty: &Type) -> Option<u64> {
        (!self.get_properties(ty).contains(TypeProperties::EXCEEDS_LIMITS))
            .then(|| Some(self.layouts.get_type_layout(ty, self.module)?.alloc_size))?
    }

    fn compute_properties(&mut self, ty: &Type, depth: u32) -> TypeProperties {
        match ty {
            Type::Unknown | Type::Integer(_) | Type::Byte(_) | Type::Float(_) | Type::Pointer(..) | Type::X86Amx => {
                TypeProperties::empty()
            }
            Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_) => TypeProperties::UNSIZED,
            Type::Vector(vector) if vector.scalable => TypeProperties::SCALABLE,
            Type::Vector(_) => TypeProperties::empty(),
            Type::Target(target) => get_target_type_properties(target, self.features),
            _ if depth > MAX_NESTING_DEPTH || self.field_budget == 0 => TypeProperties::EXCEEDS_LIMITS,
            Type::Array(array) => self.compute_properties(&array.element, depth + 1),
            Type::Struct(body) => self.compute_struct_properties(body, depth),
            Type::Named(name) => self.compute_named_properties(name, depth),
        }
    }

    fn compute_named_properties(&mut self, name: &Name, depth: u32) -> TypeProperties {
        if let Some(&cached) = self.named_structs.get(name) {
            return cached;
        }
        self.field_budget = self.field_budget.saturating_sub(NAMED_STRUCT_LOOKUP_COST);
        let Some(body) = self.module.get_struct_body(name) else {
            return if is_opaque(name, self.module) { TypeProperties::UNSIZED } else { TypeProperties::empty() };
        };
        // A recursive struct is unsized. If its definition is an error, its uses are not reported again.
        let may_be_recursive = self.features.accepts_feature(Feature::RECURSIVE_STRUCT);
        self.named_structs
            .insert(name.clone(), if may_be_recursive { TypeProperties::UNSIZED } else { TypeProperties::empty() });
        let properties = self.compute_struct_properties(&body, depth);
        self.named_structs.insert(name.clone(), properties);
        properties
    }

    fn compute_struct_properties(&mut self, body: &StructType, depth: u32) -> TypeProperties {
        let fields = &body.fields[..body.fields.len().min(self.field_budget)];
        self.field_budget -= fields.len();
        let rest =
            if fields.len() < body.fields.len() { TypeProperties::EXCEEDS_LIMITS } else { TypeProperties::empty() };
        let properties =
            fields.iter().fold(rest, |properties, field| properties | self.compute_properties(field, depth + 1));
        let is_uniform = || fields.iter().all(|field| field.as_vector().is_some() && *field == fields[0]);
        if properties.contains(TypeProperties::SCALABLE) && !is_uniform() {
            properties | TypeProperties::UNSIZED
        } else {
            properties
        }
    }
}

/// False for a struct that is undefined or failed to parse, about which nothing is known.
fn is_opaque(name: &Name, module: &dyn ModuleContext) -> bool {
    matches!(module.parse_definition(&Symbol::Type(name.clone())), Some(irlens_ir::Item::Type { body: None, .. }))
}

/// An opaque struct is not a first-class type, so no value has it.
pub fn verify_not_opaque(ty: &Type, span: Span, module: &dyn ModuleContext, features: &FeatureChecker) -> CheckResult {
    match ty {
        Type::Named(name) if module.get_struct_body(name).is_none() && is_opaque(name, module) => {
            features.require_feature(Feature::OPAQUE_STRUCT_VALUE, span)
        }
        _ => Ok(()),
    }
}

fn get_target_type_properties(target: &TargetType, features: &FeatureChecker) -> TypeProperties {
    match &*target.name {
        b"aarch64.svcount" | b"riscv.vector.tuple" => TypeProperties::SCALABLE | TypeProperties::NOT_IN_GLOBALS,
        b"amdgcn.named.barrier" => TypeProperties::NOT_ON_STACK,
        b"llvm.test.vectorelement" => TypeProperties::NOT_IN_GLOBALS,
        b"wasm.funcref" | b"wasm.externref" if features.accepts_feature(Feature::WASM_REFERENCE_VALUES) => {
            TypeProperties::empty()
        }
        b"spirv.Padding" | b"dx.Padding" if !features.accepts_feature(Feature::PADDING_ON_STACK) => {
            TypeProperties::NOT_ON_STACK
        }
        b"spirv.IntegralConstant" | b"spirv.Literal" if !features.accepts_feature(Feature::SPIRV_LITERAL_VALUES) => {
            TypeProperties::OPAQUE_TARGET
        }
        name if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => TypeProperties::empty(),
        _ => TypeProperties::OPAQUE_TARGET,
    }
}

/// Only some target types have a `zeroinitializer`.
pub fn verify_zero_initializer(target: &TargetType, span: Span, features: &FeatureChecker) -> CheckResult {
    match &*target.name {
        b"spirv.Image" | b"spirv.SignedImage" => features.require_feature(Feature::ZERO_SPIRV_IMAGE, span),
        b"spirv.Type" | b"spirv.IntegralConstant" | b"spirv.Literal" | b"spirv.Padding" => {
            features.require_feature(Feature::SPIRV_LITERAL_VALUES, span)
        }
        b"wasm.funcref" | b"wasm.externref" => features.require_feature(Feature::WASM_REFERENCE_VALUES, span),
        b"aarch64.svcount" | b"riscv.vector.tuple" => Ok(()),
        name if name.starts_with(b"spirv.") => Ok(()),
        name => {
            fail!(TYPE, span, "the target extension type `{}` does not support `zeroinitializer`", format_excerpt(name))
        }
    }
}

/// Whether fast-math flags and `nofpclass` apply to values of this type.
pub fn is_supported_floating_point_type(ty: &Type) -> bool {
    match ty {
        Type::Array(array) => is_supported_floating_point_type(&array.element),
        Type::Struct(body) => body
            .fields
            .first()
            .is_some_and(|first| first.scalar_type().is_float() && body.fields.iter().all(|field| field == first)),
        _ => ty.scalar_type().is_float(),
    }
}

/// The minimum element count and whether the vector is scalable; `None` if `ty` is not a vector.
pub fn get_element_count(ty: &Type) -> Option<(u32, bool)> {
    ty.as_vector().map(|vector| (vector.length, vector.scalable))
}

/// The width of an integer or a floating-point type, or of a vector's elements.
pub fn get_scalar_size_in_bits(ty: &Type) -> Option<u32> {
    match ty.scalar_type() {
        Type::Integer(bits) | Type::Byte(bits) => Some(*bits),
        Type::Float(kind) => Some(kind.bits()),
        _ => None,
    }
}

/// A struct must not contain itself. The search is bounded, so that a long chain of structs is not quadratic.
pub fn verify_struct_definition(
    name: &Spanned<Name>,
    body: &Type,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult {
    const MAX_VISITED_STRUCT_COUNT: usize = 64;
    let Type::Struct(definition) = body else { return Ok(()) };
    let (mut worklist, mut seen) = (vec![body.clone()], FxHashSet::default());
    let mut budget = MAX_VISITED_FIELD_COUNT + definition.fields.len();
    while let Some(ty) = worklist.pop() {
        match &ty {
            Type::Array(array) => worklist.push(array.element.clone()),
            Type::Struct(body) if body.fields.len() <= budget => {
                budget -= body.fields.len();
                worklist.extend(body.fields.iter().filter(|field| field.is_aggregate()).cloned());
            }
            Type::Named(inner) if **inner == name.value => {
                return features.require_feature(Feature::RECURSIVE_STRUCT, name.span);
            }
            Type::Named(inner) if seen.len() < MAX_VISITED_STRUCT_COUNT && seen.insert(inner.clone()) => {
                worklist.extend(module.get_struct_body(inner).map(Type::Struct));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether a phi and the signature of an ordinary function must not have the type. Some target types share these
/// rules of tokens.
pub fn is_token_like(ty: &Type) -> bool {
    *ty == Type::Token || get_token_like_feature(ty).is_some()
}

/// For a token-like target type, the versions in which it is an ordinary type.
pub fn get_token_like_feature(ty: &Type) -> Option<Feature> {
    let Type::Target(target) = ty else { return None };
    match &*target.name {
        b"dx.Padding" => None,
        b"amdgpu.stridemark" => Some(Feature::ORDINARY_STRIDE_MARK),
        name => name.starts_with(b"dx.").then_some(Feature::ORDINARY_DIRECTX_HANDLE),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeClass {
    Integer,
    Float,
    Pointer,
}

impl TypeClass {
    /// Whether `ty` is of this class, or a vector of it.
    pub fn contains_type(self, ty: &Type) -> bool {
        match self {
            TypeClass::Integer => ty.scalar_type().is_integer(),
            TypeClass::Float => ty.scalar_type().is_float(),
            TypeClass::Pointer => ty.scalar_type().is_pointer(),
        }
    }

    pub fn plural_name(self) -> &'static str {
        match self {
            TypeClass::Integer => "integers",
            TypeClass::Float => "floating-point values",
            TypeClass::Pointer => "pointers",
        }
    }
}
