//! The cache of analysis results for one function.
//!
//! An [`AnalysisManager`] stores results in two groups: [`CfgAnalyses`], which depend only on the blocks and edges,
//! and those that depend on instructions (use lists, instruction order, the coroutine analyses). Each result is
//! computed on first use. Queries go through [`crate::FunctionAnalyses`], which pairs a manager with its function.
//!
//! | Caller | How it gets analyses |
//! | --- | --- |
//! | a one-time query | `FunctionAnalyses::new(function, context)` |
//! | the owner of an immutable function | `FunctionAnalyses::with_manager(function, context, &manager)` |
//! | a transform, between changes | `rewriter.analyses()`, or just `rewriter.cfg()` or `rewriter.dominator_tree()` |
//! | a transform that queries items which it added | `rewriter.extended_analyses()` |
//! | a transform, while it changes the function | `let snapshot = rewriter.snapshot();`, then `snapshot.analyses()` |
//!
//! Whoever mutates the function must call [`AnalysisManager::invalidate`]. The rewriter does so on every mutation, so
//! a transform never invalidates anything itself. Invalidation only detaches the manager from a group of results: a
//! snapshot that shares the group keeps results that are valid for its own copy of the function.

use std::sync::{Arc, OnceLock};

use irlens_ir::Function;

use crate::control_flow::{Cfg, DominatorTree, InstructionOrder, Uses};
use crate::loops::LoopInfo;

/// The results that remain valid after a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PreservedAnalyses {
    None,
    /// No block or edge was added, removed or reordered.
    Cfg,
}

/// The cached results for one function in one module context. It can be shared between threads.
#[derive(Default)]
pub struct AnalysisManager {
    // Allocated on first use, so that repeated invalidation costs nothing.
    cfg_analyses: OnceLock<Arc<CfgAnalyses>>,
    inst_analyses: OnceLock<Arc<InstAnalyses>>,
}

/// The results that depend only on the CFG. Every `function` passed to one instance must have the same CFG.
#[derive(Default)]
pub struct CfgAnalyses {
    cfg: OnceLock<Cfg>,
    dominator_tree: OnceLock<DominatorTree>,
    loop_info: OnceLock<LoopInfo>,
}

/// The results that any change to an instruction invalidates.
#[derive(Default)]
pub(crate) struct InstAnalyses {
    pub uses: OnceLock<Uses>,
    pub instruction_order: OnceLock<InstructionOrder>,
    /// The results for the CFG without its infeasible edges, or `None` if every edge is feasible.
    pub pruned: OnceLock<Option<AnalysisManager>>,
    pub coroutine: crate::coroutine::CoroutineCache,
}

impl AnalysisManager {
    pub(crate) fn from_cfg(cfg: Cfg) -> Self {
        let cfg_analyses = Arc::new(CfgAnalyses { cfg: cfg.into(), ..CfgAnalyses::default() });
        Self { cfg_analyses: cfg_analyses.into(), ..Self::default() }
    }

    #[inline]
    pub fn invalidate(&mut self, preserved: PreservedAnalyses) {
        self.inst_analyses.take();
        if preserved == PreservedAnalyses::None {
            self.cfg_analyses.take();
        }
    }

    /// A manager that shares only the CFG analyses, for the same function in another module context.
    pub fn clone_cfg_analyses(&self) -> Self {
        Self { cfg_analyses: Arc::clone(self.cfg_analyses()).into(), inst_analyses: OnceLock::new() }
    }

    /// The `Arc` keeps its identity until the CFG is invalidated, so a client can use it as a cache key.
    pub fn cfg_analyses(&self) -> &Arc<CfgAnalyses> {
        self.cfg_analyses.get_or_init(Arc::default)
    }

    pub(crate) fn inst_analyses(&self) -> &Arc<InstAnalyses> {
        self.inst_analyses.get_or_init(Arc::default)
    }
}

/// The clone is for a copy of the function. It shares all results, including later ones, until either is invalidated.
impl Clone for AnalysisManager {
    fn clone(&self) -> Self {
        Self {
            cfg_analyses: Arc::clone(self.cfg_analyses()).into(),
            inst_analyses: Arc::clone(self.inst_analyses()).into(),
        }
    }
}

impl CfgAnalyses {
    #[inline]
    pub fn get_cfg(&self, function: &Function) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::new(function))
    }

    #[inline]
    pub fn get_dominator_tree(&self, function: &Function) -> &DominatorTree {
        self.dominator_tree.get_or_init(|| DominatorTree::new(self.get_cfg(function)))
    }

    #[inline]
    pub fn get_loop_info(&self, function: &Function) -> &LoopInfo {
        self.loop_info.get_or_init(|| {
            if function.layout.len() > 1 && self.get_cfg(function).has_cycle() {
                LoopInfo::new(self.get_cfg(function), self.get_dominator_tree(function))
            } else {
                LoopInfo::without_loops()
            }
        })
    }
}
