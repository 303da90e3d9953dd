//! Looks up the summary of a callee, which is computed on demand and memoized in the module context.

use std::sync::Arc;

use irlens_ir::{InstId, ItemKind, Keyword, ModuleContext, Symbol, parse};

use super::builder::{build_summary, find_direct_thread_value, is_nounwind_call};
use super::function_summary::FunctionSummary;
use super::source::ThreadValue;
use crate::FunctionAnalyses;
use crate::coroutine::Intrinsic;

/// The number of nested calls that a summary covers. Deeper calls, and so recursive ones, are modelled as declarations.
const MAX_CALL_DEPTH: u8 = 8;

/// A longer function has no summary.
const MAX_FUNCTION_BYTES: usize = 32 << 10;

impl FunctionAnalyses<'_> {
    /// The summary of the function that `call` calls directly. For `llvm.coro.await.suspend.*` that is the wrapper,
    /// whose parameters are the intrinsic's first two arguments: the awaiter and the handle.
    ///
    /// `None` if the callee is a declaration, interposable, a presplit coroutine, too long or has a syntax error.
    pub fn get_callee_summary(&self, call: InstId) -> Option<Arc<FunctionSummary>> {
        self.get_callee_summary_at_depth(call, MAX_CALL_DEPTH)
    }

    /// Whether the attributes of `call`, or its callee's summary, rule out an exception.
    pub fn is_call_known_not_to_unwind(&self, call: InstId) -> bool {
        is_nounwind_call(self, call, None) || is_nounwind_call(self, call, self.get_callee_summary(call).as_deref())
    }

    /// Whether the coroutine may be resumed or destroyed before this `llvm.coro.await.suspend.*` call returns.
    pub fn may_await_suspend_publish_handle(&self, call: InstId) -> bool {
        self.get_callee_summary(call).is_none_or(|wrapper| {
            // Symmetric transfer to an awaited coroutine runs it, and it may resume a continuation that it was given.
            let starts_awaited_coroutine = self.get_coro_intrinsic(call) == Some(Intrinsic::AwaitHandle)
                && wrapper.returned.iter().any(|(origin, _)| origin.is_input());
            // The awaiter may hold the handle from before the call.
            (0..2).any(|index| wrapper.may_publish_argument(index))
                || starts_awaited_coroutine && wrapper.may_capture_argument(1)
                || wrapper.may_return_argument(1)
        })
    }

    /// The thread-dependent value that `call` may return.
    pub fn find_returned_thread_value(&self, call: InstId) -> Option<ThreadValue> {
        let callee = self.get_callee_summary(call);
        find_direct_thread_value(self, call, callee.as_deref()).or_else(|| {
            let returned = callee?.returned.find_thread_value()?.clone();
            let is_movable = returned.is_movable || !self.get_effects(call).may_access_memory();
            Some(ThreadValue { is_movable, ..returned })
        })
    }

    fn get_callee_summary_at_depth(&self, inst: InstId, depth: u8) -> Option<Arc<FunctionSummary>> {
        let (call, remaining_depth) = (self.function[inst].call()?, depth.checked_sub(1)?);
        let callee = if self.get_coro_intrinsic(inst).is_some_and(Intrinsic::is_await_suspend) {
            self.function.get_constant(self.get_call_argument(inst, 2))?.as_global()?
        } else {
            call.callee.as_ref().filter(|callee| callee.signature().is_some_and(|signature| signature.ty == call.ty))?
        };
        let attributes = &callee.signature()?.attributes.function;
        let is_opaque = [Keyword::Naked, Keyword::Presplitcoroutine].iter().any(|&kind| attributes.has_attribute(kind));
        if !callee.is_definition || callee.is_interposable() || is_opaque {
            return None;
        }
        let symbol = Symbol::Global(callee.name.clone());
        (*self.context.get_or_compute_at_depth(symbol, remaining_depth, compute_summary)).clone()
    }
}

fn compute_summary(context: &dyn ModuleContext, symbol: &Symbol, depth: u8) -> Option<Arc<FunctionSummary>> {
    let (_, text) = context.get_item_text(symbol).filter(|(_, text)| text.len() <= MAX_FUNCTION_BYTES)?;
    let function = parse::parse_item(ItemKind::Function, text, context, &mut Vec::new()).into_function()?;
    let analyses = FunctionAnalyses::new(&function, context);
    (!function.has_errors && analyses.suspends().is_empty())
        .then(|| Arc::new(build_summary(&analyses, |call| analyses.get_callee_summary_at_depth(call, depth))))
}
