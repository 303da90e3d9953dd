//! Alias analysis: whether two memory locations may overlap.

use irlens_ir::{Captures, ConstantKind, InstId, Keyword, ModRef, Opcode, Type, Value};
use smallvec::SmallVec;

use super::aa_metadata::AaMetadata;
use super::decomposed_gep::{DecomposedGep, Offset};
use super::underlying_object::UnderlyingObject;
use crate::FunctionAnalyses;

/// A memory location, with everything that an alias query needs precomputed.
#[derive(Clone, Debug)]
pub struct MemoryLocation<'a> {
    pub pointer: Value,
    pub size: LocationSize,
    /// The underlying object of `pointer`.
    pub object: UnderlyingObject<'a>,
    /// The underlying objects after looking through phis and selects.
    pub objects: SmallVec<UnderlyingObject<'a>, 2>,
    decomposed: DecomposedGep<'a>,
    pub(super) aa_metadata: AaMetadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocationSize {
    Precise(u64),
    /// Any number of bytes from the pointer onwards.
    AfterPointer,
    /// Any part of the underlying object.
    BeforeOrAfterPointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AliasResult {
    NoAlias,
    MayAlias,
    /// They overlap, and start at different addresses.
    PartialAlias,
    /// They start at the same address.
    MustAlias,
}

impl MemoryLocation<'_> {
    /// Whether two locations at one address also have the same size and metadata, and so the same aliases.
    pub fn has_same_size_and_metadata(&self, other: &MemoryLocation) -> bool {
        self.size == other.size && self.aa_metadata == other.aa_metadata
    }

    /// Drops `!alias.scope` and `!noalias`, which do not relate different executions of the scope's declaration.
    pub fn drop_alias_scopes(&mut self) {
        self.aa_metadata.drop_alias_scopes();
    }
}

