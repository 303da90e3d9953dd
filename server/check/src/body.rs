//! A parsed function with its cached analyses.

use std::ops::Deref;
use std::sync::OnceLock;

use irlens_analysis::{AnalysisManager, FunctionAnalyses};
use irlens_ir::{Function, ModuleContext, Value};
use rustc_hash::FxHashMap;

pub struct Body {
    function: Function,
    cached_analyses: AnalysisManager,
    locals_by_name: OnceLock<FxHashMap<irlens_ir::Name, Value>>,
}

impl Body {
    pub fn new(function: Function) -> Body {
        Body { function, cached_analyses: AnalysisManager::default(), locals_by_name: OnceLock::new() }
    }

    pub fn get_analyses<'a>(&'a self, context: &'a dyn ModuleContext) -> FunctionAnalyses<'a> {
        FunctionAnalyses::with_manager(&self.function, context, &self.cached_analyses)
    }

    /// The first argument, block or result of that name.
    pub fn find_local(&self, name: &str) -> Option<Value> {
        let index = || {
            let mut index = FxHashMap::with_capacity_and_hasher(self.insts.len(), Default::default());
            self.locals().for_each(|(value, name)| _ = index.entry(name.text.clone()).or_insert(value));
            index
        };
        self.locals_by_name.get_or_init(index).get(name).copied()
    }
}

impl Deref for Body {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}
