//! The SSA updater: given the definitions of a variable, it finds the value at any point and inserts the phis for it.

use std::rc::Rc;
use std::sync::Arc;

use irlens_analysis::{CfgAnalyses, Use};
use irlens_ir::{BlockId, Function, InstId, Name, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Rewriter, derive_name};

/// Phis are placed on the iterated dominance frontier of the definitions (Cytron et al., 1991), and only when a query
/// reaches them. A query costs one binary search, regardless of its distance from a definition.
///
/// Add all definitions before the first query. A change to an edge invalidates the dominator tree, so change edges
/// before or after a series of queries, not between them.
pub struct SsaUpdater {
    ty: Type,
    name: Name,
    definitions: FxHashMap<BlockId, Value>,
    regions: Option<Rc<DefinitionRegions>>,
    /// For LCSSA: the exits of the loop, and the value that is defined inside it.
    live_out: Option<(Rc<LoopExits>, Value)>,
    phis: FxHashMap<BlockId, InstId>,
    inserted_phis: Vec<InstId>,
}

/// The exit edges of one loop, computed once for all its live-out values.
pub struct LoopExits {
    exiting: FxHashSet<BlockId>,
    exits: FxHashSet<BlockId>,
    regions: Rc<DefinitionRegions>,
}

impl LoopExits {
    pub fn new(rewriter: &Rewriter, edges: impl Iterator<Item = (BlockId, BlockId)>) -> Rc<LoopExits> {
        let (exiting, exits): (FxHashSet<_>, FxHashSet<_>) = edges.unzip();
        let mut regions = DefinitionRegions::new(rewriter, exits.iter().copied());
        regions.phi_blocks.extend(&exits);
        Rc::new(LoopExits { exiting, exits, regions: Rc::new(regions) })
    }
}

struct DefinitionRegions {
    /// Identifies the CFG for which the regions were computed.
    cfg_analyses: Arc<CfgAnalyses>,
    phi_blocks: FxHashSet<BlockId>,
    /// For each range of preorder indices, by its start: the nearest dominator that has a phi or a definition.
    nearest_definitions: Vec<(u32, Option<BlockId>)>,
}

impl SsaUpdater {
    /// `name` is the name of the new phis.
    pub fn new(ty: Type, name: &str) -> SsaUpdater {
        let (definitions, phis) = Default::default();
        SsaUpdater {
            ty,
            name: name.into(),
            definitions,
            regions: None,
            live_out: None,
            phis,
            inserted_phis: Vec::new(),
        }
    }

    /// For the uses of `value` outside a loop. Each exit block on a path to a use gets an LCSSA phi, even a trivial
    /// one.
    pub fn for_live_out(function: &Function, exits: &Rc<LoopExits>, value: Value) -> SsaUpdater {
        SsaUpdater {
            regions: Some(Rc::clone(&exits.regions)),
            live_out: Some((Rc::clone(exits), value)),
            ..SsaUpdater::new(function.get_type(value).clone(), &derive_name(function, value, ""))
        }
    }

    fn is_exit(&self, block: BlockId) -> bool {
        self.live_out.as_ref().is_some_and(|(exits, _)| exits.exits.contains(&block))
    }

    /// The variable has `value` at the end of `block`. Where no definition reaches, it is `undef`.
    pub fn add_available_value(&mut self, block: BlockId, value: Value) {
        if self.definitions.insert(block, value).is_none() {
            self.regions = None;
        }
    }

    pub fn get_value_at_block_end(&mut self, rewriter: &mut Rewriter, block: BlockId) -> Value {
        match self.definitions.get(&block) {
            Some(&value) => rewriter.resolve_replacements(value),
            None => self.get_value_at_block_start(rewriter, block),
        }
    }

