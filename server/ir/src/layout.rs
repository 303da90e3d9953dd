//! Sizes, alignments and field offsets of types.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data_layout::{Alignment, DataLayout, PrimitiveSpec};
use crate::{ModuleContext, Name, StructType, TargetType, Type};

/// The size and alignment of a sized type. All fields but `bits` are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeLayout {
    pub bits: u64,
    /// The number of bytes that a store may overwrite.
    pub store_size: u64,
    /// The stride between array elements, including padding.
    pub alloc_size: u64,
    pub align: u64,
    pub preferred_align: u64,
    /// The sizes are multiplied by `vscale`.
    pub scalable: bool,
}

impl TypeLayout {
    fn new(bits: u64, Alignment { abi, preferred }: Alignment, scalable: bool) -> TypeLayout {
        let store_size = bits.div_ceil(8);
        TypeLayout {
            bits,
            store_size,
            alloc_size: store_size.next_multiple_of(abi),
            align: abi,
            preferred_align: preferred,
            scalable,
        }
    }

    /// The layout, if its sizes do not depend on `vscale`.
    pub fn to_fixed(self) -> Option<TypeLayout> {
        (!self.scalable).then_some(self)
    }

    fn alignment(self) -> Alignment {
        Alignment { abi: self.align, preferred: self.preferred_align }
    }
}

impl DataLayout {
    /// `None` for an unsized type. Use a [`TypeLayoutCache`] for repeated queries.
    pub fn get_type_layout(&self, ty: &Type, context: &dyn ModuleContext) -> Option<TypeLayout> {
        LayoutComputer { data_layout: self, context, cache: &TypeLayoutCache::default() }.compute_type_layout(ty)
    }

    /// `None` for anything but a sized struct.
    pub fn get_field_offsets(&self, ty: &Type, context: &dyn ModuleContext) -> Option<Arc<[u64]>> {
        Some(
            LayoutComputer { data_layout: self, context, cache: &TypeLayoutCache::default() }
                .get_struct_layout(ty)?
                .offsets,
        )
    }
}

/// Caches the layouts of named structs. Every query must pass the same context.
#[derive(Debug, Default)]
pub struct TypeLayoutCache(RefCell<FxHashMap<Name, Option<StructLayout>>>);

impl TypeLayoutCache {
    pub fn get_type_layout(&self, ty: &Type, context: &dyn ModuleContext) -> Option<TypeLayout> {
        LayoutComputer { data_layout: context.data_layout(), context, cache: self }.compute_type_layout(ty)
    }

    pub fn get_field_offsets(&self, ty: &Type, context: &dyn ModuleContext) -> Option<Arc<[u64]>> {
        Some(LayoutComputer { data_layout: context.data_layout(), context, cache: self }.get_struct_layout(ty)?.offsets)
    }
}

#[derive(Clone, Debug)]
struct StructLayout {
    type_layout: TypeLayout,
    offsets: Arc<[u64]>,
}

struct LayoutComputer<'a> {
    data_layout: &'a DataLayout,
    context: &'a dyn ModuleContext,
    cache: &'a TypeLayoutCache,
}

