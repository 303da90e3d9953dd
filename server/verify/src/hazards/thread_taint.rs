//! Tracks thread-dependent values through pointers, allocas and callees to their uses.

use irlens_analysis::coroutine::{CoroutineShape, SuspendCrossingInfo, SuspendTransfer, ThreadDependence};
use irlens_analysis::memory::UseCaptureKind;
use irlens_analysis::summary::{FunctionSummary, MemoryWrite, Origin, ThreadValue};
use irlens_analysis::value::FeasiblePaths;
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{BlockId, InstId, Opcode, StoreInst, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Bounds the total work of tracking values through allocas, in passes over the function.
const MAX_PASSES: usize = 64;

/// Bounds the locations that a loop of overlapping copies can taint.
const MAX_TAINTS_PER_INST: usize = 4;

/// An alloca and a byte offset into it.
type Location = (InstId, i64);

/// The result of `inst`, or the location that it writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Definition {
    pub inst: InstId,
    pub location: Option<Location>,
}

/// How a thread-dependent value reaches a definition or a use.
#[derive(Clone, Copy)]
pub(super) struct Taint {
    /// An index into [`TaintTracker::origins`].
    origin_index: usize,
    pub parent: Option<Definition>,
    /// The suspend that the value has crossed since its origin.
    pub crossed_suspend: Option<InstId>,
}

/// A call that computes a thread-dependent value, and the uses of that value.
pub(super) struct TaintOrigin {
    pub definition: Definition,
    pub value: ThreadValue,
    /// The instructions that consume the value, as opposed to propagating it.
    pub sinks: Vec<(InstId, Taint)>,
    /// The uses that first cross a suspend; `None` for a read of an alloca.
    pub crossings: Vec<Option<Use>>,
    /// Whether the value is stored in an alloca whose address is captured.
    pub is_in_captured_alloca: bool,
}

impl TaintOrigin {
    pub fn is_address(&self) -> bool {
        matches!(self.value.dependence, ThreadDependence::ThreadLocal | ThreadDependence::Errno)
    }
}

#[derive(Default)]
struct AllocaAccesses {
    /// For each block, the uses that may read or write the alloca, in order.
    by_block: FxHashMap<BlockId, Vec<Use>>,
    is_captured: bool,
}

pub(super) struct TaintTracker<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    coroutine: &'a CoroutineShape,
    crossing: &'a SuspendCrossingInfo,
    paths: &'a FeasiblePaths<'a, 'f>,
    pub origins: Vec<TaintOrigin>,
    pub taints: FxHashMap<Definition, Taint>,
    worklist: Vec<Definition>,
    accesses: FxHashMap<InstId, AllocaAccesses>,
    /// The visited `(location, block, is_stale)` states.
    visited: FxHashSet<(Location, BlockId, bool)>,
}

/// The calls that return a thread-dependent value, or that write one to an alloca.
pub(super) fn find_taint_origins(analyses: &FunctionAnalyses) -> Vec<TaintOrigin> {
    let function = analyses.function;
    let mut origins = Vec::new();
    for inst in function.all_insts().filter(|&inst| function[inst].call().is_some()) {
        let summary = analyses.get_callee_summary(inst);
        let written = summary.iter().flat_map(|summary| &summary.writes).filter_map(|write| {
            let value = write.value.find_thread_value()?.clone();
            Some((Some(get_written_location(analyses, inst, write)?), value))
        });
        let returned = analyses.find_returned_thread_value(inst).map(|value| (None, value));
        origins.extend(returned.into_iter().chain(written).map(|(location, value)| TaintOrigin {
            definition: Definition { inst, location },
            value,
            sinks: Vec::new(),
            crossings: Vec::new(),
            is_in_captured_alloca: false,
        }));
    }
    origins
}

/// The location at `offset` from `pointer`, if that is in an alloca.
fn get_location(analyses: &FunctionAnalyses, pointer: Value, offset: i64) -> Option<Location> {
    let (base, base_offset) = analyses.strip_constant_offsets(pointer);
    Some((analyses.function.as_alloca(base.as_inst()?)?.id(), base_offset.checked_add(offset)?))
}

fn get_written_location(analyses: &FunctionAnalyses, call: InstId, write: &MemoryWrite) -> Option<Location> {
    let Origin::Argument(index) = write.base else { return None };
    get_location(analyses, analyses.get_call_argument(call, index), write.offset?)
}

impl<'a, 'f> TaintTracker<'a, 'f> {
    /// Propagates each of `origins` to its sinks.
    pub fn new(
        analyses: &'a FunctionAnalyses<'f>,
        coroutine: &'a CoroutineShape,
        paths: &'a FeasiblePaths<'a, 'f>,
        origins: Vec<TaintOrigin>,
    ) -> Self {
        let mut tracker = TaintTracker {
            analyses,
            coroutine,
            crossing: coroutine.get_resumed_crossing(analyses),
            paths,
            origins,
            taints: FxHashMap::default(),
            worklist: Vec::new(),
            accesses: FxHashMap::default(),
            visited: FxHashSet::default(),
        };
        for origin_index in 0..tracker.origins.len() {
            let Definition { inst, location } = tracker.origins[origin_index].definition;
            tracker.add_taint(inst, location, Taint { origin_index, parent: None, crossed_suspend: None });
            while let Some(definition) = tracker.worklist.pop() {
                let taint = Taint { parent: Some(definition), ..tracker.taints[&definition] };
                match definition.location {
                    Some(location) => tracker.propagate_through_alloca(definition.inst, location, taint),
                    None => tracker.propagate_to_users(definition.inst, taint),
                }
            }
        }
        tracker
    }

