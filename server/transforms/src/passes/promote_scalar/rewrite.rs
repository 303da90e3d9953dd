//! Replaces the loads and stores of a promoted location by SSA values.

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId, Opcode, Type, Value, is_numbered};
use irlens_rewrite::{AccessOptions, InsertPosition, Rewriter, SsaUpdater, derive_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::legality::{ExitStores, Promotion, PromotionPlan, PromotionStep, collect_address_insts};
use crate::utils::licm::LoopBody;

/// Applies the plans of one round.
#[derive(Default)]
pub struct LoopPromoter {
    /// Each exit store that must execute only if its flag is true. Their blocks are split last, because every new edge
    /// invalidates the dominator tree.
    conditional_stores: FxHashMap<InstId, Value>,
    /// The headers of the loops that got a conditional store, or in which a load was replaced by a loop-invariant value
    /// that may be part of an address, and of the loops that contain them.
    headers_to_revisit: FxHashSet<BlockId>,
}

impl LoopPromoter {
    /// Whether one of `accesses` is a conditional store that still looks unconditional, because it is not guarded yet.
    /// Its candidate is deferred to the next round.
    fn has_pending_conditional_store(&self, accesses: &[InstId]) -> bool {
        accesses.iter().any(|inst| self.conditional_stores.contains_key(inst))
    }

    /// The first store of each candidate of `plan`, promoted or blocked, that is not deferred to the next round.
    pub fn iter_ready_candidates(&self, plan: &PromotionPlan) -> impl Iterator<Item = InstId> {
        let promoted = plan.steps.iter().map(|(store, step)| (*store, &step.promotion().accesses));
        let blocked = plan.blocked.iter().filter_map(|(store, blockers)| Some((*store, &blockers.first()?.accesses)));
        promoted
            .chain(blocked)
            .filter(|(_, accesses)| !self.has_pending_conditional_store(accesses))
            .map(|(store, _)| store)
    }

    pub fn apply_plan(
        &mut self,
        rewriter: &mut Rewriter,
        analyses: &FunctionAnalyses,
        loop_id: Loop,
        plan: &PromotionPlan,
    ) {
        let body = LoopBody::new(analyses, loop_id);
        for steps in plan.steps.chunk_by(|lhs, rhs| lhs.0 == rhs.0) {
            let (store, promotion) = (steps[0].0, steps[0].1.promotion());
            let exit_stores = steps.iter().find_map(|(_, step)| match step {
                PromotionStep::SinkStores(_, exit_stores) => Some(exit_stores),
                PromotionStep::ReplaceLoads(_) => None,
            });
            if !self.has_pending_conditional_store(&promotion.accesses) {
                self.promote_location(rewriter, &body, store, promotion, exit_stores);
            }
        }
    }

    /// Without `exit_stores`, only the loads are replaced.
    fn promote_location(
        &mut self,
        rewriter: &mut Rewriter,
        body: &LoopBody,
        first_store: InstId,
        promotion: &Promotion,
        exit_stores: Option<&ExitStores>,
    ) {
        let (analyses, loops) = (body.analyses, body.analyses.loop_info());
        let Some(preheader) = body.find_preheader(rewriter) else { return };
        let Some(address) = analyses.function.get_pointer_operand(promotion.pointer_source) else { return };
        let Some(access) = PromotedAccess::new(rewriter, analyses, first_store, promotion) else { return };
        let (loads, stores): (Vec<InstId>, Vec<InstId>) =
            promotion.accesses.iter().partition(|&&inst| rewriter[inst].opcode == Opcode::Load);
        hoist_address(rewriter, body, address.value, preheader);

        let preheader_load = promotion
            .preheader_load_alignment
            .map(|alignment| access.insert_preheader_load(rewriter, preheader, alignment));
        let initial_value = preheader_load.map_or_else(|| rewriter.intern_poison(access.ty.clone()), Value::Inst);
        let name = loads.iter().map(|&load| &rewriter[load].name.text).find(|name| !is_numbered(name)).cloned();
        let mut updater = SsaUpdater::new(access.ty.clone(), name.as_deref().unwrap_or_default());
        updater.add_available_value(preheader, initial_value);
        rewriter.materialize_thread_dependent_stores(&stores);
        for store in stores.iter().filter_map(|&store| rewriter.as_store(store)) {
            updater.add_available_value(store.inst().block, store.value_operand());
        }

        if let Some(&ExitStores { alignment, is_conditional, ref suspend_exits }) = exit_stores {
            let mut flag = is_conditional.then(|| access.create_stored_flag(rewriter, preheader, &stores));
            for exit in loops.get_unique_exit_blocks(analyses.cfg(), body.loop_id) {
                if !suspend_exits.contains(&exit) {
                    let final_value = updater.get_value_at_block_start(rewriter, exit);
                    let store = access.insert_exit_store(rewriter, exit, final_value, alignment);
                    self.conditional_stores
                        .extend(flag.as_mut().map(|flag| (store, flag.get_value_at_block_start(rewriter, exit))));
                }
            }
        }

        replace_loads(rewriter, &promotion.accesses, &mut updater);
        let is_now_invariant = |&load: &InstId| {
            let replacement = rewriter.resolve_replacements(Value::Inst(load)).as_inst();
            replacement.is_none_or(|inst| !body.contains_block(rewriter[inst].block))
        };
        if exit_stores.is_some_and(|stores| stores.is_conditional) || loads.iter().any(is_now_invariant) {
            let nest = std::iter::successors(Some(body.loop_id), |&inner| loops.get_parent_loop(inner));
            self.headers_to_revisit.extend(nest.map(|loop_id| loops.get_header(loop_id)));
        }

        let replaced = if exit_stores.is_some() { &promotion.accesses[..] } else { &loads[..] };
        let addresses: Vec<_> = replaced
            .iter()
            .filter_map(|&inst| collect_address_insts(body, analyses.function.get_pointer_operand(inst)?.value))
            .collect();
        rewriter.erase_insts(replaced);
        for inst in preheader_load.into_iter().chain(addresses.into_iter().flat_map(|insts| insts.into_iter().rev())) {
            if rewriter.iter_uses(Value::Inst(inst)).next().is_none() {
                rewriter.erase_inst(inst);
            }
        }
    }

    /// Moves each conditional store to a block of its own. Returns the headers of the loops that need another round.
    pub fn guard_conditional_stores(self, rewriter: &mut Rewriter) -> FxHashSet<BlockId> {
        let mut conditional_stores: Vec<_> = self.conditional_stores.into_iter().collect();
        conditional_stores.sort_unstable();
        for (store, flag) in conditional_stores {
            let exit = rewriter[store].block;
            let Some(&next) = rewriter[exit].insts.iter().skip_while(|&&inst| inst != store).nth(1) else { continue };
            let [store_name, rest_name] =
                [".store", ".rest"].map(|suffix| derive_name(rewriter, Value::Block(exit), suffix));
            let rest = rewriter.split_block(next, &rest_name);
            let store_block = rewriter.split_block(store, &store_name);
            rewriter.get_terminator(exit).into_iter().for_each(|jump| rewriter.erase_inst(jump));
            let condition = rewriter.resolve_replacements(flag);
            rewriter.builder(InsertPosition::End(exit)).create_cond_br(condition, store_block, rest);
        }
        self.headers_to_revisit
    }
}

/// Replaces each load of `accesses` by the last value stored in its block, or else by the value from `updater`.
fn replace_loads(rewriter: &mut Rewriter, accesses: &[InstId], updater: &mut SsaUpdater) {
    let mut last_store = None;
    for &inst in accesses {
        let block = rewriter[inst].block;
        if let Some(store) = rewriter.as_store(inst) {
            last_store = Some((block, store.value_operand()));
            continue;
        }
        let replacement = match last_store {
            Some((store_block, value)) if store_block == block => rewriter.resolve_replacements(value),
            _ => updater.get_value_at_block_start(rewriter, block),
        };
        rewriter.replace_all_uses(Value::Inst(inst), replacement);
    }
    rewriter.remove_trivial_phis(&updater.get_inserted_phis(rewriter));
}

fn hoist_address(rewriter: &mut Rewriter, body: &LoopBody, pointer: Value, preheader: BlockId) {
    let mut insts = collect_address_insts(body, pointer).unwrap_or_default();
    // Promoting another location may have hoisted some of them already.
    insts.retain(|&inst| body.contains_block(rewriter[inst].block));
    rewriter.move_insts(&insts, InsertPosition::End(preheader));
    insts.into_iter().for_each(|inst| rewriter.drop_ub_implying_attrs_and_metadata(inst));
}

/// The operands and metadata of the preheader load and the exit stores.
struct PromotedAccess<'a> {
    ty: &'a Type,
    pointer: Value,
    /// The type of the pointer operand. With typed pointers it differs from the result type of an alloca.
    pointer_type: Type,
    /// The prefix of the new values' names. If it is empty, they are named after `pointer`.
    base_name: String,
    /// The store in the loop whose ordering and metadata the new accesses inherit.
    original_store: InstId,
    aa_metadata_kinds: &'a [&'static str],
}

