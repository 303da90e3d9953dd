//! The summary of one function. It contains no span or local name, so most edits of the body leave it equal.

use std::collections::BTreeSet;

use super::source::{Origin, SourceSet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionSummary {
    /// No exception propagates to the caller.
    pub cannot_unwind: bool,
    /// It may execute an atomic operation or unknown code, and so may let other code use a captured pointer.
    pub may_synchronize: bool,
    /// It, or a callee, computes a thread-dependent value.
    pub depends_on_thread: bool,
    pub returned: SourceSet,
    /// The writes to memory that is reachable from the arguments.
    pub writes: Vec<MemoryWrite>,
    /// The [`Origin::Pointee`]s that it may load.
    pub reads: BTreeSet<Origin>,
    /// The inputs that may be passed to unknown code or stored to unknown memory.
    pub escaped: BTreeSet<Origin>,
    /// The inputs that are passed to `free` or `operator delete` on every path that returns.
    pub freed: BTreeSet<Origin>,
}

/// A store of `size` bytes at `offset` from `base`. An `offset` of `None` is any offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryWrite {
    pub base: Origin,
    pub offset: Option<i64>,
    pub size: u64,
    pub value: SourceSet,
}

impl FunctionSummary {
    /// The integer that every `ret` returns, sign-extended: `true` is -1.
    pub fn returned_constant(&self) -> Option<i128> {
        self.returned.as_constant()
    }

    /// Whether a copy of the argument may outlive the call, other than as its result.
    pub fn may_capture_argument(&self, index: usize) -> bool {
        let argument = Origin::Argument(index);
        self.escaped.contains(&argument) || self.writes.iter().any(|write| write.value.has_origin(&argument))
    }

    pub fn may_return_argument(&self, index: usize) -> bool {
        self.returned.has_origin(&Origin::Argument(index))
    }

    /// Whether another thread, or unknown code, may obtain the argument before the call returns.
    pub fn may_publish_argument(&self, index: usize) -> bool {
        self.may_synchronize && self.may_capture_argument(index)
    }

    /// Whether the argument reaches a known deallocation function on every path that returns.
    pub fn must_free_argument(&self, index: usize) -> bool {
        self.freed.contains(&Origin::Argument(index))
    }
}
