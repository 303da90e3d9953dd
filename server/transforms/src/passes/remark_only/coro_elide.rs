//! `coro-elide`: frames of inlined coroutines that stay on the heap.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::Intrinsic;
use irlens_ir::{BlockId, InstId, Opcode, Rule, Value, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules;
use crate::pass_manager::Pass;
use crate::plan::{Blocker, Options, Plan, PlanMode, Site, TransformInfo};
use crate::remarks::{OperandFormatter, PlanOf, Remark, RemarkRenderer};

/// The index of the destroy function for `llvm.coro.subfn.addr`.
const DESTROY_INDEX: i128 = 1;
/// The argument of `llvm.coro.id` that is the coroutine itself.
const CORO_ID_COROUTINE_ARGUMENT: usize = 2;
/// The argument of `llvm.coro.id` that `coro-split` sets to the table of resume functions.
const CORO_ID_INFO_ARGUMENT: usize = 3;
/// Each frame may need a search of the whole function. Frames beyond this limit are explained only in a hover.
const MAX_SEARCHED_BLOCKS: usize = 2_000_000;

pub struct CoroElide;

pub struct CoroElideBlocker {
    kind: CoroElideBlockerKind,
    /// A user that may capture the handle.
    capture: Option<InstId>,
}

enum CoroElideBlockerKind {
    /// `exit` is a `ret` that is reachable without a destroy. It is `None` only if there is no destroy at all.
    MissingDestroy { exit: Option<InstId> },
    /// Both the unwind `exit` and `user`, a user of the handle, are reachable without a destroy.
    HandleEscapes { exit: InstId, user: InstId },
}

pub enum CoroElideSkipReason {
    NotBlocked,
}

impl Blocker for CoroElideBlocker {
    fn rule(&self) -> &'static Rule {
        match self.kind {
            CoroElideBlockerKind::MissingDestroy { .. } => &rules::CORO_ELIDE_MISSING_DESTROY,
            CoroElideBlockerKind::HandleEscapes { .. } => &rules::CORO_ELIDE_HANDLE_ESCAPES,
        }
    }

    fn verdict(&self) -> Verdict {
        if self.capture.is_none() { Verdict::Conservative } else { Verdict::Required }
    }
}

impl Pass for CoroElide {
    const INFO: &'static TransformInfo = &TransformInfo {
        id: "coro-elide",
        title: "Coroutine elision",
        llvm_pass: "coro-elide",
        rules: &[&rules::CORO_ELIDE_HANDLE_ESCAPES, &rules::CORO_ELIDE_MISSING_DESTROY],
    };

    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site> {
        let sites = analyses.iter_coro_calls(Intrinsic::Begin).filter_map(|begin| Self::find_site_at(analyses, begin));
        sites.take(MAX_SEARCHED_BLOCKS.div_ceil(analyses.function.layout.len().max(1))).collect()
    }

    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        is_inlined_begin(analyses, inst).then_some(Site::Inst(inst))
    }

    fn plan_site(analyses: &FunctionAnalyses, site: Site, _: Options, _: PlanMode) -> PlanOf<Self> {
        let Site::Inst(begin) = site else { return Plan::default() };
        let Some(kind) = find_blocker_kind(analyses, begin) else {
            return Plan::skipped(CoroElideSkipReason::NotBlocked);
        };
        let capture = analyses
            .find_captures(Value::Inst(begin))
            .iter()
            .copied()
            .find(|&user| !is_coroutine_teardown(analyses, user));
        Plan { blocked: vec![(begin, vec![CoroElideBlocker { kind, capture }])], ..Plan::default() }
    }
}

fn find_blocker_kind(analyses: &FunctionAnalyses, begin: InstId) -> Option<CoroElideBlockerKind> {
    let function = analyses.function;
    let iter_users = || analyses.uses().get_inst_uses(begin).iter().map(|handle_use| handle_use.user);
    let destroy_blocks: FxHashSet<BlockId> =
        iter_users().filter(|&user| is_coro_destroy(analyses, user)).map(|user| function[user].block).collect();
    let find_reachable = |find_target: &dyn Fn(BlockId) -> Option<InstId>| {
        find_reachable_before_destroy(analyses, function[begin].block, &destroy_blocks, find_target)
    };
    let find_exit = |is_exit_opcode: fn(Opcode) -> bool| {
        find_reachable(&|block| {
            let terminator = function.get_terminator(block)?;
            (analyses.cfg().get_successors(block).is_empty() && is_exit_opcode(function[terminator].opcode))
                .then_some(terminator)
        })
    };

    let exit = find_exit(|opcode| opcode == Opcode::Ret);
    if exit.is_some() || destroy_blocks.is_empty() {
        return Some(CoroElideBlockerKind::MissingDestroy { exit });
    }
    let exit = find_exit(|opcode| opcode != Opcode::Unreachable)?;
    let may_escape = |&user: &InstId| {
        !matches!(analyses.get_coro_intrinsic(user), Some(Intrinsic::Free | Intrinsic::SubfnAddr | Intrinsic::Save))
    };
    let first_users: FxHashMap<BlockId, InstId> =
        iter_users().rev().filter(may_escape).map(|user| (function[user].block, user)).collect();
    let user = find_reachable(&|block| first_users.get(&block).copied())?;
    Some(CoroElideBlockerKind::HandleEscapes { exit, user })
}

