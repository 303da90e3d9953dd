//! The spills and allocas that a coroutine's frame must hold.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use irlens_ir::{InstId, Keyword, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::rematerialization::find_stack_address_dependents;
use super::segments::{GenKill, SegmentGraph, SegmentKind, iter_set_bits};
use super::stack_address::place_stored_allocas_in_frame;
use super::{Abi, AllocaInfo, CoroutineShape, Intrinsic};
use crate::FunctionAnalyses;

/// A value that is live across a suspend.
#[derive(Clone, Copy, Debug)]
pub struct Spill {
    pub value: Value,
    pub suspend: InstId,
    /// The user after the suspend.
    pub user: InstId,
    /// The operand of `user` that is rematerialized from `value`, if `user` does not use `value` directly.
    pub rematerialized_operand: Option<InstId>,
}

/// A construct that `coro-split` aborts on or miscompiles.
#[derive(Clone, Copy, Debug)]
pub enum SplitError {
    Token(Spill),
    /// A frame alloca whose size is not a constant, or a spill of a scalable type.
    VariableSize(Value),
    /// A pointer at a variable offset into a frame alloca, defined before `llvm.coro.begin` and used after it.
    UnknownAlias {
        alloca: InstId,
        alias: InstId,
        user: InstId,
    },
    /// A frame alloca of several elements that may be written before `llvm.coro.begin`.
    ArrayCopy {
        alloca: InstId,
        write: InstId,
    },
    /// A value that crosses a suspend but is used only after an unwinding `llvm.coro.end`, so that it is not spilled.
    UsedAfterUnwindEnd(Spill),
}

pub struct FrameData {
    /// Arguments first, then instructions in source order.
    pub spills: Vec<Spill>,
    /// Every reachable alloca, in the frame or on the stack, in source order.
    pub allocas: Vec<AllocaInfo>,
    pub errors: Vec<SplitError>,
    spill_index: FxHashMap<Value, usize>,
    alloca_index: FxHashMap<InstId, usize>,
    /// The instructions that are rematerialized after a suspend, each after its operands.
    rematerialized: Vec<InstId>,
    /// For each rematerialized instruction, a spill that it is computed from.
    rematerialization_sources: FxHashMap<InstId, Value>,
    pub(super) segments: SegmentGraph,
}

impl CoroutineShape {
    pub fn get_frame_data<'a>(&self, analyses: &'a FunctionAnalyses) -> &'a FrameData {
        analyses.inst_analyses.coroutine.frame_data.get_or_init(|| Box::new(FrameData::new(analyses, self)))
    }
}

