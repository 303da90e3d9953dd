//! Whether an object is still allocated, and within its lifetime, at a program point.

use irlens_ir::{AtomicOrdering, BlockId, InstId, Keyword, ModRef, Opcode, Value};

use super::UnderlyingObject;
use super::call_site::get_declared_memory_effects;
use super::speculation::POINTEE_ATTRIBUTES;
use crate::FunctionAnalyses;
use crate::control_flow::ReachableSet;

/// LLVM searches this many instructions between a pointer's definition and its use for one that frees it.
const MAX_SCANNED_INSTRUCTIONS: usize = 33;
/// These limits keep many queries linear.
const MAX_SCANNED_DEBUG_RECORDS: usize = 1024;
const MAX_LIFETIME_STARTS: usize = 256;

pub(super) struct LifetimeMarkers {
    starts: Vec<InstId>,
    /// Includes the alloca itself if it has a start marker, because it is then initially dead.
    ends: Vec<InstId>,
}

impl FunctionAnalyses<'_> {
    /// Whether `inst` may free memory, itself or by synchronizing with another thread.
    pub fn may_free(&self, inst: InstId) -> bool {
        match self.get_call_site(inst) {
            Some(call) => !call.has_function_attribute(Keyword::Nofree) || self.is_suspend(inst),
            None => {
                self.get_atomic_ordering(inst) > AtomicOrdering::Unordered
                    || self.function[inst].opcode == Opcode::Fence
            }
        }
    }

    /// Whether `object` may be freed between its definition and the preheader of `header`, or anywhere if that is
    /// `None`.
    pub(super) fn may_be_freed_before(&self, object: UnderlyingObject, header: Option<BlockId>) -> bool {
        let UnderlyingObject::Local(pointer) = object else { return false };
        if self.is_alloca(object) || self.get_parameter_attributes(object).has_attribute(Keyword::Byval) {
            return false;
        }
        // No attribute of a coroutine restricts what its caller does while it is suspended.
        let may_follow_suspend = !self.suspends().is_empty()
            && header.and_then(|header| self.loop_info().get_loop_with_header(header)).is_none_or(|loop_id| {
                let reachable = self.memory.after_suspend.get_or_init(|| ReachableSet::new(self, self.suspends()));
                let entering = self.loop_info().get_entering_blocks(self.cfg(), loop_id).into_iter();
                entering
                    .filter_map(|block| self.function.get_terminator(block))
                    .any(|inst| reachable.contains(self, inst))
            });
        let is_point_in_time = self.context.version().has_point_in_time_dereferenceable() && self.can_be_freed(object);
        let may_free = |inst| if is_point_in_time { self.may_free(inst) } else { self.is_suspend(inst) };
        (is_point_in_time || may_follow_suspend)
            && !header.is_some_and(|header| self.is_preserved_until(pointer, header, may_free))
    }

    fn can_be_freed(&self, object: UnderlyingObject) -> bool {
        if let Some(inst) = object.as_inst() {
            return self.function[inst].opcode != Opcode::IntToPtr
                || self.function.get_metadata(inst, "nofree").is_none();
        }
        let (parameter, function) =
            (self.get_parameter_attributes(object), &self.function.signature().attributes.function);
        let memory = get_declared_memory_effects(function);
        let is_never_freed = POINTEE_ATTRIBUTES.iter().any(|&kind| parameter.has_attribute(kind))
            || function.has_attribute(Keyword::Nofree)
            || !(memory.argument | memory.inaccessible | memory.errno | memory.other).contains(ModRef::WRITE)
            || (parameter.has_attribute(Keyword::Noalias)
                && [Keyword::Nofree, Keyword::Readonly, Keyword::Readnone]
                    .iter()
                    .any(|&kind| parameter.has_attribute(kind)));
        !is_never_freed
    }

    /// Whether one short path leads from the definition of `pointer` to the loop of `header`, and nothing on it
    /// satisfies `may_free`. A definition in the loop must be hoisted with its user, so its path is empty.
    fn is_preserved_until(&self, pointer: Value, header: BlockId, may_free: impl Fn(InstId) -> bool) -> bool {
        let (function, cfg) = (self.function, self.cfg());
        let Some(loop_id) = self.loop_info().get_loop_with_header(header) else { return false };
        if self.get_definition_in_loop(loop_id, pointer).is_some() {
            return true;
        }
        let [entering] = self.loop_info().get_entering_blocks(cfg, loop_id)[..] else { return false };
        let blocks = std::iter::successors(Some(entering), |&block| cfg.get_unique_predecessor(block));
        let insts = blocks.take(MAX_SCANNED_INSTRUCTIONS).flat_map(|block| function[block].insts.iter().rev());
        let first_inst = function.entry().and_then(|entry| function[entry].insts.first());
        let mut scanned_count = 0;
        for inst in insts.take(MAX_SCANNED_DEBUG_RECORDS) {
            if pointer == Value::Inst(*inst) {
                return true;
            }
            scanned_count += usize::from(!function[*inst].is_debug());
            // LLVM does not count the terminator of the preheader.
            if scanned_count > MAX_SCANNED_INSTRUCTIONS + 1 || may_free(*inst) {
                return false;
            }
            if Some(inst) == first_inst {
                return pointer.as_arg().is_some();
            }
        }
        false
    }

    /// Whether `object` is an alloca that its lifetime markers may have made dead on entry to `block`.
    pub fn may_be_outside_lifetime(&self, object: UnderlyingObject, block: BlockId) -> bool {
        let (UnderlyingObject::Local(pointer), true) = (object, self.is_alloca(object)) else { return false };
        let mut cache = self.memory.lifetime_markers.borrow_mut();
        let LifetimeMarkers { starts, ends } =
            cache.entry(pointer).or_insert_with(|| self.find_lifetime_markers(pointer));
        if starts.len() > MAX_LIFETIME_STARTS {
            return true;
        }
        let first_inst = &self.function[block].insts[..self.function[block].insts.len().min(1)];
        self.find_reaching_source(ends, starts, first_inst).is_some()
    }

    fn find_lifetime_markers(&self, alloca: Value) -> LifetimeMarkers {
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        self.visit_pointer_uses(alloca, |used, _| match self.function[used.user].intrinsic_name() {
            Some("llvm.lifetime.start") => starts.push(used.user),
            Some("llvm.lifetime.end") => ends.push(used.user),
            _ => {}
        });
        ends.extend(alloca.as_inst().filter(|_| !starts.is_empty()));
        LifetimeMarkers { starts, ends }
    }
}
