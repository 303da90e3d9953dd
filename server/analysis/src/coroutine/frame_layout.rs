//! The layout of a coroutine's frame, as LLVM 22 chooses it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use irlens_ir::{InstId, Keyword, Type, Value};
use rustc_hash::FxHashMap;

use super::{Abi, AllocaInfo, CoroutineShape};
use crate::FunctionAnalyses;

/// An alloca is tested against at most this many fields, which keeps field sharing linear.
const MAX_CANDIDATE_FIELDS: usize = 1024;

/// Whether allocas with disjoint live ranges share a field, as they do above `-O0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldSharing {
    Reuse,
    NoReuse,
}

impl FieldSharing {
    /// `coro-split` shares no field in the `-O0` pipeline, for which Clang marks every function `optnone`.
    pub fn from_function(analyses: &FunctionAnalyses) -> FieldSharing {
        if analyses.is_optnone() { FieldSharing::NoReuse } else { FieldSharing::Reuse }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldRole {
    Resume,
    Destroy,
    Promise,
    Index,
    Alloca,
    Spill,
    /// The bytes that a `byval` argument points to.
    Byval,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub offset: u64,
    pub size: u64,
    pub align: u64,
    pub ty: Type,
    pub role: FieldRole,
    /// The values that the field holds. Allocas that share it are sorted by decreasing size.
    pub values: Vec<Value>,
}

/// The memory that holds the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameStorage {
    /// In the memory that is passed to `llvm.coro.begin`.
    BeginArgument,
    /// In the caller's buffer of this size.
    Buffer(u64),
    /// On the heap, because it does not fit the caller's buffer of this size.
    Overflow(u64),
    /// In an async context of this size, at this offset.
    Context { offset: u64, size: u64 },
}

#[derive(Clone, Debug)]
pub struct FrameLayout {
    pub size: u64,
    pub align: u64,
    pub storage: FrameStorage,
    /// Sorted by offset. A zero-sized value has no field.
    pub fields: Vec<Field>,
}

impl FrameLayout {
    pub fn new(analyses: &FunctionAnalyses, coroutine: &CoroutineShape, sharing: FieldSharing) -> FrameLayout {
        let frame_data = coroutine.get_frame_data(analyses);
        let get_id_argument = |index| {
            let constant = analyses.function.get_constant(analyses.get_call_argument(coroutine.id, index));
            constant.and_then(|constant| u64::try_from(constant.as_unsigned()?).ok()).unwrap_or(0)
        };
        let (mut header, mut flexible) = (Vec::new(), Vec::new());
        if coroutine.abi == Abi::Switch {
            header.extend(
                [FieldRole::Resume, FieldRole::Destroy].map(|role| create_field(analyses, role, Type::PTR, None, None)),
            );
            header.extend(coroutine.promise.and_then(|promise| frame_data.get_alloca_info(promise)).map(|alloca| {
                create_alloca_field(analyses, alloca).map(|field| Field { role: FieldRole::Promise, ..field })
            }));
            let bits = u64::BITS - (coroutine.suspends.len() as u64).wrapping_sub(1).leading_zeros();
            flexible.extend(create_field(analyses, FieldRole::Index, Type::Integer(bits.max(1)), None, None));
        }
        let allocas = frame_data.iter_frame_allocas().filter(|alloca| Some(alloca.alloca) != coroutine.promise);
        let allocas = allocas.filter_map(|alloca| create_alloca_field(analyses, alloca)).collect();
        flexible.extend(match sharing {
            FieldSharing::Reuse => merge_disjoint_allocas(allocas, &frame_data.compute_alloca_live_ranges(analyses)),
            FieldSharing::NoReuse => allocas,
        });
        flexible.extend(frame_data.spills.iter().filter_map(|spill| create_spill_field(analyses, spill.value)));
        if coroutine.abi == Abi::Async {
            cap_alignment(&mut flexible, get_id_argument(1).max(1));
        }

        let fields = assign_field_offsets(header.into_iter().flatten().collect(), flexible);
        let end = fields.last().map_or(0, Field::end);
        let align = fields.iter().map(|field| field.align).max().unwrap_or(1);
        let (size, storage) = match coroutine.abi {
            Abi::Switch => (align_to(end, align), FrameStorage::BeginArgument),
            Abi::Retcon if end <= get_id_argument(0) && align <= get_id_argument(1) => {
                (end, FrameStorage::Buffer(get_id_argument(0)))
            }
            Abi::Retcon => (end, FrameStorage::Overflow(get_id_argument(0))),
            Abi::Async => {
                let offset = align_to(get_id_argument(0), align);
                (end, FrameStorage::Context { offset, size: align_to(offset.saturating_add(end), get_id_argument(1)) })
            }
        };
        FrameLayout { size, align, storage, fields }
    }
}

impl Field {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size)
    }
}

impl CoroutineShape {
    /// For each value in the frame, the indices of the suspends across which its field is live.
    pub fn compute_live_suspends(&self, analyses: &FunctionAnalyses) -> FxHashMap<Value, FixedBitSet> {
        let frame_data = self.get_frame_data(analyses);
        let lifetimes = frame_data.compute_alloca_live_ranges(analyses);
        let mut live = frame_data.compute_spill_liveness(analyses, self);
        let segments: Vec<_> = self.suspends.iter().map(|&suspend| frame_data.segments.get_segment(suspend)).collect();
        for alloca in frame_data.iter_frame_allocas() {
            let lifetime = lifetimes.get(&alloca.alloca).filter(|_| Some(alloca.alloca) != self.promise);
            let word = |segments: &[usize]| match lifetime {
                Some(bits) => {
                    segments.iter().rev().fold(0, |word, &segment| word << 1 | usize::from(bits.contains(segment)))
                }
                None => usize::MAX >> (usize::BITS as usize - segments.len()),
            };
            let words = segments.chunks(usize::BITS as usize).map(word);
            live.insert(Value::Inst(alloca.alloca), FixedBitSet::with_capacity_and_blocks(segments.len(), words));
        }
        live
    }
}

