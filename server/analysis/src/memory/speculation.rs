//! Whether an instruction can be executed speculatively without undefined behaviour.

use irlens_ir::{
    BlockId, Constant, ConstantKind, Function, GlobalKind, InstData, InstId, Keyword, Metadata, Opcode, Type, Value,
};

use super::{CallSite, UnderlyingObject};
use crate::FunctionAnalyses;

/// The parameter attributes that make a pointer dereferenceable for their type argument.
pub(super) const POINTEE_ATTRIBUTES: [Keyword; 5] =
    [Keyword::Byval, Keyword::Byref, Keyword::Sret, Keyword::Inalloca, Keyword::Preallocated];

impl FunctionAnalyses<'_> {
    /// Whether `inst` can execute anywhere that its operands are defined. The caller must drop the attributes and
    /// metadata that imply undefined behaviour, and ensure that a load still reads the same value.
    pub fn is_safe_to_speculate(&self, inst: InstId) -> bool {
        self.is_safe_to_speculate_in_context(inst, None)
    }

    /// Like [`Self::is_safe_to_speculate`], in the preheader of the loop with the header `block`, where a pointer may
    /// be known to be neither null nor freed.
    pub fn is_safe_to_speculate_at(&self, inst: InstId, block: BlockId) -> bool {
        self.is_safe_to_speculate_in_context(inst, Some(block))
    }

    fn is_safe_to_speculate_in_context(&self, inst: InstId, block: Option<BlockId>) -> bool {
        use Opcode::*;
        let function = self.function;
        let get_splat = |value| function.get_constant(value).and_then(get_splat_integer);
        let dividend = || get_splat(function.as_binary_operator(inst)?.lhs());
        let divisor = || get_splat(function.as_binary_operator(inst)?.rhs());
        let is_safe = match function[inst].opcode {
            UDiv | URem => divisor().is_some_and(|divisor| divisor != 0),
            SDiv | SRem => match (divisor(), function[inst].ty.scalar_type()) {
                (Some(-1), &Type::Integer(bits @ 1..=128)) => {
                    dividend().is_some_and(|dividend| dividend != -1 << (bits - 1))
                }
                (divisor, _) => divisor.is_some_and(|divisor| divisor != 0 && divisor != -1),
            },
            Load => {
                // A sanitizer would report the new access.
                let attributes = &function.signature().attributes.function;
                let sanitizers = [Keyword::SanitizeAddress, Keyword::SanitizeHwaddress, Keyword::SanitizeThread];
                self.is_unordered(inst)
                    && !sanitizers.iter().any(|&kind| attributes.has_attribute(kind))
                    && self.is_dereferenceable_and_aligned(inst, block)
            }
            Call => self.get_call_site(inst).is_some_and(CallSite::is_speculatable) && !function[inst].is_debug(),
            FNeg | ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue | GetElementPtr
            | Select | Freeze => true,
            opcode => opcode.is_binary() || opcode.is_cast() || opcode.is_compare(),
        };
        is_safe && !has_trapping_operand(function, inst) && self.find_unknown_metadata(inst).is_none()
    }

    /// The explicit or default alignment of a load or store.
    pub fn get_access_alignment(&self, inst: InstId) -> u64 {
        let explicit = self.function[inst].access().and_then(|access| access.align);
        explicit.or_else(|| Some(self.get_type_layout(self.get_accessed_type(inst)?)?.align)).unwrap_or(1).max(1)
    }

    /// Whether the pointer of the load or store `access` is dereferenceable and aligned: in the preheader of the loop
    /// with the header `block`, or everywhere if that is `None`.
    pub fn is_dereferenceable_and_aligned(&self, access: InstId, block: Option<BlockId>) -> bool {
        let layout = self.get_accessed_type(access).and_then(|ty| self.get_type_layout(ty)?.to_fixed());
        self.function.get_pointer_operand(access).zip(layout).is_some_and(|(address, layout)| {
            self.is_dereferenceable_and_aligned_pointer(
                address.value,
                layout.store_size,
                self.get_access_alignment(access),
                block,
            )
        })
    }

    pub fn is_dereferenceable_and_aligned_pointer(
        &self,
        pointer: Value,
        size: u64,
        align: u64,
        block: Option<BlockId>,
    ) -> bool {
        let address = self.decompose_gep(pointer);
        let Some(offset) = address.offset.as_non_negative_constant() else { return false };
        offset.is_multiple_of(align)
            && self.get_object_alignment(address.base) >= align
            && self.get_dereferenceable_bytes(address.base, block) >= offset.saturating_add(size).max(1)
            && !self.may_be_freed_before(address.base, block)
    }

    /// Whether `size` bytes at `pointer` were dereferenceable where its base is defined. They may be freed later.
    pub fn is_dereferenceable_at_definition(&self, pointer: Value, size: u64) -> bool {
        let address = self.decompose_gep(pointer);
        let end = address.offset.as_non_negative_constant().map(|offset| offset.saturating_add(size).max(1));
        end.is_some_and(|end| self.get_dereferenceable_bytes(address.base, None) >= end)
    }

    fn get_dereferenceable_bytes(&self, object: UnderlyingObject, block: Option<BlockId>) -> u64 {
        let size = |ty| Some(self.get_type_layout(ty)?.store_size);
        if let Some(global) = object.as_global() {
            let exists = matches!(global.kind, GlobalKind::Variable { .. }) && global.linkage != Keyword::ExternWeak;
            return size(&global.value_type).filter(|_| exists).unwrap_or(0);
        }
        if self.is_alloca(object) {
            return self.get_object_size(object).unwrap_or(0);
        }
        let attributes = self.get_parameter_attributes(object);
        let pointee = POINTEE_ATTRIBUTES.iter().find_map(|&kind| size(attributes.get_type(kind)?));
        let unconditional_bytes = self.get_attribute_value(object, Keyword::Dereferenceable).max(pointee);
        // The size of a heap allocation is not used, because the memory may have been freed.
        let bytes_if_non_null = self.get_attribute_value(object, Keyword::DereferenceableOrNull);
        let bytes = if bytes_if_non_null > unconditional_bytes && self.is_known_non_null(object, block) {
            bytes_if_non_null
        } else {
            unconditional_bytes
        };
        bytes.unwrap_or(0)
    }

    pub(super) fn get_object_alignment(&self, object: UnderlyingObject) -> u64 {
        let alignment = if let Some(global) = object.as_global() {
            // A definition that the linker may replace has only the ABI alignment.
            let is_strong_definition =
                global.is_definition && (global.has_local_linkage() || global.linkage == Keyword::External);
            let get_default = || {
                self.get_type_layout(&global.value_type)
                    .map(|layout| if is_strong_definition { layout.preferred_align } else { layout.align })
            };
            global.align.or_else(get_default)
        } else if let Some(InstData::Alloca { allocated, align }) =
            object.as_inst().map(|inst| &self.function[inst].data)
        {
            align.or_else(|| Some(self.get_type_layout(allocated)?.preferred_align))
        } else {
            self.get_attribute_value(object, Keyword::Align).or_else(|| {
                Some(self.get_type_layout(self.get_parameter_attributes(object).get_type(Keyword::Sret)?)?.align)
            })
        };
        alignment.unwrap_or(1).max(1)
    }

    /// The integer of the attribute `kind` on a parameter or call result, or of the attachment with the same name.
    fn get_attribute_value(&self, object: UnderlyingObject, kind: Keyword) -> Option<u64> {
        let Some(inst) = object.as_inst() else { return self.get_parameter_attributes(object).get_integer(kind) };
        if let Some(call) = self.get_call_site(inst) {
            return call.get_return_attribute_integer(kind);
        }
        let node = self.context.resolve_metadata_node(self.function.get_metadata(inst, kind.as_str())?)?;
        node.get_operand(0).and_then(Metadata::as_integer)?.try_into().ok()
    }

    fn is_known_non_null(&self, object: UnderlyingObject, block: Option<BlockId>) -> bool {
        let UnderlyingObject::Local(pointer) = object else { return false };
        let is_marked_non_null = |inst| {
            self.get_call_site(inst).is_some_and(|call| call.has_return_attribute(Keyword::Nonnull))
                || self.function.get_metadata(inst, "nonnull").is_some()
        };
        self.get_parameter_attributes(object).has_attribute(Keyword::Nonnull)
            || pointer.as_inst().is_some_and(is_marked_non_null)
            || block.is_some_and(|block| self.is_known_non_zero(pointer, block))
    }
}

