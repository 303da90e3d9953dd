//! Applies the steps of `promote-alloca` plans.

mod debug_info;

use irlens_analysis::InstructionOrder;
use irlens_ir::{InstId, Keyword, Opcode, StoreInst, Symbol, TextEdit, Type, Value};
use irlens_rewrite::{CallOptions, Callee, InsertPosition, Rewriter, SsaUpdater, derive_name};
use rustc_hash::FxHashSet;

use self::debug_info::{convert_debug_declare_to_values, find_debug_declares};
use super::legality::PromoteAllocaStep;

/// Promotes allocas in rounds. Dead instructions are erased after the last round, in one pass over each block.
pub struct AllocaPromoter {
    /// The order before the first round. Promotion does not reorder accesses.
    order: InstructionOrder,
    selected_allocas: FxHashSet<InstId>,
    dead_insts: FxHashSet<InstId>,
    assumptions: Vec<InstId>,
}

impl AllocaPromoter {
    pub fn new(rewriter: &Rewriter, selected_allocas: &[InstId]) -> Self {
        AllocaPromoter {
            order: InstructionOrder::new(rewriter),
            selected_allocas: selected_allocas.iter().copied().collect(),
            dead_insts: FxHashSet::default(),
            assumptions: Vec::new(),
        }
    }

    pub fn is_dead(&self, inst: InstId) -> bool {
        self.dead_insts.contains(&inst)
    }

    /// Returns the selected allocas whose address was stored to a promoted one. They must be planned again.
    pub fn apply_steps(&mut self, rewriter: &mut Rewriter, mut steps: Vec<PromoteAllocaStep>) -> Vec<InstId> {
        for step in &mut steps {
            step.accesses.sort_unstable_by_key(|&access| (rewriter[access].block, self.order.get_index(access)));
            self.assumptions.extend(&step.assumptions);
        }
        self.dead_insts.extend(promote_allocas(rewriter, &steps));

        let stores = steps.iter().flat_map(|step| &step.accesses).filter_map(|&access| rewriter.as_store(access));
        let stored_insts = stores.filter_map(|store| store.value_operand().as_inst());
        // The stored value may be a cast or a `getelementptr` of the alloca.
        let mut allocas: Vec<InstId> =
            stored_insts.flat_map(|inst| [Some(inst), rewriter.get_operand(inst, 0).as_inst()]).flatten().collect();
        allocas.retain(|&alloca| self.selected_allocas.contains(&alloca) && !self.is_dead(alloca));
        allocas.sort_unstable();
        allocas.dedup();
        allocas
    }

    pub fn erase_dead_insts(self, rewriter: &mut Rewriter) {
        self.assumptions.into_iter().for_each(|assumption| drop_assume_bundles(rewriter, assumption, &self.dead_insts));
        rewriter.erase_insts(&self.dead_insts.into_iter().collect::<Vec<_>>());
    }
}

/// Returns the instructions that become dead.
fn promote_allocas(rewriter: &mut Rewriter, steps: &[PromoteAllocaStep]) -> Vec<InstId> {
    let phis: Vec<_> = steps.iter().map(|step| forward_stores(rewriter, step)).collect();
    rewriter.simplify_phis_with(&phis.concat(), Rewriter::simplify_phi);
    let mut dead_insts = Vec::new();
    for (step, phis) in steps.iter().zip(&phis) {
        for declare in find_debug_declares(rewriter, step.alloca) {
            convert_debug_declare_to_values(rewriter, declare, step, phis);
            dead_insts.push(declare);
        }
        dead_insts.extend(step.accesses.iter().chain(&step.markers).chain([&step.alloca]));
    }
    dead_insts
}

/// Replaces the uses of each load with the reaching stored value. Returns the inserted phis.
fn forward_stores(rewriter: &mut Rewriter, step: &PromoteAllocaStep) -> Vec<InstId> {
    let name = derive_name(rewriter, Value::Inst(step.alloca), "");
    let mut updater = SsaUpdater::new(step.value_type.clone(), &name);
    let stores: Vec<_> =
        step.accesses.iter().copied().filter(|&access| rewriter[access].opcode == Opcode::Store).collect();
    rewriter.materialize_thread_dependent_stores(&stores);
    for store in stores.into_iter().filter_map(|store| rewriter.as_store(store)) {
        updater.add_available_value(store.inst().block, store.value_operand());
    }
    let mut last_store = None;
    for &access in &step.accesses {
        let block = rewriter[access].block;
        if rewriter[access].opcode == Opcode::Store {
            last_store = Some(access);
            continue;
        }
        let local_store =
            last_store.and_then(|store| rewriter.as_store(store)).filter(|store| store.inst().block == block);
        let value = local_store
            .map(StoreInst::value_operand)
            .unwrap_or_else(|| updater.get_value_at_block_start(rewriter, block));
        convert_nonnull_to_assume(rewriter, access, value);
        rewriter.replace_all_uses(Value::Inst(access), value);
    }
    let phis = updater.get_inserted_phis(rewriter);
    for (index, &phi) in phis.iter().enumerate() {
        rewriter.set_name(Value::Inst(phi), &format!("{name}.{index}"));
    }
    phis
}

/// Preserves `!nonnull` with `!noundef` on `load` as an `llvm.assume`, unless that adds no information about `value`.
fn convert_nonnull_to_assume(rewriter: &mut Rewriter, load: InstId, value: Value) {
    let is_redundant = match value {
        Value::Inst(inst) => rewriter[inst].opcode == Opcode::Alloca,
        Value::Arg(arg) => {
            rewriter.signature().attributes.get_param_attrs(arg.as_u32() as usize).has_attribute(Keyword::Nonnull)
        }
        _ => true,
    };
    if is_redundant || !["nonnull", "noundef"].iter().all(|name| rewriter.get_metadata(load, name).is_some()) {
        return;
    }
    if !rewriter.is_defined(&Symbol::Global("llvm.assume".into())) {
        rewriter.add_item("declare void @llvm.assume(i1)");
    }
    let (name, ty) = (derive_name(rewriter, Value::Inst(load), ".nonnull"), rewriter[load].ty.clone());
    let condition = rewriter.builder(InsertPosition::After(load)).create_is_not_null((ty, value), &name);
    let mut builder = rewriter.builder(InsertPosition::After(condition));
    builder.create_call(&Type::Void, Callee::Named("llvm.assume"), &[condition.into()], CallOptions::default(), "");
}

/// Replaces each operand bundle of `assumption` that uses one of `dead_insts` with `"ignore"()`.
fn drop_assume_bundles(rewriter: &mut Rewriter, assumption: InstId, dead_insts: &FxHashSet<InstId>) {
    let is_dead =
        |index: usize| rewriter.get_operand(assumption, index).as_inst().is_some_and(|inst| dead_insts.contains(&inst));
    let bundles = rewriter[assumption].call().map_or(&[][..], |call| &call.bundles);
    let dead_bundles = bundles.iter().filter(|bundle| bundle.operands.clone().any(is_dead));
    let edits = dead_bundles.map(|bundle| TextEdit { span: bundle.span, text: b"\"ignore\"()".to_vec() }).collect();
    rewriter.edit_text(assumption, edits);
}
