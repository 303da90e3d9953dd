//! The rewriter's state, and the insertion, movement and erasure of instructions.

use std::cell::{Cell, OnceCell};
use std::ops::Deref;
use std::sync::Arc;

use irlens_analysis::{Cfg, CfgAnalyses, DominatorTree, FunctionAnalyses};
use irlens_ir::{BlockId, Function, InstId, ModuleContext, Name, Opcode, Span, TextEdit, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analyzed_function::{AnalyzedFunction, FunctionSnapshot};
use crate::names::sanitize_name;
use crate::use_lists::UseLists;
use crate::value_map::{ValueMap, ValueSet};
use crate::{ExtendedContext, RewriteError};

/// Where an instruction is inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertPosition {
    Before(InstId),
    After(InstId),
    /// After the block's phis and its EH pad.
    Start(BlockId),
    /// Before the block's terminator, or last if it has none yet.
    End(BlockId),
}

/// The incoming list of a phi whose entries have changed.
#[derive(Clone, Copy)]
pub(crate) struct PhiList {
    /// The span of the original list in the phi's text.
    pub span: Span,
    /// The end of the range that is reserved for the phi's operands in the operand pool.
    pub capacity_end: u32,
}

/// A mutable copy of a function, to which it dereferences. Ids stay valid, and are the same in every snapshot.
///
/// Names are made unique only when the function is printed, so two values may have the same name until then.
#[derive(Clone)]
pub struct Rewriter<'a> {
    pub context: &'a dyn ModuleContext,
    pub(crate) original: &'a Function,
    /// The text of each new instruction is appended to that of this function.
    pub(crate) function: AnalyzedFunction,
    pub(crate) uses: UseLists,
    /// The phis whose incoming list differs from their text.
    pub(crate) phi_lists: FxHashMap<InstId, PhiList>,
    pub(crate) replacements: ValueMap<Option<Value>>,
    pub(crate) erased: ValueSet,
    /// The instructions and blocks that have moved from their original location.
    pub(crate) moved: ValueSet,
    /// The `.split-lp` blocks, which hold the clone of a landing pad for the edges that were not split.
    pub(crate) split_landing_pads: FxHashSet<BlockId>,
    pub(crate) extended: ExtendedContext<'a>,
    pub(crate) new_items: Vec<Vec<u8>>,
    /// The number of each node that was added, by its text.
    pub(crate) new_metadata: FxHashMap<Vec<u8>, u32>,
    pub(crate) header_edits: Vec<TextEdit>,
    pub(crate) error: Option<RewriteError>,
    pub(crate) revision: usize,
    pub(crate) layout_search: CachedIndexSearch,
    inst_search: CachedIndexSearch,
    address_taken: OnceCell<FxHashSet<Name>>,
    /// Whether the original text has `x86_mmx`, and whether it has `<1 x i64>`.
    pub(crate) has_mmx_and_vector: OnceCell<(bool, bool)>,
}

