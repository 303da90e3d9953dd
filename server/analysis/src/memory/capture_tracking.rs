//! Capture tracking. A pointer is captured by a copy that this analysis cannot track and that may be used to access
//! memory. A comparison reveals the address but not the provenance, so it does not count.

use std::rc::Rc;

use irlens_ir::{BlockId, Captures, InstId, Keyword, ModRef, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::{CallSite, UnderlyingObject};
use crate::{FunctionAnalyses, Use};

/// Beyond these limits a pointer counts as captured and a block as reachable, which keeps many queries linear.
const MAX_DERIVED_POINTERS: usize = 1024;
const MAX_SEARCHED_BLOCKS: usize = 32;

/// LLVM treats a pointer with more uses than this as captured.
pub const MAX_USES_TO_EXPLORE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseCaptureKind {
    NoCapture,
    /// The user's result may point into the same object.
    Passthrough,
    MayCapture,
}

impl FunctionAnalyses<'_> {
    pub fn get_use_capture_kind(&self, Use { user, index }: Use) -> UseCaptureKind {
        let data = &self.function[user];
        if let Some(call) = self.get_call_site(user) {
            return index
                .checked_sub(1)
                .map_or(UseCaptureKind::NoCapture, |argument| self.get_argument_capture_kind(user, call, argument));
        }
        match (data.opcode, index) {
            _ if self.is_volatile_capture(user) => UseCaptureKind::MayCapture,
            (Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw, 0) | (Opcode::Store, 1) => UseCaptureKind::NoCapture,
            (Opcode::VaArg | Opcode::ICmp | Opcode::PtrToAddr | Opcode::DebugRecord, _) => UseCaptureKind::NoCapture,
            (Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select, _)
                if data.ty.is_pointer() =>
            {
                UseCaptureKind::Passthrough
            }
            _ => UseCaptureKind::MayCapture,
        }
    }

    fn is_volatile_capture(&self, user: InstId) -> bool {
        self.is_volatile(user) && !self.context.version().has_address_only_volatile_capture()
    }

    /// An `index` past the last argument refers to a bundle operand.
    fn get_argument_capture_kind(&self, user: InstId, call: CallSite, index: usize) -> UseCaptureKind {
        let data = &self.function[user];
        if index >= call.arguments().len() {
            let deopt = data.call().and_then(|call| call.get_operand_bundle("deopt"));
            let is_only_read = call.intrinsic_name() == Some("llvm.assume")
                || deopt.is_some_and(|bundle| bundle.operands.contains(&(index + 1)));
            return if is_only_read { UseCaptureKind::NoCapture } else { UseCaptureKind::MayCapture };
        }
        let (captures, returned) = call.get_argument_captures(index);
        let cannot_leak = || data.ty == Type::Void && !call.mod_ref().contains(ModRef::WRITE);
        if self.returns_argument_without_capturing(call) {
            UseCaptureKind::Passthrough
        } else if self.is_volatile_capture(user)
            // Despite `captures(none)`, its result points into the same frame.
            || call.intrinsic_name() == Some("llvm.coro.promise")
            || (captures.intersects(Captures::PROVENANCE) && !cannot_leak())
        {
            UseCaptureKind::MayCapture
        } else if data.ty == Type::Void
            || !(returned.intersects(Captures::PROVENANCE) || call.has_param_attribute(index, Keyword::Returned))
        {
            UseCaptureKind::NoCapture
        } else if data.ty.is_pointer() {
            UseCaptureKind::Passthrough
        } else {
            UseCaptureKind::MayCapture
        }
    }

    /// Whether `call` is an intrinsic that returns its pointer argument and does not otherwise capture it.
    pub(super) fn returns_argument_without_capturing(&self, call: CallSite) -> bool {
        matches!(
            call.intrinsic_name(),
            Some("llvm.launder.invariant.group" | "llvm.strip.invariant.group" | "llvm.ptrmask")
        )
    }

    /// Calls `visit` for each use of `pointer` and of the pointers derived from it, except the passthrough uses.
    pub fn visit_pointer_uses(&self, pointer: Value, mut visit: impl FnMut(Use, UseCaptureKind)) {
        let mut derived = FxHashSet::default();
        let mut worklist = vec![pointer];
        while let Some(pointer) = worklist.pop() {
            for &used in self.uses().get_value_uses(pointer) {
                match self.get_use_capture_kind(used) {
                    UseCaptureKind::Passthrough if derived.len() >= MAX_DERIVED_POINTERS => {
                        visit(used, UseCaptureKind::MayCapture)
                    }
                    UseCaptureKind::Passthrough => {
                        worklist.extend(derived.insert(used.user).then_some(Value::Inst(used.user)))
                    }
                    kind => visit(used, kind),
                }
            }
        }
    }

    /// The instructions that capture `pointer`, including any `ret` of it.
    pub fn find_captures(&self, pointer: Value) -> Rc<[InstId]> {
        if let Some(cached) = self.memory.captures.borrow().get(&pointer) {
            return cached.clone();
        }
        let mut captures = Vec::new();
        self.visit_pointer_uses(pointer, |used, kind| {
            captures.extend((kind == UseCaptureKind::MayCapture).then_some(used.user))
        });
        // Returns are sorted last, so the first entry shows whether there is any other capture.
        captures.sort_by_key(|&inst| (self.function[inst].opcode == Opcode::Ret, inst));
        captures.dedup();
        self.memory.captures.borrow_mut().entry(pointer).or_insert(captures.into()).clone()
    }

    /// Whether `object` is function-local and exceeds LLVM's use limit, so that LLVM treats it as captured.
    pub fn has_too_many_uses(&self, object: UnderlyingObject) -> bool {
        let UnderlyingObject::Local(pointer) = object else { return false };
        let (mut worklist, mut derived, mut count) = (vec![pointer], FxHashSet::default(), 0);
        while let Some(pointer) = worklist.pop() {
            let uses = self.uses().get_value_uses(pointer);
            count += uses.len();
            if count > MAX_USES_TO_EXPLORE {
                return self.is_identified_function_local(object);
            }
            let passthrough_uses = uses.iter().filter(|&&used| {
                self.get_use_capture_kind(used) == UseCaptureKind::Passthrough && derived.insert(used.user)
            });
            worklist.extend(passthrough_uses.map(|used| Value::Inst(used.user)));
        }
        false
    }

    /// Whether other code may obtain a pointer to `object` while the function executes.
    pub fn may_be_captured(&self, object: UnderlyingObject) -> bool {
        let UnderlyingObject::Local(pointer) = object else { return true };
        self.find_captures(pointer).first().is_some_and(|&first| !self.is_final_return(first))
    }

    /// Whether other code may have a pointer to `object` at any time, even after the function returns.
    pub(super) fn may_be_captured_or_returned(&self, object: UnderlyingObject) -> bool {
        !matches!(object, UnderlyingObject::Local(pointer) if self.is_identified_function_local(object) && self.find_captures(pointer).is_empty())
    }

    /// Whether `inst` is a `ret` after which the function cannot execute again. A coroutine continues when resumed.
    pub fn is_final_return(&self, inst: InstId) -> bool {
        self.function[inst].opcode == Opcode::Ret && self.suspends().is_empty()
    }

    /// A capture of `pointer` that may execute before control leaves `block`.
    pub fn find_capture_before(&self, pointer: Value, block: BlockId) -> Option<InstId> {
        let may_reach = |start: BlockId| {
            let (mut visited, mut worklist) = (FxHashSet::default(), vec![start]);
            while let Some(current) = worklist.pop() {
                if current == block || visited.len() >= MAX_SEARCHED_BLOCKS {
                    return true;
                }
                if visited.insert(current) {
                    worklist.extend(self.cfg().get_successors(current));
                }
            }
            false
        };
        let captures = self.find_captures(pointer);
        let first = captures.iter().copied().take(MAX_USES_TO_EXPLORE).find(|&capture| {
            let data = &self.function[capture];
            let precedes_resumption = data.opcode == Opcode::Ret && !self.is_final_return(capture);
            self.cfg().is_reachable(data.block) && (precedes_resumption || may_reach(data.block))
        });
        first.or(captures.get(MAX_USES_TO_EXPLORE).copied())
    }
}