/// Whether `value` is a constant expression that may trap on a division, which LLVM 14 and earlier allow.
pub fn may_trap(function: &Function, value: Value) -> bool {
    fn has_trapping_division(constant: &Constant) -> bool {
        use Opcode::{SDiv, SRem, UDiv, URem};
        let may_trap_here = match (&constant.kind, constant.operands()) {
            (ConstantKind::ConstantExpr(expression), [_, divisor])
                if matches!(expression.opcode, UDiv | SDiv | URem | SRem) =>
            {
                matches!(get_splat_integer(divisor), None | Some(0 | -1))
            }
            _ => false,
        };
        may_trap_here || constant.operands().iter().any(has_trapping_division)
    }
    function.get_constant(value).is_some_and(has_trapping_division)
}

pub fn has_trapping_operand(function: &Function, inst: InstId) -> bool {
    function.get_operands(inst).iter().any(|operand| may_trap(function, operand.value))
}

/// The value of an integer constant, or of a splat of one.
fn get_splat_integer(constant: &Constant) -> Option<i128> {
    match (&constant.kind, constant.operands()) {
        (ConstantKind::Aggregate(_) | ConstantKind::Splat(_), [first, rest @ ..]) => {
            first.as_integer().filter(|_| rest.iter().all(|element| element == first))
        }
        _ => constant.as_integer(),
    }
}
