//! The attributes that hold for a call: those of the call site and the callee, weakened by its operand bundles.

use irlens_ir::{
    AttributeList, AttributeValue, Attributes, Call, Captures, Function, InstId, Keyword, MemoryEffects, ModRef,
    Operand, Value,
};

use crate::FunctionAnalyses;

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    pub(super) function: &'a Function,
    inst: InstId,
    pub(super) call: &'a Call,
    /// For an intrinsic, these are the attributes that LLVM defines for it.
    callee_attributes: Option<&'a AttributeList>,
}

impl<'a> FunctionAnalyses<'a> {
    pub fn get_call_site(&self, inst: InstId) -> Option<CallSite<'a>> {
        let call = self.function[inst].call()?;
        let callee_attributes = call.callee.as_ref().and_then(|callee| Some(&callee.signature()?.attributes));
        Some(CallSite { function: self.function, inst, call, callee_attributes })
    }
}

impl<'a> CallSite<'a> {
    /// Whether the call site or the callee has the attribute. For memory attributes, use [`CallSite::memory_effects`].
    pub fn has_function_attribute(self, kind: Keyword) -> bool {
        self.attribute_lists().any(|list| list.function.has_attribute(kind))
    }

    pub fn has_param_attribute(self, index: usize, kind: Keyword) -> bool {
        self.attribute_lists().any(|list| list.get_param_attrs(index).has_attribute(kind))
    }

    pub(super) fn has_return_attribute(self, kind: Keyword) -> bool {
        self.attribute_lists().any(|list| list.result.has_attribute(kind))
    }

    /// The maximum of the call site's and the callee's value, as for `align` or `dereferenceable`.
    pub fn get_return_attribute_integer(self, kind: Keyword) -> Option<u64> {
        self.attribute_lists().filter_map(|list| list.result.get_integer(kind)).max()
    }

    /// The intrinsic's name, without type suffixes.
    pub fn intrinsic_name(self) -> Option<&'static str> {
        self.function[self.inst].intrinsic_name()
    }

    pub fn arguments(self) -> &'a [Operand] {
        self.function.get_call_arguments(self.inst)
    }

    /// [`Value::Missing`] if the call has no argument `index`.
    pub fn get_argument(self, index: usize) -> Value {
        self.arguments().get(index).map_or(Value::Missing, |operand| operand.value)
    }

    pub fn memory_effects(self) -> MemoryEffects {
        // Before the second return, any code of the caller may have executed.
        if self.returns_twice() {
            return MemoryEffects::from_mod_ref(ModRef::all());
        }
        let call_site_effects = get_declared_memory_effects(&self.call.attributes.function);
        let Some(declared) = self.callee_attributes else { return call_site_effects };
        let callee_effects = combine_memory_effects(
            get_declared_memory_effects(&declared.function),
            MemoryEffects::from_mod_ref(self.bundle_mod_ref()),
            ModRef::union,
        );
        let mut memory = combine_memory_effects(call_site_effects, callee_effects, ModRef::intersection);
        if self.is_volatile() {
            memory.inaccessible = ModRef::all();
        }
        memory
    }

    /// The mod/ref effect of the call on any memory.
    pub fn mod_ref(self) -> ModRef {
        let MemoryEffects { argument, inaccessible, errno, other } = self.memory_effects();
        let has_byval = self
            .attribute_lists()
            .any(|list| list.parameters.iter().any(|attributes| attributes.has_attribute(Keyword::Byval)));
        argument | inaccessible | errno | other | if has_byval { ModRef::READ } else { ModRef::empty() }
    }

    /// The mod/ref effect of the call through the pointer argument `index`.
    pub(super) fn get_argument_mod_ref(self, index: usize) -> ModRef {
        if self.has_param_attribute(index, Keyword::Byval) {
            return ModRef::READ;
        }
        let declared = self
            .callee_attributes
            .map_or(ModRef::all(), |list| get_declared_mod_ref(list.get_param_attrs(index)) | self.bundle_mod_ref());
        self.memory_effects().argument & declared & get_declared_mod_ref(self.call.attributes.get_param_attrs(index))
    }

    /// The captured components of the pointer argument `index`: other than through the return value, and through it.
    pub(super) fn get_argument_captures(self, index: usize) -> (Captures, Captures) {
        self.attribute_lists().map(|list| list.get_param_attrs(index)).fold(
            (Captures::all(), Captures::all()),
            |captures, attributes| match attributes.get_attribute(Keyword::Captures).map(|attribute| &attribute.value) {
                _ if attributes.has_attribute(Keyword::Nocapture) || attributes.has_attribute(Keyword::Byval) => {
                    Default::default()
                }
                Some(&AttributeValue::Captures { other, returned }) => (captures.0 & other, captures.1 & returned),
                _ => captures,
            },
        )
    }

    /// A volatile memory intrinsic, such as `llvm.memcpy` or `llvm.matrix.column.major.load`.
    pub fn is_volatile(self) -> bool {
        let flag_index = match self.intrinsic_name() {
            Some("llvm.matrix.column.major.load") => 2,
            Some("llvm.matrix.column.major.store" | "llvm.experimental.memset.pattern") => 3,
            Some(name) if name.starts_with("llvm.mem") && !name.ends_with(".atomic") => 3,
            _ => return false,
        };
        self.function.get_constant_int(self.get_argument(flag_index)).is_some_and(|flag| flag != 0)
    }

    /// Whether the callee has no undefined behaviour, and is called as it is declared.
    pub(super) fn is_speculatable(self) -> bool {
        self.call.callee.as_ref().and_then(|callee| callee.signature()).is_some_and(|signature| {
            signature.attributes.function.has_attribute(Keyword::Speculatable)
                && !self.returns_twice()
                && signature.convention == self.call.convention
                && signature.ty == self.call.ty
        })
    }

    /// Whether the callee may return twice, as `setjmp` does.
    pub fn returns_twice(self) -> bool {
        self.has_function_attribute(Keyword::ReturnsTwice) || self.intrinsic_name() == Some("llvm.eh.sjlj.setjmp")
    }

    pub(super) fn attribute_lists(self) -> impl Iterator<Item = &'a AttributeList> {
        std::iter::once(&self.call.attributes).chain(self.callee_attributes)
    }

    /// The mod/ref effect that the operand bundles add to that of the callee.
    fn bundle_mod_ref(self) -> ModRef {
        let access = self.call.bundles.iter().map(|bundle| match &*bundle.tag {
            b"ptrauth" | b"kcfi" | b"convergencectrl" | b"deactivation-symbol" => ModRef::empty(),
            _ if self.intrinsic_name() == Some("llvm.assume") => ModRef::empty(),
            b"deopt" | b"funclet" => ModRef::READ,
            _ => ModRef::all(),
        });
        access.collect()
    }
}

