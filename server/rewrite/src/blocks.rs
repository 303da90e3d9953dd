//! Changes to the CFG. Each updates the phis, unless its documentation says otherwise.

use irlens_ir::{Block, BlockId, Function, InstId, LocalName, Opcode, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::{derive_name, sanitize_name};
use crate::{InsertPosition, Rewriter};

/// Whether `block` calls `llvm.experimental.convergence.loop`. It must then remain the entry of its cycle, and no
/// convergent call may precede that call.
pub fn is_cycle_heart(function: &Function, block: BlockId) -> bool {
    let mut insts = function[block].insts.iter();
    insts.any(|&inst| function[inst].intrinsic_name() == Some("llvm.experimental.convergence.loop"))
}

impl Rewriter<'_> {
    /// One entry per edge, with duplicates adjacent.
    pub fn get_predecessors(&self, block: BlockId) -> Vec<BlockId> {
        let mut predecessors: Vec<_> = self.iter_predecessors(block).collect();
        predecessors.sort_unstable();
        predecessors
    }

    /// [`Rewriter::get_predecessors`] in no particular order, for a caller that may stop early.
    pub fn iter_predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let edges = self.iter_uses(Value::Block(block)).filter(|used| self.is_successor_operand(used.user, used.index));
        edges.map(|used| self[used.user].block)
    }

    fn is_successor_operand(&self, user: InstId, index: usize) -> bool {
        self[user].opcode.is_terminator() && self[user].call().is_none_or(|call| index >= call.destinations_start())
    }

    /// Creates an empty block before `before` in the layout.
    pub fn create_block_before(&mut self, name: &str, before: BlockId) -> BlockId {
        self.create_block_at(name, self.get_layout_index(before))
    }

    pub fn create_block_after(&mut self, name: &str, after: BlockId) -> BlockId {
        self.create_block_at(name, self.layout.len().min(self.get_layout_index(after) + 1))
    }

    fn get_layout_index(&self, block: BlockId) -> usize {
        self.layout_search.find_index(&self.layout, block).unwrap_or(self.layout.len())
    }

    fn create_block_at(&mut self, name: &str, index: usize) -> BlockId {
        let name = LocalName { text: sanitize_name(name), ..LocalName::default() };
        let block = self.function.blocks.push(Block { name, ..Block::default() });
        self.function.layout.insert(index, block);
        self.function.invalidate_cfg();
        self.revision += 1;
        block
    }

    /// Redirects every edge `from -> old` to `new`. The caller must update the phis.
    pub fn replace_successor(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        let Some(terminator) = self.get_terminator(from) else { return };
        for index in 0..self.get_operands(terminator).len() {
            if self.get_operand(terminator, index) == Value::Block(old) && self.is_successor_operand(terminator, index)
            {
                self.set_operand(terminator, index, Value::Block(new));
            }
        }
    }

    /// Replaces the incoming block `old` with `new` in all phis, as needed after moving the terminator of `old`.
    pub fn replace_phi_uses_with(&mut self, old: BlockId, new: BlockId) {
        for used in self.get_uses(Value::Block(old)) {
            if self[used.user].opcode == Opcode::Phi {
                self.set_operand(used.user, used.index, Value::Block(new));
            }
        }
    }

    /// Whether [`Rewriter::split_predecessors`] can insert a block on the edges from `from` to `to`.
    pub fn can_split_edge(function: &Function, from: BlockId, to: BlockId) -> bool {
        let can_split_before = |inst: InstId| match function[inst].opcode {
            Opcode::LandingPad => function[inst].ty != Type::Token,
            opcode => !opcode.is_eh_pad(),
        };
        let is_redirectable = |terminator: InstId| {
            match function[terminator].opcode {
            Opcode::IndirectBr => false,
            // Up to LLVM 15, the arguments repeat each indirect destination as a `blockaddress`.
            Opcode::CallBr => !function.get_call_arguments(terminator).iter().any(|argument| {
                let kind = function.get_constant(argument.value).map(|constant| &constant.kind);
                matches!(kind, Some(irlens_ir::ConstantKind::BlockAddress { block, .. }) if *block == function[to].name.text)
            }),
            _ => true,
        }
        };
        function.get_first_non_phi(to).is_some_and(can_split_before)
            && function.get_terminator(from).is_some_and(is_redirectable)
    }

    /// Inserts a block on the edges from `predecessors` to `block`. Its name is that of `block` plus `suffix`.
    ///
    /// A landing pad is cloned into the new block, and into a second new block for the remaining edges.
    pub fn split_predecessors(&mut self, block: BlockId, predecessors: &[BlockId], suffix: &str) -> Option<BlockId> {
        if !predecessors.iter().all(|&from| Self::can_split_edge(self, from, block)) {
            return None;
        }
        if let Some(new) = self.split_landing_pad_clone(block, predecessors, suffix) {
            return Some(new);
        }
        let name = derive_name(self, Value::Block(block), suffix);
        let pad = self.get_first_non_phi(block).filter(|&first| self[first].opcode == Opcode::LandingPad);
        let new = self.create_block_before(&name, block);
        self.redirect_predecessors_through(new, predecessors, block, ".ph");
        let Some(pad) = pad else { return Some(new) };

        let mut pad_blocks = vec![new];
        let others: Vec<_> = self.get_predecessors(block).into_iter().filter(|&from| from != new).collect();
        if !others.is_empty() {
            let remainder = self.create_block_before(&format!("{name}.split-lp"), block);
            self.redirect_predecessors_through(remainder, &others, block, ".ph");
            pad_blocks.push(remainder);
            self.split_landing_pads.insert(remainder);
        }
        let copies: Vec<_> = pad_blocks
            .iter()
            .map(|&pad_block| (Value::Inst(self.clone_to(pad, InsertPosition::End(pad_block))), pad_block))
            .collect();
        if let [(single_copy, _)] = copies[..] {
            self.replace_all_uses(Value::Inst(pad), single_copy);
        } else if self.uses.has_uses(Value::Inst(pad)) {
            let name = self[pad].name.text.clone();
            let merged = self.create_phi(block, &name, self[pad].ty.clone(), &copies);
            self.replace_all_uses(Value::Inst(pad), Value::Inst(merged));
            for ((copy, _), suffix) in copies.into_iter().zip([suffix.to_owned(), format!("{suffix}.split-lp")]) {
                self.set_name(copy, &format!("lpad{suffix}"));
            }
        }
        self.erase_inst(pad);
        Some(new)
    }

    /// Splits a landing pad that an earlier split cloned for the remaining edges. The new block becomes its sibling,
    /// not its predecessor, so that a landing pad that many loops share does not become a chain.
    fn split_landing_pad_clone(&mut self, block: BlockId, predecessors: &[BlockId], suffix: &str) -> Option<BlockId> {
        let [.., pad, branch] = self[block].insts[..] else { return None };
        let target = self.as_uncond_br(branch)?.successor()?;
        let is_unmodified = self.split_landing_pads.contains(&block) && self[pad].opcode == Opcode::LandingPad;
        let moved: FxHashSet<_> = predecessors.iter().copied().collect();
        if !is_unmodified
            || self.iter_predecessors(block).all(|from| moved.contains(&from))
            || self.iter_predecessors(target).nth(1).is_none()
        {
            return None;
        }
        let name = derive_name(self, Value::Block(target), suffix);
        let new = self.create_block_before(&name, block);
        moved.iter().for_each(|&from| self.replace_successor(from, block, new));
        let (mut copies, mut phis) = (FxHashMap::default(), Vec::new());
        for (phi, entries) in self.find_phi_entries_from(&moved, block) {
            let incoming: Vec<_> = entries.iter().filter_map(|&entry| self.get_phi_entry(phi, entry)).collect();
            self.remove_phi_entries(phi, &entries);
            let name = self[phi].name.text.clone();
            let copy = self.create_phi(new, &name, self[phi].ty.clone(), &incoming);
            copies.insert(Value::Inst(phi), Value::Inst(copy));
            phis.push(copy);
        }
        let copy = Value::Inst(self.clone_to(pad, InsertPosition::End(new)));
        self.set_name(copy, &format!("lpad{suffix}"));
        copies.insert(Value::Inst(pad), copy);
        self.append_branch(new, target);
        // `block` may have many uses, so its entry is looked up in each phi, where it is among the first.
        for phi in self.iter_phis(target).collect::<Vec<_>>() {
            if let Some(value) = self.get_incoming_value_for_block(phi, block) {
                self.add_incoming(phi, copies.get(&value).copied().unwrap_or(value), new);
            }
        }
        self.remove_trivial_phis(&phis);
        Some(new)
    }

    /// Redirects the edges from `predecessors` to `block` through the empty block `new`, and returns its branch. Where
    /// their incoming values differ, `new` gets a phi whose name ends in `phi_suffix`.
    pub fn redirect_predecessors_through(
        &mut self,
        new: BlockId,
        predecessors: &[BlockId],
        block: BlockId,
        phi_suffix: &str,
    ) -> InstId {
        let moved: FxHashSet<_> = predecessors.iter().copied().collect();
        moved.iter().for_each(|&from| self.replace_successor(from, block, new));
        for (phi, entries) in self.find_phi_entries_from(&moved, block) {
            let incoming: Vec<_> = entries.iter().filter_map(|&entry| self.get_phi_entry(phi, entry)).collect();
            if incoming.iter().any(|entry| entry.0 != incoming[0].0) {
                let name = derive_name(self, Value::Inst(phi), phi_suffix);
                let merged = self.create_phi(new, &name, self[phi].ty.clone(), &incoming);
                self.set_incoming_value(phi, entries[0], Value::Inst(merged));
            }
            self.set_incoming_block(phi, entries[0], new);
            self.remove_phi_entries(phi, &entries[1..]);
        }
        self.append_branch(new, block)
    }

    /// Inserts a block on the edges from `from` to `to`, with the name that LLVM uses for a split critical edge.
    pub fn split_edge(&mut self, from: BlockId, to: BlockId) -> Option<BlockId> {
        let new = self.split_predecessors(to, &[from], "")?;
        let name = |block| derive_name(self, Value::Block(block), "");
        self.set_name(Value::Block(new), &format!("{}.{}_crit_edge", name(from), name(to)));
        Some(new)
    }

    /// Moves `first` and all later instructions into a new block, to which the old block then branches.
    pub fn split_block(&mut self, first: InstId, name: &str) -> BlockId {
        let (block, index) = self.resolve_position(InsertPosition::Before(first));
        let new = self.create_block_after(name, block);
        let tail = self.function[block].insts.split_off(index);
        self.attach_insts_at(&tail, new, 0);
        self.replace_phi_uses_with(block, new);
        self.append_branch(block, new);
        new
    }

    /// Merges `block` into its single predecessor, if that ends in an unconditional branch. Returns the predecessor.
    pub fn merge_into_predecessor(&mut self, block: BlockId) -> Option<BlockId> {
        let [predecessor] = self.get_predecessors(block)[..] else { return None };
        let branch = self.get_terminator(predecessor)?;
        if predecessor == block
            || self.as_uncond_br(branch).is_none()
            || self.is_address_taken(block)
            || is_cycle_heart(self, block)
        {
            return None;
        }
        self.fold_single_entry_phis(block);
        self.erase_inst(branch);
        let insts = std::mem::take(&mut self.function[block].insts);
        let index = self.get_layout_index(block);
        if index != self.get_layout_index(predecessor) + 1 {
            self.moved.extend(insts.iter().map(|&inst| Value::Inst(inst)));
        }
        self.attach_insts_at(&insts, predecessor, self[predecessor].insts.len());
        self.replace_phi_uses_with(block, predecessor);
        self.function.layout.remove(index);
        self.function.invalidate_cfg();
        self.erased.insert(Value::Block(block));
        Some(predecessor)
    }

    /// Replaces the phis of a block that has one predecessor by their values.
    pub fn fold_single_entry_phis(&mut self, block: BlockId) {
        let phis: Vec<_> = self.iter_phis(block).collect();
        for &phi in &phis {
            let value = self.as_phi(phi).map_or(Value::Missing, |phi| phi.get_incoming_value(0));
            self.replace_all_uses(Value::Inst(phi), value);
        }
        self.erase_insts(&phis);
    }

    /// Erases a block that has no predecessors.
    pub fn erase_block(&mut self, block: BlockId) {
        self.erase_blocks(&[block]);
    }

    /// Erases blocks that have no predecessors except each other, and removes their entries from the remaining phis.
    pub fn erase_blocks(&mut self, blocks: &[BlockId]) {
        let dead_blocks: FxHashSet<_> = blocks.iter().copied().collect();
        self.remove_phi_entries_from(&dead_blocks);
        let insts: Vec<_> = blocks.iter().flat_map(|&block| self[block].insts.iter().copied()).collect();
        self.erase_insts(&insts);
        match *blocks {
            [dead_block] => {
                if let Some(index) = self.layout_search.find_index(&self.layout, dead_block) {
                    self.function.layout.remove(index);
                }
            }
            _ => self.function.layout.retain(|block| !dead_blocks.contains(block)),
        }
        self.erased.extend(blocks.iter().map(|&block| Value::Block(block)));
        self.function.invalidate_cfg();
        self.revision += blocks.len();
    }

    /// Replaces the terminator of each block with `unreachable`.
    pub fn change_to_unreachable(&mut self, blocks: &[BlockId]) {
        self.remove_phi_entries_from(&blocks.iter().copied().collect());
        for &block in blocks {
            self.get_terminator(block).into_iter().for_each(|terminator| self.erase_inst(terminator));
            self.builder(InsertPosition::End(block)).create_unreachable();
        }
    }

    fn remove_phi_entries_from(&mut self, blocks: &FxHashSet<BlockId>) {
        let users = blocks.iter().flat_map(|&block| self.iter_uses(Value::Block(block))).map(|used| used.user);
        let phis: FxHashSet<_> = users.filter(|&user| self[user].opcode == Opcode::Phi).collect();
        let mut emptied = Vec::new();
        for phi in phis {
            self.retain_incoming(phi, |_, from| !blocks.contains(&from));
            if self.get_operands(phi).is_empty() {
                emptied.push(phi);
            }
        }
        self.erase_insts(&emptied);
    }
}