impl<'a> FunctionAnalyses<'a> {
    /// The location that a `load`, `store`, `cmpxchg` or `atomicrmw` accesses.
    pub fn get_memory_location(&self, inst: InstId) -> Option<MemoryLocation<'a>> {
        let pointer = self.function.get_pointer_operand(inst)?.value;
        let layout = self.get_type_layout(self.get_accessed_type(inst)?).and_then(|layout| layout.to_fixed());
        let size = layout.map_or(LocationSize::AfterPointer, |layout| LocationSize::Precise(layout.store_size));
        Some(MemoryLocation { aa_metadata: self.get_aa_metadata(inst), ..self.create_memory_location(pointer, size) })
    }

    pub fn create_memory_location(&self, pointer: Value, size: LocationSize) -> MemoryLocation<'a> {
        let object = self.get_underlying_object(pointer);
        MemoryLocation {
            pointer,
            size,
            object,
            objects: self.get_underlying_objects(object),
            decomposed: self.decompose_gep(pointer),
            aa_metadata: AaMetadata::default(),
        }
    }

    /// The type of the value that `inst` loads or stores.
    pub fn get_accessed_type(&self, inst: InstId) -> Option<&'a Type> {
        let operands = self.function.get_operands(inst);
        match self.function[inst].opcode {
            Opcode::Load => Some(&self.function[inst].ty),
            Opcode::Store => Some(&operands.first()?.ty),
            Opcode::CmpXchg | Opcode::AtomicRmw => Some(&operands.get(1)?.ty),
            _ => None,
        }
    }

    /// A value that both pointers depend on must come from the same execution of its instruction. In a loop, the result
    /// therefore holds across iterations only if at least one pointer is invariant.
    pub fn get_alias_result(&self, first: &MemoryLocation<'a>, second: &MemoryLocation<'a>) -> AliasResult {
        if first.size == LocationSize::Precise(0)
            || second.size == LocationSize::Precise(0)
            || self.are_in_different_objects(first, second)
        {
            return AliasResult::NoAlias;
        }
        let distance = (first.decomposed.base == second.decomposed.base)
            .then(|| first.decomposed.offset.add_scaled(-1, &second.decomposed.offset));
        match distance.flatten().map_or(AliasResult::MayAlias, |distance| {
            self.get_alias_result_at_distance(&distance, first.size, second.size)
        }) {
            AliasResult::MayAlias if self.is_noalias_by_metadata(&first.aa_metadata, &second.aa_metadata) => {
                AliasResult::NoAlias
            }
            result => result,
        }
    }

    /// The first location starts `distance` bytes after the start of the second.
    fn get_alias_result_at_distance(
        &self,
        distance: &Offset,
        first: LocationSize,
        second: LocationSize,
    ) -> AliasResult {
        if distance.as_constant() == Some(0) {
            return AliasResult::MustAlias;
        }
        let get_byte_count = |size| match size {
            LocationSize::Precise(bytes) => Some(i128::from(bytes)),
            LocationSize::AfterPointer => Some(i128::from(u64::MAX)),
            LocationSize::BeforeOrAfterPointer => None,
        };
        let (Some(first_size), Some(second_size)) = (get_byte_count(first), get_byte_count(second)) else {
            return AliasResult::MayAlias;
        };
        let is_disjoint =
            self.compute_offset_range(distance).is_some_and(|(low, high)| low >= second_size || high <= -first_size);
        let stride = i128::from(distance.stride());
        let is_interleaved = stride != 0
            && (second_size..=stride - first_size).contains(&i128::from(distance.constant).rem_euclid(stride));
        match (first, second) {
            _ if is_disjoint || is_interleaved => AliasResult::NoAlias,
            (LocationSize::Precise(_), LocationSize::Precise(_)) if stride == 0 => AliasResult::PartialAlias,
            _ => AliasResult::MayAlias,
        }
    }

    fn are_in_different_objects(&self, first: &MemoryLocation<'a>, second: &MemoryLocation<'a>) -> bool {
        let are_distinct = |lhs: UnderlyingObject<'a>, rhs: UnderlyingObject<'a>| {
            self.is_invalid_pointer(lhs)
                || self.is_invalid_pointer(rhs)
                || (lhs != rhs
                    && ((self.is_identified_object(lhs) && self.is_identified_object(rhs))
                        || self.is_inaccessible_through(lhs, rhs, second.size)
                        || self.is_inaccessible_through(rhs, lhs, first.size)))
        };
        first.objects.iter().all(|&lhs| second.objects.iter().all(|&rhs| are_distinct(lhs, rhs)))
    }

    /// Whether an access of `access_size` through a pointer based on `other` cannot access `object`.
    fn is_inaccessible_through(
        &self,
        object: UnderlyingObject<'a>,
        other: UnderlyingObject<'a>,
        access_size: LocationSize,
    ) -> bool {
        let is_local = self.is_identified_function_local(object);
        if is_local
            && (matches!(other, UnderlyingObject::Local(Value::Arg(_)))
                || (self.is_escape_source(other) && !self.may_be_captured(object)))
        {
            return true;
        }
        // A load may read past the end of an object, up to its alignment.
        let round_to_alignment = |size: u64| size.checked_next_multiple_of(self.get_object_alignment(object));
        matches!(access_size, LocationSize::Precise(bytes @ 2..)
            if self.is_identified_object(object) && self.get_object_size(object).and_then(round_to_alignment).is_some_and(|size| size < bytes))
    }

    /// Whether `object` can point to a function-local object only if that object has escaped.
    fn is_escape_source(&self, object: UnderlyingObject) -> bool {
        let Some(inst) = object.as_inst() else {
            return matches!(object, UnderlyingObject::Constant(constant)
                if matches!(&constant.kind, ConstantKind::ConstantExpr(cast) if cast.opcode == Opcode::IntToPtr));
        };
        match self.get_call_site(inst) {
            Some(call) => {
                let passes_through = |index| {
                    let (captures, returned) = call.get_argument_captures(index);
                    (returned - captures).intersects(Captures::PROVENANCE)
                };
                !self.returns_argument_without_capturing(call) && !(0..call.arguments().len()).any(passes_through)
            }
            None => matches!(
                self.function[inst].opcode,
                Opcode::Load | Opcode::IntToPtr | Opcode::ExtractValue | Opcode::ExtractElement
            ),
        }
    }

    /// Whether a load reads memory that nothing may write while the function executes.
    pub fn loads_constant_memory(&self, load: InstId) -> bool {
        // Most loads are from an alloca, which is rejected without computing a location.
        let is_not_alloca = |address: &irlens_ir::Operand| !self.is_alloca(UnderlyingObject::Local(address.value));
        self.function.get_pointer_operand(load).is_some_and(is_not_alloca)
            && self
                .get_memory_location(load)
                .is_some_and(|location| !self.get_mod_ref_info_mask(&location).contains(ModRef::WRITE))
    }

    /// An upper bound on the mod/ref effect of any instruction on `location`. It is empty for constant memory.
    pub(super) fn get_mod_ref_info_mask(&self, location: &MemoryLocation) -> ModRef {
        if location.aa_metadata.is_immutable() {
            return ModRef::empty();
        }
        let get_mask = |&object: &UnderlyingObject| {
            let attributes = self.get_parameter_attributes(object);
            if object.as_global().is_some_and(|global| global.is_constant()) {
                ModRef::empty()
            } else if attributes.has_attribute(Keyword::Noalias)
                && (attributes.has_attribute(Keyword::Readonly) || attributes.has_attribute(Keyword::Readnone))
                && self.suspends().is_empty()
            {
                ModRef::READ
            } else {
                ModRef::all()
            }
        };
        location.objects.iter().map(get_mask).collect()
    }
}
