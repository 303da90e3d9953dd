//! A mutable function together with its analysis manager.

use std::ops::{Deref, DerefMut};

use irlens_analysis::{AnalysisManager, FunctionAnalyses, PreservedAnalyses};
use irlens_ir::{Function, ModuleContext};

/// Every mutable access invalidates the results that depend on instructions, so no mutation can leave them stale.
/// Code that changes a block or an edge must also call [`AnalyzedFunction::invalidate_cfg`].
#[derive(Clone)]
pub(crate) struct AnalyzedFunction {
    function: Function,
    manager: AnalysisManager,
}

impl AnalyzedFunction {
    pub fn new(function: Function) -> Self {
        Self { function, manager: AnalysisManager::default() }
    }

    pub fn manager(&self) -> &AnalysisManager {
        &self.manager
    }

    pub fn invalidate_cfg(&mut self) {
        self.manager.invalidate(PreservedAnalyses::None);
    }
}

impl Deref for AnalyzedFunction {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for AnalyzedFunction {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.manager.invalidate(PreservedAnalyses::Cfg);
        &mut self.function
    }
}

/// An immutable copy of a rewriter's function, for analyses to borrow while the rewriter changes. It shares the
/// rewriter's cached results, and dereferences to the copy.
pub struct FunctionSnapshot<'a> {
    pub(crate) function: AnalyzedFunction,
    pub(crate) context: &'a dyn ModuleContext,
}

impl FunctionSnapshot<'_> {
    pub fn analyses(&self) -> FunctionAnalyses<'_> {
        FunctionAnalyses::with_manager(&self.function, self.context, self.function.manager())
    }
}

impl Deref for FunctionSnapshot<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}