fn align_to(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(size)
}

fn create_field(
    analyses: &FunctionAnalyses,
    role: FieldRole,
    ty: Type,
    align: Option<u64>,
    value: Option<Value>,
) -> Option<Field> {
    let layout = analyses.get_type_layout(&ty).filter(|layout| layout.alloc_size > 0)?;
    let align = align.unwrap_or(layout.align).max(1);
    Some(Field { offset: 0, size: layout.alloc_size, align, ty, role, values: value.into_iter().collect() })
}

fn create_alloca_field(analyses: &FunctionAnalyses, alloca: &AllocaInfo) -> Option<Field> {
    create_field(
        analyses,
        FieldRole::Alloca,
        alloca.get_field_type(analyses)?,
        Some(alloca.get_alignment(analyses)),
        Some(Value::Inst(alloca.alloca)),
    )
}

fn create_spill_field(analyses: &FunctionAnalyses, value: Value) -> Option<Field> {
    let attributes = value.as_arg().map(|arg| analyses.function.signature().attributes.get_param_attrs(arg.index()));
    match attributes
        .and_then(|attributes| Some((attributes.get_type(Keyword::Byval)?, attributes.get_integer(Keyword::Align))))
    {
        Some((pointee, align)) => create_field(analyses, FieldRole::Byval, pointee.clone(), align, Some(value)),
        None if *analyses.function.get_type(value) == Type::Token => {
            create_field(analyses, FieldRole::Spill, Type::PTR, None, Some(value))
        }
        None => create_field(analyses, FieldRole::Spill, analyses.function.get_type(value).clone(), None, Some(value)),
    }
}

/// An async context has a fixed alignment. A spill is under-aligned; an alloca is padded for dynamic realignment.
fn cap_alignment(fields: &mut [Field], limit: u64) {
    for field in fields.iter_mut().filter(|field| field.align > limit) {
        if field.role != FieldRole::Spill {
            field.size = field.size.saturating_add(field.align - limit);
        }
        field.align = limit;
    }
}

/// Assigns each alloca, largest first, to the first sufficiently aligned field with a disjoint live range.
fn merge_disjoint_allocas(mut allocas: Vec<Field>, lifetimes: &FxHashMap<InstId, FixedBitSet>) -> Vec<Field> {
    allocas.sort_by_key(|alloca| Reverse(alloca.size));
    let mut fields: Vec<Field> = Vec::new();
    let mut shared_fields: Vec<(usize, FixedBitSet)> = Vec::new();
    // A subset of the points at which every candidate field is live.
    let mut saturated_points = FixedBitSet::new();
    for alloca in allocas {
        let Some(lifetime) = alloca.values.first().and_then(|value| lifetimes.get(&value.as_inst()?)) else {
            fields.push(alloca);
            continue;
        };
        // Overlapping live ranges usually overlap at an endpoint, which avoids comparing the whole bit sets.
        let probes = [lifetime.minimum(), lifetime.maximum()];
        let is_compatible = |(index, live_range): &&mut (usize, FixedBitSet)| {
            fields[*index].align.is_multiple_of(alloca.align)
                && !probes.iter().flatten().any(|&bit| live_range.contains(bit))
                && live_range.is_disjoint(lifetime)
        };
        let candidate_count = if saturated_points.is_disjoint(lifetime) { MAX_CANDIDATE_FIELDS } else { 0 };
        match shared_fields.iter_mut().take(candidate_count).find(is_compatible) {
            Some((index, live_range)) => {
                live_range.union_with(lifetime);
                fields[*index].values.extend(alloca.values);
            }
            None => {
                match shared_fields.len() {
                    0 => saturated_points.clone_from(lifetime),
                    1..MAX_CANDIDATE_FIELDS => saturated_points.intersect_with(lifetime),
                    _ => {}
                }
                shared_fields.push((fields.len(), lifetime.clone()));
                fields.push(alloca);
            }
        }
    }
    fields
}

/// Assigns offsets to the `header` fields in order. Their gaps, and then the rest of the frame, are filled with the
/// `flexible` field that needs the least padding; ties go to the most aligned, then the largest, then the first.
fn assign_field_offsets(header: Vec<Field>, mut flexible: Vec<Field>) -> Vec<Field> {
    flexible.sort_by_key(|field| Reverse(field.size));
    let mut queues: BTreeMap<u64, VecDeque<Field>> = BTreeMap::new();
    flexible.into_iter().for_each(|field| queues.entry(field.align).or_default().push_back(field));
    let mut laid_out: Vec<Field> = Vec::new();
    for fixed in header.into_iter().map(Some).chain([None]) {
        let get_end = |laid_out: &[Field]| laid_out.last().map_or(0, Field::end);
        let limit = fixed.as_ref().map_or(u64::MAX, |fixed| align_to(get_end(&laid_out), fixed.align));
        loop {
            let candidates = queues.iter_mut().filter_map(|(&align, queue)| {
                let offset = align_to(get_end(&laid_out), align);
                let index = queue.partition_point(|field| offset.saturating_add(field.size) > limit);
                (index < queue.len()).then_some(((offset, Reverse(align)), queue, index))
            });
            let Some(((offset, _), queue, index)) = candidates.min_by_key(|candidate| candidate.0) else { break };
            laid_out.extend(queue.remove(index).map(|field| Field { offset, ..field }));
        }
        laid_out.extend(fixed.map(|field| Field { offset: limit, ..field }));
    }
    laid_out
}
