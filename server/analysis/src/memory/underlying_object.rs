//! The underlying object of a pointer, and the properties of each kind of object.

use irlens_ir::{Attributes, Constant, ConstantKind, Global, GlobalKind, InstId, Keyword, Opcode, Value};
use smallvec::SmallVec;

use crate::FunctionAnalyses;

/// The maximum number of definitions that are followed from a pointer. It also bounds cycles in unreachable code.
pub(super) const MAX_LOOKUP_DEPTH: usize = 12;

/// The base of a pointer computation. It is not a [`Value`], because it may be nested in a constant expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnderlyingObject<'a> {
    Local(Value),
    Constant(&'a Constant),
}

impl<'a> UnderlyingObject<'a> {
    pub fn as_global(self) -> Option<&'a Global> {
        if let UnderlyingObject::Constant(constant) = self {
            constant.as_global().map(|global| &**global)
        } else {
            None
        }
    }

    pub fn as_inst(self) -> Option<InstId> {
        if let UnderlyingObject::Local(value) = self { value.as_inst() } else { None }
    }
}

impl<'a> FunctionAnalyses<'a> {
    /// The pointer that `pointer` is computed from by offsets and casts. Constant expressions are not stripped.
    pub fn get_underlying_value(&self, pointer: Value) -> Value {
        let source = |&pointer: &Value| {
            let inst = pointer.as_inst()?;
            if let Some(gep) = self.function.as_gep(inst) {
                return Some(gep.pointer_operand()).filter(|&base| self.function.get_type(base).is_pointer());
            }
            let data = &self.function[inst];
            if data.opcode == Opcode::Call && data.intrinsic_name() == Some("llvm.ptrmask") {
                return Some(self.function.as_call_base(inst)?.get_arg_operand(0));
            }
            self.get_forwarded_pointer(inst)
        };
        std::iter::successors(Some(pointer), source).take(MAX_LOOKUP_DEPTH).last().unwrap_or(pointer)
    }