impl FrameData {
    fn new(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> FrameData {
        let function = analyses.function;
        let segments = SegmentGraph::new(analyses, coroutine);
        let crossing = coroutine.get_frame_crossing(analyses);
        let find_direct_spill = |value| {
            let (used, suspend) = crossing.find_first_crossing_use(analyses, value)?;
            Some(Spill { value, suspend, user: used.user, rematerialized_operand: None })
        };
        let reachable = || function.all_insts().filter(|&inst| analyses.cfg().is_reachable(function[inst].block));
        let allocas = reachable().filter(|&inst| function[inst].opcode == Opcode::Alloca);
        let mut alloca_infos: Vec<_> =
            allocas.map(|alloca| AllocaInfo::new(analyses, coroutine, &segments, alloca)).collect();
        place_stored_allocas_in_frame(analyses, &mut alloca_infos);
        let stack_dependents = find_stack_address_dependents(analyses, &alloca_infos);
        let is_rematerialized = |inst| analyses.is_rematerialized(inst) && !stack_dependents.contains(&inst);
        // An operand dominates its user, so it crosses every suspend that the user's result crosses.
        let mut live_values: FxHashMap<Value, Spill> = FxHashMap::default();
        let mut rematerialized = Vec::new();
        let order = analyses.cfg().reverse_post_order().iter().flat_map(|&block| &function[block].insts);
        for &inst in order.rev().filter(|&&inst| function[inst].ty != Type::Void) {
            let value = Value::Inst(inst);
            let Some(spill) = find_direct_spill(value).or_else(|| live_values.get(&value).copied()) else { continue };
            live_values.insert(value, spill);
            if is_rematerialized(inst) {
                rematerialized.push(inst);
                for value in function.get_operands(inst).iter().map(|operand| operand.value) {
                    live_values.entry(value).or_insert(Spill {
                        value,
                        rematerialized_operand: spill.rematerialized_operand.or(Some(inst)),
                        ..spill
                    });
                }
            }
        }
        rematerialized.reverse();

        let is_swifterror =
            |index| function.signature().attributes.get_param_attrs(index).has_attribute(Keyword::Swifterror);
        let arguments = function.args.keys().enumerate().filter(|&(index, _)| !is_swifterror(index));
        let arguments = arguments.map(|(_, argument)| Value::Arg(argument));
        let mut spills: Vec<_> =
            arguments.filter_map(|value| find_direct_spill(value).or(live_values.get(&value).copied())).collect();
        let mut errors = Vec::new();
        for inst in reachable().filter(|&inst| function[inst].opcode != Opcode::Alloca) {
            if let Some(&spill) = live_values.get(&Value::Inst(inst)) {
                use Intrinsic::{Id, IdAsync, IdRetcon, Save};
                let is_structural = matches!(analyses.get_coro_intrinsic(inst), Some(Id | IdRetcon | IdAsync | Save));
                match function[inst].ty {
                    _ if is_structural || inst == coroutine.begin || is_rematerialized(inst) => {}
                    // The token of `llvm.coro.alloca.alloc` is lowered to a heap pointer.
                    Type::Token if analyses.get_coro_intrinsic(inst) != Some(Intrinsic::AllocaAlloc) => {
                        errors.push(SplitError::Token(spill))
                    }
                    _ => spills.push(spill),
                }
            }
        }

        if coroutine.abi == Abi::Switch
            && analyses.iter_coro_calls(Intrinsic::End).any(|end| !analyses.is_exiting_coro_end(end))
        {
            let results = function.all_insts().filter(|&inst| {
                function[inst].opcode != Opcode::Alloca
                    && inst != coroutine.begin
                    && !matches!(function[inst].ty, Type::Token | Type::Void)
            });
            let values = function.args.keys().map(Value::Arg).chain(results.map(Value::Inst));
            errors.extend(values.filter_map(|value| {
                let (used, suspend) =
                    coroutine.get_resumed_crossing(analyses).find_first_crossing_use(analyses, value)?;
                let is_lost = !live_values.contains_key(&value) && find_direct_spill(value).is_none();
                is_lost.then_some(SplitError::UsedAfterUnwindEnd(Spill {
                    value,
                    suspend,
                    user: used.user,
                    rematerialized_operand: None,
                }))
            }));
        }

        let spill_index: FxHashMap<_, _> =
            spills.iter().enumerate().map(|(index, spill)| (spill.value, index)).collect();
        let mut rematerialization_sources = FxHashMap::default();
        for &inst in &rematerialized {
            let source = function.get_operands(inst).iter().find_map(|operand| match operand.value {
                value if spill_index.contains_key(&value) => Some(value),
                value => rematerialization_sources.get(&value.as_inst()?).copied(),
            });
            rematerialization_sources.extend(source.map(|source| (inst, source)));
        }
        let alloca_index =
            alloca_infos.iter().enumerate().map(|(index, alloca_info)| (alloca_info.alloca, index)).collect();
        let mut frame_data = FrameData {
            spills,
            allocas: alloca_infos,
            errors,
            spill_index,
            alloca_index,
            rematerialized,
            rematerialization_sources,
            segments,
        };
        frame_data.errors.extend(frame_data.find_memory_errors(analyses, coroutine));
        frame_data
    }

    fn find_memory_errors(&self, analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Vec<SplitError> {
        let is_scalable = |ty: &Type| analyses.get_type_layout(ty).is_some_and(|size| size.scalable);
        let spills = self.spills.iter().filter(|spill| is_scalable(analyses.function.get_type(spill.value)));
        let mut errors: Vec<_> = spills.map(|spill| SplitError::VariableSize(spill.value)).collect();
        for alloca_info in self.iter_frame_allocas() {
            let alloca = alloca_info.alloca;
            if alloca_info.get_field_type(analyses).is_none_or(|ty| is_scalable(&ty)) {
                errors.push(SplitError::VariableSize(Value::Inst(alloca)));
                continue;
            }
            // The other ABIs sink these uses past `llvm.coro.begin` instead.
            if coroutine.abi != Abi::Switch {
                continue;
            }
            let early_alias = alloca_info.find_aliases_before_begin(analyses, coroutine).into_iter();
            let unknown = early_alias
                .filter(|early_alias| early_alias.alias.has_variable_offset && !early_alias.is_rematerialized);
            errors.extend(unknown.map(|early_alias| SplitError::UnknownAlias {
                alloca,
                alias: early_alias.alias.inst,
                user: early_alias.user,
            }));
            let is_array = analyses
                .function
                .as_alloca(alloca)
                .and_then(|alloca| analyses.function.get_constant_int(alloca.array_size()?))
                .is_some_and(|count| count > 1);
            if is_array && !analyses.context.version().has_array_alloca_copy() {
                let write = alloca_info.find_write_before_begin(analyses, coroutine);
                errors.extend(write.map(|write| SplitError::ArrayCopy { alloca, write }));
            }
        }
        errors
    }

    pub fn iter_frame_allocas(&self) -> impl Iterator<Item = &AllocaInfo> {
        self.allocas.iter().filter(|alloca_info| alloca_info.frame_reason.is_some())
    }

    pub fn get_alloca_info(&self, alloca: InstId) -> Option<&AllocaInfo> {
        self.allocas.get(*self.alloca_index.get(&alloca)?)
    }

    pub fn get_spill(&self, value: Value) -> Option<&Spill> {
        self.spills.get(*self.spill_index.get(&value)?)
    }

    /// A spill that is reloaded when `value` is used after a suspend.
    pub fn get_reloaded_spill(&self, value: Value) -> Option<Value> {
        self.get_spill(value)
            .map(|spill| spill.value)
            .or_else(|| self.rematerialization_sources.get(&value.as_inst()?).copied())
    }

    /// Whether both instructions are in the same segment. `coro-split` inserts reloads at the start of a segment.
    pub fn is_in_same_segment(&self, first: InstId, second: InstId) -> bool {
        self.segments.get_segment(first) == self.segments.get_segment(second)
    }

    /// Whether a reachable instruction lies on a cycle, irreducible ones included.
    pub fn is_in_cycle(&self, inst: InstId) -> bool {
        let SegmentGraph { predecessors, components, .. } = &self.segments;
        let segment = self.segments.get_segment(inst);
        predecessors.get(segment).iter().any(|&predecessor| components[predecessor] == components[segment])
    }

    /// For each spill, the indices of the suspends that it is live across.
    pub(super) fn compute_spill_liveness(
        &self,
        analyses: &FunctionAnalyses,
        coroutine: &CoroutineShape,
    ) -> FxHashMap<Value, FixedBitSet> {
        let (function, segments) = (analyses.function, &self.segments);
        let rematerialized =
            self.rematerialized.iter().filter(|inst| self.rematerialization_sources.contains_key(inst));
        let values = self.spills.iter().map(|spill| spill.value);
        let values: Vec<_> = values.chain(rematerialized.clone().map(|&inst| Value::Inst(inst))).collect();
        let mut live = vec![FixedBitSet::with_capacity(coroutine.suspends.len()); values.len()];
        let get_initial_transfer =
            |&kind: &SegmentKind| GenKill { generated: 0, killed: if kind == SegmentKind::End { u64::MAX } else { 0 } };
        let mut transfers: Vec<_> = segments.kinds.iter().map(get_initial_transfer).collect();
        let mut live_out = vec![0; segments.len()];
        // Most live ranges are short, so each batch of 64 values visits only the segments in which one is live.
        for (values, live) in values.chunks(64).zip(live.chunks_mut(64)) {
            let (mut worklist, mut visited) = (BTreeSet::new(), Vec::new());
            for (lane, &value) in values.iter().enumerate() {
                let def_segment = value.as_inst().map_or(0, |inst| segments.get_segment(inst));
                transfers[def_segment].killed |= 1 << lane;
                visited.push(def_segment);
                let uses =
                    analyses.uses().get_value_uses(value).iter().filter(|&&used| analyses.is_reachable_use(used));
                for segment in uses.map(|&used| segments.get_use_segment(analyses, used)) {
                    if segment != def_segment && segments.kinds[segment] != SegmentKind::End {
                        transfers[segment].generated |= 1 << lane;
                        worklist.insert(segment);
                    }
                }
            }
            while let Some(segment) = worklist.pop_last() {
                visited.push(segment);
                let live_in = transfers[segment].apply_to(live_out[segment]);
                for &predecessor in segments.predecessors.get(segment) {
                    if live_in & !live_out[predecessor] != 0 {
                        live_out[predecessor] |= live_in;
                        worklist.insert(predecessor);
                    }
                }
            }
            for segment in visited {
                let transfer =
                    std::mem::replace(&mut transfers[segment], get_initial_transfer(&segments.kinds[segment]));
                let live_across = std::mem::take(&mut live_out[segment]) & !transfer.killed;
                if let SegmentKind::Suspend(suspend_index) = segments.kinds[segment] {
                    iter_set_bits(live_across).for_each(|lane| live[lane].insert(suspend_index));
                }
            }
        }
        let mut live: FxHashMap<_, _> = values.into_iter().zip(live).collect();
        for &inst in rematerialized.rev() {
            let Some(suspends) = live.remove(&Value::Inst(inst)) else { continue };
            for operand in function.get_operands(inst) {
                live.entry(operand.value).and_modify(|operand_suspends| operand_suspends.union_with(&suspends));
            }
        }
        live
    }

    /// The live range of each frame alloca with lifetime markers: a bit for the start of each segment, then one for
    /// each `llvm.lifetime.start`. Two allocas interfere if they share a bit.
    pub(super) fn compute_alloca_live_ranges(&self, analyses: &FunctionAnalyses) -> FxHashMap<InstId, FixedBitSet> {
        let segments = &self.segments;
        let marked_allocas = self.iter_frame_allocas().filter(|alloca_info| !alloca_info.lifetime_starts.is_empty());
        let marked_allocas: Vec<_> = marked_allocas
            .map(|alloca_info| (alloca_info.alloca, alloca_info.collect_lifetime_markers(analyses, segments)))
            .collect();
        let mut starts: Vec<_> =
            marked_allocas.iter().flat_map(|(_, markers)| markers).filter(|marker| marker.2).collect();
        starts.sort_unstable();
        let get_bit_index = |segment, position| {
            segments.len() + starts.partition_point(|start| (start.0, start.1) < (segment, position))
        };
        let segment_bits: Vec<_> =
            (0..segments.len()).map(|segment| get_bit_index(segment, 0)..get_bit_index(segment + 1, 0)).collect();
        let mut live_ranges = vec![FixedBitSet::with_capacity(segments.len() + starts.len()); marked_allocas.len()];
        for (marked_allocas, live_ranges) in marked_allocas.chunks(64).zip(live_ranges.chunks_mut(64)) {
            let mut transfers = vec![GenKill::default(); segments.len()];
            for (lane, (_, markers)) in marked_allocas.iter().enumerate() {
                for &(segment, _, is_start) in markers {
                    let transfer = &mut transfers[segment];
                    transfer.killed |= 1 << lane;
                    transfer.generated = transfer.generated & !(1 << lane) | u64::from(is_start) << lane;
                }
            }
            let entry_facts = segments.solve_forward_dataflow(&transfers);
            // The bits of consecutive segments are set as one range.
            let (mut previous_facts, mut run_starts) = (0, [0; 64]);
            for (segment, facts) in entry_facts.into_iter().chain([0]).enumerate() {
                iter_set_bits(facts & !previous_facts).for_each(|lane| run_starts[lane] = segment);
                for lane in iter_set_bits(previous_facts & !facts) {
                    live_ranges[lane].insert_range(run_starts[lane]..segment);
                    live_ranges[lane].insert_range(segment_bits[run_starts[lane]].start..segment_bits[segment - 1].end);
                }
                previous_facts = facts;
            }
            for ((_, markers), live_ranges) in marked_allocas.iter().zip(live_ranges) {
                for &(segment, position, is_start) in markers {
                    live_ranges.set_range(get_bit_index(segment, position)..segment_bits[segment].end, is_start);
                }
            }
        }
        marked_allocas.iter().map(|(alloca, _)| *alloca).zip(live_ranges).collect()
    }
}
