//! Which memory locations of a loop are promoted, and what blocks the others.

mod atomics;
mod candidates;
mod checks;
mod store_speculation;
mod suspends;

use std::rc::Rc;

use irlens_analysis::memory::UnwindVisibility;
use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId, Opcode, Rule, Verdict};
use rustc_hash::FxHashSet;

use super::rules;
use crate::plan::{Blocker, Options, Plan, PlanMode};
use crate::utils::licm::{LicmSkipReason, LoopBody};
pub use candidates::collect_address_insts;
use candidates::{PromotionCandidate, collect_promotion_candidates, has_invariant_address};
pub use checks::{PromotionBlockerKind, PromotionLevel};
use checks::{PromotionConstraint, PromotionDecision, PromotionLegality};
pub use store_speculation::StoreSpeculationHazard;
pub use suspends::SuspendHazard;

/// A candidate's steps and blockers are reported at its first store. Its steps are adjacent.
pub type PromotionPlan = Plan<PromotionStep, PromotionBlocker, PromotionSkipReason>;

pub enum PromotionStep {
    ReplaceLoads(Rc<Promotion>),
    SinkStores(Rc<Promotion>, ExitStores),
}

/// What the steps of one candidate share.
pub struct Promotion {
    /// The loads and stores of the location, in the order of the loop's blocks.
    pub accesses: Rc<[InstId]>,
    /// The access whose pointer operand the new accesses use.
    pub pointer_source: InstId,
    /// The alignment of the load in the preheader. Without that load, the initial value is `poison`.
    pub preheader_load_alignment: Option<u64>,
    /// The kinds of alias metadata that the new accesses inherit from the first store.
    pub aa_metadata_kinds: Vec<&'static str>,
}

pub struct ExitStores {
    pub alignment: u64,
    /// Whether the stores execute only if a store in the loop has executed.
    pub is_conditional: bool,
    /// The exit blocks that get no store.
    pub suspend_exits: Rc<FxHashSet<BlockId>>,
}

pub struct PromotionBlocker {
    pub kind: PromotionBlockerKind,
    /// Whether LLVM declines although this instance is proved safe.
    pub is_safe: bool,
    /// What is promoted despite the candidate's blockers.
    pub level: PromotionLevel,
    /// The loads and stores of the candidate.
    pub accesses: Rc<[InstId]>,
}

pub enum PromotionSkipReason {
    NestTooDeep,
    NoCandidates,
    Licm(LicmSkipReason),
}

impl PromotionStep {
    pub fn promotion(&self) -> &Promotion {
        let (PromotionStep::ReplaceLoads(promotion) | PromotionStep::SinkStores(promotion, _)) = self;
        promotion
    }
}

impl Blocker for PromotionBlocker {
    fn rule(&self) -> &'static Rule {
        use PromotionBlockerKind::*;
        match self.kind {
            Suspend(..) => &rules::SUSPEND,
            Unwind(..) | GuardedBy { may_throw: true, .. } => &rules::MAY_UNWIND,
            NoReturn(_) | GuardedBy { .. } => &rules::MAY_NOT_RETURN,
            MayFault => &rules::MAY_FAULT,
            Conditional(_) => &rules::CONDITIONAL_STORE,
            Read(_) | DuplicateThreadLocalAddress(_) => &rules::ALIASING_READ,
            Write(_) => &rules::ALIASING_WRITE,
            Volatile(_) => &rules::VOLATILE,
            Atomic(_) => &rules::ATOMIC,
            MixedTypes(_) => &rules::MIXED_TYPES,
            Metadata(_) => &rules::METADATA,
            CatchSwitch(_) => &rules::CATCHSWITCH_EXIT,
            AccessLimit | UseLimit(_) => &rules::LIMIT,
        }
    }

    fn verdict(&self) -> Verdict {
        if self.is_safe { Verdict::Conservative } else { Verdict::Required }
    }
}

pub fn plan_loop(analyses: &FunctionAnalyses, loop_id: Loop, options: Options, mode: PlanMode) -> PromotionPlan {
    let body = LoopBody::new(analyses, loop_id);
    // Without hints only suspends and implicit control flow cause findings, so most loops need no planning.
    let is_exhaustive = mode.needs_steps() || mode.is_rule_enabled(&rules::ALIASING_WRITE);
    if !is_exhaustive && body.must_execute.iter_implicit_control_flow().next().is_none() {
        return Plan::default();
    }
    if body.has_too_many_accesses() {
        return if is_exhaustive { plan_oversized_loop(&body) } else { Plan::default() };
    }
    let decisions = check_candidates(&body, is_exhaustive);
    if decisions.is_empty() {
        return Plan::skipped(PromotionSkipReason::NoCandidates);
    }
    if let Some(reason) = body.get_skip_reason(true) {
        return Plan::skipped(PromotionSkipReason::Licm(reason));
    }
    let mut plan = PromotionPlan::default();
    for (candidate, decision) in &decisions {
        let (level, accesses) = (decision.get_level(options.beyond_llvm), candidate.insts().collect::<Rc<[_]>>());
        if level != PromotionLevel::LoadsAndStores {
            plan.blocked.push((candidate.store, create_blockers(decision, level, &accesses)));
        }
        if level == PromotionLevel::Nothing || !mode.needs_steps() {
            continue;
        }
        let promotion = Rc::new(create_promotion(&body, candidate.store, decision, accesses));
        if decision.has_loads {
            plan.steps.push((candidate.store, PromotionStep::ReplaceLoads(promotion.clone())));
        }
        if level == PromotionLevel::LoadsAndStores {
            let exit_stores = create_exit_stores(analyses, candidate, decision);
            plan.steps.push((candidate.store, PromotionStep::SinkStores(promotion, exit_stores)));
        }
    }
    plan
}