impl<'a> PromotedAccess<'a> {
    fn new(
        rewriter: &Rewriter,
        analyses: &'a FunctionAnalyses,
        original_store: InstId,
        promotion: &'a Promotion,
    ) -> Option<Self> {
        let address = rewriter.get_pointer_operand(promotion.pointer_source)?;
        let object = analyses.get_underlying_object(analyses.function.as_store(original_store)?.pointer_operand());
        let global_name = rewriter.get_constant(address.value).and(object.as_global()).map(|global| &global.name);
        let base_name = global_name.filter(|name| !is_numbered(name) && !name.starts_with('"'));
        Some(PromotedAccess {
            ty: analyses.get_accessed_type(original_store)?,
            pointer: address.value,
            pointer_type: address.ty.clone(),
            base_name: base_name.map(ToString::to_string).unwrap_or_default(),
            original_store,
            aa_metadata_kinds: &promotion.aa_metadata_kinds,
        })
    }

    fn derive_name(&self, rewriter: &Rewriter, suffix: &str) -> String {
        if self.base_name.is_empty() {
            derive_name(rewriter, self.pointer, suffix)
        } else {
            format!("{}{suffix}", self.base_name)
        }
    }

    fn insert_preheader_load(&self, rewriter: &mut Rewriter, preheader: BlockId, alignment: u64) -> InstId {
        let (pointer, options) =
            ((self.pointer_type.clone(), self.pointer), self.get_access_options(rewriter, alignment));
        let name = self.derive_name(rewriter, ".promoted");
        let load = rewriter.builder(InsertPosition::End(preheader)).create_load(self.ty, pointer, options, &name);
        rewriter.copy_required_attachments(self.original_store, load);
        rewriter.copy_attachments(self.original_store, load, |name| self.aa_metadata_kinds.contains(&name));
        load
    }

