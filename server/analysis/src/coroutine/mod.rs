//! Analyses of presplit coroutines: their shape, the values that are live across suspends, and the frame layout.

mod alloca_info;
mod frame_data;
mod frame_layout;
mod intrinsic;
mod pruning;
mod rematerialization;
mod segments;
mod shape;
mod stack_address;
mod suspend_crossing;
mod thread_dependence;

use std::sync::OnceLock;

use irlens_ir::{BlockId, InstId, Keyword};

pub use alloca_info::{AliasBeforeBegin, AllocaAlias, AllocaInfo, FramePlacementReason};
pub use frame_data::{FrameData, Spill, SplitError};
pub use frame_layout::{Field, FieldRole, FieldSharing, FrameLayout, FrameStorage};
pub use intrinsic::Intrinsic;
pub use shape::{Abi, CoroutineShape, SimplifiableSuspend};
pub use suspend_crossing::{SuspendCrossingInfo, SuspendTransfer};
pub use thread_dependence::ThreadDependence;

use crate::FunctionAnalyses;

/// The string attribute that marked a presplit coroutine up to LLVM 14.
pub const LEGACY_PRESPLIT_ATTRIBUTE: &str = "coroutine.presplit";

/// The cached coroutine analyses of a function.
#[derive(Default)]
pub(crate) struct CoroutineCache {
    calls: OnceLock<Vec<(InstId, Intrinsic)>>,
    suspends: OnceLock<Vec<InstId>>,
    conservative_crossing: OnceLock<SuspendCrossingInfo>,
    coroutine: OnceLock<Option<Box<CoroutineShape>>>,
    frame_data: OnceLock<Box<FrameData>>,
    frame_crossing: OnceLock<Box<SuspendCrossingInfo>>,
    resumed_crossing: OnceLock<Box<SuspendCrossingInfo>>,
}

impl FunctionAnalyses<'_> {
    /// Whether the function has the attribute of a presplit coroutine. It need not contain a suspend.
    pub fn is_presplit(&self) -> bool {
        let attributes = &self.function.signature().attributes.function;
        attributes.has_attribute(Keyword::Presplitcoroutine)
            || self.function.has_typed_pointers && attributes.get_string(LEGACY_PRESPLIT_ATTRIBUTE).is_some()
    }

    /// The reachable suspends of any ABI, in source order.
    pub fn suspends(&self) -> &[InstId] {
        self.inst_analyses.coroutine.suspends.get_or_init(|| {
            self.coro_calls().iter().filter(|(_, kind)| kind.is_suspend()).map(|&(inst, _)| inst).collect()
        })
    }

    pub fn is_suspend(&self, inst: InstId) -> bool {
        self.get_coro_intrinsic(inst).is_some_and(Intrinsic::is_suspend)
    }

    /// The first suspend in `blocks`.
    pub fn find_suspend_in(&self, blocks: &[BlockId]) -> Option<InstId> {
        self.suspends().first()?;
        blocks.iter().flat_map(|&block| &self.function[block].insts).copied().find(|&inst| self.is_suspend(inst))
    }

    /// The shape of the coroutine, if the function has a presplit `llvm.coro.begin`.
    pub fn coroutine(&self) -> Option<&CoroutineShape> {
        self.inst_analyses.coroutine.coroutine.get_or_init(|| CoroutineShape::new(self).map(Box::new)).as_deref()
    }
}
