//! Inserts reloads and rematerializations in a clone, whose new entry block bypasses many definitions.

use cranelift_entity::EntitySet;
use irlens_analysis::Use;
use irlens_analysis::control_flow::ReachableSet;
use irlens_analysis::coroutine::{FieldRole, Intrinsic};
use irlens_ir::{BlockId, InstId, Opcode, Operand, Value};
use irlens_rewrite::{InsertPosition, Rewriter, SsaUpdater, derive_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::abort_split;
use super::control_flow::get_first_insertion_point;
use super::frame_type::create_pointer_cast;
use super::lower::LoweredCoroutine;
use crate::passes::split_coroutine::legality::SplitFailure;
use irlens_analysis::value::is_thread_dependent_constant;

/// The number of values that may be materialized in addition to one for each operand. A chain of arithmetic across many
/// suspends is rematerialized after each, so the result can be quadratic in the size of the coroutine.
const MAX_EXTRA_MATERIALIZATIONS: usize = 50_000;

struct Reloader<'a, 'l, 'f> {
    lowered: &'a LoweredCoroutine<'l, 'f>,
    frame_pointer: Value,
    entry: BlockId,
    after_release: ReachableSet,
    /// For each spill that is needed after a release: its value in SSA form, starting from a load in `entry`.
    preloaded: FxHashMap<Value, SsaUpdater>,
    /// Maps each replacement value to the original one.
    originals: FxHashMap<Value, Value>,
    /// The allocas and field addresses, which can be hoisted to the entry block.
    movable: FxHashSet<InstId>,
    /// The subset of `movable` that must be hoisted.
    needed_in_entry: FxHashSet<InstId>,
    materialized: FxHashMap<(BlockId, Value), Value>,
    /// Each block's original first insertion point. Values are materialized there, before the block may free the frame.
    insertion_points: FxHashMap<BlockId, Option<InstId>>,
}

/// The live values and the dead code of a clone.
struct CloneLiveness {
    /// The uses that their value's definition no longer dominates.
    undominated_uses: Vec<Use>,
    dead: Vec<InstId>,
    unreachable: Vec<BlockId>,
    /// The code in which the frame may be freed, or in use by another thread.
    after_release: ReachableSet,
}

impl CloneLiveness {
    /// The frame `pointer` is always live.
    fn new(rewriter: &Rewriter, lowered: &LoweredCoroutine, handle: Value, pointer: Value) -> CloneLiveness {
        let analyses = rewriter.analyses();
        let is_reachable = |block| analyses.cfg().is_reachable(block);
        let iter_operand_uses = |user: InstId| {
            let uses = (0..rewriter.get_operands(user).len()).map(move |index| Use { user, index });
            uses.filter(|used| is_reachable(used.get_block(rewriter)))
        };
        let (reachable, unreachable): (Vec<BlockId>, _) =
            rewriter.layout.iter().partition(|&&block| is_reachable(block));
        let insts = || reachable.iter().flat_map(|&block| rewriter[block].insts.iter().copied());

        let is_root = |&inst: &InstId| !rewriter[inst].is_debug() && !analyses.would_be_trivially_dead(inst);
        let mut worklist: Vec<_> = insts().filter(is_root).chain(pointer.as_inst()).collect();
        let mut live = EntitySet::with_capacity(rewriter.insts.len());
        while let Some(inst) = worklist.pop() {
            if live.insert(inst) {
                worklist.extend(
                    iter_operand_uses(inst).filter_map(|used| rewriter.get_operand(inst, used.index).as_inst()),
                );
            }
        }
        let is_undominated = |&used: &Use| match rewriter.get_operand(used.user, used.index) {
            Value::Arg(arg) => lowered.analyses.function.args.is_valid(arg),
            Value::Inst(def) => !is_reachable(rewriter[def].block) || !analyses.def_dominates_use(def, used),
            _ => false,
        };
        let may_free_frame = |&inst: &InstId| {
            let is_handle = |argument: &Operand| argument.value == handle;
            analyses.get_coro_intrinsic(inst) == Some(Intrinsic::Free)
                || rewriter.get_call_arguments(inst).iter().any(is_handle) && analyses.get_effects(inst).may_write
        };
        let index_stores = lowered.index_stores.iter().copied().filter(|&store| is_reachable(rewriter[store].block));
        let releases: Vec<_> = insts().filter(may_free_frame).chain(index_stores).collect();
        CloneLiveness {
            after_release: ReachableSet::new(&analyses, &releases),
            undominated_uses: insts()
                .filter(|&inst| live.contains(inst))
                .flat_map(iter_operand_uses)
                .filter(is_undominated)
                .collect(),
            dead: insts().filter(|&inst| !live.contains(inst) && !rewriter[inst].is_debug()).collect(),
            unreachable,
        }
    }
}

