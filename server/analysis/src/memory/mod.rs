//! Side effects, alias analysis, capture tracking and speculation safety, as methods of [`FunctionAnalyses`].

mod aa_metadata;
mod alias;
mod builtins;
mod call_site;
mod capture_tracking;
mod decomposed_gep;
mod effects;
mod lifetime;
mod loop_effects;
mod mod_ref;
mod speculation;
mod sroa;
mod underlying_object;
mod unwind;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use irlens_ir::layout::{TypeLayout, TypeLayoutCache};
use irlens_ir::{InstId, Type, Value};
use rustc_hash::FxHashMap;

pub use alias::{AliasResult, LocationSize, MemoryLocation};
pub use call_site::CallSite;
pub use capture_tracking::{MAX_USES_TO_EXPLORE, UseCaptureKind};
pub use effects::Effects;
pub use mod_ref::AccessedLocations;
pub use speculation::{has_trapping_operand, may_trap};
pub use underlying_object::UnderlyingObject;
pub use unwind::UnwindVisibility;

use crate::FunctionAnalyses;
use crate::control_flow::ReachableSet;

/// The memory analysis results that are expensive to compute. Each is computed on first use.
#[derive(Default)]
pub(crate) struct MemoryCache {
    layouts: TypeLayoutCache,
    returns_twice_calls: OnceCell<Vec<InstId>>,
    after_returns_twice: OnceCell<ReachableSet>,
    after_suspend: OnceCell<ReachableSet>,
    lifetime_markers: RefCell<FxHashMap<Value, lifetime::LifetimeMarkers>>,
    loop_effects: OnceCell<loop_effects::LoopEffects>,
    aa_metadata: RefCell<aa_metadata::AaMetadataTable>,
    sroa_results: RefCell<FxHashMap<InstId, bool>>,
    captures: RefCell<FxHashMap<Value, Rc<[InstId]>>>,
}

impl FunctionAnalyses<'_> {
    /// `None` for an unsized type.
    pub fn get_type_layout(&self, ty: &Type) -> Option<TypeLayout> {
        self.memory.layouts.get_type_layout(ty, self.context)
    }

    pub fn get_field_offsets(&self, ty: &Type) -> Option<Arc<[u64]>> {
        self.memory.layouts.get_field_offsets(ty, self.context)
    }
}