    /// The value on entry to `block`, before the block's own definition.
    pub fn get_value_at_block_start(&mut self, rewriter: &mut Rewriter, block: BlockId) -> Value {
        let first_new = self.inserted_phis.len();
        let value = self.get_or_create_live_in(rewriter, block);
        let mut next = first_new;
        while let Some(&phi) = self.inserted_phis.get(next) {
            let cfg_analyses = Arc::clone(rewriter.cfg_analyses());
            for &from in cfg_analyses.get_cfg(rewriter).get_predecessors(rewriter[phi].block) {
                let in_loop_value = self
                    .live_out
                    .as_ref()
                    .filter(|(exits, _)| exits.exiting.contains(&from))
                    .map(|live_out| live_out.1);
                let value = in_loop_value
                    .or(self.definitions.get(&from).copied())
                    .unwrap_or_else(|| self.get_or_create_live_in(rewriter, from));
                rewriter.add_incoming(phi, rewriter.resolve_replacements(value), from);
            }
            next += 1;
        }
        let removable_phis: Vec<_> =
            self.inserted_phis[first_new..].iter().copied().filter(|&phi| !self.is_exit(rewriter[phi].block)).collect();
        rewriter.remove_trivial_phis(&removable_phis);
        rewriter.resolve_replacements(value)
    }

    /// The value on entry to `block` if it needs no new phi. Debug info uses this, because it must not add code.
    pub fn find_existing_value_at_block_start(&mut self, rewriter: &mut Rewriter, block: BlockId) -> Option<Value> {
        let value = match self.find_reaching_definition(rewriter, block) {
            ReachingDefinition::Phi(phi_block) => Value::Inst(*self.phis.get(&phi_block)?),
            ReachingDefinition::Value(value) => value,
            ReachingDefinition::Undefined | ReachingDefinition::Unreachable => return None,
        };
        Some(rewriter.resolve_replacements(value))
    }

    /// Sets an operand to the variable's value. Unless the user is a phi, it must precede its block's definition.
    pub fn rewrite_use(&mut self, rewriter: &mut Rewriter, used: Use) {
        let value = match used.get_incoming_block(rewriter) {
            Some(from) => self.get_value_at_block_end(rewriter, from),
            None => self.get_value_at_block_start(rewriter, rewriter[used.user].block),
        };
        rewriter.set_operand(used.user, used.index, value);
    }

    /// The inserted phis that have not been erased.
    pub fn get_inserted_phis(&self, rewriter: &Rewriter) -> Vec<InstId> {
        self.inserted_phis.iter().copied().filter(|&phi| !rewriter.is_erased(phi)).collect()
    }

    /// May append an empty phi to `inserted_phis`, which the caller fills in.
    fn get_or_create_live_in(&mut self, rewriter: &mut Rewriter, block: BlockId) -> Value {
        match self.find_reaching_definition(rewriter, block) {
            ReachingDefinition::Value(value) => value,
            ReachingDefinition::Phi(phi_block) => {
                Value::Inst(self.phis.get(&phi_block).copied().unwrap_or_else(|| {
                    let name = format!("{}{}", self.name, if self.is_exit(phi_block) { ".lcssa" } else { "" });
                    let phi = rewriter.create_phi(phi_block, &name, self.ty.clone(), &[]);
                    self.phis.insert(phi_block, phi);
                    self.inserted_phis.push(phi);
                    phi
                }))
            }
            ReachingDefinition::Undefined => rewriter.intern_undef(self.ty.clone()),
            ReachingDefinition::Unreachable => rewriter.intern_poison(self.ty.clone()),
        }
    }

    /// The definition that reaches the entry of `block`.
    fn find_reaching_definition(&mut self, rewriter: &Rewriter, block: BlockId) -> ReachingDefinition {
        self.regions.take_if(|regions| !Arc::ptr_eq(&regions.cfg_analyses, rewriter.cfg_analyses()));
        let regions = self
            .regions
            .get_or_insert_with(|| Rc::new(DefinitionRegions::new(rewriter, self.definitions.keys().copied())));
        if !rewriter.cfg().is_reachable(block) {
            return ReachingDefinition::Unreachable;
        }
        if regions.phi_blocks.contains(&block) {
            return ReachingDefinition::Phi(block);
        }
        let dominator_tree = rewriter.dominator_tree();
        let def_block = dominator_tree.get_immediate_dominator(block).and_then(|dominator| {
            let preorder_index = dominator_tree.get_preorder_index(dominator)?;
            let end = regions.nearest_definitions.partition_point(|&(start, _)| start <= preorder_index);
            regions.nearest_definitions[end.checked_sub(1)?].1
        });
        def_block.map_or(ReachingDefinition::Undefined, |def_block| {
            self.definitions
                .get(&def_block)
                .map_or(ReachingDefinition::Phi(def_block), |&value| ReachingDefinition::Value(value))
        })
    }
}