/// Materializes each value whose definition no longer dominates its use, and erases unreachable and dead code.
pub fn insert_reloads(
    rewriter: &mut Rewriter,
    lowered: &LoweredCoroutine,
    entry: BlockId,
    handle: Value,
    pointer: Value,
) {
    let CloneLiveness { undominated_uses, mut dead, unreachable, after_release } =
        CloneLiveness::new(rewriter, lowered, handle, pointer);
    let replaced =
        lowered.frame_data.spills.iter().map(|spill| (rewriter.resolve_replacements(spill.value), spill.value));
    let originals =
        replaced.chain(lowered.originals.iter().map(|(&new, &old)| (Value::Inst(new), Value::Inst(old)))).collect();
    let is_static =
        |&inst: &InstId| rewriter.get_operands(inst).iter().all(|count| rewriter.get_constant(count.value).is_some());
    let allocas = lowered.frame_data.allocas.iter().map(|alloca_info| alloca_info.alloca).filter(is_static);
    let movable: Vec<_> = allocas.chain(lowered.addresses.iter().copied()).collect();
    let mut reloader = Reloader {
        lowered,
        frame_pointer: pointer,
        entry,
        after_release,
        preloaded: FxHashMap::default(),
        originals,
        movable: movable.iter().copied().collect(),
        needed_in_entry: FxHashSet::default(),
        materialized: FxHashMap::default(),
        insertion_points: FxHashMap::default(),
    };
    // Rematerialization reads the original operands, so they are replaced only after all values are materialized.
    let (limit, mut materialized) =
        (rewriter.operand_pool.len() + MAX_EXTRA_MATERIALIZATIONS, Vec::with_capacity(undominated_uses.len()));
    for used in &undominated_uses {
        materialized.push(reloader.materialize_value(
            rewriter,
            used.get_block(rewriter),
            rewriter.get_operand(used.user, used.index),
        ));
        if reloader.materialized.len() > limit {
            return abort_split(rewriter, SplitFailure::RematerializationLimit);
        }
    }
    undominated_uses
        .iter()
        .zip(materialized)
        .for_each(|(used, value)| rewriter.set_operand(used.user, used.index, value));

    // A typed address is a cast of the address before it.
    let mut hoisted: Vec<_> = Vec::new();
    for inst in movable.into_iter().rev() {
        if reloader.needed_in_entry.contains(&inst) {
            reloader.needed_in_entry.extend(rewriter.get_operand(inst, 0).as_inst());
            hoisted.push(inst);
        }
    }
    hoisted.reverse();
    rewriter.move_insts(&hoisted, InsertPosition::End(entry));
    dead.retain(|inst| !reloader.needed_in_entry.contains(inst));
    rewriter.erase_insts(&dead);
    rewriter.erase_blocks(&unreachable);

    // A `blockaddress` refers to a block of the ramp, even if it was stored and reloaded.
    if let Some(&block) = rewriter.layout.iter().find(|&&block| rewriter.is_address_taken(block)) {
        abort_split(rewriter, SplitFailure::AddressTakenBlock(block));
    }
}

