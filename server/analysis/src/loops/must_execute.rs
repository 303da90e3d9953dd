//! Which instructions are guaranteed to execute once a loop is entered, as in LLVM's `LoopSafetyInfo`.

use std::cell::{LazyCell, OnceCell};

use irlens_ir::{BlockId, InstId, Keyword, Metadata, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::{OrderingSet, is_signed_predicate};
use crate::{FunctionAnalyses, Loop};

/// No floating-point type flushes a number of at least this magnitude to zero.
const MIN_NORMAL_HALF: f64 = 1.0 / 16384.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecutionGuarantee {
    Always,
    /// It executes unless this earlier instruction unwinds or does not return.
    UnlessImplicitControlFlow(InstId),
    /// It executes unless the earlier cycle through this block is infinite.
    UnlessInfiniteCycle(BlockId),
    Conditional,
}

/// A traversal of the loop's blocks in topological order, up to the first that may exit the loop or take a backedge.
/// A block is guaranteed to execute if no edge from an earlier block bypasses it.
#[derive(Default)]
struct FirstIteration {
    visited: FxHashMap<BlockId, BlockExecution>,
}

#[derive(Clone, Copy)]
struct BlockExecution {
    order: usize,
    guarantee: ExecutionGuarantee,
}

/// Determines whether an instruction is guaranteed to execute in the first iteration of one loop.
pub struct MustExecute<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    loop_id: Loop,
    header: BlockId,
    first_iteration: OnceCell<FirstIteration>,
    start_values: OnceCell<FxHashMap<InstId, Value>>,
}

impl<'a, 'f> MustExecute<'a, 'f> {
    pub fn new(analyses: &'a FunctionAnalyses<'f>, loop_id: Loop) -> Self {
        let header = analyses.loop_info().get_header(loop_id);
        MustExecute { analyses, loop_id, header, first_iteration: OnceCell::new(), start_values: OnceCell::new() }
    }

