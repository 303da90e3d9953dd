//! Operands and their uses.

use std::ops::Range;

use irlens_analysis::Use;
use irlens_analysis::value::is_thread_dependent_constant;
use irlens_ir::{Constant, ConstantKind, InstId, Opcode, Operand, Span, StoreInst, Type, Value};

use crate::rewriter::PhiList;
use crate::{InsertPosition, Rewriter};

impl Rewriter<'_> {
    /// The uses of an instruction, argument or block, in no particular order. References from metadata are excluded.
    pub fn get_uses(&self, value: Value) -> Vec<Use> {
        self.iter_uses(value).collect()
    }

    /// [`Rewriter::get_uses`], for a caller that may stop early.
    pub fn iter_uses(&self, value: Value) -> impl Iterator<Item = Use> + '_ {
        self.iter_uses_with_debug(value).filter(|used| used.index < self.get_operands(used.user).len())
    }

    /// The references to `value` from metadata. Each index counts all operands, as [`Rewriter::set_operand`] expects.
    pub fn get_debug_uses(&self, value: Value) -> Vec<Use> {
        self.iter_uses_with_debug(value).filter(|used| used.index >= self.get_operands(used.user).len()).collect()
    }

    fn iter_uses_with_debug(&self, value: Value) -> impl Iterator<Item = Use> + '_ {
        self.uses
            .iter_uses(value)
            .map(|(user, index)| Use { user, index: (index - self[user].operands.start) as usize })
    }

    /// `value` must have the type of the operand that it replaces.
    pub fn set_operand(&mut self, inst: InstId, index: usize, value: Value) {
        let Some(old) = self.get_all_operands(inst).get(index).map(|operand| operand.value) else { return };
        if old == value {
            return;
        }
        let pool_index = self[inst].operands.start + index as u32;
        self.uses.remove_use(old, pool_index);
        self.function.operand_pool[pool_index as usize].value = value;
        self.uses.add_use(value, inst, pool_index);
        self.revision += 1;
        if value.as_block().or(old.as_block()).is_some() && self[inst].opcode.is_terminator() {
            self.function.invalidate_cfg();
        }
        if index == 0 && self[inst].call().is_some() {
            let callee = self.get_constant(value).and_then(Constant::as_global).cloned();
            if let irlens_ir::InstData::Call(call) = &mut self.function[inst].data {
                std::sync::Arc::make_mut(call).callee = callee;
            }
        }
    }

    /// Also updates the references from debug info.
    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        let new = match old.as_inst().filter(|&inst| self[inst].opcode == Opcode::Phi) {
            Some(phi) => self.materialize_if_thread_dependent(InsertPosition::Start(self[phi].block), new),
            None => new,
        };
        for used in self.iter_uses_with_debug(old).collect::<Vec<_>>() {
            self.set_operand(used.user, used.index, new);
        }
        // Clearing the replacement of a value that is used again keeps `resolve_replacements` from looping.
        self.replacements.replace(new, None);
        self.replacements.replace(old, Some(new));
    }

    /// The value that `value` has at `position`. A constant that depends on a thread-local address is evaluated at each
    /// use, when a coroutine may be on another thread, so it is materialized as a `freeze`.
    pub fn materialize_if_thread_dependent(&mut self, position: InsertPosition, value: Value) -> Value {
        if !self.is_thread_dependent(value) {
            return value;
        }
        Value::Inst(self.builder(position).create_freeze(value, "on.this.thread"))
    }

    pub(crate) fn is_thread_dependent(&self, value: Value) -> bool {
        is_thread_dependent_constant(self, value) && self.analyses().is_presplit()
    }

    /// Makes the stored value of each of `stores` safe to forward to a later load.
    pub fn materialize_thread_dependent_stores(&mut self, stores: &[InstId]) {
        for &store in stores {
            let Some(stored) = self.as_store(store).map(StoreInst::value_operand) else { continue };
            let materialized = self.materialize_if_thread_dependent(InsertPosition::Before(store), stored);
            if materialized != stored {
                self.set_operand(store, StoreInst::VALUE_OPERAND_INDEX, materialized);
            }
        }
    }

    /// Replaces all uses of an instruction, and erases it.
    pub fn replace_and_erase(&mut self, inst: InstId, new: Value) {
        self.replace_all_uses(Value::Inst(inst), new);
        self.erase_inst(inst);
    }

    pub fn intern_constant_int(&mut self, ty: Type, value: i128) -> Value {
        self.function.intern_constant(Constant::from_integer(ty, value), Span::default())
    }

    pub fn intern_undef(&mut self, ty: Type) -> Value {
        self.function.intern_constant(Constant { ty, kind: ConstantKind::Undef }, Span::default())
    }

    pub fn intern_poison(&mut self, ty: Type) -> Value {
        let kind = if ty == Type::Token { ConstantKind::None } else { ConstantKind::Poison };
        self.function.intern_constant(Constant { ty, kind }, Span::default())
    }

    /// Appends `operands` to the pool and assigns them to `inst`. Their values are recorded as the parsed values.
    pub(crate) fn push_operands(&mut self, inst: InstId, operands: Vec<Operand>) -> Range<u32> {
        let start = self.operand_pool.len() as u32;
        self.function.operand_pool.extend(operands);
        self.function[inst].operands = start..self.operand_pool.len() as u32;
        self.uses.sync_with_operand_pool(&self.function);
        self.link_operands(inst);
        self[inst].operands.clone()
    }

    pub(crate) fn copy_operands(&mut self, from: InstId, to: InstId) {
        let range = self.push_operands(to, self.get_all_operands(from).to_vec());
        for (old, new) in self[from].operands.clone().zip(range.clone()) {
            self.uses.set_parsed_value(new, self.uses.get_parsed_value(old));
        }
        if let Some(&list) = self.phi_lists.get(&from) {
            self.phi_lists.insert(to, PhiList { capacity_end: range.end, ..list });
        }
    }

    pub(crate) fn link_operands(&mut self, inst: InstId) {
        for index in self[inst].operands.clone() {
            self.uses.add_use(self.function.operand_pool[index as usize].value, inst, index);
        }
    }

    pub(crate) fn unlink_operands(&mut self, inst: InstId) {
        for index in self[inst].operands.clone() {
            self.uses.remove_use(self.function.operand_pool[index as usize].value, index);
        }
    }
}
