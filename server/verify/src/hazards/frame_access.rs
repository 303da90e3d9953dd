//! Searches the feasible paths after a call for accesses to the frame.

use irlens_analysis::coroutine::{CoroutineShape, Intrinsic};
use irlens_analysis::value::{FeasiblePaths, PathNode, PathNodeId};
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{BlockId, InstId, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// How an instruction accesses the frame, now or after the split.
#[derive(Clone, Copy)]
pub(super) enum FrameAccessKind {
    /// Through a frame alloca or through the handle.
    Direct(Value),
    Spill,
    Reload(Value),
    /// A save, or an unwinding `llvm.coro.end`, stores the coroutine's state.
    StateUpdate,
}

#[derive(Clone, Copy)]
pub(super) struct FrameAccess {
    pub inst: InstId,
    pub kind: FrameAccessKind,
    /// The node of the call from which `inst` is reached.
    pub call_node: PathNodeId,
    /// Whether it accesses an alloca in which the front end keeps the exception while it runs cleanups.
    pub is_exception_slot: bool,
}

pub(super) struct FrameAccessSearch<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    pub coroutine: &'a CoroutineShape,
    paths: &'a FeasiblePaths<'a, 'f>,
    exception_slots: FxHashSet<Value>,
    /// For each edge, a phi whose incoming value is reloaded from the frame.
    edge_reloads: FxHashMap<(BlockId, BlockId), (InstId, FrameAccessKind)>,
    /// Shared between searches, which keeps their total cost linear.
    visited: FxHashSet<PathNodeId>,
    reported: FxHashSet<InstId>,
}

impl<'a, 'f> FrameAccessSearch<'a, 'f> {
    pub fn new(
        analyses: &'a FunctionAnalyses<'f>,
        coroutine: &'a CoroutineShape,
        paths: &'a FeasiblePaths<'a, 'f>,
    ) -> Self {
        let function = analyses.function;
        let allocas = coroutine.get_frame_data(analyses).iter_frame_allocas().map(|info| Value::Inst(info.alloca));
        let mut search = FrameAccessSearch {
            analyses,
            coroutine,
            paths,
            exception_slots: allocas.filter(|&alloca| is_exception_slot(analyses, alloca)).collect(),
            edge_reloads: FxHashMap::default(),
            visited: FxHashSet::default(),
            reported: FxHashSet::default(),
        };
        for user in function.layout.iter().flat_map(|&block| function.iter_phis(block)) {
            for (position, (_, predecessor)) in function.iter_incoming(user).enumerate() {
                if let Some(reload) = search.classify_reload(Use { user, index: 2 * position }) {
                    search.edge_reloads.entry((predecessor, function[user].block)).or_insert((user, reload));
                }
            }
        }
        search
    }

    /// Lets the next search visit the nodes that earlier ones have visited.
    pub fn clear_visited(&mut self) {
        self.visited.clear();
    }