    /// The instructions that may unwind or not return.
    pub fn iter_implicit_control_flow(&self) -> impl Iterator<Item = InstId> + use<'a> {
        let effects = self.analyses.get_loop_effects(self.loop_id).iter();
        effects.filter(|(_, effects)| !effects.is_guaranteed_to_transfer_execution()).map(|&(inst, _)| inst)
    }

    /// `first_barrier` is the first of [`MustExecute::iter_implicit_control_flow`] that remains in the loop.
    pub fn get_execution_guarantee(&self, inst: InstId, first_barrier: Option<InstId>) -> ExecutionGuarantee {
        let guarantee = self
            .get_block_execution(self.analyses.function[inst].block)
            .map_or(ExecutionGuarantee::Conditional, |execution| execution.guarantee);
        match first_barrier {
            Some(barrier) if guarantee != ExecutionGuarantee::Conditional && self.may_execute_before(barrier, inst) => {
                ExecutionGuarantee::UnlessImplicitControlFlow(barrier)
            }
            _ => guarantee,
        }
    }

    /// Whether `first` may execute before the first execution of `second`. Exact if `second` is guaranteed to execute.
    pub fn may_execute_before(&self, first: InstId, second: InstId) -> bool {
        let (first_block, second_block) = (self.analyses.function[first].block, self.analyses.function[second].block);
        if first_block == second_block {
            return self.analyses.comes_before(first, second);
        }
        let first_execution = self.get_block_execution(first_block);
        self.get_block_execution(second_block)
            .is_none_or(|second| first_execution.is_some_and(|first| first.order < second.order))
    }

    fn get_block_execution(&self, block: BlockId) -> Option<BlockExecution> {
        if block == self.header {
            return Some(BlockExecution { order: 0, guarantee: ExecutionGuarantee::Always });
        }
        self.first_iteration.get_or_init(|| self.compute_first_iteration()).visited.get(&block).copied()
    }

    fn compute_first_iteration(&self) -> FirstIteration {
        let (function, cfg) = (self.analyses.function, self.analyses.cfg());
        let mut iteration = FirstIteration::default();
        let (mut pending_edge_count, mut path_guarantee) = (0, ExecutionGuarantee::Always);
        let (loops, shared_exits) = (self.analyses.loop_info(), LazyCell::new(|| self.find_shared_exits()));
        for (order, &block) in loops.get_blocks(self.loop_id).iter().enumerate() {
            pending_edge_count -=
                cfg.get_predecessors(block).iter().filter(|from| iteration.visited.contains_key(from)).count();
            iteration.visited.insert(
                block,
                BlockExecution {
                    order,
                    guarantee: if pending_edge_count == 0 { path_guarantee } else { ExecutionGuarantee::Conditional },
                },
            );
            let Some(terminator) = function.get_terminator(block) else { break };
            for (successor_index, &next) in cfg.get_successors(block).iter().enumerate() {
                let weaker_guarantee = if next == self.header {
                    return iteration;
                } else if iteration.visited.contains_key(&next) {
                    (!self.analyses.is_cycle_finite(block, next))
                        .then_some(ExecutionGuarantee::UnlessInfiniteCycle(next))
                } else if loops.contains(self.loop_id, next) {
                    pending_edge_count += 1;
                    None
                } else if function[terminator].opcode == Opcode::Invoke && successor_index == 1 {
                    Some(ExecutionGuarantee::UnlessImplicitControlFlow(terminator))
                } else if self.get_first_iteration_successor(terminator).is_some_and(|taken| taken != next)
                    && !shared_exits.contains(&next)
                {
                    None
                } else {
                    return iteration;
                };
                if path_guarantee == ExecutionGuarantee::Always {
                    path_guarantee = weaker_guarantee.unwrap_or(path_guarantee);
                }
            }
        }
        iteration
    }

    /// The exit blocks with several exiting predecessors, which LLVM does not reason about.
    fn find_shared_exits(&self) -> FxHashSet<BlockId> {
        let mut first_exiting_blocks = FxHashMap::default();
        let edges = self.analyses.loop_info().iter_exit_edges(self.analyses.cfg(), self.loop_id);
        let shared_edges = edges.filter(|&(from, exit)| *first_exiting_blocks.entry(exit).or_insert(from) != from);
        shared_edges.map(|(_, exit)| exit).collect()
    }

    /// The successor that a conditional branch takes in the first iteration, if it is known.
    fn get_first_iteration_successor(&self, branch: InstId) -> Option<BlockId> {
        let function = self.analyses.function;
        let branch = function.as_cond_br(branch)?;
        let condition = match branch.condition().as_inst() {
            Some(compare) => self.evaluate_first_iteration_compare(compare)?,
            None => function.get_constant_int(branch.condition())? != 0,
        };
        branch.get_taken_successor(condition)
    }

    fn evaluate_first_iteration_compare(&self, compare: InstId) -> Option<bool> {
        let function = self.analyses.function;
        let compare = function.as_cmp(compare)?;
        let (lhs, rhs) = match (self.get_start_value(compare.lhs()), self.get_start_value(compare.rhs())) {
            (None, None) => return None,
            (lhs_start, rhs_start) => (lhs_start.unwrap_or(compare.lhs()), rhs_start.unwrap_or(compare.rhs())),
        };
        let possible = if compare.inst().opcode == Opcode::FCmp {
            let attributes = &function.signature().attributes.function;
            let may_flush = attributes.has_attribute(Keyword::DenormalFpenv)
                || attributes.strings().any(|attribute| attribute.key.starts_with(b"denormal-fp-math"));
            let is_exact = |number: &f64| !may_flush || *number == 0.0 || number.abs() >= MIN_NORMAL_HALF;
            let get_float = |value| function.get_constant(value)?.as_f64().filter(is_exact);
            OrderingSet::from_ordering(get_float(lhs)?.partial_cmp(&get_float(rhs)?)?)
        } else {
            let is_signed = is_signed_predicate(compare.predicate()) == Some(true);
            let (lhs_min, lhs_max) = self.compute_invariant_range(lhs, is_signed)?;
            let (rhs_min, rhs_max) = self.compute_invariant_range(rhs, is_signed)?;
            OrderingSet::from_range(lhs_min.cmp(&rhs_max)..=lhs_max.cmp(&rhs_min))
        };
        possible.evaluate_predicate(compare.predicate())
    }

    /// The value that a header phi has on entry to the loop, if it is unique.
    fn get_start_value(&self, value: Value) -> Option<Value> {
        let function = self.analyses.function;
        let phi = value
            .as_inst()
            .filter(|&inst| function[inst].opcode == Opcode::Phi && function[inst].block == self.header)?;
        let get_unique_start = |phi| {
            let is_outside = |block| !self.analyses.loop_info().contains(self.loop_id, block);
            let mut starts = function.iter_incoming(phi).filter(|&(_, from)| is_outside(from)).map(|(start, _)| start);
            let start = starts.next()?;
            starts.all(|other| other == start).then_some((phi, start))
        };
        self.start_values
            .get_or_init(|| function.iter_phis(self.header).filter_map(get_unique_start).collect())
            .get(&phi)
            .copied()
    }

    /// The inclusive range of a loop-invariant integer.
    fn compute_invariant_range(&self, value: Value, is_signed: bool) -> Option<(i128, i128)> {
        let (analyses, function) = (self.analyses, self.analyses.function);
        if let Some(constant) = function.get_constant(value) {
            let exact = if is_signed { constant.as_integer()? } else { constant.as_unsigned()?.try_into().ok()? };
            // `i128::MAX` also represents all larger values.
            return (exact < i128::MAX).then_some((exact, exact));
        }
        if analyses.get_definition_in_loop(self.loop_id, value).is_some() || !function.get_type(value).is_integer() {
            return None;
        }
        let range = value
            .as_inst()
            .and_then(|inst| analyses.context.resolve_metadata_node(function.get_metadata(inst, "range")?));
        let bounds: Vec<_> = range.iter().flat_map(|range| range.operands().map(Metadata::as_integer)).collect();
        let (min, max) = match *bounds {
            [Some(low), Some(end)] if 0 <= low && low < end => (low, end - 1),
            _ if is_signed => return None,
            _ => (0, i128::MAX),
        };
        Some((min.max(analyses.is_known_non_zero(value, self.header).into()), max))
    }
}