impl Reloader<'_, '_, '_> {
    /// Makes `target` available at the start of `block`, by reloading it or by rematerializing it from reloads.
    fn materialize_value(&mut self, rewriter: &mut Rewriter, block: BlockId, target: Value) -> Value {
        let mut worklist = vec![target];
        while let Some(&value) = worklist.last() {
            let original = self.originals.get(&value).copied().unwrap_or(value);
            let materialized = match value {
                _ if self.materialized.contains_key(&(block, value)) => self.materialized[&(block, value)],
                Value::Const(_) | Value::Block(_) => value,
                Value::Arg(arg) if !self.lowered.analyses.function.args.is_valid(arg) => value,
                Value::Inst(inst) if self.movable.contains(&inst) => {
                    self.needed_in_entry.insert(inst);
                    value
                }
                _ if self.lowered.frame_data.get_spill(original).is_some() => {
                    self.reload_spill(rewriter, block, value, original)
                }
                Value::Inst(inst) if self.is_rematerialized(original) => {
                    let operands = rewriter.get_operands(inst).iter().map(|operand| operand.value);
                    let count = worklist.len();
                    worklist.extend(operands.filter(|&operand| !self.materialized.contains_key(&(block, operand))));
                    if worklist.len() > count {
                        continue;
                    }
                    self.rematerialize_inst(rewriter, block, inst)
                }
                _ => self.report_unavailable_value(rewriter, value, original),
            };
            self.materialized.insert((block, value), materialized);
            worklist.pop();
        }
        self.materialized[&(block, target)]
    }

    fn is_rematerialized(&self, original: Value) -> bool {
        let analyses = self.lowered.analyses;
        original
            .as_inst()
            .is_some_and(|inst| analyses.function.insts.is_valid(inst) && analyses.is_rematerialized(inst))
    }

    fn get_insert_position(&mut self, rewriter: &mut Rewriter, block: BlockId) -> InsertPosition {
        self.insertion_points
            .entry(block)
            .or_insert_with(|| get_first_insertion_point(rewriter, block))
            .map_or(InsertPosition::End(block), InsertPosition::Before)
    }

    fn reload_spill(&mut self, rewriter: &mut Rewriter, block: BlockId, value: Value, original: Value) -> Value {
        let (frame, ty) = (&self.lowered.frame, rewriter.get_type(value).clone());
        // Only a zero-sized value has no field.
        let Some(field) = frame.get_value_field(original) else { return rewriter.intern_undef(ty) };
        let (position, name) = (self.get_insert_position(rewriter, block), derive_name(rewriter, value, ".reload"));
        if frame.layout.fields[field].role == FieldRole::Byval {
            let address = frame.create_field_address(rewriter, position, self.frame_pointer, field, &name);
            return create_pointer_cast(rewriter, position, address, &ty, &name);
        }
        if !self.after_release.contains_block_start(block) {
            return Value::Inst(frame.create_load(rewriter, position, self.frame_pointer, field, &name));
        }
        let updater = self.preloaded.entry(value).or_insert_with(|| {
            let mut updater = SsaUpdater::new(ty, &name);
            updater.add_available_value(
                self.entry,
                Value::Inst(frame.create_load(
                    rewriter,
                    InsertPosition::End(self.entry),
                    self.frame_pointer,
                    field,
                    &name,
                )),
            );
            if let Some(inst) = value.as_inst() {
                // An `invoke` defines its result in the normal destination, which has a single predecessor after
                // spilling.
                let block = rewriter[inst].block;
                let destination =
                    rewriter.iter_successors(block).next().filter(|_| rewriter[inst].opcode == Opcode::Invoke);
                updater.add_available_value(destination.unwrap_or(block), value);
            }
            updater
        });
        updater.get_value_at_block_start(rewriter, block)
    }

    fn rematerialize_inst(&mut self, rewriter: &mut Rewriter, block: BlockId, inst: InstId) -> Value {
        let operands: Vec<_> =
            rewriter.get_operands(inst).iter().map(|operand| self.materialized[&(block, operand.value)]).collect();
        if operands.iter().any(|&operand| is_thread_dependent_constant(rewriter, operand)) {
            abort_split(rewriter, SplitFailure::ThreadDependentRematerialization(inst));
        }
        if let (Opcode::Phi, [only, ..]) = (rewriter[inst].opcode, &operands[..]) {
            return *only;
        }
        let position = self.get_insert_position(rewriter, block);
        let copy = rewriter.clone_to(inst, position);
        operands.into_iter().enumerate().for_each(|(index, value)| rewriter.set_operand(copy, index, value));
        Value::Inst(copy)
    }

    fn report_unavailable_value(&self, rewriter: &mut Rewriter, value: Value, original: Value) -> Value {
        // The id of an inlined coroutine is no longer relevant to the `llvm.coro.free` that uses it.
        let analyses = self.lowered.analyses;
        let is_original = |&inst: &InstId| analyses.function.insts.is_valid(inst);
        if original.as_inst().filter(is_original).and_then(|inst| analyses.get_coro_intrinsic(inst))
            != Some(Intrinsic::Id)
        {
            abort_split(rewriter, SplitFailure::UnavailableValue(value));
        }
        rewriter.intern_poison(rewriter.get_type(value).clone())
    }
}
