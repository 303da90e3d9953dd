//! The steps and blockers of `hoist-common`.

use irlens_analysis::MetadataBlocker;
use irlens_analysis::coroutine::ThreadDependence;
use irlens_ir::{InstId, Rule, Verdict};

use crate::passes::hoist_common::rules;
use crate::plan::{Blocker, Plan};
use crate::utils::simplify_cfg::InstGroup;

pub type HoistPlan = Plan<HoistStep, HoistCommonBlocker, HoistCommonSkipReason>;

/// Merges one instruction from each successor into the first.
pub struct HoistStep {
    pub kind: HoistStepKind,
    pub group: InstGroup,
    /// The identical debug records that precede `group` and are hoisted with it.
    pub leading_records: Vec<InstGroup>,
    /// Those that follow it. Only the last step has any.
    pub trailing_records: Vec<InstGroup>,
}

pub enum HoistStepKind {
    /// Moves the merged instruction before the branch.
    Hoist {
        /// Whether it moves above an instruction that may not transfer execution to its successor.
        is_speculated: bool,
    },
    /// The group consists of the successors' terminators, and replaces the branch. This is the last step.
    ReplaceBranch,
    /// The group consists of the suspends whose saves an earlier step hoists. This is the last step.
    MergeSuspends {
        /// See [`SuspendMerge::groups_after`].
        groups_after: Option<Vec<InstGroup>>,
    },
}

pub enum HoistCommonSkipReason {
    /// The selected LLVM version does not hoist above a `switch`.
    SwitchUnsupported,
    /// A successor has phis or another predecessor.
    SharedSuccessor,
    NoIdenticalInsts,
}

pub struct HoistCommonBlocker {
    pub kind: HoistCommonBlockerKind,
    /// The identical instructions that are not hoisted.
    pub group: InstGroup,
    pub branch: InstId,
}

pub enum HoistCommonBlockerKind {
    /// `Ok` if the suspends can be merged too.
    CoroSave(Result<SuspendMerge, SuspendMismatch>),
    /// One of the two instructions is in the group, and the other is skipped.
    ThreadDependenceAcrossSuspend {
        dependent: InstId,
        dependence: ThreadDependence,
        suspend: InstId,
    },
    Nomerge(InstId),
    /// The call is in the group, or is skipped.
    ReturnsTwice(InstId),
    Metadata(MetadataBlocker),
    Convergent {
        call: InstId,
        is_uniform: bool,
    },
    /// A skipped convergent call that a convergent group would move above.
    PastConvergent(InstId),
    OperandBundles,
    MustPrecedeReturn(InstId),
    PastSideEffect {
        skipped: InstId,
        is_independent: bool,
    },
    PastMayUnwind(InstId),
}

/// How the suspends of a group of `llvm.coro.save` calls are merged.
pub struct SuspendMerge {
    /// The groups between the saves and the suspends, if all are identical. They are hoisted with the saves.
    pub groups_before: Vec<InstGroup>,
    pub suspends: InstGroup,
    /// The groups after the suspends, terminators last, if they are merged too. Otherwise the branch is cloned after
    /// the merged suspend.
    pub groups_after: Option<Vec<InstGroup>>,
}

/// Why the suspends of a group of `llvm.coro.save` calls cannot be merged.
pub enum SuspendMismatch {
    /// This save is not used by exactly one suspend in its own block.
    NoSuspendInBlock(InstId),
    /// One of these suspends is final and the other is not.
    FinalFlag(InstId, InstId),
    /// The code around these suspends differs.
    SurroundingCode(InstGroup),
}

impl HoistCommonBlockerKind {
    /// Whether hoisting is correct although LLVM's rule forbids it.
    pub fn is_proved_safe(&self) -> bool {
        matches!(
            self,
            Self::CoroSave(Ok(_))
                | Self::Convergent { is_uniform: true, .. }
                | Self::PastSideEffect { is_independent: true, .. }
        )
    }
}

impl Blocker for HoistCommonBlocker {
    fn rule(&self) -> &'static Rule {
        match self.kind {
            HoistCommonBlockerKind::CoroSave(_) => &rules::CORO_SAVE,
            HoistCommonBlockerKind::ThreadDependenceAcrossSuspend { .. } => &rules::THREAD_PAST_SUSPEND,
            HoistCommonBlockerKind::Nomerge(_) => &rules::NOMERGE,
            HoistCommonBlockerKind::ReturnsTwice(_) => &rules::RETURNS_TWICE,
            HoistCommonBlockerKind::Metadata(_) => &rules::METADATA,
            HoistCommonBlockerKind::Convergent { .. } => &rules::CONVERGENT,
            HoistCommonBlockerKind::PastConvergent(_) => &rules::PAST_CONVERGENT,
            HoistCommonBlockerKind::OperandBundles => &rules::OPERAND_BUNDLES,
            HoistCommonBlockerKind::MustPrecedeReturn(_) => &rules::MUSTTAIL,
            HoistCommonBlockerKind::PastSideEffect { .. } => &rules::PAST_SIDE_EFFECT,
            HoistCommonBlockerKind::PastMayUnwind(_) => &rules::PAST_MAY_UNWIND,
        }
    }

    fn verdict(&self) -> Verdict {
        if self.kind.is_proved_safe() { Verdict::Conservative } else { Verdict::Required }
    }
}