enum ReachingDefinition {
    Value(Value),
    Phi(BlockId),
    Undefined,
    Unreachable,
}

impl DefinitionRegions {
    fn new(rewriter: &Rewriter, definitions: impl Iterator<Item = BlockId>) -> DefinitionRegions {
        let (cfg, dominator_tree) = (rewriter.cfg(), rewriter.dominator_tree());
        let mut def_blocks: Vec<_> = definitions.filter(|&block| cfg.is_reachable(block)).collect();
        let phi_blocks = dominator_tree.compute_iterated_dominance_frontier(cfg, def_blocks.iter().copied(), |_| true);
        def_blocks.extend(&phi_blocks);
        def_blocks.sort_unstable_by_key(|&block| dominator_tree.get_preorder_index(block));
        def_blocks.dedup();

        let mut nearest_definitions = Vec::with_capacity(2 * def_blocks.len());
        // The `def_blocks` that dominate the current one, each with the end of its subtree in preorder.
        let mut stack: Vec<(BlockId, u32)> = Vec::new();
        for block in def_blocks.into_iter().map(Some).chain([None]) {
            let start = block.and_then(|block| dominator_tree.get_preorder_index(block)).unwrap_or(u32::MAX);
            while let Some((_, end)) = stack.pop_if(|&mut (_, end)| end <= start) {
                nearest_definitions.push((end, stack.last().map(|outer| outer.0)));
            }
            if let Some(block) = block {
                nearest_definitions.push((start, Some(block)));
                stack.push((block, start + dominator_tree.get_descendants(block).len() as u32));
            }
        }
        let cfg_analyses = Arc::clone(rewriter.cfg_analyses());
        DefinitionRegions { cfg_analyses, phi_blocks: phi_blocks.into_iter().collect(), nearest_definitions }
    }
}

impl Rewriter<'_> {
    /// Removes those of `phis` that have a single incoming value, including those that become trivial in the process.
    pub fn remove_trivial_phis(&mut self, phis: &[InstId]) {
        self.simplify_phis_with(phis, Rewriter::get_unique_incoming_value);
    }

    /// Replaces each of `phis` for which `simplify` returns a value, up to a fixed point.
    pub fn simplify_phis_with(&mut self, phis: &[InstId], simplify: impl Fn(&Self, InstId) -> Option<Value>) {
        let mut candidates: FxHashSet<_> = phis.iter().copied().filter(|&phi| !self.is_erased(phi)).collect();
        let (mut worklist, mut removed) = (phis.to_vec(), Vec::new());
        let mut queued = candidates.clone();
        while let Some(phi) = worklist.pop() {
            queued.remove(&phi);
            let Some(value) = candidates.contains(&phi).then(|| simplify(self, phi)).flatten() else { continue };
            candidates.remove(&phi);
            let users = self.iter_uses(Value::Inst(phi)).map(|used| used.user);
            worklist.extend(users.filter(|&user| candidates.contains(&user) && queued.insert(user)));
            // Otherwise every later replacement would also update the operands of a chain of dead phis.
            self.unlink_operands(phi);
            self.replace_all_uses(Value::Inst(phi), value);
            removed.push(phi);
        }
        self.erase_insts(&removed);
    }

    /// The single incoming value of `phi`, ignoring self-references.
    pub fn get_unique_incoming_value(&self, phi: InstId) -> Option<Value> {
        let mut values = self.iter_incoming(phi).map(|(value, _)| value).filter(|&value| value != Value::Inst(phi));
        let first = values.next()?;
        (values.all(|value| value == first) && self.can_replace_phi(first, phi)).then_some(first)
    }

    /// Whether the single incoming `value` may replace `phi`. A self-referencing phi holds a thread-local address that
    /// was computed on entry to its loop, and a coroutine may be on another thread in the next iteration.
    pub(crate) fn can_replace_phi(&self, value: Value, phi: InstId) -> bool {
        !self.is_thread_dependent(value) || self.iter_incoming(phi).all(|(incoming, _)| incoming != Value::Inst(phi))
    }
}
