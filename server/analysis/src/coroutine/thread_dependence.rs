//! Calls that LLVM treats as pure, but whose result depends on the executing thread.

use irlens_ir::InstId;

use crate::FunctionAnalyses;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadDependence {
    ThreadLocal,
    Errno,
    ThreadId,
    /// Any other non-intrinsic call that accesses no memory. Its body may compute any of the above.
    Opaque,
}

impl ThreadDependence {
    /// A noun phrase that describes the result.
    pub fn description(self) -> &'static str {
        match self {
            Self::ThreadLocal => "the address of a thread-local variable",
            Self::Errno => "the address of `errno`",
            Self::ThreadId => "the identity of the running thread",
            Self::Opaque => "the result of a call that may depend on the thread",
        }
    }

    /// Whether the result is known to depend on the thread, as opposed to not proved independent.
    pub fn is_known(self) -> bool {
        self != Self::Opaque
    }

    pub(crate) fn from_callee_name(name: &str) -> Option<Self> {
        match name {
            "__errno_location" | "__errno" | "__error" | "___errno" | "_errno" | "__h_errno_location" => {
                Some(Self::Errno)
            }
            "pthread_self" | "thrd_current" | "gettid" | "GetCurrentThreadId" => Some(Self::ThreadId),
            "__tls_get_addr" | "__emutls_get_address" => Some(Self::ThreadLocal),
            // `_ZTW` starts the name of the C++ wrapper that initializes a thread-local and returns its address.
            _ => ["llvm.threadlocal.address", "llvm.thread.pointer", "_ZTW"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
                .then_some(Self::ThreadLocal),
        }
    }
}

impl FunctionAnalyses<'_> {
    /// How the result of `inst` may change when a coroutine is resumed on another thread, with memory unchanged. `None`
    /// for arithmetic and for pure intrinsics.
    pub fn get_thread_dependence(&self, inst: InstId) -> Option<ThreadDependence> {
        let data = &self.function[inst];
        data.call()?;
        self.get_known_thread_dependence(inst).or_else(|| {
            let is_opaque = data.intrinsic().is_none() && !self.get_effects(inst).may_access_memory();
            is_opaque.then_some(ThreadDependence::Opaque)
        })
    }

    /// Like [`Self::get_thread_dependence`], but only for the callees that are recognized by name.
    pub fn get_known_thread_dependence(&self, inst: InstId) -> Option<ThreadDependence> {
        ThreadDependence::from_callee_name(&self.function[inst].callee()?.name)
    }
}
