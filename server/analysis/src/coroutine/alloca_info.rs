//! How an alloca is used, and whether `coro-split` moves it into the frame.

use irlens_ir::{AttributeValue, Attributes, InstId, Keyword, Opcode, StoreInst, Type, Value};
use rustc_hash::FxHashSet;

use super::segments::{SegmentGraph, SegmentKind};
use super::{Abi, CoroutineShape, Intrinsic};
use crate::memory::UseCaptureKind;
use crate::{FunctionAnalyses, Use};

/// After visiting this many blocks, LLVM assumes that a lifetime contains a suspend.
const MAX_SEARCHED_BLOCKS: usize = 32;

/// A pointer into an alloca.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocaAlias {
    pub inst: InstId,
    pub has_variable_offset: bool,
    /// Whether it is derived through a phi, an aggregate or another alloca, so that it cannot be recreated.
    pub is_indirect: bool,
}

/// A pointer into an alloca that is defined before `llvm.coro.begin` and used after it.
#[derive(Clone, Copy, Debug)]
pub struct AliasBeforeBegin {
    pub alias: AllocaAlias,
    pub user: InstId,
    /// Whether every such use crosses a suspend, after which the pointer is rematerialized.
    pub is_rematerialized: bool,
}

/// Why an alloca is in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FramePlacementReason {
    Promise,
    /// It has an `llvm.lifetime.start` but no `llvm.lifetime.end`.
    NoLifetimeEnd,
    /// Its lifetime contains this suspend.
    LiveAcrossSuspend(InstId),
    /// Its lifetime spans more blocks than LLVM searches.
    SearchLimitReached,
    /// This instruction captures its address.
    Escapes(InstId),
    UsedAfterSuspend {
        suspend: InstId,
        user: InstId,
    },
}

#[derive(Clone, Debug)]
pub struct AllocaInfo {
    pub alloca: InstId,
    /// `None` if it stays on the stack.
    pub frame_reason: Option<FramePlacementReason>,
    pub aliases: Vec<AllocaAlias>,
    /// The uses of the alloca and of its aliases.
    pub uses: Vec<Use>,
    pub escapes: Vec<InstId>,
    pub lifetime_starts: Vec<InstId>,
    pub lifetime_ends: Vec<InstId>,
    /// The suspend past which `llvm.lifetime.start` is sunk, because it dominates every other use.
    pub lifetime_start_sunk_after: Option<InstId>,
    /// The `catchpad`s that use it. The personality function stores the exception there, which requires stack memory.
    pub catchpads: Vec<InstId>,
    /// Whether a suspend lies between two starts of its lifetime.
    pub(super) restarts_after_suspend: bool,
    /// The stores of its address to another alloca, from which it may be loaded after a suspend.
    pub(super) crossing_stores: Vec<InstId>,
}

impl AllocaInfo {
    pub(super) fn new(
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
        segments: &SegmentGraph,
        alloca: InstId,
    ) -> AllocaInfo {
        let mut alloca_info = AllocaInfo {
            alloca,
            frame_reason: None,
            aliases: Vec::new(),
            uses: Vec::new(),
            escapes: Vec::new(),
            lifetime_starts: Vec::new(),
            lifetime_ends: Vec::new(),
            lifetime_start_sunk_after: None,
            catchpads: Vec::new(),
            restarts_after_suspend: false,
            crossing_stores: Vec::new(),
        };
        alloca_info.visit_uses(analyses, coroutine);
        // Up to LLVM 21 a marker could refer to a phi or to a part of the alloca, which makes the others unreliable.
        let markers = alloca_info.uses.iter().filter(|used| analyses.is_lifetime_marker(used.user)).count();
        if markers > alloca_info.lifetime_starts.len() + alloca_info.lifetime_ends.len() {
            (alloca_info.lifetime_starts, alloca_info.lifetime_ends) = (Vec::new(), Vec::new());
        }
        if coroutine.promise == Some(alloca) {
            alloca_info.frame_reason = Some(FramePlacementReason::Promise);
        } else if !coroutine.suspends.is_empty()
            && !alloca_info.is_outside_frame(analyses)
            && alloca_info.catchpads.is_empty()
        {
            let uses_markers = coroutine.abi == Abi::Switch && !alloca_info.lifetime_starts.is_empty();
            if uses_markers && !analyses.is_optnone() {
                alloca_info.lifetime_start_sunk_after = alloca_info.find_suspend_dominating_uses(analyses, coroutine);
            }
            alloca_info.frame_reason = if uses_markers {
                alloca_info.find_frame_reason_from_markers(analyses, coroutine, segments)
            } else {
                alloca_info.find_frame_reason_from_uses(analyses, coroutine, segments)
            };
        }
        alloca_info
    }

