//! Creates phis and edits their incoming entries.

use irlens_ir::{BlockId, Inst, InstId, Opcode, Operand, Span, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Rewriter;
use crate::names::sanitize_name;
use crate::rewriter::PhiList;

/// A phi with more entries does not keep their order on removal, so that removal takes constant time.
const MAX_ORDERED_PHI_ENTRIES: usize = 256;

impl Rewriter<'_> {
    /// Creates a phi after the existing phis of `block`.
    pub fn create_phi(&mut self, block: BlockId, name: &str, ty: Type, incoming: &[(Value, BlockId)]) -> InstId {
        let start = self.text.len();
        let text = self.restore_mmx_type(format!("phi {ty} ").into_bytes());
        self.function.text.extend_from_slice(&text);
        let mut phi = Inst::new(Opcode::Phi, ty, block);
        phi.name.text = sanitize_name(name);
        (phi.span, phi.opcode_span) = (Span::new(start, self.text.len()), Span::new(start, start + "phi".len()));
        let phi = self.function.insts.push(phi);
        self.phi_lists.insert(phi, PhiList { span: Span::empty_at(self[phi].span.end), capacity_end: 0 });
        self.attach_insts_at(&[phi], block, self.count_phis(block));
        incoming.iter().for_each(|&(value, from)| self.add_incoming(phi, value, from));
        phi
    }

    pub fn add_incoming(&mut self, phi: InstId, value: Value, from: BlockId) {
        let (range, capacity_end) = (self[phi].operands.clone(), self.mark_phi_list_changed(phi).capacity_end);
        if range.end + 2 > capacity_end {
            // Doubling the capacity keeps a long series of additions linear.
            let operands = self.get_all_operands(phi).to_vec();
            let capacity = 2 * operands.len().max(2);
            let filler =
                Operand { value: Value::Missing, ty: Type::Label, span: Span::default(), type_span: Span::default() };
            self.unlink_operands(phi);
            let start = self.push_operands(phi, operands).start;
            let capacity_end = start + capacity as u32;
            self.function.operand_pool.resize(capacity_end as usize, filler);
            self.uses.sync_with_operand_pool(&self.function);
            self.mark_phi_list_changed(phi).capacity_end = capacity_end;
        }
        for (value, ty) in [(value, self[phi].ty.clone()), (Value::Block(from), Type::Label)] {
            let pool_index = self[phi].operands.end;
            self.function.operand_pool[pool_index as usize] =
                Operand { value, ty, span: Span::default(), type_span: Span::default() };
            self.uses.add_use(value, phi, pool_index);
            self.function[phi].operands.end += 1;
        }
        self.revision += 1;
    }

    /// Removes one entry for `from`, as needed when one edge is removed.
    pub fn remove_incoming(&mut self, phi: InstId, from: BlockId) {
        let mut is_done = false;
        self.retain_incoming(phi, |_, block| block != from || std::mem::replace(&mut is_done, true));
    }

    pub fn retain_incoming(&mut self, phi: InstId, mut keep: impl FnMut(Value, BlockId) -> bool) {
        let kept: Vec<_> = self.iter_incoming(phi).filter(|&(value, from)| keep(value, from)).collect();
        if 2 * kept.len() != self.get_operands(phi).len() {
            self.set_incoming(phi, &kept);
        }
    }

    pub fn set_incoming(&mut self, phi: InstId, incoming: &[(Value, BlockId)]) {
        self.mark_phi_list_changed(phi);
        self.unlink_operands(phi);
        self.function[phi].operands.end = self[phi].operands.start;
        self.revision += 1;
        incoming.iter().for_each(|&(value, from)| self.add_incoming(phi, value, from));
    }

    pub fn set_incoming_value(&mut self, phi: InstId, entry: usize, value: Value) {
        self.set_operand(phi, 2 * entry, value);
    }

    pub fn set_incoming_block(&mut self, phi: InstId, entry: usize, block: BlockId) {
        self.set_operand(phi, 2 * entry + 1, Value::Block(block));
    }

    /// The incoming value of `phi` for an edge from `from`.
    pub fn get_incoming_value_for_block(&self, phi: InstId, from: BlockId) -> Option<Value> {
        self.iter_incoming(phi).find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// Adds an entry for a new edge from `new` to each phi of `block`. Its value is `map` of the value for `old`.
    pub fn copy_phi_entries(&mut self, old: BlockId, new: BlockId, block: BlockId, map: impl Fn(Value) -> Value) {
        for (phi, entries) in self.find_phi_entries_from(&FxHashSet::from_iter([old]), block) {
            let Some((value, _)) = self.get_phi_entry(phi, entries[0]) else { continue };
            self.add_incoming(phi, map(value), new);
        }
    }

    /// The phis of `block` with entries for any of `predecessors`, and the sorted indices of those entries. They are
    /// found through the use lists of the predecessors, because a phi may have many other entries.
    pub(crate) fn find_phi_entries_from(
        &self,
        predecessors: &FxHashSet<BlockId>,
        block: BlockId,
    ) -> Vec<(InstId, Vec<usize>)> {
        if self.count_phis(block) == 0 {
            return Vec::new();
        }
        let mut entries_by_phi = FxHashMap::<_, Vec<_>>::default();
        for used in predecessors.iter().flat_map(|&from| self.iter_uses(Value::Block(from))) {
            if self[used.user].block == block {
                entries_by_phi.entry(used.user).or_default().push(used.index / 2);
            }
        }
        entries_by_phi.values_mut().for_each(|entries| entries.sort_unstable());
        self.iter_phis(block).filter_map(|phi| entries_by_phi.remove_entry(&phi)).collect()
    }

    pub(crate) fn get_phi_entry(&self, phi: InstId, entry: usize) -> Option<(Value, BlockId)> {
        let phi = self.as_phi(phi)?;
        Some((phi.get_incoming_value(entry), phi.get_incoming_block(entry)?))
    }

    /// `entries` must be sorted.
    pub(crate) fn remove_phi_entries(&mut self, phi: InstId, entries: &[usize]) {
        if self.get_operands(phi).len() <= 2 * MAX_ORDERED_PHI_ENTRIES {
            let mut indices = 0..;
            return self.retain_incoming(phi, |_, _| indices.next().is_some_and(|entry| !entries.contains(&entry)));
        }
        for &entry in entries.iter().rev() {
            self.mark_phi_list_changed(phi);
            for index in [2 * entry + 1, 2 * entry] {
                let last = self[phi].operands.end - 1;
                let value = self.operand_pool[last as usize].value;
                self.set_operand(phi, index, value);
                self.uses.remove_use(value, last);
                self.function[phi].operands.end = last;
            }
            self.revision += 1;
        }
    }

    /// Marks the incoming list of `phi` to be printed from its operands instead of its source text.
    fn mark_phi_list_changed(&mut self, phi: InstId) -> &mut PhiList {
        let list = self.phi_lists.get(&phi).copied().unwrap_or_else(|| {
            let (text, phi_span) = (&self.text, self[phi].span);
            let end = self.get_attachments(phi).first().map_or(phi_span.end, |first| first.span.start) as usize;
            let span = match self.get_operands(phi).first() {
                Some(first) => Span::new(
                    memchr::memrchr(b'[', &text[..first.span.start as usize]).unwrap_or(end),
                    memchr::memrchr(b']', &text[..end]).map_or(end, |last| last + 1),
                ),
                None => Span::empty_at(phi_span.end),
            };
            PhiList { span, capacity_end: self[phi].operands.end }
        });
        self.phi_lists.entry(phi).or_insert(list)
    }
}
