//! Computes a function's summary from its body and the summaries of its callees.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use irlens_ir::{AtomicOrdering, BlockId, Constant, InstId, Keyword, Opcode, Type, Value};

use super::function_summary::FunctionSummary;
use super::memory_state::{MAX_ORIGINS_PER_VALUE, MemoryState};
use super::source::{Origin, SourceSet, ThreadValue};
use crate::coroutine::{Intrinsic, ThreadDependence};
use crate::memory::{CallSite, UseCaptureKind};
use crate::value::is_thread_dependent_constant;
use crate::{FunctionAnalyses, Use};

/// A function that has not reached a fixed point after this many passes gets conservative memory effects.
const MAX_PASSES: usize = 8;

/// A `memcpy` of up to this many bytes is modelled as one load and store for each word.
const MAX_SPLIT_COPY_BYTES: u64 = 64;

/// A reachable instruction, with the summary of its callee.
type SummarizedInst = (InstId, Option<Arc<FunctionSummary>>);

pub(super) fn build_summary(
    analyses: &FunctionAnalyses,
    get_callee_summary: impl Fn(InstId) -> Option<Arc<FunctionSummary>>,
) -> FunctionSummary {
    let function = analyses.function;
    let insts = collect_reachable_insts(analyses, get_callee_summary);
    let may_unwind = |(inst, callee): &SummarizedInst| {
        analyses.get_effects(*inst).may_unwind && !is_nounwind_call(analyses, *inst, callee.as_deref())
    };
    let cannot_unwind =
        function.signature().attributes.function.has_attribute(Keyword::Nounwind) || !insts.iter().any(may_unwind);
    let return_blocks = insts.iter().map(|&(inst, _)| &function[inst]).filter(|data| data.opcode == Opcode::Ret);
    let return_dominator = return_blocks
        .map(|data| data.block)
        .reduce(|lhs, rhs| analyses.dominator_tree().find_nearest_common_dominator(lhs, rhs));
    let mut builder = SummaryBuilder {
        analyses,
        return_dominator,
        values: SecondaryMap::new(),
        memory: MemoryState::default(),
        summary: FunctionSummary { cannot_unwind, ..FunctionSummary::default() },
    };
    if !(0..MAX_PASSES).any(|_| builder.run_pass(&insts)) {
        let escaped = (0..function.args.len()).map(Origin::Argument).collect();
        return FunctionSummary { may_synchronize: true, returned: Origin::Unknown.into(), escaped, ..builder.summary };
    }
    let SummaryBuilder { memory, mut summary, .. } = builder;
    memory.add_to_summary(&mut summary);
    summary.returned = summary.returned.replace_by_unknown(|origin| matches!(origin, Origin::Alloca(_)));
    // LLVM can neither move this call nor inline it and move a part of it.
    if summary.may_synchronize && function.signature().attributes.function.has_attribute(Keyword::Noinline) {
        summary.returned = summary.returned.into_immovable();
    }
    summary
}

pub(super) fn is_nounwind_call(analyses: &FunctionAnalyses, inst: InstId, callee: Option<&FunctionSummary>) -> bool {
    callee.is_some_and(|callee| callee.cannot_unwind)
        || analyses.get_call_site(inst).is_some_and(|call| call.has_function_attribute(Keyword::Nounwind))
}

/// The thread-dependent value that `call` computes, other than by returning a value of its callee's body.
pub(super) fn find_direct_thread_value(
    analyses: &FunctionAnalyses,
    call: InstId,
    callee: Option<&FunctionSummary>,
) -> Option<ThreadValue> {
    let dependence = analyses.get_thread_dependence(call)?;
    let is_misdeclared =
        |callee: &FunctionSummary| callee.depends_on_thread && callee.returned.find_thread_value().is_none();
    (dependence.is_known() || callee.is_some_and(is_misdeclared)).then(|| {
        let global = analyses.function.get_constant(analyses.get_call_argument(call, 0)).and_then(Constant::as_global);
        let variable = global.filter(|global| global.thread_local).map(|global| global.name.clone());
        ThreadValue { dependence, variable, is_movable: !analyses.get_effects(call).may_access_memory() }
    })
}

