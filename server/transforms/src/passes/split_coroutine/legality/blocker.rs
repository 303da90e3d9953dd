//! The reasons why a coroutine is not split.

use irlens_analysis::coroutine::{Abi, Spill};
use irlens_ir::{BlockId, Finding, InstId, Rule, Value, Verdict};

use crate::passes::split_coroutine::rules;
use crate::plan::Blocker;

pub enum SplitBlocker {
    UnsupportedAbi(Abi),
    CustomAbi,
    StructuralHazard(Box<Finding>),
    TokenAcrossSuspend(Spill),
    UsedAfterUnwindEnd(Spill),
    VariableSize(Value),
    /// The blocked alloca has several elements, and `write` may precede `llvm.coro.begin`.
    ArrayCopy {
        write: InstId,
    },
    /// The blocked instruction may point into `alloca` through a phi or memory, and `user` follows `llvm.coro.begin`.
    IndirectAlias {
        alloca: InstId,
        user: InstId,
    },
    /// The blocked instruction points into `alloca` at a variable offset, and `user` follows `llvm.coro.begin`.
    VariableOffsetAlias {
        alloca: InstId,
        user: InstId,
    },
    /// The blocked user of `alloca` is reachable both through `begin` and without it.
    UseWithAndWithoutFrame {
        alloca: InstId,
        begin: InstId,
    },
    EscapeBeforeBegin {
        alloca: InstId,
        begin: InstId,
    },
    ReadAfterUnwindEnd {
        alloca: InstId,
    },
    Byval {
        argument: Value,
        conflict: ByvalConflict,
    },
    Unsupported {
        value: Value,
        construct: UnsupportedConstruct,
    },
    PhiAtCatchSwitch,
}

#[derive(Clone, Copy)]
pub enum ByvalConflict {
    EscapesWithoutField,
    UsedAtOriginalAddress,
    UsedAfterFree,
}

#[derive(Clone, Copy)]
pub enum UnsupportedConstruct {
    ReturnsTwice,
    StackFrameIntrinsic,
    CallerDependentCall,
    StackRestoreAcrossSuspend,
    ProgramAddressSpace,
    BeginInCycle,
    IdAcrossSuspend,
    FrameBeforeBegin,
    SuspendSeparatedFromSave,
    OtherAbiIntrinsic,
    SwiftErrorArgument,
    CallerStackArgument,
    PointerAddressSpace,
    StackOnlyAlloca,
    AllocaInCycle,
    CatchPadAlloca,
    CallBrResult,
    UnstorableType,
}

/// A reason to abort that is only detected during the rewrite. No rule covers it.
#[derive(Clone, Copy)]
pub enum SplitFailure {
    /// This alloca and another one in the same field must both be copied to the frame.
    SharedFieldCopy(Value),
    NoSpillPoint(Value),
    RematerializationLimit,
    AddressTakenBlock(BlockId),
    ThreadDependentRematerialization(InstId),
    UnavailableValue(Value),
}

impl Blocker for SplitBlocker {
    fn rule(&self) -> &'static Rule {
        match self {
            Self::UnsupportedAbi(_) | Self::CustomAbi => &rules::OTHER_ABI,
            Self::TokenAcrossSuspend(_) => &rules::TOKEN,
            Self::VariableSize(_) => &rules::DYNAMIC_ALLOCA,
            Self::ArrayCopy { .. } => &rules::ARRAY_COPY,
            Self::IndirectAlias { .. } | Self::VariableOffsetAlias { .. } => &rules::UNKNOWN_ALIAS,
            Self::Unsupported { .. } => &rules::UNSUPPORTED,
            Self::PhiAtCatchSwitch => &rules::CATCHSWITCH,
            Self::StructuralHazard(_)
            | Self::UsedAfterUnwindEnd(_)
            | Self::UseWithAndWithoutFrame { .. }
            | Self::EscapeBeforeBegin { .. }
            | Self::ReadAfterUnwindEnd { .. }
            | Self::Byval { .. } => &rules::BROKEN,
        }
    }

    fn verdict(&self) -> Verdict {
        match self {
            Self::ArrayCopy { .. } | Self::VariableOffsetAlias { .. } => Verdict::Conservative,
            _ => Verdict::Required,
        }
    }
}