    fn visit_uses(&mut self, analyses: &FunctionAnalyses, coroutine: &CoroutineShape) {
        let function = analyses.function;
        let mut visited = FxHashSet::default();
        let mut worklist = vec![AllocaAlias { inst: self.alloca, has_variable_offset: false, is_indirect: false }];
        while let Some(alias) = worklist.pop() {
            for &used in analyses.uses().get_inst_uses(alias.inst) {
                if !analyses.is_reachable_use(used) {
                    continue;
                }
                self.uses.push(used);
                let user = used.user;
                let mut derive = |inst, is_variable: bool, is_indirect: bool| {
                    let has_variable_offset = alias.has_variable_offset || is_variable;
                    let derived =
                        AllocaAlias { inst, has_variable_offset, is_indirect: alias.is_indirect || is_indirect };
                    if visited.insert(derived) {
                        self.aliases.push(derived);
                        worklist.push(derived);
                    }
                };
                match function[user].opcode {
                    Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Select | Opcode::Freeze => {
                        derive(user, false, false)
                    }
                    _ if let Some(gep) = function.as_gep(user) => {
                        let mut indices = gep.indices().iter();
                        derive(user, indices.any(|index| function.get_constant_int(index.value).is_none()), false);
                    }
                    Opcode::ExtractValue if matches!(function[user].ty, Type::Integer(_) | Type::Float(_)) => {}
                    Opcode::Phi
                    | Opcode::InsertValue
                    | Opcode::ExtractValue
                    | Opcode::InsertElement
                    | Opcode::ExtractElement
                    | Opcode::ShuffleVector => derive(user, false, true),
                    Opcode::PtrToAddr => self.escapes.push(user),
                    Opcode::CatchPad => self.catchpads.push(user),
                    Opcode::Store
                        if used.index == StoreInst::VALUE_OPERAND_INDEX
                            && let Some(store) = function.as_store(user) =>
                    {
                        match analyses.find_loads_of_simple_alloca(store.pointer_operand()) {
                            Some(loads) => {
                                if !loads.iter().all(|&load| coroutine.dominates_without_suspend(analyses, user, load))
                                {
                                    self.crossing_stores.push(user);
                                }
                                loads.into_iter().for_each(|load| derive(load, false, true));
                            }
                            None => self.escapes.push(user),
                        }
                    }
                    // Even a volatile access captures no pointer that could be used after a suspend.
                    Opcode::Load | Opcode::Store => {}
                    Opcode::AtomicRmw | Opcode::CmpXchg if used.index == 0 => {}
                    _ if analyses.get_coro_intrinsic(user) == Some(Intrinsic::Promise) => derive(user, false, false),
                    _ => match function[user].intrinsic_name() {
                        Some("llvm.lifetime.start") if self.is_alloca_base(analyses, alias) => {
                            self.lifetime_starts.push(user)
                        }
                        Some("llvm.lifetime.end") if self.is_alloca_base(analyses, alias) => {
                            self.lifetime_ends.push(user)
                        }
                        _ if (1..=function.get_call_arguments(user).len()).contains(&used.index) => {
                            self.escapes.extend(analyses.call_may_capture(used).then_some(user))
                        }
                        _ if analyses.get_use_capture_kind(used) != UseCaptureKind::NoCapture => {
                            self.escapes.push(user)
                        }
                        _ => {}
                    },
                }
            }
        }
    }

    pub fn is_outside_frame(&self, analyses: &FunctionAnalyses) -> bool {
        analyses.function.get_metadata(self.alloca, "coro.outside.frame").is_some()
    }

    fn is_alloca_base(&self, analyses: &FunctionAnalyses, alias: AllocaAlias) -> bool {
        analyses.strip_pointer_casts(Value::Inst(alias.inst)) == Value::Inst(self.alloca)
    }

