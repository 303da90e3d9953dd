//! Which memory can still be read after control leaves an instruction by unwinding or by `longjmp`.

use irlens_ir::{BlockId, InstId, Keyword, Opcode, Value};

use super::{CallSite, MAX_USES_TO_EXPLORE, UnderlyingObject, UseCaptureKind};
use crate::FunctionAnalyses;
use crate::control_flow::ReachableSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindVisibility {
    Invisible,
    Visible,
    /// It outlives the function, and is visible only through this capture or a later one.
    Captured(InstId),
}

impl FunctionAnalyses<'_> {
    /// Whether `object` can be read after an instruction of the loop with this `header` unwinds or calls `longjmp`.
    pub fn get_unwind_visibility(&self, object: UnderlyingObject, header: BlockId) -> UnwindVisibility {
        let UnderlyingObject::Local(pointer) = object else { return UnwindVisibility::Visible };
        if self.function.get_terminator(header).is_some_and(|inst| self.may_follow_returns_twice(inst)) {
            return UnwindVisibility::Visible;
        }
        // A coroutine's frame outlives an exception, and holds its allocas and `byval` arguments. `llvm.coro.id`
        // captures the promise.
        let has_frame = !self.suspends().is_empty() || self.iter_presplit_begins().next().is_some();
        if self.is_noalias_call(object) || (has_frame && self.is_local_allocation(object)) {
            self.find_capture_before(pointer, header).map_or(UnwindVisibility::Invisible, UnwindVisibility::Captured)
        } else if self.is_local_allocation(object)
            || (!has_frame && self.get_parameter_attributes(object).has_attribute(Keyword::DeadOnUnwind))
        {
            UnwindVisibility::Invisible
        } else {
            UnwindVisibility::Visible
        }
    }

    /// The `returns_twice` calls, such as `setjmp`. A later call that does not return may resume the function at one.
    pub fn returns_twice_calls(&self) -> &[InstId] {
        let returns_twice = |&inst: &InstId| self.get_call_site(inst).is_some_and(CallSite::returns_twice);
        self.memory.returns_twice_calls.get_or_init(|| self.function.all_insts().filter(returns_twice).collect())
    }

    /// Whether `inst` may execute between the first and the second return of a `returns_twice` call.
    pub fn may_follow_returns_twice(&self, inst: InstId) -> bool {
        let reachable = || ReachableSet::new(self, self.returns_twice_calls());
        self.memory.after_returns_twice.get_or_init(reachable).contains(self, inst)
    }

    /// Whether every capture of `object` is a store to an alloca that is only stored to and loaded, and no loaded copy
    /// escapes. Then no copy of the pointer survives unwinding.
    pub fn is_captured_only_by_allocas(&self, object: UnderlyingObject) -> bool {
        let (function, UnderlyingObject::Local(pointer)) = (self.function, object) else { return false };
        let is_private_alloca = |alloca: Value| {
            if !self.is_alloca(UnderlyingObject::Local(alloca))
                || self.has_too_many_uses(UnderlyingObject::Local(alloca))
            {
                return false;
            }
            let mut is_private = true;
            self.visit_pointer_uses(alloca, |used, kind| {
                let user = &function[used.user];
                is_private &= kind == UseCaptureKind::NoCapture
                    && match user.opcode {
                        Opcode::Load => {
                            user.ty.is_pointer()
                                && !self.may_be_captured(UnderlyingObject::Local(Value::Inst(used.user)))
                        }
                        opcode => opcode == Opcode::Store || self.is_lifetime_marker(used.user),
                    };
            });
            is_private
        };
        let is_local_capture = |&capture: &InstId| match function.as_store(capture) {
            Some(store) => {
                self.is_unordered(capture) && is_private_alloca(self.get_underlying_value(store.pointer_operand()))
            }
            None => self.is_final_return(capture),
        };
        let captures = self.find_captures(pointer);
        captures.len() <= MAX_USES_TO_EXPLORE && captures.iter().all(is_local_capture)
    }
}