/// Reports the access limit at the first store that would have been a candidate.
fn plan_oversized_loop(body: &LoopBody) -> PromotionPlan {
    let is_candidate =
        |&inst: &InstId| body.analyses.function[inst].opcode == Opcode::Store && has_invariant_address(body, inst);
    let Some(store) = body.accesses().iter().map(|access| access.inst).find(is_candidate) else {
        return Plan::skipped(PromotionSkipReason::NoCandidates);
    };
    let (kind, level) = (PromotionBlockerKind::AccessLimit, PromotionLevel::Nothing);
    let blocker = PromotionBlocker { kind, is_safe: false, level, accesses: Rc::new([store]) };
    Plan { blocked: vec![(store, vec![blocker])], ..Plan::default() }
}

/// Unless `is_exhaustive`, omits the candidates whose finding could only be a hint.
fn check_candidates<'b, 'f>(
    body: &'b LoopBody<'_, 'f>,
    is_exhaustive: bool,
) -> Vec<(PromotionCandidate<'b, 'f>, PromotionDecision)> {
    let (analyses, legality) = (body.analyses, PromotionLegality::new(body));
    let is_visible_on_unwind = |store| {
        analyses.function.as_store(store).is_some_and(|store| {
            let object = analyses.get_underlying_object(store.pointer_operand());
            analyses.get_unwind_visibility(object, body.header) != UnwindVisibility::Invisible
        })
    };
    let is_included = |store| is_exhaustive || legality.suspends.first.is_some() || is_visible_on_unwind(store);
    let check = |candidate| legality.check_candidate(&candidate, is_exhaustive).map(|decision| (candidate, decision));
    collect_promotion_candidates(body, is_included).into_iter().filter_map(check).collect()
}

fn create_blockers(
    decision: &PromotionDecision,
    level: PromotionLevel,
    accesses: &Rc<[InstId]>,
) -> Vec<PromotionBlocker> {
    let promotes_more_beyond_llvm = decision.get_level(true) > level;
    let create_blocker = |&PromotionConstraint { kind, llvm_level, proved_level }| {
        let is_safe =
            proved_level == PromotionLevel::LoadsAndStores || (proved_level > llvm_level && promotes_more_beyond_llvm);
        PromotionBlocker { kind, is_safe, level, accesses: accesses.clone() }
    };
    decision.constraints.iter().map(create_blocker).collect()
}

fn create_promotion(body: &LoopBody, store: InstId, decision: &PromotionDecision, accesses: Rc<[InstId]>) -> Promotion {
    let function = body.analyses.function;
    let needs_load = decision.has_loads || !(decision.is_always_stored || decision.needs_flag());
    let valid_kinds: &[_] = match (decision.is_always_accessed, body.has_noalias_scope_decl()) {
        (false, _) => &[],
        (true, true) => &["tbaa"],
        (true, false) => &["tbaa", "alias.scope", "noalias"],
    };
    let is_common = |kind: &&str| {
        accesses.iter().all(|&inst| function.get_metadata(inst, kind) == function.get_metadata(store, kind))
    };
    Promotion {
        pointer_source: decision.pointer_source,
        preheader_load_alignment: decision.entry_alignment.filter(|_| needs_load),
        aa_metadata_kinds: valid_kinds.iter().copied().filter(is_common).collect(),
        accesses,
    }
}

fn create_exit_stores(
    analyses: &FunctionAnalyses,
    candidate: &PromotionCandidate,
    decision: &PromotionDecision,
) -> ExitStores {
    // If the location cannot be loaded in the preheader, only a store that has executed guarantees an alignment.
    let stores = candidate.insts().filter(|&inst| analyses.function[inst].opcode == Opcode::Store);
    let alignment = decision.entry_alignment.or_else(|| stores.map(|store| analyses.get_access_alignment(store)).min());
    ExitStores {
        alignment: alignment.unwrap_or(1),
        is_conditional: decision.needs_flag(),
        suspend_exits: decision.suspend_exits.clone(),
    }
}
