//! The `llvm.coro.*` intrinsics.

use irlens_ir::{ConstantKind, InstId};

use crate::FunctionAnalyses;

const INTRINSIC_PREFIX: &str = "llvm.coro.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Id,
    IdRetcon,
    IdAsync,
    Alloc,
    Size,
    Align,
    Begin,
    Frame,
    Promise,
    Noop,
    Save,
    Suspend,
    SuspendRetcon,
    SuspendAsync,
    AwaitVoid,
    AwaitBool,
    AwaitHandle,
    Resume,
    Destroy,
    SubfnAddr,
    Done,
    Free,
    Dead,
    End,
    IsInRamp,
    AllocaAlloc,
    AllocaGet,
    /// An intrinsic that no analysis needs to distinguish.
    Other,
}

impl Intrinsic {
    fn from_name(name: &str) -> Option<Intrinsic> {
        let mut components = name.strip_prefix(INTRINSIC_PREFIX)?.split('.');
        Some(match (components.next()?, components.next()) {
            ("id", Some("retcon")) => Self::IdRetcon,
            ("id", Some("async")) => Self::IdAsync,
            ("id", _) => Self::Id,
            ("alloc", _) => Self::Alloc,
            ("size", _) => Self::Size,
            ("align", _) => Self::Align,
            ("begin", _) => Self::Begin,
            ("frame", _) => Self::Frame,
            ("promise", _) => Self::Promise,
            ("noop", _) => Self::Noop,
            ("save", _) => Self::Save,
            ("suspend", Some("retcon")) => Self::SuspendRetcon,
            ("suspend", Some("async")) => Self::SuspendAsync,
            ("suspend", _) => Self::Suspend,
            ("await", _) => match components.next() {
                Some("bool") => Self::AwaitBool,
                Some("handle") => Self::AwaitHandle,
                _ => Self::AwaitVoid,
            },
            ("resume", _) => Self::Resume,
            ("destroy", _) => Self::Destroy,
            ("subfn", _) => Self::SubfnAddr,
            ("done", _) => Self::Done,
            ("free", _) => Self::Free,
            ("dead", _) => Self::Dead,
            ("end", None | Some("async")) => Self::End,
            ("is_in_ramp", _) => Self::IsInRamp,
            ("alloca", Some("alloc")) => Self::AllocaAlloc,
            ("alloca", Some("get")) => Self::AllocaGet,
            _ => Self::Other,
        })
    }

    pub fn is_suspend(self) -> bool {
        matches!(self, Self::Suspend | Self::SuspendRetcon | Self::SuspendAsync)
    }

    /// Whether it is one of `llvm.coro.await.suspend.*`, which call the wrapper function in their third argument.
    pub fn is_await_suspend(self) -> bool {
        matches!(self, Self::AwaitVoid | Self::AwaitBool | Self::AwaitHandle)
    }
}

impl FunctionAnalyses<'_> {
    /// The coroutine intrinsic that `inst` calls.
    pub fn get_coro_intrinsic(&self, inst: InstId) -> Option<Intrinsic> {
        Intrinsic::from_name(&self.function[inst].callee()?.name)
    }

    /// The reachable calls of coroutine intrinsics, in source order.
    pub fn coro_calls(&self) -> &[(InstId, Intrinsic)] {
        self.inst_analyses.coroutine.calls.get_or_init(|| {
            // Fast path: a function has far fewer constants than instructions, and few refer to such an intrinsic.
            let refers_to_intrinsic = self.function.constants().any(|(_, constant)| match &constant.kind {
                ConstantKind::Global(global) => global.name.starts_with(INTRINSIC_PREFIX),
                _ => false,
            });
            if !refers_to_intrinsic {
                return Vec::new();
            }
            let calls = self.function.all_insts().filter_map(|inst| Some((inst, self.get_coro_intrinsic(inst)?)));
            calls.filter(|&(inst, _)| self.cfg().is_reachable(self.function[inst].block)).collect()
        })
    }

    /// The reachable calls of the intrinsic `expected`.
    pub fn iter_coro_calls(&self, expected: Intrinsic) -> impl Iterator<Item = InstId> + '_ {
        self.coro_calls().iter().filter(move |(_, kind)| *kind == expected).map(|&(inst, _)| inst)
    }
}