/// The instructions in reverse post-order, without the blocks that a constant branch or `nounwind` rules out.
fn collect_reachable_insts(
    analyses: &FunctionAnalyses,
    get_callee_summary: impl Fn(InstId) -> Option<Arc<FunctionSummary>>,
) -> Vec<SummarizedInst> {
    let function = analyses.function;
    let mut blocks = SecondaryMap::<BlockId, Option<Vec<SummarizedInst>>>::new();
    let mut worklist = Vec::from_iter(function.entry());
    while let Some(block) = worklist.pop() {
        if blocks[block].is_some() {
            continue;
        }
        let insts = function[block].insts.iter().filter(|&&inst| !function[inst].is_debug());
        let insts = blocks[block].insert(insts.map(|&inst| (inst, get_callee_summary(inst))).collect());
        let normal_dest = insts.last().and_then(|(inst, callee)| {
            function.as_invoke(*inst).filter(|_| is_nounwind_call(analyses, *inst, callee.as_deref()))?.normal_dest()
        });
        match normal_dest.or_else(|| analyses.find_single_feasible_successor(block)) {
            Some(successor) => worklist.push(successor),
            None => worklist.extend(function.iter_successors(block)),
        }
    }
    analyses.cfg().reverse_post_order().iter().filter_map(|&block| blocks[block].take()).flatten().collect()
}

struct SummaryBuilder<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    /// The nearest common dominator of the reachable `ret` instructions.
    return_dominator: Option<BlockId>,
    values: SecondaryMap<InstId, SourceSet>,
    memory: MemoryState,
    summary: FunctionSummary,
}

impl SummaryBuilder<'_, '_> {
    /// Visits each instruction once, and returns whether the state is a fixed point.
    fn run_pass(&mut self, insts: &[SummarizedInst]) -> bool {
        self.memory.has_changed = false;
        // A pointer that had one origin in an earlier pass may have several now.
        self.summary.freed.clear();
        for (inst, callee) in insts {
            if self.memory.exceeds_limit {
                return false;
            }
            let sources = self.visit_inst(*inst, callee.as_deref());
            self.memory.has_changed |= self.values[*inst].merge_sources(&sources);
            self.memory.exceeds_limit |= self.values[*inst].origin_count() > MAX_ORIGINS_PER_VALUE;
        }
        self.memory.propagate_escapes();
        !self.memory.has_changed && !self.memory.exceeds_limit
    }

    fn get_sources(&mut self, value: Value) -> SourceSet {
        let function = self.analyses.function;
        match value {
            Value::Inst(inst) => self.values[inst].clone(),
            Value::Arg(arg) => Origin::Argument(arg.as_u32() as usize).into(),
            _ if is_thread_dependent_constant(function, value) => {
                self.summary.depends_on_thread = true;
                let variable =
                    function.get_constant(value).and_then(Constant::as_global).map(|global| global.name.clone());
                Origin::Thread(ThreadValue { dependence: ThreadDependence::ThreadLocal, variable, is_movable: true })
                    .into()
            }
            _ => function.get_constant_int(value).map_or(Origin::Unknown, Origin::Constant).into(),
        }
    }

    fn merge_values(&mut self, values: impl IntoIterator<Item = Value>) -> SourceSet {
        let mut merged = SourceSet::default();
        for value in values {
            merged.merge_sources(&self.get_sources(value));
        }
        merged
    }

    fn get_store_size(&self, ty: &Type) -> u64 {
        self.analyses
            .get_type_layout(ty)
            .and_then(|layout| layout.to_fixed())
            .map_or(u64::MAX, |layout| layout.alloc_size)
    }

