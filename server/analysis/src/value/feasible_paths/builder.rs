//! Builds the graph by executing each block in each state that reaches it.

use std::collections::VecDeque;

use irlens_ir::{BlockId, Constant, InstId, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::conditions::{ConditionVariables, is_foldable};
use super::graph::{Activation, FeasiblePaths, PathNode, PathNodeId};
use crate::FunctionAnalyses;
use crate::coroutine::Intrinsic;
use crate::value::predicate::{OrderingSet, is_signed_predicate};

/// With more states at one point in one activation, a new state keeps only what it shares with the previous one.
const MAX_EXACT_STATES: usize = 16;

/// A state keeps at most this many values. Phis come first, and then the variables that are defined last in the text.
const MAX_KNOWN_VALUES: usize = 16;

/// The sign-extended values of variables.
type KnownValues = FxHashMap<Value, i128>;

/// [`KnownValues`], sorted by variable.
type State = Vec<(Value, i128)>;

/// A block, an instruction index in it, an activation, and whether it is a resumption. Resumptions are separate, so that
/// merging states never loses the result of a suspend.
type ProgramPoint = (BlockId, usize, Activation, bool);

struct GraphBuilder<'a, 'f> {
    paths: FeasiblePaths<'a, 'f>,
    variables: ConditionVariables,
    /// The nodes that start at each program point.
    states: FxHashMap<ProgramPoint, Vec<(State, PathNodeId)>>,
    worklist: VecDeque<(PathNodeId, State)>,
    /// The results of the suspends that `coro-split` replaces with a constant.
    simplified_results: FxHashMap<InstId, i128>,
}

impl<'a, 'f> FeasiblePaths<'a, 'f> {
    pub fn new(analyses: &'a FunctionAnalyses<'f>) -> Self {
        let simplifiable = analyses.coroutine().into_iter().flat_map(|coroutine| &coroutine.simplifiable_suspends);
        let mut builder = GraphBuilder {
            paths: FeasiblePaths {
                analyses,
                nodes: Default::default(),
                block_nodes: Default::default(),
                searched_edge_count: Default::default(),
            },
            variables: ConditionVariables::new(analyses),
            states: FxHashMap::default(),
            worklist: VecDeque::new(),
            simplified_results: simplifiable.map(|entry| (entry.suspend, entry.result.into())).collect(),
        };
        if let Some(block) = analyses.function.entry() {
            let entry = PathNode {
                block,
                indices: 0..0,
                activation: Activation::Ramp,
                activation_start: None,
                unwinding_invoke: None,
                is_resumption: false,
                successors: SmallVec::new(),
            };
            builder.intern_node(entry, Vec::new());
        }
        while let Some((node, state)) = builder.worklist.pop_front() {
            builder.execute_node(node, state.into_iter().collect());
        }
        let mut paths = builder.paths;
        for nodes in paths.block_nodes.values_mut() {
            nodes.sort_by_key(|&node| (paths.nodes[node].indices.start, paths.nodes[node].activation));
        }
        paths
    }
}

impl GraphBuilder<'_, '_> {
    /// The existing node for the start of `node` and for `state`, or else `node`, which is then queued.
    fn intern_node(&mut self, node: PathNode, mut state: State) -> PathNodeId {
        state.truncate(MAX_KNOWN_VALUES);
        state.sort_unstable();
        state.dedup();
        let states =
            self.states.entry((node.block, node.indices.start, node.activation, node.is_resumption)).or_default();
        let find_node = |state: &State| states.iter().find(|(existing, _)| existing == state).map(|&(_, id)| id);
        let mut existing = find_node(&state);
        // Each further state is a strict subset of an earlier one, which bounds their number.
        if existing.is_none() && states.len() >= MAX_EXACT_STATES {
            let widened = &states[MAX_EXACT_STATES - 1..];
            state.retain(|known| widened.iter().all(|(previous, _)| previous.contains(known)));
            existing = find_node(&state);
        }
        existing.unwrap_or_else(|| {
            let block = node.block;
            let id = self.paths.nodes.push(node);
            self.paths.block_nodes[block].push(id);
            states.push((state.clone(), id));
            self.worklist.push_back((id, state));
            id
        })
    }

    /// A node that continues the activation of `predecessor` at `index` in `block`.
    fn create_successor(&self, predecessor: PathNodeId, block: BlockId, index: usize) -> PathNode {
        let predecessor = &self.paths.nodes[predecessor];
        PathNode { block, indices: index..index, is_resumption: false, successors: SmallVec::new(), ..*predecessor }
    }

    fn add_edge(&mut self, from: PathNodeId, to: PathNode, state: State) {
        let to = self.intern_node(to, state);
        self.paths.nodes[from].successors.push(to);
    }

    fn execute_node(&mut self, node: PathNodeId, mut known: KnownValues) {
        let (analyses, function) = (self.paths.analyses, self.paths.analyses.function);
        let PathNode { block, activation, .. } = self.paths.nodes[node];
        let start = self.paths.nodes[node].indices.start;
        for &inst in &function[block].insts[start..] {
            self.paths.nodes[node].indices.end += 1;
            let intrinsic = analyses.coroutine().and_then(|_| analyses.get_coro_intrinsic(inst));
            if intrinsic.is_some_and(Intrinsic::is_suspend) && !self.simplified_results.contains_key(&inst) {
                return self.add_suspend_edges(node, inst, &known);
            }
            if intrinsic == Some(Intrinsic::End) && activation != Activation::Ramp && analyses.is_exiting_coro_end(inst)
            {
                return;
            }
            let store = function.as_store(inst);
            let variable = store.map_or(Value::Inst(inst), |store| store.pointer_operand());
            if function[inst].opcode == Opcode::Phi || !self.variables.contains(variable) {
                continue;
            }
            // Up to LLVM 21, `llvm.coro.end` returned the opposite of `llvm.coro.is_in_ramp`.
            let value = match (store, intrinsic) {
                (Some(store), _) => self.get_value(store.value_operand(), &known),
                (_, Some(Intrinsic::IsInRamp)) => Some(-i128::from(activation == Activation::Ramp)),
                (_, Some(Intrinsic::End)) => Some(-i128::from(activation != Activation::Ramp)),
                (_, Some(Intrinsic::Suspend)) => self.simplified_results.get(&inst).copied(),
                _ => self.evaluate_inst(inst, &known),
            };
            match value {
                Some(value) => known.insert(variable, value),
                None => known.remove(&variable),
            };
        }
        self.add_terminator_edges(node, known);
    }

    fn add_suspend_edges(&mut self, node: PathNodeId, suspend: InstId, known: &KnownValues) {
        let analyses = self.paths.analyses;
        let PathNode { block, activation, .. } = self.paths.nodes[node];
        let index = self.paths.nodes[node].indices.end;
        let is_switch_abi = analyses.get_coro_intrinsic(suspend) == Some(Intrinsic::Suspend);
        // Resuming a coroutine at its final suspend is undefined behaviour.
        let outcomes = [
            (0, Activation::Resume, !analyses.is_final_suspend(suspend)),
            (-1, activation, is_switch_abi),
            (1, Activation::Destroy, is_switch_abi),
        ];
        for (result, activation, _) in outcomes.into_iter().filter(|&(.., is_possible)| is_possible) {
            let mut successor = self.create_successor(node, block, index);
            if result != -1 {
                let activation_start = Some(suspend);
                successor =
                    PathNode { activation, activation_start, unwinding_invoke: None, is_resumption: true, ..successor };
            }
            let mut state = State::from_iter(is_switch_abi.then_some((Value::Inst(suspend), result)));
            append_known_values(&mut state, known, |variable| variable != Value::Inst(suspend));
            self.add_edge(node, successor, state);
        }
    }

    fn add_terminator_edges(&mut self, node: PathNodeId, mut known: KnownValues) {
        let (analyses, function) = (self.paths.analyses, self.paths.analyses.function);
        let block = self.paths.nodes[node].block;
        let Some(terminator) = function.get_terminator(block) else { return };
        let invoke = function.as_invoke(terminator);
        let only_successor =
            analyses.get_constant_successor(block, |condition| self.get_value(condition, &known)).or_else(|| {
                invoke
                    .filter(|_| {
                        analyses.is_call_known_not_to_unwind(terminator) && !analyses.has_async_eh_personality()
                    })?
                    .normal_dest()
            });
        let branch = function.as_cond_br(terminator).filter(|_| only_successor.is_none());
        let successors = only_successor.as_slice();
        let successors = if successors.is_empty() { analyses.cfg().get_successors(block) } else { successors };
        // Values that are local to the block would otherwise be scanned for each successor.
        if successors.len() > 2 && known.len() > MAX_KNOWN_VALUES {
            let mut state = State::new();
            append_known_values(&mut state, &known, |_| true);
            known = state.into_iter().take(MAX_KNOWN_VALUES).collect();
        }
        for &next in successors {
            // A later branch on the same condition goes the same way.
            if let Some(branch) = branch
                && branch.true_successor() != branch.false_successor()
                && self.variables.contains(branch.condition())
            {
                known.insert(branch.condition(), -i128::from(branch.true_successor() == Some(next)));
            }
            let phis = self.variables.get_edge_phis(block, next).iter();
            let mut state: State = phis
                .filter_map(|&(phi, incoming)| Some((Value::Inst(phi), self.get_value(incoming, &known)?)))
                .collect();
            append_known_values(&mut state, &known, |variable| self.variables.is_live_in(next, variable));
            let mut successor = self.create_successor(node, next, 0);
            if invoke.is_some_and(|invoke| invoke.unwind_dest() == Some(next)) {
                successor.unwinding_invoke = Some(terminator);
            }
            self.add_edge(node, successor, state);
        }
    }

    fn get_value(&self, value: Value, known: &KnownValues) -> Option<i128> {
        self.paths.analyses.function.get_constant_int(value).or_else(|| known.get(&value).copied())
    }

    fn evaluate_inst(&self, inst: InstId, known: &KnownValues) -> Option<i128> {
        let (analyses, function) = (self.paths.analyses, self.paths.analyses.function);
        let opcode = function[inst].opcode;
        if let Some(load) = function.as_load(inst) {
            return known.get(&load.pointer_operand()).copied();
        } else if opcode.is_call() {
            return analyses.get_callee_summary(inst)?.returned_constant();
        }
        let get_operand = |index| self.get_value(function.get_operand(inst, index), known);
        let result = match is_foldable(opcode).then_some(opcode)? {
            Opcode::Select => get_operand(if get_operand(0)? != 0 { 1 } else { 2 })?,
            Opcode::And if get_operand(0) == Some(0) || get_operand(1) == Some(0) => 0,
            Opcode::Or if get_operand(0) == Some(-1) || get_operand(1) == Some(-1) => -1,
            Opcode::And => get_operand(0)? & get_operand(1)?,
            Opcode::Or => get_operand(0)? | get_operand(1)?,
            Opcode::Xor => get_operand(0)? ^ get_operand(1)?,
            Opcode::ICmp => {
                let (predicate, lhs, rhs) = (function.as_icmp(inst)?.predicate(), get_operand(0)?, get_operand(1)?);
                // Sign extension preserves the unsigned order.
                let ordering = match is_signed_predicate(predicate) {
                    Some(true) => lhs.cmp(&rhs),
                    _ => lhs.cast_unsigned().cmp(&rhs.cast_unsigned()),
                };
                OrderingSet::from_ordering(ordering).evaluate_predicate(predicate)?.into()
            }
            Opcode::ZExt => {
                let source_type = function.get_type(function.as_cast(inst)?.source()).clone();
                Constant::from_integer(source_type, get_operand(0)?).as_unsigned()?.cast_signed()
            }
            _ => get_operand(0)?,
        };
        Constant::from_integer(function[inst].ty.clone(), result).as_integer()
    }
}

/// Appends the values of the variables that `is_live` accepts, in descending order of variable.
fn append_known_values(state: &mut State, known: &KnownValues, is_live: impl Fn(Value) -> bool) {
    let start = state.len();
    state.extend(known.iter().map(|(&variable, &value)| (variable, value)).filter(|entry| is_live(entry.0)));
    state[start..].sort_unstable_by(|lhs, rhs| rhs.cmp(lhs));
}