    fn add_taint(&mut self, inst: InstId, location: Option<Location>, taint: Taint) {
        let definition = Definition { inst, location };
        let is_new = match self.taints.get(&definition) {
            Some(old_taint) => old_taint.crossed_suspend.is_none() && taint.crossed_suspend.is_some(),
            None => self.taints.len() < MAX_TAINTS_PER_INST * self.analyses.function.insts.len(),
        };
        if is_new && self.paths.may_execute(inst) {
            self.taints.insert(definition, taint);
            self.worklist.push(definition);
        }
    }

    fn add_sink(&mut self, inst: InstId, taint: Taint) {
        if self.paths.may_execute(inst) {
            self.origins[taint.origin_index].sinks.push((inst, taint));
        }
    }

    /// The taint at `user` of the value that `definition` produces. `candidate` is a suspend on a CFG path between them.
    fn cross_suspend(&self, taint: Taint, definition: InstId, user: InstId, candidate: Option<InstId>) -> Taint {
        let find_suspend = || self.paths.find_crossed_suspend(Value::Inst(definition), user, candidate?);
        Taint { crossed_suspend: taint.crossed_suspend.or_else(find_suspend), ..taint }
    }

    fn propagate_to_users(&mut self, inst: InstId, def_taint: Taint) {
        let (analyses, function) = (self.analyses, self.analyses.function);
        for &used in analyses.uses().get_inst_uses(inst) {
            let candidate = self.crossing.find_suspend_crossed_by_use(analyses, Value::Inst(inst), used);
            let taint = self.cross_suspend(def_taint, inst, used.user, candidate);
            if taint.crossed_suspend != def_taint.crossed_suspend {
                self.origins[taint.origin_index].crossings.push(Some(used));
            }
            let propagates = match function[used.user].opcode {
                Opcode::Phi | Opcode::Freeze => true,
                Opcode::GetElementPtr => used.index == 0,
                Opcode::Select => used.index > 0,
                opcode => opcode.is_cast(),
            };
            if propagates {
                self.add_taint(used.user, None, taint);
            } else if let Some(store) = function.as_store(used.user)
                && used.index == StoreInst::VALUE_OPERAND_INDEX
                && (!analyses.is_volatile(used.user) || self.origins[taint.origin_index].is_address())
                && let Some(location) = get_location(analyses, store.pointer_operand(), 0)
            {
                self.add_taint(used.user, Some(location), taint);
            } else if let Some(index) = used.index.checked_sub(1)
                && let Some(summary) = analyses.get_callee_summary(used.user)
            {
                self.propagate_through_call(used.user, &summary, &Origin::Argument(index), taint);
            } else {
                self.add_sink(used.user, taint);
            }
        }
    }

    /// Propagates the tainted `input` of a callee to its result and to the allocas that it is copied to.
    fn propagate_through_call(&mut self, call: InstId, summary: &FunctionSummary, input: &Origin, taint: Taint) {
        // A summary does not show every dereference, so any call that receives a stale address consumes it.
        if taint.crossed_suspend.is_some() && self.origins[taint.origin_index].is_address() {
            return self.add_sink(call, taint);
        }
        let writes = summary.writes.iter().filter(|write| write.value.has_origin(input));
        let locations: Vec<_> = writes.map(|write| get_written_location(self.analyses, call, write)).collect();
        let is_returned = summary.returned.has_origin(input);
        if summary.escaped.contains(input) || locations.contains(&None) || locations.is_empty() && !is_returned {
            self.add_sink(call, taint);
        }
        // A result that is only derived from `input`, such as one member of a pair, need not depend on the thread.
        if is_returned && !summary.returned.has_origin(&Origin::Unknown) {
            self.add_taint(call, None, taint);
        } else if is_returned {
            self.add_sink(call, taint);
        }
        locations.into_iter().flatten().for_each(|location| self.add_taint(call, Some(location), taint));
    }

