//! Mod/ref queries: whether an instruction may read or write a memory location.

use irlens_ir::{AtomicOrdering, ConstantKind, Flags, InstId, Keyword, ModRef, Opcode};
use smallvec::SmallVec;

use super::CallSite;
use super::aa_metadata::AaMetadata;
use super::alias::{AliasResult, LocationSize, MemoryLocation};
use crate::FunctionAnalyses;

/// All the memory that one instruction may access. Reuse it for queries about many locations.
#[derive(Clone, Debug, Default)]
pub struct AccessedLocations<'a> {
    /// The accesses through its pointer operands.
    pub locations: SmallVec<(MemoryLocation<'a>, ModRef), 1>,
    /// The effect on memory that other code can access: globals and escaped objects.
    pub escaped: ModRef,
    errno: ModRef,
    /// The effect on memory that is not accessible from the module.
    pub inaccessible: ModRef,
    local_visibility: LocalVisibility,
    aa_metadata: AaMetadata,
}

/// Which function-local objects `escaped` covers even if they have not escaped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum LocalVisibility {
    #[default]
    None,
    /// A `tail` call does not access the caller's allocas.
    ExceptAllocas,
    /// The caller executes while a coroutine is suspended, and may access `noalias` arguments.
    Arguments,
    /// Synchronization also publishes an object that the function only returns.
    Captured,
    All,
}

impl AccessedLocations<'_> {
    /// See [`MemoryLocation::drop_alias_scopes`].
    pub fn drop_alias_scopes(&mut self) {
        self.aa_metadata.drop_alias_scopes();
        self.locations.iter_mut().for_each(|(location, _)| location.drop_alias_scopes());
    }

    fn indirect_mod_ref(&self) -> ModRef {
        self.escaped | self.errno
    }
}