impl LayoutComputer<'_> {
    /// Sizes wrap around on overflow, as in LLVM.
    fn compute_type_layout(&self, ty: &Type) -> Option<TypeLayout> {
        let data_layout = self.data_layout;
        Some(match ty {
            Type::Integer(bits) | Type::Byte(bits) => {
                let spec = data_layout.integers.iter().find(|scalar| scalar.bits >= *bits);
                TypeLayout::new(u64::from(*bits), spec.or(data_layout.integers.last())?.alignment, false)
            }
            Type::Float(kind) => compute_primitive_layout(&data_layout.floats, kind.bits().into(), None, false),
            Type::Pointer(space, _) => TypeLayout::new(
                data_layout.get_pointer_size_in_bits(*space).into(),
                data_layout.get_pointer_spec(*space).alignment,
                false,
            ),
            Type::X86Amx => TypeLayout::new(8192, Alignment::from_bytes(64), false),
            Type::Vector(vector) => {
                let element = self.compute_type_layout(&vector.element)?;
                let bits = element.bits.wrapping_mul(vector.length.into());
                let fallback = data_layout.has_element_aligned_vectors.then(|| element.alignment());
                compute_primitive_layout(&data_layout.vectors, bits, fallback, vector.scalable)
            }
            Type::Array(array) => {
                let element = self.compute_type_layout(&array.element)?;
                TypeLayout::new(
                    element.alloc_size.wrapping_mul(array.length).wrapping_mul(8),
                    element.alignment(),
                    element.scalable,
                )
            }
            Type::Struct(_) | Type::Named(_) => self.get_struct_layout(ty)?.type_layout,
            Type::Target(target) => self.compute_type_layout(&get_layout_type(target)?)?,
            Type::Unknown | Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_) => return None,
        })
    }

    fn get_struct_layout(&self, ty: &Type) -> Option<StructLayout> {
        match ty {
            Type::Struct(body) => self.compute_struct_layout(body),
            Type::Named(name) => {
                if !self.cache.0.borrow().contains_key(&**name) {
                    self.cache_named_struct(name);
                }
                self.cache.0.borrow().get(&**name)?.clone()
            }
            _ => None,
        }
    }

    /// Lays out a named struct after the structs that it contains, iteratively, since their nesting depth is unbounded.
    /// A struct is cached as unsized while it is in progress, so a recursive struct stays unsized.
    fn cache_named_struct(&self, name: &Name) {
        let mut pending: Vec<(Name, Option<Arc<StructType>>)> = vec![(name.clone(), None)];
        while let Some((name, visited_body)) = pending.pop() {
            if let Some(body) = visited_body {
                let layout = self.compute_struct_layout(&body);
                self.cache.0.borrow_mut().insert(name, layout);
            } else if !self.cache.0.borrow().contains_key(&name) {
                self.cache.0.borrow_mut().insert(name.clone(), None);
                let Some(body) = self.context.get_struct_body(&name) else { continue };
                pending.push((name, Some(body.clone())));
                body.fields.iter().for_each(|field| {
                    visit_named_types(field, &mut |field_name| pending.push((field_name.clone(), None)))
                });
            }
        }
    }

    fn compute_struct_layout(&self, body: &StructType) -> Option<StructLayout> {
        let round_up = |offset: u64, align: u64| offset.wrapping_add(align - 1) & !(align - 1);
        let (mut end, mut align, mut scalable) = (0, 1, false);
        let mut offsets = Vec::with_capacity(body.fields.len());
        for field in &body.fields {
            let layout = self.compute_type_layout(field)?;
            if !body.packed {
                end = round_up(end, layout.align);
                align = align.max(layout.align);
            }
            offsets.push(end);
            end = end.wrapping_add(layout.alloc_size);
            scalable |= layout.scalable;
        }
        // A struct with scalable fields is sized only if it is homogeneous.
        if scalable && body.fields.windows(2).any(|pair| pair[0] != pair[1]) {
            return None;
        }
        let minimum = self.data_layout.aggregate;
        let alignment = Alignment {
            abi: if body.packed { 1 } else { align.max(minimum.abi) },
            preferred: align.max(minimum.preferred),
        };
        let type_layout = TypeLayout::new(round_up(end, align).wrapping_mul(8), alignment, scalable);
        Some(StructLayout { type_layout, offsets: offsets.into() })
    }
}

/// A width that is not in `table` has the alignment `fallback`, or else its size rounded up to a power of two.
fn compute_primitive_layout(
    table: &[PrimitiveSpec],
    bits: u64,
    fallback: Option<Alignment>,
    scalable: bool,
) -> TypeLayout {
    let specified = table.iter().find(|spec| u64::from(spec.bits) == bits).map(|spec| spec.alignment);
    TypeLayout::new(
        bits,
        specified.or(fallback).unwrap_or(Alignment::from_bytes(bits.div_ceil(8).next_power_of_two())),
        scalable,
    )
}

fn visit_named_types(ty: &Type, visit: &mut impl FnMut(&Name)) {
    match ty {
        Type::Named(name) => visit(name),
        Type::Array(array) => visit_named_types(&array.element, visit),
        Type::Struct(body) => body.fields.iter().for_each(|field| visit_named_types(field, visit)),
        _ => {}
    }
}

/// The type that determines the layout of a target extension type.
fn get_layout_type(target: &TargetType) -> Option<Type> {
    Some(match (&*target.name, &*target.types, &*target.integers) {
        (b"aarch64.svcount", ..) => Type::new_vector(16, true, Type::I1),
        (b"amdgcn.named.barrier", ..) => Type::new_vector(4, false, Type::I32),
        (b"riscv.vector.tuple", [member], [count]) => {
            Type::new_vector(member.as_vector()?.length.max(8).checked_mul(*count)?, true, Type::I8)
        }
        (b"spirv.IntegralConstant" | b"spirv.Literal", ..) => return None,
        (b"spirv.Padding" | b"dx.Padding", _, [bytes, ..]) => Type::new_array(u64::from(*bytes), Type::I8),
        (b"spirv.Type", _, [_, size @ (1..), align @ 1..=8192]) => {
            Type::new_array(u64::from(size / align), Type::Integer(align * 8))
        }
        (b"spirv.Type" | b"llvm.test.vectorelement", ..) => Type::I32,
        (name, ..) if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => Type::PTR,
        _ => return None,
    })
}