    /// Propagates the value that `writer` writes to `location` to the instructions that may read it.
    fn propagate_through_alloca(&mut self, writer: InstId, location: Location, taint: Taint) {
        let (analyses, function, order) = (self.analyses, self.analyses.function, self.analyses.instruction_order());
        let accesses = self.accesses.remove(&location.0).unwrap_or_else(|| self.collect_accesses(location.0));
        self.origins[taint.origin_index].is_in_captured_alloca |= accesses.is_captured;
        let apply_transfer = |stale: Option<InstId>, transfer| match transfer {
            SuspendTransfer::Identity => Some(stale),
            SuspendTransfer::Suspend(suspend) => Some(stale.or(Some(suspend))),
            SuspendTransfer::RampOnly => None,
        };
        let start = (function[writer].block, order.get_index(writer) + 1, taint.crossed_suspend);
        let mut worklist = Vec::from_iter((!accesses.by_block.is_empty()).then_some(start));
        'paths: while let Some((block, start, stale)) = worklist.pop() {
            let uses = accesses.by_block.get(&block).map_or(&[][..], Vec::as_slice);
            for &used in &uses[uses.partition_point(|used| order.get_index(used.user) < start)..] {
                let transfer = self.crossing.get_range_transfer(block, start..order.get_index(used.user));
                let Some(candidate) = apply_transfer(stale, transfer) else { continue 'paths };
                let get_taint = |tracker: &mut Self| {
                    let read_taint = tracker.cross_suspend(taint, writer, used.user, candidate);
                    if read_taint.crossed_suspend != taint.crossed_suspend {
                        tracker.origins[taint.origin_index].crossings.push(None);
                    }
                    read_taint
                };
                if self.visit_access(used, location, get_taint) {
                    continue 'paths;
                }
            }
            for &next in analyses.cfg().get_successors(block) {
                if let Some(stale) = apply_transfer(stale, self.crossing.get_edge_transfer(block, start, next))
                    && self.visited.len() < MAX_PASSES * function.blocks.len()
                    && self.visited.insert((location, next, stale.is_some()))
                {
                    worklist.push((next, 0, stale));
                }
            }
        }
        self.accesses.insert(location.0, accesses);
    }

    /// Propagates the value at `location` if the access reads it, and returns whether the access may overwrite it.
    fn visit_access(&mut self, used: Use, location: Location, get_taint: impl Fn(&mut Self) -> Taint) -> bool {
        let (analyses, function, inst) = (self.analyses, self.analyses.function, used.user);
        let pointer = get_location(analyses, function.get_operand(inst, used.index), 0);
        let offset =
            pointer.filter(|pointer| pointer.0 == location.0).and_then(|(_, start)| location.1.checked_sub(start));
        let (Some(call), Some(argument)) = (analyses.get_call_site(inst), used.index.checked_sub(1)) else {
            let is_load = function[inst].opcode == Opcode::Load;
            if is_load && offset == Some(0) {
                let taint = get_taint(self);
                self.add_taint(inst, None, taint);
            }
            return !is_load && offset == Some(0);
        };
        let Some(offset) = offset else { return analyses.get_effects(inst).may_write };
        if matches!(call.intrinsic_name(), Some("llvm.memcpy" | "llvm.memmove")) {
            let length = function.get_constant_int(call.get_argument(2));
            let is_in_range = offset >= 0 && length.is_none_or(|length| i128::from(offset) < length);
            if argument == 1 && is_in_range && length.is_some() {
                let taint = get_taint(self);
                match get_location(analyses, call.get_argument(0), offset) {
                    Some(copy) => self.add_taint(inst, Some(copy), taint),
                    None => self.add_sink(inst, taint),
                }
            }
            return argument == 0 && is_in_range;
        }
        let Some(summary) = analyses.get_callee_summary(inst) else { return analyses.get_effects(inst).may_write };
        let reads_location = |read: &&Origin| matches!(**read, Origin::Pointee { argument: index, offset: Some(start), .. } if (index, start) == (argument, offset));
        if let Some(read) = summary.reads.iter().find(reads_location) {
            let taint = get_taint(self);
            self.propagate_through_call(inst, &summary, read, taint);
        }
        let writes_location = |write: &MemoryWrite| {
            write.base == Origin::Argument(argument)
                && write.offset.is_none_or(|start| (start..start.saturating_add_unsigned(write.size)).contains(&offset))
        };
        summary.escaped.contains(&Origin::Argument(argument)) || summary.writes.iter().any(writes_location)
    }

    fn collect_accesses(&self, alloca: InstId) -> AllocaAccesses {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let alloca_info = self.coroutine.get_frame_data(analyses).get_alloca_info(alloca);
        let mut accesses = AllocaAccesses::default();
        for &used in alloca_info.map_or(&[][..], |alloca_info| &alloca_info.uses) {
            let summary = analyses.get_callee_summary(used.user).zip(used.index.checked_sub(1));
            accesses.is_captured |= match summary {
                Some((summary, index)) => summary.may_capture_argument(index) || summary.may_return_argument(index),
                None => analyses.get_use_capture_kind(used) == UseCaptureKind::MayCapture,
            };
            let is_access = match function[used.user].call() {
                Some(_) => analyses.get_coro_intrinsic(used.user).is_none(),
                None => function.get_pointer_operand(used.user).is_some(),
            };
            if is_access {
                accesses.by_block.entry(function[used.user].block).or_default().push(used);
            }
        }
        for uses in accesses.by_block.values_mut() {
            uses.sort_by_key(|used| analyses.instruction_order().get_index(used.user));
        }
        accesses
    }
}
