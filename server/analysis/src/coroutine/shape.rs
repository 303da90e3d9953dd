//! The intrinsics that determine a coroutine's structure, as in LLVM's `coro::Shape`.

use std::sync::OnceLock;

use irlens_ir::{BlockId, ConstantKind, InstId, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::Intrinsic;
use crate::FunctionAnalyses;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// The ABI of C++: one resume function, which switches on a suspend index in the frame.
    Switch,
    /// The returned-continuation ABIs, `retcon` and `retcon.once`.
    Retcon,
    /// Swift's async functions.
    Async,
}

impl Abi {
    pub fn name(self) -> &'static str {
        match self {
            Abi::Switch => "switch",
            Abi::Retcon => "retcon",
            Abi::Async => "async",
        }
    }

    /// The only suspend intrinsic that the ABI allows.
    pub fn suspend_intrinsic(self) -> Intrinsic {
        match self {
            Abi::Switch => Intrinsic::Suspend,
            Abi::Retcon => Intrinsic::SuspendRetcon,
            Abi::Async => Intrinsic::SuspendAsync,
        }
    }
}

/// A suspend that directly follows a resume or destroy of the coroutine's own handle. Splitting erases both.
#[derive(Clone, Copy, Debug)]
pub struct SimplifiableSuspend {
    pub suspend: InstId,
    pub call: InstId,
    /// The constant that replaces the suspend: 0 to resume, 1 to destroy.
    pub result: u8,
}

pub struct CoroutineShape {
    pub abi: Abi,
    pub id: InstId,
    pub begin: InstId,
    /// The promise alloca, which is an argument of `llvm.coro.id`.
    pub promise: Option<InstId>,
    /// The suspends that are not simplifiable, in source order.
    pub suspends: Vec<InstId>,
    pub simplifiable_suspends: Vec<SimplifiableSuspend>,
    /// The blocks from which a path of at least one edge leads to that of `begin`.
    blocks_before_begin: OnceLock<FxHashSet<BlockId>>,
}

impl CoroutineShape {
    pub(super) fn new(analyses: &FunctionAnalyses) -> Option<CoroutineShape> {
        let (begin, id, abi) = analyses.iter_presplit_begins().next()?;
        let (mut suspends, mut simplifiable_suspends) = (Vec::new(), Vec::new());
        for &suspend in analyses.suspends() {
            match match_simplifiable_suspend(analyses, begin, suspend) {
                Some(simplifiable) => simplifiable_suspends.push(simplifiable),
                None => suspends.push(suspend),
            }
        }
        let promise = analyses.strip_pointer_casts(analyses.get_call_argument(id, 1)).as_inst();
        Some(CoroutineShape {
            abi,
            id,
            begin,
            promise: promise.filter(|&alloca| abi == Abi::Switch && analyses.function[alloca].opcode == Opcode::Alloca),
            suspends,
            simplifiable_suspends,
            blocks_before_begin: OnceLock::new(),
        })
    }

    /// Whether it begins with `llvm.coro.begin.custom.abi`. A plugin of `coro-split` then replaces the lowering of `abi`.
    pub fn has_custom_abi(&self, analyses: &FunctionAnalyses) -> bool {
        analyses.function[self.begin].callee().is_some_and(|callee| callee.name == "llvm.coro.begin.custom.abi")
    }

    /// Whether `inst` may execute before `llvm.coro.begin`, on a path that then reaches it.
    pub fn may_precede_begin(&self, analyses: &FunctionAnalyses, inst: InstId) -> bool {
        let blocks = self.blocks_before_begin.get_or_init(|| {
            let (mut blocks, mut worklist) = (FxHashSet::default(), vec![analyses.function[self.begin].block]);
            while let Some(block) = worklist.pop() {
                worklist.extend(
                    analyses.cfg().get_predecessors(block).iter().filter(|&&candidate| blocks.insert(candidate)),
                );
            }
            blocks
        });
        analyses.comes_before(inst, self.begin)
            || blocks.contains(&analyses.function[inst].block) && !analyses.inst_dominates(self.begin, inst)
    }
}

fn match_simplifiable_suspend(
    analyses: &FunctionAnalyses,
    begin: InstId,
    suspend: InstId,
) -> Option<SimplifiableSuspend> {
    let function = analyses.function;
    if analyses.get_coro_intrinsic(suspend) != Some(Intrinsic::Suspend) || analyses.is_final_suspend(suspend) {
        return None;
    }
    let get_previous_inst = |inst: InstId| {
        let block = function[inst].block;
        let preceding = function[block].insts.get(..analyses.instruction_order().get_index(inst))?;
        let last = preceding.iter().rev().copied().find(|&candidate| !function[candidate].is_debug());
        last.or_else(|| function.get_terminator(analyses.cfg().get_unique_predecessor(block)?))
    };
    let call = get_previous_inst(suspend)?;
    let (handle, result) = match analyses.get_coro_intrinsic(call) {
        Some(Intrinsic::Resume) => (analyses.get_call_argument(call, 0), 0),
        Some(Intrinsic::Destroy) => (analyses.get_call_argument(call, 0), 1),
        _ => {
            let address = analyses.strip_pointer_casts(function.as_call_base(call)?.called_operand()).as_inst()?;
            (analyses.get_coro_intrinsic(address)? == Intrinsic::SubfnAddr).then_some(())?;
            let index = function.get_constant_int(analyses.get_call_argument(address, 1))?;
            (analyses.get_call_argument(address, 0), u8::try_from(index).ok()?)
        }
    };
    (analyses.strip_pointer_casts(handle) == Value::Inst(begin)).then_some(())?;
    // Any other call after the save could resume the coroutine itself.
    let save = analyses.get_coro_save(suspend)?;
    let may_resume = |inst: InstId| {
        function[inst].call().is_some()
            && match analyses.get_coro_intrinsic(inst) {
                Some(kind) => kind.is_await_suspend() || matches!(kind, Intrinsic::Resume | Intrinsic::Destroy),
                None => function[inst].intrinsic().is_none() && !function[inst].is_debug(),
            }
    };
    let has_no_call = !analyses.collect_insts_between(save, call).into_iter().any(may_resume);
    has_no_call.then_some(SimplifiableSuspend { suspend, call, result })
}

