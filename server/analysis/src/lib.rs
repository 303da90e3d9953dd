//! Analyses of one function. Every query is a method of [`FunctionAnalyses`], to which each module adds its own.
//! [`AnalysisManager`] caches the results and invalidates them.

pub mod control_flow;
pub mod coroutine;
pub mod loops;
mod manager;
pub mod memory;
mod preservation;
pub mod summary;
pub mod value;

use std::sync::Arc;

use irlens_ir::{Function, InstId, ModuleContext, Opcode};

pub use control_flow::{Cfg, CompactLists, DominatorTree, InstructionOrder, Use, Uses};
pub use loops::{Loop, LoopInfo};
use manager::InstAnalyses;
pub use manager::{AnalysisManager, CfgAnalyses, PreservedAnalyses};
pub use preservation::{MetadataBlocker, MetadataConflict, Preservation};

/// A function, its module context and its analysis results, each computed on first use. The function may be invalid.
pub struct FunctionAnalyses<'a> {
    pub function: &'a Function,
    pub context: &'a dyn ModuleContext,
    cfg_analyses: Arc<CfgAnalyses>,
    inst_analyses: Arc<InstAnalyses>,
    /// For a pruned CFG, the results for the full CFG, which hold those that do not depend on edges.
    unpruned_analyses: Option<Arc<InstAnalyses>>,
    // These two caches are single-threaded, so they live as long as this value and not in the manager.
    memory: memory::MemoryCache,
    loop_cache: loops::FinitenessCache,
}

impl<'a> FunctionAnalyses<'a> {
    pub fn new(function: &'a Function, context: &'a dyn ModuleContext) -> Self {
        Self::with_manager(function, context, &AnalysisManager::default())
    }

    /// Reuses and extends the results in `manager`, which must belong to this `function` and `context`.
    pub fn with_manager(function: &'a Function, context: &'a dyn ModuleContext, manager: &AnalysisManager) -> Self {
        Self {
            function,
            context,
            cfg_analyses: Arc::clone(manager.cfg_analyses()),
            inst_analyses: Arc::clone(manager.inst_analyses()),
            unpruned_analyses: None,
            memory: Default::default(),
            loop_cache: Default::default(),
        }
    }

    /// The analyses of the same function on the CFG from `prune`, which returns `None` if it removes no edge.
    fn with_pruned_cfg(&self, prune: impl FnOnce() -> Option<Cfg>) -> Self {
        let pruned = self.inst_analyses.pruned.get_or_init(|| prune().map(AnalysisManager::from_cfg));
        Self {
            function: self.function,
            context: self.context,
            cfg_analyses: Arc::clone(pruned.as_ref().map_or(&self.cfg_analyses, AnalysisManager::cfg_analyses)),
            inst_analyses: Arc::clone(pruned.as_ref().map_or(&self.inst_analyses, AnalysisManager::inst_analyses)),
            unpruned_analyses: Some(Arc::clone(self.unpruned_analyses())),
            memory: Default::default(),
            loop_cache: Default::default(),
        }
    }

    fn unpruned_analyses(&self) -> &Arc<InstAnalyses> {
        self.unpruned_analyses.as_ref().unwrap_or(&self.inst_analyses)
    }

    pub fn cfg(&self) -> &Cfg {
        self.cfg_analyses.get_cfg(self.function)
    }

    pub fn dominator_tree(&self) -> &DominatorTree {
        self.cfg_analyses.get_dominator_tree(self.function)
    }

    pub fn loop_info(&self) -> &LoopInfo {
        self.cfg_analyses.get_loop_info(self.function)
    }

    pub fn uses(&self) -> &Uses {
        self.unpruned_analyses().uses.get_or_init(|| Uses::new(self.function))
    }

    pub fn instruction_order(&self) -> &InstructionOrder {
        self.unpruned_analyses().instruction_order.get_or_init(|| InstructionOrder::new(self.function))
    }

    /// Whether `first` precedes `second` in the same block.
    pub fn comes_before(&self, first: InstId, second: InstId) -> bool {
        self.function[first].block == self.function[second].block
            && self.instruction_order().get_index(first) < self.instruction_order().get_index(second)
    }

    /// Whether `first` starts executing on every path to `second`. No reachable instruction dominates itself.
    pub fn inst_dominates(&self, first: InstId, second: InstId) -> bool {
        let (first_block, second_block) = (self.function[first].block, self.function[second].block);
        if first_block == second_block {
            self.comes_before(first, second) || !self.cfg().is_reachable(second_block)
        } else {
            self.dominator_tree().dominates(first_block, second_block)
        }
    }

    /// Whether the result of `def` is available on every path to `used`. A phi uses its value on the incoming edge,
    /// and the result of an `invoke` is defined only on the edge to its normal destination.
    pub fn def_dominates_use(&self, def: InstId, used: Use) -> bool {
        let function = self.function;
        let (def_block, incoming) = (function[def].block, used.get_incoming_block(function));
        if function[def].opcode == Opcode::Invoke
            && let Some(normal) = function.iter_successors(def_block).next()
        {
            let is_on_normal_edge = incoming == Some(def_block) && function[used.user].block == normal;
            return is_on_normal_edge
                || self.dominator_tree().edge_dominates(self.cfg(), def_block, normal, used.get_block(function));
        }
        match incoming {
            Some(incoming) => def_block == incoming || self.dominator_tree().dominates(def_block, incoming),
            None => self.inst_dominates(def, used.user),
        }
    }
}