    fn visit_inst(&mut self, inst: InstId, callee: Option<&FunctionSummary>) -> SourceSet {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let data = &function[inst];
        let operands = function.get_operands(inst).iter().map(|operand| operand.value);
        self.summary.may_synchronize |=
            analyses.get_atomic_ordering(inst) >= AtomicOrdering::Monotonic || analyses.is_volatile(inst);
        match data.opcode {
            Opcode::Alloca => Origin::Alloca(inst).into(),
            _ if let Some(call) = analyses.get_call_site(inst) => {
                let result = match callee {
                    Some(callee) => self.apply_summary(inst, call, callee),
                    None => self.visit_opaque_call(inst, call),
                };
                let thread_value = find_direct_thread_value(analyses, inst, callee);
                self.summary.depends_on_thread |= thread_value.is_some();
                thread_value.map_or(result, |value| Origin::Thread(value).into())
            }
            _ if let Some(load) = function.as_load(inst) => {
                let pointer = self.get_sources(load.pointer_operand());
                let loaded = self.memory.load_value(&pointer, self.get_store_size(&data.ty));
                if analyses.is_volatile(inst) { loaded.into_derived() } else { loaded }
            }
            _ if let Some(store) = function.as_store(inst) => {
                let (pointer, value) =
                    (self.get_sources(store.pointer_operand()), self.get_sources(store.value_operand()));
                self.memory.store_value(&pointer, self.get_store_size(store.value_type()), &value);
                SourceSet::default()
            }
            Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::VaArg => {
                let pointer = self.get_sources(function.get_operand(inst, 0)).add_offset(None);
                let value = self.merge_values(operands.skip(1)).into_derived();
                self.memory.store_value(&pointer, 1, &value);
                self.memory.load_contents(&pointer)
            }
            Opcode::Ret => {
                let returned = self.merge_values(operands);
                self.summary.returned.merge_sources(&returned);
                SourceSet::default()
            }
            Opcode::GetElementPtr => match analyses.strip_constant_offsets(Value::Inst(inst)) {
                (base, offset) if base != Value::Inst(inst) => self.get_sources(base).add_offset(Some(offset)),
                _ => self.get_sources(function.get_operand(inst, 0)).add_offset(None),
            },
            Opcode::Phi => self.merge_values(function.iter_incoming(inst).map(|(value, _)| value)),
            _ if let Some(select) = function.as_select(inst) => {
                self.merge_values([select.true_value(), select.false_value()])
            }
            _ if let Some(cast) = function.as_cast(inst) => {
                let sources = self.get_sources(cast.source());
                let constant = sources
                    .as_constant()
                    .map(|value| Constant::from_integer(function.get_type(cast.source()).clone(), value));
                let folded = constant.and_then(|constant| match data.opcode {
                    Opcode::ZExt => constant.as_unsigned()?.try_into().ok(),
                    Opcode::SExt | Opcode::Trunc => constant.as_integer(),
                    _ => None,
                });
                match folded {
                    Some(value) => create_constant(&data.ty, value),
                    None if data.opcode == Opcode::BitCast && data.ty.is_pointer() => sources,
                    None => sources.replace_by_unknown(|origin| matches!(origin, Origin::Constant(_))).add_offset(None),
                }
            }
            _ if let Some(binary) = function.as_binary_operator(inst)
                && let Some(rhs) = function.get_constant_int(binary.rhs()) =>
            {
                let sources = self.get_sources(binary.lhs());
                match sources.as_constant() {
                    Some(lhs) if data.opcode == Opcode::Xor => create_constant(&data.ty, lhs ^ rhs),
                    _ => sources.add_offset(None),
                }
            }
            Opcode::ICmp | Opcode::FCmp => Origin::Unknown.into(),
            _ if data.ty == Type::Void => SourceSet::default(),
            _ => self.merge_values(operands).into_derived(),
        }
    }

    /// Translates an origin in a callee's summary to the sources of the caller.
    fn resolve_origin(&mut self, call: CallSite, origin: &Origin) -> SourceSet {
        match *origin {
            Origin::Argument(argument) => self.get_sources(call.get_argument(argument)),
            Origin::Pointee { argument, offset, size } => {
                let pointer = self.get_sources(call.get_argument(argument)).add_offset(offset);
                self.memory.load_value(&pointer, size)
            }
            Origin::NestedPointee(argument) => {
                let pointer = self.get_sources(call.get_argument(argument));
                self.memory.load_nested_contents(&pointer)
            }
            _ => origin.clone().into(),
        }
    }

    fn resolve_sources(&mut self, call: CallSite, sources: &SourceSet) -> SourceSet {
        let mut resolved = SourceSet::default();
        for (origin, offset) in sources.iter() {
            resolved.merge_sources(&self.resolve_origin(call, origin).add_offset(offset));
        }
        resolved
    }

