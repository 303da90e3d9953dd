//! The steps and blockers of `sink-common`.

use irlens_analysis::MetadataBlocker;
use irlens_ir::{InstId, Rule, Verdict};

use crate::passes::sink_common::rules;
use crate::plan::{Blocker, Plan};
use crate::utils::simplify_cfg::InstGroup;

pub type SinkPlan = Plan<SinkStep, SinkBlocker, SinkSkipReason>;

/// Merges one instruction from each of several predecessors into the first.
pub struct SinkStep {
    /// All steps of a plan have the same kind.
    pub kind: SinkStepKind,
    pub group: InstGroup,
}

#[derive(Clone, Copy)]
pub enum SinkStepKind {
    /// Moves the merged instruction to the start of the common successor.
    Sink {
        /// Whether the predecessors first get a common successor of their own.
        needs_split: bool,
        /// Whether the instruction may move from the end of one loop iteration to the start of the next.
        changes_iteration: bool,
    },
    /// Moves the merged `invoke` into a new block.
    MergeInvokes,
}

pub enum SinkSkipReason {
    NoIdenticalInsts,
    Unprofitable { inst: InstId, cost: SinkCost },
}

/// Why LLVM's cost model declines to sink a group.
#[derive(Clone, Copy)]
pub enum SinkCost {
    MultiplePhis,
    /// An access would be separated from the `getelementptr` that computes its address.
    AddressingMode,
    VariableDivisor,
    /// The instructions need a new block, and could be speculated instead.
    NewBlock,
}

pub struct SinkBlocker {
    pub kind: SinkBlockerKind,
    /// The instructions that are not sunk.
    pub group: InstGroup,
    /// Whether sinking `group` is correct despite all of its blockers.
    pub is_proved_safe: bool,
}

/// A `usize` is the index of an operand that differs.
#[derive(Clone, Copy)]
pub enum SinkBlockerKind {
    TokenResult,
    TokenOperand(usize),
    Nomerge(InstId),
    ReturnsTwice(InstId),
    Metadata(MetadataBlocker),
    /// `branch` is the terminator whose successors contain the group, if there is one.
    Convergent {
        call: InstId,
        branch: Option<InstId>,
        is_uniform: bool,
    },
    InlineAsm {
        needs_no_constant: bool,
    },
    Lifetime(usize),
    FixedOperand(usize, FixedOperandKind),
}

/// Why an operand cannot be replaced with a phi.
#[derive(Clone, Copy)]
pub enum FixedOperandKind {
    Immarg,
    IntrinsicConstant,
    BundleConstant,
    StructIndex,
    ShuffleMask,
    Metadata,
    /// A `swifterror` value, or an alloca that an intrinsic must name directly.
    SpecialAlloca,
}

impl SinkBlockerKind {
    /// Whether sinking is still correct, provided that the definitions of the token operands sink too.
    pub fn is_waivable(self) -> bool {
        matches!(
            self,
            Self::TokenResult
                | Self::TokenOperand(_)
                | Self::Convergent { is_uniform: true, .. }
                | Self::InlineAsm { needs_no_constant: true }
        )
    }

    pub fn is_token_blocker(self) -> bool {
        matches!(self, Self::TokenResult | Self::TokenOperand(_))
    }
}

impl Blocker for SinkBlocker {
    fn rule(&self) -> &'static Rule {
        match self.kind {
            SinkBlockerKind::TokenResult => &rules::TOKEN_RESULT,
            SinkBlockerKind::TokenOperand(_) => &rules::TOKEN_OPERAND,
            SinkBlockerKind::Nomerge(_) => &rules::NOMERGE,
            SinkBlockerKind::ReturnsTwice(_) => &rules::RETURNS_TWICE,
            SinkBlockerKind::Metadata(_) => &rules::METADATA,
            SinkBlockerKind::Convergent { .. } => &rules::CONVERGENT,
            SinkBlockerKind::InlineAsm { .. } => &rules::INLINE_ASM,
            SinkBlockerKind::Lifetime(_) => &rules::LIFETIME,
            SinkBlockerKind::FixedOperand(..) => &rules::IMMARG,
        }
    }

    fn verdict(&self) -> Verdict {
        if self.is_proved_safe { Verdict::Conservative } else { Verdict::Required }
    }
}