    /// The suspend that dominates every direct use except `llvm.lifetime.start`, with no other suspend in between.
    fn find_suspend_dominating_uses(&self, analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Option<InstId> {
        let is_start = |inst: InstId| analyses.function[inst].intrinsic_name() == Some("llvm.lifetime.start");
        let feeds_only_starts =
            |inst| is_start(inst) || matches!(analyses.uses().get_inst_uses(inst), [only] if is_start(only.user));
        let iter_direct_users = || analyses.uses().get_inst_uses(self.alloca).iter().map(|used| used.user);
        let crossing = coroutine.get_frame_crossing(analyses);
        let first = iter_direct_users().find(|&user| !feeds_only_starts(user))?;
        let suspend = crossing.find_crossed_suspend(analyses, Value::Inst(self.alloca), first)?;
        let follows_suspend = |user| coroutine.dominates_without_suspend(analyses, suspend, user);
        let has_earlier_start = iter_direct_users().any(|user| !follows_suspend(user));
        (has_earlier_start && iter_direct_users().all(|user| feeds_only_starts(user) || follows_suspend(user)))
            .then_some(suspend)
    }

    /// The lifetime markers as sorted `(segment, position, is_start)` tuples.
    pub(super) fn collect_lifetime_markers(
        &self,
        analyses: &FunctionAnalyses,
        segments: &SegmentGraph,
    ) -> Vec<(usize, usize, bool)> {
        let endpoint = |&inst: &InstId, is_start| {
            (segments.get_segment(inst), analyses.instruction_order().get_index(inst), is_start)
        };
        let mut markers: Vec<_> = self.lifetime_ends.iter().map(|end| endpoint(end, false)).collect();
        match self.lifetime_start_sunk_after {
            Some(suspend) => markers.push((segments.get_segment(suspend) + 1, 0, true)),
            None => markers.extend(self.lifetime_starts.iter().map(|start| endpoint(start, true))),
        }
        markers.retain(|&(segment, ..)| segment < segments.len());
        markers.sort_unstable();
        markers
    }

    pub(super) fn collect_start_segments(&self, segments: &SegmentGraph) -> Vec<usize> {
        match self.lifetime_start_sunk_after {
            Some(suspend) => vec![(segments.get_segment(suspend) + 1).min(segments.len() - 1)],
            None => self.lifetime_starts.iter().map(|&start| segments.get_segment(start)).collect(),
        }
    }

    fn find_frame_reason_from_markers(
        &mut self,
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
        segments: &SegmentGraph,
    ) -> Option<FramePlacementReason> {
        if self.lifetime_ends.is_empty() {
            return Some(FramePlacementReason::NoLifetimeEnd);
        }
        let starts = self.collect_start_segments(segments);
        // LLVM stops at any segment with a lifetime end, and so misses a lifetime that restarts in that segment.
        let markers = self.collect_lifetime_markers(analyses, segments);
        let is_end = |segment| {
            let marker_count = markers.partition_point(|marker| marker.0 <= segment);
            matches!(markers[..marker_count].last(), Some(&(last, _, false)) if last == segment)
        };
        let (mut worklist, mut visited, mut visited_count) = (starts.clone(), FxHashSet::default(), 0);
        while let Some(segment) = worklist.pop() {
            if let SegmentKind::Suspend(suspend_index) = segments.kinds[segment] {
                return Some(FramePlacementReason::LiveAcrossSuspend(coroutine.suspends[suspend_index]));
            }
            if visited.insert(segment) && !is_end(segment) {
                let next = segments.successors.get(segment);
                visited_count += 1 + next.iter().filter(|&&next| segments.has_split_edges[next]).count();
                if visited_count >= MAX_SEARCHED_BLOCKS {
                    return Some(FramePlacementReason::SearchLimitReached);
                }
                worklist.extend(next);
            }
        }
        let restarts_in_cycle =
            starts.iter().any(|&start| segments.cycle_suspends[segments.components[start]].is_some());
        self.restarts_after_suspend = restarts_in_cycle || find_suspend_between_segments(segments, starts).is_some();
        let frame_reason = match self.escapes.first() {
            // An escaped address must be the same in every lifetime.
            Some(&escape) => self.restarts_after_suspend.then_some(FramePlacementReason::Escapes(escape)),
            None => self.find_spilled_alias(analyses, coroutine),
        };
        frame_reason.or_else(|| self.find_address_use_outside_lifetime(analyses, coroutine, segments))
    }

    fn find_frame_reason_from_uses(
        &self,
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
        segments: &SegmentGraph,
    ) -> Option<FramePlacementReason> {
        if let Some(&escape) = self.escapes.first() {
            return Some(FramePlacementReason::Escapes(escape));
        }
        // Fast path: the first use usually dominates the others, so no search is needed.
        let users = self.uses.iter().map(|used| used.user);
        let mut ordinary_users = users.filter(|&user| {
            analyses.function[user].opcode != Opcode::Phi
                && segments.kinds[segments.get_segment(user)] == SegmentKind::Code
        });
        if let Some(first) = ordinary_users.next() {
            let crosses = |later_user| {
                Some((
                    coroutine.get_frame_crossing(analyses).find_crossed_suspend(
                        analyses,
                        Value::Inst(first),
                        later_user,
                    )?,
                    later_user,
                ))
            };
            if let Some((suspend, later_user)) =
                ordinary_users.filter(|&later_user| analyses.inst_dominates(first, later_user)).find_map(crosses)
            {
                return Some(FramePlacementReason::UsedAfterSuspend { suspend, user: later_user });
            }
        }
        let get_segment = |&used: &Use| match segments.kinds[segments.get_use_segment(analyses, used)] {
            // A suspend uses its operands before it suspends.
            SegmentKind::Suspend(_) => segments.get_segment(used.user).saturating_sub(1),
            _ => segments.get_use_segment(analyses, used),
        };
        let (suspend_index, segment) =
            find_suspend_between_segments(segments, self.uses.iter().map(get_segment).collect())?;
        let later_user = self.uses.iter().find(|used| get_segment(used) == segment)?.user;
        Some(FramePlacementReason::UsedAfterSuspend { suspend: coroutine.suspends[suspend_index], user: later_user })
    }

    /// The type of the alloca's frame field, if its element count is a constant.
    pub fn get_field_type(&self, analyses: &FunctionAnalyses) -> Option<Type> {
        let function = analyses.function;
        let alloca = function.as_alloca(self.alloca)?;
        let allocated = alloca.allocated_type();
        let Some(count) = alloca.array_size() else { return Some(allocated.clone()) };
        match function.get_constant(count)?.as_unsigned()? {
            1 => Some(allocated.clone()),
            count => Some(Type::new_array(count.try_into().ok()?, allocated.clone())),
        }
    }

    pub fn get_alignment(&self, analyses: &FunctionAnalyses) -> u64 {
        let Some(alloca) = analyses.function.as_alloca(self.alloca) else { return 1 };
        let preferred = || Some(analyses.get_type_layout(alloca.allocated_type())?.preferred_align);
        alloca.align().or_else(preferred).unwrap_or(1).max(1)
    }

    /// An instruction that may write the alloca before `llvm.coro.begin`, so that it must be copied to the frame.
    pub fn find_write_before_begin(&self, analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Option<InstId> {
        let writes = |&user: &InstId| {
            let data = &analyses.function[user];
            let is_call = data.call().is_some() && !analyses.is_lifetime_marker(user) && user != coroutine.id;
            is_call
                || matches!(
                    data.opcode,
                    Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::PtrToInt | Opcode::VaArg
                )
        };
        let mut users = self.uses.iter().map(|used| used.user).filter(writes);
        users.find(|&user| !analyses.inst_dominates(coroutine.begin, user))
    }

    /// A capture of the alloca's address before `llvm.coro.begin`.
    pub fn find_escape_before_begin(&self, analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Option<InstId> {
        self.escapes.iter().copied().find(|&escape| coroutine.may_precede_begin(analyses, escape))
    }

    /// A store of the alloca's address before `llvm.coro.begin`. The stored pointer keeps referring to the stack.
    pub fn find_address_store_before_begin(
        &self,
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
    ) -> Option<InstId> {
        let stores = self.uses.iter().filter(|used| {
            analyses.function[used.user].opcode == Opcode::Store && used.index == StoreInst::VALUE_OPERAND_INDEX
        });
        stores.map(|used| used.user).find(|&store| coroutine.may_precede_begin(analyses, store))
    }

    /// A user of the alloca that `llvm.coro.begin` dominates.
    pub fn find_use_after_begin(&self, analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Option<InstId> {
        let mut users = self.uses.iter().map(|used| used.user).filter(|&user| !analyses.is_lifetime_marker(user));
        users.find(|&user| analyses.inst_dominates(coroutine.begin, user))
    }

    pub fn find_aliases_before_begin(
        &self,
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
    ) -> Vec<AliasBeforeBegin> {
        let early_aliases = self.aliases.iter().filter(|alias| !analyses.inst_dominates(coroutine.begin, alias.inst));
        let find_use = |alias: &AllocaAlias| {
            let uses = analyses.uses().get_inst_uses(alias.inst).iter().copied();
            let uses_after_begin = uses
                .filter(|&used| analyses.is_reachable_use(used) && analyses.def_dominates_use(coroutine.begin, used));
            let crosses = |used| {
                coroutine
                    .get_frame_crossing(analyses)
                    .find_suspend_crossed_by_use(analyses, Value::Inst(alias.inst), used)
                    .is_some()
            };
            let classified_uses =
                uses_after_begin.map(|used| (analyses.is_rematerialized(alias.inst) && crosses(used), used.user));
            classified_uses.min().map(|(is_rematerialized, later_user)| AliasBeforeBegin {
                alias: *alias,
                user: later_user,
                is_rematerialized,
            })
        };
        early_aliases.filter_map(find_use).collect()
    }
}

/// The index of a suspend on a path from one of `endpoints` to another, and the segment at the end of that path.
pub(super) fn find_suspend_between_segments(
    segments: &SegmentGraph,
    mut endpoints: Vec<usize>,
) -> Option<(usize, usize)> {
    endpoints.sort_unstable_by_key(|&endpoint| (segments.components[endpoint], endpoint));
    endpoints.dedup();
    let [first, .., last] = endpoints[..] else { return None };
    segments.may_suspend_in(segments.components[first]..=segments.components[last]).then_some(())?;
    let get_cycle_suspend = |endpoint: usize| segments.cycle_suspends[segments.components[endpoint]];
    for pair in endpoints.windows(2).filter(|pair| segments.components[pair[0]] == segments.components[pair[1]]) {
        if let Some(suspend_index) = get_cycle_suspend(pair[0]) {
            return Some((suspend_index, pair[1]));
        }
    }
    // Sources are visited in topological order, so that an endpoint in a cycle is first reached from another one.
    let endpoint_set: FxHashSet<_> = endpoints.iter().copied().collect();
    let mut visited = FxHashSet::default();
    for &source in &endpoints {
        let mut worklist = vec![(source, None)];
        while let Some((segment, crossed_suspend)) = worklist.pop() {
            for &next in segments.successors.get(segment) {
                let kind = segments.kinds[next];
                let crossed_suspend = kind.suspend_index().or(crossed_suspend).filter(|_| kind != SegmentKind::End);
                if endpoint_set.contains(&next) {
                    if let Some(suspend_index) = crossed_suspend.or(get_cycle_suspend(next)).filter(|_| next != source)
                    {
                        return Some((suspend_index, next));
                    }
                } else if segments.components[next] <= segments.components[last]
                    && visited.insert((next, crossed_suspend.is_some()))
                {
                    worklist.push((next, crossed_suspend));
                }
            }
        }
    }
    None
}

fn is_nocapture(attributes: &Attributes) -> bool {
    let captures = attributes.get_attribute(Keyword::Captures).map(|attribute| &attribute.value);
    matches!(captures, Some(AttributeValue::Captures { other, returned }) if other.is_empty() && returned.is_empty())
        || attributes.has_attribute(Keyword::Nocapture)
        || attributes.has_attribute(Keyword::Byval)
}

impl FunctionAnalyses<'_> {
    pub fn is_optnone(&self) -> bool {
        self.function.signature().attributes.function.has_attribute(Keyword::Optnone)
    }

    pub fn is_lifetime_marker(&self, inst: InstId) -> bool {
        self.function[inst].callee().is_some_and(|callee| callee.name.starts_with("llvm.lifetime."))
    }

    /// Whether the use is an argument that the callee may capture, by `coro-split`'s conservative test: only the
    /// parameter's attributes count, and for `llvm.coro.await.suspend.*` those of the wrapper function.
    pub fn call_may_capture(&self, used: Use) -> bool {
        let Some(call) = self.function[used.user].call() else { return false };
        let Some(index) = used.index.checked_sub(1).filter(|&index| index < call.argument_count as usize) else {
            return false;
        };
        let callee = match self.get_coro_intrinsic(used.user) {
            Some(Intrinsic::Id) => return false,
            Some(kind) if kind.is_await_suspend() => {
                self.function.get_constant(self.get_call_argument(used.user, 2)).and_then(|wrapper| wrapper.as_global())
            }
            _ => call.callee.as_ref(),
        };
        let declared = callee.and_then(|callee| callee.signature());
        !is_nocapture(call.attributes.get_param_attrs(index))
            && !declared.is_some_and(|signature| is_nocapture(signature.attributes.get_param_attrs(index)))
            && !self.is_lifetime_marker(used.user)
    }
}