    fn apply_summary(&mut self, inst: InstId, call: CallSite, callee: &FunctionSummary) -> SourceSet {
        self.summary.may_synchronize |= callee.may_synchronize;
        self.summary.depends_on_thread |= callee.depends_on_thread;
        for origin in &callee.reads {
            self.resolve_origin(call, origin);
        }
        for write in &callee.writes {
            let pointer = self.resolve_origin(call, &write.base).add_offset(write.offset);
            let value = self.resolve_sources(call, &write.value);
            self.memory.store_value(&pointer, write.size, &value);
        }
        for origin in &callee.escaped {
            let value = self.resolve_origin(call, origin);
            self.memory.mark_escaped(&value);
        }
        for origin in &callee.freed {
            let pointer = self.resolve_origin(call, origin);
            self.mark_freed(inst, &pointer);
        }
        self.resolve_sources(call, &callee.returned)
    }

    /// Records only a certain deallocation: a reference-counted or inline object is freed conditionally, and correctly.
    fn mark_freed(&mut self, inst: InstId, pointer: &SourceSet) {
        let (block, dominator_tree) = (self.analyses.function[inst].block, self.analyses.dominator_tree());
        let precedes_returns = self.return_dominator.is_some_and(|exit| dominator_tree.dominates(block, exit));
        if precedes_returns && pointer.origin_count() == 1 {
            self.summary.freed.extend(pointer.iter().map(|(origin, _)| origin.clone()).filter(Origin::is_input));
        }
    }

    /// Models a call without a summary, by its name or its attributes.
    fn visit_opaque_call(&mut self, inst: InstId, call: CallSite) -> SourceSet {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let first_argument = self.get_sources(call.get_argument(0));
        match analyses.get_coro_intrinsic(inst) {
            Some(Intrinsic::Promise) => return first_argument.add_offset(None),
            Some(Intrinsic::Done | Intrinsic::Noop) => return Origin::Unknown.into(),
            _ if analyses.is_lifetime_marker(inst) => return SourceSet::default(),
            _ if matches!(call.intrinsic_name(), Some("llvm.memcpy" | "llvm.memmove")) => {
                self.visit_copy(&first_argument, call);
                return SourceSet::default();
            }
            _ if call.is_deallocation() => {
                self.mark_freed(inst, &first_argument);
                return SourceSet::default();
            }
            _ => {}
        }
        let may_write = analyses.get_effects(inst).may_write;
        // `llvm.memset` lacks `nosync` only because it can be volatile.
        let is_leaf_intrinsic = call.intrinsic_name().is_some() && call.has_function_attribute(Keyword::Nocallback);
        let may_run_unknown_code = may_write && !is_leaf_intrinsic && !call.has_function_attribute(Keyword::Nosync);
        self.summary.may_synchronize |= may_run_unknown_code;
        let mut result = SourceSet::default();
        for (index, operand) in function.get_operands(inst).iter().enumerate().skip(1) {
            let argument = self.get_sources(operand.value);
            match analyses.get_use_capture_kind(Use { user: inst, index }) {
                UseCaptureKind::MayCapture => self.memory.mark_escaped(&argument),
                _ if may_write && operand.ty.is_pointer() => {
                    let contents = self.memory.load_contents(&argument);
                    if may_run_unknown_code {
                        self.memory.mark_escaped(&contents);
                    }
                    self.memory.clobber_contents(&argument);
                }
                _ => {}
            }
            result.merge_sources(&argument);
        }
        result.into_derived()
    }

    fn visit_copy(&mut self, destination: &SourceSet, call: CallSite) {
        let source = self.get_sources(call.get_argument(1));
        let length =
            self.analyses.function.get_constant_int(call.get_argument(2)).and_then(|length| length.try_into().ok());
        let Some(length @ ..=MAX_SPLIT_COPY_BYTES) = length else {
            let contents = self.memory.load_contents(&source);
            return self.memory.store_value(&destination.clone().add_offset(None), 1, &contents);
        };
        let word_size = u64::from(self.analyses.context.data_layout().get_pointer_size_in_bits(0) / 8).max(1);
        for start in (0..length).step_by(word_size as usize) {
            let (offset, size) = (Some(start as i64), word_size.min(length - start));
            let value = self.memory.load_value(&source.clone().add_offset(offset), size);
            self.memory.store_value(&destination.clone().add_offset(offset), size, &value);
        }
    }
}

fn create_constant(ty: &Type, value: i128) -> SourceSet {
    let constant = Constant::from_integer(ty.clone(), value).as_integer().filter(|_| ty.is_integer());
    constant.map_or(Origin::Unknown, Origin::Constant).into()
}