    fn insert_exit_store(&self, rewriter: &mut Rewriter, exit: BlockId, value: Value, alignment: u64) -> InstId {
        let (pointer, options) =
            ((self.pointer_type.clone(), self.pointer), self.get_access_options(rewriter, alignment));
        let store =
            rewriter.builder(InsertPosition::Start(exit)).create_store((self.ty.clone(), value), pointer, options);
        rewriter.copy_required_attachments(self.original_store, store);
        rewriter.copy_attachments(self.original_store, store, |name| {
            name == "dbg" || self.aa_metadata_kinds.contains(&name)
        });
        store
    }

    /// An atomic access gets the system synchronization scope, which is correct for any original scope.
    fn get_access_options(&self, rewriter: &Rewriter, alignment: u64) -> AccessOptions {
        let ordering = rewriter[self.original_store].access().map(|access| access.ordering).unwrap_or_default();
        AccessOptions { align: Some(alignment), ordering }
    }

    /// The `i1` variable that records whether one of `stores` has executed.
    fn create_stored_flag(&self, rewriter: &mut Rewriter, preheader: BlockId, stores: &[InstId]) -> SsaUpdater {
        let mut flag = SsaUpdater::new(Type::I1, &self.derive_name(rewriter, ".stored"));
        let [false_value, true_value] = [0, 1].map(|bit| rewriter.intern_constant_int(Type::I1, bit));
        flag.add_available_value(preheader, false_value);
        stores.iter().for_each(|&store| flag.add_available_value(rewriter[store].block, true_value));
        flag
    }
}