    /// Like [`FunctionAnalyses::get_underlying_value`], but also strips constant expressions.
    pub fn get_underlying_object(&self, pointer: Value) -> UnderlyingObject<'a> {
        let source = |constant: &&'a Constant| match &constant.kind {
            ConstantKind::ConstantExpr(expression)
                if matches!(expression.opcode, Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast) =>
            {
                expression.operands.first()
            }
            _ => None,
        };
        let value = self.get_underlying_value(pointer);
        std::iter::successors(self.function.get_constant(value), source)
            .last()
            .map_or(UnderlyingObject::Local(value), UnderlyingObject::Constant)
    }

    /// The operand that has the same address as the result of `inst`.
    pub(super) fn get_forwarded_pointer(&self, inst: InstId) -> Option<Value> {
        let function = self.function;
        let source = match function[inst].opcode {
            Opcode::BitCast | Opcode::AddrSpaceCast => function.as_cast(inst)?.source(),
            Opcode::Phi => function.as_phi(inst).filter(|phi| phi.incoming_count() == 1)?.get_incoming_value(0),
            _ => {
                let call = self.get_call_site(inst)?;
                match call.intrinsic_name() {
                    Some("llvm.launder.invariant.group" | "llvm.strip.invariant.group") => call.get_argument(0),
                    // In a presplit coroutine, two such calls may execute on different threads.
                    Some("llvm.threadlocal.address") if !self.is_presplit() => call.get_argument(0),
                    _ => call.get_argument(
                        (0..call.arguments().len())
                            .find(|&index| call.has_param_attribute(index, Keyword::Returned))?,
                    ),
                }
            }
        };
        function.get_type(source).is_pointer().then_some(source)
    }

    /// The objects that `object` may be through phis and selects, or `object` itself if there are too many.
    pub(super) fn get_underlying_objects(&self, object: UnderlyingObject<'a>) -> SmallVec<UnderlyingObject<'a>, 2> {
        let function = self.function;
        let as_phi_or_select = |object: UnderlyingObject| {
            object.as_inst().filter(|&inst| {
                matches!(function[inst].opcode, Opcode::Phi | Opcode::Select) && function[inst].ty.is_pointer()
            })
        };
        let mut objects: SmallVec<UnderlyingObject, 2> = SmallVec::from([object]);
        let mut next_index = 0;
        while let Some(&current) = objects.get(next_index) {
            next_index += 1;
            let operands = as_phi_or_select(current).map_or(&[][..], |inst| function.get_operands(inst));
            let is_too_large = operands.len() > 4 * MAX_LOOKUP_DEPTH || objects.len() > 2 * MAX_LOOKUP_DEPTH;
            if is_too_large || as_phi_or_select(current).is_some_and(|inst| self.is_phi_web(inst)) {
                return SmallVec::from([object]);
            }
            for source in operands
                .iter()
                .filter(|operand| operand.ty.is_pointer())
                .map(|operand| self.get_underlying_object(operand.value))
            {
                if !objects.contains(&source) {
                    objects.push(source);
                }
            }
        }
        objects.retain(|candidate| as_phi_or_select(*candidate).is_none());
        objects
    }

    /// Whether `inst` is a phi of another phi and a different value, which LLVM does not look through.
    fn is_phi_web(&self, inst: InstId) -> bool {
        let function = self.function;
        let is_phi = |value: Value| value.as_inst().is_some_and(|inst| function[inst].opcode == Opcode::Phi);
        let sources = || {
            function
                .iter_incoming(inst)
                .map(|(value, _)| value)
                .filter(|&value| self.get_underlying_value(value) != Value::Inst(inst))
        };
        is_phi(Value::Inst(inst))
            && sources().find(|&source| is_phi(source)).is_some_and(|phi| sources().any(|other| other != phi))
    }

    /// The attributes of `object` if it is a parameter of the function, and otherwise an empty set.
    pub fn get_parameter_attributes(&self, object: UnderlyingObject) -> &'a Attributes {
        match object {
            UnderlyingObject::Local(Value::Arg(arg)) => {
                self.function.signature().attributes.get_param_attrs(arg.as_u32() as usize)
            }
            _ => Attributes::EMPTY,
        }
    }

    pub fn is_alloca(&self, object: UnderlyingObject) -> bool {
        object.as_inst().is_some_and(|inst| self.function[inst].opcode == Opcode::Alloca)
    }

    /// Whether `object` is the `noalias` result of a call, which is a new allocation.
    pub fn is_noalias_call(&self, object: UnderlyingObject) -> bool {
        // The result of `llvm.coro.begin` is often marked `noalias`, although the frame contains allocas.
        object.as_inst().is_some_and(|inst| {
            self.get_call_site(inst).is_some_and(|call| call.has_return_attribute(Keyword::Noalias))
                && self.get_coro_intrinsic(inst).is_none()
        })
    }

    /// Whether `object` is an alloca, a new heap allocation or a `byval` copy.
    pub fn is_local_allocation(&self, object: UnderlyingObject) -> bool {
        self.is_alloca(object)
            || self.is_noalias_call(object)
            || self.get_parameter_attributes(object).has_attribute(Keyword::Byval)
    }

    /// Whether `object` may be accessed only through pointers that this function derives from it.
    pub fn is_identified_function_local(&self, object: UnderlyingObject) -> bool {
        self.is_local_allocation(object) || self.get_parameter_attributes(object).has_attribute(Keyword::Noalias)
    }

    /// Whether `object` is a distinct allocation, which no other identified object overlaps.
    pub(super) fn is_identified_object(&self, object: UnderlyingObject) -> bool {
        object.as_global().is_some_and(|global| global.kind != GlobalKind::Alias)
            || self.is_identified_function_local(object)
    }

    /// The size of the whole allocation, if it is known and the linker cannot change it.
    pub fn get_object_size(&self, object: UnderlyingObject) -> Option<u64> {
        let size = |ty| Some(self.get_type_layout(ty)?.to_fixed()?.alloc_size);
        if let Some(global) = object.as_global() {
            let is_interposable =
                matches!(global.linkage, Keyword::Weak | Keyword::Linkonce | Keyword::Common | Keyword::Appending);
            let is_final =
                global.is_definition && !is_interposable && matches!(global.kind, GlobalKind::Variable { .. });
            return is_final.then(|| size(&global.value_type))?;
        }
        let Some(inst) = object.as_inst() else {
            return size(self.get_parameter_attributes(object).get_type(Keyword::Byval)?);
        };
        let Some(alloca) = self.function.as_alloca(inst) else {
            return self.get_call_site(inst)?.allocated_size();
        };
        let count = match alloca.array_size() {
            Some(count) => self.function.get_constant(count)?.as_unsigned()?.try_into().ok()?,
            None => 1,
        };
        size(alloca.allocated_type())?.checked_mul(count)
    }

    /// Whether every access through `object` is undefined behaviour.
    pub(super) fn is_invalid_pointer(&self, object: UnderlyingObject) -> bool {
        let UnderlyingObject::Constant(constant) = object else { return false };
        match constant.kind {
            ConstantKind::Undef | ConstantKind::Poison => true,
            ConstantKind::Null => {
                constant.ty.address_space() == Some(0)
                    && !self.function.signature().attributes.function.has_attribute(Keyword::NullPointerIsValid)
            }
            _ => false,
        }
    }
}