/// Whether `inst` is the `llvm.coro.begin` of an inlined coroutine that is already split and has an `llvm.coro.alloc`.
fn is_inlined_begin(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    let function = analyses.function;
    let get_global =
        |id, index| function.get_constant(analyses.get_call_argument(id, index))?.strip_bitcasts().as_global();
    analyses.get_coro_intrinsic(inst) == Some(Intrinsic::Begin)
        && analyses.get_call_argument(inst, 0).as_inst().is_some_and(|id| {
            analyses.get_coro_intrinsic(id) == Some(Intrinsic::Id)
                && get_global(id, CORO_ID_INFO_ARGUMENT).is_some()
                && get_global(id, CORO_ID_COROUTINE_ARGUMENT).is_none_or(|coroutine| coroutine.name != *function.name())
                && analyses
                    .uses()
                    .get_inst_uses(id)
                    .iter()
                    .any(|id_use| analyses.get_coro_intrinsic(id_use.user) == Some(Intrinsic::Alloc))
        })
}

/// `llvm.coro.destroy`, or the `llvm.coro.subfn.addr` that it is lowered to.
fn is_coro_destroy(analyses: &FunctionAnalyses, inst: InstId) -> bool {
    match analyses.get_coro_intrinsic(inst) {
        Some(Intrinsic::SubfnAddr) => {
            analyses.function.get_constant_int(analyses.get_call_argument(inst, 1)) == Some(DESTROY_INDEX)
        }
        other => other == Some(Intrinsic::Destroy),
    }
}

/// Whether `user`, a user of the handle, destroys, frees or ends the coroutine.
fn is_coroutine_teardown(analyses: &FunctionAnalyses, user: InstId) -> bool {
    let callee = analyses.function.as_call_base(user).and_then(|call| call.called_operand().as_inst());
    is_coro_destroy(analyses, callee.unwrap_or(user))
        || matches!(analyses.get_coro_intrinsic(user), Some(Intrinsic::Free | Intrinsic::End))
}

/// The nearest instruction from `find_target` that is reachable from `start` without entering one of `destroy_blocks`.
fn find_reachable_before_destroy(
    analyses: &FunctionAnalyses,
    start: BlockId,
    destroy_blocks: &FxHashSet<BlockId>,
    find_target: &dyn Fn(BlockId) -> Option<InstId>,
) -> Option<InstId> {
    let (function, cfg) = (analyses.function, analyses.cfg());
    let find_target = |block| find_target(block).filter(|_| !destroy_blocks.contains(&block));
    let get_successors = |block| {
        let switch = function.get_terminator(block).and_then(|terminator| function.as_switch(terminator));
        let condition = switch.and_then(|switch| switch.condition().as_inst());
        match cfg.get_successors(block) {
            _ if destroy_blocks.contains(&block) => &[][..],
            // If the caller is a coroutine, the elided frame is part of its own frame, and survives a suspend.
            [_suspended, cases @ ..] if cases.len() == 2 && condition.is_some_and(|inst| analyses.is_suspend(inst)) => {
                cases
            }
            successors => successors,
        }
    };
    find_target(start).or_else(|| {
        find_target(*cfg.find_shortest_path_by(start, |block| find_target(block).is_some(), get_successors)?.last()?)
    })
}

impl RemarkRenderer for CoroElide {
    type Step = !;
    type Blocker = CoroElideBlocker;
    type SkipReason = CoroElideSkipReason;

    fn render_step(_: &FunctionAnalyses, _: Site, _: InstId, step: &!) -> String {
        *step
    }

    fn render_blocker(analyses: &FunctionAnalyses, _: Site, begin: InstId, blocker: &CoroElideBlocker) -> Remark {
        let formatter = OperandFormatter::new(analyses);
        let (handle, caller) = (formatter.format_inst(begin), formatter.format_function());
        let (cause, exit, user) = match blocker.kind {
            CoroElideBlockerKind::MissingDestroy { exit } => ("it is not destroyed on every path", exit, None),
            CoroElideBlockerKind::HandleEscapes { exit, user } => {
                ("the handle is used, and an unwind exit has no destroy", Some(exit), Some(user))
            }
        };
        let mut remark = Remark::new(format!("Coroutine elision keeps the frame of {handle} on the heap: {cause}"))
            .with_suggestion(format!(
                "It does not apply if {handle} itself is destroyed on every path out of {caller}."
            ));
        if let Some(exit) = exit {
            remark = remark.with_evidence(exit, "this exit is reached without a destroy");
        }
        if let Some(user) = blocker.capture.or(user) {
            remark = remark.with_evidence(user, "the handle is used here");
        }
        remark.with_rationale(match blocker.capture {
            Some(capture) => format!(
                "If the frame were on the stack of {caller}, the handle that {} may capture would dangle.",
                formatter.format_inst_with_line(capture)
            ),
            None => format!("No use captures {handle}, so the frame is unreachable once {caller} exits."),
        })
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, site: Site, _: &CoroElideSkipReason) -> String {
        let handle = OperandFormatter::new(analyses).format_site(site);
        format!("finds nothing in the lifetime of {handle} that keeps its frame on the heap")
    }
}