/// `memory(...)`, and the attributes that it replaced in LLVM 16.
pub(super) fn get_declared_memory_effects(attributes: &Attributes) -> MemoryEffects {
    if let Some(&AttributeValue::Memory(effects)) =
        attributes.get_attribute(Keyword::Memory).map(|attribute| &attribute.value)
    {
        return effects;
    }
    let access = get_declared_mod_ref(attributes);
    let no_effects = MemoryEffects::from_mod_ref(ModRef::empty());
    if attributes.has_attribute(Keyword::Argmemonly) {
        MemoryEffects { argument: access, ..no_effects }
    } else if attributes.has_attribute(Keyword::Inaccessiblememonly) {
        MemoryEffects { inaccessible: access, ..no_effects }
    } else if attributes.has_attribute(Keyword::InaccessiblememOrArgmemonly) {
        MemoryEffects { argument: access, inaccessible: access, ..no_effects }
    } else {
        MemoryEffects::from_mod_ref(access)
    }
}

/// The mod/ref effect that `readnone`, `readonly` and `writeonly` permit.
fn get_declared_mod_ref(attributes: &Attributes) -> ModRef {
    let mut access = if attributes.has_attribute(Keyword::Readnone) { ModRef::empty() } else { ModRef::all() };
    if attributes.has_attribute(Keyword::Readonly) {
        access -= ModRef::WRITE;
    }
    if attributes.has_attribute(Keyword::Writeonly) {
        access -= ModRef::READ;
    }
    access
}

fn combine_memory_effects(
    lhs: MemoryEffects,
    rhs: MemoryEffects,
    combine: fn(ModRef, ModRef) -> ModRef,
) -> MemoryEffects {
    MemoryEffects {
        argument: combine(lhs.argument, rhs.argument),
        inaccessible: combine(lhs.inaccessible, rhs.inaccessible),
        errno: combine(lhs.errno, rhs.errno),
        other: combine(lhs.other, rhs.other),
    }
}