impl Deref for Rewriter<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl<'a> Rewriter<'a> {
    pub fn new(original: &'a Function, context: &'a dyn ModuleContext) -> Rewriter<'a> {
        Rewriter {
            context,
            original,
            function: AnalyzedFunction::new(original.clone()),
            uses: UseLists::new(original),
            phi_lists: FxHashMap::default(),
            replacements: ValueMap::default(),
            erased: ValueSet::default(),
            moved: ValueSet::default(),
            split_landing_pads: FxHashSet::default(),
            extended: ExtendedContext::new(context),
            new_items: Vec::new(),
            new_metadata: FxHashMap::default(),
            header_edits: Vec::new(),
            error: None,
            revision: 0,
            layout_search: CachedIndexSearch::default(),
            inst_search: CachedIndexSearch::default(),
            address_taken: OnceCell::new(),
            has_mmx_and_vector: OnceCell::new(),
        }
    }

    /// The analyses of the current function. Their results stay cached until a change invalidates them.
    pub fn analyses(&self) -> FunctionAnalyses<'_> {
        FunctionAnalyses::with_manager(self, self.context, self.function.manager())
    }

    /// Like [`Rewriter::analyses`], in a context that includes the items added so far. Only the CFG analyses are
    /// cached, because the other results may depend on the context.
    pub fn extended_analyses(&self) -> FunctionAnalyses<'_> {
        FunctionAnalyses::with_manager(self, &self.extended, &self.function.manager().clone_cfg_analyses())
    }

    /// A copy of the function for analyses to borrow while the rewriter changes.
    pub fn snapshot(&self) -> FunctionSnapshot<'a> {
        FunctionSnapshot { function: self.function.clone(), context: self.context }
    }

    /// The current CFG, which is cached until a block or an edge changes.
    pub fn cfg(&self) -> &Cfg {
        self.cfg_analyses().get_cfg(self)
    }

    pub fn dominator_tree(&self) -> &DominatorTree {
        self.cfg_analyses().get_dominator_tree(self)
    }

    pub(crate) fn cfg_analyses(&self) -> &Arc<CfgAnalyses> {
        self.function.manager().cfg_analyses()
    }

    /// A counter that every change increments.
    pub fn revision(&self) -> usize {
        self.revision
    }

    /// Discards the whole rewrite. Only the first error is reported.
    pub fn abort_with_error(&mut self, reason: impl Into<String>) {
        self.error.get_or_insert(RewriteError::Unsupported(reason.into()));
    }

    /// Discards the whole rewrite without a message, for when the plan already reports the blocker.
    pub fn abort_silently(&mut self) {
        self.error.get_or_insert(RewriteError::NoChange);
    }

    /// The value that has replaced `value`, transitively, or `value` itself.
    pub fn resolve_replacements(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.replacements.get(value) {
            value = next;
        }
        value
    }

    pub fn is_erased(&self, inst: InstId) -> bool {
        self.erased.contains(Value::Inst(inst))
    }

    pub fn is_block_erased(&self, block: BlockId) -> bool {
        self.erased.contains(Value::Block(block))
    }

    /// Whether a `blockaddress` refers to `block`, which must then be neither erased nor renamed.
    pub fn is_address_taken(&self, block: BlockId) -> bool {
        let taken =
            self.address_taken.get_or_init(|| self.context.get_address_taken_blocks(self.name()).into_iter().collect());
        self.original.blocks.get(block).is_some_and(|block| taken.contains(&block.name.text))
    }

    /// An empty `name` makes the value numbered.
    pub fn set_name(&mut self, value: Value, name: &str) {
        let name = sanitize_name(name);
        match value {
            Value::Inst(inst) if self[inst].ty != Type::Void => self.function[inst].name.text = name,
            Value::Block(block) => self.function[block].name.text = name,
            _ => {}
        }
        self.revision += 1;
    }

    /// Replaces text before the body. The in-memory function is not updated.
    pub fn edit_header(&mut self, span: Span, text: impl Into<Vec<u8>>) {
        self.header_edits.push(TextEdit { span, text: text.into() });
        self.revision += 1;
    }

    pub fn move_to(&mut self, inst: InstId, position: InsertPosition) {
        self.move_insts(&[inst], position);
    }

    /// Moves `insts`, keeping their order, in one pass over each block. `position` must not refer to one of them.
    pub fn move_insts(&mut self, insts: &[InstId], position: InsertPosition) {
        self.detach_insts(insts);
        self.moved.extend(insts.iter().map(|&inst| Value::Inst(inst)));
        self.attach_insts(insts, position);
    }

    /// Inserts a clone of `inst` with the same operands. Its name is derived from that of `inst`.
    pub fn clone_to(&mut self, inst: InstId, position: InsertPosition) -> InstId {
        let data = self[inst].clone();
        let copy = self.function.insts.push(data);
        self.copy_operands(inst, copy);
        self.attach_insts(&[copy], position);
        copy
    }

    /// Any remaining use becomes `poison`, which in debug info marks the variable as optimized out.
    pub fn erase_inst(&mut self, inst: InstId) {
        self.erase_insts(&[inst]);
    }

    /// Erases instructions in one pass over each block.
    pub fn erase_insts(&mut self, insts: &[InstId]) {
        let insts: Vec<_> = insts.iter().copied().filter(|&inst| self.erased.insert(Value::Inst(inst))).collect();
        self.detach_insts(&insts);
        insts.iter().for_each(|&inst| self.unlink_operands(inst));
        for inst in insts {
            if self.uses.has_uses(Value::Inst(inst)) {
                let poison = self.intern_poison(self[inst].ty.clone());
                self.replace_all_uses(Value::Inst(inst), poison);
            }
        }
    }

    fn detach_insts(&mut self, insts: &[InstId]) {
        self.record_change(insts);
        if let [inst] = *insts {
            let block = self[inst].block;
            if let Some(index) = self.inst_search.find_index(&self[block].insts, inst) {
                self.edit_inst_list(block, |list| _ = list.remove(index));
            }
            return;
        }
        let mut detached: Vec<_> = insts.iter().map(|&inst| (self[inst].block, inst)).collect();
        detached.sort();
        for group in detached.chunk_by(|lhs, rhs| lhs.0 == rhs.0) {
            let is_retained = |inst: &InstId| group.binary_search_by_key(inst, |entry| entry.1).is_err();
            self.edit_inst_list(group[0].0, |list| list.retain(is_retained));
        }
    }

    pub(crate) fn attach_insts(&mut self, insts: &[InstId], position: InsertPosition) {
        let (block, index) = self.resolve_position(position);
        self.attach_insts_at(insts, block, index);
    }

    pub(crate) fn attach_insts_at(&mut self, insts: &[InstId], block: BlockId, index: usize) {
        self.record_change(insts);
        insts.iter().for_each(|&inst| self.function[inst].block = block);
        self.edit_inst_list(block, |list| _ = list.splice(index..index, insts.iter().copied()));
    }

    /// Inserting or removing an instruction after a terminator also changes the successors of `block`.
    fn edit_inst_list(&mut self, block: BlockId, edit: impl FnOnce(&mut Vec<InstId>)) {
        let old_terminator = self.get_terminator(block);
        edit(&mut self.function[block].insts);
        if self.get_terminator(block) != old_terminator {
            self.function.invalidate_cfg();
        }
    }

    /// The instruction after `inst` in its block.
    pub fn get_next_inst(&self, inst: InstId) -> Option<InstId> {
        let (block, index) = self.resolve_position(InsertPosition::After(inst));
        self[block].insts.get(index).copied()
    }

    pub(crate) fn resolve_position(&self, position: InsertPosition) -> (BlockId, usize) {
        match position {
            InsertPosition::Before(inst) | InsertPosition::After(inst) => {
                let insts = &self[self[inst].block].insts;
                let index = self
                    .inst_search
                    .find_index(insts, inst)
                    .map_or(insts.len(), |index| index + usize::from(position == InsertPosition::After(inst)));
                (self[inst].block, index)
            }
            InsertPosition::Start(block) => {
                let insts = &self[block].insts;
                let phi_count = self.count_phis(block);
                let is_pad = |opcode: Opcode| opcode.is_eh_pad() && !opcode.is_terminator();
                let pad = insts[phi_count..].iter().position(|&inst| self[inst].opcode != Opcode::DebugRecord);
                let pad = pad.filter(|pad| is_pad(self[insts[phi_count + pad]].opcode));
                (block, phi_count + pad.map_or(0, |pad| pad + 1))
            }
            InsertPosition::End(block) => {
                (block, self[block].insts.len() - usize::from(self.get_terminator(block).is_some()))
            }
        }
    }

    pub(crate) fn count_phis(&self, block: BlockId) -> usize {
        self[block].insts.partition_point(|&inst| self[inst].opcode == Opcode::Phi)
    }

    pub(crate) fn record_change(&mut self, insts: &[InstId]) {
        self.revision += insts.len();
        if insts.iter().any(|&inst| self[inst].opcode.is_terminator()) {
            self.function.invalidate_cfg();
        }
    }
}

/// Finds an element by searching outwards from the previous result, because consecutive edits are usually close.
#[derive(Clone, Default)]
pub(crate) struct CachedIndexSearch(Cell<usize>);

impl CachedIndexSearch {
    pub fn find_index<T: Copy + Eq>(&self, list: &[T], target: T) -> Option<usize> {
        const CHUNK_SIZE: usize = 32;
        let chunk_count = list.len().div_ceil(CHUNK_SIZE);
        let first = self.0.get() / CHUNK_SIZE;
        let chunk_indices = (0..chunk_count)
            .map(|step| if step % 2 == 0 { first + step / 2 } else { first + chunk_count - step.div_ceil(2) });
        // Without an early exit inside a chunk, the compiler vectorizes it.
        let contains_target = |&start: &usize| {
            list[start..].iter().take(CHUNK_SIZE).fold(false, |found, &element| found | (element == target))
        };
        let start = chunk_indices.map(|chunk| chunk % chunk_count * CHUNK_SIZE).find(contains_target)?;
        let index = start + list[start..].iter().position(|&element| element == target)?;
        self.0.set(index);
        Some(index)
    }
}