impl FunctionAnalyses<'_> {
    /// Each `llvm.coro.begin` with its id and ABI, except those of coroutines that were split and then inlined.
    pub fn iter_presplit_begins(&self) -> impl Iterator<Item = (InstId, InstId, Abi)> + '_ {
        self.iter_coro_calls(Intrinsic::Begin).filter_map(|begin| {
            let id = self.get_call_argument(begin, 0).as_inst()?;
            let abi = match self.get_coro_intrinsic(id)? {
                Intrinsic::Id if !self.is_post_split_id(id) => Abi::Switch,
                Intrinsic::IdRetcon => Abi::Retcon,
                Intrinsic::IdAsync => Abi::Async,
                _ => return None,
            };
            Some((begin, id, abi))
        })
    }

    fn is_post_split_id(&self, id: InstId) -> bool {
        let Some(mut info) = self.function.get_constant(self.get_call_argument(id, 3)) else { return false };
        while let (ConstantKind::ConstantExpr(_), [inner, ..]) = (&info.kind, info.operands()) {
            info = inner;
        }
        let ConstantKind::Global(reference) = &info.kind else { return false };
        // A pass log may lack the global.
        reference.global.as_ref().is_none_or(|global| matches!(global.value_type, Type::Array(_)))
    }

    /// The argument of `call` at `index`, or [`Value::Missing`] if there is none.
    pub fn get_call_argument(&self, call: InstId, index: usize) -> Value {
        self.function.get_call_arguments(call).get(index).map_or(Value::Missing, |argument| argument.value)
    }

    /// The base of `pointer`, through casts and GEPs whose offsets sum to zero.
    pub fn strip_pointer_casts(&self, pointer: Value) -> Value {
        match self.strip_constant_offsets(pointer) {
            (base, 0) => base,
            _ => pointer,
        }
    }

    /// A sort key that orders each instruction after those that dominate it.
    pub fn get_rpo_position(&self, inst: InstId) -> (Option<u32>, usize) {
        (self.cfg().get_rpo_index(self.function[inst].block), self.instruction_order().get_index(inst))
    }

    fn is_flag_set(&self, call: InstId) -> bool {
        self.function.get_constant_int(self.get_call_argument(call, 1)).is_some_and(|flag| flag != 0)
    }

    pub fn is_final_suspend(&self, suspend: InstId) -> bool {
        self.get_coro_intrinsic(suspend) == Some(Intrinsic::Suspend) && self.is_flag_set(suspend)
    }

    /// Whether the `unwind` argument of an `llvm.coro.end` is true.
    pub fn is_unwind_end(&self, end: InstId) -> bool {
        self.is_flag_set(end)
    }

    /// Whether a resumed coroutine returns at this `llvm.coro.end`. After one in a landing pad, execution continues.
    pub fn is_exiting_coro_end(&self, end: InstId) -> bool {
        !self.is_unwind_end(end)
            || self.function[end].call().is_some_and(|call| call.get_operand_bundle("funclet").is_some())
    }

    /// The `llvm.coro.save` whose token `suspend` uses.
    pub fn get_coro_save(&self, suspend: InstId) -> Option<InstId> {
        let save = self.get_call_argument(suspend, 0).as_inst()?;
        (self.get_coro_intrinsic(save)? == Intrinsic::Save).then_some(save)
    }

    /// The `switch` that immediately follows `suspend`, if it is the only user of the result.
    /// The result is -1 on suspending, 0 on resume and 1 on destroy.
    pub fn get_suspend_switch(&self, suspend: InstId) -> Option<InstId> {
        let function = self.function;
        let following =
            function[function[suspend].block].insts.get(self.instruction_order().get_index(suspend) + 1..)?;
        let next = following.iter().copied().find(|&inst| !function[inst].is_debug())?;
        let is_sole_user = matches!(self.uses().get_inst_uses(suspend), [only] if only.user == next);
        let is_switch_abi = self.get_coro_intrinsic(suspend) == Some(Intrinsic::Suspend);
        (is_switch_abi && is_sole_user && function[next].opcode == Opcode::Switch).then_some(next)
    }

    /// The instructions strictly between `first` and `last` on any path. `first` must dominate `last`.
    pub fn collect_insts_between(&self, first: InstId, last: InstId) -> Vec<InstId> {
        let function = self.function;
        let mut between = Vec::new();
        let mut visited = FxHashSet::default();
        let mut worklist = vec![(function[last].block, self.instruction_order().get_index(last))];
        while let Some((block, end)) = worklist.pop() {
            let insts = function[block].insts.get(..end).unwrap_or(&function[block].insts);
            let start = (block == function[first].block).then(|| self.instruction_order().get_index(first) + 1);
            between.extend(insts.get(start.unwrap_or(0)..).unwrap_or_default());
            if start.is_none() {
                let unvisited =
                    self.cfg().get_predecessors(block).iter().filter(|&&candidate| visited.insert(candidate));
                worklist.extend(
                    unvisited
                        .filter(|&&candidate| self.cfg().is_reachable(candidate))
                        .map(|&candidate| (candidate, usize::MAX)),
                );
            }
        }
        between.retain(|&inst| inst != last);
        between
    }
}