impl<'a> FunctionAnalyses<'a> {
    pub fn get_accessed_locations(&self, inst: InstId) -> AccessedLocations<'a> {
        if let Some(call) = self.get_call_site(inst) {
            return self.get_call_accessed_locations(inst, call);
        }
        let opcode = self.function[inst].opcode;
        let ordering = self.get_atomic_ordering(inst);
        let has_precise_synchronization = (ordering > AtomicOrdering::Unordered || opcode == Opcode::Fence)
            && self.context.version().has_precise_synchronization_effects();
        let (access, max_local_ordering) = match opcode {
            _ if has_precise_synchronization => (ModRef::all(), AtomicOrdering::Monotonic),
            Opcode::Load => (ModRef::READ, AtomicOrdering::Unordered),
            Opcode::Store => (ModRef::WRITE, AtomicOrdering::Unordered),
            _ => (ModRef::all(), AtomicOrdering::Monotonic),
        };
        let mut accessed = AccessedLocations::default();
        let location = match opcode {
            Opcode::VaArg => {
                Some(self.create_memory_location(self.function.get_operand(inst, 0), LocationSize::AfterPointer))
            }
            _ => self.get_memory_location(inst),
        };
        // An atomic that orders other accesses is treated as performing them.
        if ordering > max_local_ordering || (location.is_none() && self.get_effects(inst).may_access_memory()) {
            accessed.escaped = ModRef::all();
            accessed.local_visibility =
                if has_precise_synchronization { LocalVisibility::Captured } else { LocalVisibility::All };
        }
        if self.function[inst].flags.contains(Flags::VOLATILE) {
            accessed.inaccessible = ModRef::all();
        }
        accessed.locations.extend(location.map(|location| (location, access)));
        accessed
    }

    fn get_call_accessed_locations(&self, inst: InstId, call: CallSite<'a>) -> AccessedLocations<'a> {
        let function = self.function;
        let (memory, aa_metadata, intrinsic) =
            (call.memory_effects(), self.get_aa_metadata(inst), call.intrinsic_name().unwrap_or_default());
        // These are declared as writing only to prevent reordering.
        let mask = match intrinsic {
            "llvm.experimental.guard" | "llvm.experimental.deoptimize" | "llvm.invariant.start" => ModRef::READ,
            _ => ModRef::all(),
        };
        let size = match intrinsic {
            "llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove" | "llvm.memset" | "llvm.memset.inline" => function
                .get_constant_int(call.get_argument(2))
                .and_then(|length| length.try_into().ok())
                .map_or(LocationSize::AfterPointer, LocationSize::Precise),
            _ => LocationSize::BeforeOrAfterPointer,
        };
        let mut locations = SmallVec::new();
        let argument_count = call.arguments().len();
        let operands_end = function[inst].call().map_or(0, |call| call.destinations_start());
        for (index, operand) in function.get_operands(inst).iter().take(operands_end).skip(1).enumerate() {
            if operand.ty.address_space().is_some() {
                let access =
                    mask & if index < argument_count { call.get_argument_mod_ref(index) } else { memory.argument };
                if !access.is_empty() {
                    let mut location = self.create_memory_location(operand.value, size);
                    location.aa_metadata = aa_metadata.clone();
                    locations.push((location, access));
                }
            }
        }
        let is_tail = function[inst].flags.intersects(Flags::TAIL | Flags::MUSTTAIL);
        let callee = function.as_call_base(inst).and_then(|call| function.get_constant(call.called_operand()));
        let is_assembly = callee.is_some_and(|callee| matches!(callee.kind, ConstantKind::InlineAsm(_)));
        let local_visibility = match () {
            // `llvm.stackrestore` frees allocas. Before a second return, the function's own code may have executed.
            () if intrinsic == "llvm.stackrestore" || call.returns_twice() => LocalVisibility::All,
            () if self.is_suspend(inst) => LocalVisibility::Arguments,
            () if is_assembly && !call.has_function_attribute(Keyword::Nosync) => LocalVisibility::Captured,
            () if is_tail => LocalVisibility::ExceptAllocas,
            () => LocalVisibility::None,
        };
        AccessedLocations {
            locations,
            escaped: memory.other & mask,
            errno: memory.errno & mask,
            inaccessible: memory.inaccessible,
            local_visibility,
            aa_metadata,
        }
    }

    /// The mod/ref effect of `inst` on `location`.
    pub fn get_mod_ref_info(&self, inst: InstId, location: &MemoryLocation<'a>) -> ModRef {
        self.get_mod_ref_info_for(&self.get_accessed_locations(inst), location)
    }

    pub fn get_mod_ref_info_for(&self, accessed: &AccessedLocations<'a>, location: &MemoryLocation<'a>) -> ModRef {
        let mut access = self.get_indirect_mod_ref_info(accessed, location);
        for (operand_location, operand_mod_ref) in &accessed.locations {
            if !access.contains(*operand_mod_ref)
                && self.get_alias_result(operand_location, location) != AliasResult::NoAlias
            {
                access |= *operand_mod_ref;
            }
        }
        if access.is_empty() { access } else { access & self.get_mod_ref_info_mask(location) }
    }

    /// The mod/ref effect on `location` other than through the instruction's pointer operands.
    fn get_indirect_mod_ref_info(&self, accessed: &AccessedLocations<'a>, location: &MemoryLocation<'a>) -> ModRef {
        if accessed.indirect_mod_ref().is_empty() {
            return ModRef::empty();
        }
        let object_effects = location.objects.iter().map(|&object| {
            let is_visible = match accessed.local_visibility {
                LocalVisibility::All => true,
                LocalVisibility::ExceptAllocas if self.is_alloca(object) => false,
                LocalVisibility::Arguments if !self.is_local_allocation(object) => true,
                LocalVisibility::Captured if !self.is_local_allocation(object) && !self.suspends().is_empty() => true,
                LocalVisibility::Captured => self.may_be_captured_or_returned(object),
                _ => !self.is_identified_function_local(object) || self.may_be_captured(object),
            };
            let may_be_errno =
                !self.is_identified_function_local(object) && !matches!(location.size, LocationSize::Precise(5..));
            match (is_visible, may_be_errno) {
                (true, true) => accessed.indirect_mod_ref(),
                (true, false) => accessed.escaped,
                (false, _) => ModRef::empty(),
            }
        });
        let access: ModRef = object_effects.collect();
        if access.is_empty() || self.is_noalias_by_metadata(&accessed.aa_metadata, &location.aa_metadata) {
            ModRef::empty()
        } else {
            access
        }
    }

    /// Whether `first` and `second` may have a memory dependence.
    pub fn may_conflict(&self, first: InstId, second: InstId) -> bool {
        let (first, second) = (self.get_accessed_locations(first), self.get_accessed_locations(second));
        self.may_clobber(&first, &second) || self.may_clobber(&second, &first)
    }

    /// Whether `writer` may write what `other` reads or writes.
    pub fn may_clobber(&self, writer: &AccessedLocations<'a>, other: &AccessedLocations<'a>) -> bool {
        let writes = |access: ModRef| access.contains(ModRef::WRITE);
        let conflicts = |written: ModRef, accessed_mod_ref: ModRef| writes(written) && !accessed_mod_ref.is_empty();
        let has_indirect_conflict = conflicts(writer.inaccessible, other.inaccessible)
            || conflicts(writer.escaped, other.escaped)
            || conflicts(writer.errno, other.errno)
            || (matches!(writer.local_visibility, LocalVisibility::Captured | LocalVisibility::All)
                && conflicts(writer.escaped, other.errno | other.inaccessible));
        (has_indirect_conflict && !self.is_noalias_by_metadata(&writer.aa_metadata, &other.aa_metadata))
            || other
                .locations
                .iter()
                .any(|(operand_location, _)| writes(self.get_mod_ref_info_for(writer, operand_location)))
            || writer.locations.iter().any(|(operand_location, access)| {
                conflicts(*access, self.get_indirect_mod_ref_info(other, operand_location))
            })
    }
}