    /// The first unreported frame access after `call`, along the edges that `follows` accepts. An access to an exception
    /// slot is the result only if there is no other.
    pub fn find_first_access(
        &mut self,
        call: InstId,
        follows: impl Fn(&PathNode, &PathNode) -> bool,
    ) -> Option<FrameAccess> {
        let (analyses, function, paths) = (self.analyses, self.analyses.function, self.paths);
        let mut slot_access = None;
        let access = 'search: {
            for call_node in paths.get_inst_nodes(call) {
                let mut worklist = vec![(call_node, analyses.instruction_order().get_index(call) + 1)];
                while let Some((node, start)) = worklist.pop() {
                    let node = paths.get_node(node);
                    let successors =
                        node.successors.iter().copied().filter(|&next| follows(node, paths.get_node(next)));
                    let insts = function[node.block].insts[start..node.indices.end].iter();
                    let entered =
                        successors.clone().map(|next| paths.get_node(next)).filter(|next| next.indices.start == 0);
                    let reloads = entered.filter_map(|next| self.edge_reloads.get(&(node.block, next.block)).copied());
                    for (inst, kind) in
                        insts.filter_map(|&inst| Some((inst, self.classify_access(call, inst)?))).chain(reloads)
                    {
                        let is_exception_slot =
                            matches!(kind, FrameAccessKind::Direct(alloca) if self.exception_slots.contains(&alloca));
                        let access = Some(FrameAccess { inst, kind, call_node, is_exception_slot });
                        if !is_exception_slot {
                            break 'search access;
                        }
                        slot_access = slot_access.or(access);
                    }
                    let unvisited = successors.filter(|&next| self.visited.insert(next));
                    worklist.extend(unvisited.map(|next| (next, paths.get_node(next).indices.start)));
                }
            }
            slot_access
        };
        access.filter(|access| self.reported.insert(access.inst))
    }

    fn classify_access(&self, call: InstId, inst: InstId) -> Option<FrameAccessKind> {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let frame_data = self.coroutine.get_frame_data(analyses);
        let kind = analyses.get_coro_intrinsic(inst);
        if kind == Some(Intrinsic::Save) || kind == Some(Intrinsic::End) && analyses.is_unwind_end(inst) {
            return Some(FrameAccessKind::StateUpdate);
        } else if frame_data.get_spill(Value::Inst(inst)).is_some() && !analyses.is_suspend(inst) {
            return Some(FrameAccessKind::Spill);
        } else if kind.is_some() || function[inst].opcode == Opcode::Phi || analyses.is_lifetime_marker(inst) {
            return None;
        }
        let get_alloca_access = |pointer| {
            let object = analyses.get_underlying_value(pointer);
            frame_data.get_alloca_info(object.as_inst()?)?.frame_reason.map(|_| FrameAccessKind::Direct(object))
        };
        let access = match function.get_pointer_operand(inst) {
            Some(address) if points_into_frame(analyses, self.coroutine, address.value) => {
                Some(FrameAccessKind::Direct(address.value))
            }
            Some(address) => get_alloca_access(address.value),
            None if !analyses.get_effects(inst).may_access_memory() => None,
            None => function.get_call_arguments(inst).iter().find_map(|argument| get_alloca_access(argument.value)),
        };
        // The reloads for the segment of `call` are inserted before the call.
        let mut operands =
            (0..function.get_operands(inst).len()).filter(|_| !frame_data.is_in_same_segment(call, inst));
        access.or_else(|| operands.find_map(|index| self.classify_reload(Use { user: inst, index })))
    }

    fn classify_reload(&self, used: Use) -> Option<FrameAccessKind> {
        let value = self.analyses.function.get_operand(used.user, used.index);
        let spill = self.coroutine.get_frame_data(self.analyses).get_reloaded_spill(value)?;
        self.coroutine
            .get_frame_crossing(self.analyses)
            .find_suspend_crossed_by_use(self.analyses, value, used)
            .map(|_| FrameAccessKind::Reload(spill))
    }
}

/// Whether `pointer` is based on the handle or on the promise.
pub(super) fn points_into_frame(analyses: &FunctionAnalyses, coroutine: &CoroutineShape, pointer: Value) -> bool {
    let Some(object) = analyses.get_underlying_value(pointer).as_inst() else { return false };
    match analyses.get_coro_intrinsic(object) {
        Some(Intrinsic::Promise) => {
            let base = analyses.get_underlying_value(analyses.get_call_argument(object, 0)).as_inst();
            base == Some(coroutine.begin) || base.is_some() && base == coroutine.promise
        }
        kind => object == coroutine.begin || kind == Some(Intrinsic::Frame),
    }
}

/// Whether `alloca` does not escape and holds only parts of the results of landing pads, as Clang's `exn.slot` does.
fn is_exception_slot(analyses: &FunctionAnalyses, alloca: Value) -> bool {
    let function = analyses.function;
    let is_exception_part = |value: Value| {
        let aggregate = value.as_inst().and_then(|inst| {
            function.get_operand(inst, 0).as_inst().filter(|_| function[inst].opcode == Opcode::ExtractValue)
        });
        aggregate.is_some_and(|aggregate| function[aggregate].opcode == Opcode::LandingPad)
    };
    let mut stores =
        analyses.uses().get_value_uses(alloca).iter().filter_map(|used| function.as_store(used.user)).peekable();
    stores.peek().is_some()
        && stores.all(|store| is_exception_part(store.value_operand()))
        && analyses.is_scalar_variable(alloca)
}
